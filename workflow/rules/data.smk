checkpoint download_online_retail:
    output:
        f"{CACHE}/attempt-{{attempt}}.txt",
    log:
        "logs/download/{attempt}.log",
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
        settings=lambda wildcards: plan.config.download.model_dump_json(),
    shell:
        "{params.python:q} -m pac.jobs.download_online_retail {output:q} {params.settings:q} 2> {log:q}"


rule get_online_retail:
    input:
        source=lambda wildcards: plan.fallback.real_copy(download_report),
        code=source_files("pac.jobs.get_online_retail"),
    output:
        f"data/{REAL}/lines.parquet",
    log:
        "logs/get_online_retail.log",
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m pac.jobs.get_online_retail {input.source:q} {output:q} 2> {log:q}"


rule generate_baskets:
    input:
        code=source_files("pac.jobs.generate_baskets"),
    output:
        f"data/{GENERATED}/lines.parquet",
    log:
        "logs/generate_baskets.log",
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m pac.jobs.generate_baskets {output:q} 2> {log:q}"


rule clean_baskets:
    input:
        lines="data/{baskets}/lines.parquet",
        code=source_files("pac.jobs.clean_baskets"),
    output:
        "data/{baskets}/events.parquet",
    log:
        "logs/clean_baskets/{baskets}.log",
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
        anonymous=plan.config.anonymous_invoices,
    shell:
        "{params.python:q} -m pac.jobs.clean_baskets {input.lines:q} {output:q} {params.anonymous} 2> {log:q}"


rule mine_patterns:
    input:
        events="data/{baskets}/events.parquet",
        code=source_files("pac.jobs.mine_patterns"),
    output:
        "data/{baskets}/patterns.json",
    log:
        "logs/mine_patterns/{baskets}.log",
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m pac.jobs.mine_patterns {input.events:q} {output:q} 2> {log:q}"


rule generate_synthetic:
    input:
        code=source_files("pac.jobs.generate_synthetic"),
    output:
        "data/synthetic/events.parquet",
        "data/synthetic/patterns.json",
    log:
        "logs/generate_synthetic.log",
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
        settings=lambda wildcards: plan.config.synthetic.model_dump_json(),
    shell:
        "{params.python:q} -m pac.jobs.generate_synthetic {output:q} {params.settings:q} 2> {log:q}"
