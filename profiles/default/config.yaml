# Snakemake applies this profile by itself, and looks for it only beside the Snakefile.

# A killed run resumes: its unfinished jobs start again, and it leaves no lock behind.
# The workflow keeps a second run out with a lock that the system releases.
rerun-incomplete: true
nolock: true

show-failed-logs: true
scheduler: greedy
