"""`track_source`: nodes that remember the line and the variable that made them."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import override

from .._core.locations import Location, user_frame
from .._core.observers import Observer, observers, observing
from ..engine import Value


@dataclass(slots=True)
class Source:
    """Where a node was made. The line is worked out only if someone asks, as that is the slow part."""

    code: CodeType
    instruction: int
    variable: str = ""

    def __str__(self) -> str:
        lines = (line for start, end, line in self.code.co_lines() if start <= self.instruction < end)
        return str(Location(self.code.co_filename, next(lines, None) or self.code.co_firstlineno))


@contextmanager
def track_source() -> Iterator[None]:
    """In this block, nodes remember the file, line and variable that made them, also inside functions.

    It slows the block down.

    >>> from micrograd_plus import steps
    >>> def area(radius):
    ...     square = radius * radius
    ...     return square * 3
    >>> with track_source():
    ...     result = area(Value(2.0))
    >>> [step.formula for step in steps(result)]
    ['result = square * 3', 'square = radius * radius']
    """
    if any(isinstance(observer, _Tracker) for observer in observers()):  # an outer block is doing it already
        yield
        return
    tracker = _Tracker()
    with observing(tracker):
        yield
    _name_variables(tracker.latest)


class _Tracker(Observer):
    def __init__(self) -> None:
        self.latest: list[FrameType] = []  # the frame that made the last node; holding it keeps its variables readable

    @override
    def made(self, node: Value, copy_of: object) -> None:
        frame = user_frame(sys._getframe())
        # A node gets its variable only after it is made, so each new node looks for the names of earlier ones.
        _name_variables({*self.latest, frame})
        self.latest = [frame]
        node.made_at = Source(frame.f_code, frame.f_lasti)  # type: ignore[attr-defined]  # only tracked nodes have it


def _name_variables(frames: Iterable[FrameType]) -> None:
    for frame in frames:
        variables = frame.f_locals
        if variables is frame.f_globals:  # globals outlive the block, so `Names` can read them later
            continue
        for name, held in variables.items():
            if type(held) is list and len(held) <= 16:
                for i, item in enumerate(held):
                    _name(item, name, i)
            elif name.isidentifier():
                _name(held, name)


def _name(held: object, name: str, index: int | None = None) -> None:
    source = getattr(held, "made_at", None) if isinstance(held, Value) else None
    if source and not source.variable:
        source.variable = name if index is None else f"{name}[{index}]"


def made_at(node: Value) -> str:
    """The node's location, as words to follow its name, or nothing if it was not tracked."""
    return f" (made at {source})" if (source := getattr(node, "made_at", None)) else ""
