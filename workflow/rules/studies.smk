# One file stands for a mechanism's dozens of sources: the scheduler slows with every input of a job.
rule list_code:
    input:
        plan.run_code,
    output:
        f"{plan.results}code/{{mechanism}}.txt",
    log:
        f"{plan.logs}code/{{mechanism}}.log",
    conda:
        ENVIRONMENT
    shell:
        "cksum {input:q} > {output:q} 2> {log:q}"


rule run_study:
    input:
        data=["data/{dataset}/events.parquet", "data/{dataset}/patterns.json"],
        code=rules.list_code.output,
    output:
        f"{plan.results}{{tree}}{{study}}/runs/{{dataset}}/{{mechanism}}/{{seeds}}.csv",
    log:
        f"{plan.logs}{{tree}}{{study}}/{{dataset}}/{{mechanism}}/{{seeds}}.log",
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
        settings=plan.run_settings,
    shell:
        "{params.python:q} -m pac.jobs.run_study {input.data:q} {output:q} {wildcards.mechanism:q} "
        "{wildcards.seeds} {params.settings:q} 2> {log:q}"


rule collect_runs:
    input:
        parts=plan.run_files,
        code=source_files("pac.jobs.collect_runs"),
    output:
        f"{plan.results}{{tree}}{{study}}/runs.csv",
        f"{plan.results}{{tree}}{{study}}/provenance.json",
    log:
        f"{plan.logs}{{tree}}{{study}}/collect.log",
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
        settings=plan.provenance,
    shell:
        "{params.python:q} -m pac.jobs.collect_runs {output:q} {params.settings:q} {input.parts:q} 2> {log:q}"
