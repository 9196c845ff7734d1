"""Ops of the user's own."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from .._core.checks import check_real
from .._core.observers import tell_read
from .._core.pickling import PublicName
from ..engine import Value, apply
from ..graph import bare
from ..ops import IDENTITY, Number, Op
from .chain_rule import first_order_only
from .watcher import Watcher


def primitive(name: str, value: Callable[..., float], slopes: Callable[..., object]) -> Op:
    """Make an op from `value(*inputs)`, on floats, and `slopes(out, *inputs)`, which gives one slope per input.

    Write the slopes with operators, Value's methods and `micrograd_plus.math`, and they serve for derivatives of any
    order. A rule that calls into the standard `math` gives first derivatives only.

    >>> cube = primitive("cube", lambda x: x**3, lambda out, x: (3 * x * x,))
    >>> x = Value(2.0)
    >>> cube(x).backward()
    >>> x.grad
    12.0
    """
    if not (isinstance(name, str) and callable(value) and callable(slopes)):
        raise TypeError('primitive takes a name and two functions, as in primitive("cube", value, slopes).')

    return _Primitive(name, _Value(name, value), _Slopes(name, slopes), kind="primitive")


class _Primitive(Op):
    def __reduce__(self) -> tuple[object, ...]:
        return PublicName(primitive), (self.name, *[vars(rule)["__wrapped__"] for rule in (self.value, self.slopes)])


class _Wrapper:
    def __init__(self, name: str, function: Callable[..., object]) -> None:
        self.name, self.__wrapped__ = name, function


class _Value(_Wrapper):
    def __call__(self, *numbers: float) -> float:
        result = self.__wrapped__(*numbers)
        return result if type(result) is float else check_real(result, f"The value of {self.name!r}")


class _Slopes(_Wrapper):
    """Runs a rule on floats and on Values, even if it was written for only one of the two."""

    def __call__(self, *operands: Number) -> Sequence[Number]:
        if any(isinstance(operand, Value) for operand in operands):
            return self._as_graph(operands)
        with suppress(AttributeError):  # a rule that says x.cos() needs Values
            return self._one_per_input(operands)
        return _numbers(self._one_per_input(list(map(Value, _numbers(operands)))))

    def _as_graph(self, operands: Sequence[Number]) -> Sequence[Number]:
        """What a rule makes of `x.data` would pass for a constant. And by `out == x` it means their numbers."""
        own, watcher = [apply(IDENTITY, (x,)) if isinstance(x, Value) else Value(x) for x in operands], Watcher()
        with suppress(TypeError, ValueError):  # a rule that says math.cos(x) or inputs.index(out) needs floats
            slopes = watcher.run(partial(self._one_per_input, own), older=own)
            if watcher.first_read(own) is None and not watcher.has_compared:
                return slopes
        tell_read("differentiates a primitive that has first derivatives only")
        return slopes_by_calling(self.name, self, operands)

    def _one_per_input(self, operands: Sequence[Number]) -> Sequence[Number]:
        given, inputs = self.__wrapped__(*operands), len(operands) - 1
        slopes = given if isinstance(given, (tuple, list)) else [given]
        if len(slopes) != inputs:
            raise ValueError(f"The rule of {self.name!r} must give one slope per input: {inputs}, not {len(slopes)}.")
        return [
            s if type(s) is float or isinstance(s, Value) else check_real(s, f"A slope of {self.name!r}")
            for s in slopes
        ]


def _numbers(operands: Sequence[Number]) -> list[float]:
    return list(map(bare, operands))


def slopes_by_calling(name: str, rule: Callable[..., Sequence[Any]], operands: Sequence[Number]) -> list[Value]:
    """One node per slope, whose value is found by calling the rule on floats. It works for any rule."""
    message = (
        f"The slopes of {name!r} work on floats only, so it has first derivatives only. "
        "Write them with operators, Value's methods and micrograd_plus.math: not with .data or the standard math.cos."
    )

    def slope(i: int) -> Value:
        return apply(first_order_only(lambda *numbers: rule(*numbers)[i], message), operands)

    return [slope(i) for i in range(len(operands) - 1)]
