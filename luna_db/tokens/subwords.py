"""A model's own subword tokeniser. Its tokens are spelled as in its vocabulary, such as Ġthe."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from luna_db.arrays import Ints, offsets_of
from luna_db.errors import LunaError, require_choice
from luna_db.extras import require_extra
from luna_db.rule import UNITS, Rule
from luna_db.store.session import Session
from luna_db.store.workspace import user_path

if TYPE_CHECKING:
    from luna_db.tokens.encoding import Encoded

# An encoding takes a hundred times the size of its text.
_BATCH_BYTES = 250_000


def rule_for(unit: str | os.PathLike[str]) -> tuple[str, Rule]:
    """What `--unit` names, and what to call it."""
    unit = os.fspath(unit) if isinstance(unit, os.PathLike) else str(unit)
    if not (unit.startswith("hf:") or unit.lower().endswith(".json")):
        require_choice("--unit", unit, (*UNITS, "hf:NAME", "FILE.json"))
        return unit, Rule.of(unit)
    require_extra("full", f"--unit {unit}", "tokenizers", "huggingface_hub")
    if not unit.startswith("hf:"):
        return user_path(unit).name, read_rule(user_path(unit), unit)
    if not (path := fetched(unit, "tokenizer.json")):
        raise LunaError(f"{unit} has no tokenizer.json. Choose a model that has, or give the path of one.")
    return unit, read_rule(path, unit)


def read_rule(path: Path, name: str) -> Rule:
    content = path.read_bytes()
    try:
        (rule := Rule(subwords=content.decode("utf-8-sig"))).model.encode("a")
    except Exception as error:  # the library raises no narrower type
        raise LunaError(f"{name} is not a tokenizer.json ({error}). Give the one that comes with the model.") from error
    return rule


def fetched(name: str, file: str) -> Path | None:
    """A file of hf:NAME, if it has that one. Nothing else in the package reaches the network."""
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name.removeprefix("hf:"), file))
    except errors.RemoteEntryNotFoundError:
        return None
    except Exception as error:  # from the hub, the network or the name
        if getattr(getattr(error.__cause__, "response", None), "status_code", None) == 404:
            return None  # a mirror of the hub says no more than this of a file that is not there
        raise LunaError(
            f"{name} could not be fetched ({str(error).strip().splitlines()[0][:200]}). "
            "Check the name, or give the path of a copy."
        ) from error


class SubwordTokenizer:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._rule = session.settings.rule

    def split(self, texts: list[str]) -> list[list[str]]:
        query = "SELECT tokenize(unnest(?::VARCHAR[]))"
        return [tokens for (tokens,) in self._session.rows(query, [texts])]

    def _plain(self, texts: list[str]) -> list[str]:
        if not self._session.settings.lowercase:
            return texts
        return [text for (text,) in self._session.rows("SELECT _luna_plain(unnest(?::VARCHAR[]), false)", [texts])]

    def encode(self, texts: Any) -> Encoded:
        import pyarrow as pa

        from luna_db.tokens.encoding import Encoded

        model, step = self._rule.model, max(len(texts) * _BATCH_BYTES // max(texts.nbytes, 1), 1)
        codes, lengths = [np.zeros(0, np.int32)], [0]
        for start in range(0, len(texts), step):
            some = self._plain(texts[start : start + step].to_pylist())
            found = [one.ids for one in model.encode_batch_fast(some, add_special_tokens=False)]
            codes.append(np.fromiter(chain.from_iterable(found), np.int32))
            lengths += map(len, found)
        coded = pa.array(np.concatenate(codes)).dictionary_encode()
        tokens = pa.array(map(model.id_to_token, coded.dictionary.to_pylist()), pa.string())
        return Encoded(tokens, coded.indices.to_numpy(), np.cumsum(lengths))

    def places(
        self, texts: list[str], types: Sequence[str], codes: Ints, firsts: Ints, lasts: Ints
    ) -> tuple[Ints, Ints]:
        before = offsets_of(texts)
        found = self._rule.model.encode_batch(self._plain(texts), add_special_tokens=False)
        spans = [np.array(one.offsets, np.int64).reshape(-1, 2) + at for one, at in zip(found, before, strict=False)]
        starts, stops = np.concatenate([np.zeros((0, 2), np.int64), *spans]).T
        return starts[firsts], stops[lasts]

    def join(self, tokens: Sequence[str], prompt: str = "", prompt_tokens: Sequence[str] = ()) -> str:
        opening, whole = (self._decoded([*prompt_tokens, *rest]) for rest in ((), tokens))
        return prompt + whole[len(opening) :]

    def _decoded(self, tokens: list[str]) -> str:
        decoder = self._rule.model.decoder
        return str(decoder.decode(tokens)) if decoder else " ".join(tokens)

    def spell(self, tokens: Any) -> Any:
        import pyarrow as pa

        return pa.array([self._decoded([token]).encode() for token in tokens.to_pylist()], pa.binary())
