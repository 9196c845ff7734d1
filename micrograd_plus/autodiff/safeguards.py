"""Catches the ways in which the chain rule on a graph would not give the derivative that was asked for."""

import math
from collections.abc import Callable, Iterable, Sequence

from ..engine import Value, reverse_topological_order
from ..graph import ancestors
from .chain_rule import Sweep

type Run = Callable[[Sequence[float]], tuple[list[Value], list[Value]]]  # from a point to the inputs and the outputs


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


def refuse_data_reads(run: Run, inputs: list[Value], outputs: list[Value]) -> None:
    """Run a function again nearby, to see whether its graph tells all of how it changes."""
    point = [node.data for node in inputs]
    # Uneven moves, so that the effects of two inputs do not cancel.
    moves = [1e-6 * (abs(x) or 1.0) * (1.5 + math.sin(i)) for i, x in enumerate(point)]
    try:
        above = run([x + move for x, move in zip(point, moves)])
        if _constants(*above) == _constants(inputs, outputs):
            return
        below, again = run([x - move for x, move in zip(point, moves)]), run(point)
    except ValueError, ArithmeticError:  # at the edge of its domain
        return
    claims = Sweep.between(inputs, outputs).jvp(moves, outputs)
    for claim, out, up, down, repeat in zip(claims, outputs, above[1], below[1], again[1]):
        claimed, rise, fall = getattr(claim, "data", claim), up.data - out.data, out.data - down.data
        slack = 1e-6 * abs(claimed) + 10 * abs(rise - fall) + 1e-12 * max(abs(out.data), 1e-3)
        if repeat.data == out.data and abs(rise - claimed) > slack:
            raise ValueError(
                "The result changes with an argument, but no graph joins them all the way: .data and predict() "
                "give plain numbers, which have no gradient. Keep the Value, as in x.sin() for math.sin(x.data), "
                "and model(row) for model.predict([row]). "
                "To cut the gradient on purpose, write x.detach()."
            )


def refuse_moved_numbers(nodes: Iterable[Value]) -> None:
    """Slopes that are graph are made from `.data` as it is now, which must be what the forward pass used."""
    for node in nodes:
        for source, number in zip(node.operands, node.numbers):
            if source is not None and source.data != number and not math.isnan(number):
                raise ValueError(
                    f"A Value has changed from {number:g} to {source.data:g} since the forward pass, as after an "
                    "optimizer's step. Call gradients() before the step, or work the output out again."
                )


def _constants(inputs: list[Value], outputs: list[Value]) -> list[float]:
    """The numbers that the graph takes as given."""
    nodes = ancestors(outputs, min(node.born for node in inputs))
    given = set(inputs)
    leaves = [node.data for node in nodes if node.is_leaf and node not in given]
    return leaves + [x for node in nodes for source, x in zip(node.operands, node.numbers) if source is None]
