"""A quick look at what a function or an object can get at. Unlike the compiler's guard, it proves nothing."""

import dis
import functools
from collections.abc import Iterator
from itertools import islice
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from .comparing import ComparesAndPrints
from .locations import is_library

_ATOMS = {float, int, str, bool, type(None)}


def reachable(root: Any, most: int | None = None) -> Iterator[Any]:
    """The root, and all that its closures, globals, attributes and items lead to: the first `most` of each list."""
    found, seen = [root], {id(root)}
    for thing in found:  # the list grows as we go
        yield thing
        for part in _parts(thing, most):
            if type(part) not in _ATOMS and id(part) not in seen:
                seen.add(id(part))
                found.append(part)


def names_used(root: Any) -> set[str]:
    """The globals, attributes and comparisons that the user's code mentions, in `root` and in what it calls."""
    codes = [thing.__code__ for thing in reachable(root, most=20) if type(thing) is FunctionType]
    return {name for code in codes if not is_library(code) for name in _names(code)}


@functools.lru_cache(1024)
def _names(code: CodeType) -> list[str]:
    comparisons = [step.argval for step in dis.get_instructions(code) if step.opname == "COMPARE_OP"]
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [*code.co_names, *comparisons, *[name for each in inner for name in _names(each)]]


def _parts(thing: Any, most: int | None) -> list[Any]:
    if isinstance(thing, (ComparesAndPrints, ModuleType, type)):
        return []
    if isinstance(thing, (list, tuple, set, dict)):
        return list(islice(thing.values() if isinstance(thing, dict) else thing, most))
    if isinstance(thing, MethodType):
        return [thing.__self__, thing.__func__]
    if isinstance(thing, functools.partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, FunctionType):
        cells = [cell.cell_contents for cell in thing.__closure__ or () if cell != CellType()]  # that one is empty
        named = [] if is_library(thing.__code__) else map(thing.__globals__.get, _names(thing.__code__))
        return [*cells, *(thing.__defaults__ or ()), *named]
    methods = [getattr(type(thing), name, None) for name in ("__call__", "forward")]
    own = getattr(thing, "__dict__", {})
    return [*methods, *([own["__wrapped__"]] if "__wrapped__" in own else own.values())]
