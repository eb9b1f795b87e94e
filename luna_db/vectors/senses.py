"""Rank a word's concordance lines by how near their sense is to that of one sentence."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from luna_db.arrays import Ints
from luna_db.errors import LunaError
from luna_db.index import concordance
from luna_db.index.finder import Finder
from luna_db.ingest.documents import normalised
from luna_db.store.jobs import Progress
from luna_db.tokens.vocabulary import Vocabulary
from luna_db.vectors.sparse import ranked, unit_length

COLUMNS = concordance.COLUMNS | {"similarity": "DOUBLE"}
# The characters on each side of a match that an encoder is shown.
CONTEXT = 160
_LINES = 2048


class Encoder(Protocol):
    def of_matches(self, lefts: list[str], matches: list[str], rights: list[str]) -> Ints:
        """A vector for each match, as its context shapes it."""


@dataclass(frozen=True)
class Query:
    """A word, its first place in a sentence as a concordance line, and how often it is there."""

    word: str
    line: tuple[str, str, str]
    times: int

    @classmethod
    def of(cls, vocabulary: Vocabulary, word: str, sentence: str) -> Self:
        [sentence] = normalised([sentence], trim=False)
        wanted, tokens = vocabulary.tokenize_all([word, sentence])
        firsts = np.array([at for at in range(len(tokens)) if wanted and tokens[at : at + len(wanted)] == wanted])
        if not len(firsts):
            raise LunaError(
                f'--in does not hold "{word[:60]}" as whole tokens. Give a sentence that has it, in that letter case.'
            )
        places = vocabulary.tokenizer.places(
            [sentence], tokens, np.arange(len(tokens)), firsts, firsts + len(wanted) - 1
        )
        start, stop = (edges[0] for edges in places)
        return cls(word, (sentence[:start][-CONTEXT:], sentence[start:stop], sentence[stop:][:CONTEXT]), len(firsts))

    def nearest(
        self, finder: Finder, encoder: Encoder, chosen: Ints | None, top: int, width: int, progress: Progress | None
    ) -> list[list[Any]]:
        """The columns of the `top` lines, of those in the `chosen` documents."""
        [direction] = unit_length(encoder.of_matches(*([text] for text in self.line)))
        search = finder.phrases([self.word], substring=False, ignore_case=False)
        hits, _ = search.first(chosen, 0)
        cosines, done = np.zeros(len(hits)), 0
        for _, *texts in concordance.lines(finder, hits, CONTEXT, by_letters=False):
            for start in range(0, len(texts[0]), _LINES):
                vectors = encoder.of_matches(*(column[start : start + _LINES] for column in texts))
                cosines[done : done + len(vectors)] = unit_length(vectors) @ direction
                done += len(vectors)
                if progress:
                    progress(f"Read {done:,} of {len(cosines):,} lines", done, len(cosines))
        best, similarities = ranked(cosines, np.ones(len(cosines), bool), top)
        parts = concordance.lines(finder, hits.take(np.sort(best)), width, by_letters=False)
        lines = [line for part in parts for line in zip(*part, strict=True)]
        rows = [
            (*lines[at], cosine) for at, cosine in zip(best.argsort().argsort(), similarities.tolist(), strict=True)
        ]
        return [list(column) for column in zip(*rows, strict=True)] or [[] for _ in COLUMNS]
