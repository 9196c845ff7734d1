"""Recognises the neurons and layers in a graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .. import ops
from ..engine import Value
from ..perceptron import FIRE

_ACTIVATIONS = (ops.RELU, ops.LEAKY_RELU, ops.TANH, ops.SIGMOID, ops.SOFTPLUS, FIRE)


def is_weighted_sum(node: Any) -> bool:
    """Whether this is a neuron's `w·x + b`. Its inputs are the weights, then the x's, then the bias."""
    return node is not None and node._rule is ops.DOT and len(node._a) % 2 == 1


def is_activation(node: Value) -> bool:
    return node._rule in _ACTIVATIONS and node._operands()[0][0] is not None


def is_hinge(relu: Value) -> bool:
    """Whether this is `relu(1 - margin)` or `relu(-margin)`, which is off because the row is right."""
    inside = relu._prev[0]
    return inside._rule is ops.NEG or any(source is None and x == 1.0 for source, x in zip(*inside._operands()))


@dataclass
class Unit:
    """One neuron, over all the rows that went through it."""

    bias: Value
    sums: list[Value] = field(default_factory=list)
    outputs: list[Value] = field(default_factory=list)  # empty if it has no activation


def layers_of(nodes: Sequence[Value]) -> list[list[Unit]]:
    """The neurons among `nodes`, by how many neurons come before them. Also those built from `+` and `*`."""
    depths: dict[Any, int] = {None: 0}
    biases: dict[Any, Value] = {}  # for a sum, the leaf that was added into it
    units: dict[Value, Unit] = {}
    layers: dict[int, list[Unit]] = {}

    def add(z: Value, depth: int) -> None:
        if biases[z] not in units:
            units[biases[z]] = Unit(biases[z])
            layers.setdefault(depth, []).append(units[biases[z]])
        units[biases[z]].sums.append(z)

    for node in nodes:
        inputs = node._operands()[0]
        depths[node] = max(map(depths.__getitem__, inputs), default=0)
        if is_weighted_sum(node) and node._a[-1] is not None:
            biases[node] = node._a[-1]
            depths[node] += 1
            add(node, depths[node])
        elif node._rule is ops.ADD:
            found = [each if each._rule is None else biases.get(each) for each in node._prev]
            if bias := next(filter(None, found), None):
                biases[node] = bias
        elif is_activation(node) and (z := node._prev[0]) in biases:
            if not is_weighted_sum(z):
                depths[node] += 1
                add(z, depths[node])
            units[biases[z]].outputs.append(node)
    return [layers[depth] for depth in sorted(layers)]
