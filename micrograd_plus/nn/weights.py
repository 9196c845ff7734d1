"""The lists that `layer.weights` and `layer.biases` give."""

from collections.abc import Sequence
from typing import Any, NoReturn

from .._core.checks import check_float
from ..data.tables import read_numbers
from ..engine import Value


class Numbers(list[Any]):
    """The numbers that some Values hold now, or rows of them. Assigning to an item sets the Value too."""

    def __init__(self, values: Sequence[Any]) -> None:
        super().__init__([item.data if isinstance(item, Value) else Numbers(item) for item in values])
        self._values = list(values)

    def __setitem__(self, index: Any, new: Any) -> None:
        positions = range(len(self))[index]
        if not isinstance(positions, range):
            positions, new = [positions], [new]
        if len(new := list(new)) != len(positions):
            raise ValueError(f"That would put {len(new)} items in place of {len(positions)}.")
        checked = [
            self._checked(position, item) for position, item in zip(positions, new)
        ]  # all of them, before any is set
        for position, item in zip(positions, checked):
            if isinstance(self[position], Numbers):
                self[position][:] = item
            else:
                self._values[position].data = item
                super().__setitem__(position, item)

    def _checked(self, position: int, item: object) -> float | list[float]:
        if isinstance(self[position], Numbers):
            return read_numbers(item, "A row of weights", len(self[position]))
        return check_float(item, "A weight")

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("A layer's weights can be assigned, but not added or moved. Work on a copy: list(weights).")

    append = clear = extend = insert = pop = remove = reverse = sort = __delitem__ = _refuse
    __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[object, ...]:
        return list, (list(self),)  # a copy is plain numbers
