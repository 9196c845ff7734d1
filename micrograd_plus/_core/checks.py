"""Checks on what users pass in."""

import builtins
import math
import random
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypeGuard

from .foreign import refuse_foreign
from .node import Node, PlainNumber

# A frozendict, which is new in Python 3.15, is not a dict, but we take it wherever we take one.
DICTS: tuple[type[dict[Any, Any]], ...] = (dict, getattr(builtins, "frozendict", dict))

type Seed = int | random.Random | None


def as_float(number: Any) -> float | None:
    """Give any real number as a plain float, and None for everything else."""
    if type(number) is float or type(number) is int or isinstance(number, (Real, Decimal)):
        return float(number)
    if getattr(number, "ndim", None) == 0:  # a NumPy bool, or an array or tensor with no axes
        item = math.nan if getattr(number, "mask", False) else number.item()  # NumPy's masked means "missing"
        return float(item) if isinstance(item, Real) else None
    return None


def is_list(items: object) -> TypeGuard[Iterable[object]]:
    """Whether this holds several items, as a list or an array does. Text does not."""
    return isinstance(items, Iterable) and not isinstance(items, (str, bytes)) and getattr(items, "ndim", 1) != 0


def is_object_array(array: Any) -> bool:
    """Whether this is a NumPy array of a kind that can hold Values."""
    return type(array).__name__ == "ndarray" and array.dtype.hasobject


def is_frame(table: object) -> bool:
    """Of pandas or polars. The class is asked, as a pandas object has an attribute for each of its labels."""
    return hasattr(type(table), "columns")


def as_items(items: Any) -> list[Any]:
    """The items of a list, array or generator, by position. A single number is a list of one."""
    if type(items) is list or type(items) is tuple:
        return list(items)
    if isinstance(items, Mapping):  # iterating would give its keys
        raise TypeError("Expected a list of numbers, but got a dict. Pass its .values(), or pick them by name.")
    if is_frame(items):  # column by column, each keeps its own type of number
        is_polars = hasattr(type(items), "iter_columns")
        columns = items.iter_columns() if is_polars else [column for _, column in items.items()]
        return [list(row) for row in zip(*[column.to_list() for column in columns])]
    if hasattr(items, "tolist"):
        items = items.tolist()
    return list(items) if is_list(items) else [items]


def leaf_number(data: object) -> float:
    """The number for `Value(data)`."""
    return float(data.data) if isinstance(data, PlainNumber) else check_real(data, "The data of a Value")


def check_real(given: object, what: str) -> float:
    """Give any real number as a plain float, or raise a TypeError that says what to do."""
    number = as_float(given)
    if number is not None:
        return number
    refuse_foreign(given, what[:1].lower() + what[1:])
    if isinstance(given, (str, bytes)):
        problem = f"the text {given[:40]!r}. Convert it with float() first"
    elif isinstance(given, Node):
        problem = "a Value. Use that Value as it is, or its .data for the bare number"
    elif hasattr(given, "__len__"):
        problem = f"a whole {type(given).__name__}. Take its numbers one at a time, as in [Value(x) for x in xs]"
    else:
        problem = f"{given!r:.40}"
    raise TypeError(f"{what} must be one real number, but it is {problem}.")


def check_float(given: object, what: str, low: float = -math.inf, below: float = math.inf) -> float:
    """A finite number in the range [low, below)."""
    number = check_real(given, what)
    if not (math.isfinite(number) and low <= number < below):
        limits = (f", at least {low:g}" if low > -math.inf else "") + (f", below {below:g}" if below < math.inf else "")
        raise ValueError(f"{what} must be a finite number{limits}, but it is {number!r}.")
    return number


def check_positive(given: object, what: str) -> float:
    number = check_float(given, what)
    if number <= 0.0:
        raise ValueError(f"{what} must be above 0, but it is {number!r}.")
    return number


def check_share(given: object, what: str) -> float:
    number = check_real(given, what)
    if not 0.0 <= number <= 1.0:
        raise ValueError(f"{what} must be a share from 0 to 1, but it is {number!r}.")
    return number


def check_flag(given: object, what: str) -> bool:
    if given not in (True, False):
        raise TypeError(f"{what} must be true or false, but it is {given!r:.40}.")
    return bool(given)


def check_numbers(given: object, what: str) -> list[float]:
    if not is_list(given):
        raise TypeError(f"{what} must be a list of numbers, but it is {given!r:.40}.")
    return [check_float(number, f"{what}[{i}]") for i, number in enumerate(given)]


def check_names(given: object, what: str) -> tuple[str, ...]:
    if not isinstance(given, (list, tuple)) or not all(isinstance(name, str) for name in given):
        raise TypeError(f"{what} must be a list of strings, but it is {given!r:.40}.")
    return tuple(given)


def check_int(given: object, what: str, low: int = 1) -> int:
    """A whole number, at least `low`."""
    if not isinstance(given, Integral) or isinstance(given, bool):
        raise TypeError(f"{what} must be a whole number, but it is {given!r:.40}.")
    if int(given) < low:
        raise ValueError(f"{what} must be at least {low}, but it is {given}.")
    return int(given)


def check_choice[T](options: Mapping[str, T], name: object, what: str) -> T:
    """The option called `name`, or an error that lists the names."""
    if not isinstance(name, str) or name not in options:
        raise ValueError(f"Unknown {what} {name!r}. The known ones are: {', '.join(options)}.")
    return options[name]


def random_source(rng: Any) -> random.Random:
    """Where to draw from: `random` itself for None, a new generator for a seed, or the `random.Random` given."""
    if isinstance(rng, Integral):
        return random.Random(int(rng))
    source: random.Random = random if rng is None else rng  # type: ignore[assignment]  # the module has its methods
    if not hasattr(source, "gauss"):
        raise TypeError(f"Expected a whole number as the seed, or a random.Random, but got {rng!r:.60}.")
    return source
