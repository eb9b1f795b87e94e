"""The row after a context that a user types. For raw counts, the macro `next_tokens` is the plain definition."""

from typing import Any

import numpy as np

from luna_db.lm.draw import ranked
from luna_db.lm.model import LanguageModel
from luna_db.settings import BOUNDARY, RARE, UNKNOWN
from luna_db.tokens.vocabulary import Tokens

COLUMNS = {"token": "VARCHAR", "count": "BIGINT", "probability": "DOUBLE"}


def next_row(model: LanguageModel, context: Tokens, top: int, temperature: float = 1.0) -> list[list[Any]]:
    row = model.distribution(model.start(model.vocabulary.ids(context)))
    best = ranked(row.ids, np.where(row.ids == RARE, 0, row.weights), top)
    tokens = model.vocabulary.tokens(row.ids[best].clip(BOUNDARY))
    for place in np.flatnonzero(row.ids[best] < BOUNDARY):
        tokens[place] = "⟨unknown⟩" if row.ids[best[place]] == UNKNOWN else "⟨rare⟩"
    counts = row.counts(best).tolist() if row.counts else [None] * len(best)
    if temperature == 1 or not row.weights.any():
        return [tokens, counts, (row.weights[best] / row.total).tolist()]
    tempered = (row.weights / row.weights.max()) ** (1 / temperature)
    return [tokens, counts, (tempered[best] / tempered.sum()).tolist()]
