"""Pickle and deepcopy for graphs of any depth.

Both tools recurse into whatever an object holds, so a long chain would overflow the stack. Here a
node first hands over its ancestors, oldest first. By the time each is reached its inputs have been
copied already, and the recursion stops there.
"""

import threading
import weakref
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import clock

if TYPE_CHECKING:
    from ..engine import Value

# They belong to the running program: a copy has no hooks, and no line of source made it.
_NOT_COPIED = ("backward_hooks", "made_at")
_current = threading.local()


class _Copy:
    """The nodes that one pickle or deepcopy has been handed, so that none is listed twice.

    The copier's memo keeps this object alive for exactly as long as the copy takes.
    """

    def __init__(self) -> None:
        self.listed: set[Value] = set()

    def __reduce__(self) -> tuple[object, ...]:
        self.listed = set()  # each copier asks only once, so this is a new one
        return tuple, ()


@dataclass
class _Ancestors:
    """Becomes the list of a node's unlisted inner ancestors when the copier gets to it."""

    node: Value
    copy: _Copy

    def __reduce__(self) -> tuple[object, ...]:
        self.copy.listed.add(self.node)
        ancestors = [self.node]
        for node in ancestors:
            for source in node.operands:
                if source is not None and not source.is_leaf and source not in self.copy.listed:
                    self.copy.listed.add(source)
                    ancestors.append(source)
        return tuple, (sorted(ancestors[1:], key=lambda node: node.born),)


def reduce(node: Value, changes: dict[str, object]) -> tuple[object, ...]:
    """Tell a copier how to rebuild `node`, with `changes` to its attributes."""
    copy = getattr(_current, "copy", lambda: None)() or _Copy()
    _current.copy = weakref.ref(copy)
    state: Any = object.__getstate__(node)
    own, slots = state
    fields = {name: item for name, item in (own or {}).items() if name not in _NOT_COPIED} | slots | changes
    return object.__new__, (type(node),), (copy, None if node.is_leaf else _Ancestors(node, copy), fields)


def restore(node: Value, state: tuple[object, object, dict[str, object]]) -> None:
    for name, item in state[-1].items():
        object.__setattr__(node, name, item)
    clock.move_past(node.born)
