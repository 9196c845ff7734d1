"""Arithmetic as on paper, for the perceptron.

In floats 0.1 + 0.2 is a hair above 0.3. A smooth neuron hardly notices, but a perceptron would fire where it should
not. So here a float stands for the shortest decimal that prints as it: 0.1 is exactly one tenth.
"""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from decimal import MAX_PREC, Context, Decimal, localcontext
from functools import lru_cache
from operator import mul

from .._core.floats import dot_parts

_ALL_DIGITS = Context(prec=MAX_PREC, traps=[])  # with no traps, inf * 0 is nan, as it is for floats


def unrounded() -> AbstractContextManager[Context]:
    """In `with unrounded():`, sums and products of Decimals keep all their digits."""
    return localcontext(_ALL_DIGITS)


@lru_cache(4096)  # the same weights come back for every row
def decimal(number: float) -> Decimal:
    return Decimal(repr(float(number) + 0.0))  # adding 0.0 turns -0.0 into 0.0


def decimal_dot(numbers: Sequence[float]) -> Decimal:
    """The exact sum of a `dot` node's numbers: weights, then inputs, then a bias or none.

    >>> print(decimal_dot([0.1, 0.2, 1, 1, -0.3]))
    0.00
    """
    weights, inputs, bias = dot_parts(list(map(decimal, numbers)))
    with unrounded():
        return sum([*map(mul, weights, inputs), *bias], Decimal(0))


def is_near_tie(numbers: Sequence[float], rounded_sum: float) -> bool:
    """Whether floats may have put the sum of a `dot` node's numbers on the wrong side of 0. It is true for nan."""
    size = math.hypot(1.0, *numbers)  # no product is above its square, and rounding costs far less than 1e-9 of that
    return not abs(rounded_sum) > size * size * 1e-9


def nearest_float(number: Decimal) -> float:
    """Only 0 becomes 0.0, so a sum that is too small for a float still keeps its sign."""
    rounded = float(number)
    if rounded == 0.0 and number != 0:
        return math.copysign(math.ulp(0.0), rounded)
    return rounded


def written(number: float | Decimal) -> str:
    """All of a number's digits, and no more.

    >>> written(100.0), written(0.1234567), written(1e-20)
    ('100', '0.1234567', '1e-20')
    """
    digits = (number if isinstance(number, Decimal) else decimal(number)).normalize(_ALL_DIGITS)
    return f"{digits:f}" if -7 < digits.adjusted() < 16 else f"{digits:e}"
