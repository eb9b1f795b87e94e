"""The exported file scores as we do: by the ARPA rule, and in KenLM if it is installed."""

import gzip
import re
from pathlib import Path

import oracle
import pytest

from luna_db import Corpus
from luna_db.lm.arpa import spelling, writing

CASES = [
    ("whitespace", ["old <s> price </s> <unk>", "<UNK> <U+0020> a<s> \\data\\ 100%"], 2),
    ("char", ["a \x0bb", "a\0\n\tb"], 3),
    ("word", oracle.random_documents(1), 1),
    ("word", oracle.random_documents(1), 5),
    ("byte", oracle.random_documents(2), 4),
    ("word", ["short"], 5),
]


def unescape(word):
    return re.sub(r"<U\+([0-9A-F]{4})>", lambda found: chr(int(found[1], 16)), word)


def exported(unit, texts, order):
    """The corpus, and some texts as ARPA words with our scores for them."""
    corpus = Corpus.from_texts(texts, unit=unit, order=order)
    corpus.export("m.arpa")
    asked = [*map(oracle.normalise, texts), "zzz " + texts[0][::-1].strip()]
    words = [[spelling.escape(token) for token in oracle.tokenize(text, unit)] for text in asked]
    return corpus, words, [row[1] for row in corpus.score(asked, as_document=True).fetchall()]


@pytest.mark.parametrize(("unit", "texts", "order"), CASES)
def test_the_arpa_rule_gives_our_scores_and_escapes_reverse(unit, texts, order, monkeypatch):
    monkeypatch.setattr(writing, "CHUNK", 50)
    corpus, sentences, scores = exported(unit, texts, order)
    content = Path("m.arpa").read_text(encoding="utf-8")
    entries = [line.split("\t") for line in content.splitlines() if "\t" in line]
    table = {tuple(words.split()): (float(log10), float(rest[0]) if rest else 0) for log10, words, *rest in entries}
    assert sum(map(int, re.findall(r"^ngram \d+=(\d+)$", content, re.MULTILINE))) == len(table) == len(entries)
    unigrams = {gram[0] for gram in table if len(gram) == 1} - {"<s>", "</s>", "<unk>"}
    assert sorted(map(unescape, unigrams)) == [
        token for (token,) in corpus.sql("SELECT token FROM vocabulary").fetchall()
    ]

    def log10(gram):
        return table[gram][0] if gram in table else table.get(gram[:-1], (0, 0))[1] + log10(gram[1:])

    for sentence, score in zip(sentences, scores, strict=True):
        words = ("<s>", *(word if word in unigrams else "<unk>" for word in sentence), "</s>")
        total = sum(log10(words[max(end - order, 0) : end]) for end in range(2, len(words) + 1))
        assert total == pytest.approx(score, rel=1e-6)


@pytest.mark.parametrize(("unit", "texts", "order"), CASES)
def test_kenlm_loads_the_file_and_gives_our_scores(unit, texts, order):
    kenlm = pytest.importorskip("kenlm")
    _, sentences, scores = exported(unit, texts, order)
    model = kenlm.Model("m.arpa")
    assert [model.score(" ".join(words)) for words in sentences] == pytest.approx(scores, rel=1e-5)


def test_export_compresses_and_never_overwrites_the_database(luna, stories_file):
    for name in ("m.arpa", "m.arpa.gz"):
        assert "up to order 2" in luna("export", stories_file, name, "--order", 2).err
    assert gzip.decompress(Path("m.arpa.gz").read_bytes()) == Path("m.arpa").read_bytes()
    assert "destroy" in luna("export", stories_file, stories_file).error
