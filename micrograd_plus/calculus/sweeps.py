"""The chain rule once more, but on Values: where `backward()` leaves numbers, this leaves graph."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from .. import closures, engine, ops
from ..engine import Value, record
from ..functions import Number
from ..ops import Op

Slopes = Callable[[Value], Sequence[Number]]

_times = engine._binary(ops.TIMES)


def ancestry(outputs: Iterable[Value], since: float = -1.0) -> list[Value]:
    """The outputs and all that they were made from, oldest first, leaving out what is older than `since`."""
    found = [node for node in dict.fromkeys(outputs) if node._stamp >= since]
    seen = set(found)
    for node in found:
        for source in node._operands()[0]:
            if source is not None and source not in seen and source._stamp >= since:
                seen.add(source)
                found.append(source)
    found.sort(key=engine._by_stamp)
    return found


def operands(node: Value) -> list[Number]:
    """What the node's op was applied to: Values, and plain numbers."""
    return [number if source is None else source for source, number in zip(*node._operands())]


def slopes_as_graph(node: Value) -> Sequence[Number]:
    """The node's slopes, from the same rule that `backward()` calls on floats."""
    rule = node._rule
    if type(rule) is Op:
        return rule.slopes(node, *operands(node))
    if hasattr(rule, "slopes"):  # a compiled call
        return rule.slopes(node._prev)  # type: ignore[no-any-return]
    problem = f"The op {node._op!r} was made with a _backward closure, so it has first derivatives only."
    dead_end = first_order_only(lambda *inputs: 0.0, problem + " Define it with primitive() to get more.")
    return [record(dead_end, slope, *node._operands()) for slope in closures.slopes(node)]


def first_order_only(value: Callable[..., float], message: str) -> Op:
    """An op that stands for a slope known only as a number. Taken for a constant, it would give wrong answers."""

    def refuse(*inputs: Any) -> NoReturn:
        raise NotImplementedError(message)

    return Op("slope", value, refuse, by_user=True)


class Sweep:
    """The part of a graph that lies between `inputs` and `outputs`, to be differentiated either way."""

    def __init__(self, inputs: Sequence[Value], outputs: Sequence[Value], slopes: Slopes = slopes_as_graph) -> None:
        self._inputs, self._outputs, self._slopes = inputs, outputs, slopes
        self._edges: dict[Value, list[tuple[Value, Number]]] = {}
        self._moving = set(inputs)
        self._nodes = []
        for node in ancestry(outputs, min([each._stamp for each in inputs], default=0.0)):
            if node not in self._moving and not self._moving.isdisjoint(node._operands()[0]):
                self._moving.add(node)
                self._nodes.append(node)

    def backward(self, output: Value, seed: Number = 1.0) -> list[Number]:
        """The derivative of one output by each input, times `seed`."""
        parts = {output: [seed]}
        for node in reversed(self._nodes):
            if node in parts:
                gradient = _sum(parts.pop(node))
                for source, slope in self._edges_of(node):
                    parts.setdefault(source, []).append(_product(gradient, slope))
        return [_sum(parts.get(node, ())) for node in self._inputs]

    def forward(self, tangents: Sequence[Number]) -> list[Number]:
        """How fast each output moves when the inputs move at the speeds in `tangents`."""
        speeds = {node: speed for node, speed in zip(self._inputs, tangents) if not _is(speed, 0.0)}
        for node in self._nodes:
            if not speeds.keys().isdisjoint(node._prev):
                edges = self._edges_of(node)
                speeds[node] = _sum([_product(speeds[source], slope) for source, slope in edges if source in speeds])
        return [speeds.get(node, 0.0) for node in self._outputs]

    def _edges_of(self, node: Value) -> list[tuple[Value, Number]]:
        """The inputs that move, each with its slope. They are kept, since a Jacobian sweeps many times."""
        if node not in self._edges:
            pairs = zip(node._operands()[0], self._slopes(node))
            self._edges[node] = [(s, slope) for s, slope in pairs if s in self._moving and not _is(slope, 0.0)]
        return self._edges[node]


# Known zeros and ones are dropped, or each order of derivative would multiply the size of the graph.
# Only a plain number is known: a Value that happens to hold 0 may still have a slope.


def _is(thing: Number, number: float) -> bool:
    return type(thing) is float and thing == number


def _product(gradient: Any, slope: Any) -> Number:
    if type(slope) is float and slope == 1.0:
        return gradient  # type: ignore[no-any-return]
    if type(gradient) is float:
        return slope if gradient == 1.0 else ops.times(gradient, slope)  # type: ignore[no-any-return]
    return _times(gradient, slope)


def _sum(parts: Sequence[Number]) -> Number:
    return parts[0] if len(parts) == 1 else ops.TOTAL(*parts)
