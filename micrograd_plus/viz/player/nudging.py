"""For each leaf, all that the player shows as its slider moves."""

import math
from typing import Any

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


def nudges_of(scene: Scene) -> list[dict[str, Any]]:
    """An op that is hand-written or compiled cannot be run again, so the leaves before one are left out."""
    graph = scene.graph
    behind = {
        leaf: downstream(graph, leaf) for leaf in graph.nodes if leaf.is_leaf and math.isfinite(graph.number(leaf))
    }
    behind = {leaf: nodes for leaf, nodes in behind.items() if all(node.rule.has_formula for node in nodes)}
    work = sum(map(len, behind.values()))
    shares = next((choice for choice in _CHOICES if 2 * len(choice) * work <= _MOST_NUMBERS), _CHOICES[-1])
    return [_nudge(scene, leaf, nodes, [*[-s for s in shares[::-1]], 0.0, *shares]) for leaf, nodes in behind.items()]


def _nudge(scene: Scene, leaf: Value, results: list[Value], shares: list[float]) -> dict[str, Any]:
    graph = scene.graph
    start, height, gradient = graph.number(leaf), graph.number(graph.root), graph.gradients[leaf]
    moves = [share * round_up(max(1.0, abs(start) / 4)) for share in shares]
    states = [nudged(leaf, results, move) | {leaf: start + move} for move in moves]
    heights = [state[graph.root] for state in states]
    name, root = truncated(graph.names[leaf]), truncated(graph.names[graph.root])
    x, y = Axis.around(name, [start + move for move in moves], 0.03), Axis.around(root, heights, 0.15)
    groups = scene.folding.groups
    shown = {
        scene.box_of[node]: groups[node].outputs if node in groups else [node]
        for node in states[0]
        if node in scene.box_of
    }
    shown = {box: nodes for box, nodes in shown.items() if nodes}
    numbers = [
        [[state.get(node, graph.number(node)) for node in nodes] for nodes in shown.values()] for state in states
    ]
    texts = [[numbers_line("", data).strip() for data in state] for state in numbers]
    products = {box.id: (node, i) for node in results for i, box in enumerate(scene.products.get(node, ()))}
    for state, row in zip(states, texts):
        row += [show(_product(node, i, state)) for node, i in products.values()]
    return {
        "name": name,
        "boxes": [*[box.id for box in shown], *products],
        "data": texts,
        "axes": {"x": x.shown(), "y": y.shown()},
        "xs": x.positions([start + move for move in moves]),
        "ys": y.positions(heights),
        "tangent": y.positions([height + gradient * move for move in moves]),
        "says": [_comparison(name, root, move, new - height, gradient) for move, new in zip(moves, heights)],
    }


def _product(node: Value, i: int, state: dict[Any, float]) -> float:
    weights, inputs, _ = dot_parts(list(map(state.get, node.operands, node.numbers)))
    return weights[i] * inputs[i]


def _comparison(name: str, root: str, move: float, rise: float, gradient: float) -> str:
    if not move:
        return f"Move the slider to nudge {name}. Its grad, {show(gradient)}, is the slope of the dashed tangent."
    outcome = "is no longer defined" if math.isnan(rise) else f"moves by {show(rise)}"
    predicted = f"{show(gradient)} × {factor(move)} = {show(gradient * move)}"
    return f"{name} moves by {show(move)}, and {root} {outcome}. The gradient predicted {predicted}."
