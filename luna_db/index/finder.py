"""Find what a user types: phrases as tokens, in any letter case or as substrings, plain patterns and CQL."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module

import numpy as np

from luna_db.arrays import Ints, Runs, halves, offsets_of, paired
from luna_db.index import patterns
from luna_db.index.index import Index
from luna_db.index.layers import layers_of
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
    """Some matches: of which phrase, in which document by its number, how many tokens or letters into it, how long."""

    phrases: Ints
    documents: Ints
    offsets: Ints
    lengths: Ints

    def __len__(self) -> int:
        return len(self.offsets)

    def take(self, which: Ints | slice) -> "Hits":
        return Hits(self.phrases[which], self.documents[which], self.offsets[which], self.lengths[which])

    def among(self, chosen: Ints | None) -> "Hits":
        return self if chosen is None else self.take(chosen[self.documents])


@dataclass(frozen=True)
class Search:
    """`which` gives each phrase's number in the hits, since phrases that are spelled differently may be the same."""

    hits: Iterator[Hits]
    which: Ints
    # Whether lengths and offsets count letters, and not tokens.
    by_letters: bool = False

    def totals(self, chosen: Ints | None) -> Ints:
        """Each phrase's matches in the `chosen` documents."""
        totals = np.zeros(self.which.max(initial=-1) + 1, np.int64)
        for hits in self.hits:
            totals += np.bincount(hits.among(chosen).phrases, minlength=len(totals))
        return totals[self.which]

    def first(self, chosen: Ints | None, top: int) -> tuple[Hits, int]:
        """The first `top` in reading order, or all for 0, of those in the `chosen` documents; and their total."""
        keys, lengths, total = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)], 0
        for hits in (found.among(chosen) for found in self.hits):
            keys.append(paired(hits.documents, hits.offsets))
            lengths.append(hits.lengths.astype(np.int32))
            total += len(hits)
            if 0 < top < total:
                best = (every := np.concatenate(keys)).argpartition(top - 1)[:top]
                keys, lengths = [every[best]], [np.concatenate(lengths)[best]]
        order = (every := np.concatenate(keys)).argsort(kind="stable")
        return Hits(np.zeros(len(order), np.int8), *halves(every[order]), np.concatenate(lengths)[order]), total


class Finder:
    def __init__(self, session: Session, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.stream = Stream(session)
        self.index: Index = SuffixOrder(self.stream) if session.settings.index else Scan(self.stream)
        self.layers = layers_of(self.stream)
        self._session = session

    def phrases(self, phrases: list[str], *, substring: bool, ignore_case: bool) -> Search:
        # A byte on its own has no letter case to ignore.
        if substring or (ignore_case and self._session.settings.rule.in_bytes):
            return self._substrings(phrases, ignore_case)
        runs, which = (self._caseless(phrases) if ignore_case else self.vocabulary.runs(phrases)).distinct()
        index = Scan(self.stream, self._classes) if ignore_case else self.index
        lengths = runs.lengths
        # Slots that are in order find their documents several times as fast.
        places = ((found, np.sort(slots) if len(runs) == 1 else slots) for found, slots in index.places(runs))
        return Search((self.hits(found, slots, lengths[found]) for found, slots in places), which)

    def queries(self, queries: list[str], *, cql: bool, ignore_case: bool) -> Search:
        phrases = [None if cql else patterns.literal(query) for query in queries]
        if None not in phrases:
            return self.phrases(list(map(str, phrases)), substring=False, ignore_case=ignore_case)
        from luna_db.index.matcher import Matcher

        parse = import_module("luna_db.index.cql").parse if cql else patterns.parse
        forms = [parse(self._session, query, ignore_case=ignore_case) for query in queries]
        hits = (
            self.hits(np.full(len(slots), number), slots, lengths)
            for number, form in enumerate(forms)
            for slots, lengths in Matcher(form, self.stream, self.index, self.layers).matches()
        )
        return Search(hits, np.arange(len(forms)))

    def hits(self, phrases: Ints, slots: Ints, lengths: Ints) -> Hits:
        documents = self.stream.documents
        numbers = documents.holding(slots)
        return Hits(phrases, numbers, slots - documents.starts[numbers] - 1, lengths)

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
            trie, lengths, few = Trie(runs), runs.lengths, len(needles) <= _FEW_SUBSTRINGS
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
                    yield Hits(found, numbers[rows], places - starts[rows], lengths[found])

        return Search(hits(), which, by_letters=True)


def _letters(texts: list[str]) -> Runs:
    return Runs(code_points("".join(texts)).view(np.int32) + 1, offsets_of(texts))
