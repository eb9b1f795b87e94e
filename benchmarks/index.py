"""Long phrases, concordances and counts by group, which the suffix order serves."""

import random
from functools import partial

from bench import Bench
from lookups import each, phrases_of
from timing import race

from luna_db import Corpus


def cycling(ask, items):
    """Ten questions a lap, so that no lap finds the last one's rows in a cache."""
    left = iter(items)
    return lambda: each(lambda _: ask(next(left)).fetchall(), range(10))


def questions(corpus: Corpus, long: list[str], short: list[str]) -> dict:
    return {
        "count of 12 tokens": cycling(corpus.count, long),
        "next of 12 tokens": cycling(corpus.next, long),
        "find": cycling(corpus.find, short),
    }


def index(bench: Bench) -> None:
    """From Python, beside one row of the table; and a large batch beside tokengrams."""
    sentences = bench.sentences()
    long = phrases_of(sentences, 1000, 12, shortest=12)
    with Corpus.open(bench.database()) as corpus:
        pairs = corpus.count(phrases_of(sentences, 5000, 2, shortest=2)).fetchall()
    rare = [phrase for phrase, count, _ in pairs if 20 <= count < 1000]
    for name in ("count of 12 tokens", "next of 12 tokens", "find", "count --by"):
        # Each has a corpus of its own, and asks too little for it to load the arrays, which would be quicker.
        with Corpus.open(bench.database()) as corpus:
            each(lambda _: corpus.next("of the").fetchall(), range(300))
            asked = questions(corpus, long, rare) | {"count --by": cycling(partial(corpus.count, by="source"), rare)}
            rivals = {"a row": cycling(corpus.next, ["of the"] * 100), name: asked[name]}
            row, ours = (timing.median for timing in race(rivals, 1).values())
        bench.at_most(f"{name}, times a row", ours / row, {"find": 10, "count --by": 20}.get(name, 5))

    peer, ids = bench.tokengrams()
    batch = phrases_of(sentences, 50_000, 12, shortest=12) + phrases_of(
        bench.sentences(bench.heldout), 50_000, 12, shortest=12
    )
    random.Random(0).shuffle(batch)
    with Corpus.open(bench.database()) as corpus:
        rivals = {
            "tokengrams": partial(
                each, lambda text: peer.count([ids.get(word, len(ids)) for word in text.split()]), batch
            ),
            "Corpus.count": lambda: corpus.count(batch).to_arrow_table() and None,
        }
        bench.faster("100,000 counts of 12 tokens", race(rivals, bench.rounds), 1)
