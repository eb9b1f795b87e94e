"""Trained models, as rows of the database: settings, a vocabulary and plain arrays. Reading one runs no code."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from luna_db.arrays import Ints
from luna_db.errors import LunaError
from luna_db.recipe import Recipe
from luna_db.rule import Rule
from luna_db.store.format import format_version
from luna_db.store.session import Session

TABLES = ("models", "model_types", "weights")
COLUMNS = {"model": "VARCHAR", "kind": "VARCHAR", "parameters": "BIGINT", "stale": "BOOLEAN"}
COLUMNS |= {"epochs": "DOUBLE", "seconds": "DOUBLE", "perplexity": "DOUBLE", "accuracy": "DOUBLE"}
COLUMNS |= {"settings": "VARCHAR"}
# The class of a type that has no row of the embedding to itself.
NO_ROW = -1
# The types that a label keeps. Any other becomes text.
LABEL_TYPES = ("VARCHAR", "BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE", "DATE")
# No doc_id is given twice, so two sets of documents of one size and one last id are the same.
_CORPUS = "SELECT count(*), max(doc_id), (SELECT rule FROM _luna.settings) FROM _luna.spans"


@dataclass(frozen=True)
class Check:
    """A point of a learning curve."""

    epochs: float
    seconds: float
    # On a sample of the text that it learns from, and on what was set aside.
    training_perplexity: float
    perplexity: float


@dataclass(frozen=True)
class Labels:
    """A classifier's outputs, as text, and the type of the column that they came from."""

    names: list[str]
    type: str


@dataclass
class Stored:
    name: str
    recipe: Recipe
    rule: Rule
    # An Arrow array of the types in order, and each one's row of the embedding.
    tokens: Any
    classes: Ints
    # As matrices.
    weights: dict[str, Ints]
    labels: Labels | None = None

    @property
    def parameters(self) -> int:
        return sum(matrix.size for matrix in self.weights.values())


def best_of(checks: Sequence[Check]) -> Check | None:
    return min(checks, key=lambda check: check.perplexity, default=None)


def listed(session: Session, columns: str = "model", catalog: str | None = None) -> list[tuple[Any, ...]]:
    if format_version(session.connection, catalog) == 1:
        return []
    return session.rows(f"SELECT {columns} FROM {f'{catalog}.' if catalog else ''}_luna.models ORDER BY model")


def names(session: Session) -> list[str]:
    return [name for (name,) in listed(session)]


def require(session: Session, name: str) -> None:
    if name not in (stored := names(session)):
        remedy = f"Its models are {', '.join(stored)}." if stored else "It has none at all."
        raise LunaError(f"this file has no trained model named {name!r}. {remedy}")


def write(
    session: Session, model: Stored, checks: list[Check], epochs: float | None, seconds: float, accuracy: float | None
) -> None:
    """If there are checks, the best one's epochs and seconds are what is listed."""
    import pyarrow as pa

    def rows(name: str, matrix: Ints) -> pa.Table:
        lists = pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1]).cast(pa.large_list(pa.float32()))
        return pa.table({"name": pa.repeat(name, len(matrix)), "place": np.arange(len(matrix)), "weights": lists})

    effort = (best.epochs, best.seconds, best.perplexity) if (best := best_of(checks)) else (epochs, seconds, None)
    figures = [model.name, model.recipe.kind, model.parameters, False, *effort, accuracy]
    figures += [json.dumps(model.recipe.settings), list(map(vars, checks))]
    figures += astuple(model.labels) if model.labels else (None, None)
    session.run("BEGIN")
    try:
        delete(session, model.name)
        session.run(f"INSERT INTO _luna.models SELECT {'?, ' * len(figures)} * FROM ({_CORPUS})", figures)
        for table, content in {
            "model_types": pa.table({"token": model.tokens, "class": model.classes}),
            "weights": pa.concat_tables(rows(*named) for named in model.weights.items()),
        }.items():
            session.run(f"INSERT INTO _luna.{table} SELECT ?, * FROM _luna_rows", [model.name], _luna_rows=content)
    except BaseException:
        session.run("ROLLBACK")
        raise
    session.run("COMMIT")


@contextmanager
def reading(session: Session, name: str) -> Iterator[Stored]:
    """It may be damaged. Whoever builds on it checks that its parts fit, and any failure inside says so."""
    try:
        yield _read(session, name)
    except (LunaError, ValueError, TypeError, LookupError, AttributeError, RuntimeError) as error:
        raise LunaError(
            f"the model {name} is damaged: its weights do not fit its settings and vocabulary. "
            f"Train it again, with --name {name} --force."
        ) from error


def _read(session: Session, name: str) -> Stored:
    import pyarrow.compute as pc

    [(kind, settings, rule, labels, label_type), *_] = session.rows(
        "SELECT kind, settings, rule, labels, label_type FROM _luna.models WHERE model = ?", [name]
    )
    types = session.arrow("SELECT token, class FROM _luna.model_types WHERE model = ?", [name])
    rows, weights = session.arrow("SELECT name, weights FROM _luna.weights WHERE model = ?", [name]), {}
    for part in pc.unique(rows["name"]).to_pylist():
        lists = rows["weights"].filter(pc.equal(rows["name"], part))
        weights[part] = pc.list_flatten(lists).to_numpy().astype(np.float32).reshape(len(lists), -1)
    tokens, classes = types["token"].combine_chunks(), types["class"].to_numpy()
    if tokens.null_count or classes.min() < NO_ROW or not all(np.isfinite(matrix).all() for matrix in weights.values()):
        raise ValueError("missing values")
    if labels is not None and label_type not in LABEL_TYPES:
        raise ValueError("no such type")
    recipe, labels = Recipe(kind, **json.loads(settings)), labels and Labels(labels, label_type)
    return Stored(name, recipe, Rule.from_json(rule), tokens, classes, weights, labels)


def checks_of(session: Session, name: str) -> list[Check]:
    require(session, name)
    return [Check(**check) for check in session.value("SELECT checks FROM _luna.models WHERE model = ?", [name])]


def delete(session: Session, name: str) -> None:
    for table in TABLES:
        session.run(f"DELETE FROM _luna.{table} WHERE model = ?", [name])


def taught_by(session: Session, doomed: str) -> list[str]:
    """The models that learnt from any of a table of documents. Held-out ones are marked `_luna_held`."""
    if not (learners := listed(session, "model, last_doc_id")):
        return []
    first = session.value(f"SELECT min(doc_id) FROM {doomed} WHERE NOT _luna_held")
    return [name for name, last in learners if first is not None and first <= last]


def carry(session: Session, old: str, but: Collection[str]) -> list[str]:
    """Copy the models of the attached file `old` into its successor. Returns those that are stale there."""
    if not listed(session, catalog=old):
        return []
    for table in TABLES:
        kept = f"FROM {old}._luna.{table} WHERE NOT list_contains(?::VARCHAR[], model)"
        session.run(f"INSERT INTO _luna.{table} {kept}", [list(but)])
    session.run("UPDATE _luna.models SET stale = (documents, last_doc_id, rule) <> (?, ?, ?)", session.rows(_CORPUS)[0])
    return [name for name, stale in listed(session, "model, stale") if stale]
