"""The four kinds of network, tiny and hardly trained. What they can learn is at the end."""

import random
from itertools import product

import made_up
import numpy as np
import pytest
from model_oracle import check_laws

from luna_db import Corpus, LunaError, bundle
from luna_db.recipe import LANGUAGE_MODELS as KINDS

pytestmark = pytest.mark.usefixtures("torch")
TINY = {"width": 32, "epochs": 2}


def sentences(seed, how_many, longest):
    draw = random.Random(seed)
    return [" ".join(draw.choices("abcde", [8, 4, 3, 2, 1], k=draw.randint(1, longest))) for _ in range(how_many)]


@pytest.fixture(scope="module")
def corpus(torch):
    """The rarest two types are folded."""
    corpus = Corpus.from_texts(sentences(0, 60, 12))
    for kind in KINDS:
        corpus.train(kind, layers=2, context=3, vocabulary=3, **TINY)
    corpus.train("lstm", name="shallow", **TINY)
    return corpus


def probabilities(corpus, texts, model, **options):
    steps = corpus.score(texts, model=model, explain=True, **options).project("probability")
    return np.ravel(steps.fetchall())


def test_the_rnn_is_its_equations():
    corpus = Corpus.from_texts(sentences(0, 60, 12))
    corpus.train("rnn", **TINY)
    stored = corpus.sql("SELECT name, list(weights ORDER BY place) FROM _luna.weights GROUP BY name").fetchall()
    weights = {name.removeprefix("core."): np.squeeze(rows) for name, rows in stored}
    tied = weights["embedding"]
    normal = (tied - tied.mean(1, keepdims=True)) / np.sqrt(tied.var(1, keepdims=True) + 1e-5)
    E, Wy = normal * weights["norm.weight"] + weights["norm.bias"], tied @ weights["output.weight"]
    scale = np.repeat([0.1, 1], [8, 24])
    Wx, b = scale[:, None] * weights["inputs.0.weight"], scale * weights["inputs.0.bias"]
    Wh = np.vstack([np.eye(8, 32), weights["loops.0"]])
    outcomes, h, context = [None, *"abcde", "⟨unknown⟩"], np.zeros(32), []
    for token in [None, *"abecca"]:
        h = np.tanh(Wx @ E[outcomes.index(token)] + Wh @ h + b)
        row = np.exp(Wy @ h + weights["bias"])
        context += [token] if token else []
        found = {token: p for token, _, p in corpus.next(" ".join(context), top=0, model="rnn").fetchall()}
        assert found == pytest.approx(dict(zip(outcomes, row / row.sum(), strict=True)), rel=1e-4)


@pytest.mark.parametrize("model", [*KINDS, "shallow", "0.2*kneser-ney+lstm+gpt"])
def test_rows_sum_to_one_stepping_equals_scoring_and_samples_follow_the_rows(corpus, model):
    check_laws(corpus, model, ["a b z e d a a c b a", "d"], prompt="b a")


@pytest.mark.parametrize("kind", KINDS)
def test_a_long_text_is_stepped_as_it_is_scored(corpus, kind):
    """Greedy sampling steps with a memory, and scoring reads in chunks beside texts of other lengths."""
    [long] = [text for text in sentences(1, 40, 300) if len(text) > 400][:1]
    row = {token: p for token, _, p in corpus.next(long, top=0, model=kind).fetchall()}
    assert probabilities(corpus, [*sentences(2, 90, 150), f"{long} c"], kind)[-1] == pytest.approx(row["c"], rel=1e-4)
    many = corpus.sample(n=140, length=12, seed=3, model=kind).fetchall()
    for number in (1, 3):
        assert corpus.sample(n=number, length=12, seed=3, model=kind).fetchall() == many[:number]


@pytest.mark.parametrize("kind", KINDS)
def test_no_token_sees_its_future_or_another_document(corpus, kind):
    texts = sentences(3, 8, 100)
    alone = [probabilities(corpus, text, kind, as_document=True) for text in texts]
    assert probabilities(corpus, texts, kind, as_document=True) == pytest.approx(np.hstack(alone), rel=1e-4)
    for text, scores in zip(texts, alone, strict=True):
        half = text.split()[: len(scores) // 2]
        assert probabilities(corpus, " ".join([*half, *"cccc"]), kind)[: len(half)] == pytest.approx(
            scores[: len(half)], rel=1e-4
        )
    assert corpus.score(["", "a", ""], model=kind).project("tokens").fetchall() == [(0,), (1,), (0,)]


def test_training_carries_nothing_from_one_document_to_the_next():
    """Each document names the next, which a model could learn only by reading across."""
    corpus = Corpus.from_texts(["a", "b", "c"] * 100)
    corpus.train("lstm", width=32, epochs=15)
    assert probabilities(corpus, ["a", "b", "c"], "lstm") == pytest.approx([1 / 3] * 3, abs=0.05)


def test_rare_types_and_unknown_share_one_class_equally(corpus):
    d, e, unknown, c = probabilities(corpus, ["d", "e", "z", "c"], "lstm")
    assert d == pytest.approx(e) == unknown and 0 < d != pytest.approx(c)
    assert corpus.score("d e z", model="lstm").project("unknown").fetchall() == [(1,)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_and_epochs_fix_the_model_and_leave_torchs_own_state_alone(kind, torch, story_texts):
    corpus, before = (
        Corpus.from_texts(story_texts, order=1, threads=2),
        (torch.get_rng_state(), torch.get_num_threads()),
    )
    found = []
    for seed in (5, 5, 6):
        corpus.train(kind, seed=seed, width=32, epochs=0.3, force=True)
        found.append(corpus.sql("SELECT weights FROM _luna.weights").fetchall())
    corpus.next(model=kind)
    assert found[0] == found[1] != found[2]
    assert torch.equal(before[0], torch.get_rng_state()) and before[1] == torch.get_num_threads()


def test_the_holdout_has_no_say(story_texts):
    held = Corpus.from_texts(story_texts, holdout=0.3, order=1)
    without = Corpus.from_texts([text for (text,) in held.sql("SELECT text FROM documents").fetchall()], order=1)
    assert held.train("nnlm", **TINY).best.perplexity == without.train("nnlm", **TINY).best.perplexity


@pytest.mark.parametrize(("unit", "kind"), list(zip(["whitespace", "char", "byte", "word"], KINDS, strict=True)))
def test_every_unit_learns_even_from_one_document(unit, kind):
    corpus = Corpus.from_texts(["달 moon, " * 300], unit=unit, order=1)
    corpus.train(kind, width=32, epochs=12)
    assert (
        corpus.sample(prompt="달 moon, 달", length=9, greedy=True, model=kind)
        .fetchall()[0][0]
        .startswith("달 moon, 달 moon, ")
    )


def test_the_best_weights_are_kept_and_not_the_last():
    """On noise, a model can only get worse."""
    draw = random.Random(0)
    corpus = Corpus.from_texts(" ".join(map(str, draw.choices(range(40), k=10))) for _ in range(100))
    receipt = corpus.train("nnlm", epochs=40, dropout=0, learning_rate=0.02)
    assert receipt.best.epochs < 10 and receipt.checks[-1].perplexity > 2 * receipt.best.perplexity
    fresh = [" ".join(map(str, draw.choices(range(40), k=10))) for _ in range(100)]
    assert corpus.evaluate(texts=fresh, model="nnlm").fetchall()[0][4] < 1.5 * receipt.best.perplexity


@pytest.mark.parametrize("seed", range(20))
def test_each_token_is_learnt_from_or_set_aside_and_windows_predict_it_once(seed):
    from luna_db.lm.neural.reading import Stretches
    from luna_db.lm.neural.training import set_aside

    draw = np.random.default_rng(seed)
    lengths = draw.integers(11, draw.choice([12, 40, 3000]), draw.choice([1, 2, 50]))
    documents, most = Stretches.whole(lengths.cumsum() - lengths, lengths), int(draw.integers(1, 30))
    parts = [part.cut(most, -(-most // 2)) for part in set_aside(documents, draw)]
    places = [
        [
            at
            for start, length, given in zip(*vars(part).values(), strict=True)
            for at in range(start + given, start + length)
        ]
        for part in parts
    ]
    assert sorted(places[0] + places[1]) == list(range(lengths.sum()))
    assert 0 < len(places[1]) <= lengths.sum() / 5 and max(part.lengths.max() for part in parts) <= most


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "cnn"}, "Choose one of nnlm"),
        ({"epochs": 1, "minutes": 1}, "Give one of them"),
        ({"minutes": float("nan")}, "--minutes cannot be"),
        ({"epochs": 0}, "--epochs cannot be"),
        ({"kind": "gpt", "width": 50}, "multiple of 32"),
        ({"dropout": 1}, "--dropout cannot be"),
        ({"seed": -1}, "--seed cannot be"),
        ({"name": "kneser-ney"}, "--name cannot be"),
        ({"name": "a+b"}, "--name cannot be"),
        ({"device": "abacus"}, "--device abacus is not here"),
        ({"device": "meta"}, "--device meta is not here"),
        ({"width": 4096, "layers": 48}, "would pass --memory"),
        ({"kind": "nnlm", "learning_rate": 100, "epochs": 5}, "diverged"),
        ({"learning_rate": 1e30, "epochs": 1}, "diverged"),
    ],
    ids=str,
)
def test_a_wrong_option_is_explained_and_nothing_is_stored(options, message):
    corpus = Corpus.from_texts(sentences(0, 60, 12), memory="1GB")
    with pytest.raises(LunaError, match=message):
        corpus.train(**{"kind": "lstm"} | options)
    assert not corpus.models().fetchall()


@pytest.mark.parametrize("model", ["kneser-ney", *KINDS])
def test_only_a_model_with_a_memory_sees_eight_places_back(model):
    corpus, fresh = Corpus.build(None, bundle.SAMPLE.parent / "made-up/far.txt"), made_up.far(1, 400)
    if model in KINDS:
        corpus.train(model)
    endings = [f"{line.rsplit(' ', 1)[0]} {sound}" for line, sound in product(fresh, made_up.SOUNDS.values())]
    chosen = np.reshape(corpus.score(endings, model=model).project("log10_probability").fetchall(), (-1, 4)).argmax(1)
    right = np.mean([endings[4 * place + choice] == fresh[place] for place, choice in enumerate(chosen)])
    assert right >= 0.95 if model in ("rnn", "lstm", "gpt") else right == pytest.approx(1 / 4, abs=0.07)


def test_nnlm_prefers_an_unseen_sentence_of_like_words_where_counts_cannot_tell():
    corpus = Corpus.build(None, bundle.SAMPLE.parent / "made-up/alike.txt")
    corpus.train("nnlm")
    for (nouns, verbs), (_, others) in zip(made_up.ALIKE, made_up.ALIKE[::-1], strict=True):
        for noun, like, unlike in zip(nouns.split(), verbs.split(), others.split(), strict=True):
            pair = [f"the {noun} {like}", f"the {noun} {unlike}"]
            assert [row[1] for row in corpus.count(pair).fetchall()] == [0, 0]
            counted, learnt = (
                [row[1] for row in corpus.score(pair, model=one).fetchall()] for one in ("kneser-ney", "nnlm")
            )
            assert counted[0] == pytest.approx(counted[1]) and learnt[0] > learnt[1] + 0.3
