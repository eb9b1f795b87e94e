"""Short of memory, every job gives the same answer. So do counts and ids too large for the usual types."""

import math
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import oracle
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from model_oracle import SMOOTHERS, Model

from luna_db import Corpus, LunaError
from luna_db.build import bags, counts
from luna_db.lm.ngram import model as ngram
from luna_db.rule import Rule
from luna_db.settings import Settings
from luna_db.store import engine
from luna_db.store.database import Database
from luna_db.store.engine import Resources
from luna_db.store.jobs import Jobs
from luna_db.store.session import Session
from luna_db.tokens import encoding


@pytest.mark.parametrize(
    "options", [{"unit": "word"}, {"unit": "char"}, {"order": 2}, {"order": 10, "min_count": 2}], ids=str
)
def test_a_build_in_parts_gives_the_same_tables(story_texts, stored_tables, monkeypatch, options):
    Corpus.from_texts(story_texts, path="whole.duckdb", **options).close()
    monkeypatch.setattr(Session, "room", 150_000)
    steps = Counter()
    Corpus.from_texts(
        story_texts, path="parts.duckdb", progress=lambda step, *_: steps.update([step]), **options
    ).close()
    assert steps["Sorting"] > 2
    assert stored_tables("parts.duckdb") == stored_tables("whole.duckdb")


@pytest.mark.parametrize(("unit", "order"), [("word", 1), ("word", 5), ("byte", 3), ("char", 8)])
def test_counts_summed_elsewhere_are_loaded_in_parts(story_texts, monkeypatch, unit, order, tmp_path):
    database = Database.in_memory(
        Settings(unit=unit, order=order, rule=Rule.of(unit)), Resources(), tmp_path / "scratch"
    )
    database.run("CREATE SCHEMA _luna")
    with Corpus.from_texts(story_texts, unit=unit, order=order) as corpus:
        queries = {n: f"SELECT COLUMNS('^(w.*|count)$') FROM _luna.counts_{n}" for n in range(1, order + 1)}
        expected = {n: corpus.sql(query).to_arrow_table() for n, query in queries.items()}
    for n, table in expected.items():
        database.run(f"CREATE TABLE memory.summed_{n} AS FROM given ORDER BY hash(given)", given=table)
    monkeypatch.setattr(Session, "room", 20_000)
    steps = Counter()
    with Jobs(database, lambda step, *_: steps.update([step])) as jobs:
        counts.rewrite_counts(jobs, "memory.summed_", pc.max(expected[1]["w1"]).as_py(), Path())
    assert steps["Sorting"] > 6
    assert {n: database.arrow(query) for n, query in queries.items()} == expected


def test_a_build_that_really_spills_gives_the_same_tables(stored_tables):
    rng = np.random.default_rng(0)
    words = pa.array(rng.zipf(1.2, 3_000_000) % 10**6).cast(pa.string())
    texts = pc.binary_join(pa.ListArray.from_arrays(np.arange(0, len(words) + 1, 50), words), " ")
    # A wide column makes DuckDB itself spill, beside the windows that are dealt into parts.
    table = pa.table({"text": texts, "filler": pa.repeat("x" * 3000, len(texts))})
    spilled = set()

    def watch(*_):
        spilled.update(path.suffix for path in Path().glob(".*luna-work/**/*.*"))

    Corpus.build("whole.duckdb", table, order=4).close()
    Corpus.build("small.duckdb", table, order=4, memory="300MB", progress=watch).close()
    assert {".windows", ".tmp"} <= spilled
    assert stored_tables("small.duckdb") == stored_tables("whole.duckdb")


@pytest.mark.parametrize("unit", ["word", "byte"])
def test_a_model_that_does_not_fit_gives_the_same_answers(story_texts, monkeypatch, unit):
    def answers(name):
        with Corpus.from_texts(story_texts[:12], unit=unit, order=4) as corpus:
            other = story_texts[10:14]
            corpus.export(name)
            found = [
                *corpus.evaluate(texts=other, order=[1, 2, 4], smoothing=SMOOTHERS).fetchall(),
                *corpus.sparsity(texts=other).fetchall(),
                *corpus.score(file=pa.table({"text": other})).fetchall(),
                *corpus.score(other[0], explain=True).fetchall(),
                *corpus.sample(n=40, length=3, seed=1).fetchall(),
            ]
            return found, corpus._opened.counts.is_loaded(4)

    expected, loaded = answers("whole.arpa")
    monkeypatch.setattr(Session, "room", 100_000)
    found, still_loaded = answers("parts.arpa")
    assert loaded and not still_loaded
    assert found == [tuple(pytest.approx(v, rel=1e-12) if isinstance(v, float) else v for v in row) for row in expected]
    assert Path("parts.arpa").read_bytes() == Path("whole.arpa").read_bytes()


@pytest.mark.parametrize(("memory", "threads", "used"), [("200MB", 16, 2), ("1GB", 16, 10), ("1GB", 3, 3)])
def test_threads_are_as_many_as_the_memory_allows(stories_file, memory, threads, used):
    with Corpus.open(stories_file, memory=memory, threads=threads) as corpus:
        assert corpus.sql("SELECT current_setting('threads')").fetchall() == [(used,)]


def test_with_no_option_duckdb_and_the_arrays_share_what_duckdb_would_take():
    connection = engine.connect(Path("spill"))
    shared = engine.room_for_arrays(connection) + engine._memory_limit(connection)
    assert shared == pytest.approx(engine._memory_limit(duckdb.connect()), rel=0.03)


def test_too_little_memory_is_an_error_that_loses_nothing():
    Corpus.from_texts(["a b"], path="c.duckdb").close()
    before = Path("c.duckdb").read_bytes()
    with Corpus.open("c.duckdb", memory="200MB") as corpus, pytest.raises(LunaError, match="Allow more with --memory"):
        corpus.add(pa.table({"text": ["c"], "blob": ["x" * 150_000_000]}))
    assert Path("c.duckdb").read_bytes() == before
    assert [path.name for path in Path().iterdir()] == ["c.duckdb"]


@pytest.mark.parametrize("room", [10**9, 2000])
def test_counts_beyond_two_to_the_31_stay_right(monkeypatch, room):
    monkeypatch.setattr(Session, "room", room)
    texts, scale = ["a b a", "a b", "b a c"] * 2, 2**31 + 1
    Corpus.from_texts(texts, order=3, path="c.duckdb").close()
    scaled = [
        f"UPDATE _luna.{table} SET count = count * {scale}" for table in ("counts_1", "counts_2", "counts_3", "types")
    ]
    duckdb.connect("c.duckdb").execute(";".join([*scaled, f"UPDATE _luna.orders SET total = total * {scale}"])).close()
    corpus = Corpus.open("c.duckdb")
    documents = oracle.token_lists(texts, "word")
    assert [row[1] for row in corpus.count(["a", "a b", "b a c"]).fetchall()] == [8 * scale, 4 * scale, 2 * scale]
    row = [(token, count * scale, share) for token, count, share in oracle.ranked(oracle.followers(documents, ["a"]))]
    assert corpus.next("a").fetchall() == corpus.sql("FROM next_tokens('a')").fetchall() == row
    model = Model(documents, 3, "witten-bell")
    for cells in model.rows.values():
        cells.update({token: count * (scale - 1) for token, count in cells.items()})
    [(_, log10, *_)] = corpus.score("a b c a", smoothing="witten-bell").fetchall()
    assert log10 == pytest.approx(model.log10(["a", "b", "c", "a"], False), rel=1e-12)
    drawn = Counter(text for text, *_ in corpus.sample(prompt="a", order=2, length=1, n=2000, seed=0).fetchall())
    assert oracle.chi_square_is_plausible(drawn, {"a b": 1 / 2, "a": 1 / 4, "a c": 1 / 4})
    corpus.export("m.arpa")
    assert all(-100 < float(line.split()[0]) <= 0 for line in Path("m.arpa").read_text().splitlines() if "\t" in line)
    assert math.isfinite(corpus.evaluate(texts=texts).fetchall()[0][4])


@pytest.mark.parametrize("room", [10**9, 20_000])
@pytest.mark.parametrize(("types", "order"), [(2**22, 3), (2**31 - 1, 1), (2**31 - 1, 2), (2**31 - 1, 10)])
def test_ids_too_wide_for_one_key_are_counted_right(types, order, room, monkeypatch, tmp_path):
    monkeypatch.setattr(Session, "room", room)
    rng = random.Random(order)
    ids = [1, 2, types // 2, types // 2 + 1, types - 1, types]
    documents = [rng.choices(ids, k=rng.randint(1, 15)) for _ in range(200)]
    stream = [number for document in documents for number in (0, *document)]
    database = Database.in_memory(Settings(order=order), Resources(), tmp_path / "scratch")
    database.run("CREATE SCHEMA _luna")
    database.run("CREATE TABLE _luna.positions AS SELECT unnest(?::INTEGER[]) AS id", [stream])
    with Jobs(database, None) as jobs:
        counts.write_counts(jobs, len(stream), types, Path())
    expected = oracle.ngrams([[0] * (order > 1) + [*document, 0] for document in documents], order)
    assert database.rows(f"SELECT COLUMNS('^w|count') FROM _luna.counts_{order}") == sorted(
        (*gram, count) for gram, count in expected.items()
    )


@pytest.mark.parametrize("unit", oracle.UNITS)
def test_a_document_that_is_divided_gives_the_same_tables_and_scores(unit, stored_tables, monkeypatch):
    texts = ["a", " ".join(oracle.random_documents(1, 60)), "\u00ad", "b a", "달빛" * 200, "\n".join("abcab" * 99)]
    other = [" ".join(oracle.random_documents(2, 40)), "", *texts]

    def answers(path):
        with Corpus.from_texts(texts, path=path, unit=unit, order=4, lowercase=unit == "byte") as corpus:
            return [
                *corpus.evaluate(texts=other, order=[1, 4], smoothing=SMOOTHERS[1:]).fetchall(),
                *corpus.sparsity(texts=other).fetchall(),
                *corpus.score(other * 20).fetchall(),
                *corpus.score(file=pa.table({"text": other}), as_document=True, order=1).fetchall(),
            ]

    expected = answers("whole.duckdb")
    monkeypatch.setattr(encoding, "PART_BYTES", 500)
    monkeypatch.setattr(bags, "LONG", 50)
    monkeypatch.setattr(counts, "SLID_ROWS", 90)
    monkeypatch.setattr(ngram, "SLICE_BYTES", 150)
    found = answers("parts.duckdb")
    assert found == [tuple(pytest.approx(v, rel=1e-12) if isinstance(v, float) else v for v in row) for row in expected]
    assert stored_tables("parts.duckdb") == stored_tables("whole.duckdb")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_large_cells_that_parquet_codes_in_a_few_bytes_stay_within_the_limit():
    rows, cells = 4000, pa.array([letter * 100_000 for letter in "abc"])
    coded = pa.DictionaryArray.from_arrays(pa.array(np.arange(rows) % 3), cells)
    pq.write_table(
        pa.table({"text": [f"row {n}" for n in range(rows)], "cell": coded}), "a.parquet", store_schema=False
    )
    script = """
from luna_db import Corpus
corpus = Corpus.build("c.duckdb", "a.parquet", order=1, memory="200MB")
corpus.remove("doc_id = 2")
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert int(done.stdout or 10**9) < 450_000, done.stderr  # kB: the limit, and Python with its libraries
    with Corpus.open("c.duckdb") as corpus:
        assert corpus.sql("SELECT text, cell[1], length(cell) FROM documents").fetchall() == [
            (f"row {n}", "abc"[n % 3], 100_000) for n in range(rows) if n != 1
        ]
