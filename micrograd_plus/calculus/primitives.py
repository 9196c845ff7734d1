"""Ops of the user's own."""

from collections.abc import Callable, Sequence
from typing import Any

from ..engine import Value, apply
from ..inputs import real
from ..ops import Op
from .sweeps import first_order_only


def primitive(name: str, value: Callable[..., float], slopes: Callable[..., Any]) -> Op:
    """Make an op from `value(*inputs)`, on floats, and `slopes(out, *inputs)`, which gives one slope per input.

    Write the slopes with operators and Value's methods, and they serve for derivatives of any
    order. A rule that calls into `math` gives first derivatives only.

    >>> cube = primitive("cube", lambda x: x**3, lambda out, x: (3 * x * x,))
    >>> x = Value(2.0)
    >>> cube(x).backward()
    >>> x.grad
    12.0
    """
    if not (isinstance(name, str) and callable(value) and callable(slopes)):
        raise TypeError('primitive takes a name and two functions, as in primitive("cube", value, slopes).')

    def checked_value(*numbers: float) -> float:
        result = value(*numbers)
        return result if type(result) is float else real(result, f"The value of {name!r}")

    def checked_slopes(*operands: Any) -> Sequence[Any]:
        if not any(isinstance(operand, Value) for operand in operands):
            try:
                return _one_per_input(slopes(*operands), operands, name)
            except AttributeError:  # a rule that says x.cos() needs Values
                found = _one_per_input(slopes(*map(Value, operands)), operands, name)
                return [slope.data if isinstance(slope, Value) else slope for slope in found]
        try:
            as_values = [each if isinstance(each, Value) else Value(each) for each in operands]
            return _one_per_input(slopes(*as_values), operands, name)
        except TypeError:  # a rule that says math.cos(x) needs floats
            return slopes_by_calling(op, operands)

    checked_value.__wrapped__, checked_slopes.__wrapped__ = value, slopes  # type: ignore[attr-defined]
    op = Op(name, checked_value, checked_slopes, by_user=True)
    return op


def slopes_by_calling(op: Op, operands: Sequence[Any]) -> list[Value]:
    """One node per slope, whose value is found by calling the rule on floats. It works for any rule."""
    message = (
        f"The slopes of {op.name!r} work on floats only, so it has first derivatives only. "
        "Write them with operators and Value's methods: x.cos(), not math.cos(x)."
    )

    def slope(i: int) -> Value:
        return apply(first_order_only(lambda *numbers: op.slopes(*numbers)[i], message), operands)

    return [slope(i) for i in range(len(operands) - 1)]


def _one_per_input(found: Any, operands: Sequence[Any], name: str) -> list[Any]:
    slopes = found if isinstance(found, (tuple, list)) else [found]
    if len(slopes) != len(operands) - 1:
        raise ValueError(f"The rule of {name!r} must give one slope per input: {len(operands) - 1}, not {len(slopes)}.")
    return [s if type(s) is float or isinstance(s, Value) else real(s, f"Each slope of {name!r}") for s in slopes]
