"""Questions that the tools ask about a graph."""

from collections.abc import Iterable, Sequence
from typing import Any

from . import ops
from .engine import Value, by_birth, results_behind
from .functions import Number
from .handwritten import grads_kept


def ancestors(roots: Iterable[Value], since: int = 0) -> list[Value]:
    """The roots and all that they were made from, leaves too, oldest first, from the one born at `since` on."""
    found: set[Any] = set(roots)
    for node in results_behind(found, since):
        found.update(node.operands)
    return sorted([node for node in found if node is not None and node.born >= since], key=by_birth)


def trial_gradients(root: Value, nodes: Sequence[Value]) -> dict[Value, float]:
    """What one `backward()` would give `nodes`, the root's ancestors. No `.grad` changes, and no hook is called."""
    results = results_behind([root])
    with grads_kept(nodes):
        for node in (*nodes, *results):
            node.grad = 0.0
        root.grad = 1.0
        for node in results:
            node.pass_back()
        return {node: float(node.grad) for node in nodes}


def arguments(node: Value) -> list[Number]:
    """What the node's op was applied to: Values, and plain numbers."""
    return [number if source is None else source for source, number in zip(node.operands, node.numbers)]


def bare(thing: Any) -> Any:
    """A Value's number. Anything else stays as it is."""
    return thing.data if isinstance(thing, Value) else thing


def is_softmax(node: Value | None) -> bool:
    """Whether this is an exp divided by a sum, from `softmax` or written by hand."""
    if node is None or node.rule is not ops.DIV or None in node.operands:
        return False
    part, whole = node.inputs
    return part.rule is ops.EXP and whole.rule in (ops.TOTAL, ops.ADD)
