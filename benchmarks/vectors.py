"""Word vectors beside gensim's, and the classifier beside a logistic regression. All have default options."""

import csv
import lzma
import statistics
import time
from functools import partial

from bench import Bench
from corpora import grown
from timing import LUNA, process, race

from luna_db import Corpus

SCORES = ("WordSim-353", "SimLex-999", "analogies")


def _scores(bench: Bench, name: str, vectors: object) -> list[float]:
    """By gensim's own measures. Analogies are among the 30,000 commonest words."""
    folder = bench.learning / "word-pairs"
    packed = (folder / "questions-words.txt.xz").read_bytes()
    questions = bench.made("questions.txt", lambda path: path.write_bytes(lzma.decompress(packed)))
    found = [vectors.evaluate_word_pairs(folder / file)[1][0] for file in ("wordsim353.tsv", "simlex999.txt")]
    found.append(vectors.evaluate_word_analogies(questions, restrict_vocab=30_000)[0])
    print(f"  {name:<20}", *(f"{what} {score:.3f}" for what, score in zip(SCORES, found, strict=True)), flush=True)
    return found


def words(bench: Bench) -> None:
    """Vectors for the novels in lower case. gensim starts from lists of tokens, and luna is a whole process."""
    from gensim.models import KeyedVectors, Word2Vec

    bench.build("lower", bench.train, "--lowercase")
    with Corpus.open(database := bench.folder / "lower.duckdb") as corpus:
        rows = corpus.sql("SELECT list(token ORDER BY position) FROM tokens GROUP BY doc_id ORDER BY doc_id")
        shared: dict[str, str] = {}
        sentences = [[shared.setdefault(token, token) for token in tokens] for (tokens,) in rows.fetchall()]
        threads, theirs = corpus.vocabulary.session.threads, {}

    latest: dict[str, str] = {}

    def train(kind: str, *flags: str) -> int:
        latest[kind] = f"{kind}-{time.time_ns()}"
        return process(*LUNA, "train", database, kind, "--name", latest[kind], *flags)

    def ours(name: str) -> list[float]:
        process(*LUNA, "export", database, bench.folder / "out.vec", "--model", latest[name])
        return _scores(bench, f"luna's {name}", KeyedVectors.load_word2vec_format(bench.folder / "out.vec"))

    for method, flags in [("skip-gram", ()), ("cbow", ("--cbow",))]:
        rivals = {
            f"gensim's {method}": lambda sg=int(not flags): theirs.update(
                wv=Word2Vec(sentences, sg=sg, workers=threads).wv
            ),
            "word2vec": lambda more=flags: train("word2vec", *more),
        }
        if not flags:
            rivals["svd"] = lambda: train("svd")
        peer, learnt, *factored = (
            timing.median for timing in race(rivals, bench.rounds if flags else 1, warm_up=False).values()
        )
        bench.at_least(f"{method}, times as fast as gensim", peer / learnt, 0.9)
        # Two runs of gensim differ by about this much.
        for what, one, other in zip(
            SCORES, _scores(bench, f"gensim's {method}", theirs["wv"]), ours("word2vec"), strict=True
        ):
            bench.at_least(f"{method}: {what}, less gensim's", other - one, -0.02)
        if factored:
            bench.at_least("svd, times as fast as gensim's skip-gram", peer / factored[0], 10)
            for what, score, target in zip(SCORES, ours("svd"), (0.50, 0.26, 0.37), strict=True):
                bench.at_least(f"svd: {what}", score, target)


def classifier(bench: Bench) -> None:
    """NSMC's labels: from all its characters, and from the words of 5,000 reviews at a time."""
    import pyarrow as pa
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    reviews = bench.learning / "nsmc-ratings.txt.xz"
    bench.build("reviews", reviews, "--unit", "char", "--holdout", 0.1)
    started = time.perf_counter()
    process(*LUNA, "train", database := bench.folder / "reviews.duckdb", "dan", "--label", "label")
    bench.at_most("dan on NSMC, seconds", time.perf_counter() - started, 60)
    with Corpus.open(database) as corpus:
        bench.at_least("dan on NSMC, % right", 100 * corpus.sql("SELECT accuracy FROM models").fetchall()[0][0], 85.5)
    with lzma.open(reviews, "rt", encoding="utf-8", newline="") as file:
        rows, gains = list(csv.DictReader(file, delimiter="\t")), []
    for first in range(10):
        with Corpus.build(None, pa.Table.from_pylist(rows[first::40]), order=1, holdout=0.1) as corpus:
            ours = corpus.train("dan", label="label").tested.accuracy
            (tokens, labels), (tested, truths) = (
                zip(*corpus.sql(f"SELECT tokenize(text), label FROM {table}").fetchall(), strict=True)
                for table in ("documents", "holdout")
            )
        bags = CountVectorizer(analyzer=list)
        theirs = LogisticRegression().fit(bags.fit_transform(tokens), labels).score(bags.transform(tested), truths)
        gains.append((ours, theirs))
    ours, theirs = (100 * statistics.mean(column) for column in zip(*gains, strict=True))
    print(
        f"  ten samples: dan {ours:.1f}%, logistic regression {theirs:.1f}%; gaps",
        *(f"{100 * (a - b):.1f}" for a, b in gains),
    )
    bench.at_least("dan on 5,000 reviews, points ahead of logistic regression", ours - theirs, -2)


def gigabyte(bench: Bench) -> None:
    """svd on 1 GB, with --memory 4GB."""
    text = bench.made("gigabyte.txt", partial(grown, bench.train, size=10**9))
    database = bench.database("gigabyte", text, "--unit", "whitespace", "--memory", "2GB")
    rival = {
        "svd": lambda: process(*LUNA, "train", database, "svd", "--name", f"svd-{time.time_ns()}", "--memory", "4GB")
    }
    bench.at_most("svd on 1 GB, GB resident", race(rival, 1, warm_up=False)["svd"].peak_bytes / 1e9, 4)
