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

from ..engine import Value
from ..tutor.notation import show
from .reports import Finding

type Point = tuple[float, float]  # the numbers of `a` and `b`
type TraceFunction = Callable[[FrameType, str, object], TraceFunction | None]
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
    lines: set[tuple[CodeType, int]] = field(default_factory=set)
    _count: int = 0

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
        self.went_back = True
        out.backward()
        self.got = dict(zip(_RESULTS, map(float, (out.data, a.grad or 0.0, b.grad or 0.0, a.data, b.data))))

    def _trace(self, frame: FrameType, event: str, argument: object) -> TraceFunction | None:
        code = frame.f_code
        if event == "call":
            if code.co_filename in (__file__, "<trial>", redirect_stdout.__exit__.__code__.co_filename):
                return None
            self.functions[code] = None
        elif event == "line":
            self.lines.add((code, frame.f_lineno))
            self._count += 1
            if self._count > _MOST_LINES:
                raise Endless(code.co_name)
        return self._trace

    def wrong(self) -> list[str]:
        """The names of the results that differ from ours."""
        expected = expected_of(self.code, self.point)  # the slack is for an engine on 32-bit floats
        return [name for name, x in self.got.items() if not math.isclose(x, expected[name], rel_tol=1e-5, abs_tol=1e-6)]

    def was_raised_by_python(self) -> bool:
        """Whether the error came from the line itself, as for an operator that the class does not take."""
        frames = [frame for frame, _ in traceback.walk_tb(self.error.__traceback__ if self.error else None)]
        return bool(frames) and frames[-1].f_code.co_filename == "<trial>"

    def finding(self, kind: str, subject: str, mistake: str) -> Finding:
        lines = [f"a, b = Value({self.point[0]}), Value({self.point[1]})", *_lines(self.code), "out.backward()"]
        if isinstance(self.error, Endless):
            kind, mistake = "endless", f"it never finishes. It was stopped in {self.error}()."
        elif isinstance(self.error, SystemExit):
            kind, mistake = "raises", "it calls sys.exit(), which ends the whole program."
        elif isinstance(self.error, AttributeError) and isinstance(self.error.obj, (int, float)):
            kind, mistake = "raises", f"it asks a plain number for its .{self.error.name}. Wrap it in a Value first."
        elif self.error is not None:
            kind, mistake = "raises", f"it raises {type(self.error).__name__}: {self.error!s:.200}"
        elif wrong := self.wrong():
            got, expected = self.got[wrong[0]], expected_of(self.code, self.point)[wrong[0]]
            spelled = show if show(got) != show(expected) else "{:.8g}".format
            lines.append(f"{wrong[0]}  # is {spelled(got)}, should be {spelled(expected)}")
        return Finding(kind, "\n    ".join([f"{subject}: {mistake}", *lines]))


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
