"""The one place where a tool hears from the engine. Each thread has its own observers, and usually none."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..engine import Value

type Getter = Callable[[Any], Sequence[Value | float]]


class Observer:
    needs_every_op = False  # if so, nothing runs as compiled code while it listens

    def made(self, node: Value, copy_of: object) -> None:
        """A node was made. For a leaf, `copy_of` is where its number came from, which may be another node."""

    def read(self, what: str) -> None:
        """Somebody looked at a node's number, in a way that the graph will not show."""

    def differentiated(self, by: list[Value]) -> None:
        """Somebody asked for derivatives by these nodes, which depend on how the nodes are related."""

    def fetch(self, get: Getter, argument: object, undrawn: list[float] | None) -> Sequence[Value | float] | None:
        """What to give in place of `get(argument)`, or None to let that be called."""


_current: ContextVar[tuple[Observer, ...]] = ContextVar("observers", default=())
observers: Callable[[], tuple[Observer, ...]] = _current.get


def tell_made(node: Value, copy_of: object = None) -> None:
    for observer in observers():
        observer.made(node, copy_of)


def tell_read(what: str) -> None:
    for observer in observers():
        observer.read(what)


def tell_differentiated(by: list[Value]) -> None:
    for observer in observers():
        observer.differentiated(by)


def fetch(get: Getter, argument: object, undrawn: list[float] | None = None) -> Sequence[Any]:
    """`get(argument)`, for what compiled code must ask for on every call: a table's row, or random numbers.

    In place of random numbers a dry run gets `undrawn`, so that it does not use any up.
    """
    for observer in reversed(observers()):
        if (instead := observer.fetch(get, argument, undrawn)) is not None:
            return instead
    return get(argument)


def run_observed[T](observer: Observer, call: Callable[[], T], *, alone: bool = False) -> T:
    """The observer lives in a throwaway context, so not even Ctrl-C can leave it behind."""
    context = copy_context()
    context.run(_current.set, (observer,) if alone else (*observers(), observer))
    return context.run(call)


@contextmanager
def observing(observer: Observer) -> Iterator[None]:
    before = observers()
    try:
        _current.set((*before, observer))
        yield
    finally:
        _current.set(before)
