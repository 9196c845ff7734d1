"""Checks on what users pass in, and the wording of the errors."""

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypeVar

from .ops import Op

T = TypeVar("T")


def as_float(thing: Any) -> float | None:
    """Give any real number as a plain float, and None for everything else."""
    if type(thing) is int or isinstance(thing, (float, Real, Decimal)):
        return float(thing)
    if getattr(thing, "ndim", None) == 0:  # a NumPy bool, or an array or tensor with no axes
        item = thing.item()
        return float(item) if isinstance(item, Real) else None
    return None


def is_list(thing: Any) -> bool:
    """Whether this holds several things, as a list or an array does. Text does not."""
    return isinstance(thing, Iterable) and not isinstance(thing, (str, bytes)) and getattr(thing, "ndim", 1) != 0


def real(thing: Any, what: str) -> float:
    """Give any real number as a plain float, or raise a TypeError that says what to do."""
    number = as_float(thing)
    if number is not None:
        return number
    if isinstance(thing, (str, bytes)):
        problem = f"the text {thing[:40]!r}. Convert it with float() first"
    elif hasattr(thing, "_apply"):
        problem = "a Value. Use that Value as it is, or its .data for the bare number"
    elif hasattr(thing, "__len__"):
        problem = f"a whole {type(thing).__name__}. Take its numbers one at a time, as in [Value(x) for x in xs]"
    else:
        problem = f"{thing!r:.40}"
    raise TypeError(f"{what} must be one real number, but it is {problem}.")


def within(thing: Any, what: str, low: float = -math.inf, below: float = math.inf) -> float:
    """A finite number in the range [low, below)."""
    number = real(thing, what)
    if not (math.isfinite(number) and low <= number < below):
        limits = (f", at least {low:g}" if low > -math.inf else "") + (f", below {below:g}" if below < math.inf else "")
        raise ValueError(f"{what} must be a finite number{limits}, but it is {number!r}.")
    return number


def count(thing: Any, what: str, low: int = 1) -> int:
    """A whole number, at least `low`."""
    if not isinstance(thing, Integral) or isinstance(thing, bool):
        raise TypeError(f"{what} must be a whole number, but it is {thing!r:.40}.")
    if int(thing) < low:
        raise ValueError(f"{what} must be at least {low}, but it is {thing}.")
    return int(thing)


def choose(options: Mapping[str, T], name: Any, what: str) -> T:
    """The option called `name`, or an error that lists the names."""
    try:
        return options[name]
    except (KeyError, TypeError):
        raise ValueError(f"Unknown {what} {name!r}. The known ones are: {', '.join(options)}.") from None


def failure(error: Exception, op: Op, inputs: Any, numbers: Any) -> Exception:
    """Restate Python's bare "math domain error" and its kin with the op, the numbers and their labels."""
    if type(error) not in (ValueError, ZeroDivisionError, OverflowError):
        return error
    shown = [f"({number!r})" if number < 0 and op.name == "**" else repr(number) for number in numbers]
    call = f"{op.name}({', '.join(shown)})" if op.name[:1].isalpha() else f" {op.name} ".join(shown)
    if type(error) is OverflowError:
        message = f"{call} is too large for a float. Scale the numbers down, or lower the learning rate."
    elif op.needs:
        message = f"{call} is undefined: {op.name} needs {op.needs}."
    else:
        message = f"{call} failed: {error}"
    for node, number in zip(inputs, numbers, strict=True):
        if getattr(node, "label", ""):
            message += f" The {number!r} is {node.label!r}."
        if getattr(node, "_source", None):
            message += f" The {number!r} was made at {node._source}."
    return type(error)(message)
