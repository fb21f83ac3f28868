"""Time `pac.spark.protect` against one process, and measure the memory of both."""

from pathlib import Path

from pac.benchmarks.spark.batch_report import report_spark
from pac.pipeline.script import job

if __name__ == "__main__":
    with job(snakemake.log):
        report_spark(
            snakemake.params.events,
            runs_csv=Path(snakemake.output.runs),
            summary=Path(snakemake.output.summary),
        )
