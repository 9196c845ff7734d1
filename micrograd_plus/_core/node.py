"""What the core and `ops.py` know of a Value. They cannot import the engine, as the engine imports them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..engine import Value
    from ..ops import Op


class Node:
    """The base of `Value`, so that `isinstance(x, Node)` tells a Value from a plain number."""

    __slots__ = ("__weakref__",)
    data: float

    def _apply(self, rule: Op, operands: Sequence[Value | float]) -> Value:
        raise NotImplementedError


class StandIn(Node):
    """A node that stands for an argument while the compiler traces. Nothing may keep it."""

    __slots__ = ()


class PlainNumber(Node):
    """A node that stands for a plain number while the compiler traces, so `Value(x)` takes it."""

    __slots__ = ()
