"""The picture of the network: a small picture of what each unit computes, and a line for each weight."""

import math
from collections.abc import Sequence

from ...nn.activations import ACTIVATIONS
from ...tutor.notation import show
from ..colours import largest_finite
from . import shading
from .content import Frame, Network, NetworkColumn
from .probe import Probe

_MOST_SHOWN, _MOST_COLUMNS = 16, 6


class Units:
    def __init__(self, probe: Probe, inputs: Sequence[str]) -> None:
        self._probe, self._inputs = probe, inputs
        self._columns = probe.columns[:_MOST_COLUMNS]
        self._links = {
            (depth, i, j): weight
            for depth, column in enumerate(self._columns)
            for j, row in enumerate(column.weights[:_MOST_SHOWN])
            for i, weight in enumerate(row[:_MOST_SHOWN])
        }

    def network(self) -> Network | None:
        """None if the model is not just a sequence of layers."""
        if not self._columns:
            return None
        columns = [_column("in", self._inputs)]
        for depth, column in enumerate(self._columns, 1):
            word = "output" if column is self._probe.columns[-1] else f"layer {depth}, unit"
            columns.append(_column(column.kind, [f"{word} {j}" for j in range(column.size)]))
        if len(self._probe.columns) > _MOST_COLUMNS:
            columns[-1]["title"] += " …"
        return {"columns": columns, "links": list(self._links), "palette": shading.two_sided(0, 1)}

    def line_weights(self, moments: Sequence[list[float]]) -> list[list[int]]:
        """For each moment, each line's weight from -100 to 100, on one scale so that growth shows."""
        numbers = [self._probe.numbers_of(list(self._links.values()), weights) for weights in moments]
        largest = largest_finite(number for moment in numbers for number in moment)
        return [[round(100 * number / largest) for number in moment] for moment in numbers]

    def pictures(self, inputs: Sequence[Sequence[float]], results: Sequence[Sequence[float]]) -> Frame:
        """The small picture of each input and unit, from its numbers at the points of a grid."""
        if not self._columns:
            return {}
        shown: list[tuple[str | None, Sequence[float]]] = [(None, numbers) for numbers in inputs]
        for column in self._columns:
            shown += [(column.kind, results[column.start + j]) for j in range(min(column.size, _MOST_SHOWN))]
        levels, ranges = bytearray(), []
        for kind, numbers in shown:
            finite = numbers if math.isfinite(sum(numbers)) else list(filter(math.isfinite, numbers)) or [0.0]
            low, high = min(finite), max(finite)
            if kind is None:
                middle, reach = (low + high) / 2, (high - low) / 2 or 1.0
            else:
                middle, reach = (
                    (0.5, 0.5)
                    if kind in ACTIVATIONS and ACTIVATIONS[kind].range == (0, 1)
                    else (0.0, max(1.0, -low, high))
                )
            levels += shading.as_bytes(numbers, middle, reach)
            ranges.append(f"{show(float(f'{low:.3g}'))} to {show(float(f'{high:.3g}'))}")
        return {"units": shading.encoded(bytes(levels)), "ranges": ranges}


def _column(kind: str, names: Sequence[str]) -> NetworkColumn:
    title = f"{len(names)} {kind}" if len(names) <= _MOST_SHOWN else f"{_MOST_SHOWN} of {len(names)} {kind}"
    return {"title": title, "units": list(names[:_MOST_SHOWN])}
