# The study behind the target `forms`. docs/results.md explains it.
datasets:
  - {use: "pac.benchmarks.forms.workload:cases", name: cases}
mechanisms: [suppress-window, optimal, reorder-graph, gate-only]
# Each seed draws its own cases and patterns, which are the same in every cell of the grid.
settings: {private: 3, public: 12, sample: 0.01, delay: all}
grid:
  rewritten: [private, all]
  form: [plain, or, and, repeat, condition, inner, trailing, leading, next, strict]
seeds: 20
share_work: true
