"""Takes nested arguments and results apart into their leaves and their shape, and puts them together again.

A shape is the type of a leaf, or `(type of container, its keys or sizes, the shapes inside)`. It can be a dict's key.
"""

import importlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from .._core.checks import DICTS, as_items
from ..engine import Value

TreeDef = Any
_LEAVES = {float, int, Value}


class Grid(NamedTuple):
    """The keys of an array."""

    axes: tuple[Any, ...]  # sizes, or for pandas the labels
    dtype: str  # NumPy's code, such as "<f8"


def tree_flatten(thing: Any, leaves: list[Any]) -> TreeDef:
    """Add the leaves of `thing` to `leaves`, and give its shape."""
    kind = type(thing)
    if kind in _LEAVES:
        layout = None
    elif isinstance(thing, (list, tuple, range)):
        layout = (), thing
    else:
        layout = _layout(thing)
    if layout is None:
        leaves.append(thing)
        return kind
    keys, items = layout
    kinds = tuple(map(type, items))
    if _LEAVES.issuperset(kinds):
        leaves += items
        return kind, keys, kinds
    return kind, keys, tuple([tree_flatten(item, leaves) for item in items])


def _layout(thing: Any) -> tuple[Any, Any] | None:
    """The keys or sizes of a dict or an array, and its items."""
    if isinstance(thing, Mapping):
        return tuple(thing), list(thing.values())
    if isinstance(thing, type) or not isinstance(getattr(thing, "shape", None), tuple) or not thing.shape:
        return None
    items = as_items(thing)
    for _ in thing.shape[1:]:
        items = [cell for row in items for cell in row]
    axes = tuple(map(tuple, thing.axes)) if hasattr(thing, "axes") else tuple(thing.shape)
    return Grid(axes, getattr(getattr(thing, "dtype", None), "str", "")), items


def tree_unflatten(treedef: TreeDef, leaves: Iterator[Any]) -> Any:
    """Undo `tree_flatten`, with other leaves. What cannot hold Values, such as a tensor, becomes an array."""
    if type(treedef) is not tuple:
        return next(leaves)
    kind, keys, inside = treedef
    items = [tree_unflatten(each, leaves) if type(each) is tuple else next(leaves) for each in inside]
    if issubclass(kind, (list, range)):
        return items
    if issubclass(kind, tuple):
        return kind._make(items) if hasattr(kind, "_make") else tuple(items)
    if issubclass(kind, Mapping):
        return (kind if kind in DICTS else dict)(zip(keys, items))
    array = importlib.import_module("numpy").array(items, dtype=object)  # the user's container came with NumPy
    if hasattr(kind, "axes"):  # pandas
        return kind(array.reshape([len(axis) for axis in keys.axes]), *map(list, keys.axes))
    return array.reshape(keys.axes + array.shape[1:])


def tree_leaves(tree: Any) -> list[Any]:
    leaves: list[Any] = []
    tree_flatten(tree, leaves)
    return leaves


def tree_map(change: Callable[[Any], Any], tree: Any) -> Any:
    """A new nest of the same shape, with `change` applied to each leaf."""
    leaves: list[Any] = []
    return tree_unflatten(tree_flatten(tree, leaves), iter([change(leaf) for leaf in leaves]))


def leaves_by_path(tree: Any) -> dict[tuple[Any, ...], Any]:
    """The leaves in order, each under the keys and indices that lead to it."""
    leaves: list[Any] = []
    return dict(zip(_paths(tree_flatten(tree, leaves)), leaves))


def _paths(treedef: TreeDef) -> list[tuple[Any, ...]]:
    if type(treedef) is not tuple:
        return [()]
    kind, keys, inside = treedef
    if issubclass(kind, Mapping):
        steps: Any = [(key,) for key in keys]
    else:
        axes: Any = keys.axes if keys else [len(inside)]
        steps = product(*[range(axis) if type(axis) is int else axis for axis in axes])
    return [step + path for step, each in zip(steps, inside) for path in _paths(each)]


def containers(treedefs: Iterable[TreeDef]) -> set[tuple[type, str]]:
    """The type of each container in some shapes, and its dtype if it is an array."""
    found = set()
    for kind, keys, inside in [treedef for treedef in treedefs if type(treedef) is tuple]:
        found |= {(kind, keys.dtype if type(keys) is Grid else ""), *containers(inside)}
    return found
