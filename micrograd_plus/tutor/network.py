"""Finds a network in a graph: layers of neurons, each reading the one before, for one row or for several."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ..adapter.proxy import MISMATCHED
from ..engine import Value
from ..graph import bare, is_activation
from ..ops import Number
from .names import Names
from .weighted_sums import IsWeight, WeightedSum, weighted_sums

_OUTDATED = "its sums no longer add up, as the weights have changed since. Build the loss again"


class NotANetwork(ValueError):
    def __init__(self, why: str) -> None:
        super().__init__(f'This graph is not that of a network in layers: {why}. Use view="graph".')


@dataclass(eq=False)
class Unit:
    """One neuron on one row. `z` is its weighted sum and `a` its output, which may be the same node."""

    z: Value
    a: Value
    weights: tuple[Value, ...]
    inputs: tuple[Number, ...]
    bias: Value | None
    inside: list[Value]  # the nodes on the way to `z`, and from there to `a`
    layer: int = 1  # counted from 1, as in a textbook
    index: int = 0
    row: int = 0

    @property
    def activation(self) -> str:
        """Its name, or "f" if it has none or takes several steps, or "" if there is none."""
        if self.a is self.z:
            return ""
        is_one_step = self.a.inputs == (self.z,) and (is_activation(self.a) or len(self.a.operands) == 1)
        return (self.a.rule.word or self.a.rule.name or self.a.op or "f") if is_one_step else "f"

    def slope(self) -> float:
        """Of `a` by `z`."""
        speeds = {self.z: 1.0}
        for node in [node for node in (*self.inside, self.a) if self.z.born < node.born <= self.a.born]:
            speeds[node] = sum(speeds[source] * slope for source, slope in node.edges() if source in speeds)
        return speeds[self.a]


type Layers = list[list[Unit]]


class Network:
    """`rows` has the layers that each row went through. Making one raises `NotANetwork` for any other graph."""

    def __init__(self, results: Sequence[Value], names: Names) -> None:
        self._uses = Counter(source for node in results for source in node.operands)
        self._names = names
        sums: dict[Value, WeightedSum] = {}
        for is_weight in self._ways_to_tell():  # sums with no bias at all may have their inputs taken for weights
            if not any(total.biases for total in sums.values()):
                found = weighted_sums(results, self._uses, is_weight)
                sums = found if not sums or any(total.biases for total in found.values()) else sums
        if not sums:
            is_outdated = any(node.rule is MISMATCHED for node in results)
            raise NotANetwork(_OUTDATED if is_outdated else "it has no weighted sum")
        self._readers = _readers(sums)
        self.units = self._units(results, sums)
        self.rows = self._rows()
        for layers in self.rows:
            self._check(layers)

    @cached_property
    def inner_nodes(self) -> set[Value]:
        return {node for unit in self.units for node in unit.inside}

    def row_with_gradients(self, gradients: dict[Value, float]) -> int:
        """Of the rows from which the most weights learn, that with the largest gradient. Zeros would show nothing."""

        def learning(layers: Layers) -> tuple[int, float]:
            shares = [abs(gradients[u.z] * bare(x)) for layer in layers for u in layer for x in u.inputs]
            return sum(share > 0.0 for share in shares), sum(filter(math.isfinite, shares))

        return max(range(len(self.rows)), key=lambda row: learning(self.rows[row]))

    def _ways_to_tell(self) -> Iterator[IsWeight]:
        """Which leaves may be weights: a model's parameters; else those with a name or several uses; else any."""
        if self._names.parameters:
            yield self._names.parameters.__contains__
            return
        yield lambda leaf: not self._names.is_constant(leaf) or self._uses[leaf] > 1
        yield lambda leaf: True

    def _units(self, results: Sequence[Value], sums: dict[Value, WeightedSum]) -> list[Unit]:
        owners: dict[
            Number, Unit | None
        ] = {}  # for each node that comes after a unit: that unit, if it is the only one
        units, inside = [], {node for total in sums.values() for node in total.inside}
        for node in results:
            if node in sums and (unit := self._unit(node, sums[node], owners)):
                units.append(owners.setdefault(node, unit) or unit)
            elif before := {owners[source] for source in node.inputs if source in owners}:
                owners[node] = owner = before.pop() if len(before) == 1 and node not in inside else None
                if owner:
                    owner.inside.append(node)
        last = max(unit.layer for unit in units)
        hidden = [_steps_after(unit, unit.a.born) for unit in units[:1] if unit.layer < last]
        for unit in units:
            if unit.layer == last:
                unit.a = self._output(unit, [node.op for steps in hidden for node in steps])
            unit.inside = [node for node in unit.inside if node.born < unit.a.born and node is not unit.z]
        return units

    def _output(self, unit: Unit, hidden_ops: list[str]) -> Value:
        """An activation of several steps can be told from the loss only if the hidden neurons take the same steps."""
        after = _steps_after(unit, math.inf)
        if len(hidden_ops) > 1 and [node.op for node in after[: len(hidden_ops)]] == hidden_ops and all(hidden_ops):
            return after[len(hidden_ops) - 1]
        return after[0] if after and self._uses[unit.z] == 1 and _may_be_activation(after[0]) else unit.z

    def _unit(self, z: Value, total: WeightedSum, owners: dict[Number, Unit | None]) -> Unit | None:
        """None for a sum that reads neither the data alone, nor one layer alone. It is then part of the loss."""
        weights, inputs = zip(*map(self._weight_first, total.pairs))
        unit = Unit(z, z, weights, inputs, next(iter(total.biases), None), total.inside)
        read = [x for x in inputs if isinstance(x, Value) and x in owners]
        sources = [source for x in read if (source := owners[x])]
        if read and (len(sources) != len(inputs) or len({source.layer for source in sources}) > 1):
            return None
        for source, x in zip(sources, read):
            source.a, unit.layer = x, source.layer + 1
        return unit

    def _weight_first(self, pair: Sequence[Number]) -> Sequence[Number]:
        """A weight is read by one neuron, on every row. An input is read by every neuron of a layer."""

        def evidence(x: Number) -> tuple[int, ...]:
            if not isinstance(x, Value) or not x.is_leaf:
                return (-1,)
            is_known = x in self._names.parameters
            return is_known, -len(self._readers[x]), self._uses[x], not self._names.is_constant(x)

        return pair if evidence(pair[0]) >= evidence(pair[1]) else pair[::-1]

    def _rows(self) -> list[Layers]:
        rows: defaultdict[int, defaultdict[int, list[Unit]]] = defaultdict(lambda: defaultdict(list))
        turns, layer_of, maker = Counter[tuple[Value, ...]](), dict[Value, int](), dict[Number, Unit]()
        for unit in self.units:
            unit.row = turns[unit.weights] if unit.layer == 1 else maker[unit.inputs[0]].row
            turns[unit.weights] += 1
            maker[unit.a] = unit
            if layer_of.setdefault(unit.weights[0], unit.layer) != unit.layer:
                raise NotANetwork("it uses the same weights again further on, as a loop does")
            rows[unit.row][unit.layer].append(unit)
        for layers in rows.values():
            for layer in layers.values():
                layer.sort(key=lambda unit: self._names.place(unit.weights[0]) or (0, 0))
                for index, unit in enumerate(layer):
                    unit.index = index
        return [list(rows[row].values()) for row in sorted(rows)]

    def _check(self, layers: Layers) -> None:
        first = [bare(x) for x in layers[0][0].inputs]
        if any(repr([bare(x) for x in unit.inputs]) != repr(first) for unit in layers[0][1:]):
            raise NotANetwork("the neurons of its first layer read different inputs")
        if len(layers) != len(self.rows[0]) or any(len({u.weights for u in layer}) < len(layer) for layer in layers):
            raise NotANetwork("its rows do not each go once through the same layers")
        for layer, following in pairwise(layers):
            reads = Counter(x for unit in following for x in unit.inputs)
            if reads != {unit.a: self._uses[unit.a] for unit in layer}:
                raise NotANetwork("a hidden neuron's output goes somewhere else than to the next layer")


def _readers(sums: dict[Value, WeightedSum]) -> dict[Value, set[object]]:
    """For each leaf, the neurons that read it. A neuron is known by its bias."""
    readers = defaultdict[Value, set[object]](set)
    for total in sums.values():
        for x in (x for pair in total.pairs for x in pair if isinstance(x, Value) and x.is_leaf):
            readers[x].update(total.biases)
    return readers


def _steps_after(unit: Unit, until: float) -> list[Value]:
    return [node for node in unit.inside if unit.z.born < node.born <= until]


def _may_be_activation(node: Value) -> bool:
    return is_activation(node) or (not node.rule.has_formula and len(node.operands) == 1)
