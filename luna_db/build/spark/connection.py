"""Get a Spark session, and put its failures into plain words."""

import os
import re
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from luna_db.errors import LunaError
from luna_db.extras import require_extra

_NO_JAVA = "Install Java 17 or later, and put it on PATH or set JAVA_HOME."


@contextmanager
def connected(spark: Any) -> Iterator[Any]:
    """`spark` is a session, which is left running, or the address of a master."""
    require_extra("spark", "--spark", "pyspark")
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    try:
        if isinstance(spark, str):
            if SparkSession.getActiveSession():
                raise LunaError("this process already has a Spark session. Pass that, in place of a master.")
            with _started(spark) as session:
                yield session
        elif isinstance(spark, SparkSession):
            yield spark
        else:
            raise LunaError("spark= takes a master, or a classic SparkSession. Spark Connect cannot run these tasks.")
    except (Py4JError, PySparkException) as error:
        raise LunaError(_explain(str(error))) from error


def _started(master: str) -> Any:
    from pyspark.sql import SparkSession

    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home, "bin")) if home else None):
        raise LunaError(f"Spark needs Java, and there is none{' in JAVA_HOME' * bool(home)}. {_NO_JAVA}")
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "FATAL"}
    if master.startswith("local"):
        # Nothing on another machine has a reason to connect.
        settings |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about its own use of pandas
        return SparkSession.builder.master(master).appName("luna build").config(map=dict(settings)).getOrCreate()


def _explain(message: str) -> str:
    if "JAVA_GATEWAY_EXITED" in message:
        return f"Spark's Java process did not start. {_NO_JAVA}"
    if "No module named" in message:
        return "the executors' Python lacks luna-db. Install it there, and name that Python in PYSPARK_PYTHON."
    causes = re.findall(r"^[\w.: ]*?(?:Exception|Error): (.+)", message, re.MULTILINE) or message.splitlines()
    return f"Spark failed, and nothing was changed: {causes[-1][:300]}"
