import random

import oracle
import pytest

from luna_db import Corpus


@pytest.mark.parametrize("seed", range(8))
def test_passages_are_the_longest_from_each_start(seed):
    draw = random.Random(seed)
    documents = [draw.choices("abc", k=draw.randint(1, 30)) for _ in range(6)]
    corpus = Corpus.from_texts(map(" ".join, documents), order=1 + seed % 5, index=seed % 2 == 0)
    tokens, expected, start = draw.choices("aaabbbcccz", k=40), [], 0
    while start < len(tokens):
        places = {
            size: [
                n for n, one in enumerate(documents, 1) for _ in oracle.occurrences(one, tokens[start : start + size])
            ]
            for size in range(4, len(tokens) - start + 1)
        }
        size = max((size for size, found in places.items() if found), default=1)
        expected += [(" ".join(tokens[start : start + size]), len(places[size]), places[size][0])] if size > 1 else []
        start += size
    rows = corpus.passages(" ".join(tokens)).fetchall()
    assert [row for row in rows if row[1]] == expected != [] and "".join(row[0] for row in rows) == " ".join(tokens)


def test_a_document_comes_whole_with_overlapping_matches_as_one():
    corpus = Corpus.from_texts(["x", "Ha ha ha, haha"])
    assert corpus.marked(2, "ha ha", ignore_case=True).fetchall() == [("Ha ha ha", True), (", haha", False)]
    assert corpus.marked(2, "ah", substring=True).fetchall() == [("Ha ha ha, h", False), ("ah", True), ("a", False)]
    assert corpus.marked(1).fetchall() == corpus.marked(1, "ha").fetchall() == [("x", False)] and not len(
        corpus.marked(3)
    )


def test_temperature_skip_and_patterns():
    corpus = Corpus.from_texts(["a b", "a b", "a c"])
    assert corpus.next("a", temperature=0.5, top=1).fetchall() == [("b", 2, pytest.approx(4 / 5))]
    assert [row[0] for row in corpus.find("a", skip=1, top=1).fetchall()] == [2]
    assert [row[1] for row in corpus.count(["b|c", "* b"], patterns=True).fetchall()] == [3, 2]
