"""Runs a line of code on a learner's Value class and on ours, and survives whatever theirs does."""

import gc
import io
import math
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from types import CodeType, FrameType
from typing import Any

from .._core.foreign import is_foreign
from .._core.handwritten import is_idle
from ..adapter.attributes import listed_inputs
from ..engine import Value
from ..tutor.notation import show
from .reports import Finding

type Point = tuple[float, float]  # the numbers of `a` and `b`
type TraceFunction = Callable[[FrameType, str, object], TraceFunction | None]
type Line = tuple[CodeType, int]
UNATTACHED = ("unattached", "called-backward")
_MOST_LINES = 100_000
_RESULTS = ("out.data", "a.grad", "b.grad", "a.data", "b.data")
_CLOSURES = ("_backward", "backward_fn", "_backward_fn", "grad_fn")  # what learners call theirs


class Endless(BaseException):
    """Not an Exception, so that the learner's own `except` lets it through."""


@dataclass
class Trial:
    """One run of `code`, such as "h = a + b; h * h", and of `backward()` on its last expression, `out`."""

    cls: type
    code: str
    point: Point
    got: dict[str, float] = field(default_factory=lambda: dict.fromkeys(_RESULTS, math.nan))
    error: BaseException | None = None
    went_back: bool = False
    touched: bool = False  # whether the forward pass replaced a closure on `a` or `b`
    # What ran of the learner's code: its functions, in the order of their first call, and its lines.
    functions: dict[CodeType, None] = field(default_factory=dict)
    lines: set[Line] = field(default_factory=set)
    unattached: str = ""  # the kind of mistake, if the result has no closure though its class calls for one
    writes: list[tuple[str, Line]] = field(default_factory=list)  # each change to the .grad of `a` or `b`, and its line
    _count: int = 0
    _watched: dict[str, tuple[Any, object]] = field(default_factory=dict)  # `a` and `b`, each with its last .grad
    _last_line: Line | None = None

    def run(self) -> Trial:
        before, was_collecting = sys.gettrace(), gc.isenabled()
        try:
            gc.disable()  # or a finalizer that happens to run now would pass for the learner's code
            with redirect_stdout(io.StringIO()):
                sys.settrace(self._trace)
                self._run()
        except (Exception, SystemExit, Endless) as error:
            self.error = error
        finally:
            sys.settrace(before)
            if was_collecting:
                gc.enable()
        return self

    def _run(self) -> None:
        a, b = self.cls(self.point[0]), self.cls(self.point[1])
        self.functions.clear()
        held = [(node, name, getattr(node, name, None)) for node in (a, b) for name in _CLOSURES]
        closures = [(node, name, closure) for node, name, closure in held if callable(closure)]
        variables = {"a": a, "b": b, "Value": self.cls}
        exec(_compiled(self.code), variables)  # the code is always one of check_engine's own lines
        self.touched = any(getattr(node, name, None) != closure for node, name, closure in closures)
        out = variables["out"]
        if not isinstance(out.data, (int, float)) and not hasattr(out.data, "ndim"):
            raise TypeError(f"out.data is a {type(out.data).__name__}, not a number")
        self.went_back, self.unattached = True, "" if out is a else _unattached(out)
        self._watched = {"a": (a, a.grad), "b": (b, b.grad)} if hasattr(a, "grad") else {}
        out.backward()
        self.got = dict(zip(_RESULTS, map(float, (out.data, a.grad or 0.0, b.grad or 0.0, a.data, b.data))))

    def _trace(self, frame: FrameType, event: str, argument: object) -> TraceFunction | None:
        code = frame.f_code
        self._note_writes()
        if event == "call":
            if code.co_filename in (__file__, "<trial>", redirect_stdout.__exit__.__code__.co_filename):
                return None
            self.functions[code] = None
        elif event == "line":
            self._last_line = code, frame.f_lineno
            self.lines.add(self._last_line)
            self._count += 1
            if self._count > _MOST_LINES:
                raise Endless(code.co_name)
        return self._trace

    def _note_writes(self) -> None:
        for name, (node, grad) in self._watched.items():
            if node.grad is not grad and self._last_line:
                self.writes.append((name, self._last_line))
                self._watched[name] = node, node.grad

    @property
    def writers(self) -> set[Line]:
        return {line for _, line in self.writes}

    def wrong(self) -> list[str]:
        """The names of the results that differ from ours."""
        expected = expected_of(self.code, self.point)  # the slack is for an engine on 32-bit floats
        return [name for name, x in self.got.items() if not math.isclose(x, expected[name], rel_tol=1e-5, abs_tol=1e-6)]

    def raised_at(self) -> Line | None:
        frames = list(traceback.walk_tb(self.error.__traceback__ if self.error else None))
        return (frames[-1][0].f_code, frames[-1][1]) if frames else None

    def was_raised_by_python(self) -> bool:
        """Whether the error came from the line itself, as for an operator that the class does not take."""
        return (line := self.raised_at()) is not None and line[0].co_filename == "<trial>"

    def finding(self, kind: str, subject: str, mistake: str) -> Finding:
        lines = [f"a, b = Value({self.point[0]}), Value({self.point[1]})", *_lines(self.code), "out.backward()"]
        if self.error is not None and kind not in UNATTACHED:  # there, an error only follows from the mistake
            kind, mistake = _explained(self.error)
        if self.error is None and (wrong := self.wrong()):
            got, expected = self.got[wrong[0]], expected_of(self.code, self.point)[wrong[0]]
            spelled = show if show(got) != show(expected) else "{:.8g}".format
            lines.append(f"{wrong[0]}  # is {spelled(got)}, should be {spelled(expected)}")
        lines = [line.replace("Value(", f"{self.cls.__name__}(") for line in lines]
        return Finding(kind, "\n    ".join([f"{subject}: {mistake}", *lines]))


def _explained(error: BaseException) -> tuple[str, str]:
    if isinstance(error, Endless):
        return "endless", f"it never finishes. It was stopped in {error}()."
    if isinstance(error, SystemExit):
        return "raises", "it calls sys.exit(), which ends the whole program."
    if isinstance(error, AttributeError) and isinstance(error.obj, (int, float)):
        return "raises", f"it asks a plain number for its .{error.name}. Wrap it in a Value first."
    return "raises", f"it raises {type(error).__name__}: {error!s:.200}"


def _unattached(out: Any) -> str:
    if isinstance(out, Value) or (closure := getattr(out, "_backward", False)) is False:
        return ""
    if closure is None and "backward" not in getattr(out, "__dict__", ()):
        return "called-backward"
    if is_foreign(out) and not listed_inputs(out):  # with no inputs either, the op has cut the graph
        return ""
    return "unattached" if closure is None or is_idle(closure) else ""


def _lines(code: str) -> list[str]:
    *before, last = code.split("; ")
    return [*before, f"out = {last}"]


@cache
def _compiled(code: str) -> CodeType:
    return compile("\n".join(_lines(code)), "<trial>", "exec")


@cache
def expected_of(code: str, point: Point) -> dict[str, float]:
    ours = Trial(Value, code, point)
    ours._run()
    return ours.got
