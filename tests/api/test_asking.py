"""count, next, top and info: exact, and the same from SQL, the command and Python."""

import random
import sys

import duckdb
import oracle
import pytest

from luna_db import Corpus, LunaError
from luna_db.store.loading import LoadWhenCheaper


def spell(tokens, unit):
    return ("" if unit in ("char", "byte") else " ").join(tokens)


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize(("unit", "order"), [("word", 3), ("whitespace", 1), ("char", 2), ("byte", 4)])
def test_python_and_a_bare_client_equal_naive_counting(unit, order, loaded, monkeypatch):
    monkeypatch.setattr(LoadWhenCheaper, "should_load", lambda *_: loaded)
    rng = random.Random(unit)
    texts = [" ".join(rng.choices(["a", "b", "é,", "a", "달"], k=rng.randint(1, 9))) for _ in range(60)]
    documents = oracle.token_lists(texts, unit)
    total = sum(map(len, documents))
    phrases = ["", " ", "zz", "a zz", "e\u0301,", texts[-1], texts[0]]
    phrases += [text[start : start + rng.randint(1, 12)] for text in texts[:8] for start in (0, 2)]
    with Corpus.from_texts(texts, path="c.duckdb", unit=unit, order=order) as corpus:
        bare = duckdb.connect("c.duckdb", read_only=True)
        for phrase, counted in zip(phrases, corpus.count(phrases).fetchall(), strict=True):
            tokens = oracle.tokenize(phrase.replace("e\u0301", "é"), unit)
            count = oracle.ngrams(documents, len(tokens))[tuple(tokens)] if tokens else 0
            assert counted == (phrase, count, count * 1e6 / total)
            assert bare.execute("FROM phrase_count(?)", [phrase]).fetchall() == [counted]
            for at_start in (False, True):
                row = oracle.ranked(oracle.followers(documents, [None] * at_start + tokens))
                assert corpus.next(phrase, top=0, at_start=at_start).fetchall() == row
                assert bare.execute("FROM next_tokens(?, at_start := ?)", [phrase, at_start]).fetchall() == row
        for n in (1, 2, 5):
            ranked = sorted(oracle.ngrams(documents, n).items(), key=lambda item: (-item[1], item[0]))
            expected = [(spell(gram, unit), count, count * 1e6 / total) for gram, count in ranked]
            assert corpus.top(order=n, top=0).fetchall() == expected
            assert corpus.top(order=n, top=3).fetchall() == expected[:3]
            assert bare.execute("FROM top_ngrams(?)", [n]).fetchall() == expected
        bare.close()


@pytest.mark.parametrize(
    ("command", "method", "query"),
    [
        (["info"], lambda corpus: corpus.info(), "FROM corpus_info()"),
        (["count", "Luna"], lambda corpus: corpus.count("Luna"), "FROM phrase_count('Luna')"),
        (["next", "a", "--top", 0], lambda corpus: corpus.next("a", top=0), "FROM next_tokens('a')"),
        (["next", "."], lambda corpus: corpus.next("."), "FROM next_tokens('.') LIMIT 20"),
        (["top", "--order", 3], lambda corpus: corpus.top(order=3), "FROM top_ngrams(3) LIMIT 20"),
        (["sql", "FROM sparsity()"], lambda corpus: corpus.sql("FROM sparsity()"), "FROM sparsity()"),
    ],
)
def test_sql_the_command_and_python_agree(command, method, query, luna, stories, stories_file):
    with duckdb.connect(stories_file, read_only=True) as bare:
        answer = bare.sql(query)
        assert answer.columns == method(stories).columns
        printed = luna(command[0], stories_file, *command[1:], "--format", "json").rows
        assert printed == method(stories).fetchall() == answer.fetchall() != []


def test_probability_counts_tokens_beyond_top():
    corpus = Corpus.from_texts(["a b", "a b", "a c", "a d"])
    assert corpus.next("a", top=1).fetchall() == [("b", 2, 2 / 4)]


def test_order_shortens_the_context():
    corpus = Corpus.from_texts(["x a b", "y a c", "y a c"])
    assert corpus.next("x a", order=2).fetchall() == [("c", 2, 2 / 3), ("b", 1, 1 / 3)]


def test_phrases_keep_their_order_and_repeats():
    corpus = Corpus.from_texts(["a b a"])
    assert [row[:2] for row in corpus.count(["b", "a", "b"]).fetchall()] == [("b", 1), ("a", 2), ("b", 1)]
    assert corpus.count([]).fetchall() == []


def test_lowercase_applies_to_phrases_but_not_to_documents():
    corpus = Corpus.from_texts(["Luna LUNA luna"], lowercase=True)
    assert corpus.count("LuNa").fetchall()[0][1] == 3
    assert corpus.sql("SELECT text FROM documents").fetchall() == [("Luna LUNA luna",)]


def test_a_phrase_is_never_sql():
    nasty = "'); DROP TABLE documents; -- ${order} ?"
    corpus = Corpus.from_texts([nasty], order=2)
    assert corpus.count(nasty).fetchall()[0][1] == 1
    assert corpus.next(nasty).fetchall() == [(None, 1, 1.0)]


def test_an_unseen_context_gives_no_rows_and_names_its_longest_seen_ending(luna, stories_file):
    result = luna("next", stories_file, "zebra Once upon a time, there", "--format", "json")
    assert result.rows == []
    assert 'ending that occurs is "Once upon a time, there"' in result.err


def test_count_hints_at_other_forms_only_on_a_terminal(luna, stories_file, monkeypatch):
    assert luna("count", stories_file, "Lily").err == ""
    monkeypatch.setattr(type(sys.stderr), "isatty", lambda _: True, raising=False)
    hint = luna("count", stories_file, "Lily").err
    assert "Lily's (" in hint
    assert "lily (" in hint


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["count", "missing.duckdb", "a"], "does not exist"),
        (["next", "DB", "a", "--top", "-1"], "--top"),
        (["sample", "DB", "--order", "6"], "above this file's order"),
        (["sample", "DB", "--seed", "-1"], "--seed"),
        (["count", "DB", "\udcff"], "not valid Unicode"),
        (["next", "DB", "Once", "upon"], "quotes"),
        (["info", "~nobody-at-all/x"], "does not exist"),
        (["build", "-", "a.txt"], "Name its file first"),
        (["count", "DB"], "nothing to count"),
        (["top", "DB", "--format", "xml"], "xml"),
        (["sql", "DB", "SELEC 1"], "syntax error"),
        (["sql", "DB", "SELECT token::INTEGER FROM vocabulary"], "Conversion"),
        (["build", "new.duckdb", "missing.txt"], "missing.txt does not exist"),
        (["build", "new.duckdb", "a.txt", "--order", "11"], "from 1 to 10"),
        (["build", "new.duckdb", "a.txt", "--unit", "words"], "word, whitespace, char, byte"),
        (["build", "new.duckdb", "a.txt", "--memory", "lots"], "such as 2GB"),
        (["build", "new?.duckdb", "a.txt"], "question mark"),
        (["build", "nowhere/new.duckdb", "a.txt"], "folder"),
    ],
)
def test_a_mistake_is_one_error_line(arguments, words, luna, stories_file):
    assert words in luna(*(stories_file if word == "DB" else word for word in arguments)).error


def test_a_closed_corpus_says_so(stories):
    stories.close()
    with pytest.raises(LunaError, match="closed"):
        stories.info()


def test_python_gets_the_hints_of_each_answer():
    corpus = Corpus.from_texts(["a b c", "A b"])
    unseen, seen, counted = corpus.next("c a b"), corpus.next("a b"), corpus.count("a")
    assert corpus.hints(unseen) == ['"c a b" never occurs. Its longest ending that occurs is "a b".']
    assert corpus.hints(seen) == corpus.hints(counted, tips=False) == corpus.hints(corpus.info()) == []
    assert corpus.hints(counted) == ["a also occurs as A (1)"]
    assert corpus.hints(corpus.top(where="doc_id > 2")) == ["no document meets --where."]
    assert corpus.hints(scored := corpus.score("b a", smoothing="none")) == [
        '"b a" has probability 0, because "b a" never occurs.'
    ]
    assert [row[0] for row in scored.fetchall()] == ["b a"]


def test_seen_ending_is_the_longest_one_that_occurs():
    corpus = Corpus.from_texts(["a b c d"], order=2)
    assert [corpus.seen_ending(context) for context in ("z a b c", "d c", "a z", "")] == ["a b c", "c", "", ""]


def test_other_forms_follow_the_language():
    assert Corpus.from_texts(["Ilık ılık"], language="tr").other_forms("ılık").fetchall() == [("Ilık", 1)]
