"""Numbers and formulas as people write them. The formulas of slopes come from the ops' own rules."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from .. import ops
from .._core import spelling
from .._core.spelling import ATOM, SIGNED, Code, bracketed, dot_terms
from ..engine import Value
from ..graph import arguments
from ..ops import Op

Spell = Callable[[Op, Sequence[Code], Sequence[float]], Code]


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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_words(op: Op, args: Sequence[Code], numbers: Sequence[float] = ()) -> Code:
    """`op` applied to `args`, for reading. A dot product is written out."""
    if op is ops.DOT:
        return spelling.in_words(ops.TOTAL, dot_terms(args, lambda *pair: spelling.in_words(ops.MUL, pair)))
    return spelling.in_words(op, args)


def formula(node: Value, name_of: Callable[[Value], str] | None = None) -> str:
    """How the node was made: with the names of its inputs, or else with their numbers."""
    args = [
        shown(x) if s is None or name_of is None else (operand(name_of(s)), ATOM)
        for s, x in zip(node.operands, node.numbers)
    ]
    op = node.rule if node.rule.has_formula else Op(node.op or "custom", float, tuple)
    return in_words(op, args)[0]


def slope_formulas(
    node: Value, name_of: Callable[[Value], str], spell: Spell = in_words, number: Callable[[float], Code] = shown
) -> list[Code | None]:
    """The slope for each operand: run the op's rule on named placeholders, and print the graph that it makes."""
    inputs, numbers = node.operands, node.numbers
    if not node.rule.has_formula:
        return [None] * len(inputs)
    out, placeholders = Value(node.computed), [x if source is None else Value(x) for source, x in zip(inputs, numbers)]
    known = {leaf: (name_of(source), ATOM) for leaf, source in zip(placeholders, inputs) if source is not None}
    printer = Printer({out: (name_of(node), ATOM), **known}, spell, number)
    try:
        graphs = node.rule.slopes(out, *placeholders)
    except ValueError, ArithmeticError:  # a user's rule may take another branch on Values than on floats
        return [None] * len(inputs)
    same = [repr(getattr(a, "data", a)) == repr(b) for a, b in zip(graphs, node.rule.slopes(node.computed, *numbers))]
    return [printer.attempt(slope) if is_same else None for slope, is_same in zip(graphs, same)]


class Printer:
    """Prints a small graph as one expression, down to the nodes in `known`."""

    def __init__(self, known: dict[Any, Code], spell: Spell, number: Callable[[float], Code]) -> None:
        self._known, self._spell, self._number = known, spell, number

    def attempt(self, term: Any) -> Code | None:
        try:
            return self._code(term)
        except Unprintable, RecursionError:
            return None

    def _code(self, term: Any) -> Code:
        if not isinstance(term, Value):
            return self._number(float(term))
        if term not in self._known:
            self._known[term] = self._new(term)
        return self._known[term]

    def _new(self, node: Value) -> Code:
        op, args = node.rule, arguments(node)
        if op is None:
            return self._number(node.data)
        if op.kind != "built-in":
            raise Unprintable
        if op is ops.SAFE_POW and type(args[1]) is float and args[1] == 1.0:
            return self._code(args[0])
        return self._spell(op, [self._code(arg) for arg in args], node.numbers)
