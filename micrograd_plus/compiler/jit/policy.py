"""Decides when a jitted function may compile once more, so that `jit` never costs much more than it saves.

It counts work and does not time it, so that a seeded run repeats to the last bit.
"""

from collections import Counter

from ..trace import Trace

MAX_SPECIALIZATIONS = 32
_MOST_COUNTED = 4096
# Rough costs, in microseconds.
_FREE = 30_000  # so much compiling goes unnoticed
_TO_COMPILE, _TO_COMPILE_NODE, _TO_COMPILE_OPERAND = 1500, 25, 15
_TO_RUN_NODE, _TO_RUN_OPERAND = 2.0, 0.2


class CompilePolicy:
    """After the first trace, a specialization must run on the engine for as long as compiling it would take."""

    def __init__(self) -> None:
        self._waiting = Counter[int]()  # the calls so far, by the hash of their key
        self._spent = self._cost = self._payback = 0.0
        self._compiled = 0
        self._wasted = 0  # the traces that went stale before they had paid

    def is_due(self, key: object, specializations: int) -> bool:
        if len(self._waiting) > _MOST_COUNTED:
            self._waiting.clear()
        self._waiting[hash(key)] += 1
        is_free = self._spent + self._cost <= _FREE
        # The first call is often the odd one out, as where a recurrent network starts from plain zeros.
        is_the_usual_call = self._compiled == 1 and len(self._waiting) == 1 and self._waiting[hash(key)] > 2
        has_paid = self._waiting[hash(key)] > self._payback * 2**self._wasted
        if specializations < MAX_SPECIALIZATIONS and (is_free or is_the_usual_call or has_paid):
            del self._waiting[hash(key)]
            return True
        return False

    def compiled(self, trace: Trace) -> None:
        nodes, operands = len(trace.nodes) + 1, sum(len(node.operands) for node in trace.nodes)
        self._cost = _TO_COMPILE + _TO_COMPILE_NODE * nodes + _TO_COMPILE_OPERAND * operands
        self._payback = self._cost / (_TO_RUN_NODE * nodes + _TO_RUN_OPERAND * operands)
        self._spent += self._cost
        self._compiled += 1

    def went_stale(self, calls: int) -> None:
        if calls >= 2 * self._payback:
            self._wasted = 0
        elif self._spent + self._cost > _FREE:
            self._wasted += 1

    def complaint(self, ints_fixed: bool) -> str:
        """What to change, once it is clear that most calls will not be compiled."""
        if self._wasted > 1:
            return "something that it reads keeps changing, which needs a new trace. Pass that in as a float argument"
        if len(self._waiting) <= MAX_SPECIALIZATIONS:
            return ""
        if ints_fixed:
            return "each int that it uses as an index needs a new trace. Pass table[i] in, not i, or use an Embedding"
        return "its arguments keep changing shape, which needs a new trace. Use jit on the part that keeps one shape"
