# Section 5.6: the time to process a window. Each invoice is one window.
timed: true
confirmatory: true
datasets: [online-retail]
mechanisms:
  - reorder-ilp
  - reorder-graph
  # As the paper describes them: Phase 1 is also offered pairs that epsilon cannot swap.
  - {use: reorder-ilp, name: reorder-ilp-unfiltered, params: {skip_far_pairs: false}}
  - {use: reorder-graph, name: reorder-graph-unfiltered, params: {skip_far_pairs: false}}
  - suppress-window
  - suppress-hybrid
  - suppress-type
  - gate-only
  - optimal
# With the gate off, as in the paper, gate-only shows what finding the conflicts costs.
settings: {private: 10, public: 90, unresolved: reveal}
grid:
  epsilon: [2, 5, 20, 50, 200]
figures:
  fig10i:
    title: "Figure 10i: time per window over the largest shift (gate off)"
    caption: >-
      The time to find and resolve all conflicts, divided by all windows, with no other job
      running. Fitting a mechanism to the history is not counted. A mechanism that shifts nothing is
      timed once for each seed.
    x: epsilon
    y: [ms_per_window]
    log_x: true
    sheet: fig10
