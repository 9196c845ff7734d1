"""The content of the page for a model that `fit`, or a loop of the user's own, has trained."""

import math
from typing import NamedTuple

from ...training.stopping import DivergenceError
from ...tutor.notation import counted, show
from .budget import budget_for
from .classes import classes_of
from .content import Content, Frame
from .loss_chart import chart_of, turning_epoch
from .probe import Probe, holding
from .recorder import Recorder
from .rows import ShownRows
from .views import Confusion, Curve, Plane, Scatter, View


class Moment(NamedTuple):
    title: str
    epoch: int
    weights: list[float]


def content_of(recorder: Recorder) -> Content:
    # A model that has blown up may not even run, so it is looked into as it was at the start.
    with holding(recorder.parameters, recorder.weights[0] if recorder.error else recorder.numbers()):
        view = _view_for(recorder)
    budget = budget_for(recorder, view.probe, len(view.rows.inputs), view.points)
    moments, turn = _moments(recorder, budget.frames), turning_epoch(recorder.history)
    frames = [
        _frame(recorder, view, moment, 1.0 if moment is moments[-1] else budget.detail, turn) for moment in moments
    ]
    chart, time_axis = chart_of(recorder.history)
    for frame, lines in zip(frames, view.units.line_weights([moment.weights for moment in moments])):
        frame["cursor"], frame["weights"] = time_axis.position(frame["epoch"]), lines
    if recorder.error:
        frames[-1]["reason"] = str(recorder.error)
    return {"main": view.main(frames), "network": view.units.network(frames), "loss": chart, "frames": frames}


def _view_for(recorder: Recorder) -> View:
    data, rows = recorder.data, ShownRows(recorder.data, recorder.held_out)
    probe = Probe(recorder.model, recorder.parameters, rows.inputs[0])
    classes = classes_of(recorder.model, data, recorder.held_out)
    kind: type[View] = Confusion if classes else Scatter
    if data.inputs in (1, 2) and _takes_any_number(probe, recorder.weights[0], rows.inputs[0]):
        kind = Curve if data.inputs == 1 else Plane
    return kind(probe, rows, classes, data.spec)


def _takes_any_number(probe: Probe, weights: list[float], row: list[float]) -> bool:
    """Whether the model works between its rows. One whose inputs are indices does not."""
    try:
        return not math.isnan(probe(weights, [[x + 0.01 for x in row]])[0][0])
    except TypeError, LookupError:
        return False


def _moments(recorder: Recorder, most: int) -> list[Moment]:
    history, done = recorder.history, len(recorder.history.loss)
    moments = [
        Moment(f"After {counted(epoch, 'epoch')}" if epoch else "Before training", epoch, recorder.weights[epoch])
        for epoch in recorder.moments(history.loss, most)
    ]
    best = history.best_epoch if history.best_epoch != done else None
    if recorder.error and best:  # patience has put the best weights back, so the last are lost
        return moments
    if recorder.error:
        title = f"Stopped after {counted(done, 'epoch')}" if done else "Stopped before one epoch was done"
        return [*moments, Moment(title, done, recorder.numbers())]
    if best:
        return [*moments, Moment(f"Back to the best weights, of epoch {best}", best, recorder.numbers())]
    return moments


def _frame(recorder: Recorder, view: View, moment: Moment, detail: float, turn: int | None) -> Frame:
    title, epoch, weights = moment
    at_rows = view.probe(weights, view.rows.inputs)
    picture, dead = view.frame(weights, at_rows, detail), view.units.dead(at_rows, view.rows.training)
    sentences = [
        ", ".join(_facts(recorder, moment) + view.scores(at_rows)),
        _about_turn(recorder.history.val_loss, turn) if turn and epoch > turn else "",
        view.units.about_dead(dead),
        view.about_unseen(at_rows, picture),
    ]
    say = ". ".join(filter(None, sentences)) + ("." if any(sentences[1:]) else "")
    return picture | {"title": title, "say": say, "text": "", "epoch": epoch, "dead": view.units.positions_of(dead)}


def _facts(recorder: Recorder, moment: Moment) -> list[str]:
    # The loss was measured during the epoch, as the weights changed. The rest was measured after it.
    history, epoch = recorder.history, moment.epoch
    curves = {"loss in that epoch": history.loss, "validation loss": history.val_loss, **history.metrics}
    facts = [f"{name} {show(curve[epoch - 1])}" for name, curve in curves.items() if 0 < epoch <= len(curve)]
    if isinstance(recorder.error, DivergenceError):
        facts.append(f"largest parameter {show(max(moment.weights, key=abs))}")
    return facts


def _about_turn(val_losses: list[float], turn: int) -> str:
    return f"The validation loss was lowest in epoch {turn}, at {show(val_losses[turn - 1])}"
