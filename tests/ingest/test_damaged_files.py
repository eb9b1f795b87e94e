"""A damaged or hostile file gives a clear error or the right answer, within bounds, and harms no database."""

import gzip
import http.server
import random
import threading
import zlib
from contextlib import closing
from pathlib import Path

import pytest
import samples

from luna_db import Corpus, LunaError
from luna_db.ingest import isolation
from luna_db.ingest.options import ReadOptions
from luna_db.ingest.reader import Reader

PARAGRAPHS = [f"The fox number {number} ran over the hill." for number in range(20)]
ROWS = [["text", "n"], *([text, number] for number, text in enumerate(PARAGRAPHS))]
MEMBERS = {f"{number}.txt": text for number, text in enumerate(PARAGRAPHS[:4])}
FILES = samples.every_document(PARAGRAPHS) | {
    "a.xlsx": samples.xlsx({"S": ROWS}),
    "a.ods": samples.ods(ROWS),
    "a.zip": samples.zipped(MEMBERS),
    "a.tgz": samples.tarred(MEMBERS, "gz"),
    "a.tar": samples.tarred(MEMBERS),
}
# With no checksum, a changed letter or a cut between two paragraphs is simply another text.
UNCHECKED = ("a.html", "a.xml", "a.srt", "a.vtt", "a.md", "a.tar")
LAUGHS = '<!DOCTYPE x [<!ENTITY e0 "ha ">{}<!ENTITY big "&e9;">]>'.format(
    "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
)


def words(name):
    return " ".join(
        text for table in Reader(name, None, ReadOptions()).tables() for text in table["text"].to_pylist()
    ).split()


@pytest.mark.parametrize("name", FILES)
def test_seeded_damage_gives_an_error_or_the_text(save, name):
    rng, whole = random.Random(name), FILES[name]
    right = words(save(name, whole))
    for trial in range(16):
        damaged, at = bytearray(whole), rng.randrange(8, len(whole))
        if trial % 4:
            damaged[at] ^= rng.randrange(1, 256)
        else:
            del damaged[at:]
        try:
            found = words(save(name, bytes(damaged)))
        except LunaError as error:
            assert name in str(error) or "no documents" in str(error)
        else:
            if name not in UNCHECKED or (name in ("a.xml", "a.tar") and not trial % 4):
                assert found == right, (trial, at)
            else:
                assert len([word for word in found if word not in right]) <= 3, (trial, at)
                assert not trial % 4 or abs(len(found) - len(right)) <= 10, (trial, at)


def _packed_spaces(megabytes):
    packer = zlib.compressobj(1)
    block = packer.compress(b" " * 10**6) + packer.flush(zlib.Z_FULL_FLUSH)
    again = packer.compress(b" " * 10**6) + packer.flush(zlib.Z_FULL_FLUSH)
    return block + again * megabytes


SWELLING = {
    "entity.xml": (lambda: samples.tei("<p>&big;</p>", LAUGHS), "amplification"),
    "entity.docx": (lambda: samples.docx([], "<w:p><w:r><w:t>&big;</w:t></w:r></w:p>", LAUGHS), "amplification"),
    "entity.epub": (lambda: samples.epub(["<p>a</p>"], doctype=LAUGHS), "amplification"),
    "zeros.zip": (lambda: samples.zipped({"a.txt": bytes(101_000_000)}), "swells"),
    "zeros.epub": (lambda: samples.epub(["<p>a</p>"], {"pad": bytes(101_000_000)}), "swells"),
    "nested.zip": (lambda: samples.zipped(dict.fromkeys("abc", samples.zipped({".a": bytes(40_000_000)}))), "swells"),
    "zeros.tgz": (lambda: gzip.compress(samples.tarred({"a": "a"})) + gzip.compress(bytes(10**6)) * 150, "swells"),
    "repeats.ods": (lambda: samples.ods([["a"] * 200], 'table:number-rows-repeated="1000000"'), "limit|damaged"),
    "spaces.pdf": (lambda: samples.pdf([_packed_spaces(300)]), "swells|damaged"),
}


@pytest.mark.parametrize("name", SWELLING)
def test_a_file_that_swells_is_refused_and_the_database_is_unharmed(save, name):
    make, cause = SWELLING[name]
    with Corpus.from_texts(["old"], path="c.duckdb", order=1) as corpus:
        before = Path("c.duckdb").read_bytes()
        with pytest.raises(LunaError, match=f"{name}.*({cause})"):
            corpus.add(save(name, make()))
    assert Path("c.duckdb").read_bytes() == before
    assert {path.name for path in Path().iterdir()} == {"c.duckdb", name}


@pytest.mark.parametrize(
    ("reader", "arguments"), [("time:sleep", [60]), ("os:abort", []), ("builtins:bytearray", [10**9])]
)
def test_a_reader_that_stalls_crashes_or_swells_is_stopped(reader, arguments):
    with closing(isolation.Isolation()) as apart, pytest.raises(LunaError, match=r"a\.pdf could not be read in 1 s"):
        apart.run(reader, arguments, "a.pdf", isolation.Limits(1, 5 * 10**8))


def test_nothing_that_a_file_links_to_is_fetched(save):
    asked = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    secret = Path(save("secret", "hunter2")).absolute().as_uri()
    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        try:
            found = []
            for link in secret, f"http://127.0.0.1:{server.server_port}/x":
                entity = f'<!DOCTYPE x SYSTEM "{link}" [<!ENTITY big SYSTEM "{link}">]>'
                page = f'<p>a &big;<img src="{link}"/><iframe src="{link}"/><a href="{link}">b</a></p>'
                include = f'<p>a<include xmlns="http://www.w3.org/2001/XInclude" href="{link}" parse="text"/></p>'
                for name, content in {
                    "a.xml": samples.tei("<p>a &big;</p>", entity),
                    "b.xml": samples.tei(include),
                    "a.docx": samples.docx(["a"], "<w:p><w:r><w:t>&big;</w:t></w:r></w:p>", entity),
                    "a.epub": samples.epub([page], doctype=entity),
                    "b.epub": samples.epub([page]),
                    "a.html": f'<link rel="canonical" href="{link}">{page}<a href="{link}">c</a><a href="{link}">d</a>',
                }.items():
                    try:
                        found += words(save(name, content))
                    except LunaError as error:
                        found += str(error).split()
        finally:
            server.shutdown()
    assert "a" in found
    assert "hunter2" not in " ".join(found)
    assert asked == []
