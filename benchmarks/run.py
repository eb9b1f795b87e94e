"""Time luna-db beside its peers, and say which targets hold.

python benchmarks/run.py TRAIN.txt HELDOUT.txt KOREAN.txt GSM8K.jsonl LEARNING [--only PART]

Each text file has a document on each line. The folder LEARNING has tinystories.txt, ptb/ptb.train.txt.xz with
its test file, nsmc-ratings.txt.xz and word-pairs/. The peers: KenLM's programs on PATH, and
`pip install kenlm markovify rensa scikit-learn tokengrams`. The part `spark` runs only when it is named.
"""

import argparse
import compileall
import multiprocessing
import tempfile
from pathlib import Path

import audit
import building
import explorer
import index
import lookups
import model
import neural
import queries
import scale
import survey
import vectors
from bench import Bench

import luna_db

PARTS = {
    "building": building.building,
    "korean": building.korean,
    "bytes": building.byte_bigrams,
    "scoring": model.scoring,
    "sampling": model.sampling,
    "smoothed": model.smoothed,
    "lookups": lookups.lookups,
    "index": index.index,
    "queries": queries.queries,
    "tfidf": lookups.tfidf,
    "commands": lookups.commands,
    "audit": audit.audit,
    "planted": audit.planted,
    "arpa": neural.arpa,
    "treebank": neural.treebank,
    "quickly": neural.quickly,
    "stories": neural.stories,
    "other-text": neural.other_text,
    "generating": neural.generating,
    "vectors": vectors.words,
    "classifier": vectors.classifier,
    "explorer": explorer.explorer,
    "features": survey.features,
    "shapes": survey.shapes,
    "scale": scale.gigabyte,
    "audit-scale": audit.gigabyte,
    "queries-scale": queries.gigabyte,
    "vectors-scale": vectors.gigabyte,
    "spark": scale.spark,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "heldout", "korean", "gsm8k", "learning"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--folder", type=Path, help="keep generated files here, for the next run")
    options = parser.parse_args()
    # As pip does. Under PYTHONDONTWRITEBYTECODE, a checkout would otherwise be compiled again by every command.
    compileall.compile_dir(Path(luna_db.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            options.train,
            options.heldout,
            options.korean,
            options.gsm8k,
            options.learning,
            options.folder or Path(scratch),
            options.rounds,
        )
        bench.verdicts.write_text("")
        for name in options.only or list(PARTS)[:-1]:
            print(f"\n== {name}: {PARTS[name].__doc__}", flush=True)
            # A process each, because a child's peak memory starts from its parent's.
            (part := multiprocessing.Process(target=PARTS[name], args=(bench,))).start()
            part.join()
            if part.exitcode:
                bench.say(f"FAILED  {name}")
        print(f"\n== Targets\n{bench.verdicts.read_text()}")


if __name__ == "__main__":
    main()
