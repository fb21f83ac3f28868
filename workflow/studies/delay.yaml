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
    title: "Figure 10h: utility over the forwarding delay (hop 5 lines, ε = 20 lines, gate on)"
    caption: >-
      Hopping windows of three sizes, with a look-ahead of up to twice the window. The lower row is
      the gain over no delay. optimal is the ceiling: it sees the whole invoice at every point.
    x: delay
    y: [utility]
    panels: window
    same_scale: false
    against: {delay: 0%}
    sheet: fig10
