"""The picture of `check_graph`: a graph with the learner's gradients beside the true ones."""

from collections.abc import Callable, Mapping, Sequence

from ..engine import Value
from ..tutor.graphs import Graph
from ..tutor.notation import show
from . import colours
from .boxes import Scene
from .dot_source import picture_of
from .folding import Folding, around
from .rendering import Picture

_MOST_IN_FULL = 24


def marked_picture(
    graph: Graph,
    held: Mapping[Value, float],
    true_grad: Callable[[Value], float | None],
    is_wrong: Callable[[Value], bool],
    marked: Sequence[Value],
) -> Picture:
    """`marked` is the first wrong node, and then the result that passed it the wrong gradient, if that is known."""
    is_small = len(graph.nodes) <= _MOST_IN_FULL
    scene = Scene(graph, Folding() if is_small else around(graph, marked[0] if marked else graph.root))
    lines = {}
    for box in scene.boxes:
        for node in box.nodes:
            true, fill = true_grad(node), colours.blend(colours.ALARM, 0.25) if is_wrong(node) else colours.PAPER
            yours = f"grad {show(held[node])}{' (!)' * is_wrong(node)}"
            truth = "true ?" if true is None else f"true {show(true)}"
            lines[box] = [(f"data {show(node.data)}", colours.PAPER), (yours, fill), (truth, colours.PANEL)]
            box.is_marked = node in marked[:1]
    for arrow in scene.arrows:
        arrow.slope, arrow.is_marked = None, [*arrow.tail.nodes, *arrow.head.nodes] == list(marked[:2])
    key = "grad is your gradient, and true is the right one." + (" The thick frame is where they part." * bool(marked))
    return picture_of(scene, lines, [scene.folding.note], key)
