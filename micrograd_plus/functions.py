"""Functions of many Values. All but `softmax` make one node, however many inputs they have."""

from collections.abc import Iterable

from . import ops
from ._core.checks import as_items
from ._core.trust import traceable
from .engine import Value, apply
from .ops import DOT, Number, Op


@traceable
def dot(a: Iterable[Number], b: Iterable[Number]) -> Value:
    """The sum of the products `a[i] * b[i]`.

    >>> dot([Value(1), Value(2)], [3, 4]).data
    11.0
    """
    left, right = as_items(a), as_items(b)
    if len(left) != len(right):
        raise ValueError(f"dot needs two lists of one length, but they have {len(left)} and {len(right)} items.")
    return apply(DOT, left + right)


@traceable
def total(values: Iterable[Number]) -> Value:
    """The sum, as one node where Python's `sum` makes a chain of them.

    >>> total([Value(1), Value(2), 3]).data
    6.0
    """
    return apply(ops.TOTAL, as_items(values))


@traceable
def mean(values: Iterable[Number]) -> Value:
    """The average.

    >>> mean([Value(1), Value(2)]).data
    1.5
    """
    return _of_some(ops.MEAN, values)


@traceable
def logsumexp(values: Iterable[Number]) -> Value:
    """`log(exp(v0) + exp(v1) + ...)`, without overflow.

    >>> logsumexp([Value(1000), Value(-1000)]).data
    1000.0
    """
    return _of_some(ops.LOGSUMEXP, values)


@traceable
def softmax(values: Iterable[Number]) -> list[Value]:
    """Turn scores into probabilities that add up to 1.

    >>> [p.data for p in softmax([Value(7), Value(7)])]
    [0.5, 0.5]
    """
    if isinstance(values, Value):
        raise TypeError("softmax takes all of a layer's outputs, so it is no activation. Write softmax(model(x)).")
    scores = as_items(values)
    # Each is exp(score) / (the sum of all the exps). Those are the slopes of logsumexp, so ops.py has the formula.
    return list(ops.LOGSUMEXP.slopes(logsumexp(scores), *scores))


@traceable
def maximum(*values: Number | Iterable[Number]) -> Value:
    """The largest of several Values or numbers, or of one list of them. Ties share the gradient.

    >>> maximum(Value(1), 3, Value(2)).data
    3.0
    """
    return _of_some(ops.MAXIMUM, _unpacked(values))


@traceable
def minimum(*values: Number | Iterable[Number]) -> Value:
    """The smallest of several Values or numbers, or of one list of them. Ties share the gradient.

    >>> minimum([Value(1), 3]).data
    1.0
    """
    return _of_some(ops.MINIMUM, _unpacked(values))


def _unpacked(values: tuple[object, ...]) -> list[Number]:
    return as_items(values[0] if len(values) == 1 else values)


def _of_some(op: Op, values: Iterable[Number]) -> Value:
    operands = as_items(values)
    if not operands:
        raise ValueError(f"{op.name} needs at least one number, but got none.")
    return apply(op, operands)
