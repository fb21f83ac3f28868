# Section 5.4: how far events must be allowed to move. Each invoice is one window.
share_work: true
confirmatory: true
datasets: [online-retail]
mechanisms:
  [reorder-ilp, reorder-graph, suppress-window, suppress-hybrid, suppress-type, gate-only, optimal]
settings: {private: 10, public: 90}
grid:
  # Below 0.6 lines, not even neighbours can change places. 800 allows every order.
  epsilon: [0.5, 2, 5, 20, 50, 200, 800]
  unresolved: [drop, reveal]
figures:
  fig10f:
    title: "Figure 10f: utility over the largest shift"
    caption: >-
      With the gate on, a match that a mechanism leaves costs the event that the gate withholds.
      With it off, the match is exposed and costs equation 3.
    x: epsilon
    y: [utility]
    panels: unresolved
    same_scale: false
    against: {mechanism: [suppress-window, optimal]}
    log_x: true
    sheet: fig10
  fig10g:
    title: "Figure 10g (ours): private matches left exposed over the largest shift (gate off)"
    caption: >-
      The paper's text does not describe its Figure 10g, so this one is our choice. With the gate
      off, gate-only changes nothing, and shows how many private matches the input holds.
    x: epsilon
    y: [exposed]
    only: {unresolved: reveal}
    log_x: true
    sheet: fig10
