"""Leaves what `fit` has learned about the data in the model, and in the layers that it is true of.

A layer may be taken out and used in another model, and must then still know its columns or its classes.
"""

from collections.abc import Set
from copy import replace

from ..engine import Value
from ..graph import ancestors, dot_parts, is_activation, is_weighted_sum
from ..nn import Layer, Module
from ..nn.contents import contents
from ..nn.module import has_declared_call
from ..nn.sequential import layers_in_order
from .examples import Data


def leave_spec(model: Module, data: Data, trained: Set[Value]) -> None:
    model.learn_spec(data.spec, trained)
    if not all(map(has_declared_call, layers_in_order(model))):
        layers = [part for _, part in contents(model) if type(part) is Layer]
        _teach_layers([layer for layer in layers if not trained.isdisjoint(layer.parameters())], data)


def _teach_layers(layers: list[Layer], data: Data) -> None:
    """The trial row's graph shows which layers read the row as it is, and which give the outputs."""
    outputs = [output for output in data.trial if isinstance(output, Value)]
    row = list(map(id, data.examples[0][: data.inputs]))  # the very same floats, and not just equal ones
    sums = filter(is_weighted_sum, ancestors(outputs))
    reading = {z.operands[-1] for z in sums if list(map(id, dot_parts(z.numbers)[1])) == row}
    last_sums = [output.operands[0] if is_activation(output) else output for output in outputs]
    giving = [z.operands[-1] if z and is_weighted_sum(z) else None for z in last_sums]
    for layer in layers:
        biases = [neuron.b for neuron in layer.neurons]
        if reading.issuperset(biases):
            layer.learn_spec(replace(layer.data_spec, columns=data.spec.columns))
        if biases == giving:
            layer.learn_spec(replace(data.spec, columns=layer.data_spec.columns))
