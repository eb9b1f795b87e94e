"""Find the `sql/` and `data/` folders: inside an installed package, or beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE.parent if not (_PACKAGE / "bundled").is_dir() else _PACKAGE / "bundled"

SQL = _ROOT / "sql"
RULES = _ROOT / "data" / "rules.toml"
SAMPLE = _ROOT / "data" / "stories.txt"
