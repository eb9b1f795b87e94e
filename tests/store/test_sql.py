"""The file as a bare DuckDB client sees it, and `sql` itself."""

import json
import math
import os
import subprocess
from collections import Counter
from pathlib import Path

import duckdb
import oracle
import pyarrow as pa
import pytest

from luna_db import Corpus, LunaError, bundle

EXAMPLES = {path.stem: path.read_text() for path in sorted((bundle.SQL / "examples").glob("*.sql"))}


@pytest.fixture(scope="module")
def example_corpus(story_texts, tmp_path_factory):
    texts = [*story_texts, story_texts[2]]
    path = tmp_path_factory.mktemp("examples") / "examples.duckdb"
    Corpus.from_texts(texts, path=path).close()
    with duckdb.connect(path, read_only=True) as bare:
        yield bare, texts, oracle.token_lists(texts, "word")


def expected_rows(name, texts, documents):
    def by_count(counter):
        return [(*key, count) for key, count in sorted(counter.items(), key=lambda item: (-item[1], item[0]))]

    def matching(n, keep, **fixed):
        found = Counter()
        for gram, count in oracle.ngrams(documents, n).items():
            if all(gram[int(place[1]) - 1] == token for place, token in fixed.items()):
                found[tuple(gram[place - 1] for place in keep)] += count
        return by_count(found)

    def row(*context):
        return oracle.ranked(oracle.followers(documents, context))

    unigrams = matching(1, [1])
    match name:
        case "luna_or_lily":
            names = [(token, count) for token, count in unigrams if token in ("Luna", "Lily")]
            return [(token, count, sum(token in tokens for tokens in documents)) for token, count in names]
        case "after_once":
            return [(*cell, sum(p for *_, p in row("Once")[: at + 1])) for at, cell in enumerate(row("Once"))]
        case "before_a_word":
            return matching(2, [1], w2="Lily")
        case "fill_the_gap":
            return matching(4, [2, 4], w1="little", w3="named")
        case "trigrams_by_window":
            return matching(3, [1, 2, 3])
        case "openings":
            return row(None)
        case "surest_contexts":
            common = [(token, count) for token, count in unigrams if count >= 20]
            return [(token, count, -sum(p * math.log2(p) for *_, p in row(token))) for token, count in common]
        case "zipf":
            return [(rank, token, count, rank * count) for rank, (token, count) in enumerate(unigrams, 1)]
        case "document_variety":
            types = [[len(set(tokens[at - 50 : at])) for at in range(50, len(tokens) + 1, 50)] for tokens in documents]
            return [(n + 1, len(documents[n]), sum(each) / len(each) / 50) for n, each in enumerate(types) if each]
        case "duplicates":
            return [(3, 2, texts[2])]
        case "greedy_path":
            path = ["Once"]
            while len(path) < 13 and (token := row(path[-1])[0][0]):
                path.append(token)
            return list(enumerate(path))


def comparable(rows):
    return Counter(tuple(round(value, 9) if isinstance(value, float) else value for value in row) for row in rows)


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_gives_the_naive_answer(name, example_corpus):
    bare, texts, documents = example_corpus
    expected = expected_rows(name, texts, documents)
    assert expected
    assert comparable(bare.execute(EXAMPLES[name]).fetchall()) == comparable(expected)


def test_the_plain_window_query_equals_the_built_table(example_corpus):
    bare = example_corpus[0]
    assert Counter(bare.execute(EXAMPLES["trigrams_by_window"]).fetchall()) == Counter(
        bare.execute("FROM trigrams").fetchall()
    )


def test_every_public_name_has_a_comment_and_needs_no_quotes(example_corpus):
    bare = example_corpus[0]
    ours = "WHERE database_name = 'examples' AND schema_name = 'main' AND NOT internal"
    found = bare.execute(
        f"SELECT table_name, comment FROM duckdb_tables() {ours} UNION ALL "
        f"SELECT view_name, comment FROM duckdb_views() {ours} UNION ALL "
        f"SELECT column_name, comment FROM duckdb_columns() {ours} UNION ALL "
        f"SELECT function_name, comment FROM duckdb_functions() {ours}"
    ).fetchall()
    assert {"documents", "transitions_5", "w5", "next_tokens", "sparsity"} <= {name for name, _ in found}
    assert [name for name, comment in found if not comment] == []
    for name in {name for name, _ in found}:
        assert bare.execute(f"SELECT {name} FROM (SELECT 1 AS {name})").fetchall() == [(1,)]


@pytest.mark.parametrize("unit", oracle.UNITS)
def test_duckdb_1_4_opens_the_file_and_runs_its_macros(unit, story_texts):
    queries = [
        "FROM corpus_info()",
        "FROM sparsity()",
        "FROM discounts()",
        "FROM discounts(2)",
        "FROM next_tokens('Once')",
        "FROM next_tokens('Once', at_start := true)",
        "FROM next_tokens('Once upon a time, there')",
        "FROM phrase_count('Lily')",
        "FROM phrase_count('Once upon a time, there was')",
        "FROM top_ngrams(2, top := 5)",
        "FROM top_ngrams(7, top := 5)",
        "FROM other_forms('Lily')",
        "SELECT tokenize('Don’t e\u0301 달')",
        "FROM top_ngrams(pattern := 'l*e *', ignore_case := true, no_punctuation := true, stop_words := 'a the')",
        "FROM top_ngrams(2, top := 5, condition := 'doc_id > 3')",
        "FROM phrase_counts(['Lily', 'once upon', 'Once upon a time, there was a little girl'], ignore_case := true)",
        "FROM phrase_counts(['e', 'oo', ''], as_substring := true, group_by := 'doc_id', condition := 'doc_id < 4')",
        "FROM phrase_counts(list_transform(range(300), lambda n: chr(n::INTEGER) || ' '), as_substring := true)",
        "FROM find('little *', top := 5)",
        "FROM find('ITTL', width := 9, as_substring := true, ignore_case := true)",
        "SELECT first, second, count, round(npmi, 9) FROM collocations(sort := 'count')",
        "SELECT first, second, count, round(log_likelihood, 6) FROM collocations('a', 3, sort := 'count')",
        "SELECT token, count, reference_count, round(log_ratio, 9) FROM keywords('doc_id < 5') ORDER BY token",
        "SELECT token, count, round(tfidf, 9) FROM tfidf(2, variant := 'sklearn')",
        "SELECT token, count FROM tfidf(top := 2)",
        "SELECT doc_id, round(score, 9), text FROM search('Lily saw a moon', weighting := 'count')",
        "SELECT token, round(similarity, 9) FROM similar_words('a') ORDER BY token",
        "FROM top_ngrams(2, top := 5, ignore_case := true, no_punctuation := true)",
        "FROM find('a|A *', top := 5)",
        "SELECT first, second, count FROM collocations('A', 2, sort := 'count', ignore_case := true)",
        "SELECT first, second, count FROM collocations('A', sort := 'count', ignore_case := true)",
        "SELECT token, count FROM keywords('doc_id < 3', ngram_length := 2, no_punctuation := true) ORDER BY 1",
        "SELECT token, count FROM tfidf(top := 2, ignore_case := true)",
        "SELECT doc_id, round(score, 9) FROM search('LILY saw', weighting := 'count', ignore_case := true)",
        "SELECT token, round(similarity, 9) FROM similar_words('A', ignore_case := true) ORDER BY token",
        "FROM repeated_passages(10, top := 5)",
        "FROM document_terms ORDER BY ALL LIMIT 50",
        "FROM documents",
        "FROM transitions_5 ORDER BY ALL LIMIT 50",
        "FROM mine",
        *(text for name, text in EXAMPLES.items() if name != "surest_contexts"),
    ]
    with Corpus.from_texts(story_texts[:20], path="c.duckdb", unit=unit, lowercase=unit == "char") as corpus:
        corpus.sql("CREATE TABLE mine AS SELECT 1 AS one", write=True)
        corpus.add(texts=story_texts[20:25])
        corpus.sql("INSERT INTO mine VALUES (2)", write=True)
    old_client_agrees(queries)


def test_duckdb_1_4_reads_attributes():
    table = pa.table({"text": ["Ran du", "runs."], "words": [["Ran", "de", "le"], ["runs", "."]]})
    table = table.append_column("lemma", [[["run", "de", "le"], ["run", "."]]])
    Corpus.build("c.duckdb", table, tokens="words", attribute="lemma").close()
    by_lemma = [
        "FROM top_ngrams(2, attribute := 'lemma')",
        "SELECT token, count FROM keywords('doc_id = 1', attribute := 'lemma')",
    ]
    old_client_agrees(["FROM tokens ORDER BY ALL", "FROM corpus_info()", "FROM find('de|runs')", *by_lemma])


def old_client_agrees(queries):
    if not (python := os.environ.get("LUNA_OLD_DUCKDB_PYTHON")):
        pytest.skip("LUNA_OLD_DUCKDB_PYTHON does not name a Python that has DuckDB 1.4")
    with Corpus.open("c.duckdb") as corpus:
        expected = [json.loads(json.dumps(corpus.sql(query).fetchall())) for query in queries]
    script = """
import duckdb, json, sys
assert duckdb.__version__.startswith("1.4.")
client = duckdb.connect("c.duckdb", read_only=True).execute("SET enable_progress_bar = false")
print(json.dumps([client.execute(query).fetchall() for query in json.load(sys.stdin)]))
"""
    done = subprocess.run([python, "-c", script], input=json.dumps(queries), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert dict(zip(queries, json.loads(done.stdout), strict=True)) == dict(zip(queries, expected, strict=True))


@pytest.mark.parametrize("name", ["luna", "main", "memory", "temp", "it's a x=1 [1]", "달", "md:x"])
def test_the_database_can_have_any_name(name):
    with Corpus.from_texts(["a b"], path=f"{name}.duckdb") as corpus:
        assert corpus.sql("FROM next_tokens('a')").fetchall() == [("b", 1, 1.0)]
    assert [path.name for path in Path().iterdir()] == [f"{name}.duckdb"]


def test_python_runs_the_packages_macros_and_not_the_files():
    Corpus.from_texts(["a b"], path="c.duckdb").close()
    with duckdb.connect("c.duckdb") as bare:
        bare.execute("CREATE OR REPLACE MACRO _luna_split(normal) AS ['stale']")
    with Corpus.open("c.duckdb") as corpus:
        assert corpus.sql("SELECT count FROM phrase_count('a b')").fetchall() == [(1,)]


@pytest.mark.parametrize("path", [None, "c.duckdb"])
@pytest.mark.parametrize(
    "query",
    ["DELETE FROM documents", "CREATE TABLE temp_x AS SELECT 1 AS temp", "SELECT 1; COPY documents TO 'x.csv'"],
)
def test_sql_is_read_only_by_default(path, query):
    with Corpus.from_texts(["a b"], path=path) as corpus:
        with pytest.raises(LunaError, match="read-only"):
            corpus.sql(query)
        assert corpus.info().fetchall()[0][0] == 1
    assert not Path("x.csv").exists()


def test_temporary_objects_pivots_and_parameters_count_as_reading(stories):
    stories.sql("CREATE TEMP TABLE names AS SELECT 'Luna' AS token")
    assert len(stories.sql("FROM names JOIN vocabulary USING (token) WHERE count > ?", [1])) == 1
    assert stories.sql("PIVOT (FROM names) ON token USING count(*)").fetchall() == [(1,)]


def test_a_write_that_would_leave_the_counts_wrong_is_undone():
    with Corpus.from_texts(["a b", "c"], path="c.duckdb") as corpus:
        for query in (
            "DELETE FROM documents WHERE doc_id = 1",
            "UPDATE documents SET text = 'x'",
            "DROP TABLE documents",
        ):
            with pytest.raises(LunaError, match="luna add or luna remove"):
                corpus.sql(query, write=True)
        corpus.sql("ALTER TABLE documents ADD COLUMN note VARCHAR", write=True)
        assert corpus.sql("SELECT text, note FROM documents").fetchall() == [("a b", None), ("c", None)]


def test_sql_cannot_see_python_variables(stories):
    secret = duckdb.connect().sql("SELECT 1")  # noqa: F841
    with pytest.raises(LunaError, match="secret does not exist"):
        stories.sql("FROM secret")


@pytest.mark.parametrize("read_only", [True, False])
def test_a_corpus_works_beside_the_users_own_connection(read_only):
    Corpus.from_texts(["a b"], path="c.duckdb").close()
    with duckdb.connect("c.duckdb", read_only=read_only) as own:
        with Corpus.open("c.duckdb") as corpus:
            assert corpus.next("a").fetchall() == own.sql("FROM next_tokens('a')").fetchall()
        assert own.sql("SELECT count(*) FROM documents").fetchall() == [(1,)]


def test_after_a_rebuild_a_corpus_sees_the_new_data_and_old_answers_stay():
    with Corpus.from_texts(["a b"], path="c.duckdb") as corpus:
        before = corpus.top()
        assert corpus.next("a").fetchall() == [("b", 1, 1.0)]
        Corpus.from_texts(["0 a z"], path="c.duckdb", force=True).close()
        assert corpus.next("a").fetchall() == [("z", 1, 1.0)]
        assert [row[0] for row in before.fetchall()] == ["a", "b"]


@pytest.mark.parametrize(
    "call", ["find('the', ", "top_ngrams(2, ", "tfidf(3, ", "search('the cat', ", "repeated_passages(10, "]
)
def test_a_top_of_zero_is_every_row_as_in_the_command(story_texts, call):
    with Corpus.from_texts(story_texts[:6] * 2, order=2) as corpus:
        every = corpus.sql(f"FROM {call}top := NULL)").fetchall()
        assert corpus.sql(f"FROM {call}top := 0)").fetchall() == every != []
