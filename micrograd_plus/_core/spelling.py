"""Writes an op from its declaration, as Python or for people to read, with no more brackets than it needs."""

import keyword
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol

from .floats import dot_parts

if TYPE_CHECKING:
    from ..ops import Op

# How tightly an expression binds. It is bracketed where its surroundings bind more tightly.
CHOICE, SUM, PRODUCT, SIGNED, POWER, ATOM = range(6)
type Code = tuple[str, int]  # an expression, and how tightly it binds

_INFIX = {"{0} + {1}": SUM, "{0} - {1}": SUM, "{0} * {1}": PRODUCT, "{0} / {1}": PRODUCT}
_CALL = re.compile(r"[\w.]*\([^()]*\)")
_MOST_TERMS = 6


class HasCode(Protocol):
    code: str


def literal(number: float, module: str = "math.") -> Code:
    text = repr(number)
    if not math.isfinite(number):
        text = text.replace("inf", f"{module}inf").replace("nan", f"{module}nan")
    return text, SIGNED if text[0] == "-" else ATOM


def bracketed(code: Code, tightness: int) -> str:
    return code[0] if code[1] >= tightness else f"({code[0]})"


def as_python[T: HasCode](op: T, args: Sequence[Code], name_of: Callable[[T], str] = str) -> Code:
    """`op` applied to `args`. An op with no code of its own is called by the name that `name_of` gives it."""
    if with_operator := _with_operator(op.code, args):
        return with_operator
    texts = [text for text, _ in args]
    if op.code == "{0}":
        return args[0]
    if not op.code:
        return f"{name_of(op)}({', '.join(texts)})", ATOM
    if _CALL.fullmatch(op.code):
        return op.code.format(*texts, all=", ".join(texts)), ATOM
    return op.code.format(*[bracketed(arg, SIGNED if "*" in op.code else SUM) for arg in args]), CHOICE


def in_words(op: Op, args: Sequence[Code]) -> Code:
    """`op` applied to `args`, for reading. A long list is shortened, and `a - -1` becomes `a - (-1)`."""
    op = op.like or op
    if len(args) > _MOST_TERMS:
        args = [*args[:2], ("...", ATOM), args[-1]]
    signs_apart = [
        (f"({text})", ATOM) if i and text[0] == "-" else (text, level) for i, (text, level) in enumerate(args)
    ]
    call = f"{op.word or op.name}({', '.join([text for text, _ in args])})"
    return _with_operator(op.code, signs_apart) or (call, ATOM)


def _with_operator(code: str, args: Sequence[Code]) -> Code | None:
    if code in _INFIX and args:
        level, symbol = _INFIX[code], code.format("", "")
        # The right side keeps its brackets even in a sum, since floats round by the order of the steps.
        return symbol.join([bracketed(args[0], level), *[bracketed(arg, level + 1) for arg in args[1:]]]), level
    if code == "{0} ** {1}":
        return code.format(bracketed(args[0], ATOM), bracketed(args[1], SIGNED)), POWER
    if code == "-{0}":
        return code.format(bracketed(args[0], POWER)), SIGNED
    return None


def dot_terms[T](operands: Sequence[T], multiply: Callable[[T, T], T]) -> list[T]:
    """A dot product's operands as the terms of its sum: each pair multiplied, then the bias if there is one."""
    weights, inputs, bias = dot_parts(operands)
    return [*map(multiply, weights, inputs), *bias]


def identifier(text: str, taken: set[str]) -> str:
    """A new variable name that looks like `text`, whatever is in that. It is added to `taken`."""
    # Python reads a name in its NFKC form, so two names that differ otherwise would be one variable.
    letters = [sign if f"a{sign}".isidentifier() else " " for sign in unicodedata.normalize("NFKC", text[:60])]
    stem = "_".join("".join(letters).split()).lstrip("_") or "v"
    stem = name = stem if stem.isidentifier() else f"v{stem}"
    number = 1
    while name in taken or keyword.iskeyword(name):
        number += 1
        name = f"{stem}_{number}"
    taken.add(name)
    return name
