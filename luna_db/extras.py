"""Name the extra that a feature needs, if it is not installed."""

from importlib.util import find_spec

from luna_db.errors import LunaError


def require_extra(extra: str, what: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise LunaError(f'{what} needs the {extra} extra. In the clone of luna-db, run: pip install ".[{extra}]"')
