"""Questions on one step of the backward pass, each with the wrong answers that common slips lead to."""

import math
from typing import TypedDict

from .. import ops
from ..engine import Value
from .narration import shares
from .notation import NameOf, operand, show
from .steps import Step

_MOST_QUESTIONS = 3


class Question(TypedDict):
    """JSON for the player's page. An answer is a range from low to high, as the numbers on the page are rounded."""

    ask: str
    right: tuple[float, float]
    slips: list[tuple[float, float, str]]  # a wrong answer, and the hint for it


def questions(step: Step, name_of: NameOf) -> list[Question]:
    name, gradient, asked = operand(name_of(step.result)), step.gradient, []
    for source, edge in list(shares([step]).items())[:_MOST_QUESTIONS]:
        target, held = operand(name_of(source)), edge.before
        slips = [
            (edge.contribution, f"That is this step's share. Add it to the {show(held)} that {target}.grad holds."),
            (held + edge.slope, f"That is the slope alone. Multiply it by the gradient that arrived, {name}.grad."),
        ]
        if len(uses := [use for use in step.edges if use.source is source]) > 1:
            slips.append((uses[0].after, f"{target} is used {len(uses)} times here, and gains from each use."))
        if step.result.rule in (ops.MUL, ops.DOT):
            own = step.graph.number(source)
            slips.append((held + gradient * own, f"That is {target}'s own number. Its slope is the other factor."))
        sign = "Check the signs of the slope and of the gradient that arrived."
        slips += [(held - edge.contribution, sign), (-edge.after, sign)]
        slips.append((held + gradient, f"That is {name}.grad as it arrived. Multiply it by the slope."))
        if math.isfinite(edge.after):
            by_hand = held + gradient * _rounded_slope(step.result, source)
            ends = [end for answer in (edge.after, by_hand) if math.isfinite(answer) for end in _near(answer)]
            ranges = [(*_near(number), hint) for number, hint in slips if math.isfinite(number)]
            asked.append(Question(ask=f"{target}.grad", right=(min(ends), max(ends)), slips=ranges))
    return asked


def _rounded_slope(node: Value, source: Value) -> float:
    """The slope from the numbers as the page shows them. 1 - 0.9993² is well off the true slope of tanh at 4."""
    exact = [node.computed, *node.numbers]
    rounded = [float(show(number)) for number in exact]
    if rounded == exact or not node.rule.has_formula:
        return math.nan
    try:
        return float(sum(slope for used, slope in zip(node.operands, node.rule.slopes(*rounded)) if used is source))
    except ValueError, ArithmeticError:
        return math.nan


def _near(number: float) -> tuple[float, float]:
    is_round = math.isclose(number, float(f"{number:.3g}"), rel_tol=1e-12) or number.is_integer()
    slack = abs(number) * (1e-6 if is_round else 0.015) + 1e-12
    return number - slack, number + slack
