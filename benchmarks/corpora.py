"""Make the corpora that the benchmarks need out of one real text, which has a document on each line.

python benchmarks/corpora.py SOURCE.txt OUT.txt BYTES
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from luna_db.tokens.encoding import utf8

_STEP = 2_000_000
# The share of steps that go anywhere at all, and so make new bigrams.
_LEAP = 0.12


def grown(
    source: Path,
    target: Path,
    size: int,
    *,
    run: int = 2,
    rare: int = 2,
    coined: float = 0.25,
    tail: float = 1.5,
    length: int = 53,
) -> Path:
    """Write `size` bytes whose n-grams and vocabulary keep growing, as real text's do.

    It splices stretches of the source, `run` tokens long on average, at a token that both share. A share
    `coined` of the tokens seen at most `rare` times gets a number from a Zipf law with exponent `tail`.
    Documents average `length` tokens.
    """
    coded = pc.ascii_split_whitespace(pa.array([source.read_text(encoding="utf-8").strip()])).values.dictionary_encode()
    ids, random = coded.indices.to_numpy(), np.random.default_rng(0)
    counts = np.bincount(ids)
    places, firsts = ids.argsort(), counts.cumsum() - counts
    with target.open("wb") as file:
        while file.tell() < size:
            # Many walks go in step. Each reads on, or jumps to another occurrence of the token that it is at.
            at, steps = random.integers(len(ids), size=_STEP // 1000), []
            for _ in range(1000):
                steps.append(here := ids[at])
                elsewhere = places[firsts[here] + random.integers(counts[here])]
                luck = random.random(len(at))
                at = np.select([luck < _LEAP, luck < 1 / run], [random.integers(len(ids), size=len(at)), elsewhere], at)
                at = (at + 1) % len(ids)
            walked = np.stack(steps, axis=1).ravel()
            fresh = random.random(_STEP) < coined * (counts[walked] <= rare)
            drawn = np.zeros(_STEP, np.int64)
            drawn[fresh] = random.zipf(tail, fresh.sum()) % 10**6
            numbers = pa.array(drawn, mask=~fresh).cast(pa.string()).fill_null("")
            gaps = pa.array([" ", "\n"]).take((random.random(_STEP) < 1 / length).astype(np.int8))
            text = utf8(pc.binary_join_element_wise(coded.dictionary.take(walked), numbers, gaps, "")).to_pybytes()
            file.write(text[: size - file.tell()].decode(errors="ignore").encode() + b"\n")
    return target


def head(source: Path, target: Path, size: int) -> Path:
    with source.open(encoding="utf-8") as file:
        target.write_text("".join(file.readlines(size)), encoding="utf-8")
    return target


if __name__ == "__main__":
    grown(Path(sys.argv[1]), Path(sys.argv[2]), int(float(sys.argv[3])))
