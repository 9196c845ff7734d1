"""Everything that a function can reach by name, so that a change to any of it is noticed.

A trace bakes in the globals, closure variables, attributes and lists that the function read. We walk them all
beforehand, and check before each call that each is still the same object. Whatever `allowed.py` does not know, such
as a random generator or a clock, rules out compiling.
"""

import builtins
import functools
import operator
from collections import namedtuple
from collections.abc import Callable, Iterator
from enum import Enum
from itertools import chain
from types import CellType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

from ..._core.checks import is_object_array
from ..._core.handwritten import Overridable
from ..._core.locations import Location, is_library
from ..._core.observers import Observer, run_observed
from ...engine import Value
from ...nn.modes import Training
from ...ops import Op
from ..trace import MAX_SIZE, Untraceable
from . import allowlist

TOO_MUCH = "it reaches too much data to check before each call; pass that in as an argument"
_NOT_CALLED = {"__init__", "__new__", "__post_init__", "__repr__", "__str__", "__reduce__", "__setstate__"}
_NOT_CALLED |= {"__init_subclass__", "__getnewargs__", "__getstate__", "__replace__", "__annotate_func__"}
_WRAPPERS = {  # and the attributes that hold what they wrap
    MethodType: ("__self__", "__func__"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget",),
    functools.partial: ("func", "args", "keywords"),
    Overridable: (),
    Training: (),
    MemberDescriptorType: (),
    type(namedtuple("Pair", "a b").a): (),  # type: ignore[attr-defined]
}


class Guards:
    """What `roots` can reach right now. Only attributes that some code names count: `model.history` may change."""

    def __init__(self, *roots: Any) -> None:
        self.compares_identity = False
        self.reached: dict[int, Any] = {}
        self._names = set(allowlist.ARITHMETIC)
        self._watched: dict[tuple[int, str], Callable[[str], Any]] = {}
        self._containers: dict[int, Any] = {}
        self._arrays: list[tuple[Any, bytes]] = []
        self._owners: list[tuple[Any, Location | None]] = []
        self._waiting: list[tuple[Any, Location | None]] = [(root, None) for root in (Value, *roots)]
        while self._waiting:  # new code brings new names, which may lead to more code
            while self._waiting:
                self._visit(*self._waiting.pop())
            for owner, location in self._owners:
                self._attributes(owner, location)
        self._check_arrays()
        self._getters, self._keys = list(self._watched.values()), [key for _, key in self._watched]
        self._rows = [each for each in self._containers.values() if type(each) is list and _is_long_row(each)]
        self._row_copies = [list(self._containers.pop(id(row))) for row in self._rows]
        self._seen, self._lengths = list(self._now()), list(map(len, self._containers.values()))

    def __len__(self) -> int:
        return (
            len(self._seen) + sum(map(len, self._rows)) // 10 + sum(len(content) // 1000 for _, content in self._arrays)
        )

    def check(self) -> bool:
        """Whether everything is as it was. This runs on every call, so its loops are Python's own."""
        if self._arrays and any(array.tobytes() != content for array, content in self._arrays):
            return False
        try:
            if self._rows and not _SameValues().compare(self._row_copies, self._rows):
                return False
            return list(map(len, self._containers.values())) == self._lengths and all(
                map(operator.is_, self._now(), self._seen)
            )
        except AttributeError, ValueError:  # a slot or a closure variable has been deleted
            return False

    def _check_arrays(self) -> None:
        """An argument's stand-in is an array of objects, so even `.dtype` would give it away."""
        for kind in [thing for thing in self.reached.values() if allowlist.is_array_type(thing)]:
            if names := (self._names - allowlist.NUMPY) & set(dir(kind)):
                raise Untraceable(f"it may use .{min(names)} on an array")

    def _now(self) -> Iterator[Any]:
        return chain(map(operator.call, self._getters, self._keys), *self._containers.values())

    def _watch(self, owner: Any, get: Callable[[str], Any], key: str, location: Location | None) -> None:
        if (id(owner), key) not in self._watched:
            self._watched[id(owner), key] = get
            self._waiting.append((get(key), location))

    def _visit(self, thing: Any, location: Location | None) -> None:
        if id(thing) in self.reached:
            return
        self.reached[id(thing)], kind = thing, type(thing)
        if kind is Value:  # its numbers stay live, but the user may have hung more on it
            if vars(thing) or "label" in self._names:
                self._owners.append((thing, location))
        elif (
            allowlist.is_constant(thing)
            or kind is CodeType
            or allowlist.is_pure(thing)
            or allowlist.is_array_type(thing)
        ):
            pass
        elif kind in (list, tuple, dict, set, frozenset):
            self._container(thing, location)
        elif kind is FunctionType:
            self._function(thing, location)
        elif kind in _WRAPPERS:
            self._waiting += [(getattr(thing, name), location) for name in _WRAPPERS[kind]]
        elif kind is Op:
            self._waiting += [(getattr(part, "__wrapped__", None), location) for part in (thing.value, thing.slopes)]
        else:
            self._object(thing, location)

    def _container(self, thing: Any, location: Location | None) -> None:
        if len(self.reached) + len(self._waiting) + len(thing) > 2 * MAX_SIZE:
            raise Untraceable(TOO_MUCH, location)
        for view in (thing, thing.values()) if isinstance(thing, dict) else (thing,):
            if not isinstance(thing, (tuple, frozenset)):
                self._containers[id(view)] = view
            self._waiting += [(item, location) for item in view]

    def _object(self, thing: Any, location: Location | None) -> None:
        kind = thing if isinstance(thing, type) else type(thing)
        if allowlist.is_array_type(kind):
            self._arrays.append((thing, thing.tobytes()))
            self._waiting += [(item, location) for item in (kind, *(thing.flat if thing.dtype.hasobject else ()))]
            return
        if not (kind is ModuleType or allowlist.is_plain(kind)):
            raise Untraceable(_why_not(thing), location)
        self._owners.append((thing, location))
        if isinstance(thing, (list, tuple, dict)):
            self._container(thing, location)
        elif issubclass(kind, Enum):
            self._waiting += [(part, location) for member in kind for part in (member, member.value)]
        elif thing is kind and not hasattr(kind, "_make"):  # the class may be called
            makers = [vars(base).get(name) for base in _own_classes(kind) for name in ("__init__", "__new__")]
            self._waiting += [(maker, location) for maker in makers]

    def _function(self, f: FunctionType, location: Location | None) -> None:
        code = f.__code__
        if not allowlist.is_trusted(f):
            location = self._read(f, location)
        for name, cell in zip(code.co_freevars, f.__closure__ or ()):
            if name != "__class__" and cell != CellType():  # that is there for super(), and this is not yet assigned
                self._watch(cell, cell.__getattribute__, "cell_contents", location)

    def _read(self, f: FunctionType, caller: Location | None) -> Location | None:
        """Go through the user's code. Complaints point at its line, or for a library at the line that uses it."""
        file, in_library = f.__code__.co_filename, is_library(f.__code__)
        location = caller
        for step, line in allowlist.instructions(f.__code__):
            location = caller if in_library else Location(file, line)
            if reason := allowlist.objection(step):
                owner = f.__qualname__.partition(".")[0]  # the user knows a library's class, but not its methods
                raise Untraceable(f"it uses {owner}, which a trace cannot follow" if in_library else reason, location)
            if allowlist.is_attribute(step):
                self._names.add(step.argval)
            elif step.opname == "LOAD_GLOBAL":
                self._watch(f.__globals__, f.__globals__.get, step.argval, location)
                if step.argval not in f.__globals__:
                    self._waiting.append((getattr(builtins, step.argval, None), location))
            if step.opname.startswith("FORMAT_") or step.argrepr in ("%", "format"):
                self._names |= {"__repr__", "__str__"}
            self.compares_identity |= step.opname == "IS_OP"
        self._owners.append((f, location))
        for key in ("__code__", "__defaults__", "__kwdefaults__"):
            self._watch(f, f.__getattribute__, key, location)
        return location

    def _attributes(self, owner: Any, location: Location | None) -> None:
        kind = owner if isinstance(owner, type) else type(owner)
        wanted = self._names.union(getattr(kind, "_made_of", ()), getattr(kind, "__dataclass_fields__", ()))
        if kind is ModuleType and owner.__name__ != "numpy":
            wanted.add("__getattr__")
        own = {} if owner is kind else getattr(owner, "__dict__", {})
        if "parameters" in wanted and hasattr(kind, "_fetches") and owner is not kind:  # a Module, which may search
            wanted |= {name for name, part in own.items() if _may_hold_parameters(part)}
            self._containers[id(own)] = own.values()
        found = own.keys() & wanted
        classes = _own_classes(kind)
        for base in classes:
            for name, member in vars(base).items():
                if name in wanted and type(member) is MemberDescriptorType and owner is not kind:
                    if hasattr(owner, name):
                        self._watch(owner, owner.__getattribute__, name, location)
                elif name in wanted or _is_operator(name, member):
                    for each in classes[: classes.index(base) + 1]:  # a subclass may yet be given its own
                        self._watch(each, vars(each).get, name, location)
                    found |= {name} & wanted
        for name in found if own is getattr(owner, "__dict__", None) else ():
            self._watch(own, own.get, name, location)


class _SameValues(Observer):
    """`==` on lists is ten times as quick as `is` on each item. But a Value also equals its number: listen for that."""

    by_identity = True

    def compare(self, before: list[list[Value]], now: list[Any]) -> bool:
        return run_observed(self, lambda: before == now) and self.by_identity

    def read(self, what: str) -> None:
        self.by_identity = False


def _may_hold_parameters(thing: Any) -> bool:
    return isinstance(thing, (Value, list, tuple, dict)) or hasattr(thing, "_made_of") or is_object_array(thing)


def _is_long_row(items: list[Any]) -> bool:
    return len(items) >= 8 and set(map(type, items)) == {Value}


def _own_classes(kind: type) -> list[type]:
    return [base for base in kind.__mro__ if allowlist.is_in_python(base) and base.__module__ not in ("enum", "typing")]


def _is_operator(name: str, member: Any) -> bool:
    """Whether Python may call this without any code naming it. What `dataclass` writes only compares fields."""
    generated = type(member) is FunctionType and "__create_fn__" in member.__code__.co_qualname
    return name[:2] == "__" and callable(member) and name not in _NOT_CALLED and not generated


def _why_not(thing: Any) -> str:
    if "random" in f"{type(getattr(thing, '__self__', thing)).__module__} {getattr(thing, '__module__', '')}":
        return "it draws random numbers"
    return f"it uses {getattr(thing, '__name__', f'a {type(thing).__name__}')}, which a trace cannot follow"
