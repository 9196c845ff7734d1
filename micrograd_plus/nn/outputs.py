"""A model's outputs for many rows, as plain floats."""

from collections.abc import Callable
from typing import Any

from .._core.backends import predictors
from .._core.checks import check_real
from .._core.foreign import is_foreign
from ..engine import Value
from ..graph import bare
from .modes import evaluating


def outputs_of(model: Callable[[list[float]], object], rows: list[list[float]]) -> list[Any]:
    """One float per row, or a list per row."""
    with evaluating():
        for predictor in predictors:
            if (outputs := predictor(model, rows)) is not None:
                return outputs
        return [plain(model(row)) for row in rows]


def plain(output: object) -> Any:
    if isinstance(output, (list, tuple)):
        return [plain(part) for part in output]
    if type(output) is not float and not isinstance(output, Value) and is_foreign(output):
        output = output.data
    return check_real(bare(output), "The output of a model")
