"""Pickle and deepcopy for graphs of any depth.

Both tools recurse into whatever an object holds, so a long chain would overflow the stack. Here a
node first hands over its ancestors, oldest first. By the time each is reached its inputs have been
copied already, and the recursion stops there.
"""

import threading
import weakref
from dataclasses import dataclass
from typing import Any

from . import clock

# They belong to the running program: a copy has no hooks, and no line of source made it.
_NOT_COPIED = ("backward_hooks", "made_at")
_current = threading.local()


class _Trip:
    """The nodes that one pickle or deepcopy has been handed, so that none is listed twice.

    The copier's memo keeps this object alive for exactly as long as the copy takes.
    """

    def __init__(self) -> None:
        self.listed: set[Any] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        self.listed = set()  # each copier asks only once, so this is a new one
        return tuple, ()


@dataclass
class _Ancestors:
    """Becomes the list of a node's unlisted inner ancestors when the copier gets to it."""

    node: Any
    trip: _Trip

    def __reduce__(self) -> tuple[Any, ...]:
        self.trip.listed.add(self.node)
        found = [self.node]
        for node in found:
            for source in node.operands:
                if source is not None and not source.is_leaf and source not in self.trip.listed:
                    self.trip.listed.add(source)
                    found.append(source)
        return tuple, (sorted(found[1:], key=lambda node: node.born),)


def reduce(node: Any, changes: dict[str, Any]) -> tuple[Any, ...]:
    """Tell a copier how to rebuild `node`, with `changes` to its attributes."""
    trip = getattr(_current, "trip", lambda: None)() or _Trip()
    _current.trip = weakref.ref(trip)
    state: Any = object.__getstate__(node)
    own, slots = state
    fields = {name: item for name, item in (own or {}).items() if name not in _NOT_COPIED} | slots | changes
    return _blank, (type(node),), (trip, None if node.is_leaf else _Ancestors(node, trip), fields)


def _blank(kind: type) -> Any:
    return object.__new__(kind)


def restore(node: Any, state: Any) -> None:
    for name, item in state[-1].items():
        object.__setattr__(node, name, item)
    clock.move_past(node.born)
