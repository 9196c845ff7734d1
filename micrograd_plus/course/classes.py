"""The exercises of notebook 5b."""

import math
import sys
from collections.abc import Callable

from ..engine import Value
from ..functions import softmax
from ..training import losses
from ..training.optim import SGD
from ..tutor.notation import show
from .verdicts import alike, given, listed, number, numbers, right, wrong

_SCORES = [2.0, 0.5, -1.0]
_CHANCES = [chance.data for chance in softmax(_SCORES)]


def score_gradients(answer: object) -> str:
    found = numbers(answer, 3)
    if alike(found, [0.2, 0.5, -0.7], within=0.005):
        return right("So descent raises the right score, and lowers each wrong one in proportion to its chance.")
    slips = {
        (-0.2, -0.5, 0.7): "That is y - p, the way that descent moves the scores. The gradient points uphill.",
        (0.2, -0.5, 0.3): "That is the gradient when class 1 is right. Classes are counted from 0.",
        (0.2, 0.5, 0.3): "Those are the chances, p. Now subtract y.",
        (-1.8, -1.5, -1.7): "y is not the number 2. It is a list, with 1 for the right class and 0 for the others.",
        (0.0, 0.0, -0.7): "The last is right. But the wrong scores matter too, since they take chance away from it.",
    }
    fitting = (hint for slip, hint in slips.items() if alike(found, slip, within=0.005))
    hint = next(fitting, "Write y as a list of three, with a 1 for the right class, and subtract it from p.")
    return wrong(f"With {listed(found)}, descent at rate 1 moves the scores by {listed(-g for g in found)}.", hint)


def own_cross_entropy(f: Callable[[list[Value], int], object]) -> str:
    for label, chance in enumerate(_CHANCES):
        scores = [Value(score) for score in _SCORES]
        loss = given(f(scores, label))
        if not math.isclose(found := number(loss), -math.log(chance), rel_tol=1e-5):
            what = f"For the scores {listed(_SCORES)} and class {label}, whose chance is {show(chance)}, "
            what += f"it gives {show(found)} in place of {show(-math.log(chance))}."
            return wrong(what, _loss_hint(found, chance))
        if isinstance(loss, Value):
            loss.backward()
        slopes, wanted = [score.grad for score in scores], [p - (k == label) for k, p in enumerate(_CHANCES)]
        if not alike(slopes, wanted, within=1e-4):
            what = f"The loss is right, but the scores get the gradients {listed(slopes)} in place of {listed(wanted)}."
            return wrong(what, "A bare float cuts the graph. Keep to Values, with their own .exp() and .log().")
    if _calls_losses(f):
        what = "The numbers are right, but it is losses that works them out."
        return wrong(what, "Write the formula yourself: softmax gives the chances, and a Value has .log().")
    return right("And its gradient is p - y, though you never wrote that: the chain rule found it.")


def _calls_losses(f: Callable[[list[Value], int], object]) -> bool:
    """The graph cannot tell, since a learner's own logsumexp(scores) - scores[label] is the same as the library's."""
    modules, earlier = set(), sys.getprofile()
    sys.setprofile(lambda frame, event, argument: modules.add(frame.f_globals.get("__name__")))
    try:
        f([Value(score) for score in _SCORES], 0)
    finally:
        sys.setprofile(earlier)
    return losses.__name__ in modules


def _loss_hint(found: float, chance: float) -> str:
    if math.isclose(found, math.log(chance)):
        return "The log of a chance is negative, and a loss should fall as the chance rises. A sign is missing."
    if any(math.isclose(found, slip) for slip in (chance, -chance, 1 - chance)):
        return "You have the right chance. Now take minus its log."
    if any(math.isclose(found, -math.log(other)) for other in _CHANCES):
        return "That is the loss of another class. Pick the chance at position label."
    return "Turn the scores into chances, pick the one at position label, and take minus its natural log."


def own_step(step: Callable[[SGD, Value], object]) -> str:
    w = Value(3.0)
    optimizer = SGD([w], lr=0.25)
    step(optimizer, w * w)
    first, left_over = w.data, w.grad
    step(optimizer, w * w)
    what = f"On the loss w * w, at rate 0.25, two steps take w from 3 to {show(first)} and then to {show(w.data)}."
    if alike([first, w.data], [1.5, 0.75]):
        return right(f"{what} PyTorch has the same three lines.")
    what += " It should go to 1.5 and then to 0.75."
    if first == 3 and left_over:
        return wrong(what, "The gradient is found, but no step follows it. Call step(), brackets too, after that.")
    if first == 3:
        return wrong(what, "A step needs a gradient. Call backward() before step(), and clear nothing between them.")
    if first == 1.5:
        return wrong(what, "The first step is right. Call zero_grad(), brackets too, so that the second starts afresh.")
    return wrong(what, "Each call should clear the gradients, find them once, and take one step.")


CHECKS: dict[str, Callable[..., str]] = {"5b.1": score_gradients, "5b.2": own_cross_entropy, "5b.3": own_step}
