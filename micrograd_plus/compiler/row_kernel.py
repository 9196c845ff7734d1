"""Compiles a function of one row into a loop over many rows, for `fit` and `predict`."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

from .._core import clock
from ..engine import Value
from ..ops import Number
from .codegen import Additions, CodeWriter, define, indented, may_raise, named_first, numbered, unpacked
from .ir import Operand, Program
from .trace import Fetch, Trace


class Loop:
    """The terms of one row, with the numbers of the Values `captured` in variables.

    A row has a cell for each argument. For a Value that is looked up, that holds its place in the list `table`.
    """

    def __init__(self, found: Trace, captured: Sequence[Value], exact: bool = True) -> None:
        self.trace, self.captured, self.program = found, captured, Program()
        self.weights, self.cells = numbered("w", len(captured)), numbered("x", len(found.arguments))
        cell_of = dict(zip(found.arguments, self.cells))
        self.looked_up = {node: cell for node, cell in cell_of.items() if node not in found.plain}
        self.program.inputs(captured, self.weights)
        self.program.inputs(cell_of, self.cells, varies=True)
        self.program.inputs(self.looked_up, [f"{cell}_value" for cell in self.looked_up.values()], varies=True)
        self.program.add(found.nodes, exact=exact)
        self.outputs = self.program.operands(found.outputs)
        self.checks = may_raise(self.program.terms)

    def gradients(self, count: int) -> list[Operand]:
        """The output's gradient by the first `count` live Values and those looked up, times the variable `scale`."""
        scale, start = Value(1.0), clock.now()
        self.program.inputs([scale], ["scale"])
        return self.program.add_gradients(
            self.trace.gradients([*self.captured[:count], *self.looked_up], [scale]), start
        )

    def write(self, results: Sequence[Operand] = (), variables: Sequence[Operand] = ()) -> CodeWriter:
        """Write the lines that start the function, and the loop as far as its arithmetic goes."""
        writer = CodeWriter(self.program.terms, [*self.outputs, *results], [*self.checks, *variables])
        once = writer.statements([term for term in self.program.terms if not term.varies])
        each_row = [f"{cell}_value = table[{cell}]" for cell in self.looked_up.values()]
        each_row += writer.statements([term for term in self.program.terms if term.varies])
        busy = writer.variables[len(once) :] + self.cells
        self.start = named_first(busy, self.weights) + unpacked(self.weights, "numbers")
        self.lines = [*once, f"for {', '.join(self.cells)}, in rows:", *indented(each_row)]
        return writer

    def write_sums(self, additions: Additions, variables: Sequence[Operand] = ()) -> CodeWriter:
        """Write a loop that adds each row's output to `total`, and its gradients to their targets."""
        writer = self.write(additions.others, [*additions.groups, *variables])
        self.lines += indented([f"total += {writer.text(self.outputs[0])}", *additions.statements(writer)])
        return writer


class Kernel:
    """A trace as functions of many rows. `numbers` are those of `values`, of which the first `count` are trained."""

    def __init__(self, found: Trace, values: Sequence[Value], count: int = 0) -> None:
        self._trace, self._count, self._size = found, count, len(values)
        self._place: dict[Number, int] = {value: i for i, value in enumerate(values)}
        self._getters = [fetch.get if fetch.is_random else self._finder(fetch) for fetch in found.fetches]
        # A table may be large, so beside one only the Values that are read directly get a variable.
        self.looks_up = found.looks_up
        self._direct = found.captured if self.looks_up else values
        self._places = [self._place[value] for value in self._direct]

    def outputs(self, numbers: list[float], rows: Sequence[Any]) -> list[list[float]]:
        return self._outputs(self._picked(numbers), self.completed(rows), numbers)  # type: ignore[no-any-return]

    def gradients(self, numbers: list[float], rows: Sequence[Any], scale: float) -> tuple[float, list[float]]:
        """The summed loss, and its gradients times `scale`. If not finite they may be wrong: ask the engine."""
        if not self.looks_up:
            return self._gradients(numbers, self.completed(rows), scale, None, None)  # type: ignore[no-any-return]
        sums = [0.0] * self._size
        total, direct = self._gradients(self._picked(numbers), self.completed(rows), scale, numbers, sums)
        for place, gradient in zip(self._places, direct):
            sums[place] += gradient
        return total, sums[: self._count]

    def completed(self, rows: Sequence[Any]) -> Sequence[Any]:
        """The rows, each with what the trace fetches for it on the end."""
        if not self._getters:
            return rows
        rows = [list(row) for row in rows]
        for row in rows:
            for fetch, get in zip(self._trace.fetches, self._getters):
                row += get(fetch.argument(row))
        return rows

    def _finder(self, fetch: Fetch) -> Callable[[Any], list[int]]:
        position = self._place
        return cache(lambda index: [position[value] for value in fetch.get(index)])

    def _picked(self, numbers: list[float]) -> list[float]:
        return [numbers[place] for place in self._places] if self.looks_up else numbers

    @cached_property
    def _outputs(self) -> Callable[..., Any]:
        loop = Loop(self._trace, self._direct)
        writer = loop.write()
        body = [*loop.start, "results = []", *loop.lines]
        body += [f"    results.append([{', '.join(map(writer.text, loop.outputs))}])", "return results"]
        return define("outputs(numbers, rows, table)", body, writer.namespace)[0]

    @cached_property
    def _gradients(self) -> Callable[..., Any]:
        loop = Loop(self._trace, self._direct, exact=not self._trace.built_in)
        sums = numbered("g", len(self._direct) if self.looks_up else self._count)
        targets = [*sums, *[f"table_sums[{cell}]" for cell in loop.looked_up.values()]]
        writer = loop.write_sums(Additions(targets, loop.gradients(len(sums))))
        writer.namespace["zeros"] = (0.0,) * len(sums)
        body = [*loop.start, "total = 0.0", *unpacked(sums, "zeros"), *loop.lines, f"return total, [{', '.join(sums)}]"]
        return define("gradients(numbers, rows, scale, table, table_sums)", body, writer.namespace)[0]
