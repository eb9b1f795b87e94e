"""Find the runs that two streams of ids share, exactly: ours, which are some texts, and theirs, a part of the corpus.

The runs of 1, 2, 4, … tokens that both sides have get names. A run of any length is two such blocks, which may
overlap, so two runs are the same if their pairs of names are. Occurrences on the two sides are never paired, so a
passage that many texts and documents share costs no more than its length. Nothing here sees the database.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from luna_db.arrays import Ints

_ODD = np.array([0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35], np.uint32)


@dataclass(frozen=True)
class Named:
    """Some runs of one side. Equal ones have one name, on both sides."""

    places: Ints
    names: Ints

    def take(self, wanted: Ints) -> "Named":
        which = np.flatnonzero(wanted)
        return Named(self.places.take(which), self.names.take(which))

    def among(self, others: "Named") -> "Named":
        wanted = np.zeros(others.names.max(initial=0) + 2, bool)
        wanted[others.names] = True
        return self.take(wanted.take(self.names, mode="clip"))

    def __add__(self, other: "Named") -> "Named":
        return Named(np.concatenate([self.places, other.places]), np.concatenate([self.names, other.names]))


@dataclass(frozen=True)
class _Blocks:
    """The shared runs of one width. For each side: those runs, and the name at every place, which is 0 for none."""

    width: int
    runs: list[Named]
    names: list[Ints]

    def extend(self, runs: list[Named], offsets: list[Ints] | list[int]) -> list[Named]:
        """Add to each run the block that starts so far into it. Those that are still shared get new names."""
        places, keys = [], []
        for side, offset, names in zip(runs, offsets, self.names, strict=True):
            further = names.take(side.places + offset)
            going = np.flatnonzero(further)
            places.append(side.places.take(going))
            keys.append(np.column_stack([side.names.take(going), further.take(going)]).view(np.int64).ravel())
        coded = pa.array(keys[0]).dictionary_encode()
        found = pc.index_in(keys[1], coded.dictionary).fill_null(-1).to_numpy()
        theirs = Named(places[1], found + 1).take(found >= 0)
        return [Named(places[0], coded.indices.to_numpy() + 1).among(theirs), theirs]


class SharedRuns:
    """Ids are 32 bits wide. A 0 matches nothing: it ends every text, and stands for a token that ours lack.

    For each of our places, `least` is the shortest run through it that will be asked about.
    """

    def __init__(self, ours: Ints, theirs: Ints, least: Ints) -> None:
        self._sizes = len(ours), len(theirs)
        ours, theirs = _sifted(ours, theirs, least)
        their_runs = Named(places := np.flatnonzero(theirs), theirs.take(places))
        our_runs = Named(places := np.flatnonzero(ours), ours.take(places)).among(their_runs)
        self._levels = [_Blocks(1, [our_runs, their_runs], [_spread(our_runs, len(ours)), theirs])]

    def _blocks(self, level: int) -> _Blocks | None:
        while len(self._levels) <= level and len((last := self._levels[-1]).runs[0].places):
            runs = last.extend(last.runs, [last.width] * 2)
            self._levels.append(_Blocks(2 * last.width, runs, list(map(_spread, runs, self._sizes))))
        return self._levels[level] if level < len(self._levels) else None

    def occurrences(self, places: Ints, length: int) -> list[Named]:
        """Which of our runs of a length, at some places, they have; and where."""
        blocks = self._blocks(length.bit_length() - 1) or self._levels[-1]
        ours = Named(places, names := blocks.names[0].take(places)).take(names > 0)
        return blocks.extend([ours, blocks.runs[1].among(ours)], [length - blocks.width] * 2)

    def longest(self, owners: Ints, to_beat: Ints) -> tuple[Ints, Ints, Ints]:
        """Given the text of each of our places: longest runs of the texts that may have one above their `to_beat`.

        Returns the place of each, its length, and its first place in theirs.
        """
        widest, level = np.zeros(len(to_beat), np.int64), 0
        while blocks := self._blocks(level):
            widest[owners[blocks.runs[0].places]], level = blocks.width, level + 1
        widest *= 2 * widest - 1 > to_beat
        found = [self._grown(blocks, widest == blocks.width, owners) for blocks in self._levels]
        places, lengths, firsts = map(np.concatenate, zip(*found, strict=True))
        return places, lengths, firsts

    def _grown(self, blocks: _Blocks, texts: Ints, owners: Ints) -> tuple[Ints, Ints, Ints]:
        """A text's longest run is under twice its widest block. Try half a block more, then a quarter, and so on."""
        ours = blocks.runs[0].take(texts[owners[blocks.runs[0].places]])
        theirs, step = blocks.runs[1].among(ours), blocks.width
        lengths = np.full(ours.names.max(initial=0) + 1, blocks.width)  # by name
        reached = np.full(len(texts), blocks.width)  # by text
        while (step := step // 2) and len(ours.places):
            longer = blocks.extend(
                [ours, theirs], [lengths[side.names] + step - blocks.width for side in (ours, theirs)]
            )
            grew = np.zeros(len(texts), bool)
            grew[owners[longer[0].places]] = True
            reached[grew] += step
            longer = [replace(side, names=side.names + len(lengths)) for side in longer]
            ours = ours.take(~grew[owners[ours.places]]) + longer[0]
            theirs = theirs.among(ours) + longer[1]
            lengths = np.zeros(ours.names.max() + 1, np.int64)
            lengths[ours.names] = reached[owners[ours.places]]
        firsts = np.full(len(lengths), self._sizes[1])
        np.minimum.at(firsts, theirs.names, theirs.places)
        return ours.places, lengths[ours.names], firsts[ours.names]


def _sifted(ours: Ints, theirs: Ints, least: Ints) -> list[Ints]:
    """Both streams, with a 0 for most tokens that lie in no shared run. Hashes decide, since they lose no true one."""
    hashes = [np.pad(side, (0, 3)).astype(np.uint32) * _ODD[0] for side in (ours, theirs)]
    kept = [np.zeros(len(side) + 3, bool) for side in (ours, theirs)]
    for width, odd in zip((1, 2, 4), _ODD, strict=True):
        if half := width // 2:
            hashes = [side[:-half] * odd + side[half:] for side in hashes]
        asked = np.flatnonzero((least >= width) & ((least < 2 * width) | (width == 4)))
        if len(asked):
            shift = max(28 - len(asked).bit_length(), 4)
            cells, table = hashes[0].take(asked) >> shift, np.zeros(2 ** (32 - shift), bool)
            table[cells] = True
            found = np.flatnonzero(table.take(hashes[1] >> shift))
            table[hashes[1].take(found) >> shift] = False
            for side, starts in zip(kept, (asked[~table.take(cells)], found), strict=True):
                for step in range(width):
                    side[step:][starts] = True
    return [side * wanted[:-3] for side, wanted in zip((ours, theirs), kept, strict=True)]


def _spread(runs: Named, size: int) -> Ints:
    names = np.zeros(size, np.int32)
    names[runs.places] = runs.names
    return names
