"""What --model names, and mixtures."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from model_oracle import check_laws

from luna_db import Corpus, LunaError

TEXTS = ["a b c", "a b a", "c b a b", "b b c a"]


def probabilities(corpus, text, model):
    rows = corpus.score(text, model=model, as_document=True, explain=True).project("probability").fetchall()
    return np.ravel(rows)


@pytest.mark.parametrize(
    ("mixture", "weights"),
    [
        ("add-k+witten-bell+kneser-ney", [1 / 3] * 3),
        ("0.2*add-k + 0.1 * witten-bell+.7*kneser-ney", [0.2, 0.1, 0.7]),
        ("add-k+0.5*witten-bell+kneser-ney", [0.25, 0.5, 0.25]),
        ("2*add-k+1*witten-bell+1*kneser-ney", [0.5, 0.25, 0.25]),
    ],
)
def test_a_mixture_is_the_weighted_sum(mixture, weights):
    corpus = Corpus.from_texts(TEXTS)
    parts = [probabilities(corpus, "a b z c", name) for name in ("add-k", "witten-bell", "kneser-ney")]
    assert probabilities(corpus, "a b z c", mixture) == pytest.approx(np.array(weights) @ parts)


def test_models_of_different_vocabularies_share_out_their_unknown():
    corpus, other = Corpus.from_texts(TEXTS), Corpus.from_texts(["a x y", "x a"], path="other.duckdb")
    ours, theirs = probabilities(corpus, "a x c z", "kneser-ney"), probabilities(other, "a x c z", "kneser-ney")
    # Ours lacks x and y, and theirs b and c. With "unknown", each shares among three.
    expected = (ours / [1, 3, 1, 3, 1] + theirs / [1, 1, 3, 3, 1]) / 2
    assert probabilities(corpus, "a x c z", "kneser-ney+other.duckdb") == pytest.approx(expected)
    check_laws(corpus, "kneser-ney+other.duckdb+infinigram", ["a x c z", "y b"], samples=300)


def test_tuning_finds_the_likeliest_weights_and_names_them(luna, stories_file, story_texts, save):
    Corpus.from_texts(story_texts[:40], path="c.duckdb", order=2).close()
    save("tune.txt", "\n".join(text.replace("\n", " ") for text in story_texts[40:]))
    grid = [f"--model={weight / 20}*infinigram+kneser-ney" for weight in range(1, 10)]
    best = min(row[4] for row in luna("evaluate", "c.duckdb", "tune.txt", *grid, "--format=json").rows)
    asked = ["evaluate", "c.duckdb", "tune.txt", "--format=json", "--model"]
    [tuned] = luna(*asked, "infinigram+kneser-ney", "--tune", "tune.txt").rows
    assert tuned[4] <= best * 1.00001
    assert luna(*asked, tuned[6]).rows == [tuned]


def test_evaluate_compares_models_of_any_tokens_in_one_reading(story_texts):
    words = Corpus.from_texts(story_texts[:40])
    letters = Corpus.from_texts(story_texts[:40], unit="char", path="letters.duckdb")
    answer = words.evaluate(
        texts=iter(story_texts[40:]), smoothing="add-k", model=["letters.duckdb", "kneser-ney"], order=[2, 3]
    )
    rows = answer.fetchall()
    assert [(row[0], row[1], row[6]) for row in rows] == [
        (smoother, order, smoother or "letters.duckdb")
        for smoother in ("add-k", None, "kneser-ney")
        for order in (2, 3)
    ]
    assert rows[3][2:6] == letters.evaluate(texts=story_texts[40:], order=3).fetchall()[0][2:6]
    assert rows[5] == words.evaluate(texts=story_texts[40:], order=3).fetchall()[0]
    assert words.hints(answer) == [
        "add-k, kneser-ney do not predict spacing, which bits_per_byte therefore leaves out.",
        "these models know different tokens, so compare their bits_per_byte, and not their perplexity.",
    ]


@pytest.mark.parametrize("command", [["next", "Once upon"], ["score", "The cat sat."], ["sample", "--seed", 1]])
def test_a_smoother_is_the_same_by_either_option(luna, stories_file, command):
    name, *rest = command
    assert luna(name, stories_file, *rest, "--model=witten-bell") == luna(
        name, stories_file, *rest, "--smoothing=witten-bell"
    )
    assert "Give one" in luna(name, stories_file, *rest, "--model=add-k", "--smoothing=add-k").error


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "lstm"}, "luna train DB lstm"),
        ({"model": "kneserney"}, "Choose one of none, add-k"),
        ({"model": ""}, "Choose one of"),
        ({"model": 5}, "expected text"),
        ({"model": "x" * 5000}, "Choose one of"),
        ({"model": "add-k+"}, "Write a mixture as"),
        ({"model": "0.5*add-k"}, "Write a mixture as"),
        ({"model": "add-k*0.5+kneser-ney"}, "must be a number above 0"),
        ({"model": "1.5*add-k+kneser-ney"}, "must be a number above 0"),
        ({"model": "nan*add-k+1*kneser-ney"}, "must be a number above 0"),
        ({"model": "none+kneser-ney"}, "cannot be mixed"),
        ({"model": "kneser-ney+letters.duckdb"}, "different tokens"),
        ({"model": "infinigram", "order": 2}, "--order is for a smoother"),
        ({"tune": "letters.duckdb"}, "--tune fits the weights of a mixture"),
    ],
)
def test_a_wrong_choice_is_explained(options, message):
    Corpus.from_texts(["a"], unit="char", path="letters.duckdb")
    with pytest.raises(LunaError, match=message):
        Corpus.from_texts(TEXTS).score("a", **options)


def test_an_output_never_replaces_the_model_and_a_path_may_hold_a_plus(luna, stories_file):
    luna("export", stories_file, "a+b.txt", "--order", 2)
    assert luna("next", stories_file, "Once", "--model", "a+b.txt", "--format=json").rows[0][0] == "upon"
    assert "an input" in luna("next", stories_file, "--model", "a+b.txt", "--output", "a+b.txt").error
    assert Path("a+b.txt").read_text().startswith("\\data\\")


def test_only_a_neural_model_needs_torch(stories_file):
    script = f"""
import sys
from luna_db.cli.app import run
db = {str(stories_file)!r}
for command in (["--help"], ["models", db], ["export", db, "m.arpa"], ["next", db, "--model", "m.arpa+infinigram"]):
    assert run(command) == 0
assert "torch" not in sys.modules
sys.modules["torch"] = None
assert run(["train", db, "lstm"]) == run(["score", db, "a", "--model", "hf:any/name"]) == 1
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for line in done.stderr.splitlines()[-2:]:
        assert 'pip install ".[neural]"' in line and "--torch-backend cpu" in line
