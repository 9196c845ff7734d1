"""What a trial call of the user's function may change, so that it can be put back."""

import random
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from .._core.walk import reachable
from ..engine import Value
from ..graph import ancestors

_MOST_ITEMS = 1000  # a longer list is not searched to its end. The weights in it that were used are in the graph


class Snapshot:
    """The numbers and gradients of all the Values behind `nodes` or in reach of `root`, and the random generators."""

    def __init__(self, root: object, nodes: Iterable[Value]) -> None:
        parts = list(reachable(root, _MOST_ITEMS))
        values = ancestors([*nodes, *[part for part in parts if isinstance(part, Value)]])
        self._values = [(value, value.data, value.grad) for value in values]
        self._rewinds = list(_rewinds(parts))

    def restore(self) -> None:
        for value, data, grad in self._values:
            value.data, value.grad = data, grad
        for rewind in self._rewinds:
            rewind()


def _rewinds(parts: list[object]) -> Iterator[Callable[[], object]]:
    """For each generator of Python's or NumPy's, a function that puts it back to where it is now."""
    yield partial(random.setstate, random.getstate())
    yield from (partial(part.setstate, part.getstate()) for part in parts if type(part) is random.Random)
    if numpy := sys.modules.get("numpy.random"):
        for part in (numpy, *parts):
            if part is numpy or isinstance(part, numpy.RandomState):
                yield partial(part.set_state, part.get_state(legacy=False))
            elif isinstance(part, numpy.Generator):
                yield partial(setattr, part.bit_generator, "state", part.bit_generator.state)
