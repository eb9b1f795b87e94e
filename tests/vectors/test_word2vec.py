import made_up
import numpy as np
import pytest
import vector_oracle as oracle

from luna_db import Corpus, LunaError

pytestmark = pytest.mark.usefixtures("gensim")
LINES = [text for _, text in made_up.senses(0, 1500)]


@pytest.mark.parametrize("cbow", [False, True])
def test_neighbours_share_a_topic(cbow):
    corpus = Corpus.from_texts(LINES, order=1)
    receipt = corpus.train("word2vec", cbow=cbow, width=16, epochs=10)
    assert (receipt.epochs, receipt.types, receipt.parameters) == (10, 30, 30 * 16)
    for words in map(str.split, made_up.SENSES.values()):
        assert {words[0], *dict(corpus.similar(words[0], model="word2vec", top=11).fetchall())} == set(words)


def test_the_seed_and_the_method_decide_the_vectors():
    corpus, found = Corpus.from_texts(LINES[:200], order=1), []
    for number, options in enumerate([{"seed": 1}, {"seed": 1}, {"seed": 2**40 + 2}, {"seed": 1, "cbow": True}]):
        corpus.train("word2vec", name=f"m{number}", width=4, epochs=2, **options)
        found.append(tuple(oracle.stored(corpus, f"m{number}")["bank"]))
    assert found[0] == found[1] and len(set(found)) == 3


def test_the_end_of_a_long_document_is_learnt_too():
    opening = [f"w{number}" for number in range(2000)] * 6
    corpus = Corpus.from_texts([" ".join([*opening, *LINES[:300]])], order=1)
    corpus.train("word2vec", width=16, epochs=5)
    # A vector starts with a length below 1 / sqrt(16).
    assert np.linalg.norm(oracle.stored(corpus, "word2vec")["bank"]) > 0.5


def test_no_window_crosses_a_document():
    corpus = Corpus.from_texts(["a", "b"] * 200)
    corpus.train("word2vec", name="one", width=4, epochs=1)
    corpus.train("word2vec", name="many", width=4, epochs=9)
    assert list(oracle.stored(corpus, "one")["a"]) == list(oracle.stored(corpus, "many")["a"])


def test_the_clock_and_ctrl_c_end_it_early():
    corpus = Corpus.from_texts(LINES, order=1)
    assert 0 < corpus.train("word2vec", minutes=1e-6, width=4).epochs <= 1

    def interrupt(*_):
        raise KeyboardInterrupt

    assert corpus.train("word2vec", name="cut", width=4, progress=interrupt).interrupted
    assert len(oracle.stored(corpus, "cut")) == 30


def test_a_rate_that_diverges_stores_nothing():
    corpus = Corpus.from_texts(LINES, order=1)
    with pytest.raises(LunaError, match="diverged"):
        corpus.train("word2vec", learning_rate=1e9, epochs=1)
    assert not len(corpus.models())
