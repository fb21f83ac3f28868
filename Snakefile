# Regenerate the paper's figures and test its claims: snakemake --cores all
# Run a study of your own: snakemake --cores all --config study=my.yaml

import sys
from pathlib import Path

from pac import InputError
from pac.datasets.baskets import GENERATED, REAL
from pac.datasets.builtin import REAL_LOGS
from pac.pipeline import inputs, params
from pac.pipeline.code_inputs import code_of, versions
from pac.pipeline.data_availability import DATA_DIRS
from pac.pipeline.hooks import Hooks
from pac.pipeline.script import collect_garbage_less_often
from pac.pipeline.targets import TARGET_DIRS, Targets

collect_garbage_less_often()

HERE = Path(workflow.basedir)
ENVIRONMENT = str(HERE / "environment.yml")
PLOT_STYLE = HERE / "pac/reports/plots/matplotlibrc"


configfile: HERE / "workflow/config.yaml"


report: "workflow/report/workflow.rst"


try:
    targets = Targets(config, HERE)
    hooks = Hooks(targets, workflow, logger)
    if hooks.is_main_process:
        targets.check()
except InputError as error:
    sys.exit(str(error))
settings = targets.config
catalog = targets.catalog


# At the scale `quick`, for example, <results> in a path stands for results/quick.
pathvars:
    results=settings.results_dir,
    figures=settings.figures_dir,
    logs=settings.logs_dir,


include: "workflow/rules/common.smk"


# data_dir is empty for the real data, and "generated-baskets/" without it.
# target_dir is empty for the target `all`, and "glpk/" for the target `glpk`.
wildcard_constraints:
    data_dir=one_of(DATA_DIRS),
    target_dir=one_of(TARGET_DIRS.values()),
    baskets=one_of([REAL, GENERATED]),
    study=one_of(catalog.names),
    own_study=one_of([catalog.own] if catalog.own else []),
    figure=one_of(catalog.figures),
    sheet=one_of(catalog.sheets),
    kind="mechanism|attack|measure",
    real_data=one_of([REAL, *REAL_LOGS]),
    real_log=one_of(REAL_LOGS),
    attempt="[0-9a-f]+",
    workload="[^/]+",


include: "workflow/rules/data.smk"
include: "workflow/rules/studies.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/claims.smk"
include: "workflow/rules/flink.smk"
include: "workflow/rules/benchmarks.smk"
include: "workflow/rules/speedup.smk"
include: "workflow/rules/consumer_speed.smk"
include: "workflow/rules/spark.smk"
include: "workflow/rules/spark_streaming.smk"
include: "workflow/rules/privacy.smk"
include: "workflow/rules/crowd.smk"
include: "workflow/rules/language.smk"


# Make the paper's figures and judge its claims, or run the study that the config names.
rule all:
    default_target: True
    input:
        own_study_files if catalog.own else paper_files("all"),


# Rank every mechanism on the five data sets.
rule leaderboard:
    input:
        leaderboard_files,


# Repeat claims 2 and 4 with the paper's solver. Needs glpsol.
rule glpk:
    input:
        paper_files("glpk"),


# Have Apache Flink count the matches before and after each mechanism. Needs a JDK.
rule flink:
    input:
        final_summary("<results>/{data_dir}flink/summary.txt"),


# Time `pac stream`, and measure how long each mechanism holds an event.
rule live:
    input:
        final_summary("<results>/{data_dir}live/summary.txt"),


# Time the commands against those of an earlier commit.
rule speedup:
    input:
        lambda wildcards: targets.final_summary("<results>/speed/commands/summary.txt"),


# Time `make figures` against that of an earlier commit.
rule figures_speedup:
    input:
        final_summary("<results>/{data_dir}speed/figures/summary.txt"),


# Do what `live` and `speedup` do. Also time `optimal` beside the paper's methods, and our matcher
# beside Flink.
rule speed:
    input:
        final_summary("<results>/{data_dir}live/summary.txt"),
        final_summary("<results>/{data_dir}speed/summary.txt"),
        rules.speedup.input,


# Time `pac consume` with and without each optimisation, and beside rules that run outside it.
rule consumer_speed:
    input:
        lambda wildcards: targets.final_summary("<results>/speed/consumer/summary.txt"),


# Protect 50 million events with Spark, against one process on what fits it. Needs PySpark and Java.
rule spark:
    input:
        lambda wildcards: targets.final_summary("<results>/spark/summary.txt"),


# Measure the costs of `protect_stream`, and check its queueing model. Needs PySpark and Java.
rule spark_streaming:
    input:
        lambda wildcards: targets.final_summary("<results>/spark_streaming/summary.txt"),


# Count what `optimal` proves, and compare it with every other mechanism on every invoice.
rule optimality:
    input:
        final_summary("<results>/{data_dir}optimality/summary.txt"),


# Attack every mechanism with attackers who know it, and test `stealth` against its targets.
rule privacy:
    input:
        final_summary("<results>/{data_dir}privacy/summary.txt"),


# Attack `crowd` on the real data at each doubt, and test it against its targets.
rule crowd:
    input:
        final_summary("<results>/{data_dir}privacy/crowd/summary.txt"),


# Measure reordering's lead over suppression under each form of pattern.
rule forms:
    input:
        lambda wildcards: targets.final_summary("<results>/forms/summary.txt"),


# Protect a million random streams, and fail if any release has a hard private match.
rule random_streams:
    input:
        lambda wildcards: targets.final_summary("<results>/random_streams/summary.txt"),


# Measure how the time and the memory of `pac protect` and `pac stream` grow with the rows.
rule scaling:
    input:
        "<results>/scaling.csv",


onstart:
    hooks.on_start()


onsuccess:
    hooks.on_success()
