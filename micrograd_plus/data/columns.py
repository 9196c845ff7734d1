"""The names of columns: where tables and rows keep them, and how a named row is put in a learned order."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Self

from .._core.checks import as_items, is_frame

type Names = tuple[str, ...]


class NamedRow(list[Any]):
    """A list that knows its columns, as a named tuple does. So they last through any slice or shuffle of the rows."""

    _fields: ClassVar[Names] = ()

    @classmethod
    def _make(cls, numbers: Iterable[object]) -> Self:
        return cls(numbers)

    def __reduce__(self) -> tuple[object, ...]:
        return named_row, (self._fields, list(self))


def named_row(names: Names, numbers: list[Any]) -> list[Any]:
    return _row_type(names)(numbers) if names else numbers


@cache
def _row_type(names: Names) -> type[NamedRow]:
    """The names belong to the class, so that `jit` tells rows with other names apart."""
    return type("NamedRow", (NamedRow,), {"_fields": names})


def column_names(table: Any) -> Names:
    """Those of a frame, or of the first row. Empty if they have no names."""
    if is_frame(table):
        return tuple(map(str, table.columns))
    if isinstance(table, (list, tuple)):
        return row_names(table[0]) if table else ()
    is_structured = hasattr(type(table), "dtype") and getattr(table.dtype, "names", None)
    return tuple(table.dtype.names) if is_structured else ()


def row_names(row: Any) -> Names:
    """The names in a dict, a named tuple or a row of pandas."""
    if isinstance(row, Mapping):
        return tuple(map(str, row))
    if is_series(row):
        return tuple(map(str, row.index))
    names: Names = getattr(type(row), "_fields", ())
    return names if names and len(names) == len(row) else ()


def is_series(row: Any) -> bool:
    return hasattr(type(row), "axes") and row.ndim == 1


def in_order(row: Any, columns: Names, name: str = "row") -> Any:
    """A row with names becomes a list in the order of `columns`. Any other row stays as it is."""
    if not columns or type(row) is list or not (given := row_names(row)):
        return row
    cells = list(row.values()) if isinstance(row, Mapping) else as_items(row)
    if given[0] == "Index" and len(given) == len(columns) + 1:  # `itertuples` puts the row's label first
        given, cells = _renumbered(given[1:]), cells[1:]
    order = order_of(given, columns, name)
    return [cells[i] for i in order] if order else cells


def _renumbered(names: Names) -> Names:
    return tuple(f"_{i}" if name == f"_{i + 1}" else name for i, name in enumerate(names))


def order_of(given: Names, wanted: Names, name: str) -> list[int] | None:
    """Where each wanted column is. None to go by position."""
    if not given or not wanted or given == wanted:
        return None
    if sorted(given) == sorted(wanted) and len(set(given)) == len(given):
        return [given.index(column) for column in wanted]
    if _are_unnamed(given, beside=wanted) or _are_unnamed(wanted, beside=given):
        return None
    raise ValueError(
        f"{name} has the columns {list(given)!s:.200}, but these were learned from: {list(wanted)!s:.200}. "
        "Pick or rename them. To go by position, pass plain lists, or a frame's .to_numpy()."
    )


def _are_unnamed(names: Sequence[str], beside: Sequence[str]) -> bool:
    """pandas calls columns without names 0, 1, 2. A named tuple has _0, _1, _2 for names that are not identifiers."""
    if list(names) == list(map(str, range(len(names)))):
        return not any(other.isdigit() for other in beside)
    pairs = enumerate(zip(names, beside))
    return len(names) == len(beside) and all(a == b or (a == f"_{i}" and not b.isidentifier()) for i, (a, b) in pairs)
