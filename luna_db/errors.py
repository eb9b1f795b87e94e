"""The one exception that the library raises for a user's mistake."""

from collections.abc import Collection


class LunaError(Exception):
    """Something the user can put right. The message says what happened, to what, and what to do."""


def require_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise LunaError(f"{option} cannot be {value!r}. Choose one of {', '.join(choices)}.")


def require_count(option: str, value: int, least: int, most: int | None = None) -> None:
    whole = hasattr(value, "__index__") and not isinstance(value, bool)
    if not whole or value < least or value > (2**62 if most is None else most):
        allowed = f"of {least} or more" if most is None else f"from {least} to {most}"
        raise LunaError(f"{option} cannot be {value!r}. Give a whole number {allowed}.")


def require_text(text: object) -> str:
    if not isinstance(text, str):
        raise LunaError(f"expected text, and got the type {type(text).__name__}. Give a string.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise LunaError(f"{text[:80]!a} is not valid Unicode. Type it in UTF-8.") from None
    return text
