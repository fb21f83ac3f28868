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
# The gate is off, as in the paper.
settings: {private: 10, public: 90, unresolved: reveal}
grid:
  epsilon: [2, 10, 50, 200]
figures:
  fig10i:
    title: "Figure 10i: time per window"
    caption: >-
      The time to find and resolve all conflicts, divided by all windows, with no other job running.
      Fitting a mechanism to the history is not counted. A mechanism that shifts nothing is timed
      once for each seed. The gate, which would withhold the last event of a private match that is
      left, is off, as in the paper.
    x: epsilon
    y: [ms_per_window]
    log_x: true
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    show: [values]
    paired: true
    width: one-column
    sheet: fig10
  fig10i-unfiltered:
    title: "Time per window, with and without our filter"
    caption: >-
      Our reordering does not offer Phase 1 the pairs that are too far apart for epsilon to swap.
      The paper has no such filter, and neither have the unfiltered methods. Timed as in Figure 10i.
    x: epsilon
    y: [ms_per_window]
    log_x: true
    mechanisms: [reorder-ilp, reorder-graph, reorder-ilp-unfiltered, reorder-graph-unfiltered]
    show: [values]
    paired: true
    width: one-column
