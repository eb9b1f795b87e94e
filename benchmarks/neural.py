"""Trained, pretrained and ARPA models, with default options."""

import lzma
import time
from pathlib import Path

import corpora
from bench import Bench
from timing import LUNA, process, program, race

from luna_db import Corpus

GPT2 = "hf:openai-community/gpt2"
KINDS = ("nnlm", "rnn", "lstm", "gpt")


def _ptb(bench: Bench, part: str) -> Path:
    packed = bench.learning / f"ptb/ptb.{part}.txt.xz"
    return bench.made(f"ptb.{part}.txt", lambda path: path.write_bytes(lzma.decompress(packed.read_bytes())))


def _train(database: Path, kind: str, minutes: float, name: str = "", threads: int | None = None) -> float:
    """Returns the seconds that it took. A model from an earlier run is kept."""
    with Corpus.open(database, threads=threads) as corpus:
        if not corpus.models().filter(f"model = '{name or kind}'").fetchall():
            corpus.train(kind, minutes=minutes, name=name or kind)
        [(parameters, epochs, seconds)] = corpus.sql(
            "SELECT parameters, epochs, checks[-1].seconds FROM _luna.models WHERE model = ?", [name or kind]
        ).fetchall()
    print(f"  {name or kind}: {parameters:,} parameters, best after {epochs:.1f} epochs, {seconds:.0f} s", flush=True)
    return seconds


def _measured(database: Path, text: Path | None, models: list[str], tune: Path | None = None) -> list[tuple]:
    """Each model's perplexity and bits per byte."""
    with Corpus.open(database) as corpus:
        rows = corpus.evaluate(text, model=models, tune=tune).project("model, perplexity, bits_per_byte").fetchall()
    for name, perplexity, bits in rows:
        print(f"  {name:<60} perplexity {perplexity:8.2f}, {bits:.4f} bits per byte", flush=True)
    return [row[1:] for row in rows]


def treebank(bench: Bench) -> None:
    """Penn Treebank test perplexity, after ten minutes each."""
    database = bench.database("ptb", _ptb(bench, "train"), "--unit", "whitespace")
    for kind in KINDS:
        _train(database, kind, 10)
    targets = {"nnlm": 130, "rnn": 115, "rnn+kneser-ney": 105, "lstm": 95, "gpt": 115}
    found = _measured(database, _ptb(bench, "test"), [*targets, "kneser-ney"])
    for (name, target), (perplexity, _) in zip(targets.items(), found, strict=False):
        bench.at_most(f"Penn Treebank perplexity of {name}", perplexity, target)


def quickly(bench: Bench) -> None:
    """How soon an LSTM reaches 111 there, on one core."""
    database = bench.database("ptb", _ptb(bench, "train"), "--unit", "whitespace")
    seconds = _train(database, "lstm", 2, "quick", threads=1)
    [(perplexity, _)] = _measured(database, _ptb(bench, "test"), ["quick"])
    bench.at_most("perplexity of that lstm", perplexity, 111)
    bench.at_least("reaching 111, times as fast as word_language_model", _six_plain_epochs() / seconds, 5)


def _six_plain_epochs(steps: int = 100) -> float:
    """PyTorch's example takes six epochs to get there. This times some steps of its recipe, and scales them up."""
    import torch

    torch.set_num_threads(1)
    embedding, lstm = torch.nn.Embedding(10_000, 200), torch.nn.LSTM(200, 200, 2, dropout=0.2)
    output, drop = torch.nn.Linear(200, 10_000), torch.nn.Dropout(0.2)
    embedding.weight = output.weight
    weights, ids = [*lstm.parameters(), *output.parameters()], torch.randint(10_000, (36, 20))
    optimizer, started = torch.optim.SGD(weights, 20), time.perf_counter()
    for _ in range(steps):
        optimizer.zero_grad()
        logits = output(drop(lstm(drop(embedding(ids[:-1])))[0]))
        torch.nn.functional.cross_entropy(logits.flatten(0, 1), ids[1:].flatten()).backward()
        torch.nn.utils.clip_grad_norm_(weights, 0.25)
        optimizer.step()
    seconds = (time.perf_counter() - started) / steps * 6 * 929_589 / 700
    print(f"  six epochs of the plain recipe: {seconds:,.0f} s")
    return seconds


def _stories(bench: Bench) -> Path:
    return bench.database("tinystories", bench.learning / "tinystories.txt", "--holdout", 0.1)


def stories(bench: Bench) -> None:
    """Bits per byte on the TinyStories holdout, after three minutes each."""
    for kind in KINDS:
        _train(_stories(bench), kind, 3)
    with Corpus.open(_stories(bench)) as corpus:
        corpus.sql("SELECT text FROM holdout").to_parquet(str(held_out := bench.folder / "held-out.parquet"))
    models = ["kneser-ney", *KINDS, "+".join(["kneser-ney", *KINDS]), GPT2]
    bits = dict(zip(models, (bits for _, bits in _measured(_stories(bench), None, models, held_out)), strict=True))
    bench.at_least("TinyStories: % fewer bits from lstm", 100 * (1 - bits["lstm"] / bits["kneser-ney"]), 12)


def other_text(bench: Bench) -> None:
    """The same for an LSTM on 300,000 tokens of the held-out novels, which no default was chosen on."""
    text = bench.made("some-novels.txt", lambda path: corpora.head(bench.heldout, path, 1_400_000))
    _train(database := bench.database("some-novels", text, "--holdout", 0.1), "lstm", 3)
    counted, alone, mixed = (bits for _, bits in _measured(database, None, ["kneser-ney", "lstm", "kneser-ney+lstm"]))
    bench.at_least("other text: % fewer bits from lstm", 100 * (1 - alone / counted), 0)
    bench.at_least("other text: % fewer bits from the mixture", 100 * (1 - mixed / counted), 3)


def generating(bench: Bench) -> None:
    """Sampling from a loaded network: texts one at a time, and many at once."""
    import torch
    import transformers

    from luna_db.api.choosing import trained_network

    _train(_stories(bench), "lstm", 3)
    with Corpus.open(_stories(bench)) as corpus:
        network = trained_network(corpus._opened, "lstm").reader

        def loop(texts: int, length: int) -> int:
            made = 0
            for _ in range(texts):
                token, state = torch.zeros(1, 1, dtype=torch.long), None
                for _ in range(length):
                    hidden, state = network.core.lstm(network.norm(network.embedding[token]), state)
                    token = torch.multinomial(network.logits(network.output(hidden[0])).softmax(1), 1)
                    made += 1
                    if not token.item():
                        break
            return made

        peer = transformers.AutoModelForCausalLM.from_pretrained(GPT2.removeprefix("hf:"))

        def generate(texts: int, length: int) -> int:
            start = torch.full((texts, 1), end := peer.config.eos_token_id)
            options = {"max_new_tokens": length, "do_sample": True, "top_k": 0, "pad_token_id": end}
            return int((peer.generate(start, attention_mask=torch.ones_like(start), **options) != end).sum())

        split = {"lstm": corpus.vocabulary.tokenize, GPT2: transformers.AutoTokenizer.from_pretrained(GPT2[3:]).encode}
        for model, plain, texts, length in [
            ("lstm", loop, 1, 150),
            ("lstm", loop, 30, 150),
            (GPT2, generate, 1, 60),
            (GPT2, generate, 16, 30),
        ]:
            made: dict[str, list] = {"theirs": [], "ours": []}
            with torch.inference_mode():
                rivals = {
                    plain.__name__: lambda p=plain, n=texts, t=length, made=made: made["theirs"].append(p(n, t)),
                    "Corpus.sample": lambda m=model, n=texts, t=length, made=made: made["ours"].append(
                        corpus.sample(model=m, n=n, length=t).fetchall()
                    ),
                }
                timings = race(rivals, bench.rounds * (8 if texts * length < 200 and model == "lstm" else 1))
            ours = sum(len(split[model](text)) for rows in made["ours"][1:] for text, *_ in rows)
            rates = [
                tokens / sum(one.seconds)
                for tokens, one in zip([sum(made["theirs"][1:]), ours], timings.values(), strict=True)
            ]
            print(f"  tokens a second: {rates[0]:,.0f} and {rates[1]:,.0f}")
            bench.at_least(f"{texts} from {model}, times as fast as {plain.__name__}", rates[1] / rates[0], 1)


def arpa(bench: Bench) -> None:
    """From KenLM's ARPA file of the novels to the held-out perplexity."""
    if not (model := bench.folder / "arpa").exists():
        bench.lmplz(bench.train)
    any_file = bench.database("ptb", _ptb(bench, "train"), "--unit", "whitespace")
    theirs, ours = bench.folder / "query.txt", bench.folder / "evaluate.txt"
    rivals = {
        "query": lambda: process(program("query"), "-v", "summary", model, stdin=bench.heldout, stdout=theirs),
        "luna evaluate": lambda: process(*LUNA, "evaluate", any_file, bench.heldout, "--model", model, stdout=ours),
    }
    bench.faster("ARPA file to perplexity", race(rivals, bench.rounds, warm_up=False), 1)
    print(theirs.read_text().splitlines()[0], ours.read_text(), sep="\n")
