"""Start Spark on this machine, with every port bound to the loopback address."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

LOOPBACK = "127.0.0.1"


@contextmanager
def session(
    folder: Path, executors: int = 0, *, heap_mb: int = 1024, settings: Mapping[str, object] = {}
) -> Iterator["SparkSession"]:
    """Run Spark with some executors, each a process with one core. Scratch files go to `folder`.

    With no executors, the tasks run in two threads of the driver, which starts sooner. A process
    can have one session at a time.
    """
    import pyspark
    from pyspark.sql import SparkSession

    os.environ.update(
        SPARK_HOME=str(Path(pyspark.__file__).parent),
        SPARK_LOCAL_IP=LOOPBACK,
        SPARK_LOCAL_HOSTNAME=LOOPBACK,
        SPARK_LOCAL_DIRS=str(folder),
        SPARK_SCALA_VERSION="2.13",
        PYSPARK_PYTHON=sys.executable,
    )
    master = f"local-cluster[{executors},1,{heap_mb}]" if executors else "local[2]"
    defaults = {
        "spark.driver.host": LOOPBACK,
        "spark.driver.bindAddress": LOOPBACK,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.master.rest.enabled": "false",
        "spark.log.level": "ERROR",
        "spark.executor.memory": f"{heap_mb}m",
        "spark.executorEnv.SPARK_LOCAL_IP": LOOPBACK,
        "spark.executorEnv.OMP_NUM_THREADS": 1,
        "spark.executorEnv.OPENBLAS_NUM_THREADS": 1,
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.warehouse.dir": folder / "warehouse",
    }
    builder = SparkSession.builder.master(master).appName("cep-pac")
    for name, value in {**defaults, **settings}.items():
        builder = builder.config(name, str(value))
    spark = builder.getOrCreate()
    try:
        yield spark
    finally:
        spark.stop()


def executor_processes() -> list[psutil.Process]:
    """Return the Java processes of the executors that this process has started, oldest first."""
    found = []
    for child in psutil.Process().children(recursive=True):
        try:
            if any(word.endswith("CoarseGrainedExecutorBackend") for word in child.cmdline()):
                found.append((child.create_time(), child.pid, child))
        except psutil.Error:
            continue  # It has just ended.
    return [child for *_, child in sorted(found)]
