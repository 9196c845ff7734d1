"""The main picture of a model at one moment. Which it is depends on how many inputs the model has."""

import math
import random
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ... import ops
from ...nn.classification import Decision, classes_of, decision_of
from ...nn.data_spec import spec_of
from ...training.examples import Data
from .. import colours
from ..pages.charts import Axis
from ..ranges import spaced
from . import shading
from .probe import MOST_UNITS, Probe

MOST_ROWS = 300
Results = list[tuple[float, ...]]  # from a probe


class View:
    """Predictions against targets, which suits any model."""

    points = 1  # how many more it runs the model on per frame, at the `detail` of 1

    def __init__(self, model: Any, data: Data, probe: Probe, most_rows: int = MOST_ROWS) -> None:
        self.probe, self.names = probe, list(spec_of(model).columns or data.columns)
        picked = sorted(random.Random(0).sample(range(len(data.examples)), min(most_rows, len(data.examples))))
        self.rows = [data.examples[i][: data.inputs] for i in picked]
        self.targets, self.is_all = [data.targets[i] for i in picked], len(picked) == len(data.examples)
        self.decision: Decision | None = None
        labels = set(self.targets) if not isinstance(self.targets[0], list) else set()
        if probe.outputs == 1 and labels in ({0, 1}, {-1, 1}):
            with suppress(ValueError):  # then it is shaded as a regression
                self.decision = decision_of(model, self.rows[0], None, labels)
        self.has_classes = bool(self.decision or (probe.outputs > 1 and labels and labels <= set(range(probe.outputs))))
        self.firsts = [target[0] if isinstance(target, list) else target for target in self.targets]
        self.about = " This is the first of its outputs." if probe.outputs > 1 and not self.has_classes else ""
        self._set_up()

    def _set_up(self) -> None:
        margin, word = (0.5 / max(1, max(self.firsts) - min(self.firsts)), "class") if self.has_classes else (0.2, "")
        self.x, self.y = (
            Axis.around(f"{name} {word}".strip(), self.firsts, margin, self.has_classes)
            for name in ("true" if word else "target", "predicted")
        )
        dice, spread = random.Random(0), 0.25 if self.has_classes else 0.0  # or all of a class would be one dot
        self._shifts = [(dice.uniform(-spread, spread), dice.uniform(-spread, spread)) for _ in self.rows]

    def fixed(self) -> dict[str, Any]:
        xs = self.x.positions([target + shift for target, (shift, _) in zip(self.firsts, self._shifts)])
        say = "Each dot is a row. On the dashed line, the prediction is right."
        return {"say": say + self.about, "dots": self._dots(xs, xs), "diagonal": True}

    def frame(self, weights: list[float], at_rows: Results, detail: float) -> dict[str, Any]:
        """What changes. `at_grid`, if it is there, has some inputs and what each unit gives for them."""
        guesses = self.guesses(at_rows)
        return {"heights": self.y.positions([guess + shift for guess, (_, shift) in zip(guesses, self._shifts)])}

    def guesses(self, results: Results) -> Sequence[float]:
        if not self.has_classes:
            return results[0]
        return classes_of(results[0] if self.decision else list(zip(*results[: self.probe.outputs])), self.decision)

    def axes(self) -> dict[str, Any]:
        return {"x": self.x.shown(), "y": self.y.shown()}

    def _dots(self, xs: Sequence[Any], ys: Sequence[Any]) -> list[tuple[Any, ...]]:
        """Each row's position, colour and number of sides. Classes differ in shape too, for those who see no colour."""
        return [(x, y, *self._look(target)) for x, y, target in zip(xs, ys, self.firsts)]

    def _look(self, target: float) -> tuple[str, int]:
        if not self.has_classes:
            return colours.POSITIVE, 0
        if self.probe.outputs <= 2:
            return (colours.POSITIVE, 3) if target > 0 else (colours.NEGATIVE, 0)
        return colours.CLASSES[int(target) % len(colours.CLASSES)], (0, 3, 4, 5)[int(target) % 4]

    def name(self, i: int) -> str:
        return self.names[i][:24] if i < len(self.names) else f"x[{i}]"


class Curve(View):
    """One input: the fitted curve, and the pieces that the last hidden layer adds up to it."""

    points = 81

    def _set_up(self) -> None:
        self.x = Axis.around(self.name(0), [x for (x,) in self.rows])
        self.y = Axis.around("output", [*self.firsts, 0.0], 0.35)
        self.grid = [[x] for x in spaced(self.x.low, self.x.high, self.points)]
        columns = self.probe.columns
        self._picks_largest = self.has_classes and self.probe.outputs > 1
        self._is_logit = self.decision == Decision(0.0, 0, 1)
        self._hidden = columns[-2] if len(columns) > 1 and columns[-1].weights and not self._picks_largest else None

    def fixed(self) -> dict[str, Any]:
        line = "the class that the model picks" if self._picks_largest else "the model"
        whole = (
            "it"
            if self._hidden and self.probe.columns[-1].kind == "linear"
            else "what goes into the output's activation"
        )
        if self._is_logit:
            line, whole = "the model's chance of class 1", "the score that this comes from"
        say = f"The dots are the rows, and the thick line is {line}."
        if self._hidden:
            say += f" Each thin line is a hidden unit times its weight. With the bias, they add up to {whole}."
            say += f" Only the first {MOST_UNITS} are drawn." if self._hidden.size > MOST_UNITS else ""
        dots = self._dots(self.x.positions([x for (x,) in self.rows]), self.y.positions(self.firsts))
        return {"say": say + self.about, "dots": dots, "xs": self.x.positions([x for (x,) in self.grid])}

    def frame(self, weights: list[float], at_rows: Results, detail: float) -> dict[str, Any]:
        results, pieces = self.probe(weights, self.grid), []
        if self._hidden:
            factors = self.probe.numbers_of(self.probe.columns[-1].weights[0][:MOST_UNITS], weights)
            pieces = [[w * h for h in results[self._hidden.start + j]] for j, w in enumerate(factors)]
        curve = self.guesses(results) if self._picks_largest else results[0]
        if self._is_logit:
            curve = list(map(ops.SIGMOID.value, curve))
        at_grid = [[x for (x,) in self.grid[::4]]], [unit[::4] for unit in results]
        return {"curve": self.y.positions(curve), "pieces": list(map(self.y.positions, pieces)), "at_grid": at_grid}


class Plane(View):
    """Two inputs: the rows on the shaded output."""

    points = 41 * 41 + 15 * 15

    def _set_up(self) -> None:
        self.x, self.y = (Axis.around(self.name(i), column, 0.15) for i, column in enumerate(zip(*self.rows)))
        low, high = min(self.firsts), max(self.firsts)
        self._middle, self._reach = (low + high) / 2, (high - low) / 2 or 1.0

    def fixed(self) -> dict[str, Any]:
        xs, ys = (axis.positions(column) for axis, column in zip((self.x, self.y), zip(*self.rows)))
        if not self.has_classes:
            say, palette = (
                "Orange is low and blue is high: the dots by their targets, the rest by the model.",
                (0.0, 0.9),
            )
        else:
            say, palette = "The dots are the rows. The shading is the model's class: the deeper, the surer.", (0.1, 0.5)
        is_many = self.has_classes and self.probe.outputs > 2
        colouring = {"palette": shading.by_class() if is_many else shading.two_sided(*palette), "smooth": not is_many}
        return {"say": say + self.about, "dots": self._dots(xs, ys), **colouring}

    def frame(self, weights: list[float], at_rows: Results, detail: float) -> dict[str, Any]:
        across, up = (self.x.low, self.x.high), (self.y.low, self.y.high)
        fine, coarse = (shading.grid(across, up, max(6, round(side * math.sqrt(detail)))) for side in (41, 15))
        field = self._levels(self.probe(weights, fine)[: self.probe.outputs])
        return {"field": shading.encoded(field), "at_grid": (list(zip(*coarse)), self.probe(weights, coarse))}

    def _levels(self, outputs: Results) -> bytes:
        if not self.has_classes:
            return shading.as_bytes(outputs[0], self._middle, self._reach)
        if self.decision:
            edge, steepness = self.decision.threshold or 0.0, 3.0 if self.decision.threshold else 1.0
            return shading.as_bytes([math.tanh(steepness * (x - edge)) for x in outputs[0]], 0.0, 1.0)
        if len(outputs) == 2:
            return shading.as_bytes([math.tanh((b - a) / 2) for a, b in zip(*outputs)], 0.0, 1.0)
        return bytes(map(_class_level, zip(*outputs)))

    def _look(self, target: float) -> tuple[str, int]:
        share = (target - self._middle) / self._reach
        return super()._look(target) if self.has_classes else (colours.blend(colours.signed(share), abs(share)), 0)


def _class_level(scores: tuple[float, ...]) -> int:
    second, best = sorted(scores)[-2:]
    lead = math.tanh((best - second) / 2) if math.isfinite(best - second) else 0.0
    winner = scores.index(best) % len(colours.CLASSES) if best == best else 0
    return winner * shading.LEVELS_PER_CLASS + int(lead * (shading.LEVELS_PER_CLASS - 1))
