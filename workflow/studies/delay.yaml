# Section 5.5: what look-ahead buys under hopping windows. Most invoices are short, and delay
# cannot help one that fits a single window, so several sizes are tried.
share_work: true
confirmatory: true
datasets: [online-retail]
# suppress-type is left out: it cannot use a delay, and its hybrid refines it.
mechanisms: [reorder-ilp, reorder-graph, suppress-window, suppress-hybrid, gate-only, optimal]
ceiling: optimal
# Epsilon lets any two lines of a window change places.
settings: {private: 10, public: 90, epsilon: 40, hop: 5}
grid:
  window: [10, 20, 40]
  delay: [0%, 25%, 50%, 100%, 200%]
figures:
  fig10h:
    title: "Figure 10h: utility by delay (windows of 40 lines)"
    caption: >-
      Windows hop by 5 lines, with a look-ahead of up to twice the window. Epsilon is 40 lines. The
      gate is on: it withholds the last event of any private match that a mechanism leaves.
      suppress-hybrid is our reconstruction of the paper's competitor, and suppress-window the best
      suppression. The thin line is optimal, our ceiling. It sees the whole invoice at every point.
    x: delay
    y: [utility]
    only: {window: 40}
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    ceiling: optimal
    show: [values]
    paired: true
    width: one-column
    sheet: fig10
  fig10h-windows:
    title: "Utility by delay, for three sizes of window"
    caption: >-
      As Figure 10h, for each size of window. Each panel has its own scale.
    x: delay
    y: [utility]
    panels: window
    same_scale: false
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    ceiling: optimal
    show: [values]
    paired: true
    width: two-columns
  fig10h-differences:
    title: "What a delay gains, for three sizes of window"
    caption: >-
      The runs of Figure 10h and of the smaller windows, each less that with no delay and the same
      seed. Where a band is clear of 0, the difference is significant at the 5% level.
    x: delay
    y: [utility]
    panels: window
    against: {delay: 0%}
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    show: [differences]
    paired: true
    width: two-columns
