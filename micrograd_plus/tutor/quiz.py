"""Questions on one step of the backward pass, each with the wrong answers that common slips lead to."""

import math
from collections.abc import Iterable, Sequence
from typing import TypedDict

from .. import ops
from ..engine import Value
from .narration import shares
from .notation import NameOf, operand, show
from .steps import Step

MOST_QUESTIONS = 3
_SIGNS = "That has the wrong sign. Check the signs of both factors."
type Slip = tuple[float, str]  # a wrong answer, and what is true of it


class Question(TypedDict):
    """JSON for the player's page. Its numbers are rounded, so each answer is a range from low to high."""

    ask: str
    right: list[tuple[float, float]]
    slips: list[tuple[float, float, str]]
    hint: str  # for any other wrong answer


def question(ask: str, answer: float, by_hand: Iterable[float], slips: Iterable[Slip], hint: str) -> Question:
    """`by_hand` are the results from the rounded numbers on the page. Each may be rounded again, to two digits."""
    answers = [answer, *filter(math.isfinite, by_hand)]
    ends = [end for number in answers for end in _near(number, is_exact=all(x == answer for x in answers))]
    rounded = {float(f"{number:.2g}") for number in answers if not number.is_integer()}
    right = [(min(ends), max(ends)), *[(number, number) for number in sorted(rounded)]]
    wrong = [(*_near(number), said) for number, said in (*slips, (-answer, _SIGNS)) if math.isfinite(number)]
    return Question(ask=ask, right=right, slips=wrong, hint=f"Not quite. {hint}")


def as_shown(number: float) -> float:
    return float(show(number))


def questions(step: Step, name_of: NameOf) -> list[Question]:
    asked, hint = [], "Multiply the gradient that arrived by the slope, and add that to what the grad holds."
    for source, edge in list(shares([step]).items())[:MOST_QUESTIONS]:
        slopes = [as_shown(edge.slope), _rounded_slope(step.result, source)]
        by_hand = [as_shown(edge.before) + as_shown(step.gradient) * slope for slope in slopes]
        if abs(edge.after) < 1e-12 * abs(edge.before):  # the two cancel, but for rounding
            by_hand.append(0.0)
        if math.isfinite(edge.after):
            ask = f"What is {operand(name_of(source))}.grad after this step?"
            asked.append(question(ask, edge.after, by_hand, _slips(step, source, name_of), hint))
    return asked


def _slips(step: Step, source: Value, name_of: NameOf) -> Sequence[Slip]:
    edge, gradient = shares([step])[source], step.gradient
    name, target, held = operand(name_of(step.result)), operand(name_of(source)), edge.before
    verb = "adds" if held else "is"
    slips = [
        (edge.contribution, f"That is this step's share. Add it to the {show(held)} that {target}.grad holds."),
        (held + edge.slope, f"That {verb} the slope alone. Multiply it by the gradient that arrived, {name}.grad."),
    ]
    if len(uses := [use for use in step.edges if use.source is source]) > 1:
        slips.append(
            (uses[0].after, f"That counts one use. {target} is used {len(uses)} times here, and gains from each.")
        )
    elif step.result.rule in (ops.MUL, ops.DOT) and not _is_bias(step.result, source):
        said = f"That {verb} {name}.grad times {target}'s own number. Its slope is the other factor."
        slips.append((held + gradient * step.graph.number(source), said))
    if held:
        slips.append((held - edge.contribution, "That takes the share away. Check the signs of both factors."))
    return [*slips, (held + gradient, f"That {verb} {name}.grad as it arrived. Multiply it by the slope.")]


def _is_bias(node: Value, source: Value) -> bool:
    return len(node.operands) % 2 == 1 and source is node.operands[-1]


def _rounded_slope(node: Value, source: Value) -> float:
    """The slope from the numbers as the page shows them. 1 - 0.9993² is well off the true slope of tanh at 4."""
    if not node.rule.has_formula:
        return math.nan
    try:
        slopes = node.rule.slopes(*map(as_shown, [node.computed, *node.numbers]))
    except ValueError, ArithmeticError:
        return math.nan
    return float(sum(slope for used, slope in zip(node.operands, slopes) if used is source))


def _near(number: float, is_exact: bool = True) -> tuple[float, float]:
    is_round = math.isclose(number, float(f"{number:.3g}"), rel_tol=1e-12) or number.is_integer()
    slack = abs(number) * (1e-6 if is_round and is_exact else 0.015)
    return number - slack, number + slack
