"""The exercises of notebooks 4 and 5."""

import copy
import warnings
from collections.abc import Callable

from .._core.checks import as_items
from ..data import datasets
from ..data.scalers import Scaler
from ..nn import Module
from ..training.convergence import ConvergenceWarning
from ..training.fit import fit
from ..training.history import History
from ..tutor.notation import counted, show
from .verdicts import alike, hint_for, listed, number, numbers, right, wrong

_SKY, _XOR = datasets.logic_gate("xor")
_CAR = [5, 60_000, 1]
_MOST_TO_RETRAIN = 250  # parameters; a copy of a larger network would keep the learner waiting


def xor_by_hand(weights: object) -> str:
    first, second = numbers(weights, 2)
    outputs = [first * (a + b) + second * max(0, a + b - 1) for a, b in _SKY]
    if alike(outputs, _XOR):
        return right("The first unit counts the inputs that are on, and the second takes that back when both are.")
    what = f"For (1, 1), (1, 0), (0, 1) and (0, 0) it gives {listed(outputs)}."
    if first != 1:
        return wrong(what, "On (1, 0) only the first unit is on, and it gives 1. So what must its weight be?")
    return wrong(what, "The first weight is right. On (1, 1) the units give 2 and 1, and the output must be 0.")


def count_parameters(answer: object) -> str:
    if (parameters := number(answer)) == 43:
        return right("Five neurons have 4 weights and a bias, and three have 5 weights and a bias.")
    slips = {
        8: "There are 8 neurons, and each has several parameters.",
        25: "Layer 1 has 25. There is a second layer.",
        35: "There are 35 weights. Each neuron has one parameter more.",
        37: "Each neuron has a bias, not each layer.",
        47: "The 4 inputs are not neurons, so they have no biases.",
    }
    hint = hint_for(parameters, slips, "Count layer by layer. A neuron has a weight for each input, and a bias.")
    return wrong(f"That is {'too few' if parameters < 43 else 'too many'}: {show(parameters)}.", hint)


def spirals(model: Module, history: History) -> str:
    if not history.loss:
        return wrong("This run has no epochs.", "Keep my_run as what fit gives back, and train for some epochs.")
    size, hits = len(model.parameters()), _spiral_hits(model)
    if history.loss[-1] < 0.05 and hits > 190:
        return right(f"It gets {hits} of 200 right, with {size} parameters.")
    what = f"With {size} parameters the loss ends at {show(history.loss[-1])}, and it gets {hits} of 200 right."
    return wrong(what, _spiral_hint(model, history.loss, hits))


def _has_one_output(model: Module) -> bool:
    return not isinstance(model([0.0, 0.0]), list)


def _spiral_hits(model: Module) -> int:
    X, y = datasets.spirals()
    if not _has_one_output(model):
        return sum(a == b for a, b in zip(model.classify(X), y))
    # One output parts the classes at 0.5 if it was trained towards 0 and 1, and at 0 if it is a raw score.
    outputs = model.predict(X)
    return max(sum((output > cut) == label for output, label in zip(outputs, y)) for cut in (0.5, 0.0))


def _spiral_hint(model: Module, curve: list[float], hits: int) -> str:
    if curve[-1] < 0.05 and hits > 160:  # a miss has a squared error of 0.25 or more, so that loss allows under 40
        return "The loss is low enough, but it must also get more than 190 right. Train it for more epochs."
    if curve[-1] < 0.05:
        return 'That low loss does not measure its mistakes on the spirals. Keep the data, and loss="cross_entropy".'
    if _is_linear(model):
        return "It can draw only one straight line, however long it trains. It needs hidden units with a bend, as tanh."
    if max(curve) > 3 * curve[0] or curve[-1] > curve[0]:
        return f"The loss began at {show(curve[0])} and leapt to {show(max(curve))}. Try a smaller lr, such as 0.03."
    if len(model.parameters()) > _MOST_TO_RETRAIN:
        return "Fewer parameters can do it. Try two hidden layers of a dozen tanh units, with more epochs at lr=0.03."
    if (later := _loss_after_more_training(model)) < 0.05:
        return "This network can do it: a copy got there in 500 more epochs at lr=0.03. So change the training."
    return (
        f"A copy that had 500 more epochs at lr=0.03 got no lower than {show(later)}. So change the network too: "
        "try wider hidden layers, or two of them, with tanh there and no activation on the outputs."
    )


def _is_linear(model: Module) -> bool:
    """Whether it slopes, and half way between two points always gives half way between their scores."""
    for a, b in ([-0.9, -0.7], [0.8, 0.6]), ([-0.6, 0.9], [0.7, -0.4]), ([0.1, 0.0], [9.0, 7.0]):
        first, last, middle = map(as_items, model.predict([a, b, [(p + q) / 2 for p, q in zip(a, b)]]))
        if first == last or not alike(middle, [(p + q) / 2 for p, q in zip(first, last)], within=1e-9):
            return False
    return True


def _loss_after_more_training(model: Module) -> float:
    """Whether the network or its training falls short can be told only by training it, so a copy is trained."""
    twin, (X, y) = copy.deepcopy(model), datasets.spirals()
    loss = "mse" if _has_one_output(model) else "cross_entropy"
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return min(fit(twin, X, y, loss=loss, lr=0.03, epochs=500, progress=False).loss)


def car_price(answer: object, model: Module, inputs: Scaler, prices: Scaler) -> str:
    (price,) = numbers(answer, 1)
    cheapest, dearest = prices.inverse_transform([0, 1])
    if not any(inputs.transform([_CAR])[0]) or dearest - cheapest < 1000:
        what = "A scaler has been fitted again, so it has forgotten the training rows."
        return wrong(what, "Run the cell that made the scalers again. After that, use transform, never fit_transform.")
    rows = inputs.transform([_CAR, [5, 60_000, -1], [5, 60_000, 0], [5, 60, 1]])
    (raw,), (scaled, *others) = model.predict([_CAR]), model.predict(rows)
    worth, unscaled, diesel, no_fuel, nearly_new = prices.inverse_transform([scaled, raw, *others])
    if abs(price - worth) < 1:
        return right("New rows go through the same scaler as the training rows, and the answer goes back.")
    slips = {
        raw: "That is what the model gives for the raw row. What was done to the rows and prices that it learned from?",
        scaled: "The inputs are right now, but that price is still on the model's own scale of 0 to 1.",
        unscaled: "The price is scaled back, but the model has never seen a number like 60,000.",
        diesel: "That is the price of a diesel. Petrol is 1.",
        no_fuel: "That is the price with 0 for the fuel. Petrol is 1.",
        nearly_new: "That is the price after 60 km, not 60,000.",
    }
    otherwise = f"The row {_CAR} goes through inputs.transform, and the prediction through prices.inverse_transform."
    return wrong(f"You say that it is worth {price:,.2f}.", hint_for(price, slips, otherwise))


def stop_early(history: History) -> str:
    if not (curve := history.val_loss):
        return wrong("This run has no held-out loss.", "Keep validation=held_out.")
    best, ran = curve.index(min(curve)) + 1, len(curve)
    what = f"It ran {counted(ran, 'epoch')}. The best was number {best}, "
    what += f"and it kept the weights of number {history.best_epoch}."
    if history.best_epoch != best:
        return wrong(what, "It must go back to the best epoch. help(fit) has an option that does, and also stops it.")
    if ran - best == 20:
        return right(what)
    if ran - best > 20:
        return wrong(what, f"It went back, but it waited {ran - best} epochs, and should give up after 20.")
    if ran >= 300:
        return wrong(what, "The held-out loss was still falling near the end. Keep the model, few and held_out.")
    return wrong(what, "It ended before 20 epochs had passed with no gain. Keep epochs=300, and let it wait for 20.")


CHECKS: dict[str, Callable[..., str]] = {
    "4.1": xor_by_hand, "4.2": count_parameters, "4.3": spirals,
    "5.1": car_price, "5.2": stop_early,
}  # fmt: skip
