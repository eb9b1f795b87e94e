import random
from itertools import combinations
from pathlib import Path

import oracle
import pyarrow.parquet as pq
import pytest

from luna_db import Corpus, LunaError
from luna_db.audit.shingles import Shingles


def shingles(text):
    words = oracle.words(text)
    return set(oracle.runs(words, 5)) or {tuple(words) or text}


def alike(texts, threshold):
    """The similarity of each pair of doc_ids that reaches the threshold."""
    sets = dict(enumerate(map(shingles, texts), 1))
    pairs = {
        (one, other): len(sets[one] & sets[other]) / len(sets[one] | sets[other])
        for one, other in combinations(sets, 2)
    }
    return {pair: similarity for pair, similarity in pairs.items() if similarity >= threshold}


def clusters(pairs):
    groups = []
    for pair in pairs:
        touching = [group for group in groups if group & set(pair)]
        groups = [group for group in groups if group not in touching] + [set(pair).union(*touching)]
    return {member: min(group) for group in groups for member in group}


def edited(rng, text, edits):
    words = text.split()
    for _ in range(edits):
        at = rng.randrange(len(words) + 1)
        words[at : at + rng.randint(0, 1)] = [f"x{rng.randrange(10**4)}"] * rng.randint(0, 1)
    return " ".join(words) or "x"


@pytest.mark.parametrize("room", [None, 100_000], ids=["at once", "in parts"])
@pytest.mark.parametrize("threshold", [0.1, 0.5, 0.8, 0.9, 1])
def test_clusters_and_similarities_are_the_naive_ones(story_texts, threshold, room, with_room):
    rng = random.Random(threshold)
    texts = [edited(rng, rng.choice(story_texts[:20]), rng.randrange(8)) for _ in range(120)]
    texts += [
        texts[0].upper(),
        "Yes.",
        "yes",
        "Yes, sir",
        "* * *",
        "* * *",
        "!!!",
        "a b c d e a b c d",
        "b c d e a b c d e",
    ]
    rng.shuffle(texts)
    corpus, pairs = Corpus.from_texts(texts, order=1, unit=rng.choice(oracle.UNITS)), alike(texts, threshold)
    with_room(room)
    lowest = clusters(pairs)
    sizes = [*lowest.values()].count
    expected = [
        (doc_id, lowest[doc_id], max(found for pair, found in pairs.items() if doc_id in pair), texts[doc_id - 1])
        for doc_id in sorted(lowest, key=lambda doc_id: (-sizes(lowest[doc_id]), lowest[doc_id], doc_id))
    ]
    assert corpus.duplicates(threshold=threshold).fetchall() == expected
    largest = list(dict.fromkeys(row[1] for row in expected))[:2]
    assert corpus.duplicates(threshold=threshold, top=2).fetchall() == [row for row in expected if row[1] in largest]


@pytest.mark.parametrize("threshold", [0.3, 0.7, 0.8])
@pytest.mark.parametrize("kind", ["one family", "two words"])
def test_large_buckets_lose_no_pair_and_report_only_true_ones(story_texts, kind, threshold):
    rng = random.Random(threshold)
    if kind == "one family":
        texts = [edited(rng, story_texts[0], rng.randrange(7)) for _ in range(300)]
    else:
        texts = [" ".join(rng.choices("ab", k=rng.randint(3, 50))) for _ in range(300)]
    pairs, rows = alike(texts, threshold), Corpus.from_texts(texts, order=1).duplicates(threshold=threshold).fetchall()
    assert pairs and {doc_id: cluster for doc_id, cluster, *_ in rows} == clusters(pairs)
    true = {(doc_id, similarity) for pair, similarity in pairs.items() for doc_id in pair}
    assert {(doc_id, similarity) for doc_id, _, similarity, _ in rows} <= true


@pytest.mark.parametrize(
    ("ending", "members"),
    [("", 100_000), ("{0}", 100_000), ("{0} {0} {0} {0} {0} then {0} and {0}", 0)],
    ids=["copies", "near copies", "a template"],
)
def test_many_copies_do_not_cost_a_pair_each(story_texts, ending, members, monkeypatch):
    opening, compared, measure = " ".join(story_texts[0].split()[:30]), [], Shingles.similarities
    monkeypatch.setattr(Shingles, "similarities", lambda *pairs: compared.append(len(pairs[1])) or measure(*pairs))
    corpus = Corpus.from_texts((f"{opening} {ending.format(n)}" for n in range(100_000)), order=1, index=False)
    found = corpus.duplicates().aggregate("count(*), count(DISTINCT cluster)").fetchall()
    assert found == [(members, bool(members))] and sum(compared) <= 2 * members


def test_held_out_documents_are_compared_too(story_texts):
    corpus = Corpus.from_texts([*story_texts, *map(str.upper, story_texts)], holdout=0.5, order=1)
    held_out = {doc_id for (doc_id,) in corpus.sql("SELECT doc_id FROM holdout").fetchall()}
    rows = corpus.duplicates().project("doc_id, cluster, held_out").fetchall()
    assert rows == [(doc_id, first, doc_id in held_out) for first in range(1, 61) for doc_id in (first, first + 60)]


def test_the_command_sums_up_and_a_table_shows_the_largest(luna, stories_file, story_texts):
    Corpus.from_texts([*story_texts, *story_texts[:12]], path="c.duckdb", order=1).close()
    table, whole = luna("duplicates", "c.duckdb"), luna("duplicates", "c.duckdb", "--format", "json")
    assert (len(table.out.splitlines()), len(whole.rows)) == (2 + 20, 24) and "--top 0" in table.err
    assert whole.err == "24 of 72 documents are in 12 clusters; clean --duplicates would drop 12\n"
    assert luna("duplicates", stories_file).err == "No two documents are that alike\n"


@pytest.mark.parametrize("threshold", [0, 80, float("nan"), "0.8"])
def test_a_threshold_is_a_similarity(stories, threshold):
    with pytest.raises(LunaError, match="--threshold cannot be"):
        stories.duplicates(threshold=threshold)


def test_many_long_copies_are_listed_and_cleaned_within_the_least_memory(luna):
    texts = [f"{n} " + "-" * 20_000 for n in range(2_000)] * 2
    Corpus.from_texts(texts, path="c.duckdb", unit="whitespace", order=1, holdout=0.1).close()
    for command in (
        ["duplicates", "--output", "d.csv"],
        ["clean", "c.parquet", "--duplicates", "--removed", "r.jsonl"],
    ):
        result = luna(command[0], "c.duckdb", *command[1:], "--memory", "200MB")
        assert result.status == 0, result.err
    with Path("d.csv").open() as file:
        assert [line.split(",")[0] for line in file][1:] == [
            str(n + step) for n in range(1, 2001) for step in (0, 2000)
        ]
    assert pq.read_table("c.parquet")["text"].to_pylist() == texts[:2000]
