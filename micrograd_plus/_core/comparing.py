"""How a Value compares and prints, and why it refuses to become a float."""

import operator
from collections.abc import Callable
from typing import NoReturn, Self

from . import errors
from .checks import as_float
from .node import Node
from .observers import tell_read
from .trust import traceable


class ComparesAndPrints(Node):
    __slots__ = ()
    grad: float

    @traceable
    def _compare(self, compare: Callable[[float, float], bool], other: object) -> bool:
        tell_read("compares a Value")
        number = other.data if isinstance(other, Node) else as_float(other)
        return NotImplemented if number is None else compare(self.data, number)

    @traceable
    def __lt__(self, other: object) -> bool:
        return self._compare(operator.lt, other)

    @traceable
    def __le__(self, other: object) -> bool:
        return self._compare(operator.le, other)

    @traceable
    def __gt__(self, other: object) -> bool:
        return self._compare(operator.gt, other)

    @traceable
    def __ge__(self, other: object) -> bool:
        return self._compare(operator.ge, other)

    @traceable
    def __eq__(self, other: object) -> bool:
        # Two Values that hold the same number are still two nodes, so `in` and `index` find the right one.
        return self is other if isinstance(other, Node) else self._compare(operator.eq, other)

    __hash__ = object.__hash__

    def __pos__(self) -> Self:
        return self

    def conjugate(self) -> Self:
        """As for any real number. NumPy's `var` and `std` ask for it."""
        return self

    @traceable
    def __float__(self, *digits: int) -> NoReturn:
        raise TypeError(
            "Turning a Value into a float would drop its gradient. "
            f"Use v.data for the bare number, or a method such as v.exp(). {errors.USE_OUR_MATH}"
        )

    __int__ = __round__ = __float__

    @traceable
    def __format__(self, spec: str) -> str:
        tell_read("turns a Value into text")
        return format(self.data, spec) if spec else str(self)

    @traceable
    def __repr__(self) -> str:
        tell_read("turns a Value into text")
        return f"Value(data={self.data}, grad={self.grad})"
