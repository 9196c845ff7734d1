"""When training should stop early: it blows up, it cannot move the model, or it has stopped getting better."""

import math
import random
from collections.abc import Sequence
from itertools import pairwise

from .. import ops
from ..engine import Value
from ..graph import ancestors, trial_gradients
from ..nn.activations import BY_OP
from ..nn.buffers import Buffers
from ..nn.modes import evaluating
from .eager import Trainer
from .examples import Example
from .history import History

# A loss has blown up once it has risen for so many epochs in a row, to so many times where it began (or 1).
_BLOWN_UP = ((3, 1e8), (20, 100.0))


class DivergenceError(FloatingPointError):
    """Training has blown up. The parameters are still finite, and `history` has the epochs so far.

    >>> from micrograd_plus import SGD, Neuron, fit
    >>> line = Neuron(1, nonlin=False)
    >>> try:
    ...     fit(line, [10, 20], [1, 2], optimizer=SGD(line.parameters(), lr=1))
    ... except DivergenceError as error:
    ...     print(len(error.history.loss))
    4
    """

    history: History


class StuckError(ValueError):
    """No row can move the model, although some are wrong. `history` has the epochs so far."""

    history: History


def has_blown_up(losses: list[float]) -> bool:
    for epochs, factor in _BLOWN_UP:
        is_huge = len(losses) > epochs and losses[-1] > factor * max(1.0, abs(losses[0]))
        if is_huge and all(before < after for before, after in pairwise(losses[-epochs - 1 :])):
            return True
    return False


def has_stalled(losses: list[float]) -> bool:
    return math.isclose(losses[-1], losses[-2], rel_tol=1e-14)


def divergence(history: History, examples: Sequence[Example], optimizer: object, is_finite: bool) -> DivergenceError:
    epoch = len(history.loss) if is_finite else len(history.loss) + 1
    largest = max(abs(x) for example in examples for x in example)
    if largest > 100:
        cause = f"data as large as {largest:.3g}: scale it with StandardScaler, or lower the learning rate"
    elif epoch > 1:
        rate = getattr(optimizer, "lr", None)
        cause = f"too high a learning rate: try {f'{rate / 10:.3g}' if rate else 'a tenth of it'}"
    else:
        cause = "too high a learning rate, or an op at the edge of its range, such as sqrt at 0"
    sign = "the loss or a gradient is no longer finite"
    if is_finite:
        sign = f"the loss keeps rising, from {history.loss[0]:.3g} to {history.loss[-1]:.3g}"
    problem = DivergenceError(
        f"Training diverged in epoch {epoch}: {sign}. The likely cause is {cause}. "
        "The model keeps its last finite parameters, which are of no use, so start again with a new one."
    )
    problem.history = history
    return problem


def refuse_if_stuck(trainer: Trainer, examples: Sequence[Example], history: History) -> None:
    if reason := _why_stuck(trainer, examples):
        since = f" since epoch {len(history.loss) - 1}" if history.loss else ""
        problem = StuckError(f"Training cannot move this model{since}: {reason}.")
        problem.history = history
        raise problem


def _why_stuck(trainer: Trainer, examples: Sequence[Example]) -> str:
    """Why no row can move the model although some are wrong, or "". The first row nearly always settles it."""
    dice, trained = random.getstate(), set(trainer.trained())
    wrong, is_joined = None, False
    try:
        for example in examples:
            with evaluating():
                loss = trainer.row_loss(example)
            nodes = ancestors([loss])
            gradients = trial_gradients(loss, nodes)
            if not math.isfinite(loss.data) or any(gradients[node] != 0.0 for node in trained.intersection(nodes)):
                return ""
            is_joined = is_joined or not trained.isdisjoint(nodes)
            if loss.data > 1e-6 or (loss.data < -1e-6 and not is_joined):  # a loss below 0 may be at its best
                wrong = gradients
    except ArithmeticError:  # training will meet that too, and say more
        return ""
    finally:
        random.setstate(dice)
    if wrong is None:
        return ""
    if not is_joined:
        return "the loss reaches no parameter. Work with the Values themselves: .data and Value(...) cut the graph"
    return f"every gradient is 0 on every row{_flat_op(wrong)}"


def _flat_op(gradients: dict[Value, float]) -> str:
    rules = {node.rule for node, gradient in gradients.items() if gradient and not any(s for _, s in node.edges())}
    if ops.RELU in rules:
        return ', as a ReLU is off for all of them. Use "leaky_relu", and no ReLU on the output'
    if flat := [activation.name for op, activation in BY_OP.items() if activation.saturates and op in rules]:
        return f", as a {flat[0]} is far out where it is flat. Scale the data with StandardScaler"
    return ". Call diagnose(loss, model) on the loss of some rows to see why"


class Patience:
    """Remembers the model as it was in the epoch with the lowest validation loss."""

    def __init__(self, epochs: int, may_have_buffers: bool) -> None:
        self._epochs, self._may_have_buffers = epochs, may_have_buffers
        self._lowest, self.best_epoch = math.inf, 0
        self._numbers: list[tuple[Value, float]] = []
        self._buffers: Buffers | None = None

    def has_run_out(self, val_losses: list[float], trainer: Trainer) -> bool:
        if val_losses[-1] < self._lowest:
            trainer.write_back()
            self._lowest, self.best_epoch = val_losses[-1], len(val_losses)
            self._numbers = trainer.numbers()
            self._buffers = Buffers(trainer.model) if self._may_have_buffers else None
        return len(val_losses) - self.best_epoch >= self._epochs

    def put_back(self) -> None:
        for weight, number in self._numbers:
            weight.data = number
        if self._buffers:
            self._buffers.put_back()
