"""Keeps the weights as training goes by, and picks the moments worth showing."""

import math
from bisect import bisect_left
from itertools import accumulate, pairwise

from ...training.fit import Run
from ...training.stopping import DivergenceError, StuckError
from .own_loop import OwnLoop

_MOST_RECORDS, _MOST_NUMBERS = 300, 2_000_000
_ROWS_IN_OWN_STEP = 32  # we cannot see how many rows the user's step takes, so we assume a small batch
type Failure = DivergenceError | StuckError


class Recorder:
    """Making one does the training of `run`. If that fails, `error` says why. It may be given one from the start."""

    def __init__(self, run: Run | OwnLoop, error: Failure | None = None) -> None:
        self.model, self.history, self.data, self.error = run.model, run.history, run.data, error
        self.held_out = run.held_out if isinstance(run, Run) else None
        self.parameters = list(dict.fromkeys(run.model.parameters()))
        self.weights = {0: self.numbers()}  # by the number of epochs done
        try:
            for epoch in run.epochs(pause_at=self._pauses(run.max_epochs)):
                self.weights[epoch] = self.numbers()
        except (DivergenceError, StuckError) as failure:
            self.error = failure
        rows = len(self.data.examples)
        self.rows_trained = len(self.history.loss) * (rows if isinstance(run, Run) else min(rows, _ROWS_IN_OWN_STEP))

    def numbers(self) -> list[float]:
        """What the parameters hold now."""
        return [float(parameter.data) for parameter in self.parameters]

    def _pauses(self, epochs: int) -> set[int]:
        half = max(10, min(_MOST_RECORDS, _MOST_NUMBERS // len(self.parameters)) // 2)
        evenly = [round(epochs * k / half) for k in range(1, half + 1)]
        return {*evenly, *[round(epochs ** (k / half)) for k in range(half)]}  # much happens early on

    def moments(self, losses: list[float], most: int) -> list[int]:
        """Epochs with about equal change between them: in the weights, in the loss, and in time."""
        epochs = sorted(self.weights)
        if len(epochs) <= most:
            return epochs
        # asinh leaves small numbers alone and shrinks huge ones, so the last step of a blow-up does not outweigh all.
        heights = [math.asinh(losses[min(epoch, len(losses) - 1)]) for epoch in epochs]
        moves = [math.dist(a, b) for a, b in pairwise(list(map(math.asinh, self.weights[epoch])) for epoch in epochs)]
        falls, waits = [abs(a - b) for a, b in pairwise(heights)], [b - a for a, b in pairwise(epochs)]
        shares = [[weight * x / (sum(xs) or 1.0) for x in xs] for weight, xs in ((2, moves), (2, falls), (1, waits))]
        change = [0.0, *accumulate(map(sum, zip(*shares)))]
        chosen = {epochs[bisect_left(change, change[-1] * k / (most - 1))] for k in range(most - 1)}
        return sorted(chosen | {epochs[-1]})
