"""Whole processes: text to a database, to a perplexity and to an ARPA file."""

import sys

from bench import Bench
from timing import LUNA, process, program, race

BINCOUNT = (
    "import numpy as np, sys; data = np.fromfile(sys.argv[1], np.uint8);"
    "np.bincount(data[:-1].astype(np.uint16) << 8 | data[1:])"
)


def building(bench: Bench) -> None:
    """Order 5, beside KenLM."""
    database = bench.folder / "whitespace.duckdb"
    timings = race(
        {
            "lmplz": lambda: bench.lmplz(bench.train),
            "build": lambda: bench.build("whitespace", bench.train, "--unit", "whitespace"),
            "build, word": lambda: bench.build("word", bench.train),
            "build_binary": bench.build_binary,
            "query": lambda: process(program("query"), "-v", "summary", bench.folder / "binary", stdin=bench.heldout),
            "evaluate": lambda: process(*LUNA, "evaluate", database, bench.heldout),
            "export": lambda: process(*LUNA, "export", database, bench.folder / "ours.arpa"),
            "report": lambda: process(*LUNA, "report", database, bench.folder / "report.html"),
        },
        bench.rounds,
        warm_up=False,
    )

    def seconds(*names: str) -> float:
        return sum(timings[name].median for name in names)

    bench.at_least("build, times as fast as lmplz", seconds("lmplz") / seconds("build"), 3.3)
    bench.at_most("word build, times the whitespace one", seconds("build, word") / seconds("build"), 1.25)
    bench.at_most("file, MB", database.stat().st_size / 1e6, 0.78 * 537)
    theirs = seconds("lmplz", "build_binary", "query")
    bench.at_least("text to perplexity, times as fast as KenLM", theirs / seconds("build", "evaluate"), 4.5)
    bench.at_least("export, times as fast as lmplz", seconds("lmplz") / seconds("export"), 1)
    bench.at_most("report, times the build", seconds("report") / seconds("build"), 0.5)


def korean(bench: Bench) -> None:
    """The same build on a smaller corpus with a much larger vocabulary."""
    rivals = {
        "lmplz": lambda: bench.lmplz(bench.korean, "korean.arpa"),
        "build": lambda: bench.build("korean", bench.korean, "--unit", "whitespace"),
    }
    bench.faster("Korean build", race(rivals, bench.rounds + 2), 1.7)


def byte_bigrams(bench: Bench) -> None:
    """Beside a numpy script that stores nothing."""
    rivals = {
        "bincount": lambda: process(sys.executable, "-c", BINCOUNT, bench.train),
        "build": lambda: bench.build("bigrams", bench.train, "--unit", "byte", "--order", 2),
    }
    theirs, ours = (timing.median for timing in race(rivals, bench.rounds + 2).values())
    bench.at_most("byte bigram build, times bincount", ours / theirs, 12)
