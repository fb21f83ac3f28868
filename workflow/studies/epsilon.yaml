# Section 5.4: how far events must be allowed to move. Each invoice is one window.
datasets: [online-retail]
mechanisms: [reorder-ilp, reorder-graph, suppress-window, suppress-hybrid, suppress-type, gate-only]
settings: {private: 10, public: 90}
grid:
  # Below 0.6 lines, not even neighbours can change places.
  epsilon: [0.5, 2, 5, 20, 50, 200]
  unresolved: [drop, reveal]
figures:
  fig10f:
    title: "Figure 10f: utility over the largest shift"
    x: epsilon
    y: [utility]
    panels: unresolved
    against: {mechanism: suppress-window}
    log_x: true
