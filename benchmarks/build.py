"""Time `luna build` beside KenLM's `lmplz`, as whole processes, on a text with a document on each line.

python benchmarks/build.py CORPUS.txt [--formats] [--bytes]
"""

import argparse
import csv
import json
import multiprocessing
import sys
import tempfile
from pathlib import Path

from timing import LUNA, process, program, race, ratio

BINCOUNT = (
    "import numpy as np, sys; data = np.fromfile(sys.argv[1], np.uint8);"
    "np.bincount(data[:-1].astype(np.uint16) << 8 | data[1:])"
)
FORMATS = ("jsonl", "csv", "parquet")


def save_as_tables(corpus: Path, folder: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with corpus.open(encoding="utf-8") as file:
        rows = [{"id": number, "text": line.rstrip("\n")} for number, line in enumerate(file)]
    with (folder / "corpus.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    with (folder / "corpus.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["id", "text"])
        writer.writeheader()
        writer.writerows(rows)
    pq.write_table(pa.Table.from_pylist(rows), folder / "corpus.parquet")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--formats", action="store_true", help="also build from JSON Lines, CSV and Parquet")
    parser.add_argument("--bytes", action="store_true", help="also time byte bigrams beside a numpy script")
    options = parser.parse_args()
    corpus, lmplz = options.corpus, program("lmplz")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def build(label: str, source: Path, *flags: object) -> int:
            (database := folder / f"{label}.duckdb").unlink(missing_ok=True)
            return process(*LUNA, "build", database, source, *flags)

        rivals = {
            "lmplz": lambda: process(lmplz, "-o", 5, "-S", "4G", "-T", folder, stdin=corpus, stdout=folder / "arpa"),
            "whitespace": lambda: build("whitespace", corpus, "--unit", "whitespace"),
            "word": lambda: build("word", corpus),
        }
        ratios = [("lmplz", "whitespace"), ("word", "whitespace")]
        if options.formats:
            # In another process, because a child's peak memory starts from its parent's.
            (saver := multiprocessing.Process(target=save_as_tables, args=(corpus, folder))).start()
            saver.join()
            for kind in FORMATS:
                rivals[kind] = lambda kind=kind: build("table", folder / f"corpus.{kind}", "--unit", "whitespace")
                ratios += [(kind, "whitespace"), ("lmplz", kind)]
        if options.bytes:
            rivals["byte bigrams"] = lambda: build("byte", corpus, "--unit", "byte", "--order", 2)
            rivals["bincount"] = lambda: process(sys.executable, "-c", BINCOUNT, corpus)
            ratios.append(("byte bigrams", "bincount"))

        timings = race(rivals, options.rounds)
        for pair in ratios:
            ratio(timings, *pair)
        for database in sorted(folder.glob("*.duckdb")):
            print(f"{database.name}: {database.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
