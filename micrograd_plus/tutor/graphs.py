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
            if hasattr(root, "backward"):
                hint = f" That one is from {type(root).__module__}, not from micrograd_plus."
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

    def change_note(self, node: Value | None = None) -> str:
        """What has been assigned to since it was used: in the whole graph, or in one node's own arithmetic."""
        nodes = self.nodes if node is None else [node]
        uses = [(each, each._out) for each in nodes if each._rule is not None]
        uses += [pair for each in nodes for pair in zip(*each._operands()) if pair[0] is not None]  # type: ignore[misc]
        changed = {source: then for source, then in uses if differ(then, source.data)}
        if not changed:
            return ""
        (first, then), *others = changed.items()
        verb = f" and {len(others)} more have" if others else " has"
        return (
            f"{self.names[first]} (then {show(then)}, now {show(first.data)}){verb} changed since the forward pass. "
            "Each op is shown with the numbers that it was given then."
        )

    def has_gradients(self) -> bool:
        """Whether `backward()` has been through. The other nodes cannot tell: theirs may be from another graph."""
        return self.root.grad != 0.0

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
