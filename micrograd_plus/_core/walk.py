"""Walks through what an object holds. It is a quick look: unlike the compiler's guards, it proves nothing."""

import functools
import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import attrgetter
from types import CellType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

from .checks import DICTS, is_object_array
from .locations import is_library
from .node import Node

type Parts = Iterable[tuple[str, object]]  # what an object holds, each with the step that leads to it: ".w" or "[2]"

_ATOMS = {float, int, str, bool, type(None)}
_PLAIN = {*_ATOMS, list, tuple, dict}


def walk(root: object, parts_of: Callable[[Any], Parts]) -> Iterator[tuple[str, Any]]:
    """The root and all that `parts_of` leads to, in order and each once, with the path to it, such as ".w[2]"."""
    seen: dict[int, object] = {}
    waiting = [("", root)]
    while waiting:
        path, holder = waiting.pop()
        if id(holder) not in seen:
            seen[id(holder)] = holder
            yield path, holder
            if not isinstance(holder, Node):
                waiting += [(path + step, part) for step, part in parts_of(holder) if type(part) not in _ATOMS][::-1]


def items_of(container: Any) -> Parts:
    """What is in a list, a tuple, a deque, a dict, a set of Values or an array of objects."""
    if is_bulk_data(container):
        return ()
    if isinstance(container, DICTS):
        return ((f"[{key!r}]", item) for key, item in container.items())
    if isinstance(container, (set, frozenset)):  # it has no order of its own
        container = sorted([item for item in container if isinstance(item, Node)], key=attrgetter("born"))
    if isinstance(container, (list, tuple, deque)):
        return ((f"[{i}]", item) for i, item in enumerate(container) if type(item) not in _ATOMS)
    return ((f".flat[{i}]", item) for i, item in enumerate(container.flat)) if is_object_array(container) else ()


def is_bulk_data(container: Any) -> bool:
    """Whether it is a long log or table, with nothing but plain numbers and text in lists, tuples and dicts.

    It is read a whole level at a time, which is some twenty times quicker than a walk.
    """
    if type(container) not in (list, tuple, dict) or len(container) < 20:
        return False
    level = [container]
    for _ in range(3):
        level = gc.get_referents(*level)  # all the items of all the containers
        kinds = set(map(type, level))
        if kinds <= _ATOMS or not kinds <= _PLAIN:
            break
    return kinds <= _ATOMS


def attributes_of(owner: object) -> Parts:
    return [(f".{name}", part) for name, part in attributes(owner).items()]


def attributes(owner: object) -> dict[str, Any]:
    """An object's own attributes, those in slots too."""
    own: dict[str, Any] = getattr(owner, "__dict__", {})
    if not hasattr(type(owner), "__slots__"):
        return own
    members = [member for base in type(owner).__mro__ for member in vars(base).values()]
    slots = [member.__name__ for member in members if type(member) is MemberDescriptorType]
    return own | {name: getattr(owner, name) for name in slots if hasattr(owner, name)}


def reachable(root: object, most: int | None = None) -> Iterator[Any]:
    """The root, and all that its closures, globals, attributes and items lead to: the first `most` of each list."""
    return (part for _, part in walk(root, lambda holder: [("", part) for part in references(holder, most)]))


@functools.lru_cache(1024)
def names_in(code: CodeType) -> list[str]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *[name for function in inner for name in names_in(function)]]


def references(holder: object, most: int | None) -> Iterable[object]:
    if isinstance(holder, (ModuleType, type)):
        return []
    if isinstance(holder, DICTS):
        return islice(holder.values(), most)
    if isinstance(holder, (list, tuple, set, frozenset)):
        return islice(holder, most)
    if isinstance(holder, MethodType):
        return [holder.__self__, holder.__func__]
    if isinstance(holder, functools.partial):
        return [holder.func, holder.args, holder.keywords]
    if isinstance(holder, FunctionType):
        cells = [cell.cell_contents for cell in holder.__closure__ or () if cell != CellType()]  # not an empty cell
        named = [] if is_library(holder.__code__) else map(holder.__globals__.get, names_in(holder.__code__))
        return [*cells, *(holder.__defaults__ or ()), *named]
    methods = [getattr(type(holder), name, None) for name in ("__call__", "forward")]
    own = getattr(holder, "__dict__", {})
    return [*methods, *([own["__wrapped__"]] if "__wrapped__" in own else own.values())]
