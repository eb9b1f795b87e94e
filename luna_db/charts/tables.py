"""Pictures of the table of next tokens: some of its rows, and one row."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from luna_db.charts.canvas import COLOURS, FAINT, Canvas, Picture

Token = str | None


def heatmap(canvas: Canvas, tokens: list[str], cells: Sequence[tuple[str, Token, float]], min_count: int) -> Picture:
    """`cells` has each row's likeliest first. That one gets a column, even if it is not among the tokens."""
    likeliest = {row: token for row, token, _ in reversed(cells)}
    columns: list[Token] = list(dict.fromkeys([*tokens, *(likeliest[row] for row in tokens if row in likeliest)]))
    table = np.full((len(tokens), len(columns)), 0 if min_count == 1 else np.nan, float)
    for row, token, probability in cells:
        if token in columns:
            table[tokens.index(row), columns.index(token)] = probability
    margin = 0.085 * max(cell_len(canvas.label(token)) for token in columns)
    width = max(canvas.width, 0.19 * len(columns) + margin + 0.6)
    side = min((width - margin - 0.6) / len(columns), 0.4)
    with canvas.picture(columns, side * len(tokens) + margin + 2.0, width) as figure:
        axes = figure.subplots()
        mesh = axes.pcolormesh(table, cmap="Blues", norm=PowerNorm(0.5, 0, 1), edgecolors="white", linewidth=0.4)
        axes.set_facecolor(FAINT)
        for row, token in sorted(likeliest.items(), key=lambda pair: tokens.index(pair[0])):
            corner = (columns.index(token) + 0.06, tokens.index(row) + 0.06)
            axes.add_patch(Rectangle(corner, 0.88, 0.88, fill=False, edgecolor=COLOURS[1], linewidth=1.6))
        names = list(map(canvas.label, columns))
        axes.xaxis.tick_top()
        axes.set_xticks(np.arange(len(columns)) + 0.5, names)
        for label in axes.get_xticklabels():
            label.set_rotation(90 * (len(label.get_text()) > 1))
        axes.set_yticks(np.arange(len(tokens)) + 0.5, names[: len(tokens)])
        axes.set(xlabel="next token", ylabel="token", ylim=(len(tokens), 0))
        axes.xaxis.set_label_position("top")
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        scale = figure.colorbar(
            mesh, location="bottom", ticks=[0, 0.01, 0.1, 0.25, 0.5, 1], format="{x:g}", aspect=40, pad=0.02
        )
        scale.set_label("probability; a frame marks a row's likeliest")
        scale.ax.spines[:].set_visible(False)
        canvas.title(figure, "The bigram table" + f" (grey: fewer than {min_count})" * (min_count > 1))
    return figure


def next_row(canvas: Canvas, context: str, row: Sequence[tuple[Token, int, float]]) -> Picture:
    tokens, shares = [token for token, *_ in row], np.array([probability for *_, probability in row])
    edges = np.concatenate([[0], shares.cumsum()])
    colours = [COLOURS[0 if place % 2 == 0 else 5] for place in range(len(row))]
    with canvas.picture([context, *tokens], 0.24 * len(row) + 2.3) as figure:
        bars, scale = figure.subplots(2, height_ratios=[0.24 * len(row) + 0.1, 0.4])
        drawn = bars.barh(range(len(row)), shares, color=colours)
        bars.bar_label(drawn, [f"{share:.3f}" if share >= 0.001 else f"{share:.0e}" for share in shares], padding=3)
        bars.set_yticks(range(len(row)), list(map(canvas.label, tokens)))
        bars.set(xlabel="probability", xlim=(0, (shares.max() or 1) * 1.25), ylim=(len(row) - 0.4, -0.6))
        bars.set_xticks(
            [
                tick
                for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, shares.max() or 1)
                if 0 <= tick <= min(bars.get_xlim()[1], 1)
            ]
        )
        bars.tick_params("y", length=0)

        stretches = [*zip(map(canvas.label, tokens), edges, shares, colours, strict=False)]
        stretches.append(("others", edges[-1], max(1 - edges[-1], 0), FAINT))
        room = canvas.width - 0.1 * max(cell_len(name) for name, *_ in stretches) - 0.5
        for name, start, share, colour in stretches:
            scale.barh(0, share, 1, start, color=colour, linewidth=0)
            if share * room > 0.1 * cell_len(name) + 0.03:
                ink = "white" if colour == COLOURS[0] else "black"
                scale.text(start + share / 2, 0, name, ha="center", va="center", color=ink, in_layout=False)
        scale.set(xlabel="cumulative probability", xlim=(0, 1), ylim=(-0.5, 0.5), yticks=[])
        canvas.title(
            figure, f"After “{canvas.label(context, int(canvas.width * 6))}”" if context else "With no context"
        )
    return figure
