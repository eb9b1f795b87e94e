"""Pictures of how good some models are, and of how they learnt."""

from collections import Counter
from collections.abc import Mapping, Sequence

from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from luna_db.charts.canvas import COLOURS, INK, MARKERS, Canvas, Picture, legend
from luna_db.store.models import Check


def by_order(canvas: Canvas, rows: Sequence[tuple[str, int, float]]) -> Picture:
    """A row for each smoother and order, with its bits per byte."""
    with canvas.picture([], 3.8) as figure:
        axes = figure.subplots()
        for place, name in enumerate(dict.fromkeys(row[0] for row in rows)):
            orders, bits = zip(*sorted(row[1:] for row in rows if row[0] == name), strict=True)
            axes.plot(orders, bits, marker=MARKERS[place], color=COLOURS[place], label=name)
        axes.set(xlabel="order", ylabel="bits per byte", xticks=sorted({row[1] for row in rows}))
        axes.grid()
        legend(figure, axes, 3)
        canvas.title(figure, "Bits per byte: lower is better")
    return figure


def comparison(canvas: Canvas, rows: Sequence[tuple[str, int | None, float]]) -> Picture:
    """The same for models of any kind, best first."""
    times, rows = Counter(name for name, *_ in rows), sorted(rows, key=lambda row: row[2])
    with canvas.picture(times, 0.3 * len(rows) + 1.2) as figure:
        axes = figure.subplots()
        bars = axes.barh(range(len(rows)), [bits for *_, bits in rows], color=COLOURS[0])
        axes.bar_label(bars, fmt="{:.3f}", padding=3)
        names = [canvas.label(name, 36) + f", order {order}" * (times[name] > 1) for name, order, _ in rows]
        axes.set_yticks(range(len(rows)), names)
        axes.set(xlabel="bits per byte", xlim=(0, rows[-1][2] * 1.12 or 1), ylim=(len(rows) - 0.4, -0.6))
        axes.tick_params("y", length=0)
        canvas.title(figure, "Bits per byte: lower is better")
    return figure


def learning(canvas: Canvas, curves: Mapping[str, Sequence[Check]]) -> Picture:
    with canvas.picture(curves, 4.2) as figure:
        axes, handles = figure.subplots(), []
        for colour, marker, checks in zip(COLOURS, MARKERS, curves.values(), strict=False):
            epochs, best = [check.epochs for check in checks], min(checks, key=lambda check: check.perplexity)
            handles += axes.semilogy(epochs, [check.perplexity for check in checks], marker=marker, ms=3, color=colour)
            axes.plot(epochs, [check.training_perplexity for check in checks], "--", linewidth=1, color=colour)
            axes.plot(best.epochs, best.perplexity, "o", markersize=9, markerfacecolor="none", color=colour)
        handles += [Line2D([], [], linestyle=style, linewidth=1, color=INK) for style in ("-", "--")]
        handles.append(Line2D([], [], linestyle="", marker="o", markersize=9, markerfacecolor="none", color=INK))
        axes.set(xlabel="epochs", ylabel="perplexity", xlim=(0, None))
        low, high = axes.get_ylim()
        axes.yaxis.set_major_locator(
            LogLocator(subs=[1] if high > 100 * low else [1, 2, 5] if high > 6 * low else "all")
        )
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.grid()
        figure.legend(
            handles,
            [*map(canvas.label, curves), "set aside", "learnt from", "weights kept"],
            loc="outside right center",
        )
        canvas.title(figure, "Learning curve: lower is better")
    return figure
