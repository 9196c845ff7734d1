"""Finds what a model holds in its attributes."""

from collections.abc import Callable, Iterator
from typing import Any

from .._core.walk import Parts, attributes_of, items_of, walk
from ..engine import Value


def contents(model: object, into: Callable[[Any], bool] = lambda module: True) -> Iterator[tuple[str, Any]]:
    """The Values and Modules in attributes, lists, tuples, dicts and arrays, each once, in order, with the way to each.

    It looks inside those Modules for which `into` is true.
    """

    def parts_of(holder: Any) -> Parts:
        if not is_module(holder):
            return items_of(holder)
        if hasattr(holder, "__wrapped__"):  # a module inside `jit`
            return [("", holder.__wrapped__)]
        return attributes_of(holder) if holder is model or into(holder) else ()

    for path, part in walk(model, parts_of):
        if path and (isinstance(part, Value) or (is_module(part) and not hasattr(part, "__wrapped__"))):
            yield path.lstrip("."), part


def is_module(thing: Any) -> bool:
    return hasattr(type(thing), "_made_of")
