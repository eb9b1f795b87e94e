"""Printed tables and output files: text stays text."""

import csv
import io
import json
from datetime import datetime
from pathlib import Path

import duckdb
import openpyxl
import pytest
from python_calamine import CalamineWorkbook
from rich.cells import cell_len

from luna_db import Corpus
from luna_db.cli import output, table

NASTY = ["\x1b[2J\x1b]0;x\x07", "[bold]x[/nope]", "\x9b31m", "\u202eevil", "=1+1", "@SUM(A1)", "-2+3", "+1+x", "a\0b"]


@pytest.fixture
def nasty():
    Corpus.from_texts(NASTY, path="n.duckdb", unit="whitespace").close()
    return "n.duckdb"


def test_bars_are_in_proportion_and_korean_lines_up(luna):
    Corpus.from_texts(["고양이 고양이 cat 고양이 고양이 cat 달"], path="k.duckdb").close()
    lines = luna("top", "k.duckdb").out.splitlines()
    assert [line.count("█") for line in lines[2:]] == [20, 10, 5]
    assert len({cell_len(line) for line in lines}) == 1


def test_whitespace_tokens_and_the_end_are_visible(luna):
    Corpus.from_texts(["a a\na\ta\u00a0a"], path="c.duckdb", unit="char").close()
    lines = luna("next", "c.duckdb", "a").out.splitlines()
    assert [line.split()[0] for line in lines[2:]] == ["⇥", "↵", "␣", "\\xa0", "⟨end⟩"]


def test_long_text_wraps_to_the_terminal_and_loses_nothing():
    text = "고양이 sat on the mat " * 9 + "x" * 70
    lines = list(table.lines(["text", "count"], [(text, 5)], 50, {}))
    assert max(map(cell_len, lines)) <= 50
    assert "".join("".join(lines[2:]).split()).replace("█", "").replace("5", "") == "".join(text.split())


def test_corpus_text_is_inert_in_a_table_and_in_an_error(luna, nasty):
    printed = luna("top", nasty).out + luna("sql", nasty, "SELECT text::INTEGER FROM documents").err
    assert printed.replace("\n", "").isprintable()
    assert "[bold]x[/nope]" in printed
    assert "\\x1b[2J" in printed


def test_csv_guards_formulas_but_not_numbers(luna, nasty):
    query = "SELECT text AS \"=name\", -doc_id AS number, '-' AS dash FROM documents"
    header, *rows = csv.reader(io.StringIO(luna("sql", nasty, query, "--format", "csv").out))
    assert header == ["'=name", "number", "dash"]
    assert rows == [["'" * (text[0] in "=@-+") + text, f"-{n}", "-"] for n, text in enumerate(NASTY, 1)]


def test_json_and_parquet_are_exact(luna, nasty):
    query = "SELECT text, sum(9007199254740993) AS big FROM documents GROUP BY doc_id, text ORDER BY doc_id"
    expected = [(text, 9007199254740993) for text in NASTY]
    printed = luna("sql", nasty, query, "--format", "json")
    assert printed.rows == expected
    assert "".join(printed.out.split()).isprintable()
    assert luna("sql", nasty, query, "--output", "out.parquet").out == ""
    assert duckdb.connect().sql("FROM 'out.parquet'").fetchall() == expected


def test_json_has_null_for_what_is_not_finite(luna, nasty):
    query = "SELECT 'inf'::DOUBLE AS a, ['nan'::DOUBLE, '-inf'::DOUBLE] AS b, 'NaN \"Infinity\"' AS c"
    assert luna("sql", nasty, query, "--format", "json").rows == [(None, [None, None], 'NaN "Infinity"')]


def test_the_output_files_name_gives_its_format(luna, nasty):
    for name in ("a.csv", "a.json", "a.tsv", "a.csv"):
        assert luna("count", nasty, "x", "--output", name).status == 0
    assert Path("a.csv").read_text() == "phrase,count,per_million\nx,0,0.0\n"
    assert Path("a.tsv").read_text() == "phrase\tcount\tper_million\nx\t0\t0.0\n"
    assert json.loads(Path("a.json").read_text()) == [{"phrase": "x", "count": 0, "per_million": 0.0}]
    assert "--format" in luna("count", nasty, "x", "--output", "a.docx").error


def test_json_lines_and_workbooks_hold_text_exactly_and_never_a_formula(luna, nasty):
    texts = [*NASTY, "<r><t>x</t></r>", "_x0041_", " 007 ", "http://a.org", "{=1}", "a\r\nb\u2028"]
    Path("t.json").write_text(json.dumps([{"=name": text} for text in texts]))
    for name in ("a.jsonl", "a.xlsx"):
        assert luna("sql", nasty, "FROM 't.json'", "--output", name).status == 0
    assert [json.loads(line) for line in Path("a.jsonl").read_text().splitlines()] == [
        {"=name": text} for text in texts
    ]
    assert CalamineWorkbook.from_path("a.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python() == [
        [text] for text in ["=name", *texts]
    ]
    assert {cell.data_type for (cell,) in openpyxl.load_workbook("a.xlsx").active.rows} == {"s"}


def test_a_workbook_has_typed_cells_unless_they_would_change_a_value(luna, nasty):
    query = "SELECT 1, 0.5::DOUBLE, true, DATE '2020-01-02', NULL, 9007199254740993, DATE '1789-04-30', '-inf'::DOUBLE"
    luna("sql", nasty, query, "--output", "a.xlsx")
    assert list(openpyxl.load_workbook("a.xlsx").active.values)[1] == (
        *(1, 0.5, True, datetime(2020, 1, 2), None),
        *("9007199254740993", "1789-04-30", "-inf"),
    )
    assert "32,767" in luna("sql", nasty, "SELECT repeat('a', 32768)", "--output", "b.xlsx").error
    assert not Path("b.xlsx").exists()


def test_a_failed_answer_leaves_the_old_output_alone(luna, nasty):
    Path("a.csv").write_text("old")
    assert luna("sql", nasty, "SELECT text::INTEGER FROM documents", "--output", "a.csv").error
    assert Path("a.csv").read_text() == "old"


def test_output_never_overwrites_a_database_or_an_input(luna, nasty):
    Path("in.csv").write_text("text\nhello\n")
    Path("list.csv").write_text("word\nhello\n")
    Corpus.build("c.duckdb", "in.csv").close()
    Path("link.csv").symlink_to("c.duckdb")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for target in ("c.duckdb", "link.csv", "c.duckdb.wal", nasty, "in.csv", Path("in.csv").absolute(), "list.csv"):
        assert "destroy" in luna("sql", "c.duckdb", "FROM 'list.csv'", "--format", "csv", "--output", target).error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_wide_table_wraps_its_headings_and_never_its_numbers(stories):
    answer = stories.sparsity(texts=["Once upon a zebra crossing"])
    lines = list(table.lines(answer.columns, answer.fetchall(), 80, {}))
    assert max(map(cell_len, lines)) <= 80
    assert [len(line.split()) for line in lines[-5:]] == [8] * 5


@pytest.mark.parametrize("rows", [0, 3, 4, 5, 8, 11])
def test_a_table_longer_than_a_page_prints_every_row_in_order(luna, stories, monkeypatch, rows):
    monkeypatch.setattr(output, "_PAGE", 4)
    printed = luna("sql", stories.path, f"SELECT range AS rowid, 'x' || range FROM range({rows}) ORDER BY 1 DESC")
    assert [line.split() for line in printed.out.splitlines()[2:]] == [[f"{n}", f"x{n}"] for n in range(rows)][::-1]
