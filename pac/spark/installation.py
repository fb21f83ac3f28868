"""Say what is missing if Spark cannot run here."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path


def missing() -> str | None:
    """Return what has to be installed for Spark to run, or None if nothing has."""
    if find_spec("pyspark") is None:
        return 'PySpark; in a clone of cep-pac, run: pip install ".[spark]"'
    home = os.environ.get("JAVA_HOME")
    if shutil.which("java", path=Path(home, "bin") if home else None) or _has_session():
        return None
    return "Java 17 or later; install it, and put `java` on the PATH or set JAVA_HOME"


def require_spark() -> None:
    if what := missing():
        raise ImportError(f"pac.spark needs {what}")


def _has_session() -> bool:
    """Return whether Spark is running already, perhaps on another machine."""
    sql = sys.modules.get("pyspark.sql")
    return bool(sql and sql.SparkSession.getActiveSession())
