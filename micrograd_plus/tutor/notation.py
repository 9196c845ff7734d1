"""Numbers and formulas as people write them. The formulas of slopes come from the ops' own rules."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from .. import ops
from ..calculus.sweeps import operands
from ..compiler.printing import ATOM, SIGNED, Code, bracketed, expression, power
from ..engine import Value
from ..ops import Op

Spell = Callable[[Op, Sequence[Code], Sequence[float]], Code]

_MOST_TERMS = 6
_WORDS = {ops.RELU: "relu", ops.RAW_LOG: "log", ops.MAXIMUM: "max", ops.MINIMUM: "min"}


class Unprintable(Exception):
    """A slope is known only as a number."""


def show(number: float) -> str:
    """Four significant digits, so that a tiny gradient is never taken for 0."""
    if len(exact := f"{number + 0.0:.15g}") <= 6 + (number < 0):  # so that 1.0001 is not taken for 1
        return exact
    return f"{number:.0f}" if 1e4 <= abs(number) < 1e7 else f"{number + 0.0:.4g}"


def shown(number: float) -> Code:
    return show(number), SIGNED if number < 0 else ATOM


def factor(number: float) -> str:
    """A number that stands after an operator."""
    return bracketed(shown(number), ATOM)


def operand(name: str) -> str:
    """A name as it must stand in a formula. The lecture labels a node "x1*w1 + x2*w2", and that needs brackets."""
    return f"({name})" if re.search(r"[-+*/]", re.sub(r"\[.*?\]", "", name)) else name


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def in_words(op: Op, args: Sequence[Code], numbers: Sequence[float] = ()) -> Code:
    """`op` applied to `args`, for reading. A long list is cut short."""
    if op is ops.DOT:
        return in_words(ops.TOTAL, ops.dot_terms(args, lambda *pair: in_words(ops.MUL, pair)))
    if len(args) > _MOST_TERMS:
        args = [*args[:2], ("…", ATOM), args[-1]]
    if op in (ops.POW, ops.FIXED_POW, ops.RAW_POWER):
        return power(*args)
    if args and op in (ops.ADD, ops.SUB, ops.MUL, ops.DIV, ops.NEG, ops.TOTAL, ops.TIMES):
        args = [args[0], *[(f"({text})", ATOM) if text[0] == "-" else (text, level) for text, level in args[1:]]]
        return expression(ops.MUL if op is ops.TIMES else op, args, str)
    return f"{_WORDS.get(op, op.name)}({', '.join([text for text, _ in args])})", ATOM


def formula(node: Value, name_of: Callable[[Value], str] | None = None) -> str:
    """How the node was made: with the names of its inputs, or else with their numbers."""
    args = [
        shown(x) if s is None or name_of is None else (operand(name_of(s)), ATOM) for s, x in zip(*node._operands())
    ]
    op = node._rule if type(node._rule) is Op else Op(node._op or "custom", float, tuple)
    return in_words(op, args)[0]


def slope_formulas(
    node: Value, name_of: Callable[[Value], str], spell: Spell = in_words, number: Callable[[float], Code] = shown
) -> list[Code | None]:
    """The slope for each operand: the op's rule is run on named stand-ins, and the graph that it makes is printed."""
    inputs, numbers = node._operands()
    if type(node._rule) is not Op:
        return [None] * len(inputs)
    out, stand_ins = Value(node._out), [x if source is None else Value(x) for source, x in zip(inputs, numbers)]
    known = {stand_in: (name_of(source), ATOM) for stand_in, source in zip(stand_ins, inputs) if source is not None}
    printer = Printer({out: (name_of(node), ATOM), **known}, spell, number)
    try:
        graphs = node._rule.slopes(out, *stand_ins)
    except (ValueError, ArithmeticError):  # a user's rule may take another branch on Values than on floats
        return [None] * len(inputs)
    same = [repr(getattr(a, "data", a)) == repr(b) for a, b in zip(graphs, node._rule.slopes(node._out, *numbers))]
    return [printer.attempt(slope) if is_same else None for slope, is_same in zip(graphs, same)]


class Printer:
    """Prints a small graph as one expression, down to the nodes in `known`."""

    def __init__(self, known: dict[Any, Code], spell: Spell, number: Callable[[float], Code]) -> None:
        self._known, self._spell, self._number = known, spell, number

    def attempt(self, thing: Any) -> Code | None:
        try:
            return self._code(thing)
        except (Unprintable, RecursionError):
            return None

    def _code(self, thing: Any) -> Code:
        if not isinstance(thing, Value):
            return self._number(float(thing))
        if thing not in self._known:
            self._known[thing] = self._new(thing)
        return self._known[thing]

    def _new(self, node: Value) -> Code:
        op, args = node._rule, operands(node)
        if op is None:
            return self._number(node.data)
        if type(op) is not Op or op.by_user:
            raise Unprintable
        if op is ops.RAW_POWER and type(args[1]) is float and args[1] == 1.0:
            return self._code(args[0])
        return self._spell(op, [self._code(arg) for arg in args], node._operands()[1])
