"""The steps of `trainers.py` in compiled code."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain
from typing import Any

from .. import ops
from .._core import hooks
from .._core.trust import is_traceable
from ..compiler.epoch_kernel import compile_epochs
from ..compiler.model_tracer import ModelTracer
from ..compiler.row_kernel import ENGINE_ERRORS, Kernel
from ..compiler.trace import Trace, trace
from ..engine import Value
from ..nn.modes import evaluating
from .clip_grad_norm import clipped
from .eager import Batches, Trainer
from .examples import Example
from .optim import SGD, Optimizer


def is_built_in(optimizer: Any) -> bool:
    """Whether the optimizer's public methods are ours, so that calling `_advance` in their place is the same."""
    methods = [getattr(getattr(optimizer, name, None), "__func__", None) for name in ("step", "zero_grad", "_update")]
    return isinstance(optimizer, Optimizer) and all(map(is_traceable, methods))


class CompiledTrainer(Trainer):
    """Keeps the parameters' numbers in a list, and writes them back only when someone might look."""

    _numbers: list[float]
    _grads: list[float]

    def __init__(self, eager: Trainer, found: Trace, read: list[Value], tracer: ModelTracer) -> None:
        super().__init__(eager.model, eager.loss, eager.optimizer, eager.clip, eager.inputs)
        self._eager, self._trace, self._tracer = eager, found, tracer
        self._built_in = is_built_in(self.optimizer)
        self._advance = self.optimizer._advance if self._built_in else self._step
        self._parameters: list[Value] = list(self.optimizer.params if self._built_in else dict.fromkeys(read))
        self._captured = list(dict.fromkeys(self._parameters + read))  # frozen weights come last
        self._frozen = len(self._captured) > len(self._parameters)
        self._settings = self._current_settings()
        self._kernel = Kernel(found, self._captured, count=len(self._parameters))
        self._evaluators: dict[bool, Kernel | None] = {}
        self._read()

    def train(self, batch: Sequence[Example]) -> float:
        if self._is_stale():
            return self._on_the_engine(lambda: self._eager.train(batch))
        with suppress(*ENGINE_ERRORS):
            total, grads = self._kernel.gradients(self._numbers, batch, 1.0 / len(batch))
            if math.isfinite(total):
                if self.clip is not None and self._built_in:
                    grads = clipped(grads, self.clip)[0]
                moved = self._advance(self._numbers[: len(grads)] if self._frozen else self._numbers, grads)
                self._numbers = moved + self._numbers[len(grads) :] if self._frozen else moved
                self._grads = grads
                return total
        return self._on_the_engine(lambda: self._eager.train(batch))

    def evaluate(self, examples: Sequence[Example], with_outputs: bool) -> list[list[float]]:
        if with_outputs not in self._evaluators:  # it needs a trace of its own, since nothing is dropped in it
            self.write_back()
            with evaluating():
                scored = partial(self.loss_and_outputs, with_outputs=with_outputs)
                self._evaluators[with_outputs] = self._tracer.kernel(scored, examples[0], self._captured)
        kernel = self._evaluators[with_outputs]
        if kernel and not self._is_stale() and (results := kernel.outputs(self._numbers, examples)):
            return results
        return self._on_the_engine(lambda: self._eager.evaluate(examples, with_outputs))

    def write_back(self) -> None:
        for parameter, number, gradient in zip(self._parameters, self._numbers, self._grads):
            parameter.data, parameter.grad = number, gradient

    def resume(self) -> Trainer:
        hooked = hooks.registered and any(map(hooks.of, self._captured))
        if hooked or not self._tracer.check() or self._current_settings() != self._settings:
            return self._eager
        self._read()
        return self

    def _is_stale(self) -> bool:
        """The user's own optimizer may change anything in its step."""
        return not self._built_in and not self._tracer.check()

    def _current_settings(self) -> Any:
        """What the compiled code assumes about the optimizer."""
        return self._built_in and (is_built_in(self.optimizer), list(self.optimizer.params))

    def _read(self) -> None:
        self._numbers = [float(node.data) for node in self._captured]
        self._grads = [parameter.grad for parameter in self._parameters]

    def _on_the_engine[T](self, work: Callable[[], T]) -> T:
        """Something failed or was not finite. The engine either copes with that, or words the error."""
        self.write_back()
        try:
            return work()
        finally:
            self._read()

    def _step(self, numbers: list[float], grads: list[float]) -> list[float]:
        """A step of the user's own optimizer, which needs the numbers in the Values."""
        self.zero_grad()
        if not math.isfinite(sum(grads)):
            raise FloatingPointError
        self._grads = grads
        self.write_back()
        self.step()
        return [float(parameter.data) for parameter in self._parameters]


class FusedTrainer(CompiledTrainer):
    """For many steps on small batches: one call does whole epochs, the optimizer's steps included."""

    _memories: list[float]
    _steps: int
    _rates: Callable[[int], Any]

    def __init__(
        self,
        eager: Trainer,
        found: Trace,
        read: list[Value],
        tracer: ModelTracer,
        batch_size: int,
        keeps_gradients: bool,
    ) -> None:
        self._batch_size, self._keeps_gradients = batch_size, keeps_gradients
        self._rule = _traced_step(eager.optimizer)
        self._kept = len(self._rule.outputs) - 1  # how many numbers the optimizer keeps per parameter
        super().__init__(eager, found, read, tracer)

    def epochs(self, epochs_batches: Sequence[Batches], means: list[float], rows: int) -> None:
        complete = (
            [list(map(self._kernel.completed, batches)) for batches in epochs_batches]
            if self._trace.fetches
            else epochs_batches
        )
        try:
            totals, numbers, memories, grads = self._code(
                self._numbers, self._memories, complete, self._rates, self._steps
            )
            # Once an inf or a nan is in a parameter or a memory it stays, so one check at the end is enough.
            if math.isfinite(sum(chain(totals, numbers, memories))):
                self._numbers, self._memories, self._grads = numbers, memories, grads
                self._steps += sum(map(len, epochs_batches))
                means += [total / rows for total in totals]
                return
        except ValueError, ArithmeticError:
            pass
        super().epochs(epochs_batches, means, rows)

    def train(self, batch: Sequence[Example]) -> float:
        return self._on_the_engine(lambda: self._eager.train(batch))

    def write_back(self) -> None:
        super().write_back()
        count, self.optimizer._steps = len(self._parameters), self._steps
        self.optimizer._state = tuple([self._memories[i : i + count] for i in range(0, len(self._memories), count)])

    @cached_property
    def _code(self) -> Callable[..., Any]:
        sgd = self.optimizer
        plain = type(sgd) is SGD and not (sgd.momentum or sgd.weight_decay or self._kept or self._keeps_gradients)
        return compile_epochs(self._trace, self._captured, len(self._parameters), self._rule, self._batch_size, plain)

    def _current_settings(self) -> Any:
        return super()._current_settings(), {k: v for k, v in vars(self.optimizer).items() if k[0] != "_"}

    def _read(self) -> None:
        super()._read()
        self._rates, self._steps = self.optimizer._rates, self.optimizer._steps
        self._memories = list(chain(*self.optimizer._state)) or [0.0] * (self._kept * len(self._grads))


def _traced_step(optimizer: Optimizer) -> Trace:
    """The step of one parameter: from it, its memories, its gradient and the rates, to it and its memories."""
    update, rates = optimizer._update, optimizer._rates(1)
    kept = len(update([0.0], [0.0], optimizer._state, rates, math.sqrt)[1])

    def one_parameter(cells: list[Value]) -> list[Value]:
        memories = tuple([[memory] for memory in cells[1 : kept + 1]])
        moved, state = update(cells[:1], [cells[kept + 1]], memories, tuple(cells[kept + 2 :]), ops.SQRT)
        return [*moved, *chain(*state)]

    return trace(one_parameter, [1.0] * (kept + 2 + len(rates)))
