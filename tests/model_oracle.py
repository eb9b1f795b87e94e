"""The five smoothers, straight from their definitions, with dictionaries, and the laws of any model.

None is a boundary.
"""

import math
from collections import Counter, defaultdict

import oracle
import pytest

SMOOTHERS = ["none", "add-k", "witten-bell", "stupid-backoff", "kneser-ney"]


class Model:
    def __init__(self, documents, order, smoothing, k=1, min_count=1):
        self.order, self.smoothing, self.k = order, smoothing, k
        self.types = sorted({token for tokens in documents for token in tokens})
        self.size = len(self.types) + 2
        raw = {n: oracle.ngrams(oracle.padded(documents), n) for n in range(1, order + 1)}
        raw[1][None,] = len(documents)  # the end is counted, and the start is not
        self.kept = {gram for n in raw for gram, count in raw[n].items() if n == 1 or count >= min_count}
        self.rows = defaultdict(Counter)
        self.discounts = {}
        for n, grams in raw.items():
            if smoothing == "kneser-ney" and n < order:
                before = Counter(gram[1:] for gram in raw[n + 1])
                grams = {gram: count if n > 1 and gram[0] is None else before[gram] for gram, count in grams.items()}
            for gram, count in grams.items():
                self.rows[gram[:-1]][gram[-1]] = count
            self.discounts[n] = discounts(Counter(grams.values()))

    def probability(self, token, context):
        context = tuple(context)[max(len(context) - self.order + 1, 0) :]
        row = self.rows[context]
        count, total = row[token], row.total()
        if self.smoothing == "none":
            return count / total if count else 0
        if self.smoothing == "add-k":
            return (count + self.k) / (total + self.k * self.size)
        if self.smoothing == "stupid-backoff":
            return count / total if count else 0.4 * self.probability(token, context[1:]) if context else 0
        lower = self.probability(token, context[1:]) if context else 1 / self.size
        if not row:
            return lower
        if self.smoothing == "witten-bell":
            return (count + len(row) * lower) / (total + len(row))
        taken = self.discounts[len(context) + 1]
        own = {word: seen - taken[min(seen, 3)] for word, seen in row.items() if (*context, word) in self.kept}
        return (own.get(token, 0) + (total - sum(own.values())) * lower) / total

    def steps(self, tokens, as_document):
        tokens = [None, *tokens, None] if as_document else tokens
        return [self.probability(tokens[at], tokens[:at]) for at in range(as_document, len(tokens))]

    def log10(self, tokens, as_document):
        return sum(math.log10(step) if step else -math.inf for step in self.steps(tokens, as_document))


def discounts(t):
    if t[1] and t[2] and t[3]:
        y = t[1] / (t[1] + 2 * t[2])
        estimates = [k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3)]
        if all(1e-12 < estimate <= k for k, estimate in enumerate(estimates, 1)):
            return [0, *estimates]
    return [0, 0.5, 1, 1.5]


def check_laws(corpus, model, texts, *, prompt="", samples=2000):
    """What holds of every model: its rows sum to 1, stepping gives what a batch does, and samples follow the rows."""

    def row(context):
        rows = corpus.next(context, top=0, at_start=True, model=model).fetchall()
        return {token: probability for token, _, probability in rows}

    together = corpus.score(texts, as_document=True, explain=True, model=model).project("token, probability").fetchall()
    for text in texts:
        words = text.split()
        for place, (token, probability) in zip(range(len(words) + 1), together, strict=False):
            found = row(" ".join(words[:place]))
            assert sum(found.values()) == pytest.approx(1, abs=1e-5)
            assert found.get(token, found.get("⟨unknown⟩", 0)) == pytest.approx(probability, rel=1e-3, abs=1e-12)
        together = together[len(words) + 1 :]
    assert not together

    # Two tokens, so that the second is drawn at a state that was stepped to.
    expected = {}
    for first, chance in _known(row(prompt)).items():
        for second, then in _known(row(f"{prompt} {first}")).items() if first else [(None, 1)]:
            expected[" ".join(filter(None, [prompt, first, second]))] = chance * then
    drawn = corpus.sample(prompt=prompt, at_start=True, length=2, n=samples, seed=1, model=model).fetchall()
    assert oracle.chi_square_is_plausible(Counter(text for text, *_ in drawn), expected)


def _known(row):
    total = sum(row.values()) - row.pop("⟨unknown⟩", 0)
    return {token: probability / total for token, probability in row.items()}
