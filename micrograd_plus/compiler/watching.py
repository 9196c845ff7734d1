"""Notices when a function does something that its graph does not record.

A graph shows what was computed, but not that `if x > 0` chose it. So while a function is being
traced, each way of looking into a Value is swapped for one that notes who looked.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from .. import engine, functions, ops
from ..engine import Value
from ..inputs import failure
from ..places import Place, is_ours, user_place
from .reading import with_inner

MAX_SIZE = 250_000  # operands in one graph: about twice the number of weights


class Untraceable(Exception):
    """The function cannot be compiled, for the reason given. It still runs as it is."""

    def __init__(self, reason: str, place: Place | None = None) -> None:
        super().__init__(reason)
        self.place = place


class TooLarge(ValueError):
    def __init__(self) -> None:
        super().__init__(
            f"This graph has more than {MAX_SIZE:,} operands, which is too many to compile. "
            "Compile the function for one row and call it in a loop, or leave out jit."
        )


@dataclass
class Watch:
    """What one run did: the nodes that it made, and the first thing that rules out compiling."""

    thread: int = field(default_factory=threading.get_ident)
    nodes: list[Value] = field(default_factory=list)
    problem: Untraceable | None = None
    size: int = 0

    def note(self, reason: str, frame: FrameType) -> None:
        if self.problem is None and is_watching():
            self.problem = Untraceable(reason, user_place(frame))

    def add(self, node: Value) -> Value:
        if is_watching():
            last = getattr(self.nodes[-1], "_x", 0.0) if self.nodes else 0.0  # the new node is still blank
            self.size += len(last) if type(last) is tuple else 2
            if self.size > MAX_SIZE:
                raise TooLarge
            self.nodes.append(node)
        return node


_lock = threading.RLock()
_watches: list[Watch] = []


def is_watching() -> bool:
    return bool(_watches) and _watches[-1].thread == threading.get_ident()


# These read and write numbers only to put them into a new node, which the graph then shows.
_makers: list[Any] = [
    engine._unary, engine._binary, engine.read, engine.record, Value.__init__, functions.weighted_sum,
]  # fmt: skip
_MAKERS = {id(code) for maker in _makers for code in with_inner(maker.__code__)}


@contextmanager
def watching(*, stand_ins: bool = False) -> Iterator[Watch]:
    """Watch the Values of this thread. With `stand_ins`, some of them stand for plain numbers."""
    with _lock, ExitStack() as undo:
        watch = Watch()
        _watches.append(watch)
        undo.callback(_watches.pop)
        swap(undo, engine, "_blanks", map(watch.add, engine._blanks))
        swap(undo, engine, "failure", _noting(watch, failure, "it catches an error that depends on a Value"))
        swap(undo, Value, "data", _noting_slot(watch, "data", "it compares a Value, or uses its .data"))
        swap(undo, Value, "grad", _noting_slot(watch, "grad", "it uses a .grad"))
        swap(undo, Value, "detach", _detach(Value.detach))
        swap(undo, Value, "register_hook", _noting(watch, Value.register_hook, "it registers a hook"))
        if stand_ins:
            reason = "it tests, compares or looks up an argument"
            swap(undo, Value, "__bool__", _noting(watch, lambda node: True, reason))
            swap(undo, Value, "__eq__", _noting(watch, Value.__eq__, reason, users_only=True))
            swap(undo, Value, "__hash__", _noting(watch, Value.__hash__, reason, users_only=True))
            swap(undo, Value, "__init__", _wrapping_init(Value.__init__))
        yield watch


def swap(undo: ExitStack, owner: Any, name: str, replacement: Any) -> None:
    """Replace an attribute until `undo` closes."""
    if name in vars(owner):
        undo.callback(setattr, owner, name, vars(owner)[name])
    else:
        undo.callback(delattr, owner, name)
    setattr(owner, name, replacement)


def _noting(watch: Watch, function: Callable[..., Any], reason: str, users_only: bool = False) -> Callable[..., Any]:
    def noting(*args: Any, **kwargs: Any) -> Any:
        frame = sys._getframe(1)
        if id(frame.f_code) not in _MAKERS and not (users_only and is_ours(frame.f_code)):
            watch.note(reason, frame)
        return function(*args, **kwargs)

    return noting


def _noting_slot(watch: Watch, name: str, reason: str) -> property:
    slot = vars(Value)[name]
    return property(_noting(watch, slot.__get__, reason), _noting(watch, slot.__set__, reason))


def _detach(detach: Callable[[Value], Value]) -> Callable[[Value], Value]:
    """A new leaf would pass for a constant, so here `detach` makes a node whose slope is 0."""
    return lambda node: ops.DETACH(node) if is_watching() else detach(node)


def _wrapping_init(init: Callable[..., None]) -> Callable[..., None]:
    """`Value(x)` is fine where `x` is a plain number, so it must be fine for its stand-in too."""

    def wrapping(node: Value, data: Any, *args: Any, **kwargs: Any) -> None:
        if not (isinstance(data, Value) and is_watching()):
            return init(node, data, *args, **kwargs)
        (number,) = engine.read([data], "Value")[1]
        init(node, number, *args, **kwargs)
        if node._rule is None:
            node._rule, node._a, node._x, node._b, node._y, node._out = ops.IDENTITY, data, number, None, None, number

    return wrapping
