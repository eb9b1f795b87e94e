"""`--where` is true or false, is evaluated once, and never orders dates or numbers by their letters."""

import json
from pathlib import Path

import duckdb
import pytest

from luna_db import Corpus, LunaError


@pytest.mark.parametrize("where", ["doc_id - 5", "doc_id = 1 OR 2", "NOT doc_id", "text", "NULL", "'true'"])
def test_a_condition_that_is_not_true_or_false_is_an_error(luna, stories, save, where):
    before = Path(save("c.duckdb", stories.path.read_bytes())).read_bytes()
    for command in (["remove"], ["count", "a"], ["top"], ["keywords"]):
        assert "must be true or false" in luna(command[0], "c.duckdb", *command[1:], "--where", where).error
    assert Path("c.duckdb").read_bytes() == before


def test_a_macros_condition_must_be_true_or_false_too(stories):
    with pytest.raises(duckdb.InvalidInputException, match="true or false"):
        stories.sql("FROM top_ngrams(condition := 'doc_id - 5')").fetchall()


def test_a_random_selection_is_made_once():
    corpus, where = Corpus.from_texts(["a b c d"] * 1000), "random() < 0.1"
    counted = corpus.count("a", where=where)
    assert counted.fetchall() == counted.fetchall()
    assert counted.fetchall()[0][2] == 250_000
    assert {row[2] for row in corpus.top(where=where).fetchall()} == {250_000}
    assert {row[1] + row[2] for row in corpus.keywords(where=where).fetchall()} == {1000}
    assert corpus.collocations(where=where).project("pmi").fetchall()[0][0] == pytest.approx(1.5849625)  # log2(3)


def test_a_dry_run_shows_what_remove_then_takes(luna, story_texts):
    with Corpus.from_texts(story_texts, path="c.duckdb", holdout=0.3, order=1) as corpus:
        held_out = {doc_id for (doc_id,) in corpus.sql("SELECT doc_id FROM holdout").fetchall()}
    going = [doc_id for doc_id, text in enumerate(story_texts, 1) if "Lily" in text]
    assert set(going) & held_out
    before, command = Path("c.duckdb").read_bytes(), ["remove", "c.duckdb", "--where", "text LIKE '%Lily%'"]
    shown = luna(*command, "--dry-run", "--format", "json")
    assert [(row[0], row[-1]) for row in shown.rows] == [(doc_id, doc_id in held_out) for doc_id in going]
    assert f"Would remove {len(going)} documents" in shown.err
    spared = luna(*command, "--dry-run", "--no-include-holdout", "--format", "json")
    assert {row[0] for row in spared.rows} == set(going) - held_out
    assert Path("c.duckdb").read_bytes() == before

    def left():
        query = "SELECT doc_id FROM documents UNION SELECT doc_id FROM holdout"
        return {doc_id for (doc_id,) in luna("sql", "c.duckdb", query, "--format", "json").rows}

    luna(*command, "--no-include-holdout")
    assert left() == set(range(1, 61)) - (set(going) - held_out)
    luna(*command)
    assert left() == set(range(1, 61)) - set(going)


COLUMNS = {
    "date": ["01/03/2024", "02/04/2024", "03/01/2024"],
    "year": [1850, "950", "unknown"],
    "price": ["9.99", "10", "100.25"],
    "iso": ["2020-01-02", "2020-01-02T03:04:05Z", "1999"],
    "zip": ["01234", "90210", "10115"],
    "name": ["b", "a", "10"],
}


@pytest.fixture
def doubtful(save):
    rows = [{"text": "a", **dict(zip(COLUMNS, row, strict=True))} for row in zip(*COLUMNS.values(), strict=True)]
    with Corpus.build("c.duckdb", save("a.json", json.dumps(rows)), order=1) as corpus:
        yield corpus


def test_the_receipt_says_why_a_column_is_text(doubtful):
    causes = ["01/03/2024 may be day first or month first", "it holds 'unknown'", "in quotes"]
    assert all(cause in hint for cause, hint in zip(causes, doubtful.receipt.hints, strict=True))


@pytest.mark.parametrize(
    "where",
    [
        "date < '2024-03-01'",
        "documents.DATE BETWEEN '2020' AND '2030'",
        "date < DATE '2024-03-01'",
        "year >= '1900'",
        "year < 1900",
        "NOT coalesce(price, '') > '50'",
        "price = (SELECT max(price) FROM documents)",
        "zip < '9'",
        "iso < '15/01/2023'",
    ],
)
def test_comparing_by_letters_is_an_error_with_its_remedy(doubtful, where):
    for ask in (lambda: doubtful.count("a", where=where), lambda: doubtful.remove(where)):
        with pytest.raises(LunaError, match=r"looks like .* but is text, because .*--column-type"):
            ask()


@pytest.mark.parametrize(
    "query",
    [
        "FROM documents ORDER BY date",
        "SELECT price AS p FROM documents ORDER BY 1 DESC",
        "SELECT max(price) FROM documents",
        "SELECT arg_min(text, price) FROM documents",
        "WITH d AS MATERIALIZED (SELECT price AS cost FROM documents) FROM d WHERE cost > ?",
        "SELECT rank() OVER (ORDER BY date) FROM tokens JOIN documents USING (doc_id)",
        "SELECT max(price) OVER () FROM documents",
        "FROM documents AS a JOIN documents AS b ON a.date < b.date",
        "FROM top_ngrams(condition := 'date > ''2024''')",
    ],
)
def test_sorting_by_letters_is_an_error_in_sql_too(doubtful, query):
    with pytest.raises(LunaError, match=r"would mislead.*--column-type"):
        doubtful.sql(query, ["1"] * query.count("?"))


@pytest.mark.parametrize(
    ("query", "doc_ids"),
    [
        ("FROM documents WHERE year = '950' OR date = '03/01/2024'", [2, 3]),
        ("FROM documents WHERE iso < '2020'", [3]),
        ("FROM documents WHERE zip > '10000' ORDER BY zip", [3, 2]),
        ("FROM documents ORDER BY name", [3, 2, 1]),
        ("FROM documents ORDER BY ALL", [1, 2, 3]),
        ("FROM documents WHERE TRY_CAST(year AS INTEGER) < 1000", [2]),
        ("FROM (SELECT doc_id, strptime(date, '%d/%m/%Y') AS date FROM documents) ORDER BY date", [3, 1, 2]),
        ("FROM (SELECT doc_id, name AS price FROM documents) ORDER BY price", [3, 2, 1]),
    ],
)
def test_what_does_not_mislead_is_allowed(doubtful, query, doc_ids):
    assert [row[0] for row in doubtful.sql(query).fetchall()] == doc_ids


def test_grouping_is_exact_and_text_can_be_asked_for(doubtful):
    assert (
        len(doubtful.count("a", by="date")) == len(doubtful.sql("FROM phrase_counts(['a'], group_by := 'date')")) == 3
    )
    with pytest.raises(LunaError, match="would mislead"):
        doubtful.plot("trend", None, "a", by="date")
    told = Corpus.build(None, "a.json", column_type="price=text")
    assert told.sql("SELECT max(price) FROM documents").fetchall() == [("9.99",)]
