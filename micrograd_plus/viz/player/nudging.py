"""What the player shows while a slider nudges one leaf. The page cannot run ops, so it is all worked out here."""

import math

from ...engine import Value
from ...graph import dot_parts
from ...tutor.notation import factor, show
from ...tutor.nudges import downstream, nudged
from ..boxes import Scene
from ..dot_source import numbers_line
from ..pages.charts import Axis, round_up
from .frames import truncated

# The moves to each side, as shares of the largest. A large graph gets fewer, to keep the page quick and small.
_CHOICES = ([0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1.0], [0.01, 0.1, 0.3, 0.6, 1.0], [0.1, 1.0])
_MOST_NUMBERS = 60_000


def nudges_of(scene: Scene) -> list[dict[str, object]]:
    """An op that is hand-written or compiled cannot be run again, so the leaves before one are left out."""
    graph = scene.graph
    leaves = [node for node in graph.nodes if node.is_leaf and math.isfinite(graph.number(node))]
    reached = {leaf: downstream(graph, leaf) for leaf in leaves}
    reached = {leaf: results for leaf, results in reached.items() if all(node.rule.has_formula for node in results)}
    work = sum(map(len, reached.values()))
    up = next((choice for choice in _CHOICES if 2 * len(choice) * work <= _MOST_NUMBERS), _CHOICES[-1])
    shares = [-share for share in reversed(up)] + [0.0, *up]
    return [_nudge(scene, leaf, results, shares) for leaf, results in reached.items()]


def _nudge(scene: Scene, leaf: Value, results: list[Value], shares: list[float]) -> dict[str, object]:
    graph = scene.graph
    start, height, gradient = graph.number(leaf), graph.number(graph.root), graph.gradients[leaf]
    moves = [share * round_up(max(1.0, abs(start) / 4)) for share in shares]
    states = [nudged(leaf, results, move) | {leaf: start + move} for move in moves]
    xs, heights = [state[leaf] for state in states], [state[graph.root] for state in states]
    name, root = truncated(graph.names[leaf]), truncated(graph.names[graph.root])
    x, y = Axis.around(name, xs, 0.03), Axis.around(root, heights, 0.15)
    texts = [_texts(scene, state) for state in states]
    return {
        "name": name,
        "boxes": list(texts[0]),
        "data": [list(by_box.values()) for by_box in texts],
        "axes": {"x": x.shown(), "y": y.shown()},
        "xs": x.positions(xs),
        "ys": y.positions(heights),
        "tangent": y.positions([height + gradient * move for move in moves]),
        "says": [_comparison(name, root, move, new - height, gradient) for move, new in zip(moves, heights)],
    }


def _texts(scene: Scene, state: dict[Value, float]) -> dict[str, str]:
    """The data of each box that a nudge reaches. `state` has the new numbers of the nodes."""
    texts = {}
    for box in scene.boxes_of(state):
        texts[box.id] = numbers_line("", list(map(state.get, box.nodes, box.data))).strip()
    for node in state:
        if products := scene.products.get(node):
            numbers = [state.get(source, x) if source else x for source, x in zip(node.operands, node.numbers)]
            weights, inputs, _ = dot_parts(numbers)
            texts |= {box.id: show(w * x) for box, w, x in zip(products, weights, inputs)}
    return texts


def _comparison(name: str, root: str, move: float, rise: float, gradient: float) -> str:
    if not move:
        return f"Move the slider to nudge {name}. Its grad, {show(gradient)}, is the slope of the dashed tangent."
    outcome = "is no longer defined" if math.isnan(rise) else f"moves by {show(rise)}"
    predicted = f"{show(gradient)} × {factor(move)} = {show(gradient * move)}"
    return f"{name} moves by {show(move)}, and {root} {outcome}. The gradient predicted {predicted}."
