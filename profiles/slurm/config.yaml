# snakemake --profile profiles/slurm --config study=my.yaml
# The nodes have to share this folder and its Python environment. See docs/workflow.md.

executor: slurm
jobs: 100
# Downloads and other small jobs run where Snakemake does.
local-cores: 2
# The seconds that a network file system may take to show a new file.
latency-wait: 60
# For a node that is lost. A run that fails is a row of the results, and is not tried again.
retries: 1
keep-going: true

# Where the cluster has no defaults for them:
# default-resources: {slurm_account: my-account, slurm_partition: my-partition}
# Where it keeps no accounts, so that `sacct` would never tell that a job has ended:
# slurm-status-command: squeue

# What is timed by the clock gets a node to itself.
set-resources:
  time_study: {slurm_extra: "'--exclusive'"}
  time_stealth: {slurm_extra: "'--exclusive'"}
  measure_speed: {slurm_extra: "'--exclusive'"}
  measure_live: {slurm_extra: "'--exclusive'"}
  measure_scaling: {slurm_extra: "'--exclusive'"}
