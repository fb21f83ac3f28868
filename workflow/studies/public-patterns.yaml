# Section 5.4: more public patterns, with the private ones fixed. Each invoice is one window.
share_work: true
confirmatory: true
datasets: [online-retail]
mechanisms:
  [reorder-ilp, reorder-graph, suppress-window, suppress-hybrid, suppress-type, gate-only, optimal]
settings: {private: 10}
grid:
  public: [10, 30, 50, 70, 90]
  # No invoice has over 800 lines, so that epsilon allows every order. 20 lines is shown beside it.
  epsilon: [20, 800]
figures:
  fig10d:
    title: "Figure 10d: utility over the number of public patterns (ε = 20 lines, gate on)"
    caption: The 10 private patterns stay the same, and each set of public ones extends the last.
    x: public
    only: {epsilon: 800}
    y: [utility]
    against: {mechanism: [suppress-window, optimal]}
    sheet: fig10
  fig10e:
    title: "Figure 10e: errors over the number of public patterns (ε = 20 lines, gate on)"
    caption: The public matches that the runs of Figure 10d make up and lose, without their weights.
    x: public
    only: {epsilon: 800}
    y: [false_positives, false_negatives]
    sheet: fig10
