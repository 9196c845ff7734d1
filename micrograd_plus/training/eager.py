"""One step of training on one batch, on the engine."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Protocol

from .._core import clock, hooks
from .._core.checks import as_items
from ..engine import Value
from ..nn.modes import evaluating
from ..nn.module import Model, all_weights
from ..nn.outputs import plain
from ..ops import Number
from .clip_grad_norm import clip_grad_norm
from .examples import Example
from .losses import LossFunction
from .optim import steps_by_its_rule

type Batches = Sequence[Sequence[Example]]  # those of one epoch


class Stepper(Protocol):
    """What `fit` needs of an optimizer. It need not be an `Optimizer`."""

    def zero_grad(self) -> object: ...

    def step(self) -> object: ...


class Trainer:
    """The loop that you would write by hand. An example is a row with its targets on the end."""

    inputs: int  # how many of an example's numbers go into the model
    inspect: Callable[[Value, int], None] | None = None  # is given each row's loss, and the time when it was begun

    def __init__(self, model: Model, loss: LossFunction, optimizer: Stepper, clip: float | None) -> None:
        self.model, self.loss, self.optimizer, self.clip = model, loss, optimizer, clip
        self._weights = all_weights(model)

    def trained(self) -> list[Value]:
        return [parameter for parameter in self._listed() if parameter.requires_grad]

    def numbers(self) -> list[tuple[Value, float]]:
        """Each weight with its number, the frozen ones too, as a callback may thaw them."""
        return [(weight, weight.data) for weight in dict.fromkeys([*self._weights, *self._listed()])]

    def _listed(self) -> list[Value]:
        return list(getattr(self.optimizer, "params", None) or self.model.parameters())

    def epochs(self, schedule: Sequence[Batches], means: list[float], rows: int) -> None:
        """Take a step on each batch, and add to `means` each epoch's mean of the rows' losses as they were met."""
        for batches in schedule:
            means.append(sum([self.train(batch) for batch in batches]) / rows)

    def train(self, batch: Sequence[Example]) -> float:
        """Take one step, and return the sum of the rows' losses before it."""
        self.zero_grad()
        total = 0.0
        # Row by row, only one row's graph is ever in memory. But a hook should see the whole batch's gradient.
        for part in [batch] if hooks.registered else [[example] for example in batch]:
            loss = functools.reduce(operator.add, [self.row_loss(example) for example in part])
            (loss / len(batch)).backward()
            total += loss.data
        if not math.isfinite(total):
            raise FloatingPointError(f"The loss is {total}.")
        self.step()
        return total

    def step(self) -> None:
        if self.clip is not None:
            clip_grad_norm(self.trained(), self.clip)
        # An optimizer of the user's own may not know that a weight can be frozen.
        listed = [] if steps_by_its_rule(self.optimizer) else self._listed()
        frozen = [(parameter, parameter.data) for parameter in listed if not parameter.requires_grad]
        self.optimizer.step()
        for parameter, number in frozen:
            parameter.data = number

    def evaluate(self, examples: Sequence[Example], with_outputs: bool) -> list[list[float]]:
        """For each row its loss, and after that its outputs if they are wanted."""
        with evaluating():
            return [plain(self.loss_and_outputs(example, with_outputs)) for example in examples]

    def loss_and_outputs(self, example: Sequence[Number], with_outputs: bool) -> list[Number]:
        output = self.model(list(example[: self.inputs]))
        return [self._loss_of(output, example), *(as_items(output) if with_outputs else ())]

    def row_loss(self, example: Sequence[Number]) -> Value:
        start = clock.now()
        loss = self._loss_of(self.model(list(example[: self.inputs])), example)
        if self.inspect:
            self.inspect(loss, start)
        return loss

    def _loss_of(self, output: object, example: Sequence[Number]) -> Value:
        targets = list(example[self.inputs :])
        loss: object = self.loss(output, targets[0] if len(targets) == 1 else targets)
        if type(loss) in (int, float) and loss == 0:  # as from max(0, 1 - margin)
            return Value(0.0)
        if not isinstance(loss, Value):
            raise TypeError(
                f"The loss must be one Value, but it is {loss!r:.60}. Use Values, not .data, and maximum(), not max()."
            )
        return loss

    def zero_grad(self) -> None:
        self.optimizer.zero_grad()
        for weight in self._weights:
            weight.grad = 0.0

    def write_back(self) -> None:
        """Bring the model up to date, before anyone else looks at it."""

    def resume(self) -> Trainer:
        """The trainer to go on with, after the user's code has had the model."""
        self._weights = all_weights(self.model)
        return self
