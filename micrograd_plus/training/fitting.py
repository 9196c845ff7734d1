"""`fit`: the whole training loop in one call."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice, repeat
from typing import Any

from ..support import hooks
from ..support.checks import choose, count, random_source
from . import losses
from .compiled import fastest
from .examples import Example, Loss, read_examples
from .optimizers import Adam
from .progress import progress_bar
from .trainers import Plan, Trainer


@dataclass(repr=False)
class History:
    """The mean loss of each epoch: `loss` as each batch was met, `val_loss` after the epoch.

    >>> History(loss=[0.5, 0.25])
    History(2 epochs, loss 0.5 -> 0.25)
    """

    loss: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)

    def __repr__(self) -> str:
        curves = [f", {name} {curve[0]:.4g} -> {curve[-1]:.4g}" for name, curve in vars(self).items() if curve]
        return f"History({len(self.loss)} epochs{''.join(curves)})"


class DivergenceError(FloatingPointError):
    """Training ran into inf or nan. The parameters are still finite, and `history` has the epochs so far.

    >>> from micrograd_plus import SGD, Neuron
    >>> line = Neuron(1, nonlin=False)
    >>> try:
    ...     fit(line, [10, 20], [1, 2], optimizer=SGD(line.parameters(), lr=1))
    ... except DivergenceError as error:
    ...     error.history.loss[-1] > 1e100
    True
    """

    history: History


def fit(
    model: Any,
    X: Any,
    y: Any,
    *,
    loss: str | Loss = "mse",
    optimizer: Any = None,
    epochs: int = 100,
    batch_size: int | None = None,
    shuffle: bool = True,
    seed: Any = None,
    validation: tuple[Any, Any] | None = None,
    callback: Callable[[int, History], object] | None = None,
    progress: bool = True,
    jit: bool | None = None,
) -> History:
    """Train `model` to minimise the mean over rows of `loss(model(row), target)`.

    `loss` is a name from `losses` or a function. The defaults are Adam at 0.01 and the full batch.
    `validation` is a pair `(X, y)` that is scored after each epoch. `callback(epoch, history)` runs
    after each epoch, counted from 1, and stops the training by returning True.

    Built-in models, losses and optimizers are compiled, and the rest runs on the engine. `jit=True`
    compiles your own too, where `jit` could; `jit=False` compiles nothing.

    >>> from micrograd_plus import Neuron
    >>> line = Neuron(1, nonlin=False, rng=0)
    >>> history = fit(line, [0, 1, 2], [1, 3, 5], epochs=1500)
    >>> round(line.w[0].data, 2), round(line.b.data, 2)
    (2.0, 1.0)
    """
    row_loss = loss if callable(loss) else choose(losses.BY_NAME, loss, "loss")
    optimizer = _checked_optimizer(model, optimizer)
    examples, inputs = read_examples(model, row_loss, X, y)
    held_out = [] if validation is None else _read_validation(model, row_loss, validation, examples[0], inputs)
    size = len(examples) if batch_size is None else min(len(examples), count(batch_size, "batch_size"))
    plans = _plans(examples, size, random_source(seed) if shuffle and size < len(examples) else None)
    epochs = count(epochs, "epochs", 0)
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function of (epoch, history), not {callback!r:.60}.")

    eager = Trainer(model, row_loss, optimizer, inputs)
    trainer = fastest(eager, examples[0], size, epochs * len(examples), jit, watched=bool(callback))
    run = _Run(eager, trainer, examples, held_out)
    # Where nothing is due between epochs, short ones are done several at a time.
    stride = 1 if callback or held_out else max(1, 400 // len(examples))
    with progress_bar(epochs, progress) as show:
        try:
            for done in range(0, epochs, stride):
                run.train(list(islice(plans, min(stride, epochs - done))))
                if show:
                    show(run.history.loss)
                if callback and run.asked_to_stop(callback):
                    break
        finally:
            run.trainer.hand_back()
            eager.zero_grad()  # or the last batch's gradients would leak into the user's next backward()
    return run.history


@dataclass
class _Run:
    """One call of `fit`, under way."""

    eager: Trainer
    trainer: Trainer
    examples: list[Example]
    held_out: list[Example]
    history: History = field(default_factory=History)

    def train(self, plans: list[Plan]) -> None:
        try:
            self.trainer.epochs(plans, self.history.loss, len(self.examples))
            if self.held_out:
                self.history.val_loss.append(self.trainer.evaluate(self.held_out) / len(self.held_out))
        except (FloatingPointError, OverflowError) as error:
            if hooks.raised(error):
                raise
            raise _divergence(self.history, self.examples, self.eager.optimizer) from error

    def asked_to_stop(self, callback: Callable[[int, History], object]) -> bool:
        self.trainer.hand_back()
        paused, self.trainer = self.trainer, self.eager  # the model is the user's now, so never write over it
        stop = callback(len(self.history.loss), self.history)
        self.trainer = paused.resume()
        is_bool = isinstance(stop, bool) or getattr(stop, "dtype", None) == "bool"  # NumPy has its own
        return is_bool and bool(stop)  # not whatever log.write() happens to give


def _checked_optimizer(model: Any, optimizer: Any) -> Any:
    if isinstance(model, type) or not (callable(model) and hasattr(model, "parameters")):
        raise TypeError(f"fit needs a model such as MLP(2, [4, 1]), with parameters(), but got {model!r:.60}.")
    if optimizer is None:
        return Adam(model.parameters(), lr=0.01)
    if isinstance(optimizer, type) or not (hasattr(optimizer, "step") and hasattr(optimizer, "zero_grad")):
        raise TypeError(f"optimizer must be one such as SGD(model.parameters(), lr=0.1), not {optimizer!r:.60}.")
    if hasattr(optimizer, "params") and set(optimizer.params).isdisjoint(model.parameters()):
        raise ValueError("The optimizer holds none of this model's parameters. Make a new one for each new model.")
    return optimizer


def _read_validation(model: Any, loss: Loss, validation: Any, first: Example, inputs: int) -> list[Example]:
    if not isinstance(validation, (tuple, list)) or len(validation) != 2:
        raise TypeError(f"validation must be a pair (X, y), but it is {validation!r:.60}.")
    examples, found = read_examples(model, loss, validation[0], validation[1], "validation ")
    if (found, len(examples[0])) != (inputs, len(first)):
        raise ValueError(
            f"validation has rows of {found} inputs and {len(examples[0]) - found} targets, "
            f"but X and y have {inputs} and {len(first) - inputs}."
        )
    return examples


def _plans(examples: list[Example], size: int, rng: Any) -> Iterator[Plan]:
    """For each epoch, its batches."""
    order = list(examples)

    def plan() -> Plan:
        if rng:
            rng.shuffle(order)
        return [order[i : i + size] for i in range(0, len(order), size)]

    return iter(plan, None) if rng else repeat(plan())


def _divergence(history: History, examples: list[Example], optimizer: Any) -> DivergenceError:
    epoch = len(history.loss) + 1
    largest = max(abs(x) for example in examples for x in example)
    if largest > 100:
        cause = f"data as large as {largest:.3g}: scale it with StandardScaler, or lower the learning rate"
    elif epoch > 1:
        cause = f"too high a learning rate: try {getattr(optimizer, 'lr', 0.1) / 10:.3g}"
    else:
        cause = "too high a learning rate, or an op at the edge of its range, such as sqrt at 0"
    problem = DivergenceError(
        f"Training diverged in epoch {epoch}: the loss or a gradient is no longer finite. The likely cause is {cause}. "
        "The model keeps its last finite parameters."
    )
    problem.history = history
    return problem
