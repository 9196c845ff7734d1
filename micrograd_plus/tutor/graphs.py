"""A graph, ready to be talked about. Nothing here changes a `.data` or a `.grad`."""

from functools import cached_property
from typing import Any

from .. import closures, floats
from ..calculus.sweeps import ancestry
from ..engine import Value
from .names import Names
from .notation import show


class Graph:
    """The nodes behind `root`, oldest first, with their names and the numbers of the forward pass."""

    def __init__(self, root: Value, tool: str, model: Any = None) -> None:
        if not isinstance(root, Value):
            hint = " Pick one of them, or their total()." if isinstance(root, (list, tuple)) else ""
            raise TypeError(f"{tool} needs a Value, such as the loss, but got {root!r:.60}.{hint}")
        self.root, self.nodes = root, ancestry([root])
        self.names = Names(self.nodes, model)

    @cached_property
    def _as_used(self) -> dict[Any, float]:
        used: dict[Any, float] = {}
        for node in reversed(self.nodes):
            used.update(zip(*node._operands()))
        return used

    def number(self, node: Value) -> float:
        """What the node held in the forward pass, which is what the slopes were taken at."""
        return float(self._as_used.get(node, node.data) if node._rule is None else node._out)

    @cached_property
    def changed(self) -> list[Value]:
        """The nodes whose `.data` has been assigned since, as by an optimizer."""
        return [node for node in self.nodes if differ(self.number(node), node.data)]

    def change_note(self, among: Any = None) -> str:
        changed = self.changed if among is None else [node for node in among if differ(self.number(node), node.data)]
        if not changed:
            return ""
        first, others = changed[0], f" and {len(changed) - 1} more have" if changed[1:] else " has"
        return (
            f"{self.names[first]} (then {show(self.number(first))}, now {show(first.data)}){others} changed since "
            "the forward pass. The numbers shown are those of the forward pass."
        )

    def has_gradients(self) -> bool:
        """Whether `backward()` has been through. Leaves cannot tell, as theirs may be from another graph."""
        return self.root.grad != 0.0 or any(node.grad != 0.0 for node in self.nodes if node._rule is not None)

    def gradients(self) -> dict[Value, float]:
        """What one `backward()` would give, starting from no gradients."""
        gradients = dict.fromkeys(self.nodes, 0.0)
        gradients[self.root] = 1.0
        for node in reversed(self.nodes):
            if gradients[node] != 0.0:
                for source, slope in edges(node):
                    gradients[source] += floats.times(gradients[node], slope)
        return gradients


def edges(node: Value) -> list[tuple[Value, float]]:
    """Each input that is a Value, with the node's slope for it."""
    if node._rule is None:
        return []
    return [(source, slope) for source, slope in zip(node._operands()[0], closures.slopes(node)) if source is not None]


def differ(a: float, b: float) -> bool:
    return a != b and (a == a or b == b)  # nan has not changed if it is still nan
