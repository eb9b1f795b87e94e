"""A column's type follows from its values, however they are spelled, and is never a guess."""

import csv
import io
import json
import os
import random
import subprocess
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from luna_db import Corpus, LunaError


def table(cells, name="x", delimiter=","):
    writer = csv.writer(buffer := io.StringIO(), delimiter=delimiter)
    writer.writerows([["text", name], *([f"{name} {cell} {number}", cell] for number, cell in enumerate(cells))])
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-20", ""], [1, -20, None]),
        (["9.99", "10", "10.50", "100.25", "n/a"], [9.99, 10.0, 10.5, 100.25, None]),
        (["1850.0", " 950 ", "NA", "#N/A", "-"], [1850, 950, None, None, None]),
        (["1e3", "2.5E-2", "−4", "+.5", "inf"], [1000.0, 0.025, -4.0, 0.5, float("inf")]),
        (["1,234.50", "1 000", "12,34,567", "1'000"], [1234.5, 1000.0, 1234567.0, 1000.0]),
        (["(1,250.5)", "2.5-"], [-1250.5, -2.5]),
        (["1.234,5", "2,5"], [1234.5, 2.5]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["9007199254740993", "1"], [2**53 + 1, 1]),
        (["TRUE", "false", ""], [True, False, None]),
        (["01/03/2024", "15/01/2023"], [date(2024, 3, 1), date(2023, 1, 15)]),
        (["01/03/2024", "1/15/2023", "null"], [date(2024, 1, 3), date(2023, 1, 15), None]),
        (
            ["March 1st, 2024", "2 Sept. 2020", "Mon, 4-Jan-2021"],
            [date(2024, 3, 1), date(2020, 9, 2), date(2021, 1, 4)],
        ),
        (["2020/1/2", "2020年1月3日", "2020-01-04 00:00:00"], [date(2020, 1, day) for day in (2, 3, 4)]),
        (
            ["2020-01-02T03:04:05+05:30", "1/15/2023 3:04 PM"],
            [datetime(2020, 1, 1, 21, 34, 5), datetime(2023, 1, 15, 15, 4)],
        ),
        (["9:05", "1:02:03 pm"], [time(9, 5), time(13, 2, 3)]),
    ],
)
def test_cells_become_values(kept, save, cells, values):
    assert repr(kept(save("a.csv", table(cells)))["x"]) == repr(values)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "8"],
        ["1.1", "1.10", "1.2"],
        ["12345678901234567890123", "1"],
        ["+4930123456", "+4930654321"],
        ["yes", "NA", "NULL"],
        ["1,234", "5"],
        ["1.234", "987"],
        ["01/03/2024", "02/04/2024"],
        ["15/01/2023", "01/15/2023"],
        ["15/01/23"],
        ["31/02/2020"],
    ],
)
def test_what_is_a_code_or_ambiguous_stays_as_it_was_typed(kept, save, cells):
    assert kept(save("a.csv", table(cells)))["x"] == cells


def test_a_point_between_semicolons_may_be_a_thousand(kept, save):
    assert kept(save("a.csv", table(["1.234", "2.500"], delimiter=";")))["x"] == ["1.234", "2.500"]


@pytest.mark.parametrize("seed", range(3))
def test_any_spelling_of_the_same_values_gives_the_same_column(kept, save, seed):
    rng = random.Random(seed)
    numbers = [rng.randrange(-(10**9), 10**9) / 4 for _ in range(40)]
    moments = [datetime(1800, 1, 1) + timedelta(minutes=rng.randrange(10**8)) for _ in range(40)]
    days = [moment.date() for moment in moments]

    def zoned(moment):
        return moment.replace(tzinfo=UTC).astimezone(timezone(timedelta(minutes=30 * rng.randint(-20, 20))))

    spelled = [
        *((numbers, [format(n, spec) for n in numbers]) for spec in ("", ".2f", ",.2f", ".14e", "+.3f")),
        *(
            (numbers, [f"{n:,.2f}".translate(str.maketrans(",.", marks)) for n in numbers])
            for marks in (".,", " ,", "'.")
        ),
        *(
            (days, [format(day, spec) for day in days])
            for spec in ("%d/%m/%Y", "%m-%d-%Y", "%d.%m.%Y", "%A, %B %d, %Y")
        ),
        *((moments, [format(one, spec) for one in moments]) for spec in ("%m/%d/%Y %I:%M %p", "%d %b %Y, %H:%M UTC")),
        (moments, [zoned(moment).isoformat() for moment in moments]),
        (moments, [format(zoned(moment), "%a, %d %b %Y %H:%M:%S %z") for moment in moments]),
    ]
    rows = [
        ["text", *(f"c{n}" for n in range(len(spelled)))],
        *zip("a" * 40, *(cells for _, cells in spelled), strict=True),
    ]
    csv.writer(buffer := io.StringIO()).writerows(rows)
    assert list(kept(save("a.csv", buffer.getvalue())).values())[1:] == [values for values, _ in spelled]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["01/03/2024", "2/4/68"], "dmy", [date(2024, 3, 1), date(2068, 4, 2)]),
        (["01/03/2024", "2/4/69"], "mdy", [date(2024, 1, 3), date(1969, 2, 4)]),
        (["1,234", "5"], "decimal-comma", [1.234, 5]),
        (["1,234", "5"], "decimal-point", [1234, 5]),
        (["1.1", "1.10"], "decimal-point", [1.1, 1.1]),
        (["$1,250", "-$2.5", "7 %", "007"], "decimal-point", [1250, -2.5, 7, 7]),
        (["1", "n/a"], "text", ["1", "n/a"]),
    ],
)
def test_column_type_settles_a_column(kept, save, cells, kind, values):
    assert kept(save("a.csv", table(cells)), column_type=f"X={kind}")["x"] == values
    quoted = "\n".join(json.dumps({"text": "a", "x": cell}) for cell in cells)
    assert kept(save("a.jsonl", quoted), column_type={"x": kind})["x"] == values


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("x=mdy", "cannot read '15/01/2023'"),
        ("y=dmy", "no input has that column"),
        ("x=date", "Choose one of"),
        ("x", "NAME=TYPE"),
    ],
)
def test_a_column_type_that_cannot_apply_is_an_error(kept, save, option, words):
    with pytest.raises(LunaError, match=words):
        kept(save("a.csv", table(["15/01/2023"])), column_type=option)


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ([1850, "2020"], [1850, 2020]),
        (["2.5", 1.1, 1.125], [2.5, 1.1, 1.125]),
        ([1850, "2020", "unknown"], ["1850", "2020", "unknown"]),
        (["1850", "2020"], ["1850", "2020"]),
        ([float("nan"), 2.5], [None, 2.5]),
        ([True, "maybe"], ["true", "maybe"]),
    ],
)
def test_json_strings_are_text_unless_they_stand_among_numbers(kept, read, given, stored):
    read("a.jsonl", "\n".join(json.dumps({"text": "a", "x": value}) for value in given))
    assert kept("a.jsonl")["x"] == stored


def test_remove_by_date_takes_the_earlier_documents(luna, save):
    save("a.csv", table(["01/03/2024", "15/01/2023", "02/12/2025", "28/02/2020"], "date"))
    assert "columns    date DATE" in luna("build", "c.duckdb", "a.csv").err
    assert "Removed 2 documents" in luna("remove", "c.duckdb", "--where", "date < '2024-01-01'").err
    assert luna("sql", "c.duckdb", "SELECT year(date) FROM documents", "--format", "json").rows == [(2024,), (2025,)]


def test_add_keeps_a_columns_type_and_its_spelling(save):
    with Corpus.build(
        "c.duckdb", [save("a.csv", table(["1850", "950"], "year")), save("b.csv", table(["1/15/2023"]))]
    ) as corpus:
        receipt = corpus.add([save("a.csv", table(["n/a"], "Year")), save("b.csv", table(["01/03/2024"]))])
        assert receipt.columns == {"year": "BIGINT", "x": "DATE"}
        corpus.add(save("a.jsonl", '{"text": "new", "year": "2020", "x": "2020-01-02"}'))
        assert corpus.sql("SELECT year, x FROM documents WHERE doc_id > 3").fetchall() == [
            (None, None),
            (None, date(2024, 1, 3)),
            (2020, date(2020, 1, 2)),
        ]
        for cell, name in [("unknown", "year"), ("2.5", "year"), ("007", "year"), ("1/15/2020 9:00", "x"), ("5", "x")]:
            with pytest.raises(LunaError, match=f"{name} is .*'{cell}' does not fit.*--column-type {name}="):
                corpus.add(save("a.csv", table([cell], name)))
        widened = corpus.add(save("a.csv", table(["2.5"], "year")), column_type="year=decimal-point")
        assert widened.columns["year"] == "DOUBLE"


def test_add_does_not_guess_what_no_earlier_value_settles(save):
    with Corpus.build("c.duckdb", save("a.csv", table(["2020-01-02"]))) as corpus:
        with pytest.raises(LunaError, match=r"01/03/2024.*x=dmy or mdy"):
            corpus.add(save("a.csv", table(["01/03/2024"])))
        assert corpus.add("a.csv", column_type="x=dmy").columns == {"x": "DATE"}


def test_a_column_that_was_spelled_both_ways_settles_nothing(save):
    with Corpus.build("c.duckdb", save("a.csv", table(["15/01/2020"]))) as corpus:
        assert corpus.receipt.spellings == {"x": "dmy"}
        corpus.add(save("a.csv", table(["03/25/2020"])))
        with pytest.raises(LunaError, match="two ways"):
            corpus.add(save("a.csv", table(["03/04/2020"])))


def test_a_text_column_stays_text_until_add_settles_it(save):
    with Corpus.build("c.duckdb", save("a.csv", table(["01/03/2024"]))) as corpus:
        assert corpus.add(save("a.csv", table(["15/01/2023"]))).columns == {"x": "VARCHAR"}
        corpus.add(save("a.csv", table(["02/04/2024"])), column_type="x=dmy")
        assert corpus.sql("SELECT month(x) FROM documents").fetchall() == [(3,), (1,), (4,)]


def test_any_type_of_column_opens_in_the_oldest_client_with_its_values():
    instant = pa.timestamp("ns", "Asia/Seoul")
    columns = {
        "text": ["a"],
        "whole": pa.array([10**18], instant),
        "fine": pa.array([10**18 + 1], instant),
        "nested": pa.array(
            [[{"at": 10**18, "none": None}]], pa.list_(pa.struct([("at", instant), ("none", pa.null())]))
        ),
        "mapped": pa.array([[("k", 10**18)]], pa.map_(pa.string(), instant)),
        "clock": pa.array([1], pa.time64("ns")),
        "wide": pa.array([Decimal(10**50)], pa.decimal256(60, 0)),
    }
    pq.write_table(pa.table(columns), "a.parquet")
    query = "SELECT epoch_ns(whole), epoch_ns(fine), epoch_ns(nested[1].at), epoch_ns(mapped['k']), wide FROM documents"
    expected = [(10**18, 10**18 + 1, 10**18, 10**18, str(10**50))]
    with Corpus.build("c.duckdb", "a.parquet", order=1) as corpus:
        corpus.add(Corpus.from_texts("b").sql("SELECT 'b' AS text, 1::VARIANT AS v, 'POINT(1 2)'::GEOMETRY AS g"))
        assert corpus.sql(query).fetchall()[:1] == expected
        assert "TIMESTAMPTZ_NS" not in str(corpus.receipt.columns)
    if python := os.environ.get("LUNA_OLD_DUCKDB_PYTHON"):
        script = f"import duckdb; print(duckdb.connect('c.duckdb', True).execute({query!r}).fetchall()[:1])"
        done = subprocess.run([python, "-c", script], capture_output=True, text=True)
        assert done.stdout == f"{expected}\n", done.stderr
