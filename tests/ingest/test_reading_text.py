"""Plain text, encodings, archives and folders."""

import bz2
import gzip
import io
import lzma
import sys
import textwrap
from pathlib import Path

import pyarrow as pa
import pytest
import samples

from luna_db import Corpus, LunaError
from luna_db.ingest import documents, plain

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a b\rc d\r\ne f\ng h", {}, ["a b", "c d", "e f", "g h"]),
        ("\ufeffLuna naps\nLuna runs\n\ufeffLuna eats\n", {}, ["Luna naps", "Luna runs", "Luna eats"]),
        ("a\x0bb\u2028c\x85d\n", {}, ["a\x0bb\u2028c\x85d"]),
        ("a\nb\n\nc\n", {}, ["a", "b", "c"]),
        ("a\nb\n <|endoftext|> \r\nc\n<|endoftext|>\n", {}, ["a\nb", "c"]),
        ("a <|endoftext|> b\nc", {}, ["a <|endoftext|> b", "c"]),
        ("a\n<|endoftext|>\nb", {"split": "line"}, ["a", "<|endoftext|>", "b"]),
        ("a\nb\n \n\nc\n", {"split": "paragraph"}, ["a\nb", "c"]),
        ("a\n\nb\n", {"split": "file"}, ["a\n\nb"]),
        ("a\n---\nb\n\n--- c\n", {"split": "---"}, ["a", "b\n\n--- c"]),
        ("Well, review\nit again, please\n", {}, ["Well, review", "it again, please"]),
        ("[1] A note\n{braces} too\n", {}, ["[1] A note", "{braces} too"]),
        ("A happy DUCK swam\n", {}, ["A happy DUCK swam"]),
    ],
)
def test_documents_of_plain_text(read, content, options, expected):
    assert read("a.txt", content, **options) == expected


def test_a_separator_is_found_however_late_it_comes(read, monkeypatch):
    monkeypatch.setattr(plain, "_KEPT_BLOCKS", 2)
    assert read("a.txt", "line\n" * 99 + "<|endoftext|>\nend") == ["\n".join(["line"] * 99), "end"]
    assert read("a.txt", "line\n" * 99) == ["line"] * 99
    monkeypatch.setattr(plain, "_SAMPLE_LINES", 2)
    late = "line\n" * 9 + "<|endoftext|>\nend"
    assert len(read("a.txt", late.encode("utf-16"), encoding="utf-16")) == 2
    assert len(read("a.txt.gz", gzip.compress(late.encode()))) == 2


@pytest.mark.parametrize("width", [40, 60, 72, 80, 120])
@pytest.mark.parametrize("number", [2, 5, 60])
def test_hard_wrapped_prose_is_read_by_paragraph(read, story_texts, width, number):
    paragraphs = [textwrap.fill(story, width) for story in story_texts[:number]]
    assert read("book.txt", "\n\n".join(paragraphs)) == paragraphs


@pytest.mark.parametrize("blanks", [[], [1], [7], [3, 20, 21]])
@pytest.mark.parametrize("kind", ["sentences", "paragraphs", "even", "even sentences"])
def test_a_stray_blank_line_does_not_change_the_choice(read, story_texts, kind, blanks):
    lines = {
        "sentences": [sentence + "." for sentence in " ".join(" ".join(story_texts).split()).split(". ")],
        "paragraphs": "\n".join(story_texts).split("\n"),
        "even": [f"customer {number} asked about the state of the order" for number in range(40)],
        "even sentences": [f"Customer {number} asked about the state of the order." for number in range(40)],
    }[kind][:40]
    assert read("a.txt", "".join("\n" * (at in blanks) + line + "\n" for at, line in enumerate(lines))) == lines


def test_bad_bytes_give_the_file_the_line_and_the_remedy(read):
    with pytest.raises(LunaError, match=r"a\.txt, line 31, .*--encoding"):
        read("a.txt", b"ok\r\n" * 30 + b"caf\xe9")
    assert read("a.txt", b"caf\xe9", encoding="cp1252") == ["café"]
    assert read("a.txt", b"caf\xe9", encoding_errors="replace") == ["caf\ufffd"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_encodings_are_named_and_not_guessed(read, encoding):
    content = "hello there\n달".encode(encoding)
    with pytest.raises(LunaError, match=f"--encoding {encoding}"):
        read("a.txt", content)
    assert read("a.txt", content, encoding=encoding) == ["hello there", "달"]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_files_are_read_whole_or_refused(read, luna, suffix):
    lines = [f"line {number}" for number in range(3000)]
    packed = COMPRESSORS[suffix]("".join(f"{line}\n" for line in lines).encode())
    assert read(f"a.txt.{suffix}", packed + packed) == lines + lines
    assert read(f"a.CSV.{suffix}", COMPRESSORS[suffix](b"id,text\n1,hi\n")) == ["hi"]
    Path("half").write_bytes(packed[: len(packed) // 2])
    assert "cut short or damaged" in luna("build", "c.duckdb", "half").error
    assert not Path("c.duckdb").exists()


def test_a_wrong_gzip_checksum_is_refused(read):
    with pytest.raises(LunaError, match="damaged"):
        read("a.gz", gzip.compress(b"hello")[:-8] + bytes(8))


@pytest.mark.parametrize(
    ("name", "start", "body", "options"),
    [
        ("a.txt.gz", "", "x", {}),
        ("a.txt.gz", "", "x\n", {"split": "file"}),
        ("a.csv.gz", 'id,text\n1,"', "x\n", {}),
        ("a.jsonl.gz", '{"text": "', "x", {}),
    ],
)
def test_a_document_past_the_limit_is_refused_before_it_is_all_read(read, monkeypatch, name, start, body, options):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_CHARACTERS", 1000)
    cut_off = gzip.compress((start + body * 2_000_000).encode())[:-20]  # reaching the end would be another error
    with pytest.raises(LunaError, match="more than 1,000 characters"):
        read(name, cut_off, **options)


def test_other_kinds_of_file_are_refused_as_what_they_are(read):
    for name, content, what in [
        ("a.txt", b"%PDF-1.7\n", r"\(PDF\) is cut short"),
        ("a.xlsx", samples.zipped({"[Content_Types].xml": ""}), "main part is missing"),
        ("a.pptx", samples.zipped({"ppt/presentation.xml": ""}), "a slide show"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1", "an old Office file"),
        ("a.7z", b"7z\xbc\xaf", "Unpack it"),
        ("a.bin", b"mmap lm http://kheafield.com/code format version 5", "a model"),
        ("a.pt", samples.zipped({"m/data.pkl": ""}), "a model"),
        ("a.png", b"\x89PNG\r\n", "a picture"),
    ]:
        with pytest.raises(LunaError, match=what):
            read(name, content)


def test_a_folder_is_read_in_a_fixed_order_and_every_file_is_accounted_for(luna):
    for name, content in {"b.txt": "b", "a/z.txt": "z\n\n", "c.txt": "", ".hidden": "no", ".git/x": "no"}.items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text(content)
    Path("in/a/loop").symlink_to(Path("in").absolute())
    Path("in/cover.png").write_bytes(b"\x89PNG\r\n")
    luna("build", "in/c.duckdb", "in")
    receipt = luna("build", "in/c.duckdb", "in", "--force").err
    assert luna("sql", "in/c.duckdb", "FROM documents", "--format", "json").rows == [
        (1, "z", "in/a/z.txt"),
        (2, "b", "in/b.txt"),
    ]
    for line in [
        "Read in/a/z.txt (text, a document a line): 2 read, 1 kept, 1 skipped (1 empty)",
        "Read in/c.txt (text, a document a line): 0 read, 0 kept, 0 skipped",
        "Passed over in/.git: hidden",
        "Passed over in/c.duckdb: the database itself",
        "Passed over in/cover.png: a picture or a recording",
    ]:
        assert line in receipt.splitlines()


def test_a_name_means_that_file():
    Path("text=x").mkdir()
    for name in ("[1].txt", "1.txt", "*.txt", "text=x/a.txt"):
        Path(name).write_text(f"in {name}")
    corpus = Corpus.build(None, ["[1].txt", "*.txt", "text=x"])
    assert corpus.sql("SELECT * EXCLUDE (doc_id) FROM documents").fetchall() == [
        (f"in {name}", name) for name in ("[1].txt", "*.txt", "text=x/a.txt")
    ]


@pytest.mark.parametrize(
    "content", [b"a\nb\n", b'{"text": "a"}\n{"text": "b"}\n', b"id,text\n1,a\n2,b\n", gzip.compress(b"a\nb")]
)
def test_standard_input(luna, monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert luna("build", "c.duckdb", "-").status == 0
    found = luna("sql", "c.duckdb", "SELECT text, source FROM documents", "--format", "json")
    assert found.rows == [("a", "stdin"), ("b", "stdin")]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"split": "lines"}, "no line of the input is lines"),
        ({"text_column": "body"}, "--text-column is for tables"),
        ({"encoding": "klingon"}, "not a text encoding"),
    ],
)
def test_an_option_that_cannot_apply_is_an_error(read, options, words):
    with pytest.raises(LunaError, match=words):
        read("a.txt", "a\nb\n", **options)


def test_strings_from_python():
    corpus = Corpus.from_texts(iter(["a\r\nb ", None, float("nan"), "", "c"]))
    assert corpus.sql("FROM documents").fetchall() == [(1, "a\nb", None), (2, "c", None)]
    assert corpus.receipt.inputs[0].skipped == {"empty": 3}
    for texts, words in [([1], "must be a string"), (["\ud800"], "surrogate"), ([], "no documents")]:
        with pytest.raises(LunaError, match=words):
            Corpus.from_texts(texts)


def test_the_receipt_doubts_lines_that_may_not_be_documents(luna, story_texts):
    Path("inline.txt").write_text("one.<|endoftext|>two.<|endoftext|>")
    Path("book.txt").write_text("\n".join(textwrap.fill(story, 70, initial_indent="   ") for story in story_texts))
    receipt = luna("build", "c.duckdb", "inline.txt", "book.txt").err
    assert "line of its own" in receipt
    assert "--split file" in receipt
