"""Compiles a function of one row into a loop over many rows, for `fit` and `predict`."""

from collections.abc import Callable, Sequence
from typing import Any

from ..engine import Value
from ..functions import as_items
from .emitting import Additions, Emitter, define, factors, indented, may_raise, numbered, unpacked
from .snapshot import Snapshot
from .terms import FAST_SUMPROD, Operand, Program
from .tracing import Trace, trace
from .watching import Untraceable, is_watching

_FEWEST_ROWS_TO_PREDICT = 100  # compiling costs about as much as this many rows on the engine
_FEWEST_ROWS_FOR_COLUMNS = 8


class _Loop:
    """The forward pass of a trace, with its live Values in the list `numbers`."""

    def __init__(self, trace: Trace, live: Sequence[Value], vectorize: bool = FAST_SUMPROD) -> None:
        self.program = Program(vectorize)
        self.weights, self.cells = numbered("w", len(live)), numbered("x", len(trace.arguments))
        self.program.inputs(live, self.weights)
        self.program.inputs(trace.arguments, self.cells, varies=True)
        self.outputs = self.program.add([*trace.nodes, *trace.outputs], trace.start)[len(trace.nodes) :]
        self.checks = may_raise(self.program.terms)

    def emitter(self, results: Sequence[Operand], variables: Sequence[Operand] = ()) -> Emitter:
        return Emitter(self.program.terms, [*self.outputs, *results], [*self.checks, *variables])

    def statements(self, emitter: Emitter) -> list[str]:
        """Everything up to the end of the loop's arithmetic."""
        once = emitter.statements([term for term in self.program.terms if not term.varies])
        each_row = emitter.statements([term for term in self.program.terms if term.varies])
        return [
            # The first 256 variables of a function are quicker to reach, so they should be the busy ones.
            f"{' = '.join(emitter.variables[len(once) :] + self.cells)} = 0.0",
            *unpacked(self.weights, "numbers"),
            *once,
            "for row in rows:",
            *indented(unpacked(self.cells, "row") + each_row),
        ]


def quick_outputs(model: Any, rows: list[list[float]]) -> list[Any] | None:
    """A built-in model's outputs from compiled code. None where the engine is quicker, or must do the job."""
    if len(rows) < _FEWEST_ROWS_TO_PREDICT or is_watching():
        return None
    try:
        if not Snapshot(model).built_in:
            return None
        found = trace(lambda row: as_items(model(row)), rows[0])
        return compile_outputs(found, len(found.outputs) == 1)([float(node.data) for node in found.live], rows)
    except (Untraceable, ValueError, ArithmeticError):
        return None


def compile_outputs(trace: Trace, single: bool) -> Callable[..., list[Any]]:
    """A function of (numbers, rows) that gives each row's outputs. `numbers` are those of `trace.live`."""
    loop = _Loop(trace, trace.live)
    emitter = loop.emitter([])
    body = ["results = []", *loop.statements(emitter)]
    outputs = ", ".join(map(emitter.text, loop.outputs))
    body += [f"    results.append({outputs if single else f'[{outputs}]'})", "return results"]
    return define("outputs(numbers, rows)", body, emitter.namespace)[0]


def compile_gradients(
    trace: Trace, parameters: Sequence[Value], frozen: Sequence[Value], batch_size: int
) -> Callable[..., tuple[float, list[float]]]:
    """A function of (numbers, rows, scale) that gives the summed loss, and its gradients times `scale`.

    `numbers` are those of `parameters`, then `frozen`. A nan in the result may stand for 0 times infinity.
    """
    loop, scale = _Loop(trace, [*parameters, *frozen]), Value(1.0)
    loop.program.inputs([scale], ["scale"])
    graph = trace.gradients(trace.outputs[0], parameters, scale)
    gradients = loop.program.add(graph, scale._stamp, exact=False)
    by_column = FAST_SUMPROD and batch_size >= _FEWEST_ROWS_FOR_COLUMNS
    emitter, body = (_summed_by_column if by_column else _summed_by_row)(loop, gradients)
    return define("gradients(numbers, rows, scale)", body, emitter.namespace)[0]


def _summed_by_row(loop: _Loop, gradients: list[Operand]) -> tuple[Emitter, list[str]]:
    names = numbered("g", len(gradients))
    additions = Additions(names, gradients)
    emitter = loop.emitter(additions.others, list(additions.groups))
    first, *rest = loop.statements(emitter)
    each_row = [f"total += {emitter.text(loop.outputs[0])}", *additions.statements(emitter)]
    listed = ", ".join(names)
    emitter.namespace["zeros"] = (0.0,) * len(names)
    return emitter, [
        first,
        "total = 0.0",
        f"{listed}, = zeros",
        *rest,
        *indented(each_row),
        f"return total, [{listed}]",
    ]


def _summed_by_column(loop: _Loop, gradients: list[Operand]) -> tuple[Emitter, list[str]]:
    """Each gradient is a product. Keep both factors for every row, and one `sumprod` adds it up for the batch."""
    pairs = [factors(gradient) for gradient in gradients]
    column = {factor: i for i, factor in enumerate(dict.fromkeys([each for pair in pairs for each in pair]), 1)}
    emitter = loop.emitter(list(column))
    emitter.namespace["pairs"] = [(column[a], column[b]) for a, b in pairs]
    return emitter, [
        "kept = []",
        *loop.statements(emitter),
        f"    kept.append(({', '.join(map(emitter.text, [loop.outputs[0], *column]))}))",
        "columns = list(zip(*kept))",
        "return sum(columns[0]), [sumprod(columns[a], columns[b]) for a, b in pairs]",
    ]
