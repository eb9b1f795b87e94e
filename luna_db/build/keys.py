"""Pack a window's token ids into a few unsigned integers, because narrow rows sort much faster.

The ids are laid end to end, first token highest, and the bits are cut into 64-bit columns `k1`, `k2`, …
Sorting by those columns therefore sorts by the first token, then the second, and so on.
This module only writes the column lists that `sql/build/` leaves blank.
"""

from collections.abc import Iterator
from dataclasses import dataclass

_TYPES = {16: "USMALLINT", 32: "UINTEGER", 64: "UBIGINT"}


@dataclass(frozen=True)
class _Field:
    """The bits of one token's id that lie in one key column."""

    token: int
    key: int
    width: int
    id_shift: int
    key_shift: int

    def moved(self, value: str, bits: int, down: int, up: int) -> str:
        """These bits of a value that is `bits` wide. Multiplying takes half the time of DuckDB's shift to the left."""
        value = f"({value}::UBIGINT{f' >> {down}' * bool(down)})"
        value = value if down + self.width == bits else f"({value} & {2**self.width - 1})"
        return value + f" * {2**up}::UBIGINT" * bool(up)


@dataclass(frozen=True)
class Keys:
    order: int
    types: int

    @property
    def id_bits(self) -> int:
        return max(self.types.bit_length(), 1)

    @property
    def bits(self) -> int:
        return self.order * self.id_bits

    def _widths(self) -> dict[int, int]:
        return {low // 64 + 1: min(64, self.bits - low) for low in range(0, self.bits, 64)}

    def _fields(self) -> Iterator[_Field]:
        for token in range(1, self.order + 1):
            id_end = token * self.id_bits
            for key, width in self._widths().items():
                key_end = (key - 1) * 64 + width
                start, end = max(id_end - self.id_bits, key_end - width), min(id_end, key_end)
                if start < end:
                    yield _Field(token, key, end - start, id_end - end, key_end - end)

    def columns(self) -> str:
        return ", ".join(f"k{key}" for key in self._widths())

    def packed(self) -> str:
        """The key columns, from the ids `w1`, `w2`, …"""
        columns = []
        for key, width in self._widths().items():
            parts = [
                field.moved(f"w{field.token}", self.id_bits, field.id_shift, field.key_shift)
                for field in self._fields()
                if field.key == key
            ]
            kind = next(name for size, name in _TYPES.items() if width <= size)
            columns.append(f"({' | '.join(parts)})::{kind} AS k{key}")
        return ", ".join(columns)

    def unpacked(self, n: int) -> str:
        """The ids `w1` … `wn`, from the key columns."""
        columns = []
        for token in range(1, n + 1):
            parts = [
                field.moved(f"k{field.key}", self._widths()[field.key], field.key_shift, field.id_shift)
                for field in self._fields()
                if field.token == token
            ]
            columns.append(f"({' | '.join(parts)})::INTEGER AS w{token}")
        return ", ".join(columns)

    def least(self, first: int) -> int:
        """The lowest `k1` of a window whose first id is `first`."""
        return first << next(self._fields()).key_shift

    def next_row_differs(self, n: int) -> str:
        """Whether the next row's first `n` tokens differ from this row's."""
        shifts = {field.key: field.key_shift for field in self._fields() if field.token <= n}
        return " OR ".join(f"(k{key} >> {shift}) <> (lead(k{key}) OVER () >> {shift})" for key, shift in shifts.items())
