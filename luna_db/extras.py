"""Name the extra that a feature needs, if it is not installed."""

from importlib.util import find_spec

from luna_db.errors import LunaError

# On Linux, pip would fetch gigabytes of GPU libraries with torch.
_FOR_A_CPU = ' or, for the far smaller CPU build: pip install uv && uv pip install --torch-backend cpu ".[neural]"'


def require_extra(extra: str, what: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        line = f'pip install ".[{extra}]"' + _FOR_A_CPU * (extra == "neural")
        raise LunaError(f"{what} needs the {extra} extra. In the clone of luna-db, run: {line}")
