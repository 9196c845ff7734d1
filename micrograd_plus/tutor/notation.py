"""Numbers and formulas as people write them. The formulas of slopes come from the ops' own rules."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from .. import ops
from .._core import spelling
from .._core.spelling import ATOM, SIGNED, Code, bracketed, dot_terms
from ..engine import Value
from ..graph import arguments, bare, slopes_of
from ..ops import Number, Op

type NameOf = Callable[[Value], str]
type Spell = Callable[[Op, Sequence[Code], Sequence[float]], Code]


def show(number: float) -> str:
    """Four significant digits, so that a tiny gradient is never taken for 0."""
    exact = f"{number + 0.0:.15g}"  # adding 0.0 turns -0.0 into 0.0
    if len(exact.removeprefix("-")) <= 6:  # so that 1.0001 is not taken for 1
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


def width_of(text: str) -> int:
    """In letters of a typewriter. A Chinese or Japanese character takes two, and an accent takes none."""
    visible = [sign for sign in text if unicodedata.category(sign) not in ("Mn", "Me", "Cf")]
    return len(visible) + sum(unicodedata.east_asian_width(sign) in "WF" for sign in visible)


def cut_to_fit(name: str, room: int = 22) -> str:
    """A long name keeps both its ends, as names often differ only at the end."""
    if width_of(name) <= room:
        return name
    signs = name.strip("\u2068\u2069")
    kept = max(k for k in range(1, room // 2 + 1) if width_of(signs[:k] + signs[-k:]) < room)
    return name.replace(signs, f"{signs[:kept]}…{signs[-kept:]}")


def in_ascii(text: str) -> str:
    """For printing, as a terminal or a file may have an encoding that lacks these signs."""
    return text.replace("×", "*").replace("…", "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_words(op: Op, args: Sequence[Code], numbers: Sequence[float] = ()) -> Code:
    """`op` applied to `args`, for reading. A dot product is written out."""
    if op is ops.DOT:
        return spelling.in_words(ops.TOTAL, dot_terms(args, lambda *pair: spelling.in_words(ops.MUL, pair)))
    return spelling.in_words(op, args)


def formula(node: Value, name_of: NameOf | None = None) -> str:
    """How the node was made: with the names of its inputs, or else with their numbers."""
    args = [
        shown(x) if source is None or name_of is None else (operand(name_of(source)), ATOM)
        for source, x in zip(node.operands, node.numbers)
    ]
    op = node.rule if node.rule.has_formula else Op(node.op or "op", float, tuple)  # only its name is used
    return in_words(op, args)[0]


def slope_formulas(
    node: Value, name_of: NameOf, spell: Spell = in_words, number: Callable[[float], Code] = shown
) -> list[Code | None]:
    """The slope for each operand: run the op's rule on named placeholders, and print the graph that it makes."""
    if not node.rule.has_formula:
        return [None] * len(node.operands)
    out = Value(node.computed)
    known: dict[Value, Code] = {out: (name_of(node), ATOM)}
    placeholders: list[Number] = list(node.numbers)
    for i, source in enumerate(node.operands):
        if source is not None:
            placeholders[i] = leaf = Value(node.numbers[i])
            known[leaf] = name_of(source), ATOM
    try:
        graphs = node.rule.slopes(out, *placeholders)
    except ValueError, ArithmeticError:
        return [None] * len(node.operands)
    # A user's rule may take another branch on Values than on floats, and a learner's node may have another slope.
    # The graph is then not the slope's formula.
    printer, slopes = Printer(known, spell, number), slopes_of(node)
    return [printer.attempt(graph) if repr(bare(graph)) == repr(x) else None for graph, x in zip(graphs, slopes)]


class Printer:
    """Prints a small graph as one expression, down to the nodes in `known`."""

    def __init__(self, known: dict[Value, Code], spell: Spell, number: Callable[[float], Code]) -> None:
        self._known, self._spell, self._number = known, spell, number

    def attempt(self, term: Number) -> Code | None:
        try:
            return self._code(term)
        except ValueError, RecursionError:
            return None

    def _code(self, term: Number) -> Code:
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
            raise ValueError(f"The op {op.name!r} has no formula to print.")
        if op is ops.IDENTITY or (op is ops.SAFE_POW and type(args[1]) is float and args[1] == 1.0):
            return self._code(args[0])
        return self._spell(op, [self._code(arg) for arg in args], node.numbers)
