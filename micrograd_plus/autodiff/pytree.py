"""Pytrees, as in JAX: nested lists, tuples, dicts and arrays, taken apart into leaves and put together again."""

import importlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from .._core.checks import DICTS, as_items
from ..engine import Value

type Tree = Any  # a leaf, or a container of trees. No type can say that, as the user's containers may be of any class
type TreeDef = type | Branch  # a tree without its leaves: the type of a leaf, or a Branch. It can be a dict's key
type Branch = tuple[Any, Grid | tuple[Hashable, ...], tuple[TreeDef, ...]]  # a container's type, keys and items
type Path = tuple[Hashable, ...]  # the keys and indices that lead to a leaf

_LEAVES = {float, int, Value}


class Grid(NamedTuple):
    """The keys of an array."""

    axes: tuple[Sequence[Hashable], ...]  # a range for each, or for pandas the labels
    dtype: str  # NumPy's code, such as "<f8"


def tree_flatten(tree: Tree, leaves: list[Tree]) -> TreeDef:
    """Add the tree's leaves to `leaves`, and give its structure."""
    kind = type(tree)
    keys: Grid | tuple[Hashable, ...] = ()
    if isinstance(tree, (list, tuple, range)):
        items: Sequence[Tree] = tree
    elif kind not in _LEAVES and isinstance(tree, Mapping):
        keys, items = tuple(tree), list(tree.values())
    elif kind not in _LEAVES and _is_array(tree):
        keys, items = _grid_of(tree), as_items(tree)
        for _ in tree.shape[1:]:
            items = [cell for row in items for cell in row]
    else:
        leaves.append(tree)
        return kind
    kinds = tuple(map(type, items))
    if _LEAVES.issuperset(kinds):
        leaves += items
        return kind, keys, kinds
    return kind, keys, tuple([tree_flatten(item, leaves) for item in items])


def _is_array(tree: Tree) -> bool:
    return not isinstance(tree, type) and isinstance(getattr(tree, "shape", None), tuple) and len(tree.shape) > 0


def _grid_of(array: Tree) -> Grid:
    axes = tuple(map(tuple, array.axes)) if hasattr(array, "axes") else tuple(map(range, array.shape))
    return Grid(axes, getattr(getattr(array, "dtype", None), "str", ""))


def tree_unflatten(treedef: TreeDef, leaves: Iterator[object]) -> Tree:
    """Undo `tree_flatten`, with other leaves. What cannot hold Values, such as a tensor, becomes an array."""
    if not isinstance(treedef, tuple):
        return next(leaves)
    kind, keys, inside = treedef
    items = [tree_unflatten(item, leaves) if type(item) is tuple else next(leaves) for item in inside]
    if isinstance(keys, Grid):
        array = importlib.import_module("numpy").array(items, dtype=object)  # the user's container came with NumPy
        array = array.reshape([*map(len, keys.axes), *array.shape[1:]])
        return kind(array, *map(list, keys.axes)) if hasattr(kind, "axes") else array  # pandas has labels
    if issubclass(kind, (list, range)):
        return items
    if issubclass(kind, tuple):
        return kind._make(items) if hasattr(kind, "_make") else tuple(items)
    return (kind if kind in DICTS else dict)(zip(keys, items))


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


def leaves_by_path(tree: Tree) -> dict[Path, Tree]:
    leaves: list[Tree] = []
    return dict(zip(_paths(tree_flatten(tree, leaves)), leaves))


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
