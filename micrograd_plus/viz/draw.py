"""`draw`: a picture of a graph or of a model."""

from collections.abc import Iterable, Sequence
from types import FunctionType
from typing import cast

from .._core.checks import as_items, check_choice
from .._core.foreign import ForeignValue
from ..engine import Value
from ..nn.module import Model
from ..tutor.graphs import graph_of
from .boxes import scene_of
from .circles import network
from .dot_source import HIDEABLE, diagram
from .network_dot import NetworkDrawing
from .network_scene import NetworkScene, checked_view
from .rendering import Picture


def draw(
    value: ForeignValue | Sequence[ForeignValue] | Model,
    *,
    view: str | None = None,
    direction: str | None = None,
    fold: str | None = None,
    focus: ForeignValue | None = None,
    open_sums: bool = False,
    hide: str | Iterable[str] = (),
) -> Picture:
    """Draw the graph behind a Value or a list of them, or a model as circles and lines.

    A model may have up to 16 units a layer and 11 layers. One with no neurons is drawn as its rows of weights.

    Args:
        view: "graph" for boxes, or "network" to draw a network's graph as circles and lines too.
        direction: "right" or "down".
        fold: "none", "neuron", "layer" or "row". By default, a large graph is folded until it can be read.
        focus: A node whose surroundings to show.
        open_sums: Whether to show the products inside each weighted sum.
        hide: Any of "data", "grad" and "slopes", to leave blanks to fill in. A leaf's data is always shown.

    Returns:
        A picture that shows itself in a notebook. `.save(path, dpi=144)` writes it as svg, png, pdf or dot, `.source`
        is its DOT, and `str()` gives it as text.

    >>> a, b = Value(5.0), Value(2.0)
    >>> gap = a - b
    >>> gap.backward()
    >>> draw(gap)
    gap = a - b | data 3 | grad 1
    b (input) | data 2 | grad -1
    a (input) | data 5 | grad 1
    """
    hidden = as_items(hide)
    for part in hidden:
        check_choice(dict.fromkeys(HIDEABLE), part, "part to hide")
    view = checked_view(view, fold=fold, focus=focus is not None, open_sums=open_sums)
    rankdir = direction and check_choice({"right": "LR", "down": "TB"}, direction, "direction")
    if _is_model(value):
        if hidden or view == "graph" or rankdir == "TB":
            raise ValueError("These options are for a graph. Draw the model's output: draw(model(x), ...).")
        return network(cast(Model, value))
    *others, last = value if isinstance(value, (list, tuple)) and value else [value]
    graph = graph_of(last, "draw", others=others)
    if view == "network":
        scene = NetworkScene(graph, {node: node.grad for node in graph.nodes})
        return NetworkDrawing(scene, hidden, rankdir == "TB").picture()
    boxes = scene_of(graph, fold, focus, open_sums)
    boxes.rankdir = rankdir
    return diagram(boxes, graph.has_gradients(), hidden)


def _is_model(value: object) -> bool:
    """The lecture's classes get `parameters` only near its end, so any callable object will do."""
    is_callable_object = callable(value) and not isinstance(value, (type, FunctionType))
    return (hasattr(value, "parameters") or is_callable_object) and not isinstance(value, Value)
