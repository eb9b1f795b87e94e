"""CSV, TSV, JSON, Parquet and data frames."""

import csv
import io
import json
import random
from pathlib import Path

import duckdb
import oracle
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from luna_db import Corpus, LunaError


@pytest.mark.parametrize("seed", range(12))
def test_whatever_a_csv_writer_saves_comes_back(read, seed):
    rng = random.Random(seed)
    texts = ["x" + "".join(rng.choices('ab ,;\t\n"é', k=rng.randint(0, 12))) for _ in range(60)]
    delimiter, quoting = ",;\t"[seed % 3], [csv.QUOTE_MINIMAL, csv.QUOTE_ALL][seed % 2]
    writer = csv.writer(buffer := io.StringIO(), delimiter=delimiter, quoting=quoting)
    writer.writerows([("id", "text", "label"), *((number, text, number % 2) for number, text in enumerate(texts))])
    assert read("a.csv", buffer.getvalue()) == list(map(oracle.normalise, texts))


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,good\n2,"yes, ok"\n',
        "\ufeffID;Text\r\n1;good\r\n2;yes, ok\r\n",
        "sep=;\nid;text\n1;good\n2;yes, ok",
        'Film reviews\n\nid,text\n1,good\n2,"yes, ok"\n',
        'Review,\n,\nid,text\n1,good\n,\n2,"yes, ok"\n\n',
        'Reviews, March 2024\n\nid,text\n1,good\n2,"yes, ok"\n',
        'Reviews\nExported on Monday, by Ann\nid,stars,text\n1,5,good\n2,4,"yes, ok"\n',
        'id, text\n1, good\n2, "yes, ok"\n',
        'id,text\n1, good\n2, "yes, ok"\n',
        'id,text,,\n1,good,,\n2,"yes, ok"\n',
        'id,text\n1,good,\n2,"yes, ok",\n',
        ',text\n0,good\n1,"yes, ok"\n',
        'id,text\n1,good\nid,text\n2,"yes, ok"\n',
        "text\ngood\nyes, ok\n",
        'remark\ngood\n"yes, ok"\n',
        'remark,,\ngood,,\n"yes, ok",,\n',
        "id\treview\n1\tgood\n2\tyes, ok\n",
    ],
)
def test_a_csv_as_people_save_it(read, content):
    assert read("a.csv", content) == ["good", "yes, ok"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.tsv", 'id\ttext\n1\t"so good\n2\tfine\n3\tbad"\n', ['"so good', "fine", 'bad"']),
        ("a.txt", 'id\tdocument\tlabel\n1\t"a ""b"""\t0\n2\t"c" d\t1\n', ['a "b"', '"c" d']),
        ("a.tsv", 'id\ttext\n1\t"two\nlines"\n2\tfine\n', ["two\nlines", "fine"]),
        ("a.csv", 'id,text\n1,"so good\n2,fine\n3,"yes, ok"\n', ['"so good', "fine", "yes, ok"]),
        (
            "a.csv",
            'id,text\n1,"Up" is fine\n2,5" tall\n3,"open\n4,last\n',
            ['"Up" is fine', '5" tall', '"open', "last"],
        ),
        ("a.csv", 'id,text\n1,"Hello\nmy friend, again"\n', ["Hello\nmy friend, again"]),
        ("a.csv", "text,n\n007,1\n1.50,2\nNULL,3\n#tag,4\n", ["007", "1.50", "NULL", "#tag"]),
        ("a.csv", "id,text\n" + "1,plain\n" * 21_000 + '2,"yes, ok"\n', ["plain"] * 21_000 + ["yes, ok"]),
        (
            "a.jsonl",
            '{"Text": "a"}\r\n\r\n{"text": "2020-01-02T03:04:05"}\n{"text": 7}',
            ["a", "2020-01-02T03:04:05", "7"],
        ),
        ("a.json", '[\n {\n  "id": 1,\n  "body": "a"\n },\n {"body": null}, {"body": "b"}\n]\n', ["a", "b"]),
        ("a.json", '["a", "b"]', ["a", "b"]),
        ("a.json", '{"only": "a"}\n{"only": "b"}\n', ["a", "b"]),
        ("dump", '{"text": "a\u2028b"}\n', ["a\u2028b"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_text_cells_are_unchanged(read, name, content, expected):
    assert read(name, content) == expected


def test_paired_stray_quotes_in_a_csv_are_not_guessed_at(read):
    content = 'id,text\n1,"so good\n2,fine\n3,bad"\n'
    with pytest.raises(LunaError, match=r"line 2 to line 4.*--no-multiline-cells"):
        read("a.csv", content)
    assert read("a.csv", content, multiline_cells=False) == ['"so good', "fine", 'bad"']
    assert read("a.csv", content, multiline_cells=True) == ["so good\n2,fine\n3,bad"]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "id,text\n" + "1,a\n" * 1000 + "2,b,c\n", "line 1002, has 3 cells where the header has 2"),
        ("a.csv", "id,text\n1,a\nb\n2,c\n", "line 3, has 1 cell "),
        ("a.csv", "id,stars,remark\n1,2,story\n", "Its columns are id, stars, remark; choose one with --text-column"),
        ("a.csv", "It was a fine film.\nI slept.\n", "no header"),
        ("a.csv", "1,It was fine\n2,I slept\n", "no text column"),
        ("a.jsonl", '{"text": "a"}\n' * 50 + '{"text": "b\n{"text": "c"}\n', "line 51, is not valid JSON"),
        ("a.json", '[{"text": "a"}, {"text": "b"}', "not valid JSON"),
        ("a.jsonl", '["a", "b"]\n["c"]\n', "more follows the array"),
        ("a.jsonl", '{"text": "a", "text": "b"}\n', "occurs twice"),
        ("a.jsonl", '{"text": "a"}\n{"content": "b"}\n', "row 2, has content but no text"),
        ("a.jsonl", '{"text": [["a"]]}\n', "row 1, has a list"),
        ("a.jsonl", '{"text": "\\ud83d"}\n', "surrogate"),
        ("a.jsonl", '{"text": "a", "x": ' + "[" * 150 + "]" * 150 + "}", "100 levels"),
        ("a.json", "[" * 100_000, "100 levels"),
        ("a.parquet", "PAR1 and no more", "not a whole Parquet file"),
    ],
    ids=lambda value: value[:30],
)
def test_a_table_that_cannot_be_read_says_why(read, name, content, words):
    with pytest.raises(LunaError, match=words):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "q,n,a\nwhy?,1,so\nhow?,2,\n"), ("a.jsonl", '{"q": "why?", "a": "so"}\n{"q": "how?"}')],
)
def test_several_text_columns_make_one_document(read, name, content):
    assert read(name, content, text_column=["Q", "a"]) == ["why?\nso", "how?"]
    with pytest.raises(LunaError, match="has no column z"):
        read(name, content, text_column="z")


def test_json_fields_keep_their_values(read, kept):
    rows = [
        {"text": "a", "n": 1, "x": 1, "when": "2020-01-02", "mixed": 1, "tags": ["p"], "meta": {"k": [1]}},
        {"text": "b", "n": 2**62 + 1, "x": 0.5, "mixed": "1", "tags": [], "late": True, "big": 10**30, "none": None},
    ]
    read("a.jsonl", "\n".join(map(json.dumps, rows)))  # which also makes each row a block of its own
    found = kept("a.jsonl")
    assert found.pop("mixed") == [1, 1]
    assert json.loads(found.pop("meta")[0]) == {"k": [1]}
    assert found == {
        "text": ["a", "b"],
        "n": [1, 2**62 + 1],
        "x": [1.0, 0.5],
        "when": ["2020-01-02", None],
        "tags": [["p"], []],
        "late": [None, True],
        "big": [None, str(10**30)],
        "none": [None, None],
    }


def test_a_column_that_clashes_is_renamed_and_never_dropped(luna, kept):
    Path("a.csv").write_text('doc_id,Source,text,body,x,X,,input_source,"a ""b""; --"\n1,2,3,4,5,6,7,8,9\n')
    assert kept("a.csv", text_column="body") == {
        "text": ["4"],
        "input_doc_id": [1],
        "Source": [2],
        "input_text": [3],
        "x": [5],
        "X_2": [6],
        "column_7": [7],
        "input_source": [8],
        'a "b"; --': [9],
    }
    assert "kept doc_id as input_doc_id" in luna("build", "c.duckdb", "a.csv").err


def test_parquet_arrow_and_relations_keep_their_types(kept):
    columns = {
        "Content": ["a", " ", "b"],
        "small": pa.array([1, 2, 3], pa.int8()),
        "kind": pa.array(["x", "y", "x"]).dictionary_encode(),
        "nested": [{"k": [1]}, None, {"k": []}],
        "note": pa.array(["p", "q", None], pa.string_view()),
    }
    expected = {
        "text": ["a", "b"],
        "small": [1, 3],
        "kind": ["x", "x"],
        "nested": [{"k": [1]}, {"k": []}],
        "note": ["p", None],
    }
    Path("text=x").mkdir()
    pq.write_table(table := pa.table(columns), "text=x/[1].parquet", row_group_size=2)
    for source in ("text=x", table, duckdb.connect().from_arrow(table)):
        assert kept(source) == expected


def test_a_corpus_can_be_built_from_a_query_on_another(stories, kept):
    assert kept(stories.sql("SELECT doc_id, text[:4] AS text FROM documents LIMIT 2"))["input_doc_id"] == [1, 2]


def test_a_pandas_frame_and_series(kept):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"review": ["a", None, "b"], "stars": [1, 2, 3]})
    assert kept(frame) == {"text": ["a", "b"], "stars": [1, 3]}
    assert kept(None, texts=frame["review"]) == {"text": ["a", "b"]}


def test_files_of_different_kinds_keep_their_order(kept):
    Path("1.csv").write_text("text,n\na,1\n")
    Path("2.txt").write_text("b\n")
    Path("3.jsonl").write_text('{"text": "c", "N": 3}\n')
    assert kept(["1.csv", "2.txt", "3.jsonl", "1.csv"]) == {"text": list("abca"), "n": [1, None, 3, 1]}


def test_the_receipt_accounts_for_every_row(luna):
    Path("a.csv").write_text("Reviews\nid;text\n1;a\n\n2;\nid;text\n3;b\n")
    assert luna("build", "c.duckdb", "a.csv").err.splitlines()[0] == (
        "Read a.csv (CSV with ;, text in text): 6 read, 2 kept, 4 skipped "
        "(1 above the header, 2 empty, 1 repeating the header)"
    )


def test_a_table_with_no_header_is_never_a_row_short(read):
    for name, content, column in [
        ("a.csv", "the cat sat\nthe end, now\n", None),
        ("a.tsv", "1\tthe cat sat\n2\tthe end, now\n", "column_2"),
    ]:
        with pytest.raises(LunaError, match="--no-header"):
            read(name, content)
        assert read(name, content, header=False, text_column=column) == ["the cat sat", "the end, now"]
    assert read("a.csv", "Customer feedback\nI liked it a lot\n") == ["I liked it a lot"]


def test_backslash_escapes_are_named_and_a_real_backslash_is_kept(read):
    with pytest.raises(LunaError, match="line 2, escapes a quote"):
        read("a.csv", 'id,text\n1,"He said \\"hi\\" ok"\n')
    assert read("a.csv", 'id,text\n1,"C:\\"\n') == ["C:\\"]


def test_half_an_emoji_in_json_is_a_bad_byte(read):
    content = '{"text": "\\ud83d\\ude00"}\n{"text": "a \\ud83d", "note": ["\\ude00"]}\n'
    with pytest.raises(LunaError, match=r"line 2, .*--encoding-errors replace"):
        read("a.jsonl", content)
    assert read("a.jsonl", content, encoding_errors="replace") == ["😀", "a \ufffd"]


def test_a_table_or_a_dict_is_never_read_as_its_names(stories):
    table = pa.table({"text": ["the cat"], "n": [1]})
    assert stories.score(table).fetchall() == [(*stories.score("the cat").fetchall()[0], None, 1)]
    assert stories.count(table).fetchall() == stories.count("the cat").fetchall()
    with pytest.raises(LunaError, match="one of its columns"):
        stories.top(stop_words=table)
    with pytest.raises(LunaError, match="values"):
        Corpus.from_texts({"d1": "a b"})
