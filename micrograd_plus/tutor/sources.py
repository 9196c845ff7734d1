"""`track_source`: nodes that remember the line and the variable that made them."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any

from .. import engine
from ..compiler.watching import swap
from ..engine import Value
from ..places import Place, user_frame


@dataclass(slots=True)
class Source:
    """Where a node was made. The line is worked out only if someone asks, as that is the slow part."""

    code: CodeType
    instruction: int
    variable: str = ""

    def __str__(self) -> str:
        lines = (line for start, end, line in self.code.co_lines() if start <= self.instruction < end)
        return str(Place(self.code.co_filename, next(lines, None) or self.code.co_firstlineno))


_latest: list[FrameType] = []  # the frame that made the last node; holding it keeps its variables readable
_inits: list[Any] = []


@contextmanager
def track_source() -> Iterator[None]:
    """In this block, nodes remember the file, line and variable that made them, also inside functions.

    >>> from micrograd_plus import steps
    >>> def area(radius):
    ...     square = radius * radius
    ...     return square * 3
    >>> with track_source():
    ...     result = area(Value(2.0))
    >>> [step.formula for step in steps(result)]
    ['result = square * 3', 'square = radius * radius']
    """
    with ExitStack() as undo:
        if not _inits:  # else an outer block is doing it already
            _inits.append(Value.__init__)
            undo.callback(_inits.clear)
            undo.callback(_latest.clear)
            undo.callback(_name_variables, _latest)
            swap(undo, engine, "_blanks", map(_tagged, engine._blanks))
            swap(undo, Value, "__init__", _tagging_init)
        yield


def _tagging_init(node: Value, *args: Any, **kwargs: Any) -> None:
    _inits[0](node, *args, **kwargs)
    _tagged(node)


def _tagged(node: Any) -> Any:
    frame = user_frame(sys._getframe())
    # A node gets its variable only after it is made, so each new node looks for the names of earlier ones.
    _name_variables({*_latest, frame})
    _latest[:] = [frame]
    node._source = Source(frame.f_code, frame.f_lasti)
    return node


def _name_variables(frames: Any) -> None:
    for frame in frames:
        variables = frame.f_locals
        if variables is frame.f_globals:  # those are still there when a picture is drawn
            continue
        for name, thing in variables.items():
            if type(thing) is list and len(thing) <= 16:
                for i, item in enumerate(thing):
                    _name(item, name, i)
            elif name.isidentifier():
                _name(thing, name)


def _name(thing: Any, name: str, index: int | None = None) -> None:
    source = getattr(thing, "_source", None) if isinstance(thing, Value) else None
    if source and not source.variable:
        source.variable = name if index is None else f"{name}[{index}]"


def made_at(node: Value) -> str:
    """Words to follow a node's name, if it knows its line."""
    return f" (made at {source})" if (source := getattr(node, "_source", None)) else ""
