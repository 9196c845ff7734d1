"""Calls the function that a transform was given, with fresh nodes for the arguments that it differentiates by."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar, copy_context
from functools import partial
from typing import NamedTuple

from .. import ops
from .._core import clock, errors
from .._core.checks import as_items, check_int, check_real
from .._core.trust import traceable
from ..engine import Value, apply, reverse_topological_order
from .chain_rule import Sweep
from .cuts import Run, is_suspect, refuse_cuts
from .pytree import Tree, tree_leaves, tree_like, tree_map
from .safeguards import refuse_other_routes
from .snapshot import Snapshot
from .watcher import Watcher

type Argnums = int | Sequence[int]


class _UnderWay(NamedTuple):
    """The transforms that are under way, one inside the other."""

    start: int
    given: set[Value]  # the Values from before the start that were passed as arguments
    fresh: set[Value]


_under_way: ContextVar[_UnderWay | None] = ContextVar("transforms", default=None)


def call(f: Callable[..., Tree], args: Sequence[Tree], kwargs: dict[str, Tree], argnums: Argnums) -> tuple[Tree, Tree]:
    """The fresh nodes and the result, each in its containers."""
    inputs, result = _Call(f, args, kwargs, _positions(argnums, len(args))).checked()
    return inputs if isinstance(argnums, Sequence) else inputs[0], result


class _Call:
    def __init__(self, f: Callable[..., Tree], args: Sequence[Tree], kwargs: dict[str, Tree], positions: list[int]):
        self._f, self._args, self._kwargs, self._positions = f, args, kwargs, positions
        self._chosen = tuple([args[i] for i in positions])
        self._leaves = tree_leaves(self._chosen)
        self._outer = _under_way.get() or _UnderWay(clock.now(), set(), set())
        self._given = {x for x in self._leaves if isinstance(x, Value) and x.born < self._outer.start}

    def checked(self) -> tuple[Tree, Tree]:
        watcher = Watcher()  # before the fresh nodes, so that it counts them as its own
        nodes = list(map(_fresh, self._leaves))
        inputs, point = tree_like(self._chosen, nodes), _numbers(nodes)
        result = watcher.run(partial(self._result, nodes), older=[*nodes, *self._given])
        since = watcher.first_read([*nodes, *self._given])
        if since is not None and is_suspect(run := Run(point, nodes, tree_leaves(result)), watcher, since):
            reads = list(watcher.reads)
            snapshot = Snapshot([self._f, self._args, self._kwargs], [*run.outputs, *reads, *self._given])
            refuse_cuts(run, partial(self._run_at, self._read_some_other_way(nodes, reads)), snapshot)
        return inputs, result

    def _result(self, nodes: list[Value]) -> Tree:
        own = dict(zip(self._positions, tree_like(self._chosen, nodes)))  # new containers, in case `f` changes them
        calls = _UnderWay(self._outer.start, self._outer.given | self._given, self._outer.fresh.union(nodes))
        context = copy_context()
        context.run(_under_way.set, calls)
        try:
            result = context.run(self._f, *[own.get(i, arg) for i, arg in enumerate(self._args)], **self._kwargs)
        except AttributeError as error:
            errors.point_to_math(error)
            raise
        result = tree_map(as_result, result)
        if calls.given:
            refuse_other_routes(tree_leaves(result), calls.given, calls.fresh, calls.start)
        return result

    def _read_some_other_way(self, nodes: list[Value], reads: list[Value]) -> bool:
        """Whether a number came from a Value among the arguments without its fresh node, as by `model.predict`."""
        fresh = set(nodes)
        others = [node for node in reversed(reverse_topological_order(reads)) if node not in fresh]
        return not Sweep(list(self._given), others).moving.isdisjoint(reads)

    def _run_at(self, moves_given: bool, point: Sequence[float]) -> Run:
        for leaf, number in zip(self._leaves, point):
            if moves_given and isinstance(leaf, Value) and leaf in self._given:
                leaf.data = number
        nodes = list(map(Value, point))
        return Run(point, nodes, tree_leaves(self._result(nodes)))


def _positions(argnums: Argnums, given: int) -> list[int]:
    positions = [check_int(i, "argnums", -given) for i in as_items(argnums)]
    if any(i >= given for i in positions):
        raise TypeError(f"argnums is {argnums}, but the function was given {given} positional arguments.")
    positions = [i % given for i in positions]
    if len(set(positions)) < len(positions):
        raise ValueError(f"argnums names an argument twice: {argnums}.")
    return positions


def _fresh(x: object) -> Value:
    """A Value may also reach `f` some other way, as in a nested derivative. Only this use of it counts."""
    return apply(ops.IDENTITY, (x,)) if isinstance(x, Value) else Value(check_real(x, "Each number in an argument"))


@traceable
def _numbers(nodes: list[Value]) -> list[float]:
    return [node.data for node in nodes]


def as_result(output: object) -> Value:
    return output if isinstance(output, Value) else Value(check_real(output, "The result of the function"))
