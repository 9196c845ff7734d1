"""`fit` and `predict` hand a model each row as a list. This notices a model that was written for something else."""

import copy
import importlib
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, override

from .._core.checks import as_items
from ..data.columns import column_names
from .modes import evaluating
from .outputs import plain


class _Row(list[Any]):
    """Notes the two operators that a list has, but that mean something else than they do for an array."""

    was_joined = False

    @override
    def __add__(self, other: Any) -> Any:
        self.was_joined = True
        return list(self) + other

    def __radd__(self, other: Any) -> Any:
        self.was_joined = True
        return other + list(self)

    @override
    def __mul__(self, other: Any) -> Any:
        self.was_joined = True
        return list(self) * other

    __rmul__ = __mul__

    @override
    def __reduce__(self) -> tuple[object, ...]:
        return list, (list(self),)


@contextmanager
def as_a_list(model: Callable[[Any], object], row: list[float], X: object) -> Iterator[list[float]]:
    """Yield one row of `X`, to call the model on."""
    given = _Row(row) if hasattr(type(X), "ndim") else list(row)
    try:
        yield given
    except (TypeError, AttributeError) as error:
        if names := column_names(X):
            error.add_note(f"The model is given each row as a plain list, of these columns: {list(names)!s:.200}")
        raise
    if isinstance(given, _Row) and given.was_joined and _differs_on_an_array(model, row):
        raise ValueError(
            "The model is given each row as a list, on which + and * join and repeat. On a row of your array it gives "
            "another result. Begin __call__ with x = np.array(x) for arithmetic, or with x = list(x) for joining."
        )


def _differs_on_an_array(model: Callable[[Any], object], row: list[float]) -> bool:
    rows = [list(row), list(row), importlib.import_module("numpy").array(row)]
    with suppress(Exception), evaluating():  # if it fails on an array, it was written for lists
        first, again, on_array = (_numbers(copy.deepcopy(model)(x)) for x in rows)
        return first == again and (
            len(first) != len(on_array) or math.dist(first, on_array) > 1e-9 * math.hypot(*first)
        )
    return False


def _numbers(output: object) -> list[float]:
    return [plain(number) for number in as_items(output)]
