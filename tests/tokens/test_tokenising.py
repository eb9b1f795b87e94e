"""Small inputs that have broken other tools."""

import lzma
import random
import re
import tomllib
from pathlib import Path

import oracle
import pytest

from luna_db import Corpus, rule
from luna_db.tokens import subwords


@pytest.mark.parametrize(
    ("unit", "texts", "tokens", "counts"),
    [
        ("word", ["Luna's cat, Tom"], 4, {"Luna's": 1, "Luna": 0}),
        ("word", ["red fox", "blue jay"], 4, {"fox blue": 0}),
        ("word", ["ha ha ha"], 3, {"ha ha": 2}),
        ("whitespace", ["old <s> price </s> <unk>"], 5, {"<s>": 1, "</s> <unk>": 1}),
        ("char", ["a \x0bb"], 4, {" ": 1}),
        ("char", ["é\x00b"], 3, {"é\x00b": 1, "e\u0301\x00b": 1}),
        ("word", ["a\u00a0b\u202fc\u3000d"], 4, {"a b c d": 1}),
        ("whitespace", ["a\u00a0b\u202fc\u3000d"], 4, {"a b c d": 1}),
        ("word", ["달빛", "\u1103\u1161\u11af\u1107\u1175\u11be"], 2, {"달빛": 2, "\u1103\u1161\u11af빛": 2}),
        ("word", ["किताब पढ़ो"], 2, {"किताब": 1}),
        ("word", ["don't don’t ❤️Luna 3.14"], 5, {"don't": 2, "don’t": 2, "Luna": 1, "3": 0}),
        ("char", ["月亮很亮"], 4, {"亮": 2}),
        ("byte", ["a\r\n달"], 5, {"\r\n": 1, "\ufeff달": 1}),
        ("word", ["ab " * 1_000_000], 1_000_000, {"ab ab": 999_999, "ab " * 7: 999_994}),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_tokens_and_counts(unit, texts, tokens, counts):
    corpus = Corpus.from_texts(texts, unit=unit, memory="500MB")
    assert corpus.info().fetchall()[0][:2] == (len(texts), tokens)
    assert {phrase: count for phrase, count, _ in corpus.count(counts).fetchall()} == counts


@pytest.mark.parametrize(
    ("texts", "tokens", "counts"),
    [
        (["red fox", "red\u200b fox", "red \u200ffox"], 6, {"red fox": 3}),
        (["🇪🇸🇪🇸"], 2, {"🇸🇪": 0, "🇪🇸": 2}),
        (["\ufb01ne fine"], 2, {"fine": 2}),
        (["l'école, L’école, une école"], 8, {"école": 3, "l'école": 1}),
        (["D'Artagnan o'clock jusqu'à aujourd'hui l'b"], 7, {"D'Artagnan": 1, "Artagnan": 1, "clock": 0, "hui": 0}),
        (["月亮很亮"], 4, {"月亮": 1, "亮": 2}),
        (["ที่นี่ コーヒーab"], 7, {"ที่": 1, "ー": 2, "ab": 1}),
        (["See https://example.org/a?b=1."], 3, {"https://example.org/a?b=1": 1}),
        (
            ["(http://a.org/L'a_(b)), a.b+c@mail.example.org."],
            6,
            {"http://a.org/L'a_(b)": 1, "a.b+c@mail.example.org": 1},
        ),
        (["a1️⃣2⃣ ❤ ❤️ x\u200d"], 6, {"1⃣": 1, "❤️": 2, "x": 1}),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_the_word_rule(texts, tokens, counts):
    corpus = Corpus.from_texts(texts)
    assert corpus.info().fetchall()[0][1] == tokens
    assert {phrase: count for phrase, count, _ in corpus.count(counts).fetchall()} == counts
    assert corpus.sql("SELECT text FROM documents").fetchall() == [(text,) for text in texts]


def test_every_emoji_is_one_token_with_or_without_its_selector(corpora):
    with lzma.open(corpora / "emoji-test.txt.xz", "rt", encoding="utf-8") as file:
        listed = [line.split(";")[0].split() for line in file if line.strip() and line[0] != "#"]
    emoji = ["".join(chr(int(point, 16)) for point in points) for points in listed]
    corpus = Corpus.from_texts(emoji, order=1)
    assert corpus.sql("SELECT token FROM tokens ORDER BY doc_id").fetchall() == [
        (one.replace("\ufe0f", ""),) for one in emoji
    ]
    assert [match for _, _, match, _ in corpus.find("*", top=0).fetchall()] == emoji


def test_turkish_has_its_own_lower_case():
    assert Corpus.from_texts(["IŞIK ışık"], lowercase=True, language="tr").top().fetchall() == [("ışık", 2, 1e6)]
    cased = Corpus.from_texts(["IŞIK ışık İz iz"], language="az")
    assert [row[1] for row in cased.count(["Işık", "İZ", "Iz"], ignore_case=True).fetchall()] == [2, 2, 0]
    assert len(Corpus.from_texts(["IŞIK ışık"], lowercase=True).top()) == 2


@pytest.mark.parametrize("text", ["月亮很亮，真的。", "Il va à l'école, qu'il aime.", "See 東京タワー now"])
def test_generated_text_has_spaces_only_where_its_script_does(text):
    assert Corpus.from_texts([text]).sample(order=4).fetchall()[0][0] == text


def test_text_without_spaces_points_away_from_the_whitespace_unit():
    assert "--unit word or char" in Corpus.from_texts(["月亮很亮"], unit="whitespace").receipt.hints[0]
    assert Corpus.from_texts(["月亮很亮"]).receipt.hints == []
    assert Corpus.from_texts(["달빛이 아름답습니다 정말로"], unit="whitespace").receipt.hints == []


@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("unit", oracle.UNITS)
def test_python_splits_a_phrase_as_the_macro_does(unit, lowercase):
    corpus, rng = Corpus.from_texts("a", unit=unit, lowercase=lowercase, language="tr"), random.Random(0)
    usual = [*"aIl   '’.,-(@/:3é\r\n", "'s", "'ll", "달", "\u200b", "\ufb01", "e\u0301"]
    phrases = ["".join(rng.choices(usual, k=rng.randint(0, 6))) for _ in range(250)]
    expected = corpus.sql("SELECT tokenize(unnest(?))", [phrases]).fetchall()
    assert [(corpus._opened.counts.vocabulary.tokenize(phrase),) for phrase in phrases] == expected


def test_the_unit_that_the_architecture_page_adds_works(monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text()
    units = rule._known() | tomllib.loads(re.search(r"```toml\n(.*?)```", page, re.S)[1])
    monkeypatch.setattr(rule, "_known", lambda: units)
    monkeypatch.setattr(subwords, "UNITS", ["letters"])
    corpus = Corpus.from_texts(["R2D2, cat"], unit="letters")
    assert corpus.sql("SELECT token FROM tokens ORDER BY position").fetchall() == [(t,) for t in [*"R2D2,", "cat"]]
    assert corpus.find("cat").fetchall() == corpus.sql("FROM find('cat')").fetchall() == [(1, "R2D2, ", "cat", "")]
    assert corpus.next("", top=1).fetchall() == [("2", 2, 2 / 7)]
