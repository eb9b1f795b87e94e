"""Lay a trend out: as lines along numbers or dates, or else as bars. The template draws it."""

import datetime
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_FEW_PARTS, _MOST_BARS, _MOST_DOTS = 6, 12, 100


@dataclass(frozen=True)
class Point:
    part: object
    count: int
    rate: float
    link: str | None
    # From 0 to 100.
    x: float
    y: float


@dataclass(frozen=True)
class Lines:
    series: list[list[Point]]
    # Each has its label and its place.
    x_ticks: list[tuple[object, float]]
    y_ticks: list[tuple[float, float]]
    kind = "lines"

    @property
    def dotted(self) -> bool:
        return len(self.series[0]) <= _MOST_DOTS


@dataclass(frozen=True)
class Bars:
    # For each part, a point for each query.
    groups: list[list[Point]]
    left_out: int
    kind = "bars"


def trend(
    queries: list[str], rows: list[tuple[Any, ...]], *, ordered: bool, link: Callable[[object], str | None]
) -> Lines | Bars | None:
    """The rows are those of `count --by`: every part of the first query, then of the next."""
    if not rows:
        return None
    size = len(rows) // len(queries)
    parts, highest = [row[1] for row in rows[:size]], max(row[3] or 0 for row in rows) or 1
    places = {number: place for number, part in enumerate(parts) if ordered and (place := _place(part)) is not None}
    low, high = min(places.values(), default=0), max(places.values(), default=0)
    step = _step(highest / 4)
    ceiling = math.ceil(highest / step) * step

    def point(query: int, number: int) -> Point:
        _, part, count, rate = rows[query * size + number]
        x = 100 * (places.get(number, low) - low) / (high - low or 1)
        return Point(
            part,
            count,
            rate or 0,
            link(part) if size <= _MOST_DOTS else None,
            round(x, 2),
            round(100 * (rate or 0) / ceiling, 2),
        )

    if len(places) > _FEW_PARTS:
        series = [[point(query, number) for number in places] for query in range(len(queries))]
        nearest = (min(series[0], key=lambda one, x=x: abs(one.x - x)) for x in (0, 25, 50, 75, 100))  # type: ignore[misc]
        x_ticks = list({str(one.part)[:10]: one.x for one in nearest}.items())
        return Lines(
            series, list(x_ticks), [(n * step, 100 * n * step / ceiling) for n in range(round(ceiling / step) + 1)]
        )
    best = sorted(range(size), key=lambda number: -sum(row[3] or 0 for row in rows[number::size]))[:_MOST_BARS]
    return Bars(
        [[point(query, number) for query in range(len(queries))] for number in (sorted(best) if ordered else best)],
        size - len(best),
    )


def _place(part: Any) -> float | None:
    """Dates come as text."""
    try:
        place = (
            datetime.datetime.fromisoformat(part[:19]).replace(tzinfo=datetime.UTC).timestamp()
            if isinstance(part, str)
            else float(part)
        )
    except (TypeError, ValueError):
        return None
    return place if math.isfinite(place) else None


def _step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
