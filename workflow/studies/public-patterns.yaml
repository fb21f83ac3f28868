# Section 5.4: more public patterns, with the private ones fixed. Each invoice is one window.
share_work: true
confirmatory: true
datasets: [online-retail]
mechanisms: [reorder-ilp, reorder-graph, suppress-window, suppress-hybrid, optimal]
settings: {private: 10}
grid:
  public: [10, 30, 60, 90]
  # No invoice has over 800 lines, so that epsilon allows every order. 20 lines is shown beside it.
  epsilon: [20, 800]
figures:
  fig10d:
    title: "Figure 10d: utility by public patterns (ε = 800 lines)"
    caption: >-
      The 10 private patterns stay the same, and each set of public ones extends the last. Epsilon
      is 800 lines, which allows every order. The gate is on: it withholds the last event of any
      private match that a mechanism leaves. suppress-hybrid is our reconstruction of the paper's
      competitor, and suppress-window the best suppression. The thin line is optimal, our ceiling.
    x: public
    y: [utility]
    only: {epsilon: 800}
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    ceiling: optimal
    show: [values]
    paired: true
    width: one-column
    sheet: fig10
  fig10d-epsilon-20:
    title: "Utility by public patterns (ε = 20 lines)"
    caption: >-
      As Figure 10d, but no event may move by more than 20 lines.
    x: public
    y: [utility]
    only: {epsilon: 20}
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    ceiling: optimal
    show: [values]
    paired: true
    width: one-column
  fig10e:
    title: "Figure 10e: errors by public patterns (ε = 800 lines)"
    caption: >-
      The public matches that the runs of Figure 10d make up (false positives, dotted) and lose
      (false negatives), without their weights.
    x: public
    y: [false_negatives, false_positives]
    only: {epsilon: 800}
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    show: [values]
    paired: true
    width: one-column
    sheet: fig10
