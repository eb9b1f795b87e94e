"""A figure whose labels are users' text: never maths, never markup, and never empty boxes."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len, set_cell_size

from luna_db.charts import fonts
from luna_db.display import END, visible

INK, FAINT = "#1f2430", "#c9ced8"
# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"]
MARKERS = "osD^v<>p"
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "luna",
    "font.size": 10,
    "text.color": INK,
    "axes.edgecolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e8eaef",
    "legend.frameon": False,
    "figure.constrained_layout.w_pad": 0.08,
    "figure.constrained_layout.h_pad": 0.08,
    "savefig.dpi": 150,
}


class Picture(Figure):
    """A matplotlib figure that a notebook shows with no set-up, and that keeps its style when it is saved."""

    style: dict[str, Any]

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _styled(self.style):
            super().savefig(*arguments, **options)

    def encoded(self, format: str) -> bytes:
        self.savefig(buffer := io.BytesIO(), format=format, metadata={"Date": None} if format == "svg" else None)
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.encoded("png")


@contextmanager
def _styled(style: dict[str, Any]) -> Iterator[None]:
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with matplotlib.rc_context(defaults | style), warnings.catch_warnings():  # type: ignore[arg-type]
        # Only an SVG keeps such a character, and its viewer draws it.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


@dataclass
class Canvas:
    # An SVG holds its labels as text, so it needs no font here.
    vector: bool = False
    # Narrow enough for a phone.
    compact: bool = False

    def __post_init__(self) -> None:
        self._missing: set[str] = set()

    @property
    def width(self) -> float:
        return 4.6 if self.compact else 7.5

    @contextmanager
    def picture(self, texts: Iterable[str | None], height: float, width: float | None = None) -> Iterator[Picture]:
        """`texts` are all the users' texts that the picture will show."""
        families, missing = fonts.covering("".join(self.label(text, 1000) for text in texts))
        if missing and not self.vector:
            self._missing = missing
            warnings.warn(
                f"no installed font has {' '.join(sorted(missing)[:3])}, so such characters are drawn as code points. "
                "Install one, such as Noto Sans CJK, or save as .svg.",
                stacklevel=2,
            )
        style = _STYLE | {"font.family": [*families, "sans-serif"]}
        with _styled(style):
            figure = Picture(figsize=(width or self.width, height), layout="constrained")
            figure.style = style
            yield figure

    def label(self, text: str | None, most: int | None = None) -> str:
        """Text of at most so many character cells. None is a document's end."""
        shown = END if text is None else visible(text)
        shown = "".join(f"‹{ord(letter):04X}›" if letter in self._missing else letter for letter in shown)
        most = most or (14 if self.compact else 24)
        return shown if cell_len(shown) <= most else set_cell_size(shown, most - 1).rstrip() + "…"

    def title(self, figure: Figure, text: str) -> None:
        figure.suptitle(text, x=0.012, ha="left", fontsize=12)


def legend(figure: Picture, axes: Axes, columns: int) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns, columnspacing=1)
