"""Puts everything back after a learner's code has run: the nodes, and what their class keeps between passes."""

import io
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import compress, repeat
from operator import is_not
from types import FunctionType
from typing import Any

from .._core.locations import is_ours
from .._core.walk import attributes, names_in, reachable

_ABSENT = object()
_CONTAINERS = (list, set, dict, deque)


@contextmanager
def borrowed(nodes: Sequence[Any]) -> Iterator[None]:
    """Whatever the learner's code does in this block, it prints nothing, and the nodes end up as they were."""
    root = nodes[-1]
    dicts = [vars(node).copy() for node in nodes] if hasattr(root, "__dict__") else []
    slots = {name: _column(nodes, name) for name in attributes(root).keys() - getattr(root, "__dict__", {}).keys()}
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        for node, before in zip(nodes, dicts):
            vars(node).clear()
            vars(node).update(before)
        for name, column in slots.items():
            for node, was in compress(zip(nodes, column), map(is_not, _column(nodes, name), column)):
                if was is not _ABSENT:
                    setattr(node, name, was)


def _column(nodes: Sequence[object], name: str) -> list[object]:
    return list(map(getattr, nodes, repeat(name), repeat(_ABSENT)))


class SharedState:
    """The lists, sets and dicts that a class's methods can name, such as a tape, or a default of `visited=set()`."""

    def __init__(self, kind: type) -> None:
        self._kind = kind
        self._containers: list[Any] = []
        self._in_classes = [(base, name, held) for base in kind.__mro__[:-1] for name, held in _own(base)]
        self._globals: list[tuple[dict[str, object], str, object]] = []
        waiting, seen = [held for _, _, held in self._in_classes], set()
        for held in waiting:  # the list grows as we go
            if id(held) not in seen:
                seen.add(id(held))
                waiting += self._look_into(getattr(held, "__func__", held))

    def _look_into(self, held: object) -> list[object]:
        if type(held) in _CONTAINERS:
            self._containers.append(held)
        if not isinstance(held, FunctionType) or is_ours(held.__code__):
            return []
        named = {name: held.__globals__[name] for name in names_in(held.__code__) if name in held.__globals__}
        self._globals += [(held.__globals__, name, part) for name, part in named.items() if type(part) in _CONTAINERS]
        return [*(held.__defaults__ or ()), *named.values()]

    def nodes(self) -> list[Any]:
        """The Values in them. A pass over a tape changes those of other graphs too."""
        return [part for part in reachable(self._containers) if isinstance(part, self._kind)]

    @contextmanager
    def kept(self) -> Iterator[None]:
        copies = [container.copy() for container in self._containers]
        try:
            yield
        finally:
            for container, before in zip(self._containers, copies):
                container.clear()
                (container.update if isinstance(container, (set, dict)) else container.extend)(before)
            for namespace, name, held in self._globals:
                namespace[name] = held
            for base, name, held in self._in_classes:
                if vars(base).get(name) is not held:
                    setattr(base, name, held)


def _own(kind: type) -> list[tuple[str, object]]:
    return [(name, held) for name, held in vars(kind).items() if callable(held) or not name.startswith("__")]
