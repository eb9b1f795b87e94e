"""CQL and `near`, which the matcher serves."""

import sys
from functools import partial

from bench import Bench
from corpora import grown
from index import cycling
from timing import LUNA, process, race

from luna_db import Corpus

SHAPES = ('[word=".*ly"] "{}"', '"the" []{{0,2}} "{}"', '"{}" []* "of"', '"{}"%c ("of" | "in" "the") []')


def _seen(corpus: Corpus, least: int, most: int) -> list[str]:
    query = "SELECT token FROM vocabulary WHERE count BETWEEN ? AND ? AND token SIMILAR TO '[a-z]+' ORDER BY md5(token)"
    return [token for (token,) in corpus.sql(query, [least, most]).fetchall()] * 10


def queries(bench: Bench) -> None:
    """From Python beside one row of the table, and as whole processes beside start-up."""
    database = bench.database("word")
    for shape in SHAPES:
        with Corpus.open(database) as corpus:
            asked = [shape.format(word) for word in _seen(corpus, 5_000, 9_999)]
            rivals = {
                "a row": cycling(corpus.next, ["of the"] * 1000),
                shape: cycling(partial(corpus.find, cql=True), asked),
            }
            row, ours = (timing.median for timing in race(rivals, bench.rounds).values())
        bench.at_most(f"find {shape.format('X')}, X seen 5,000 to 9,999 times, times a row", ours / row, 30)
    commands = {
        "start-up": (sys.executable, "-c", "import duckdb, numpy, typer"),
        "find with no rare token": (*LUNA, "find", database, '[word=".*ly"] [word=".*ed"]', "--cql"),
        "count with no rare token": (*LUNA, "count", database, '[word=".*ly"] [word=".*ed"]', "--cql"),
        "near the": (*LUNA, "near", database, "the"),
    }
    timings = race({name: partial(process, *command) for name, command in commands.items()}, bench.rounds + 4)
    start_up = timings.pop("start-up").median
    for name, timing in timings.items():
        bench.at_most(f"{name}, times start-up", timing.median / start_up, 4)


def gigabyte(bench: Bench) -> None:
    """near of a word seen about 1,000 times, on 1 GB and on the novels."""
    text = bench.made("gigabyte.txt", partial(grown, bench.train, size=10**9))
    paths = bench.database(), bench.database("gigabyte", text, "--unit", "whitespace", "--memory", "2GB")
    with Corpus.open(paths[0]) as small, Corpus.open(paths[1]) as large:
        words = [_seen(corpus, 950, 1050) for corpus in (small, large)]
        commands = {
            path.stem: partial(process, *LUNA, "near", path, some[0]) for path, some in zip(paths, words, strict=True)
        }
        methods = {one.path.stem: cycling(one.near, some) for one, some in zip((small, large), words, strict=True)}
        for way, rivals in {"the command": commands, "Python": methods}.items():
            usual, slower = race(rivals, bench.rounds).values()
            bench.at_most(f"1 GB near from {way}, times that on 100 MB", slower.median / usual.median, 3)
