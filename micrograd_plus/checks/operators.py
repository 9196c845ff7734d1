"""Tries a learner's `+`, `-`, `*` and `/` on two new Values, for mistakes that leave no true graph to check."""

import io
import operator
from collections.abc import Iterator
from contextlib import redirect_stdout

from .. import ops
from ..adapter.foreign import ForeignAdapter
from ..adapter.proxy import Proxy, original_of
from ..adapter.walk import Walk
from ..tutor.notation import show
from .causes import Cause

_OPERATORS = {ops.ADD: operator.add, ops.SUB: operator.sub, ops.MUL: operator.mul, ops.DIV: operator.truediv}
_A, _B = 1.5, 4.0


def misbuilt(adapter: ForeignAdapter) -> Iterator[Cause]:
    """Only an op that stands in the graph counts, and only one that is not built from other ops."""
    kind, used = type(original_of(adapter.root)), {node.op: node for node in adapter.results}
    for op, apply in _OPERATORS.items():
        try:
            with redirect_stdout(io.StringIO()):
                a, b = kind(_A), kind(_B)
                *inputs, out = Walk([apply(a, b)]).proxies.values()
        except Exception:  # the class lacks this op, or is made in another way
            continue
        if not out.op or out.op not in used or any(node.inputs for node in inputs):
            continue
        example = f"{kind.__name__}({_A}) {op.name} {kind.__name__}({_B})"
        if not _lists(inputs, a) or not _lists(inputs, b):
            if all(node.original is a or node.original is b for node in inputs):
                why = f"{example} does not list both of its inputs, so the gradient cannot reach them."
                yield Cause("loses-input", f"{why} Give it (self, other).", used[out.op])
        elif show(out.data) != (right := show(op.value(_A, _B))):
            why = f"The forward pass is wrong: {example} gives {show(out.data)}, but should give {right}."
            yield Cause("wrong-value", why, used[out.op])


def _lists(inputs: list[Proxy], original: object) -> bool:
    return any(node.original is original for node in inputs)
