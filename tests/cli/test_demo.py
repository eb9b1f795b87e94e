from pathlib import Path

import oracle

from luna_db import Corpus


def test_the_demo_fits_a_screen_and_runs_twice(luna, story_texts):
    first = luna("demo")
    assert first.status == 0
    assert len(first.out.splitlines()) <= 40
    counts = oracle.ngrams(oracle.token_lists(story_texts, "word"), 1)
    assert counts["Lily",] > 5 * counts["Luna",] > 0
    assert ["Lily", str(counts["Lily",])] in [line.split()[:2] for line in first.out.splitlines()]
    assert luna("demo") == first


def test_the_demo_never_replaces_what_is_not_its_own(luna):
    Corpus.from_texts(["mine"], path="luna-demo.duckdb").close()
    Path("notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "another name" in luna("demo").error
    assert "another name" in luna("demo", "notes.txt").error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
