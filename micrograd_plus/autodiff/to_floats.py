"""`to_floats`: hands results to libraries that know nothing of Values."""

from .._core.checks import as_float
from ..engine import Value
from .pytree import Grid, Tree, tree_flatten, tree_unflatten


def to_floats(tree: Tree) -> Tree:
    """The same lists, tuples, dicts, arrays and frames, with a float for each Value. An array gets a float dtype.

    >>> to_floats({"loss": Value(0.5), "slopes": [Value(1), Value(2)], "step": 3})
    {'loss': 0.5, 'slopes': [1.0, 2.0], 'step': 3}
    """
    leaves: list[Tree] = []
    return tree_unflatten(tree_flatten(tree, leaves), map(_without_graph, leaves), _filled)


def _without_graph(leaf: Tree) -> object:
    if getattr(leaf, "shape", None) == ():  # an array with no axes
        leaf = leaf.item()
    if isinstance(leaf, Value):
        return float(leaf.data)
    if leaf is None or isinstance(leaf, str) or as_float(leaf) is not None:
        return leaf
    raise TypeError(
        f"to_floats cannot look inside a {type(leaf).__name__}. Give it a list, a tuple, a dict, an array or a frame."
    )


def _filled(grid: Grid, cells: list[Tree]) -> Tree:
    if all(as_float(cell) is not None for cell in cells):
        return grid.filled(cells, float)
    mixed = grid.filled(cells)
    return mixed.infer_objects() if grid.labels else mixed  # a frame may have columns of text beside those of floats
