"""A real two-executor cluster on loopback writes the file that one machine writes."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from importlib.util import find_spec
from pathlib import Path

import oracle
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from luna_db import Corpus, LunaError, extras
from luna_db.build.spark import connection, driver


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    if not os.environ.get("LUNA_REQUIRE_ALL") and not (find_spec("pyspark") and shutil.which("java")):
        pytest.skip("Spark or Java is absent")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("spark"))
        with connection.connected("local-cluster[2,1,1024]") as session:
            yield session


@pytest.fixture(autouse=True)
def inputs(story_texts, monkeypatch):
    monkeypatch.setattr(driver, "CHUNK_BYTES", 20_000)
    Path("in").mkdir()
    Path("in/a.txt").write_text("\n<|endoftext|>\n".join(story_texts))
    Path("in/b.csv").write_text('year,text\n1999,"달 a, b"\n2000,\n2001,The end\n')
    pq.write_table(pa.table({"text": oracle.random_documents(0), "year": range(31)}), "in/c.parquet")


@pytest.fixture
def same_as_local(stored_tables, story_texts):
    def check(corpus, inputs="in", **options):
        with Corpus.build("local.duckdb", inputs, index=False, **options) as local:
            assert corpus.score(story_texts[:3]).fetchall() == local.score(story_texts[:3]).fetchall()
            assert (corpus.receipt.inputs, corpus.receipt.ngrams) == (local.receipt.inputs, local.receipt.ngrams)
        corpus.close()
        assert stored_tables("spark.duckdb") == stored_tables("local.duckdb")
        assert list(Path("work").iterdir()) == []

    return check


@pytest.mark.parametrize(
    "options",
    [
        {"unit": "word", "order": 5, "holdout": 0.2},
        {"unit": "whitespace", "order": 3, "min_count": 2, "lowercase": True},
        {"unit": "char", "order": 3, "min_count": 4, "counts_only": True},
        {"unit": "byte", "order": 2},
    ],
    ids=lambda options: options["unit"],
)
def test_each_unit_gives_a_local_builds_tables_and_scores(spark, same_as_local, options):
    same_as_local(Corpus.build("spark.duckdb", "in", spark=spark, work_dir="work", **options), **options)


def test_a_data_frame_brings_its_session_and_its_columns(spark, same_as_local, story_texts):
    table = pa.table({"review": [*story_texts, None], "stars": range(len(story_texts) + 1)})
    frame = spark.createDataFrame(table).repartitionByRange(3, "stars").sortWithinPartitions("stars")
    same_as_local(Corpus.build("spark.duckdb", frame, work_dir="work", order=1), table, order=1)


def our_executors(spark):
    """The executors that descend from this test's own Spark."""
    listed = subprocess.run(["ps", "-eww", "-o", "pid=,ppid=,args="], capture_output=True, text=True).stdout
    rows = [line.split(None, 2) for line in listed.splitlines()]
    parent = str(spark.sparkContext._gateway.proc.pid)
    return [int(pid) for pid, above, command in rows if above == parent and "ExecutorBackend" in command]


def test_killing_an_executor_counts_nothing_twice(spark, same_as_local):
    killed = []

    def kill_once_partial_counts_exist():
        before = len(list(Path("work").glob("*/*.parquet")))
        while len(list(Path("work").glob("*/*.parquet"))) == before:
            time.sleep(0.002)
        killed.append(our_executors(spark)[0])
        os.kill(killed[0], signal.SIGKILL)

    def progress(step, *_):
        if step == "Counting n-grams":
            threading.Thread(target=kill_once_partial_counts_exist, daemon=True).start()

    corpus = Corpus.build("spark.duckdb", "in", order=2, spark=spark, work_dir="work", progress=progress)
    assert killed and killed[0] not in our_executors(spark)
    same_as_local(corpus, order=2)


def test_a_rerun_ignores_and_clears_what_a_killed_run_left(spark, same_as_local, monkeypatch):
    def stop(step, *_):
        if step == "Numbering tokens":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(driver.shutil, "rmtree", lambda *_, **__: None)
        Corpus.build("spark.duckdb", "in", order=1, spark=spark, work_dir="work", progress=stop)
    assert list(Path("work").glob("*/*.parquet")) and not Path("spark.duckdb").exists()
    same_as_local(Corpus.build("spark.duckdb", "in", order=1, spark=spark, work_dir="work"), order=1)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("bad.txt", "bad.txt, line 1.*--encoding"),
        ("-", "shared storage"),
        ("s3://b/k", "Mount it"),
        ("empty", "no documents"),
    ],
)
def test_a_mistake_in_the_input_is_one_plain_message(spark, given, message):
    Path("bad.txt").write_bytes(b"caf\xe9")
    Path("empty").mkdir()
    with pytest.raises(LunaError, match=message):
        Corpus.build("spark.duckdb", given, spark=spark, work_dir="work")
    assert not Path("spark.duckdb").exists()


def test_the_options_go_together(luna):
    assert "go together" in luna("build", "c.duckdb", "in", "--spark", "local").error
    assert "Spark misreads" in luna("build", "c.duckdb", "in", "--spark", "local", "--work-dir", "w[1]").error


def test_missing_pyspark_is_named(luna, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert 'pip install ".[spark]"' in luna("build", "c.duckdb", "in", "--spark", "local", "--work-dir", "work").error


def test_missing_java_is_named():
    pytest.importorskip("pyspark")
    command = [sys.executable, "-m", "luna_db", "build", "c.duckdb", "in", "--spark", "local", "--work-dir", "work"]
    done = subprocess.run(command, env={"PATH": "nowhere"}, capture_output=True, text=True)
    assert done.stderr.startswith("error: Spark needs Java") and done.stderr.count("\n") == 1
