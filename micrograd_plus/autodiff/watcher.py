"""Sees who takes the bare number out of a Value, as `x.data` and `predict()` do.

While a function is watched, the nodes that it makes are of a subclass whose numbers are properties. `Value` itself is
not touched, so no other code is slowed down.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, override

from .._core import clock
from .._core.observers import Observer, observers, run_observed
from .._core.trust import TRACEABLE, traceable
from ..engine import Value
from .chain_rule import Sweep

_watchers: set[Watcher] = set()  # those of all threads, since a watched function may hand its nodes to another


def _noting_reads(name: str) -> Any:
    slot = vars(Value)[name]
    get = slot.__get__

    def read(node: Value) -> object:
        # Traceable code has promised to make only nodes of the number. In a thread with no observer those go unwatched.
        if id(sys._getframe(1).f_code) not in TRACEABLE or not observers():
            for watcher in tuple(_watchers):
                watcher.note(node)
        return get(node)

    return property(read, slot.__set__)


class Watched(Value):
    """What a Value is while it is being watched. Whatever is made or copied from the class is an ordinary Value."""

    __slots__ = ()
    data, grad, computed = _noting_reads("data"), _noting_reads("grad"), _noting_reads("computed")

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return Value(*args, **kwargs)

    @override
    def __reduce__(self) -> tuple[object, ...]:
        make, _, state = super().__reduce__()
        return make, (Value,), state

    @override
    @traceable
    def __eq__(self, other: object) -> bool:
        if isinstance(other, Value):
            for watcher in _own_watchers():
                watcher.has_compared = True
        return super().__eq__(other)

    __hash__ = Value.__hash__


Watched.__name__ = "Value"  # for Python's own error messages


class Watcher(Observer):
    """Watches one call."""

    def __init__(self) -> None:
        self.reads: dict[Value, int] = {}  # the time at which each node's number was first taken
        self.has_compared = False  # whether `==` was asked of two Values
        self.inner_outputs: list[Value] = []  # of the functions that were differentiated during the call
        self.inner_times: set[int] = set()  # the times at which their derivatives were made
        self._start = clock.now()
        self._watched: list[Value] = []

    def run[T](self, call: Callable[[], T], older: Iterable[Value] = ()) -> T:
        """Watch the nodes that `call` makes, and some older ones."""
        try:
            _watchers.add(self)
            for node in older:
                self.made(node, None)
            result = run_observed(self, call)
            self._stop()
        except BaseException:  # unlike `finally`, this also covers a Ctrl-C that comes while we stop
            self._stop()
            raise
        return result

    @override
    def made(self, node: Value, copy_of: object) -> None:
        if type(node) is Value and self in _watchers:  # a task that the call started may outlive it, with its context
            self._watched.append(node)
            node.__class__ = Watched

    def note(self, node: Value) -> None:
        if node.born > self._start or self in observers():  # other threads have their own uses for older Values
            self.reads.setdefault(node, clock.now())

    def first_read(self, sources: Sequence[Value]) -> int | None:
        """The time at which a number that depends on `sources` was first taken, if one was."""
        reads = self.reads.copy()
        if not reads:
            return None
        dependent = Sweep.between(sources, list(reads)).moving
        return min([time for node, time in reads.items() if node in dependent], default=None)

    def _stop(self) -> None:
        _watchers.discard(self)
        for node in self._watched:
            node.__class__ = Value


def _own_watchers() -> list[Watcher]:
    return [observer for observer in observers() if isinstance(observer, Watcher)]


@contextmanager
def differentiating(outputs: list[Value]) -> Iterator[None]:
    """Tell the watchers of outer transforms that the nodes made in this block come from these nodes' graph alone."""
    start = clock.now()
    yield
    for watcher in _own_watchers():
        watcher.inner_outputs += outputs
        watcher.inner_times.update(range(start, clock.now()))
