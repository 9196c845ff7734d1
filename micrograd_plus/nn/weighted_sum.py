"""A neuron's weighted sum. Nearly all of a network's time goes here, so it goes around `dot`."""

from collections.abc import Sequence
from math import sumprod

from .._core.checks import as_items
from .._core.trust import traceable
from ..engine import Value, apply, record, split
from ..ops import DOT, Number


class Row(list[Number]):
    """What a layer is given, read once for all its neurons."""

    __slots__ = ("numbers", "operands")

    def __init__(self, items: object) -> None:
        super().__init__(as_items(items))
        try:
            self.operands, self.numbers = split(self, "a neuron")
        except TypeError:
            if len(as_items(self[0])) > 1:
                raise TypeError("A model takes one row. For many, use [model(x) for x in X] or predict(X).") from None
            raise


@traceable
def weighted_sum(weights: Sequence[Value], x: object, bias: Value) -> Value:
    """`dot(weights, x) + bias` as one node."""
    row = x if type(x) is Row else Row(x)
    if len(row) != len(weights):
        raise ValueError(f"This neuron has {len(weights)} weights, so it needs {len(weights)} inputs, not {len(row)}.")
    try:
        numbers = [weight.data for weight in weights if weight.rule is None]
        out = sumprod(numbers, row.numbers) + bias.data
        ordinary = type(out) is float and len(numbers) == len(weights) and bias.rule is None
    except AttributeError, TypeError, ValueError:
        ordinary = False
    if not ordinary:  # someone has put in a weight that is not a leaf holding a float
        return apply(DOT, (*weights, *row, bias))
    operands, all_numbers = (*weights, *row.operands, bias), (*numbers, *row.numbers, bias.data)
    return record(DOT, out, (operands, all_numbers, row.operands))  # only behind the row can there be more graph
