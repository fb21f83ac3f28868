# The study `attack` with the paper's solver, which chooses otherwise among equal optima.
target: glpk
params: {solver: glpk}
datasets: [synthetic]
mechanisms: [reorder-ilp, reorder-graph]
attacks: [reorder-indicator]
settings: {private: 10, public: 40, window: 1000, unresolved: reveal}
grid:
  epsilon: [50, 100, 250, 500, 1000]
