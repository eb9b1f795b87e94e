"""A pretrained causal model, from the Hugging Face hub or a folder.

Only its settings, its tokenizer.json and its safetensors are read. Code and pickles that come with it are never run.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
import transformers
from torch import Tensor
from transformers.utils import logging

from luna_db.errors import LunaError
from luna_db.lm.folding import Folding
from luna_db.lm.model import Pace
from luna_db.lm.neural.model import Layout, NeuralModel, device_named
from luna_db.rule import Rule
from luna_db.settings import Settings
from luna_db.store.session import Session
from luna_db.tokens.subwords import fetched, read_rule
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
    """With no folder, `name` is hf: and a name on the hub."""

    def file(part: str) -> Path | None:
        return fetched(name, part) if folder is None else folder / part if (folder / part).is_file() else None

    if not (settings := file("config.json")):
        raise LunaError(f"{name} has no config.json, so it is not a pretrained model. {_REMEDY}")
    with _quietly():
        config = _config(name, settings)
        if not ((tokenizer := file("tokenizer.json")) and _has_weights(file)):
            raise LunaError(
                f"{name} needs a tokenizer.json and a model.safetensors; other kinds of weights can run code. "
                "Save the model and its tokeniser again with save_pretrained."
            )
        rule = read_rule(tokenizer, name)
        reader, classes = _reader(name, settings.parent, config)
    tokens, layout = _layout(name, config.get_text_config(), rule, classes)
    return NeuralModel(name, ListedVocabulary(session.sibling(Settings(name, rule=rule)), tokens), reader, layout)


@contextmanager
def _quietly() -> Iterator[None]:
    """What the library would log, we raise."""
    usual = logging.get_verbosity()
    logging.set_verbosity(logging.CRITICAL)
    hook = logging.set_tqdm_hook(lambda _, values, named: logging.EmptyTqdm(*values, **named))
    try:
        yield
    finally:
        logging.set_verbosity(usual)
        logging.set_tqdm_hook(hook)


def _has_weights(file: Callable[[str], Path | None]) -> bool:
    if file("model.safetensors"):
        return True
    index = file("model.safetensors.index.json")
    try:
        shards = set(json.loads(index.read_bytes())["weight_map"].values()) if index else ()
    except (ValueError, LookupError, TypeError, AttributeError):
        return False
    return bool(shards) and all(re.fullmatch(r"[\w.-]+\.safetensors", str(shard)) and file(shard) for shard in shards)


def _config(name: str, path: Path) -> Any:
    try:
        # The keys that are left out can name code to fetch, or other weights to read.
        settings = json.loads(path.read_bytes(), object_hook=_inert)
        if (kind := settings.pop("model_type", None)) not in transformers.CONFIG_MAPPING:
            raise LunaError(f"{name} is of a kind, {kind}, that needs code of its own, which is never run. {_REMEDY}")
        if "quantization_config" in settings or path.with_name("adapter_config.json").exists():
            raise LunaError(f"{name} is quantised, or an adapter. Give the whole model, in floating point.")
        config = transformers.AutoConfig.for_model(kind, **settings)
    except LunaError:
        raise
    except Exception as error:  # the library raises no narrower type
        raise LunaError(f"the config.json of {name} cannot be read ({_gist(error)}). Fetch it again.") from error
    if config.is_encoder_decoder or type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        raise _not_causal(name)
    return config


def _inert(settings: dict[str, Any]) -> dict[str, Any]:
    live = ("auto_map", "transformers_weights", "custom_pipelines")
    return {
        key: value for key, value in settings.items() if not (key[:1] == "_" or "_implementation" in key or key in live)
    }


def _reader(name: str, folder: Path, config: Any) -> tuple[Pretrained, int]:
    """Also gives the number of its outputs."""
    unfit = f"the weights of {name} do not fit its config.json"
    try:
        network, found = transformers.AutoModelForCausalLM.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            local_files_only=True,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
    except Exception as error:  # the library raises no narrower type
        raise LunaError(f"{unfit}, or are damaged ({_gist(error)}). Fetch the model again.") from error
    # The library fills these at random.
    if wrong := sorted([*found["missing_keys"], *(key for key, *_ in found["mismatched_keys"])]):
        raise LunaError(f"{unfit}: {wrong[0]} is missing, or has another shape. {_REMEDY}")
    if (output := network.get_output_embeddings()) is not None:
        output.weight.data = output.weight.data.T.contiguous().T  # one token's product reads columns faster
    reader = Pretrained(network.eval().to(device_named(None)))
    # An encoder such as BERT loads too, but lets a token see the one after it.
    with torch.inference_mode():
        result = network(input_ids=torch.tensor([[0, 1], [0, 2]], device=reader.device), use_cache=True)
    first, second = result.logits[:, 0]
    if not torch.allclose(first, second, atol=1e-3) or getattr(result, "cache", None) is None:
        raise _not_causal(name)
    return reader, result.logits.shape[-1]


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


def _not_causal(name: str) -> LunaError:
    return LunaError(f"{name} is not a transformer that predicts each token from those before it. {_REMEDY}")


def _gist(error: Exception) -> str:
    return " ".join(str(error).split())[:200]
