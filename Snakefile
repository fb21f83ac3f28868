# Regenerate the paper's figures: snakemake --cores all

import sys
from pathlib import Path

from pac import InputError
from pac.study.fallback import CACHE, GENERATED, REAL
from pac.study.plan import Plan
from pac.study.sources import source_files

HERE = Path(workflow.basedir)
ENVIRONMENT = str(HERE / "environment.yml")


configfile: HERE / "workflow/config.yaml"


try:
    plan = Plan(config, HERE / "workflow/studies")
except InputError as error:
    sys.exit(str(error))


wildcard_constraints:
    tree=f"({GENERATED}/)?",
    baskets=f"{REAL}|{GENERATED}",
    study="|".join(plan.studies),
    figure="|".join(plan.study_of),
    dataset="[^/]+",
    seeds=r"[\d+]+",


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/studies.smk"
include: "workflow/rules/figures.smk"


rule all:
    default_target: True
    input:
        lambda wildcards: plan.targets(download_report),
        rules.generate_synthetic.output,


onstart:
    plan.lock()


onsuccess:
    plan.fallback.finish()


onerror:
    plan.fallback.finish()
