"""Everything that a function can reach by name, so that a change to any of it is noticed.

A trace bakes in the globals, closure variables, attributes and lists that the function read. We walk them all
beforehand, and check before each call that each is still the same object. Whatever `allowlist.py` does not know, such
as a random generator or a clock, rules out compiling.
"""

import builtins
import functools
import inspect
import operator
from collections import namedtuple
from collections.abc import Callable, Collection, Iterator
from enum import Enum
from itertools import chain
from types import CellType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

from ..._core.checks import DICTS
from ..._core.fields import Generator, Table, fields_of
from ..._core.handwritten import Overridable
from ..._core.locations import Location, is_library, is_ours
from ..._core.trust import is_traceable
from ...autodiff.watcher import Watched
from ...engine import AS_DEFINED, Value
from ...nn import DataSpec, Module
from ...nn.activations import ACTIVATIONS
from ...nn.contents import contents
from ...nn.modes import Training
from ...ops import Op
from ..trace import MAX_SIZE, Untraceable
from . import allowlist

TOO_MUCH = "it reaches too much data to check before each call; pass that in as an argument"
# Special methods that no function calls while it keeps to the allowlist, unless it names them.
_NOT_CALLED = set(
    "__init__ __new__ __post_init__ __init_subclass__ __annotate_func__ __repr__ __str__ __setattr__ __replace__ "
    "__reduce__ __reduce_ex__ __copy__ __getnewargs__ __getstate__ __setstate__".split()
)
# A neuron and NumPy call these methods of a Value, although no code that is read names them.
_CALLED_UNSEEN = AS_DEFINED.keys() & {*ACTIVATIONS, *allowlist.NUMPY}
_WRAPPERS = {  # and the attributes that hold what they wrap
    MethodType: ("__self__", "__func__"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget",),
    functools.partial: ("func", "args", "keywords"),
    Overridable: (),
    DataSpec: (),  # it cannot change
    Training: (),
    MemberDescriptorType: (),
    type(namedtuple("Pair", "a b").a): (),  # type: ignore[attr-defined]
}


class Transparent:
    """The base of a wrapper that does just what the function in its `__wrapped__` does."""

    __wrapped__: Callable[..., Any]


class _ClassNames(NamedTuple):
    """The attributes that matter on the objects of one class."""

    wanted: set[str]
    inherited: set[str]  # those that the class has, and that an object may yet be given its own of
    slots: set[str]


class Guards:
    """What `roots` can reach right now. Only attributes that some code names count: `model.history` may change."""

    def __init__(self, *roots: object) -> None:
        self.compares_identity = False
        self.reached: dict[int, object] = {}
        self._names: dict[str, Location | None] = dict.fromkeys(_CALLED_UNSEEN)  # each with a line that names it
        self._watched: dict[tuple[int, str], Callable[[str], object]] = {}
        self._containers: dict[int, Collection[object]] = {}
        self._arrays: list[tuple[Any, bytes]] = []
        self._owners: list[tuple[object, Location | None]] = []
        self._values: list[Value] = []
        self._rows: list[list[Value]] = []
        self._waiting: list[tuple[object, Location | None]] = [(root, None) for root in (Value, *roots)]
        while self._waiting:  # new code brings new names, which may lead to more code
            while self._waiting:
                self._visit(*self._waiting.pop())
            self._watch_attributes()
        self._check_arrays()
        self._searched = self._outermost_modules() if "parameters" in self._names else []
        self._kept_alive = list(map(Module.parameters, self._searched))  # so that no other Value gets one's hash
        self._getters, self._keys = list(self._watched.values()), [key for _, key in self._watched]
        self._seen, self._outline = list(self._now()), self._outline_now()

    def __len__(self) -> int:
        """Roughly how much work a check is."""
        rows = sum(map(len, self._rows))
        return len(self._seen) + rows // 10 + sum(len(content) // 1000 for _, content in self._arrays)

    def check(self) -> bool:
        """Whether everything is as it was. This runs on every call, so its loops are Python's own."""
        if self._arrays and any(array.tobytes() != content for array, content in self._arrays):
            return False
        try:
            return self._outline_now() == self._outline and all(map(operator.is_, self._now(), self._seen))
        except AttributeError, ValueError, TypeError:  # something has been deleted, or a row holds what has no hash
            return False

    def _now(self) -> Iterator[object]:
        return chain(map(operator.call, self._getters, self._keys), *self._containers.values())

    def _outline_now(self) -> list[int]:
        """Each container's length, and each row's hash. That comes from which Values it holds, and is quick to get."""
        rows = chain(self._rows, map(Module.parameters, self._searched))
        return [*map(len, self._containers.values()), *map(hash, map(tuple, rows))]

    def _outermost_modules(self) -> list[Module]:
        """`parameters()` searches all that a module holds, so the simplest guard is to call it."""
        modules, inside = [], set[int]()
        for part in self.reached.values():
            if isinstance(part, Module) and id(part) not in inside:
                modules.append(part)
                inside.update(id(inner) for _, inner in contents(part))
        return modules

    def _check_arrays(self) -> None:
        """An argument's tracer is an array of objects, so even `.dtype` would give it away."""
        for kind in filter(allowlist.is_array_type, self.reached.values()):
            if names := (self._names.keys() - allowlist.NUMPY) & set(dir(kind)):
                raise Untraceable(f"it may use .{min(names)} on an array")

    def _watch(self, owner: object, get: Callable[[str], object], key: str, location: Location | None) -> None:
        if (id(owner), key) not in self._watched:
            self._watched[id(owner), key] = get
            self._waiting.append((get(key), location))

    def _watch_name(self, namespace: dict[str, Any], name: str, location: Location | None) -> None:
        if type(namespace.get(name)) is allowlist.LAZY_IMPORT:  # its first use would replace it, so that is done now
            try:
                namespace[name] = namespace[name].resolve()
            except ImportError:
                raise Untraceable(f"it names {name}, which cannot be imported", location) from None
        self._watch(namespace, namespace.get, name, location)

    def _visit(self, part: Any, location: Location | None) -> None:
        if id(part) in self.reached:
            return
        self.reached[id(part)], kind = part, type(part)
        if kind in (Value, Watched):
            self._values.append(part)
        elif kind is FunctionType:
            self._function(part, location)
        elif kind in (list, tuple, set, frozenset, *DICTS):
            self._container(part, location)
        elif kind in _WRAPPERS:
            self._waiting += [(getattr(part, name), location) for name in _WRAPPERS[kind]]
        elif isinstance(part, Op) and part.has_formula:
            self._waiting += [(getattr(rule, "__wrapped__", None), location) for rule in (part.value, part.slopes)]
        elif isinstance(part, Transparent):
            self._watch_name(vars(part), "__wrapped__", location)
        elif not (kind is CodeType or allowlist.is_constant(part) or allowlist.is_pure(part)):
            self._object(part, location)

    def _container(self, container: Any, location: Location | None) -> None:
        if len(self.reached) + len(self._waiting) + len(container) > 2 * MAX_SIZE:
            raise Untraceable(TOO_MUCH, location)
        if type(container) is list and set(map(type, container)) == {Value}:
            self._rows.append(container)
            self._waiting += [(value, location) for value in container]
            return
        for view in (container, container.values()) if isinstance(container, DICTS) else (container,):
            if not isinstance(container, (tuple, frozenset)):
                self._containers[id(view)] = view
            self._waiting += [(item, location) for item in view]

    def _object(self, part: Any, location: Location | None) -> None:
        kind = part if isinstance(part, type) else type(part)
        if allowlist.is_array_type(kind):
            if part is not kind:
                self._arrays.append((part, part.tobytes()))
                self._waiting += [(item, location) for item in (kind, *(part.flat if part.dtype.hasobject else ()))]
            return
        if not (kind is ModuleType or allowlist.is_plain(kind)):
            raise Untraceable(_why_not(part), location)
        self._owners.append((part, location))
        if isinstance(part, (list, tuple, *DICTS)):
            self._container(part, location)
        elif issubclass(kind, Enum):
            self._waiting += [(item, location) for member in kind for item in (member, member.value)]
        elif part is kind and not hasattr(kind, "_make"):  # the class may be called
            makers = [vars(base).get(name) for base in _own_classes(kind) for name in ("__init__", "__new__")]
            self._waiting += [(maker, location) for maker in makers]

    def _function(self, f: FunctionType, location: Location | None) -> None:
        if not is_traceable(f):
            location = self._read(f, location)
        for name, cell in zip(f.__code__.co_freevars, f.__closure__ or ()):
            if name != "__class__" and cell != CellType():  # not the cell for super(), nor one that is still empty
                self._watch(cell, cell.__getattribute__, "cell_contents", location)

    def _read(self, f: FunctionType, caller: Location | None) -> Location | None:
        """Go through a function's code. Complaints point at its line, or for a library at the line that uses it."""
        in_library, location = is_library(f.__code__), caller
        for kind, text, line in allowlist.mentions(f.__code__):
            location = caller if in_library else Location(f.__code__.co_filename, line)
            if kind == "objection":
                reason = f"it uses {f.__qualname__.partition('.<')[0]}, which a trace cannot follow"
                raise Untraceable(reason if in_library else text, location)
            if kind == "attribute":
                self._names.setdefault(text, location)
            elif kind == "global":
                self._watch_name(f.__globals__, text, location)
                if text not in f.__globals__:
                    self._waiting.append((getattr(builtins, text, None), location))
            self.compares_identity |= kind == "identity"
        if not is_ours(f.__code__):  # tools that reload code assign to these
            self._owners.append((f, location))
            for key in ("__code__", "__defaults__", "__kwdefaults__"):
                self._watch(f, f.__getattribute__, key, location)
        return location

    def _watch_attributes(self) -> None:
        """Watch the attributes that any code has named so far, on all the objects so far."""
        by_class: dict[type, _ClassNames] = {Value: self._watch_class(Value, None)}
        # A Value's numbers are read on each call, but the user may have hung more on it, or on its class.
        has_defaults = any(
            not hasattr(inspect.getattr_static(Value, name), "__get__") for name in by_class[Value].inherited
        )
        for owner, location in [
            *self._owners,
            *[(value, None) for value in self._values if has_defaults or vars(value)],
        ]:
            kind = owner if isinstance(owner, type) else type(owner)
            if kind not in by_class:
                by_class[kind] = self._watch_class(kind, location)
            if owner is not kind:
                self._watch_object(owner, by_class[kind], location)

    def _watch_class(self, kind: type, location: Location | None) -> _ClassNames:
        names = _ClassNames({*self._names, *_read_unseen(kind)}, set(), set())
        classes = _own_classes(kind)
        for i, base in enumerate(classes, 1):
            for name, member in vars(base).items():
                if name in names.wanted or _is_operator(name, member):
                    for owner in classes[:i]:  # a subclass may yet be given its own
                        self._watch(owner, vars(owner).get, name, self._names.get(name) or location)
                if name in names.wanted:
                    (names.slots if type(member) is MemberDescriptorType else names.inherited).add(name)
        return names

    def _watch_object(self, owner: object, names: _ClassNames, location: Location | None) -> None:
        for name in names.slots:
            if hasattr(owner, name):
                self._watch(owner, owner.__getattribute__, name, location)
        if (own := getattr(owner, "__dict__", None)) is None:
            return
        watched = (own.keys() & names.wanted) | names.inherited
        if isinstance(owner, ModuleType) and owner.__name__ != "numpy":
            watched |= own.keys() & {"__getattr__"}
        for name in watched:
            self._watch_name(own, name, location)


def _read_unseen(kind: type) -> list[str]:
    """The attributes that a class's unread code uses. What a layer fetches is asked for afresh on each call."""
    declared = [name for name, field in fields_of(kind).items() if not isinstance(field, (Table, Generator))]
    return [
        *declared,
        *getattr(kind, "__dataclass_fields__", ()),
        *(["training", "data_spec"] if issubclass(kind, Module) else []),
    ]


def _own_classes(kind: type) -> list[type]:
    return [base for base in kind.__mro__ if allowlist.is_in_python(base) and base.__module__ not in ("enum", "typing")]


def _is_operator(name: str, member: object) -> bool:
    """Whether Python may call this without any code naming it. What `dataclass` writes only compares fields."""
    generated = type(member) is FunctionType and "__create_fn__" in member.__code__.co_qualname
    return name[:2] == "__" and callable(member) and name not in _NOT_CALLED and not generated


def _why_not(part: object) -> str:
    if "random" in f"{type(getattr(part, '__self__', part)).__module__} {getattr(part, '__module__', '')}":
        return "it draws random numbers"
    return f"it uses {getattr(part, '__name__', f'a {type(part).__name__}')}, which a trace cannot follow"
