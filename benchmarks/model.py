"""Scoring and sampling, with the model loaded."""

import numpy as np
from bench import Bench
from timing import Timing, race

from luna_db import Corpus


def scoring(bench: Bench) -> None:
    """A large batch of strings."""
    import kenlm

    if not (bench.folder / "binary").exists():
        bench.lmplz(bench.train)
        bench.build_binary()
    lines = bench.heldout.read_text(encoding="utf-8").splitlines()
    model, totals = kenlm.Model(str(bench.folder / "binary")), {}
    with Corpus.open(bench.database()) as corpus:
        rivals = {
            "kenlm.Model.score": lambda: totals.update(kenlm=sum(map(model.score, lines))),
            "Corpus.score": lambda: totals.update(
                luna=corpus.score(lines, as_document=True).sum("log10_probability").fetchall()[0][0]
            ),
        }
        bench.faster("batch scoring", race(rivals, bench.rounds + 4), 1.3)
    print(f"  log10 probability: {totals}")


def sampling(bench: Bench) -> None:
    """A million tokens in many texts at order 3, and a million bytes in one text at order 2."""
    _one_long_text(bench)
    import markovify

    chain, made = markovify.Chain(bench.sentences(), state_size=2).compile(inplace=True), {}
    with Corpus.open(bench.database()) as corpus:
        rivals = {
            "markovify": lambda: made.update(theirs=[" ".join(chain.walk()) for _ in range(20_000)]),
            "Corpus.sample": lambda: made.update(ours=[row[0] for row in corpus.sample(n=25_000, order=3).fetchall()]),
        }
        timings = race(rivals, bench.rounds)
    _rates(bench, "bulk sampling", timings, [sum(len(text.split()) for text in texts) for texts in made.values()], 2)


def _one_long_text(bench: Bench) -> None:
    # One document, so that the text does not end early.
    text = bench.train.read_text(encoding="utf-8")[:20_000_000]
    data = np.frombuffer(text.encode(), np.uint8)
    table = np.bincount(data[:-1].astype(np.uint16) << 8 | data[1:], minlength=2**16).reshape(256, 256)

    def loop() -> None:
        cumulative, drawn = table.cumsum(axis=1), [32]
        for uniform in np.random.default_rng(0).random(10**6).tolist():
            row = cumulative[drawn[-1]]
            drawn.append(int(row.searchsorted(int(uniform * row[-1]), "right")))
        bytes(drawn).decode(errors="replace")

    def ours() -> None:
        assert corpus.sample(length=10**6, seed=0).fetchall()[0][1] == "length"

    with Corpus.from_texts([text], unit="byte", order=2) as corpus:
        bench.faster("one long text", race({"a searchsorted loop": loop, "Corpus.sample": ours}, bench.rounds), 2)


def smoothed(bench: Bench) -> None:
    """Kneser-Ney sampling at order 3."""
    (index, _), made = bench.tokengrams(), []
    index.estimate_deltas(3)
    with Corpus.open(bench.database()) as corpus:
        rivals = {
            "tokengrams": lambda: index.sample_smoothed([0, 1], 3, 25, 2) and None,
            "Corpus.sample": lambda: made.append(corpus.sample(n=500, order=3, smoothing="kneser-ney").fetchall()),
        }
        timings = race(rivals, bench.rounds)
    ours = np.mean([sum(len(row[0].split()) for row in rows) for rows in made])
    _rates(bench, "Kneser-Ney sampling", timings, [50, ours], 100)


def _rates(bench: Bench, what: str, timings: dict[str, Timing], tokens: list[float], target: float) -> None:
    theirs, ours = (made / timing.median for made, timing in zip(tokens, timings.values(), strict=True))
    print(f"  tokens a second: {theirs:,.0f} and {ours:,.0f}")
    bench.at_least(f"{what}, times as fast as {next(iter(timings))}", ours / theirs, target)
