"""Lists, tuples, arrays and data frames, read into lists of finite floats."""

import math
from collections.abc import Iterator, Mapping, Set
from numbers import Integral
from typing import Any, Literal

from .._core.checks import as_float, as_items, is_frame, is_list
from .._core.node import Node
from .._core.trust import traceable
from .columns import Names, column_names, in_order, order_of, row_names

type Keep = Literal["ints", "values", None]  # what is not turned into a float


class _BadCell(Exception):
    """The kind of error, and what to say after the cell's name."""


def read_rows(
    data: object, name: str, width: int | None = None, *, keep: Keep = None, columns: Names = ()
) -> list[list[float]]:
    """Read rows of one length. A flat list is one column. Errors name the cell, as in `X[7][1]`.

    If `data` names its columns too, they are put in the order of `columns`, or failing that of its first row.
    """
    table, rows = items(data, name), []
    own = column_names(data) if is_frame(data) or hasattr(data, "dtype") else ()  # else each row may have names
    order, wanted = order_of(own, columns, name), columns or column_names(table)
    for i, row in enumerate(table):
        is_flat = type(row) is not list and not is_list(row)
        if is_flat and i == 0 and width not in (None, 1):
            raise ValueError(
                f"{name} is a flat list, but it needs rows of {width} numbers. For a single row, write [row]."
            )
        cells = [row] if is_flat else items(in_order(row, wanted, f"{name}[{i}]"), f"{name}[{i}]")
        if set(map(type, cells)) != {float} or not math.isfinite(sum(cells)):
            for j, cell in enumerate(cells):
                try:
                    cells[j] = _number(cell, keep)
                except _BadCell as problem:
                    kind, words = problem.args
                    names = own or (wanted if row_names(row) else ())
                    raise kind(f"{cell_name(data, name, i, None if is_flat else j, names)} {words}") from None
        rows.append(cells)
        _check_length(rows, name, width)
    return [[row[j] for j in order] for row in rows] if order else rows


def _check_length(rows: list[list[float]], name: str, width: int | None) -> None:
    first, last = len(rows[0]), len(rows[-1])
    if width is not None and first != width:
        raise ValueError(f"{name}[0] has {first} numbers, but the model takes rows of {width}.")
    if not first:
        raise ValueError(f"{name}[0] has 0 numbers.")
    if last != first:
        raise ValueError(
            f"{name}[{len(rows) - 1}] has {last} numbers, but {name}[0] has {first}. Every row needs the same length."
        )


def cell_name(data: Any, name: str, row: int, column: int | None = None, columns: Names = ()) -> str:
    """By the column's name and the row's label, where the table has those."""
    label = list(data.index)[row] if hasattr(type(data), "axes") else row
    if column is not None and column < len(columns):
        return f"In {name}, the column {columns[column]!r} of row {label!r}"
    return f"{name}[{label!r}]" + ("" if column is None else f"[{column}]")


def read_numbers(data: object, name: str, length: int) -> list[float]:
    """Read a flat list, or a single column, of a known length."""
    rows = read_rows(data, name)
    if len(rows) != length or len(rows[0]) != 1:
        given = len(rows) if not rows or len(rows[0]) == 1 else f"{len(rows)} rows of {len(rows[0])}"
        raise ValueError(f"{name} must be a flat list of {length} numbers, but it has {given}.")
    return [number for (number,) in rows]


def items(data: object, name: str) -> list[Any]:
    """The rows or cells of `data`, by position."""
    if type(data) is not list and (isinstance(data, (Mapping, Set)) or not is_list(data)):
        raise TypeError(f"{name} must be a list, a tuple, an array or a data frame, but it is {data!r:.60}.")
    return as_items(data)


def rereadable(data: object) -> object:
    """An iterator can be read only once, so it becomes a list."""
    return list(data) if isinstance(data, Iterator) else data


@traceable  # the number is only checked, so `grad` need not take this for a cut in the graph
def _is_finite_node(cell: object) -> bool:
    return isinstance(cell, Node) and math.isfinite(cell.data)


def _number(cell: object, keep: Keep) -> object:
    if keep == "values" and _is_finite_node(cell):
        return cell
    number = as_float(cell.data if isinstance(cell, Node) else cell)
    if number is not None and math.isfinite(number):
        return int(cell) if keep == "ints" and isinstance(cell, Integral) else number
    if isinstance(cell, (str, bytes)):
        raise _BadCell(TypeError, f"is the text {cell[:40]!r}. Convert it to a number, or give each category a number.")
    if number is not None or cell is None or type(cell).__name__ == "NAType":
        raise _BadCell(ValueError, f"is {cell}, not a finite number. Fill it in, or drop that row.")
    raise _BadCell(TypeError, f"must be one real number, but it is {cell!r:.60}. Or, as a label, make it text.")
