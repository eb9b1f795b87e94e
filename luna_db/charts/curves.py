"""Pictures of how a figure changes: with rank, with order, or across a column of the documents."""

import datetime
import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, PercentFormatter

from luna_db.charts.canvas import COLOURS, INK, MARKERS, Canvas, Picture, legend
from luna_db.display import NO_VALUE

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_BACKING = {"facecolor": "white", "linewidth": 0, "pad": 1}
# With more groups than this, numbers and dates are drawn as lines.
_FEW_GROUPS = 6


def zipf(canvas: Canvas, spectrum: Sequence[tuple[int, int, str]]) -> Picture:
    """A row for each count, highest first: how many types have it, and one of them."""
    counts, types = (np.array([row[place] for row in spectrum]) for place in range(2))
    last = types.cumsum()
    first = last - types + 1
    named = np.unique(last.searchsorted(10 ** np.arange(len(str(last[-1])))))
    with canvas.picture([spectrum[place][2] for place in named], 3.8) as figure:
        axes = figure.subplots()
        axes.loglog(np.stack([first, last], 1).ravel(), counts.repeat(2), color=COLOURS[0], label="this corpus")
        ends = np.array([1, min(last[-1], counts[0])])
        axes.loglog(ends, counts[0] / ends, "--", color=COLOURS[7], linewidth=1, label="count ∝ 1 / rank")
        for place in named:
            axes.plot(first[place], counts[place], "o", color=INK, markersize=3.5)
            text = f"“{canvas.label(spectrum[place][2], 12)}”"
            axes.annotate(text, (first[place], counts[place]), (5, 5), textcoords="offset points", bbox=_BACKING)
        axes.set(xlabel="rank", ylabel="count", xlim=(0.8, max(last[-1] * 2.5, 10)), ylim=(0.7, max(counts[0] * 4, 10)))
        _powers(axes.xaxis)
        _powers(axes.yaxis)
        axes.grid()
        axes.legend(loc="lower left" if counts[0] > 30 else "upper right")
        canvas.title(figure, "Zipf's law: count against rank")
    return figure


def sparsity(canvas: Canvas, rows: Sequence[tuple[int, float | None, float | None, float | None]]) -> Picture:
    """A row for each order: the shares seen, seen once and unseen."""
    orders, seen, once, unseen = np.array(rows, float).T
    with canvas.picture([], 4.8) as figure:
        upper, lower = figure.subplots(2, sharex=True)
        upper.semilogy(orders, np.where(seen > 0, seen, np.nan), "o-", color=COLOURS[0])
        upper.set(ylabel="seen / possible", ylim=(min(seen[seen > 0], default=1) / 10, 5))
        _powers(upper.yaxis)
        lower.plot(orders, once, "s-", color=COLOURS[1], label="seen only once", clip_on=False)
        if not np.isnan(unseen).all():
            lower.plot(orders, unseen, "D-", color=COLOURS[2], label="unseen, in other text", clip_on=False)
        lower.set(xlabel="order", ylabel="share of n-grams", xticks=orders, ylim=(0, 1))
        lower.yaxis.set_major_formatter(PercentFormatter(1))
        upper.grid()
        lower.grid()
        legend(figure, lower, 2)
        canvas.title(figure, "Sparsity by order")
    return figure


def trend(canvas: Canvas, column: str, rates: dict[str, dict[Any, float]], most: int) -> Picture:
    """Each phrase's rate in each group. Of groups that have no order, only the `most` highest are drawn."""
    groups = list(next(iter(rates.values())))
    placed = [group for group in groups if _has_a_place(group)]
    as_lines = len(placed) > _FEW_GROUPS
    shown = (
        placed if as_lines else sorted(groups, key=lambda group: -sum(rate[group] for rate in rates.values()))[:most]
    )
    groups, left_out = [group for group in groups if group in set(shown)], len(groups) - len(shown)
    names = [] if as_lines else [NO_VALUE if group is None else str(group) for group in groups]
    height = 3.6 if as_lines else 1.5 + len(groups) * (0.16 * len(rates) + 0.14)
    with canvas.picture([column, *rates, *names], height + 0.12 * len(rates)) as figure:
        axes = figure.subplots()
        for place, rate in enumerate(rates.values()):
            values = [rate[group] for group in groups]
            if as_lines:
                marker = MARKERS[place] if len(groups) <= 100 else None
                axes.plot(groups, values, marker=marker, markersize=3, linewidth=1.3, color=COLOURS[place])
            else:
                thickness = 0.8 / len(rates)
                axes.barh(
                    np.arange(len(groups)) - 0.4 + (place + 0.5) * thickness, values, thickness, color=COLOURS[place]
                )
        along, measure = (axes.xaxis, axes.yaxis) if as_lines else (axes.yaxis, axes.xaxis)
        if not as_lines:
            axes.set_yticks(range(len(groups)), list(map(canvas.label, names)))
            axes.set(ylim=(len(groups) - 0.5, -0.5), xlim=(0, None))
        elif isinstance(groups[0], datetime.date):
            along.set_major_locator(locator := AutoDateLocator(maxticks=7))  # type: ignore[no-untyped-call]
            along.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        else:
            along.set_major_locator(MaxNLocator(6, integer=isinstance(groups[0], int), steps=[1, 2, 5, 10]))
            along.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.10g}"))
        measure.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        measure.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        measure.set_label_text("per million tokens")
        measure.grid(True)
        handles: list[Any] = list(axes.lines if as_lines else axes.containers)
        figure.legend(handles, list(map(canvas.label, rates)), loc="outside lower center", ncols=2)
        cut = "where it has a value" if as_lines else f"the {len(groups)} highest of {len(groups) + left_out:,}"
        canvas.title(figure, f"By {canvas.label(column)}" + f": {cut}" * bool(left_out))
    return figure


def _has_a_place(value: object) -> bool:
    if isinstance(value, bool):
        return False
    return isinstance(value, datetime.date) or (isinstance(value, int | float | Decimal) and math.isfinite(value))


def _powers(axis: Axis) -> None:
    """Label a logarithmic axis without matplotlib's maths, which is off."""

    def spelled(value: float, _: object) -> str:
        power = round(math.log10(value))
        return f"{value:,.10g}" if -2 <= power <= 3 else "10" + str(power).translate(_RAISED)

    axis.set_major_locator(LogLocator(numticks=8))
    axis.set_major_formatter(FuncFormatter(spelled))
    axis.set_minor_locator(NullLocator())
