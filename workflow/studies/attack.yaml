# Section 5.3: the paper's adversary, on a stream whose arrival statistics it knows exactly.
share_work: true
confirmatory: true
datasets: [synthetic]
mechanisms: [reorder-ilp, reorder-graph, suppress-window]
attacks: [reorder-indicator]
at_threshold: true
# A window is as long as the mean gap of a type. The gate is off, as in the paper: its drops
# would leave traces that are not the reordering's.
settings: {private: 10, public: 40, window: 1000, unresolved: reveal, delay: 0}
grid:
  epsilon: [50, 100, 250, 500, 1000]
figures:
  fig10a:
    title: "Figure 10a: precision of the paper's attack over the largest shift (gate off)"
    caption: >-
      The share of accused windows that did hide a match. The control makes the same attack on the
      same windows of the stream that nothing has touched.
    x: epsilon
    y: [precision]
    log_x: true
    sheet: fig10
  fig10b:
    title: "Figure 10b: recall of the paper's attack over the largest shift (gate off)"
    caption: >-
      The share of windows with a hidden match that were accused. The control makes the same attack
      on the same windows of the stream that nothing has touched.
    x: epsilon
    y: [recall]
    log_x: true
    sheet: fig10
