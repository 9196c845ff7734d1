"""A model's outputs for many rows, from compiled code where that is safe and pays."""

from contextlib import suppress
from typing import Any

from .._core.checks import as_items, check_real
from ..compiler.row_kernel import Kernel
from ..compiler.trace import is_tracing, trace
from ..graph import bare
from .modes import evaluating
from .structure import pays_off


def outputs_of(model: Any, rows: list[list[float]]) -> list[Any]:
    """Plain floats: one per row, or a list per row."""
    with evaluating():
        if pays_off(model, len(rows)) and not is_tracing():
            with suppress(ValueError, ArithmeticError):  # the engine copes with it, or words the error
                return _compiled(model, rows)
        return [plain(model(row)) for row in rows]


def _compiled(model: Any, rows: list[list[float]]) -> list[Any]:
    found = trace(lambda row: as_items(model(row)), rows[0])
    values = list(dict.fromkeys([*found.captured, *(model.parameters() if found.fetches else ())]))
    outputs = Kernel(found, values).outputs([float(value.data) for value in values], rows)
    return outputs if isinstance(model(rows[0]), list) else [output for (output,) in outputs]


def plain(output: Any) -> Any:
    if isinstance(output, (list, tuple)):
        return [plain(each) for each in output]
    return check_real(bare(output), "The output of a model")
