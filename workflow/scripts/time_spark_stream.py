"""Measure the costs of `protect_stream`, and check its queueing model."""

from pathlib import Path

from pac.benchmarks.spark.stream_report import report_spark_streaming
from pac.pipeline.script import job

if __name__ == "__main__":
    with job(snakemake.log, tune_gc=False):
        report_spark_streaming(
            snakemake.params.seconds, folder=Path(snakemake.output.summary).parent
        )
