"""The exercises of notebooks 6 to 9."""

import math
from collections.abc import Callable
from types import CodeType
from typing import Any

from .._core.checks import as_items
from ..autodiff.transforms import grad
from ..checks.check_engine import check_engine
from ..checks.diagnose import diagnose
from ..checks.gradcheck import gradcheck
from ..data import datasets
from ..data.tables import read_rows
from ..engine import Value
from ..nn import MLP, Module
from ..ops import Op
from ..training import losses
from ..tutor.notation import show
from .verdicts import NotStarted, hint_for, number, right, wrong

_X, _Y = datasets.moons(40)


def cure_by_scaling(answer: object) -> str:
    rows, model = read_rows(answer, "my_rows", 2), MLP(2, [8, 1], activation="tanh", rng=0)
    if rows == [[100 * a, 100 * b] for a, b in _X]:
        raise NotStarted
    report = diagnose(losses.mse([model(row) for row in rows], _Y), model)
    spread = min(max(column) - min(column) for column in zip(*rows))
    if spread < 0.3:
        return wrong(f"Now the rows differ by only {show(spread)}, so all look alike.", "Aim for a spread of about 1.")
    if not report.ok:
        return wrong(f"diagnose says: {report.findings[0].message}", "Notebook 5 had a tool for just this.")
    return right("With inputs of about 1, the tanh units are back where they have a slope.")


def move_the_model(model: Module) -> str:
    start = MLP(2, [4, 1], activation="tanh", rng=0)
    before, after = (losses.mse(network.predict(_X), _Y).data for network in (start, model))
    if after == before:
        what = "The weights are those that it started with."
        return f"Not started, or no change yet. {what}\nHint: a Value keeps its number in an attribute."
    if after < 0.15:
        return right(
            "p -= ... makes a new Value and calls that p. The model keeps the old one, unless you set its .data."
        )
    what = f"The weights move now, and the loss goes from {show(before)} to {show(after)}."
    return wrong(what, "That is uphill." if after > before else "Keep the 50 steps, and the rate of 0.1.")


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
    return Extended


def _has_a_blank(code: object) -> bool:
    """Whether the exercise's `...` still stands in this function, or in one inside it."""
    return code is ... or (isinstance(code, CodeType) and any(map(_has_a_blank, code.co_consts)))


def _op_check(name: str, why: str, hint: str) -> Callable[..., str]:
    def judge(method: Callable[..., object], engine: type) -> str:
        if _has_a_blank(getattr(method, "__code__", None)):
            raise NotStarted
        report = check_engine(_with_method(engine, name, method))
        return right(why) if report.ok else f"Not yet. check_engine says:\n{report.findings[0]}\nHint: {hint}"

    return judge


def second_derivative(f: object) -> str:
    if not callable(f):
        return wrong(f"That is the number {show(number(f))}, not a function.", "Do not call it: leave out the (0).")
    heights = [number(f(Value(x))) for x in (-1.0, 0.0, 1.0)]
    what = f"At -1, 0 and 1 it gives {', '.join(map(show, heights))}."
    if all(abs(a - b) < 1e-5 for a, b in zip(heights, (0.0908577, 0.0, -0.0908577))):
        return right(f"{what} So the sigmoid is steepest at 0.")
    slips = {
        0.25: "That is the first derivative. grad takes any function, also one that it made.",
        -0.125: "One grad too many.",
    }
    return wrong(what, hint_for(heights[1], slips, "Start from Value.sigmoid, and take the derivative twice."))


def own_op(op: Op) -> str:
    if op.slopes(0.0, 0.0)[0] == 0.0 == op.slopes(math.asinh(0.7), 0.7)[0]:
        raise NotStarted
    for x in (0.7, -2.0):
        if not (report := gradcheck(op, x)).ok:
            return wrong(f"gradcheck says: {report.findings[0].message}", "Compare it with 1 / sqrt(x * x + 1).")
    try:
        grad(grad(op))(0.7)
    except NotImplementedError:
        return wrong("The slope is right, but it cannot be differentiated again.", "math works on floats only. Use **.")
    return right("Written with operators, one rule gives derivatives of any order.")


def attention_by_hand(answer: object) -> str:
    share = number(answer)
    if abs(share - 1 / (1 + math.exp(-1))) < 0.006:
        return right("The scores are 2 and 1, and softmax gives the larger one 73%.")
    slips = {
        2 / 3: "The scores are right. But softmax raises e to each score before it shares out.",
        2.0: "That is the first key's score. Shares add up to 1.",
        1 / (1 + math.e): "That is the second key's share.",
    }
    hint = hint_for(round(share, 9), slips, "Take the dot product of the query with each key, and then softmax.")
    return wrong(f"That would leave {show(1 - share)} for the second key.", hint)


def temperature(f: Callable[..., object]) -> str:
    warm, cold = ([number(chance) for chance in as_items(f([1.0, 0.0], t))] for t in (2.0, 0.5))
    if abs(warm[0] - 1 / (1 + math.exp(-0.5))) + abs(cold[0] - 1 / (1 + math.exp(-2))) < 1e-6:
        return right("Cold sharpens the favourite, and warm evens the chances out.")
    if warm == cold and math.isclose(warm[0], 1 / (1 + math.exp(-1))):
        raise NotStarted
    what = f"For the scores 1 and 0, the first gets {show(cold[0])} at temperature 0.5, and {show(warm[0])} at 2."
    if not math.isclose(sum(warm), 1.0):
        return wrong(what, "Chances must add up to 1, so softmax has to come last.")
    return wrong(what, "A high temperature should bring the scores closer together.")


CHECKS: dict[str, Callable[..., str]] = {
    "6.1": cure_by_scaling,
    "6.2": move_the_model,
    "7.1": _op_check("exp", "exp is its own slope.", "Nudge x by 0.001. How far does exp(x) move, at 0 and at 1?"),
    "7.2": _op_check("__rsub__", "In a reflected method, self is on the right.", "Here self is x, and other is the 2."),
    "7.3": _op_check("__truediv__", "The chain rule does the rest.", "Dividing is multiplying by a power."),
    "8.1": second_derivative,
    "8.2": own_op,
    "9.1": attention_by_hand,
    "9.2": temperature,
}
