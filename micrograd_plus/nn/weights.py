"""The lists that `layer.weights` and `layer.biases` give."""

from collections.abc import Sequence
from typing import Any, NoReturn

from .._core.checks import check_float
from ..data.tables import read_numbers
from ..engine import Value


class Numbers(list[Any]):
    """The numbers that some Values hold now, or rows of them. Assigning to an item sets the Value too."""

    def __init__(self, values: Sequence[Any]) -> None:
        super().__init__([each.data if isinstance(each, Value) else Numbers(each) for each in values])
        self._values = list(values)

    def __setitem__(self, index: Any, new: Any) -> None:
        places = range(len(self))[index]
        if not isinstance(places, range):
            places, new = [places], [new]
        if len(new := list(new)) != len(places):
            raise ValueError(f"That would put {len(new)} items in the place of {len(places)}.")
        checked = [self._checked(place, item) for place, item in zip(places, new)]  # all of them, before any is set
        for place, item in zip(places, checked):
            if isinstance(self[place], Numbers):
                self[place][:] = item
            else:
                self._values[place].data = item
                super().__setitem__(place, item)

    def _checked(self, place: int, item: Any) -> Any:
        if isinstance(self[place], Numbers):
            return read_numbers(item, "A row of weights", len(self[place]))
        return check_float(item, "A weight")

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("A layer's weights can be assigned, but not added or moved. Work on a copy: list(weights).")

    append = clear = extend = insert = pop = remove = reverse = sort = __delitem__ = _refuse
    __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)  # a copy is plain numbers
