"""What the rest of a graph would hold if one leaf held another number."""

import math

from ..engine import Value
from .graphs import Graph


def downstream(graph: Graph, leaf: Value) -> list[Value]:
    """The results that depend on the leaf, oldest first."""
    moving, found = {leaf}, []
    for node in graph.results:
        if not moving.isdisjoint(node.operands):
            moving.add(node)
            found.append(node)
    return found


def nudged(leaf: Value, results: list[Value], move: float) -> dict[Value, float]:
    """The new number of each of `results`, or nan where an op is not defined. The graph itself stays as it is."""
    numbers: dict[Value, float] = {}
    for node in results:
        given = zip(node.operands, node.numbers)
        operands = [x + move if source is leaf else numbers.get(source, x) for source, x in given]  # type: ignore[arg-type]
        try:
            numbers[node] = node.rule.value(*operands)
        except (ValueError, ArithmeticError):
            numbers[node] = math.nan
    return numbers
