"""Real files build with no preparation."""

import lzma
import textwrap
from itertools import islice
from pathlib import Path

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
