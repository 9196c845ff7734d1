"""`@traceable`: the one way for a function to be trusted by the compiler without being read."""

from collections.abc import Callable
from types import CodeType, FunctionType

# The mark is on the code, so it holds for each closure made from it, and `functools.wraps` cannot copy it.
TRACEABLE: dict[int, CodeType] = {}


def traceable[F: Callable[..., object]](function: F) -> F:
    """Promise that a function reads a Value's number only to make nodes of it, and changes nothing.

    Besides its arguments it may depend only on its closure and, in a layer, on the layer's `fields`. The compiler
    reads any other function as it reads the user's, and `grad` checks what becomes of the numbers that such a function
    takes. So leaving this out may be slow, but is never wrong.
    """
    TRACEABLE[id(function.__code__)] = function.__code__
    return function


def is_traceable(function: object) -> bool:
    return type(function) is FunctionType and id(function.__code__) in TRACEABLE
