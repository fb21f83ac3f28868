# Section 5.4: public patterns that share no, half, or most of their ordered pairs with private
# ones. In all three, every private type is in a public pattern. Each invoice is one window.
share_work: true
confirmatory: true
datasets: [online-retail]
mechanisms:
  [reorder-ilp, reorder-graph, suppress-window, suppress-hybrid, suppress-type, gate-only, optimal]
settings: {private: 10, public: 20}
grid:
  scenario: [best, average, worst]
  # No invoice has over 800 lines, so that epsilon allows every order. 20 lines is shown beside it.
  epsilon: [20, 800]
figures:
  fig10c:
    title: "Figure 10c: utility in three scenarios (ε = 20 lines, gate on)"
    caption: >-
      In the best scenario no public pattern has an ordered pair of a private one. In the average
      one, half of the public pairs are private too. In the worst, every private pair is public too.
    x: scenario
    y: [utility]
    only: {epsilon: 800}
    against: {mechanism: [suppress-window, optimal]}
    sheet: fig10
