"""`fit`: the training loop that you would write by hand, with checks around it.

for epoch in range(epochs):                  # Run.epochs, below
    for batch in shuffled_batches(X, y):     # _schedule, below
        optimizer.zero_grad()                # these three are Trainer.train, in eager.py
        loss(batch).backward()
        optimizer.step()
    val_loss.append(loss(validation))        # Run._score, below
"""

import time
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import batched, islice
from random import Random

from .._core import hooks
from .._core.checks import Seed, random_source
from .._core.foreign import refuse_foreign
from ..compiler.trace import warn
from ..nn import Module
from ..nn.module import Model
from .choosing import fastest, own_code
from .config import Callback, Config, check_model
from .convergence import ConvergenceWarning, Review
from .data_specs import leave_spec
from .eager import Batches, Stepper, Trainer
from .examples import Data, Example, read_data, read_validation
from .history import History
from .losses import LossFunction
from .metrics import chosen_metrics
from .progress import progress_bar
from .seeding import seeded
from .stopping import Patience, divergence, has_blown_up, has_stalled, refuse_if_stuck
from .untrained import WeightCheck, refuse_weights_in

SLOW_SECONDS = 5.0  # a run that has been on the engine for so long says what would compile it
_ROWS_AT_ONCE = 800  # enough to spread the cost of a call, few enough for Ctrl-C and the progress bar


def fit(
    model: Model,
    X: object,
    y: object,
    *,
    loss: str | LossFunction = "mse",
    optimizer: Stepper | None = None,
    lr: float | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    shuffle: bool = True,
    seed: Seed = None,
    validation: tuple[object, object] | None = None,
    metrics: object = None,
    patience: int | None = None,
    clip: float | None = None,
    callback: Callback | None = None,
    progress: bool = True,
    jit: bool | None = None,
) -> History:
    """Train `model` to minimise the mean over rows of `loss(model(row), target)`.

    Args:
        model: A `Module`, or anything else that can be called on a row and has `parameters()`.
        X: The rows: lists, tuples, dicts, a NumPy array, or a frame of pandas or polars.
        y: The target of each row. With a loss for classes, these may be text.
        loss: A name from `losses`, or a function of `(prediction, target)`. One whose first argument is named `y_true`
            gets the target first.
        optimizer: One that holds the model's parameters. The default is Adam.
        lr: The learning rate of the default optimizer: 0.01 unless you give it.
        epochs: How often to go through the rows: 100 unless you give it.
        batch_size: How many rows make one step. By default each step takes them all.
        shuffle: Whether each epoch deals the rows into batches afresh.
        seed: Makes the run repeat: the shuffling, dropout, and whatever your code draws from `random` meanwhile.
            A layer with an `rng` of its own follows that.
        validation: A pair `(X, y)` that is scored after each epoch.
        metrics: A list of "accuracy", "mae" or functions of `(predictions, y)`, scored after each epoch. "accuracy"
            fills `history.metrics["accuracy"]` and `["val_accuracy"]`. A function gets the raw outputs, and `y` as you
            gave it; `y` comes first if the first argument is named `y_true`, as in scikit-learn.
        patience: Stops after so many epochs with no better validation loss. The best weights are put back, also if the
            epochs run out first, and so are attributes such as a running mean.
        clip: Bounds the joint norm of the gradients.
        callback: Called with `(epoch, history)` after each epoch, counted from 1. It stops the run by returning True.
        progress: Whether to show a bar. It appears after half a second, and never in a log.
        jit: By default, built-in models and losses are compiled when that pays. True compiles your own too, where
            `jit` could, and False compiles nothing.

    Returns:
        A `History`. A run that did not work also gives a `ConvergenceWarning`, or raises a `DivergenceError`.

    >>> from micrograd_plus import Neuron
    >>> line = Neuron(1, nonlin=False, rng=0)
    >>> history = fit(line, [0, 1, 2], [1, 3, 5], lr=0.1, epochs=300)
    >>> round(line.w[0].data, 2), round(line.b.data, 2)
    (2.0, 1.0)
    """
    config = Config(
        loss=loss, optimizer=optimizer, lr=lr, epochs=epochs, batch_size=batch_size, shuffle=shuffle, seed=seed,
        validation=validation, metrics=metrics, patience=patience, clip=clip, callback=callback, progress=progress,
        jit=jit,
    )  # fmt: skip
    history = Run(model, X, y, config).to_the_end()
    if history.warning:
        warnings.warn(history.warning, ConvergenceWarning, stacklevel=2)
    return history


class Run:
    """One call of `fit` or `watch`. Making it checks everything, and changes no weight."""

    def __init__(self, model: Model, X: object, y: object, config: Config) -> None:
        self.model, self.config, self.history = check_model(model), config, History()
        self.max_epochs = config.max_epochs
        refuse_foreign(next(iter(model.parameters()), None), "each parameter of the model")
        with seeded(config.seed, model):
            self._prepare(X, y)
            self._choose_trainer(config.max_epochs)
        self._grew_at = 0  # the last epoch after which the model had new weights
        self._next_stall_check = 2  # the epoch from which a loss that stands still is looked into
        if isinstance(model, Module):
            leave_spec(model, self.data, self._weight_check.trained)
        if hasattr(model, "interrupted_history"):
            vars(model).pop("interrupted_history", None)

    def _prepare(self, X: object, y: object) -> None:
        model, config = self.model, self.config
        self._weight_check = WeightCheck(model, config.loss_function)
        self.data = data = read_data(model, config.loss_function, X, y)
        self.held_out = read_validation(model, config.loss_function, config.validation, data)
        self._metrics = chosen_metrics(config.metrics, model, [data, self.held_out or data])
        self._start_optimizer()
        for name, table in (("X", X), ("y", y), ("validation", config.validation)):
            refuse_weights_in(table, name, self._weight_check.trained)
        if config.max_epochs:
            refuse_if_stuck(self._eager, data.examples, self.history)
        if not self._own_code:  # only the user's code may use other weights for other rows
            self._eager.inspect = None
        self._patience = Patience(config.patience, bool(self._own_code)) if config.patience else None
        self._review = Review(self._eager, data)
        self._batch_size = min(len(data.examples), config.batch_size or len(data.examples))
        self._rng = random_source(config.seed) if config.shuffle and self._batch_size < len(data.examples) else None
        self._schedule = _schedule(data.examples, self._batch_size, self._rng)

    def _start_optimizer(self) -> None:
        config = self.config
        self._eager = Trainer(self.model, config.loss_function, config.optimizer_for(self.model), config.clip)
        self._eager.inputs, self._eager.inspect = self.data.inputs, self._weight_check
        self._weight_check.begin(self._eager.trained())
        self._own_code = own_code(self._eager)

    def _choose_trainer(self, epochs: int) -> None:
        examples, own = self.data.examples, self._own_code
        self._trainer, self._why_slow = fastest(self._eager, examples, self._batch_size, self.config, own, epochs)
        self.history.compiled |= self._trainer is not self._eager

    def to_the_end(self) -> History:
        try:
            for _ in self.epochs():
                pass
            return self.history
        except KeyboardInterrupt:
            problem: BaseException = self.interruption()
        except RuntimeError as error:
            if not isinstance(error.__cause__, StopIteration):
                raise
            problem = error.__cause__  # it came from the user's code, and Python wraps it as it leaves a generator
        raise problem  # out here, its traceback does not lead through the library

    def epochs(self, pause_at: Collection[int] = ()) -> Iterator[int]:
        """Train. So that `watch` can take its pictures, pause after the epochs in `pause_at` and after the last."""
        history, last, start, done = self.history, self.config.max_epochs, time.monotonic(), 0
        with progress_bar(last, self.config.progress) as show, seeded(self.config.seed, self.model):
            try:
                while done < last:
                    done = self._train(self._epochs_at_once(done, pause_at))
                    show(history.loss)
                    self._say_why_slow(time.monotonic() - start)
                    stop = self._should_stop()
                    self._check_weights(done, goes_on=not stop and done < last)
                    if stop or done in pause_at or done == last:
                        self._trainer.write_back()  # compiled code works on a copy of the weights
                        yield done
                    if stop:
                        break
            finally:
                self._finish()
            history.warning = self._review.complaint(history, self.config.epochs is None and done == last)

    def _train(self, epochs: int) -> int:
        """Take a step on each batch of so many epochs, and score the model. Give the number of epochs done in all."""
        losses, examples, optimizer = self.history.loss, self.data.examples, self._eager.optimizer
        try:
            self._trainer.epochs(list(islice(self._schedule, epochs)), losses, len(examples))
            if self._metrics:
                self._score(self.data, "")
            if self.held_out:
                self.history.val_loss.append(self._score(self.held_out, "val_"))
        except (FloatingPointError, OverflowError) as error:
            if hooks.raised(error):  # it is the user's own, from a hook
                raise
            raise divergence(self.history, examples, optimizer, is_finite=False) from error
        if has_blown_up(losses):
            raise divergence(self.history, examples, optimizer, is_finite=True)
        if len(losses) >= self._next_stall_check and not self.config.callback and has_stalled(losses):
            self._next_stall_check = 4 * len(losses)  # the look costs an epoch, so it is taken ever more rarely
            self._trainer.write_back()
            refuse_if_stuck(self._eager, examples, self.history)
        return len(losses)

    def _score(self, data: Data, prefix: str) -> float:
        """Note the metrics, and give the mean loss."""
        results = self._trainer.evaluate(data.examples, with_outputs=bool(self._metrics))
        if self._metrics:
            self._trainer.write_back()  # the user's metric may look at the model
            predictions = [result[1] if len(result) == 2 else result[1:] for result in results]
            for name, metric in self._metrics.items():
                self.history.metrics.setdefault(prefix + name, []).append(metric(predictions, data))
        return sum([result[0] for result in results]) / len(results)

    def _should_stop(self) -> bool:
        has_run_out = self._patience is not None and self._patience.has_run_out(self.history.val_loss, self._trainer)
        if self.config.callback is None:
            return has_run_out
        self._trainer.write_back()
        paused, self._trainer = self._trainer, self._eager  # the model is the user's now, so never write over it
        stop = self.config.callback(len(self.history.loss), self.history)
        self._trainer = paused.resume()
        is_bool = isinstance(stop, bool) or getattr(stop, "dtype", None) == "bool"  # NumPy has its own
        return has_run_out or (is_bool and bool(stop))  # not whatever log.write() happens to give

    def _check_weights(self, done: int, goes_on: bool) -> None:
        """The user's model may have made weights in its first epoch, and a callback may have after any."""
        check, is_first = self._weight_check, done == 1 and bool(self._own_code)
        if not (is_first and check.needs_a_second_epoch()):
            self._eager.inspect = None
        if (is_first or (self.config.callback and goes_on)) and (new := check.new_weights(self._eager.trained())):
            if self.config.optimizer is not None:
                check.refuse_new(new[0])
            self._trainer.write_back()
            self._start_optimizer()
            self._eager.inspect = None
            # A model that has grown before may soon do so again, and what is compiled lasts only until then.
            left = self.config.max_epochs - done
            self._choose_trainer(min(left, done - self._grew_at) if self._grew_at else left)
            self._grew_at = done

    def _finish(self) -> None:
        self._trainer.write_back()
        self._eager.zero_grad()  # or the last batch's gradients would leak into the user's next backward()
        self.history.best_epoch = len(self.history.loss) or None
        if self._patience and self._patience.best_epoch:
            self._patience.put_back()
            self.history.best_epoch = self._patience.best_epoch

    def _epochs_at_once(self, done: int, pause_at: Collection[int]) -> int:
        """Short epochs are done several at a time, unless something is due after each."""
        config = self.config
        # A model may draw from the generator that shuffles, and then the order of the draws matters.
        if config.callback or self.held_out or self._metrics or (self._rng and not isinstance(config.seed, int)):
            return 1
        most = min(1 + _ROWS_AT_ONCE // len(self.data.examples), max(1, done // 2))  # early on, runs tend to blow up
        return min([most, config.max_epochs - done, *[epoch - done for epoch in pause_at if epoch > done]])

    def _say_why_slow(self, seconds: float) -> None:
        if self._why_slow and seconds > SLOW_SECONDS:
            reason, self._why_slow = self._why_slow, ""
            warn("fit", reason)

    def interruption(self) -> KeyboardInterrupt:
        """What to raise in place of Ctrl-C. `fit` cannot give back the history, so it is left on the model."""
        history = self.history
        curves = [history.loss, *history.metrics.values(), *([history.val_loss] if self.held_out else [])]
        scored = min(map(len, curves))
        for curve in curves:
            del curve[scored:]
        history.best_epoch = min(history.best_epoch or 0, scored) or None
        with suppress(TypeError):
            vars(self.model)["interrupted_history"] = self.history
        return KeyboardInterrupt(
            f"fit stopped after {len(self.history.loss)} epochs. The model keeps what it has learned, "
            "and the curve so far is in the model's .interrupted_history."
        )


def _schedule(examples: list[Example], batch_size: int, rng: Random | None) -> Iterator[Batches]:
    """For each epoch, its batches."""
    order, batches = list(examples), list(batched(examples, batch_size))
    while True:
        if rng:
            rng.shuffle(order)
            batches = list(batched(order, batch_size))
        yield batches
