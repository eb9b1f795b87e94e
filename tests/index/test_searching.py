"""`count`, `top` and `find` with their options, against naive Python."""

import re
from collections import Counter
from pathlib import Path

import oracle
import pyarrow as pa
import pytest

from luna_db import Corpus, LunaError
from luna_db.cli import concordance

SEEDS = range(3)


@pytest.fixture(scope="module", params=[(unit, seed) for unit in oracle.UNITS for seed in SEEDS], ids=str)
def sample(request):
    unit, seed = request.param
    texts = [text for text in map(oracle.normalise, oracle.random_documents(seed + 40, pieces=60)) if text]
    parts = [[None, "x", "y"][number % 3] for number in range(len(texts))]
    table = pa.table({"text": texts, "shelf": parts})
    with Corpus.build(None, table, unit=unit, order=seed + 1, lowercase=seed == 2) as corpus:
        yield corpus, texts, parts, seed


def naive_count(corpus, texts, phrase, substring=False, ignore_case=False):
    unit, lower = corpus.settings.unit, ignore_case or corpus.settings.lowercase
    read = oracle.plain if substring else oracle.tokenize
    if ignore_case:
        phrase, texts = phrase.replace("ς", "σ"), [text.replace("ς", "σ") for text in texts]
    wanted = read(oracle.typed(phrase), unit, lower)
    return sum(len(oracle.occurrences(read(text, unit, lower), wanted)) for text in texts)


@pytest.mark.parametrize("how_many", [12, 300])
@pytest.mark.parametrize(("substring", "ignore_case"), [(False, False), (False, True), (True, False), (True, True)])
def test_counts_by_group_are_the_naive_ones_with_zeros(sample, how_many, substring, ignore_case):
    corpus, texts, parts, seed = sample
    phrases = [*oracle.excerpts(seed, texts, how_many, 5), *oracle.excerpts(seed, texts, 6, 60), "", " ", "zz", "A"]
    expected = []
    for phrase in phrases:
        for part in ("x", "y", None):
            chosen = [text for text, own in zip(texts[1:], parts[1:], strict=True) if own == part]
            count = naive_count(corpus, chosen, phrase, substring, ignore_case)
            size = sum(map(len, oracle.token_lists(chosen, corpus.settings.unit, corpus.settings.lowercase)))
            expected.append((phrase, part, count, pytest.approx(count * 1e6 / size)))
    answer = corpus.count(phrases, substring=substring, ignore_case=ignore_case, by="SHELF", where="doc_id > 1")
    assert answer.columns == ["phrase", "shelf", "count", "per_million"]
    assert answer.fetchall() == expected
    plain = corpus.sql("FROM phrase_counts(?, ?, ?, 'shelf', 'doc_id > 1')", [phrases, substring, ignore_case])
    assert plain.fetchall() == expected


def test_a_long_list_is_counted_as_each_phrase_would_be(sample):
    corpus, texts, _, seed = sample
    distinct = oracle.excerpts(seed, texts, 200, 30)
    expected = [(phrase, naive_count(corpus, texts, phrase)) for phrase in distinct]
    assert corpus.count(distinct * 30).project("phrase, count").fetchall() == expected * 30


@pytest.mark.parametrize("copies", [1, 201])
def test_substrings_overlap(copies):
    corpus = Corpus.from_texts(["aaaa aabaabaaabaa", "ababa"])
    counts = corpus.count(["aa", "aabaa", "aba"] * copies, substring=True).fetchall()
    assert [row[1] for row in counts[:3]] == [8, 3, 5]


def test_a_file_of_phrases_is_a_phrase_a_line_however_it_looks(luna):
    line = "so the tale went on and on for a long while without any end and"
    Corpus.from_texts([line, "Luna naps"], path="c.duckdb").close()
    Path("list.txt").write_bytes(("\ufeffLuna \r\n\r\n" + (f"{line}\r\n" * 5 + "\r\n") * 5).encode())
    rows = luna("count", "c.duckdb", "naps", "--file", "list.txt", "--format", "json").rows
    assert [row[:2] for row in rows] == [("naps", 1), ("Luna", 1)] + [(line, 1)] * 25


@pytest.mark.parametrize("name", ["count", 'a "b"; --', "{0}", "part"])
def test_any_column_can_group(name):
    corpus = Corpus.build(None, pa.table({"text": ["a a", "b"], name: [2, 1]}))
    assert corpus.count("a", by=name).fetchall() == [("a", 1, 0, 0), ("a", 2, 2, 1e6)]


def fits(pattern, tokens):
    return all(
        re.fullmatch(".*".join(map(re.escape, want.split("*"))), token, re.S)
        for want, token in zip(pattern, tokens, strict=True)
    )


@pytest.mark.parametrize("pattern", [["a", "*"], ["*", "*a*", "*"], ["a*"], ["*", "a", "*", "*"]], ids=" ".join)
@pytest.mark.parametrize("where", [None, "shelf = 'x'"])
def test_patterns_list_and_find_the_naive_ngrams(sample, pattern, where):
    corpus, texts, parts, _ = sample
    settings = corpus.settings
    if not settings.rule.spaced:
        pattern = list("".join(pattern))
    between = " " * settings.rule.spaced
    chosen = [text for text, part in zip(texts, parts, strict=True) if not where or part == "x"]
    documents = oracle.token_lists(chosen, settings.unit, settings.lowercase)
    grams = {gram: count for gram, count in oracle.ngrams(documents, len(pattern)).items() if fits(pattern, gram)}
    size = sum(map(len, documents))
    assert corpus.top(pattern=between.join(pattern), where=where, top=0).fetchall() == [
        (between.join(gram), grams[gram], pytest.approx(grams[gram] * 1e6 / size))
        for gram in sorted(grams, key=lambda gram: (-grams[gram], gram))
    ]
    found = corpus.find(between.join(pattern), where=where, top=0, width=1000).fetchall()
    assert len(found) == sum(grams.values())
    assert corpus.sql("FROM find(?, 1000, condition := ?)", [between.join(pattern), where]).fetchall() == found
    for doc_id, *line in found:
        assert "".join(line) == texts[doc_id - 1].rstrip("\u00ad") or "".join(line) == texts[doc_id - 1]
    if settings.unit != "byte":
        assert Counter(tuple(oracle.tokenize(row[2], settings.unit, settings.lowercase)) for row in found) == grams


@pytest.mark.parametrize(("substring", "ignore_case"), [(False, False), (False, True), (True, False), (True, True)])
def test_find_gives_each_occurrence_in_the_documents_own_spelling(sample, substring, ignore_case):
    corpus, texts, _, seed = sample
    for phrase in oracle.excerpts(seed, texts, 3, 6):
        options = {"substring": substring, "ignore_case": ignore_case}
        found = corpus.find(phrase, top=0, width=1000, **options).fetchall()
        assert len(found) == naive_count(corpus, texts, phrase, **options)
        assert corpus.sql("FROM find(?, 1000, 0, ?, ?)", [phrase, substring, ignore_case]).fetchall() == found
        for doc_id, left, match, right in found:
            assert texts[doc_id - 1] == left + match + right
            assert naive_count(corpus, [match], phrase, **options) == 1
        assert found == sorted(found, key=lambda row: (row[0], len(row[1])))
    assert corpus.find(phrase, top=2, width=3, **options).fetchall() == [
        (doc_id, left[-3:], match, right[:3]) for doc_id, left, match, right in found[:2]
    ]


def test_a_star_can_be_escaped_and_like_signs_are_text():
    corpus = Corpus.from_texts(["2 * 3 and 2 + 3", "50% 500 a_b axb a\\b"], unit="whitespace")
    assert [row[2] for row in corpus.find(r"2 \* 3").fetchall()] == ["2 * 3"]
    assert [row[2] for row in corpus.find("2 * 3").fetchall()] == ["2 * 3", "2 + 3"]
    for pattern, token in [("*%", "50%"), ("*_*", "a_b"), ("*\\b", "a\\b")]:
        assert [row[0] for row in corpus.top(pattern=pattern).fetchall()] == [token]


def test_leaving_tokens_out_invents_no_neighbours():
    corpus = Corpus.from_texts(["Rain fell. Cats hid, dogs ran"])
    assert {row[0] for row in corpus.top(order=2, no_punctuation=True).fetchall()} == {
        "Rain fell",
        "Cats hid",
        "dogs ran",
    }
    assert {row[0] for row in corpus.top(order=2, stop_words=["cats", "."]).fetchall()} == {
        *("Rain fell", "hid ,", ", dogs", "dogs ran")
    }


@pytest.mark.parametrize("saved", ["the\nof\n", "\ufeffThe \r\n\r\nOF", "# Small words\nthe, of", '["the", "of"]'])
@pytest.mark.parametrize("unit", ["word", "whitespace"])
def test_stop_words_are_read_as_people_save_them(saved, unit):
    Path("stop.txt").write_text(saved)
    corpus = Corpus.from_texts(["The words of the moon ,"], unit=unit)
    assert [row[0] for row in corpus.top(stop_words="stop.txt").fetchall()] == [",", "moon", "words"]


def test_concordance_lines_align_on_the_match_and_fit_the_terminal():
    rows = [(1, "달빛 아래 ", "Luna", " naps\x1b[2J"), (22, "x" * 50, "Luna", "y" * 50)]
    names = ["doc_id", "left_context", "match", "right_context"]
    assert list(concordance.lines(names, rows, None))[2:] == [
        "     1  " + " " * 40 + "달빛 아래 Luna naps\\x1b[2J",
        "    22  " + "x" * 50 + "Luna" + "y" * 50,
    ]
    assert list(concordance.lines(names, rows, 49))[3] == "    22  " + "x" * 18 + "\x1b[1mLuna\x1b[0m" + "y" * 19


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "id = 3"}, "--where failed"),
        ({"where": "text::INTEGER = 3"}, "--where failed"),
        ({"where": "true) OR (true"}, "not a SQL condition"),
        ({"pattern": " "}, "--pattern needs"),
        ({"pattern": "a *", "order": 3}, "Leave out --order"),
        ({"stop_words": "missing.txt"}, "missing.txt"),
    ],
)
def test_mistakes_name_their_cause(stories, options, message):
    with pytest.raises(LunaError, match=message):
        stories.top(**options)


def test_an_unknown_column_lists_the_real_ones(stories):
    with pytest.raises(LunaError, match="doc_id, text, source"):
        stories.count("a", by="year")


def test_ignoring_case_joins_both_sigmas():
    corpus = Corpus.from_texts(["ΟΔΟΣ Οδος οδος"])
    assert [row[1] for row in corpus.count(["οδος", "ΟΔΟΣ"], ignore_case=True).fetchall()] == [3, 3]
    assert corpus.top(stop_words=["οδος"]).fetchall() == []


def test_a_misspelt_or_repeated_option_is_never_dropped(stories, stories_file, luna):
    for method in (stories.count, stories.score, stories.plot, stories.overlap, Corpus.from_texts):
        with pytest.raises(LunaError, match="no option ignorecase"):
            method("zipf", ignorecase=True)
    assert "only once" in luna("count", stories_file, "a", "--where", "true", "--where", "false").error


def test_a_list_from_a_spreadsheet_never_loses_its_first_row(stories):
    Path("bare.csv").write_text("Lily\r\nLuna\r\n")
    Path("headed.csv").write_text("Word\r\nLily\r\nLuna\r\n")
    with pytest.raises(LunaError, match="--no-header"):
        stories.count(file="bare.csv")
    for answer in (stories.count(file="bare.csv", header=False), stories.count(file="headed.csv")):
        assert [row[0] for row in answer.fetchall()] == ["Lily", "Luna"]


def test_one_long_document_is_not_copied_for_each_occurrence():
    corpus = Corpus.from_texts(["é that " * 17_000], order=1, memory="400MB")
    for options in ({}, {"substring": True}):
        assert corpus.find("that é", top=0, width=2, **options).aggregate("count(*), min(#2), max(#4)").fetchall() == [
            (16_999, "é ", " t")
        ]
    for copies in (1, 201):
        assert corpus.count(["that é t"] * copies, substring=True).fetchall()[0][1] == 16_999


@pytest.mark.parametrize("unit", oracle.UNITS)
def test_lines_are_right_wherever_a_long_document_is_divided(unit):
    texts = [oracle.normalise(" ".join(oracle.random_documents(seed, 40 * seed, 40)) + " a달") for seed in (3, 0, 4)]
    assert len(texts[0].encode()) > 5000
    corpus = Corpus.from_texts(texts, unit=unit, order=1, lowercase=True)
    for options in ({}, {"substring": True}):
        for phrase in ["a", "달", *oracle.excerpts(1, texts, 2, 300)]:
            found = corpus.find(phrase, top=0, width=10**6, **options).fetchall()
            assert len(found) == naive_count(corpus, texts, phrase, **options)
            assert len({(doc_id, len(left)) for doc_id, left, *_ in found}) == len(found)
            assert all(texts[doc_id - 1] == "".join(line) for doc_id, *line in found)
            assert all(naive_count(corpus, [match], phrase, **options) == 1 for match in {row[2] for row in found})
            assert corpus.find(phrase, top=0, width=150, **options).fetchall() == [
                (doc_id, left[-150:], match, right[:150]) for doc_id, left, match, right in found
            ]
    assert len(corpus.find("*", top=0, width=0).fetchall()) == corpus.info().fetchall()[0][1]
