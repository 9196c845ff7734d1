"""A graph with the names and numbers of its nodes. Nothing here changes a `.data` or a `.grad`."""

import math
from collections.abc import Sequence
from functools import cached_property

from ..adapter.adapt import adapt
from ..adapter.native import Adapter
from ..engine import Value
from .names import Model, Names
from .network import Network, NotANetwork
from .notation import show


class Graph:
    """The nodes behind a root, oldest first, with their names and the numbers of the forward pass."""

    def __init__(self, adapter: Adapter, model: Model | None = None) -> None:
        self.adapter, self.root, self.nodes, self.results = adapter, adapter.root, adapter.nodes, adapter.results
        self.names = Names(self.nodes, adapter.node_for, model)

    @cached_property
    def network(self) -> Network | None:
        try:
            return Network(self.results, self.names)
        except NotANetwork:
            return None

    def name_the_neurons(self) -> None:
        """As in a textbook, whatever they were built from. With several rows, each name says which it is of."""
        network, names = self.network, dict[Value, str]()
        for unit in network.units if network and len(network.rows[0]) + len(network.rows[0][0]) > 2 else ():
            layer, index = self.names.place(unit.weights[0]) or (unit.layer, unit.index)
            row = f"@row{unit.row}" if network and len(network.rows) > 1 else ""
            names |= {unit.a: f"a{layer}[{index}]{row}", unit.z: f"z{layer}[{index}]{row}"}
            names |= {weight: f"w{layer}[{index},{i}]" for i, weight in enumerate(unit.weights)}
            names |= {unit.bias: f"b{layer}[{index}]"} if unit.bias else {}
            self.names.parameters.update([*unit.weights, *([unit.bias] if unit.bias else [])])
        self.names.suggest(names)

    @cached_property
    def _as_used(self) -> dict[Value | None, float]:
        """What each operand held when it was first used."""
        return {source: x for node in reversed(self.results) for source, x in zip(node.operands, node.numbers)}

    def number(self, node: Value) -> float:
        """What the node held in the forward pass, which is what the slopes were taken at."""
        return float(self._as_used.get(node, node.data) if node.is_leaf else node.computed)

    def change_note(self, node: Value | None = None) -> str:
        """A note on any `.data` that has changed since it was used, in the whole graph or just by `node`."""
        results = self.results if node is None else [node]
        uses: list[tuple[Value | None, float]] = [(result, result.computed) for result in results if not result.is_leaf]
        uses += [use for result in results for use in zip(result.operands, result.numbers)]
        changed = {source: then for source, then in uses if source is not None and differ(then, source.data)}
        if not changed:
            return ""
        (first, then), *others = changed.items()
        verb = f" and {len(others)} more have" if others else " has"
        return (
            f"{self.names[first]} (then {show(then)}, now {show(first.data)}){verb} changed since the forward pass. "
            "Each op is shown with the numbers that it was given then."
        )

    def has_gradients(self) -> bool:
        """Whether `backward()` has run. Only the root tells, as other nodes may have gradients from another graph."""
        return any(root.grad != 0.0 for root in self.adapter.roots)

    @property
    def gradients(self) -> dict[Value, float]:
        return self.adapter.gradients

    def sum_note(self) -> str:
        """A note on the first `.grad` that is not what one backward pass gives, if there is one."""
        for node in self.nodes if len(self.adapter.roots) == 1 else ():
            once = self.gradients[node]
            if node.grad != 0.0 and differ(node.grad, once) and not math.isclose(node.grad, once, abs_tol=1e-12):
                return (
                    f"{self.names[node]}.grad is {show(node.grad)}, but one backward() gives {show(once)}. "
                    "Unless you changed it, it is a sum over several passes: grads add up until you zero them."
                )
        return ""


def graph_of(root: object, tool: str, model: Model | None = None, others: Sequence[object] = ()) -> Graph:
    """For a tool that shows what the user's code does, whether `root` is our Value or a learner's own."""
    adapter = adapt(root, tool, others)
    adapter.measure_slopes(adapter.results)
    graph = Graph(adapter, model)
    graph.name_the_neurons()
    return graph


def differ(a: float, b: float) -> bool:
    return a != b and (a == a or b == b)  # nan has not changed if it is still nan
