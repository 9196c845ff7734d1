"""One op as a Python expression, with no more brackets than it needs."""

import keyword
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from .. import ops

# How tightly an expression binds. It is bracketed where its place asks for more.
CHOICE, SUM, PRODUCT, SIGNED, POWER, ATOM = range(6)
Code = tuple[str, int]

_INFIX = {ops.ADD: (" + ", SUM), ops.TOTAL: (" + ", SUM), ops.SUB: (" - ", SUM)}
_INFIX |= {ops.MUL: (" * ", PRODUCT), ops.DIV: (" / ", PRODUCT)}
_CALL = re.compile(r"[\w.]*\([^()]*\)")


def literal(number: float) -> Code:
    text = repr(number) if math.isfinite(number) else repr(number).replace("inf", "math.inf").replace("nan", "math.nan")
    return text, SIGNED if text[0] == "-" else ATOM


def bracketed(code: Code, tightness: int) -> str:
    return code[0] if code[1] >= tightness else f"({code[0]})"


def power(base: Code, exponent: Code) -> Code:
    return f"{bracketed(base, ATOM)} ** {bracketed(exponent, SIGNED)}", POWER


def expression(op: Any, args: Sequence[Code], name_of: Callable[[Any], str]) -> Code:
    """`op` applied to `args`. An op with no notation of its own is called by the name that `name_of` gives it."""
    if op in _INFIX:
        symbol, level = _INFIX[op]
        # The right side keeps its brackets even in a sum, since floats round by the order of the steps.
        return symbol.join([bracketed(args[0], level), *[bracketed(arg, level + 1) for arg in args[1:]]]), level
    if op is ops.NEG:
        return "-" + bracketed(args[0], POWER), SIGNED
    if op is ops.FIXED_POW and re.fullmatch(r"-?\d+\.0", args[1][0]):  # a whole power never turns complex
        return power(*args)
    listed = ", ".join([text for text, _ in args])
    if not op.code:
        return f"{name_of(op)}({listed})", ATOM
    if _CALL.fullmatch(op.code):
        return op.code.format(*[text for text, _ in args], all=listed), ATOM
    tightness = PRODUCT + 1 if "*" in op.code else SUM
    return op.code.format(*[bracketed(arg, tightness) for arg in args]), CHOICE


def repeats(op: Any) -> list[int]:
    """The places of the arguments that the op's code mentions twice, and so should be variables."""
    return [i for i in range(2) if op.code.count(f"{{{i}}}") > 1]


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
