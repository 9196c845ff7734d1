"""Every operation, declared once: its name, its value and its slopes.

A slope rule `(out, *inputs) -> one slope per input` is written in ordinary arithmetic, with no
`if` on its inputs and no call into `math`. That is what lets one rule do three jobs. Given floats
it yields the numbers for `backward()`. Given Values it yields more graph, which can be
differentiated again or compiled. Given named Values it yields a formula to print.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from . import floats

Function = Callable[..., Any]


@dataclass(slots=True, eq=False, repr=False)
class Op:
    """What a node does: `value(*inputs)` going forward, `slopes(out, *inputs)` going back."""

    name: str
    value: Callable[..., float]
    slopes: Callable[..., Sequence[Any]]
    code: str = ""  # `value` as a Python expression, for generated code; else `value` is called
    needs: str = ""  # what the inputs must be, for the error when they are not
    by_user: bool = False  # made by `primitive`, so the compiler assumes nothing about it

    def __call__(self, *inputs: Any) -> Any:
        """Give a number for numbers, and a new node if any input is a Value."""
        for item in inputs:
            if hasattr(item, "_apply"):
                return item._apply(self, inputs)
        return self.value(*inputs)

    def __repr__(self) -> str:
        return f"Op({self.name!r})"

    def __reduce__(self) -> Any:
        # Tools tell built-in ops apart by identity, so a copy of one must be the op itself.
        return BUILT_IN.get(self) or (Op, (self.name, self.value, self.slopes, self.code, self.needs, self.by_user))


def _of_one(op: Op) -> Function:
    """`op` as a plain function. On a float, as in `backward()`, it is much quicker to call."""
    value = op.value
    return lambda x: value(x) if type(x) is float else op(x)


def _of_two(op: Op) -> Function:
    value = op.value
    return lambda x, y: value(x, y) if type(x) is float and type(y) is float else op(x, y)


# Arithmetic

ADD = Op("+", operator.add, lambda out, x, y: (1.0, 1.0))
SUB = Op("-", operator.sub, lambda out, x, y: (1.0, -1.0))
MUL = Op("*", operator.mul, lambda out, x, y: (y, x))
DIV = Op("/", operator.truediv, lambda out, x, y: (1.0 / y, -out / y), needs="a divisor other than 0")
NEG = Op("neg", operator.neg, lambda out, x: (-1.0,))
ABS = Op("abs", abs, lambda out, x: (sign(x),), "abs({0})")


def _fixed_power_slopes(out: Any, x: Any, y: Any) -> Sequence[Any]:
    return times(y, raw_power(x, y - 1.0)), 0.0


def _power_slopes(out: Any, x: Any, y: Any) -> Sequence[Any]:
    return _fixed_power_slopes(out, x, y)[0], times(out, raw_log(x))


POW = Op(
    "**", operator.pow, _power_slopes, "math.pow({0}, {1})",
    needs="a whole exponent if the base is negative, and no negative exponent if the base is 0",
)  # fmt: skip
# `x ** 2` is in nearly every loss, and nobody needs the slope of its 2.
FIXED_POW = replace(POW, slopes=_fixed_power_slopes)

# Functions of one number

EXP = Op("exp", math.exp, lambda out, x: (out,), "math.exp({0})")
LOG = Op("log", math.log, lambda out, x: (1.0 / x,), "math.log({0})", "a number above 0")
SQRT = Op("sqrt", math.sqrt, lambda out, x: (0.5 * raw_power(x, -0.5),), "math.sqrt({0})", "0 or more")
SIN = Op("sin", math.sin, lambda out, x: (cos(x),), "math.sin({0})", "a finite number")
COS = Op("cos", math.cos, lambda out, x: (-sin(x),), "math.cos({0})", "a finite number")

# Activations. `x <= 0` is false for nan, so a nan passes through and stays visible.

TANH = Op("tanh", math.tanh, lambda out, x: (1.0 - out * out,), "math.tanh({0})")
SIGMOID = Op("sigmoid", floats.sigmoid, lambda out, x: (out * (1.0 - out),))
SOFTPLUS = Op("softplus", floats.softplus, lambda out, x: (sigmoid(x),))
RELU = Op("ReLU", lambda x: 0.0 if x <= 0.0 else x, lambda out, x: (step(x),), "0.0 if {0} <= 0.0 else {0}")


def _leaky_slopes(out: Any, x: Any, leak: Any) -> Sequence[Any]:
    on = step(x)
    return on + leak * (1.0 - on), x * (1.0 - on)


LEAKY_RELU = Op(
    "leaky_relu", lambda x, leak: leak * x if x <= 0.0 else x, _leaky_slopes, "{1} * {0} if {0} <= 0.0 else {0}"
)

# Any number of inputs


_ONE = (1.0,)


def _dot_slopes(out: Any, *inputs: Any) -> Sequence[Any]:
    """Each factor's slope is its partner. A bias, if there is one, has slope 1."""
    n = len(inputs) // 2
    return (inputs[n:-1] + inputs[:n] + _ONE) if len(inputs) % 2 else inputs[n:] + inputs[:n]


def dot_terms(inputs: Sequence[Any], multiply: Function) -> list[Any]:
    """A dot product's inputs as the terms of its sum: each pair multiplied, then the bias if there is one."""
    n = len(inputs) // 2
    return [*map(multiply, inputs[:n], inputs[n:]), *inputs[2 * n :]]


def _shares(parts: Sequence[Any]) -> list[Any]:
    whole = TOTAL(*parts)
    return [part / whole for part in parts]


def _logsumexp_slopes(out: Any, *inputs: Any) -> Sequence[Any]:
    """This is softmax. The parts add up to 1 already, but only as far as `out` was not rounded."""
    return _shares([exp(x - out) for x in inputs])


def _winner_slopes(out: Any, *inputs: Any) -> Sequence[Any]:
    """The input that was chosen gets the gradient, and ties share it."""
    return _shares([same(x, out) for x in inputs])


DOT = Op("dot", floats.dot, _dot_slopes)
TOTAL = Op("total", lambda *xs: sum(xs, 0.0), lambda out, *xs: (1.0,) * len(xs))
MEAN = Op("mean", floats.mean, lambda out, *xs: (1.0 / len(xs),) * len(xs))
LOGSUMEXP = Op("logsumexp", floats.logsumexp, _logsumexp_slopes)
MAXIMUM = Op("maximum", floats.maximum, _winner_slopes)
MINIMUM = Op("minimum", floats.minimum, _winner_slopes)

# Ops that the rules above are written in. They have slopes too, so derivatives go to any order.

STEP = Op("step", lambda x: 0.0 if x <= 0.0 else 1.0, lambda out, x: (0.0,), "0.0 if {0} <= 0.0 else 1.0")
SIGN = Op("sign", lambda x: 0.0 + (x > 0.0) - (x < 0.0), lambda out, x: (0.0,), "0.0 + ({0} > 0.0) - ({0} < 0.0)")
SAME = Op(
    "same", lambda x, y: 0.0 if x < y or x > y else 1.0, lambda out, x, y: (0.0, 0.0),
    "0.0 if {0} < {1} or {0} > {1} else 1.0",
)  # fmt: skip
TIMES = Op("times", floats.times, MUL.slopes)
RAW_POWER = Op("raw_power", floats.raw_power, POW.slopes)
RAW_LOG = Op("raw_log", floats.raw_log, lambda out, x: (raw_power(x, -1.0),))
IDENTITY = Op("identity", operator.pos, lambda out, x: (1.0,))
DETACH = Op("detach", operator.pos, lambda out, x: (0.0,))

# The ops as functions of numbers and Values alike, for use in slope rules (yours too).

exp: Function = _of_one(EXP)
log: Function = _of_one(LOG)
sqrt: Function = _of_one(SQRT)
sin: Function = _of_one(SIN)
cos: Function = _of_one(COS)
tanh: Function = _of_one(TANH)
sigmoid: Function = _of_one(SIGMOID)
step: Function = _of_one(STEP)
sign: Function = _of_one(SIGN)
raw_log: Function = _of_one(RAW_LOG)
same: Function = _of_two(SAME)
times: Function = _of_two(TIMES)
raw_power: Function = _of_two(RAW_POWER)

BUILT_IN = {op: name for name, op in list(globals().items()) if isinstance(op, Op)}
