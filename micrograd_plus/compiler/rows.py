"""Compiles a function of one row into a loop over many rows, for `fit` and `predict`."""

from collections.abc import Callable, Sequence
from typing import Any

from ..engine import Value
from ..support.checks import as_items
from .emitting import Additions, Emitter, define, indented, may_raise, numbered, unpacked
from .terms import Operand, Program
from .tracing import Trace, is_tracing, trace


class Loop:
    """The terms of one row, with the numbers of the Values `live` in variables."""

    def __init__(self, found: Trace, live: Sequence[Value], exact: bool = True) -> None:
        self.trace, self.live, self.program = found, live, Program()
        self.weights, self.cells = numbered("w", len(live)), numbered("x", len(found.arguments))
        self.program.inputs(live, self.weights)
        self.program.inputs(found.arguments, self.cells, varies=True)
        self.program.add(found.nodes, exact=exact)
        self.outputs = self.program.operands(found.outputs)
        self.checks = may_raise(self.program.terms)

    def gradients(self, count: int) -> list[Operand]:
        """The output's gradient by each of the first `count` live Values, times the variable `scale`."""
        scale = Value(1.0)
        self.program.inputs([scale], ["scale"])
        graph = self.trace.gradients(self.live[:count], [scale])
        return self.program.add_gradients(graph, scale.born)

    def write(self, results: Sequence[Operand] = (), variables: Sequence[Operand] = ()) -> Emitter:
        """Write the lines that start the function, and the loop as far as its arithmetic goes."""
        emitter = Emitter(self.program.terms, [*self.outputs, *results], [*self.checks, *variables])
        once = emitter.statements([term for term in self.program.terms if not term.varies])
        each_row = emitter.statements([term for term in self.program.terms if term.varies])
        # The first 256 variables of a function are quicker to reach, so the busy ones are named first.
        busy = " = ".join(emitter.variables[len(once) :] + self.cells)
        self.start = ["if False:", f"    {busy} = 0.0", *unpacked(self.weights, "numbers")]
        self.lines = [*once, f"for {', '.join(self.cells)}, in rows:", *indented(each_row)]
        return emitter

    def write_sums(self, additions: Additions, variables: Sequence[Operand] = ()) -> Emitter:
        """Write a loop that adds each row's output to `total`, and its gradients to their targets."""
        emitter = self.write(additions.others, [*additions.groups, *variables])
        emitter.namespace["zeros"] = (0.0,) * additions.count
        self.lines += indented([f"total += {emitter.text(self.outputs[0])}", *additions.statements(emitter)])
        return emitter


def compiled_outputs(model: Any, rows: list[list[float]]) -> list[Any] | None:
    """A built-in model's outputs from compiled code. None where the engine must do the job, or word the error."""
    if is_tracing():
        return None
    try:
        found = trace(lambda row: as_items(model(row)), rows[0])
        return compile_outputs(found, len(found.outputs) == 1)([float(node.data) for node in found.live], rows)
    except (ValueError, ArithmeticError):
        return None


def compile_outputs(found: Trace, single: bool) -> Callable[..., list[Any]]:
    """A function of (numbers, rows) that gives each row's outputs. `numbers` are those of `found.live`."""
    loop = Loop(found, found.live)
    emitter = loop.write()
    outputs = ", ".join(map(emitter.text, loop.outputs))
    body = [*loop.start, "results = []", *loop.lines, f"    results.append({outputs if single else f'[{outputs}]'})"]
    return define("outputs(numbers, rows)", [*body, "return results"], emitter.namespace)[0]


def compile_gradients(found: Trace, live: Sequence[Value], count: int) -> Callable[..., Any]:
    """A function of (numbers, rows, scale) that gives the summed loss, and its gradients times `scale`.

    `numbers` are those of `live`, of which the first `count` get a gradient. A result that is not
    finite may be wrong, and should be worked out again on the engine.
    """
    loop = Loop(found, live, exact=not found.built_in)
    sums = numbered("g", count)
    emitter = loop.write_sums(Additions(sums, loop.gradients(count)))
    body = [*loop.start, "total = 0.0", *unpacked(sums, "zeros"), *loop.lines, f"return total, [{', '.join(sums)}]"]
    return define("gradients(numbers, rows, scale)", body, emitter.namespace)[0]
