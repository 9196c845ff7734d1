"""Finds what a model holds in its attributes."""

from collections.abc import Callable, Iterator
from typing import Any

from .._core.checks import is_object_array
from ..engine import Value


def contents(
    thing: Any, path: str = "", seen: set[int] | None = None, into: Callable[[Any], bool] = lambda module: True
) -> Iterator[tuple[str, Any]]:
    """The Values and Modules in attributes, lists, tuples, dicts and arrays, each once, in order, with the way to each.

    It looks inside those Modules for which `into` is true.
    """
    seen = {id(thing)} if seen is None else seen
    for step, part in _steps(thing):
        part = getattr(part, "__wrapped__", part) if is_module(part) else part  # a module inside `jit`
        if id(part) not in seen:
            seen.add(id(part))
            if isinstance(part, Value) or is_module(part):
                yield (path + step).lstrip("."), part
            is_container = isinstance(part, (list, tuple, dict)) or is_object_array(part)
            if is_container or (is_module(part) and into(part)):
                yield from contents(part, path + step, seen, into)


def is_module(thing: Any) -> bool:
    return hasattr(type(thing), "_made_of")


def _steps(thing: Any) -> Iterator[tuple[str, Any]]:
    if is_module(thing):
        return ((f".{name}", part) for name, part in vars(thing).items())
    if is_object_array(thing):
        return ((f".flat[{i}]", part) for i, part in enumerate(thing.flat))
    items = thing.items() if isinstance(thing, dict) else enumerate(thing)
    return ((f"[{key!r}]", part) for key, part in items if type(part) not in (float, int, str))
