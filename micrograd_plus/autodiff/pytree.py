"""Pytrees, as in JAX: nested lists, tuples, dicts and arrays, taken apart into leaves and put together again."""

import importlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from .._core.checks import DICTS, as_items
from ..engine import Value
from .watcher import Watched

type Tree = Any  # a leaf, or a container of trees. No type can say that, as the user's containers may be of any class
type TreeDef = type | Branch  # a tree without its leaves: the type of a leaf, or a Branch. It can be a dict's key
type Branch = tuple[Any, Grid | tuple[Hashable, ...], tuple[TreeDef, ...]]  # a container's type, keys and items
type Path = tuple[Hashable, ...]  # the keys and indices that lead to a leaf
type Fill = Callable[[Grid, list[Tree]], Tree]  # makes an array from its cells

_LEAVES = {float, int, Value}


@dataclass(frozen=True)
class Grid:
    """The keys of an array."""

    shape: tuple[int, ...]
    dtype: str = ""  # NumPy's code, such as "<f8"
    labels: tuple[Any, ...] = field(default=(), compare=False)  # for pandas, the Index of each axis
    name: Hashable = field(default=None, compare=False)  # of a Series

    @property
    def axes(self) -> tuple[Iterable[Hashable], ...]:
        return self.labels or tuple(map(range, self.shape))

    def filled(self, cells: Sequence[object], dtype: type = object) -> Tree:
        """An array, a Series or a frame with these cells. The user's own array shows that its library is installed."""
        array = importlib.import_module("numpy").fromiter(cells, dtype).reshape(self.shape)
        if not self.labels:
            return array
        pandas = importlib.import_module("pandas")
        if len(self.labels) == 1:
            return pandas.Series(array, *self.labels, name=self.name)
        return pandas.DataFrame(array, *self.labels)


def tree_flatten(tree: Tree, leaves: list[Tree]) -> TreeDef:
    """Add the tree's leaves to `leaves`, and give its structure."""
    kind = type(tree)
    keys: Grid | tuple[Hashable, ...] = ()
    if isinstance(tree, (list, tuple, range)):
        items: Sequence[Tree] = tree
    elif kind not in _LEAVES and isinstance(tree, Mapping):
        keys, items = tuple(tree), list(tree.values())
    elif kind not in _LEAVES and is_array(tree):
        keys, items = grid_and_cells(tree)
    else:
        leaves.append(tree)
        return Value if kind is Watched else kind
    kinds = tuple(map(type, items))
    if _LEAVES.issuperset(kinds):
        leaves += items
        return kind, keys, kinds
    return kind, keys, tuple([tree_flatten(item, leaves) for item in items])


def is_array(tree: Tree) -> bool:
    shape = None if isinstance(tree, (type, list, tuple)) else getattr(tree, "shape", None)
    return isinstance(shape, tuple) and len(shape) > 0


def grid_and_cells(array: Tree) -> tuple[Grid, list[Tree]]:
    """An array's keys, and its cells row by row."""
    if hasattr(type(array), "axes"):  # pandas. We ask the class, since on the object any label is an attribute too
        grid = Grid(array.shape, labels=tuple(array.axes), name=array.name if array.ndim == 1 else None)
        return grid, array.to_numpy(dtype=object).ravel().tolist()
    cells = as_items(array)
    for _ in array.shape[1:]:
        cells = [cell for row in cells for cell in row]
    return Grid(tuple(array.shape), getattr(getattr(array, "dtype", None), "str", "")), cells


def tree_unflatten(treedef: TreeDef, leaves: Iterator[object], fill: Fill = Grid.filled) -> Tree:
    """Undo `tree_flatten`, with other leaves. What cannot hold Values, such as a tensor, becomes an array."""
    if not isinstance(treedef, tuple):
        return next(leaves)
    kind, keys, inside = treedef
    items = [tree_unflatten(item, leaves, fill) if type(item) is tuple else next(leaves) for item in inside]
    if kind is list:
        return items
    return fill(keys, items) if isinstance(keys, Grid) else container(kind, keys, items)


def container(kind: Any, keys: Iterable[Hashable], items: list[Tree]) -> Tree:
    """A list, a tuple or a dict of these items. A subclass is kept only if it says how to make one."""
    if issubclass(kind, Mapping):
        return (kind if kind in DICTS else dict)(zip(keys, items))
    if hasattr(kind, "_make"):  # a named tuple, or a list that is like one
        return kind._make(items)
    return tuple(items) if issubclass(kind, tuple) else items


def tree_leaves(tree: Tree) -> list[Tree]:
    leaves: list[Tree] = []
    tree_flatten(tree, leaves)
    return leaves


def tree_like(tree: Tree, leaves: Iterable[object]) -> Tree:
    """A new tree of the same structure, with these leaves."""
    return tree_unflatten(tree_flatten(tree, []), iter(leaves))


def tree_map(change: Callable[[Tree], object], tree: Tree) -> Tree:
    leaves: list[Tree] = []
    return tree_unflatten(tree_flatten(tree, leaves), map(change, leaves))


def tree_paths(tree: Tree) -> list[Path]:
    """The path to each leaf. Where pandas repeats a label, so do the paths."""
    return _paths(tree_flatten(tree, []))


def _paths(treedef: TreeDef) -> list[Path]:
    if not isinstance(treedef, tuple):
        return [()]
    _, keys, inside = treedef
    axes = keys.axes if isinstance(keys, Grid) else [keys or range(len(inside))]
    return [step + path for step, item in zip(product(*axes), inside) for path in _paths(item)]


def containers(treedef: TreeDef) -> set[tuple[type, str]]:
    """The type of each container in a tree, and its dtype if it is an array."""
    if not isinstance(treedef, tuple):
        return set()
    kind, keys, inside = treedef
    return {(kind, keys.dtype if isinstance(keys, Grid) else "")}.union(*map(containers, inside))
