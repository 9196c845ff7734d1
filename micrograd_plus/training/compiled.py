"""The steps of `trainers.py` in compiled code, and the choice between the two."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

from .. import ops
from ..compiler.epochs import compile_epochs
from ..compiler.rows import compile_gradients, compile_outputs
from ..compiler.snapshot import Snapshot
from ..compiler.tracing import TooLargeToCompile, Trace, Untraceable, checked_trace, is_tracing, rehearse, trace, warn
from ..engine import Value
from ..nn.structure import pays_off, structure
from ..support import hooks
from ..support.places import is_our_function
from . import losses
from .examples import Example
from .optimizers import SGD, Optimizer
from .trainers import Plan, Trainer

Holds = Callable[[], bool]  # whether a trace is still right

# Writing out the optimizer's step for each parameter pays for itself within these bounds.
SMALL_BATCH, FEWEST_STEPS, MOST_FUSED = 8, 1000, 3000


def fastest(eager: Trainer, example: Example, batch_size: int, rows: int, jit: bool | None, watched: bool) -> Trainer:
    """A compiled trainer if that is asked for, or is sure to be right and quicker for so many `rows`."""
    built_in = _is_built_in(eager.optimizer)
    if jit is None and not (built_in and eager.loss in losses.BY_NAME.values() and pays_off(eager.model, rows)):
        return eager
    if (jit is not None and not jit) or is_tracing():
        return eager
    try:
        found, holds = (_trace_any if jit else _trace_built_in)(eager, example)
        if any(not node.is_leaf or hooks.of(node) for node in found.live):
            raise Untraceable("a weight has a hook, or is the result of an earlier calculation")
        if watched and built_in and not set(eager.optimizer.params).issuperset(found.live):
            raise Untraceable("the callback might read the gradients of weights that are not being trained")
    except (Untraceable, TooLargeToCompile) as problem:
        if jit:
            warn("fit", problem)
        return eager
    except (ValueError, ArithmeticError):
        return eager  # the engine will meet this error again, at the right moment
    if built_in and batch_size < SMALL_BATCH and rows >= FEWEST_STEPS * batch_size and len(found.live) <= MOST_FUSED:
        return FusedTrainer(eager, found, holds, batch_size, watched)
    return CompiledTrainer(eager, found, holds)


def _trace_built_in(eager: Trainer, example: Example) -> tuple[Trace, Holds]:
    before = structure(eager.model) or []

    def holds() -> bool:
        now = structure(eager.model) or []
        return len(now) == len(before) and all(map(operator.is_, now, before))

    return replace(trace(lambda cells: [eager.row_loss(cells)], example), built_in=True), holds


def _trace_any(eager: Trainer, example: Example) -> tuple[Trace, Holds]:
    snapshot = Snapshot(eager.model, eager.loss)
    loss = rehearse(lambda: eager.row_loss(example))
    return checked_trace(lambda cells: [eager.row_loss(cells)], example, [loss], snapshot.holds), snapshot.holds


def _is_built_in(optimizer: Any) -> bool:
    """Whether the optimizer's public methods are ours, so that calling `_advance` in their place is the same."""
    methods = [getattr(optimizer, name, None) for name in ("step", "zero_grad", "_update")]
    return isinstance(optimizer, Optimizer) and all(map(is_our_function, methods))


class CompiledTrainer(Trainer):
    """Keeps the parameters' numbers in a list, and writes them back only when someone might look."""

    _numbers: list[float]
    _grads: list[float]

    def __init__(self, eager: Trainer, found: Trace, holds: Holds) -> None:
        super().__init__(eager.model, eager.loss, eager.optimizer, eager.inputs)
        self._eager, self._trace, self._holds = eager, found, holds
        self._built_in = _is_built_in(self.optimizer)
        self._advance = self.optimizer._advance if self._built_in else self._step
        self._parameters: list[Value] = list(self.optimizer.params if self._built_in else found.live)
        self._live = list(dict.fromkeys(self._parameters + found.live))  # frozen weights come last
        self._frozen = len(self._live) > len(self._parameters)
        self._settings = self._current_settings()
        self._code = self._compile()
        self._read()

    def train(self, batch: Sequence[Example]) -> float:
        try:
            total, grads = self._code(self._numbers, batch, 1.0 / len(batch))
            if math.isfinite(total):
                moved = self._advance(self._numbers[: len(grads)] if self._frozen else self._numbers, grads)
                self._numbers = moved + self._numbers[len(grads) :] if self._frozen else moved
                self._grads = grads
                return total  # type: ignore[no-any-return]
        except (ValueError, ArithmeticError):
            pass
        return self._on_the_engine(self._eager.train, batch)

    def evaluate(self, examples: Sequence[Example]) -> float:
        try:
            return float(sum(self._losses(self._numbers, examples)))
        except (ValueError, ArithmeticError):
            return self._on_the_engine(self._eager.evaluate, examples)

    def hand_back(self) -> None:
        for parameter, number, gradient in zip(self._parameters, self._numbers, self._grads):
            parameter.data, parameter.grad = number, gradient

    def resume(self) -> Trainer:
        hooked = hooks.registered and any(map(hooks.of, self._live))
        if hooked or not self._holds() or self._current_settings() != self._settings:
            return self._eager
        self._read()
        return self

    def _compile(self) -> Callable[..., Any]:
        return compile_gradients(self._trace, self._live, len(self._parameters))

    @cached_property
    def _losses(self) -> Callable[..., list[float]]:
        return compile_outputs(replace(self._trace, live=self._live), single=True)

    def _current_settings(self) -> Any:
        """What the compiled code assumes about the optimizer."""
        return self._built_in and (_is_built_in(self.optimizer), list(self.optimizer.params))

    def _read(self) -> None:
        self._numbers = [float(node.data) for node in self._live]
        self._grads = [parameter.grad for parameter in self._parameters]

    def _on_the_engine(self, work: Callable[[Any], float], rows: Any) -> float:
        """Something failed or was not finite. The engine either copes with that, or words the error."""
        self.hand_back()
        try:
            return work(rows)
        finally:
            self._read()

    def _step(self, numbers: list[float], grads: list[float]) -> list[float]:
        """A step of the user's own optimizer, which needs the numbers in the Values."""
        self.zero_grad()
        if not math.isfinite(sum(grads)):
            raise FloatingPointError
        self._grads = grads
        self.hand_back()
        self.optimizer.step()
        return [float(parameter.data) for parameter in self._parameters]


class FusedTrainer(CompiledTrainer):
    """For many steps on small batches: one call does whole epochs, the optimizer's steps included."""

    _memories: list[float]
    _steps: int
    _rates: Callable[[int], Any]

    def __init__(self, eager: Trainer, found: Trace, holds: Holds, batch_size: int, watched: bool) -> None:
        self._batch_size, self._watched = batch_size, watched
        super().__init__(eager, found, holds)

    def epochs(self, plans: Sequence[Plan], means: list[float], rows: int) -> None:
        try:
            totals, numbers, memories, grads = self._code(
                self._numbers, self._memories, plans, self._rates, self._steps
            )
            # Once an inf or a nan is in a parameter or a memory it stays, so one check at the end is enough.
            if math.isfinite(sum(chain(totals, numbers, memories))):
                self._numbers, self._memories, self._grads = numbers, memories, grads
                self._steps += sum(map(len, plans))
                means += [total / rows for total in totals]
                return
        except (ValueError, ArithmeticError):
            pass
        super().epochs(plans, means, rows)

    def train(self, batch: Sequence[Example]) -> float:
        return self._on_the_engine(self._eager.train, batch)

    def hand_back(self) -> None:
        super().hand_back()
        count, self.optimizer._steps = len(self._parameters), self._steps
        self.optimizer._state = tuple([self._memories[i : i + count] for i in range(0, len(self._memories), count)])

    def _compile(self) -> Callable[..., Any]:
        update, rates = self.optimizer._update, self.optimizer._rates(1)
        state = update([0.0], [0.0], self.optimizer._state, rates, math.sqrt)[1]
        kept = self._kept = len(state)

        def one_parameter(cells: list[Value]) -> list[Value]:
            memories = tuple([[memory] for memory in cells[1 : kept + 1]])
            moved, state = update(cells[:1], [cells[kept + 1]], memories, cells[kept + 2 :], ops.SQRT)
            return [*moved, *chain(*state)]

        rule = trace(one_parameter, [1.0] * (kept + 2 + len(rates)))
        sgd = self.optimizer
        plain = type(sgd) is SGD and not (sgd.momentum or sgd.weight_decay or kept or self._watched)
        return compile_epochs(self._trace, self._live, len(self._parameters), rule, self._batch_size, plain)

    def _current_settings(self) -> Any:
        return super()._current_settings(), {k: v for k, v in vars(self.optimizer).items() if k[0] != "_"}

    def _read(self) -> None:
        super()._read()
        self._rates, self._steps = self.optimizer._rates, self.optimizer._steps
        self._memories = list(chain(*self.optimizer._state)) or [0.0] * (self._kept * len(self._grads))
