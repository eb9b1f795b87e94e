"""Stop lists, from a file or by a language's code."""

import pytest

from luna_db import Corpus, LunaError


def left(text, stop_words, **options):
    return sorted(token for token, *_ in Corpus.from_texts(text, **options).top(stop_words=stop_words).fetchall())


def test_a_snowball_list_stops_its_words_and_not_its_comments(save):
    save("stop.txt", " | An English list\n |\ni | subject, always in upper case\nme|object\n| us\nwe  our | more\n")
    assert left("I me we our us subject object case list |", "stop.txt") == [
        "case",
        "list",
        "object",
        "subject",
        "us",
        "|",
    ]


def test_a_code_gives_that_languages_list():
    assert left("The fox and an owl ' .", "en") == ["'", ".", "fox", "owl"]
    assert left("그리고 고양이", "ko") == ["고양이"]
    with pytest.raises(LunaError, match=r"neither a file nor a language.* en, "):
        left("a", "xx")


def test_a_file_comes_before_a_code(save):
    assert left("the fox", save("en", "fox")) == ["the"]
