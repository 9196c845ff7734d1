"""Tells whether a model is made of built-in parts only. `fit` and `predict` compile nothing else unasked."""

from typing import Any

from .._core.locations import is_our_function
from ..engine import Value
from ..functions import softmax
from .activations import ACTIVATIONS

_AS_SHIPPED = [(table, dict(table)) for table in (vars(Value), ACTIVATIONS)]


def structure(model: Any) -> list[Any] | None:
    """Every object that decides what the model computes, or None if any of it is the user's code."""
    if any(table.get(name) is not thing for table, shipped in _AS_SHIPPED for name, thing in shipped.items()):
        return None
    found = [model]
    for thing in found:  # the list grows as we go
        kind = type(thing)
        if (
            kind in (Value, float, bool)
            or thing is softmax
            or (kind is str and is_our_function(ACTIVATIONS.get(thing)))
        ):
            continue
        if kind is list:
            found += thing
        elif _is_built_in_model(kind):
            found += [getattr(thing, name) for name in kind._made_of + kind._fetches]
        else:
            return None
    return found


def _is_built_in_model(kind: type) -> bool:
    """A subclass only inherits `_made_of`. A jitted function has that too, but no `_fetches`."""
    return "_made_of" in vars(kind) and hasattr(kind, "_fetches") and is_our_function(kind.__call__)


def pays_off(model: Any, rows: int) -> bool:
    """Whether the model is built in, and compiling saves more than it costs. A wide one needs more rows for that."""
    parts = structure(model) if rows >= 120 else None
    return parts is not None and rows >= min(1000, 120 + list(map(type, parts)).count(Value) / 40)
