"""An ARPA file from any toolkit is a model."""

import gzip
import lzma
import random
from functools import partial
from pathlib import Path

import pytest
from model_oracle import check_laws
from test_arpa import CASES

from luna_db import Corpus, LunaError
from luna_db.lm.arpa import reading

# The 3-gram's context is not listed, as after pruning.
SMALL = r"""\data\
ngram 1=6
ngram 2=2
ngram 3=1

\1-grams:
-1	</s>
-99	<s>	-0.5
-2	<unk>
-0.75	a	-0.25
-0.5	é	0.125
-3	\end\

\2-grams:
-0.25	<s> a	-1
-0.125	é </s>

\3-grams:
-0.0625	a a é

\end\
"""


def log10s(model, text="a a é z é", corpus=None):
    corpus = corpus or Corpus.from_texts(["any"], unit="whitespace")
    steps = corpus.score(text, model=model, as_document=True, explain=True)
    return [value for (value,) in steps.project("log10(probability)").fetchall()]


@pytest.mark.parametrize(
    "saved",
    [
        SMALL,
        "\ufeff" + SMALL.replace("\n", "\r\n"),
        SMALL.replace("\t", " ").replace("=", " =    ").strip(),
        SMALL.replace("\t", " \t ").replace("\n", " \n\n  "),
        "Made by a toolkit. It begins at \\data\\\nngram 1=nr\n\\1-grams:\n" + SMALL.replace("<unk>", "<UNK>") + "Bye",
        SMALL.replace("é", "e\u0301").replace("-0.25", "-2.5e-1"),
        gzip.compress(SMALL.encode()),
        lzma.compress(SMALL.encode()),
    ],
    ids=["clean", "windows", "spaces", "padded", "comments", "decomposed", "gzip", "xz"],
)
def test_every_dialect_follows_the_backoff_rule(saved, save):
    assert log10s(save("m.lm", saved)) == pytest.approx([-0.25, -1 - 0.25 - 0.75, -0.0625, 0.125 - 2, -0.5, -0.125])


def test_a_score_is_explained_and_a_changed_file_is_read_again(save):
    corpus = Corpus.from_texts(["any"], unit="whitespace")
    steps = corpus.score("a a é", model=save("m.arpa", SMALL), explain=True).project("ngram, count, backoff")
    assert steps.fetchall() == [("a", None, 1), ("a", None, pytest.approx(10**-0.25)), ("a a é", None, 1)]
    save("m.arpa", SMALL.replace("-2\t<unk>\n", "").replace("1=6", "1=5"))
    assert log10s("m.arpa", "z", corpus) == pytest.approx([-100.5, -1])


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("", "is not a model"),
        ("Once upon a time", "is not a model"),
        (b"mmap lm http://kheafield.com/code format version 5\n", "KenLM's binary format"),
        (SMALL.encode("utf-16"), "UTF-16"),
        (SMALL.encode("latin-1"), "not in UTF-8"),
        (gzip.compress(SMALL.encode())[:-20], "damaged"),
        (SMALL[:-8], "cut short"),
        (SMALL.replace("2=2", "2=3"), "fewer 2-grams"),
        (SMALL.replace("1=6", "1=5"), "more 1-grams"),
        (SMALL.replace("2=2", "2=9999999999999"), "--memory"),
        (SMALL.replace("ngram 2=2\n", ""), "orders from 1 up"),
        (SMALL.replace("ngram 3=1\n", ""), "does not count its 3-grams"),
        (SMALL.replace("\\3-grams:\n-0.0625\ta a é", ""), "3-grams are missing"),
        (SMALL.replace("\\2-grams", "\\3-grams"), "3-grams come where the 2-grams should"),
        (SMALL.replace("\\1-grams:", "x\n\\1-grams:"), '"x" comes before'),
        (SMALL.replace("a a é", "a é"), '"-0.0625 a é" is not a logarithm, 3 words'),
        (SMALL.replace("é </s>", "é </s> a"), "a word where a number should be"),
        (SMALL.replace("-0.125", "-0,125"), '"-0,125 é </s>"'),
        (SMALL.replace("-0.125", "nan"), "no logarithm of a probability"),
        (SMALL.replace("-0.125", "0.7"), "no logarithm of a probability"),
        (SMALL.replace("a a é", "a b é"), '"-0.0625 a b é" has a word that is not among'),
        (SMALL.replace("é </s>", "<s> a"), "2-grams twice"),
        (SMALL.replace("<unk>", "a"), "words twice"),
        (SMALL.replace("<s>", "s"), "lack <s> or </s>"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_broken_file_is_explained(saved, message, save):
    with pytest.raises(LunaError, match=message):
        log10s(save("m.arpa", saved))


def test_seeded_damage_is_an_error_or_a_model(save):
    draw, corpus, refused = random.Random(0), Corpus.from_texts(["any"], unit="whitespace"), 0
    for number in range(150):
        at = draw.randrange(len(SMALL))
        damaged = SMALL[:at] + draw.choice(["", "\n", " ", "9", "\\", "\0"]) + SMALL[at + draw.randint(0, 12) :]
        try:
            assert corpus.score("a é", model=save(f"{number}.arpa", damaged)).fetchall()[0][2] == 2
        except LunaError:
            refused += 1
    assert refused > 75


@pytest.mark.parametrize(("unit", "texts", "order"), CASES)
def test_a_model_that_is_exported_and_read_back_scores_as_it_did(unit, texts, order, monkeypatch):
    monkeypatch.setattr(reading, "read", partial(reading.read, block=5000))
    corpus = Corpus.from_texts(texts, unit=unit, order=order)
    corpus.export("m.arpa.gz")
    asked = [*texts, "zzz " + texts[0][::-1], ""]
    for as_document in (False, True):
        before, after = (corpus.score(asked, model=one, as_document=as_document) for one in ("kneser-ney", "m.arpa.gz"))
        assert after.drop("text", "perplexity").fetchall() == [
            pytest.approx(row[1:4], rel=1e-5) for row in before.fetchall()
        ]
    before, after = corpus.evaluate(texts=asked, model=["kneser-ney", Path("m.arpa.gz")]).fetchall()
    assert after[2:6] == pytest.approx(before[2:6], rel=1e-5)


def test_it_obeys_the_laws_of_a_model():
    corpus = Corpus.from_texts(["a b c a", "a b b", "c a b c c", "b"], order=4)
    corpus.export("m.arpa")
    check_laws(Corpus.from_texts(["other"]), "m.arpa", ["a b c c z a b", "c"], prompt="a")


@pytest.mark.parametrize(
    ("name", "text", "log10"),
    [
        ("kenlm-test.arpa", "looking on a little more loin", -1.567985),
        ("irstlm-alice.arpa", "said the Queen to Alice", -9.145225),
    ],
)
def test_other_toolkits_models_give_kenlms_figures(corpora, name, text, log10):
    corpus, path = Corpus.from_texts(["any"], unit="whitespace"), corpora / "arpa" / name
    assert sum(log10s(path, text)) == pytest.approx(log10, abs=2e-6)
    peer, draw = pytest.importorskip("kenlm").Model(str(path)), random.Random(0)
    runs = [line.split("\t")[1] for line in path.read_text().splitlines() if "\t" in line and "<" not in line]
    texts = [" ".join(draw.choices([*runs, "zzz"], k=4)) for _ in range(500)]
    found = corpus.score(texts, model=path, as_document=True).project("log10_probability").fetchall()
    assert [value for (value,) in found] == pytest.approx(list(map(peer.score, texts)), rel=1e-5)


def test_the_cmu_toolkits_dialect_loads(corpora):
    path = corpora / "arpa/cmu-100.lm.gz"
    lines = [line.split() for line in gzip.decompress(path.read_bytes()).decode().splitlines()]
    [listed] = [float(line[0]) for line in lines if line[1:3] == ["<s>", "all"] and line[3][-1].isdigit()]
    assert log10s(path, "all")[0] == pytest.approx(listed)
