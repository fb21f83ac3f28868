# Change a setting here, or for one run: snakemake --cores all --config scale=quick

# A study of your own, which takes the place of the paper's: --config study=my.yaml
study: null
# If true, its runs that failed or timed out are done again. The same goes for the leaderboard's.
retry: false
# Mechanisms for the target `leaderboard` to run alone, and to rank among the published runs.
entrants: []

# The studies behind the paper's figures and claims. Each seed draws its own patterns, and its own
# share of all invoices or its own synthetic stream. Keep these seeds for verdicts: to develop or
# tune, use a scale that names its `seeds`, which count from 0.
confirmatory: {first_seed: 1001, seeds: 30, sample: 0.02, synthetic_events: 4000}

# A scale that names `seeds`, `invoices` or `synthetic_events` gives them to every study. Otherwise
# a study that is not confirmatory has 5 seeds, the first 5,000 invoices and the whole stream.
# Any scale but `paper` writes to folders of its own, such as results/quick and figures/quick.
scale: paper
scales:
  paper: {seeds_per_job: 30}
  full: {invoices: all, synthetic_events: all, seeds: 20}
  quick:
    invoices: 200
    synthetic_events: 4000
    seeds: 2
    seeds_per_job: 2
    grid_ends_only: true
    offline: true
    scaling_rows: [500, 5000]
    spark_events: 50000
    benchmark_invoices: 200
    random_streams: 2000
    consumer_events: 500
    spark_stream_seconds: 45
    privacy:
      {sweep_events: 2000, target_events: 2000, target_policies: 1, first_seed: 0, real_logs: false}
    speedup: {seeds: 1, repeats: 1, events: 200}
    leaderboard:
      online-retail: {invoices: 200}
      synthetic-dense: {events: 600}
      diabetes: {sample: 0.03}
      sepsis: {sample: 0.03}
      hygiene: {events: 300}

# Each real data set comes from the first of these folders that has it, or else from its address.
data_dirs: [data/raw, ../shared/data]
download:
  enabled: true
  urls:  # None of them has been tried; the tests use a local server.
    online-retail: https://archive.ics.uci.edu/api/dataset
    diabetes: https://archive.ics.uci.edu/static/public/34/diabetes.zip
    sepsis: https://data.4tu.nl/file/33632f3c-5c48-40cf-8d8f-2db57f5a6ce7/643dccf2-985a-459e-835c-a82bce1c0339
  timeout: 30  # seconds without an answer
  attempts: 3
# If true, a run without the real data is an error. If false, generated baskets stand in for
# Online Retail, and the leaderboard goes without what is missing.
require_real_data: false

# Invoices without a customer are almost sorted by stock code, which makes long patterns frequent.
anonymous_invoices: true

# The gaps between two events of one type are drawn from N(mu, sigma), in ticks.
synthetic: {events: 100000, types: 20, patterns: 50, mu: 1000, sigma: 250, seed: 0}

# The target `flink` judges the patterns as they are, and again with `within`. Spans are in lines.
# It takes `stealth` and each mechanism that a study names, unless you list `mechanisms` here.
flink: {private: 10, public: 90, epsilon: 20, within: 20, seed: 0}

# The commits against which the targets `speedup` and `figures_speedup` time this version.
speedup: {before: e0bca91, figures_before: 93ba360}

# The target `privacy` attacks these. Add your own as module:object.
privacy:
  mechanisms:
    - reorder-ilp
    - reorder-graph
    - optimal
    - stealth
    - suppress-window
    - suppress-hybrid
    - suppress-type
    - pattern-dp
    - gate-only
