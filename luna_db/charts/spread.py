"""A picture of where some matches fall in each part of the corpus."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import PercentFormatter

from luna_db.arrays import Floats, Ints
from luna_db.charts.canvas import COLOURS, Canvas, Picture

# Marks that are closer than one in so many would fall on the same dot.
_STEPS = 2000


def dispersion(canvas: Canvas, title: str, names: Sequence[str], marks: Sequence[tuple[str, Ints, Floats]]) -> Picture:
    """For each query, `marks` has the row of each match, and how far along that row it is."""
    lane = 0.8 / len(marks)
    height = 1.3 + len(names) * max(0.17, 0.07 * len(marks)) + 0.12 * len(marks)
    with canvas.picture([title, *names, *(query for query, *_ in marks)], height) as figure:
        axes, handles = figure.subplots(), []
        axes.barh(range(len(names)), 1, 0.8, color="#eef0f4")
        for place, (_, rows, shares) in enumerate(marks):
            rows, steps = np.divmod(np.unique(rows * _STEPS + (shares * _STEPS).astype(int)), _STEPS)
            tops = rows - 0.4 + place * lane
            handles.append(axes.vlines((steps + 0.5) / _STEPS, tops, tops + lane, colors=COLOURS[place], linewidth=1))
        axes.set_yticks(range(len(names)), list(map(canvas.label, names)), size=8)
        axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5), xlabel="place in the part")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.tick_params("y", length=0)
        axes.spines["left"].set_visible(False)
        figure.legend(handles, [canvas.label(query, 40) for query, *_ in marks], loc="outside lower center", ncols=2)
        canvas.title(figure, title)
    return figure
