"""One loop trains every kind of network, by teacher forcing. Arrays in, weights out: nothing here sees the database."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from luna_db.arrays import Ints
from luna_db.errors import LunaError
from luna_db.lm.learning import Outcome, Report
from luna_db.lm.neural import reading
from luna_db.lm.neural.networks import Network
from luna_db.lm.neural.reading import Stretches
from luna_db.recipe import Recipe
from luna_db.store.models import Check

# The share of the text that is set aside for the checks, and the most tokens of it.
_ASIDE, _MOST_ASIDE = 0.03, 12_000
# There are up to so many checks, and between two of them training reads at least so many times their text.
_CHECKS = 20
# A long document is learnt in stretches of this many chunks, so that a step sees many places in it.
_CHUNKS, _CHUNK = 8, 64
# The steps over which the rate rises, and the epochs over which dropout does.
_WARM_UP, _DROPOUT_RISE = 50, 7
# How many classes are drawn to stand for those that a step's own targets lack.
_DRAWN = 512


@dataclass(frozen=True)
class _Way:
    """A network, and the corpus in the order that it reads."""

    network: Network
    ids: Ints
    learnt: Stretches
    # What it is checked on: a sample of that, and what was set aside.
    sample: Stretches
    aside: Stretches

    def mirrored(self, twin: Network) -> "_Way":
        parts, last = (self.learnt, self.sample, self.aside), len(self.ids) - 1
        return _Way(
            twin, self.ids[::-1], *(Stretches.whole(last - one.starts - one.lengths, one.lengths) for one in parts)
        )


def set_aside(
    documents: Stretches, random: np.random.Generator, most: int = _MOST_ASIDE
) -> tuple[Stretches, Stretches]:
    """What to learn from, and what to check on: whole documents, but only the end of a long one."""
    lengths, order = documents.lengths, random.permutation(len(documents.starts))
    wanted = math.ceil(min(lengths.sum() * _ASIDE, most))
    chosen, taken = order[: lengths[order].cumsum().searchsorted(wanted) + 1], np.zeros_like(lengths)
    taken[chosen] = np.where(lengths[chosen] > min(3 * wanted, lengths.sum() // 2), wanted, lengths[chosen])
    ends = Stretches.whole(documents.starts + lengths - taken, taken)
    return Stretches.whole(documents.starts, lengths - taken)[taken < lengths], ends[chosen]


class Training:
    """`ids` is the corpus as classes, and `counts` says how often each is seen."""

    def __init__(self, recipe: Recipe, ids: Ints, documents: Stretches, counts: Ints, device: torch.device) -> None:
        self._started = time.perf_counter()
        self._recipe, self._random = recipe, np.random.default_rng(recipe.seed)
        self._chunk = min(recipe.context, 1024) if recipe.kind in ("rnn", "lstm", "elmo") else _CHUNK
        longest = max(_CHUNKS * self._chunk, 2 * recipe.context)
        learnt, aside = set_aside(documents, self._random)
        _, sample = set_aside(learnt, self._random, _MOST_ASIDE // 4)
        self._tokens = int(learnt.lengths.sum())
        self._shares = (counts + 1) / (counts + 1).sum()
        self._network = Network(recipe, len(counts))
        self._network.bias.data = torch.from_numpy(np.log(self._shares)).float()
        self._network.to(device)
        way = _Way(self._network, ids, *(part.cut(longest, longest) for part in (learnt, sample, aside)))
        self._ways = [way, way.mirrored(twin)] if (twin := self._network.twin) else [way]
        flat = self._shares**0.4 / np.sum(self._shares**0.4)
        self._cumulative = flat.cumsum()[:-1]
        # For each class, the logarithm of its chance of being among a step's candidates.
        chances = np.log(-np.expm1(-recipe.batch * self._shares - _DRAWN * flat))
        self._chances = torch.from_numpy(chances).float().to(device)
        self._seen = 0

    def run(self, outcome: Outcome, report: Report) -> None:
        recipe, optimizer = self._recipe, self._optimizer()
        due_share, due_tokens = 1 / _CHECKS, (apart := _CHECKS * int(self._ways[0].aside.lengths.sum()))
        try:
            for step, batches in enumerate(zip(*map(self._batches, self._ways), strict=True), 1):
                for group in optimizer.param_groups:
                    group["lr"] = recipe.learning_rate * min(step / _WARM_UP, 1 - self._done())
                optimizer.zero_grad()
                losses = (self._loss(vectors, targets) for vectors, targets in batches)
                torch.autograd.backward([loss / recipe.batch for loss in losses])
                torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
                optimizer.step()
                self._seen += len(batches[0][1])
                if (done := self._done()) == 1 or (done >= due_share and self._seen >= due_tokens):
                    self._check(outcome)
                    due_share, due_tokens = done + 1 / _CHECKS, self._seen + apart
                report(done, self._epochs, outcome.checks)
                if done == 1:
                    break
        except KeyboardInterrupt:
            if not self._seen:
                raise
            outcome.interrupted = True
            self._check(outcome)
        if min(check.perplexity for check in outcome.checks) > 10 * len(self._shares):  # far worse than guessing
            raise LunaError("training diverged, so no model was stored. Lower --learning-rate.")
        outcome.epochs = self._epochs

    def _optimizer(self) -> torch.optim.Optimizer:
        """Weight decay forgets over two epochs. In a small corpus, that would be faster than a core can learn."""
        network, recipe = self._network, self._recipe
        decay = recipe.batch / (2 * recipe.learning_rate * self._tokens)
        others = [one for one in network.parameters() if one is not network.embedding]
        groups = [
            {"params": [network.embedding], "weight_decay": min(decay, 0.4)},
            {"params": [one for one in others if one.dim() > 1], "weight_decay": min(decay, 0.1)},
            {"params": [one for one in others if one.dim() == 1], "weight_decay": 0},
        ]
        return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

    @property
    def _epochs(self) -> float:
        return self._seen / self._tokens

    def _done(self) -> float:
        return self._recipe.share_done(time.perf_counter() - self._started, self._epochs)

    def _batches(self, way: _Way) -> Iterator[tuple[Tensor, Ints]]:
        """Vectors, and the classes that they should predict."""
        while True:
            shuffled = way.learnt[self._random.permutation(len(way.learnt.starts))]
            groups = shuffled.groups(self._recipe.batch, self._chunk)
            for number in self._random.permutation(len(groups)):
                way.network.dropout = self._recipe.dropout * min(self._epochs / _DROPOUT_RISE, 1)
                for vectors, places in reading.read(way.network, way.ids, groups[number], self._chunk):
                    yield vectors, way.ids[places]

    def _loss(self, vectors: Tensor, targets: Ints) -> Tensor:
        """Cross-entropy. With many classes, the softmax is over these targets and a sample of the others."""
        network = self._network
        if len(self._shares) <= 2 * _DRAWN:
            return functional.cross_entropy(network.logits(vectors), reading.tensor(targets, network), reduction="sum")
        candidates = np.union1d(targets, self._cumulative.searchsorted(self._random.random(_DRAWN)))
        among, wanted = (reading.tensor(ids, network) for ids in (candidates, candidates.searchsorted(targets)))
        return functional.cross_entropy(network.logits(vectors, among) - self._chances[among], wanted, reduction="sum")

    def _check(self, outcome: Outcome) -> None:
        """Measure, and keep the weights if they are the best so far on what was set aside."""
        learnt, aside = self._perplexity(lambda way: way.sample), self._perplexity(lambda way: way.aside)
        if aside < min([math.inf, *(check.perplexity for check in outcome.checks)]):
            named = self._network.named_parameters()
            outcome.weights = {name: np.atleast_2d(one.detach().cpu().numpy().copy()) for name, one in named}
        outcome.checks.append(Check(self._epochs, time.perf_counter() - self._started, learnt, aside))

    @torch.no_grad()
    def _perplexity(self, text: Callable[[_Way], Stretches]) -> float:
        self._network.eval()
        logs = [
            some
            for way in self._ways
            for _, some in reading.log_probs(
                way.network, way.ids, way.ids, text(way).groups(4096, _CHUNK), _CHUNK, len(self._shares)
            )
        ]
        self._network.train()
        with np.errstate(over="ignore"):
            return float(np.nan_to_num(np.exp(-np.concatenate(logs).mean()), nan=math.inf, posinf=math.inf))
