"""Commands refuse what would lose data, and name the true cause of a failure."""

import gzip
import os
import shutil
from pathlib import Path

import duckdb
import pytest

from luna_db import Corpus, LunaError


@pytest.fixture(autouse=True)
def small(in_empty_folder, save):
    Corpus.from_texts(["a b", "a c"], path="c.duckdb", order=2).close()
    save("new.txt", "d e")


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_a_read_only_file_is_not_replaced(luna, save):
    for name in ("c.duckdb", save("out.csv", "mine")):
        Path(name).chmod(0o444)
    before = files()
    for command in (
        ["remove", "--where", "doc_id = 1"],
        ["add", "new.txt"],
        ["build", "new.txt", "--force"],
        ["sql", "CREATE TABLE t (x INTEGER)", "--write"],
        ["top", "--output", "out.csv"],
    ):
        assert "is read-only" in luna(command[0], "c.duckdb", *command[1:]).error
    assert files() == before


def test_export_and_report_replace_only_their_own_kind(luna, save):
    for name, content in {"notes.txt": b"mine", "notes.gz": gzip.compress(b"mine"), "page.html": b"<p>mine"}.items():
        assert "destroy" in luna("report" if name == "page.html" else "export", "c.duckdb", save(name, content)).error
        assert Path(name).read_bytes() == content
    for name in ("m.arpa", "m.arpa.gz", save("empty", "")) * 2:
        assert luna("export", "c.duckdb", name).status == 0


def test_export_says_when_a_stock_kenlm_will_not_load_it(luna):
    luna("build", "long.duckdb", "new.txt", "--order", 7)
    assert "stock KenLM" in luna("export", "long.duckdb", "m.arpa").err
    assert "KenLM" not in luna("export", "long.duckdb", "m.arpa", "--order", 6).err


@pytest.mark.parametrize(
    "query",
    [
        "EXPLAIN ANALYZE COPY (SELECT 1) TO 'f'",
        "explain /* é */ (ANALYZE, FORMAT json) COPY (SELECT 1) TO 'f'",
        "EXPORT DATABASE 'f'",
        "COPY (PIVOT documents ON text USING count(*)) TO 'f'",
        "SET log_query_path = 'f'; SELECT 1",
        "PRAGMA enable_profiling; PRAGMA profiling_output = 'f'; SELECT 1",
        "CALL enable_logging(storage_path = 'f')",
        "CREATE TABLE memory.t AS SELECT 'temp'",
    ],
)
def test_no_statement_writes_a_file_unasked(luna, query):
    before = files()
    assert "--write" in luna("sql", "c.duckdb", query).error
    assert files() == before


@pytest.mark.parametrize(
    "query",
    [
        "EXPLAIN ANALYZE FROM bigrams",
        "EXPLAIN (SELECT 1)",
        "PIVOT documents ON text USING max('copy')",
        "SELECT 'log_query_path'",
    ],
)
def test_reading_is_not_refused_for_a_word(luna, query):
    assert luna("sql", "c.duckdb", query).status == 0


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM _luna.types",
        "UPDATE _LUNA.counts_2 SET count = 9",
        "USE _luna; INSERT INTO positions VALUES (1, 1)",
        "DROP VIEW _luna.labels",
        "ALTER TABLE _luna.types RENAME token TO word",
        "DROP SCHEMA _luna CASCADE",
        "EXPLAIN ANALYZE TRUNCATE _luna.orders",
    ],
)
def test_the_derived_tables_cannot_be_written(luna, query):
    before = luna("top", "c.duckdb", "--order", 2).out
    assert "nothing was written" in luna("sql", "c.duckdb", query, "--write").error
    assert luna("top", "c.duckdb", "--order", 2).out == before
    assert luna("sql", "c.duckdb", "CREATE TABLE mine AS FROM _luna.types", "--write").status == 0


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("FROM quotations", "quotations does not exist"),
        ("FROM 'No space left on device.csv'", "No files found"),
        ("SELECT 'Corrupt database file'::INTEGER", "Could not convert"),
    ],
)
def test_a_word_in_the_query_does_not_decide_the_error(luna, query, cause):
    assert cause in luna("sql", "c.duckdb", query).error


def test_a_stale_log_is_named_and_no_deletion_is_advised(luna):
    with duckdb.connect("other.duckdb") as other:
        other.execute("CREATE TABLE t (x INTEGER); CHECKPOINT; INSERT INTO t VALUES (1)")
        shutil.copy("other.duckdb.wal", "c.duckdb.wal")
    message = luna("top", "c.duckdb").error
    assert "c.duckdb.wal" in message
    assert "damaged" not in message
    assert "delete" not in message.lower()
    Path("c.duckdb.wal").unlink()
    assert luna("top", "c.duckdb").status == 0


@pytest.mark.skipif(os.name != "posix", reason="needs modes and users")
def test_a_file_without_permission_is_not_called_damaged(luna):
    luna("top", "c.duckdb")  # so that everything is imported
    Path("c.duckdb").chmod(0)
    user = os.geteuid()
    os.seteuid(user or 65534)  # root may read anything
    try:
        message = luna("top", "c.duckdb").error
    finally:
        os.seteuid(user)
    assert "permission denied" in message.lower()
    assert "damaged" not in message


@pytest.mark.parametrize(
    "command",
    [
        "info loop",
        "build loop new.txt",
        "add c.duckdb loop",
        "top c.duckdb --output loop/a.csv",
        "export c.duckdb loop",
    ],
)
def test_a_loop_of_links_is_an_error(luna, command):
    Path("loop").symlink_to("loop")
    assert "loop of symbolic links" in luna(*command.split()).error


@pytest.mark.parametrize("made_by", ["another client", "luna", "luna, for now"])
def test_a_users_macro_is_theirs_in_their_sql_and_changes_nothing_of_ours(made_by):
    mine = "MACRO search(x) AS TABLE SELECT 'mine'; CREATE OR REPLACE {} MACRO tokenize(x) AS ['mine']"
    query = f"CREATE OR REPLACE {{0}} {mine.replace('{}', '{0}')}".format("TEMP" * (made_by == "luna, for now"))
    if made_by == "another client":
        duckdb.connect("c.duckdb").execute(query).close()
    with Corpus.open("c.duckdb") as corpus:
        ours = corpus.search("b").fetchall()
        if made_by != "another client":
            assert corpus.sql("FROM search('b')").fetchall() == ours
            corpus.sql(query, write=made_by == "luna")
        assert corpus.sql("FROM search('b')").fetchall() == [("mine",)]
        assert corpus.count("a", where="tokenize(text) = ['mine']").fetchall()[0][1] == 2
        assert corpus.search("b").fetchall() == ours == [(1, 1.0, "a b")]


def test_only_amounts_are_printed_with_commas(luna):
    query = "SELECT 1780 AS published, min(1780), 1780.5::DOUBLE AS mean, 90210 AS zip, 1780 AS count"
    assert luna("sql", "c.duckdb", query).out.splitlines()[2].split()[:5] == [
        "1780",
        "1780",
        "1780.5",
        "90210",
        "1,780",
    ]


def test_an_input_that_is_all_there_already_is_refused(luna, save):
    before = Path("c.duckdb").read_bytes()
    assert "--allow-duplicates" in luna("add", "c.duckdb", "new.txt", save("old.txt", "a c\na b")).error
    assert Path("c.duckdb").read_bytes() == before
    assert "1 of those kept was in the corpus already" in luna("add", "c.duckdb", save("half.txt", "a b\nf")).err
    assert "2 of those kept were in the corpus already" in luna("add", "c.duckdb", "old.txt", "--allow-duplicates").err
    assert luna("count", "c.duckdb", "a b", "--format", "json").rows[0][1] == 3
    with Corpus.open("c.duckdb") as corpus, pytest.raises(LunaError, match="already"):
        corpus.add(texts=["f"])
