"""A model's own tokeniser as the unit. The library that it comes from gives the expected tokens."""

import math
from pathlib import Path

import duckdb
import oracle
import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from luna_db import Corpus, LunaError


@pytest.fixture(scope="module")
def model(story_texts):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(story_texts, trainers.BpeTrainer(vocab_size=500, initial_alphabet=alphabet))
    return tokenizer


@pytest.fixture
def corpus(model, story_texts):
    model.save("tokenizer.json")
    with Corpus.from_texts(story_texts[:30], path="c.duckdb", unit="tokenizer.json", order=3) as corpus:
        Path("tokenizer.json").unlink()
        yield corpus


def test_the_file_keeps_its_tokeniser_for_every_later_question(corpus, model, story_texts, ngram_table):
    corpus.add(texts=[*story_texts[30:], "달 é"])
    documents = [model.encode(text).tokens for text in [*story_texts, "달 é"]]
    assert ngram_table(corpus, 3) == oracle.ngrams(documents, 3)
    for phrase in (" Lily", "Once upon a time, there was", "달"):
        tokens = model.encode(phrase).tokens
        count = sum(len(oracle.occurrences(document, tokens)) for document in documents)
        assert corpus.count(phrase).fetchall()[0][1] == count > 0
        assert corpus.sql("SELECT count FROM phrase_count(?)", [phrase]).fetchall() == [(count,)]
        assert [row[2] for row in corpus.find(phrase, top=0).fetchall()] == [phrase] * count
        assert corpus.next(phrase, top=0).fetchall() == oracle.ranked(oracle.followers(documents, tokens))
    assert not {"Ġthe", "ĠThe", "."} & {
        row[0] for row in corpus.top(stop_words=["the"], no_punctuation=True).fetchall()
    }


def test_a_hint_says_that_a_word_has_a_space_before_it(corpus, story_texts):
    times = sum(text.count(" Lily") for text in story_texts[:30])
    hint = f'a subword holds the space before it, and "␣Lily" occurs {times} times.'
    assert corpus.hints(corpus.count("Lily")) == [hint]
    assert corpus.hints(corpus.count(" Lily")) == []


def test_it_samples_text_and_measures_it(corpus, story_texts):
    [(text, *_)] = corpus.sample(prompt="Once upon", greedy=True, length=4).fetchall()
    assert text.startswith("Once upon a time")
    assert math.isfinite(corpus.evaluate(texts=story_texts[30:]).project("bits_per_byte").fetchall()[0][0])
    assert corpus.overlap(texts=story_texts[:1], exact=True).project("passage").fetchall() == [(story_texts[0],)]
    assert corpus.search(story_texts[4], top=1).fetchall()[0][:2] == (5, 1)


def test_a_bare_client_reads_the_views_and_is_told_why_it_cannot_tokenise(corpus):
    with duckdb.connect("c.duckdb", read_only=True) as bare:
        assert bare.execute("FROM top_ngrams(2, top := 5)").fetchall() == corpus.top(order=2, top=5).fetchall()
        with pytest.raises(duckdb.InvalidInputException, match="subwords, which SQL cannot cut"):
            bare.execute("FROM next_tokens('Once')").fetchall()


def test_a_file_that_is_no_tokeniser_is_an_error(save):
    with pytest.raises(LunaError, match="not a tokenizer"):
        Corpus.from_texts("a", unit=save("config.json", "{}"))


def test_tinystories_in_the_subwords_of_gpt2(corpora):
    corpus = Corpus.build(None, corpora / "tinystories.txt", unit="hf:openai-community/gpt2", order=2)
    assert corpus.info().project("tokens, types").fetchall() == [(345_205, 5_340)]
