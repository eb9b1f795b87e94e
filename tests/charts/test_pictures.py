"""What the pictures draw, read back from their artists, and the report in a browser."""

import base64
import datetime
import html
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import duckdb
import oracle
import pyarrow as pa
import pytest
from pytest import approx

from luna_db import Corpus, LunaError, extras
from luna_db.api import picturing
from luna_db.charts import fonts
from luna_db.index.passages import repeated_passages

HOSTILE = [
    "<script>document.title='owned'</script>",
    "<script>alert(1)</script>",
    "</td></pre><img/src=x.png/onerror=alert(1)>",
    "$\\frac{1}$",
    "_a&amp;\x1b\0{{7*7}}",
    "\u202eevil",
]


def labels(ticks):
    return [tick.get_text() for tick in ticks]


def svg_texts(svg):
    return ["".join(node.itertext()) for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_the_heatmap_holds_the_rows_and_marks_each_likeliest_even_outside_them():
    axes = Corpus.from_texts(["a b a b a c", "a b", "b"]).plot("heatmap", top=2).axes[0]
    assert (labels(axes.get_yticklabels()), labels(axes.get_xticklabels())) == (["a", "b"], ["a", "b"])
    assert axes.collections[0].get_array().tolist() == [[0, 3 / 4], [2 / 4, 0]]
    axes = Corpus.from_texts(["a z", "a z", "a b", "b", "b"]).plot("heatmap", texts="a b").axes[0]
    assert labels(axes.get_xticklabels()) == ["a", "b", "z", "⟨end⟩"]
    assert [tuple(map(int, mark.get_xy())) for mark in axes.patches] == [(2, 0), (3, 1)]


def test_next_draws_the_row_and_a_scale_that_reaches_one():
    bars, scale = Corpus.from_texts(["x a"] * 10 + ["x b"] * 6 + ["x c"] * 4).plot("next", texts="x", top=2).axes
    assert [bar.get_width() for bar in bars.patches] == approx([0.5, 0.3])
    assert [(part.get_x(), part.get_width()) for part in scale.patches] == [
        (0, 0.5),
        (0.5, approx(0.3)),
        approx((0.8, 0.2)),
    ]


def test_zipf_passes_through_every_rank_and_count(stories, story_texts):
    counts = sorted(oracle.ngrams(oracle.token_lists(story_texts, "word"), 1).values(), reverse=True)
    points = stories.plot("zipf").axes[0].lines[0].get_xydata().astype(int)
    assert [counts[rank - 1] for rank in points[:, 0]] == points[:, 1].tolist()
    assert set(points[:, 1]) == set(counts)


def test_sparsity_and_evaluate_draw_their_commands_figures(story_texts):
    corpus = Corpus.from_texts(story_texts, order=3, holdout=0.2)
    upper, lower = corpus.plot("sparsity").axes
    drawn = zip(*(line.get_ydata() for line in [*upper.lines, *lower.lines]), strict=True)
    assert list(drawn) == corpus.sparsity().project("seen_share, singleton_share, unseen_share").fetchall()
    [line] = corpus.plot("evaluate", smoothing="add-k").axes[0].lines
    assert list(line.get_ydata()) == [row[5] for row in corpus.evaluate(order=[1, 2, 3], smoothing="add-k").fetchall()]


@pytest.mark.parametrize(
    "group", [int, float, lambda n: datetime.date(n, 1, 1), lambda n: datetime.datetime(n, 1, 1, tzinfo=datetime.UTC)]
)
def test_a_trend_over_time_is_a_line_with_its_zeros(group):
    texts = ["a " * n + "b " * (10 - n) for n in range(8)]
    corpus = Corpus.build(None, pa.table({"text": [*texts, "a"], "year": [*map(group, range(1990, 1998)), None]}))
    figure = corpus.plot("trend", "t.png", ["a", "z"], by="year")
    assert [list(line.get_ydata()) for line in figure.axes[0].lines] == [[n * 1e5 for n in range(8)], [0] * 8]
    assert figure.get_suptitle() == "By year: where it has a value"


def test_a_trend_over_names_is_bars():
    corpus = Corpus.build(None, pa.table({"text": ["a b", "a", "b"], "who": ["x", None, "y"]}))
    axes = corpus.plot("trend", texts="a", by="who").axes[0]
    assert labels(axes.get_yticklabels()) == ["x", "y", "⟨none⟩"]
    assert [bar.get_width() for bar in axes.patches] == [5e5, 0, 1e6]


def test_labels_are_never_maths_or_markup(luna):
    Corpus.build(
        "c.duckdb", pa.table({"text": ["$\\frac$ <b>&amp; _x \x1b"], "$y^$": ["$z_$"]}), unit="whitespace"
    ).close()
    assert luna("plot", "c.duckdb", "heatmap", "h.svg").status == 0
    assert {"$\\frac$", "<b>&amp;", "_x", "\\x1b"} <= set(svg_texts(Path("h.svg").read_bytes()))
    assert luna("plot", "c.duckdb", "trend", "t.svg", "_x", "$\\frac$", "--by", "$y^$").status == 0
    assert {"_x", "$\\frac$", "By $y^$", "$z_$"} <= set(svg_texts(Path("t.svg").read_bytes()))


def test_a_script_with_no_font_is_spelled_out_and_the_user_is_told(luna, monkeypatch):
    monkeypatch.setattr(fonts, "_installed", list)
    with Corpus.from_texts(["달 月"], path="c.duckdb") as corpus, pytest.warns(UserWarning, match="Noto Sans CJK"):
        assert labels(corpus.plot("heatmap").axes[0].get_yticklabels()) == ["‹6708›", "‹B2EC›"]
    assert "hint: no installed font has 月 달" in luna("plot", "c.duckdb", "heatmap", "h.png").err
    assert "hint" not in luna("plot", "c.duckdb", "heatmap", "h.svg").err
    assert {"달", "月"} <= set(svg_texts(Path("h.svg").read_bytes()))


def test_an_installed_font_is_found():
    if fonts.covering("달")[1]:
        pytest.skip("no Korean font is installed")
    assert labels(Corpus.from_texts(["달"]).plot("heatmap").axes[0].get_yticklabels()) == ["달"]


@pytest.mark.parametrize("kind", picturing.KINDS)
def test_every_kind_is_saved_and_shown_by_a_notebook_even_for_a_tiny_corpus(kind, request):
    Path("other.txt").write_text("a b")
    options = {"trend": {"texts": "a", "by": "source"}, "evaluate": {"against": "other.txt"}}
    options = (options | {"dispersion": {"texts": "a"}}).get(kind, {})
    corpus = Corpus.from_texts({"learning": ["a"] * 10, "vectors": ["a b"] * 5}.get(kind, ["a"]))
    if kind == "vectors":
        corpus.train("svd")
    if kind == "learning" and request.getfixturevalue("torch"):
        corpus.train("nnlm", epochs=1)
    figure = corpus.plot(kind, "out.PNG", **options)
    assert Path("out.PNG").read_bytes()[:4] == figure._repr_png_()[:4] == b"\x89PNG"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pie", "x.png"], "Choose one of heatmap"),
        (["zipf", "x.jpg"], ".png or .svg"),
        (["zipf", "x.png", "--by", "source"], "--by is for trend"),
        (["trend", "x.png", "Lily"], "--by year"),
        (["next", "x.png", "zzz"], "never occurs"),
        (["next", "x.png", "Once", "upon"], "in quotes"),
        (["heatmap", "x.png", "zzz"], "never occurs"),
        (["evaluate", "x.png"], "--against"),
        (["zipf", "nowhere/x.png"], "does not exist"),
    ],
)
def test_a_mistake_names_its_remedy_and_writes_nothing(luna, stories_file, arguments, message):
    assert message in luna("plot", stories_file, *arguments).error
    assert list(Path().iterdir()) == []


def test_without_the_extra_it_says_what_to_install(stories, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    for call in (lambda: stories.plot("zipf"), lambda: stories.report("r.html")):
        with pytest.raises(LunaError, match=r'pip install "\.\[plot\]"'):
            call()


def test_questions_import_no_extra(stories_file):
    script = (
        f"import sys; from luna_db.cli.app import run; run(['count', {str(stories_file)!r}, 'a']);"
        "assert not {'matplotlib', 'jinja2', 'pyspark'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


@pytest.mark.parametrize("seed", range(3))
def test_repeated_passages_are_the_naive_ones(story_texts, seed):
    texts = [*story_texts[:9], *oracle.excerpts(seed, story_texts[:3], 30, 300), "ha " * 20, "x " + "ha " * 20]
    before = {}
    for tokens in oracle.token_lists(texts, "word"):
        for at in range(len(tokens) - 9):
            before.setdefault(tuple(tokens[at : at + 10]), []).append(tokens[at - 1] if at else None)
    expected = {
        gram: len(earlier)
        for gram, earlier in before.items()
        if len(earlier) > 1 and (None in earlier or len(set(earlier)) > 1) and gram[:-6] != gram[6:]
    }
    corpus = Corpus.from_texts(texts, order=1 + 4 * seed)
    rows = corpus.sql("FROM repeated_passages(10)").fetchall()
    assert repeated_passages(corpus._opened.counts.finder, 10, 1000) == rows
    assert expected and {tuple(oracle.tokenize(opening, "word")): count for opening, count, _ in rows} == expected


@pytest.mark.parametrize("options", [{"holdout": 0.2}, {"unit": "byte", "order": 1}], ids=str)
def test_each_table_of_a_report_is_what_its_sql_gives_a_bare_client(story_texts, options):
    texts = story_texts[:12] * 2
    with Corpus.build("c.duckdb", pa.table({"text": texts, "year": range(24)}), **options) as corpus:
        page = corpus.report("r.html").read_text()
    assert page.count("<img") == (6 if "holdout" in options else 4)
    with duckdb.connect("c.duckdb", read_only=True) as bare:
        sections = re.findall(r"<table>((?:(?!<table>).)*?)</table>\s*<pre>((?:SELECT|FROM).*?)</pre>", page, re.S)
        for table, query in sections:
            rows = bare.execute(html.unescape(query)).fetchall()
            shown = Counter(re.findall(r'"number">([\d,]+)</td>', table))
            assert table.count("<tr>") == len(rows) + 1
            assert Counter(f"{value:,}" for row in rows for value in row if isinstance(value, int)) <= shown
    assert len(sections) == 8
    clusters = re.findall(r'"number">(\d+)</td>', page.split("Largest clusters")[1].split("</table>")[0])
    assert clusters == [str(figure) for first in range(1, 11) for figure in (2, first)]


def test_a_report_shows_scripts_as_text_and_asks_for_nothing(browser):
    table = pa.table({"text": [" ".join(HOSTILE * 3), HOSTILE[0]] * 3, "<script>": HOSTILE[:2] * 3})
    with Corpus.build("<img src=x>.duckdb", table, unit="whitespace") as corpus:
        address = corpus.report("r.html").absolute().as_uri()
    events = []
    # With the page's policy bypassed, escaping alone must hold.
    with browser.new_context(bypass_csp=True) as context:
        page = context.new_page()
        page.set_viewport_size({"width": 360, "height": 700})
        page.on("request", lambda request: events.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: events.append(what))
        page.goto(address, wait_until="networkidle")
        assert set(HOSTILE[:4]) <= set(page.locator("td").all_inner_texts())
        assert page.title() == "<img src=x>.duckdb: corpus report"
        assert page.locator("script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        pictures = page.evaluate("[...document.images].map(image => [image.naturalWidth, image.src])")
    assert events == [address]
    assert len(pictures) == 5 and all(width > 0 for width, _ in pictures)
    assert "<script>alert…" in svg_texts(base64.b64decode(pictures[0][1].split(",")[1]))
