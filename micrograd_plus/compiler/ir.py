"""The IR: the compiler's own form of a graph, simplified as it is built.

Constants are folded and equal terms are made once. Where it is to be `exact`, nothing is rewritten that could
change a result by more than rounding: `x * 0` stays, since `x` might be nan.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeGuard

from .. import ops
from .._core.floats import dot_parts
from .._core.spelling import dot_terms
from ..engine import Value, reverse_topological_order
from ..ops import Number, Op

LONGEST_SUM = 64  # Python's compiler recurses once per `+`
# From these lengths on, `math.sumprod` beats a written-out sum. In a loop, the weights' tuple is built only once.
SHORTEST_SUMPROD, SHORTEST_SUMPROD_IN_A_LOOP = 80, 24


@dataclass(frozen=True, eq=False)
class Intrinsic:
    """A piece of Python that only the compiler makes. It has no slopes, as it comes after differentiating."""

    code: str
    needs: str = ""
    kind: str = "built-in"


GATE = Intrinsic("0.0 if {0} <= 0.0 else {1}")  # times(x, step(z)), which does not work out x where z is off
IS_ON = Intrinsic("not {0} <= 0.0")  # a nan counts as on, so that it is passed along and noticed
SUMPROD = Intrinsic("sumprod({0}, {1})")
TUPLE = Intrinsic("({all},)")
REAL_POWER = Intrinsic("math.pow({0}, {1})", ops.POW.needs)  # `**` could give a complex number


class Term:
    """An input, or an op on earlier terms and floats. `varies` tells whether it changes from row to row."""

    __slots__ = ("args", "name", "op", "varies")

    def __init__(self, op: Any, args: tuple[Operand, ...] = (), varies: bool = False, name: str = "") -> None:
        self.op, self.args, self.varies, self.name = op, args, varies, name


type Operand = Term | float


class Update(NamedTuple):
    """`target` gains a block's value times `other`, unless there is a flag `also` and it is off."""

    target: str
    other: Operand
    also: Term | None


class Block(Term):
    """Updates that are skipped together where a flag is off. `sparse.py` makes them."""

    __slots__ = ("updates",)

    def __init__(self, flag: Term, value: Operand) -> None:
        super().__init__(IS_ON, (flag, value), True)
        self.updates: list[Update] = []


class Program:
    """A list of terms, each after those that it uses. With `is_loop`, they are for a loop over rows."""

    def __init__(self, *, is_loop: bool = False) -> None:
        self.terms: list[Term] = []
        self._is_loop = is_loop
        self._shortest_sumprod = SHORTEST_SUMPROD_IN_A_LOOP if is_loop else SHORTEST_SUMPROD
        self._of_node: dict[Value | None, Operand] = {}
        self._made: dict[tuple[object, ...], Term] = {}
        self._exact = True

    def inputs(self, nodes: Iterable[Value], names: Iterable[str], varies: bool = False) -> list[Term]:
        terms = {node: Term(None, (), varies, name) for node, name in zip(nodes, names)}
        self._of_node.update(terms.items())
        return list(terms.values())

    def add(self, nodes: Iterable[Value], *, exact: bool = True) -> None:
        """Add results, oldest first. A leaf that is not an input is a constant.

        Unless `exact`, `times` and squares become a plain `*`. That can give nan for 0, or inf for an
        OverflowError, so the caller must check that the results are finite.
        """
        self._exact, known = exact, self._of_node
        for node in nodes:
            args = map(known.get, node.operands, node.numbers)
            known[node] = self.make(node.rule, *args)

    def add_gradients(self, gradients: Sequence[Number], since: int) -> list[Operand]:
        self.add(
            reverse_topological_order([node for node in gradients if isinstance(node, Value)], since)[::-1], exact=False
        )
        return self.operands(gradients)

    def operands(self, nodes: Iterable[Number]) -> list[Operand]:
        return [self._of_node.get(node, node.data) if isinstance(node, Value) else node for node in nodes]

    def make(self, op: Any, *args: Operand) -> Operand:
        """The simplest term for `op(*args)`."""
        if op.kind == "primitive":
            return self._new(op, args)
        if Term not in map(type, args):
            if isinstance(op, Op):
                return float(op.value(*args))
        elif op in _RULES and (simpler := _RULES[op](self, op, *args)) is not None:
            return simpler
        key: tuple[object, ...] = (op, *args)
        if 0.0 in args:  # as a key it equals -0.0, but its text does not
            key = (op, *[repr(arg) if arg == 0.0 else arg for arg in args])
        if key not in self._made:
            self._made[key] = self._new(op, args)
        return self._made[key]

    def _new(self, op: Op | Intrinsic, args: tuple[Operand, ...]) -> Term:
        term = Term(op, args)
        for arg in args:
            if type(arg) is Term and arg.varies:
                term.varies = True
                break
        self.terms.append(term)
        return term

    # Each rule gives a simpler operand, or None.

    def _unchanged(self, op: Op, x: Operand) -> Operand:
        return x

    def _plus_or_minus(self, op: Op, x: Operand, y: Operand) -> Operand | None:
        if y == 0.0:
            return x
        return y if x == 0.0 and op is ops.ADD else None

    def _product(self, op: Op, x: Operand, y: Operand) -> Operand | None:
        if type(y) is float:
            x, y = y, x
        if type(x) is float and abs(x) == 1.0:
            return y if x == 1.0 else self.make(ops.NEG, y)
        if op is ops.MUL:
            return None
        if x == 0.0:
            return 0.0
        if type(y) is Term and y.op is ops.STEP:
            return self.make(GATE, y.args[0], x)
        return self.make(ops.MUL, x, y) if not self._exact or (type(x) is float and math.isfinite(x)) else None

    def _power(self, op: Op, x: Operand, y: Operand) -> Operand | None:
        if y == 2.0 and (op is ops.SAFE_POW or not self._exact):
            return self.make(ops.MUL, x, x)
        if y == 1.0:
            return x
        if y == 0.0:
            return 1.0
        is_whole = type(y) is float and y.is_integer()
        return None if is_whole or op is ops.SAFE_POW else self.make(REAL_POWER, x, y)

    def _gap(self, op: Op, x: Operand, y: Operand) -> Operand | None:
        return None if self._exact else self.make(ops.SUB, x, y)

    def _dot(self, op: Op, *args: Operand) -> Operand:
        left, right, bias = dot_parts(args)
        is_long = len(left) >= self._shortest_sumprod
        if is_long and float not in map(type, args) and not self._hides_a_switch(left, right):
            # `_total` would come to the same, but only after making a term for each product.
            return self.make(ops.TOTAL, self.make(SUMPROD, self.make(TUPLE, *left), self.make(TUPLE, *right)), *bias)
        return self.make(ops.TOTAL, *dot_terms(args, partial(self.make, ops.MUL)))

    def _hides_a_switch(self, left: Sequence[Operand], right: Sequence[Operand]) -> bool:
        """`SparsePass` goes over each loop, and must see the products of such a sum."""
        return self._is_loop and (is_switched(left[0]) or is_switched(right[0]))

    def _total(self, op: Op, *args: Operand) -> Operand | None:
        if len(args) == 1:
            return args[0]
        if 0.0 in args:
            return self.make(op, *[arg for arg in args if arg != 0.0])
        products = [arg.args for arg in args if is_product(arg)] if len(args) >= self._shortest_sumprod else []
        if len(products) >= self._shortest_sumprod and not self._hides_a_switch(*zip(*products)):
            both = self.make(SUMPROD, *[self.make(TUPLE, *side) for side in zip(*products)])
            return self.make(op, both, *[arg for arg in args if not is_product(arg)])
        if len(args) <= LONGEST_SUM:
            return None
        so_far = args[0]
        for start in range(1, len(args), LONGEST_SUM - 1):
            so_far = self.make(op, so_far, *args[start : start + LONGEST_SUM - 1])
        return so_far


def is_product(operand: Operand) -> TypeGuard[Term]:
    return type(operand) is Term and operand.op is ops.MUL


def is_switched(operand: Operand) -> TypeGuard[Term]:
    """Whether it is 0 on each row where its first argument is not above 0."""
    return type(operand) is Term and operand.varies and (operand.op is ops.RELU or operand.op is GATE)


_RULES: dict[Op, Callable[..., Operand | None]] = {
    ops.IDENTITY: Program._unchanged,
    ops.DETACH: Program._unchanged,
    ops.ADD: Program._plus_or_minus,
    ops.SUB: Program._plus_or_minus,
    ops.MUL: Program._product,
    ops.SAFE_MUL: Program._product,
    ops.SAFE_SUB: Program._gap,
    ops.POW: Program._power,
    ops.FIXED_POW: Program._power,
    ops.SAFE_POW: Program._power,
    ops.DOT: Program._dot,
    ops.TOTAL: Program._total,
}
