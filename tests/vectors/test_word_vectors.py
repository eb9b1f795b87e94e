"""What is asked of stored vectors: neighbours, search, export and the map."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import made_up
import numpy as np
import pytest
import vector_oracle as oracle

from luna_db import Corpus, LunaError, bundle

NEAREST = """
    SELECT other.token, list_cosine_similarity(one.vector, other.vector) AS similarity
    FROM word_vectors AS one JOIN word_vectors AS other USING (model)
    WHERE model = 'svd' AND one.token = 'Lily' AND other.token <> one.token
    ORDER BY similarity DESC LIMIT 20
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with Corpus.build(path := tmp_path_factory.mktemp("svd") / "c.duckdb", bundle.SAMPLE, order=2) as corpus:
        corpus.train("svd", width=20)
    return path


@pytest.fixture
def corpus(trained):
    with Corpus.open(shutil.copy(trained, "c.duckdb")) as opened:
        yield opened


@pytest.fixture
def db(trained):
    return shutil.copy(trained, "c.duckdb")


@pytest.mark.parametrize("python", [sys.executable, os.environ.get("LUNA_OLD_DUCKDB_PYTHON")], ids=["new", "old"])
def test_a_bare_client_gives_the_neighbours_that_similar_gives(trained, luna, python):
    if not python:
        pytest.skip("LUNA_OLD_DUCKDB_PYTHON is not set")
    script = "import duckdb, json, sys; c = duckdb.connect(sys.argv[1], True); "
    script += "print(json.dumps(c.sql(sys.argv[2]).fetchall()))"
    bare = json.loads(subprocess.run([python, "-c", script, trained, NEAREST], capture_output=True, check=True).stdout)
    ours = luna("similar", trained, "Lily", "--model", "svd", "--format=json").rows
    assert [token for token, _ in ours] == [token for token, _ in bare] and len(ours) == 20
    assert dict(ours) == pytest.approx(dict(bare), abs=1e-5)


def test_an_analogy_adds_directions_and_leaves_out_its_own_words(corpus):
    expected = oracle.neighbours(oracle.stored(corpus, "svd"), ["girl", "he"], ["she"])
    found = corpus.similar(plus=["girl", "he"], minus="she", model="svd", top=0).fetchall()
    assert dict(found) == pytest.approx(expected, abs=1e-5)
    assert [cosine for _, cosine in found] == sorted(dict(found).values(), reverse=True)
    assert corpus.similar("girl", plus="he", minus="she", model="svd", top=3).fetchall() == found[:3]


def test_min_count_goes_by_the_corpus(corpus):
    common = corpus.sql("SELECT token FROM vocabulary SEMI JOIN word_vectors USING (token) WHERE count >= 70")
    assert set(dict(corpus.similar("cat", model="svd", min_count=70, top=0).fetchall())) == set(
        dict.fromkeys(*zip(*common.fetchall(), strict=True))
    )


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["zzz"], "never occurs"),
        (["LILY"], "Try Lily"),
        (["tooth"], "occurs 3 times, and has no vector in svd"),
        (["a cat"], "is 2 tokens"),
        (["cat", "--minus", "zzz"], '"zzz" never occurs'),
        (["cat", "--minus", "cat"], "cancel out"),
    ],
)
def test_a_word_with_no_vector_gives_no_rows_and_says_why(trained, luna, words, hint):
    result = luna("similar", trained, *words, "--model", "svd", "--format=json")
    assert result.rows == [] and hint in result.err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["similar"], "needs a word"),
        (["similar", "--plus", "cat"], "--model svd"),
        (["similar", "cat", "--model", "word2vec"], "Choose one of svd"),
        (["similar", "cat", "--model", "hf:a/b"], "only in a sentence"),
        (["similar", "cat", "--model", "svd", "--where", "true"], "are for the lines"),
        (["similar", "cat", "--model", "svd", "--in", "a cat"], "as elmo does"),
        (["similar", "cat", "--in", "a cat"], "--model elmo"),
        (["similar", "cat", "--model", "elmo", "--in", "a cat"], "luna train DB elmo"),
        (["similar", "cat", "--model", "elmo", "--in", "a Cat"], "does not hold"),
        (["score", "a cat", "--model", "svd"], "is no language model"),
        (["next", "--model", "kneser-ney+svd"], "is no language model"),
        (["classify", "a", "--model", "svd"], "is no classifier"),
        (["classify", "a"], "luna train DB dan --label COLUMN"),
        (["export", "x.arpa", "--model", "svd"], "not as ARPA"),
        (["export", "x.vec", "--model", "add-k"], "and not add-k"),
        (["plot", "learning", "x.png", "--model", "svd"], "no curve"),
        (["plot", "vectors", "x.png", "cat", "tooth"], "has no vector"),
        (["train", "svd"], "--force"),
    ],
)
def test_a_mistake_names_its_remedy(db, luna, command, message):
    assert message in luna(command[0], db, *command[1:]).error


@pytest.mark.parametrize("room", [None, 5_000], ids=["held", "documents span chunks"])
@pytest.mark.parametrize("weighting", ["tfidf", "count"])
def test_search_ranks_by_the_weighted_mean(corpus, story_texts, weighting, room, with_room):
    documents, vectors = [corpus.vocabulary.tokenize(text) for text in story_texts], oracle.stored(corpus, "svd")
    with_room(room)
    for query in ["moon cat cat zzz", "the little girl"]:
        expected = oracle.search(vectors, documents, query.split(), idf=weighting == "tfidf")
        some = corpus.search(query, model="svd", weighting=weighting, where="doc_id % 2 = 0", top=3).fetchall()
        rows = corpus.search(query, model="svd", weighting=weighting, top=0).fetchall()
        assert {doc_id: score for doc_id, score, _ in rows} == pytest.approx(expected, abs=1e-5)
        assert rows == sorted(rows, key=lambda row: -row[1]) and all(row[2] == story_texts[row[0] - 1] for row in rows)
        assert some == [row for row in rows if row[0] % 2 == 0][:3]


def test_search_finds_a_document_that_shares_no_word_with_the_query():
    lines = [text for _, text in made_up.senses(0, 300)]
    corpus = Corpus.from_texts([*lines, "coins cheque", "ducks reeds", "?"])
    corpus.train("svd", width=4)
    found = corpus.search("boat", model="svd", where="doc_id > 300").fetchall()
    assert [text for *_, text in found] == ["ducks reeds", "coins cheque"]
    assert corpus.hints(answer := corpus.search("zzz", model="svd"))[0].startswith("no word") and not len(answer)


def test_vectors_outlive_add_and_are_guarded_from_remove(db, luna, save):
    asked = ("similar", db, "cat", "--model", "svd", "--format=json")
    before = luna(*asked).rows
    assert luna("add", db, save("more.txt", "aaa aab moon cat")).status == 0
    assert (after := luna(*asked)).rows == before and "svd is stale" in after.err
    assert luna("search", db, "moon cat", "--model", "svd", "--format=json").rows[0][:2] == (61, 1)
    assert "--drop-models" in luna("remove", db, "--where", "doc_id = 1").error
    assert luna("remove", db, "--where", "doc_id = 1", "--drop-models").status == 0
    assert luna("sql", db, "FROM word_vectors", "--format=json").rows == []


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM _luna.weights WHERE place = 3",
        "UPDATE _luna.weights SET weights = weights[2:] WHERE place = 1",
        "UPDATE _luna.model_types SET class = -5 WHERE token = 'a'",
        "UPDATE _luna.model_types SET token = NULL WHERE token = 'a'",
    ],
)
def test_damaged_vectors_are_an_error(db, luna, damage):
    with duckdb.connect(db) as bare:
        bare.execute(damage)
    assert "is damaged" in luna("similar", db, "cat", "--model", "svd").error


@pytest.mark.parametrize("name", ["out.vec", "out.txt.gz"])
def test_gensim_loads_the_export_and_finds_the_same_neighbours(corpus, gensim, name):
    vectors = oracle.stored(corpus, "svd")
    assert (
        corpus.export(name, model="svd").fetchall()
        == corpus.export(name, model="svd").fetchall()
        == [(len(vectors), 20)]
    )
    loaded = gensim.models.KeyedVectors.load_word2vec_format(name)
    assert {word: loaded[word].tolist() for word in loaded.index_to_key} == {
        word: list(one) for word, one in vectors.items()
    }
    assert loaded.index_to_key[:2] == [token for token, *_ in corpus.top(no_punctuation=True, top=2).fetchall()]
    theirs = loaded.most_similar(positive=["girl", "he"], negative=["she"])
    assert dict(corpus.similar(plus=["girl", "he"], minus=["she"], model="svd", top=10).fetchall()) == pytest.approx(
        dict(theirs), abs=1e-5
    )


def test_an_export_escapes_spaces_and_replaces_only_its_own_kind(save):
    corpus = Corpus.from_texts(["a b\na\u2028b"] * 5, unit="char")
    corpus.train("svd", width=2)
    corpus.export("chars.gz", model="svd")
    head, *lines = gzip.decompress(Path("chars.gz").read_bytes()).decode().splitlines()
    assert head == "5 2" and {line.split()[0] for line in lines} == {"a", "b", "<U+0020>", "<U+000A>", "<U+2028>"}
    with pytest.raises(LunaError, match="would destroy it"):
        corpus.export(save("notes.txt", "1 2\nmy notes"), model="svd")
    for name, model in [("a.vec", None), ("a.csv", "svd")]:
        with pytest.raises(LunaError, match="vec"):
            corpus.export(name, model=model)


def drawn(figure):
    [axes] = figure.axes
    return [text.get_text() for text in axes.texts if text.get_text()], np.array(axes.collections[0].get_offsets())


def test_three_words_are_mapped_at_their_true_distances(corpus):
    labels, points = drawn(corpus.plot("vectors", "map.svg", ["cat dog", "Lily", "cat"]))
    apart = np.sqrt((2 - 2 * oracle.cosines(oracle.stored(corpus, "svd"), labels)).clip(0))
    assert labels == ["cat", "dog", "Lily"] and ">Lily<" in Path("map.svg").read_text()
    assert np.linalg.norm(points[:, None] - points, axis=2) == pytest.approx(apart, abs=1e-4)


def test_one_word_is_mapped_with_its_neighbours_and_no_label_hides_another(corpus):
    figure = corpus.plot("vectors", texts="Lily", top=30, model="svd")
    assert drawn(figure)[0] == ["Lily", *dict(corpus.similar("Lily", model="svd", top=30).fetchall())]
    boxes = [text.get_window_extent() for text in figure.axes[0].texts if text.get_text()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 31


def test_a_networks_embedding_is_there_too_but_not_its_rare_class(torch):
    corpus = Corpus.from_texts(made_up.alike())
    corpus.train("rnn", epochs=1, width=8, vocabulary=9)
    vectors = oracle.stored(corpus, "rnn")
    assert len(vectors) == 9
    assert dict(corpus.similar("the", model="rnn").fetchall()) == pytest.approx(
        oracle.neighbours(vectors, ["the"]), abs=1e-5
    )
