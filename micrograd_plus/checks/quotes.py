"""Finds the lines of a learner's code that write to a node, by running the code and watching the node."""

import linecache
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any, NamedTuple

from .._core.locations import Location, is_ours
from ..adapter.attributes import number
from ..adapter.borrowing import SharedState, borrowed
from ..adapter.closures import cut_off
from ..adapter.foreign import ForeignAdapter
from ..adapter.proxy import original_of
from ..engine import Value
from .trials import TraceFunction

_HELD_BEFORE, _MOST_LINES = 1e100, 4  # so large that a line which drops it stands out


class _Write(NamedTuple):
    location: Location
    grad: float


def quoted(locations: Iterable[Location]) -> list[str]:
    """Each line with its place. Code that was typed at a bare prompt has no text to find."""
    lines = []
    for location in dict.fromkeys(locations):
        linecache.checkcache(location.file)  # the file may have been edited, and imported again
        lines.append((linecache.getline(*location).strip(), location))
    return [f"{text}  # {location}" for text, location in lines[:_MOST_LINES] if text]


def failing_line(error: BaseException) -> list[str]:
    frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    return quoted([Location(code.co_filename, line) for code, line in frames if not is_ours(code)][-1:])


def lines_that_write(adapter: ForeignAdapter, user: Value, node: Value, overwriting: bool) -> list[str]:
    """Those that change `node` as `user` passes its gradient back, or else all the lines of the user's closure."""
    closure = adapter.closure_of(user)
    code = None if overwriting else getattr(closure and closure.function, "__code__", None)  # `=` may be in a helper
    watch = _Watch(original_of(node), code)
    if closure:
        with closure.alone():
            watch.run(lambda: closure.probe(1.0, _HELD_BEFORE))
    else:  # in microgpt's style the chain rule is in `backward()`. With the inputs as leaves, that takes just one step
        inputs = list(map(original_of, user.inputs))
        shared = SharedState(type(original_of(user)))
        with shared.kept(), borrowed([*shared.nodes(), *inputs, original_of(user)]):
            for source in inputs:
                cut_off(source)
                source.grad = _HELD_BEFORE
            watch.run(lambda: original_of(user).backward())
    writes = [write for write in watch.writes if not overwriting or abs(write.grad) < _HELD_BEFORE / 2]
    return quoted([write.location for write in writes] or (watch.lines if closure else []))


class _Watch:
    """It follows the lines of one function, or with no `code` all of the learner's."""

    def __init__(self, node: Any, code: CodeType | None) -> None:
        self._node, self._code = node, code
        self.lines: list[Location] = []
        self.writes: list[_Write] = []

    def run(self, call: Callable[[], object]) -> None:
        before = sys.gettrace()
        try:
            sys.settrace(self._trace)
            with suppress(Exception):
                call()
        finally:
            sys.settrace(before)

    def _trace(self, frame: FrameType, event: str, argument: object) -> TraceFunction | None:
        if self._code not in (None, frame.f_code):
            return None
        if is_ours(frame.f_code) or frame.f_code.co_filename == suppress.__exit__.__code__.co_filename:
            return None
        if self.lines and (self._node.grad is not self._grad or self._node.data is not self._data):
            self.writes.append(_Write(self.lines[-1], number(self._node.grad)))
        self._grad: object = self._node.grad
        self._data: object = self._node.data
        if event == "line":
            self.lines.append(Location(frame.f_code.co_filename, frame.f_lineno))
        return self._trace
