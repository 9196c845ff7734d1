"""The steps of `trainers.py` in compiled code, and the choice between the two."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

from .. import hooks, ops
from ..compiler.epochs import compile_epochs
from ..compiler.rows import compile_gradients, compile_outputs, pays_off
from ..compiler.snapshot import Snapshot
from ..compiler.tracing import Trace, built_in_trace, checked_trace, rehearse, trace, warn
from ..compiler.watching import TooLarge, Untraceable, is_watching
from ..engine import Value
from ..places import is_ours
from .examples import Example
from .optimizers import Optimizer
from .trainers import Plan, Trainer

# Writing out the optimizer's step for each parameter pays for itself within these bounds.
SMALL_BATCH, FEWEST_STEPS, MOST_FUSED = 8, 1000, 3000


def fastest(eager: Trainer, example: Example, batch_size: int, rows: int, jit: bool | None, watched: bool) -> Trainer:
    """A compiled trainer if that is asked for, or is sure to be right and quicker for so many `rows`."""
    built_in = _is_built_in(eager.optimizer)
    if not (built_in and pays_off(eager.model, rows) if jit is None else jit) or is_watching():
        return eager
    try:
        found, snapshot = _trace_row(eager, example, users_too=bool(jit))
        if any(node._rule is not None or node._hooks for node in found.live):
            raise Untraceable("a weight has a hook, or is the result of an earlier calculation")
        if watched and built_in and not set(eager.optimizer.params).issuperset(found.live):
            raise Untraceable("the callback might read the gradients of weights that are not being trained")
    except (Untraceable, TooLarge) as problem:
        if jit:
            warn("fit", problem)
        return eager
    except (ValueError, ArithmeticError):
        return eager  # the engine will meet this error again, at the right moment
    if built_in and batch_size < SMALL_BATCH and rows >= FEWEST_STEPS * batch_size and len(found.live) <= MOST_FUSED:
        return FusedTrainer(eager, found, snapshot, batch_size, watched)
    return CompiledTrainer(eager, found, snapshot)


def _trace_row(eager: Trainer, example: Example, users_too: bool) -> tuple[Trace, Snapshot]:
    def row_loss(cells: list[Value]) -> list[Value]:
        return [eager.row_loss(cells)]

    if not users_too:
        snapshot = Snapshot(eager.model, eager.loss, built_in_only=True)
        return built_in_trace(row_loss, example), snapshot
    loss, verdict = rehearse(lambda: eager.row_loss(example), eager.model, eager.loss)
    if isinstance(verdict, Untraceable):
        raise verdict
    return checked_trace(row_loss, example, [loss], verdict), verdict


def _is_built_in(optimizer: Any) -> bool:
    """Whether the optimizer's public methods are ours, so that calling `_advance` in their place is the same."""
    methods = [getattr(getattr(optimizer, name, None), "__code__", None) for name in ("step", "zero_grad", "_update")]
    return isinstance(optimizer, Optimizer) and all(code and is_ours(code) for code in methods)


class CompiledTrainer(Trainer):
    """Keeps the parameters' numbers in a list, and writes them back only when someone might look."""

    _numbers: list[float]
    _grads: list[float]

    def __init__(self, eager: Trainer, found: Trace, snapshot: Snapshot) -> None:
        super().__init__(eager.model, eager.loss, eager.optimizer, eager.inputs)
        self._eager, self._trace, self._snapshot = eager, found, snapshot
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
        hooked = hooks.registered and any(node._hooks for node in self._live)
        if hooked or not self._snapshot.holds() or self._current_settings() != self._settings:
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

    def __init__(self, eager: Trainer, found: Trace, snapshot: Snapshot, batch_size: int, watched: bool) -> None:
        self._batch_size, self._watched = batch_size, watched
        super().__init__(eager, found, snapshot)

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
            moved, state = update(cells[:1], [cells[kept + 1]], memories, cells[kept + 2 :], ops.sqrt)
            return [*moved, *chain(*state)]

        rule = trace(one_parameter, [1.0] * (kept + 2 + len(rates)))
        return compile_epochs(self._trace, self._live, len(self._parameters), rule, self._batch_size, self._watched)

    def _current_settings(self) -> Any:
        return super()._current_settings(), {k: v for k, v in vars(self.optimizer).items() if k[0] != "_"}

    def _read(self) -> None:
        super()._read()
        self._rates, self._steps = self.optimizer._rates, self.optimizer._steps
        self._memories = list(chain(*self.optimizer._state)) or [0.0] * (self._kept * len(self._grads))
