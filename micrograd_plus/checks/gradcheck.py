"""Checks `backward()` against the definition of a derivative: nudge an input, and see what happens."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from .._core import clock
from .._core.checks import check_real
from .._core.foreign import ForeignValue, is_foreign
from .._core.handwritten import Closure
from ..adapter.adapt import adapt
from ..adapter.attributes import listed_inputs
from ..adapter.walk import Cycle
from ..autodiff.pytree import tree_flatten, tree_leaves, tree_paths, tree_unflatten
from ..engine import Value
from ..graph import ancestors
from ..ops import IDENTITY
from ..tutor.graphs import Graph
from .check_graph import engine_mistakes
from .reports import Finding, Report

_TOLERANCE = 1e-5  # relative
_ROUNDING = 30 * sys.float_info.epsilon  # allowed for each op, with room for one that takes several steps


def gradcheck(f: Callable[..., ForeignValue], *args: object) -> Report:
    """Compare the gradients of `f(*args)` with finite differences, and name the first op that is wrong.

    An argument is a number, a Value, or a list, dict or array of them, such as `model.parameters()`. For an engine
    of your own, give at least one of your own Values.

    The kinds of finding are "wrong-slope", "overwrites", "ignores-incoming", "missing-input", "cut-graph",
    "wrong-gradient", "random" and "non-finite". An engine of your own may also get those of `check_graph`.

    >>> gradcheck(lambda x, y: (x * y).tanh(), 0.5, 2.0).ok
    True
    """
    try:
        check = _Check(f, args)
    except Cycle as cycle:
        return Report([Finding("cycle", str(cycle))])
    if check.mistakes:
        return Report(check.mistakes)
    if not math.isfinite(result := check.nodes[-1].data):
        return Report([Finding("non-finite", f"The result is {result}, so nothing can be checked at this point.")])
    if (again := check.result().data) != result:
        problem = f"The function is random, or keeps state: at one point it gave {result:.6g} and then {again:.6g}."
        advice = "Draw the random numbers outside it, or call it inside model.evaluating()."
        return Report([Finding("random", f"{problem} Nudging cannot measure its slope. {advice}")])
    doubtful = [i for i in range(len(check.inputs)) if not check.is_plainly_right(i)]
    findings = [*filter(None, map(_closure_mistake, check.nodes))] or [*filter(None, map(check.of_input, doubtful))]
    by_subject = {finding.message.split(":")[0]: finding for finding in reversed(findings)}  # the first for each op
    total = len(check.inputs)
    summary = f"Compared {total - len(check.skipped)} of {total} gradients with finite differences."
    if check.skipped:
        summary += f" Not {check.skipped[0]}, which is at a kink, or the edge of a domain."
    return Report(list(by_subject.values())[::-1], summary)


@dataclass
class _Nudge:
    """The numbers of all the nodes, when one input is moved by `step` to each side."""

    step: float
    below: list[float]
    above: list[float]


class _Evidence(NamedTuple):
    """A derivative that two nudges agree on, and that `backward()` does not."""

    measured: float
    small: _Nudge
    large: _Nudge


class _Check:
    def __init__(self, f: Callable[..., ForeignValue], args: tuple[object, ...]) -> None:
        self._f, self._treedef = f, tree_flatten(args, [])
        self.names = [f"argument {i}" + "".join(f"[{key!r}]" for key in keys) for i, *keys in tree_paths(args)]
        kind = next((type(x) for x in tree_leaves(args) if is_foreign(x)), Value)
        self.inputs = [_as_leaf(x, kind) for x in tree_leaves(args)]
        if not self.inputs:
            raise ValueError("gradcheck needs the point at which to check, as in gradcheck(f, 0.5, [1.0, 2.0]).")
        self.skipped: list[str] = []
        start, result = clock.now(), self.result()
        adapter = adapt(IDENTITY(result) if isinstance(result, Value) else result, "gradcheck")
        self.nodes = ancestors([adapter.root], start) if isinstance(result, Value) else adapter.nodes
        self.mistakes = [] if isinstance(result, Value) else engine_mistakes(Graph(adapter))
        adapter.measure_slopes(adapter.results)
        self._sources = list(map(adapter.node_for, self.inputs))
        self.gradients = [adapter.gradients.get(node, 0.0) if node else 0.0 for node in self._sources]
        self.edges = {node: node.edges() for node in self.nodes}
        self.noise: dict[Value, float] = {}  # how far rounding may have moved each node's number
        for node in self.nodes:
            inherited = sum(abs(slope) * self.noise.get(source, 0.0) for source, slope in self.edges[node])
            self.noise[node] = _ROUNDING * abs(node.data) + (inherited if math.isfinite(inherited) else 0.0)

    def result(self) -> ForeignValue:
        result = self._f(*tree_unflatten(self._treedef, iter(self.inputs)))
        if is_foreign(result) and isinstance(self.inputs[0], Value):
            kind = type(result).__name__
            raise TypeError(f"There are two Value classes here. Give gradcheck your own: gradcheck(f, {kind}(0.5)).")
        if not isinstance(result, Value) and not is_foreign(result):
            raise TypeError(f"gradcheck needs a function that gives one Value, but it gave {result!r:.60}.")
        return result

    def _run(self) -> list[Value]:
        """The nodes that a new call makes on the way to its result, which comes last."""
        start, result = clock.now(), self.result()
        return ancestors([IDENTITY(result)], start) if isinstance(result, Value) else adapt(result, "gradcheck").nodes

    def is_plainly_right(self, i: int) -> bool:
        """One nudge of an ordinary size confirms most gradients. `of_input` looks closely at the others."""
        leaf, claimed = self.inputs[i], self.gradients[i]
        step = 1e-6 * max(abs(leaf.data), 0.1) if claimed else 0.01 * max(abs(leaf.data), 1.0)
        try:
            with _moved(leaf, leaf.data + step):
                rise = self.result().data - self.nodes[-1].data
        except ValueError, ArithmeticError:
            return False
        return math.isclose(rise / step, claimed, rel_tol=10 * _TOLERANCE)

    def of_input(self, i: int) -> Finding | None:
        """Try ever larger steps. Rounding spoils tiny ones, so one step that confirms the gradient is enough."""
        root, claimed = len(self.nodes) - 1, self.gradients[i]
        against: list[_Evidence] = []
        large = None
        for small, large in pairwise(self._nudges(i)):
            low, high = self._bounds(root, small)
            if self.noise[self.nodes[root]] / small.step < _TOLERANCE * abs(claimed):
                near = math.isclose(sum(self._sides(root, small)) / 2, claimed, rel_tol=10 * _TOLERANCE)
                if near or (low <= claimed <= high and not against):
                    return None
            if (measured := self._contradiction(root, claimed, small, large)) is not None:
                against.append(_Evidence(measured, small, large))
        if large is None:
            self.skipped.append(self.names[i])
        elif against and against[-1].large is not large:  # larger steps did not object, so a 0 was only rounding
            against = [evidence for evidence in against if evidence.measured != 0.0]
        return self._blame(i, *against[len(against) // 2]) if against else None

    def _nudges(self, i: int) -> Iterator[_Nudge]:
        x = float(self.inputs[i].data)
        step = 2.0 ** math.frexp(abs(x) * 1e-11 or 1e-24)[1]
        while step < 0.1 * max(abs(x), 1.0):
            try:
                sides = [self._numbers_at(self.inputs[i], x + move) for move in (-step, step)]
            except ValueError, ArithmeticError:
                return  # the step has left the function's domain
            if any(len(side) != len(self.nodes) for side in sides):
                return  # it has crossed a branch
            yield _Nudge(step, *sides)
            step *= 8

    def _numbers_at(self, leaf: ForeignValue, number: float) -> list[float]:
        with _moved(leaf, number):
            return [node.data for node in self._run()]

    def _sides(self, k: int, nudge: _Nudge) -> tuple[float, float]:
        middle = self.nodes[k].data
        return (middle - nudge.below[k]) / nudge.step, (nudge.above[k] - middle) / nudge.step

    def _bounds(self, k: int, nudge: _Nudge) -> tuple[float, float]:
        """Where node k's derivative must lie. At a kink, anything between the two sides is fair."""
        low, high = sorted(self._sides(k, nudge))
        slack = self.noise[self.nodes[k]] / nudge.step + _TOLERANCE * max(abs(low), abs(high))
        return low - slack, high + slack

    def _contradiction(self, k: int, claimed: float, small: _Nudge, large: _Nudge) -> float | None:
        """Node k's derivative, if both steps agree on it and rule out the claimed one."""
        if any(low <= claimed <= high for low, high in (self._bounds(k, small), self._bounds(k, large))):
            return None
        first, second = (sum(self._sides(k, nudge)) / 2 for nudge in (small, large))
        gap = abs(second) + 1.0 if math.isnan(claimed) else min(abs(second - claimed), abs(second) + 1.0)
        return second if abs(first - second) < 0.01 * gap else None

    def _blame(self, i: int, measured: float, small: _Nudge, large: _Nudge) -> Finding | None:
        """Carry the derivative forward, node by node, to the first node where it is wrong."""
        whole = f"For {self.names[i]}, backward() gives {self.gradients[i]:.6g} and nudging it gives {measured:.6g}."
        speeds = {self._sources[i]: 1.0}
        for k, node in enumerate(self.nodes):
            moving = [(speeds[source], slope) for source, slope in self.edges[node] if speeds.get(source)]
            claimed = speeds.setdefault(node, sum(speed * slope for speed, slope in moving))
            actual = self._contradiction(k, claimed, small, large)
            if actual is not None and (node.is_leaf or (node.rule.kind == "built-in" and None in node.operands)):
                cause = "A number that depends on the input is taken out by .data or .detach()"
                return Finding("cut-graph", f"{cause}: no gradient flows back through it. {whole}")
            if actual is not None:
                per, what = (moving[0][0], "slope") if len(moving) == 1 else (1.0, f"derivative by {self.names[i]}")
                numbers = f"its {what} comes out as {claimed / per:.6g}, but finite differences give {actual / per:.6g}"
                at = ", ".join(f"{x:.6g}" for x in node.numbers[:6])
                op = repr(node.op) if node.op else "an op with no name"
                return Finding("wrong-slope", f"The rule of {op} is wrong: at {at} {numbers}. {whole}")
            if self._is_kink(k, small, large):
                self.skipped.append(self.names[i])
                return None  # from here on, two one-sided slopes may add up to anything
        return Finding("wrong-gradient", whole)

    def _is_kink(self, k: int, small: _Nudge, large: _Nudge) -> bool:
        """On a smooth curve the two sides' slopes draw apart as the step grows. At a kink they start apart."""
        near, far = (abs(left - right) for left, right in (self._sides(k, small), self._sides(k, large)))
        return near > 2 * self.noise[self.nodes[k]] / small.step and far < 4 * near


@contextmanager
def _moved(leaf: ForeignValue, number: float) -> Iterator[None]:
    """The leaf itself is moved, and put back, since `f` may reach it through a model."""
    kept, leaf.data = leaf.data, number
    try:
        yield
    finally:
        leaf.data = kept


def _as_leaf(x: object, kind: Callable[[float], ForeignValue]) -> ForeignValue:
    if isinstance(x, Value):
        return x if x.is_leaf else Value(x.data)
    if is_foreign(x):
        return kind(x.data) if listed_inputs(x) else x
    return kind(check_real(x, "Each number in an argument"))


def _closure_mistake(node: Value) -> Finding | None:
    """A closure does the chain rule itself, and may get that wrong even with the right slopes."""
    if not isinstance(node.rule, Closure):
        return None
    subject = f"The _backward of {node.op!r} is wrong"
    if strays := node.rule.strays():
        stray = strays[0].label or f"a Value that holds {strays[0].data:.6g}"
        mistake = f"it adds to the .grad of {stray}, which is not among its inputs"
        return Finding("missing-input", f"{subject}: {mistake}. List that too.")
    once, thrice, on_top = node.rule.probe(1.0, 0.0), node.rule.probe(3.0, 0.0), node.rule.probe(1.0, 1.0)
    if not all(map(math.isfinite, once)):
        return None
    if not all(math.isclose(3 * a, b) for a, b in zip(once, thrice)):
        return Finding("ignores-incoming", f"{subject}: it must multiply its slope by out.grad.")
    if not all(math.isclose(a + 1, b, abs_tol=1e-12) for a, b in zip(once, on_top)):
        return Finding("overwrites", f"{subject}: it must add to .grad with +=, not assign with =.")
    return None
