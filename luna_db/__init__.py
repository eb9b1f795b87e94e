"""Turn a text corpus into one DuckDB file of n-gram counts; query it and sample from it."""

from typing import TYPE_CHECKING

from luna_db.errors import LunaError
from luna_db.version import VERSION as __version__

if TYPE_CHECKING:
    from luna_db.corpus import Corpus

__all__ = ["Corpus", "LunaError", "__version__"]


def __getattr__(name: str) -> object:
    """`Corpus` is imported on first use, so that the command can set its process up before numpy loads."""
    if name != "Corpus":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from luna_db.corpus import Corpus

    return Corpus
