"""Finding leaks and copies, and writing the clean data: beside the usual ways, and on planted cases."""

import json
import random
import re
import string
import sys
import textwrap
import unicodedata
from functools import partial
from pathlib import Path

from bench import Bench
from corpora import grown
from timing import LUNA, process, race

from luna_db import Corpus

# As lm-evaluation-harness does it: lower case, no punctuation, and a set of the texts' 13-grams.
THIRTEEN_GRAMS = """
import string, sys
plain = str.maketrans(string.ascii_uppercase, string.ascii_lowercase, string.punctuation)
def grams(line):
    words = line.translate(plain).split()
    return (" ".join(words[at : at + 13]) for at in range(len(words) - 12))
wanted = {gram for line in open(sys.argv[2], encoding="utf-8") for gram in grams(line)}
print(sum(any(gram in wanted for gram in grams(line)) for line in open(sys.argv[1], encoding="utf-8")))
"""
RENSA = """
import re, sys
from rensa import RMinHash, RMinHashLSH
index, found = RMinHashLSH(0.8, 112, 14), 0
for number, line in enumerate(open(sys.argv[1], encoding="utf-8")):
    words, sketch = re.findall(r"\\w+", line.lower()), RMinHash(112, 0)
    sketch.update([" ".join(words[at : at + 5]) for at in range(max(len(words) - 4, 1))])
    found += bool(index.query(sketch))
    index.insert(number, sketch)
print(found)
"""
DISGUISES = [
    str.upper,
    lambda text: text.translate(str.maketrans("", "", string.punctuation + "’")),
    lambda text: textwrap.fill(text, 30),
    lambda text: re.sub(r"([,.?!:;])(?!\d)", r" \1 ", text.lower().replace("'", "’")),
    lambda text: text.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F)}),  # full width
    lambda text: "> **" + text.replace(" ", "\u00a0\u200b").replace("fi", "\ufb01") + "**",
]


def _paragraphs(bench: Bench) -> Path:
    (path := bench.folder / "paragraphs.txt").write_bytes(
        b"".join(bench.heldout.read_bytes().splitlines(True)[:10_000])
    )
    return path


def _jobs(bench: Bench, database: Path, *flags: object) -> dict:
    paragraphs, out = _paragraphs(bench), bench.folder / "clean.jsonl"
    return {
        "overlap": partial(process, *LUNA, "overlap", database, paragraphs, "--format", "csv", *flags),
        "clean": partial(process, *LUNA, "clean", database, out, "--against", paragraphs, "--force", *flags),
        "duplicates": partial(process, *LUNA, "duplicates", database, "--format", "csv", *flags),
    }


def audit(bench: Bench) -> None:
    """Whole processes, against 10,000 held-out paragraphs, on a file of words and one of characters."""
    rivals = {
        "13-grams": partial(process, sys.executable, "-c", THIRTEEN_GRAMS, bench.train, _paragraphs(bench)),
        "rensa": partial(process, sys.executable, "-c", RENSA, bench.train),
    }
    for unit in ("word", "char"):
        rivals |= {f"{name}, {unit}": job for name, job in _jobs(bench, bench.database(unit)).items()}
    timings = race(rivals, bench.rounds, warm_up=False)
    for name in list(rivals)[2:]:
        peer, target = ("rensa", 2) if name.startswith("duplicates") else ("13-grams", 3)
        bench.faster(name, {peer: timings[peer], name: timings[name]}, target)


def gigabyte(bench: Bench) -> None:
    """The same on 1 GB with --memory 2GB."""
    text = bench.made("gigabyte.txt", partial(grown, bench.train, size=10**9))
    large = bench.database("gigabyte", text, "--unit", "whitespace", "--memory", "2GB")
    usual = race(_jobs(bench, bench.database()), bench.rounds, warm_up=False)
    for name, timing in race(_jobs(bench, large, "--memory", "2GB"), 1, warm_up=False).items():
        bench.at_most(f"1 GB {name}, times that on 100 MB", timing.median / usual[name].median, 13)
        bench.at_most(f"1 GB {name}, GB resident", timing.peak_bytes / 1e9, 3)


def _runs(text: str, length: int) -> set:
    """Plainer words than luna's, and made without it."""
    words = re.findall(r"[^\W_]+", re.sub(r"['’]|(?<=\d)[.,](?=\d)", "", unicodedata.normalize("NFKC", text).lower()))
    return set(zip(*(words[at:] for at in range(length)), strict=False))


def planted(bench: Bench) -> None:
    """200 disguised GSM8K questions, and 3,000 edited copies of paragraphs, among the novels."""
    rng, texts = random.Random(0), bench.train.read_text(encoding="utf-8").splitlines()
    questions = [json.loads(line)["question"] for line in bench.gsm8k.read_text(encoding="utf-8").splitlines()]
    leaked = rng.sample(range(len(questions)), 200)
    for turn, number in enumerate(leaked):
        at, leak = rng.randrange(len(texts)), DISGUISES[turn % len(DISGUISES)](questions[number])
        texts.insert(at, f"{texts[at]} {leak} {texts[at - 1]}" if rng.random() < 0.5 else leak)
    pairs = {}
    for original in rng.sample([at for at, text in enumerate(texts) if text.isascii() and len(text) > 300], 3000):
        words = texts[original].split()
        for _ in range(rng.randint(0, len(words) // 25)):
            words[rng.randrange(len(words))] = rng.choice(words)
        texts.append(" ".join(words))
        one, other = _runs(texts[original], 5), _runs(texts[-1], 5)
        pairs[original + 1, len(texts)] = len(one & other) / len(one | other)

    with Corpus.from_texts(texts, order=1, index=False) as corpus:
        flagged = [share > 0.5 for (share,) in corpus.overlap(texts=questions).project("covered_share").fetchall()]
        found = sum(flagged[number] for number in leaked)
        bench.at_least("planted questions more than half covered", found, 197)
        bench.at_most("other questions more than half covered", sum(flagged) - found, 5)
        cluster = dict(corpus.duplicates().project("doc_id, cluster").fetchall())
        linked = {pair: cluster.get(pair[0], 0) == cluster.get(pair[1]) for pair in pairs}
        alike = [linked[pair] for pair, similarity in pairs.items() if similarity >= 0.8]
        bench.at_least(f"share found of {len(alike):,} pairs at 0.8 or above", sum(alike) / len(alike), 0.99)
        bench.at_most(f"found of {len(pairs) - len(alike):,} pairs below it", sum(linked.values()) - sum(alike), 0)
        receipt = corpus.clean(out := bench.folder / "clean.jsonl.gz", texts=questions, force=True)
    wanted = set().union(*(_runs(question, 13) for question in questions))
    with Corpus.build(None, out, order=1, index=False) as rebuilt:
        left = sum(
            not wanted.isdisjoint(_runs(text, 13)) for (text,) in rebuilt.sql("SELECT text FROM documents").fetchall()
        )
        longest = rebuilt.overlap(texts=questions).aggregate("max(longest_match)").fetchall()[0][0]
    bench.at_most(f"after clean drops {receipt.removed['leak']}, documents with a question's 13 words", left, 0)
    bench.at_most("after clean, the longest match", longest, 12)
