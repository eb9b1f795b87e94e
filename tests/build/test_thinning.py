"""`--min-count` and `--counts-only`: each answer is exact, or says that it cannot be."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import oracle
import pytest
from model_oracle import Model

from luna_db import Corpus, LunaError
from luna_db.store.loading import LoadWhenCheaper

LEAST = 3
PHRASES = ["Lily", "tooth", "Once upon", "loose tooth", "tooth loose", "zzz the", "", "a little girl", "with her thumb"]


@pytest.fixture(scope="module")
def files(story_texts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("thin")
    kinds = {"whole": (1, False), "pruned": (LEAST, False), "counts": (1, True), "lossy": (LEAST, True)}
    for name, (min_count, counts_only) in kinds.items():
        Corpus.from_texts(
            story_texts, path=folder / name, order=3, min_count=min_count, counts_only=counts_only
        ).close()
    return {name: folder / name for name in kinds}


@pytest.fixture
def corpus(files):
    opened = {name: Corpus.open(path) for name, path in files.items()}
    yield opened
    for one in opened.values():
        one.close()


@pytest.mark.parametrize("name", ["pruned", "counts", "lossy"])
def test_totals_sparsity_and_discounts_come_before_pruning(corpus, name, ngram_table):
    for query in ("FROM sparsity()", "FROM discounts()", "FROM discounts(2)", "FROM vocabulary", "FROM _luna.edges"):
        assert corpus[name].sql(query).fetchall() == corpus["whole"].sql(query).fetchall()
    assert corpus[name].info().fetchall()[0][:7] == corpus["whole"].info().fetchall()[0][:7]
    least = corpus[name].settings.min_count
    for n in (2, 3):
        whole = ngram_table(corpus["whole"], n)
        assert ngram_table(corpus[name], n) == {gram: count for gram, count in whole.items() if count >= least}
        query = f"FROM transitions_{n} WHERE count >= {least} ORDER BY ALL"
        assert corpus[name].sql(query.replace(f">= {least}", "> 0")).fetchall() == corpus["whole"].sql(query).fetchall()


FROM_COUNTS = {
    "count": lambda corpus: corpus.count(PHRASES),
    "next": lambda corpus: corpus.next("her", top=0),
    "macro": lambda corpus: corpus.sql("FROM phrase_count('loose tooth'), next_tokens('a loose')"),
    "top": lambda corpus: corpus.top(order=3, top=0),
    "pattern": lambda corpus: corpus.top(pattern="a * *", no_punctuation=True, top=0),
    "collocations": lambda corpus: corpus.collocations(min_count=1, top=0),
    "similar": lambda corpus: corpus.similar("Lily"),
    "reference": lambda corpus: corpus.keywords(reference=Corpus.from_texts(["the cat"])),
}
FROM_TEXT = {
    "long": lambda corpus: corpus.count("Once upon a time"),
    "long context": lambda corpus: corpus.next("Once upon a"),
    "long top": lambda corpus: corpus.top(order=4),
    "case": lambda corpus: corpus.count("lily", ignore_case=True),
    "where": lambda corpus: corpus.top(where="doc_id < 9"),
    "find": lambda corpus: corpus.find("Lily"),
    "window": lambda corpus: corpus.collocations("Lily", window=2, min_count=LEAST),
    "tfidf": lambda corpus: corpus.tfidf(doc=1),
    "search": lambda corpus: corpus.search("Lily"),
    "overlap": lambda corpus: corpus.overlap(texts=["she had a loose tooth"]),
}


@pytest.mark.parametrize("question", FROM_COUNTS)
def test_with_either_option_alone_counts_stay_exact(corpus, question):
    ask = FROM_COUNTS[question]
    assert ask(corpus["pruned"]).fetchall() == ask(corpus["counts"]).fetchall() == ask(corpus["whole"]).fetchall()


@pytest.mark.parametrize("question", FROM_TEXT)
def test_what_needs_the_text_says_how_to_rebuild(corpus, question):
    ask = FROM_TEXT[question]
    assert ask(corpus["pruned"]).fetchall() == ask(corpus["whole"]).fetchall() != []
    for name in ("counts", "lossy"):
        with pytest.raises(LunaError, match=r"--counts-only left out. Build the file again"):
            ask(corpus[name])


NEED_TEXT = [
    *("FROM " + name for name in ("documents", "tokens", "document_terms", "tfidf()", "repeated_passages()")),
    *(f"FROM {macro}('Once upon a time')" for macro in ("phrase_count", "next_tokens", "find", "search")),
    "SELECT count(*) FROM documents",
    "FROM top_ngrams(4)",
    "FROM phrase_counts(['Lily'])",
    "FROM keywords('true')",
    "FROM collocations('Lily', 2, 3)",
]
NEED_NONE = ["phrase_count('Once upon')", "next_tokens('Once')", "top_ngrams(2)", "collocations()", "corpus_info()"]
BARE_CLIENT = """
import duckdb, json, sys
client, outcomes = duckdb.connect(sys.argv[1], read_only=True), []
for query in json.load(sys.stdin):
    try:
        outcomes.append(bool(client.execute(query).fetchall()))
    except duckdb.Error as error:
        outcomes.append("told" if "--counts-only left out" in str(error) else str(error))
print(json.dumps(outcomes))
"""


@pytest.mark.parametrize("name", ["counts", "lossy"])
@pytest.mark.parametrize("python", [*filter(None, [sys.executable, os.environ.get("LUNA_OLD_DUCKDB_PYTHON")])])
def test_a_bare_client_is_told_too(files, python, name):
    expected = dict.fromkeys(NEED_TEXT, "told") | {f"FROM {macro}": True for macro in NEED_NONE}
    command = [python, "-c", BARE_CLIENT, files[name]]
    done = subprocess.run(command, input=json.dumps(list(expected)), capture_output=True, text=True)
    assert dict(zip(expected, json.loads(done.stdout), strict=True)) == expected


def test_counts_only_stores_no_text_and_cannot_change(corpus):
    assert not len(corpus["counts"].sql("FROM duckdb_tables() WHERE table_name ~ 'documents|positions|spans'"))
    for change in (lambda one: one.add(texts=["a"]), lambda one: one.remove("true")):
        with pytest.raises(LunaError, match="--counts-only left out"):
            change(corpus["counts"])


def test_a_pruned_ngram_is_fewer_than_the_limit_and_never_zero(corpus, files, luna):
    expected = [
        (phrase, None, None, LEAST)
        if count < LEAST and " " in phrase and "zzz" not in phrase
        else (phrase, count, rate, None)
        for phrase, count, rate in corpus["whole"].count(PHRASES).fetchall()
    ]
    assert corpus["lossy"].count(PHRASES).fetchall() == expected
    assert [corpus["lossy"].sql("FROM phrase_count(?)", [phrase]).fetchall()[0] for phrase in PHRASES] == expected
    assert luna("count", files["lossy"], "loose tooth").out.split()[-1] == "<3"
    assert "fewer than 3 times" in luna("next", files["lossy"], "loose tooth").err
    assert "fewer than 3 times" in luna("top", files["lossy"], "--pattern", "loose *").err

    row = corpus["whole"].next("her", top=0).fetchall()
    rare = [cell for cell in row if cell[1] < LEAST]
    expected = [
        *row[: -len(rare)],
        ("⟨rare⟩", sum(cell[1] for cell in rare), pytest.approx(sum(cell[2] for cell in rare))),
    ]
    assert corpus["lossy"].next("her", top=0).fetchall() == expected
    assert corpus["lossy"].sql("FROM next_tokens('her')").fetchall() == expected
    counts = {token: count for token, count, _ in corpus["lossy"].next("her", smoothing="kneser-ney", top=0).fetchall()}
    assert (counts[row[0][0]], counts[rare[0][0]]) == (row[0][1], None)


def test_kept_pairs_keep_their_measures_and_the_rest_is_refused(corpus):
    lossy = corpus["lossy"]
    assert lossy.collocations(top=0).fetchall() == corpus["whole"].collocations(min_count=LEAST, top=0).fetchall()
    for ask in (
        lambda: lossy.collocations(min_count=2),
        lambda: lossy.similar("Lily"),
        lambda: lossy.sparsity(texts=["a b"]),
        lambda: lossy.score("a b", smoothing="witten-bell"),
        lambda: corpus["pruned"].sample(),
    ):
        with pytest.raises(LunaError, match=r"--min-count 3 left out. .*uild the file again"):
            ask()


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize("order", [1, 2, 3])
def test_pruned_kneser_ney_is_the_definition(corpus, story_texts, order, loaded, monkeypatch):
    monkeypatch.setattr(LoadWhenCheaper, "should_load", lambda *_: loaded)
    model = Model(oracle.token_lists(story_texts, "word"), order, "kneser-ney", min_count=LEAST)
    texts = [story_texts[0], "the zzz loose tooth her"]
    found = corpus["lossy"].score(texts, order=order, as_document=True).fetchall()
    assert [row[1] for row in found] == pytest.approx(
        [model.log10(oracle.tokenize(text, "word"), True) for text in texts]
    )
    for context in ("was a", "loose", "loose tooth"):
        row = corpus["lossy"].next(context, order=order, smoothing="kneser-ney", top=0).fetchall()
        assert math.fsum(cell[2] for cell in row) == pytest.approx(1)
        assert row[0][2] == pytest.approx(model.probability(row[0][0], context.split()))


def test_kenlm_gives_our_scores_from_a_pruned_model(corpus, story_texts):
    corpus["lossy"].export("m.arpa")
    model = pytest.importorskip("kenlm").Model("m.arpa")
    theirs = [model.score(" ".join(oracle.tokenize(text, "word"))) for text in story_texts[:5]]
    assert [row[1] for row in corpus["lossy"].score(story_texts[:5], as_document=True).fetchall()] == pytest.approx(
        theirs, rel=1e-5
    )


@pytest.mark.parametrize("name", ["pruned", "counts", "lossy"])
def test_a_report_shows_what_the_file_has(corpus, name):
    page = corpus[name].report("r.html").read_text()
    assert page.count("<img") == 4 and ("Repeated passages" in page) == (name == "pruned")


def test_adding_to_a_pruned_file_brings_back_what_became_common(ngram_table):
    with Corpus.from_texts(["a b", "c d", "c d"], path="c.duckdb", min_count=2) as corpus:
        corpus.add(texts=["a b", "e f"])
        assert ngram_table(corpus, 2) == {("a", "b"): 2, ("c", "d"): 2}


def test_counts_only_keeps_the_holdout_and_still_guards_its_inputs(story_texts):
    Path("in.txt").write_text("\n<|endoftext|>\n".join(story_texts))
    thin, whole = (Corpus.build(None, "in.txt", holdout=0.2, counts_only=only) for only in (True, False))
    assert thin.sql("FROM holdout").fetchall() == whole.sql("FROM holdout").fetchall()
    assert thin.evaluate().fetchall() == whole.evaluate().fetchall()
    with pytest.raises(LunaError, match="input"):
        thin.export("in.txt")


def test_no_collocations_because_of_pruning_says_so(luna):
    Corpus.from_texts(["a b", "c d", "c d"], path="c.duckdb", min_count=2, counts_only=True).close()
    assert "fewer than 2 times were left out" in luna("collocations", "c.duckdb", "a", "--min-count", 1).err
