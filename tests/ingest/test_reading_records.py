"""Chats, nested rows, workbooks and tables of metadata."""

import json
from datetime import date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import samples

from luna_db import Corpus, LunaError

CHAT = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "yo"}]
NESTED = {"data": [{"title": "t", "qas": [{"q": "why?", "id": 1}, {"q": "how?", "id": 2}]}], "id": "all", "tags": []}


def lines(*records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    "record",
    [
        {"messages": CHAT},
        {"id": 1, "prompt": "say hi", "chosen": CHAT},
        {"conversations": [{"from": "human", "value": "hi"}, {"from": "gpt", "value": "yo"}]},
        {"id": 1, "turns": ["hi", "yo"]},
        {"text": ["hi", "yo"]},
        {"data": [{"id": 1, "messages": CHAT}]},
        {"conversations": [{"id": 1, "messages": CHAT}]},
    ],
)
def test_a_chat_is_one_document_in_json_and_parquet(read, record):
    assert read("a.jsonl", lines(record)) == ["hi\nyo"]
    pq.write_table(pa.Table.from_pylist([record]), parquet := pa.BufferOutputStream())
    assert read("a.parquet", parquet.getvalue().to_pybytes()) == ["hi\nyo"]


def test_a_chat_keeps_its_messages_and_counts_only_their_words(kept, save):
    parts = [{"type": "image_url", "image_url": {"url": "x"}}, {"type": "text", "text": "see"}]
    messages = [{"role": "user", "content": parts}, {"role": "assistant", "content": None, "tool_calls": [1]}, *CHAT]
    found = kept(save("a.jsonl", lines({"messages": messages}, {"messages": []})))
    assert found["text"] == ["see\nhi\nyo"]
    assert json.loads(found["messages"][0]) == messages
    assert kept("a.jsonl", text_column="messages.content")["text"] == ["see", "hi", "yo"]
    with pytest.raises(LunaError, match=r"Give --text-column messages\.content\."):
        kept("a.jsonl", text_column="messages.content.text")
    assert kept(pa.Table.from_pylist([{"messages": CHAT}])) == {"text": ["hi\nyo"], "messages": [CHAT]}
    assert kept(save("a.jsonl", lines({"messages": CHAT})), text_column="messages.content") == {
        "text": ["hi", "yo"],
        "role": ["user", "assistant"],
    }


def test_rows_under_a_key_need_no_option(kept, save):
    wrapped = {"version": 1, "note": "two rows", "data": [{"text": "a"}, {"text": "b", "n": 2}]}
    assert kept(save("a.json", json.dumps(wrapped, indent=1))) == {
        "text": ["a", "b"],
        "version": [1, 1],
        "note": ["two rows"] * 2,
        "n": [None, 2],
    }


def test_a_path_makes_a_row_of_each_item_on_the_way(luna, kept, save):
    expected = {"text": ["why?", "how?"], "id": ["all", "all"], "title": ["t", "t"], "data_qas_id": [1, 2]}
    assert kept(save("a.json", lines(NESTED)), text_column="data.qas.q") == expected
    assert kept(pa.Table.from_pylist([NESTED]), text_column="Data.qas.q") == expected
    assert kept("a.json", text_column=["data.title", "data.qas.q"])["text"] == ["t\nwhy?", "t\nhow?"]
    assert "tags lies outside the rows" in luna("build", "c.duckdb", "a.json", "--text-column", "data.qas.q").err
    assert kept(save("b.json", '{"a.b": "flat", "a": {"b": "deep"}}'), text_column="a.b")["text"] == ["flat"]


@pytest.mark.parametrize(
    ("content", "column", "words"),
    [
        (lines(NESTED), None, "no text column. Its columns are data.title, data.qas.q, "),
        (lines(NESTED), "data.qas.x", "has no column data.qas.x"),
        (lines(NESTED), "data", "has a list .* a path such as data.title"),
        (lines({"train": [{"text": "a"}], "test": [{"text": "b"}]}), None, "several places: train.text, test.text"),
        (lines({"train": [{"text": "a"}], "test": [{"text": "b"}]}), ["train.text", "test.text"], "two lists"),
        (lines({"chosen": CHAT, "rejected": CHAT}), None, "several places: chosen, rejected"),
        (lines(*[{"question": "Why so?", "answers": [{"text": "a"}]}] * 2), None, "no text column"),
        (lines({"messages": CHAT}, {"conversations": CHAT}), "", "has conversations but no messages|several|row"),
    ],
)
def test_nested_text_is_never_a_guess_between_two(read, content, column, words):
    with pytest.raises(LunaError, match=words):
        read("a.json", content, text_column=column or None)


@pytest.mark.parametrize("number", ["1.10", "1e3", "-0.0", "12345678901234567890.50"])
def test_a_number_that_is_the_text_keeps_its_spelling(read, number):
    assert read("a.jsonl", f'{{"text": {number}}}') == [number]


ROWS = [["id", "Review", "price", "day"], [1, "good", 1.234, date(2020, 1, 2)], [2, 1984, 10, date(1999, 12, 31)]]


@pytest.mark.parametrize("name", ["a.xlsx", "a.ods"])
def test_a_workbook_is_a_table(kept, save, name):
    rows = [["Film reviews"], [""], *ROWS]
    assert repr(kept(save(name, samples.ods(rows) if name == "a.ods" else samples.xlsx({"S": rows})))) == repr(
        {"text": ["good", "1984"], "id": [1, 2], "price": [1.234, 10.0], "day": [date(2020, 1, 2), date(1999, 12, 31)]}
    )


def test_typed_and_typed_in_cells_of_a_workbook_make_one_column(kept, save):
    rows = [
        ["text", "n", "when", "code"],
        ['"a,\nb', 1, datetime(2020, 1, 2, 3, 4), "007"],
        ["c", "1,234.5", "15 March 2021", 8],
        ["d", "#N/A", "n/a", None],
    ]
    assert kept(save("a.xlsx", samples.xlsx({"S": rows}))) == {
        "text": ['"a,\nb', "c", "d"],
        "n": [1, 1234.5, None],
        "when": [datetime(2020, 1, 2, 3, 4), datetime(2021, 3, 15), None],
        "code": ["007", "8", None],
    }


def test_every_sheet_is_read_or_accounted_for(luna, kept, save):
    sheets = {"Notes": [["About"], ["x"]], "A": [["text"], ["a"]], "Old": [["text"], ["no"]], "B": [["text"], ["b"]]}
    assert kept(save("a.xlsx", samples.xlsx(sheets, hidden=["Old"]))) == {"text": ["a", "b"], "sheet": ["A", "B"]}
    receipt = luna("build", "c.duckdb", "a.xlsx").err
    assert "its sheet Notes" in receipt
    assert "its sheet Old, which is hidden" in receipt
    with pytest.raises(LunaError, match=r"sheets A, B, and none has a text column"):
        kept(save("a.xlsx", samples.xlsx({"A": [["x"], ["a"]], "B": [["y"], ["b"]]})))


def test_a_folder_of_every_format_joins_its_sheet_in_one_command(luna, save):
    files = samples.every_document(["A fox ran."]) | {
        "a.txt": samples.gutenberg("A fox ran."),
        "a.jsonl": lines({"messages": [{"role": "user", "content": "A fox ran."}]}),
        "a.xlsx": samples.xlsx({"S": [["text"], ["A fox"], ["a fox"]]}),
        "a.ods": samples.ods([["text"], ["A fox"]]),
        "a.zip": samples.zipped({"inside.txt": "A fox"}),
        "a.tar": samples.tarred({"stray.txt": "A fox"}),
    }
    for name, content in files.items():
        save(f"in/{name}", content)
    described = [*list(files)[:-2], "inside.txt", "gone.txt"]
    rows = [[name, "prose" if number < 9 else "other", "15/01/2023", "Sheet"] for number, name in enumerate(described)]
    save("in/about.xlsx", samples.xlsx({"S": [["File", "genre", "seen", "author"], *rows]}))
    receipt = luna("build", "c.duckdb", "in", "--metadata", "in/about.xlsx").err
    assert "1 row of in/about.xlsx found no file: gone.txt" in receipt
    assert "1 file found no row in in/about.xlsx: in/a.tar/stray.txt" in receipt
    assert "seen DATE" in receipt

    def by(column):
        return [row[1:3] for row in luna("count", "c.duckdb", "fox", "--by", column, "--format", "json").rows]

    assert by("genre") == [("other", 5), ("prose", 9), (None, 1)]
    assert by("seen") == [("2023-01-15", 14), (None, 1)]
    assert by("author") == [("Sheet", 14), (None, 1)]
    assert by("input_author") == [("A. Writer", 6), (None, 9)]
    assert "destroy" in luna("top", "c.duckdb", "--output", "in/about.xlsx").error


@pytest.mark.parametrize("key", ["é.txt", "e\u0301", " É.TXT", "sub\\é.txt", "./in/sub/é.txt"])
def test_a_row_may_name_its_file_in_any_usual_way(kept, save, key):
    save("in/sub/é.txt", "a")
    found = kept("in", metadata=save("m.csv", f"year;which\n1850;{key}\n"))
    assert found["year"] == [1850]


@pytest.mark.parametrize(
    ("sheet", "words"),
    [
        ("file,n\nb.txt,1\n", "no column of m.csv names an input file"),
        ("file,n\nx/a.txt,1\nx/a.txt,2\n", "2 rows for in/x/a.txt"),
        ("file,n\na.txt,1\n", "fits both in/x/a.txt and in/y/a.txt"),
        ("", "takes a table"),
    ],
)
def test_metadata_that_does_not_pair_up_is_an_error(kept, save, sheet, words):
    save("in/x/a.txt", "a")
    save("in/y/a.txt", "b")
    with pytest.raises(LunaError, match=words):
        kept("in", metadata=save("m.csv", sheet))


def test_numbers_that_match_numbered_files_by_chance_are_not_the_key(kept, save):
    for number in "123":
        save(f"in/{number}.txt", number)
    assert kept("in", metadata=save("m.csv", "no,essay\n1,3.txt\n2,1.txt\n3,2.tx\n"))["no"] == [2, None, 1]
    assert kept("in", metadata=save("m.csv", "grade,file\n2,1\n3,2\n1,3\n"))["grade"] == [2, 3, 1]
    with pytest.raises(LunaError, match="both grade and student"):
        kept("in", metadata=save("m.csv", "grade,student\n2,1\n3,2\n1,3\n"))


def test_add_takes_metadata_and_a_frame_serves_as_one(save):
    sheet = pa.table({"file": ["a", "b"], "year": [1850, 1900]})
    with Corpus.build("c.duckdb", save("a.txt", "a"), metadata=sheet) as corpus:
        assert corpus.add(save("b.txt", "b"), metadata=sheet).hints == []
        assert corpus.sql("SELECT text, year FROM documents").fetchall() == [("a", 1850), ("b", 1900)]
