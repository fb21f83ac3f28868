rule time_spark_stream:
    input:
        code=code_of("time_spark_stream"),
    output:
        summary="<results>/spark_streaming/summary.txt",
        tables=multiext(
            "<results>/spark_streaming/", "batches.csv", "costs.csv", "delays.csv", "executors.csv"
        ),
    log:
        "<logs>/spark-streaming.log",
    conda:
        ENVIRONMENT
    threads: whole_machine
    resources:
        mem_mb=6000,
        runtime=20,
    params:
        seconds=settings.size.spark_stream_seconds,
        versions=versions(),
    script:
        "../scripts/time_spark_stream.py"
