"""Reads the attributes of foreign Values, and puts them back after the learner's code has run.

Foreign Values are told apart by `id`, as their class may compare and hash them in any way.
"""

import io
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from types import FunctionType
from typing import Any

from .._core.checks import as_float
from .._core.foreign import ForeignValue
from .._core.walk import attributes

_ABSENT = object()


def listed_inputs(node: Any) -> Collection[Any]:
    inputs: Collection[Any] = node._prev if hasattr(node, "_prev") else node._children
    return inputs or ()


def stored_slopes(node: object) -> Any:
    """A result in microgpt's style has these."""
    return getattr(node, "_local_grads", None)


def closure_of(node: object) -> Callable[[], object] | None:
    """A result in micrograd's style has one."""
    closure = getattr(node, "_backward", None)
    return closure if callable(closure) and not stored_slopes(node) else None


def held_by(closure: object) -> dict[str, object]:
    """The variables that a closure took along from the op that made it."""
    if type(closure) is not FunctionType or closure.__closure__ is None:
        return {}
    try:
        return {name: cell.cell_contents for name, cell in zip(closure.__code__.co_freevars, closure.__closure__)}
    except ValueError:  # a variable that was never assigned
        return {}


def number(given: object) -> float:
    """A gradient or a slope as a float. Some engines start with None, and a mistake may leave anything there."""
    if type(given) is float:
        return given
    plain = 0.0 if given is None else as_float(given)
    return math.nan if plain is None else plain


@contextmanager
def borrowed(nodes: Sequence[ForeignValue]) -> Iterator[None]:
    """Whatever the learner's code does in this block, it prints nothing, and the nodes end up as they were."""
    names = {"data", "grad", "_backward", "_local_grads", *attributes(nodes[0]), *attributes(nodes[-1])}
    saved = {name: [getattr(node, name, _ABSENT) for node in nodes] for name in names if hasattr(nodes[-1], name)}
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        for name, column in saved.items():
            for node, before in zip(nodes, column):
                if getattr(node, name, _ABSENT) is not before:
                    _put_back(node, name, before)


def _put_back(node: object, name: str, before: object) -> None:
    if before is _ABSENT or getattr(before, "__self__", None) is node:  # a method comes from the class
        getattr(node, "__dict__", {}).pop(name, None)
    else:
        setattr(node, name, before)
