"""The explorer's promises of safety, against a real server on this machine."""

import os
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow as pa
import pytest
from serving import fetch, served

from luna_db import Corpus, LunaError

SLOW = "SELECT count(*) FROM range(10000000000000) WHERE hash(range) = 1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("safe")).joinpath("secret.csv").write_text("word\nswordfish\n")
    Corpus.build(folder / "c.duckdb", pa.table({"text": ["a b c", "a d"], "year": [1, 2], "who": ["x", "y"]})).close()
    return folder


@pytest.fixture(scope="module")
def server(folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with served(folder / "c.duckdb", "--no-open", "--seconds", "4", "--memory", "300MB") as running:
        yield running
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_it_is_on_loopback_behind_a_key(server):
    origin, key = re.fullmatch(r"(http://127\.0\.0\.1:\d+)/([0-9a-f]{32})/", server.address).groups()
    for path in ("/", "/search?q=a", "/static/style.css", f"/{key[:-1]}/", f"/{key}0/", f"/x/../{key}/", "/%C3%A9/"):
        assert (got := fetch(origin + path)).status == 403 and key not in got.text
    assert fetch(f"{origin}/{key}").status == 200 and server.get("nothing").status == 404
    assert fetch(f"{server.address}static/%2e%2e/server.py").status == 404
    assert fetch(server.address, "POST").status == 405


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "elsewhere.example"}, 403),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "iframe"}, 403),
        ({"Sec_Fetch_Site": "same-site", "Sec_Fetch_Dest": "empty"}, 403),
        ({"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "document"}, 200),
        ({"Host": "localhost:9"}, 200),
    ],
)
def test_other_sites_are_refused(server, headers, status):
    got = fetch(server.address, **headers)
    assert got.status == status and got.headers["Referrer-Policy"] == "no-referrer"
    policy = got.headers["Content-Security-Policy"]
    assert set(re.findall(r" ([^ ;]+)(?:;|$)", policy)) == {"'self'", "'none'"} and "default-src 'none'" in policy


def refused(folder):
    secret = folder / "secret.csv"
    return [
        f"FROM '{secret}'",
        f"FROM read_text('{secret}')",
        f"FROM glob('{folder}/*')",
        f"FROM query('FROM read_csv(''{secret}'')')",
        f"FROM top_ngrams(condition := 'EXISTS (FROM read_csv(''{secret}''))')",
        f"COPY documents TO '{folder}/out.csv'",
        f"ATTACH '{folder}/other.duckdb'",
        "INSTALL httpfs",
        "LOAD httpfs",
        "SET threads = 1",
        "SET VARIABLE a = 1",
        "USE memory",
        "RESET enable_external_access",
        "PRAGMA enable_profiling",
        "FROM enable_logging()",
        "FROM query('FROM enable_' || 'logging()')",
        "FROM checkpoint()",
        "SELECT setseed(0.5)",
        "CREATE TEMP VIEW documents AS SELECT 1",
        "CREATE TABLE memory.t AS SELECT 1",
        "DELETE FROM documents",
        "SELECT 1; SET threads = 1",
        "EXPLAIN ANALYZE CREATE TEMP TABLE t AS SELECT 1",
    ]


def test_sql_from_a_page_can_only_read_this_file(server, folder):
    for query in refused(folder):
        for got in (server.get("sql", q=query), server.get("sql", q=query, download="rows")):
            assert got.error and "swordfish" not in got.text, query
    for query in (
        "DESCRIBE documents",
        "SUMMARIZE documents",
        "SHOW TABLES",
        "FROM find('a *')",
        "FROM keywords('year = 1')",
    ):
        assert not (got := server.get("sql", q=query)).error and "<tbody>" in got.text, query


def test_sql_from_a_page_reaches_no_server(server):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        assert server.get("sql", q=f"FROM 'http://127.0.0.1:{listener.getsockname()[1]}/a.csv'").error
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_guarded_corpus_cannot_be_changed(folder):
    with Corpus.open(folder / "c.duckdb", guarded=True) as corpus:
        for change in (lambda: corpus.sql("CREATE TABLE t (a INT)", write=True), lambda: corpus.add(texts=["x"])):
            with pytest.raises(LunaError, match="guarded"):
                change()
        with pytest.raises(LunaError, match="disabled"):
            corpus.count("a", where=f"text IN (FROM '{folder}/secret.csv')")


def test_a_filter_is_only_a_value_and_a_model_only_a_listed_name(server, folder):
    assert "a b c" not in server.get("search", q="a", **{"is.who": "y' OR true OR '"}).text
    assert "No document meets" in server.get("search", q="a", **{"has.who": "') OR true --"}).text
    assert "does not fit" in server.get("search", q="a", **{'is.who" = who OR "who': "x"}).error
    for page, state in [("search", {"q": "a", "by": "setseed(0)"}), ("search", {"q": "a", "show": "year + 1"})]:
        assert "has no such" in server.get(page, **state).error
    for name in (folder / "c.duckdb", folder / "secret.csv", "hf:a/b", "kneser-ney+hf:a/b"):
        for page, state in [
            ("next", {"model": name}),
            ("score", {"other": name}),
            ("words", {"view": "similar", "word": "a", "model": name}),
        ]:
            assert "has no such" in server.get(page, text="a", **state).error


def test_a_slow_query_is_stopped_and_holds_up_no_other(server):
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(server.get, "sql", q=SLOW)
        time.sleep(0.3)
        assert all(server.get("search", q=word).status == 200 for word in "abc") and not slow.done()
        assert "more than 4 seconds" in slow.result().error
    assert not server.get("sql", q="SELECT 1").error


def test_rows_and_memory_have_limits(server):
    got = server.get("sql", q="FROM range(1000000000000)")
    assert got.text.count("<tr>") == 1001 and "first 1,000 rows" in got.text
    assert server.get("sql", q="FROM range(100000)", download="rows").text.count("\n") == 100_001
    assert "up to 100,000 rows" in server.get("sql", q="FROM range(100001)", download="rows").error
    for query in ("SELECT list(range) FROM range(1000000000)", "SELECT repeat('x', 200000000 + range) FROM range(50)"):
        assert "memory" in server.get("sql", q=query).error
    assert not server.get("sql", q="SELECT 1").error


@pytest.mark.parametrize("page", ["", "search", "document", "next", "score", "words", "sql"])
def test_a_mangled_address_gets_an_answer(server, page):
    keys = "q text id page which order temperature draw sample start part download mode from.year at".split()  # noqa: SIM905
    for value in ("-1", "nan", "1e99", "\0", ",", "\\", "[", "é" * 900, "3"):
        for key in keys:
            assert server.get(page, **{"q": "a", "text": "a", key: value}).status in (200, 400, 404), (key, value)


def test_it_opens_the_browser_and_notices_a_rebuilt_file(save):
    Corpus.from_texts(["a a"], path="c.duckdb").close()
    (browser := Path(save("browser", '#!/bin/sh\necho "$1" > part && mv part opened\n'))).chmod(0o755)
    with served("c.duckdb", "--open", env=os.environ | {"BROWSER": str(browser.absolute())}) as server:
        assert "2 matches" in server.get("search", q="a").text
        Corpus.from_texts(["a a a"], path="c.duckdb", force=True).close()
        assert "3 matches" in server.get("search", q="a").text
        Path("c.duckdb").unlink()
        assert "has gone" in server.get("search", q="a").error
        deadline = time.monotonic() + 20
        while not Path("opened").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        assert Path("opened").read_text().strip() == server.address
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(server.address).port))


def test_a_bad_start_is_one_line(folder, luna):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port 0" in luna("serve", folder / "c.duckdb", "--port", taken.getsockname()[1]).error
    assert "does not exist" in luna("serve", "none.duckdb").error
    assert "--seconds" in luna("serve", folder / "c.duckdb", "--seconds", 0).error
