"""Compiles a function of one row into a loop over many rows, for `fit` and `predict`."""

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from itertools import repeat
from typing import Any

from .._core import clock
from ..engine import Value
from ..ops import Number
from .codegen import Additions, CodeWriter, define, indented, may_raise, named_first, numbered, unpacked
from .ir import TUPLE, Intrinsic, Operand, Program
from .over_the_batch import FEWEST_ROWS, OverTheBatch
from .sparse import SparsePass
from .trace import Fetch, Trace

type Row = list[float]

# What hands the work to the engine. A KeyError is from a table that is not among the model's parameters.
ENGINE_ERRORS = (ValueError, ArithmeticError, KeyError)


class Loop:
    """The terms of one row, with the numbers of the Values `captured` in variables.

    A row has a cell for each argument. For a Value that is looked up, that holds its position in the list `table`.
    """

    def __init__(self, trace: Trace, captured: Sequence[Value], exact: bool = True) -> None:
        self.trace, self.captured, self.program = trace, captured, Program(is_loop=True)
        self.weights, self.cells = numbered("w", len(captured)), numbered("x", len(trace.arguments))
        cell_of = dict(zip(trace.arguments, self.cells))
        self.looked_up = {node: cell for node, cell in cell_of.items() if node not in trace.plain}
        self._weight_terms = self.program.inputs(captured, self.weights)
        self.program.inputs(cell_of, self.cells, varies=True)
        self.program.inputs(self.looked_up, [f"{cell}_value" for cell in self.looked_up.values()], varies=True)
        self.program.add(trace.nodes, exact=exact)
        self.outputs = self.program.operands(trace.outputs)
        self.checks, self._forward_terms = may_raise(self.program.terms), set(self.program.terms)

    def gradients(self, count: int) -> list[Operand]:
        """The output's gradient by the first `count` captured Values and those looked up, times `scale`."""
        scale, start = Value(1.0), clock.now()
        self.program.inputs([scale], ["scale"])
        return self.program.add_gradients(
            self.trace.gradients([*self.captured[:count], *self.looked_up], [scale]), start
        )

    def write(self) -> CodeWriter:
        """Write the loop, as far as its arithmetic goes."""
        return self._write(SparsePass(self.program, [*self.outputs, *self.checks]))

    def write_sums(self, additions: Additions, needs: Sequence[Operand] = (), *, in_place: bool = False) -> CodeWriter:
        """Write a loop that adds each row's output to `total`, and its gradients to their targets.

        What the caller `needs` gets a variable. With `in_place`, the targets are the weights themselves.
        """
        sparse = SparsePass(self.program, [*self.outputs, *self.checks, *additions.factors, *needs])
        weights = dict(zip(self.weights, self._weight_terms)) if in_place else {}
        additions.parts = sparse.take(additions.parts, weights, self._forward_terms)
        variables = [*needs, *additions.shared, *([*self.outputs, *additions.others] if in_place else ())]
        writer = self._write(sparse, additions.others, variables)
        self.lines += indented([f"total += {writer.text(self.outputs[0])}", *additions.statements(writer)])
        return writer

    def slice_the_weights(self) -> None:
        """For a function in which the weights do not change: a wide neuron's are then a slice of `numbers`."""
        position: dict[Operand, int] = {term: i for i, term in enumerate(self._weight_terms)}
        for term in self.program.terms:
            if term.op is TUPLE and (start := position.get(term.args[0])) is not None:
                stop = start + len(term.args)
                if list(term.args) == self._weight_terms[start:stop]:
                    term.op, term.args = Intrinsic(f"numbers[{start}:{stop}]"), ()

    def start(self, body: Sequence[str]) -> list[str]:
        """The lines that come before the body: they give a variable to each weight that it names."""
        used = _named(self.weights, body)
        source = "numbers" if len(used) == len(self.weights) else f"map(numbers.__getitem__, {[*used.values()]})"
        return [*named_first(self._busy, list(used)), *unpacked(list(used), source), *self._check]

    def _write(
        self, sparse: SparsePass, results: Sequence[Operand] = (), variables: Sequence[Operand] = ()
    ) -> CodeWriter:
        terms = sparse.terms()
        writer = CodeWriter(terms, [*self.outputs, *results], [*self.checks, *variables])
        once = writer.statements([term for term in terms if not term.varies])
        each_row = [f"{cell}_value = table[{cell}]" for cell in self.looked_up.values()]
        each_row += [f"{name} = {writer.text(start)}" for name, start in sparse.starts]
        each_row += writer.statements([term for term in terms if term.varies])
        self._busy = [name for name, _ in sparse.starts] + writer.variables[len(once) :] + self.cells
        # The engine takes over from a weight that is not finite, since for it 0 * inf is nan.
        self._check = ["if not isfinite(sum(numbers)): raise ArithmeticError"] if sparse.starts else []
        self.lines = [*once, f"for {', '.join(self.cells)}, in rows:", *indented(each_row)]
        return writer


def _named(variables: Sequence[str], lines: Sequence[str]) -> dict[str, int]:
    """Those of the variables that these lines have, each with its position."""
    words = set(re.findall(r"[wg]\d+", "\n".join(lines)))
    return {name: i for i, name in enumerate(variables) if name in words}


class Kernel:
    """A trace as functions of many rows.

    They are given `numbers` for the `values`, of which the first `count` are trained. Any `others` that the trace reads
    count with the `.data` that they hold.
    """

    def __init__(
        self, trace: Trace, values: Sequence[Value], others: Sequence[Value] = (), count: int = 0, batch_size: int = 1
    ) -> None:
        everything = list(dict.fromkeys([*values, *others]))
        self._trace, self._count, self._others = trace, count, everything[len(values) :]
        self._batch_size = batch_size
        self._position: dict[Number, int] = {value: i for i, value in enumerate(everything)}
        self._getters: list[Callable[[object], Sequence[Any]]] = [
            fetch.get if fetch.is_random else self._finder(fetch) for fetch in trace.fetches
        ]
        # A table may be large, so beside one only the Values that are read directly get a variable.
        self.looks_up = trace.looks_up
        self._direct = trace.captured if self.looks_up else everything
        self._positions = [self._position[value] for value in self._direct]

    def outputs(self, numbers: list[float], rows: Sequence[Row]) -> list[list[float]] | None:
        """None if some row fails. The engine then copes with it, or words the error."""
        numbers = numbers + [float(value.data) for value in self._others]
        try:
            return self._outputs(self._picked(numbers), self.completed(rows), numbers)
        except ENGINE_ERRORS:
            return None

    def gradients(self, numbers: list[float], rows: Sequence[Row], scale: float) -> tuple[float, list[float]]:
        """The summed loss, and its gradients times `scale`. If not finite they may be wrong: ask the engine."""
        if not self.looks_up:
            return self._gradients(numbers, self.completed(rows), scale, None, None)
        sums = [0.0] * len(numbers)
        total, direct = self._gradients(self._picked(numbers), self.completed(rows), scale, numbers, sums)
        for position, gradient in zip(self._positions, direct):
            sums[position] += gradient
        return total, sums[: self._count]

    def completed(self, rows: Sequence[Row]) -> Sequence[Row]:
        """The rows, each with what the trace fetches for it on the end."""
        if not self._getters:
            return rows
        rows = [list(row) for row in rows]
        for row in rows:
            for fetch, get in zip(self._trace.fetches, self._getters):
                row += get(fetch.argument(row))
        return rows

    def _finder(self, fetch: Fetch) -> Callable[[object], list[int]]:
        position = self._position
        return cache(lambda index: [position[value] for value in fetch.get(index)])

    def _picked(self, numbers: list[float]) -> list[float]:
        return [numbers[position] for position in self._positions] if self.looks_up else numbers

    @cached_property
    def _outputs(self) -> Callable[..., list[list[float]]]:
        loop = Loop(self._trace, self._direct)
        loop.slice_the_weights()
        writer = loop.write()
        body = ["results = []", *loop.lines]
        body += [f"    results.append([{', '.join(map(writer.text, loop.outputs))}])", "return results"]
        return define("outputs(numbers, rows, table)", [*loop.start(body), *body], writer.namespace)[0]

    @cached_property
    def _gradients(self) -> Callable[..., tuple[float, list[float]]]:
        loop = Loop(self._trace, self._direct, exact=not self._trace.built_in)
        sums = numbered("g", len(self._direct) if self.looks_up else self._count)
        targets = [*sums, *[f"table_sums[{cell}]" for cell in loop.looked_up.values()]]
        additions = Additions(targets, loop.gradients(len(sums)))
        positions = {name: i for i, name in enumerate(sums)} if self._batch_size >= FEWEST_ROWS else {}
        wide = OverTheBatch(loop.program, additions, positions)
        loop.slice_the_weights()
        writer = loop.write_sums(additions, wide.needs)
        body = [*wide.before(), *loop.lines, *indented(wide.each_row(writer))]
        added = _named(sums, body)
        writer.namespace |= {"zeros": (0.0,) * len(added), "repeat": repeat, "added": list(added.values())}
        body = ["total = 0.0", *unpacked(list(added), "zeros"), *body, f"sums = [{', '.join(added)}]"]
        if len(added) < len(sums):
            body += [f"sums, own = [0.0] * {len(sums)}, sums", "for i, gradient in zip(added, own): sums[i] = gradient"]
        body += [*wide.after(), "return total, sums"]
        return define(
            "gradients(numbers, rows, scale, table, table_sums)", [*loop.start(body), *body], writer.namespace
        )[0]
