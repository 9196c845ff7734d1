"""Chooses the adapter for a graph."""

from collections.abc import Sequence
from typing import Any

from .._core.foreign import is_foreign, missing_attribute
from ..engine import Value
from .foreign import ForeignAdapter
from .native import Adapter


def as_node(output: object) -> object:
    """A foreign Value's proxy, so that it can be asked for its op. Anything else stays as it is."""
    return ForeignAdapter(output).root if is_foreign(output) else output


def adapt(root: object, tool: str, others: Sequence[Any] = ()) -> Adapter:
    """`others` are more outputs, for a picture of several."""
    for other in others:
        if not (isinstance(other, Value) if isinstance(root, Value) else is_foreign(other)):
            raise TypeError(f"{tool} takes a list of Values of one class, but has {root!r:.40} and {other!r:.40}.")
    if isinstance(root, Value):
        return Adapter(root, others)
    if is_foreign(root):
        return ForeignAdapter(root, others)
    hint = ""
    if isinstance(root, (list, tuple)):
        hint = " Pick one of them, or their sum."
    elif isinstance(root, type):
        hint = " That is a class: give a result that you made with it."
    elif not isinstance(root, (int, float, str)) and root is not None:
        hint = f" A Value of your own class will do, but this has no {missing_attribute(root)}."
    raise TypeError(f"{tool} needs a Value, such as the loss, but got {root!r:.60}.{hint}")
