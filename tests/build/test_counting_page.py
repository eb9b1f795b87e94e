"""The queries that docs/counting.md shows are the build's own, and they count."""

import re
from pathlib import Path

import duckdb
import oracle

from luna_db import Corpus, bundle
from luna_db.build import counts, runs
from luna_db.store.statements import statement

PAGE = Path(__file__).parents[2] / "docs/counting.md"
SHOWN = re.findall(r"^```sql\n(.*?)^```$", PAGE.read_text(), re.DOTALL | re.MULTILINE)


def bare(sql):
    return re.sub(r"--.*|\s", "", sql)


def test_the_page_shows_what_a_build_runs(monkeypatch):
    ran = []

    def recorded(name, **blanks):
        ran.append(statement(name, **blanks))
        return ran[-1]

    monkeypatch.setattr(counts, "statement", recorded)
    monkeypatch.setattr(runs, "statement", recorded)
    Corpus.build(None, bundle.SAMPLE, order=3).close()
    assert [bare(query) in map(bare, ran) for query in SHOWN] == [True, True, True]


def test_the_queries_count_the_trigrams(stories):
    slide, sort, measure = SHOWN
    positions = stories.sql("SELECT id FROM _luna.positions").to_arrow_table()
    tokens = dict(stories.sql("SELECT id, token FROM _luna.types").fetchall())
    with duckdb.connect() as db:
        db.execute("CREATE SCHEMA _luna; CREATE TABLE _luna.counts_3 (w1 INT, w2 INT, w3 INT, count BIGINT)")
        db.from_arrow(positions).create("_luna.positions")
        db.execute(f"CREATE TABLE windows AS {slide}", {"start": 0, "stop": len(positions)})
        db.execute(sort)
        db.execute(measure, {"least": 0, "most": 2**55})
        rows = db.sql("FROM _luna.counts_3 WHERE w1 <> 0 AND w3 <> 0").fetchall()
    texts = [text for (text,) in stories.sql("SELECT text FROM documents").fetchall()]
    expected = oracle.ngrams(oracle.token_lists(texts, "word"), 3)
    assert {tuple(map(tokens.get, ids)): count for *ids, count in rows} == expected
