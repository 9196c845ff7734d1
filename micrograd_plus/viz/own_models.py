"""Reads a network of the learner's own classes, shaped as in the lecture: `.layers`, `.neurons`, `.w` and `.b`.

Those names only say where to look. It counts as such a network if running it shows that it works like one.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from .._core.checks import as_items
from .._core.foreign import ForeignValue
from ..adapter.adapt import adapt
from ..nn.activations import BY_OP
from ..nn.outputs import plain


class Unit(Protocol):
    @property
    def w(self) -> Sequence[ForeignValue]: ...

    @property
    def b(self) -> ForeignValue: ...


class OwnLayer(NamedTuple):
    neurons: list[Unit]
    activation: str


def own_layers(model: Any) -> list[OwnLayer]:
    """Empty if the model is not such a network, layer or neuron."""
    with suppress(Exception):  # the learner's code is called with a row that it may not expect
        layers = [getattr(layer, "neurons", [layer]) for layer in getattr(model, "layers", [model])]
        row = x = [math.sin(i + 1.0) for i in range(len(layers[0][0].w))]
        found = []
        for neurons in layers:
            outputs = [neuron(x) for neuron in neurons]
            kinds = [_activation(neuron, x, output) for neuron, output in zip(neurons, outputs)]
            found.append(OwnLayer(list(neurons), "/".join(dict.fromkeys(kinds))))
            x = plain(outputs)
        if all(map(_is_close, plain(as_items(model(row))), x, strict=True)):
            return found
    return []


def _activation(neuron: Unit, x: list[float], output: object) -> str:
    """What the neuron does to its weighted sum. A ValueError if that sum is not in its graph."""
    z, adapter = math.sumprod(plain(list(neuron.w)), x) + plain(neuron.b), adapt(output, "draw")
    root, bias = adapter.root, adapter.node_for(neuron.b)
    if bias not in adapter.nodes or not any(_is_close(node.data, z) for node in adapter.results):
        raise ValueError("This is not a weighted sum.")
    if len(root.inputs) == 1 and _is_close(root.inputs[0].data, z):
        return BY_OP[root.rule].name if root.rule in BY_OP else root.op or "activation"
    return "linear" if _is_close(root.data, z) else "activation"


def _is_close(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-5, abs_tol=1e-6)
