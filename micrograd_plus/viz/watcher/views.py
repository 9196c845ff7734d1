"""The main picture of a model at one moment. Which it is depends on its inputs, and on whether it gives classes."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import override

from ... import ops
from ...nn.data_spec import DataSpec
from ...tutor.notation import counted, show
from .. import colours
from ..pages.charts import FULL, Axis, Position
from ..ranges import spaced
from . import shading
from .arrows import arrows_at_dots, arrows_at_line
from .classes import Classes, class_look
from .content import Cell, Dot, Frame, Look, Main
from .names import axes_of, input_name, spellings, told_apart
from .probe import Probe, Results
from .rows import ShownRows
from .units import Units

_MOST_PIECES = 32
_NAME_LENGTH = 24  # letters, in a caption


class View:
    """What all the pictures share."""

    points = 1  # how often a frame runs the model at full detail, besides once for each row

    def __init__(self, probe: Probe, rows: ShownRows, classes: Classes | None, spec: DataSpec) -> None:
        self.probe, self.rows, self.classes = probe, rows, classes
        self.columns = list(zip(*rows.inputs))
        self.names = [input_name(spec.columns, i) for i in range(len(self.columns))]
        self.target_name = spec.target_names[0] if spec.target_names else ""
        self.units = Units(probe, self.names)
        self.true_classes = list(map(classes.position_of, rows.targets)) if classes else []
        # A picture has room for only one target of each row.
        self.firsts = [target[0] if isinstance(target, list) else target for target in rows.targets]
        self._set_up()

    def _set_up(self) -> None:
        """Choose the axes."""

    def main(self, frames: list[Frame]) -> Main:
        """What all these frames share."""
        raise NotImplementedError

    def frame(self, weights: list[float], at_rows: Results, detail: float) -> Frame:
        raise NotImplementedError

    def scores(self, at_rows: Results) -> list[str]:
        """How many rows of each kind get the right class."""
        if not self.classes:
            return []
        is_right = self._is_right(at_rows)
        kinds = self.rows.kinds().items()
        return [f"{sum(is_right[i] for i in rows)} of {len(rows)} {kind} right" for kind, rows in kinds]

    def about_unseen(self, at_rows: Results, frame: Frame) -> str:
        """A sentence on what the picture cannot show."""
        if broken := sum(not all(map(math.isfinite, row)) for row in zip(*at_rows[: self.probe.outputs])):
            return f"The output is inf or nan for {counted(broken, 'row')}"
        if "heights" in frame and frame["arrows"]:
            return f"Off the picture: {counted(len(frame['arrows']), 'row')}"
        if "curve" in frame and not any(y is not None and 0 <= y <= FULL for y in frame["curve"]):
            return f"The model's line is off the picture, as far out as {show(max(at_rows[0], key=abs))}"
        return ""

    def _picked(self, results: Results) -> list[int | None]:
        return self.classes.picked(results[: self.probe.outputs]) if self.classes else []

    def _is_right(self, at_rows: Results) -> list[bool]:
        return [picked == true for picked, true in zip(self._picked(at_rows), self.true_classes)]

    def _with_dots(self, say: str, xs: list[Position], ys: list[Position], frames: list[Frame]) -> Main:
        looks = [self._look(i)._replace(is_hollow=i in self.rows.held_out) for i in range(len(xs))]
        if self.probe.outputs > 1 and not self.classes:
            say += " This is the first of its outputs."
        if any(frame.get("arrows") for frame in frames):
            say += " An arrow points to what is off the picture."
        return {"say": say + self.rows.about_sample(), "key": self._key(), "dots": list(map(Dot, xs, ys, looks))}

    def _look(self, row: int) -> Look:
        return (
            class_look(self.true_classes[row], len(self.classes.names)) if self.classes else Look(colours.POSITIVE, 0)
        )

    def _key(self) -> list[tuple[str, Look]]:
        key = []
        if self.classes and len(self.classes.names) <= len(colours.CLASSES):  # with more, the colours repeat
            names = told_apart(self.classes.names, _NAME_LENGTH)
            key = [
                (f"class {name}" if name.lstrip("-").isdigit() else name, class_look(k, len(names)))
                for k, name in enumerate(names)
            ]
        if self.rows.held_out:
            key += [("training", Look(colours.LINE, 0)), ("validation", Look(colours.LINE, 0, True))]
        return key


class Scatter(View):
    """Predictions against targets, which suits any model that gives numbers."""

    @override
    def _set_up(self) -> None:
        name = self.target_name or "target"
        self.x, self.y = (Axis.around(f"{word} {name}", self.firsts, 0.2) for word in ("true", "predicted"))
        self._xs = self.x.positions(self.firsts)

    @override
    def main(self, frames: list[Frame]) -> Main:
        say = "Each dot is a row. On the dashed line, the prediction is right."
        return self._with_dots(say, self._xs, self._xs, frames) | axes_of(self.x, self.y) | {"diagonal": True}

    @override
    def frame(self, weights: list[float], at_rows: Results, detail: float) -> Frame:
        heights = self.y.positions(at_rows[0])
        return self.units.ranges(self.columns, at_rows) | {
            "heights": heights,
            "arrows": arrows_at_dots(self._xs, heights),
        }


class Confusion(View):
    """How many rows of each class the model takes for each class, which suits any model that gives classes."""

    @override
    def main(self, frames: list[Frame]) -> Main:
        say = "Each number counts rows: by their true class, and by the one that the model picks. Blue is right."
        names = self.classes.names if self.classes else []
        titles = [f"{kind}, picked as" for kind in self.rows.kinds()]
        return {"say": say + self.rows.about_sample(), "key": [], "classes": spellings(names), "matrices": titles}

    @override
    def frame(self, weights: list[float], at_rows: Results, detail: float) -> Frame:
        picked = self._picked(at_rows)
        cells = [self._cells(picked, rows) for rows in self.rows.kinds().values()]
        return self.units.ranges(self.columns, at_rows) | {"cells": cells}

    def _cells(self, picked: list[int | None], rows: range) -> list[Cell]:
        """A cell is deeper as it holds more of its true class."""
        sizes = Counter(self.true_classes[i] for i in rows)
        counts = Counter((self.true_classes[i], guess) for i in rows if (guess := picked[i]) is not None)
        return [Cell(true, guess, n, round(0.2 + 0.45 * n / sizes[true], 2)) for (true, guess), n in counts.items()]


class Curve(View):
    """One input: the fitted curve, and the pieces that the last hidden layer adds up to it."""

    points = 81

    @override
    def _set_up(self) -> None:
        columns, classes = self.probe.columns, self.classes
        self._picks_largest = bool(classes and self.probe.outputs > 1)
        self._is_logit = bool(classes and classes.is_logit)
        self._hidden = columns[-2] if len(columns) > 1 and columns[-1].weights and not self._picks_largest else None
        self._heights: Sequence[float] = self.true_classes if self._picks_largest else self.firsts
        self.x = Axis.around(self.names[0], self.columns[0])
        name = "class, counted from 0" if self._picks_largest else self.target_name or "output"
        self.y = Axis.around(name, [*self._heights, 0.0], 0.35, is_whole=self._picks_largest)
        self._xs = spaced(self.x.low, self.x.high, self.points)

    @override
    def main(self, frames: list[Frame]) -> Main:
        line = "the class that the model picks" if self._picks_largest else "the model"
        is_linear = self._hidden and self.probe.columns[-1].kind == "linear"
        whole = "it" if is_linear else "what goes into the output's activation"
        if self.classes and self._is_logit:
            name = told_apart(self.classes.names, _NAME_LENGTH)[1]
            line, whole = f"the model's chance of class {name}", "the score that this comes from"
        say = f"The dots are the rows, and the thick line is {line}."
        if self._hidden:
            say += f" Each thin line is a hidden neuron times its weight. With the bias, they add up to {whole}."
            say += f" Only the first {_MOST_PIECES} are drawn." if self._hidden.size > _MOST_PIECES else ""
        dots = self._with_dots(say, self.x.positions(self.columns[0]), self.y.positions(self._heights), frames)
        return dots | axes_of(self.x, self.y) | {"xs": self.x.positions(self._xs)}

    @override
    def frame(self, weights: list[float], at_rows: Results, detail: float) -> Frame:
        results, xs = self.probe(weights, [[x] for x in self._xs]), self.x.positions(self._xs)
        curve, pieces = self.y.positions(self._curve(results)), self._pieces(weights, results)
        arrows = [arrow for piece in pieces for arrow in arrows_at_line(xs, piece, is_faint=True)]
        units = self.units.pictures([self._xs[::4]], [unit[::4] for unit in results])
        return units | {"curve": curve, "pieces": pieces, "arrows": arrows + arrows_at_line(xs, curve)}

    def _curve(self, results: Results) -> Sequence[float]:
        if self._picks_largest:
            return [math.nan if picked is None else picked for picked in self._picked(results)]
        return list(map(ops.SIGMOID.value, results[0])) if self._is_logit else results[0]

    def _pieces(self, weights: list[float], results: Results) -> list[list[Position]]:
        if not self._hidden:
            return []
        factors = self.probe.numbers_of(self.probe.columns[-1].weights[0][:_MOST_PIECES], weights)
        return [self.y.positions(w * h for h in unit) for w, unit in zip(factors, results[self._hidden.start :])]


class Plane(View):
    """Two inputs: the rows on the shaded output."""

    _SIDES = (41, 15)  # of the main picture's grid and of the units'
    points = sum(side * side for side in _SIDES)

    @override
    def _set_up(self) -> None:
        self.x, self.y = (Axis.around(name, column, 0.15) for name, column in zip(self.names, self.columns))
        low, high = min(self.firsts), max(self.firsts)
        self._middle, self._reach = low / 2 + high / 2, high / 2 - low / 2 or 1.0

    @override
    def main(self, frames: list[Frame]) -> Main:
        if self.classes:
            say = "The dots are the rows. The shading is the model's class: the deeper, the surer."
            say += " A ring marks a wrong validation row." if self.rows.held_out else ""
            count = len(self.classes.names)
            palettes = shading.by_class(count) if count > 2 else [shading.two_sided(0.1, 0.5)]
        else:
            (name,) = told_apart([self.target_name or "target"], _NAME_LENGTH)
            say = f"Orange is low and blue is high: the dots by their true {name}, the rest by the model."
            palettes = [shading.two_sided(0.0, 0.9)]
        dots = self._with_dots(say, self.x.positions(self.columns[0]), self.y.positions(self.columns[1]), frames)
        return dots | axes_of(self.x, self.y) | {"palettes": palettes}

    @override
    def frame(self, weights: list[float], at_rows: Results, detail: float) -> Frame:
        across, up = (self.x.low, self.x.high), (self.y.low, self.y.high)
        fine, coarse = (shading.grid(across, up, max(6, round(side * math.sqrt(detail)))) for side in self._SIDES)
        fields = self._fields(self.probe(weights, fine)[: self.probe.outputs])
        units = self.units.pictures(list(zip(*coarse)), self.probe(weights, coarse))
        rings = [i for i, is_right in enumerate(self._is_right(at_rows)) if i in self.rows.held_out and not is_right]
        return units | {"fields": list(map(shading.encoded, fields)), "rings": rings}

    def _fields(self, outputs: Results) -> list[bytes]:
        if not self.classes:
            return [shading.as_bytes(outputs[0], self._middle, self._reach)]
        if self.classes.is_logit:
            return [shading.lead(outputs[0])]
        if (threshold := self.classes.decision.threshold) is not None:
            steepness = 3.0 if threshold else 1.0
            return [shading.as_bytes([math.tanh(steepness * (x - threshold)) for x in outputs[0]], 0.0, 1.0)]
        if len(outputs) == 2:
            return [shading.lead(b - a for a, b in zip(*outputs))]
        return shading.leads(outputs)

    @override
    def _look(self, row: int) -> Look:
        if self.classes:
            return super()._look(row)
        share = (self.firsts[row] - self._middle) / self._reach
        return Look(colours.blend(colours.signed(share), min(1.0, abs(share))), 0)
