"""add and remove give what a fresh build would, and keep what users made."""

from pathlib import Path

import duckdb
import oracle
import pytest

from luna_db import Corpus, LunaError


def derived(corpus):
    order = corpus.settings.order
    tables = ["vocabulary", "sparsity()", "corpus_info()", "_luna.orders"]
    tables += [f"_luna.counts_{n}" for n in range(1, order + 1)] + [f"_luna.repeats_{n}" for n in range(1, order)]
    return {table: corpus.sql(f"FROM {table} ORDER BY ALL").fetchall() for table in tables}


@pytest.mark.parametrize("unit", oracle.UNITS)
def test_add_and_remove_equal_a_fresh_build(unit):
    first, second = oracle.random_documents(1), oracle.random_documents(2)
    options = {"unit": unit, "order": 3, "lowercase": unit == "word"}
    numbered = dict(enumerate(filter(None, map(oracle.normalise, first + second)), 1))
    with Corpus.from_texts(first, path="c.duckdb", **options) as corpus:
        corpus.add(texts=second)
        assert derived(corpus) == derived(Corpus.from_texts(first + second, **options))
        receipt = corpus.remove("doc_id % 3 = 0")
        left = {doc_id: text for doc_id, text in numbered.items() if doc_id % 3}
        assert (receipt.removed, receipt.documents) == (len(numbered) // 3, len(left))
        assert corpus.sql("SELECT doc_id, text FROM documents").fetchall() == list(left.items())
        assert derived(corpus) == derived(Corpus.from_texts(left.values(), **options))
        assert corpus.sql(
            "SELECT doc_id, list(token ORDER BY position) FROM tokens GROUP BY 1 ORDER BY 1"
        ).fetchall() == [
            (doc_id, tokens) for doc_id, text in left.items() if (tokens := oracle.tokenize(text, unit, unit == "word"))
        ]


def test_a_removed_id_is_not_given_again():
    with Corpus.from_texts(["a", "b", "c"], path="c.duckdb") as corpus:
        corpus.remove("doc_id IN (SELECT doc_id FROM tokens WHERE token = 'c')")
        corpus.add(texts=["d"])
        assert corpus.sql("SELECT doc_id, text FROM documents").fetchall() == [(1, "a"), (2, "b"), (4, "d")]


def test_removed_text_is_gone_from_the_bytes_of_the_file():
    with Corpus.from_texts(["keep", "hunter2secret"], path="c.duckdb") as corpus:
        assert b"hunter2secret" in Path("c.duckdb").read_bytes()
        corpus.remove("text LIKE 'hunter%'")
    assert b"hunter2" not in Path("c.duckdb").read_bytes()


def test_a_null_condition_removes_nothing(luna):
    Path("a.csv").write_text("text,year\nold,1800\nundated,\nnew,2000\n")
    luna("build", "c.duckdb", "a.csv")
    assert "Removed 1 document" in luna("remove", "c.duckdb", "--where", "year < 1900 -- the old ones").err
    assert luna("sql", "c.duckdb", "SELECT text FROM documents", "--format", "json").rows == [("undated",), ("new",)]


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("true", "all 2 documents"),
        ("nope = 1", "nope"),
        ("", "not a SQL condition"),
        ("false; DROP TABLE documents", "--where"),
        ("false) UNION (SELECT 1", "not a SQL condition"),
    ],
)
def test_a_bad_condition_changes_nothing(where, words):
    with Corpus.from_texts(["a", "b"], path="c.duckdb") as corpus:
        before = Path("c.duckdb").read_bytes()
        with pytest.raises(LunaError, match=words):
            corpus.remove(where)
        assert Path("c.duckdb").read_bytes() == before


def test_adding_nothing_is_an_error():
    with Corpus.from_texts(["a"], path="c.duckdb") as corpus, pytest.raises(LunaError, match="no documents"):
        corpus.add(texts=[" "])


def test_what_users_made_stays():
    Corpus.from_texts(["a b", "a c"], path="c.duckdb").close()
    with duckdb.connect("c.duckdb") as own:
        own.execute("""
            CREATE SCHEMA "my work";
            CREATE TYPE mood AS ENUM ('glad', 'sad');
            CREATE SEQUENCE tickets;
            CREATE TABLE zebra (id INTEGER PRIMARY KEY DEFAULT nextval('tickets'), feeling mood, twice AS (id * 2));
            CREATE TABLE apple (zebra_id INTEGER REFERENCES zebra (id), CHECK (zebra_id > 0));
            CREATE TABLE "my work"."a ""b"" c" AS SELECT 1 AS "x y";
            CREATE TABLE _luna.mine AS SELECT 7 AS seven;
            INSERT INTO zebra (feeling) VALUES ('glad'), ('sad');
            INSERT INTO apple VALUES (2);
            CREATE INDEX by_id ON documents (doc_id);
            CREATE INDEX by_zebra ON apple (zebra_id);
            COMMENT ON TABLE zebra IS 'stripes';
            ALTER TABLE documents ADD COLUMN stars INTEGER;
            UPDATE documents SET stars = 5 WHERE doc_id = 1;
            COMMENT ON COLUMN documents.stars IS 'out of five';
            CREATE VIEW after_a AS SELECT w2 FROM bigrams WHERE w1 = 'a' ORDER BY w2;
            CREATE MACRO times(p) AS (SELECT count FROM phrase_count(p));
            CREATE MACRO firsts() AS TABLE FROM next_tokens('', at_start := true);
            CREATE OR REPLACE VIEW trigrams AS SELECT 'redefined' AS note;
            COMMENT ON VIEW trigrams IS 'mine now';
            CREATE TABLE gone (x INTEGER);
            CREATE VIEW broken AS FROM gone;
            CREATE MACRO broken_too() AS TABLE FROM gone;
            DROP TABLE gone;
        """)
    with Corpus.open("c.duckdb") as corpus:
        corpus.add(texts=["a d"])
        corpus.remove("text = 'a c'")
    with duckdb.connect("c.duckdb") as own:
        own.execute("INSERT INTO zebra (feeling) VALUES ('sad')")
        for query, rows in {
            "FROM zebra": [(1, "glad", 2), (2, "sad", 4), (3, "sad", 6)],
            "FROM apple": [(2,)],
            'FROM "my work"."a ""b"" c"': [(1,)],
            "FROM _luna.mine": [(7,)],
            "FROM after_a": [("b",), ("d",)],
            "SELECT times('a d')": [(1,)],
            "FROM firsts()": [("a", 2, 1.0)],
            "FROM trigrams": [("redefined",)],
            "SELECT stars FROM documents": [(5,), (None,)],
            "SELECT index_name FROM duckdb_indexes() ORDER BY 1": [("by_id",), ("by_zebra",)],
            "SELECT comment FROM duckdb_tables() WHERE table_name = 'zebra'": [("stripes",)],
            "SELECT comment FROM duckdb_columns() WHERE column_name = 'stars'": [("out of five",)],
            "SELECT count(*) FROM duckdb_views() WHERE view_name = 'broken'": [(1,)],
        }.items():
            assert own.execute(query).fetchall() == rows, query
        with pytest.raises(duckdb.ConstraintException):
            own.execute("INSERT INTO apple VALUES (99)")


def test_add_matches_columns_by_name_and_brings_new_ones():
    Path("a.csv").write_text("text,id,score,day\na,x1,1.5,2020-01-02\n")
    Path("b.csv").write_text("Day,ID,score,text,extra\n2021-03-04,007,2,b,x\n")
    with Corpus.build("c.duckdb", "a.csv") as corpus:
        corpus.add("b.csv")
        found = corpus.sql("SELECT * EXCLUDE (doc_id, source) REPLACE (year(day) AS day) FROM documents")
        assert found.columns == ["text", "id", "score", "day", "extra"]
        assert found.fetchall() == [("a", "x1", 1.5, 2020, None), ("b", "007", 2.0, 2021, "x")]


def test_add_takes_its_text_from_where_the_build_did(save):
    with Corpus.build(
        "c.duckdb", save("a.csv", "title,body\na,b\n".encode("utf-16")), text_column="title", encoding="utf-16"
    ) as corpus:
        corpus.add([save("b.csv", "body,Title\nc,d\n"), save("c.jsonl", '{"body": "e", "title": "f"}')])
        corpus.add([save("d.csv", "text\ng\n"), save("e.txt", "h")])
        assert corpus.sql("SELECT string_agg(text, '' ORDER BY doc_id) FROM documents").fetchall() == [("adfgh",)]
        with pytest.raises(LunaError, match=r"text in body, which this corpus keeps as another column"):
            corpus.add(save("f.csv", "body,n\ni,1\n"))


def test_what_the_user_declared_on_a_column_holds_for_new_rows(save):
    with Corpus.from_texts(["a"], path="c.duckdb") as corpus:
        corpus.sql("ALTER TABLE documents ADD COLUMN checked VARCHAR DEFAULT 'no'", write=True)
        corpus.sql("ALTER TABLE documents ALTER checked SET NOT NULL", write=True)
        corpus.add(texts=["b"])
        corpus.add([save("a.csv", "text,checked\nc,yes\n"), save("a.txt", "d")])
        assert corpus.sql("SELECT checked FROM documents").fetchall() == [("no",), ("no",), ("yes",), ("no",)]
        with pytest.raises(LunaError, match="constraint"):
            corpus.add(save("a.csv", "text,checked\ne,\nf,yes\n"))


@pytest.mark.parametrize("added", [False, True])
def test_an_inputs_own_source_is_the_one_that_is_meant(save, added):
    inputs = [save("a.txt", "x"), save("b.csv", "text,source\nx y,web\nx x,books\n")]
    with Corpus.build("c.duckdb", inputs[: 2 - added]) as corpus:
        if added:
            corpus.add(inputs[1])
        assert "source_file" in corpus.receipt.hints[0]
        corpus.remove("false")
        assert [row[1:3] for row in corpus.count("x", by="source").fetchall()] == [("books", 2), ("web", 1), (None, 1)]
        assert [row[1:3] for row in corpus.count("x", by="source_file").fetchall()] == [("a.txt", 1), ("b.csv", 3)]
        assert corpus.score(file="b.csv").project("source_file, source").fetchall()[0] == ("b.csv", "web")


def test_a_file_of_the_first_release_is_guarded_and_can_be_added_to(first_release, save):
    save("a.csv", "title,body,source,date,price\na,b,web,15/01/2023,1.50\n")
    first_release("Corpus.build('c.duckdb', 'a.csv', text_column='title').close()")
    save("b.csv", "title,body,source,date,price\nc,d,books,16/01/2023,2\n")
    with Corpus.open("c.duckdb") as corpus:
        assert corpus.info().project("format_version").fetchall() == [(1,)]
        with pytest.raises(LunaError, match="would mislead"):
            corpus.remove("date < '2024-01-01'")
        with pytest.raises(LunaError, match="--text-column"):
            corpus.add("b.csv")
        receipt = corpus.add("b.csv", text_column="title", column_type="date=dmy")
        assert receipt.columns == {
            "body": "VARCHAR",
            "input_source": "VARCHAR",
            "date": "DATE",
            "price": "DECIMAL(18,2)",
        }
        assert corpus.sql("SELECT text, source, input_source, day(date) FROM documents").fetchall() == [
            ("a", "a.csv", "web", 15),
            ("c", "b.csv", "books", 16),
        ]
