"""The wording of the engine's errors."""

from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

from .foreign import refuse_foreign
from .node import Node
from .spelling import in_words, literal

if TYPE_CHECKING:
    from ..engine import Value
    from ..ops import Op

MATH_FUNCTIONS = "exp log log1p sqrt sin cos tan asin acos atan atan2 sinh cosh tanh erf hypot".split()
USE_OUR_MATH = (
    f"In micrograd_plus.math, {', '.join(MATH_FUNCTIONS)} take both Values and floats: "
    "write `from micrograd_plus import math`."
)


def explained(error: Exception, op: Op, operands: Sequence[Value | None], numbers: Sequence[float]) -> Exception:
    """Restate Python's bare "math domain error" and its kin with the op, the numbers and their labels."""
    if type(error) not in (ValueError, ZeroDivisionError, OverflowError):
        return error
    call = in_words(op, [literal(number, module="") for number in numbers])[0]
    if type(error) is OverflowError:
        message = f"{call} is too large for a float. Scale the numbers down, or lower the learning rate."
    elif op.needs and str(error)[-1:] != ".":  # Python's own messages are not sentences
        message = f"{call} is undefined: {op.name} needs {op.needs}."
    else:
        message = f"{call} failed: {error}"
    for node, number in zip(operands, numbers, strict=True):
        if node is not None and node.label:
            message += f" The {number!r} is {node.label!r}."
        if location := getattr(node, "made_at", None):
            message += f" The {number!r} was made at {location}."
    return type(error)(message)


def declined(op: Op, operand: object) -> Any:
    """A foreign Value is not asked in turn, as it would take our Value for a plain number and wrap it."""
    refuse_foreign(operand, f"one side of {op.name}")
    return NotImplemented


def point_to_math(error: AttributeError) -> None:
    """Restate the error of `x.sqrt()` on a plain number, or of `x.tan()` on a Value."""
    if error.name in MATH_FUNCTIONS and isinstance(error.obj, (Real, Node)):
        why = "" if isinstance(error.obj, Node) else " Only the arguments in argnums become Values."
        raise AttributeError(f"{error}.{why} Write math.{error.name}(x). {USE_OUR_MATH}") from error


def refuse_if_no_leaf(results: Sequence[Value]) -> None:
    for node in reversed(results):  # the oldest nearly always settles it
        if node.rule.hides_a_leaf() or any(source and source.is_leaf for source in node.operands):
            return
    raise ValueError(
        "This Value was made from plain numbers only, so there is nothing to give a gradient to. "
        "predict() and .data give plain numbers: call model(row) instead, and keep the Values."
    )
