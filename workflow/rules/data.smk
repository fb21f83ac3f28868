checkpoint download_data:
    output:
        f"{CACHE}/attempt-{{attempt}}-{{real}}.txt",
    log:
        "logs/download/{attempt}-{real}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
        settings=lambda wildcards: plan.config.download.model_dump_json(),
    shell:
        "{params.python:q} -m pac.jobs.download_data {wildcards.real} {output:q} {params.settings:q} 2> {log:q}"


rule get_online_retail:
    input:
        source=lambda wildcards: plan.fallback.real_copy(REAL, download_report),
        code=source_files("pac.jobs.get_online_retail"),
    output:
        f"data/{REAL}/lines.parquet",
    log:
        "logs/get_online_retail.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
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
    resources:
        mem_mb=1000,
        runtime=10,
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
    resources:
        mem_mb=1000,
        runtime=10,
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
        "data/{baskets}/more-patterns.json",
    log:
        "logs/mine_patterns/{baskets}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m pac.jobs.mine_patterns {input.events:q} {output:q} 2> {log:q}"


rule clean_log:
    input:
        source=lambda wildcards: plan.fallback.real_copy(wildcards.real_log, download_report),
        code=source_files("pac.jobs.clean_log"),
    output:
        "data/{real_log}/events.csv",
        "data/{real_log}/cleaning.csv",
    log:
        "logs/clean_log/{real_log}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        python=sys.executable,
    shell:
        "{params.python:q} -m pac.jobs.clean_log {wildcards.real_log} {output:q} {input.source:q} 2> {log:q}"


rule prepare_data:
    input:
        sweeps.source_inputs,
    output:
        "data/prepared/{source}.parquet",
    log:
        "logs/prepare_data/{source}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory_for(100),
        runtime=30,
    params:
        python=sys.executable,
        settings=sweeps.source_settings,
    shell:
        "printf %s {params.settings:q} | {params.python:q} -m pac.jobs.prepare_data {output:q} &> {log:q}"
