"""Runs a function on stand-ins for its arguments, and keeps the graph that it makes."""

import math
import random
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..calculus.primitives import slopes_by_calling
from ..calculus.sweeps import Sweep, ancestry, operands, slopes_as_graph
from ..engine import Value, apply
from ..functions import Number
from ..inputs import as_float
from ..ops import STEP, Op
from ..places import Place, is_ours, user_place
from .snapshot import Snapshot
from .watching import MAX_SIZE, TooLarge, Untraceable, watching

_SIDE_EFFECT = "it changes something outside itself"


class NotCompiledWarning(UserWarning):
    """A function runs as it is, with the right result but no gain in speed. The message says why.

    >>> import warnings
    >>> warnings.simplefilter("error", NotCompiledWarning)  # to have it raised instead
    >>> warnings.resetwarnings()
    """


@dataclass
class Trace:
    """One run's graph. `live` are the Values from before the run, such as parameters, that it read."""

    arguments: list[Value]
    live: list[Value]
    nodes: list[Value]  # oldest first, also those that no output needs: they might raise
    outputs: list[Value]
    start: float  # the engine's clock when the run began
    built_in: bool = False  # whether only the library's own code ran

    def gradients(self, output: Value, wrt: Sequence[Value], seed: Value) -> list[Number]:
        """The gradient graph. A user's rule may branch, so it is called each time, never traced."""

        def slopes(node: Value) -> Sequence[Number]:
            op = node._rule
            return (
                slopes_by_calling(op.name, op.slopes, [node, *operands(node)]) if op.by_user else slopes_as_graph(node)
            )

        return Sweep(wrt, [output], slopes).backward(output, seed)

    def replay(self, inputs: Sequence[Number]) -> list[Number]:
        """Build the same graph on other inputs: the arguments, then the live Values."""
        new: dict[Any, Any] = dict(zip([*self.arguments, *self.live], inputs, strict=True))
        for node in self.nodes:
            if node._rule is not None:
                new[node] = apply(node._rule, [new.get(each, each) for each in operands(node)])
        return [new.get(output, output) for output in self.outputs]


def trace(f: Callable[[list[Value]], list[Any]], numbers: Sequence[float]) -> Trace:
    """The graph that `f` makes from a stand-in for each number."""
    start, arguments = Value(0.0)._stamp, [Value(number) for number in numbers]
    with watching(stand_ins=True) as watch:
        outputs = f(list(arguments))
    if watch.problem:
        raise watch.problem
    return _collected(start, arguments, outputs, watch.nodes)


def built_in_trace(f: Callable[[list[Value]], list[Any]], numbers: Sequence[float]) -> Trace:
    """Trace a model for compiling that nobody asked for, and which must therefore change nothing."""
    found = replace(trace(f, numbers), built_in=True)
    if any(node._rule is not None and node._rule.value is STEP.value for node in found.nodes):
        raise Untraceable("rounding could tip a step the other way")
    return found


def checked_trace(
    f: Callable[[list[Value]], list[Any]], given: list[Any], expected: list[Any], reach: Snapshot
) -> Trace:
    """Trace the user's code, which gave `expected` for the real arguments `given`."""
    if float in reach.fussy and not all(isinstance(each, Value) for each in given):
        raise Untraceable("it asks whether something is a number or a Value", reach.fussy[float])
    try:
        found = trace(f, [each.data if isinstance(each, Value) else each for each in given])
    except (TooLarge, Untraceable):
        raise
    except Exception as error:
        raise Untraceable("it needs an argument as a plain number", _last_user_place(error)) from None
    if not reach.holds():
        raise Untraceable(_SIDE_EFFECT)
    if len(found.outputs) != len(expected) or not all(map(_agree, found.outputs, expected)):
        raise Untraceable("it gives another result when a Value stands in for a number")
    return found


def rehearse(call: Callable[[], Any], *roots: Any) -> tuple[Any, Snapshot | Untraceable]:
    """Make the real call, under watch. Return its result, and a snapshot if calling it again is harmless."""
    try:
        before = Snapshot(*roots)
    except Untraceable as problem:
        return call(), problem
    dice = random.getstate()
    with watching() as watch:
        result = call()
    if watch.problem:
        return result, watch.problem
    if random.getstate() != dice:
        return result, Untraceable("it draws random numbers")
    if not before.holds():
        return result, Untraceable(_SIDE_EFFECT)
    try:
        return result, Snapshot(*roots)  # anew, since the call may have imported something
    except Untraceable as problem:
        return result, problem


def warn(name: str, problem: Exception) -> None:
    """Say why `name` runs uncompiled, at the line that is the cause."""
    place = getattr(problem, "place", None) or user_place(sys._getframe())
    message = f"{name} runs uncompiled: {problem} ({place})."
    warnings.warn_explicit(message, NotCompiledWarning, place.file, place.line)


def _collected(start: float, arguments: list[Value], results: list[Any], made: list[Value]) -> Trace:
    outputs = [each if isinstance(each, Value) else Value(each) for each in results]
    nodes = ancestry([*outputs, *made], start)
    if any(node._rule is not None and type(node._rule) is not Op for node in nodes):
        raise Untraceable("it has an op with a _backward closure; primitive() makes one that compiles")
    read = [source for node in nodes for source in node._operands()[0]]
    if len(read) > MAX_SIZE:
        raise TooLarge
    live = dict.fromkeys([each for each in read + outputs if each is not None and each._stamp < start])
    return Trace(arguments, list(live), nodes, outputs, start)


def _agree(ours: Any, theirs: Any) -> bool:
    a, b = (as_float(each.data if isinstance(each, Value) else each) for each in (ours, theirs))
    return a is not None and b is not None and (math.isclose(a, b, rel_tol=1e-12) or (a != a and b != b))


def _last_user_place(error: Exception) -> Place | None:
    place, step = None, error.__traceback__
    while step:
        if not is_ours(step.tb_frame.f_code):
            place = Place(step.tb_frame.f_code.co_filename, step.tb_lineno)
        step = step.tb_next
    return place
