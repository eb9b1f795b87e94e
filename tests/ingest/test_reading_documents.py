"""Web pages, TEI, Word, EPUB, PDF, subtitles and Gutenberg books give their prose."""

import gzip
import re
from datetime import date
from pathlib import Path

import pytest
import samples

from luna_db import Corpus, LunaError, extras

PARAGRAPHS = ["The red fox & the owl ran far over the hill, and then a good deal further.", "They slept.", "The end."]
DOCUMENTS = samples.every_document(PARAGRAPHS)
ABOUT = {"title": ["Foxes"], "author": ["A. Writer"], "date": [date(2020, 1, 2)]}
STORY = "<h1>Foxes</h1><p>The red fox ran over the hill, and the owl watched it go.</p><p>Then both of them slept.</p>"


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_file_is_a_document_with_its_title_author_and_date(kept, save, name):
    found = kept(save(name, DOCUMENTS[name]))
    assert [text.split() for text in found.pop("text")] == [" ".join(PARAGRAPHS).split()]
    assert found == ({} if name.endswith(("srt", "vtt", "md")) else ABOUT)


def test_a_format_is_known_without_its_name_and_through_compression(kept, save):
    for number, content in enumerate(content for name, content in DOCUMENTS.items() if name != "a.md"):
        save(f"in/{number}", gzip.compress(content) if number % 2 else content)
    assert [text.split() for text in kept("in")["text"]] == [" ".join(PARAGRAPHS).split()] * 7


def test_split_cuts_a_document_into_its_paragraphs(kept, save):
    names = [save(name, content) for name, content in DOCUMENTS.items() if name != "a.pdf"]
    assert kept(names, split="paragraph")["text"] == PARAGRAPHS * 7


@pytest.mark.parametrize(
    ("page", "prose"),
    [
        ('<p class="x">red <b>fox</b> &amp; owl</p><p>ran</p><script>var a</script>', "red fox & owl\n\nran"),
        ("<ul><li>a<li>b</ul><table><tr><td>c<td>d</table>e<br>f", "a\n\nb\n\nc\n\nd\n\ne\nf"),
        ("<p>a\n  b</p><pre>x  y\nz</pre>", "a b\n\nx  y\nz"),
        ("<p>a<!-- b -->c<span hidden>d</span><style>p {}</style></p></body></html><p>late", "ac\n\nlate"),
        ('<h2>A <a href="#a">¶</a></h2><p>b<sup><a href="#n">1</a></sup>, see <a href="#s">3</a>', "A\n\nb, see 3"),
        ('<p>1850<sup>2</sup>, x<a href="#n"><sup>1</sup></a><aside role="doc-footnote">n', "1850 2, x\n\nn"),
        (
            "<h1>Why?</h1><article>For one reason.</article><article>Or another.",
            "Why?\n\nFor one reason.\n\nOr another.",
        ),
        ("<p><ruby>月<rt>つき</rt></ruby>だ", "月だ"),
        ("<title>t</title><main><p>again</p><p>again</p></main><div>cookies</div>", "again\n\nagain"),
    ],
)
def test_a_page_reads_as_it_is_shown(kept, save, page, prose):
    assert kept(save("page.html", page))["text"] == [prose]


@pytest.mark.parametrize(
    "page",
    [
        f'<header>Site</header><nav><a href="/">Home</a></nav>{STORY}<aside>Advert</aside><footer>Terms</footer>',
        f'<div><a href="/">Home</a></div><div role="main">{STORY}</div><div>Terms</div>',
        f"<div>Site</div><article>{STORY}<footer>Share</footer></article>",
        f'<div id="menu"><a href="/">Home</a> | <a href="/a">About</a></div><div>{STORY}</div><p id="footer">Terms',
        f'<ul><li><a href="/">Home</a><li><a href="/a">About</a><li><a href="/b">Blog</a></ul><div>{STORY}</div>',
    ],
)
def test_a_page_loses_its_menus_and_nothing_else(kept, save, page):
    assert kept(save("a.html", samples.html(page)))["text"][0].split() == re.sub("<.*?>", " ", STORY).split()


def test_a_page_is_decoded_as_it_declares_and_never_by_a_guess(kept, save):
    declared = '<meta http-equiv="Content-Type" content="text/html; charset=ISO-8859-1"><p>café “x”'
    assert kept(save("a.html", declared.encode("cp1252")))["text"] == ["café “x”"]
    assert kept(save("a.html", "<p>café"))["text"] == ["café"]
    with pytest.raises(LunaError, match="--encoding"):
        kept(save("a.html", "<p>café".encode("cp1252")))


def test_a_page_too_deep_to_parse_is_not_cut_short_in_silence(kept, save):
    with pytest.raises(LunaError, match="cannot be read past line 1"):
        kept(save("a.html", "<p>" + "<font>x " * 3000))


def test_markdown_gives_its_prose_and_its_front_matter(kept, save):
    page = '---\ntitle: "Foxes"\nauthor: A. Writer\ndate: 2020-01-02\n---\n# A *red* fox\n\n- [ran](http://x.org) off'
    assert kept(save("a.md", page)) == {"text": ["A red fox\n\nran off"], **ABOUT}


def test_markdown_loses_no_prose_to_what_looks_like_its_syntax(kept, save):
    page = "The <title> tag.[^1]\n\n[Ann]: Hello\n\n[^1]: Ibid.\n\n[link]: http://x.org"
    assert kept(save("a.md", page))["text"] == ["The <title> tag.\n\n[Ann]: Hello\n\nIbid."]


def test_numbers_that_do_not_count_a_pdfs_pages_stay(kept, save):
    pages = [["It was", str(year)] for year in (1848, 1914, 1945)]
    assert kept(save("a.pdf", samples.pdf(pages)))["text"][0].split()[2::3] == ["1848", "1914", "1945"]


def test_tei_is_read_as_its_editors_meant(kept, save):
    body = (
        "<fw>RUNNING HEAD</fw><p>The <choice>\n<sic>rde</sic>\n<corr>red</corr></choice> fox<note>A note.</note>, "
        '<del>sat</del> jum-\n<lb break="no"/>ped <app><lem>high</lem><rdg>low</rdg></app>.</p>'
        "<lg><l>one<pause/>more</l><l>two</l></lg><p><w>an</w><w>owl</w><pc>!</pc><!-- x --></p>"
    )
    assert kept(save("a.xml", samples.tei(body)))["text"] == [
        "The red fox, jumped high.\n\none more\ntwo\n\nan owl!\n\nA note."
    ]


def test_a_tei_corpus_gives_each_of_its_texts(kept, save):
    texts = "".join(samples.tei(f"<p>{word}</p>").split("?>")[1].replace("Foxes", word) for word in ("a", "b"))
    found = kept(save("a.xml", f"<teiCorpus><teiHeader>no</teiHeader>{texts}</teiCorpus>"))
    assert found["text"] == found["title"] == ["a", "b"]


def test_word_accepts_tracked_changes_and_joins_runs(kept, save):
    runs = (
        "<w:p><w:r><w:t>f</w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>ox</w:t></w:r><w:r><w:tab/></w:r>"
        "<w:del><w:r><w:delText>sat</w:delText></w:r></w:del><w:ins><w:r><w:t>ran</w:t></w:r></w:ins></w:p>"
    )
    assert kept(save("a.docx", samples.docx(["<b>"], runs)))["text"] == ["<b>\n\nfox ran"]


def test_an_epub_is_read_in_the_order_of_its_spine(kept, save):
    chapters = ["<nav>Contents</nav>", '<p>one<span epub:type="pagebreak">7</span></p>', "<p>two&nbsp;é</p>"]
    assert kept(save("a.epub", samples.epub(chapters)))["text"] == ["one\n\ntwo\xa0é"]
    locked = {"META-INF/encryption.xml": '<e><CipherReference URI="b/c%201.xhtml"/></e>'}
    with pytest.raises(LunaError, match="DRM"):
        kept(save("a.epub", samples.epub(chapters, locked)))


def test_a_pdf_has_its_broken_words_mended_and_its_margins_dropped(kept, save):
    bodies = [
        ["a well-known fox was run-", "ning past a well-", "known owl of Anglo-", "Saxon times, who was watch-"],
        ["ing it", "for", "quite", "some"],
        ["time", "that", "same", "night."],
    ]
    pages = [["A Tale of Foxes", *body, str(number)] for number, body in enumerate(bodies, 11)]
    [text] = kept(save("a.pdf", samples.pdf(pages)))["text"]
    assert " ".join(text.split()) == (
        "a well-known fox was running past a well-known owl of Anglo-Saxon times, who was watching it for quite some "
        "time that same night."
    )


def test_a_pdf_says_which_of_it_has_no_text(luna, save):
    assert "has no text" in luna("build", "c.duckdb", save("scan.pdf", samples.pdf([[], []]))).error
    assert "no text on 1 of its 2 pages" in luna("build", "c.duckdb", save("a.pdf", samples.pdf([["a"], []]))).err


@pytest.mark.parametrize("vtt", [False, True])
def test_subtitles_lose_their_tags_and_keep_their_numbers(kept, save, vtt):
    cues = ["<i>Hello</i> &amp;\nwelcome", r"{\an8}<font color='red'>Run</font>", "1984", "Run"]
    found = kept(save("a.txt", samples.subtitles(cues, vtt).replace("\n", "\r\n")))
    assert found["text"] == ["Hello &\nwelcome\n\nRun\n\n1984\n\nRun"]
    with pytest.raises(LunaError, match="broken cue time in line"):
        kept(save("a.txt", samples.subtitles(cues, vtt).replace("00:00:02", "00:0?:02", 1)))


def test_rolling_captions_count_each_line_once(kept, save):
    cues = ["a<00:00:01.500><c> fox</c>", "a fox", "a fox\nran<00:00:03.500><c> off</c>", "ran off"]
    assert kept(save("a.vtt", samples.subtitles(cues, vtt=True)))["text"] == ["a fox\n\nran off"]


def test_a_gutenberg_book_loses_its_header_and_licence(kept, save):
    book = samples.gutenberg("A fox.")
    assert kept(save("a.txt", book)) == {"text": ["A fox."], **ABOUT}
    assert len(kept("a.txt", input_format="text")["text"]) == len(list(filter(None, book.split("\n"))))
    two = kept(save("a.txt", book + samples.gutenberg("An owl.", "Owls")), split="file")
    assert (two["text"], two["title"]) == (["A fox.", "An owl."], ["Foxes", "Owls"])
    page = "".join(f"<p>{part}</p>" for part in book.split("\n\n"))
    assert kept([save("a.html", page), save("a.epub", samples.epub([page]))])["text"] == ["A fox."] * 2
    with pytest.raises(LunaError, match="more text after"):
        kept(save("a.txt", book + "Some other text.\n" * 5000))


@pytest.mark.parametrize(
    ("name", "content", "what"),
    [
        ("a.txt", "# made by a toolkit\n\n\\data\\\nngram 1=2\n\n\\1-grams:\n-1\ta\n", "ARPA"),
        ("a.txt", '<?xml version="1.0"?><notes><note>a</note></notes>', "XML of a kind"),
        ("a.txt", "<notes>\n<note>a</note>\n</notes>", "XML of a kind"),
        ("a.txt", '<doc id="1">\nSome text\n', "XML of a kind"),
        ("a.xml", "<note>a</note>", "XML of a kind"),
        ("a.txt", "2 20\na" + " 0.125" * 20, "word vectors"),
        ("a.json", '{"version": "1.0", "truncation": null, "added_tokens": [{"content": "a"}]}', "tokeniser"),
        ("a.txt", "{\\rtf1 a}", "RTF"),
        ("a.txt", "% x\n\\documentclass{article}", "LaTeX"),
        ("a.rst", "A\n=\n", "markup"),
        ("a.ass", "[Script Info]\nTitle: a", "SubStation"),
    ],
)
def test_markup_and_models_are_refused_unless_they_are_called_text(kept, save, name, content, what):
    with pytest.raises(LunaError, match=f"{name} is .*{what}.*--input-format text"):
        kept(save(name, content), split="file")
    assert kept(name, input_format="text", split="file")["text"] == [content.strip()]


@pytest.mark.parametrize(
    "line", ["<s> a b </s>", "<unk> a <unk>", "<ann> hi", "<3 you", "a <b>c</b>", "1", "PK is here"]
)
def test_text_that_only_resembles_markup_is_text(kept, save, line):
    assert kept(save("a.txt", f"{line}\n{line}\n"))["text"] == [line, line]


def test_a_missing_library_names_the_extra(kept, save, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(LunaError, match=r'a\.pdf.*pip install "\.\[full\]"'):
        kept(save("a.pdf", DOCUMENTS["a.pdf"]))


def test_a_saved_pages_scripts_are_passed_over(luna, save):
    save("in/a.html", "<p>fox")
    save("in/a_files/app.js", "var a")
    save("in/site.css", "p {}")
    assert luna("build", "c.duckdb", "in").err.count("Passed over") == 2
    assert luna("top", "c.duckdb", "--format", "json").rows == [("fox", 1, 1e6)]


REAL = {
    "chatml-messages.jsonl": (4, "You are a helpful assistant\n", "潜意识思维。"),
    "footnotes.docx": (1, "Ouch.\n", "Fin."),
    "gutenberg-alice.txt": (819, "ALICE’S ADVENTURES", "THE END"),
    "mozilla.html": (1, "Welcome to Firefox Developer Edition", "about Style Editor"),
    "mt_bench-turns.jsonl": (80, "Compose an engaging", "overcoming adversity."),
    "multicolumn.pdf": (1, "Two-Column Document", "Finnish, Swedish"),
    "pdflatex-4-pages.pdf": (1, "Hello, here", "match the language."),
    "sample.srt": (1, "Caption text #1", "text #5"),
    "sample.vtt": (1, "Caption text #1", "text #16"),
    "sharegpt-conversations.json": (500, "Who are you?\n", "(LMSYS)."),
    "tables.docx": (1, "Above", "Below"),
    "tei-alice.xml": (1, "ALICE’S ADVENTURES", "THE END"),
    "v8-blog.html": (1, "Outside the web", "help is welcome!"),
    "wasteland.epub": (1, "The Waste Land", "of this word."),
    "xquad.en.json": (240, "The Panthers defense", "38-11"),
}


@pytest.mark.parametrize("name", REAL)
def test_real_files_give_prose_and_no_markup(corpora, name):
    assert {path.name for path in Path(corpora, "formats").iterdir()} == REAL.keys()
    corpus, (number, opening, ending) = Corpus.build(None, corpora / "formats" / name, order=1), REAL[name]
    texts = [text for (text,) in corpus.sql("SELECT text FROM documents").fetchall()]
    assert (len(texts), texts[0][: len(opening)], texts[-1][-len(ending) :]) == (number, opening, ending)
    markup = {*"<>/{}&\\", "div", "span", "class", "href", "amp", "00", "role", "content", "value", "WEBVTT"}
    assert not markup & {token for token, *_ in corpus.top(top=30).fetchall()}
    assert not re.search(r"Gutenberg|ELTeC|-->|[\ufffe\ufffd]|adip\W+iscing", " ".join(texts))
