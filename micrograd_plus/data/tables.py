"""Lists, tuples, arrays and data frames, read into lists of finite floats."""

import math
from collections.abc import Mapping, Sequence, Set
from numbers import Integral
from typing import Any, Literal

from .._core.checks import as_float, as_items, is_list
from .._core.node import Node

_SEQUENCES = (list, tuple)
type Keep = Literal["ints", "values", None]  # what is not turned into a float


def read_rows(
    data: object, name: str, width: int | None = None, *, keep: Keep = None, columns: Sequence[str] = ()
) -> list[list[float]]:
    """Read rows of one length. A flat list is one column. Errors name the cell, as in `X[7][1]`.

    If `data` names its columns too, they are put in the order of `columns`.
    """
    rows, order = [], _order(column_names(data), columns, name)
    for i, row in enumerate(items(data, name)):
        if type(row) in _SEQUENCES or is_list(row):
            rows.append(_row(row, f"{name}[{i}]", keep, columns))
        else:
            rows.append([_cell(row, f"{name}[{i}]", keep)])
            if i == 0 and width not in (None, 1):
                raise ValueError(
                    f"{name} is a flat list, but it needs rows of {width} numbers. For a single row, write [row]."
                )
        if width is not None and len(rows[0]) != width:
            raise ValueError(f"{name}[0] has {len(rows[0])} numbers, but the model takes rows of {width}.")
        if len(rows[i]) != len(rows[0]) or not rows[0]:
            raise ValueError(
                f"{name}[{i}] has {len(rows[i])} numbers"
                + (f", but {name}[0] has {len(rows[0])}. Every row needs the same length." if i else ".")
            )
    return [[row[j] for j in order] for row in rows] if order else rows


def column_names(data: object) -> tuple[str, ...]:
    return tuple(map(str, getattr(data, "columns", ())))


def in_order(row: Any, columns: Sequence[str], name: str = "row") -> Any:
    """A row of pandas names its numbers, so it is put in the order of `columns`. Any other row stays as it is."""
    if not (columns and hasattr(row, "axes") and row.ndim == 1):
        return row
    order = _order(list(map(str, row.axes[0])), columns, name)
    return row.iloc[order] if order else row


def _order(given: Sequence[str], wanted: Sequence[str], name: str) -> list[int] | None:
    """Where each wanted column is. None to go by position."""
    if not given or not wanted or list(given) == list(wanted):
        return None
    if sorted(given) == sorted(wanted) and len(set(given)) == len(given):
        return [given.index(column) for column in wanted]
    if any(list(names) == list(map(str, range(len(names)))) for names in (given, wanted)):
        return None  # 0, 1, 2 is what pandas calls columns that have no names
    raise ValueError(
        f"{name} has the columns {list(given)!s:.200}, but these were learned from: {list(wanted)!s:.200}. "
        f"Pick or rename them, or pass {name.split()[-1]}.to_numpy() to go by position."
    )


def read_numbers(data: object, name: str, length: int) -> list[float]:
    """Read a flat list, or a single column, of a known length."""
    rows = read_rows(data, name)
    if len(rows) != length or len(rows[0]) != 1:
        given = len(rows) if not rows or len(rows[0]) == 1 else f"{len(rows)} rows of {len(rows[0])}"
        raise ValueError(f"{name} must be a flat list of {length} numbers, but it has {given}.")
    return [number for (number,) in rows]


def is_flat(data: list[object]) -> bool:
    """Whether `data` holds bare numbers, not rows."""
    return bool(data) and not is_list(data[0])


def items(data: object, name: str) -> list[Any]:
    """The rows or cells of `data`, by position."""
    if isinstance(data, (Mapping, Set)) or not is_list(data):
        raise TypeError(f"{name} must be a list, a tuple, an array or a data frame, but it is {data!r:.60}.")
    return as_items(data)


def _row(row: object, name: str, keep: Keep, columns: Sequence[str]) -> list[float]:
    cells = items(in_order(row, columns, name), name)
    if set(map(type, cells)) == {float} and math.isfinite(sum(cells)):
        return cells
    return [_cell(cell, f"{name}[{j}]", keep) for j, cell in enumerate(cells)]


def _cell(cell: object, name: str, keep: Keep) -> Any:
    number = as_float(cell.data if isinstance(cell, Node) else cell)
    if number is not None and math.isfinite(number):
        if keep == "values" and isinstance(cell, Node):
            return cell
        return int(cell) if keep == "ints" and isinstance(cell, Integral) else number
    if isinstance(cell, (str, bytes)):
        raise TypeError(f"{name} is the text {cell[:40]!r}. Convert it to a number, or give each category a number.")
    if number is not None or cell is None or type(cell).__name__ == "NAType":
        raise ValueError(f"{name} is {cell}, not a finite number. Fill it in, or drop that row.")
    raise TypeError(f"{name} must be one real number, but it is {cell!r:.60}.")
