"""Runs a model with the weights of an earlier moment, and reads off its hidden units too."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from ..._core.checks import as_items
from ...compiler.model_tracer import ModelTracer, declared_state
from ...compiler.trace import Untraceable
from ...engine import Value
from ...nn import Dropout, Sequential
from ...nn.mlp import activation_name
from ...nn.modes import evaluating
from ...nn.module import Model
from ...nn.outputs import plain
from ...nn.sequential import layers_in_order
from ...ops import Number
from ..own_models import own_layers

type Results = list[tuple[float, ...]]  # for each output and unit, its number at each row


def set_numbers(parameters: Sequence[Value], numbers: Sequence[float]) -> None:
    for parameter, number in zip(parameters, numbers):
        parameter.data = number


@contextmanager
def holding(parameters: Sequence[Value], numbers: Sequence[float]) -> Iterator[None]:
    """Lend the parameters other numbers. Afterwards they and the random numbers are as they were."""
    kept, dice = [parameter.data for parameter in parameters], random.getstate()
    try:
        set_numbers(parameters, numbers)
        yield
    finally:
        set_numbers(parameters, kept)
        random.setstate(dice)


@dataclass
class Column:
    """One layer. `weights` has each neuron's, if they lead straight from the column before."""

    number: int  # from 1, and a dropout counts too, so that layer 1 is model.layers[0]
    kind: str
    size: int
    weights: list[list[Value]]
    start: int  # where its units stand among a probe's results


class Probe:
    """For each row it gives the model's outputs, and then the units of each of the `columns`."""

    def __init__(self, model: Model, parameters: list[Value], row: Sequence[float]) -> None:
        self._model, self._parameters = model, parameters
        self._position = {parameter: i for i, parameter in enumerate(parameters)}
        with evaluating():
            outputs = plain(as_items(model(list(row))))
            self.outputs, numbered = len(outputs), _layers(model, row, outputs)
            self._layers = list(numbered.values())
            self.columns = self._columns(row, numbered)
            self._kernel = None
            with suppress(Untraceable):
                self._kernel = ModelTracer(model, self._layers).kernel(self._read, list(row), parameters)
        self.is_compiled = self._kernel is not None

    def __call__(self, weights: list[float], rows: Sequence[list[float]]) -> Results:
        if self._kernel and (results := self._kernel.outputs(weights, rows)):
            return list(zip(*results))
        with holding(self._parameters, weights), evaluating():
            return list(zip(*map(self._on_the_engine, rows)))

    def numbers_of(self, values: Sequence[Value], weights: list[float]) -> list[float]:
        """What these weights held at that moment. One that is not a parameter has not changed."""
        return [weights[self._position[value]] if value in self._position else plain(value) for value in values]

    def _on_the_engine(self, row: Sequence[float]) -> list[float]:
        try:
            return list(map(plain, self._read(list(row))))
        except ValueError, ArithmeticError:  # a point between the rows may lie where the model is not defined
            return [math.nan] * (self.outputs + sum(column.size for column in self.columns))

    def _read(self, x: object) -> list[Number]:
        units = []
        for layer in self._layers:
            x = layer(x)
            units += as_items(x)
        return [*as_items(x if self._layers else self._model(x)), *units]

    def _columns(self, row: Sequence[float], layers: dict[int, Any]) -> list[Column]:
        columns, x, start = [], list(row), self.outputs
        own = own_layers(self._model) if not isinstance(self._model, Sequential) else []
        for i, (number, layer) in enumerate(layers.items()):
            before, size = len(as_items(x)), len(as_items(x := layer(x)))
            weights = [getattr(neuron, "w", []) for neuron in getattr(layer, "neurons", [layer])]
            is_dense = len(weights) == size and all(len(row) == before for row in weights)
            kind = getattr(layer, "__name__", None) or activation_name(layer)
            if len(own) == len(self._layers):
                kind = own[i].activation
            columns.append(Column(number, kind.strip("<>"), size, weights if is_dense else [], start))
            start += size
        return columns


def _layers(model: Model, row: Sequence[float], outputs: list[float]) -> dict[int, Any]:
    """The layers by number, if calling them in turn is all that the model does. The learner's own MLP may pass too."""
    layers = layers_in_order(model)
    if layers == [model] and declared_state(model) is None:
        layers = list(getattr(model, "layers", layers if hasattr(model, "w") else ()))
    x: object = list(row)
    with suppress(Exception):  # these are called on a guess
        for layer in layers:
            x = layer(x)
        if layers and plain(as_items(x)) == outputs:
            return {number: layer for number, layer in enumerate(layers, 1) if type(layer) is not Dropout}
    return {}
