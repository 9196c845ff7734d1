"""The numbers behind `plot.activations` and `plot.weights`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .. import ops
from .._core.checks import as_items
from .._core.foreign import is_foreign
from ..adapter.walk import Walk
from ..engine import Value
from ..graph import ancestors
from ..nn import Layer, Neuron
from ..nn.activations import BY_OP, SATURATING
from ..nn.modes import evaluating
from ..nn.outputs import plain
from ..nn.sequential import layers_in_order
from .own_models import own_layers

_FLAT = 0.02  # of the steepest slope. For tanh, that is an output beyond 0.99


@dataclass
class Activations:
    """What one layer gave: for each row, a number per unit."""

    name: str
    op: ops.Op | None
    rows: list[list[float]] = field(default_factory=list)
    slopes: list[float] = field(default_factory=list)

    def health(self) -> str:
        if self.op in SATURATING:
            steepest = self.op.slopes(self.op.value(0.0), 0.0)[0]
            return f"{sum(slope < _FLAT * steepest for slope in self.slopes) / len(self.slopes):.0%} saturated"
        if self.op is ops.RELU:
            units = list(zip(*self.rows))
            return f"{sum(not any(unit) for unit in units)} of {len(units)} dead"
        return ""


def activations_of(model: Callable[..., object], rows: Sequence[list[float]]) -> list[Activations]:
    """The graph of each row shows them. A layer is all the activations that have the same number of others before."""
    layers: dict[tuple[int, str], Activations] = {}
    scores = Activations("output", None)
    for row in rows:
        with evaluating():
            outputs, nodes = _graph(as_items(model(list(row))))
        for (depth, name), units in _by_depth(nodes).items():
            op = units[0].rule
            layer = layers.setdefault((depth, name), Activations(f"layer {depth}, {name}", op))
            layer.rows.append([unit.data for unit in units])
            layer.slopes += [op.slopes(unit.data, *unit.numbers)[0] for unit in units]
        if not all(map(_name_as_activation, outputs)):
            scores.rows.append([output.data for output in outputs])
    if not layers and not all(node.op for node in nodes if not node.is_leaf):
        raise ValueError('The activations cannot be found, as the results have no _op. Name each op, as in _op="tanh".')
    return [*[layers[key] for key in sorted(layers, key=lambda key: key[0])], *([scores] if scores.rows else [])]


def _graph(outputs: list[Any]) -> tuple[Sequence[Value], Sequence[Value]]:
    if outputs and all(map(is_foreign, outputs)):
        proxies = Walk(outputs).proxies
        return [proxies[id(output)] for output in outputs], list(proxies.values())
    if not outputs or not all(isinstance(output, Value) for output in outputs):
        raise TypeError(f"The model must give a Value or a list of them, but it gave {outputs!r:.60}.")
    return outputs, ancestors(outputs)


def _by_depth(nodes: Sequence[Value]) -> dict[tuple[int, str], list[Value]]:
    depths: dict[Value | None, int] = {None: 0}
    layers: dict[tuple[int, str], list[Value]] = {}
    for node in nodes:
        depths[node] = max(map(depths.__getitem__, node.operands), default=0)
        if name := _name_as_activation(node):
            depths[node] += 1
            layers.setdefault((depths[node], name), []).append(node)
    return layers


def _name_as_activation(node: Value) -> str:
    """An op of the user's own counts if it is a function of one sum."""
    if node.rule in BY_OP:
        return BY_OP[node.rule].name
    is_own = len(node.inputs) == 1 and node.rule.kind != "built-in"
    return node.op if is_own and node.inputs[0].rule in (ops.ADD, ops.DOT, ops.TOTAL) else ""


def weight_rows(layer: object) -> list[list[float]]:
    """Each neuron's weights. Of a whole network, those of its first layer, which are the ones that look like inputs."""
    first = next((part for part in layers_in_order(layer) if isinstance(part, (Layer, Neuron))), None)
    if first is not None:
        return [plain(neuron.w) for neuron in getattr(first, "neurons", [first])]
    if own := own_layers(layer):
        return [plain(list(neuron.w)) for neuron in own[0].neurons]
    raise TypeError(f"plot.weights needs a layer of neurons, such as model.layers[0], but got {layer!r:.60}.")
