"""A function compiled for one kind of arguments."""

from numbers import Integral

from ... import ops
from ..._core.checks import DICTS
from ...autodiff.pytree import Tree, containers, tree_flatten, tree_leaves, tree_unflatten
from ...autodiff.transforms import Function
from ...autodiff.watcher import Watched
from ...engine import Value
from ...nn.modes import being_evaluated
from ..trace import DryRun, Trace, Untraceable, checked_trace
from . import allowlist
from .guards import TOO_MUCH, Guards
from .partition import Partition, SharedStages

_VARYING = ({Value, float, int}, {Value, float, int}, {Value, float})  # for each level of `ints_fixed`


class Fixed:
    """An argument that gets no tracer, such as a string or a model. A trace is for this very one."""

    def __init__(self, argument: object) -> None:
        self.argument = argument
        self.key = (type(argument), argument) if isinstance(argument, (str, Integral)) else id(argument)


class Arguments:
    """The arguments of one call: the `varying` numbers and Values, and a `key` for all the rest."""

    def __init__(self, args: tuple[object, ...], kwargs: dict[str, object], ints_fixed: int) -> None:
        self._args, self._kwargs = args, kwargs
        items = [*args, *kwargs.values()]
        if ints_fixed:
            items = [Fixed(item) if isinstance(item, Integral) else item for item in items]
        self._leaves: list[Tree] = []
        self.treedef = tree_flatten(items, self._leaves)
        self.varying, self.fixed = self._leaves, []
        if not _VARYING[ints_fixed].issuperset(map(type, self._leaves)):
            self._leaves = [_sorted_out(leaf, ints_fixed) for leaf in self._leaves]
            self.varying = [leaf for leaf in self._leaves if type(leaf) is not Fixed]
            self.fixed = [leaf for leaf in self._leaves if type(leaf) is Fixed]
        self._evaluated = being_evaluated()  # kept, like all that `key` knows by its id, so that no id is used again
        self.key = self.treedef, tuple(kwargs), tuple([leaf.key for leaf in self.fixed]), *map(id, self._evaluated)

    @property
    def has_ints(self) -> bool:
        return int in map(type, self.varying)

    def with_ints_fixed(self, ints_fixed: int) -> Arguments:
        return Arguments(self._args, self._kwargs, ints_fixed)

    def call(self, f: Function) -> Tree:
        return f(*self._args, **self._kwargs)

    def call_with(self, f: Function, tracers: list[Value]) -> Tree:
        supply = iter(tracers)
        leaves = [leaf.argument if type(leaf) is Fixed else next(supply) for leaf in self._leaves]
        items = tree_unflatten(self.treedef, iter(leaves))
        result = f(*items[: len(self._args)], **dict(zip(self._kwargs, items[len(self._args) :])))
        if list(map(id, tree_leaves(items))) != list(map(id, leaves)):
            raise Untraceable("it changes its arguments")
        return result


def _sorted_out(leaf: Tree, ints_fixed: int) -> object:
    if type(leaf) in (Value, Watched, Fixed):
        return leaf
    if not allowlist.is_number(leaf) or (hasattr(leaf, "dtype") and allowlist.is_unlike_python(leaf.dtype.str)):
        return Fixed(leaf)
    if isinstance(leaf, Integral):
        return Fixed(leaf) if ints_fixed == 2 else int(leaf)
    return float(leaf)


def _checked_container(kind: type, dtype: str) -> type:
    if not (kind in (list, tuple, *DICTS) or hasattr(kind, "_make") or allowlist.is_array_type(kind)):
        raise Untraceable(f"it is given a {kind.__name__}. Pass a list, a tuple, a dict or a NumPy array")
    if allowlist.is_unlike_python(dtype):
        raise Untraceable("it is given an array of bools, or of small or unsigned ints. Pass x.astype(float)")
    return kind


class Specialization:
    """Make one, `dry_run` the real call, `compile` it, and from then on call it."""

    trace: Trace
    code: Partition

    def __init__(self, f: Function, given: Arguments) -> None:
        self._f, self.calls, self._next_check = f, 0, 2
        kinds = [_checked_container(kind, dtype) for kind, dtype in containers(given.treedef)]
        self.guards = Guards(f, *kinds, *[leaf.argument for leaf in given.fixed])
        self._may_round = allowlist.may_round_ints(self.guards.reached.values())
        if self._may_round and any(dtype[1:2] == "i" for _, dtype in containers(given.treedef)):
            raise Untraceable(allowlist.ROUNDS_INTS)

    def dry_run(self, given: Arguments) -> Tree:
        self._before = given.with_ints_fixed(2)
        dry_run = DryRun(may_draw=True)
        result = dry_run.run(lambda: given.call(self._f))
        self.draws = dry_run.has_drawn
        return result

    def compile(self, name: str, given: Arguments, result: Tree, shared: SharedStages) -> None:
        before, after = self._before, given.with_ints_fixed(2)
        if before.key != after.key or before.varying != after.varying:
            raise Untraceable("it changes its arguments")
        if self._may_round and given.has_ints:  # it may make an array of them. Once they are fixed, they stay ints
            raise Untraceable(allowlist.ROUNDS_INTS)
        if self.draws and self.guards.check():  # a trace draws nothing, so compare it with a run that does not either
            result = self._without_drawing(given)
        expected: list[Tree] = []
        self._treedef = tree_flatten(result, expected)
        kinds = {kind for kind, _ in containers(self._treedef)}
        if not (kinds <= {list, tuple, *DICTS} and set(map(type, expected)) <= {Value, Watched, float}):
            raise Untraceable("it gives something other than Values, floats, and lists, tuples or dicts of them")
        self._floats = [i for i, leaf in enumerate(expected) if type(leaf) is float]
        self._ints = [i for i, leaf in enumerate(given.varying) if type(leaf) is int]
        self.trace = trace = self._traced(given, expected)
        if len(self.guards) > 1000 + 20 * len(trace.nodes) + 4 * len(trace.captured):
            raise Untraceable(TOO_MUCH)
        older = {*trace.arguments, *trace.captured}
        if any(output not in older and output.rule in (None, ops.DETACH) for output in trace.outputs):
            raise Untraceable("it gives back a constant, or a leaf that it has made")
        self.code, self._signature = Partition(name, trace, shared), trace.signature()

    def __call__(self, given: Arguments) -> Tree:
        if self.guards.compares_identity and self._has_look_alikes(given):
            return given.call(self._f)
        self.calls += 1
        if self.calls == self._next_check:  # on calls 2, 8, 32, ...: in case the guard has a hole
            self._next_check *= 4
            self._check_again(given)
        leaves = list(given.varying)
        for i in self._ints:
            leaves[i] = float(leaves[i])
        for fetch in self.trace.fetches:
            leaves += fetch.get(fetch.argument(leaves))
        if len(leaves) != len(self.trace.arguments):
            raise Untraceable("the rows of its table differ in length")
        nodes = self.code(leaves)
        if self._treedef is Value:
            return nodes[0]
        for i in self._floats:
            nodes[i] = getattr(nodes[i], "data", nodes[i])
        return tree_unflatten(self._treedef, iter(nodes))

    def _without_drawing(self, given: Arguments) -> Tree:
        return DryRun().run(lambda: given.call(self._f))

    def _traced(self, given: Arguments, expected: list[Tree]) -> Trace:
        def run(tracers: list[Value]) -> list[Tree]:
            return tree_leaves(given.call_with(self._f, tracers))

        return checked_trace(run, given.varying, expected, self.guards.check)

    def _check_again(self, given: Arguments) -> None:
        expected = tree_leaves(self._without_drawing(given))
        if self._traced(given, expected).signature() != self._signature:
            raise Untraceable("it does something else from one call to the next")

    def _has_look_alikes(self, given: Arguments) -> bool:
        """Whether an `is` could be true for these arguments. For their tracers it never is."""
        values = [id(leaf) for leaf in given.varying if isinstance(leaf, Value)]
        not_ints = [id(leaf) for leaf in given.varying if type(leaf) is not int]
        return len(set(values)) < len(values) or not self.guards.reached.keys().isdisjoint(not_ints)
