"""Find what a user types: phrases as tokens, in any letter case or as substrings, and patterns with stars."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from luna_db.arrays import Ints, Runs, offsets_of
from luna_db.errors import LunaError
from luna_db.index.index import Index
from luna_db.index.scan import Scan, Trie
from luna_db.index.stream import Stream
from luna_db.index.suffix_order import SuffixOrder
from luna_db.settings import UNKNOWN
from luna_db.store.session import Session
from luna_db.tokens.vocabulary import Vocabulary
from luna_db.tokens.widths import code_points

# Up to this many substrings, DuckDB first drops the documents that have none of them.
_FEW_SUBSTRINGS = 20


@dataclass(frozen=True)
class Hits:
    """Some occurrences: of which phrase, in which document by its number, and how many tokens or letters into it."""

    phrases: Ints
    documents: Ints
    offsets: Ints

    def take(self, which: Ints | slice) -> "Hits":
        return Hits(self.phrases[which], self.documents[which], self.offsets[which])


@dataclass(frozen=True)
class Search:
    """`which` gives each phrase's number in the hits, since phrases that are spelled differently may be the same."""

    hits: Iterator[Hits]
    which: Ints
    lengths: Ints
    # Whether, for one phrase, the hits come in reading order.
    ordered: bool = True
    # Whether lengths and offsets count letters, and not tokens.
    by_letters: bool = False


class Finder:
    def __init__(self, session: Session, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.stream = Stream(session)
        self.index: Index = SuffixOrder(self.stream) if session.settings.index else Scan(self.stream)
        self._session = session

    def phrases(self, phrases: list[str], *, substring: bool, ignore_case: bool) -> Search:
        # A byte on its own has no letter case to ignore.
        if substring or (ignore_case and self._session.settings.rule.in_bytes):
            return self._substrings(phrases, ignore_case)
        runs, which = (self._caseless(phrases) if ignore_case else self.vocabulary.runs(phrases)).distinct()
        index = Scan(self.stream, self._classes) if ignore_case else self.index
        return Search((self.hits(*found) for found in index.places(runs)), which, runs.lengths, isinstance(index, Scan))

    def pattern(self, pattern: str, *, ignore_case: bool) -> Search:
        """Each * is a token, or part of one."""
        if "*" not in pattern:
            return self.phrases([pattern], substring=False, ignore_case=ignore_case)
        length = pattern_length(self._session, pattern)
        fitting = self._session.arrays("SELECT place, id FROM _luna_fitting(?, ?)", [pattern, ignore_case])
        allowed = np.zeros((length, self.vocabulary.size + 1), bool)
        allowed[fitting["place"] - 1, fitting["id"]] = True

        def hits() -> Iterator[Hits]:
            first, *others = allowed.sum(axis=1).argsort().tolist()
            for start, ids in self.stream.ids.chunks(length):
                places = np.flatnonzero(allowed[first].take(ids[first : first + len(ids) - length]))
                for place in others:
                    places = places[allowed[place].take(ids[place:].take(places))]
                yield self.hits(np.zeros_like(places), places + start)

        return Search(hits(), np.zeros(1, np.intp), np.array([length]))

    def hits(self, phrases: Ints, slots: Ints) -> Hits:
        documents = self.stream.documents
        numbers = documents.holding(slots)
        return Hits(phrases, numbers, slots - documents.starts[numbers] - 1)

    @cached_property
    def _classes(self) -> Ints:
        """For each id, the lowest one that is the same token in any letter case."""
        query = "SELECT min(id) OVER (PARTITION BY _luna_caseless(token, true)) AS class FROM _luna.types ORDER BY id"
        return np.concatenate([np.zeros(1, np.int32), self._session.arrays(query)["class"]])

    def _caseless(self, phrases: list[str]) -> Runs:
        found = self._session.arrays(
            f"""
            WITH split AS (SELECT unnest(?::VARCHAR[]) AS phrase, unnest(range({len(phrases)})) AS number),
            asked AS (
                SELECT number, unnest(tokens) AS token, generate_subscripts(tokens, 1) AS place
                FROM (SELECT number, _luna_split(_luna_plain(_luna_normalize(phrase), true)) AS tokens FROM split)
            ),
            known AS (SELECT _luna_caseless(token, true) AS token, min(id) AS id FROM _luna.types GROUP BY 1)
            SELECT number, coalesce(id, {UNKNOWN}) AS id FROM asked LEFT JOIN known USING (token) ORDER BY number, place
            """,
            [phrases],
        )
        return Runs(found["id"], found["number"].searchsorted(np.arange(len(phrases) + 1)))

    def _substrings(self, phrases: list[str], ignore_case: bool) -> Search:
        """The same scan, over the characters of the plain text. Each is its code point plus 1."""
        query = "SELECT _luna_plain(_luna_normalize(unnest(?::VARCHAR[])), ?)"
        needles = [needle for (needle,) in self._session.rows(query, [phrases, ignore_case])]
        runs, which = _letters(needles).distinct()

        def hits() -> Iterator[Hits]:
            trie, few = Trie(runs), len(needles) <= _FEW_SUBSTRINGS
            tests = [
                f"contains(plain, decode(from_hex('{needle.encode().hex()}')))" for needle in needles[:_FEW_SUBSTRINGS]
            ]
            columns = f"doc_id, _luna_plain(text, {ignore_case}) AS plain"
            for table in self._session.texts(columns, "documents", " OR ".join([*tests, str(not few)])):
                numbers = self.stream.documents.doc_ids.searchsorted(table["doc_id"].to_numpy())
                letters = _letters(table["plain"].to_pylist())
                starts = letters.offsets[:-1] + np.arange(len(letters))
                stream = np.pad(np.insert(letters.ids, letters.offsets[1:], 0), (0, trie.depth))
                for found, places in trie.search(stream):
                    rows = starts.searchsorted(places, "right") - 1
                    yield Hits(found, numbers[rows], places - starts[rows])

        return Search(hits(), which, runs.lengths, by_letters=True)


def _letters(texts: list[str]) -> Runs:
    return Runs(code_points("".join(texts)).view(np.int32) + 1, offsets_of(texts))


def pattern_length(session: Session, pattern: str) -> int:
    if session.settings.rule.subwords and "*" in pattern.replace(r"\*", ""):
        raise LunaError("a * cannot stand for a subword, whose edges depend on its neighbours. Query the views in SQL.")
    return int(session.value("SELECT len(_luna_starred(?, false, 'a'))", [pattern]) or 0)
