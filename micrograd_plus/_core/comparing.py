"""How a Value gets on with the rest of Python: comparing, formatting, and refusing to become a float."""

import operator
from collections.abc import Callable
from typing import Any, NoReturn, Self

from .checks import as_float
from .observers import tell_read


class ComparesAndPrints:
    __slots__ = ("__weakref__",)
    data: float

    def _compare(self, compare: Callable[[float, float], bool], other: object) -> bool:
        tell_read("compares a Value")
        number = other.data if isinstance(other, ComparesAndPrints) else as_float(other)
        return NotImplemented if number is None else compare(self.data, number)

    def __lt__(self, other: object) -> bool:
        return self._compare(operator.lt, other)

    def __le__(self, other: object) -> bool:
        return self._compare(operator.le, other)

    def __gt__(self, other: object) -> bool:
        return self._compare(operator.gt, other)

    def __ge__(self, other: object) -> bool:
        return self._compare(operator.ge, other)

    def __eq__(self, other: object) -> bool:
        # Two Values that hold the same number are still two nodes, so `in` and `index` find the right one.
        return self is other if isinstance(other, ComparesAndPrints) else self._compare(operator.eq, other)

    __hash__ = object.__hash__

    def __pos__(self) -> Self:
        return self

    def __float__(self, *digits: int) -> NoReturn:
        raise TypeError(
            "Turning a Value into a float would drop its gradient. "
            "Use v.data for the bare number, or a method such as v.exp() in place of math.exp(v)."
        )

    __int__ = __round__ = __float__

    def __format__(self, spec: str) -> str:
        tell_read("turns a Value into text")
        return format(self.data, spec) if spec else str(self)

    def __repr__(self: Any) -> str:
        tell_read("turns a Value into text")
        return f"Value(data={self.data}, grad={self.grad})"


class Overridable:
    """Like a read-only property, but it gives way if the user assigns an attribute of that name."""

    def __init__(self, get: Callable[[Any], Any]) -> None:
        self._get = get

    def __get__(self, thing: Any, owner: Any = None) -> Any:
        return self if thing is None else self._get(thing)
