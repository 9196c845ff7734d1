"""Sorts the objects that a function can reach: those that never change, those we can look into, and the rest."""

import functools
from enum import Enum, EnumType
from numbers import Number
from types import MethodType, NoneType, SimpleNamespace
from typing import Any

from ..closures import Alias
from ..ops import Op

CONSTANTS = (Number, str, bytes, NoneType, range, slice, Alias, Enum, EnumType, type(...), type(NotImplemented))
_HEAP_TYPE = 1 << 9  # the flag of a class made by a `class` statement
_PURE_MODULES = {"builtins", "math", "operator", "_operator", "itertools", "functools", "_functools", "typing", "numpy"}
_IMPURE = {
    "print", "input", "open", "breakpoint", "eval", "exec", "__import__", "globals", "vars", "getattr", "hasattr",
    "setattr", "delattr", "attrgetter", "methodcaller", "load", "loadtxt", "fromfile", "save", "savetxt",
}  # fmt: skip


def classes(kind: type) -> list[type]:
    """`kind` and its bases, as far as they are written in Python."""
    return [each for each in kind.__mro__ if each.__flags__ & _HEAP_TYPE]


def is_plain(kind: type) -> bool:
    """Whether all the state of this class's objects is in their attributes and items."""
    bases = (object, list, tuple, dict, SimpleNamespace)
    written_in_c = [each for each in kind.__mro__ if type(vars(each).get("__new__")) is type(object.__new__)]
    return kind is SimpleNamespace or bool(kind.__flags__ & _HEAP_TYPE and all(each in bases for each in written_in_c))


def is_array(thing: Any) -> bool:
    return type(thing).__name__ == "ndarray"


def is_pure(thing: Any) -> bool:
    """Whether this is a library function that gives the same answer for the same arguments."""
    if hasattr(thing, "__objclass__") or type(thing).__name__ in ("ufunc", "_tuplegetter"):
        return True
    module = getattr(thing, "__module__", None)
    return callable(thing) and module in _PURE_MODULES and getattr(thing, "__name__", "") not in _IMPURE


def wrapped_by(thing: Any) -> tuple[Any, ...] | None:
    """What a wrapper wraps, or None if this is not one."""
    if isinstance(thing, MethodType):
        return thing.__self__, thing.__func__
    if isinstance(thing, (staticmethod, classmethod)):
        return (thing.__func__,)
    if isinstance(thing, property):
        return thing.fget, thing.fset
    if isinstance(thing, functools.partial):
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, Op):  # compiled code calls its value afresh, but may have its slopes baked in
        return (getattr(thing.slopes, "__wrapped__", None),)
    return (thing.__wrapped__,) if type(thing).__name__ == "Jitted" else None


def why_not(thing: Any) -> str:
    """Why something that we cannot look into rules out compiling."""
    if "random" in f"{type(getattr(thing, '__self__', thing)).__module__} {getattr(thing, '__module__', '')}":
        return "it draws random numbers"
    return f"it uses {getattr(thing, '__name__', f'a {type(thing).__name__}')}, which a trace cannot follow"
