"""Time scoring, sampling and export beside their peers, with whitespace tokens.

python benchmarks/model.py TRAIN.txt HELDOUT.txt [--only NAME]

Both files have a document on each line. The peers: KenLM's programs on PATH, and
`pip install kenlm markovify tokengrams`.
"""

import argparse
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from timing import LUNA, process, program, race, ratio

from luna_db import Corpus


@dataclass
class Bench:
    train: Path
    heldout: Path
    folder: Path
    rounds: int

    def build(self) -> int:
        (self.folder / "db").unlink(missing_ok=True)
        return process(*LUNA, "build", self.folder / "db", self.train, "--unit", "whitespace")

    @property
    def database(self) -> Path:
        if not (self.folder / "db").exists():
            self.build()
        return self.folder / "db"

    def lmplz(self) -> int:
        command = (program("lmplz"), "-o", 5, "-S", "4G", "-T", self.folder)
        return process(*command, stdin=self.train, stdout=self.folder / "arpa")

    def build_binary(self) -> int:
        return process(program("build_binary"), self.folder / "arpa", self.folder / "binary")

    @cached_property
    def sentences(self) -> list[list[str]]:
        return [line.split() for line in self.train.read_text(encoding="utf-8").splitlines()]

    def pipeline(self) -> None:
        """Whole processes: text to held-out perplexity, and the ARPA file."""
        query = (program("query"), "-v", "summary", self.folder / "binary")
        timings = race(
            {
                "lmplz": self.lmplz,
                "build_binary": self.build_binary,
                "query": lambda: process(*query, stdin=self.heldout),
                "luna build": self.build,
                "luna evaluate": lambda: process(*LUNA, "evaluate", self.database, self.heldout),
                "luna export": lambda: process(*LUNA, "export", self.database, self.folder / "ours.arpa"),
            },
            self.rounds,
        )
        theirs = sum(timings[name].median for name in ("lmplz", "build_binary", "query"))
        ours = sum(timings[name].median for name in ("luna build", "luna evaluate"))
        print(f"KenLM's three programs / luna's two commands = {theirs / ours:.2f}")
        ratio(timings, "lmplz", "luna export")

    def scoring(self) -> None:
        """A large batch of strings, with the model loaded."""
        import kenlm

        if not (self.folder / "binary").exists():
            self.lmplz()
            self.build_binary()
        lines = self.heldout.read_text(encoding="utf-8").splitlines()
        model, totals = kenlm.Model(str(self.folder / "binary")), {}
        with Corpus.open(self.database) as corpus:
            rivals = {
                "kenlm.Model.score": lambda: totals.update(kenlm=sum(map(model.score, lines))),
                "Corpus.score": lambda: totals.update(
                    luna=corpus.score(lines, as_document=True).sum("log10_probability").fetchall()[0][0]
                ),
            }
            ratio(race(rivals, self.rounds + 2), *rivals)
        print(f"log10 probability: {totals}")

    def sampling(self) -> None:
        """About a million tokens in many texts, at order 3, with the tables loaded."""
        import markovify

        chain, made = markovify.Chain(self.sentences, state_size=2).compile(inplace=True), {}

        def theirs() -> None:
            made["markovify"] = [" ".join(chain.walk()) for _ in range(20_000)]

        with Corpus.open(self.database) as corpus:

            def ours() -> None:
                made["Corpus.sample"] = [row[0] for row in corpus.sample(n=25_000, order=3).fetchall()]

            timings = race({"markovify": theirs, "Corpus.sample": ours}, self.rounds + 2)
        _rates({name: sum(len(text.split()) for text in made[name]) / timings[name].median for name in made})

    def smoothed(self) -> None:
        """Kneser-Ney sampling at order 3."""
        from tokengrams import InMemoryIndex

        ids: dict[str, int] = {}
        stream = [ids.setdefault(token, len(ids)) for sentence in self.sentences for token in sentence]
        np.array(stream, np.uint32).tofile(self.folder / "tokens")
        index = InMemoryIndex.from_token_file(str(self.folder / "tokens"), vocab=len(ids))
        index.estimate_deltas(3)
        made = []
        with Corpus.open(self.database) as corpus:
            rivals = {
                "tokengrams": lambda: index.sample_smoothed(stream[:2], 3, 25, 2) and None,
                "Corpus.sample": lambda: made.append(corpus.sample(n=500, order=3, smoothing="kneser-ney").fetchall()),
            }
            timings = race(rivals, self.rounds)
        tokens = {
            "tokengrams": 50,
            "Corpus.sample": np.mean([sum(len(row[0].split()) for row in rows) for rows in made]),
        }
        _rates({name: tokens[name] / timings[name].median for name in rivals})


def _rates(rates: dict[str, float]) -> None:
    (peer, theirs), (_, ours) = rates.items()
    print(f"tokens a second: {peer} {theirs:,.0f}, luna {ours:,.0f}; ratio {ours / theirs:.2f}", flush=True)


def main() -> None:
    names = ["pipeline", "scoring", "sampling", "smoothed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("heldout", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=names, action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.train, options.heldout, Path(folder), options.rounds)
        for name in options.only or names:
            print(getattr(bench, name).__doc__, flush=True)
            getattr(bench, name)()


if __name__ == "__main__":
    main()
