"""CQL and plain patterns, through every question that takes one."""

import json
import random
import re
from collections import Counter

import openpyxl
import pyarrow as pa
import pytest
import query_oracle as oracle

from luna_db import Corpus, LunaError


def built(documents, **options):
    lists = {name: [[token[name] for token in tokens] for tokens in documents] for name in ("word", "pos")}
    table = pa.table(
        {"words": lists["word"], "pos": lists["pos"], "side": [n % 3 for n in range(1, len(documents) + 1)]}
    )
    return Corpus.build(None, table, tokens="words", attribute="pos", order=1, **options), lists


def found(corpus, query, **options):
    return [match for _, _, match, _ in corpus.find(query, top=0, **options).fetchall()]


@pytest.mark.parametrize("seed", range(30))
def test_random_queries_match_as_a_naive_matcher_does(seed, with_room):
    draw = random.Random(seed)
    documents = oracle.documents(draw, draw.choice([1, 8, 25]), draw.choice([4, 15, 30]))
    corpus, lists = built(documents, index=seed % 2 == 0)
    with_room(5000 * (seed % 3 == 0))
    for _ in range(12):
        text, stops = oracle.query(draw)
        words = lists["word"]
        expected = [
            (
                n,
                " ".join([*words[n - 1][:start], ""]),
                " ".join(words[n - 1][start:stop]),
                " ".join(["", *words[n - 1][stop:]]),
            )
            for n, start, stop in oracle.matches(documents, stops)
        ]
        assert corpus.find(text, cql=True, top=0, width=1000).fetchall() == expected, text


@pytest.mark.parametrize("seed", range(16))
def test_count_top_near_and_dispersion_see_the_same_matches(seed, with_room):
    draw = random.Random(seed)
    documents = oracle.documents(draw, 15, 14)
    corpus, lists = built(documents)
    with_room(4000 * (seed % 2))
    for name, where in [("word", None), ("pos", "side > 0")]:
        text, stops = oracle.query(draw, 2)
        chosen = {n: tokens for n, tokens in enumerate(lists[name], 1) if n % 3 or not where}
        hits, size = (
            [hit for hit in oracle.matches(documents, stops) if hit[0] in chosen],
            sum(map(len, chosen.values())),
        )
        options = {"cql": True, "where": where}
        assert corpus.count(text, **options).fetchall() == [(text, len(hits), pytest.approx(len(hits) * 1e6 / size))]
        spelled = Counter(" ".join(chosen[n][start:stop]) for n, start, stop in hits)
        listed = corpus.top(pattern=text, attribute=name, top=0, **options).fetchall()
        assert [row[:2] for row in listed] == sorted(spelled.items(), key=lambda row: (-row[1], row[0]))
        left, right = draw.randint(0, 3), draw.randint(1, 5)
        rows = corpus.near(text, left=left, right=right, min_count=1, top=0, attribute=name, **options).fetchall()
        assert {row[0]: row[1:] for row in rows} == {
            token: pytest.approx(row, abs=1e-9) for token, row in oracle.near(chosen, hits, left, right).items()
        }
        sides, sizes = Counter(n % 3 for n, *_ in hits), Counter(n % 3 for n, tokens in chosen.items() for _ in tokens)
        dp = sum(abs(sides[side] / len(hits) - sizes[side] / size) for side in sizes) / 2 if hits else None
        assert corpus.dispersion(text, by="side", **options).fetchall() == [
            (text, len(hits), len(sides), pytest.approx(dp))
        ]


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("go|goes|went", ["go", "goes", "went", "go"]),
        ("I|he go*|went", ["I go", "he goes", "I went"]),
        ("I go | he goes", ["I go", "he goes"]),
        ("well-known|went", ["went", "well-known"]),
        ("月亮|太阳", ["月亮", "太阳"]),
        (r"a\|b", ["a|b"]),
        (r"a \| *|zzz", ["a|b"]),
        ("|", ["|"]),
        ("go|go", ["go", "go"]),
    ],
)
def test_a_plain_pattern_has_alternatives(pattern, matches):
    corpus = Corpus.from_texts(["I go, he goes. I went", "Go! go well-known a|b", "月亮和太阳"])
    assert found(corpus, pattern) == matches
    assert {row[0].replace(" ", ""): row[1] for row in corpus.top(pattern=pattern).fetchall()} == Counter(
        match.replace(" ", "") for match in matches
    )


@pytest.mark.parametrize("unit", ["word", "whitespace", "char", "byte"])
def test_alternatives_keep_the_space_before_them_in_every_unit(unit):
    corpus = Corpus.from_texts(["the cat", "The dog", "the dog thecat", "the cow"], unit=unit)
    assert found(corpus, "the cat|dog") == ["the cat", "the dog"]
    assert found(corpus, "THE cat|dog", ignore_case=True) == ["the cat", "The dog", "the dog"]


@pytest.mark.parametrize("pattern", ["little girl|boy|*ing named", "Lily|Tom|lily was|had|w*", r"the \| a", "the|a *"])
def test_the_macros_take_alternatives_too(stories, pattern):
    for ignore_case in (False, True):
        ours = stories.find(pattern, top=0, ignore_case=ignore_case).fetchall()
        assert stories.sql("FROM find(?, ignore_case := ?)", [pattern, ignore_case]).fetchall() == ours
    assert (
        stories.sql("FROM top_ngrams(pattern := ?)", [pattern]).fetchall()
        == stories.top(pattern=pattern, top=0).fetchall()
    )


def test_a_long_list_of_words_is_one_test():
    corpus, words = (
        Corpus.from_texts([" ".join(f"w{n}" for n in range(9000))], order=1),
        [f"w{n}" for n in range(0, 9000, 3)],
    )
    assert found(corpus, "|".join(words)) == found(corpus, "|".join(f'"{word}"' for word in words), cql=True) == words


def test_count_stays_literal_and_says_so(luna, save):
    luna("build", "c.duckdb", save("a.txt", "go|went go went"))
    result = luna("count", "c.duckdb", "go|went", "--format=json")
    assert result.rows[0][1] == 1 and "--patterns" in result.err
    assert luna("count", "c.duckdb", '"go|went"', "--cql", "--format=json").rows[0][1] == 4
    assert "add --cql" in luna("find", "c.duckdb", '[word="go"]').err
    assert "empty alternative" in luna("find", "c.duckdb", "go||went").error


def test_cql_is_spelled_as_the_tokens_are():
    corpus = Corpus.from_texts(['Don’t say "naïve" (ever). ΟΔΟΣ ٣'])
    for query, matches in {
        '"Don’t"': ["Don’t"],
        "“say” '\"'": ['say "'],
        r'"\"" "\w+" "\""': ['"naïve"'],
        '"nai\u0308ve";': ["naïve"],
        r'"\(" [] "\)"': ["(ever)"],
        '"οδος"%c': ["ΟΔΟΣ"],
        r'[WORD = "[\d]"]': ["٣"],
        r'"\W" "\."': [")."],
    }.items():
        assert found(corpus, query, cql=True) == matches
    assert found(Corpus.from_texts(["Go GOES"], lowercase=True), '"Go.*"', cql=True) == ["Go", "GOES"]
    assert found(corpus, '"SAY"', cql=True, ignore_case=True) == ["say"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("go", "character 1 of the query, ▶go : expected a word in quotes or [ or ("),
        ('[pos="N"', 'character 9 of the query, [pos="N"▶ : expected'),
        ("[pos=N]", "[pos=▶N] : expected a word in quotes"),
        ('"a" "b', '"a" ▶"b : this quote is never closed'),
        ('"a" [lemma="b"]', '[▶lemma="b"] : there is no attribute lemma. This file has word, pos'),
        ('"a" "(b"', '"a" ▶"(b" : this is no regular expression'),
        (r'"(a)\1"', "no regular expression of RE2's"),
        ('"a"{3,2}', "▶{3,2} : the smaller count"),
        ('"a"%d', "▶%d : the only flag is %c"),
        ('"a" within s', "▶within s"),
        ("", "expected a word"),
        ("(([]{40}){40}){40}", "more than 1,000 tokens"),
        ("(" * 500 + '"a"' + ")?" * 500, "nests more than"),
    ],
)
def test_an_error_points_at_its_place(query, message):
    corpus, _ = built([[{"word": "a", "pos": "N"}]])
    with pytest.raises(LunaError, match=re.escape(message)):
        corpus.find(query, cql=True)


def test_what_makes_a_backtracker_explode_comes_out():
    corpus = Corpus.from_texts(["a " * 200_000 + "b", "a" * 5000], order=1)
    for query, count in {
        '"(a*)*c"': 0,
        '(("a"*)*)* "c"': 0,
        '"a"+ []* "b"': 1,
        '("a"?){30} "a"{30}': 199_971,
        '("a"|[])* "b"': 1,
    }.items():
        assert corpus.count(query, cql=True).fetchall()[0][1] == count
    short = Corpus.from_texts(["a " * 300 + "b"])
    assert found(short, '(("a" "a"?)+)+ "b"', cql=True) == ["a " * 300 + "b"]
    with pytest.raises(LunaError, match="repeats more than 500 times"):
        Corpus.from_texts(["a " * 1100 + "b"]).count('("a" "a")+ "b"', cql=True)


def test_gries_example_and_an_expression_for_the_parts():
    texts = [" ".join(["a"] * hits + ["b"] * (size - hits)) for hits, size in enumerate([9, 10, 10, 10, 11], 1)]
    corpus = Corpus.build(None, pa.table({"text": texts, "year": [1801, 1809, 1810, 1825, 1829]}))
    assert corpus.dispersion(["a", "c"]).fetchall() == [("a", 15, 5, pytest.approx(0.18)), ("c", 0, 0, None)]
    by_decade = corpus.count("a", by="year // 10 * 10")
    assert by_decade.columns[1] == "year // 10 * 10" and [row[1:3] for row in by_decade.fetchall()] == [
        (1800, 3),
        (1810, 3),
        (1820, 9),
    ]
    assert corpus.count("a", by="year < 1810 AS early").columns[1] == "early"
    assert corpus.dispersion("a", by="year >= 1820").fetchall() == [("a", 15, 2, pytest.approx(9 / 15 - 21 / 50))]
    for by, message in [
        ("yeer", "columns are"),
        ("yeer // 10", "yeer"),
        ("1) FROM documents; --", "not a SQL"),
        ("sum(year)", "--by failed"),
        ("COLUMNS(*)", "several"),
    ]:
        with pytest.raises(LunaError, match=message):
            corpus.count("a", by=by)


@pytest.mark.parametrize("seed", range(6))
def test_lines_sort_by_the_tokens_read_outward_in_any_case(seed):
    draw = random.Random(seed)
    documents = oracle.documents(draw, 20, 12)
    corpus, _ = built(documents)
    sides, query = draw.sample(["match", "left", "right"], draw.randint(1, 2)), '[pos="N"] [pos="V"]* [pos="N.*"]'
    lines = corpus.find(query, cql=True, top=0, width=999).fetchall()

    def key(line):
        left, match, right = (text.lower().split() for text in line[1:])
        return [{"match": match, "left": left[::-1][:5], "right": right[:5]}[side] for side in sides]

    for top in (0, 7):
        assert (
            corpus.find(query, cql=True, top=top, width=999, sort=sides).fetchall()
            == sorted(lines, key=key)[: top or None]
        )


def test_substrings_sort_by_their_letters():
    corpus = Corpus.from_texts(["az-c", "bY-B", "cx-a"])
    assert [row[0] for row in corpus.find("-", substring=True, sort="right", width=0).fetchall()] == [3, 2, 1]
    assert [row[0] for row in corpus.find("-", substring=True, sort="left", top=2).fetchall()] == [3, 2]


def test_a_sample_is_seeded_even_and_the_same_with_no_index():
    texts = [f"x {number}" for number in range(30)]
    corpus, scanned = Corpus.from_texts(texts), Corpus.from_texts(texts, index=False)
    samples = [[row[0] for row in corpus.find("x", sample=25, seed=seed).fetchall()] for seed in range(60)]
    assert all(one == sorted(set(one)) and len(one) == 25 for one in samples) and samples[0] != samples[1]
    assert [row[0] for row in scanned.find("x", sample=25).fetchall()] == samples[0]
    assert all(40 <= times <= 60 for times in Counter(number for one in samples for number in one).values())
    assert (
        len(corpus.find("x", sample=99)) == 30
        and corpus.hints(corpus.find("x", sample=3))[-1] == "A random 3 of 30 matches"
    )


def test_find_shows_columns_attributes_and_the_total(luna, save):
    rows = [
        {"words": ["=a", "b", word], "pos": ["X", "Y", "Z"], "year": 1900 + n, "match": "m"}
        for n, word in enumerate("dce")
    ]
    luna(
        "build",
        "c.duckdb",
        save("a.jsonl", "\n".join(map(json.dumps, rows))),
        "--tokens",
        "words",
        "--attribute",
        "pos",
    )
    shown = ["--show", "YEAR", "--show", "pos", "--show", "match", "--show", "year % 2 AS odd", "--sort", "match"]
    result = luna("find", "c.duckdb", "b *", *shown, "--top", 2, "--output", "lines.xlsx")
    assert list(openpyxl.load_workbook("lines.xlsx").active.values) == [
        ("doc_id", "left_context", "match", "right_context", "year", "pos", "input_match", "odd"),
        (2, "=a ", "b c", "", 1901, "Y Z", "m", 1),
        (1, "=a ", "b d", "", 1900, "Y Z", "m", 0),
    ]
    assert result.err.endswith("2 of 3 matches\n")
    assert luna("find", "c.duckdb", "c", "--show", "year").out.splitlines()[2].split() == ["2", "1901", "=a", "b", "c"]
    assert "columns are" in luna("find", "c.duckdb", "zzz", "--show", "yeer").error
    assert luna("find", "c.duckdb", "zzz", *shown, "--format=json").rows == []


def test_near_takes_both_sides_together_and_can_merge_cases():
    corpus = Corpus.from_texts(["Free press .", "press free", "PRESS free the the", "the press"])
    assert [row[:2] for row in corpus.near("free|Free").fetchall()] == [("press", 2), ("the", 2)]
    rows = corpus.near("FREE", ignore_case=True, min_count=1, no_punctuation=True, stop_words=["The"]).fetchall()
    lower = {
        n: text.lower().split()
        for n, text in enumerate(["Free press .", "press free", "PRESS free the the", "the press"])
    }
    assert rows == [
        ("press", *map(pytest.approx, oracle.near(lower, [(0, 0, 1), (1, 1, 2), (2, 1, 2)], 4, 4)["press"]))
    ]


def test_the_pictures_take_queries():
    corpus = Corpus.build(None, pa.table({"text": ["a b b b", "b b c b", "b a"], "year": [1801, 1802, 1815]}))
    [axes] = corpus.plot("trend", texts="a|c", by="year // 10").axes
    assert [bar.get_width() for bar in axes.patches] == [250_000, 500_000]
    [axes] = corpus.plot("dispersion", "d.svg", '"a|c"', cql=True, by="year // 10").axes
    marks = [(round(line[:, 1].mean()), line[0, 0]) for line in axes.collections[0].get_segments()]
    assert marks == [(row, pytest.approx(share, abs=1e-3)) for row, share in [(0, 0.5 / 8), (0, 6.5 / 8), (1, 0.75)]]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["180", "181"]


def test_the_treebank_gives_the_known_counts(corpora):
    corpus = Corpus.build(None, corpora / "en_ewt-ud-dev.conllu.xz", order=1)
    known = {'[lemma="go"]': 68, '"the"%c': 981, '[pos="ADJ"]+ [pos="NOUN"]': 951}
    known |= {'[lemma="be"] []{0,2} [pos="VERB"]': 356, '[word=".*ing" & pos!="VERB"]': 223}
    assert corpus.info().project("documents, tokens").fetchall() == [(2001, 25_147)]
    assert {query: count for query, count, _ in corpus.count(known, cql=True).fetchall()} == known


def test_freedom_has_the_known_spread_and_neighbours(corpora):
    corpus = Corpus.build(None, corpora / "inaugural.jsonl", order=1)
    assert corpus.dispersion("freedom").fetchall() == [("freedom", 179, 36, pytest.approx(0.473417, abs=1e-6))]
    rows = {token: row for token, *row in corpus.near("freedom", span=4, min_count=1, top=0).fetchall()}
    assert sum(row[0] for row in rows.values()) == 1395 and [rows[word][0] for word in ("human", "peace", "press")] == [
        7,
        4,
        4,
    ]
    assert (rows["human"][1], rows["human"][4]) == pytest.approx((3.075013, 9.730539), abs=1e-6)


def test_a_query_that_would_quietly_mean_something_else_is_an_error():
    corpus, _ = built([[{"word": "My", "pos": "PRP$"}, {"word": "I", "pos": "PRP"}]], lowercase=True)
    for query, message in [('[pos="PRP$"]', "For that tag"), ('"[A-Z].*"', "no capitals")]:
        with pytest.raises(LunaError, match=message):
            corpus.count(query, cql=True)
    assert [row[1] for row in corpus.count([r'[pos="PRP\$"]', '"[A-Z].*"%c'], cql=True).fetchall()] == [1, 2]
    for options in ({"by": "pos"}, {"where": "pos = 'PRP'"}):
        with pytest.raises(LunaError, match="each token has its own pos"):
            corpus.count("my", **options)
