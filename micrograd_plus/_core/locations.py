"""Finding the user's line among the frames of the library."""

import os
import sys
import traceback
from types import CodeType, FrameType
from typing import NamedTuple

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9  # two of CPython's flags on a class


class Location(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        # A cell's own file name is only a hash, so IPython is asked which cell it is.
        cell = shell and shell.compile.format_code_name(self.file)
        return f"{' '.join(cell)}, line {self.line}" if cell else f"{self.file}:{self.line}"


def is_ours(code: CodeType) -> bool:
    return code.co_filename.startswith(_PACKAGE) and not code.co_filename.endswith("__main__.py")


def is_library(code: CodeType) -> bool:
    """Whether this code is ours, Python's or an installed package's, so not the user's."""
    return is_ours(code) or _is_installed(code.co_filename)


def _is_installed(file: str) -> bool:
    return "site-packages" in file or file.startswith((os.path.dirname(os.__file__), "<frozen"))


def is_users_class(kind: type) -> bool:
    """Whether a class statement in the user's own code made this class."""
    if not kind.__flags__ & _HEAP_TYPE or kind.__flags__ & _IMMUTABLE_TYPE:  # it is written in C
        return False
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    return not (file.startswith(_PACKAGE) or _is_installed(file)) or kind.__module__ == "__main__"


def user_frame(frame: FrameType) -> FrameType:
    """The nearest frame, from `frame` outwards, that is not the library's."""
    while is_ours(frame.f_code) and frame.f_back:
        frame = frame.f_back
    return frame


def user_location(frame: FrameType) -> Location:
    frame = user_frame(frame)
    return Location(frame.f_code.co_filename, frame.f_lineno)


def last_user_location(error: BaseException) -> Location | None:
    """The user's line that is nearest to where an error was raised."""
    lines = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    return next((Location(code.co_filename, line) for code, line in reversed(lines) if not is_ours(code)), None)
