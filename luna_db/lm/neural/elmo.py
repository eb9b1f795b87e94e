"""A vector for each occurrence of a word, from a language model that reads each way."""

import numpy as np
import torch

from luna_db.arrays import Ints, Runs, alike_in_length
from luna_db.lm.neural import reading
from luna_db.lm.neural.model import NeuralModel, on_cores
from luna_db.lm.neural.networks import Network


class Elmo:
    """An `Encoder`. Each network reads up to the far end of the match, and the vector is their two states."""

    def __init__(self, model: NeuralModel) -> None:
        assert isinstance(model.reader, Network) and model.reader.twin
        self._model, self._ahead, self._behind = model, model.reader, model.reader.twin

    def of_matches(self, lefts: list[str], matches: list[str], rights: list[str]) -> Ints:
        runs = self._model.vocabulary.runs
        before = runs([left + match for left, match in zip(lefts, matches, strict=True)])
        after = runs([match + right for match, right in zip(matches, rights, strict=True)])
        backward = Runs(after.ids[::-1], after.offsets[-1] - after.offsets[::-1])
        with on_cores(self._model.vocabulary.session.threads), torch.inference_mode():
            return np.hstack([self._states(self._ahead, before), self._states(self._behind, backward)[::-1]])

    def _states(self, network: Network, texts: Runs) -> Ints:
        found = [
            (which, self._state(network, texts.matrix(which, n))) for which, n in alike_in_length(texts.lengths, 4096)
        ]
        order, states = (np.concatenate(parts) for parts in zip(*found, strict=True))
        return np.asarray(states[order.argsort()])

    def _state(self, network: Network, ids: Ints) -> Ints:
        classes = np.pad(self._model.folding.classes[ids], ((0, 0), (1, 0)))
        _, memory = network.read(reading.tensor(classes, network), None, 1)
        hidden, _ = memory.chunk(2, 1)
        return hidden.flatten(1).cpu().numpy()
