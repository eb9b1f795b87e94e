"""A file that the first release wrote gives that release's answers, as it is and after an upgrade."""

import json
from pathlib import Path

import duckdb
import pytest

from luna_db import Corpus, LunaError

TEXTS = [
    "Il va à l'école, 月亮很亮 ﬁne 🇪🇸🇪🇸",
    "red\u200b fox \u200ffox soft\u00adly",
    *["the red fox ran to the red hill"] * 3,
]
KINDS = {
    "word": {},
    "whitespace": {"unit": "whitespace", "order": 2},
    "char": {"unit": "char", "lowercase": True},
    "byte": {"unit": "byte"},
    "holdout": {"holdout": 0.3},
    "pruned": {"min_count": 2},
    "counts": {"counts_only": True, "min_count": 2},
}
QUESTIONS = [
    "info().drop('format_version')",
    "count(['école', \"l'école\", '月亮', 'fine', 'red fox', 'softly', '🇸🇪'])",
    "count('the red fox ran to the red')",
    "count(['RED', 'o'], by='doc_id', ignore_case=True, where='doc_id < 9')",
    "next('the red')",
    "next('the red fox ran to the')",
    "top(order=2, top=0)",
    "find('fox', top=0)",
    "find('softly')",
    "find('oft', substring=True)",
    "collocations(top=5).project('first, second, count')",
    "search('red fox', top=3)",
    "score(['the red fox', 'a zebra']).project('round(log10_probability, 9)')",
    "sample(seed=1, n=3, smoothing='kneser-ney')",
    "evaluate().project('round(bits_per_byte, 9)')",
    "overlap(texts=['so the red fox ran'], **exact).project('#1, #2, #3, #4, #5, source')",
    "sql('FROM mine')",
    "sql('FROM my_view')",
]
ASK = """
def answers(corpus, questions):
    found, exact = {}, {"exact": True} if hasattr(corpus, "clean") else {}  # the changelog's step
    for question in questions:
        try:
            found[question] = eval(f"corpus.{question}").fetchall()
        except Exception as error:
            found[question] = type(error).__name__
    return found
"""


@pytest.fixture(scope="module")
def released(first_release, tmp_path_factory, story_texts):
    """The files' folder, and the answers that the release gave for each."""
    folder = tmp_path_factory.mktemp("format-1")
    script = f"""
import json
{ASK}
every = {{}}
for kind, options in {KINDS!r}.items():
    with Corpus.from_texts({TEXTS + story_texts[:8]!r}, path=f"{folder}/{{kind}}.duckdb", **options) as corpus:
        corpus.sql("CREATE TABLE mine AS SELECT 7; CREATE VIEW my_view AS FROM next_tokens('red')", write=True)
        every[kind] = answers(corpus, {QUESTIONS!r})
print(json.dumps(every))
"""
    return folder, json.loads(first_release(script))


def answers(corpus):
    exec(ASK, names := {})
    return json.loads(json.dumps(names["answers"](corpus, QUESTIONS)))


@pytest.mark.parametrize("kind", KINDS)
def test_the_answers_stay_and_reading_changes_nothing(released, save, kind):
    folder, expected = released
    path = Path(save("c.duckdb", before := (folder / f"{kind}.duckdb").read_bytes()))
    path.chmod(0o444)
    with Corpus.open(path) as corpus:
        assert answers(corpus) == expected[kind]
        with pytest.raises(LunaError, match="read-only"):
            corpus.upgrade()
        assert path.read_bytes() == before
        path.chmod(0o644)
        assert corpus.upgrade().settings.index == (kind not in ("char", "byte", "counts"))
        assert answers(corpus) == expected[kind]
    with duckdb.connect(path, read_only=True) as bare:
        assert bare.execute("SELECT format_version FROM corpus_info()").fetchall() == [(2,)]
        assert json.loads(json.dumps(bare.execute("FROM my_view").fetchall())) == expected[kind]["sql('FROM my_view')"]


def test_only_retokenize_takes_todays_rule(released, save, luna):
    def counts():
        return [row[1] for row in luna("count", "c.duckdb", "école", "月亮", "--format", "json").rows]

    save("c.duckdb", (released[0] / "word.duckdb").read_bytes())
    assert luna("add", "c.duckdb", save("a.txt", "L'école")).status == 0
    assert counts() == [0, 0]
    Corpus.build("new.duckdb", texts=["L'école"]).close()
    assert "different rules" in luna("keywords", "new.duckdb", "--reference", "c.duckdb").error
    assert luna("upgrade", "c.duckdb", "--retokenize").status == 0
    assert luna("keywords", "new.duckdb", "--reference", "c.duckdb").status == 0
    assert counts() == [2, 1]
    save("c.duckdb", (released[0] / "counts.duckdb").read_bytes())
    assert "--retokenize needs the documents" in luna("upgrade", "c.duckdb", "--retokenize").error


def test_an_old_file_is_audited_as_it_is(first_release, save):
    save("in.csv", "id,body\n1,The red fox\n2,the RED fox!\n3,A cat\n")
    first_release('Corpus.build("old.duckdb", "in.csv", unit="char")')
    with Corpus.open("old.duckdb") as corpus:
        assert corpus.overlap(texts=["red fox"]).project("documents").fetchall() == [(2,)]
        corpus.clean("out.csv", duplicates=True)
    assert Path("out.csv").read_text() == "text,id\nThe red fox,1\nA cat,3\n"
