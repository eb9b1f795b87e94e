"""Pretrained models, against the library that they come from. All but the last are tiny, and have random weights."""

import json
import math
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from luna_db import Corpus, LunaError

pytestmark = pytest.mark.usefixtures("torch")
WINDOW = 8


@pytest.fixture(scope="module")
def tokenizer():
    names = ["b", "<s>", "▁a", "</s>", "▁b", "a", "▁", "<unk>"]
    tokenizer = Tokenizer(models.Unigram([(name, -1.0) for name in names], 7))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    return tokenizer


@pytest.fixture(scope="module", params=["gpt2", "llama"])
def saved(request, torch, tokenizer, tmp_path_factory):
    return save(request.param, tokenizer, tmp_path_factory.mktemp(request.param))


def save(kind, tokenizer, folder, vocabulary=10):
    """It has two more outputs than tokens, as models often have."""
    import transformers

    transformers.set_seed(0)
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2, "intermediate_size": 16}
    sizes |= {"vocab_size": vocabulary, "max_position_embeddings": WINDOW, "initializer_range": 0.3}
    config = transformers.AutoConfig.for_model(kind, **sizes, bos_token_id=1, eos_token_id=3)
    network = transformers.AutoModelForCausalLM.from_config(config).eval()
    network.save_pretrained(folder, max_shard_size="8KB" if kind == "llama" else "1MB")
    tokenizer.save(str(Path(folder) / "tokenizer.json"))
    return network, folder


def row_after(network, ids):
    import torch

    start = 0
    while len(ids) - start > WINDOW:
        start += WINDOW // 2
    return network(torch.tensor([ids[start:]])).logits[0, -1].softmax(0).detach().numpy().astype(float)


def test_a_long_document_is_scored_whole_by_a_sliding_window(saved, tokenizer):
    (network, folder), corpus = saved, Corpus.from_texts(["any"])
    texts = ["a b ab ba a a b bb a z b a b aab b a b a a", "b", "a b a b a b a", "a b a b a b a b"]
    expected = []
    for text in texts:
        ids = [1, *tokenizer.encode(text).ids, 3]
        expected.append([row_after(network, ids[:place])[ids[place]] for place in range(1, len(ids))])
    steps = corpus.score(texts, model=folder, as_document=True, explain=True).project("probability").fetchall()
    assert np.ravel(steps) == pytest.approx(np.hstack(expected), rel=1e-4)
    [row] = corpus.evaluate(texts=texts[1:], model=folder).fetchall()
    assert row[5] == pytest.approx(
        -np.log2(np.hstack(expected[1:])).sum() / sum(len(text) + 1 for text in texts[1:]), rel=1e-5
    )
    assert corpus.score(texts[0], model=folder).fetchall()[0][1:4] == (
        pytest.approx(np.log10(expected[0][:-1]).sum(), rel=1e-5),
        len(expected[0]) - 1,
        1,
    )


def test_rows_are_the_librarys_and_texts_are_drawn_from_them_past_the_window(saved, tokenizer):
    (network, folder), corpus = saved, Corpus.from_texts(["any"])
    found = {token: p for token, _, p in corpus.next("a b", top=0, model=folder).fetchall()}
    expected = row_after(network, [1, 2, 4])
    assert sum(found.values()) == pytest.approx(1, abs=1e-5)
    assert (found["▁a"], found[None], found["⟨unknown⟩"]) == pytest.approx(
        (expected[2], expected[3], expected[7:].sum()), rel=1e-4
    )

    order = [3, *sorted({0, 1, 2, 4, 5, 6}, key=tokenizer.id_to_token)]
    texts = []
    for uniforms in np.random.default_rng(7).random((20, 20)):
        ids = [1, 2]
        for uniform in uniforms:
            totals = row_after(network, ids)[order].cumsum()
            if (drawn := order[totals.searchsorted(uniform * totals[-1], "right")]) == 3:
                break
            ids.append(drawn)
        texts.append(tokenizer.decode(ids[1:]))
    assert [row[0] for row in corpus.sample(prompt="a", n=20, length=20, seed=7, model=folder).fetchall()] == texts
    assert max(map(len, texts)) > 2 * WINDOW


def test_it_mixes_with_counts_in_its_own_tokens(saved):
    corpus = Corpus.from_texts(["a a ab", "a b"], unit=saved[1] / "tokenizer.json")
    alone = [corpus.score("a", model=one).fetchall()[0][1] for one in (saved[1], "kneser-ney")]
    mixed = corpus.score("a", model=f"{saved[1]}+kneser-ney").fetchall()[0][1]
    assert mixed == pytest.approx(math.log10((10 ** alone[0] + 10 ** alone[1]) / 2))


def edit_config(**changes):
    config = Path("m/config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))


def test_code_that_comes_with_a_model_is_never_run(saved):
    corpus = Corpus.from_texts(["any"])
    shutil.copytree(saved[1], "m")
    Path("m/own.py").write_text("open('ran', 'w')\nclass Own: pass")
    edit_config(
        auto_map={"AutoModelForCausalLM": "own.Own", "AutoConfig": "own.Own"}, _attn_implementation="own/kernel"
    )
    assert corpus.next(model="m").fetchall() == corpus.next(model=saved[1]).fetchall()
    edit_config(model_type="own")
    with pytest.raises(LunaError, match="code of its own"):
        corpus.next(model="m")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: Path("m/model.safetensors").rename("m/pytorch_model.bin"), "other kinds of weights can run code"),
        (lambda: os.truncate("m/model.safetensors", 3000), "are damaged"),
        (lambda: Path("m/config.json").unlink(), "no config.json"),
        (lambda: Path("m/config.json").write_text("{"), "cannot be read"),
        (lambda: Path("m/tokenizer.json").write_text("{}"), "not a tokenizer.json"),
        (lambda: edit_config(n_layer=3), "do not fit"),
        (lambda: edit_config(vocab_size=12), "do not fit"),
        (lambda: edit_config(eos_token_id=None), "no eos_token_id"),
        (lambda: edit_config(model_type="t5"), "predicts each token from those before"),
    ],
)
def test_a_folder_that_does_not_fit_is_one_line_of_error(tokenizer, damage, message, luna, stories_file):
    save("gpt2", tokenizer, "m")
    damage()
    assert message in luna("next", stories_file, "--model", "m").error


@pytest.mark.parametrize(
    ("kind", "vocabulary", "message"), [("bert", 10, "predicts each token"), ("gpt2", 6, "does not fit")]
)
def test_an_encoder_or_another_models_tokeniser_is_refused(tokenizer, kind, vocabulary, message):
    save(kind, tokenizer, "m", vocabulary)
    with pytest.raises(LunaError, match=message):
        Corpus.from_texts(["any"]).next(model="m")


@pytest.mark.skipif(not os.environ.get("LUNA_REQUIRE_ALL"), reason="it downloads 350 MB")
def test_distilgpt2_gives_the_librarys_figures(stories):
    found = stories.score(
        ["The cat sat down.", "The down sat cat."], model="hf:distilbert/distilgpt2", as_document=True
    )
    assert [row[1:3] for row in found.fetchall()] == [
        (pytest.approx(-14.5513, abs=1e-3), 6),
        (pytest.approx(-19.942, abs=1e-3), 6),
    ]
