"""The exercises of notebooks 4 and 5."""

import math
from collections.abc import Callable, Iterable

from ..data import datasets
from ..data.scalers import Scaler
from ..nn import Module
from ..training.history import History
from ..tutor.notation import show
from .verdicts import NotStarted, hint_for, number, right, wrong

_SKY, _XOR = datasets.logic_gate("xor")


def xor_by_hand(weights: Iterable[object]) -> str:
    first, second = map(number, weights)
    outputs = [first * (a + b) + second * max(0, a + b - 1) for a, b in _SKY]
    if outputs == _XOR:
        return right("The first unit counts the inputs that are on, and the second takes that back when both are.")
    what = f"For (1, 1), (1, 0), (0, 1) and (0, 0) it gives {', '.join(map(show, outputs))}."
    if first != 1:
        return wrong(what, "On (1, 0) only the first unit is on, and it gives 1. So what must its weight be?")
    return wrong(what, "The first weight is right. On (1, 1) the units give 2 and 1, and the output must be 0.")


def count_parameters(answer: object) -> str:
    if (parameters := number(answer)) == 43:
        return right("Five neurons have 4 weights and a bias, and three have 5 weights and a bias.")
    slips = {35: "Those are the weights. Each neuron has one more.", 37: "Each neuron has a bias, not each layer."}
    hint = hint_for(parameters, slips, "Count layer by layer. A neuron has a weight for each input, and a bias.")
    return wrong(f"That is {'too few' if parameters < 43 else 'too many'}: {show(parameters)}.", hint)


def spirals(model: Module, history: History) -> str:
    X, y = datasets.spirals()
    size, hits = len(model.parameters()), sum(a == b for a, b in zip(model.classify(X), y))
    if history.loss[-1] < 0.05 and hits > 190:
        return right(f"It gets {hits} of 200 right, with {size} parameters.")
    if (size, len(history.loss)) == (12, 100) and math.isclose(history.loss[0], history.loss[1], rel_tol=0.03):
        raise NotStarted
    what = f"With {size} parameters the loss ends at {show(history.loss[-1])}, and it gets {hits} of 200 right."
    if size < 30:
        return wrong(what, "Each hidden unit draws one line, and it takes many lines to follow a spiral.")
    return wrong(what, "The network is large enough, but needs more steps or larger ones: epochs, batch_size or lr.")


def car_price(answer: object, model: Module, inputs: Scaler, prices: Scaler) -> str:
    price, car = number(answer[0] if isinstance(answer, list) else answer), [[5, 60_000, 1]]
    (raw,), (scaled,) = model.predict(car), model.predict(inputs.transform(car))
    worth, unscaled = prices.inverse_transform([scaled, raw])
    if price == raw:
        raise NotStarted
    if abs(price - worth) < 1:
        return right("New rows go through the same scaler as the training rows, and the answer goes back.")
    slips = {
        scaled: "The inputs are right now, but that price is still on the model's own scale of 0 to 1.",
        unscaled: "The price is scaled back, but the model has never seen a number like 60,000.",
    }
    return wrong(f"You say that it is worth {price:,.2f}.", hint_for(price, slips, "Both scalers have a part in this."))


def stop_early(history: History) -> str:
    curve = history.val_loss
    if not curve:
        return wrong("This run has no held-out loss.", "Keep validation=held_out.")
    best = curve.index(min(curve)) + 1
    if len(curve) == history.best_epoch == 300:
        raise NotStarted
    what = f"It ran {len(curve)} epochs. The best was number {best}, and it kept the weights of {history.best_epoch}."
    if history.best_epoch != best or best == len(curve):
        return wrong(what, "Do not choose the number of epochs yourself. help(fit) has an option that watches for you.")
    return right(what) if len(curve) - best == 20 else wrong(what, "It should give up after 20 epochs with no gain.")


CHECKS: dict[str, Callable[..., str]] = {
    "4.1": xor_by_hand, "4.2": count_parameters, "4.3": spirals,
    "5.1": car_price, "5.2": stop_early,
}  # fmt: skip
