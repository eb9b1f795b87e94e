"""A pretrained encoder, such as BERT or a sentence transformer: a vector for a text, or for a word in one."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer

from luna_db.arrays import Ints
from luna_db.lm.neural.loading import Source, quietly
from luna_db.lm.neural.model import on_cores

# The most tokens of a window, and of the windows that are read together.
_WINDOW, _TOKENS = 512, 2048
_REMEDY = "Give an encoder, such as hf:sentence-transformers/all-MiniLM-L6-v2."


class PretrainedEncoder:
    """An `Encoder` and a `TextEncoder`. A long text is read in windows, and each counts by its tokens."""

    def __init__(self, name: str, folder: Path | None, threads: int) -> None:
        source, self._threads = Source(name, folder, _REMEDY), threads
        config = source.config
        if config.is_encoder_decoder or type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING:
            raise source.refusal(f"{name} is not an encoder, which lets each token see the whole text")
        self._network, rule = source.load(transformers.AutoModel, unused=("pooler.",))
        self._tokenizer = Tokenizer.from_str(rule.subwords)
        if max(self._tokenizer.get_vocab().values()) >= config.vocab_size:
            raise source.refusal(f"the tokeniser of {name} does not fit its weights")
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        # RoBERTa and its kin spend two positions on padding.
        window = min(getattr(config, "max_position_embeddings", _WINDOW), _WINDOW + 2) - 2
        self._room = window - self._tokenizer.num_special_tokens_to_add(False)
        pooling = source.file("1_Pooling/config.json")
        self._by_first = bool(pooling and re.search(rb'cls_token":\s*true|mode":\s*"cls"', pooling.read_bytes()))

    def of_texts(self, texts: list[str]) -> Ints:
        """The mean of the last layer, or its first token's if the model was trained that way."""

        def weights(_: int, window: Any) -> Ints:
            return np.eye(1, len(window))[0] * len(window) if self._by_first else np.ones(len(window))

        return self._sums(texts, weights)

    def of_matches(self, lefts: list[str], matches: list[str], rights: list[str]) -> Ints:
        """The mean of the last layer, over the tokens that the match is in."""

        def weights(text: int, window: Any) -> Ints:
            starts, stops = np.array(window.offsets).T
            return np.asarray((stops > len(lefts[text])) & (starts < len(lefts[text]) + len(matches[text])))

        return self._sums(list(map("".join, zip(lefts, matches, rights, strict=True))), weights)

    def _sums(self, texts: list[str], weights: Any) -> Ints:
        windows = []
        for number, whole in enumerate(self._tokenizer.encode_batch(texts, add_special_tokens=False)):
            whole.truncate(self._room)
            whole = self._tokenizer.post_process(whole)
            windows += [(number, one.ids, weights(number, one)) for one in [whole, *whole.overflowing] if len(one)]
        windows.sort(key=lambda window: -len(window[1]))
        sums, done = np.zeros((len(texts), self._network.config.hidden_size), np.float32), 0
        with on_cores(self._threads), torch.inference_mode(), quietly():
            while done < len(windows):
                numbers, ids, shares = zip(
                    *windows[done : (done := done + _TOKENS // len(windows[done][1]))], strict=True
                )
                states = self._network(
                    input_ids=self._padded(ids, torch.long),
                    attention_mask=self._padded([[1] * len(one) for one in ids], torch.long),
                ).last_hidden_state
                np.add.at(
                    sums, list(numbers), (self._padded(shares, states.dtype)[:, None] @ states)[:, 0].cpu().numpy()
                )
        return sums

    def _padded(self, rows: Any, kind: torch.dtype) -> torch.Tensor:
        tensors = [torch.tensor(row, dtype=kind) for row in rows]
        return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True).to(self._network.device)
