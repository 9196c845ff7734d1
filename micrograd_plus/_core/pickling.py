"""Pickle and deepcopy: for graphs of any depth, and by names that will not move.

Both tools recurse into whatever an object holds, so a long chain would overflow the stack. Here a
node first hands over its ancestors, oldest first. By the time each is reached its inputs have been
copied already, and the recursion stops there.
"""

import pkgutil
import sys
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, SupportsIndex

from . import clock

if TYPE_CHECKING:
    from ..engine import Value

# They belong to the running program: a copy has no hooks, and no line of source made it.
_NOT_COPIED = ("backward_hooks", "made_at")
_current = threading.local()


class _CopyJob:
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
    job: _CopyJob

    def __reduce__(self) -> tuple[object, ...]:
        self.job.listed.add(self.node)
        ancestors = [self.node]
        for node in ancestors:
            for source in node.operands:
                if source is not None and not source.is_leaf and source not in self.job.listed:
                    self.job.listed.add(source)
                    ancestors.append(source)
        return tuple, (sorted(ancestors[1:], key=lambda node: node.born),)


def reduce(node: Value, changes: dict[str, object]) -> tuple[object, ...]:
    """Tell a copier how to rebuild `node`, with `changes` to its attributes."""
    job = getattr(_current, "job", lambda: None)() or _CopyJob()
    _current.job = weakref.ref(job)
    state: Any = object.__getstate__(node)
    own, slots = state
    fields = {name: item for name, item in (own or {}).items() if name not in _NOT_COPIED} | slots | changes
    return object.__new__, (type(node),), (job, None if node.is_leaf else _Ancestors(node, job), fields)


def restore(node: Value, state: tuple[object, object, dict[str, object]]) -> None:
    for name, item in state[-1].items():
        object.__setattr__(node, name, item)
    clock.move_past(node.born)


@dataclass
class PublicName:
    """Stands for a public class or function in a pickle, which then does not name the file that it is in."""

    target: Callable[..., object]

    def __call__(self, *args: object) -> object:
        return self.target(*args)

    def __reduce__(self) -> tuple[object, ...]:
        return pkgutil.resolve_name, (f"micrograd_plus:{self.target.__name__}",)


class _Blank(PublicName):
    """The same for a class, but a call makes an object without running `__init__`."""

    def __call__(self, *args: object) -> object:
        return object.__new__(self.target)  # type: ignore[arg-type]

    def __reduce__(self) -> tuple[object, ...]:
        return partial, (object.__new__, PublicName(self.target))


class PicklesByPublicName:
    """The base of the public classes whose objects get pickled. A user's subclass is pickled as usual."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        kind = type(self)
        if getattr(sys.modules["micrograd_plus"], kind.__name__, None) is kind:
            return _Blank(kind), (), self.__getstate__()
        return super().__reduce_ex__(protocol)
