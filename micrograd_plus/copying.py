"""Pickle and deepcopy for graphs of any depth.

Both tools recurse into whatever an object holds, so a long chain would overflow the stack. Here a
node first hands over its ancestors, oldest first. By the time each is reached its inputs have been
copied already, and the recursion stops there.
"""

import threading
import weakref
from dataclasses import dataclass
from typing import Any

from . import closures
from .ops import BUILT_IN, Op

# They belong to the running program: a copy has no hooks, and no line of source made it.
_NOT_COPIED = ("_hooks", "_source")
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
            for source in node._prev:
                if source._rule is not None and source not in self.trip.listed:
                    self.trip.listed.add(source)
                    found.append(source)
        return tuple, (sorted(found[1:], key=lambda node: node._stamp),)


@dataclass
class _Always:
    """A function with one answer. Unlike a lambda, it can be pickled."""

    answer: Any

    def __call__(self, *inputs: Any) -> Any:
        return self.answer


def reduce(node: Any) -> tuple[Any, ...]:
    """Tell a copier how to rebuild `node`."""
    trip = getattr(_current, "trip", lambda: None)() or _Trip()
    _current.trip = weakref.ref(trip)
    state: Any = object.__getstate__(node)
    fields = {name: item for part in state if part for name, item in part.items() if name not in _NOT_COPIED}
    rule = node._rule
    if rule is not None and rule not in BUILT_IN:
        # A closure would go on feeding the original graph, and a lambda cannot be pickled. The
        # node's numbers are fixed, so its slopes say all there is to say about it.
        fields["_rule"] = Op(node._op, _Always(node._out), _Always(tuple(closures.slopes(node))))
    return _blank, (type(node),), (trip, None if rule is None else _Ancestors(node, trip), fields)


def _blank(kind: type) -> Any:
    return object.__new__(kind)


def restore(node: Any, state: Any) -> None:
    for name, item in state[-1].items():
        object.__setattr__(node, name, item)
