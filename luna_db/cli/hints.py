"""Say why an answer has no rows."""

from luna_db.cli.terminal import say
from luna_db.corpus import Corpus
from luna_db.display import plural, visible


def why_empty(corpus: Corpus, otherwise: str, *, where: str | None = None, word: str | None = None) -> None:
    say(f"hint: {_no_documents(corpus, where) or _not_a_word(corpus, word) or otherwise}")


def _no_documents(corpus: Corpus, where: str | None) -> str | None:
    if where is None or len(corpus.sql(f"SELECT 1 FROM documents WHERE ({where}\n) LIMIT 1")):
        return None
    return "no document meets --where."


def _not_a_word(corpus: Corpus, word: str | None) -> str | None:
    if word is None:
        return None
    [(tokens,)] = corpus.sql("SELECT len(tokenize(?))", [word]).fetchall()
    if tokens != 1:
        return f'"{visible(word)}" is {plural(tokens, "token")} under --unit {corpus.settings.unit}. Give one.'
    if corpus.count(word).fetchall()[0][1]:
        return None
    return f'"{visible(word)}" never occurs.' + (f" Try {forms}." if (forms := other_forms(corpus, word)) else "")


def other_forms(corpus: Corpus, word: str) -> str:
    return ", ".join(f"{form} ({times:,})" for form, times in corpus.other_forms(word).limit(4).fetchall())
