import json
import random
import string
import textwrap
from pathlib import Path

import numpy as np
import oracle
import pyarrow as pa
import pytest

from luna_db import Corpus, LunaError
from luna_db.tokens.words import Words, word_session


def covered(tokens, held, length):
    places = {at + step for at, run in enumerate(oracle.runs(tokens, length)) if run in held for step in range(length)}
    return len(places) / len(tokens) if tokens else None


class Naive:
    def __init__(self, documents, scale):
        self.documents, self.scale = documents, scale

    def each(self, length):
        return [set(oracle.runs(document, length)) for document in self.documents]

    def held(self, length):
        return set().union(*self.each(length))

    def seen(self, tokens, length):
        runs, held = oracle.runs(tokens, length * self.scale(tokens)), self.held(length * self.scale(tokens))
        return sum(run in held for run in runs) / len(runs) if runs else None

    def longest(self, tokens):
        """Its length, its first document, and the first such run of the text."""
        for length in range(min(len(tokens), max(map(len, self.documents))), 0, -1):
            for doc_id, held in enumerate(self.each(length), 1):
                if shared := [run for run in oracle.runs(tokens, length) if run in held]:
                    return length, doc_id, list(shared[0])
        return 0, None, None

    def pairs(self, tokens, order):
        length = min(order * self.scale(tokens), len(tokens))
        shares = [(doc_id, covered(tokens, held, length)) for doc_id, held in enumerate(self.each(length), 1)]
        return sorted((pair for pair in shares if pair[1]), key=lambda pair: -pair[1])

    def covered(self, tokens, length):
        return covered(tokens, self.held(length), length)


def corpus_and_texts(seed):
    rng = random.Random(seed)
    pieces = [["a ", "b "], ["a ", "B, ", "é "], ["月", "亮", "月", "a "], ["It's ", "its\n", "Cd-", "1,000 ", "1000 "]]
    texts = ["".join(rng.choices(pieces[seed], k=rng.randint(1, 60))).strip() for _ in range(12)]
    texts += texts[:2]
    parts = [*oracle.excerpts(seed, texts, 30, 90), *oracle.excerpts(seed, texts, 30, 12), "z", " z "]
    asked = [oracle.normalise("".join(rng.sample(parts, rng.randint(1, 2)))) or "z" for _ in range(25)]
    return texts, [*asked, *texts[:2], "z", "a", "?!", "a z b", "a b z", "a " * 30 + "a"]


@pytest.mark.parametrize("room", [None, 16_000], ids=["at once", "in parts"])
@pytest.mark.parametrize(
    ("unit", "exact"), [("word", False), ("byte", False), *((unit, True) for unit in oracle.UNITS)]
)
@pytest.mark.parametrize("seed", range(4))
def test_every_measure_is_the_naive_one(unit, exact, seed, room, with_room):
    (texts, asked), order = corpus_and_texts(seed), [8, 1, 3, 5][seed]
    cut = (lambda text: oracle.tokenize(text, unit)) if exact else oracle.words
    naive = Naive(list(map(cut, texts)), (lambda _: 1) if exact else oracle.run_scale)
    corpus, options = Corpus.from_texts(texts, unit=unit, order=1), {"texts": asked, "order": order, "exact": exact}
    with_room(room)

    rows = corpus.overlap(**options).fetchall()
    assert [row[0] for row in rows] == asked
    shares = []
    for text, longest, seen, doc_id, passage, share, documents, _ in rows:
        tokens = cut(text)
        length, first, run = naive.longest(tokens)
        shares.append(naive.covered(tokens, min(order * naive.scale(tokens), len(tokens))))
        assert (longest, doc_id, seen, share) == (length, first, naive.seen(tokens, order), shares[-1])
        assert documents == len(naive.pairs(tokens, order))
        # A run of bytes may start or stop inside a character.
        assert (passage and cut(passage)) == run or (unit == "byte" and exact and not passage.isascii())

    expected = [(text, *pair, None) for text in asked for pair in naive.pairs(cut(text), order)]
    assert corpus.overlap(**options, pairs=True).fetchall() == expected

    lists = list(map(cut, asked))
    flagged = [
        sum(bool(naive.seen(tokens, 13)) for tokens in lists),
        sum((naive.seen(tokens, 8) or 0) >= 0.7 for tokens in lists),
        sum((naive.covered(tokens, 11 * naive.scale(tokens)) or 0) >= 0.8 for tokens in lists),
        sum((share or 0) > 0.5 for share in shares),
    ]
    summary = corpus.overlap(**options, summary=True).project("flagged, texts, flagged_share").fetchall()
    assert summary == [(number, len(asked), number / len(asked)) for number in flagged]


def words_of(texts):
    words = Words(word_session(Corpus.from_texts(["a"], unit="byte")._opened.database))
    encoded = words.encode(pa.array(texts))
    tokens = encoded.tokens.take(encoded.codes).to_pylist()
    each = np.arange(len(tokens))
    places = words.places(texts, encoded.tokens.to_pylist(), encoded.codes, each, each)
    spelled = ["".join(texts)[start:stop] for start, stop in zip(*places, strict=True)]
    return [tokens[start:stop] for start, stop in zip(encoded.offsets, encoded.offsets[1:], strict=False)], spelled


@pytest.mark.parametrize("seed", range(10))
def test_words_are_the_naive_ones(seed):
    texts = list(filter(None, map(oracle.normalise, oracle.random_documents(seed))))
    assert words_of(texts)[0] == list(map(oracle.words, texts))


@pytest.mark.parametrize(
    ("text", "words", "spelled"),
    [
        ("“Don’t,” 1,000.5—ok?!", "dont 10005 ok", "Don’t 1,000.5 ok"),
        ("Ｄｏｎ＇ｔ ﬁne Straße STRASSE", "dont fine strasse strasse", None),
        ("ıIİi donʼt", "iiii dont", None),
        ("See https://example.org/a?b=1.", "see https example org a b 1", "See https example org a b 1"),
        ("a.b@c.org L'École", "abcorg l école", "a.b@c.org L École"),
        ("किताबें ที่ ❤️", "किताबें ที่", "किताबें ที่"),
    ],
)
def test_words_ignore_how_a_text_is_written(text, words, spelled):
    assert words_of([text]) == ([words.split()], (spelled or text).split())


@pytest.fixture(scope="module")
def question(corpora):
    with (corpora / "small" / "gsm8k_test.jsonl").open() as file:
        return json.loads(file.readline())["question"]


@pytest.mark.parametrize("unit", ["word", "whitespace", "char"])
@pytest.mark.parametrize(
    "disguise",
    [
        str.upper,
        lambda text: text.translate(str.maketrans("", "", string.punctuation + "’")),
        lambda text: textwrap.fill(text, 25),
    ],
    ids=["capitals", "no punctuation", "wrapped again"],
)
def test_a_disguised_question_is_found(question, story_texts, disguise, unit):
    corpus = Corpus.from_texts([*story_texts[:3], disguise(question)], unit=unit, order=1)
    assert corpus.overlap(texts=[question]).project("covered_share, doc_id").fetchall() == [(1, 4)]


def test_every_document_that_holds_a_question_is_counted_and_named(question, story_texts):
    corpus = Corpus.from_texts([question, story_texts[0], f"{story_texts[1]} {question}", question.upper()])
    assert corpus.overlap(texts=[question]).project("documents").fetchall() == [(3,)]
    assert corpus.overlap(texts=[question], pairs=True).project("doc_id").fetchall() == [(1,), (3,), (4,)]


@pytest.mark.parametrize("flag", [[], ["--pairs"], ["--exact"]], ids=str)
def test_a_column_named_rowid_loses_no_rows(luna, stories_file, save, flag):
    save("b.csv", "text,rowid,documents\nOnce upon a time,7,x\nOnce upon,7,y\nupon a,0,z\n")
    rows = json.loads(luna("overlap", stories_file, "b.csv", "--format", "json", *flag).out)
    own = dict.fromkeys((row["text"], row["rowid"], row.get("input_documents", row["documents"])) for row in rows)
    assert list(own) == [("Once upon a time", 7, "x"), ("Once upon", 7, "y"), ("upon a", 0, "z")]


def test_repetitive_text_does_not_pair_every_occurrence():
    corpus = Corpus.from_texts(["ab " * 100_000], order=1)
    assert corpus.overlap(texts=["ab " * 70_001 + "x"]).project("longest_match, doc_id").fetchall() == [(70_001, 1)]


def test_a_template_that_every_text_and_document_shares_costs_no_pairs():
    texts = [f"Answer the following question about the passage as well as you can: {n} or {n}" for n in range(30_000)]
    counted = (
        Corpus.from_texts(texts, order=1).overlap(texts=texts).aggregate("min(documents), max(documents), count(*)")
    )
    assert counted.fetchall() == [(30_000,) * 3]


def test_a_benchmarks_columns_are_kept_and_the_holdout_is_the_default(luna, story_texts):
    Corpus.from_texts(story_texts, path="c.duckdb", holdout=0.2).close()
    Path("b.csv").write_text("question,doc_id,passage\nONCE upon a zebra,7,x\n")
    result = luna("overlap", "c.duckdb", "b.csv", "--text-column", "question", "--order", 3, "--format", "json")
    [row] = result.rows
    assert (*row[:3], *row[4:6], *row[7:]) == ("ONCE upon a zebra", 3, 0.5, "ONCE upon a", 0.75, "b.csv", 7, "x")
    assert result.err.endswith("\n1 of 1 text is more than half covered\n")
    held_out = luna("sql", "c.duckdb", "SELECT text FROM holdout", "--format", "json").rows
    assert [row[:1] for row in luna("overlap", "c.duckdb", "--format", "json").rows] == held_out


def test_a_question_and_its_answer_are_checked_together_or_apart(luna, save):
    Corpus.from_texts(["what is red"], path="c.duckdb").close()
    save("b.jsonl", '{"q": "What is red?", "a": "A rose is, often."}\n{"q": "Why?", "a": "What is red."}')
    asked = [
        "overlap",
        "c.duckdb",
        "b.jsonl",
        "--text-column",
        "q",
        "--text-column",
        "a",
        "--order",
        3,
        "--format",
        "json",
    ]
    assert [row[5] for row in luna(*asked).rows] == [3 / 7, 3 / 4]
    apart = luna(*asked, "--apart")
    assert [(row[5], row[7]) for row in apart.rows] == [(1, "q"), (0, "q"), (0, "a"), (1, "a")]
    assert apart.err.splitlines()[-2:] == [f"1 of 2 texts in {name} is more than half covered" for name in "qa"]
    assert [row[2:] for row in luna(*asked, "--apart", "--summary").rows][3::4] == [(1, 2, 0.5, "q"), (1, 2, 0.5, "a")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pairs": True, "summary": True}, "one at a time"),
        ({"apart": True}, "Name each with --text-column"),
        ({"apart": True, "text_column": ["a", "b"], "inputs": "-"}, "Save it as a file"),
    ],
)
def test_options_that_do_not_fit_are_refused(stories, options, message):
    with pytest.raises(LunaError, match=message):
        stories.overlap(texts=["a"], **options)
