import json
import os
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pytest

from luna_db import Corpus, bundle
from luna_db.cli.app import run
from luna_db.ingest import documents
from luna_db.ingest.options import ReadOptions
from luna_db.ingest.reader import Reader
from luna_db.store.session import Session


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return [tuple(row.values()) for row in json.loads(self.out)]

    @property
    def error(self):
        assert self.status != 0
        (line,) = self.err.splitlines()
        assert line.startswith("error: ")
        return line


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def luna(capsys):
    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("LUNA_CORPORA"):
        pytest.skip("LUNA_CORPORA does not name a folder of real corpora")
    return Path(os.environ["LUNA_CORPORA"])


@pytest.fixture(scope="session")
def story_texts():
    return [story.strip() for story in bundle.SAMPLE.read_text().split("<|endoftext|>") if story.strip()]


@pytest.fixture(scope="session")
def stories_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("stories") / "stories.duckdb"
    Corpus.build(path, bundle.SAMPLE).close()
    return path


@pytest.fixture
def stories(stories_file):
    with Corpus.open(stories_file) as corpus:
        yield corpus


@pytest.fixture
def ngram_table():
    return lambda corpus, n: {row[:-1]: row[-1] for row in corpus.sql(f"FROM ngrams_{n}").fetchall()}


@pytest.fixture(params=[7, 1_000_000], ids=["tiny blocks", "one block"])
def read(request, monkeypatch):
    """Save a file and read its documents. Tiny blocks put a block's edge inside every construct."""
    monkeypatch.setattr(documents, "BLOCK_CHARACTERS", request.param)

    def call(name, content, **options):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        tables = Reader(name, None, ReadOptions(**options)).tables()
        return [text for table in tables for text in table["text"].to_pylist()]

    return call


@pytest.fixture
def stored_tables():
    """Every row of every table in a file, in stored order."""

    def read(path):
        with duckdb.connect(path, read_only=True) as bare:
            names = bare.execute("SELECT schema_name || '.' || table_name FROM duckdb_tables()").fetchall()
            special = {
                "_luna.orders": "FROM _luna.orders ORDER BY ngram_order",
                # Norms are sums of floats, whose last bit depends on the order of the terms.
                "_luna.spans": "SELECT doc_id, start, tokens, COLUMNS('norm')::FLOAT FROM _luna.spans",
            }
            return {name: bare.sql(special.get(name, f"FROM {name}")).to_arrow_table() for (name,) in names}

    return read


@pytest.fixture
def save():
    def write(name, content):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def kept():
    """The columns of the documents that some inputs give, but for their ids and files."""

    def build(inputs, **options):
        found = Corpus.build(None, inputs, order=1, **options).sql("FROM documents")
        columns = list(zip(found.columns, map(list, zip(*found.fetchall(), strict=True)), strict=True))
        return dict([columns[1], *columns[3:]])

    return build


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    """Run a script on the code of 0.1.0, which writes format 1."""
    folder = tmp_path_factory.mktemp("release")
    source = subprocess.run(["git", "-C", Path(__file__).parent.parent, "archive", "b43582e"], capture_output=True)
    if source.returncode:
        pytest.skip("this checkout lacks the history of the first release")
    subprocess.run(["tar", "-xC", folder], input=source.stdout, check=True)

    def run_there(script):
        command = [sys.executable, "-P", "-W", "ignore", "-c", "from luna_db import Corpus\n" + textwrap.dedent(script)]
        done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(folder)}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run_there


@pytest.fixture
def with_room(monkeypatch):
    """From here on, jobs have so few bytes for arrays, which is far less than --memory allows."""

    def limit(room, patch=monkeypatch):
        if room:
            patch.setattr(Session, "room", property(lambda _: room))

    return limit


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not os.environ.get("LUNA_REQUIRE_ALL"):
        pytest.importorskip("playwright")
        if not program:
            pytest.skip("there is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture(scope="session")
def gensim():
    if not os.environ.get("LUNA_REQUIRE_ALL"):
        pytest.importorskip("gensim", reason="the extra neural is not installed")
    import gensim

    return gensim


@pytest.fixture(scope="session")
def torch():
    if not os.environ.get("LUNA_REQUIRE_ALL"):
        pytest.importorskip("transformers", reason="the extra neural is not installed")
        pytest.importorskip("torch", reason="the extra neural is not installed")
    import torch

    return torch
