"""evaluate, sparsity, score --file and the holdout."""

import hashlib
import math
from collections import Counter
from pathlib import Path

import duckdb
import oracle
import pytest
from model_oracle import Model

from luna_db import Corpus, LunaError
from luna_db.lm.ngram import model as ngram


@pytest.mark.parametrize("unit", oracle.UNITS)
def test_evaluate_and_sparsity_equal_naive_arithmetic(unit, monkeypatch):
    monkeypatch.setattr(ngram, "SLICE_BYTES", 300)
    known, other = oracle.random_documents(1), [*oracle.random_documents(2), "Ω zz Ω"]
    trained, tested = oracle.token_lists(known, unit), oracle.token_lists(other, unit)
    corpus = Corpus.from_texts(known, unit=unit, order=3)

    def spelling(token):
        return (
            [int(token[2:], 16) if len(token) > 1 else ord(token), "end"]
            if unit == "byte"
            else [*token.encode(), "end"]
        )

    types = {token for tokens in trained for token in tokens}
    symbols = Counter(symbol for token in types for symbol in spelling(token))
    unknown = [token for tokens in tested for token in tokens if token not in types]
    extra = -sum(
        math.log2((symbols[symbol] + 1) / (symbols.total() + 257)) for token in unknown for symbol in spelling(token)
    )
    size = sum(len(text.encode()) + 1 for text in map(oracle.normalise, other) if text)
    predicted = sum(len(tokens) + 1 for tokens in tested)
    expected = []
    for smoothing in ("witten-bell", "kneser-ney"):
        for order in (3, 1):
            model = Model(trained, order, smoothing)
            log10 = sum(model.log10(tokens, as_document=True) for tokens in tested)
            figures = (10 ** (-log10 / predicted), (extra - log10 * math.log2(10)) / size)
            expected.append((smoothing, order, predicted, len(unknown), *map(pytest.approx, figures), smoothing))
    assert unknown
    assert corpus.evaluate(texts=other, order=[3, 1], smoothing=["witten-bell", "kneser-ney"]).fetchall() == expected

    for n, row in enumerate(corpus.sparsity(texts=other).fetchall(), 1):
        ours, theirs = oracle.ngrams(trained, n), oracle.ngrams(tested, n)
        once = list(ours.values()).count(1)
        lacking = sum(count for gram, count in theirs.items() if gram not in ours) / theirs.total()
        possible = len(types) ** n
        assert row == pytest.approx(
            (n, ours.total(), len(ours), possible, len(ours) / possible, once, once / len(ours), lacking)
        )


def test_score_file_keeps_rows_in_order_with_their_columns(luna, stories, stories_file, monkeypatch):
    monkeypatch.setattr(ngram, "SLICE_BYTES", 60)
    Path("a.csv").write_text("id,text,Perplexity\n007,The cat sat.,1.5\n8,,2\n9,Sat cat the.,3\n")
    Path("b.jsonl").write_text('{"text": "Once upon a time", "url": "x"}\n')
    result = luna("score", stories_file, "--file", "a.csv", "--file", "b.jsonl", "--output", "scores.parquet")
    assert "3 read, 2 kept, 1 skipped" in result.err
    found = duckdb.connect().sql("FROM 'scores.parquet'")
    assert found.columns[5:] == ["source", "id", "input_Perplexity", "url"]
    typed = stories.score(["The cat sat.", "Sat cat the.", "Once upon a time"]).fetchall()
    others = [("a.csv", "007", 1.5, None), ("a.csv", "9", 3.0, None), ("b.jsonl", None, None, "x")]
    assert found.fetchall() == [scores + columns for scores, columns in zip(typed, others, strict=True)]
    assert "an input" in luna("score", stories_file, "--file", "a.csv", "--output", "a.csv").error


def test_scratch_tables_last_as_long_as_their_relation(stories):
    Path("a.txt").write_text("The cat sat.\n")
    first = stories.score(file="a.txt").project("text")
    for _ in range(3):
        stories.score(file="a.txt")
    assert first.fetchall() == [("The cat sat.",)]
    assert len(stories.sql("FROM duckdb_tables() WHERE temporary")) == 2


def held(text, share):
    return int(hashlib.md5(text.encode()).hexdigest()[:8], 16) < share * 2**32


def test_the_holdout_is_chosen_by_text_and_nothing_else_sees_it(story_texts, ngram_table):
    texts = [*story_texts, *story_texts[:30]]
    aside = [text for text in texts if held(text, 0.3)]
    rest = Corpus.from_texts([text for text in texts if not held(text, 0.3)], order=3)
    with Corpus.from_texts(texts[:40], path="c.duckdb", order=3, holdout=0.3) as corpus:
        assert corpus.add(texts=texts[40:]).held_out == len(aside) > 0
        assert corpus.sql("SELECT doc_id, text FROM holdout").fetchall() == [
            (doc_id, text) for doc_id, text in enumerate(texts, 1) if held(text, 0.3)
        ]
        assert corpus.sql("SELECT text FROM documents").fetchall() == rest.sql("SELECT text FROM documents").fetchall()
        assert ngram_table(corpus, 3) == ngram_table(rest, 3)
        assert corpus.evaluate().fetchall() == rest.evaluate(texts=aside).fetchall()
        assert corpus.sparsity().fetchall() == rest.sparsity(texts=aside).fetchall()

        assert "--no-include-holdout" in corpus.remove("doc_id <= 20", include_holdout=False).hints[0]
        assert len(corpus.sql("FROM holdout")) == len(aside)
        corpus.remove("doc_id <= 20")
        assert len(corpus.sql("FROM holdout")) == sum(held(text, 0.3) for text in texts[20:])


@pytest.mark.parametrize("unit", oracle.UNITS)
def test_holding_out_everything_is_an_error(unit):
    with pytest.raises(LunaError, match="every document"):
        Corpus.from_texts(["a"], unit=unit, holdout=0.999)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["evaluate"], "--holdout"),
        (["score"], "either some texts or --file"),
        (["score", "a", "--order", 6], "above this file's order"),
        (["score", "a", "--smoothing", "laplace"], "add-k"),
        (["next", "a", "--smoothing", "add-k", "--k", 0], "above 0"),
        (["sample", "--temperature", 0], "--greedy"),
        (["sample", "--top-p", 1.5], "--top-p"),
    ],
)
def test_a_mistake_is_one_error_line(arguments, words, luna, stories_file):
    assert words in luna(arguments[0], stories_file, *arguments[1:]).error


def test_the_commands_and_python_agree(luna, stories, stories_file):
    Path("t.txt").write_text("Lily saw a zebra in the garden.\n")
    for arguments, answer in [
        (["sparsity"], stories.sparsity()),
        (["sparsity", "--against", "t.txt"], stories.sparsity("t.txt")),
        (["evaluate", "t.txt", "--order", 1, "--order", 2], stories.evaluate("t.txt", order=[1, 2])),
        (["score", "a cat", "--explain"], stories.score("a cat", explain=True)),
        (["next", "a", "--smoothing", "add-k", "--k", 0.1], stories.next("a", smoothing="add-k", k=0.1)),
        (["sample", "--seed", 1, "--top-p", 0.9, "--top-k", 4], stories.sample(seed=1, top_p=0.9, top_k=4)),
    ]:
        assert luna(arguments[0], stories_file, *arguments[1:], "--format", "json").rows == answer.fetchall()
