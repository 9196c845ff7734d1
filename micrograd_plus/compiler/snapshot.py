"""Everything that a function can reach by name, so that a change to any of it is noticed.

A trace bakes in the globals, closure variables, attributes and lists that the function read. We
walk them all beforehand, and check before each call that each is still the same object. Whatever
the walk cannot see into, such as a random generator or a clock, rules out compiling.
"""

import builtins
import dis
import functools
import operator
import os
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from numbers import Number
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType, NoneType, SimpleNamespace
from typing import Any

from ..engine import Value
from ..ops import Op
from ..places import Place, is_ours
from .watching import MAX_SIZE, Untraceable

_CONSTANTS = (Number, str, bytes, NoneType, range, slice, type(...), type(NotImplemented))
_PURE_MODULES = {"builtins", "math", "operator", "_operator", "itertools", "functools", "_functools", "typing"}
_IMPURE = {
    "print", "input", "open", "breakpoint", "eval", "exec", "__import__", "globals", "vars",
    "getattr", "hasattr", "setattr", "delattr", "attrgetter", "methodcaller",
}  # fmt: skip
_NOT_CALLED = {"__init__", "__new__", "__post_init__", "__repr__", "__reduce__", "__setstate__", "__init_subclass__"}
_STANDARD_LIBRARY = os.path.dirname(dis.__file__)
_HEAP_TYPE = 1 << 9  # the flag of a class made by a `class` statement


class Snapshot:
    """What `roots` can reach right now. `built_in` says that none of it is the user's own code."""

    def __init__(self, *roots: Any) -> None:
        walk = _Walk(roots)
        self.built_in = walk.built_in
        self._getters, self._keys, self._containers = walk.getters, walk.keys, walk.containers
        self._seen = list(self._now())
        self._lengths = list(map(len, self._containers))

    def __len__(self) -> int:
        return len(self._seen)

    def holds(self) -> bool:
        """Whether everything is as it was. This runs on every call, so all its loops are Python's own."""
        try:
            return list(map(len, self._containers)) == self._lengths and all(map(operator.is_, self._now(), self._seen))
        except (AttributeError, ValueError):  # a slot or a closure variable has been deleted
            return False

    def _now(self) -> Iterator[Any]:
        return chain(map(operator.call, self._getters, self._keys), *self._containers)


class _Walk:
    """Follows only the attributes that some reachable code names: `model.history` may change freely."""

    def __init__(self, roots: tuple[Any, ...]) -> None:
        self.getters: list[Callable[[str], Any]] = []
        self.keys: list[str] = []
        self.containers: list[Any] = []
        self.built_in = True
        self._names: set[str] = set()  # the attributes that any code reads
        self._users_names: set[str] = set()
        self._assigned: set[str] = set()
        self._owners: list[tuple[Any, Place | None]] = []
        self._done: set[Any] = set()
        self._waiting: list[tuple[Any, Place | None]] = [(root, None) for root in (*roots, Value)]
        while self._waiting:  # new code brings new names, which may lead to more code
            while self._waiting:
                self._visit(*self._waiting.pop())
            for owner, place in self._owners:
                self._attributes(owner, place)

    def _first_time(self, *key: Any) -> bool:
        if key in self._done:
            return False
        self._done.add(key)
        return True

    def _watch(self, owner: Any, get: Callable[[str], Any], key: str, place: Place | None) -> None:
        if self._first_time(id(owner), key):
            self.getters.append(get)
            self.keys.append(key)
            self._waiting.append((get(key), place))

    def _visit(self, thing: Any, place: Place | None) -> None:
        if isinstance(thing, _CONSTANTS) or not self._first_time(id(thing)):
            return
        if type(thing) is Value:
            self._owners.append((thing, place))
        elif isinstance(thing, (list, tuple, dict, set, frozenset)):
            self._container(thing, place)
        elif isinstance(thing, FunctionType):
            self._function(thing, place)
        elif (parts := _parts(thing)) is not None:
            self._waiting += [(part, place) for part in parts]
        elif isinstance(thing, ModuleType) or _is_plain(type(thing)):
            self._owners.append((thing, place))
        elif isinstance(thing, type) and _is_plain(thing):
            self._owners.append((thing, place))
            self._waiting += [(vars(kind).get("__init__"), place) for kind in _classes(thing)]
        elif not _is_pure(thing):
            owner = getattr(thing, "__self__", thing)
            random = "random" in f"{type(owner).__module__} {getattr(thing, '__module__', '')}"
            name = getattr(thing, "__name__", f"a {type(thing).__name__}")
            raise Untraceable(
                "it draws random numbers" if random else f"it uses {name}, which a trace cannot follow", place
            )

    def _container(self, thing: Any, place: Place | None) -> None:
        if len(self._done) + len(self._waiting) + len(thing) > 2 * MAX_SIZE:
            raise Untraceable("it reaches too much data to check before each call; pass that in as an argument", place)
        for view in (thing, thing.values()) if isinstance(thing, dict) else (thing,):
            if not isinstance(thing, (tuple, frozenset)):
                self.containers.append(view)
            self._waiting += [(item, place) for item in view]
        if _is_plain(type(thing)):
            self._owners.append((thing, place))

    def _function(self, f: FunctionType, place: Place | None) -> None:
        if is_ours(f.__code__):
            self._names.update(name for code in _codes(f.__code__) for name in code.co_names)
            tables = [f.__globals__.get(name) for name in f.__code__.co_names]  # such as the activations by name
            self._waiting += [(table, place) for table in tables if type(table) is dict]
        else:
            self.built_in = False
            place = _place(f.__code__, f.__code__.co_firstlineno, place)
            self._owners.append((f, place))
            for key in ("__defaults__", "__kwdefaults__"):
                self._watch(f, f.__getattribute__, key, place)
            self._read_code(f, place)
        for name, cell in zip(f.__code__.co_freevars, f.__closure__ or ()):
            if name != "__class__" and "empty" not in repr(cell):  # `__class__` is only there for super()
                self._watch(cell, cell.__getattribute__, "cell_contents", place)

    def _read_code(self, f: FunctionType, caller: Place) -> None:
        for code in _codes(f.__code__):
            for step in dis.get_instructions(code):
                place = _place(code, step.positions and step.positions.lineno, caller)
                if step.opname.endswith("_GLOBAL"):
                    self._watch(f.__globals__, f.__globals__.get, step.argval, place)
                    if step.argval not in f.__globals__:
                        self._waiting.append((getattr(builtins, step.argval, None), place))
                elif step.opname == "IMPORT_NAME":
                    self._waiting.append((sys.modules.get(step.argval), place))
                elif step.opname.endswith(("_ATTR", "_METHOD", "IMPORT_FROM")):
                    (self._assigned if step.opname == "STORE_ATTR" else self._users_names).add(step.argval)
        self._names |= self._users_names

    def _attributes(self, owner: Any, place: Place | None) -> None:
        if type(owner) is Value and self.built_in:
            return  # its numbers stay live, and only the user's code would hang more on it
        kinds = _classes(owner if isinstance(owner, type) else type(owner))
        if self._first_time(id(kinds[0]) if kinds else 0, len(self._names)):
            for kind in kinds:
                for name, member in vars(kind).items():
                    if name in self._names or (name[:2] == "__" and callable(member) and name not in _NOT_CALLED):
                        self._watch(kind, vars(kind).get, name, place)
        if isinstance(owner, type):
            return
        own = getattr(owner, "__dict__", {})
        names = own.keys() & (self._users_names if isinstance(owner, (ModuleType, Value)) else self._names)
        if not isinstance(owner, Value):
            names |= self._assigned
            for kind in kinds:
                for name in vars(kind).keys() & self._names:
                    if not isinstance(vars(kind)[name], MemberDescriptorType):
                        names.add(name)  # it may yet be given one of its own
                    elif hasattr(owner, name):
                        self._watch(owner, owner.__getattribute__, name, place)
        for name in names:
            self._watch(own, own.get, name, place)


def _place(code: CodeType, line: Any, caller: Place | None) -> Place:
    """Where to point the user: at this line, unless it is in an installed library that they called."""
    installed = code.co_filename.startswith((_STANDARD_LIBRARY, "<frozen")) or "site-packages" in code.co_filename
    return caller if installed and caller else Place(code.co_filename, line or code.co_firstlineno)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _codes(inner)


def _classes(kind: type) -> list[type]:
    return [each for each in kind.__mro__ if each.__flags__ & _HEAP_TYPE]


def _is_plain(kind: type) -> bool:
    """Whether all the state of this class's objects is in their attributes and items."""
    bases = (object, list, tuple, dict, SimpleNamespace)
    written_in_c = [each for each in kind.__mro__ if type(vars(each).get("__new__")) is type(object.__new__)]
    return kind is SimpleNamespace or bool(kind.__flags__ & _HEAP_TYPE and all(each in bases for each in written_in_c))


def _parts(thing: Any) -> tuple[Any, ...] | None:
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
        return (thing.slopes,) if thing.by_user else ()
    if type(thing).__name__ == "Jitted":
        return (thing.__wrapped__,)
    return None


def _is_pure(thing: Any) -> bool:
    """Whether something written in C gives the same answer for the same arguments."""
    if hasattr(thing, "__objclass__") or type(thing).__name__ in ("ufunc", "_tuplegetter"):
        return True
    module = getattr(thing, "__module__", None)
    return callable(thing) and module in _PURE_MODULES and getattr(thing, "__name__", "") not in _IMPURE
