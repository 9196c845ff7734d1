"""A pass over the IR that leaves out each product in which a factor is switched off, as a ReLU's output often is.

A sum of such products becomes a variable, to which each factor adds only if it is on:

    s0 = w4                    # in place of  w0 * relu(t0) + w2 * relu(t1) + w4
    if on0:
        s0 += t0 * w0

Going back, a product also waits for the unit at its other end to be on. 0 * inf is nan, so the weights must be finite.
"""

import math
from collections import Counter
from collections.abc import Iterable, Set

from .. import ops
from .ir import GATE, IS_ON, Block, Operand, Program, Term, Update, is_product, is_switched

type Addition = tuple[str, Operand, Operand]  # a target, and the two factors of what it gains


class SparsePass:
    """Call `take` for the gradients' additions, if there are any, and then `terms`."""

    def __init__(self, program: Program, needed: Iterable[Operand]) -> None:
        self._uses = Counter(needed)
        for term in reversed(program.terms):
            if term in self._uses:
                self._uses.update(term.args)
        self._live = [term for term in program.terms if term in self._uses]
        self._position = {term: i for i, term in enumerate(self._live)}
        self._flags: dict[Operand, Term] = {}
        self._after: dict[Term, Block] = {}  # each factor's block, which comes right after it
        self._last: dict[Term, Block] = {}
        self._readers: dict[Operand, list[Term]] = {}  # for each weight, the factors whose blocks read it
        self.starts: list[tuple[str, Operand]] = []  # each sum's variable, and its first value
        gates = {term.args[1]: term.args[0] for term in self._live if term.op is GATE}
        for total in [term for term in self._live if term.op is ops.TOTAL]:
            self._take_apart(total, gates.get(total) if self._uses[total] == 1 else None)

    def take(self, additions: Iterable[Addition], in_place: dict[str, Term], forward: Set[Term]) -> list[Addition]:
        """Give back the additions that have no switched factor.

        A target `in_place` is a weight. It must not change early if a term that is not `forward` still reads it.
        """
        backward = [term for term in self._live if term not in forward] if in_place else []
        read_later = {arg for term in backward if self._uses[term] for arg in term.args}
        left = []
        for target, shared, own in additions:
            weight = in_place.get(target, 0.0)
            may_be_early = weight not in read_later and all(
                factor is shared for factor in self._readers.get(weight, ())
            )
            if is_switched(shared) and (may_be_early or not in_place) and self._comes_before(own, shared):
                value, also = (own.args[-1], self._flag(own.args[0])) if is_switched(own) else (own, None)
                self._block(self._after, shared).updates.append(Update(target, value, also))
            elif is_switched(own):
                self._block(self._last, own).updates.append(Update(target, shared, None))
            else:
                left.append((target, shared, own))
        return left

    def terms(self) -> list[Term]:
        """The program's terms, with the blocks and their flags in their places."""
        terms = [flag for switch, flag in self._flags.items() if switch not in self._position]
        for term in self._live:
            terms += [term] if term.op else []
            terms += [extra[term] for extra in (self._flags, self._after) if term in extra]
        return [*terms, *self._last.values()]

    def _take_apart(self, total: Term, switch: Operand | None) -> None:
        """With a `switch`, the total is needed only where that is on."""
        products = {i: pair for i, arg in enumerate(total.args) if (pair := self._switched_and_weight(arg))}
        if not products:
            return
        rest = [arg for i, arg in enumerate(total.args) if i not in products]
        start = rest.pop() if rest and _is_weight(rest[-1]) else 0.0
        name, also = f"s{len(self.starts)}", None if switch is None else self._flag(switch)
        self.starts.append((name, start))
        for i, (factor, weight) in products.items():
            self._block(self._after, factor).updates.append(Update(name, weight, also))
            self._uses[total.args[i]] -= 1
            if factor.op is GATE:
                self._readers.setdefault(weight, []).append(factor)
        if rest:
            total.args = Term(None, (), True, name), *rest
        else:
            total.op, total.args, total.name = None, (), name

    def _switched_and_weight(self, arg: Operand) -> tuple[Term, Operand] | None:
        if is_product(arg) and self._uses[arg] == 1:
            for factor, other in (arg.args, arg.args[::-1]):
                if is_switched(factor) and _is_weight(other):
                    return factor, other
        return None

    def _comes_before(self, own: Operand, shared: Term) -> bool:
        return not isinstance(own, Term) or self._position.get(own, -1) < self._position[shared]

    def _block(self, blocks: dict[Term, Block], factor: Term) -> Block:
        """Where it is on, a ReLU is its input, and a gate is its last argument."""
        if factor not in blocks:
            blocks[factor] = Block(self._flag(factor.args[0]), factor.args[-1])
        return blocks[factor]

    def _flag(self, switch: Operand) -> Term:
        if switch not in self._flags:
            self._flags[switch] = Term(IS_ON, (switch,), True)
        return self._flags[switch]


def _is_weight(operand: Operand) -> bool:
    """Whether it is known before the first row, and can be seen to be finite."""
    return math.isfinite(operand) if isinstance(operand, float) else operand.op is None and not operand.varies
