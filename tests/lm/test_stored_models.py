"""Models live in the file, through every change to it, and nothing that goes wrong harms either."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

from luna_db import Corpus, LunaError

pytestmark = pytest.mark.usefixtures("torch")
TINY = ["--width", 8, "--epochs", 0.2]


@pytest.fixture(scope="module")
def trained(torch, tmp_path_factory, story_texts):
    path = tmp_path_factory.mktemp("trained") / "c.duckdb"
    with Corpus.from_texts([*story_texts[:20], "xyzzyplugh \ufb01ne"], path=path, order=2, holdout=0.2) as corpus:
        corpus.train("lstm", width=8, epochs=3)
    return path


@pytest.fixture
def db(trained):
    return shutil.copy(trained, "c.duckdb")


def scores(luna, model="lstm"):
    return luna("score", "c.duckdb", "Once upon a zebra, Lily ﬁne", "--explain", "--model", model, "--format=json").rows


def listed(luna):
    return [(row[0], row[3]) for row in luna("models", "c.duckdb", "--format=json").rows]


def test_a_bare_client_lists_the_models(db, luna):
    with duckdb.connect(db, read_only=True) as bare:
        rows = bare.sql("FROM models").fetchall()
        [(classes,)] = bare.sql("SELECT count(*) + 2 FROM vocabulary").fetchall()
    assert rows == luna("models", db, "--format=json").rows
    # The embedding and the softmax's bias, the norm, four gates with two biases each, and the output.
    assert rows[0][:4] == ("lstm", "lstm", classes * 9 + 16 + 4 * (2 * 64 + 16) + 64, False)
    if old := os.environ.get("LUNA_OLD_DUCKDB_PYTHON"):
        script = f"import duckdb; print(duckdb.connect({db!r}, read_only=True).execute('FROM models').fetchall())"
        assert subprocess.check_output([old, "-c", script], text=True).strip() == str(rows)


def test_a_name_is_not_overwritten_unasked(db, luna):
    before = scores(luna)
    assert "--force" in luna("train", db, "lstm", *TINY).error
    assert "Use it with: luna score DB TEXT --model small" in luna("train", db, "rnn", "--name", "small", *TINY).err
    other = scores(luna, "small")
    assert scores(luna) == before and listed(luna) == [("lstm", False), ("small", False)]
    assert luna("train", db, "lstm", "--force", *TINY).status == 0
    assert scores(luna) != before and scores(luna, "small") == other


def test_after_add_a_model_scores_as_before_and_is_stale(db, luna, save):
    before = scores(luna)
    assert "stale" not in luna("upgrade", db).err and listed(luna) == [("lstm", False)]
    assert "lstm: now stale" in luna("add", db, save("more.txt", "Aardvarks and a zebra\nAbout a zebra")).err
    assert scores(luna) == before and listed(luna) == [("lstm", True)]
    assert "lstm is stale" in luna("sample", db, "--model", "lstm").err
    row = luna("next", db, "a", "--top", 0, "--model", "lstm+kneser-ney", "--format=json").rows
    assert sum(p for *_, p in row) == pytest.approx(1) and "zebra" in [token for token, *_ in row]
    # It never saw these, so they go without a question.
    assert luna("remove", db, "--where", "text LIKE '%a zebra'").status == 0
    assert listed(luna) == [("lstm", False)]


def test_remove_asks_what_becomes_of_a_model_that_learnt_from_the_documents(db, luna):
    before, where = scores(luna), ["--where", "text LIKE 'xyzzy%'"]
    [(held_out,)] = luna("sql", db, "SELECT min(doc_id) FROM holdout", "--format=json").rows
    assert luna("remove", db, "--where", f"doc_id = {held_out}").status == 0 and listed(luna) == [("lstm", False)]
    content = Path(db).read_bytes()
    assert "--drop-models" in luna("remove", db, *where).error
    assert "--drop-models" in luna("remove", db, *where, "--dry-run").err
    assert "opposites" in luna("remove", db, *where, "--drop-models", "--keep-models").error
    assert Path(db).read_bytes() == content
    shutil.copy(db, "other.duckdb")
    assert "lstm: kept" in luna("remove", db, *where, "--keep-models").err
    assert scores(luna) == before and listed(luna) == [("lstm", True)]
    assert "lstm: deleted" in luna("remove", "other.duckdb", *where, "--drop-models").err
    assert luna("models", db, "--delete", "lstm", "--format=json").rows == []
    for path in (db, "other.duckdb"):
        assert (
            luna("sql", path, "FROM _luna.weights UNION ALL BY NAME FROM _luna.model_types", "--format=json").rows == []
        )
        assert b"xyzzyplugh" not in Path(path).read_bytes()
    assert "no trained model named 'lstm'" in luna("models", db, "--delete", "lstm").error


def test_a_format_1_file_gains_a_model_that_keeps_its_rule_and_the_users_table(first_release, luna):
    first_release("""
        corpus = Corpus.from_texts(["Once upon a \\ufb01ne time, Lily ran"] * 9, path="c.duckdb")
        corpus.sql("CREATE TABLE Models AS SELECT 7 AS mine; CREATE TABLE keywords AS SELECT 8", write=True)
    """)
    assert listed(luna) == [] and luna("train", "c.duckdb", "rnn", *TINY).status == 0
    before = scores(luna, "rnn")
    assert before[-1][2] == "ﬁne" and luna("upgrade", "c.duckdb", "--retokenize").status == 0
    assert scores(luna, "rnn") == before and listed(luna) == [("rnn", True)]
    assert luna("sql", "c.duckdb", "FROM models", "--format=json").rows == [(7,)]
    with duckdb.connect("c.duckdb", read_only=True) as bare:
        assert bare.sql("FROM duckdb_functions() WHERE function_name = 'keywords'").fetchall()


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM _luna.weights",
        "DELETE FROM _luna.weights WHERE name = 'bias'",
        "DELETE FROM _luna.weights WHERE name = 'embedding' AND place = 3",
        "UPDATE _luna.weights SET weights = weights[2:] WHERE place = 1",
        "UPDATE _luna.weights SET weights = list_transform(weights, lambda x: 'nan'::FLOAT) WHERE place = 1",
        "UPDATE _luna.model_types SET class = 99999 WHERE token = 'a'",
        "UPDATE _luna.models SET settings = '[]'",
        """UPDATE _luna.models SET settings = replace(settings, '"width": 8', '"width": 4096')""",
        "UPDATE _luna.models SET kind = 'rnn'",
    ],
)
def test_weights_that_do_not_fit_are_an_error(db, luna, damage):
    with duckdb.connect(db) as bare:
        bare.execute(damage)
    assert "weights do not fit" in luna("next", db, "--model", "lstm").error


def test_a_file_that_cannot_take_a_model_says_so_before_training(db, luna):
    Path(db).chmod(0o444)
    assert "read-only" in luna("train", db, "rnn").error
    with pytest.raises(LunaError, match="counts-only"):
        Corpus.from_texts(["a"] * 20, counts_only=True).train("rnn")
    with pytest.raises(LunaError, match="too few"):
        Corpus.from_texts(["a b"]).train("rnn")


def test_progress_gives_the_time_left_and_minutes_end_the_training(db):
    steps = []
    with Corpus.open(db) as corpus:
        receipt = corpus.train("gpt", minutes=1e-9, progress=lambda *step: steps.append(step))
        assert [step[1:] for step in steps] == [(1, 1)] and "raise --minutes" in receipt.hints[0]
        corpus.train("nnlm", epochs=3, progress=lambda *step: steps.append(step))
    assert steps[-1][0].startswith("Epoch 3, perplexity ") and steps[-1][0].endswith(", 0:00 left")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL], ids=lambda sent: sent.name)
def test_readers_carry_on_while_it_trains_and_a_signal_harms_nothing(db, luna, sent):
    script = """
import contextlib, pathlib
from luna_db.cli import main, train
train.progress = lambda **_: contextlib.nullcontext(lambda *_: pathlib.Path("started").touch())
main()
"""
    before, command = scores(luna), [sys.executable, "-c", script, "train", db, "rnn", "--epochs", "1e9", "--threads=1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as training, Corpus.open(db) as reader:
        try:
            while not Path("started").exists():
                assert training.poll() is None, training.stderr.read()
                time.sleep(0.02)
            assert scores(luna) == before
            assert "another luna command" in luna("remove", db, "--where", "doc_id = 1", "--drop-models").error
        finally:
            training.send_signal(sent)
        said = training.communicate()[1]
        names = [row[0] for row in reader.models().fetchall()]
    assert scores(luna) == before
    if sent == signal.SIGINT:
        assert names == ["lstm", "rnn"] and "Interrupted" in said and scores(luna, "rnn")
    else:
        assert names == ["lstm"] and luna("train", db, "rnn", *TINY).status == 0
    assert sorted(path.name for path in Path().iterdir()) == [db, "started"]


def test_a_model_filters_a_dataset_and_is_drawn(db, luna):
    with Corpus.open(db) as corpus:
        texts = corpus.sql("SELECT text FROM documents UNION ALL SELECT text FROM holdout").fetchall()
        found = sorted(
            row[4] for row in corpus.score([text for (text,) in texts], model="lstm", as_document=True).fetchall()
        )
        receipt = corpus.clean("out.jsonl", model="lstm", max_perplexity=(found[4] + found[5]) / 2)
        assert receipt.kept == 5 and "learnt from this corpus" in receipt.hints[0]
        assert "memorised" in luna("clean", db, "x.jsonl", "--model=lstm+kneser-ney", "--max-perplexity=9").error

        checks = corpus.train("rnn", width=8, epochs=3).checks
        line = corpus.plot("learning", model="rnn").axes[0].lines[0]
        assert line.get_xydata().tolist() == [[check.epochs, check.perplexity] for check in checks]
        names = ["lstm", "kneser-ney", "rnn"]
        bits = sorted(corpus.evaluate(model=names).project("bits_per_byte, model").fetchall())
        axes = corpus.plot("evaluate", model=names).axes[0]
        assert [
            (bar.get_width(), label.get_text()) for bar, label in zip(axes.patches, axes.get_yticklabels(), strict=True)
        ] == bits
    assert luna("plot", db, "next", "row.svg", "Once", "--model", "lstm").status == 0
    assert luna("plot", db, "learning", "all.svg").status == 0 and "rnn" in Path("all.svg").read_text()
    assert "no trained model named" in luna("plot", db, "learning", "x.svg", "--model", "add-k").error
