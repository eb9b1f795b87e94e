"""The corpus as its words, or as one of their attributes, such as the lemmas. Every layer has the same slots."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from luna_db.arrays import Ints
from luna_db.index.query import WORD, Value
from luna_db.index.stream import Column, Stream
from luna_db.store.statements import identifier


@dataclass(frozen=True)
class Fitting:
    """For each id, whether it has some value; and how many tokens do."""

    table: Ints
    count: int


class Layer:
    def __init__(self, stream: Stream, name: str) -> None:
        self._session, self.name = stream.session, name
        self.types, self.positions = (
            f"_luna.{identifier(table + f'_{name}' * (name != WORD))}" for table in ("types", "positions")
        )
        self.ids = stream.ids if name == WORD else Column(stream.session, self.positions, "id", stream.ids.size)

    @cached_property
    def size(self) -> int:
        return int(self._session.value(f"SELECT count(*) FROM {self.types}"))

    def fitting(self, value: Value) -> Fitting:
        if value.regex:
            # RE2 takes time in step with the text, but does not know the capitals of a corpus's language.
            tokens = [
                "token",
                *["_luna_caseless(token, true)"] * bool(value.any_case and self._session.settings.rule.capitals),
            ]
            test = " OR ".join(f"regexp_full_match({token}, $1, 's{'i' * value.any_case}')" for token in tokens)
        else:
            token, text = (f"_luna_caseless({name}, {value.any_case})" for name in ("token", "typed"))
            test = f"{token} IN (SELECT {text} FROM unnest($1::VARCHAR[]) AS listed(typed))"
        asked = "|".join(value.texts) if value.regex else list(value.texts)
        found = self._session.arrays(f"SELECT id, count FROM {self.types} WHERE {test}", [asked])
        table = np.zeros(self.size + 1, bool)
        table[found["id"]] = True
        return Fitting(table, int(found["count"].sum()))

    @cached_property
    def caseless(self) -> Ints:
        """For each id, a number that it shares with its other letter cases, in alphabetical order from 1."""
        ranks = "dense_rank() OVER (ORDER BY _luna_caseless(token, true))::INTEGER"
        return np.insert(self._session.arrays(f"SELECT {ranks} AS ranks FROM {self.types} ORDER BY id")["ranks"], 0, 0)

    def spelled(self, ids: Ints, offsets: Ints, *, any_case: bool = False) -> Any:
        """Some runs of ids, as an Arrow array of texts."""
        import pyarrow as pa
        import pyarrow.compute as pc

        tokens = (self._lower if any_case else self._tokens).take(ids - 1)
        between = pa.scalar(self._session.settings.rule.between, pa.large_string())
        return pc.binary_join(pa.LargeListArray.from_arrays(offsets, tokens), between)

    @cached_property
    def _tokens(self) -> Any:
        return self._texts("token")

    @cached_property
    def _lower(self) -> Any:
        return self._texts("_luna_caseless(token, true)")

    def _texts(self, spelling: str) -> Any:
        return self._session.arrow(f"SELECT {spelling} FROM {self.types}")[0].cast("large_string").combine_chunks()


def layers_of(stream: Stream) -> dict[str, Layer]:
    return {name: Layer(stream, name) for name in (WORD, *stream.session.settings.attributes)}
