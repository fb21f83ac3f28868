rule run_study:
    input:
        data=["data/{dataset}/events.parquet", "data/{dataset}/patterns.json"],
        code=plan.run_code,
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
