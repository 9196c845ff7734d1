"""One step of training on one batch."""

import math
from collections.abc import Sequence
from typing import Any

from ..engine import Value
from .examples import Example, Loss


class Trainer:
    """The loop that you would write by hand."""

    def __init__(self, model: Any, loss: Loss, optimizer: Any) -> None:
        self.model, self.loss, self.optimizer = model, loss, optimizer

    def train(self, batch: Sequence[Example]) -> float:
        """Take one step, and return the sum of the rows' losses before it."""
        self.zero_grad()
        total = 0.0
        for row, target in batch:
            loss = self.row_loss(row, target)
            (loss / len(batch)).backward()  # row by row, so that only one row's graph is ever in memory
            total += loss.data
        if not math.isfinite(total):
            raise FloatingPointError(f"The loss is {total}.")
        self.optimizer.step()
        return total

    def evaluate(self, examples: Sequence[Example]) -> float:
        """The sum of the rows' losses."""
        return sum([self.row_loss(row, target).data for row, target in examples])

    def row_loss(self, row: Sequence[Any], target: Any) -> Value:
        loss = self.loss(self.model(list(row)), target)
        if not isinstance(loss, Value):
            raise TypeError(
                f"The loss must be one Value, but it is {loss!r:.60}. Work with the Values, not with their .data."
            )
        return loss

    def zero_grad(self) -> None:
        self.optimizer.zero_grad()
        for parameter in self.model.parameters():
            parameter.grad = 0.0
