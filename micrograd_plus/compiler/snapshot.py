"""Everything that a function can reach by name, so that a change to any of it is noticed.

A trace bakes in the globals, closure variables, attributes and lists that the function read. We
walk them all beforehand, and check before each call that each is still the same object. Whatever
the walk cannot see into, such as a random generator or a clock, rules out compiling.
"""

import builtins
import operator
import sys
from collections.abc import Callable, Iterator
from itertools import chain
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from ..engine import Value
from ..places import Place, is_ours
from . import kinds
from .reading import is_standard, place_in, uses_of, with_inner
from .watching import MAX_SIZE, Untraceable

TOO_MUCH = "it reaches too much data to check before each call; pass that in as an argument"
_NOT_CALLED = {
    "__init__", "__new__", "__post_init__", "__init_subclass__", "__repr__", "__reduce__", "__setstate__",
    "__replace__", "__annotate_func__",
}  # fmt: skip


class Snapshot:
    """What `roots` can reach right now. With `built_in_only`, any code of the user's own is refused.

    `fussy` holds the kinds of argument (Value, float) that some of the code could tell from a stand-in.
    """

    def __init__(self, *roots: Any, built_in_only: bool = False) -> None:
        walk = _Walk(roots, built_in_only)
        self.fussy = walk.fussy
        self._getters, self._keys, self._containers = walk.getters, walk.keys, walk.containers
        self._seen, self._lengths = list(self._now()), list(map(len, self._containers))
        self._arrays = [(array, array.tobytes()) for array in walk.arrays]

    def __len__(self) -> int:
        return len(self._seen) + sum(len(content) // 1000 for _, content in self._arrays)

    def holds(self) -> bool:
        """Whether everything is as it was. This runs on every call, so its loops are Python's own."""
        if self._arrays and any(array.tobytes() != content for array, content in self._arrays):
            return False
        try:
            return list(map(len, self._containers)) == self._lengths and all(map(operator.is_, self._now(), self._seen))
        except (AttributeError, ValueError):  # a slot or a closure variable has been deleted
            return False

    def _now(self) -> Iterator[Any]:
        return chain(map(operator.call, self._getters, self._keys), *self._containers)


class _Walk:
    """Follows only the attributes that some reachable code names: `model.history` may change freely."""

    def __init__(self, roots: tuple[Any, ...], built_in_only: bool) -> None:
        self.getters: list[Callable[[str], Any]] = []
        self.keys: list[str] = []
        self.containers: list[Any] = []
        self.arrays: list[Any] = []
        self.fussy: dict[type, Place | None] = {}
        self._built_in_only = built_in_only
        self._names: set[str] = set()  # the attributes that any code reads
        self._users_names: set[str] = set()
        self._assigned: set[str] = set()
        self._owners: list[tuple[Any, Place | None]] = [(Value, None)]
        self._done: set[Any] = set()
        self._waiting: list[tuple[Any, Place | None]] = [(root, None) for root in roots]
        while self._waiting:  # new code brings new names, which may lead to more code
            while self._waiting:
                self._visit(*self._waiting.pop())
            for owner, place in self._owners:
                self._class_attributes(owner if isinstance(owner, type) else type(owner), place)
                if not isinstance(owner, type):
                    self._own_attributes(owner, place)

    def _first_time(self, *key: Any) -> bool:
        if key in self._done:
            return False
        self._done.add(key)
        return True

    def _watch(self, owner: Any, get: Callable[[str], Any], key: str, place: Place | None, follow: bool = True) -> None:
        if self._first_time(id(owner), key):
            self.getters.append(get)
            self.keys.append(key)
            self._waiting += [(get(key), place)] * follow

    def _visit(self, thing: Any, place: Place | None) -> None:
        if isinstance(thing, kinds.CONSTANTS) or not self._first_time(id(thing)):
            return
        if type(thing) is Value:  # its numbers stay live, and only the user's code would hang more on it
            self._owners += [(thing, place)] * (not self._built_in_only)
        elif isinstance(thing, (list, tuple, dict, set, frozenset)):
            self._container(thing, place)
        elif kinds.is_pure(thing):
            pass
        elif isinstance(thing, FunctionType):
            self._function(thing, place)
        elif (parts := kinds.wrapped_by(thing)) is not None:
            self._waiting += [(part, place) for part in parts]
        elif kinds.is_array(thing):
            self.arrays.append(thing)
            self._waiting += [(item, place) for item in (thing.flat if thing.dtype.hasobject else ())]
        elif isinstance(thing, type) and kinds.is_plain(thing):
            self._owners.append((thing, place))
            self._waiting += [(vars(kind).get("__init__"), place) for kind in kinds.classes(thing)]
        elif isinstance(thing, ModuleType) or kinds.is_plain(type(thing)):
            self._owners.append((thing, place))
        else:
            raise Untraceable(kinds.why_not(thing), place)

    def _container(self, thing: Any, place: Place | None) -> None:
        if len(self._done) + len(self._waiting) + len(thing) > 2 * MAX_SIZE:
            raise Untraceable(TOO_MUCH, place)
        for view in (thing, thing.values()) if isinstance(thing, dict) else (thing,):
            if not isinstance(thing, (tuple, frozenset)):
                self.containers.append(view)
            self._waiting += [(item, place) for item in view]
        if kinds.is_plain(type(thing)):
            self._owners.append((thing, place))

    def _function(self, f: FunctionType, place: Place | None) -> None:
        code = f.__code__
        if is_ours(code):
            self._names |= {name for each in with_inner(code) for name in each.co_names} - {"data", "grad"}
            tables = [f.__globals__.get(name) for name in code.co_names]  # such as the activations by name
            self._waiting += [(table, place) for table in tables if type(table) is dict]
        elif self._built_in_only:
            raise Untraceable("it is not built in")
        elif is_standard(code) and code.co_name.startswith("__"):  # such as a dataclass's __eq__
            self._names.update(name for name in code.co_names if not name.startswith("__"))
            return
        else:
            place = place_in(code, code.co_firstlineno, place)
            self._users_function(f, place)
        for name, cell in zip(code.co_freevars, f.__closure__ or ()):
            if name != "__class__" and "empty" not in repr(cell):  # `__class__` is only there for super()
                self._watch(cell, cell.__getattribute__, "cell_contents", place)

    def _users_function(self, f: FunctionType, place: Place | None) -> None:
        uses = uses_of(f.__code__)
        self._owners.append((f, place))
        for key in ("__code__", "__defaults__", "__kwdefaults__"):
            self._watch(f, f.__getattribute__, key, place, follow=key != "__code__")
        for name, line in uses.globals.items():
            there = place_in(f.__code__, line, place)
            self._watch(f.__globals__, f.__globals__.get, name, there, follow=False)
            thing = f.__globals__.get(name, getattr(builtins, name, None))
            only_named = isinstance(thing, type) and name not in uses.called and kinds.is_plain(thing)
            (self._owners if only_named else self._waiting).append((thing, there))  # so its __init__ does not count
        self._waiting += [(sys.modules.get(name), place_in(f.__code__, at, place)) for name, at in uses.imports.items()]
        self._users_names |= uses.attributes
        self._names |= uses.attributes
        self._assigned |= uses.assigned
        for kind, fussy in ((Value, uses.tells_values_apart()), (float, uses.tells_numbers_from_values())):
            if fussy:
                self.fussy.setdefault(kind, place)

    def _class_attributes(self, kind: type, place: Place | None) -> None:
        if not self._first_time(id(kind), len(self._names)):
            return
        inherited: set[str] = set()  # a subclass may yet be given its own
        for base in reversed(kinds.classes(kind)):
            members = vars(base)
            special = {name for name in members.keys() - _NOT_CALLED if name[:2] == "__" and callable(members[name])}
            inherited |= special | (members.keys() & self._names - {"__dict__"})
            for name in inherited:
                self._watch(base, members.get, name, place)

    def _own_attributes(self, owner: Any, place: Place | None) -> None:
        wanted = self._users_names if isinstance(owner, (ModuleType, Value)) else self._names
        own = getattr(owner, "__dict__", None)
        names = (own or {}).keys() & wanted
        if isinstance(owner, Value):
            names |= wanted & {"label"}
        else:
            names |= self._assigned
            for members in map(vars, kinds.classes(type(owner))):
                for name in members.keys() & wanted:
                    if not isinstance(members[name], MemberDescriptorType):
                        names.add(name)  # it may yet be given its own
                    elif hasattr(owner, name):
                        self._watch(owner, owner.__getattribute__, name, place)
            if (
                "__dict__" in self._users_names
                and kinds.is_plain(type(owner))
                and self._first_time(id(owner), "all of it")
            ):
                self._waiting.append((own, place))
        if own is not None:
            for name in names:
                self._watch(own, own.get, name, place)
