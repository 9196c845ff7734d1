"""Catches the ways in which the chain rule on a graph would not give the derivative that was asked for."""

import math
from collections.abc import Iterable

from .._core.trust import traceable
from ..engine import Value, reverse_topological_order
from ..graph import ancestors


def refuse_other_routes(outputs: list[Value], given: set[Value], fresh: set[Value], start: int) -> None:
    """`given` are the Values that were passed in. From `start` on, only their `fresh` nodes should have read them."""
    read = [
        source for node in reverse_topological_order(outputs, start) if node not in fresh for source in node.operands
    ]
    older = [node for node in (*read, *outputs) if node is not None and node.born < start]
    if not given.isdisjoint(ancestors(older, min(node.born for node in given))):
        raise ValueError(
            "The function also reaches a Value among its arguments some other way, as through a model, and that "
            "share of the derivative would be missed. For all of it, write gradients(loss, model.parameters()). "
            "For the argument's share alone, pass x * 1 in place of x."
        )


@traceable
def refuse_moved_numbers(nodes: Iterable[Value]) -> None:
    """Slopes that are graph are made from `.data` as it is now, which must be what the forward pass used."""
    for node in nodes:
        if node.data != node.computed and node.rule.kind != "hand-written":
            _refuse_move(node.computed, node.data)
        for source, number in zip(node.operands, node.numbers):
            if source is not None and source.data != number:
                _refuse_move(number, source.data)


def _refuse_move(then: float, now: float) -> None:
    if float(now) != then and not math.isnan(then):
        raise ValueError(
            f"A Value has changed from {then:g} to {now:g} since the forward pass, as after an optimizer's step. "
            "Take the derivative before you assign to .data, or work the output out again."
        )
