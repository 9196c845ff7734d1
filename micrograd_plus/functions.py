"""Functions of many Values. Each makes one node, however many inputs it has."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from . import ops
from .engine import Value, apply, read, record
from .floats import sumprod
from .inputs import is_list
from .ops import DOT, Op

Number = Value | float


def dot(a: Iterable[Number], b: Iterable[Number]) -> Value:
    """The sum of the products `a[i] * b[i]`.

    >>> dot([Value(1), Value(2)], [3, 4]).data
    11.0
    """
    left, right = tuple(a), tuple(b)
    if len(left) != len(right):
        raise ValueError(f"dot needs two lists of one length, but they have {len(left)} and {len(right)} items.")
    return apply(DOT, left + right)


def total(values: Iterable[Number]) -> Value:
    """The sum, as one node where Python's `sum` makes a chain of them.

    >>> total([Value(1), Value(2), 3]).data
    6.0
    """
    return apply(ops.TOTAL, tuple(values))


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
    scores = tuple(values)
    return list(ops.LOGSUMEXP.slopes(logsumexp(scores), *scores))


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


def as_items(thing: Any) -> list[Any]:
    """The items of a list, array or generator, by position. A single number is a list of one."""
    if hasattr(thing, "to_numpy"):  # iterating over a DataFrame would give its column names
        thing = thing.to_numpy(dtype=object)
    if hasattr(thing, "tolist"):
        thing = thing.tolist()
    return list(thing) if is_list(thing) else [thing]


def array_like(kind: Any, shape: tuple[int, ...], items: list[Any]) -> Any:
    """A NumPy array of Values, made without importing NumPy. On it `2 * x` doubles, where on a list it repeats."""
    array = kind(shape, dtype=object)
    array.flat = items
    return array


def _unpacked(values: tuple[Any, ...]) -> Sequence[Any]:
    return as_items(values[0]) if len(values) == 1 else values


def _of_some(op: Op, values: Iterable[Number]) -> Value:
    operands = tuple(values)
    if not operands:
        raise ValueError(f"{op.name} needs at least one number, but got none.")
    return apply(op, operands)


class Inputs(list[Number]):
    """The inputs of a layer, read once for all its neurons."""

    __slots__ = ("nodes", "numbers")

    def __init__(self, items: Any) -> None:
        super().__init__(items if type(items) is list else as_items(items))
        try:
            self.nodes, self.numbers = read(self, "a neuron")
        except TypeError:
            if len(as_items(self[0])) > 1:
                raise TypeError("A model takes one row. For many, use [model(x) for x in X] or predict(X).") from None
            raise


def weighted_sum(weights: Sequence[Value], inputs: Inputs, bias: Value) -> Value:
    """`dot(weights, inputs) + bias` as one node, without reading the inputs again."""
    try:
        numbers = [weight.data for weight in weights if weight._rule is None]
        out = sumprod(numbers, inputs.numbers) + bias.data
        ordinary = type(out) is float and len(numbers) == len(weights) and bias._rule is None
    except (AttributeError, TypeError, ValueError):
        ordinary = False
    if not ordinary:  # someone has put in a weight that is not a leaf holding a float
        return apply(DOT, (*weights, *inputs, bias))
    numbers += inputs.numbers
    numbers.append(bias.data)
    return record(DOT, out, (*weights, *inputs.nodes, bias), tuple(numbers), inputs.nodes)
