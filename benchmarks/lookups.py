"""Single questions, from Python, a bare SQL client and the command line."""

import random
import sys
from functools import partial

import duckdb
from bench import Bench
from timing import LUNA, process, race

from luna_db import Corpus

PHRASE = "it was the first time she had ever been in the house"
QUICK = [["count", "little"], ["next", "a little"], ["score", "She was a little tired."], ["sample", "--length", 50]]
SCANS = [
    ["find", "of the"],
    ["search", "the old man and the sea"],
    ["top", "--order", 3],
    ["collocations", "love"],
    ["collocations", "love", "--window", 5],
    ["similar", "love"],
    ["count", PHRASE],
]


def phrases_of(sentences: list[list[str]], how_many: int, longest: int, shortest: int = 1) -> list[str]:
    rng = random.Random(0)
    long_enough = rng.choices([tokens for tokens in sentences if len(tokens) > longest], k=how_many)
    starts = ((tokens, rng.randrange(len(tokens) - longest)) for tokens in long_enough)
    return [" ".join(tokens[at : at + rng.randint(shortest, longest)]) for tokens, at in starts]


def lookups(bench: Bench) -> None:
    """A hundred rows, and 100,000 counts."""
    (index, ids), database = bench.tokengrams(), bench.database()
    contexts, phrases = phrases_of(bench.sentences(), 100, 4), phrases_of(bench.sentences(bench.heldout), 100_000, 5)

    def coded(phrase: str) -> list[int]:
        return [ids.get(token, len(ids)) for token in phrase.split()]

    with Corpus.open(database) as corpus:
        rivals = {
            "tokengrams": partial(each, lambda text: index.count_next(coded(text)), contexts),
            "Corpus.next": partial(each, lambda text: corpus.next(text).fetchall(), contexts),
        }
        bench.faster("one row", race(rivals, bench.rounds), 1)
        rivals = {
            "tokengrams": partial(each, lambda text: index.count(coded(text)), phrases),
            "Corpus.count": lambda: corpus.count(phrases).to_arrow_table() and None,
        }
        bench.faster("100,000 counts", race(rivals, bench.rounds + 2), 1)

    for unit in ("whitespace", "word"):
        _bare_client(bench, unit, contexts)


def each(ask, items) -> None:
    for item in items:
        ask(item)


def _bare_client(bench: Bench, unit: str, texts: list[str]) -> None:
    with duckdb.connect(bench.database(unit), read_only=True) as bare:
        known = dict(bare.execute("SELECT token, id FROM _luna.types").fetchall())
        split = bare.execute("SELECT text, tokenize(text) FROM unnest(?) AS asked(text)", [texts]).fetchall()
        contexts = {text: tokens for text, tokens in split if len(tokens) < 5}

        def by_ids(text: str) -> None:
            tests = " AND ".join(f"w{place} = {known[token]}" for place, token in enumerate(contexts[text], 1))
            n = len(contexts[text]) + 1
            bare.execute(f"SELECT w{n}, count FROM _luna.counts_{n} WHERE {tests}").fetchnumpy()

        rivals = {"by ids": partial(each, by_ids, contexts)}
        for macro in ("next_tokens", "phrase_count"):
            rivals[macro] = partial(
                each, lambda text, macro=macro: bare.execute(f"FROM {macro}(?)", [text]).fetchnumpy(), contexts
            )
        timings = race(rivals, bench.rounds)
    print(f"  {len(contexts)} contexts")
    for macro in list(rivals)[1:]:
        bench.at_most(f"{macro}, {unit}, times the row by ids", timings[macro].median / timings["by ids"].median, 60)


def tfidf(bench: Bench) -> None:
    """Every document's weights."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    lines = bench.train.read_text(encoding="utf-8").splitlines()
    with Corpus.open(bench.database()) as corpus:
        rivals = {
            "TfidfVectorizer": lambda: TfidfVectorizer(analyzer=str.split).fit_transform(lines).nnz and None,
            "Corpus.tfidf": lambda: corpus.tfidf(top=0, variant="sklearn").to_arrow_table() and None,
        }
        bench.faster("TF-IDF", race(rivals, bench.rounds), 2)


def commands(bench: Bench) -> None:
    """Whole processes, beside the imports that any of them needs."""
    database = bench.database()
    rivals = {"imports": partial(process, sys.executable, "-c", "import duckdb, numpy, typer")}
    for name, *arguments in [*QUICK, *SCANS]:
        rivals[" ".join(map(str, [name, *arguments]))[:36]] = partial(process, *LUNA, name, database, *arguments)
    timings = race(rivals, bench.rounds + 4)
    for place, name in enumerate(list(rivals)[1:]):
        ratio = timings[name].median / timings["imports"].median
        bench.at_most(f"luna {name}, times the imports", ratio, 3 if place < len(QUICK) else 6)
