"""The standard `math`, but the functions below also take Values. So one formula runs on floats and on Values.

Floats give the standard float, and any Value gives one node. Import it by name: `import *` leaves it out.

>>> from micrograd_plus import grad, math
>>> def height(angle):
...     return 2 * math.sin(angle)
>>> height(math.pi / 2), grad(height)(0.0).data
(2.0, 2.0)
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, overload

from . import ops
from ._core import floats
from ._core.trust import traceable
from .engine import Value, apply
from .ops import Number, Op

if not TYPE_CHECKING:
    from math import *  # noqa: F403

__all__ = [name for name in dir(math) if not name.startswith("_")]

# The ops that `ops.py` does not have. Each has a name, a value, its slopes and its code, as there.


def _log_base_slopes(out: Number, x: Number, base: Number) -> Sequence[Number]:
    scale = ops.LOG(base)
    return 1.0 / scale / x, -out / scale / base


def _asin_slope(x: Number) -> Number:
    """1 / sqrt(1 - x * x), which is infinite at -1 and 1."""
    return ops.SAFE_POW(ONE_MINUS_SQUARE(x), -0.5)


def _atan2_slopes(out: Number, y: Number, x: Number) -> Sequence[Number]:
    """x and -y over x * x + y * y. That sum could overflow, so we divide by its root twice."""
    radius = HYPOT(y, x)
    return SAFE_DIV(SAFE_DIV(x, radius), radius), -SAFE_DIV(SAFE_DIV(y, radius), radius)


def _erf_slopes(out: Number, x: Number) -> Sequence[Number]:
    return (2.0 / math.sqrt(math.pi) * ops.EXP(-x * x),)


def _safe_div_slopes(out: Number, x: Number, y: Number) -> Sequence[Number]:
    return SAFE_DIV(1.0, y), -SAFE_DIV(out, y)


_UP_TO_ONE, _UP_TO_710 = "a number from -1 to 1", "a number from about -710 to 710"

LOG_BASE = Op("log", math.log, _log_base_slopes, "math.log({0}, {1})", needs="numbers above 0, and a base other than 1")
LOG1P = Op("log1p", math.log1p, lambda out, x: (1.0 / (1.0 + x),), "math.log1p({0})", needs="a number above -1")
TAN = Op("tan", math.tan, lambda out, x: (1.0 + out * out,), "math.tan({0})", needs="a finite number")
ASIN = Op("asin", math.asin, lambda out, x: (_asin_slope(x),), "math.asin({0})", needs=_UP_TO_ONE)
ACOS = Op("acos", math.acos, lambda out, x: (-_asin_slope(x),), "math.acos({0})", needs=_UP_TO_ONE)
ATAN = Op("atan", math.atan, lambda out, x: (1.0 / (1.0 + x * x),), "math.atan({0})")
ATAN2 = Op("atan2", math.atan2, _atan2_slopes, "math.atan2({0}, {1})")
SINH: Op = Op("sinh", math.sinh, lambda out, x: (COSH(x),), "math.sinh({0})", needs=_UP_TO_710)
COSH: Op = Op("cosh", math.cosh, lambda out, x: (SINH(x),), "math.cosh({0})", needs=_UP_TO_710)
ERF = Op("erf", math.erf, _erf_slopes, "math.erf({0})")
HYPOT = Op("hypot", math.hypot, lambda out, *xs: [SAFE_DIV(x, out) for x in xs], "math.hypot({all})")

# Helpers for the slopes above. Near 1, working out 1 - x * x as it is written would lose half of the digits.
ONE_MINUS_SQUARE = Op("one_minus_square", floats.one_minus_square, lambda out, x: (-2.0 * x,))
# For this division 0 / 0 is 0, so at the origin `hypot` has a slope of 0, as `abs` has.
SAFE_DIV: Op = Op("safe_div", floats.safe_div, _safe_div_slopes, like=ops.DIV)

ops.publish(globals())

# The functions. An op gives a float for floats, and a node for a Value.


@traceable
def exp[T: (Value, float)](x: T, /) -> T:
    """e to the power of x.

    >>> exp(0.0), exp(Value(0.0)).data
    (1.0, 1.0)
    """
    return ops.EXP(x)


@overload
def log(x: float, base: float = ..., /) -> float: ...
@overload
def log(x: Number, base: Number = ..., /) -> Value: ...
@traceable
def log(x: Number, base: Number | None = None, /) -> Number:
    """The logarithm of x: the natural one, unless a base is given.

    >>> log(Value(1.0)).data, log(8, Value(2.0)).data
    (0.0, 3.0)
    """
    return ops.LOG(x) if base is None else _of_several(LOG_BASE, x, base)


@traceable
def log1p[T: (Value, float)](x: T, /) -> T:
    """log(1 + x), which stays accurate for a tiny x.

    >>> log1p(Value(1e-20)).data
    1e-20
    """
    return LOG1P(x)


@traceable
def sqrt[T: (Value, float)](x: T, /) -> T:
    """The square root.

    >>> sqrt(Value(9.0)).data
    3.0
    """
    return ops.SQRT(x)


@traceable
def sin[T: (Value, float)](x: T, /) -> T:
    """The sine of an angle in radians.

    >>> sin(Value(math.pi / 2)).data
    1.0
    """
    return ops.SIN(x)


@traceable
def cos[T: (Value, float)](x: T, /) -> T:
    """The cosine of an angle in radians.

    >>> cos(Value(math.pi)).data
    -1.0
    """
    return ops.COS(x)


@traceable
def tan[T: (Value, float)](x: T, /) -> T:
    """The tangent of an angle in radians.

    >>> round(tan(Value(math.pi / 4)).data, 9)
    1.0
    """
    return TAN(x)


@traceable
def asin[T: (Value, float)](x: T, /) -> T:
    """The angle whose sine is x, from -pi / 2 to pi / 2.

    >>> asin(Value(1.0)).data / math.pi
    0.5
    """
    return ASIN(x)


@traceable
def acos[T: (Value, float)](x: T, /) -> T:
    """The angle whose cosine is x, from 0 to pi.

    >>> acos(Value(-1.0)).data / math.pi
    1.0
    """
    return ACOS(x)


@traceable
def atan[T: (Value, float)](x: T, /) -> T:
    """The angle whose tangent is x, from -pi / 2 to pi / 2.

    >>> atan(Value(1.0)).data / math.pi
    0.25
    """
    return ATAN(x)


@overload
def atan2(y: float, x: float, /) -> float: ...
@overload
def atan2(y: Number, x: Number, /) -> Value: ...
@traceable
def atan2(y: Number, x: Number, /) -> Number:
    """The angle from the x axis to the point (x, y), from -pi to pi.

    >>> atan2(Value(1.0), -1.0).data / math.pi
    0.75
    """
    return _of_several(ATAN2, y, x)


@traceable
def sinh[T: (Value, float)](x: T, /) -> T:
    """The hyperbolic sine: (exp(x) - exp(-x)) / 2.

    >>> round(sinh(Value(1.0)).data, 4)
    1.1752
    """
    return SINH(x)


@traceable
def cosh[T: (Value, float)](x: T, /) -> T:
    """The hyperbolic cosine: (exp(x) + exp(-x)) / 2.

    >>> cosh(Value(0.0)).data
    1.0
    """
    return COSH(x)


@traceable
def tanh[T: (Value, float)](x: T, /) -> T:
    """The hyperbolic tangent, which squashes x into (-1, 1).

    >>> round(tanh(Value(1.0)).data, 4)
    0.7616
    """
    return ops.TANH(x)


@traceable
def erf[T: (Value, float)](x: T, /) -> T:
    """The error function: the chance that a normal number is within x * sqrt(2) deviations of its mean.

    >>> round(erf(Value(1.0)).data, 4)
    0.8427
    """
    return ERF(x)


@overload
def hypot(*coordinates: float) -> float: ...
@overload
def hypot(*coordinates: Number) -> Value: ...
@traceable
def hypot(*coordinates: Number) -> Number:
    """The distance from the origin to a point, in any number of dimensions.

    >>> hypot(Value(2.0), 3, 6).data
    7.0
    """
    return _of_several(HYPOT, *coordinates)


def _of_several(op: Op, *operands: Number) -> Number:
    """Like `op(*operands)`, but what is not a number is refused even if it stands beside a Value."""
    return apply(op, operands) if any(isinstance(x, Value) for x in operands) else op.value(*operands)


if TYPE_CHECKING:  # a type checker believes the first meaning of a name, so it gets the standard ones last
    from math import *  # type: ignore[assignment, no-redef]  # noqa: F403
