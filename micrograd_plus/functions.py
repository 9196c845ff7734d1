"""Functions of many Values. Each makes one node, however many inputs it has."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from . import ops
from .engine import Value, apply, by_birth, record, results_behind, split
from .handwritten import grads_kept
from .ops import DOT, Op
from .support.checks import as_items
from .support.floats import sumprod

Number = Value | float


def dot(a: Iterable[Number], b: Iterable[Number]) -> Value:
    """The sum of the products `a[i] * b[i]`.

    >>> dot([Value(1), Value(2)], [3, 4]).data
    11.0
    """
    left, right = as_items(a), as_items(b)
    if len(left) != len(right):
        raise ValueError(f"dot needs two lists of one length, but they have {len(left)} and {len(right)} items.")
    return apply(DOT, left + right)


def total(values: Iterable[Number]) -> Value:
    """The sum, as one node where Python's `sum` makes a chain of them.

    >>> total([Value(1), Value(2), 3]).data
    6.0
    """
    return apply(ops.TOTAL, as_items(values))


def mean(values: Iterable[Number]) -> Value:
    """The average.

    >>> mean([Value(1), Value(2)]).data
    1.5
    """
    return _of_some(ops.MEAN, values)


def logsumexp(values: Iterable[Number]) -> Value:
    """`log(exp(v0) + exp(v1) + ...)`, without overflow.

    >>> logsumexp([Value(1000), Value(-1000)]).data
    1000.0
    """
    return _of_some(ops.LOGSUMEXP, values)


def softmax(values: Iterable[Number]) -> list[Value]:
    """Turn scores into probabilities that add up to 1.

    >>> [p.data for p in softmax([Value(7), Value(7)])]
    [0.5, 0.5]
    """
    if isinstance(values, Value):
        raise TypeError("softmax takes all of a layer's outputs, so it is no activation. Write softmax(model(x)).")
    scores = as_items(values)
    return list(ops.LOGSUMEXP.slopes(logsumexp(scores), *scores))


def is_softmax(node: Value | None) -> bool:
    """Whether this is an exp divided by a sum, from `softmax` or written by hand."""
    if node is None or node.rule is not ops.DIV or None in node.operands:
        return False
    part, whole = node.inputs
    return part.rule is ops.EXP and whole.rule in (ops.TOTAL, ops.ADD)


def maximum(*values: Any) -> Value:
    """The largest of several Values or numbers, or of one list of them. Ties share the gradient.

    >>> maximum(Value(1), 3, Value(2)).data
    3.0
    """
    return _of_some(ops.MAXIMUM, _unpacked(values))


def minimum(*values: Any) -> Value:
    """The smallest of several Values or numbers, or of one list of them. Ties share the gradient.

    >>> minimum([Value(1), 3]).data
    1.0
    """
    return _of_some(ops.MINIMUM, _unpacked(values))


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


def _unpacked(values: tuple[Any, ...]) -> Sequence[Any]:
    return as_items(values[0]) if len(values) == 1 else values


def _of_some(op: Op, values: Iterable[Number]) -> Value:
    operands = as_items(values)
    if not operands:
        raise ValueError(f"{op.name} needs at least one number, but got none.")
    return apply(op, operands)


class Row(list[Number]):
    """What a layer is given, read once for all its neurons."""

    __slots__ = ("numbers", "operands")

    def __init__(self, items: Any) -> None:
        super().__init__(as_items(items))
        try:
            self.operands, self.numbers = split(self, "a neuron")
        except TypeError:
            if len(as_items(self[0])) > 1:
                raise TypeError("A model takes one row. For many, use [model(x) for x in X] or predict(X).") from None
            raise


def weighted_sum(weights: Sequence[Value], x: Any, bias: Value) -> Value:
    """`dot(weights, x) + bias` as one node."""
    row = x if type(x) is Row else Row(x)
    if len(row) != len(weights):
        raise ValueError(f"This neuron has {len(weights)} weights, so it needs {len(weights)} inputs, not {len(row)}.")
    try:
        numbers = [weight.data for weight in weights if weight.rule is None]
        out = sumprod(numbers, row.numbers) + bias.data
        ordinary = type(out) is float and len(numbers) == len(weights) and bias.rule is None
    except (AttributeError, TypeError, ValueError):
        ordinary = False
    if not ordinary:  # someone has put in a weight that is not a leaf holding a float
        return apply(DOT, (*weights, *row, bias))
    return record(DOT, out, ((*weights, *row.operands, bias), (*numbers, *row.numbers, bias.data), row.operands))
