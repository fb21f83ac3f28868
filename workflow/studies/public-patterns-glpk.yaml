# The reordering of the study `public-patterns` with the paper's solver.
target: glpk
share_work: true
confirmatory: true
datasets: [online-retail]
mechanisms: [reorder-ilp, reorder-graph]
settings: {solver: glpk, private: 10}
grid:
  public: [10, 30, 60, 90]
  epsilon: [20, 800]
