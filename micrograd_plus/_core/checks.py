"""Checks on what users pass in."""

import math
import random
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any


def as_float(thing: Any) -> float | None:
    """Give any real number as a plain float, and None for everything else."""
    if type(thing) is float or type(thing) is int or isinstance(thing, (Real, Decimal)):
        return float(thing)
    if getattr(thing, "ndim", None) == 0:  # a NumPy bool, or an array or tensor with no axes
        item = thing.item()
        return float(item) if isinstance(item, Real) else None
    return None


def is_list(thing: Any) -> bool:
    """Whether this holds several things, as a list or an array does. Text does not."""
    return isinstance(thing, Iterable) and not isinstance(thing, (str, bytes)) and getattr(thing, "ndim", 1) != 0


def is_object_array(thing: Any) -> bool:
    """Whether this is a NumPy array of a kind that can hold Values."""
    return type(thing).__name__ == "ndarray" and thing.dtype.hasobject


def as_items(thing: Any) -> list[Any]:
    """The items of a list, array or generator, by position. A single number is a list of one."""
    if type(thing) is list or type(thing) is tuple:
        return list(thing)
    if isinstance(thing, Mapping):  # iterating would give its keys
        raise TypeError("Expected a list of numbers, but got a dict. Pass its .values(), or pick them by name.")
    if hasattr(thing, "columns"):  # a frame of pandas or polars. Column by column, each keeps its own type of number
        columns = thing.iter_columns() if hasattr(thing, "iter_columns") else [each for _, each in thing.items()]
        return [list(row) for row in zip(*[column.to_list() for column in columns])]
    if hasattr(thing, "tolist"):
        thing = thing.tolist()
    return list(thing) if is_list(thing) else [thing]


def leaf_number(thing: Any) -> float:
    """The number for `Value(thing)`. While `jit` traces, a plain number may come as a Value that stands for it."""
    if type(thing) is not int and getattr(thing, "stands_for_a_number", False) is True:
        return float(thing.data)
    return check_real(thing, "The data of a Value")


def check_real(thing: Any, what: str) -> float:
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


def check_float(thing: Any, what: str, low: float = -math.inf, below: float = math.inf) -> float:
    """A finite number in the range [low, below)."""
    number = check_real(thing, what)
    if not (math.isfinite(number) and low <= number < below):
        limits = (f", at least {low:g}" if low > -math.inf else "") + (f", below {below:g}" if below < math.inf else "")
        raise ValueError(f"{what} must be a finite number{limits}, but it is {number!r}.")
    return number


def check_int(thing: Any, what: str, low: int = 1) -> int:
    """A whole number, at least `low`."""
    if not isinstance(thing, Integral) or isinstance(thing, bool):
        raise TypeError(f"{what} must be a whole number, but it is {thing!r:.40}.")
    if int(thing) < low:
        raise ValueError(f"{what} must be at least {low}, but it is {thing}.")
    return int(thing)


def check_choice[T](options: Mapping[str, T], name: Any, what: str) -> T:
    """The option called `name`, or an error that lists the names."""
    try:
        return options[name]
    except KeyError, TypeError:
        raise ValueError(f"Unknown {what} {name!r}. The known ones are: {', '.join(options)}.") from None


def random_source(rng: Any) -> Any:
    """Where to draw from: `random` itself for None, a new generator for a seed, or the `random.Random` given."""
    if rng is None:
        return random
    if isinstance(rng, Integral):
        return random.Random(int(rng))
    if not hasattr(rng, "gauss"):
        raise TypeError(f"Expected a whole number as the seed, or a random.Random, but got {rng!r:.60}.")
    return rng
