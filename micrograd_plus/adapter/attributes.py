"""Reads the attributes of foreign Values, and puts them back after the learner's code has run.

Foreign Values are told apart by `id`, as their class may compare and hash them in any way.
"""

import io
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import compress, repeat
from operator import is_not
from types import FunctionType
from typing import Any

from .._core.checks import as_float
from .._core.foreign import ForeignValue
from .._core.walk import attributes

_ABSENT = object()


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


@contextmanager
def borrowed(nodes: Sequence[ForeignValue]) -> Iterator[None]:
    """Whatever the learner's code does in this block, it prints nothing, and the nodes end up as they were."""
    names = [name for name in {"data", "grad", "_backward", *attributes(nodes[-1])} if hasattr(nodes[-1], name)]
    saved = {name: _column(nodes, name) for name in names}
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        for name, column in saved.items():
            for node, before in compress(zip(nodes, column), map(is_not, _column(nodes, name), column)):
                if before is _ABSENT or (name == "_backward" and getattr(before, "__self__", None) is node):
                    getattr(node, "__dict__", {}).pop(name, None)  # a method comes from the class
                else:
                    setattr(node, name, before)


def _column(nodes: Sequence[object], name: str) -> list[object]:
    return list(map(getattr, nodes, repeat(name), repeat(_ABSENT)))
