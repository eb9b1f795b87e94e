"""Turn a text corpus into one DuckDB file of n-gram counts; query it and sample from it."""

from luna_db.corpus import Corpus
from luna_db.errors import LunaError
from luna_db.version import VERSION as __version__

__all__ = ["Corpus", "LunaError", "__version__"]
