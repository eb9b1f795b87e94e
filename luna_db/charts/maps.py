"""A map of some words, in which those with like vectors lie close."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from luna_db.arrays import Ints
from luna_db.charts.canvas import COLOURS, FAINT, INK, Canvas, Picture

# Where a label may go, best first: to one side of its point, and so many lines above it.
_SPOTS = [(side, lines) for lines in (0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5) for side in (1, -1)]
_GAP, _LINE = 5, 11


def words(canvas: Canvas, title: str, tokens: Sequence[str], points: Ints, share: float, first_apart: bool) -> Picture:
    colours = [COLOURS[first_apart and place == 0] for place in range(len(tokens))]
    with canvas.picture([title, *tokens], canvas.width * 0.75) as figure:
        axes = figure.subplots()
        axes.scatter(points[:, 0], points[:, 1], s=16, c=colours)
        axes.set(xticks=[], yticks=[], xlabel=f"two principal components, which keep {share:.0%} of the variance")
        axes.margins(0.14)
        axes.spines[:].set_visible(True)
        canvas.title(figure, title)
        figure.draw_without_rendering()
        taken = [Bbox.from_bounds(x - 3, y - 3, 6, 6) for x, y in axes.transData.transform(points)]
        for token, point, colour in zip(tokens, points, colours, strict=True):
            taken.append(_label(axes, canvas.label(token), point, INK if colour == COLOURS[0] else colour, taken))
    return figure


def _label(axes: Axes, text: str, point: Ints, colour: str, taken: list[Bbox]) -> Bbox:
    """Put it at the first spot that is free, or else at the least crowded. Returns the room that it takes."""
    label = axes.annotate(text, tuple(point), (0, 0), textcoords="offset points", va="center", color=colour, size=9)
    label.set_in_layout(False)

    def move(spot: tuple[int, int]) -> Bbox:
        label.set(position=(spot[0] * _GAP, spot[1] * _LINE), ha="left" if spot[0] > 0 else "right")
        return label.get_window_extent()

    def crowding(spot: tuple[int, int]) -> int:
        box = move(spot)
        return box.count_overlaps(taken) + 9 * (not all(axes.bbox.contains(*corner) for corner in box.corners()))

    spot = next((spot for spot in _SPOTS if not crowding(spot)), None) or min(_SPOTS, key=crowding)
    if spot[1]:
        line = {"arrowstyle": "-", "color": FAINT, "linewidth": 0.7, "shrinkA": 0}
        axes.annotate("", tuple(point), (spot[0] * _GAP, spot[1] * _LINE), textcoords="offset points", arrowprops=line)
    return move(spot)
