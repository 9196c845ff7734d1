"""What the player shows while a slider nudges one leaf. The page cannot run ops, so it is all worked out here."""

import math
from collections.abc import Callable, Sequence

from ...engine import Value
from ...graph import dot_parts
from ...tutor.graphs import Graph
from ...tutor.notation import factor, show
from ...tutor.nudges import downstream, nudged
from ..boxes import Scene
from ..dot_source import numbers_line
from ..network_scene import NetworkScene, brief
from ..pages.charts import Axis, round_up

# The moves to each side, as shares of the largest. A large graph gets fewer, to keep the page quick and small.
_CHOICES = ([0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1.0], [0.01, 0.1, 0.3, 0.6, 1.0], [0.1, 1.0])
_MOST_NUMBERS = 60_000
_MOST_SEARCHED = 1_500_000  # leaves times operands. Past that, only every so many leaves can be nudged
type TextsOf = Callable[[dict[Value, float]], dict[str, str]]  # from the new numbers of some nodes, the text by id


def nudges_of(graph: Graph, leaves: Sequence[Value], texts_of: TextsOf) -> list[dict[str, object]]:
    """An op that is hand-written or compiled cannot be run again, so the leaves before one are left out."""
    leaves = [leaf for leaf in leaves if math.isfinite(graph.number(leaf))]
    operands = sum(len(node.operands) for node in graph.results)
    leaves = leaves[:: 1 + len(leaves) * operands // _MOST_SEARCHED]
    reached = {leaf: downstream(graph, leaf) for leaf in leaves}
    reached = {leaf: results for leaf, results in reached.items() if all(node.rule.has_formula for node in results)}
    work = sum(map(len, reached.values()))
    up = next((choice for choice in _CHOICES if 2 * len(choice) * work <= _MOST_NUMBERS), _CHOICES[-1])
    shares = [-share for share in reversed(up)] + [0.0, *up]
    return [_nudge(graph, leaf, results, shares, texts_of) for leaf, results in reached.items()]


def _reach(start: float, leaf: Value, results: list[Value]) -> float:
    """The largest move: 1, or a quarter of a large number, or less where a steep slope would blow that up."""
    slopes = [abs(slope) for node in results if leaf in node.inputs for source, slope in node.edges() if source is leaf]
    steepest = max([5.0, *filter(math.isfinite, slopes)])
    return round_up(max(5.0 / steepest, abs(start) / 4))


def _nudge(
    graph: Graph, leaf: Value, results: list[Value], shares: list[float], texts_of: TextsOf
) -> dict[str, object]:
    start, height, gradient = graph.number(leaf), graph.number(graph.root), graph.gradients[leaf]
    reach = _reach(start, leaf, results)
    moves = [share * reach for share in shares]
    states = [nudged(leaf, results, move) | {leaf: start + move} for move in moves]
    xs, heights = [state[leaf] for state in states], [state[graph.root] for state in states]
    name, root = graph.names.fitted(leaf), graph.names.fitted(graph.root)
    x, y = Axis.around(name, xs, 0.03), Axis.around(root, heights, 0.15)
    texts = list(map(texts_of, states))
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


def circle_texts(scene: NetworkScene, state: dict[Value, float]) -> dict[str, str]:
    return {key: brief(state[node]) for key, node in scene.numbers.items() if isinstance(node, Value) and node in state}


def box_texts(scene: Scene, state: dict[Value, float]) -> dict[str, str]:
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
