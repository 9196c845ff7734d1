"""The exercises of notebooks 1 to 3."""

import math
from collections.abc import Callable

from ..data import datasets
from ..engine import Value
from ..nn import Perceptron
from ..nn.exact import decimal_dot, written
from ..tutor.explain import Explanation, explain
from ..tutor.notation import counted, show
from .verdicts import given, hint_for, listed, number, right, wrong

_SKY, _ = datasets.logic_gate("xor")


def slope_on_paper(answer: object) -> str:
    why = "The square has a slope of 8 there, the + 1 has a slope of 1, and the 3 * x has one of 3."
    if math.isclose(slope := number(answer), 24):
        return right(why)
    if abs(slope - 24) < 0.1:
        return right(f"A nudge comes that close, and the chain rule gives exactly 24. {why}")
    slips: dict[float, str] = {
        3: "3 is the slope of 3 * x + 1 alone. What does the square do to a nudge?",
        8: "8 is the slope of the square alone. What does the 3 * x do to a nudge?",
        16: "16 is the value at x = 1, and we want its slope.",
        33: "From x = 1 to x = 2 it does rise by 33, but the curve bends on the way. Take a far smaller nudge.",
        11: "If you added the slopes 3 and 8: along one path, slopes are multiplied.",
        12: "The slope of a square is twice what is squared, and along one path slopes are multiplied.",
    }
    slips |= dict.fromkeys([2, 6, 18], "The slope of a square is twice what is squared, here all of 3 * x + 1.")
    slips |= dict.fromkeys([0.24, 0.024, 0.0024], "If that is how far a nudge moved it, divide by the nudge.")
    otherwise = "Write down the slope of each of the three ops, and multiply them."
    if abs(slope - 24) < 1:
        otherwise = "That is close. If you nudged, take a smaller nudge."
    what = f"A slope of {show(slope)} is too {'small' if slope < 24 else 'large'}."
    return wrong(what, hint_for(slope, slips, otherwise, within=0.001))


def count_paths(answer: object) -> str:
    if (paths := number(answer)) == 8:
        return right("Each line doubles them.")
    slips = {
        6: "There are six arrows, but a path takes one from each line.",
        4: "Four lead to b. Go on to y.",
        1: "x + x has two arrows from x.",
    }
    hint = hint_for(paths, slips, "How many lead from x to a? And for each of those, how many go on to b?")
    return wrong(f"Each path adds 1 to the gradient, so that would make it {show(paths)}.", hint)


def cancelling_paths(f: Callable[[Value], object]) -> str:
    paths = _paths_at(f, 3)
    products = [path.product for path in paths.paths]
    if not products:
        return wrong("No path leads from x to its result.", "Work out the result from x itself, not from x.data.")
    worth = listed(products[:6]) + (" and so on" if len(products) > 6 else "")
    what = f"At x = 3 it has {counted(paths.path_count, 'path')}, worth {worth}."
    if paths.path_count < 2:
        return wrong(what, "Two paths need x to stand in the formula twice.")
    if not any(products):
        return wrong(what, "Paths of 0 do not cancel, they are just flat. One must push up and one down.")
    if abs(paths.total) < 1e-9:
        return _slope_elsewhere(f, what)
    what += f" They add up to {show(paths.total)}."
    if min(products) < 0 < max(products):
        return wrong(what, "They push both ways, but not equally hard. Change a number so that they balance.")
    return wrong(what, f"To cancel, one of them must be {'negative' if paths.total > 0 else 'positive'}.")


def _paths_at(f: Callable[[Value], object], place: float) -> Explanation:
    x = Value(place)
    result = given(f(x))
    return explain(result if isinstance(result, Value) else Value(number(result)), x, max_paths=100)


def _slope_elsewhere(f: Callable[[Value], object], what: str) -> str:
    """The verdict on a function whose paths do cancel at x = 3."""
    try:
        slope = _paths_at(f, 0).total
    except ArithmeticError, ValueError:
        slope = math.nan
    if not math.isfinite(slope):
        return wrong(f"{what} They cancel, but at x = 0 it has no slope at all.", "Try it with only +, - and *.")
    if abs(slope) > 1e-9:
        return right(f"{what} A gradient of 0 can hide large effects.")
    what += " They cancel, but its slope is 0 at x = 0 too."
    if all(abs(_paths_at(f, place).total) < 1e-9 for place in (0.7, 2.3)):
        return wrong(what, "It is flat in between as well. Make one path's slope change with x, and not the other's.")
    return wrong(what, "A term such as 6 * x keeps its slope at x = 0. Balance one of those against a curve.")


def all_but_both(unit: Perceptron) -> str:
    weights, outputs = [w.data for w in unit.w], unit.predict(_SKY)
    if outputs == [0, 1, 1, 1]:
        return right("Each sign counts against firing, and it takes both to stop it.")
    row = next(row for row, got, wanted in zip(_SKY, outputs, [0, 1, 1, 1]) if got != wanted)
    total = decimal_dot([*weights, *row])
    how = "is above" if unit(row) else "is not above"
    what = f"For ({row[0]:g}, {row[1]:g}) the sum, {written(total)}, {how} the threshold, {written(unit.threshold)}."
    if unit.threshold >= 0:
        return wrong(what, "It must fire on (0, 0), whose sum is 0. What does that say about the threshold?")
    return wrong(what, "Either sign alone must leave the sum above the threshold, and both together must not.")


def one_update(weight: object, threshold: object) -> str:
    w, t = number(weight), number(threshold)
    if math.isclose(w, 0.6) and math.isclose(t, 0.9):
        return right("The error is -1, so the weight rises and the threshold falls.")
    what = f"Then the sum for (1, 0) is {written(w)}, against a threshold of {written(t)}. "
    what += "Before, it was 0.5 against 1."
    if math.isclose(w, 0.9) and math.isclose(t, 0.6):
        return wrong(what, "Give the weight first, and then the threshold.")
    if math.isclose(t, -0.9) and math.isclose(w, 0.6):
        return wrong(what, "The weight is right, and -0.9 is the bias. The threshold has the other sign.")
    if not math.isclose(w, 0.6):
        return wrong(what, "Is the prediction 0 or 1? The weight loses rate * (prediction - target) * x.")
    return wrong(what, "The weight is right. Which way must the threshold move to make firing easier, and how far?")


def one_step(answer: object) -> str:
    rate = number(answer)
    if abs((landing := 3 + 186 * rate) - 4) < 0.01:
        return right("The gradient at w = 3 is -186, and the step must be 1.")
    if rate < 0:
        what = f"One step goes uphill, from w = 3 to w = {landing:.4g}."
        return wrong(what, "The gradient is negative, but the step subtracts it. So the rate itself is positive.")
    what = f"One step lands on w = {landing:.4g}, {'past' if landing > 4 else 'short of'} the minimum."
    if abs(landing - 4) < 0.1:
        return wrong(what, "That is close. For the exact rate, divide the step, 1, by the size of the gradient.")
    return wrong(what, "The step is the rate times the gradient, and each pair adds 2 * (w * x - y) * x to that.")


def missing_line(bias: object) -> str:
    b = number(bias)
    if abs((output := Value(b).sigmoid().data) - 0.9) < 0.001:
        return right("Unless it is cleared, each step's gradient is added to all the earlier ones.")
    what = f"The bias ends at {show(b)}, where the output is {show(output)}."
    if math.isclose(b, _forgetful_loop()):
        return wrong(what, "What does my_bias.grad hold when the second backward() begins?")
    if b == 0:
        return wrong(f"{what} That is where it began.", "The gradient must still be there when the step is taken.")
    return wrong(what, "Each round must keep the bias so far, and start from a gradient of 0. Change nothing else.")


def _forgetful_loop() -> float:
    b = Value(0)
    for _ in range(300):
        ((b.sigmoid() - 0.9) ** 2).backward()
        b.data -= 5 * b.grad
    return b.data


CHECKS: dict[str, Callable[..., str]] = {
    "1.1": slope_on_paper, "1.2": count_paths, "1.3": cancelling_paths,
    "2.1": all_but_both, "2.2": one_update,
    "3.1": one_step, "3.2": missing_line,
}  # fmt: skip
