import bz2
import csv
import datetime
import gzip
import json
import lzma
import random
import re
from pathlib import Path

import oracle
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from luna_db import Corpus, LunaError, bundle
from luna_db.audit.dataset import Dataset
from luna_db.ingest.compression import zstd

CHAT = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "yo\nthere", "score": 0.5}]
RECORDS = {
    "another key": [{"id": 1, "content": "a", "meta": {"tags": [1, None], "url": "x"}}, {"content": "b", "id": None}],
    "our names": [
        {"doc_id": "d", "source": "web", "text": "a", "reason": "r", "rowid": 5, "Text ": "t", "": 0, "{a}": 1}
    ],
    "mixed kinds": [
        {"text": "a", "year": 1850, "x": 1, "y": "007", "z": True, "big": 10**30, "any": [1], "day": "2024-01-02"},
        {"text": "b", "year": "2020", "x": 1.5, "y": 7, "z": "false", "big": 1, "any": "1", "day": None},
        {"text": 3, "year": "n/a", "x": "", "y": "", "any": 2},
    ],
    "chats": [{"messages": CHAT, "id": 1}, {"messages": CHAT[:1]}, {"messages": "plain"}],
    "a list of strings": [{"text": ["a\nb", "c"]}],
    "nested": [{"id": 1, "page": {"lang": "en", "text": "a", "id": "p"}, "n": 2}],
    "awkward text": [{"text": '=1+1 "a" \\ \0 \x1b \u2028 달빛\n\nb', "note": "=2"}],
}


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().split("\n")[:-1]]


def shard(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("kind", RECORDS)
def test_json_lines_come_back_as_they_went_in(kind, shards):
    records = RECORDS[kind]
    pieces = [records] if shards == 1 else [[record] for record in records]
    Corpus.build(None, [shard(f"{n}.jsonl", some) for n, some in enumerate(pieces)], order=1).clean("out.jsonl")
    assert json.dumps(lines("out.jsonl")) == json.dumps(records)


@pytest.mark.parametrize("out", ["out.jsonl", "out.parquet", "out.csv"])
@pytest.mark.parametrize("given", ["in.jsonl", "in.parquet", "in.csv"])
def test_joined_columns_come_apart_again(given, out):
    records = [
        {"a": "4\n2", "id": "x", "q": "Why?\n\nSay."},
        {"a": "so", "id": "y", "q": ""},
        {"a": "", "id": "z", "q": "-"},
    ]
    shard("in.jsonl", records)
    pq.write_table(pa.Table.from_pylist(records), "in.parquet")
    with Path("in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([records[0], *map(dict.values, records)])
    Corpus.build(None, given, text_column=["q", "a"], order=1).clean(out)
    assert json.dumps(read(out)) == json.dumps(records)


def read(name):
    if name.endswith(".parquet"):
        return pq.read_table(name).to_pylist()
    with Path(name).open(newline="") as file:
        return (
            lines(name) if name.endswith("l") else list(csv.DictReader(file, delimiter="\t" if ".tsv" in name else ","))
        )


def test_forms_survive_add_and_remove_and_columns_are_the_truth():
    first, second = [{"body": "a", "mail": "m", "n": 1}, {"body": "b"}], [{"n": 2, "story": "c"}]
    with Corpus.build("c.duckdb", shard("a.jsonl", first), holdout=0.3) as corpus:
        corpus.add([shard("b.jsonl", second)], texts=["d"])
        corpus.remove("text = 'b'")
        for table in ("documents", "holdout"):
            corpus.sql(f"ALTER TABLE {table} DROP mail", write=True)
            corpus.sql(f"UPDATE {table} SET n = 9 WHERE text = 'd'", write=True)
        corpus.clean("out.jsonl")
        corpus.clean("out.parquet")
    assert lines("out.jsonl") == [{"body": "a", "n": 1}, {"n": 2, "story": "c"}, {"text": "d", "n": 9}]
    assert pq.read_table("out.parquet").to_pydict() == {"text": ["a", "c", "d"], "n": [1, 2, 9]}


def test_parquet_keeps_its_types_and_a_chat_from_json_gains_its_text():
    table = pa.table({"day": [datetime.date(2024, 1, 2)], "messages": [CHAT], "n": pa.array([1], pa.int8())})
    Corpus.build(None, table).clean("out.parquet")
    assert pq.read_table("out.parquet").to_pylist() == table.to_pylist()
    assert pq.read_schema("out.parquet").field("n").type == pa.int8()
    Corpus.build(None, shard("a.jsonl", [{"messages": CHAT}])).clean("out.csv")
    assert [(row["text"], json.loads(row["messages"])) for row in read("out.csv")] == [("hi\nyo\nthere", CHAT)]


@pytest.mark.parametrize("room", [None, 100_000], ids=["at once", "in parts"])
@pytest.mark.parametrize(
    "name", ["jsonl", "parquet", "csv", "tsv", "txt", "jsonl.gz", "csv.zst", "txt.xz", "parquet.bz2"]
)
def test_a_rebuilt_corpus_has_the_same_documents_in_order(story_texts, name, room, with_room):
    texts = [*story_texts, "- a list\n\n- of two", '=SUM(1), "quoted"\tand tabbed']
    corpus = Corpus.from_texts(texts, holdout=0.3, order=1)
    with pytest.MonkeyPatch.context() as patch:
        with_room(room, patch)
        receipt = corpus.clean(f"out.{name}")
    assert (receipt.kept, receipt.removed) == (len(texts), {})
    assert Corpus.build(None, f"out.{name}", order=1).sql("SELECT text FROM documents").fetchall() == [
        (t,) for t in texts
    ]
    assert any("run 2 of its cells" in hint for hint in receipt.hints) == ("sv" in name)
    if packer := {"gz": gzip, "zst": zstd, "xz": lzma, "bz2": bz2}.get(name.partition(".")[2]):
        assert packer.decompress(Path(f"out.{name}").read_bytes())


def test_text_is_a_document_a_line_unless_it_would_be_split():
    corpus = Corpus.from_texts(["a", "b", "c\n<|endoftext|>\nd"])
    corpus.clean("out.txt", where="doc_id < 3")
    assert Path("out.txt").read_text() == "a\nb\n"
    with pytest.raises(LunaError, match="document 3 has a line"):
        corpus.clean("all.txt")
    assert sorted(path.name for path in Path().iterdir()) == ["out.txt"]


@pytest.mark.parametrize("room", [None, 30_000], ids=["at once", "in parts"])
@pytest.mark.parametrize("pieces", [["a ", "B, ", "c\n"], ["月", "月", "亮"]], ids=["spaced", "unspaced"])
def test_leaks_are_the_naive_ones(pieces, room, with_room):
    rng = random.Random(0)
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 70))).strip() for _ in range(80)]
    against = [oracle.normalise(text) or "z" for text in oracle.excerpts(0, texts, 25, 60)]
    wanted, skipped = set(), 0
    for words in map(oracle.words, against):
        short = len(words) < 6 * oracle.run_scale(words)
        skipped += short
        wanted |= set(oracle.runs(words, 0 if short else min(13 * oracle.run_scale(words), len(words))))
    passing = [text for text in texts if not any(oracle.occurrences(oracle.words(text), list(run)) for run in wanted)]
    corpus = Corpus.from_texts(texts, holdout=0.3, unit="char", order=1)
    with_room(room)
    receipt = corpus.clean("out.jsonl", texts=against)
    assert [row["text"] for row in lines("out.jsonl")] == passing and 0 < len(passing) < len(texts) and skipped
    assert (receipt.removed, receipt.against, receipt.skipped) == ({"leak": len(texts) - len(passing)}, 25, skipped)


@pytest.mark.parametrize("removed", ["removed.jsonl", "removed.parquet"])
def test_filters_combine_and_each_removed_document_has_its_reason(luna, story_texts, removed):
    one, two, three, four = story_texts[:4]
    question = "How many eggs does the duck lay?"
    rows = [(one, 1, "where"), (one, 2, None), (one.upper(), 2, "perplexity"), (f"{two} {question}", 2, "leak")]
    rows += [(three, 2, None), (f"{three} The end.", 2, "duplicate"), (four, None, "where")]
    records = [{"content": text, "stars": stars, "reason": "mine"} for text, stars, _ in rows]
    Corpus.build("c.duckdb", shard("in.jsonl", records), holdout=0.3).close()
    Corpus.from_texts(story_texts, path="model.duckdb", order=2).close()
    shard("test.jsonl", [{"q": question.upper(), "a": "Nine"}])
    before = Path("c.duckdb").read_bytes()
    result = luna(
        *["clean", "c.duckdb", "out.jsonl", "--where", "stars > 1", "--duplicates", "--removed", removed],
        *["--against", "test.jsonl", "--text-column", "q", "--text-column", "a", "--apart"],
        *["--max-perplexity", 200, "--model", "model.duckdb"],
    )
    assert lines("out.jsonl") == [records[1], records[4]] and Path("c.duckdb").read_bytes() == before
    assert read(removed) == [
        {"content": text, "stars": stars, "input_reason": "mine", "reason": why} for text, stars, why in rows if why
    ]
    assert [" ".join(line.split()) for line in result.err.splitlines()[2:]] == [
        "Looked for 1 text, and skipped 1 as too short",
        "Wrote out.jsonl: 2 of 7 documents",
        *["where 2 removed", "leak 1 removed", "perplexity 1 removed", "duplicate 1 removed"],
        f"Wrote {removed}: 5 documents, with reasons",
    ]


def test_the_perplexity_is_that_of_the_other_database(story_texts):
    model = Corpus.from_texts(story_texts[:40], unit="char", lowercase=True)
    scored = model.score(story_texts[40:], as_document=True).project("text, perplexity").fetchall()
    limit = sorted(perplexity for _, perplexity in scored)[9] + 1e-9
    Corpus.from_texts(story_texts[40:]).clean("out.jsonl", model=model, max_perplexity=limit)
    assert [row["text"] for row in lines("out.jsonl")] == [text for text, perplexity in scored if perplexity <= limit]


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet", "out.csv", "out.txt"])
def test_when_nothing_passes_the_file_is_empty(stories, stories_file, name):
    model = Corpus.from_texts(["a"])
    receipt = stories.clean(name, where="false", duplicates=True, texts=["a b c d e f"], model=model, max_perplexity=5)
    assert (
        receipt.removed == {"where": 60, "leak": 0, "perplexity": 0, "duplicate": 0}
        and "no document" in receipt.hints[-1]
    )
    assert read(name) == []


def test_a_failure_leaves_both_old_files(stories, save, monkeypatch):
    write = Dataset.write

    def fails_last(dataset):
        hints = write(dataset)
        if dataset.path.name == "removed.jsonl":
            raise KeyboardInterrupt
        return hints

    monkeypatch.setattr(Dataset, "write", fails_last)
    with pytest.raises(KeyboardInterrupt):
        stories.clean(save("out.jsonl", "old"), removed=save("removed.jsonl", "old"), force=True)
    assert [path.read_text() for path in Path().iterdir()] == ["old", "old"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["test.jsonl"], "already exists"),
        (["test.jsonl", "--against", "test.jsonl", "--force"], "is an input"),
        (["in.jsonl", "--force"], "named like an input"),
        (["out.xml"], "gives no format"),
        (["out.jsonl", "--removed", "./out.jsonl"], "Give two names"),
        (["out.jsonl", "--removed", "removed.txt"], "no place for the reasons"),
        (["no/out.jsonl"], "does not exist"),
        (["out.jsonl", "--max-perplexity", 5], "go together"),
        (["out.jsonl", "--max-perplexity", 5, "--model", "c.duckdb"], "memorised"),
        (["out.jsonl", "--max-perplexity", 5, "--model", "kneser-ney"], "have memorised"),
        (["out.jsonl", "--max-perplexity", "nan", "--model", "c.duckdb"], "1 or more"),
        (["out.jsonl", "--threshold", 0.5], "is for --duplicates"),
        (["out.jsonl", "--text-column", "q"], "are for --against"),
        (["out.jsonl", "--where", "doc_id"], "true or false"),
    ],
    ids=str,
)
def test_a_mistake_writes_nothing(luna, arguments, message):
    Corpus.build("c.duckdb", shard("in.jsonl", [{"text": "a"}])).close()
    shard("test.jsonl", [{"text": "b"}])
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in luna("clean", "c.duckdb", *arguments).error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_dataset_is_exact_and_the_removed_rows_are_safe_to_open():
    Corpus.from_texts(["=1+1", "=2+2"]).clean("out.csv", where="doc_id = 1", removed="removed.csv")
    assert (read("out.csv"), read("removed.csv")) == ([{"text": "=1+1"}], [{"text": "'=2+2", "reason": "where"}])


def test_the_manuals_recipe_gives_what_it_says(luna):
    page = (bundle.SQL.parent / "docs" / "audit.md").read_text()
    Path("data").symlink_to(bundle.SAMPLE.parent)
    said = "".join(luna(*line.split()).err for line in re.findall(r"^\$ luna (.*)", page, re.M)[:3])
    assert "2 of 4 texts are more than half covered" in said and "3 of 7 documents" in said
    given = [row for name in "12" for row in lines(f"data/audit/shards/{name}.jsonl")]
    assert lines("clean.jsonl") == [row for row in given if row["id"] in ("a1", "a3", "b2")]
    assert [row["reason"] for row in lines("removed.jsonl")] == ["leak", "leak", "duplicate", "duplicate"]


@pytest.mark.parametrize("seed", range(3))
def test_records_with_random_keys_and_kinds_come_back(seed, with_room):
    rng, keys = random.Random(seed), ["lines", "size", "marked", "reason", "fields", "a b", "é"]
    values = [None, 0, -3, 2.5, True, "", "x", "12", "null", "NA", [], ["a"], {"k": [1.5, None]}]
    kinds = {key: rng.sample(values, 3) for key in keys}
    records = [{"body": f"text {n}"} | {key: rng.choice(kinds[key]) for key in rng.sample(keys, 4)} for n in range(200)]
    corpus = Corpus.build(None, [shard("a.jsonl", records[:3]), shard("b.jsonl", records[3:])], order=1)
    with_room(30_000)
    for name in ("out.jsonl", "out.txt", "out.csv"):
        corpus.clean(name)
    assert json.dumps(lines("out.jsonl")) == json.dumps(records)
    assert (
        Path("out.txt").read_text().splitlines()
        == [row["body"] for row in read("out.csv")]
        == [row["body"] for row in records]
    )


def test_a_leak_in_any_column_is_dropped_but_not_one_that_spans_two():
    question = "How many eggs does\nthe café's duck lay?"
    call = json.dumps({"query": question}, ensure_ascii=False)
    records = [
        {"system": question, "messages": CHAT},
        {"messages": [{"role": "assistant", "content": "ok", "tool_calls": [{"arguments": call}]}]},
        {"tags": [question], "messages": CHAT},
        {"messages": "How many eggs does", "system": "the café's duck lay?"},
    ]
    Corpus.build(None, shard("in.jsonl", records)).clean("out.jsonl", texts=[question])
    assert lines("out.jsonl") == records[3:]


def test_a_check_against_nothing_is_an_error(stories):
    with pytest.raises(LunaError, match="none could be looked for"):
        stories.clean("out.jsonl", texts=["2", "Six and a half."])
    assert not Path("out.jsonl").exists()


def test_nested_values_stay_whole_in_every_format():
    table = pa.table({"id": [1], "doc": [{"body": "a", "tags": ["x, y", "1"]}], "score": [float("nan")]})
    corpus = Corpus.build(None, table, text_column="doc.body")
    for name in ("out.parquet", "out.jsonl", "out.csv"):
        corpus.clean(name)
    assert pq.read_table("out.parquet").drop(["score"]).equals(table.drop(["score"]))
    assert lines("out.jsonl") == [{"id": 1, "doc": {"body": "a", "tags": ["x, y", "1"]}, "score": None}]
    assert [(row["body"], json.loads(row["tags"])) for row in read("out.csv")] == [("a", ["x, y", "1"])]


def test_a_gap_that_the_user_fills_is_a_number():
    with Corpus.build("c.duckdb", shard("in.jsonl", [{"text": "a", "v": "N/A"}, {"text": "b", "v": 5}])) as corpus:
        corpus.sql("UPDATE documents SET v = 0 WHERE v IS NULL", write=True)
        corpus.clean("out.jsonl")
    assert [row["v"] for row in lines("out.jsonl")] == [0, 5]


def test_rows_that_an_update_moved_keep_their_order(with_room):
    records = [{"text": f"text {n % 7}", "tags": ["a"]} for n in range(20)]
    with Corpus.build("c.duckdb", shard("in.jsonl", records), holdout=0.2) as corpus:
        corpus.sql(
            "UPDATE documents SET tags = ['a'] WHERE doc_id % 2 = 1; ALTER TABLE documents ADD note VARCHAR", write=True
        )
        stored = corpus.sql("SELECT doc_id FROM documents").fetchall()
        with_room(2_000)
        corpus.clean("out.jsonl", duplicates=True, texts=["this text is in no document"])
    assert stored != sorted(stored) and lines("out.jsonl") == records[:7]
