"""The steps of `eager.py` in compiled code."""

import copy
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import batched, chain
from typing import Any, TypeGuard, override

from .._core import hooks
from .._core.fields import fields_of, own_fields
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
from .optim import Optimizer, steps_by_its_rule


def is_built_in(optimizer: object) -> TypeGuard[Optimizer]:
    """Whether its whole step is a traceable rule on all its parameters, which needs no Value to be up to date."""
    if not steps_by_its_rule(optimizer) or not all(parameter.requires_grad for parameter in optimizer.params):
        return False
    is_declared = own_fields(type(optimizer)) is not None  # a subclass of the user's may change what the rule reads
    return is_declared and is_traceable(getattr(optimizer.update, "__func__", None))


class CompiledTrainer(Trainer):
    """Keeps the parameters' numbers in a list, and writes them back only when someone might look."""

    _numbers: list[float]
    _grads: list[float]

    def __init__(self, eager: Trainer, traced: Trace, read: list[Value], tracer: ModelTracer) -> None:
        vars(self).update(vars(eager))
        self._eager, self._trace, self._tracer = eager, traced, tracer
        self._built_in = self.optimizer if is_built_in(self.optimizer) else None
        self._advance = self._built_in.advance if self._built_in else self._step
        self._parameters: list[Value] = list(self._built_in.params if self._built_in else dict.fromkeys(read))
        self._captured = list(dict.fromkeys(self._parameters + read))  # frozen weights come last
        self._frozen = len(self._captured) > len(self._parameters)
        self._settings = self._current_settings()
        self._key = traced, self._captured, len(self._parameters)  # all that the compiled code depends on
        self._kernel = tracer.compiled.get(
            "kernel", self._key, lambda: Kernel(traced, self._captured, count=self._key[2])
        )
        self._evaluators: dict[bool, Kernel | None] = {}
        self._read()

    @override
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

    @override
    def evaluate(self, examples: Sequence[Example], with_outputs: bool) -> list[list[float]]:
        if with_outputs not in self._evaluators:  # it needs a trace of its own, since nothing is dropped in it
            self.write_back()
            with evaluating():
                scored = partial(self.loss_and_outputs, with_outputs=with_outputs)
                make = partial(self._tracer.kernel, scored, examples[0], self._captured)
                self._evaluators[with_outputs] = self._tracer.compiled.get(f"scores {with_outputs}", self._key, make)
        kernel = self._evaluators[with_outputs]
        if kernel and not self._is_stale() and (results := kernel.outputs(self._numbers, examples)):
            return results
        return self._on_the_engine(lambda: self._eager.evaluate(examples, with_outputs))

    @override
    def write_back(self) -> None:
        for parameter, number, gradient in zip(self._parameters, self._numbers, self._grads):
            parameter.data, parameter.grad = number, gradient

    @override
    def resume(self) -> Trainer:
        hooked = hooks.registered and any(map(hooks.of, self._captured))
        if hooked or not self._tracer.check() or self._current_settings() != self._settings:
            return self._eager.resume()
        self._read()
        return self

    def _is_stale(self) -> bool:
        """The user's own optimizer may change anything in its step."""
        return not self._built_in and not self._tracer.check()

    def _current_settings(self) -> object:
        """What the compiled code assumes about the optimizer."""
        return self._built_in and (is_built_in(self._built_in), list(self._built_in.params))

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

    optimizer: Optimizer
    _memories: list[float]  # the optimizer's lists, end to end
    _steps: int

    def __init__(
        self,
        eager: Trainer,
        traced: Trace,
        read: list[Value],
        tracer: ModelTracer,
        batch_size: int,
        keeps_gradients: bool,
    ) -> None:
        super().__init__(eager, traced, read, tracer)
        rule, count = _traced_rule(self.optimizer), len(self._parameters)
        make = partial(compile_epochs, traced, self._captured, count, rule, batch_size, keeps_gradients)
        self._epochs = tracer.compiled.get("epochs", (self._key, rule.signature(), batch_size, keeps_gradients), make)

    @override
    def epochs(self, schedule: Sequence[Batches], means: list[float], rows: int) -> None:
        complete = (
            [list(map(self._kernel.completed, batches)) for batches in schedule] if self._trace.fetches else schedule
        )
        with suppress(ValueError, ArithmeticError):
            totals, numbers, memories, grads = self._epochs(
                self._numbers, self._memories, complete, self.optimizer.lr, self._steps
            )
            # Once an inf or a nan is in a parameter or a memory it stays, so one check at the end is enough.
            if math.isfinite(sum(chain(totals, numbers, memories))):
                self._numbers, self._memories, self._grads = numbers, memories, grads
                self._steps += sum(map(len, schedule))
                means += [total / rows for total in totals]
                return
        super().epochs(schedule, means, rows)

    @override
    def train(self, batch: Sequence[Example]) -> float:
        return self._on_the_engine(lambda: self._eager.train(batch))

    @override
    def write_back(self) -> None:
        super().write_back()
        lists = batched(self._memories, len(self._parameters), strict=True)
        self.optimizer.restore_memory(self._steps, list(map(list, lists)))

    @override
    def _current_settings(self) -> object:
        settings = {name: getattr(self.optimizer, name) for name in fields_of(type(self.optimizer)) if name != "lr"}
        return super()._current_settings(), settings, self.optimizer.memory_count

    @override
    def _read(self) -> None:
        super()._read()
        self._steps, lists = self.optimizer.current_memory()
        self._memories = list(chain(*lists))


def _traced_rule(optimizer: Optimizer) -> Trace:
    """The step of one weight. The rate and the step's number change as training goes on, so they are arguments too."""
    twin = copy.copy(optimizer)

    def one_weight(cells: list[Any]) -> list[float]:
        vars(twin)["lr"], step, grad, weight, *memories = cells
        moved, remembered = twin.update([weight], [grad], [[memory] for memory in memories], step)
        return [*moved, *chain(*remembered)]

    return trace(one_weight, [1.0] * (4 + optimizer.memory_count))
