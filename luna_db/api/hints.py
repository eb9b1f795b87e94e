"""What a reader should know about an answer: why it is empty, or how it may mislead."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from math import inf
from typing import TYPE_CHECKING

from luna_db.api.open_file import Answered, OpenFile
from luna_db.api.phrases import count_phrases, seen_ending
from luna_db.display import plural, visible
from luna_db.lm import scoring
from luna_db.lm.model import LanguageModel
from luna_db.lm.ngram import unbounded
from luna_db.recipe import NETWORKS
from luna_db.store import models as stored
from luna_db.tokens.vocabulary import Tokens

if TYPE_CHECKING:
    from luna_db.audit.clean import Cleaned

# The most phrases or texts that get hints of their own.
HINTED = 5
_KENLM_ORDER = 6


class Finding(str):
    """A hint that sums an answer up, and gives no advice."""


class Total(Finding):
    """One that says how many matches there are in all."""

    total: int


def empty(got: Answered, cause: str, *, where: str | None = None, word: str | None = None) -> Iterator[str]:
    """`cause` is the last resort."""
    if not got.rows:
        yield _no_documents(got, where) or _not_a_word(got.opened, word) or cause
        yield from _after_a_space(got, word or "")


def count(got: Answered, phrases: list[str], where: str | None, *, exact: bool, patterns: bool) -> Iterator[str]:
    yield from empty(got, "there was nothing to count.", where=where)
    for phrase in phrases[:HINTED] if patterns else ():
        if re.search(r"\w\|\w", phrase):
            yield "count reads | as a bar. For alternatives, add --patterns."
    if not (got.rows and exact and where is None and len(phrases) <= HINTED):
        return
    for phrase in dict.fromkeys(phrases):
        yield from _after_a_space(got, phrase)
        if "*" in phrase and phrase.strip("* "):
            yield f'count reads * as a star. For wildcards, use: luna top DB --pattern "{visible(phrase)}"'
        elif got.tips and got.opened.settings.rule.spaced:
            if forms := _other_forms(got.opened, phrase):
                yield f"{phrase} also occurs as {forms}"
            elif _times(got.opened, phrase) == 0:
                yield f'"{visible(phrase)}" never occurs as whole tokens. To look inside them, add --substring.'


def next_row(got: Answered, context: str, tokens: Tokens, *, at_start: bool) -> Iterator[str]:
    if got.rows:
        return
    unseen = f'no document begins with "{visible(context)}"' if at_start else f'"{visible(context)}" never occurs'
    if (settings := got.opened.settings).lossy:
        yield f'"{visible(context)}" occurs fewer than {settings.min_count} times, so it has no row.'
    elif ending := seen_ending(got.opened.counts, list(filter(None, tokens))):
        yield f'{unseen}. Its longest ending that occurs is "{visible(ending)}".'
    else:
        yield f"{unseen}, nor does any ending of it."


def top(got: Answered, order: int | None, top: int, pattern: str | None, where: str | None) -> Iterator[str]:
    settings = got.opened.settings
    if settings.lossy and (pattern or order not in (None, 1)) and got.rows < (top or inf):
        yield f"any others occur fewer than {settings.min_count} times, and were left out of the file."
    elif pattern:
        yield from empty(got, "no n-gram fits --pattern.", where=where)
    else:
        yield from empty(got, "no n-gram is left. Lower --order, or leave out fewer tokens.", where=where)


def find(
    got: Answered,
    query: str,
    total: int,
    where: str | None,
    looser: list[str],
    *,
    sampled: bool,
    cql: bool,
    skipped: bool,
) -> Iterator[str]:
    yield from _no_match(got, query, total, where, looser, cql=cql)
    if got.rows < total and not sampled:
        yield f"these are {'only' if skipped else 'the first'} {got.rows:,}. For every occurrence, add --top 0."
    if total:
        some = f"{'A random ' * sampled}{got.rows:,} of " * (got.rows < total)
        finding = Total(f"{some}{total:,} {'match' if total == 1 else 'matches'}")
        finding.total = total
        yield finding


def near(got: Answered, query: str, total: int, where: str | None, *, cql: bool) -> Iterator[str]:
    yield from _no_match(got, query, total, where, [], cql=cql)
    if total and not got.rows:
        yield "no token is left. Lower --min-count, or widen --span."
    if total:
        yield Finding(f"Around {total:,} {'match' if total == 1 else 'matches'}")


def dispersion(_: Answered, parts: int, where: str | None, *, by_document: bool) -> Iterator[str]:
    if parts < 2:
        yield "no document meets --where." if where and not parts else "with one part, everything is evenly spread."
    else:
        yield Finding(
            f"Over {plural(parts, 'document' if by_document else 'part')}. A dp of 0 is even, and 1 is uneven"
        )


def _no_match(
    got: Answered, query: str, total: int, where: str | None, looser: list[str], *, cql: bool
) -> Iterator[str]:
    if not total:
        advice = f" Try {' or '.join(looser)}." if looser else ""
        if cql:
            advice += " In CQL, each pair of quotes is one whole token."
        elif re.match(r"""\s*(\[\w*\s*!?=|"[^"]*"\s*["%[])""", query):
            advice = " If it is CQL, add --cql."
        shown = visible(query) if cql else f'"{visible(query)}"'
        yield _no_documents(got, where) or f"{shown} was not found.{advice}"
        yield from _uncut(got, [query] * (not cql))
    if not cql and "--substring" in looser:
        yield from _after_a_space(got, query)


def collocations(got: Answered, word: str | None, where: str | None) -> Iterator[str]:
    settings = got.opened.settings
    advice = "Lower --min-count." if settings.counts_only else "Lower --min-count, or widen --window."
    if settings.lossy:
        advice = f"Those seen fewer than {settings.min_count} times were left out of the file."
    return empty(got, f"no pair is left. {advice}", where=where, word=word)


def search(got: Answered, query: str, where: str | None, *, ignore_case: bool) -> Iterator[str]:
    if got.rows:
        return
    cause = "no document holds a word of the query." + " Letter case counts, unless you add --ignore-case." * (
        not ignore_case
    )
    options = {"weighting": "count", "condition": got.opened.condition(where), "ignore_case": ignore_case}
    if len(got.opened.macro("search", query, top=1, **options)):
        cause = "the query's words are in every document, so they weigh nothing. Try --weighting count."
    yield from empty(got, cause, where=where)
    yield from _after_a_space(got, query)


def score(got: Answered, model: LanguageModel, texts: list[str], *, as_documents: bool, explain: bool) -> Iterator[str]:
    yield from _named_a_file(texts, "scored", "score")
    yield from _uncut(got, texts)
    if explain:
        return
    rows = got.answer.project("*").fetchall()
    with_unknown = [row[1:4] for row in set(rows) if row[3]]
    advice = " A build with --unit char can tell them apart." if model.vocabulary.session.settings.rule.spaced else ""
    if any(alike > 1 and figures[0] > -inf for figures, alike in Counter(with_unknown).items()):
        yield f"texts that differ only in unknown tokens score the same, so the comparison says nothing.{advice}"
    elif len(rows) > 1 and with_unknown:
        unknown = plural(sum(row[3] for row in rows), "unknown token")
        yield f"the comparison rests partly on {unknown}, and the model scores all such tokens alike.{advice}"
    for text in dict.fromkeys(text for text, log10, *_ in rows if log10 == -inf):
        steps = dict(
            zip(scoring.EXPLAIN_COLUMNS, scoring.explain(model, [text], as_documents=as_documents), strict=True)
        )
        place = list(steps["probability"]).index(0)
        if ngram := steps["ngram"][place]:
            yield f'"{visible(text)}" has probability 0, because "{visible(ngram)}" never occurs.'


def evaluate(got: Answered, models: list[LanguageModel]) -> Iterator[str]:
    unpaid: dict[str, dict[str, None]] = {}
    for model in models:
        settings = model.vocabulary.session.settings
        free = ["spacing"] * settings.rule.spaced + ["letter case"] * settings.lowercase
        unpaid.setdefault(" or ".join(free), {})[model.name] = None
    for what, names in unpaid.items():
        if what:
            who = "this model does" if len(models) == 1 else "these models do"
            who = who if len(unpaid) == 1 else f"{', '.join(names)} {'does' if len(names) == 1 else 'do'}"
            yield f"{who} not predict {what}, which bits_per_byte therefore leaves out."
    rows = got.answer.project("tokens, unknown, perplexity, model").fetchall()
    if len({row[:2] for row in rows}) > 1:
        yield "these models know different tokens, so compare their bits_per_byte, and not their perplexity."
    if any(row[2:] == (inf, unbounded.NAME) for row in rows):
        yield f"{unbounded.NAME} gives some tokens probability 0. Mix it: --model kneser-ney+{unbounded.NAME}"


def stale(opened: OpenFile, names: list[str]) -> list[str]:
    outdated = dict(stored.listed(opened.database, "model, stale")) if names else {}
    return [f"{name} is stale: the corpus has changed since it was trained." for name in names if outdated.get(name)]


def no_vector(got: Answered, word: str, model: str) -> Iterator[str]:
    yield why_no_vector(got.opened, word, model)
    yield from _after_a_space(got, word)


def why_no_vector(opened: OpenFile, word: str, model: str) -> str:
    return _not_a_word(opened, word) or (
        f'"{visible(word)}" occurs {plural(_times(opened, word) or 0, "time")}, and has no vector in {model}. '
        "Punctuation may have none; for a rare word, train with a lower --min-count."
    )


def senses(got: Answered, word: str, times: int, where: str | None) -> Iterator[str]:
    if times > 1:
        yield f'--in has "{visible(word)}" {times} times, and the first was taken.'
    yield from empty(got, f'"{visible(word)}" was not found.', where=where)


def _uncut(got: Answered, texts: list[str]) -> Iterator[str]:
    if got.opened.settings.tokens and any(re.search(r"\w[,.!?'’]", text) for text in texts):
        yield "this corpus brought its own tokens, so typed text is cut at spaces only. Put a space between tokens."


def classify(got: Answered, texts: list[str], unread: list[str]) -> Iterator[str]:
    yield from _uncut(got, texts)
    yield from _named_a_file(texts, "labelled", "label")
    for text in unread:
        yield f'the model knows no token of "{visible(text[:60])}", so its label says nothing.'


def _named_a_file(texts: list[str], did: str, do: str) -> Iterator[str]:
    if len(texts) == 1 and os.path.isfile(texts[0]):  # noqa: PTH113 (Path.is_file raises on a long text)
        yield f"that {did} the name itself. To {do} the file's text, use --file {texts[0]}"


def models(got: Answered) -> Iterator[str]:
    if sum(kind in NETWORKS for (kind,) in got.answer.project("kind").fetchall()) > 1:
        yield "each perplexity counts that model's rare types as one. To compare models, use: luna evaluate"
    elif not got.rows:
        yield "this file has no trained model." + " Make one with: luna train DB lstm" * (
            not got.opened.settings.counts_only
        )


def remove(_: Answered, taught: list[str]) -> Iterator[str]:
    if taught:
        yield f"{', '.join(taught)} learnt from these, so remove will need --drop-models or --keep-models."


def export(got: Answered) -> Iterator[str]:
    if got.rows > _KENLM_ORDER:
        yield (
            f"a stock KenLM will not load a model above order {_KENLM_ORDER}. Export with --order "
            f"{_KENLM_ORDER}, or compile KenLM with KENLM_MAX_ORDER={got.rows}."
        )


def overlap(
    got: Answered, half_covered: Counter[str | None], texts: Counter[str | None], *, given: bool
) -> Iterator[str]:
    if given and got.opened.settings.holdout:
        yield "held-out documents were not searched. luna clean does search them."
    for column, total in texts.items():
        verb, where = "is" if half_covered[column] == 1 else "are", f" in {column}" if column else ""
        yield Finding(f"{half_covered[column]:,} of {plural(total, 'text')}{where} {verb} more than half covered")


def duplicates(_: Answered, members: int, redundant: int, documents: int, top: int) -> Iterator[str]:
    clusters = members - redundant
    if 0 < top < clusters:
        yield f"these are the {top:,} largest clusters. For all of them, add --top 0."
    yield Finding(
        f"{members:,} of {plural(documents, 'document')} are in {plural(clusters, 'cluster')}; "
        f"clean --duplicates would drop {redundant:,}"
        if members
        else "No two documents are that alike"
    )


def clean(receipt: Cleaned, trained: list[str], *, joined: bool) -> Iterator[str]:
    for name in trained:
        yield f"{name} learnt from this corpus, so whatever is common here, spam too, seems likely to it."
    if joined:
        yield "the columns were joined, so a short question on its own is no leak. To check each, add --apart."
    if not receipt.kept:
        yield f"no document passed, so {receipt.path} has none."


def _no_documents(got: Answered, where: str | None) -> str | None:
    if where is None or len(got.opened.database.read(f"SELECT 1 FROM documents WHERE ({where}\n) LIMIT 1", None)):
        return None
    return "no document meets --where."


def _not_a_word(opened: OpenFile, word: str | None) -> str | None:
    if word is None:
        return None
    if (tokens := len(opened.counts.vocabulary.tokenize(word))) != 1:
        return f'"{visible(word)}" is {plural(tokens, "token")} under --unit {opened.settings.unit}. Give one.'
    if _times(opened, word):
        return None
    return f'"{visible(word)}" never occurs.' + (f" Try {forms}." if (forms := _other_forms(opened, word)) else "")


def _after_a_space(got: Answered, text: str) -> Iterator[str]:
    counts, spaced = got.opened.counts, f" {text}"
    if not counts.settings.rule.subwords or not text[:1].strip():
        return
    tokens, bare = counts.vocabulary.tokenize(spaced), counts.vocabulary.tokenize(text)
    if counts.settings.knows(len(tokens)) and tokens[-len(bare) :] != bare and (times := _times(got.opened, spaced)):
        yield f'a subword holds the space before it, and "{visible(spaced)}" occurs {plural(times, "time")}.'


def _times(opened: OpenFile, phrase: str) -> int | None:
    times: int | None = count_phrases(opened.counts, [phrase]).fetchall()[0][1]
    return times


def _other_forms(opened: OpenFile, word: str) -> str:
    return ", ".join(f"{form} ({times:,})" for form, times in opened.macro("other_forms", word).limit(4).fetchall())
