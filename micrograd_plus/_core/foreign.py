"""Tells a *foreign* Value, which is one of a learner's own class, in micrograd's style or in microgpt's."""

from typing import Any, Protocol, TypeGuard

from .node import Node

_NEEDED = [("data",), ("grad",), ("_prev", "_children"), ("_backward", "_local_grads")]  # one of each


class ForeignValue(Protocol):
    data: Any
    grad: Any


def missing_attribute(candidate: object) -> str:
    """The first that a foreign Value must have and this object lacks, such as "._prev or ._children"."""
    lacking = (names for names in _NEEDED if not any(hasattr(candidate, name) for name in names))
    return " or ".join(f".{name}" for name in next(lacking, ()))


def is_foreign(candidate: object) -> TypeGuard[ForeignValue]:
    return not isinstance(candidate, (Node, type)) and not missing_attribute(candidate)


def refuse_foreign(candidate: object, what: str) -> None:
    """Both classes are usually called Value, so a plain "must be a Value" would make no sense."""
    if is_foreign(candidate):
        kind = type(candidate)
        raise TypeError(
            f"There are two Value classes here: {what} is a {kind.__module__}.{kind.__name__}, and this needs a "
            "micrograd_plus.Value. Build the whole graph from one of them. Yours works with draw, play, steps, "
            "explain, diagnose, gradcheck, check_graph, plot, and watch(..., step=)."
        )
