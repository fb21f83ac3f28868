# Section 5.4: more public patterns, with the private ones fixed. Each invoice is one window.
datasets: [online-retail]
mechanisms: [reorder-ilp, reorder-graph, suppress-window, suppress-hybrid, suppress-type, gate-only]
settings: {private: 10, epsilon: 20}
grid:
  public: [10, 30, 50, 70, 90]
figures:
  fig10d:
    title: "Figure 10d: utility over the number of public patterns (ε = 20 lines, gate on)"
    x: public
    y: [utility]
    against: {mechanism: suppress-window}
  fig10e:
    title: "Figure 10e: errors over the number of public patterns (ε = 20 lines, gate on)"
    x: public
    y: [false_positives, false_negatives]
