"""The files that the parts of the benchmark share, and the record of their targets."""

import multiprocessing
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from timing import LUNA, Timing, process, program


@dataclass
class Bench:
    train: Path
    heldout: Path
    korean: Path
    gsm8k: Path
    learning: Path
    folder: Path
    rounds: int

    @property
    def verdicts(self) -> Path:
        return self.folder / "verdicts.txt"

    def say(self, line: str) -> None:
        print(line, flush=True)
        with self.verdicts.open("a") as file:
            print(line, file=file)

    def at_least(self, what: str, ratio: float, target: float) -> None:
        self.say(f"{'holds ' if ratio >= target else 'MISSED'}  {what}: {ratio:,.2f} (at least {target})")

    def at_most(self, what: str, ratio: float, target: float) -> None:
        self.say(f"{'holds ' if ratio <= target else 'MISSED'}  {what}: {ratio:,.2f} (at most {target})")

    def faster(self, what: str, timings: dict[str, Timing], target: float) -> None:
        """The peer is first, and we are second."""
        theirs, ours = (timing.median for timing in timings.values())
        self.at_least(f"{what}, times as fast as {next(iter(timings))}", theirs / ours, target)

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """A file that is made once, in another process so that its memory is not counted later."""
        if not (path := self.folder / name).exists():
            (maker := multiprocessing.Process(target=make, args=(path,))).start()
            maker.join()
        return path

    def build(self, name: str, source: Path, *flags: object) -> int:
        (database := self.folder / f"{name}.duckdb").unlink(missing_ok=True)
        return process(*LUNA, "build", database, source, *flags)

    def database(self, name: str = "whitespace", source: Path | None = None, *flags: object) -> Path:
        if not (path := self.folder / f"{name}.duckdb").exists():
            self.build(name, source or self.train, *(flags if source else ("--unit", name)))
        return path

    def lmplz(self, source: Path, arpa: str = "arpa") -> int:
        return process(
            program("lmplz"), "-o", 5, "-S", "4G", "-T", self.folder, stdin=source, stdout=self.folder / arpa
        )

    def build_binary(self) -> int:
        return process(program("build_binary"), self.folder / "arpa", self.folder / "binary")

    def sentences(self, path: Path | None = None) -> list[list[str]]:
        return [line.split() for line in (path or self.train).read_text(encoding="utf-8").splitlines()]

    def tokengrams(self) -> tuple[object, dict[str, int]]:
        import numpy as np
        from tokengrams import InMemoryIndex

        ids: dict[str, int] = {}
        stream = [ids.setdefault(token, len(ids)) for sentence in self.sentences() for token in sentence]
        np.array(stream, np.uint32).tofile(self.folder / "tokens")
        return InMemoryIndex.from_token_file(str(self.folder / "tokens"), vocab=len(ids) + 1), ids
