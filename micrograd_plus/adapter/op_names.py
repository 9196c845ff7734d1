"""Finds which of our ops a foreign result is. Its `_op` must name the op, and the op must reproduce its `.data`."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from .. import math as more_ops
from .. import ops
from ..ops import Op

_SPELLINGS = {
    ops.ADD: "+ add plus", ops.MUL: "* × mul times", ops.SUB: "- sub minus", ops.DIV: "/ div truediv",
    ops.POW: "** ^ pow power", ops.MAXIMUM: "max maximum", ops.MINIMUM: "min minimum",
}  # fmt: skip
_OF_TWO = {name: op for op, names in _SPELLINGS.items() for name in names.split()}
_UNARY = [ops.NEG, ops.ABS, ops.EXP, ops.LOG, ops.SQRT, ops.SIN, ops.COS, ops.TANH, ops.RELU, ops.SIGMOID, ops.SOFTPLUS]
_UNARY += [ops.GELU, more_ops.TAN, more_ops.ATAN, more_ops.SINH, more_ops.COSH]
_OF_ONE = {op.name.lower(): op for op in _UNARY} | {"ln": ops.LOG, "-": ops.NEG}
_OF_MANY = {"+": ops.TOTAL, "sum": ops.TOTAL, "mean": ops.MEAN}
_POWER = re.compile(r"(?:\*\*|\^|pow)\s*\(?(-?\d+\.?\d*(?:e[-+]?\d+)?)\)?")
REFLECTED = {ops.SUB: "__rsub__", ops.DIV: "__rtruediv__", ops.POW: "__rpow__"}  # the ops whose order matters


class Named(NamedTuple):
    op: Op
    exponent: float | None = None  # if the name holds it, as "**2" does


@lru_cache(512)
def op_called(name: str, operands: int) -> Named | None:
    name = name.strip().strip("_").lower()
    if operands == 1 and (power := _POWER.fullmatch(name)):
        return Named(ops.FIXED_POW, float(power[1]))
    table = _OF_ONE if operands == 1 else _OF_TWO if operands == 2 and name in _OF_TWO else _OF_MANY
    return Named(table[name]) if name in table else None


def reproduces(op: Op, numbers: Sequence[float], data: float) -> bool:
    """The slack is for an engine that rounds in another way, or to 32 bits."""
    try:
        result = op.value(*numbers)
    except ValueError, ArithmeticError:
        return False
    return result == data or math.isclose(result, data, rel_tol=1e-6, abs_tol=1e-15 if op is not ops.TANH else 1e-7)
