"""What is known to be safe to trace. A function that reaches anything else runs on the engine."""

import builtins
import dis
import functools
import itertools
import math
import operator
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodDescriptorType, NoneType, SimpleNamespace, WrapperDescriptorType
from typing import Any

from ..._core.locations import is_ours
from ...engine import Value

# What a function may do with a Value, besides operators. Its other attributes, such as `data`, give numbers away.
ARITHMETIC = {"relu", "leaky_relu", "tanh", "sigmoid", "softplus", "exp", "log", "sqrt", "sin", "cos", "detach"}
_NOT_ON_VALUES = set(dir(Value)) - ARITHMETIC - {"label", "op", "inputs"}
# What it may use of NumPy, as a function or on an array.
NUMPY = set(
    "abs array asarray concatenate copy cos dot exp flatten log matmul mean ndim ones ravel reshape shape sin size "
    "sqrt stack sum T tanh tolist transpose zeros".split()
)
_PURE = {
    builtins: "abs all any bool dict divmod enumerate filter float int iter len list map max min next pow range "
    "reversed round set slice sorted sum super tuple zip ValueError TypeError NotImplementedError",
    functools: "partial reduce",
    itertools: "accumulate chain combinations islice pairwise product repeat starmap",
    math: " ".join(name for name in dir(math) if name[0] != "_"),
    operator: "add mul neg pow sub truediv",
}
_PURE_IDS = {id(getattr(module, name)) for module, names in _PURE.items() for name in names.split()}
# Modules of ours whose functions only make nodes.
_SAFE_MODULES = ("functions", "weighted_sum", "ops", "floats", "activations", "losses", "transforms")
_SAFE_NAMES = ("parameters", "fire")
_STATEMENTS = {  # by how their bytecode starts
    "PUSH_EXC_INFO": "it has a try or a with",
    "MATCH_": "it has a match",
    "IMPORT_": "it has an import",
    "LOAD_BUILD_CLASS": "it defines a class",
    **dict.fromkeys(["STORE_ATTR", "STORE_GLOBAL", "DELETE_ATTR"], "it assigns to something outside itself"),
}


def instructions(code: CodeType) -> Iterator[tuple[dis.Instruction, int]]:
    """Each step with its line, also in the functions and comprehensions inside."""
    for step in dis.get_instructions(code):
        yield step, (step.positions and step.positions.lineno) or code.co_firstlineno
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from instructions(inner)


def is_attribute(step: dis.Instruction) -> bool:
    return step.opname.endswith(("_ATTR", "_METHOD"))


def objection(step: dis.Instruction) -> str:
    """Why this step rules out compiling, or "" if it does not."""
    if is_attribute(step) and step.argval != "__call__" and (step.argval in _NOT_ON_VALUES or step.argval[:2] == "__"):
        return f"it uses .{step.argval}"
    return next((reason for start, reason in _STATEMENTS.items() if step.opname.startswith(start)), "")


def is_number(thing: Any) -> bool:
    return type(thing) in (float, int) or _is_numpy(thing, "floating") or _is_numpy(thing, "integer")


def is_unlike_python(dtype: str) -> bool:
    """Whether this code of NumPy's is for bools or small or unsigned ints. They wrap around, and `~` means logic."""
    return dtype[1:].startswith(("b", "u", "i1", "i2"))


def is_constant(thing: Any) -> bool:
    return is_number(thing) or type(thing) in (bool, str, bytes, NoneType, range, slice) or _is_numpy(thing, "bool_")


def is_array_type(kind: Any) -> bool:
    return "numpy" in sys.modules and kind is sys.modules["numpy"].ndarray


def _is_numpy(thing: Any, kind: str) -> bool:
    return isinstance(thing, getattr(sys.modules.get("numpy"), kind, ()))


def is_pure(thing: Any) -> bool:
    """Whether this is a library function that gives the same answer for the same arguments."""
    if id(thing) in _PURE_IDS or thing is object.__hash__:
        return True
    return callable(thing) and any(getattr(sys.modules.get("numpy"), name, None) is thing for name in NUMPY)


def is_trusted(f: FunctionType) -> bool:
    """Whether this is a function of ours that reads numbers only to make nodes of them."""
    name, module = f.__code__.co_name, f.__globals__.get("__name__", "").rpartition(".")[2]
    is_operator = name[:2] == "__" and (name != "__init__" or module == "engine")
    return is_ours(f.__code__) and (module in _SAFE_MODULES or is_operator or name in {*ARITHMETIC, *_SAFE_NAMES})


@functools.lru_cache(256)
def is_in_python(kind: type) -> bool:
    written_in_c = (MethodDescriptorType, WrapperDescriptorType)
    return not any(isinstance(member, written_in_c) and member.__objclass__ is kind for member in vars(kind).values())


@functools.lru_cache(256)
def is_plain(kind: type) -> bool:
    """Whether all the state of this class's objects is in their attributes and items."""
    known = (object, list, tuple, dict, int, str, SimpleNamespace)
    plain_bases = all(base in known or base.__module__ == "typing" or is_in_python(base) for base in kind.__mro__)
    return plain_bases and kind is not object and type(kind).__module__ in ("builtins", "abc", "enum")
