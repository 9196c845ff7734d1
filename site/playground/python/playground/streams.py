"""The standard streams of a run."""

import io
import time
from typing import Literal, NoReturn, override

from .events import Send

_SECONDS_BETWEEN_REPORTS = 0.1
_LONGEST_UNSENT = 1000


class Output(io.TextIOBase):
    """Sends whole lines. A line that is rewritten after a carriage return, as a progress bar is, goes as progress."""

    encoding = "utf-8"

    def __init__(self, kind: Literal["stdout", "stderr"], send: Send) -> None:
        self._kind, self._send = kind, send
        self._line = ""
        self._is_rewritten = False
        self._reported_at = 0.0

    @override
    def isatty(self) -> bool:
        """`fit` shows its progress only on a terminal."""
        return True

    @override
    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        *whole_lines, rest = text.replace("\r\n", "\n").split("\n")
        for line in whole_lines:
            self._extend(line)
            self._end_line()
        self._extend(rest)
        if self._is_rewritten:
            self._report_progress()
        if len(self._line) > _LONGEST_UNSENT:
            self.send_unfinished_line()
        return len(text)

    @override
    def flush(self) -> None:
        if not self._is_rewritten:
            self.send_unfinished_line()

    def send_unfinished_line(self) -> None:
        # A bar on stderr has done its job when it ends. Left in the output, it would make equal runs look different.
        is_bar = self._is_rewritten and self._kind == "stderr"
        if self._line and not is_bar:
            self._send({"kind": self._kind, "text": self._line})
        self._line, self._is_rewritten = "", False

    def _extend(self, text: str) -> None:
        """Text after a carriage return replaces the line. One at the very end is kept until more text comes."""
        self._line += text
        start = self._line.rstrip("\r").rfind("\r") + 1
        self._is_rewritten = self._is_rewritten or "\r" in text
        self._line = self._line[start:]

    def _end_line(self) -> None:
        self._line = self._line.rstrip("\r") + "\n"
        self.send_unfinished_line()

    def _report_progress(self) -> None:
        if time.monotonic() - self._reported_at >= _SECONDS_BETWEEN_REPORTS:
            self._reported_at = time.monotonic()
            self._send({"kind": "progress", "text": self._line.strip()})


class NoInput(io.TextIOBase):
    @override
    def readline(self, size: int | None = -1, /) -> NoReturn:
        raise EOFError("The playground cannot ask for input. Put the value in the code, or give it a # @param control.")
