"""When two gradients count as the same. A right engine may round in another way than ours, or to 32 bits."""

from .. import ops
from ..engine import Value

_TOLERANCE = 1e-5
MAY_HAVE_KINKS = {ops.RELU, ops.ABS, ops.MAXIMUM, ops.MINIMUM}
_FLAT_FAR_OUT = {ops.TANH, ops.SIGMOID, ops.SOFTPLUS, ops.GELU}


def agree(a: float, b: float, size: float) -> bool:
    """`size` is that of the terms that were added up to make them, since terms that cancel leave their rounding."""
    return a == b or abs(a - b) <= _TOLERANCE * size or (a != a and b != b)


def is_at_a_kink(node: Value) -> bool:
    """There the op has no one slope, and engines may differ."""
    if node.rule in (ops.MAXIMUM, ops.MINIMUM):
        return node.numbers[0] == node.numbers[-1]
    return node.rule in (ops.RELU, ops.ABS) and node.numbers[0] == 0.0


def slack_of(node: Value) -> float:
    """What to add to the size of a node's slope. `1 - t * t` is rounded as a 1 is, however small it comes out."""
    return 0.05 if node.rule in _FLAT_FAR_OUT else 0.0
