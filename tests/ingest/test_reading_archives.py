"""Archives read as folders, and compressed files are read whole or not at all."""

import bz2
import gzip
import io
import lzma
import tarfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import samples

from luna_db import Corpus, LunaError
from luna_db.ingest.compression import zstd

MEMBERS = {
    "b.txt": "b",
    "a.txt": "a2",
    "a/z.csv.gz": gzip.compress(b"text\na1"),
    "c.zip": samples.zipped({"c.docx": samples.docx(["c"])}),
    ".git/x": "no",
    "__MACOSX/._b.txt": "no",
    "cover.png": b"\x89PNG\r\n",
}


@pytest.mark.parametrize("name", ["in.zip", "in.tar", "in.tgz", "in.tar.xz", "in"])
def test_an_archive_reads_as_its_folder_does(save, name):
    packing = {"in.tgz": "gz", "in.tar.xz": "xz"}.get(name, "")
    if name == "in":
        for member, content in MEMBERS.items():
            save(f"in/{member}", content)
    else:
        save(name, samples.zipped(MEMBERS) if name == "in.zip" else samples.tarred(MEMBERS, packing))
    corpus = Corpus.build(None, name)
    assert corpus.sql("SELECT text, source FROM documents").fetchall() == [
        (text, f"{name}/{path}")
        for text, path in [("a1", "a/z.csv.gz"), ("a2", "a.txt"), ("b", "b.txt"), ("c", "c.zip/c.docx")]
    ]
    assert sum(bool(account.passed_over) for account in corpus.receipt.inputs) == 3


def test_an_archives_names_and_links_reach_nothing_outside_it(kept, save):
    save("secret.txt", "secret")
    packed = io.BytesIO(samples.tarred({"../../out.txt": "a", "/abs.txt": "b"}))
    with tarfile.open(fileobj=packed, mode="a") as archive:
        link = tarfile.TarInfo("link.txt")
        link.type, link.linkname = tarfile.SYMTYPE, str(Path("secret.txt").absolute())
        archive.addfile(link)
    assert kept(save("in.tar", packed.getvalue()))["text"] == ["b", "a"]
    assert sorted(path.name for path in Path().iterdir()) == ["in.tar", "secret.txt"]


def test_archives_nest_only_so_deep(kept, save):
    packed = "a"
    for depth in range(4):
        packed = samples.zipped({"a": packed})
        if depth == 2:
            assert kept(save("in.zip", packed))["text"] == ["a"]
    with pytest.raises(LunaError, match="3 archives deep"):
        kept(save("in.zip", packed))


@pytest.mark.parametrize("padding", [0, 4, 300_000])
@pytest.mark.parametrize("compress", [lzma.compress, bz2.compress, zstd.compress, gzip.compress])
def test_every_stream_is_read_whatever_the_padding(read, compress, padding):
    assert read("a.txt", compress(b"a\n") + bytes(padding) + compress(b"b\n") + bytes(padding)) == ["a", "b"]


@pytest.mark.parametrize("at", [0, 1, 5, 20])
@pytest.mark.parametrize("compress", [lzma.compress, bz2.compress])
def test_a_damaged_second_stream_is_an_error(read, compress, at):
    second = bytearray(compress(b"b\n"))
    second[at] ^= 0x55
    with pytest.raises(LunaError, match="damaged"):
        read("a.txt", compress(b"a\n") + second)


def test_zstd_with_the_longest_window_is_read(read):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    packed = packer.compress(b"a\nb\n") + packer.flush()
    with pytest.raises(zstd.ZstdError, match="memory"):
        zstd.decompress(packed)
    assert read("a.txt.zst", packed) == ["a", "b"]


@pytest.mark.parametrize(("suffix", "compress"), [("zst", zstd.compress), ("gz", gzip.compress)])
def test_a_compressed_parquet_file_is_read(read, suffix, compress):
    pq.write_table(pa.table({"text": ["a", "b"]}), plain := io.BytesIO())
    assert read(f"a.parquet.{suffix}", compress(plain.getvalue())) == ["a", "b"]
