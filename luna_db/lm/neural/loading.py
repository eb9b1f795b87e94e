"""Load a pretrained model, from the Hugging Face hub or a folder.

Only its settings, its tokenizer.json and its safetensors are read. Code and pickles that come with it are never run.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils import logging

from luna_db.errors import LunaError
from luna_db.lm.neural.model import device_named
from luna_db.rule import Rule
from luna_db.tokens.subwords import fetched, read_rule


@dataclass
class Source:
    """With no folder, `name` is hf: and a name on the hub. `remedy` says what kind of model is wanted."""

    name: str
    folder: Path | None
    remedy: str

    def file(self, part: str) -> Path | None:
        if self.folder is None:
            return fetched(self.name, part)
        return self.folder / part if (self.folder / part).is_file() else None

    def refusal(self, cause: str) -> LunaError:
        return LunaError(f"{cause}. {self.remedy}")

    @cached_property
    def _settings(self) -> Path:
        if not (path := self.file("config.json")):
            raise self.refusal(f"{self.name} has no config.json, so it is not a pretrained model")
        return path

    @cached_property
    def config(self) -> Any:
        name, path = self.name, self._settings
        try:
            # The keys that are left out can name code to fetch, or other weights to read.
            settings = json.loads(path.read_bytes(), object_hook=_inert)
            if (kind := settings.pop("model_type", None)) not in transformers.CONFIG_MAPPING:
                raise self.refusal(f"{name} is of a kind, {kind}, that needs code of its own, which is never run")
            if "quantization_config" in settings or path.with_name("adapter_config.json").exists():
                raise LunaError(f"{name} is quantised, or an adapter. Give the whole model, in floating point.")
            with quietly():
                return transformers.AutoConfig.for_model(kind, **settings)
        except LunaError:
            raise
        except Exception as error:  # the library raises no narrower type
            raise LunaError(f"the config.json of {name} cannot be read ({_gist(error)}). Fetch it again.") from error

    def load(self, kind: Any, unused: tuple[str, ...] = ()) -> tuple[Any, Rule]:
        """The network, as one of the library's `Auto` classes makes it, and its tokeniser.

        Weights whose names start with one of `unused` may be missing.
        """
        config, unfit = self.config, f"the weights of {self.name} do not fit its config.json"
        if not ((tokenizer := self.file("tokenizer.json")) and self._has_weights()):
            raise LunaError(
                f"{self.name} needs a tokenizer.json and a model.safetensors; other kinds of weights can run code. "
                "Save the model and its tokeniser again with save_pretrained."
            )
        rule = read_rule(tokenizer, self.name)
        try:
            with quietly():
                network, found = kind.from_pretrained(
                    self._settings.parent,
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
        wrong = sorted([*found["missing_keys"], *(key for key, *_ in found["mismatched_keys"])])
        if wrong := [key for key in wrong if not key.startswith(unused)]:
            raise self.refusal(f"{unfit}: {wrong[0]} is missing, or has another shape")
        return network.eval().to(device_named(None)), rule

    def _has_weights(self) -> bool:
        if self.file("model.safetensors"):
            return True
        index = self.file("model.safetensors.index.json")
        try:
            shards = set(json.loads(index.read_bytes())["weight_map"].values()) if index else ()
        except (ValueError, LookupError, TypeError, AttributeError):
            return False
        return bool(shards) and all(
            re.fullmatch(r"[\w.-]+\.safetensors", str(one)) and self.file(one) for one in shards
        )


@contextmanager
def quietly() -> Iterator[None]:
    """What the library would log, we raise."""
    usual = logging.get_verbosity()
    logging.set_verbosity(logging.CRITICAL)
    hook = logging.set_tqdm_hook(lambda _, values, named: logging.EmptyTqdm(*values, **named))
    try:
        yield
    finally:
        logging.set_verbosity(usual)
        logging.set_tqdm_hook(hook)


def _inert(settings: dict[str, Any]) -> dict[str, Any]:
    live = ("auto_map", "transformers_weights", "custom_pipelines")
    return {
        key: value for key, value in settings.items() if not (key[:1] == "_" or "_implementation" in key or key in live)
    }


def _gist(error: Exception) -> str:
    return " ".join(str(error).split())[:200]
