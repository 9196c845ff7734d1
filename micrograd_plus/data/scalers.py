"""Scalers bring each column to a size that a network can learn from, and back again."""

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self, override

from .._core.checks import check_names, check_numbers, is_frame, is_list
from .._core.fields import Field, Setting
from .._core.pickling import PicklesByPublicName
from .columns import column_names, named_row, order_of
from .tables import items, read_rows, rereadable

type Column = Sequence[float]


def _check_range(ends: object, what: str) -> tuple[float, float]:
    numbers = check_numbers(ends, what)
    if len(numbers) != 2 or numbers[0] >= numbers[1]:
        raise ValueError(f"{what} must go from low to high, but it is {ends}.")
    return numbers[0], numbers[1]


class Scaler(PicklesByPublicName):
    """Maps each column by `(x - centre) / spread`."""

    columns: tuple[str, ...] = ()  # the names of the columns that were measured, if they had any
    fields: ClassVar[dict[str, Field]] = {
        "centres": Setting(check_numbers),
        "spreads": Setting(check_numbers),
        "columns": Setting(check_names, optional=True),
    }

    def __init__(self) -> None:
        self.centres: list[float] = []
        self.spreads: list[float] = []

    def fit(self, X: object, y: object = None) -> Self:
        """Measure each column of `X`. As in scikit-learn, `y` is not used."""
        X = rereadable(X)
        rows = read_rows(X, "X")
        if not rows:
            raise ValueError("X has no rows, so there is nothing to measure.")
        self._measure(list(zip(*rows, strict=True)))
        self.columns = column_names(X)
        return self

    def transform(self, X: object) -> list[Any]:
        """Scale `X` by what `fit` measured. A flat list gives a flat list, and a Value keeps its gradient.

        Named columns give rows that are lists, but that still carry the names.
        """
        return self._map(X, lambda x, centre, spread: (x - centre) / spread)

    def fit_transform(self, X: object, y: object = None) -> list[Any]:
        """Measure `X`, then scale it."""
        data = rereadable(X)
        return self.fit(data).transform(data)

    def inverse_transform(self, X: object) -> list[Any]:
        """Undo `transform`."""
        return self._map(X, lambda x, centre, spread: x * spread + centre)

    def check_fields(self) -> None:
        if len(self.centres) != len(self.spreads) or not all(spread > 0 for spread in self.spreads):
            raise ValueError("spreads needs one number above 0 for each centre.")

    def _measure(self, columns: list[Column]) -> None:
        raise NotImplementedError

    def _map(self, X: object, change: Callable[[float, float, float], float]) -> list[Any]:
        if not self.centres:
            raise ValueError(f"This {type(self).__name__} has not seen any data. Call fit(X) first.")
        data = rereadable(X)
        given = column_names(data)
        # The result has no columns to pick by name, so whoever assigned it back to the frame would swap their numbers.
        if is_frame(data) and order_of(given, self.columns, "X"):
            raise ValueError(
                f"X has its columns in another order than this scaler measured. Pass X[{list(self.columns)}]."
            )
        rows = read_rows(data, "X", len(self.centres), keep="values", columns=self.columns)
        scaled = [list(map(change, row, self.centres, self.spreads)) for row in rows]
        if rows and not is_frame(data) and not is_list(items(data, "X")[0]):
            return [x for (x,) in scaled]
        names = self.columns if given and sorted(given) == sorted(self.columns) else given
        return [named_row(names, row) for row in scaled]


class StandardScaler(Scaler):
    """Gives each column a mean of 0 and a standard deviation of 1. A constant column becomes 0.

    >>> StandardScaler().fit_transform([[1, 7], [3, 7]])
    [[-1.0, 0.0], [1.0, 0.0]]
    """

    @property
    def mean_(self) -> list[float]:
        """The mean of each column."""
        return self.centres

    @property
    def scale_(self) -> list[float]:
        """The standard deviation of each column, or 1 where it is constant."""
        return self.spreads

    @override
    def _measure(self, columns: list[Column]) -> None:
        self.centres, self.spreads = [], []
        for column in columns:
            mean = math.fsum(x / len(column) for x in column)
            deviation = math.hypot(*[x - mean for x in column]) / math.sqrt(len(column))
            self.centres.append(column[0] if _is_constant(column) else mean)
            self.spreads.append(1.0 if _is_constant(column) else deviation)


class MinMaxScaler(Scaler):
    """Stretches each column to fill `feature_range`. A constant column becomes the low end.

    >>> MinMaxScaler().fit_transform([10, 15, 30])
    [0.0, 0.25, 1.0]
    """

    fields = {"feature_range": Setting(_check_range), **Scaler.fields}

    def __init__(self, feature_range: tuple[float, float] = (0, 1)) -> None:
        super().__init__()
        self.feature_range = _check_range(feature_range, "feature_range")

    @override
    def _measure(self, columns: list[Column]) -> None:
        low, high = self.feature_range
        self.spreads = [(1.0 if _is_constant(c) else max(c) - min(c)) / (high - low) for c in columns]
        self.centres = [min(column) - low * spread for column, spread in zip(columns, self.spreads, strict=True)]


def _is_constant(column: Column) -> bool:
    """Constant but for rounding: 0.1 + 0.2 next to 0.3 must not be blown up into a signal."""
    return math.isclose(min(column), max(column), rel_tol=1e-15)


SCALERS: dict[str, type[Scaler]] = {kind.__name__: kind for kind in (StandardScaler, MinMaxScaler)}
