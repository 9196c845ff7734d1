"""Looks at a finished run, and says so if it did not work."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from statistics import fmean, pstdev

from ..nn.module import sizes_of
from .eager import Trainer
from .examples import Data
from .history import History
from .losses import declaration_of

_MOST_ROWS = 100  # that are scored again, to confirm what the curve suggests
_WORSE = 1.1  # times the loss at the start
_TRIFLE = 0.02  # of the baseline, which is the loss of a model that ignores its inputs
# The loss is still falling fast if the rest of its fall would be at least these shares of the baseline and of itself.
_OF_BASELINE, _OF_ITSELF = 0.1, 0.3
_BARELY = 0.75  # of the baseline. Above it a slow fall counts too, as a network often starts on a plateau


class ConvergenceWarning(UserWarning):
    """`fit` ended worse than it began, or ran out of its default epochs with the loss still falling fast.

    >>> import warnings
    >>> from micrograd_plus import MLP, fit
    >>> with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
    ...     history = fit(MLP(1, [1], rng=0), [1, 2, 3, 4], [3, 5, 7, 9])
    >>> history.warning.split(". ")[1]
    'Train for longer, as with epochs=1000, or raise the learning rate to 0.03.'
    """


class Review:
    """Make it before training. After training, `complaint` gives the warning's text, or ""."""

    def __init__(self, trainer: Trainer, data: Data) -> None:
        self._trainer, self._data = trainer, data
        self._sample = data.examples[:: math.ceil(len(data.examples) / _MOST_ROWS)]
        self._weights = trainer.trained()
        self._start = [weight.data for weight in self._weights]

    def complaint(self, history: History, ran_out_of_default: bool) -> str:
        if len(history.loss) < 2:
            return ""
        return self._if_worse(history) or (self._if_unfinished(history) if ran_out_of_default else "")

    def _if_worse(self, history: History) -> str:
        first, last = history.loss[0], history.loss[(history.best_epoch or 0) - 1]
        # With small batches even the first epoch's loss is from after some steps, which may have done the harm.
        is_poor = len(history.loss) >= 10 and self._baseline is not None and last > _WORSE * self._baseline
        if not (is_poor or self._is_worse(last, first)):
            return ""
        before, after = self._loss_at(self._start), self._loss_at([weight.data for weight in self._weights])
        if not self._is_worse(after, before):  # it was only the noise of batches or of dropout
            return ""
        advice = self._scaling_advice() or f"Lower the learning rate{self._rate(0.1)}"
        if getattr(self._trainer.optimizer, "weight_decay", 0):
            advice += ", or lower weight_decay"
        return (
            f"Training made the model worse: its loss went from {before:.3g} to {after:.3g}. "
            f"{advice}, and start again with a new model."
        )

    def _is_worse(self, after: float, before: float) -> bool:
        return after - before > max((_WORSE - 1) * abs(before), _TRIFLE * (self._baseline or 0.1))

    def _if_unfinished(self, history: History) -> str:
        last, to_come = history.loss[-1], _fall_to_come(history.loss)
        if to_come <= 0 or (history.val_loss and _fall_to_come(history.val_loss) <= 0):
            return ""
        baseline = self._baseline or abs(history.loss[0])
        is_falling_fast = min(to_come, abs(last)) > max(_OF_BASELINE * baseline, _OF_ITSELF * abs(last))
        has_barely_begun = last > _WORSE * baseline or (last > _BARELY * baseline and to_come > _TRIFLE * baseline)
        if not (is_falling_fast or has_barely_begun):
            return ""
        return (
            f"The loss was still falling, at {last:.3g}, when the default of {len(history.loss)} epochs ran out. "
            f"{self._scaling_advice() or self._pace_advice(history.loss)}."
        )

    def _pace_advice(self, losses: list[float]) -> str:
        longer = f"Train for longer, as with epochs={10 * len(losses)}"
        if max(losses) > 3 * abs(self._loss_at(self._start)):
            return f"It shot up on the way, so lower the learning rate{self._rate(0.1)}, and start with a new model"
        is_smooth = all(after < before for before, after in pairwise(losses))
        fall = (losses[0] - losses[-1]) / abs(losses[0] or 1.0)
        factor = 100 if fall < 0.005 else 10 if fall < 0.05 else 3
        return f"{longer}, or raise the learning rate{self._rate(factor)}" if is_smooth else longer

    @cached_property
    def _baseline(self) -> float | None:
        """None for a loss of the user's own, as we cannot know what it aims at."""
        if (declared := declaration_of(self._trainer.loss)) is None:
            return None
        targets = [example[self._data.inputs :] for example in self._sample]
        guess = list(map(fmean, zip(*targets))) if declared.takes != "logits" else [0.0] * self._data.outputs
        return fmean([self._trainer.loss(guess, target).data for target in targets]) or None

    def _loss_at(self, numbers: Sequence[float]) -> float:
        """The mean loss, with nothing dropped, if the weights had these numbers."""
        now = [weight.data for weight in self._weights]
        try:
            self._assign(numbers)
            return fmean([loss for (loss,) in self._trainer.evaluate(self._sample, with_outputs=False)])
        except ArithmeticError:
            return math.inf
        finally:
            self._assign(now)

    def _assign(self, numbers: Sequence[float]) -> None:
        for weight, number in zip(self._weights, numbers):
            weight.data = number

    def _scaling_advice(self) -> str:
        columns, declared = list(zip(*self._sample)), declaration_of(self._trainer.loss)
        sides = {"X": columns[: self._data.inputs] if sizes_of(self._trainer.model).inputs else []}  # or indices
        sides["y"] = columns[self._data.inputs :] if declared and declared.takes == "estimates" else []
        large = [
            name for name, side in sides.items() if any(abs(fmean(column)) + pstdev(column) > 20 for column in side)
        ]
        return f"The numbers in {' and '.join(large)} are large, so scale them with StandardScaler" if large else ""

    def _rate(self, factor: float) -> str:
        rate = getattr(self._trainer.optimizer, "lr", None)
        return f" to {rate * factor:.3g}" if isinstance(rate, (int, float)) and rate else ""


def _fall_to_come(losses: list[float]) -> float:
    """How much further the loss would fall, if each tenth of the run went on to gain a fixed share of the last."""
    size = len(losses) // 10
    early, middle, late = (fmean(losses[len(losses) - k * size :][:size]) for k in (3, 2, 1))
    share = min((middle - late) / (early - middle), 0.95) if early > middle > late else 0.0
    return (middle - late) * share / (1 - share)
