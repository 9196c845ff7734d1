"""The exercises of notebooks 6 to 9."""

import math
import re
import statistics
from collections.abc import Callable
from typing import Any

from ..autodiff.transforms import grad
from ..checks.check_engine import check_engine
from ..checks.gradcheck import gradcheck
from ..data import datasets
from ..data.tables import read_rows
from ..engine import Value
from ..functions import softmax
from ..nn import MLP, Module
from ..ops import Op
from ..training import losses
from ..tutor.notation import show
from .verdicts import alike, given, hint_for, listed, number, numbers, raised, right, wrong

_X, _Y = datasets.moons(40)
_UNSUPPORTED = re.compile(r"for ([-/])=?: '(?!ellipsis)(\w+)' and '(?!ellipsis)(\w+)'")  # a blank has its own verdict
_RULE_HINTS = {
    "ignores-incoming": "The chain rule multiplies the slope by out.grad.",
    "overwrites": "Keep the +=.",
}


def cure_by_scaling(answer: object) -> str:
    rows = read_rows(answer, "my_rows", 2)
    if len(rows) != len(_X):
        return wrong(f"There are {len(rows)} rows, for {len(_X)} targets.", "Keep every row, and change its numbers.")
    for i, (column, before) in enumerate(zip(zip(*rows), zip(*_X))):
        if (spread := max(column) - min(column)) < 0.3:
            what = f"In column {i} the rows differ by only {show(spread)}, so they all look alike."
            return wrong(what, "Aim for a spread of about 1.")
        if abs(statistics.correlation(column, before)) < 0.95:
            what = f"Column {i} is not that of large_X on another scale, so some of what it told about y may be lost."
            return wrong(what, "Keep the rows in their order, and do the same arithmetic to every number in a column.")
    if (largest := max(abs(x) for row in rows for x in row)) > 5:
        what = f"The inputs reach a size of {show(largest)}, and {_flat_share(rows):.0%} of B's tanh outputs are flat."
        return wrong(what, "Bring both columns to about -2 to 2. Notebook 5 had a tool for just this.")
    return right("With small inputs, the tanh units are back where they have a slope.")


def _flat_share(rows: list[list[float]]) -> float:
    """The share of patient B's hidden outputs at which tanh has next to no slope."""
    hidden = MLP(2, [8, 1], activation="tanh", rng=0).layers[0]
    return statistics.fmean(abs(output.data) > 0.99 for row in rows for output in hidden(row))


def move_the_model(model: Module) -> str:
    start = MLP(2, [4, 1], activation="tanh", rng=0)
    before, after = (losses.mse(network.predict(_X), _Y).data for network in (start, model))
    if after == before:
        return wrong("The weights are those that it started with.", "A Value keeps its number in an attribute.")
    if after < 0.15:
        why = "weight -= ... makes a new Value and calls that weight. The model keeps the old one, so set its .data."
        return right(why)
    what = f"The weights move now, and the loss goes from {show(before)} to {show(after)}."
    return wrong(what, "Each of the 50 steps should subtract 0.1 times a fresh gradient from what the weight was.")


def _with_method(engine: type, name: str, method: Callable[..., object]) -> type:
    """A class that works through `engine` and has one more method, so that `engine` itself stays as it is."""

    class Extended:
        def __init__(self, data: object) -> None:
            self.inner: Any = data if isinstance(data, engine) else engine(data)

        data = property(lambda self: self.inner.data)
        grad = property(lambda self: self.inner.grad, lambda self, new: setattr(self.inner, "grad", new))

        def backward(self) -> None:
            self.inner.backward()

    def through(f: Callable[..., object]) -> Callable[..., object]:
        return lambda *operands: Extended(f(*[getattr(operand, "inner", operand) for operand in operands]))

    methods = {attribute: getattr(engine, attribute) for attribute in ("__add__", "__mul__")} | {name: method}
    for attribute, f in methods.items():
        setattr(Extended, attribute, through(f))
    Extended.__name__ = Extended.__qualname__ = engine.__name__  # reports should name the class that the learner knows
    return Extended


def _missing_op_hint(error: Exception, writing: str, engine: str) -> str | None:
    """The hint for an answer that uses an operator which the learner's engine does not have yet."""
    power = "Dividing by b is multiplying by a power of b, and ** is there already."
    wrap = f"Make the plain number a {engine} first, with self.wrap."
    if isinstance(error, RecursionError):  # the learner has already put the method into the class
        needed = writing
    elif f"unary -: '{engine}'" in str(error):
        return f"{engine} has no unary minus: -x needs a method __neg__. Multiply by -1 instead."
    elif (found := _UNSUPPORTED.search(str(error))) and engine in found.groups():
        needed = f"__{'' if found[2] == engine else 'r'}{'sub' if found[1] == '-' else 'truediv'}__"
    else:
        return None
    uses = {
        "__rsub__": (f"A plain number minus a {engine}", wrap),
        "__truediv__": (f"Dividing a {engine}", power),
        "__rtruediv__": (f"A plain number divided by a {engine}", power),
    }
    if needed not in uses:
        return None
    use, instead = uses[needed]
    which = "the very method that you are writing" if needed == writing else f"which {engine} does not have"
    return f"{use} needs {needed}, {which}. {instead}"


def _no_gradient_hint(method: Callable[..., Any], x: Any, others: list[Any]) -> str:
    """A rule that reads self.grad does nothing while that is 0, so it is tried again with a gradient there."""
    result = method(x, *others)
    x.grad = 1.0
    result.backward()
    if result.grad != 1:
        return "Your rule changes out.grad. The gradient flows the other way: read out.grad, and add to self.grad."
    if x.grad not in (0, 1):
        return "Your rule multiplies by self.grad, which is still 0. The gradient that comes in is out.grad."
    return "Either use ops on self, not on self.data, or give the result a rule that adds to it."


def _op_check(name: str, why: str, hint: str) -> Callable[..., str]:
    def judge(method: Callable[..., Any], engine: type[Any]) -> str:
        # Python calls a reflected method only when the other operand is not of the class.
        others = {"exp": [], "__rsub__": [3.0], "__truediv__": [engine(3.0)]}[name]
        try:
            result = given(method(x := engine(2.0), *others))
        except (TypeError, RecursionError) as error:
            if missing := _missing_op_hint(error, name, engine.__name__):
                return wrong(raised(error), missing)
            raise
        if not isinstance(result, engine):
            what = f"It gives a {type(result).__name__}, which remembers no inputs."
            return wrong(what, f"The result must be a {engine.__name__}, made from self and not only from its .data.")
        result.backward()  # a blank in the rule shows only when that runs
        if x.grad == 0:
            what = "After backward() on its result, self.grad is still 0."
            return wrong(what, _no_gradient_hint(method, engine(2.0), others))
        if (report := check_engine(_with_method(engine, name, method))).ok:
            return right(why)
        finding = report.findings[0]
        return f"Not yet. check_engine says:\n{finding}\nHint: {_RULE_HINTS.get(finding.kind, hint)}"

    return judge


def second_derivative(f: object) -> str:
    if not callable(f):
        what = f"That is the number {show(number(f))}, not a function."
        return wrong(what, "The answer is the function that grad gives back, before it is called on any number.")
    heights = [number(f(Value(x))) for x in (-1.0, 0.0, 1.0)]
    what = f"At -1, 0 and 1 it gives {listed(heights)}."
    if alike(heights, (0.0908577, 0.0, -0.0908577), within=1e-5):
        return right(f"{what} So the sigmoid is steepest at 0.")
    if alike(heights, (0.1966119, 0.25, 0.1966119), within=1e-5):
        return wrong(what, "That is the first derivative. grad takes any function, also one that it made.")
    if alike(heights, (-0.0353256, -0.125, -0.0353256), within=1e-5):
        return wrong(what, "That is the third derivative: one grad too many.")
    return wrong(what, "Start from Value.sigmoid, and take the derivative twice.")


def own_op(op: Op) -> str:
    for x in (0.7, -2.0):
        if not math.isclose(height := op(Value(x)).data, math.asinh(x)):
            return wrong(f"At {x} the op gives {show(height)}, which is not asinh.", "Change only the last function.")
        if not (report := gradcheck(op, x)).ok:
            return wrong(f"gradcheck says: {report.findings[0].message}", "The slope is 1 / sqrt(x * x + 1).")
    try:
        grad(grad(op))(0.7)
    except NotImplementedError:
        what = "The slope is right, but it cannot be differentiated again."
        return wrong(what, "The standard math, like .data, gives bare floats. Write the root with **.")
    return right("Written with operators, one rule gives derivatives of any order.")


def attention_by_hand(answer: object) -> str:
    share, wanted = number(answer), 1 / (1 + math.exp(-1))
    if abs(share - wanted) < 0.006:
        return right("The scores are 2 and 1, and softmax gives the larger one 73%.")
    if not 0 <= share <= 1:
        slips = {2.0: "2 is the first key's score. softmax turns scores into shares.", 73.1: "Divide that by 100."}
        hint = hint_for(share, slips, "Shares come from softmax, and add up to 1.", within=0.11)
        return wrong(f"A share lies between 0 and 1, and {show(share)} does not.", hint)
    # Two slips both round to 0.67, so the hint names both.
    slips = {
        0.668: "Both 2 / (2 + 1) and dividing by the root give 0.67. Raise e to each plain score, and then share out.",
        1 - wanted: "That is the second key's share.",
        0.7: "That is close. Give two decimals.",
    }
    hint = hint_for(share, slips, "Take the dot product of the query with each key, and then softmax.", within=0.009)
    return wrong(f"That would leave {show(1 - share)} for the second key.", hint)


def temperature(f: Callable[..., object]) -> str:
    scores = [2.0, 1.0, -1.0]
    cold, warm = (numbers(f([Value(score) for score in scores], t), 3) for t in (0.5, 2.0))
    if all(alike(chances, _chances(scores, t)) for chances, t in ((cold, 0.5), (warm, 2.0))):
        return right("Cold sharpens the favourite, and warm evens the chances out.")
    what = f"For the scores {listed(scores)}, the first gets {show(cold[0])} at temperature 0.5, "
    what += f"and {show(warm[0])} at 2."
    if not alike([sum(cold), sum(warm)], [1, 1]) or min(cold + warm) < 0:
        return wrong(what, "Chances are positive and add up to 1, so softmax has to come last.")
    if alike(cold, warm):
        return wrong(what, "The temperature makes no difference yet. It must scale each score, before softmax.")
    if warm[0] > cold[0]:
        return wrong(what, "That is the wrong way round. A high temperature should bring the scores closer together.")
    return wrong(what, "That is the right way, but not the right amount. Divide each raw score once, then use softmax.")


def _chances(scores: list[float], temperature: float) -> list[float]:
    return [chance.data for chance in softmax([score / temperature for score in scores])]


CHECKS: dict[str, Callable[..., str]] = {
    "6.1": cure_by_scaling,
    "6.2": move_the_model,
    "7.1": _op_check("exp", "exp is its own slope.", "Add out.grad times the slope. The slope of exp(x) is exp(x)."),
    "7.2": _op_check("__rsub__", "In a reflected method, self is on the right.", "Here self is x, and other is the 2."),
    "7.3": _op_check("__truediv__", "The chain rule does the rest.", "a / b is a times a power of b, and self is a."),
    "8.1": second_derivative,
    "8.2": own_op,
    "9.1": attention_by_hand,
    "9.2": temperature,
}
