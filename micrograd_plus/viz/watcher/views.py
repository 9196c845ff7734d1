"""The main picture of a model at one moment. Which it is depends on how many inputs the model has."""

import math
import random
from collections.abc import Sequence
from contextlib import suppress
from copy import replace
from typing import override

from ... import ops
from ...nn.classification import Decision, decision_of
from ...nn.module import Model
from ...training.examples import Data
from .. import colours
from ..pages.charts import Axis, Position
from ..ranges import spaced
from . import shading
from .content import Dot, Frame, Main
from .probe import MOST_UNITS, Probe
from .units import Units

MOST_ROWS = 300
type Results = list[tuple[float, ...]]  # from a probe: for each output and unit, its number at each row


def input_name(names: Sequence[str], i: int) -> str:
    return names[i][:24] if i < len(names) else f"x[{i}]"


def two_class_look(target: float) -> tuple[str, int]:
    return (colours.POSITIVE, 3) if target > 0 else (colours.NEGATIVE, 0)


class View:
    """Predictions against targets, which suits any model."""

    points = 1  # how often a frame runs the model at full detail, besides once for each row

    def __init__(self, model: Model, data: Data, probe: Probe, most_rows: int) -> None:
        columns = list(data.spec.columns)
        self.names = [input_name(columns, i) for i in range(data.inputs)]
        self.probe, self.units = probe, Units(probe, self.names)
        picked = sorted(random.Random(0).sample(range(len(data.examples)), min(most_rows, len(data.examples))))
        self.rows = [data.examples[i][: data.inputs] for i in picked]
        self.targets, self.is_all = [data.targets[i] for i in picked], len(picked) == len(data.examples)
        self.decision: Decision | None = None
        labels = set(self.targets) if not isinstance(self.targets[0], list) else set()
        if probe.outputs == 1 and labels in ({0, 1}, {-1, 1}):
            with suppress(ValueError):  # with no known threshold, it is shaded as a regression
                self.decision = replace(decision_of(model, self.rows[0], spec=data.spec), classes=tuple(sorted(labels)))
        self.has_classes = bool(self.decision or (probe.outputs > 1 and labels and labels <= set(range(probe.outputs))))
        # A picture has room for only one target of each row.
        self.firsts = [target[0] if isinstance(target, list) else target for target in self.targets]
        self.about = " This is the first of its outputs." if probe.outputs > 1 and not self.has_classes else ""
        self._set_up()

    def _set_up(self) -> None:
        if self.has_classes:
            names, margin = ("true class", "predicted class"), 0.5 / max(1, max(self.firsts) - min(self.firsts))
        else:
            names, margin = ("target", "predicted"), 0.2
        self.x, self.y = (Axis.around(name, self.firsts, margin, self.has_classes) for name in names)
        rng, spread = random.Random(0), 0.25 if self.has_classes else 0.0  # without jitter, a class would be one dot
        self._shifts = [(rng.uniform(-spread, spread), rng.uniform(-spread, spread)) for _ in self.rows]

    def main(self) -> Main:
        xs = self.x.positions([target + shift for target, (shift, _) in zip(self.firsts, self._shifts)])
        say = "Each dot is a row. On the dashed line, the prediction is right."
        return self._with_dots(say, xs, xs) | {"diagonal": True}

    def frame(self, weights: list[float], at_rows: Results, detail: float) -> Frame:
        guesses = self.guesses(at_rows)
        return {"heights": self.y.positions([guess + shift for guess, (_, shift) in zip(guesses, self._shifts)])}

    def guesses(self, results: Results) -> Sequence[float]:
        if not self.has_classes:
            return results[0]
        decision = self.decision or Decision(tuple(range(self.probe.outputs)))
        return list(map(decision, zip(*results[: self.probe.outputs])))

    def _with_dots(self, say: str, xs: list[Position], ys: list[Position]) -> Main:
        dots = [Dot(x, y, *self._look(target)) for x, y, target in zip(xs, ys, self.firsts)]
        return {"say": say + self.about, "dots": dots, "axes": {"x": self.x.shown(), "y": self.y.shown()}}

    def _look(self, target: float) -> tuple[str, int]:
        """A dot's colour and number of sides."""
        if not self.has_classes:
            return colours.POSITIVE, 0
        if self.probe.outputs <= 2:
            return two_class_look(target)
        return colours.CLASSES[int(target) % len(colours.CLASSES)], (0, 3, 4, 5)[int(target) % 4]


class Curve(View):
    """One input: the fitted curve, and the pieces that the last hidden layer adds up to it."""

    points = 81

    @override
    def _set_up(self) -> None:
        self.x = Axis.around(self.names[0], [x for (x,) in self.rows])
        self.y = Axis.around("output", [*self.firsts, 0.0], 0.35)
        self._xs = spaced(self.x.low, self.x.high, self.points)
        columns = self.probe.columns
        self._picks_largest = self.has_classes and self.probe.outputs > 1
        self._is_logit = self.decision == Decision((0, 1), 0.0)
        self._hidden = columns[-2] if len(columns) > 1 and columns[-1].weights and not self._picks_largest else None

    @override
    def main(self) -> Main:
        line = "the class that the model picks" if self._picks_largest else "the model"
        is_linear = self._hidden and self.probe.columns[-1].kind == "linear"
        whole = "it" if is_linear else "what goes into the output's activation"
        if self._is_logit:
            line, whole = "the model's chance of class 1", "the score that this comes from"
        say = f"The dots are the rows, and the thick line is {line}."
        if self._hidden:
            say += f" Each thin line is a hidden unit times its weight. With the bias, they add up to {whole}."
            say += f" Only the first {MOST_UNITS} are drawn." if self._hidden.size > MOST_UNITS else ""
        xs, ys = self.x.positions(x for (x,) in self.rows), self.y.positions(self.firsts)
        return self._with_dots(say, xs, ys) | {"xs": self.x.positions(self._xs)}

    @override
    def frame(self, weights: list[float], at_rows: Results, detail: float) -> Frame:
        results, pieces = self.probe(weights, [[x] for x in self._xs]), []
        if self._hidden:
            factors = self.probe.numbers_of(self.probe.columns[-1].weights[0][:MOST_UNITS], weights)
            pieces = [[w * h for h in results[self._hidden.start + j]] for j, w in enumerate(factors)]
        curve = self.guesses(results) if self._picks_largest else results[0]
        if self._is_logit:
            curve = list(map(ops.SIGMOID.value, curve))
        units = self.units.pictures([self._xs[::4]], [unit[::4] for unit in results])
        return {"curve": self.y.positions(curve), "pieces": list(map(self.y.positions, pieces)), **units}


class Plane(View):
    """Two inputs: the rows on the shaded output."""

    points = 41 * 41 + 15 * 15

    @override
    def _set_up(self) -> None:
        self.x, self.y = (Axis.around(name, column, 0.15) for name, column in zip(self.names, zip(*self.rows)))
        low, high = min(self.firsts), max(self.firsts)
        self._middle, self._reach = (low + high) / 2, (high - low) / 2 or 1.0

    @override
    def main(self) -> Main:
        xs, ys = (axis.positions(column) for axis, column in zip((self.x, self.y), zip(*self.rows)))
        is_many = self.has_classes and self.probe.outputs > 2
        if self.has_classes:
            say = "The dots are the rows. The shading is the model's class: the deeper, the surer."
            palette = shading.by_class() if is_many else shading.two_sided(0.1, 0.5)
        else:
            say = "Orange is low and blue is high: the dots by their targets, the rest by the model."
            palette = shading.two_sided(0.0, 0.9)
        return self._with_dots(say, xs, ys) | {"palette": palette, "smooth": not is_many}

    @override
    def frame(self, weights: list[float], at_rows: Results, detail: float) -> Frame:
        across, up = (self.x.low, self.x.high), (self.y.low, self.y.high)
        fine, coarse = (shading.grid(across, up, max(6, round(side * math.sqrt(detail)))) for side in (41, 15))
        field = self._levels(self.probe(weights, fine)[: self.probe.outputs])
        units = self.units.pictures(list(zip(*coarse)), self.probe(weights, coarse))
        return {"field": shading.encoded(field), **units}

    def _levels(self, outputs: Results) -> bytes:
        if not self.has_classes:
            return shading.as_bytes(outputs[0], self._middle, self._reach)
        if self.decision:
            threshold, steepness = self.decision.threshold or 0.0, 3.0 if self.decision.threshold else 1.0
            return shading.as_bytes([math.tanh(steepness * (x - threshold)) for x in outputs[0]], 0.0, 1.0)
        if len(outputs) == 2:
            return shading.as_bytes([math.tanh((b - a) / 2) for a, b in zip(*outputs)], 0.0, 1.0)
        return bytes(map(_class_level, zip(*outputs)))

    @override
    def _look(self, target: float) -> tuple[str, int]:
        share = (target - self._middle) / self._reach
        return super()._look(target) if self.has_classes else (colours.blend(colours.signed(share), abs(share)), 0)


def _class_level(scores: tuple[float, ...]) -> int:
    """The byte for the winning class, deeper as its lead grows."""
    second, best = sorted(scores)[-2:]
    lead = math.tanh((best - second) / 2) if math.isfinite(best - second) else 0.0
    winner = scores.index(best) % len(colours.CLASSES) if not math.isnan(best) else 0
    return winner * shading.LEVELS_PER_CLASS + int(lead * (shading.LEVELS_PER_CLASS - 1))
