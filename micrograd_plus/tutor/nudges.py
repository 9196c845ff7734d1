"""What the rest of a graph would hold if one leaf held another number."""

import math

from ..engine import Value
from .graphs import Graph


def downstream(graph: Graph, leaf: Value) -> list[Value]:
    """The results that depend on the leaf, oldest first."""
    moving, results = {leaf}, []
    for node in graph.results:
        if not moving.isdisjoint(node.operands):
            moving.add(node)
            results.append(node)
    return results


def nudged(leaf: Value, results: list[Value], move: float) -> dict[Value, float]:
    """The new number of each of `results`, or nan where an op is not defined. The graph itself stays as it is."""
    numbers: dict[Value, float] = {}
    for node in results:
        operands = list(node.numbers)
        for i, source in enumerate(node.operands):
            if source is leaf:
                operands[i] += move
            elif source in numbers:
                operands[i] = numbers[source]
        try:
            numbers[node] = node.rule.value(*operands)
        except ValueError, ArithmeticError:
            numbers[node] = math.nan
    return numbers


def small_enough(graph: Graph, leaf: Value) -> float | None:
    """A nudge so small that the leaf's gradient predicts how the root moves. At a kink there is none."""
    results, gradient = downstream(graph, leaf), graph.gradients[leaf]
    if not (results and gradient and math.isfinite(gradient) and all(node.rule.has_formula for node in results)):
        return None
    for move in (1e-3, 1e-4, 1e-5, 1e-6, 1e-7):
        change = nudged(leaf, results, move)[graph.root] - graph.number(graph.root)
        if math.isclose(change, gradient * move, rel_tol=0.05):
            return move
    return None
