"""`jit`: decides on each call between compiled code, a new trace and the function itself."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..engine import Value
from .calls import Compiled
from .shapes import Fixed, flatten, parts, rebuild
from .snapshot import Snapshot
from .tracing import rehearse, warn, watched_trace
from .watching import Untraceable, is_watching

MAX_TRACES = 32  # kept at once, and made in a row
CALLS_PER_TRACE = 200  # after that, so that a function that always changes costs little more than eager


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
        self._ints_vary = True
        self._calls = self._traces = 0
        self._warned = False

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else functools.partial(self, instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if is_watching():  # inside another trace, which should see the ops themselves
            return self.__wrapped__(*args, **kwargs)
        self._calls += 1
        leaves: list[Any] = []
        shape = self._flatten(args, kwargs, leaves)
        entry: Any = self._entries.get(shape, False)
        if entry and entry.snapshot.holds():
            try:
                return entry(leaves)
            except Exception:  # the function itself will raise it in its own words, or catch it
                entry = None
        if entry is None or self._traces >= MAX_TRACES + self._calls // CALLS_PER_TRACE:
            return self.__wrapped__(*args, **kwargs)
        return self._first_call(args, kwargs, shape)

    def _flatten(self, args: Any, kwargs: Any, leaves: list[Any]) -> Any:
        return flatten(args, leaves, self._ints_vary), flatten(kwargs, leaves, self._ints_vary) if kwargs else None

    def _first_call(self, args: Any, kwargs: Any, shape: Any) -> Any:
        fixed = [part.thing for part in parts(shape) if isinstance(part, Fixed)]
        before: list[Any] = []
        self._flatten(args, kwargs, before)
        result, verdict = rehearse(lambda: self.__wrapped__(*args, **kwargs), self.__wrapped__, fixed)
        self._traces += 1
        try:
            if isinstance(verdict, Untraceable):
                raise verdict
            after: list[Any] = []
            if (self._flatten(args, kwargs, after), after) != (shape, before):
                raise Untraceable("it changes its arguments")
            self._compile(args, kwargs, result, verdict)
        except Untraceable as problem:
            self._keep(shape, None)
            if not self._warned:
                warn(f"The jitted function {self._name!r}", problem)
                self._warned = True
            return result
        leaves: list[Any] = []
        entry = self._entries[self._flatten(args, kwargs, leaves)]
        return entry(leaves) if entry else result

    def _compile(self, args: Any, kwargs: Any, result: Any, snapshot: Snapshot) -> None:
        leaves: list[Any] = []
        expected: list[Any] = []
        shape, result_shape = self._flatten(args, kwargs, leaves), flatten(result, expected)
        if not expected or any(part is int or part in ("fixed", "array", "constant") for part in parts(result_shape)):
            raise Untraceable("it gives something other than Values, floats, and lists, tuples or dicts of them")

        def run(stand_ins: list[Value]) -> list[Any]:
            supply, outputs = iter(stand_ins), list[Any]()
            positional, named = rebuild(shape[0], supply), rebuild(shape[1], supply) if shape[1] else {}
            flatten(self.__wrapped__(*positional, **named), outputs)
            return outputs

        try:
            trace = watched_trace(run, [leaf.data if isinstance(leaf, Value) else leaf for leaf in leaves], expected)
        except Untraceable:
            if int not in parts(shape):
                raise
            self._ints_vary = False  # an int is an index or a count here, so each gets a trace of its own
            return self._compile(args, kwargs, result, snapshot)
        if len(snapshot) > 1000 + 20 * len(trace.nodes) + 4 * len(trace.live):
            raise Untraceable("it reaches too much data to check before each call; pass that in as an argument")
        code = Compiled(self._name, trace, [isinstance(leaf, Value) for leaf in leaves])
        self._keep(shape, _Entry(code, snapshot, result_shape, [isinstance(each, Value) for each in expected]))
        self.source = code.source

    def _keep(self, shape: Any, entry: _Entry | None) -> None:
        self._entries.pop(shape, None)
        self._entries[shape] = entry
        if len(self._entries) > MAX_TRACES:
            del self._entries[next(iter(self._entries))]
