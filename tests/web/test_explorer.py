"""Every page in Chromium, with its figures checked against `Corpus`."""

import csv
import io
import re
import shlex
from itertools import accumulate

import pyarrow as pa
import pytest
from serving import fetch, served

from luna_db import Corpus
from luna_db.display import cell

MARKUP = ["<script>alert(1)</script>", '"><img/src=x/onerror=alert(2)>', "{{7+7}}", "=1+1", "</textarea><b>"]
COLUMN = '<i>"a.b'


@pytest.fixture(scope="module")
def corpus(story_texts, tmp_path_factory):
    numbers = range(len(story_texts))
    table = pa.table(
        {"text": story_texts, "year": [1900 + n // 3 for n in numbers], "shelf": ["abc"[n % 3] for n in numbers]}
    )
    with Corpus.build(tmp_path_factory.mktemp("web") / "stories.duckdb", table) as built:
        built.train("svd", width=10)
        yield built


@pytest.fixture(scope="module")
def server(corpus):
    with served(corpus.path) as running:
        yield running


@pytest.fixture
def page(browser):
    """Any console error, dialog or request to another place fails the test."""
    with browser.new_context() as context:
        opened, faults = context.new_page(), []
        opened.set_default_timeout(20_000)
        opened.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
        for event in ("pageerror", "dialog"):
            opened.on(event, lambda what: faults.append(what))
        opened.on("request", lambda request: None if "//127.0.0.1:" in request.url else faults.append(request.url))
        yield opened
        assert faults == []


def settled(page):
    page.wait_for_load_state()
    page.locator("[aria-busy]").first.wait_for(state="detached")
    return page


def go(page, action):
    with page.expect_navigation():
        action()
    settled(page)


def shown(page, name):
    rows = settled(page).locator(f"#{name} tbody tr").all()
    return [[text.strip() for text in row.locator("td:not(.drawn)").all_text_contents()] for row in rows]


def printed(answer):
    rows = answer.fetchall()
    return [
        [
            "⟨end⟩" if value is None and name == "token" else "" if value is None else cell(name, value)
            for name, value in zip(answer.columns, row, strict=True)
        ]
        for row in rows
    ]


def lines(page):
    return [re.sub(r"\s+", " ", text).strip() for text in page.locator(".lines .after").all_text_contents()]


def written(answer):
    return [
        re.sub(r"\s+", " ", (match + right).replace("\n", "↵")).strip() for _, _, match, right, *_ in answer.fetchall()
    ]


def test_the_overview_and_each_of_its_examples(page, server, corpus):
    page.goto(server.address)
    assert page.inner_text("#tokens") == f"{corpus.info().project('tokens').fetchall()[0][0]:,}"
    assert shown(page, "words") == printed(corpus.top(top=12, no_punctuation=True))
    assert shown(page, "sparsity") == printed(corpus.sparsity())
    for number in range(4):
        go(page, page.locator(".examples a").nth(number).click)
        assert page.locator("tbody tr").count() and not page.locator(".error").count()
        page.go_back()


def test_a_comparison_has_counts_a_trend_lines_neighbours_and_spread(page, server, corpus):
    page.goto(server.url("search"))
    page.locator("[name=q]:focus").press_sequentially("Luna, Lily")
    go(page, lambda: page.keyboard.press("Enter"))
    assert shown(page, "counts") == printed(corpus.count(["Luna", "Lily"]))
    assert shown(page, "spread") == printed(corpus.dispersion(["Luna", "Lily"]))
    rates = corpus.count(["Luna", "Lily"], by="year").fetchall()
    assert page.locator("#trend circle title").all_text_contents() == [
        f"{phrase}, {year}: {count}, or {cell('per_million', rate)} per million" for phrase, year, count, rate in rates
    ]
    go(page, page.locator("#lines .tabs a").nth(1).click)
    assert shown(page, "near") == printed(corpus.near("Lily", top=10, no_punctuation=True))
    assert lines(page) == written(corpus.find("Lily", top=25, width=60))
    page.goto(server.url("search", q="Lily", by="shelf"))
    bars = settled(page).locator("#trend .number").all_inner_texts()
    assert sorted(bars) == sorted(row[3] for row in printed(corpus.count("Lily", by="shelf")))


def test_lines_sort_page_sample_and_filter_and_back_returns(page, server, corpus):
    page.goto(server.url("search", q="Lily|Tom"))
    page.select_option("[name=sort]", "right")
    go(page, page.locator("#lines button").click)
    every = written(corpus.find("Lily|Tom", top=0, width=60, sort="right"))
    go(page, page.locator("[rel=next]").click)
    assert lines(page) == every[25:50] and f"of {-(-len(every) // 25)}" in page.inner_text(".pages")
    go(page, page.go_back)
    assert lines(page) == every[:25] and page.input_value("#lines [name=sort]") == "right"
    page.click(".filters summary")
    page.fill("[name='from.year']", "1905")
    page.select_option("[name='is.shelf']", "b")
    go(page, page.locator(".filters button").click)
    assert lines(page) == written(
        corpus.find("Lily|Tom", top=25, width=60, sort="right", where="year >= 1905 AND shelf = 'b'")
    )
    page.goto(server.url("search", q='"the" []', sample=25))
    go(page, page.get_by_text("Another sample").click)
    assert lines(page) == written(corpus.find('"the" []', cql=True, sample=25, seed=1, width=60))


def test_a_line_opens_its_document_with_the_matches_marked(page, server, corpus, story_texts):
    page.goto(server.url("search", q="lily", any_case=1))
    doc_id, left, *_ = corpus.find("lily", ignore_case=True, width=10**6).fetchall()[2]
    go(page, page.locator(".lines a").nth(2).click)
    assert page.text_content("#text") == story_texts[doc_id - 1]
    assert page.locator("#text mark").all_inner_texts() == re.findall(r"(?i)\blily\b(?!')", story_texts[doc_id - 1])
    assert page.text_content("#text").index(left + page.inner_text("#here")) == 0
    assert page.locator("#text mark").evaluate_all("marks => marks.findIndex(mark => mark.id)") == left.lower().count(
        "lily"
    )


def test_a_text_grows_by_clicks_draws_and_greed(page, server, corpus):
    page.goto(server.url("next", text="Once upon a", temperature=0.5, order=2))
    assert shown(page, "row") == printed(corpus.next("Once upon a", order=2, temperature=0.5, top=15))
    go(page, page.locator("#row tbody a").first.click)
    text = page.input_value("textarea")
    assert text == "Once upon a " + corpus.next("a", top=1).fetchall()[0][0]
    for _ in range(4):
        go(page, page.get_by_text("Draw a token").click)
        row, number = corpus.next(text, order=2, temperature=0.5, top=0).fetchall(), float(page.inner_text("#drawn b"))
        token = next(
            one[0] for one, reached in zip(row, accumulate(one[2] for one in row), strict=True) if reached > number
        )
        assert page.inner_text("#drawn mark") == token
        assert float(page.get_attribute(".needle", "x1")[:-1]) == pytest.approx(100 * number, abs=0.02)
    go(page, page.get_by_text("Take it").click)
    assert corpus.vocabulary.tokenize(page.input_value("textarea")) == [*corpus.vocabulary.tokenize(text), token]
    page.goto(server.url("next", text="the", order=2))
    go(page, page.get_by_text("Run greedily").click)
    [(greedy, _, cycle)] = corpus.sample(prompt="the", order=2, greedy=True, length=60).fetchall()
    assert page.inner_text("#greedy .prose") == greedy and page.inner_text("#greedy mark") == cycle


def test_the_heat_map_has_the_bigrams_probabilities_and_can_be_clicked(page, server, corpus):
    page.goto(server.url("next", model="kneser-ney"))
    assert shown(page, "row") == printed(corpus.next("", model="kneser-ney", order=3, top=15))
    probability = dict(row[::2] for row in corpus.next("was", top=0).fetchall())["a"]
    go(page, page.get_by_label(f"a after was: {cell('p', probability)}", exact=True).click)
    assert page.input_value("textarea") == "was a"


def test_sentences_are_coloured_under_two_models_and_their_passages_lead_to_documents(
    page, server, corpus, story_texts
):
    texts = ["Zebras say there was a little girl named Lily", "down sat cat"]
    page.goto(server.url("score", text="\n".join(texts), other="witten-bell"))
    for letter, model in zip("ab", ["kneser-ney", "witten-bell"], strict=True):
        assert shown(page, f"scores-{letter}") == printed(corpus.score(texts, model=model))
    steps = corpus.score(texts[:1], explain=True).fetchall()
    tokens = page.locator(".tokens").first.locator("span")
    assert tokens.all_inner_texts() == texts[0].split()
    shades = [
        name
        for _, name in sorted(
            zip((-row[-1] for row in steps), (one.get_attribute("class") for one in tokens.all()), strict=True)
        )
    ]
    assert shades == sorted(shades) and len(set(shades)) > 2
    tokens.last.focus()
    assert f"“{steps[-1][3]}” is seen {steps[-1][4]} time" in page.inner_text("#told")
    assert page.locator(".held mark").all_inner_texts() == [passage := "there was a little girl named Lily"]
    go(page, page.locator(".held a").click)
    assert page.inner_text("#here") == passage and page.text_content("#text") == next(
        one for one in story_texts if passage in one
    )


def test_the_lists_of_words(page, server, corpus):
    page.goto(server.url("words", order=2, any_case=1))
    assert shown(page, "list") == printed(corpus.top(order=2, ignore_case=True, top=50))
    count = shown(page, "list")[0][1]
    go(page, page.locator("#list tbody a").first.click)
    assert shown(page, "counts")[0][1] == count
    page.goto(server.url("words", view="keywords"))
    page.select_option("[name='is.shelf']", "a")
    go(page, page.locator(".filters button").click)
    assert shown(page, "list") == printed(corpus.keywords(where="shelf = 'a'", top=50))
    for model in (None, "svd"):
        page.goto(server.url("words", view="similar", word="Lily", model=model or ""))
        assert shown(page, "list") == printed(corpus.similar("Lily", model=model, top=25))


def test_the_console_lists_names_and_runs_every_example(page, server, corpus):
    page.goto(server.url("sql"))
    page.locator("[name=q]:focus").press_sequentially(query := "FROM bigrams WHERE w1 = 'Once' ORDER BY count DESC, w2")
    go(page, lambda: page.keyboard.press("Control+Enter"))
    assert shown(page, "rows") == printed(corpus.sql(query))
    assert {"documents", "bigrams", "next_tokens", "keywords"} <= set(page.locator(".name summary").all_inner_texts())
    for link in page.locator("#examples a").evaluate_all("links => links.map(link => link.href)"):
        assert (got := fetch(link)).status == 200 and not got.error, link


STATES = [
    ("", {}),
    (
        "search",
        {"q": "Luna, the cat|dog, -", "any_case": 1, "to.year": 1915, "sort": "left", "show": "shelf", "which": 1},
    ),
    ("document", {"id": 6, "q": "Luna"}),
    ("next", {"text": "a", "greedy": 1, "model": "witten-bell", "temperature": 2}),
    ("score", {"text": "a cat\n- a dog", "other": "none"}),
    ("words", {"view": "keywords", "is.shelf": "c", "order": 1, "no_punctuation": 1}),
    ("words", {"view": "similar", "word": "cat", "model": "svd"}),
    ("sql", {"q": "FROM vocabulary ORDER BY ALL LIMIT 9"}),
]


@pytest.mark.parametrize(("name", "state"), STATES)
def test_each_table_downloads_and_its_command_gives_it(page, server, corpus, luna, monkeypatch, name, state):
    monkeypatch.chdir(corpus.path.parent)
    page.goto(server.url(name, **state))
    footers = settled(page).locator("footer:has(a)").all()
    assert footers
    for footer in footers:
        _, command, *arguments = shlex.split(footer.locator("code").text_content())
        theirs = list(csv.reader(io.StringIO(luna(command, "--format=csv", *arguments).out)))
        ours = list(
            csv.reader(io.StringIO(fetch(footer.locator("a").evaluate("link => link.href")).text.lstrip("\ufeff")))
        )
        assert len(theirs) > 1 and ours[: len(theirs)] == theirs, (command, arguments)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_no_page_is_wider_than_a_phone_and_every_control_has_a_name(page, server, scheme):
    page.set_viewport_size({"width": 375, "height": 700})
    page.emulate_media(color_scheme=scheme)
    for name, state in STATES:
        page.goto(server.url(name, **state))
        assert settled(page).evaluate("document.documentElement.scrollWidth") <= 375, name
        nameless = "all => all.filter(one => !(one.labels.length || one.ariaLabel)).map(one => one.name)"
        assert page.locator("input:not([type=hidden]), select, textarea").evaluate_all(nameless) == []
    red = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert (red < 128) == (scheme == "dark")


def test_markup_stays_text_even_without_the_policy_and_arabic_runs_from_the_right(browser):
    text, arabic = " ".join(MARKUP * 3), "يولد جميع الناس أحرارًا"
    table = pa.table({"text": [text, MARKUP[0], arabic], COLUMN: MARKUP[:3]})
    Corpus.build("<b>.duckdb", table, unit="whitespace").close()
    states = [
        ("", {}),
        ("words", {"view": "keywords", f"is.{COLUMN}": MARKUP[0]}),
        ("document", {"id": 1, "q": MARKUP[1]}),
    ]
    states += [
        ("search", {"q": f"{MARKUP[0]}, {MARKUP[4]}", "show": COLUMN, "by": COLUMN}),
        ("sql", {"q": "FROM documents"}),
    ]
    states += [(name, {"text": text, "draw": 1, "greedy": 1}) for name in ("next", "score")]
    states += [("words", {"view": "similar", "word": MARKUP[0]}), ("sql", {"q": f'FROM "{MARKUP[0]}"'})]
    with served("<b>.duckdb") as server, browser.new_context(bypass_csp=True) as context:
        page = context.new_page()
        for name, state in states:
            page.goto(server.url(name, **state))
            assert MARKUP[0] in settled(page).text_content("main"), name
            assert (
                page.locator("main script, img[onerror], textarea ~ b, b:empty, bdi :not(a, mark), label i").count()
                == 0
            )
            assert "<b>.duckdb" in page.title()
        assert "'=1+1" in server.get("words", download="list").text
        page.goto(server.url("search", q="جميع"))
        before, match = (page.locator(part).bounding_box() for part in (".before span", ".lines mark"))
        assert before["x"] > match["x"]


def test_a_file_with_no_text_says_why_it_has_no_lines(page, story_texts):
    Corpus.from_texts(story_texts, path="c.duckdb", counts_only=True, min_count=2, order=3).close()
    with served("c.duckdb") as server:
        for name, state in [
            ("", {}),
            ("search", {"q": "Lily"}),
            ("next", {"text": "a", "draw": 1}),
            ("score", {"text": "a cat"}),
            ("words", {}),
        ]:
            page.goto(server.url(name, **state))
            assert settled(page).locator("tbody tr").count() and not page.locator(".error").count(), name
        for name, state in [("search", {"q": "Lily"}), ("words", {"view": "keywords"}), ("document", {"id": 1})]:
            assert "--counts-only" in server.get(name, **state).text
