"""Keeps the weights as training goes by, and picks the moments worth showing."""

import math
from bisect import bisect_left
from itertools import accumulate, pairwise
from typing import Any

from ...training.examples import Data
from ...training.fit import Onlooker

_MOST_LOOKS, _MOST_NUMBERS = 300, 2_000_000


class Recorder(Onlooker):
    def __init__(self, model: Any, callback: Any) -> None:
        super().__init__(callback)
        self.parameters = list(dict.fromkeys(model.parameters()))
        self.weights: dict[int, list[float]] = {}  # by the number of epochs done

    def start(self, data: Data, epochs: int) -> set[int]:
        self.data = data
        self.look(0)
        half = max(10, min(_MOST_LOOKS, _MOST_NUMBERS // len(self.parameters)) // 2)
        evenly = [round(epochs * k / half) for k in range(1, half + 1)]
        return {*evenly, *[round(epochs ** (k / half)) for k in range(half)]}  # much happens early on

    def look(self, epoch: int) -> None:
        self.weights[epoch] = [float(parameter.data) for parameter in self.parameters]

    def moments(self, losses: list[float], most: int) -> list[int]:
        """Epochs with about equal change between them: in the weights, in the loss, and in time."""
        epochs = sorted(self.weights)
        if len(epochs) <= most:
            return epochs
        heights = [losses[min(epoch, len(losses) - 1)] for epoch in epochs]
        moves = [math.dist(self.weights[a], self.weights[b]) for a, b in pairwise(epochs)]
        falls, waits = [abs(a - b) for a, b in pairwise(heights)], [b - a for a, b in pairwise(epochs)]
        shares = [[weight * x / (sum(xs) or 1.0) for x in xs] for weight, xs in ((2, moves), (2, falls), (1, waits))]
        change = [0.0, *accumulate(map(sum, zip(*shares)))]
        chosen = {epochs[bisect_left(change, change[-1] * k / (most - 1))] for k in range(most - 1)}
        return sorted(chosen | {epochs[-1]})
