"""What the tools ask about a backward pass, answered for a graph of our own Values."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from .._core import hooks
from .._core.handwritten import grads_kept, pass_back_alone
from ..engine import Value, start_pass
from ..graph import ancestors, trial_gradients


class Visit(NamedTuple):
    """One node passing its `gradient` back, with the `.grad` of each of its inputs before and after."""

    node: Value
    gradient: float
    before: list[float]
    after: list[float]


class Adapter:
    """The graph behind `root`: its `nodes`, oldest first, and the `results` among them."""

    def __init__(self, root: Value, others: Sequence[Value] = ()) -> None:
        self.root, self.roots, self.nodes = root, [*others, root], ancestors([*others, root])
        self.results = [node for node in self.nodes if not node.is_leaf]

    def node_for(self, given: object) -> Value | None:
        """The node that stands for a Value of the user's, in this graph or not. None for anything else."""
        return given if isinstance(given, Value) else None

    def measure_slopes(self, nodes: Iterable[Value]) -> None:
        """From now on, the `edges()` of these nodes have the slopes that the user's code really uses."""

    def is_frozen(self, node: Value) -> bool:
        """Whether the engine gives this node no gradient on purpose."""
        return False

    def outdated(self) -> list[Value]:
        """The results that may have been worked out from other numbers than they show."""
        return []

    def slopes(self, node: Value) -> Sequence[float]:
        """One for each operand. It is quicker than `edges()`, which counts where a whole graph is gone through."""
        slopes: Sequence[float] = node.rule.slopes(node.computed, *node.numbers)
        return slopes

    @cached_property
    def gradients(self) -> dict[Value, float]:
        """What one `backward()` would give, starting from no gradients. No hook is called."""
        return trial_gradients(self.root, self.nodes)

    @property
    def may_reorder(self) -> bool:
        """Whether any right order of the steps shows what `backward()` does."""
        return True

    @property
    def is_wrong(self) -> bool:
        """Whether `backward()` is known to give wrong gradients here."""
        return False

    def warning(self) -> str:
        """What a reader must know before trusting the gradients, if anything."""
        return ""

    def dry_run(self, order: Sequence[Value] | None = None) -> list[Visit]:
        """One pass from gradients of 0, with no hook called and every `.grad` put back."""
        with grads_kept(self.nodes):
            for node in self.nodes:
                node.grad = 0.0
            self.root.grad = 1.0
            return list(map(_visit, self.results[::-1] if order is None else order))

    def run(self) -> Iterator[Visit]:
        """`backward()`, one node at a time."""
        nodes = self.results[::-1]
        earlier = start_pass(self.root, nodes)
        try:
            for node in nodes:
                hooks.fire(node)
                yield _visit(node)
        finally:
            for node, grad in earlier:
                node.grad += grad
        hooks.fire_leaves(self.root, nodes)


def _visit(node: Value) -> Visit:
    inputs = [source for source in node.operands if source is not None]
    gradient, before = node.grad, [float(source.grad) for source in inputs]
    pass_back_alone(node)
    return Visit(node, gradient, before, [float(source.grad) for source in inputs])
