"""The steps of `trainers.py` in compiled code, and the choice between the two."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from ..compiler.rows import compile_gradients, compile_outputs
from ..compiler.snapshot import Snapshot
from ..compiler.tracing import Trace, rehearse, trace, warn, watched_trace
from ..compiler.watching import TooLarge, Untraceable, is_watching
from ..places import is_ours
from .examples import Example
from .optimizers import Optimizer
from .trainers import Trainer

FEWEST_ROWS = 60  # compiling costs about as much as this many rows on the engine


def fastest(eager: Trainer, example: Example, batch_size: int, rows: int, jit: bool | None) -> Trainer:
    """A compiled trainer if that is asked for, or is sure to be right and quicker for so many `rows`."""
    if jit is False or is_watching() or (jit is None and (rows < FEWEST_ROWS or not _is_built_in(eager.optimizer))):
        return eager
    try:
        snapshot = Snapshot(eager.model, eager.loss)
        if snapshot.built_in:
            found = trace(lambda cells: [eager.row_loss(cells)], example)
        elif jit:
            loss, verdict = rehearse(lambda: eager.row_loss(example), eager.model, eager.loss)
            if isinstance(verdict, Untraceable):
                raise verdict
            found = watched_trace(lambda cells: [eager.row_loss(cells)], example, [loss])
        else:
            return eager
        if any(node._rule is not None for node in found.live):
            raise Untraceable("it uses the result of an earlier calculation as a weight")
        return CompiledTrainer(eager, found, snapshot, batch_size)
    except (Untraceable, TooLarge) as problem:
        if jit:
            warn("fit", problem)
    except (ValueError, ArithmeticError):
        pass  # the engine will meet this error again, at the right moment
    return eager


def _is_built_in(optimizer: Any) -> bool:
    """Whether the optimizer's public methods are ours, so that calling `_advance` in their place is the same."""
    methods = [getattr(getattr(optimizer, name, None), "__code__", None) for name in ("step", "zero_grad", "_update")]
    return isinstance(optimizer, Optimizer) and all(code and is_ours(code) for code in methods)


class CompiledTrainer(Trainer):
    """Keeps the parameters' numbers in a list, and writes them back only when someone might look."""

    def __init__(self, eager: Trainer, found: Trace, snapshot: Snapshot, batch_size: int) -> None:
        super().__init__(eager.model, eager.loss, eager.optimizer, eager.inputs)
        self._eager, self._trace, self._snapshot = eager, found, snapshot
        self._built_in = _is_built_in(self.optimizer)
        self._parameters = self._listed()
        self._advance = self.optimizer._advance if self._built_in else self._step
        trained = set(self._parameters)
        self._frozen = [node for node in found.live if node not in trained]
        self._gradients = compile_gradients(found, self._parameters, self._frozen, batch_size)
        self._read()

    def train(self, batch: Sequence[Example]) -> float:
        try:
            total, grads = self._gradients(self._data + self._rest if self._rest else self._data, batch, 1 / len(batch))
            if math.isfinite(total):
                self._data, self._grads = self._advance(self._data, grads), grads
                return total
        except (ValueError, ArithmeticError):
            pass
        # Something failed or was not finite. The engine either copes with it or words the error.
        self.hand_back()
        try:
            return self._eager.train(batch)
        finally:
            self._read()

    def evaluate(self, examples: Sequence[Example]) -> float:
        numbers = self._data + self._rest
        try:
            return float(sum(self._losses([numbers[i] for i in self._places], examples)))
        except (ValueError, ArithmeticError):
            self.hand_back()
            return self._eager.evaluate(examples)

    def hand_back(self) -> None:
        for parameter, number, gradient in zip(self._parameters, self._data, self._grads):
            parameter.data, parameter.grad = number, gradient

    def resume(self) -> Trainer:
        if not self._snapshot.holds() or self._listed() != self._parameters:
            return self._eager
        self._read()
        return self

    @cached_property
    def _losses(self) -> Callable[..., list[float]]:
        return compile_outputs(self._trace, single=True)

    @cached_property
    def _places(self) -> list[int]:
        place = {node: i for i, node in enumerate(chain(self._parameters, self._frozen))}
        return [place[node] for node in self._trace.live]

    def _listed(self) -> list[Any]:
        return list(self.optimizer.params if self._built_in else self._trace.live)

    def _read(self) -> None:
        self._data = [float(parameter.data) for parameter in self._parameters]
        self._grads = [parameter.grad for parameter in self._parameters]
        self._rest = [float(node.data) for node in self._frozen]

    def _step(self, data: list[float], grads: list[float]) -> list[float]:
        """A step of the user's own optimizer, which needs the numbers in the Values."""
        if not math.isfinite(sum(grads)):
            raise FloatingPointError
        self.zero_grad()
        self._grads = grads
        self.hand_back()
        self.optimizer.step()
        return [float(parameter.data) for parameter in self._parameters]
