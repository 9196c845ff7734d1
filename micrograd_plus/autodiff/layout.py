"""Arranges the entries of a Jacobian as JAX does: containers outside, and the axes of arrays inside.

The result's containers come first, and then the argument's. Where both hold an array, the block between the two is one
array, with the result's axes and then the argument's.

A list differs from JAX's in two ways, so that a Jacobian written with lists has a row per output. A list of results
comes after the tuple of several arguments. And beside an array of results, a list of numbers counts as an array.
"""

import importlib
from collections.abc import Callable, Mapping
from itertools import product
from math import prod
from typing import Any

from .._core.checks import DICTS
from ..engine import Value
from .pytree import Grid, Tree, container, grid_and_cells, is_array, tree_leaves, tree_map

type Table = Mapping[Value, Mapping[Value, Value]]  # for each output, its derivative by each input


def by_one_argument(outputs: Tree, inputs: Tree, table: Table) -> Tree:
    if isinstance(outputs, Value):
        return tree_map(table[outputs].__getitem__, inputs)
    if is_array(outputs):
        return _blocks(*grid_and_cells(outputs), inputs, table)
    return _map_items(lambda part: by_one_argument(part, inputs, table), outputs)


def by_several_arguments(outputs: Tree, arguments: tuple[Tree, ...], table: Table) -> Tree:
    if isinstance(outputs, (tuple, *DICTS)):
        return _map_items(lambda part: by_several_arguments(part, arguments, table), outputs)
    return tuple([by_one_argument(outputs, inputs, table) for inputs in arguments])


def _map_items(change: Callable[[Tree], Tree], tree: Tree) -> Tree:
    items = tree.values() if isinstance(tree, DICTS) else tree
    return container(type(tree), tree, [change(item) for item in items])


def _blocks(rows: Grid, outputs: list[Value], inputs: Tree, table: Table) -> Tree:
    """The derivatives of one array of outputs."""
    columns = grid_and_cells(inputs)[0] if is_array(inputs) else _grid_of_numbers(inputs)
    if columns is None:
        return _map_items(lambda part: _blocks(rows, outputs, part, table), inputs)
    return _joined(rows, columns).filled([table[output][x] for output, x in product(outputs, tree_leaves(inputs))])


def _grid_of_numbers(tree: Tree) -> Grid | None:
    """The shape of a number, a list of numbers, or a list of such lists that are all alike. Else None."""
    if not isinstance(tree, list):
        return Grid(()) if isinstance(tree, Value) else None
    first, *others = [_grid_of_numbers(item) for item in tree] or [Grid(())]
    return Grid((len(tree), *first.shape)) if first and all(grid == first for grid in others) else None


def _joined(rows: Grid, columns: Grid) -> Grid:
    """A frame has only two axes, so with labels it gets a row for each output and a column for each input."""
    if not columns.shape:
        return rows
    if not (rows.labels or columns.labels):
        return Grid(rows.shape + columns.shape)
    return Grid((prod(rows.shape), prod(columns.shape)), labels=(_index_of_cells(rows), _index_of_cells(columns)))


def _index_of_cells(grid: Grid) -> Any:
    """A pandas Index with a label for each cell. It has all the levels of all the axes."""
    pandas = importlib.import_module("pandas")
    axes = grid.labels or [pandas.RangeIndex(length) for length in grid.shape]
    if len(axes) == 1:
        return axes[0]
    positions = importlib.import_module("numpy").indices(grid.shape)
    spread = [axis.take(along.ravel()) for axis, along in zip(axes, positions)]
    return pandas.MultiIndex.from_arrays([axis.get_level_values(i) for axis in spread for i in range(axis.nlevels)])
