"""Keeps what was compiled for a built-in model, for as long as the model lives and stays as it is."""

import operator
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary


class Compiled:
    """`state` decides what the model computes. It leaves out the model itself, or that could never be freed."""

    def __init__(self, state: list[object]) -> None:
        self.state = state
        self.rows_on_the_engine = 0  # in earlier calls, each too short to pay for compiling
        self._made: dict[str, tuple[object, Any]] = {}

    def __contains__(self, what: str) -> bool:
        return what in self._made

    def get[T](self, what: str, key: object, make: Callable[[], T]) -> T:
        """What `make` gave the last time, if that was for an equal `key`."""
        if what not in self._made or self._made[what][0] != key:
            self._made[what] = key, make()
        made: T = self._made[what][1]
        return made


_by_model = WeakKeyDictionary[object, dict[str, Compiled]]()


def compiled_for(model: object, purpose: str, state: list[object]) -> Compiled:
    """An empty one, if any part of the state is not the very object that it was."""
    own = _by_model.setdefault(model, {})
    if purpose not in own or not is_same(own[purpose].state, state):
        own[purpose] = Compiled(state)
    return own[purpose]


def is_same(before: list[object], now: list[object]) -> bool:
    return len(now) == len(before) and all(map(operator.is_, now, before))
