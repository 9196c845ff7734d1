"""The content of the page for a model that `fit` has trained."""

import math
import time
from itertools import batched

from ...nn.module import Model
from ...training.history import History
from ...tutor.notation import counted, show
from ..pages.charts import Axis
from .content import Content, Frame, LossChart
from .probe import Probe
from .recorder import Recorder
from .views import MOST_ROWS, Curve, Plane, View

_MOST_FRAMES, _FEWEST_FRAMES, _MOST_CURVE_POINTS = 48, 10, 250


def content_of(model: Model, recorder: Recorder, history: History, seconds: float) -> Content:
    """A slow model gets fewer and coarser frames, so that this takes about so many `seconds`."""
    deadline, data = time.process_time() + seconds, recorder.data
    row = data.examples[0][: data.inputs]
    probe = Probe(model, recorder.parameters, row)
    kind = {1: Curve, 2: Plane}.get(data.inputs, View) if _takes_any_number(probe, recorder, row) else View
    per_point = _seconds_per_point(probe, recorder.weights[0], row)
    points = max(0.05, deadline - time.process_time()) / per_point  # how often there is time to run the model
    view = kind(model, data, probe, int(max(20, min(MOST_ROWS, points / 2 / _FEWEST_FRAMES))))
    frames = int(max(_FEWEST_FRAMES, min(_MOST_FRAMES, points / (len(view.rows) + kind.points / 3))))
    detail = min(1.0, max(0.0, points / frames - len(view.rows)) / kind.points)

    moments = [(epoch, recorder.weights[epoch]) for epoch in recorder.moments(history.loss, frames)]
    best = history.best_epoch if history.best_epoch != len(history.loss) else None
    if best is not None:
        moments.append((best, [parameter.data for parameter in recorder.parameters]))
    curves, time_axis = loss_chart({"loss": history.loss, "validation": history.val_loss}, "epoch", "loss")
    shown = [_frame(view, history, epoch, weights, detail) for epoch, weights in moments]
    for frame, lines in zip(shown, view.units.line_weights([weights for _, weights in moments])):
        frame["cursor"], frame["weights"] = time_axis.position(frame["epoch"]), lines
    if best is not None:
        shown[-1]["title"] = f"Back to the best weights, of epoch {best}"
    return {"main": view.main(), "network": view.units.network(), "loss": curves, "frames": shown}


def _frame(view: View, history: History, epoch: int, weights: list[float], detail: float) -> Frame:
    # The loss was measured during the epoch, as the weights changed. The rest was measured after it.
    curves = {"loss in that epoch": history.loss, "validation loss": history.val_loss, **history.metrics}
    facts = [f"{name} {show(curve[epoch - 1])}" for name, curve in curves.items() if curve and epoch]
    at_rows = view.probe(weights, view.rows)
    if view.has_classes:
        right = sum(guess == target for guess, target in zip(view.guesses(at_rows), view.targets))
        facts.append(f"{right} of {'' if view.is_all else 'these '}{len(view.rows)} rows right")
    title = f"After {counted(epoch, 'epoch')}" if epoch else "Before training"
    return view.frame(weights, at_rows, detail) | {"title": title, "say": ", ".join(facts), "text": "", "epoch": epoch}


def loss_chart(curves: dict[str, list[float]], across: str, up: str, first: int = 1) -> tuple[LossChart, Axis]:
    """The curves, thinned out but with their peaks, and the axis of time."""
    numbers = [x for curve in curves.values() for x in curve if math.isfinite(x)] or [0.0]
    x = Axis(across, 0, max(1, *[len(curve) + first - 1 for curve in curves.values()]), is_whole=True)
    y = Axis(up, min(0.0, *numbers), max(numbers) * 1.05 if max(numbers) > 0 else 1.0, is_whole=first == 0)
    if max(numbers) > 100 * min(numbers) > 0:
        y = Axis(up, max(min(numbers), max(numbers) * 1e-12) / 1.5, max(numbers) * 1.5, is_log=True)
    lines = []
    for name, curve in curves.items():
        if curve:
            stretches = batched(range(len(curve)), 1 + len(curve) // _MOST_CURVE_POINTS, strict=False)
            kept = [max(stretch, key=curve.__getitem__) for stretch in stretches] + [len(curve) - 1]
            lines.append((name, x.positions(i + first for i in kept), y.positions(curve[i] for i in kept)))
    return {"axes": {"x": x.shown(), "y": y.shown()}, "lines": lines}, x


def _takes_any_number(probe: Probe, recorder: Recorder, row: list[float]) -> bool:
    """Whether the model works between its rows. One whose inputs are indices does not."""
    try:
        return not math.isnan(probe(recorder.weights[0], [[x + 0.01 for x in row]])[0][0])
    except TypeError, LookupError:
        return False


def _seconds_per_point(probe: Probe, weights: list[float], row: list[float]) -> float:
    probe(weights, [row])
    start, points = time.perf_counter(), 2
    while (spent := time.perf_counter() - start) < 0.005:
        probe(weights, [row] * points)
        points *= 2
    return spent / (points - 2) + 1e-6  # and a little for turning it into a colour
