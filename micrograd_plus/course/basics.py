"""The exercises of notebooks 1 to 3."""

import math
from collections.abc import Callable

from ..data import datasets
from ..engine import Value
from ..nn import Perceptron
from ..nn.exact import decimal_dot, written
from ..tutor.explain import explain
from ..tutor.notation import counted, show
from .verdicts import NotStarted, hint_for, number, right, wrong

_SKY, _ = datasets.logic_gate("xor")


def slope_on_paper(answer: object) -> str:
    if math.isclose(slope := number(answer), 24):
        return right("The square has a slope of 8 there, the + 1 has a slope of 1, and the 3 * x has one of 3.")
    slips = {
        8: "That is the slope of the square alone. What does the 3 * x do to a nudge?",
        16: "That is the value at x = 1, and we want its slope.",
        6: "The slope of a square is twice what is being squared, and that is not x itself here.",
        11: "Along one path, slopes are multiplied, not added.",
    }
    hint = hint_for(slope, slips, "Write down the slope of each of the three ops, and multiply them.")
    return wrong(f"You predict that a nudge of 0.001 moves it by {show(slope / 1000)}, but it does not.", hint)


def count_paths(answer: object) -> str:
    if (paths := number(answer)) == 8:
        return right("Each line doubles them.")
    slips = {6: "There are six arrows, but a path takes one from each line.", 1: "x + x has two arrows from x."}
    hint = hint_for(paths, slips, "How many lead from x to a? And for each of those, how many go on to b?")
    return wrong(f"Each path adds 1 to the gradient, so that would make it {show(paths)}.", hint)


def cancelling_paths(f: Callable[[Value], Value]) -> str:
    at_3, at_0 = Value(3), Value(0)
    if not isinstance(result := f(at_3), Value):
        number(result)
        return wrong("It gives a plain number, which has no paths.", "Work out the result from x.")
    explanation = explain(result, at_3, max_paths=100)
    products = ", ".join(show(path.product) for path in explanation.paths[:6])
    what = f"At x = 3 it has {counted(explanation.path_count, 'path')}, worth {products or 'nothing'}."
    if explanation.path_count < 2:
        return wrong(what, "Two paths need x to stand in the formula twice.")
    if not any(path.product for path in explanation.paths):
        return wrong(what, "Paths of 0 do not cancel, they are just flat. One must push up and one down.")
    if abs(explanation.total) > 1e-9:
        return wrong(
            f"{what} They add up to {show(explanation.total)}.", "One path needs a negative slope, just as large."
        )
    if abs(explain(f(at_0), at_0).total) < 1e-9:
        return wrong(f"{what} But they cancel at x = 0 too.", "At least one of the slopes must depend on x.")
    return right(f"{what} A gradient of 0 can hide large effects.")


def all_but_both(unit: Perceptron) -> str:
    weights, outputs = [w.data for w in unit.w], unit.predict(_SKY)
    if (weights, unit.threshold) == ([0, 0], 0):
        raise NotStarted
    if outputs == [0, 1, 1, 1]:
        return right("Each sign counts against firing, and it takes both to stop it.")
    row = next(row for row, got, wanted in zip(_SKY, outputs, [0, 1, 1, 1]) if got != wanted)
    total = decimal_dot([*weights, *row])
    how = "is above" if unit(row) else "is not above"
    what = f"For ({row[0]:g}, {row[1]:g}) the sum, {written(total)}, {how} the threshold, {written(unit.threshold)}."
    if unit.threshold >= 0:
        return wrong(what, "It must fire on (0, 0), whose sum is 0. What does that say about the threshold?")
    return wrong(what, "One sign alone must leave the sum above the threshold, and both must take it below.")


def one_update(weight: object, threshold: object) -> str:
    w, t = number(weight), number(threshold)
    if math.isclose(w, 0.6) and math.isclose(t, 0.9):
        return right("The error is -1, so the weight rises and the threshold falls.")
    what = f"Then the sum for (1, 0) is {written(w)}, against a threshold of {written(t)}. "
    what += "Before, it was 0.5 against 1."
    if not math.isclose(w, 0.6):
        return wrong(what, "Is the prediction 0 or 1? The weight loses rate * (prediction - target) * x.")
    return wrong(what, "The weight is right. Which way must the threshold move to make firing easier, and how far?")


def one_step(answer: object) -> str:
    landing = 3 + 186 * number(answer)
    if abs(landing - 4) < 0.01:
        return right("The gradient at w = 3 is -186, and the step must be 1.")
    what = f"One step lands on w = {landing:.4g}, {'past' if landing > 4 else 'short of'} the minimum."
    return wrong(what, "The step is the rate times the gradient, and each pair gives that 2 * (w * x - y) * x.")


def _forgetful_loop() -> float:
    b = Value(0)
    for _ in range(300):
        ((b.sigmoid() - 0.9) ** 2).backward()
        b.data -= 5 * b.grad
    return b.data


def missing_line(bias: object) -> str:
    if (b := number(bias)) == _forgetful_loop():
        raise NotStarted
    if abs((output := Value(b).sigmoid().data) - 0.9) < 0.001:
        return right("Without that line, each step's gradient is added to all the earlier ones.")
    if b == 0:
        return wrong("The bias never moves.", "The gradient must still be there when the step is taken.")
    what = f"The bias ends at {show(b)}, where the output is {show(output)}."
    return wrong(what, "What does .grad hold when the second backward() begins?")


CHECKS: dict[str, Callable[..., str]] = {
    "1.1": slope_on_paper, "1.2": count_paths, "1.3": cancelling_paths,
    "2.1": all_but_both, "2.2": one_update,
    "3.1": one_step, "3.2": missing_line,
}  # fmt: skip
