"""`fit`: the whole training loop in one call."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from .._core import hooks
from .._core.checks import check_choice, check_int, random_source
from ..compiler.trace import warn
from ..nn import DataSpec, Module
from . import losses
from .choosing import Job, fastest
from .clip_grad_norm import checked_max_norm
from .eager import Batches, Trainer
from .examples import Data, Example, read_data, read_validation
from .history import History
from .losses import LossFunction
from .metrics import Metric, chosen_metrics, score
from .optim import Adam
from .progress import progress_bar
from .stopping import Patience, divergence, has_blown_up, why_stuck

SLOW_SECONDS = 5.0  # a run that has been on the engine for so long says what would compile it
_ROWS_AT_ONCE = 800  # enough to spread the cost of a call, few enough for Ctrl-C and the progress bar
Callback = Callable[[int, History], object]


class Onlooker:
    """A callback that only reads the weights, and only now and then, so training goes just as it would without it."""

    def __init__(self, callback: Callback | None) -> None:
        self.callback = callback  # an ordinary one, to be called as well

    def start(self, data: Data, epochs: int) -> set[int]:
        """Give the epochs after which to be called. It is also called after the last."""
        raise NotImplementedError

    def look(self, epoch: int) -> None:
        raise NotImplementedError


def fit(
    model: Any,
    X: Any,
    y: Any,
    *,
    loss: str | LossFunction = "mse",
    optimizer: Any = None,
    lr: float | None = None,
    epochs: int = 100,
    batch_size: int | None = None,
    shuffle: bool = True,
    seed: Any = None,
    validation: tuple[Any, Any] | None = None,
    metrics: Any = None,
    patience: int | None = None,
    clip: float | None = None,
    callback: Callback | Onlooker | None = None,
    progress: bool = True,
    jit: bool | None = None,
) -> History:
    """Train `model` to minimise the mean over rows of `loss(model(row), target)`.

    `loss` is a name from `losses` or a function. The defaults are Adam at `lr=0.01` and the full batch. `clip` bounds
    the joint norm of the gradients.

    After each epoch, `validation`, a pair `(X, y)`, is scored, and so are the `metrics`: "accuracy", "mae" or functions
    of `(predictions, y)`. `patience` stops after so many epochs with no better validation loss, and puts the best
    weights back. `callback(epoch, history)`, with epochs counted from 1, stops the training by returning True.

    Built-in models, losses and optimizers are compiled, and the rest runs on the engine. `jit=True`
    compiles your own too, where `jit` could; `jit=False` compiles nothing.

    >>> from micrograd_plus import Neuron
    >>> line = Neuron(1, nonlin=False, rng=0)
    >>> history = fit(line, [0, 1, 2], [1, 3, 5], lr=0.1, epochs=300)
    >>> round(line.w[0].data, 2), round(line.b.data, 2)
    (2.0, 1.0)
    """
    onlooker, callback = (callback, callback.callback) if isinstance(callback, Onlooker) else (None, callback)
    row_loss = loss if callable(loss) else check_choice(losses.BY_NAME, loss, "loss")
    stepper = _checked_optimizer(checked_model(model), optimizer, lr, is_scheduled=callback is not None)
    eager = Trainer(model, row_loss, stepper, None if clip is None else checked_max_norm(clip, "clip"))
    data = read_data(model, row_loss, X, y, eager.trained())
    eager.inputs, rows = data.inputs, len(data.examples)
    held_out = None if validation is None else read_validation(model, row_loss, validation, data)
    size = rows if batch_size is None else min(rows, check_int(batch_size, "batch_size"))
    rng = random_source(seed) if shuffle and size < rows else None
    epochs = check_int(epochs, "epochs", 0)
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function of (epoch, history), not {callback!r:.60}.")
    if patience is not None and held_out is None:
        raise ValueError("patience watches the validation loss, so it needs validation=(X, y).")

    run = _Run(eager, data, held_out, callback, chosen_metrics(metrics, model, [data, held_out or data]))
    if patience is not None:
        run.patience = Patience(check_int(patience, "patience"), eager.trained())
    if epochs:
        run.refuse_if_stuck()
        job = Job(data.examples[0], size, rows, epochs, watched=callback is not None, resumable=optimizer is not None)
        run.trainer, run.why_slow = fastest(eager, job, jit)
    if isinstance(model, Module):
        threshold, *classes = data.decision or (None,)
        model.data_spec = DataSpec(model.data_spec.columns or data.columns, tuple(classes), threshold)
    if onlooker:
        run.onlooker, run.looks = onlooker, sorted(onlooker.start(data, epochs), reverse=True)
    # Where nothing is due between epochs, short ones are done several at a time. Not so if the model may share the
    # random numbers of the shuffling, as then the order of the draws matters.
    one_by_one = callback or held_out or metrics or (rng and not isinstance(seed, int))
    most_at_once = 1 if one_by_one else 1 + _ROWS_AT_ONCE // rows
    with suppress(KeyboardInterrupt):
        return run.train(_batches(data.examples, size, rng), epochs, most_at_once, progress)
    raise _interruption(model, run.history)  # out here, its traceback does not lead through the library


@dataclass
class _Run:
    """One call of `fit`, under way."""

    eager: Trainer
    data: Data
    held_out: Data | None
    callback: Callback | None
    metrics: dict[str, Metric]
    patience: Patience | None = None
    why_slow: str = ""
    onlooker: Onlooker | None = None
    looks: list[int] = field(default_factory=list)  # the epochs after which it wants to look, the next one last
    history: History = field(default_factory=History)

    def __post_init__(self) -> None:
        self.trainer = self.eager
        self._next_stuck_check = 2  # the epoch from which a loss that stands still is looked into

    def train(self, epochs_batches: Iterator[Batches], epochs: int, most_at_once: int, progress: bool) -> History:
        history, start = self.history, time.monotonic()
        history.compiled = self.trainer is not self.eager
        with progress_bar(epochs, progress) as show:
            try:
                while (done := len(history.loss)) < epochs:
                    at_once = min(most_at_once, max(1, done // 2))  # few at first, where training tends to blow up
                    until = min(self._look(done, epochs), done + at_once)
                    self._epochs(list(islice(epochs_batches, until - done)))
                    if show:
                        show(history.loss)
                    if self.why_slow and time.monotonic() - start > SLOW_SECONDS:
                        reason, self.why_slow = self.why_slow, ""
                        warn("fit", Exception(reason))
                    if self._should_stop():
                        break
            finally:
                self._finish()
        return history

    def _look(self, done: int, epochs: int) -> int:
        """Let the onlooker look if that is due, and give the epoch at which to pause next."""
        while self.onlooker and self.looks and self.looks[-1] <= done:
            self.trainer.write_back()
            self.onlooker.look(done)
            self.looks.pop()
        return min(self.looks[-1], epochs) if self.looks else epochs

    def refuse_if_stuck(self) -> None:
        if reason := why_stuck(self.eager, self.data.examples):
            since = f" since epoch {len(self.history.loss) - 1}" if self.history.loss else ""
            problem: Any = ValueError(f"Training cannot move this model{since}: {reason}.")
            problem.history = self.history
            raise problem

    def _epochs(self, epochs_batches: list[Batches]) -> None:
        curve, examples, optimizer = self.history.loss, self.data.examples, self.eager.optimizer
        try:
            self.trainer.epochs(epochs_batches, curve, len(examples))
            if self.metrics:
                self._measure(self.data, "")
            if self.held_out:
                self.history.val_loss.append(self._measure(self.held_out, "val_"))
        except (FloatingPointError, OverflowError) as error:
            if hooks.raised(error):
                raise
            raise divergence(self.history, examples, optimizer, is_finite=False) from error
        if has_blown_up(curve):
            raise divergence(self.history, examples, optimizer, is_finite=True)
        is_due = len(curve) >= self._next_stuck_check and not self.callback
        if is_due and math.isclose(curve[-1], curve[-2], rel_tol=1e-14):
            self._next_stuck_check = 4 * len(curve)
            self.trainer.write_back()
            self.refuse_if_stuck()

    def _measure(self, data: Data, prefix: str) -> float:
        """Note the metrics, and give the mean loss."""
        results = self.trainer.evaluate(data.examples, with_outputs=bool(self.metrics))
        predictions = [result[1] if len(result) == 2 else result[1:] for result in results] if self.metrics else []
        if self.metrics:
            self.trainer.write_back()  # the user's metric may look at the model
        for name, metric in self.metrics.items():
            self.history.metrics.setdefault(prefix + name, []).append(score(metric, predictions, list(data.targets)))
        return sum([result[0] for result in results]) / len(results)

    def _should_stop(self) -> bool:
        has_run_out = self.patience is not None and self.patience.has_run_out(self.history.val_loss, self.trainer)
        if self.callback is None:
            return has_run_out
        self.trainer.write_back()
        paused, self.trainer = self.trainer, self.eager  # the model is the user's now, so never write over it
        stop = self.callback(len(self.history.loss), self.history)
        self.trainer = paused.resume()
        is_bool = isinstance(stop, bool) or getattr(stop, "dtype", None) == "bool"  # NumPy has its own
        return has_run_out or (is_bool and bool(stop))  # not whatever log.write() happens to give

    def _finish(self) -> None:
        self.trainer.write_back()
        if self.onlooker:
            self.onlooker.look(len(self.history.loss))
        self.eager.zero_grad()  # or the last batch's gradients would leak into the user's next backward()
        self.history.best_epoch = len(self.history.loss) or None
        if self.patience and self.patience.best_epoch:
            self.patience.put_back()
            self.history.best_epoch = self.patience.best_epoch


def checked_model(model: Any) -> Any:
    if isinstance(model, type) or not (callable(model) and hasattr(model, "parameters")):
        raise TypeError(f"fit needs a model such as MLP(2, [4, 1]), with parameters(), but got {model!r:.60}.")
    return model


def _checked_optimizer(model: Any, optimizer: Any, lr: float | None, is_scheduled: bool) -> Any:
    if optimizer is None:
        optimizer = Adam(model.parameters(), lr=0.01 if lr is None else lr)
    elif lr is not None:
        raise ValueError("lr is for the default optimizer. With your own, give it the rate: SGD(params, lr=0.1).")
    if isinstance(optimizer, type) or not (hasattr(optimizer, "step") and hasattr(optimizer, "zero_grad")):
        raise TypeError(f"optimizer must be one such as SGD(model.parameters(), lr=0.1), not {optimizer!r:.60}.")
    if hasattr(optimizer, "params") and set(optimizer.params).isdisjoint(model.parameters()):
        raise ValueError("The optimizer holds none of this model's parameters. Make a new one for each new model.")
    if getattr(optimizer, "lr", None) == 0 and not is_scheduled:
        raise ValueError("Training cannot move this model: the learning rate is 0. Try 0.01.")
    return optimizer


def _batches(examples: list[Example], size: int, rng: Any) -> Iterator[Batches]:
    """For each epoch, its batches."""
    order, batches = list(examples), Batches()
    while True:
        if rng:
            rng.shuffle(order)
        if rng or not batches:
            batches = [order[i : i + size] for i in range(0, len(order), size)]
        yield batches


def _interruption(model: Any, history: History) -> KeyboardInterrupt:
    with suppress(AttributeError):
        model.interrupted_history = history
    return KeyboardInterrupt(
        f"fit stopped after {len(history.loss)} epochs. The model keeps what it has learned, "
        "and the curve so far is in model.interrupted_history."
    )
