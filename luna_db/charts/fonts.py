"""Find installed fonts for the scripts that a picture uses."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager

BASE = "DejaVu Sans"


def covering(text: str) -> tuple[list[str], set[str]]:
    """The font families to draw a text with, and the characters that none of them has."""
    families = [BASE]
    base = font_manager.get_font(font_manager.findfont(BASE))
    missing = {letter for letter in text if letter.isprintable() and not base.get_char_index(ord(letter))}
    for path in _installed() if missing else ():
        with suppress(RuntimeError, OSError, NotImplementedError):  # damaged, or only of bitmaps
            font = font_manager.get_font(path)
            if found := {letter for letter in missing if font.get_char_index(ord(letter))}:
                # matplotlib's list is a cache, which lacks any font installed since.
                font_manager.fontManager.addfont(path)
                families.append(font_manager.ttfFontProperty(font).name)
                if not (missing := missing - found):
                    break
    return families, missing


@cache
def _installed() -> list[str]:
    """Plain upright faces first."""

    def oddness(path: str) -> tuple[bool, bool, str]:
        name = path.lower()
        return any(style in name for style in ("bold", "italic", "oblique", "light", "thin")), "sans" not in name, name

    return sorted(font_manager.findSystemFonts(), key=oddness)
