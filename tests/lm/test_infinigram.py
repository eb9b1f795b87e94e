"""The unbounded n-gram model, against counting in lists."""

import math
import random

import pytest
from model_oracle import check_laws

from luna_db import Corpus, LunaError


def naive(documents, tokens, *, as_document):
    """For each token: how long the context that was used is, the count with the token, and the context's."""
    before = [["<s>", *document, "</s>"] for document in documents]
    tokens = ["<s>", *tokens, "</s>"] if as_document else tokens
    for place in range(as_document, len(tokens)):
        for start in range(place + 1):
            size = place - start
            after = [
                one[at]
                for one in before
                for at in range(max(size, 1), len(one))
                if one[at - size : at] == tokens[start:place]
            ]
            if after:
                yield size, after.count(tokens[place]), len(after)
                break


@pytest.mark.parametrize("options", [{}, {"index": False}, {"order": 1}, {"order": 3, "min_count": 2}], ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_each_token_is_scored_after_the_longest_ending_that_occurs(seed, options):
    draw = random.Random(seed)
    documents = [draw.choices("abc"[: 2 + seed % 2], k=draw.randint(1, 40)) for _ in range(12)]
    asked = [documents[0], documents[1][3:] + documents[2], [], *(draw.choices("aabbcz", k=25) for _ in range(5))]
    corpus = Corpus.from_texts(map(" ".join, documents), **options)
    for as_document in (False, True):
        found = corpus.score(list(map(" ".join, asked)), model="infinigram", explain=True, as_document=as_document)
        expected = [step for tokens in asked for step in naive(documents, tokens, as_document=as_document)]
        assert found.project("len(string_split(ngram, ' ')) - 1, count, context_count").fetchall() == expected
        assert [p for (p,) in found.project("probability").fetchall()] == pytest.approx([a / b for _, a, b in expected])


def test_it_obeys_the_laws_of_a_model():
    corpus = Corpus.from_texts(["a b a c a b b", "b a c c a b a c b", "c a b a c a a"], order=2)
    check_laws(corpus, "infinigram", ["a b a c a b a c b", "c z a b"], prompt="z b a", samples=300)
    assert corpus.next("z b a c a", model="infinigram").fetchall() == [("a", 1, 0.5), ("b", 1, 0.5)]


def test_alone_it_has_no_perplexity_and_mixed_it_recalls_what_the_tables_cannot(luna):
    Corpus.from_texts(["x a b c d e f", "y a b c d e g"], path="c.duckdb", order=2).close()
    with Corpus.open("c.duckdb") as corpus:
        alone = corpus.evaluate(texts=["x a b c d e g"], model="infinigram")
        assert alone.project("perplexity").fetchall() == [(math.inf,)]
        assert "kneser-ney+infinigram" in corpus.hints(alone)[-1]
        rows = corpus.evaluate(texts=["y a b c d e g"], model=["kneser-ney", "kneser-ney+infinigram"]).fetchall()
        assert rows[1][4] < rows[0][4]


def test_a_long_document_that_the_corpus_holds_is_scored_and_a_stutter_is_refused():
    text = " ".join(map(str, range(50_000)))
    corpus = Corpus.from_texts([text, "a " * 30_000], order=1)
    [(log10,)] = corpus.score(text, model="infinigram", as_document=True).project("log10_probability").fetchall()
    assert log10 == pytest.approx(math.log10(1 / 2))
    with pytest.raises(LunaError, match="thousands of times"):
        corpus.score("a " * 29_000, model="infinigram")
    with pytest.raises(LunaError, match="counts-only"):
        Corpus.from_texts(["a"], counts_only=True).next(model="infinigram")
