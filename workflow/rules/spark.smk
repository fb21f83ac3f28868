rule time_spark:
    input:
        code=code_of("time_spark"),
    output:
        summary="<results>/spark/summary.txt",
        runs="<results>/spark/runs.csv",
    log:
        "<logs>/spark.log",
    conda:
        ENVIRONMENT
    threads: whole_machine
    resources:
        mem_mb=6000,
        runtime=30,
    params:
        events=settings.size.spark_events,
        versions=versions(),
    script:
        "../scripts/time_spark.py"
