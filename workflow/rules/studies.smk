# One file stands for a plug-in's dozens of sources: the scheduler slows with every input of a job.
rule list_code:
    input:
        plan.plugin_code,
    output:
        f"{plan.results}code/{{kind}}/{{plugin}}.txt",
    log:
        f"{plan.logs}code/{{kind}}/{{plugin}}.log",
    conda:
        ENVIRONMENT
    shell:
        "cksum {input:q} > {output:q} 2> {log:q}"


rule run_study:
    input:
        data=["data/{dataset}/events.parquet", "data/{dataset}/patterns.json"],
        code=plan.code_lists,
    output:
        f"{plan.results}{{tree}}{{study}}/runs/{{dataset}}/{{mechanism}}/{{seeds}}.csv",
    log:
        f"{plan.logs}{{tree}}{{study}}/{{dataset}}/{{mechanism}}/{{seeds}}.log",
    # The longest jobs start first, so that no core waits for them at the end.
    priority: lambda wildcards: int(wildcards.dataset == "synthetic")
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
        settings=settings.run,
    shell:
        "{params.python:q} -m pac.jobs.run_study {input.data:q} {output:q} {wildcards.seeds} "
        "{params.settings:q} 2> {log:q}"


# It asks for every core, so that nothing else runs beside it.
use rule run_study as time_study with:
    output:
        f"{plan.results}{{tree}}{{study}}/timings/{{dataset}}/{{seeds}}.csv",
    log:
        f"{plan.logs}{{tree}}{{study}}/{{dataset}}/{{seeds}}.log",
    threads: workflow.cores


rule collect_runs:
    input:
        parts=plan.run_files,
        code=source_files("pac.jobs.collect_runs"),
    output:
        f"{plan.results}{{tree}}{{study}}/runs.csv",
        report(
            f"{plan.results}{{tree}}{{study}}/provenance.json",
            caption="../report/provenance.rst",
            category="Provenance",
            labels={"study": "{study}"},
        ),
    log:
        f"{plan.logs}{{tree}}{{study}}/collect.log",
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
        settings=settings.provenance,
    shell:
        "{params.python:q} -m pac.jobs.collect_runs {output:q} {params.settings:q} {input.parts:q} 2> {log:q}"
