"""Takes arguments and results apart into their numbers and their shape, and puts them together again."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any

from ..engine import Value
from ..functions import array_like
from .kinds import is_array


class Fixed:
    """Something that gets no stand-in, such as a model. A trace is for this very object."""

    def __init__(self, thing: Any) -> None:
        self.thing = thing

    def __hash__(self) -> int:
        return id(self.thing)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fixed) and other.thing is self.thing


def flatten(thing: Any, leaves: list[Any], ints_fixed: int = 0, values_fixed: bool = False) -> Any:
    """Add the numbers and Values in `thing` to `leaves`, and give its shape, which can be a key.

    Ints that lie less than `ints_fixed` deep are part of the shape instead.
    """
    kind = type(thing)
    if kind is list or kind is tuple:
        if set(map(type, thing)) == {float}:
            leaves += thing
            return kind, (float,) * len(thing)
        return kind, tuple([flatten(item, leaves, ints_fixed - 1, values_fixed) for item in thing])
    if kind is float or (isinstance(thing, Value) and not values_fixed):
        leaves.append(thing)
        return float if kind is float else Value
    if kind.__name__ in ("bool", "bool_", "str", "NoneType") or (ints_fixed > 0 and isinstance(thing, Integral)):
        return "constant", (kind.__name__, thing)  # by name, as `int` in a shape stands for an int that varies
    if isinstance(thing, Real):
        leaves.append(float(thing))
        return int if isinstance(thing, Integral) else float
    if kind is dict:
        return dict, (tuple(thing), flatten(list(thing.values()), leaves, ints_fixed, values_fixed))
    if isinstance(thing, tuple) and hasattr(thing, "_make"):
        return "named", (kind, flatten(tuple(thing), leaves, ints_fixed, values_fixed))
    if is_array(thing):
        return "array", (kind, thing.shape, flatten(thing.ravel().tolist(), leaves, ints_fixed, values_fixed))
    return "fixed", Fixed(thing)


def rebuild(shape: Any, leaves: Iterator[Any]) -> Any:
    """Undo `flatten`, with other leaves."""
    if type(shape) is not tuple:
        return next(leaves)
    kind, inside = shape
    if kind is list or kind is tuple:
        return kind([rebuild(item, leaves) for item in inside])
    if kind is dict:
        return dict(zip(inside[0], rebuild(inside[1], leaves)))
    if kind == "named":
        return inside[0]._make(rebuild(inside[1], leaves))
    if kind == "array":
        return array_like(inside[0], inside[1], rebuild(inside[2], leaves))
    return inside[1] if kind == "constant" else inside.thing


def parts(shape: Any) -> Iterator[Any]:
    """Everything in a shape, at any depth."""
    if type(shape) is tuple:
        for item in shape:
            yield from parts(item)
    else:
        yield shape
