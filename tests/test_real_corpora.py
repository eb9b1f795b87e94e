"""Real files build with no preparation."""

import json
import lzma
import textwrap
from itertools import islice
from pathlib import Path

import oracle
import pytest

from luna_db import Corpus
from luna_db.ingest.options import ReadOptions
from luna_db.ingest.reader import Reader


@pytest.mark.parametrize(
    ("name", "text_column", "documents"),
    [
        ("novels-train.txt.xz", None, 342_519),
        ("inaugural.jsonl", None, 59),
        ("small/fairytale_multiline.csv", None, 34),
        ("small/zh_poems_weijin.csv", "内容", 3_020),
        ("small/gsm8k_test.jsonl", "question", 1_319),
        ("small/gsm8k_test.jsonl", ["question", "answer"], 1_319),
    ],
)
def test_document_counts(corpora, name, text_column, documents):
    reader = Reader(corpora / name, None, ReadOptions(text_column=text_column))
    assert sum(map(len, reader.tables())) == documents


def test_nsmc_keeps_its_labels(corpora):
    with lzma.open(corpora / "nsmc-ratings.txt.xz", "rt", encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t") for line in file][1:]
    corpus = Corpus.build(None, corpora / "nsmc-ratings.txt.xz", order=1)
    found = corpus.sql("SELECT id, label FROM documents").fetchall()
    assert len(found) == 199_992
    assert found == [(int(number), int(label)) for number, text, label in rows if text.strip()]


def test_a_novel_gives_the_same_counts_wrapped_at_72_columns(corpora, ngram_table):
    with lzma.open(corpora / "novels-heldout.txt.xz", "rt", encoding="utf-8") as file:
        paragraphs = list(islice(file, 2_000))
    Path("plain.txt").write_text("".join(paragraphs))
    Path("wrapped.txt").write_text("\n\n".join(textwrap.fill(text, 72, break_long_words=False) for text in paragraphs))
    plain, wrapped = Corpus.build(None, "plain.txt"), Corpus.build(None, "wrapped.txt")
    for n in range(1, 6):
        assert ngram_table(wrapped, n) == ngram_table(plain, n)


KOREAN = {
    "영원히": (143, 136, 125),
    "기억될": (53, 30, 29),
    "최고의": (3503, 3027, 2974),
    "명작이다": (298, 271, 111),
    "영원히 기억될": (7, 6, 4),
    "기억될 최고의": (1, 1, 1),
    "최고의 명작이다": (23, 23, 8),
    "영원히 기억될 최고의 명작이다": (1, 1, 0),
}


def test_the_korean_table_and_what_marks_a_review(corpora):
    words, spaced = (
        Corpus.build(None, corpora / "nsmc-ratings.txt.xz", unit=unit, order=2) for unit in ("word", "whitespace")
    )
    columns = (words.count(KOREAN, substring=True), words.count(KOREAN), spaced.count(KOREAN))
    assert list(zip(*([row[1] for row in column.fetchall()] for column in columns), strict=True)) == list(
        KOREAN.values()
    )
    assert "최고의" in [row[0] for row in words.keywords(where="label = 1").fetchall()]
    assert "쓰레기" in [row[0] for row in words.keywords(where="label = 0").fetchall()]


def test_freedom_and_liberty_by_year(corpora):
    speeches = [json.loads(line) for line in (corpora / "inaugural.jsonl").read_text().splitlines()]
    rows = Corpus.build(None, corpora / "inaugural.jsonl").count(["freedom", "liberty"], by="year", ignore_case=True)
    assert [row[:3] for row in rows.fetchall()] == [
        (word, speech["year"], oracle.tokenize(speech["text"], "word", lowercase=True).count(word))
        for word in ("freedom", "liberty")
        for speech in speeches
    ]


def test_lily_is_like_other_names(corpora):
    corpus = Corpus.build(None, corpora / "tinystories.txt", order=2)
    names = {row[0] for row in corpus.sql("SELECT w2 FROM bigrams WHERE w1 = 'named' AND w2 < 'a'").fetchall()}
    assert sum(token in names for token, _ in corpus.similar("Lily", top=10).fetchall()) >= 7
