"""What is known to be safe to trace. A function that reaches anything else runs on the engine."""

import builtins
import dis
import functools
import itertools
import math
import operator
import sys
import types
from collections.abc import Collection, Iterator
from types import CodeType, FunctionType, MethodDescriptorType, NoneType, SimpleNamespace, WrapperDescriptorType
from typing import Literal, NamedTuple

from ..._core.checks import DICTS
from ..._core.trust import is_traceable
from ...engine import AS_DEFINED

# These attributes of a Value, such as `data`, give numbers away. Its methods are read like any other function.
_NOT_ON_VALUES = {name for name, member in AS_DEFINED.items() if type(member) is not FunctionType}
_NOT_ON_VALUES -= {"label", "op", "inputs"}
# These two types are new in Python 3.15.
LAZY_IMPORT, _SENTINEL = getattr(types, "LazyImportType", None), getattr(builtins, "sentinel", None)
# What it may use of NumPy, as a function or on an array.
NUMPY = set(
    "abs array asarray clip concatenate copy cos dot exp flatten log matmul mean ndim ones ravel reshape shape sin "
    "size sqrt stack sum T tanh tolist transpose zeros".split()
)
_PURE = {
    builtins: "abs all any bool divmod enumerate filter float int iter len list map max min next pow range "
    "reversed round set slice sorted sum super tuple zip ValueError TypeError NotImplementedError",
    functools: "partial reduce",
    itertools: "accumulate batched chain combinations islice pairwise product repeat starmap",
    math: " ".join(name for name in dir(math) if name[0] != "_"),
    operator: "add mul neg pow sub truediv",
}
_PURE_IDS = {id(getattr(module, name)) for module, names in _PURE.items() for name in names.split()}
_PURE_IDS |= set(map(id, DICTS))
_STATEMENTS = {  # by how their bytecode starts
    "PUSH_EXC_INFO": "it has a try or a with",
    "MATCH_": "it has a match",
    "IMPORT_": "it has an import",
    "LOAD_BUILD_CLASS": "it defines a class",
    **dict.fromkeys(["STORE_ATTR", "STORE_GLOBAL", "DELETE_ATTR"], "it assigns to something outside itself"),
}
ROUNDS_INTS = "it assigns to an item of what may be an array of ints, which would round. Give it floats"


class Mention(NamedTuple):
    """One instruction of a function that matters to the guards."""

    kind: Literal["global", "attribute", "identity", "item", "objection"]
    text: str  # the name, or for an objection why it rules out compiling
    line: int


@functools.lru_cache(1024)
def mentions(code: CodeType) -> list[Mention]:
    """What a function's bytecode mentions, also in the functions and comprehensions inside it."""
    own = [mention for step in dis.get_instructions(code) for mention in _mentions_in(step, code.co_firstlineno)]
    return own + [mention for inner in code.co_consts if isinstance(inner, CodeType) for mention in mentions(inner)]


def _mentions_in(step: dis.Instruction, first_line: int) -> Iterator[Mention]:
    line = (step.positions and step.positions.lineno) or first_line
    yield from (Mention("objection", why, line) for start, why in _STATEMENTS.items() if step.opname.startswith(start))
    if step.opname.endswith("_ATTR"):
        if step.argval != "__call__" and (step.argval in _NOT_ON_VALUES or step.argval.startswith("__")):
            yield Mention("objection", f"it uses .{step.argval}", line)
        yield Mention("attribute", step.argval, line)
    elif step.opname == "LOAD_GLOBAL":
        yield Mention("global", step.argval, line)
    elif step.opname == "IS_OP":
        yield Mention("identity", "is", line)
    elif step.opname in ("STORE_SUBSCR", "STORE_SLICE"):
        yield Mention("item", "=", line)
    if step.opname.startswith("FORMAT_") or step.argrepr in ("%", "format"):
        yield from (Mention("attribute", name, line) for name in ("__repr__", "__str__"))


def is_number(candidate: object) -> bool:
    return type(candidate) in (float, int) or _is_numpy(candidate, "floating") or _is_numpy(candidate, "integer")


def is_unlike_python(dtype: str) -> bool:
    """Whether this code of NumPy's is for bools or small or unsigned ints. They wrap around, and `~` means logic."""
    return dtype[1:].startswith(("b", "u", "i1", "i2"))


def may_round_ints(reached: Collection[object]) -> bool:
    """Whether this code may assign into an array. One of ints rounds what it is given, but one of tracers does not."""
    numpy = sys.modules.get("numpy")
    if numpy is None:
        return False
    makers = {id(numpy), id(numpy.ndarray), *[id(getattr(numpy, name)) for name in NUMPY & vars(numpy).keys()]}
    functions = [part for part in reached if type(part) is FunctionType and not is_traceable(part)]
    assigns = any(mention.kind == "item" for function in functions for mention in mentions(function.__code__))
    return assigns and not makers.isdisjoint(map(id, reached))


def is_constant(candidate: object) -> bool:
    return (
        is_number(candidate)
        or type(candidate) in (bool, str, bytes, NoneType, range, slice, _SENTINEL)
        or _is_numpy(candidate, "bool_")
    )


def is_array_type(kind: object) -> bool:
    return "numpy" in sys.modules and kind is sys.modules["numpy"].ndarray


def _is_numpy(candidate: object, kind: str) -> bool:
    return isinstance(candidate, getattr(sys.modules.get("numpy"), kind, ()))


def is_pure(candidate: object) -> bool:
    """Whether this is a library function that gives the same answer for the same arguments."""
    if id(candidate) in _PURE_IDS or candidate is object.__hash__:
        return True
    return callable(candidate) and any(getattr(sys.modules.get("numpy"), name, None) is candidate for name in NUMPY)


@functools.lru_cache(256)
def is_in_python(kind: type) -> bool:
    written_in_c = (MethodDescriptorType, WrapperDescriptorType)
    return not any(isinstance(member, written_in_c) and member.__objclass__ is kind for member in vars(kind).values())


@functools.lru_cache(256)
def is_plain(kind: type) -> bool:
    """Whether all the state of this class's objects is in their attributes and items."""
    known = (object, list, tuple, *DICTS, int, str, SimpleNamespace)
    plain_bases = all(base in known or base.__module__ == "typing" or is_in_python(base) for base in kind.__mro__)
    return plain_bases and kind is not object and type(kind).__module__ in ("builtins", "abc", "enum")
