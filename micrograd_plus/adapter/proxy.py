"""A Value that stands for a foreign one, so that the tools can ask it what they ask any node."""

import math
from collections.abc import Sequence
from typing import Any, override

from .. import ops
from .._core.checks import as_float
from .._core.foreign import ForeignValue
from ..engine import Many, Operands, Value
from ..ops import Op
from .attributes import held_by, listed_inputs, number, stored_slopes
from .op_names import REFLECTED, op_called, reproduces


def _no_slopes(out: float, *numbers: float) -> list[float]:
    return [math.nan] * len(numbers)


UNKNOWN = Op("", float, _no_slopes, kind="hand-written")
# The op's name is known, but the op does not give this `.data`. It is wrong, or some `.data` has changed since.
MISMATCHED = Op("", float, _no_slopes, kind="hand-written")


class Proxy(Value):
    """It has a copy of the original's numbers. `rule` is the op of ours that gives them, if there is one."""

    __slots__ = ("_name", "inputs", "label", "numbers", "operands", "original", "own_slopes")
    inputs: tuple[Proxy, ...]
    operands: Operands
    numbers: tuple[float, ...]
    own_slopes: Sequence[float] | None  # one per input, where the learner's code has other slopes than `rule`

    def __init__(self, original: ForeignValue, inputs: tuple[Proxy, ...], born: int) -> None:
        data, grad = original.data, original.grad
        self.original, self.born, self.own_slopes = original, born, None
        self.data = self.computed = data if type(data) is float else _data_as_float(original)
        self.grad = grad if type(grad) is float else number(grad)
        self.label = getattr(original, "label", "") or ""
        self.inputs = self.operands = inputs
        self._name, self.rule, self.numbers = "", None, ()
        if inputs:
            self.rule, self.numbers = UNKNOWN, tuple([source.data for source in inputs])
            if name := getattr(original, "_op", ""):
                self._name = str(name)
                self._recognise()

    @property
    def _many(self) -> Many:  # type: ignore[override]  # the engine's own walk reads this
        return self.operands, self.numbers, self.operands

    @override
    def edges(self) -> list[tuple[Value, float]]:
        return super().edges() if self.own_slopes is None else list(zip(self.inputs, self.own_slopes))

    @override
    def pass_back(self) -> None:
        for source, slope in self.edges():
            if self.grad != 0.0 and slope != 0.0:
                source.grad += self.grad * slope

    def _recognise(self) -> None:
        operands, numbers, named = self.operands, self.numbers, op_called(self._name, len(self.operands))
        if named and named.exponent is not None:
            operands, numbers = (*operands, None), (*numbers, named.exponent)
        elif len(operands) == 1 and op_called(self._name, 2) and (second := self._unlisted_operand()):
            operands, numbers, named = (*operands, second[0]), (*numbers, second[1]), op_called(self._name, 2)
        if named is None:
            return
        op, fits = named.op, reproduces(named.op, numbers, self.data)
        if op in REFLECTED and operands[0] is not operands[1] and reproduces(op, numbers[::-1], self.data):
            if fits and self._may_be_turned(op, operands):
                return  # as for 2 - 2, where nothing tells which side is which
            if not fits and self._may_be_turned(op, operands):
                operands, numbers, fits = operands[::-1], numbers[::-1], True
        if not fits:
            self.rule = MISMATCHED
            return
        self.rule = ops.FIXED_POW if op is ops.POW and operands[1] is None else op
        if operands is not self.operands:
            self.operands, self.numbers = operands, numbers
            self.inputs = tuple([source for source in operands if isinstance(source, Proxy)])

    def _unlisted_operand(self) -> tuple[Value | None, float] | None:
        """A set lists the `a` of `a * a` once, and some engines do not list the 3 of `a * 3`. The closure has both."""
        (source,), slopes = self.inputs, stored_slopes(self.original)
        held = held_by(self.original)
        uses = len(slopes) if type(slopes) is tuple else sum(variable is source.original for variable in held)
        if uses == 2:
            return source, source.data
        constants = [variable for variable in held if isinstance(variable, (int, float))]
        return (None, float(constants[0])) if len(constants) == 1 else None

    def _may_be_turned(self, op: Op, operands: Operands) -> bool:
        """A set has no order, and a method such as `__rsub__` may list `self` first although it came second."""
        is_set = None not in operands and not isinstance(listed_inputs(self.original), (tuple, list))
        return is_set or hasattr(self.original, REFLECTED[op])


def original_of(node: Value) -> Any:
    """The user's own Value, of whichever class."""
    return node.original if isinstance(node, Proxy) else node


def _data_as_float(original: ForeignValue) -> float:
    if (data := as_float(original.data)) is not None:
        return data
    kind, problem = type(original).__name__, f"{original.data!r:.60}"
    if isinstance(original.data, Value):
        problem = f"a micrograd_plus.Value. There are two Value classes here: build the whole graph from your {kind}"
    elif isinstance(original.data, type(original)):
        problem = f"another {kind}. An op may have left out .data, or wrapped what was a {kind} already"
    raise TypeError(f"The .data of a {kind} in this graph must be a number, but it is {problem}.")
