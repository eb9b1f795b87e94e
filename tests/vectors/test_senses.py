"""A vector for each occurrence: from ELMo, and from a pretrained encoder against the library that it comes from."""

import os
import random
from pathlib import Path

import made_up
import numpy as np
import pytest
import vector_oracle as oracle
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from luna_db import Corpus, LunaError

pytestmark = pytest.mark.usefixtures("torch")
SENSES, LINES = zip(*made_up.senses(0, 600), strict=True)


@pytest.fixture(scope="module")
def corpus(torch, tmp_path_factory):
    with Corpus.from_texts(LINES, path=tmp_path_factory.mktemp("elmo") / "c.duckdb") as corpus:
        corpus.train("elmo", epochs=6)
        yield corpus


def test_the_nearest_lines_have_the_sense_of_the_query(corpus):
    for sense, sentence in made_up.senses(1, 20):
        rows = corpus.similar("bank", in_=sentence, model="elmo", top=10).fetchall()
        assert [SENSES[doc_id - 1] for doc_id, *_ in rows].count(sense) >= 9


@pytest.mark.parametrize("shape", ["{} at the bank", "bank and {}"])
@pytest.mark.parametrize(("sense", "words"), [("river", "ducks swam"), ("money", "clerks paid")])
def test_either_side_alone_tells_the_sense(corpus, shape, sense, words):
    rows = corpus.similar("bank", in_=shape.format(words), model="elmo", top=10).fetchall()
    assert [SENSES[doc_id - 1] for doc_id, *_ in rows].count(sense) >= 9


def test_the_lines_are_those_of_find_and_a_line_is_nearest_to_itself(corpus, luna):
    options = {"top": 0, "width": 12, "where": "doc_id < 50"}
    rows = corpus.similar("the bank", in_=LINES[6], model="elmo", **options).fetchall()
    assert sorted(row[:4] for row in rows) == corpus.find("the bank", **options).fetchall()
    assert (rows[0][0], rows[0][4]) == (7, pytest.approx(1, abs=1e-5)) and rows == sorted(rows, key=lambda row: -row[4])
    printed = luna("similar", corpus.path, "bank", "--in", f"{LINES[6]} bank", "--model", "elmo", "--top", 1)
    assert printed.out.split()[:2] == ["doc_id", "similarity"] and "the first was taken" in printed.err
    absent = luna("similar", corpus.path, "zzz", "--in", "a zzz", "--model", "elmo", "--format=json")
    assert absent.rows == [] and "was not found" in absent.err


def test_both_directions_learn():
    """The two middle letters settle each other, so the best perplexity is known."""
    draw = random.Random(0)
    corpus = Corpus.from_texts(f"a {draw.choice(['b x', 'c y'])} z" for _ in range(500))
    # Either way round, a line holds one bit in five predictions.
    assert corpus.train("elmo", epochs=8, width=16).best.perplexity == pytest.approx(2 ** (1 / 5), abs=0.03)


WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", "b", "bank", "##s", "c"]


@pytest.fixture(scope="module")
def bert(torch, tmp_path_factory):
    import transformers

    tokenizer = Tokenizer(models.WordPiece({word: number for number, word in enumerate(WORDS)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    transformers.set_seed(0)
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2, "intermediate_size": 16}
    config = transformers.BertConfig(**sizes, vocab_size=len(WORDS), max_position_embeddings=10, initializer_range=0.5)
    network = transformers.BertForMaskedLM(config).eval()
    network.save_pretrained(folder := tmp_path_factory.mktemp("bert"))
    tokenizer.save(str(folder / "tokenizer.json"))

    def states(pieces):
        with torch.no_grad():
            return network.bert(torch.tensor([[2, *map(WORDS.index, pieces.split()), 3]]))[0][0].numpy()

    return folder, states


def test_search_compares_the_means_of_an_encoders_states(bert):
    folder, states = bert
    corpus = Corpus.from_texts(["a b", "c banks a b", "a b c a b c bank a"])
    vectors = [states("a b"), states("c bank ##s a b"), np.vstack([states("a b c a b c"), states("bank a")])]
    for query in ("b c", "a"):
        expected = {
            at: oracle.unit(one.mean(0)) @ oracle.unit(states(query).mean(0)) for at, one in enumerate(vectors, 1)
        }
        assert [row[0] for row in corpus.search(query, model=folder, where="doc_id = 2").fetchall()] == [2]
        assert {row[0]: row[1] for row in corpus.search(query, model=folder).fetchall()} == pytest.approx(
            expected, abs=1e-5
        )
    with pytest.raises(LunaError, match="reads whole texts"):
        corpus.search("a", model=folder, weighting="count")


def test_a_model_that_pools_by_its_first_token_is_read_that_way(bert, save):
    folder, states = bert
    for file in folder.iterdir():
        save(f"own/{file.name}", file.read_bytes())
    save("own/1_Pooling/config.json", '{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}')
    [(_, score, _)] = Corpus.from_texts(["a b"]).search("c", model="own").fetchall()
    assert score == pytest.approx(oracle.unit(states("a b")[0]) @ oracle.unit(states("c")[0]), abs=1e-5)


def test_an_occurrence_is_the_mean_of_its_pieces(bert):
    folder, states = bert
    corpus = Corpus.from_texts(["banks a", "a b c a b c c banks"])
    query = oracle.unit(states("b bank ##s c")[2:4].mean(0))
    expected = {1: states("bank ##s a")[1:3].mean(0), 2: states("c bank ##s")[2:4].mean(0)}
    rows = corpus.similar("banks", in_="b banks c", model=str(folder)).fetchall()
    assert {row[0]: row[4] for row in rows} == pytest.approx(
        {at: oracle.unit(one) @ query for at, one in expected.items()}, abs=1e-5
    )


def test_a_causal_model_or_a_pickle_is_no_encoder(bert, save):
    corpus = Corpus.from_texts(["a b"])
    with pytest.raises(LunaError, match="is not an encoder"):
        corpus.search("a", model=Path(save("gpt/config.json", '{"model_type": "gpt2"}')).parent)
    for name in ("config.json", "tokenizer.json"):
        save(f"pickled/{name}", (bert[0] / name).read_bytes())
    with pytest.raises(LunaError, match="can run code"):
        corpus.search("a", model=Path(save("pickled/pytorch_model.bin", b"")).parent)


@pytest.mark.skipif(not os.environ.get("LUNA_REQUIRE_ALL"), reason="it downloads 360 MB")
def test_real_encoders_know_two_banks_and_a_kitten():
    texts = ["The bank refused her a loan.", "Reeds grew along the bank of the stream.", "The cat was asleep."]
    corpus, model = Corpus.from_texts(texts), "hf:distilbert/distilbert-base-uncased"
    for sentence, order in [("They sat on the bank of the river", [2, 1]), ("I keep my money in the bank", [1, 2])]:
        assert [row[0] for row in corpus.similar("bank", in_=sentence, model=model).fetchall()] == order
    assert corpus.search("a sleeping kitten", model="hf:sentence-transformers/all-MiniLM-L6-v2").fetchall()[0][0] == 3
