"""Finds a cut in the graph: a number that changes with the arguments, but enters the graph as a constant.

Taking `x.data` is harmless if the number is only logged or compared. So a run is *suspect* only if a constant enters
after such a read. A suspect function is run again nearby, to see whether its constants move the result.
"""

import math
import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple, override

from .. import ops
from .._core import floats
from .._core.observers import Observer, run_observed
from ..engine import Value, reverse_topological_order
from .chain_rule import Sweep
from .snapshot import Snapshot
from .watcher import Watcher

_NUDGE = 1e-6  # relative to each argument
_CANCELLED = 1e-5  # effects cancel, as where a softmax subtracts the largest score, if no more than this share is left
_ROUNDING = 1e-14


class Run(NamedTuple):
    """One call of the user's function."""

    point: Sequence[float]  # what the inputs held at its start
    inputs: list[Value]
    outputs: list[Value]


type RunAt = Callable[[Sequence[float]], Run]


class CutGraph(ValueError):
    pass


def is_suspect(run: Run, watcher: Watcher, since: int) -> bool:
    """Whether, after the read at the time `since`, the graph takes any number that does not come from the inputs."""
    outputs = [*run.outputs, *watcher.inner_outputs]
    made_with = _made_with(run, Sweep.between(run.inputs, outputs).nodes)

    def is_known(source: Value | None, number: float) -> bool:
        if source in made_with:
            return number is made_with[source]  # an equal number may have been assigned to its `.data`
        return source is not None and source.born in watcher.inner_times

    later = [node for node in reverse_topological_order(outputs, since) if node.born not in watcher.inner_times]
    if any(node.rule.kind == "compiled" for node in later):  # its plain arguments are not in the graph
        return True
    uses = [use for node in later for use in zip(node.operands, node.numbers)]
    return not all(is_known(source, number) for source, number in [*uses, *[(node, node.data) for node in outputs]])


def refuse_cuts(first: Run, run_at: RunAt, snapshot: Snapshot) -> None:
    """Raise if the graph is cut, and warn if that cannot be known. Nothing in the snapshot is left changed."""
    try:
        doubt = _look_nearby(first, run_at, snapshot)
        snapshot.restore()
    except BaseException:  # unlike `finally`, this also covers a Ctrl-C that comes while we restore
        snapshot.restore()
        raise
    if doubt:
        warnings.warn(
            "The function takes the .data of a Value and then goes on, so it was called again to check that no "
            f"gradient is lost. That could not be checked, as {doubt}. Take .data only at the end, or write "
            "x.detach().data, and it is called once.",
            RuntimeWarning,
            skip_file_prefixes=(os.path.dirname(__file__),),
        )


def _look_nearby(first: Run, run_at: RunAt, snapshot: Snapshot) -> str:
    """Give the reason why the check cannot be made, or else nothing."""
    at_first, detached = _Graph(first), list[float]()

    def nudged(steps: int) -> _Graph:
        # The moves are uneven, so that the effects of two inputs do not cancel.
        point = [x + steps * _NUDGE * (abs(x) or 1.0) * (1.5 + math.sin(i)) for i, x in enumerate(first.point)]
        snapshot.restore()
        return _Graph(run_observed(_Trial(detached), partial(run_at, point), alone=True))

    for side in (1, -1):  # at the edge of the function's domain, only one side works
        try:
            return _compare(at_first, nudged, side)
        except CutGraph:
            raise
        except Exception as error:
            failure = f"it raised {error!r:.200}"
    return failure


def _compare(first: _Graph, nudged: Callable[[int], _Graph], side: int) -> str:
    near = nudged(side)
    if _is_cut(first, near) is False:
        return ""
    # That may be due to a jump or a branch at the very point, or to random numbers. Two runs beside it have neither.
    if repr(nudged(side).constants) != repr(near.constants):
        return "it does something else on each call, such as taking the next batch"
    verdict = _is_cut(near, nudged(2 * side))
    if verdict:
        raise CutGraph(
            "The result changes with an argument, but no graph joins them all the way: .data, .grad and predict() "
            "give plain numbers, which have no gradient, and assigning to .data joins nothing. Keep the Value, as in "
            "x.sin() for math.sin(x.data), and model(row) for model.predict([row]). For the derivative by a model's "
            "weights, write gradients(loss, model.parameters()). To cut the gradient on purpose, write x.detach()."
        )
    return "its graph changes with the smallest move, or is not finite" if verdict is None else ""


class _Trial(Observer):
    """Gives each `detach()` the number that it had in the first trial, since that is a cut on purpose."""

    needs_every_op = True

    def __init__(self, detached: list[float]) -> None:
        self._detached, self._count = detached, 0

    @override
    def made(self, node: Value, copy_of: object) -> None:
        if isinstance(copy_of, Value):
            if self._count == len(self._detached):
                self._detached.append(node.data)
            node.data = self._detached[self._count]
            self._count += 1


class _Graph:
    """The nodes of a run that depend on its inputs, in a form that can be compared with another run's."""

    def __init__(self, run: Run) -> None:
        self._nodes, self._outputs = Sweep.between(run.inputs, run.outputs).nodes, run.outputs
        made_with = _made_with(run, self._nodes)
        uses = [list(zip(node.operands, node.numbers)) for node in self._nodes]
        uses += [[(output, output.data)] for output in run.outputs]
        positions = {node: i for i, node in enumerate(made_with)}
        self.wiring = [node.rule.name for node in self._nodes], [[positions.get(s) for s, _ in use] for use in uses]
        # The part of each number that does not come through the graph: all of a constant, or what was assigned.
        self.constants = [[_change(made_with.get(source, 0.0), number) for source, number in use] for use in uses]

    def effects(self, changes: list[list[_Move]]) -> list[_Move]:
        """How far each output moves when the constants change by so much. This is the chain rule, going forward."""
        moves: dict[Value | None, _Move] = {}
        for node, own in zip(self._nodes, changes):
            arriving = [moves.get(source, _STILL) for source in node.operands] + own
            if any(move.error for move in arriving):
                rule = ops.POW if node.rule is ops.FIXED_POW else node.rule  # here a plain exponent needs a slope too
                moves[node] = _total(arriving, [*rule.slopes(node.computed, *node.numbers)] * 2)
        ends = zip(self._outputs, changes[len(self._nodes) :])
        return [_total([moves.get(output, _STILL), *own], [1.0, 1.0]) for output, own in ends]


class _Move(NamedTuple):
    size: float
    error: float  # a move that is no larger than this may be none at all


_STILL = _Move(0.0, 0.0)


def _is_cut(before: _Graph, after: _Graph) -> bool | None:
    """Whether the change in the constants moves an output. None if the two graphs cannot tell."""
    if before.wiring != after.wiring:
        return None
    if before.constants == after.constants:
        return False
    changes = [list(map(_move, *pair)) for pair in zip(before.constants, after.constants)]
    # The mean of the effects at the two ends is free of the function's curvature.
    effects = [_total(pair, [0.5, 0.5]) for pair in zip(before.effects(changes), after.effects(changes))]
    if any(abs(move.size) > move.error for move in effects):
        return True
    return False if all(math.isfinite(move.size) for move in effects) else None


def _move(before: float, after: float) -> _Move:
    size = _change(before, after)
    return _Move(size, _CANCELLED * abs(size) + _ROUNDING * abs(before)) if size else _STILL


def _total(moves: Sequence[_Move], slopes: Sequence[float]) -> _Move:
    sizes, errors = ([floats.safe_mul(slope, x) for slope, x in zip(slopes, column)] for column in zip(*moves))
    return _Move(sum(sizes), math.hypot(*errors))  # a plain sum of errors would outgrow any move in a deep network


def _change(before: float, after: float) -> float:
    return 0.0 if floats.same(before, after) else after - before


def _made_with(run: Run, nodes: Iterable[Value]) -> dict[Value | None, float]:
    """The number that the inputs and these results started with. Anyone may have assigned to `.data` since."""
    return dict([*zip(run.inputs, run.point), *[(node, node.computed) for node in nodes]])
