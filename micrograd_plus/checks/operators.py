"""Tries a learner's operators on new Values, for mistakes that the graph cannot show, as they built it wrongly."""

import io
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from typing import Any

from ..adapter.attributes import flags_of, number
from ..adapter.borrowing import SharedState
from ..adapter.foreign import ForeignAdapter
from ..adapter.proxy import original_of
from ..adapter.walk import Walk
from ..tutor.notation import show
from .causes import Cause

_A, _B = 1.5, 4.0
_FORMS: dict[str, Callable[[Any, Any], Any]] = {  # those that others are built on come first
    "a + b": lambda a, b: a + b,
    "a * b": lambda a, b: a * b,
    "-a": lambda a, b: -a,
    "a - b": lambda a, b: a - b,
    "a / b": lambda a, b: a / b,
    "4 - a": lambda a, b: 4 - a,
    "4 / a": lambda a, b: 4 / a,
}


def misbuilt(adapter: ForeignAdapter) -> Cause | None:
    """The first such mistake. It has a `user` if the graph has a result of that very op."""
    root = original_of(adapter.root)
    with SharedState(type(root)).kept(), redirect_stdout(io.StringIO()):
        for text, form in _FORMS.items():
            with suppress(Exception):  # the class lacks this op, or is made in another way
                if cause := next(_tried(adapter, text, form), None):
                    return cause
    return None


def _tried(adapter: ForeignAdapter, text: str, form: Callable[[Any, Any], Any]) -> Iterator[Cause]:
    kind = type(root := original_of(adapter.root))
    a, b = kind(_A), kind(_B)
    if number(a.grad) != 0.0:
        yield Cause("bad-start", f"A new {kind.__name__} has a .grad of {a.grad}. It must start at 0.")
    proxies = Walk([result := form(a, b)]).proxies
    out, given = proxies[id(result)], {"a": a, "b": b} if "b" in text else {"a": a}
    is_one_op = out.op and len(proxies) <= 3
    user = next((node for node in adapter.results if node.op == out.op), None) if is_one_op else None
    example = f"with {' and '.join(f'{name} = {kind.__name__}({show(x.data)})' for name, x in given.items())}, {text}"
    if show(out.data) != (right := show(form(_A, _B))):
        yield Cause("wrong-value", f"The forward pass is wrong: {example} gives {show(out.data)}, not {right}.", user)
    lost = [name for name, x in given.items() if id(x) not in proxies]
    if lost and flags_of(a) == flags_of(root):  # else it may record no graph for such Values, on purpose
        why = f"The graph is cut: {example} does not list {lost[0]}, so no gradient gets to it."
        yield Cause("loses-input", f"{why} Work with the Values themselves, and give each result its inputs.", user)
