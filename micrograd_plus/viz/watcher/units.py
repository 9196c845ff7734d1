"""The picture of the network: a small picture of what each unit computes, and a line for each weight."""

import math
from collections.abc import Sequence

from ...nn.activations import ACTIVATIONS
from ...tutor.notation import show
from ..colours import largest_finite
from . import shading
from .content import Frame, Network, NetworkColumn
from .names import spellings
from .probe import Column, Probe, Results

_MOST_SHOWN, _MOST_COLUMNS = 16, 6
_MOST_GROWTH = 20  # times the largest weight at the start. Past that a line gets no wider, or the rest would vanish
_MOST_LAYERS_NAMED = 3
type Dead = list[tuple[Column, list[int]]]  # each layer that has dead neurons, and which they are


class Units:
    def __init__(self, probe: Probe, inputs: Sequence[str]) -> None:
        self._probe, self._inputs = probe, inputs
        self._columns = probe.columns[:_MOST_COLUMNS]
        self._drawn = [(column, j) for column in self._columns for j in range(min(column.size, _MOST_SHOWN))]
        self._links = {
            (depth, i, j): weight
            for depth, column in enumerate(self._columns)
            for j, row in enumerate(column.weights[:_MOST_SHOWN])
            for i, weight in enumerate(row[:_MOST_SHOWN])
        }

    def network(self, frames: list[Frame]) -> Network | None:
        """None if the model is not just a sequence of layers."""
        if not self._columns:
            return None
        columns = [_column("in", self._inputs)]
        for column in self._columns:
            word = "neuron" if column.weights else "output"
            columns.append(_column(column.kind, [f"layer {column.number}, {word} {j}" for j in range(column.size)]))
        if len(self._probe.columns) > _MOST_COLUMNS:
            columns[-1]["title"] += " …"
        say = "Weights: blue +, orange −, wider is larger."
        if any(frame["dead"] for frame in frames):
            say += " × is dead: 0 for all these training rows."
        if "units" in frames[0]:
            say += " A square is a neuron's output."
        inputs, palette = spellings(columns[0]["units"]), shading.two_sided(0, 1)
        return {"say": say, "inputs": inputs, "columns": columns, "links": list(self._links), "palette": palette}

    def line_weights(self, moments: Sequence[list[float]]) -> list[list[int]]:
        """For each moment, each line's weight from -100 to 100, on one scale so that growth shows."""
        numbers = [self._probe.numbers_of(list(self._links.values()), weights) for weights in moments]
        largest = largest_finite(number for moment in numbers for number in moment)
        largest = min(largest, _MOST_GROWTH * largest_finite(numbers[0]))
        return [[round(100 * max(-1.0, min(1.0, number / largest))) for number in moment] for moment in numbers]

    def dead(self, at_rows: Results, training: range) -> Dead:
        """The neurons that give 0 for all the training rows, also those that are not drawn."""
        found = []
        for column in filter(_can_die, self._probe.columns):
            outputs = at_rows[column.start : column.start + column.size]
            if dead := [j for j, numbers in enumerate(outputs) if not any(numbers[: len(training)])]:
                found.append((column, dead))
        return found

    def positions_of(self, dead: Dead) -> list[int]:
        """Where they stand among the units that are drawn, of which the inputs come first."""
        marked = {(column.number, j) for column, neurons in dead for j in neurons}
        drawn = enumerate(self._drawn, min(len(self._inputs), _MOST_SHOWN))
        return [k for k, (column, j) in drawn if (column.number, j) in marked]

    def about_dead(self, dead: Dead) -> str:
        if len(dead) > _MOST_LAYERS_NAMED:
            return f"Dead neurons: {sum(len(neurons) for _, neurons in dead)}, in {len(dead)} layers"
        counts = [f"{len(neurons)} of {column.size} in layer {column.number}" for column, neurons in dead]
        return f"Dead neurons: {', '.join(counts)}" if dead else ""

    def ranges(self, inputs: Sequence[Sequence[float]], results: Results) -> Frame:
        """From where to where each input and unit goes, at the points that gave these results."""
        ends = [_ends(numbers) for _, numbers in self._shown(inputs, results)]
        return {"ranges": [" to ".join(show(float(f"{end:.3g}")) for end in pair) for pair in ends]}

    def pictures(self, inputs: Sequence[Sequence[float]], results: Results) -> Frame:
        """The small picture of each input and unit, from its numbers at the points of a grid."""
        if not self._columns:
            return {}
        levels = b"".join(_levels(kind, numbers) for kind, numbers in self._shown(inputs, results))
        return self.ranges(inputs, results) | {"units": shading.encoded(levels)}

    def _shown(self, inputs: Sequence[Sequence[float]], results: Results) -> list[tuple[str | None, Sequence[float]]]:
        """The activation and the numbers of each unit that is drawn. An input has no activation."""
        units = [(column.kind, results[column.start + j]) for column, j in self._drawn]
        return [*[(None, numbers) for numbers in inputs[:_MOST_SHOWN]], *units]


def _can_die(column: Column) -> bool:
    """A ReLU can, and so may a neuron with an activation of the user's own. A tanh that gives 0 still learns."""
    return column.kind == "relu" or bool(column.weights and column.kind not in ACTIVATIONS)


def _ends(numbers: Sequence[float]) -> tuple[float, float]:
    if not math.isfinite(sum(numbers)):
        numbers = [x for x in numbers if not math.isnan(x)] or [math.nan]
    return min(numbers), max(numbers)


def _levels(kind: str | None, numbers: Sequence[float]) -> bytes:
    low, high = _ends(numbers)
    if kind is None:
        return shading.as_bytes(numbers, (low + high) / 2, (high - low) / 2 or 1.0)
    if kind in ACTIVATIONS and ACTIVATIONS[kind].range == (0, 1):
        return shading.as_bytes(numbers, 0.5, 0.5)
    return shading.as_bytes(numbers, 0.0, largest_finite([1.0, low, high]))


def _column(kind: str, names: Sequence[str]) -> NetworkColumn:
    title = f"{len(names)} {kind}" if len(names) <= _MOST_SHOWN else f"{_MOST_SHOWN} of {len(names)} {kind}"
    return {"title": title, "units": list(names[:_MOST_SHOWN])}
