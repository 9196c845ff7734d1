"""Arrows for what has left a chart at the top or the bottom, so that nothing vanishes without a sign."""

from collections.abc import Sequence
from itertools import groupby

from ..pages.charts import FULL, Position
from .content import Arrow


def arrows_at_dots(xs: Sequence[Position], ys: Sequence[Position]) -> list[Arrow]:
    return [Arrow(x, _side(y) > 0) for x, y in zip(xs, ys) if _side(y)]


def arrows_at_line(xs: Sequence[Position], ys: Sequence[Position], is_faint: bool = False) -> list[Arrow]:
    """One in the middle of each stretch that is out of sight."""
    arrows = []
    for side, points in groupby(zip(xs, ys), key=lambda point: _side(point[1])):
        if side:
            stretch = [x for x, _ in points]
            arrows.append(Arrow(stretch[len(stretch) // 2], side > 0, is_faint))
    return arrows


def _side(y: Position) -> int:
    """1 above the chart, -1 below it, and else 0."""
    return 0 if y is None else (y > FULL) - (y < 0)
