# The reordering of the study `public-patterns` with the paper's solver.
target: glpk
params: {solver: glpk}
datasets: [online-retail]
mechanisms: [reorder-ilp, reorder-graph]
settings: {private: 10, epsilon: 20}
grid:
  public: [10, 30, 50, 70, 90]
