"""Inputs that bring their own tokens, lemmas and parts of speech."""

import json
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from luna_db import Corpus, LunaError


def conllu(*lines):
    """Lines of an id, a form and perhaps a lemma, a tag and a last column."""
    rows = ((line, [*line.split(" "), *"____"]) for line in lines)
    return "".join(
        (line if line[:1] in ("#", "") else "\t".join([*cells[:4], *"_____", cells[4]])) + "\n" for line, cells in rows
    )


TREEBANK = conllu(
    "# newdoc id = first", "# meta::year = 1901", "# sent_id = s1", "# text = Dogs don't bark.",
    "1 Dogs dog NOUN", "2-3 don't", "2 do do AUX", "3 n't not PART",
    "4 bark bark VERB SpaceAfter=No", "4.1 x", "5 . . PUNCT",
    "", "# sent_id = s2", "# a note", "# speaker = Ann",
    "1 Le le DET", "2 chien dog NOUN", "3-4 du", "3 de de ADP", "4 le le DET", "5 # # SYM SpaceAfter=No", "6 ! ! PUNCT",
    "", "# newdoc id = second", "1 dogs dog NOUN", "",
)  # fmt: skip
VERTICAL = """<corpus name="c">
<text id="t1" year="1901" title='A &amp; B'>
<s id="s1">
Dogs\tNNS\tdog
<name>
bark\tVBP\tbark
</name>
<g/>
.\tSENT\t.
</s>
<s>
<\tSYM\t<
&amp;\tCC\t&amp;
</s>
</text>
<text id="t2">
New York\tNP\tNew York
dogs\tNNS\tdog
</text>
</corpus>
"""


def rows(corpus, query):
    return corpus.sql(query).fetchall()


@pytest.mark.parametrize(
    ("name", "spelled"),
    [
        ("a.conllu", str),
        ("a.txt", str),
        ("a.conllu", lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip()),
        ("a.conllu", lambda text: text.replace("\n\n", "\n \n\n").replace("_\n", "_\t\n")),
        ("a.conllu", lambda text: text.replace("\n\n", "\n")),
    ],
)
def test_conllu_gives_words_attributes_and_metadata(save, name, spelled):
    corpus = Corpus.build(None, save(name, spelled(TREEBANK)))
    assert rows(corpus, "SELECT text, text_id, year, sent_id, speaker FROM documents") == [
        ("Dogs don't bark.", "first", 1901, "s1", None),
        ("Le chien du #!", "first", 1901, "s2", "Ann"),
        ("dogs", "second", None, None, None),
    ]
    assert rows(corpus, "SELECT token, lemma, pos, misc FROM tokens WHERE doc_id = 1 ORDER BY position") == [
        ("Dogs", "dog", "NOUN", "_"),
        ("do", "do", "AUX", "_"),
        ("n't", "not", "PART", "_"),
        ("bark", "bark", "VERB", "SpaceAfter=No"),
        (".", ".", "PUNCT", "_"),
    ]
    assert corpus.settings.attributes == ("lemma", "pos", "xpos", "feats", "head", "deprel", "deps", "misc")


def test_a_line_is_the_sentence_as_written_unless_its_words_do_not_spell_it(save):
    corpus = Corpus.build(None, save("a.conllu", TREEBANK))
    for phrase, line in [("n't bark", (1, "Dogs do", "n't bark", ".")), ("de le", (2, "Le chien ", "de le", " # !"))]:
        assert corpus.find(phrase).fetchall() == rows(corpus, f"FROM find($${phrase}$$)") == [line]
    assert corpus.find("du", substring=True).fetchall() == [(2, "Le chien ", "du", " #!")]


@pytest.mark.parametrize("name", ["a.vrt", "a.xml", "a.txt"])
def test_a_vertical_file_gives_the_same(save, name):
    corpus = Corpus.build(None, save(name, VERTICAL))
    assert rows(corpus, "SELECT text, corpus_name, text_id, year, title, sent_id FROM documents") == [
        ("Dogs bark.", "c", "t1", 1901, "A & B", "s1"),
        ("< &", "c", "t1", 1901, "A & B", None),
        ("New York dogs", "c", "t2", None, None, None),
    ]
    assert corpus.find('[pos="NP"] [lemma="dog"]', cql=True, show="lemma").fetchall() == [
        (3, "", "New York dogs", "", "New York dog")
    ]


def test_a_vertical_files_columns_are_named_by_its_header_the_user_or_their_looks(save):
    swapped = "<s>\nDogs\tdog\tN\tx\nbark\tbark\tV\ty\n</s>\n"
    assert Corpus.build(None, save("a.vert", swapped)).settings.attributes == ("lemma", "pos", "column_4")
    assert Corpus.build(None, "a.vert", attribute=["a", "b", "c"]).top(attribute="c").fetchall()[0][0] == "x"
    header = "<!-- #vrt positional-attributes: word stem tag sem/ -->\n"
    assert Corpus.build(None, save("b.vrt", header + swapped)).settings.attributes == ("stem", "tag", "sem")
    with pytest.raises(LunaError, match="seems to have lemma, pos, column_4, and not pos"):
        Corpus.build(None, "a.vert", attribute="pos")
    with pytest.raises(LunaError, match="seems to have lemma, pos, and not pos, lemma"):
        Corpus.build(None, [save("c.vrt", VERTICAL), save("d.vrt", "bark\tbark\tV\n")])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conllu", TREEBANK.replace("dog\tNOUN", "dog NOUN", 1), "line 5, has 9 of the 10 columns"),
        ("a.conllu", conllu("1 a", "3 b"), "line 2, has the id '3' where 2 is due"),
        ("a.conllu", "# only a comment\n", "has no documents"),
        ("a.vrt", VERTICAL.replace("dogs\tNNS\tdog", "dogs\tNNS\tdog\tx"), "line 18, has 4 columns"),
        ("a.vrt", VERTICAL.replace("dogs\tNNS", "dogs"), "line 18, has 2 columns"),
    ],
)
def test_a_damaged_line_is_named(save, name, content, message):
    with pytest.raises(LunaError, match=message):
        Corpus.build(None, save(name, content))


WORDS, LEMMAS = [["Dogs", "\n", "ran", "."], ["cafe\u0301", "'s"]], [["dog", "\n", "run", None], ["cafe\u0301", "'s"]]


@pytest.mark.parametrize("shape", ["frame", "jsonl", "parquet", "csv of JSON", "csv of Python", "no text"])
def test_list_columns_come_from_any_table(save, shape):
    columns = {"text": ["Dogs\nran.", "café's"], "Words": WORDS, "lemma": LEMMAS}
    source = pa.table(columns)
    if shape in ("jsonl", "no text"):
        source = save(
            "a.jsonl", "\n".join(map(json.dumps, source.drop_columns(["text"] * (shape == "no text")).to_pylist()))
        )
    elif shape == "parquet":
        pq.write_table(source, source := "a.parquet")
    elif shape != "frame":
        spell = json.dumps if "JSON" in shape else repr
        texts = {name: values if name == "text" else list(map(spell, values)) for name, values in columns.items()}
        duckdb.from_arrow(pa.table(texts)).to_csv(source := "a.csv")
    corpus = Corpus.build(None, source, tokens="words", attribute=["Lemma"], lowercase=True)
    assert rows(corpus, "FROM tokens ORDER BY doc_id, position") == [
        (1, 1, "dogs", "dog"), (1, 2, "ran", "run"), (1, 3, ".", ""), (2, 1, "café", "café"), (2, 2, "'s", "'s"),
    ]  # fmt: skip
    assert corpus.find('[lemma="run"] []', cql=True).fetchall()[0][2] == ("ran ." if shape == "no text" else "ran.")
    assert [row[1] for row in corpus.count(["ran .", "ran."]).fetchall()] == [1, 0]


def test_cells_may_have_spaces_between_or_numbers(save):
    corpus = Corpus.build(
        None, save("a.csv", "text,words,tag\nIt's 1,It 's 1,\"[7, 8, 9]\"\n,,\n"), tokens="words", attribute="tag"
    )
    assert rows(corpus, "SELECT token, tag FROM tokens ORDER BY position") == [("It", "7"), ("'s", "8"), ("1", "9")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"words": ["a", "b"], "pos": ["N"]}, "a.jsonl, row 3, has 2 tokens, but 1 in pos"),
        ({"words": ["a"]}, "row 3, has 1 token, but 0 in pos"),
        ({"words": [], "pos": []}, "row 3, has text, but words is empty"),
        ({"words": ["a", None], "pos": ["N", "N"]}, "row 3, has text, but words is empty or holds a null"),
        ({"words": [["a"]], "pos": ["N"]}, "row 3, has no list of words in words"),
        ({"words": "['a' 'b']", "pos": ["N"]}, "row 3, has no list of words"),
    ],
)
def test_a_list_that_does_not_fit_names_its_row(save, row, message):
    lines = [{"text": "a", "words": ["a"], "pos": ["N"]}, {"text": " "}, {"text": "a b", **row}]
    with pytest.raises(LunaError, match=message):
        Corpus.build("c.duckdb", save("a.jsonl", "\n".join(map(json.dumps, lines))), tokens="words", attribute="pos")
    assert not Path("c.duckdb").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attribute": "pos"}, "Name that with --tokens"),
        ({"tokens": "wards"}, "no list column wards.*it has words, pos"),
        ({"tokens": "words", "unit": "char"}, "nothing to cut"),
        ({"tokens": "words", "attribute": "word"}, "cannot be named"),
        ({"tokens": "words", "attribute": ["pos", "POS"]}, "two attributes"),
        ({"tokens": "words", "attribute": "pos", "counts_only": True}, "counts-only"),
    ],
)
def test_options_that_do_not_fit_are_an_error(options, message):
    with pytest.raises(LunaError, match=message):
        Corpus.build(None, pa.table({"text": ["a"], "words": [["a"]], "pos": [["N"]]}), **options)


def test_attributes_survive_add_remove_upgrade_and_train(luna, save):
    def lemmas():
        return dict(
            row[:2] for row in luna("top", "c.duckdb", "--attribute", "lemma", "--top", 2, "--format=json").rows
        )

    assert (
        "attributes lemma, pos"
        in luna("build", "c.duckdb", save("a.conllu", TREEBANK), "--attribute", "lemma", "--attribute", "pos").err
    )
    assert lemmas() == {"dog": 3, "le": 2}
    more = save("b.jsonl", json.dumps({"text": "aa!", "tokens": ["aa", "!"], "lemma": ["le", "le"], "pos": ["X", "Y"]}))
    assert luna("add", "c.duckdb", more).status == luna("upgrade", "c.duckdb", "--retokenize").status == 0
    assert luna("train", "c.duckdb", "svd").status == 0 and lemmas() == {"le": 4, "dog": 3}
    assert luna("remove", "c.duckdb", "--where", "sent_id = 's2'", "--drop-models").status == 0
    assert lemmas() == {"dog": 2, "le": 2}
    assert luna("find", "c.duckdb", '[pos="Y"]', "--cql", "--format=json").rows == [(4, "aa", "!", "")]
    assert "has no list column tokens" in luna("add", "c.duckdb", save("plain.txt", "new text")).error
    assert "nothing was written" in luna("sql", "c.duckdb", "UPDATE documents SET pos = lemma", "--write").error
    assert luna("clean", "c.duckdb", "out.jsonl").status == 0
    assert json.loads(Path("out.jsonl").read_text().splitlines()[-1])["lemma"] == ["le", "le"]


def test_annotated_text_is_cut_again_only_when_asked(luna, save):
    inputs = [save("a.txt", "plain text"), save("b.conllu", TREEBANK)]
    assert "--unit word" in luna("build", "c.duckdb", *inputs).error
    assert "has no list column" in luna("build", "c.duckdb", *inputs[::-1]).error
    assert luna("build", "c.duckdb", *inputs, "--unit", "word").status == 0
    assert luna("count", "c.duckdb", "don't", "--format=json").rows[0][1] == 1


def test_other_text_and_the_holdout_are_scored_by_their_own_tokens(save):
    sentences = [conllu(f"# text = a{n % 3}b. {n}", f"1 a{n % 3}", "2 b", "3 .", f"4 {n}", "") for n in range(60)]
    corpus = Corpus.build(None, save("a.conllu", "".join(sentences)), holdout=0.3, counts_only=True)
    held = len(corpus.sql("FROM holdout"))
    assert corpus.evaluate().project("tokens, unknown").fetchall() == [(5 * held, held)]
    assert corpus.evaluate("a.conllu").project("tokens, unknown").fetchall() == [(5 * 60, held)]
    assert corpus.evaluate(texts=["b . b."]).project("tokens, unknown").fetchall() == [(4, 1)]


def test_other_text_is_read_by_its_own_tokens_in_any_format(save):
    table = pa.table({"text": ["Good!", "Bad."], "words": [["Good", "!"], ["Bad", "."]]})
    corpus = Corpus.build(None, table, tokens="words", order=2)
    listed = save("a.csv", "text,words\nGood!,\"['Good', '!']\"\nBad.,Bad .\n")
    assert corpus.score(file=listed).project("tokens, unknown").fetchall() == [(2, 0), (2, 0)]
    assert corpus.score(file=save("b.csv", "text,words\nGood !,2\n")).project("unknown").fetchall() == [(0,)]
    assert "cut at spaces only" in " ".join(corpus.hints(corpus.score("Good!")))


def test_a_vertical_file_is_not_added_under_names_that_may_not_fit(luna, save):
    luna("build", "c.duckdb", save("a.vrt", "bark\tV\tbark-v\n"), "--attribute", "tag", "--attribute", "lempos")
    assert "word tag lempos -->" in luna("add", "c.duckdb", save("b.vrt", "run\trun\tV\n")).error
    assert luna("add", "c.duckdb", save("c.vrt", "run\tV\trun-v\n")).status == 0
    assert "Put tabs" in luna("build", "d.duckdb", save("d.vrt", "<s>\nDogs N dog\nbark V bark\n</s>\n")).error


def test_spaces_at_the_end_of_a_line_are_no_part_of_an_attribute(save):
    plain, padded = (
        rows(Corpus.build(None, save("a.conllu", text)), "SELECT text, misc FROM documents")
        for text in (TREEBANK, TREEBANK.replace("\n", "  \n"))
    )
    assert padded == plain
