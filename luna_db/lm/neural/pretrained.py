"""A pretrained causal model, as a `LanguageModel`."""

import json
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
import transformers
from torch import Tensor

from luna_db.errors import LunaError
from luna_db.lm.folding import Folding
from luna_db.lm.model import Pace
from luna_db.lm.neural.loading import Source, quietly
from luna_db.lm.neural.model import Layout, NeuralModel
from luna_db.rule import Rule
from luna_db.settings import Settings
from luna_db.store.session import Session
from luna_db.tokens.vocabulary import ListedVocabulary

# Attention costs the square of the window, so a model that could look further is held to this.
MOST_WINDOW = 4096
_REMEDY = "Give a causal language model, such as hf:openai-community/gpt2."


class Pretrained:
    """A `Reader`. Its vectors are the logits already, and its memory is the cache of keys and values."""

    def __init__(self, network: Any) -> None:
        self._network, self.device = network, network.device
        self._can_skip = "logits_to_keep" in signature(network.forward).parameters

    def read(self, ids: Tensor, memory: Any, last: int) -> tuple[Tensor, Any]:
        fewer = {"logits_to_keep": last} if self._can_skip else {}
        result = self._network(input_ids=ids, cache=memory, use_cache=True, **fewer)
        return result.logits[:, -last:], result.cache

    def logits(self, vectors: Tensor) -> Tensor:
        return vectors

    def select(self, memory: Any, lanes: Tensor) -> Any:
        memory.reorder_cache(lanes)
        return memory


def load(name: str, folder: Path | None, session: Session) -> NeuralModel:
    source = Source(name, folder, _REMEDY)
    not_causal = source.refusal(f"{name} is not a transformer that predicts each token from those before it")
    if source.config.is_encoder_decoder or type(source.config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        raise not_causal
    network, rule = source.load(transformers.AutoModelForCausalLM)
    if (output := network.get_output_embeddings()) is not None:
        output.weight.data = output.weight.data.T.contiguous().T  # one token's product reads columns faster
    # An encoder such as BERT loads too, but lets a token see the one after it.
    with torch.inference_mode(), quietly():
        result = network(input_ids=torch.tensor([[0, 1], [0, 2]], device=network.device), use_cache=True)
    first, second = result.logits[:, 0]
    if not torch.allclose(first, second, atol=1e-3) or getattr(result, "cache", None) is None:
        raise not_causal
    tokens, layout = _layout(name, source.config.get_text_config(), rule, result.logits.shape[-1])
    vocabulary = ListedVocabulary(session.sibling(Settings(name, rule=rule)), tokens)
    return NeuralModel(name, vocabulary, Pretrained(network), layout)


def _layout(name: str, config: Any, rule: Rule, classes: int) -> tuple[pa.Array, Layout]:
    numbers: dict[str, int] = rule.model.get_vocab()
    ends: Any = getattr(config, "eos_token_id", None)
    end = np.ravel(ends)[0]
    start = end if getattr(config, "bos_token_id", None) is None else config.bos_token_id
    if end is None or not 0 <= min(start, end) <= max(start, end, *numbers.values()) < classes:
        raise LunaError(f"the tokeniser of {name} does not fit its weights, or it names no eos_token_id. {_REMEDY}")
    pieces = json.loads(rule.subwords)["model"]
    unknown = numbers.get(pieces.get("unk_token"), end if pieces.get("unk_id") is None else pieces["unk_id"])
    tokens = sorted(token for token, number in numbers.items() if number not in (end, unknown))
    ids = np.array([end, *map(numbers.get, tokens), unknown])
    folding = Folding(ids)
    if unknown == end:  # it can spell anything
        folding.shares[[0, -1]] = 1, 0
    window = min(getattr(config, "max_position_embeddings", None) or MOST_WINDOW, MOST_WINDOW)
    pace = Pace(20_000, lanes=16)
    return pa.array(tokens, pa.string()), Layout(classes, folding, start, pace, tokens=512, chunk=256, window=window)
