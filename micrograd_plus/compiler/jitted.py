"""`jit`: decides on each call between compiled code, a new trace and the function itself."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..calculus.sweeps import ancestry
from ..engine import Value
from .calls import Compiled
from .shapes import Fixed, flatten, parts, rebuild
from .snapshot import TOO_MUCH, Snapshot
from .tracing import checked_trace, rehearse, warn
from .watching import Untraceable, is_watching

MAX_TRACES = 32  # kept at once, and made in a row
CALLS_PER_TRACE = 200  # after that, so that a function that always changes costs little more than eager
_RESTLESS = "nearly every call needs a new trace. Pass what changes as a float argument, not as an index or a global"


def jit(f: Callable[..., Any]) -> "Jitted":
    """Compile `f`. A call gives the same result and gradients, but as one node and from generated Python.

    Where a trace could go stale, as with `if x > 0`, `f` runs as it is and a `NotCompiledWarning` names the line.

    >>> w = Value(3.0)
    >>> loss = jit(lambda x, y: (w * x - y) ** 2)
    >>> loss(2.0, 5.0).backward()
    >>> w.grad
    4.0
    """
    if not callable(f):
        raise TypeError(f"jit takes a function, as in jit(f)(x), not {f!r:.60}.")
    return Jitted(f)


@dataclass
class _Entry:
    code: Compiled
    snapshot: Snapshot
    result_shape: Any
    result_is_value: list[bool]

    def __call__(self, leaves: list[Any]) -> Any:
        nodes = self.code(leaves)
        if self.result_shape is Value:
            return nodes[0]
        return rebuild(self.result_shape, (n if keep else n.data for n, keep in zip(nodes, self.result_is_value)))


class Jitted:
    """A compiled function. `source` is the latest generated code, or "" if there is none yet."""

    __wrapped__: Callable[..., Any]

    def __init__(self, f: Callable[..., Any]) -> None:
        functools.update_wrapper(self, f, updated=())
        self.source = ""
        self._name = getattr(f, "__name__", type(f).__name__).strip("<>")
        self._entries: dict[Any, _Entry | None] = {}  # by shape of arguments; None where it cannot be compiled
        self._ints_fixed, self._values_fixed = 0, False
        self._calls = self._traces = 0
        self._warned = False

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else functools.partial(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return jit, (self.__wrapped__,)  # a copy traces for itself

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if is_watching():  # inside another trace, which should see the ops themselves
            return self.__wrapped__(*args, **kwargs)
        self._calls += 1
        shape, leaves = self._flatten(args, kwargs)
        entry: Any = self._entries.get(shape, False)
        if entry and entry.snapshot.holds():
            try:
                return entry(leaves)
            except Exception:  # the function itself will raise it in its own words, or catch it
                entry = None
        if entry is not None:
            if self._traces < MAX_TRACES + self._calls // CALLS_PER_TRACE:
                return self._first_call(args, kwargs, shape, leaves)
            self._warn(Untraceable(_RESTLESS))
        return self.__wrapped__(*args, **kwargs)

    def _flatten(self, args: Any, kwargs: Any) -> tuple[Any, list[Any]]:
        leaves: list[Any] = []
        positional = flatten(args, leaves, self._ints_fixed, self._values_fixed)
        return (positional, flatten(kwargs, leaves, self._ints_fixed, self._values_fixed) if kwargs else None), leaves

    def _first_call(self, args: Any, kwargs: Any, shape: Any, leaves: list[Any]) -> Any:
        # The class of a named tuple may have methods, so it is walked too.
        fixed = [
            getattr(part, "thing", part) for part in parts(shape) if isinstance(part, Fixed) or hasattr(part, "_make")
        ]
        result, verdict = rehearse(lambda: self.__wrapped__(*args, **kwargs), self.__wrapped__, fixed)
        self._traces += 1
        try:
            if isinstance(verdict, Untraceable):
                raise verdict
            if self._flatten(args, kwargs) != (shape, leaves):
                raise Untraceable("it changes its arguments")
            if Value in verdict.fussy and Value in parts(shape):  # it might ask which Value this is
                self._values_fixed = True
                return self._first_call(args, kwargs, *self._flatten(args, kwargs))
            return self._compile(args, kwargs, result, verdict)(self._flatten(args, kwargs)[1])
        except Untraceable as problem:
            self._keep(self._flatten(args, kwargs)[0], None)
            self._keep(shape, None)
            self._warn(problem)
        if isinstance(verdict, Snapshot) and not verdict.holds():  # a stand-in was stored somewhere: put that right
            return self.__wrapped__(*args, **kwargs)
        return result

    def _compile(self, args: Any, kwargs: Any, result: Any, snapshot: Snapshot) -> _Entry:
        (shape, leaves), expected = self._flatten(args, kwargs), list[Any]()
        result_shape = flatten(result, expected)
        _check_result(result_shape, expected)

        def run(stand_ins: list[Value]) -> list[Any]:
            supply, outputs = iter(stand_ins), list[Any]()
            positional, named = rebuild(shape[0], supply), rebuild(shape[1], supply) if shape[1] else {}
            flatten(self.__wrapped__(*positional, **named), outputs)
            return outputs

        try:
            found = checked_trace(run, leaves, expected, snapshot)
        except Untraceable:
            if int not in parts(shape):
                raise
            # An int is an index or a count here, so each gets a trace of its own: first those that stand alone.
            self._ints_fixed += 2
            return self._compile(args, kwargs, result, snapshot)
        if len(snapshot) > 1000 + 20 * len(found.nodes) + 4 * len(found.live):
            raise Untraceable(TOO_MUCH)
        code = Compiled(self._name, found, [isinstance(leaf, Value) for leaf in leaves])
        entry = _Entry(code, snapshot, result_shape, [isinstance(each, Value) for each in expected])
        self._keep(shape, entry)
        self.source = code.source
        return entry

    def _keep(self, shape: Any, entry: _Entry | None) -> None:
        self._entries.pop(shape, None)
        self._entries[shape] = entry
        if len(self._entries) > MAX_TRACES:
            del self._entries[next(iter(self._entries))]

    def _warn(self, problem: Untraceable) -> None:
        if not self._warned:
            warn(f"The jitted function {self._name!r}", problem)
            self._warned = True


def _check_result(shape: Any, numbers: list[Any]) -> None:
    if not numbers or any(part is int or part in ("fixed", "array", "constant") for part in parts(shape)):
        raise Untraceable("it gives something other than Values, floats, and lists, tuples or dicts of them")
    nodes = [each for each in numbers if isinstance(each, Value)]
    leaves = {node for node in nodes if node._rule is None}
    if leaves and any(not leaves.isdisjoint(node._prev) for node in ancestry(nodes)):
        raise Untraceable("it gives back a leaf that it has used, whose gradient would be lost")
