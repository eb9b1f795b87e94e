"""Corpora beyond the memory that they are given, and beyond one machine."""

import json
import os
import time
from functools import partial

from bench import Bench
from corpora import grown
from index import questions
from lookups import phrases_of
from timing import LUNA, process, race

from luna_db import Corpus

LIMITED = ("--memory", "2GB")


def gigabyte(bench: Bench) -> None:
    """1 GB of generated text with --memory 2GB, beside the real corpus."""
    text = bench.made("gigabyte.txt", partial(grown, bench.train, size=10**9))
    small, large = bench.folder / "whitespace.duckdb", bench.folder / "gigabyte.duckdb"
    [usual] = race(
        {"100 MB": lambda: bench.build("whitespace", bench.train, "--unit", "whitespace")}, 3, warm_up=False
    ).values()
    jobs = {
        "build": lambda: bench.build("gigabyte", text, "--unit", "whitespace", *LIMITED),
        "evaluate": partial(process, *LUNA, "evaluate", large, bench.heldout, *LIMITED),
    }
    timings = race(jobs, 1, warm_up=False)
    with Corpus.open(large) as corpus:
        print(f"  {corpus.info().project('tokens, ngrams').fetchall()}, {large.stat().st_size / 1e9:.1f} GB")
    bench.at_most("1 GB build, times the 100 MB one", timings["build"].median / usual.median, 15)
    for name, timing in timings.items():
        bench.at_most(f"1 GB {name}, GB resident", timing.peak_bytes / 1e9, 3)
    for name in ("count", "next"):
        rivals = {f"{name}, {path.stem}": partial(process, *LUNA, name, path, "a little") for path in (small, large)}
        usual, slower = race(rivals, bench.rounds + 4).values()
        bench.at_most(f"1 GB {name}, times that on 100 MB", slower.median / usual.median, 2)
    # Phrases that are rare in each corpus, from its first lines.
    timed = []
    for path, source in (small, bench.train), (large, text):
        with source.open(encoding="utf-8") as file, Corpus.open(path) as corpus:
            long = phrases_of([line.split() for line in file.readlines(10**7)], 100, 12, shortest=12)
            timed.append(race(questions(corpus, long, long), 1))
    for name, timing in timed[1].items():
        bench.at_most(f"1 GB {name}, times that on 100 MB", timing.median / timed[0][name].median, 2)


def spark(bench: Bench) -> None:
    """Two executors of one core each, on this machine."""
    for flags in ([], ["--counts-only", "--min-count", 2]):
        (log := bench.folder / f"events-{time.time_ns()}").mkdir()
        settings = {"enabled": "true", "dir": log.as_uri(), "compress": "false", "rolling.enabled": "false"}
        os.environ["PYSPARK_SUBMIT_ARGS"] = (
            "".join(f"--conf spark.eventLog.{key}={value} " for key, value in settings.items()) + "pyspark-shell"
        )
        cluster = ["--spark", "local-cluster[2,1,1024]", "--work-dir", bench.folder / "work", "--unit", "whitespace"]
        race({f"build {flags}": partial(bench.build, "spark", bench.train, *cluster, *flags)}, 1, warm_up=False)
        events = (json.loads(line) for file in log.iterdir() if file.name[0] != "." for line in file.open())
        tasks = [event["Task Metrics"] for event in events if "Task Metrics" in event]
        shuffled = sum(task["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in tasks)
        with Corpus.open(bench.folder / "spark.duckdb") as corpus:
            [(tokens,)], [(perplexity,)] = (
                corpus.info().project("tokens").fetchall(),
                corpus.evaluate(bench.heldout).project("perplexity").fetchall(),
            )
            size = corpus.path.stat().st_size / 1e6
            print(f"  {shuffled / tokens:.1f} shuffle bytes a token; perplexity {perplexity:.4f}; {size:.0f} MB")
