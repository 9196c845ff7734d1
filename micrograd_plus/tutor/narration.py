"""Says in a sentence what a step does and why, beside its arithmetic."""

from collections.abc import Sequence
from copy import replace

from .. import ops
from ..engine import Value
from ..graph import is_weighted_sum
from .notation import NameOf, factor, formula, operand, show
from .steps import Edge, Step

_MOST_IN_FULL = 2  # edges whose slopes are given as formulas too

_WHY = {
    ops.ADD: "A sum has a slope of 1 for each term, so it hands its gradient on as it is.",
    ops.SUB: "A difference has a slope of 1 for what comes first, and -1 for what is taken away.",
    ops.MUL: "In a product, the slope for each factor is the other factor.",
    ops.DOT: "In a weighted sum, a weight's slope is its input, an input's is its weight, and the bias's is 1.",
    ops.RELU: "A ReLU has a slope of 1 where its input is above 0, and else of 0, which lets nothing through.",
    ops.TANH: "The slope of tanh is 1 minus its output squared, so it is small where tanh is flat.",
    ops.SIGMOID: "The slope of a sigmoid is its output times 1 minus its output, so at most 0.25.",
    ops.FIXED_POW: "The slope of x ** n is n * x ** (n - 1).",
    ops.EXP: "The slope of exp is its own output.",
    ops.MEAN: "A mean of n numbers has a slope of 1/n for each.",
    ops.MAXIMUM: "Only the largest input moves a maximum, so the others have a slope of 0.",
}
_WHY[ops.TOTAL] = _WHY[ops.ADD]


def forward(node: Value, name_of: NameOf) -> tuple[str, list[str]]:
    name, inputs = name_of(node), list(dict.fromkeys(map(name_of, node.inputs)))
    sources = " and ".join(inputs) if 0 < len(inputs) <= 2 else "its inputs"
    say = f"The forward pass works out {name} from {sources}, and remembers how."
    if is_weighted_sum(node):
        say = f"{name} is a weighted sum: each input times its weight, all added up with the bias."
    return say, [f"{name} = {formula(node, name_of)}", f"  = {formula(node)}", f"  = {show(node.computed)}"]


def backward(step: Step, name_of: NameOf) -> tuple[str, list[str]]:
    name = name_of(step.result)
    why = _WHY.get(step.result.rule, f"The slope of {step.result.op or 'this op'} is how fast it moves with an input.")
    say = f"A gradient of {show(step.gradient)} has arrived at {name}. By the chain rule, each input gains that times "
    say += f"its slope. {why} {step.wrong_slopes(name_of)}".rstrip()
    if any(edge.before != 0.0 for edge in step.edges):
        say += " Gradients from several uses add up."
    if len(step.edges) > _MOST_IN_FULL:
        return say, shortened([_brief(step, edge, name_of) for edge in step.edges])
    lines = [f"{name} = {formula(step.result, name_of)}"]
    for edge, slope in zip(step.edges, step.slope_formulas(name_of)):
        target = f"{operand(name_of(edge.source))}.grad"
        if slope and slope != show(edge.slope) and "step(" not in slope and step.is_chain_rule(edge):
            lines += [f"{target} += {operand(name)}.grad × {slope}", f"  = {_product(step, edge)}{_now(edge)}"]
        else:
            lines.append(_brief(step, edge, name_of))
    return say, lines


def shares(steps: Sequence[Step]) -> dict[Value, Edge]:
    """The total that these steps add to each input that is not itself one of their nodes."""
    inside, total = {step.result for step in steps}, dict[Value, Edge]()
    for edge in [edge for step in steps for edge in step.edges if edge.source not in inside]:
        so_far = total.get(edge.source, replace(edge, slope=0.0, contribution=0.0))
        slope, contribution = so_far.slope + edge.slope, so_far.contribution + edge.contribution
        total[edge.source] = replace(so_far, slope=slope, contribution=contribution, after=edge.after)
    return total


def share_line(edge: Edge, name_of: NameOf) -> str:
    return f"{operand(name_of(edge.source))}.grad += {show(edge.contribution)}{_now(edge)}"


def shortened(lines: list[str], most: int = 9) -> list[str]:
    return lines if len(lines) <= most else [*lines[: most - 1], f"… and {len(lines) - most + 1:,} more"]


def _brief(step: Step, edge: Edge, name_of: NameOf) -> str:
    target = f"{operand(name_of(edge.source))}.grad"
    if not step.is_chain_rule(edge):
        return f"{target} {step.departure(edge)}"
    return f"{target} += {_product(step, edge)}{_now(edge) if len(step.edges) <= 4 else ''}"


def _product(step: Step, edge: Edge) -> str:
    return f"{show(step.gradient)} × {factor(edge.slope)} = {show(edge.contribution)}"


def _now(edge: Edge) -> str:
    return f", now {show(edge.after)}" if edge.before != 0.0 else ""
