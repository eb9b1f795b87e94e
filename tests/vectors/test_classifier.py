import datetime
import json
import random
from itertools import pairwise
from pathlib import Path

import duckdb
import made_up
import numpy as np
import pyarrow as pa
import pytest

from luna_db import Corpus, LunaError
from luna_db.recipe import Recipe
from luna_db.vectors.averaging import Averaging

SENSES, LINES = map(list, zip(*made_up.senses(0, 400), strict=True))


def labelled(texts, labels, path=None, **options):
    return Corpus.build(path, pa.table({"text": texts, "label": labels}), order=1, **options)


@pytest.fixture
def db():
    with labelled([*LINES, "ducks swam", "clerks paid", "muddy boat"], [*SENSES, None, " ", ""], "c.duckdb") as corpus:
        corpus.train("dan", label="LABEL", width=8)
    return "c.duckdb"


def test_the_receipt_has_the_accuracy_the_baseline_and_the_rows_with_no_label(luna):
    lines = [f"{word} n{number}" for word, size in [("good", 301), ("bad", 101)] for number in range(size)]
    labelled([*lines, "x", "y"], [line[0] for line in lines] + [None, ""], "c.duckdb").close()
    said = luna("train", "c.duckdb", "dan", "--label", "label").err
    # Each label's first text is learnt. Of the other 400, a tenth is tested and a twentieth checked.
    assert "342 learnt from, and 2 left out" in said and "100.0% on 40 documents that it did not learn from" in said
    assert "75.0%, the share of their commonest label (g)" in said
    assert luna("sql", "c.duckdb", "SELECT kind, accuracy FROM models", "--format=json").rows == [("dan", 1)]


def test_labels_that_can_only_be_memorised_score_as_chance_even_with_copies():
    draw = random.Random(0)
    texts, labels = [f"a{n} b{n}" for n in range(1000)], draw.choices("xy", k=1000)
    receipt = labelled(texts * 5, labels * 5).train("dan", label="label", width=8)
    assert receipt.tested.accuracy < 0.65 and receipt.checks[-1].training_perplexity < 1.2


def test_the_holdout_is_the_test_if_there_is_one():
    draw = random.Random(0)
    corpus = labelled(LINES, [sense if draw.random() < 0.8 else "other" for sense in SENSES], holdout=0.3)
    receipt = corpus.train("dan", label="label")
    texts, labels = zip(*corpus.sql("SELECT text, label FROM holdout").fetchall(), strict=True)
    right = [row[1] == label for row, label in zip(corpus.classify(texts).fetchall(), labels, strict=True)]
    assert (receipt.tested.documents, receipt.tested.accuracy) == (len(texts), sum(right) / len(texts))
    assert receipt.tested.baseline == max(map(labels.count, labels)) / len(texts) and receipt.documents == 400 - len(
        texts
    )


def test_bigrams_tell_apart_what_tokens_cannot():
    texts = [f"{pair} n{number}" for number in range(100) for pair in ("dog bites", "bites dog", "dog dog")]
    corpus = labelled(texts, ["dull", "news", "odd"] * 100)
    assert corpus.train("dan", label="label").tested.accuracy == 1
    assert [row[1] for row in corpus.classify(["bites dog", "dog bites"]).fetchall()] == ["news", "dull"]


def test_a_probability_is_the_plain_networks(db):
    with Corpus.open(db) as corpus:
        rows = corpus.sql("SELECT name, list(weights ORDER BY place) FROM _luna.weights GROUP BY name").fetchall()
        weights = {name: np.array(matrix) for name, matrix in rows}
        ids = dict(corpus.sql("SELECT token, class FROM _luna.model_types").fetchall()) | {None: 0}
        row_of = {pair: len(ids) + place for place, pair in enumerate(map(tuple, weights["bigrams"].tolist()))}
        texts = ["ducks at the bank zzz coins coins", "zzz", "", "the bank " * 5000]
        for text, label, probability in corpus.classify(texts).fetchall():
            tokens = [ids.get(token) for token in [None, *text.split(), None]]
            features = [*tokens[:-1], *map(row_of.get, pairwise(tokens))]
            values = sum(weights["features"][row] for row in features if row is not None) / len(features)
            for layer in range(3):
                logits = np.append(values, 1.0) @ weights[f"layer.{layer}"]
                values = np.tanh(logits)
            chances = np.exp(logits) / np.exp(logits).sum()
            assert (label, probability) == (
                ["money", "river"][chances.argmax()],
                pytest.approx(chances.max(), abs=1e-4),
            )


def test_the_gradients_are_those_of_finite_differences():
    draw, labels = np.random.default_rng(0), np.array([2, 0, 1, 2])
    network = Averaging.untrained(Recipe("dan", 5, 9, 1, 0, layers=2), 3, np.zeros(1), 3, draw)
    network.layers, means = [draw.normal(size=layer.shape) for layer in network.layers], draw.normal(size=(4, 5))
    by_means, by_layers = network.gradients(means, labels)
    for values, slopes in zip([means, *network.layers], [by_means, *by_layers], strict=True):
        for place in np.ndindex(values.shape):
            losses = []
            for step in (1e-6, -2e-6):
                values[place] += step
                losses.append(-np.log(network.forward(means)[-1][range(4), labels]).sum())
            values[place] += 1e-6
            assert slopes[place] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-5)


@pytest.mark.parametrize(
    ("values", "typed"),
    [
        ((0, 1), "1"),
        ((False, True), "TRUE"),
        ((0.5, 2.0), "2"),
        (("it's", '=1"'), '=1"'),
        ((datetime.date.min, datetime.date(2020, 1, 2)), "2020-01-02"),
    ],
)
def test_a_label_keeps_its_type(values, typed):
    corpus = labelled(LINES, [values[sense == "river"] for sense in SENSES])
    corpus.train("dan", label="label", width=8)
    found = [row[1] for row in corpus.classify(["clerks paid cash", "ducks swam boat"]).fetchall()]
    assert found == list(values) and type(found[0]) is type(values[0])
    for number, keep in enumerate([typed, values[1]]):
        assert corpus.clean(f"{number}.jsonl", classifier="dan", keep=keep).kept == SENSES.count("river")


def test_a_file_keeps_its_columns_and_its_own_label_gives_way(db, luna, save):
    file = save("new.csv", "label,text,probability,year\nx,ducks swam,1,1850\ny,clerks paid,2,1900\n")
    rows = json.loads(luna("classify", db, "--file", file, "--format=json").out)
    assert list(rows[0]) == ["text", "label", "probability", "source", "input_label", "input_probability", "year"]
    assert [(row["label"], row["input_label"], row["year"]) for row in rows] == [
        ("river", "x", 1850),
        ("money", "y", 1900),
    ]
    assert "knows no token" in luna("classify", db, "zzz").err and "use --file" in luna("classify", db, file).err
    with Corpus.open(db) as corpus:
        first, second = corpus.classify(file=file), corpus.classify(file=file)
        corpus.classify(file=file)
        assert first.fetchall() == second.fetchall() and corpus.classify([]).fetchall() == []


def test_clean_keeps_what_the_classifier_labels_so(db, luna):
    said = luna("clean", db, "out.jsonl", "--classifier", "dan", "--keep", "river", "--removed", "gone.jsonl").err
    kept, gone = (
        [json.loads(line) for line in Path(name).read_text().splitlines()] for name in ("out.jsonl", "gone.jsonl")
    )
    rivers = [line for sense, line in zip(SENSES, LINES, strict=True) if sense == "river"]
    assert [row["text"] for row in kept] == [*rivers, "ducks swam", "muddy boat"]
    assert {row["reason"] for row in gone} == {"classifier"} and f"{403 - len(kept)} removed" in said
    assert "are money, river" in luna("clean", db, "x.jsonl", "--classifier", "dan", "--keep", "sea").error
    assert "go together" in luna("clean", db, "x.jsonl", "--keep", "river").error and not Path("x.jsonl").exists()


def test_another_corpus_can_borrow_it(db):
    other = Corpus.from_texts(["Zzz cash loans", "reeds water"], unit="char")
    assert [row[1] for row in other.classify(["cash loans"], model=db).fetchall()] == ["money"]
    assert other.clean("out.txt", classifier=db, keep=["money"]).kept == 1 and "Zzz" in Path("out.txt").read_text()


def test_it_outlives_add_and_is_guarded_from_remove(db, luna, save):
    asked = ("classify", db, "ducks at the bank", "--format=json")
    before = luna(*asked).rows
    assert luna("add", db, save("more.txt", "aaa aab")).status == 0
    assert (after := luna(*asked)).rows == before and "dan is stale" in after.err
    assert "--drop-models" in luna("remove", db, "--where", "doc_id = 1").error
    assert luna("plot", db, "learning", "curve.svg").status == 0
    assert "has no word vectors" in luna("similar", db, "bank", "--model", "dan").error


@pytest.mark.parametrize(
    ("labels", "column", "message"),
    [
        (["a"] * 39 + [None], "label", "only one value, 'a'"),
        ([""] * 40, "label", "has no values"),
        ([*range(38), 0, 0], "label", "38 values in 40 documents: nearly all distinct"),
        ([0, 1] * 20, "text", "nearly all distinct"),
        ([0, 1] * 20, "lable", "columns are doc_id, text, source, label"),
        ([0, 1] * 20, None, "Name it with --label"),
    ],
)
def test_a_column_that_cannot_be_learnt_is_an_error(labels, column, message):
    with pytest.raises(LunaError, match=message):
        labelled(LINES[:40], labels).train("dan", label=column)


def test_a_few_texts_are_all_learnt_and_no_accuracy_is_claimed():
    corpus = labelled(["good fine", "bad awful"] * 10, [1, 0] * 10)
    receipt = corpus.train("dan", label="label")
    assert receipt.tested is None and "accuracy is unknown" in receipt.hints[0]
    assert [row[1] for row in corpus.classify(["good", "awful"]).fetchall()] == [1, 0]


def test_the_seed_decides_the_model_and_ctrl_c_keeps_the_best():
    corpus = labelled(LINES, SENSES)
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        corpus.train("dan", label="label", name=name, seed=seed, epochs=1, width=4)
    a, b, c = (corpus.classify("boat", model=name).fetchall() for name in "abc")
    assert a == b != c
    with pytest.raises(LunaError, match="several models that would serve: a, b, c"):
        corpus.classify("boat")

    def interrupt(*_):
        raise KeyboardInterrupt

    assert corpus.train("dan", label="label", progress=interrupt).interrupted and len(corpus.classify("boat")) == 1


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM _luna.weights WHERE name = 'layer.1'",
        "DELETE FROM _luna.weights WHERE name = 'features' AND place = 3",
        "UPDATE _luna.models SET labels = ['a']",
        "UPDATE _luna.models SET labels = NULL",
        "UPDATE _luna.models SET label_type = 'INTEGER), (SELECT 1'",
    ],
)
def test_a_damaged_classifier_is_an_error(db, luna, damage):
    with duckdb.connect(db) as bare:
        bare.execute(damage)
    assert "is damaged" in luna("classify", db, "boat").error
