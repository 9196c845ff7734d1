"""The chart of the loss, on an axis that shows what matters in it."""

import math
from itertools import batched

from ...training.history import History
from ..pages.charts import Axis
from ..ranges import LARGEST
from .arrows import arrows_at_line
from .content import LossChart

_MOST_POINTS = 250
_CLEAR_RISE = 1.1  # times its lowest. A validation loss that ends below that may only be wobbling


def turning_epoch(history: History) -> int | None:
    """The epoch of the lowest validation loss, if that then rose for good while the training loss went on falling."""
    losses = history.val_loss
    if not losses or not all(0 < loss < math.inf for loss in losses):
        return None
    lowest = losses.index(min(losses))
    has_risen = min(losses[-1 - len(losses) // 10 :]) > _CLEAR_RISE * losses[lowest]
    return lowest + 1 if has_risen and history.loss[-1] < history.loss[lowest] else None


def chart_of(history: History) -> tuple[LossChart, Axis]:
    curves, turn = {"training": history.loss, "validation": history.val_loss}, turning_epoch(history)
    if turn is None:
        return loss_chart(curves, "epoch", "loss")
    # The first losses are often so high that the later rise would be a few pixels, so they may leave the chart.
    y = Axis("loss", 0.0, min(1.4 * max(history.val_loss[turn - 1 :]), LARGEST))
    chart, x = loss_chart(curves, "epoch", y)
    chart["lowest"] = [(x.position(turn), y.position(history.val_loss[turn - 1]))]
    return chart, x


def loss_chart(curves: dict[str, list[float]], across: str, up: str | Axis, first: int = 1) -> tuple[LossChart, Axis]:
    """The curves, thinned out but with their peaks, and the axis of time. `up` is an axis, or the name for one."""
    x = Axis(across, 0, max(1, *[len(curve) + first - 1 for curve in curves.values()]), is_whole=True)
    y = up if isinstance(up, Axis) else _axis_for(curves, up, is_whole=first == 0)
    chart = LossChart(axes={"x": x.shown(), "y": y.shown()}, lines=[], arrows=[], lowest=[])
    for name, curve in curves.items():
        if curve:
            stretches = batched(range(len(curve)), 1 + len(curve) // _MOST_POINTS, strict=False)
            kept = [max(stretch, key=curve.__getitem__) for stretch in stretches] + [len(curve) - 1]
            xs, ys = x.positions(i + first for i in kept), y.positions(curve[i] for i in kept)
            chart["lines"].append((name, xs, ys))
            chart["arrows"] += arrows_at_line(xs, ys, is_faint=True)
    return chart, x


def _axis_for(curves: dict[str, list[float]], name: str, is_whole: bool) -> Axis:
    numbers = [x for curve in curves.values() for x in curve if math.isfinite(x)] or [0.0]
    low, high = min(numbers), max(numbers)
    if high > 100 * low > 0:  # the floor goes by the first loss, so that a run that blows up still shows its start
        return Axis(name, max(low, numbers[0] * 1e-12) / 1.5, min(high * 1.5, LARGEST), is_log=True)
    return Axis(name, min(0.0, low), min(high * 1.05, LARGEST) if high > 0 else 1.0, is_whole=is_whole)
