# Section 5.4: how far events must be allowed to move. Each invoice is one window.
share_work: true
confirmatory: true
datasets: [online-retail]
mechanisms:
  [reorder-ilp, reorder-graph, suppress-window, suppress-hybrid, suppress-type, gate-only, optimal]
settings: {private: 10, public: 90}
grid:
  # Below 0.6 lines, not even neighbours can change places. 800 allows every order.
  epsilon: [0.5, 2, 5, 20, 100, 800]
  unresolved: [drop, reveal]
figures:
  fig10f:
    title: "Figure 10f: utility by largest shift (gate on)"
    caption: >-
      The gate is on: it withholds the last event of any private match that a mechanism leaves.
      suppress-hybrid is our reconstruction of the paper's competitor, and suppress-window the best
      suppression. The thin line is optimal, our ceiling.
    x: epsilon
    y: [utility]
    only: {unresolved: drop}
    log_x: true
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    ceiling: optimal
    show: [values]
    paired: true
    width: one-column
    sheet: fig10
  fig10f-differences:
    title: "Utility against the best suppression"
    caption: >-
      The runs of Figure 10f, each less that of suppress-window with the same seed. Where a band is
      clear of 0, the difference is significant at the 5% level. The thin line is optimal, our
      ceiling.
    x: epsilon
    y: [utility]
    only: {unresolved: drop}
    against: {mechanism: suppress-window}
    log_x: true
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    ceiling: optimal
    show: [differences]
    paired: true
    width: one-column
  fig10f-gate-off:
    title: "Utility if unhidden matches are let through"
    caption: >-
      As Figure 10f, but as in the paper, nothing steps in after the mechanism. The gate, which
      would withhold the last event of a private match that is left, is off. Such a match is
      exposed, and costs the penalty of equation 3.
    x: epsilon
    y: [utility]
    only: {unresolved: reveal}
    log_x: true
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    show: [values]
    paired: true
    width: one-column
  fig10f-baselines:
    title: "Utility by largest shift, with every baseline"
    caption: >-
      Figure 10f with suppress-type, and with gate-only, which leaves all the work to the gate. The
      gate is on: it withholds the last event of any private match that a mechanism leaves. No
      mechanism can reach the grey area.
    x: epsilon
    y: [utility]
    only: {unresolved: drop}
    log_x: true
    mechanisms:
      [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window, suppress-type, gate-only]
    ceiling: optimal
    show: [values, bound]
    paired: true
    width: one-column
  fig10g:
    title: "Figure 10g (ours): private matches left unhidden"
    caption: >-
      The paper's text does not describe its Figure 10g, so this one is our choice. The gate, which
      would withhold the last event of a private match that is left, is off. At 0.5 lines no two
      events can change places, so reordering leaves every private match of the input.
    x: epsilon
    y: [exposed]
    only: {unresolved: reveal}
    log_x: true
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    show: [values]
    paired: true
    width: one-column
    sheet: fig10
