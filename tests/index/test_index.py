"""The suffix order, and a scan, find what a naive search finds."""

import random
from collections import Counter

import numpy as np
import oracle
import pytest

from luna_db import Corpus, LunaError
from luna_db.arrays import Runs
from luna_db.store.loading import LoadWhenCheaper
from luna_db.store.session import Session


def repetitive(seed):
    texts = oracle.random_documents(seed, 25, 40)
    return [*texts, *texts[:5], "a " * 70, "a b " * 40, "a " * 33, texts[3] + texts[4], "\u00ad"]


def id_lists(corpus):
    ids = [number for (number,) in corpus.sql("SELECT id FROM _luna.positions").fetchall()]
    return [*ids, 0]


@pytest.mark.parametrize("room", [10**9, 20_000])
@pytest.mark.parametrize(("unit", "order"), [("word", 5), ("whitespace", 1), ("char", 2), ("byte", 7)])
def test_the_stored_order_is_the_sorted_suffixes(unit, order, room, monkeypatch):
    monkeypatch.setattr(Session, "room", room)
    corpus = Corpus.from_texts(repetitive(order), unit=unit, order=order, index=True)
    ids = id_lists(corpus)
    expected = sorted(range(len(ids) - 1), key=lambda slot: ids[slot : ids.index(0, slot + 1) + 1])
    assert [slot for (slot,) in corpus.sql("FROM _luna.suffixes").fetchall()] == expected


@pytest.mark.parametrize("way", ["rows", "arrays", "pruned", "scan", "no room"])
@pytest.mark.parametrize("unit", oracle.UNITS)
def test_any_run_is_found_wherever_it_occurs(unit, way, monkeypatch):
    monkeypatch.setattr(LoadWhenCheaper, "should_load", lambda *_: way == "arrays")
    rng, texts = random.Random(unit), repetitive(unit)
    corpus = Corpus.from_texts(texts, unit=unit, order=3, index=way != "scan", min_count=1 + (way == "pruned"))
    if way == "no room":
        corpus._opened.database.room = 3000
    ids, index = id_lists(corpus), corpus._opened.counts.finder.index
    runs = {
        (),
        (-1,),
        (1, -1),
        (0,),
        (max(ids),),
        (max(ids),) * 9,
        tuple(ids[len(ids) - 2 - ids[-2::-1].index(0) : -1]),
    }
    while len(runs) < 40:
        start = rng.randrange(len(ids) - 1)
        run = ids[start : min(ids.index(0, start + 1), start + rng.choice([1, 2, 3, 4, 9, 50]))]
        runs.add((*run[:-1], run[-1] if rng.random() < 0.7 else rng.randint(1, max(ids))))
    listed = list(runs)
    for some in [listed] if way in ("arrays", "scan", "no room") else [listed[at : at + 8] for at in range(0, 40, 8)]:
        expected = [oracle.occurrences(ids[:-1], list(run)) for run in some]
        assert index.counts(Runs.of(some)).tolist() == list(map(len, expected))
        found = Counter(
            pair for part in index.places(Runs.of(some)) for pair in zip(*map(np.ndarray.tolist, part), strict=True)
        )
        assert found == Counter((number, slot) for number, slots in enumerate(expected) for slot in slots)


@pytest.mark.parametrize(("unit", "token"), [("word", "a "), ("char", "a")])
def test_a_long_phrase_in_very_repetitive_text(unit, token):
    corpus = Corpus.from_texts([token * 1_000_000], unit=unit, memory="200MB")
    assert corpus.count(token * 50).fetchall()[0][1] == 999_951
    assert [row[:2] for row in corpus.next(token * 50).fetchall()] == [("a", 999_950), (None, 1)]


def test_characters_get_an_index_only_if_asked_and_keep_it():
    def indexed(corpus):
        return bool(len(corpus.sql("FROM duckdb_tables() WHERE table_name = 'suffixes'")))

    assert [indexed(Corpus.from_texts("a b", unit=unit)) for unit in oracle.UNITS] == [True, True, False, False]
    for unit, index in ("char", True), ("word", False):
        with Corpus.from_texts("a b", path=f"{unit}.duckdb", unit=unit, index=index) as corpus:
            corpus.add(texts="c")
            assert indexed(corpus) == index
    with pytest.raises(LunaError, match="--index needs the documents"):
        Corpus.from_texts("a b", counts_only=True, index=True)


@pytest.mark.parametrize(("built", "asked", "stored"), [(True, None, True), (None, None, False), (True, False, False)])
def test_upgrade_keeps_an_index_that_was_asked_for(built, asked, stored):
    with Corpus.from_texts(["abc"], path="c.duckdb", unit="char", index=built) as corpus:
        corpus.upgrade(index=asked)
        assert corpus.settings.index is stored
