"""Adds up the gradients of a wide neuron with `sumprod` over the whole batch, in place of one `+=` per weight and row.

    deltas0.append(t7); inputs0.append(t3)                     # for each row: the neuron's gradient, and its inputs
    sums[0:64] = map(sumprod, repeat(deltas0), zip(*inputs0))  # after the last row

That is quicker on a large batch, and has no code for each weight, which takes most of the time of compiling.
"""

from itertools import groupby
from typing import NamedTuple

from .codegen import Additions, CodeWriter
from .ir import TUPLE, Operand, Program, Term, is_switched

FEWEST_ROWS = 32  # in a batch
_FEWEST_WEIGHTS = 12


class _Run(NamedTuple):
    """Weights that stand side by side, and whose gradients are all `delta` times one of the `inputs`."""

    start: int
    stop: int
    delta: Operand
    inputs: Operand


class OverTheBatch:
    """Making one takes its part out of `additions`. `positions` tells where in the list `sums` each target belongs."""

    def __init__(self, program: Program, additions: Additions, positions: dict[str, int]) -> None:
        self._runs: list[_Run] = []

        def run_of(numbered: tuple[int, tuple[str, Operand, Operand]]) -> tuple[Operand, int] | None:
            i, (target, shared, own) = numbered
            # Where an input is switched, skipping it gains more.
            is_dense = target in positions and type(own) is Term and own.varies and not is_switched(own)
            return (shared, positions[target] - i) if is_dense else None

        left = []
        for key, group in groupby(enumerate(additions.parts), run_of):
            parts = [part for _, part in group]
            if key is None or len(parts) < _FEWEST_WEIGHTS:
                left += parts
            else:
                start, inputs = positions[parts[0][0]], program.make(TUPLE, *[own for _, _, own in parts])
                self._runs.append(_Run(start, start + len(parts), key[0], inputs))
        additions.parts = left
        # Neurons that are never off see every row, so they can share one list of their inputs.
        self._shared = {run.inputs: f"inputs{k}" for k, run in enumerate(self._runs) if not is_switched(run.delta)}
        self.needs = [operand for run in self._runs for operand in (run.delta, run.inputs)]

    def before(self) -> list[str]:
        return [f"deltas{k}, inputs{k} = [], []" for k in range(len(self._runs))]

    def each_row(self, writer: CodeWriter) -> list[str]:
        lines = [f"{name}.append({writer.text(inputs)})" for inputs, name in self._shared.items()]
        for k, run in enumerate(self._runs):
            delta = writer.text(run.delta)
            both = f"if {delta}: deltas{k}.append({delta}); inputs{k}.append({writer.text(run.inputs)})"
            lines.append(both if is_switched(run.delta) else f"deltas{k}.append({delta})")
        return lines

    def after(self) -> list[str]:
        lines = [f"{name} = list(zip(*{name}))" for name in self._shared.values()]
        for k, run in enumerate(self._runs):
            columns = f"zip(*inputs{k})" if is_switched(run.delta) else self._shared[run.inputs]
            lines.append(f"if deltas{k}: sums[{run.start}:{run.stop}] = map(sumprod, repeat(deltas{k}), {columns})")
        return lines
