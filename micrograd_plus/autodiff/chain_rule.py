"""The chain rule once more, but on Values: where `backward()` leaves numbers, this leaves graph."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import NoReturn

from .. import ops
from ..engine import Value, apply, binary, reverse_topological_order
from ..graph import arguments
from ..ops import Number, Op

type Slopes = Callable[[Value], Sequence[Number]]
type Shares = Iterable[tuple[Value, Number]]  # operands, each with what its gradient gains


def slopes_as_graph(node: Value) -> Sequence[Number]:
    """The node's slopes, from the same rule that `backward()` calls on floats."""
    if node.rule.kind != "hand-written":
        return node.rule.slopes(node, *arguments(node))
    problem = f"The op {node.op or 'custom'!r} was written by hand, so it has first derivatives only."
    problem += " Define it with primitive() to get more."

    def as_node(slope: float) -> Value:
        return apply(first_order_only(lambda *numbers: slope, problem), arguments(node))

    return [as_node(slope) for slope in node.rule.slopes(node.computed, *node.numbers)]


def first_order_only(value: Callable[..., float], message: str) -> Op:
    """An op that stands for a slope known only as a number. Taken for a constant, it would give wrong answers."""

    def refuse(*inputs: Number) -> NoReturn:
        raise NotImplementedError(message)

    return Op("slope", value, refuse, kind="primitive")


class Joint(Op):
    """The rule of a node that was worked out together with others, none of which feeds another."""

    maker: object  # what they have in common

    def vjp(self, seeds: Mapping[Value, Number], moving: Set[Value]) -> Shares:
        """What several such nodes pass back to their operands that are `moving`, with the shared work done once."""
        raise NotImplementedError


class Sweep:
    """The part of a graph that depends on `inputs`, to be differentiated either way. `nodes` come oldest first."""

    def __init__(self, inputs: Sequence[Value], nodes: Sequence[Value], slopes: Slopes = slopes_as_graph) -> None:
        self._inputs, self._slopes = inputs, slopes
        self._edges: dict[Value, list[tuple[Value, Number]]] = {}
        self._joined: dict[object, list[Value]] = {}  # the nodes with a Joint rule, by their maker
        self.moving = set(inputs)
        self.nodes = []
        for node in nodes:
            if not self.moving.isdisjoint(node.operands):
                self.moving.add(node)
                self.nodes.append(node)
                if isinstance(node.rule, Joint):
                    self._joined.setdefault(node.rule.maker, []).append(node)

    @classmethod
    def between(cls, inputs: Sequence[Value], outputs: Sequence[Value]) -> Sweep:
        oldest = min([node.born for node in inputs], default=0)
        return cls(inputs, reverse_topological_order(outputs, oldest)[::-1])

    def vjp(self, seeds: Mapping[Value, Number]) -> list[Number]:
        """The gradient of each input, if each output starts with its seed."""
        arrived = {output: [seed] for output, seed in seeds.items()}
        for node in reversed(self.nodes):
            if isinstance(node.rule, Joint):
                for source, share in self._joint_shares(node, node.rule, arrived):
                    arrived.setdefault(source, []).append(share)
            elif node in arrived:
                gradient = _sum(arrived[node])
                for source, slope in self._edges_of(node):
                    arrived.setdefault(source, []).append(_product(gradient, slope))
        return [_sum(arrived.get(node, ())) for node in self._inputs]

    def jvp(self, tangents: Sequence[Number], outputs: Sequence[Value]) -> list[Number]:
        """How fast each output moves when the inputs move at the speeds in `tangents`."""
        speeds = {node: speed for node, speed in zip(self._inputs, tangents) if not _is(speed, 0.0)}
        for node in self.nodes:
            if any(source in speeds for source in node.operands):
                edges = self._edges_of(node)
                speeds[node] = _sum([_product(speeds[source], slope) for source, slope in edges if source in speeds])
        return [speeds.get(node, 0.0) for node in outputs]

    def jacobian(self, outputs: Sequence[Value]) -> Sequence[Sequence[Number]]:
        """A row for each output. A sweep back gives a row and a sweep forward a column, so take the way with fewer."""
        if not 0 < len(self._inputs) < len(outputs):
            return [self.vjp({output: 1.0}) for output in outputs]
        columns = [self.jvp([float(node is moved) for node in self._inputs], outputs) for moved in self._inputs]
        return list(zip(*columns))

    def _joint_shares(self, node: Value, rule: Joint, arrived: Mapping[Value, Sequence[Number]]) -> Shares:
        """The oldest passes back for them all. For a lone gradient its edges are quicker, as they are kept."""
        joined = self._joined[rule.maker]
        if node is not joined[0]:
            return ()
        seeds = {each: _sum(arrived[each]) for each in joined if each in arrived}
        if len(seeds) > 1:
            return rule.vjp(seeds, self.moving)
        return [(source, _product(seeds[each], slope)) for each in seeds for source, slope in self._edges_of(each)]

    def _edges_of(self, node: Value) -> list[tuple[Value, Number]]:
        """Like `node.edges()`, but with slopes that are graph. They are kept, since a Jacobian sweeps many times."""
        if node not in self._edges:
            pairs = zip(node.operands, self._slopes(node))
            self._edges[node] = [
                (s, slope) for s, slope in pairs if s is not None and s in self.moving and not _is(slope, 0.0)
            ]
        return self._edges[node]


# Known zeros and ones are dropped, or each order of derivative would multiply the size of the graph.
# Only a plain number is known: a Value that happens to hold 0 may still have a slope.


def _is(factor: Number, number: float) -> bool:
    return type(factor) is float and factor == number


def _product(gradient: Number, slope: Number) -> Number:
    if type(slope) is float and slope == 1.0:
        return gradient
    if type(gradient) is float:
        return slope if gradient == 1.0 else ops.SAFE_MUL(gradient, slope)
    return binary(ops.SAFE_MUL, gradient, slope)


def _sum(terms: Sequence[Number]) -> Number:
    return terms[0] if len(terms) == 1 else ops.TOTAL(*terms)
