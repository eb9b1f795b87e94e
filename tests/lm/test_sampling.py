from collections import Counter

import numpy as np
import oracle
import pytest

from luna_db import Corpus
from luna_db.lm.draw import wheel
from luna_db.lm.ngram import in_step
from luna_db.store.loading import LoadWhenCheaper


def texts(relation):
    return [text for text, _, _ in relation.fetchall()]


def test_the_lunch_wheel():
    assert wheel(np.array([10, 6, 4]), np.array([10, 6, 4]))(0.62) == 6
    assert wheel(np.array([4, 6, 10]), np.array([4, 6, 10]))(0.62) == 10


def test_a_weight_of_zero_is_never_drawn():
    spin = wheel(np.arange(5), np.array([0, 3, 0, 1, 0]))
    assert [spin(uniform) for uniform in (0.0, 0.75, np.nextafter(1, 0))] == [1, 3, 3]


def naive_sample(documents, context, order, uniforms):
    context, made = list(context), []
    for uniform in uniforms:
        recent = context[max(len(context) - order + 1, 0) :]
        row = next(row for at in range(len(recent) + 1) if (row := oracle.followers(documents, recent[at:])))
        tokens = sorted(row, key=lambda token: (token is not None, token))
        token = tokens[np.searchsorted(np.cumsum([row[token] for token in tokens]), uniform * row.total(), "right")]
        if token is None:
            return "".join(made), "end"
        made.append(token)
        context.append(token)
    return "".join(made), "length"


@pytest.mark.parametrize("path", ["queried", "loaded", "in step"])
@pytest.mark.parametrize("order", [1, 2, 4])
def test_every_path_gives_the_texts_of_a_plain_inverse_cdf_loop(path, order, monkeypatch):
    monkeypatch.setattr(LoadWhenCheaper, "should_load", lambda *_: path != "queried")
    monkeypatch.setattr(in_step, "fits", lambda *_: path == "in step")
    monkeypatch.setattr(in_step, "_BLOCK", 50)
    lines = ["abracadabra", "a cab", "barbara ran", "cadaver", "b"]
    documents = oracle.token_lists(lines, "char")
    corpus = Corpus.from_texts(lines, unit="char", order=4)
    for prompt, at_start in [("", False), ("ab", False), ("b", True), ("zra", False), ("az", False), ("vc", True)]:
        context = [None] * (at_start or not prompt) + list(prompt)
        expected = [naive_sample(documents, context, order, row) for row in np.random.default_rng(5).random((9, 12))]
        sampled = corpus.sample(prompt=prompt, at_start=at_start, n=9, length=12, order=order, seed=5)
        assert sampled.fetchall() == [(prompt + text, stop, None) for text, stop in expected]


@pytest.mark.parametrize("context", ["the", "said", ". She"])
def test_sampled_tokens_follow_next(stories, context):
    size = len(context.split())
    sampled = stories.sample(prompt=context, n=20_000, length=1, seed=1)
    drawn = Counter((*oracle.tokenize(text, "word"), None)[size] for text in texts(sampled))
    row = {token: probability for token, _, probability in stories.next(context, top=0).fetchall()}
    assert oracle.chi_square_is_plausible(drawn, row)
    assert not oracle.chi_square_is_plausible(drawn, dict.fromkeys(row, 1 / len(row)))


def test_a_seed_fixes_the_text_in_python_and_the_command(stories, stories_file, luna):
    first = stories.sample(n=3, seed=1337).fetchall()
    assert luna("sample", stories_file, "--n", 3, "--seed", 1337, "--format", "json").rows == first
    assert stories.sample(n=100, seed=1337).fetchall()[:3] == first
    assert stories.sample(n=3, seed=1338).fetchall() != first
    assert stories.sample(n=9).fetchall() != stories.sample(n=9).fetchall()


def test_the_default_order_is_three_for_words(stories):
    assert texts(stories.sample(seed=2, n=5)) == texts(stories.sample(seed=2, n=5, order=3))
    assert texts(stories.sample(seed=2, n=5)) != texts(stories.sample(seed=2, n=5, order=5))


def test_greedy_names_its_cycle_and_runs_to_the_full_length():
    corpus = Corpus.from_texts(["x a b c a b c a b d"], order=2)
    assert corpus.sample(greedy=True, length=9).fetchall() == [("x a b c a b c a b", "length", "a b c")]


def test_greedy_breaks_ties_as_next_does():
    corpus = Corpus.from_texts(["a", "a z", "a y"], order=2)
    assert corpus.next("a").fetchall()[0][0] == "y"
    assert corpus.sample(greedy=True).fetchall() == [("a y", "end", None)]


@pytest.mark.parametrize(
    "text",
    [
        'She said, "Hello, Tom!" and left.',
        '"Wait," he said. "It costs $3.50 (or 20% less)."',
        "The dogs' well-known bowl said 'Rex' on it; why?",
    ],
)
def test_words_read_naturally(stories, text):
    assert stories._opened.counts.vocabulary.tokenizer.join(oracle.tokenize(text, "word")) == text


def test_a_prompt_stays_as_typed_and_its_quote_is_closed_up():
    corpus = Corpus.from_texts(['he said, "go home" today'], lowercase=True)
    assert texts(corpus.sample(prompt="He  said, “Go")) == ['He  said, “Go home" today']
    assert texts(corpus.sample(prompt="said ")) == ['said, "go home" today']


def test_spacing_never_changes_the_tokens(stories):
    rng = np.random.default_rng(0)
    alphabet = [*"\"'.,-($/", "3", "14", "dogs", "s", "Tom"]
    for _ in range(2000):
        tokens = rng.choice(alphabet, 6).tolist()
        assert oracle.tokenize(stories._opened.counts.vocabulary.tokenizer.join(tokens), "word") == tokens


def test_broken_utf8_never_breaks_the_output(luna):
    Corpus.from_texts(["달빛 아래 고양이"], path="k.duckdb", unit="byte", order=1).close()
    rows = luna("sample", "k.duckdb", "--n", 20, "--seed", 0, "--format", "json").rows
    assert any("\ufffd" in text for text, _, _ in rows)
