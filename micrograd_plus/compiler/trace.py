"""Runs a function on tracers, which stand for its arguments, and keeps the graph that it makes.

A graph shows what was computed, but not that `if x > 0` chose it. So the tracer also listens for anyone looking.
"""

import math
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .. import ops
from .._core import clock
from .._core.checks import as_float
from .._core.locations import Location, is_ours, last_user_location, user_location
from .._core.node import PlainNumber, StandIn
from .._core.observers import Getter, Observer, observers, run_observed, tell_read
from .._core.trust import traceable
from ..autodiff.chain_rule import Sweep, slopes_as_graph
from ..autodiff.primitive import slopes_by_calling
from ..engine import Value, apply
from ..graph import arguments
from ..ops import Number

MAX_SIZE = 250_000  # operands in one graph: about twice the number of weights
SIDE_EFFECT = "it changes something outside itself"


class NotCompiledWarning(UserWarning):
    """A function runs as it is, with the right result but no gain in speed. The message says why.

    >>> import warnings
    >>> warnings.simplefilter("error", NotCompiledWarning)  # to have it raised instead
    >>> warnings.resetwarnings()
    """


class Untraceable(Exception):
    """The function cannot be compiled, for the reason given. It still runs as it is."""

    def __init__(self, reason: str, location: Location | None = None) -> None:
        super().__init__(reason)
        self.location = location


class TooLargeToCompile(ValueError):
    pass


@dataclass
class Fetch:
    """Something that is asked for on each call, and then counts as more arguments."""

    get: Getter
    position: int | None  # which argument `get` is given, or None for `constant`
    constant: object
    is_random: bool  # random plain numbers, or else Values

    def argument(self, arguments: Sequence[object]) -> object:
        return self.constant if self.position is None else arguments[self.position]


@dataclass(eq=False)
class Trace:
    """One run's graph. `captured` are the Values from before the run, such as parameters, that it read."""

    arguments: list[Value]
    captured: list[Value]
    nodes: list[Value]  # the results, oldest first, also those that no output needs: they might raise
    outputs: list[Value]
    plain: set[Value] = field(default_factory=set)  # the arguments that stand for plain numbers
    fetches: list[Fetch] = field(default_factory=list)  # they supply the last of the arguments
    built_in: bool = False  # whether only the library's own code ran

    @property
    def looks_up(self) -> bool:
        """Whether it fetches Values, as from an Embedding."""
        return not all(fetch.is_random for fetch in self.fetches)

    def gradients(self, wrt: Sequence[Value], seeds: Sequence[Value]) -> list[Number]:
        """The gradient graph, given that of each output."""
        return Sweep(wrt, self.nodes, _slopes).vjp(dict(zip(self.outputs, seeds)))

    def replay(self, inputs: Sequence[Number]) -> list[Number]:
        """Build the same graph on other inputs: the arguments, then the captured Values."""
        new: dict[Value | None, Number] = dict(zip([*self.arguments, *self.captured], inputs, strict=True))
        for node in self.nodes:
            new[node] = apply(node.rule, list(map(new.get, node.operands, node.numbers)))
        return [new.get(output, output.data) for output in self.outputs]

    def signature(self) -> list[object]:
        """What it computes, in a form that is equal for equal traces."""
        keys: dict[Value | None, object] = {node: (i,) for i, node in enumerate([*self.arguments, *self.nodes])}
        keys |= {node: (id(node), "captured") for node in self.captured}
        steps: list[object] = [(node.rule.name, *map(keys.get, node.operands, node.numbers)) for node in self.nodes]
        steps += [(fetch.get, fetch.position, fetch.constant) for fetch in self.fetches]
        return steps + [keys.get(output, output.data) for output in self.outputs]


def _slopes(node: Value) -> Sequence[Number]:
    """A user's rule may branch, so it is called each time, never traced."""
    if node.rule.kind == "primitive":
        return slopes_by_calling(node.rule.name, node.rule.slopes, [node, *arguments(node)])
    return slopes_as_graph(node)


def _looked_at(method: Callable[..., object]) -> Any:
    def noted(*args: object) -> object:
        if not is_ours(sys._getframe(1).f_code):  # our own code only keeps nodes in sets and dicts
            tell_read("tests, compares or looks up an argument")
        return method(*args)

    return noted


def _noted(name: str) -> Any:
    return property(_looked_at(lambda node: getattr(super(Tracer, node), name)))


class Tracer(Value, StandIn):
    """Stands for a Value among the arguments. Asking which Value it is rules out compiling."""

    __slots__ = ()
    __eq__, __hash__ = _looked_at(Value.__eq__), _looked_at(Value.__hash__)
    label, op, inputs = _noted("label"), _noted("op"), _noted("inputs")


class NumberTracer(Tracer, PlainNumber):
    """Stands for a plain number, as does whatever is worked out from such numbers alone."""

    __slots__ = ()
    __bool__ = _looked_at(lambda node: True)


@traceable
def _tracer_for(x: Number) -> Value:
    return Tracer(x.data) if isinstance(x, Value) else NumberTracer(x)


def _is_of_plain_numbers(node: Value) -> bool:
    kinds = {type(source) for source in node.operands if source is not None}
    return kinds == {NumberTracer}


class DryRun(Observer):
    """A run on the real arguments. It gives up at once if it is too large to compile."""

    needs_every_op = True
    size = 0
    has_drawn = False

    def __init__(self, *, may_draw: bool = False) -> None:
        self._may_draw = may_draw

    def run[T](self, call: Callable[[], T]) -> T:
        return run_observed(self, call)

    def fetch(self, get: Getter, argument: object, undrawn: list[float] | None) -> Sequence[Number] | None:
        self.has_drawn |= undrawn is not None
        return None if self._may_draw else undrawn

    def made(self, node: Value, copy_of: object) -> None:
        self.size += len(node.operands)
        if self.size > MAX_SIZE:
            raise TooLargeToCompile(
                f"This graph has more than {MAX_SIZE:,} operands, which is too many to compile. "
                "Compile the function for one row and call it in a loop, or leave out jit."
            )


class _Recorder(DryRun):
    def __init__(self, given: Sequence[Number]) -> None:
        self.start = clock.now()
        self.arguments = list(map(_tracer_for, given))
        self.fetches: list[Fetch] = []
        self.nodes: list[Value] = []
        self.problem: Untraceable | None = None

    def made(self, node: Value, copy_of: object) -> None:
        super().made(node, copy_of)
        if isinstance(copy_of, Value):  # `x.detach()` or `Value(x)`: as a leaf it would pass for a constant
            node.become(ops.DETACH, (copy_of,))
        elif _is_of_plain_numbers(node):
            node.__class__ = NumberTracer
        if node.rule is not None:
            self.nodes.append(node)
            if not node.rule.has_formula:
                self.read("has an op that was written by hand, where primitive() would make one that compiles")

    def fetch(self, get: Getter, argument: object, undrawn: list[float] | None) -> Sequence[Number]:
        position = next((i for i, tracer in enumerate(self.arguments) if tracer is argument), None)
        if position is None and isinstance(argument, Value):
            self.read("works out an index, where only an argument itself can be one")
        tracers = list(map(_tracer_for, get(argument) if undrawn is None else undrawn))
        constant = argument if position is None else None
        self.fetches.append(Fetch(get, position, constant, undrawn is not None))
        self.arguments += tracers
        return tracers

    def differentiated(self, by: list[Value]) -> None:
        # Tracers are unrelated leaves, but on a later call one argument may be made from another, or be a weight.
        is_from_outside = any(node.born < self.start or type(node) is Tracer for node in by)
        if is_from_outside and Tracer in map(type, self.arguments):
            self.read("calls gradients() by a Value that it has not made itself, where grad() would compile")

    def read(self, what: str) -> None:
        self.problem = self.problem or Untraceable(f"it {what}", user_location(sys._getframe()))


def is_tracing() -> bool:
    return any(observer.needs_every_op for observer in observers())


def trace(f: Callable[[list[Value]], Sequence[Number]], given: Sequence[Number]) -> Trace:
    """The graph that `f` makes from a tracer for each number or Value."""
    recorder = _Recorder(given)
    results = recorder.run(lambda: f(list(recorder.arguments)))
    if recorder.problem:
        raise recorder.problem
    plain = [node for node in recorder.arguments if type(node) is NumberTracer]
    for node in (*recorder.arguments, *recorder.nodes):
        node.__class__ = Value  # there is nothing more to listen for, and the compiler is quicker on ordinary nodes
    outputs = [result if isinstance(result, Value) else Value(result) for result in results]
    read = [source for node in recorder.nodes for source in node.operands] + outputs
    captured = dict.fromkeys([node for node in read if node is not None and node.born < recorder.start])
    return Trace(recorder.arguments, list(captured), recorder.nodes, outputs, set(plain), recorder.fetches)


def checked_trace(
    f: Callable[[list[Value]], Sequence[Number]],
    given: Sequence[Number],
    expected: Sequence[object],
    check: Callable[[], bool],
) -> Trace:
    """Trace the user's code, which has just given `expected` for the real arguments `given`."""
    if not check():
        raise Untraceable(SIDE_EFFECT)
    try:
        traced = trace(f, given)
    except TooLargeToCompile, Untraceable:
        raise
    except Exception as error:
        raise Untraceable("it needs an argument as a plain number", last_user_location(error)) from None
    if not check():
        raise Untraceable(SIDE_EFFECT)
    if len(traced.outputs) != len(expected) or not all(map(_agree, traced.outputs, expected)):
        raise Untraceable("it gives another result when a Value stands in for a number")
    return traced


@traceable
def _agree(ours: Value, theirs: object) -> bool:
    a, b = as_float(ours.data), as_float(theirs.data if isinstance(theirs, Value) else theirs)
    return a is not None and b is not None and (math.isclose(a, b, rel_tol=1e-12) or (a != a and b != b))


def warn(name: str, problem: Exception | str) -> None:
    """Say why `name` runs uncompiled, at the line that is the cause."""
    location = getattr(problem, "location", None) or user_location(sys._getframe())
    message = f"{name} runs uncompiled: {problem} ({location})."
    warnings.warn_explicit(message, NotCompiledWarning, location.file, location.line)
