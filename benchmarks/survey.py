"""Every feature by every route on three sizes of corpus, and builds of corpora that we did not tune to."""

import csv
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
from bench import Bench
from corpora import grown, head
from timing import LUNA, process

from luna_db import Corpus, bundle

HALF = "doc_id % 2 = 0"
# A command, its arguments, its options, and the same in SQL if it has a macro. OTHER is 100 kB of other text.
FEATURES = [
    ("info", [], {}, "corpus_info()"),
    ("count", ["a little"], {}, "phrase_count('a little')"),
    (
        "count",
        ["a little"],
        {"ignore_case": True, "by": "source"},
        "phrase_counts(['a little'], false, true, 'source')",
    ),
    ("count", ["ittl"], {"substring": True}, "phrase_counts(['ittl'], true)"),
    ("next", ["a little"], {}, "next_tokens('a little') LIMIT 20"),
    ("next", ["a little"], {"smoothing": "kneser-ney"}, None),
    ("top", [], {"order": 3}, "top_ngrams(3, 20)"),
    ("top", [], {"order": 7}, "top_ngrams(7, 20)"),
    ("top", [], {"pattern": "a * *ing"}, "top_ngrams(top := 20, pattern := 'a * *ing')"),
    ("find", ["little"], {}, "find('little', top := 20)"),
    ("collocations", [], {}, "collocations() LIMIT 20"),
    ("collocations", ["little"], {}, "collocations('little') LIMIT 20"),
    ("keywords", [], {"where": HALF}, f"keywords('{HALF}') LIMIT 20"),
    ("tfidf", [], {"doc": 5}, "tfidf(5, 20)"),
    ("search", ["the little cat"], {}, "search('the little cat', 20)"),
    ("similar", ["little"], {}, "similar_words('little') LIMIT 20"),
    ("overlap", ["OTHER"], {}, None),
    ("overlap", ["OTHER"], {"exact": True}, None),
    ("duplicates", [], {}, None),
    ("clean", ["OUT.jsonl"], {"duplicates": True, "force": True}, None),
    ("sparsity", [], {}, "sparsity()"),
    ("sample", [], {"seed": 1}, None),
    ("sample", [], {"seed": 1, "smoothing": "kneser-ney", "top_p": 0.9}, None),
    ("score", ["She was a little tired."], {}, None),
    ("evaluate", ["OTHER"], {}, None),
    ("plot", ["heatmap", "OUT.png"], {}, None),
    ("report", ["OUT.html"], {}, None),
    ("export", ["OUT.arpa"], {"order": 2}, None),
]


def _timed(work: Callable[[], object]) -> tuple[float, object]:
    started = time.perf_counter()
    result = work()
    if hasattr(result, "fetchall"):
        result.fetchall()
    return time.perf_counter() - started, result


def _flags(options: dict[str, object]) -> list[str]:
    return [f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}") for name, value in options.items()]


def features(bench: Bench) -> None:
    """Seconds for one call through SQL, the command and Python, on a tiny, a 1 MB and the whole corpus."""
    other = head(bench.heldout, bench.folder / "other.txt", 100_000)
    small = head(bench.train, bench.folder / "small.txt", 1_000_000)
    databases = [bench.database("tiny", bundle.SAMPLE), bench.database("small", small), bench.database("word")]
    for name, arguments, options, macro in FEATURES:
        label = " ".join([name, *arguments, *_flags(options)])[:44]
        given = [
            str(other) if text == "OTHER" else text.replace("OUT", str(bench.folder / "out")) for text in arguments
        ]
        cells = []
        for database in databases:
            command, _ = _timed(partial(process, *LUNA, name, database, *given, *_flags(options)))
            with Corpus.open(database) as corpus:
                python, _ = _timed(partial(getattr(corpus, name), *given, **options))
            with duckdb.connect(database, read_only=True) as bare:
                sql = f"{_timed(partial(bare.execute, f'FROM {macro}'))[0]:.2f}" if macro else "-"
            cells.append(f"{sql:>5} {command:5.2f} {python:5.2f}")
        print(f"  {label:<44} {' |'.join(cells)}", flush=True)


def _as_table(source: Path, target: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows = [{"id": number, "text": line} for number, line in enumerate(source.read_text(encoding="utf-8").splitlines())]
    if target.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), target)
        return
    with target.open("w", encoding="utf-8", newline="") as file:
        if target.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])


def shapes(bench: Bench) -> None:
    """One build of each, then seconds for count, next, score, find and search."""
    train = bench.train
    tiny_documents = bench.made("tiny-documents.txt", partial(grown, train, size=25_000_000, length=4))
    many_types = bench.made(
        "many-types.txt", partial(grown, train, size=100_000_000, rare=30_000, coined=0.9, tail=1.02)
    )
    tables = {kind: [bench.made(f"table.{kind}", partial(_as_table, train))] for kind in ("parquet", "jsonl", "csv")}
    builds = {
        "plain": [train],
        **tables,
        "Korean": [bench.korean],
        "Korean, char": [bench.korean, "--unit", "char"],
        "char": [train, "--unit", "char"],
        "byte": [train, "--unit", "byte"],
        "order 10": [train, "--order", 10],
        "a million tiny documents": [tiny_documents],
        "one huge document": [train, "--split", "file"],
        "millions of types": [many_types],
    }
    database = bench.folder / "shape.duckdb"
    for label, arguments in builds.items():
        seconds, peak = _timed(partial(bench.build, "shape", *arguments))
        with Corpus.open(database) as corpus:
            documents, tokens, types, *_ = corpus.info().fetchall()[0]
        text = "최고의 영화" if "Korean" in label else "a little"
        asked = [
            _timed(partial(process, *LUNA, name, database, text))[0]
            for name in ("count", "next", "score", "find", "search")
        ]
        print(
            f"  {label:<25} {seconds:5.1f} s {peak / 1e9:4.1f} GB {database.stat().st_size / 1e6:5.0f} MB",
            f"{documents:>9,} documents {tokens:>11,} tokens {types:>9,} types |",
            *(f"{one:.2f}" for one in asked),
            flush=True,
        )
