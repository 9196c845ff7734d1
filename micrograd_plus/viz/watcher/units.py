"""The picture of the network: a small picture of what each unit computes, and a line for each weight."""

import math
from collections.abc import Sequence
from typing import Any

from ...tutor.notation import show
from . import shading
from .probe import Column, Probe

_MOST_SHOWN, _MOST_COLUMNS = 16, 6


class Units:
    def __init__(self, probe: Probe, inputs: Sequence[str]) -> None:
        self._probe, self._inputs = probe, inputs
        self._is_truncated = len(probe.columns) > _MOST_COLUMNS
        self._columns = probe.columns[:_MOST_COLUMNS]
        self._links = [
            (depth, i, j, weight)
            for depth, column in enumerate(self._columns)
            for j, row in enumerate(column.weights[:_MOST_SHOWN])
            for i, weight in enumerate(row[:_MOST_SHOWN])
        ]

    def fixed(self) -> dict[str, Any] | None:
        """None if the model is not just layers in a row."""
        if not self._columns:
            return None
        columns = [{"title": _title(len(self._inputs), "in"), "units": list(self._inputs[:_MOST_SHOWN])}]
        for depth, column in enumerate(self._columns, 1):
            is_last = column is self._probe.columns[-1]
            names = [f"output {j}" if is_last else f"layer {depth}, unit {j}" for j in range(column.size)]
            title = _title(column.size, column.kind) + (" …" if self._is_truncated and depth == _MOST_COLUMNS else "")
            columns.append({"title": title, "units": names[:_MOST_SHOWN]})
        return {"columns": columns, "links": [link[:3] for link in self._links], "palette": shading.two_sided(0, 1)}

    def line_weights(self, moments: Sequence[list[float]]) -> list[list[int]]:
        """For each moment, each line's weight from -100 to 100, on one scale so that growth shows."""
        numbers = [self._probe.numbers_of([link[3] for link in self._links], weights) for weights in moments]
        largest = max([abs(number) for moment in numbers for number in moment], default=0.0) or 1.0
        return [[round(100 * number / largest) for number in moment] for moment in numbers]

    def pictures(self, inputs: Sequence[Sequence[float]], results: Sequence[Sequence[float]]) -> dict[str, Any]:
        """Each unit's numbers as bytes, all in one string, and the range that they cover."""
        shown: list[tuple[Column | None, Sequence[float]]] = [(None, numbers) for numbers in inputs]
        shown += [(c, results[c.start + j]) for c in self._columns for j in range(min(c.size, _MOST_SHOWN))]
        levels, ranges = bytearray(), []
        for column, numbers in shown:
            finite = numbers if math.isfinite(sum(numbers)) else list(filter(math.isfinite, numbers)) or [0.0]
            low, high = min(finite), max(finite)
            if column is None:
                middle, reach = (low + high) / 2, (high - low) / 2 or 1.0
            else:
                middle, reach = (0.5, 0.5) if column.kind == "sigmoid" else (0.0, max(1.0, -low, high))
            levels += shading.as_bytes(numbers, middle, reach)
            ranges.append(f"{show(float(f'{low:.3g}'))} to {show(float(f'{high:.3g}'))}")
        return {"units": shading.encoded(bytes(levels)), "ranges": ranges}


def _title(size: int, kind: str) -> str:
    return f"{size} {kind}" if size <= _MOST_SHOWN else f"{_MOST_SHOWN} of {size} {kind}"
