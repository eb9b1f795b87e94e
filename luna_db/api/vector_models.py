"""What `--model` names where vectors or a classifier are wanted."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from duckdb import DuckDBPyRelation

from luna_db.api import hints
from luna_db.api.arguments import PathLike
from luna_db.api.choosing import name_of, not_trained, trained_network, wrong_kind
from luna_db.api.open_file import OpenFile
from luna_db.errors import LunaError
from luna_db.extras import require_extra
from luna_db.recipe import KINDS
from luna_db.settings import UNKNOWN
from luna_db.store import models
from luna_db.store.database import Database
from luna_db.store.outputs import is_database
from luna_db.store.workspace import user_path

if TYPE_CHECKING:
    from luna_db.lm.neural.encoder import PretrainedEncoder
    from luna_db.vectors.classifier import Classifier
    from luna_db.vectors.documents import DocumentVectors
    from luna_db.vectors.senses import Encoder
    from luna_db.vectors.words import WordVectors

# Every network has an embedding, but a classifier's is of no use on its own.
WITH_VECTORS = ("svd", *(kind for kind in KINDS if kind not in ("svd", "dan")))


def words(opened: OpenFile, named: PathLike | None) -> WordVectors:
    from luna_db.vectors.words import WordVectors

    if named is not None and _is_pretrained(opened, named):
        raise LunaError(f"{named} has a vector for a word only in a sentence, as in similar --in. Try --model svd.")
    name = _stored(opened, named, WITH_VECTORS, "has no word vectors")

    def load() -> WordVectors:
        with models.reading(opened.database, name) as stored:
            return WordVectors(stored, opened.counts.vocabulary)

    return opened.kept(("words", name), None, load)


def ids_of(vectors: WordVectors, typed: list[str]) -> list[int]:
    """Each word's id, unless it has no vector or is not one token."""
    runs = vectors.vocabulary.runs(typed)
    return [int(runs.ids[start]) if n == 1 else UNKNOWN for start, n in zip(runs.offsets, runs.lengths, strict=False)]


def documents(opened: OpenFile, named: PathLike, scheme: str) -> DocumentVectors:
    from luna_db.vectors.documents import DocumentVectors, Embedder, Encoded, MeanOfWords

    opened.settings.require_documents("search")
    pretrained, counts = _is_pretrained(opened, named), opened.counts
    if pretrained and scheme != "plain":
        raise LunaError(f"--weighting and --variant weigh words, and {named} reads whole texts. Leave them out.")

    def load() -> DocumentVectors:
        stream = counts.finder.stream
        embedder: Embedder = (
            Encoded(_pretrained(opened, named), stream)
            if pretrained
            else MeanOfWords(words(opened, named), counts.vocabulary, stream, scheme)
        )
        return DocumentVectors(embedder, opened.database)

    return opened.kept(("documents", name_of(named), scheme), _folder(named) if pretrained else None, load)


def encoder(opened: OpenFile, named: PathLike) -> Encoder:
    if _is_pretrained(opened, named):
        return _pretrained(opened, named)
    model = trained_network(
        opened, _stored(opened, named, ["elmo"], "cannot read a word in its sentence, as elmo does")
    )
    from luna_db.lm.neural.elmo import Elmo

    return Elmo(model)


@contextmanager
def classifier(opened: OpenFile, named: PathLike | None) -> Iterator[Classifier]:
    """One of this file's, or another database's."""
    from luna_db.vectors.classifier import Classifier

    if named is not None and not _is_stored(opened, named) and is_database(path := user_path(name_of(named))):
        other = OpenFile(Database.open(path, opened.resources), opened.resources)
        with closing(other), classifier(other, None) as theirs:
            yield theirs
        return
    name = _stored(opened, named, ["dan"], "is no classifier")

    def load() -> Classifier:
        with models.reading(opened.database, name) as stored:
            return Classifier(stored, opened.counts.vocabulary)

    yield opened.kept(("classifier", name), None, load)


def advised(opened: OpenFile, answer: DuckDBPyRelation, named: PathLike) -> DuckDBPyRelation:
    return opened.noted(answer, hints.stale(opened, [named] if isinstance(named, str) else []))


def _stored(opened: OpenFile, named: PathLike | None, kinds: Collection[str], lack: str) -> str:
    """With no name, the file's one model of those kinds, or the one that is named for the first of them."""
    stored, usual = dict(models.listed(opened.database, "model, kind")), next(iter(kinds))
    fitting = [name for name, kind in stored.items() if kind in kinds]
    if named is None and len(fitting) > 1 and usual not in fitting:
        raise LunaError(
            f"{opened.path or 'this corpus'} has several models that would serve: {', '.join(fitting)}. Add --model."
        )
    name = name_of(named) if named is not None else fitting[0] if len(fitting) == 1 else usual
    if name in fitting:
        return name
    if name in stored:
        raise wrong_kind(name, stored[name], lack)
    if fitting:
        raise LunaError(f"this file has no trained model named {name!r}. Choose one of {', '.join(fitting)}.")
    raise not_trained(name if name in kinds else usual)


def _is_stored(opened: OpenFile, named: PathLike) -> bool:
    return isinstance(named, str) and named in models.names(opened.database)


def _folder(named: PathLike) -> Path | None:
    return path if name_of(named) and os.path.isdir(path := user_path(named)) else None  # noqa: PTH112 (as in Choice)


def _is_pretrained(opened: OpenFile, named: PathLike) -> bool:
    return not _is_stored(opened, named) and (name_of(named).startswith("hf:") or _folder(named) is not None)


def _pretrained(opened: OpenFile, named: PathLike) -> PretrainedEncoder:
    require_extra("neural", f"--model {named}", "torch", "transformers")
    from luna_db.lm.neural.encoder import PretrainedEncoder

    name, folder = name_of(named), _folder(named)
    return opened.kept(("encoder", name), folder, lambda: PretrainedEncoder(name, folder, opened.database.threads))
