# Section 5.4: public patterns that share no, half, or most of their ordered pairs with private
# ones. In all three, every private type is in a public pattern. Each invoice is one window.
share_work: true
confirmatory: true
datasets: [online-retail]
mechanisms: [reorder-ilp, reorder-graph, suppress-window, suppress-hybrid, suppress-type, optimal]
settings: {private: 10, public: 20}
grid:
  scenario: [best, average, worst]
  # No invoice has over 800 lines, so that epsilon allows every order. 20 lines is shown beside it.
  epsilon: [20, 800]
figures:
  fig10c:
    title: "Figure 10c: utility by scenario (ε = 800 lines)"
    caption: >-
      In the best scenario no public pattern has an ordered pair of a private one. In the average
      one, half of the public pairs are private too. In the worst, every private pair is public too.
      Epsilon is 800 lines, which allows every order. The gate is on: it withholds the last event of
      any private match that a mechanism leaves. suppress-hybrid is our reconstruction of the
      paper's competitor, and suppress-window the best suppression. The thin line is optimal, our
      ceiling.
    x: scenario
    y: [utility]
    only: {epsilon: 800}
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    ceiling: optimal
    show: [values]
    paired: true
    width: one-column
    sheet: fig10
  fig10c-epsilon-20:
    title: "Utility by scenario (ε = 20 lines)"
    caption: >-
      As Figure 10c, but no event may move by more than 20 lines.
    x: scenario
    y: [utility]
    only: {epsilon: 20}
    mechanisms: [reorder-ilp, reorder-graph, suppress-hybrid, suppress-window]
    ceiling: optimal
    show: [values]
    paired: true
    width: one-column
