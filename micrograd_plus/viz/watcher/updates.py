"""The content of the page for a perceptron: update by update."""

import math
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from ...nn import Perceptron
from ...nn.exact import decimal, decimal_dot, is_near_tie, nearest_float, unrounded, written
from ...nn.perceptron import Outcome, Update
from ...tutor.narration import shortened
from ..pages.canvas import Point
from ..pages.charts import FULL, Axis
from .arrows import arrows_at_dots
from .classes import class_look
from .content import Content, Dot, Frame, Main, Outline
from .loss_chart import loss_chart
from .names import axes_of, input_name, told_apart
from .rows import MOST_ROWS

_ALL_OF_THE_FIRST, _MOST_LATER = 200, 100  # updates that get a frame
_NAME_LENGTH = 24  # letters, in the rule
_LINE_LENGTH = 90  # letters that fit across a GIF
type State = list[float]  # the weights, and then the bias


@dataclass
class PerceptronFrameBuilder:
    unit: Perceptron
    rows: list[list[float]]
    targets: list[float]
    names: list[str]

    def content(self, start: State, updates: list[Update], outcome: Outcome) -> Content:
        states = [start, *[update.after for update in updates]]
        numbers = range(len(states))
        first, later = numbers[: _ALL_OF_THE_FIRST + 1], numbers[_ALL_OF_THE_FIRST + 1 :]
        shown = sorted({*first, *later[:: 1 + len(later) // _MOST_LATER], numbers[-1]})
        self._seen = range(len(self.rows))[:: 1 + (len(self.rows) - 1) // MOST_ROWS]  # the rows that get a dot
        self._set_axes([states[k] for k in shown])
        wrong = [self._wrong(states[k]) for k in shown]  # of all the rows, also those that get no dot
        across = "update" if len(shown) == len(states) else "frame"
        curve, time_axis = loss_chart({"rows wrong": [len(rows) for rows in wrong]}, across, "rows wrong", first=0)
        frames = [self._frame(start, Frame(title="Before training", say=f"{self._rule(start)}.", text=""))]
        frames += [self._update(k, updates[k - 1], states[k - 1]) for k in shown[1:]]
        ending = "Settled" if outcome.converged else "It does not settle"
        rule = textwrap.fill(self._rule(states[-1]), _LINE_LENGTH)
        words = Frame(title=ending, say=outcome.reason, text=rule, rings=self._rings(wrong[-1]))
        frames.append(self._frame(states[-1], words))
        for i, frame in enumerate(frames):
            frame["cursor"] = time_axis.position(min(i, len(shown) - 1))
        return {"main": self._main(), "network": None, "loss": curve, "frames": frames, "milliseconds": 500}

    def _set_axes(self, states: list[State]) -> None:
        columns = list(zip(*self.rows))
        if len(columns) == 2:
            ends = [point for state in (states[0], states[-1]) for point in _near_the_line(state, columns)]
            sides = enumerate(zip(*self.rows, *ends))
            self.x, self.y = (Axis.around(input_name(self.names, i), side, 0.3) for i, side in sides)
        else:
            self.x = Axis.around("row", [0, len(self.rows) - 1], is_whole=True)
            sums = [_sum(state, self.rows[i]) for state in states[:: 1 + len(states) // 30] for i in self._seen]
            self.y = Axis.around("weighted sum - threshold", [*sums, 0.0])

    def _main(self) -> Main:
        is_plane, dots = len(self.rows[0]) == 2, []
        for i in self._seen:
            x, y = self.rows[i] if is_plane else (i, 0.0)
            dots.append(Dot(self.x.position(x), self.y.position(y), class_look(int(self.targets[i]), 2)))
        say = "It fires in the blue area, but not on its edge. A ring marks a row that this gets wrong. "
        say += f"The dashed line is where the update moves {'the edge' if is_plane else 'that row'}."
        key = [("should fire", class_look(1, 2)), ("should not", class_look(0, 2))]
        return axes_of(self.x, self.y) | {"dots": dots, "say": say, "key": key}

    def _update(self, number: int, update: Update, before: State) -> Frame:
        row, target, error = self.rows[update.row], self.targets[update.row], update.error
        weighted, threshold = _comparable(decimal_dot([*before[:-1], *row]), -before[-1])
        say = f"Row {update.row}, ({', '.join(shortened(list(map(_shown, row)), 5))}), should give {target:g}. "
        say += f"Its sum, {weighted}, is {'above' if error > 0 else 'not above'} the threshold, {threshold}, "
        say += f"so it gives {target + error:g}."
        lines = [f"error = {target + error:g} - {target:g} = {error:g}", *self._changes(update, before)]
        words = Frame(title=f"Epoch {update.epoch + 1}, update {number}", say=say, text="\n".join(lines))
        # The sentence and the ring are about the weights before the update, so those are the ones to shade.
        frame = self._frame(before, words) | {"rings": self._rings([update.row]), "after": self._moved(update, before)}
        if frame.get("edge") and not frame["after"]:
            frame["say"] += " The update leaves no edge in the picture."
        return frame

    def _moved(self, update: Update, before: State) -> Outline:
        """The new edge. With no plane to draw that in, it is the way that the row's dot goes."""
        row = self.rows[update.row]
        if len(row) == 2:
            return self._picture(update.after)["edge"]
        return self._positions([(update.row, _sum(state, row)) for state in (before, update.after)])

    def _frame(self, state: State, words: Frame) -> Frame:
        frame = self._picture(state) | words
        if frame.get("edge") == []:
            frame["say"] += " The edge is off the picture." if any(state[:-1]) else " Weights of 0 give no edge."
        return frame

    def _changes(self, update: Update, before: State) -> list[str]:
        """The arithmetic for the first few weights, and for the threshold."""
        learning, step = set(self.unit.parameters()), f"{_shown(update.lr)} × {_factor(update.error)}"
        lines = []
        for i, (weight, old, x, new) in enumerate(zip(self.unit.w, before, self.rows[update.row], update.after)):
            moved = f"= {_shown(old)} - {step} × {_factor(x)} {_result(old, update.lr, -update.error * x, new)}"
            lines.append(f"w[{i}] {moved if weight in learning else f'stays at {_shown(old)}'}")
        old, new = -before[-1], -update.after[-1]
        moved = f"= {_shown(old)} + {step} {_result(old, update.lr, update.error, new)}"
        return [*shortened(lines, 4), f"threshold {moved if self.unit.b in learning else f'stays at {_shown(old)}'}"]

    def _picture(self, state: State) -> Frame:
        if len(self.rows[0]) != 2:  # there is no plane to draw, so each row's dot is as high as its sum
            zero = self.y.position(0.0)
            heights = self.y.positions([_sum(state, self.rows[i]) for i in self._seen])
            arrows = arrows_at_dots(self.x.positions(self._seen), heights)
            return {"heights": heights, "arrows": arrows, "area": [(0, zero), (FULL, zero), (FULL, FULL), (0, FULL)]}
        area, edge = self._firing_side(state)
        return {"area": self._positions(area), "edge": self._positions(edge)}

    def _firing_side(self, state: State) -> tuple[list[Point], list[Point]]:
        """Go round the picture, keeping the corners at which it fires and the points at which the line crosses."""
        x, y = self.x, self.y
        corners, area, edge = [(x.low, y.low), (x.high, y.low), (x.high, y.high), (x.low, y.high)], [], []
        for a, b in zip(corners, [*corners[1:], corners[0]]):
            here, there = _sum(state, a), _sum(state, b)
            area += [a] if here > 0 else []
            if (here > 0) != (there > 0):
                share = here / (here - there)
                edge.append((a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])))
                area.append(edge[-1])
        return area, edge

    def _positions(self, points: list[Point]) -> Outline:
        return [(self.x.position(x), self.y.position(y)) for x, y in points]

    def _wrong(self, state: State) -> list[int]:
        return [i for i, row in enumerate(self.rows) if (_sum(state, row) > 0) != self.targets[i]]

    def _rings(self, rows: list[int]) -> list[int]:
        return [self._seen.index(i) for i in rows if i in self._seen]

    def _rule(self, state: State) -> str:
        names = told_apart([input_name(self.names, i) for i in range(len(state) - 1)], _NAME_LENGTH)
        terms = shortened([f"{_factor(w)} × {name}" for w, name in zip(state, names)], 4)
        return f"It fires where {' + '.join(terms)} > {_shown(-state[-1])}"


def _near_the_line(state: State, columns: list[tuple[float, ...]]) -> list[Point]:
    """The line's nearest point to the rows, for the axes to take in. One that is too far off is left out."""
    (w0, w1, _), (x, y) = state, [(min(column) + max(column)) / 2 for column in columns]
    share = _sum(state, (x, y)) / (w0 * w0 + w1 * w1 or 1.0)
    reach = 3 * max(max(column) - min(column) for column in columns)
    return [(x - share * w0, y - share * w1)] if abs(share) * math.hypot(w0, w1) <= reach else []


def _sum(state: State, row: Sequence[float]) -> float:
    """The weighted sum with the bias, on the same side of 0 as the perceptron has it."""
    rounded, numbers = math.sumprod(state[:-1], row) + state[-1], [*state[:-1], *row, state[-1]]
    return nearest_float(decimal_dot(numbers)) if is_near_tie(numbers, rounded) else rounded


def _shown(number: float | Decimal) -> str:
    """A rounded number could make a line false, so one with ten decimals or more is cut short, and says so."""
    return re.sub(r"(\.\d{6})\d{4,}", r"\1…", written(number))


def _factor(number: float) -> str:
    return f"({_shown(number)})" if number < 0 else _shown(number)


def _comparable(weighted: Decimal, threshold: float) -> tuple[str, str]:
    """Near a tie it may take every digit to see which is larger."""
    spell = written if math.isclose(weighted, threshold, rel_tol=1e-5, abs_tol=1e-5) else _shown
    return spell(weighted), spell(threshold)


def _result(old: float, lr: float, direction: float, new: float) -> str:
    """The end of an equation. It has ≈ where the true result has more digits than a float can hold."""
    with unrounded():
        is_exact = decimal(old) + decimal(lr) * decimal(direction) == decimal(new)
    return f"{'=' if is_exact else '≈'} {_shown(new)}"
