"""Decides whether a function would still run if its source were copied into a script."""

import builtins
import dis
import inspect
import re
import textwrap
from collections.abc import Iterator
from types import CodeType, FunctionType


def add_global(script_globals: dict[str, object], name: str, target: object) -> bool:
    """Add `target` and all that it calls. False unless each is there already, is built in, or can be copied."""
    if name in script_globals or hasattr(builtins, name):
        return script_globals.setdefault(name, getattr(builtins, name, None)) is target
    if not isinstance(target, FunctionType) or target.__code__.co_name != name or not source_of(target):
        return False
    if target.__closure__ or target.__defaults__ or target.__kwdefaults__:  # the source does not hold their values
        return False
    script_globals[name] = target
    scope = vars(builtins) | target.__globals__
    return all(used in scope and add_global(script_globals, used, scope[used]) for used in _globals(target.__code__))


def source_of(function: FunctionType) -> str:
    """Its `def` statement without decorators, or "" for a lambda and for a function that has no file."""
    try:
        source = textwrap.dedent(inspect.getsource(function.__code__))
    except OSError:
        return ""
    start = re.search(rf"^def {function.__code__.co_name}\b", source, re.MULTILINE)
    return source[start.start() :] if start else ""


def _globals(code: CodeType) -> Iterator[str]:
    """The globals that the code reads and the modules that it imports, also in its inner functions."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "IMPORT_NAME"))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals(constant)
