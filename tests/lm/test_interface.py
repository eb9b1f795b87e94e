"""A new model needs only the interface, and then scores, samples and evaluates."""

from collections import Counter

import numpy as np
import oracle
import pytest

from luna_db import Corpus
from luna_db.lm.model import Row


class Parrot:
    """Half the time it says the last token again. The rest is shared by every outcome."""

    name = "parrot"

    def __init__(self, vocabulary):
        self.vocabulary = vocabulary
        self.ids = np.array([*range(vocabulary.size + 1), -1])

    def start(self, prompt):
        return prompt[-1] if prompt else 0

    def step(self, state, token):
        return token

    def distribution(self, state):
        return Row(self.ids, 0.5 * (self.ids == state) + 0.5 / len(self.ids))

    def log_probs(self, texts):
        before = np.roll(texts.ids, 1)
        before[texts.offsets[:-1]] = 0
        return np.log10(0.5 * (texts.ids == before) + 0.5 / len(self.ids))


def test_a_toy_model_answers_every_question():
    corpus = Corpus.from_texts(["a b c"])
    model = Parrot(corpus.vocabulary)  # five outcomes, so 0.6 for the same token and 0.1 for any other
    assert corpus.next("b", top=2, model=model).fetchall() == [("b", None, 0.6), ("a", None, 0.1)]
    assert corpus.score("a a z", model=model).fetchall()[0][1:4] == (pytest.approx(np.log10(0.1 * 0.6 * 0.1)), 3, 1)
    assert corpus.score("a a", model=model, explain=True).project("probability").fetchall() == [
        (pytest.approx(0.1),),
        (0.6,),
    ]
    assert corpus.sample(prompt="c", length=3, greedy=True, model=model).fetchall() == [("c c c c", "length", "c")]
    drawn = Counter(text for text, *_ in corpus.sample(prompt="b", length=1, n=3000, seed=0, model=model).fetchall())
    assert oracle.chi_square_is_plausible(drawn, {"b b": 6 / 9, "b a": 1 / 9, "b c": 1 / 9, "b": 1 / 9})
    [row] = corpus.evaluate(texts=["a a a"], model=model).fetchall()
    assert row[:5] == (None, None, 4, 0, pytest.approx((0.1 * 0.6 * 0.6 * 0.1) ** -0.25)) and row[6] == "parrot"


def test_a_model_cuts_text_by_its_own_tokeniser(save):
    corpus, lower = Corpus.from_texts(["A b"]), Corpus.from_texts(["a"], lowercase=True)
    model = Parrot(lower.vocabulary)
    assert corpus.score("A", model=model).project("unknown").fetchall() == [(0,)]
    assert corpus.score(file=save("a.txt", "A"), model=model).project("unknown").fetchall() == [(0,)]
    assert corpus.evaluate(texts=["A"], model=model).project("unknown").fetchall() == [(0,)]
    assert corpus.next("A", top=1, model=model).fetchall() == [("a", None, pytest.approx(0.5 + 0.5 / 3))]
