# Section 5.5: what look-ahead buys under hopping windows. Delay cannot help an invoice that fits a
# single window, and nearly half of them are longer than this one.
share_work: true
confirmatory: true
datasets: [online-retail]
# suppress-type is left out: it cannot use a delay, and its hybrid refines it.
mechanisms: [reorder-ilp, reorder-graph, suppress-window, suppress-hybrid, optimal]
ceiling: optimal
# Epsilon lets any two lines of a window change places.
settings: {private: 10, public: 90, epsilon: 40, window: 20, hop: 5}
grid:
  delay: [0%, 25%, 50%, 100%, 200%]
figures:
  fig10h:
    title: "Figure 10h: utility by delay (windows of 20 lines)"
    caption: >-
      Windows hop by 5 lines, with a look-ahead of up to twice the window. Epsilon is 40 lines. The
      gate is on: it withholds the last event of any private match that a mechanism leaves.
      suppress-hybrid is our reconstruction of the paper's competitor, and suppress-window the best
      suppression. The thin line is optimal, our ceiling. It sees the whole invoice at every point.
    x: delay
    y: [utility]
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    ceiling: optimal
    show: [values]
    paired: true
    width: one-column
    sheet: fig10
  fig10h-differences:
    title: "What a delay gains"
    caption: >-
      The runs of Figure 10h, each less that with no delay and the same seed. Where a band is
      clear of 0, the difference is significant at the 5% level.
    x: delay
    y: [utility]
    against: {delay: 0%}
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    show: [differences]
    paired: true
    width: one-column
