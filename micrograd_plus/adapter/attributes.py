"""Reads the attributes of foreign Values.

Foreign Values are told apart by `id`, as their class may compare and hash them in any way.
"""

import math
from collections.abc import Callable, Collection, Sequence
from types import FunctionType
from typing import Any

from .._core.checks import as_float
from .._core.walk import attributes


def listed_inputs(node: Any) -> Collection[Any]:
    return getattr(node, "_prev", None) or getattr(node, "_children", None) or ()


def stored_slopes(node: object) -> Any:
    """A result in microgpt's style has these."""
    return getattr(node, "_local_grads", None)


def closure_of(node: object) -> Callable[[], object] | None:
    """A result in micrograd's style has one."""
    closure = getattr(node, "_backward", None)
    return closure if callable(closure) and not stored_slopes(node) else None


def held_by(node: object) -> Sequence[Any]:
    """The variables that the node's closure took along from the op that made it."""
    closure = getattr(node, "_backward", None)
    if type(closure) is not FunctionType or closure.__closure__ is None:
        return ()
    try:
        return [cell.cell_contents for cell in closure.__closure__]
    except ValueError:  # a variable that was never assigned
        return ()


def number(given: object) -> float:
    """A gradient or a slope as a float. Some engines start with None, and a mistake may leave anything there."""
    if type(given) is float or type(given) is int:
        return given + 0.0
    plain = 0.0 if given is None else as_float(given)
    return math.nan if plain is None else plain


def flags_of(node: object) -> dict[str, bool]:
    return {name: flag for name, flag in attributes(node).items() if type(flag) is bool}
