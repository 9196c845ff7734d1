"""An error, told by the learner's own lines."""

import traceback

import micrograd_plus

from .events import Call, Failure

_MOST_CALLS = 6
_NO_PLOTS = (
    "The playground has no matplotlib or Pillow, so `plot` and GIFs cannot work here. Use `watch(model, X, y)` to see "
    "the loss and the boundary, and `draw(model)` for the weights, or run this file on your own computer."
)
_NO_FILES = "The playground cannot read your computer's files. A table that you add under Your data is called data.csv."


def failure(error: BaseException, file: str) -> Failure:
    """Frames of any file but `file` are left out."""
    if isinstance(error, SyntaxError) and error.filename == file and error.lineno:
        call = Call(line=error.lineno, function="<module>", code=(error.text or "").strip())
        return {"kind": "error", "text": f"{type(error).__name__}: {error.msg}", "calls": [call]}
    if isinstance(error, SystemExit) and isinstance(error.code, str):  # it stopped on purpose, so no line is at fault
        return {"kind": "error", "text": error.code, "calls": []}
    return {"kind": "error", "text": _message(error), "calls": _calls(error, file)}


def _calls(error: BaseException, file: str) -> list[Call]:
    calls: list[Call] = []
    for frame in traceback.extract_tb(error.__traceback__):
        call = Call(line=frame.lineno or 1, function=frame.name, code=frame.line or "")
        if frame.filename == file and call not in calls[-1:]:  # a recursion repeats one line a thousand times
            calls.append(call)
    if len(calls) > _MOST_CALLS:
        del calls[1 : 1 - _MOST_CALLS]
    return calls


def _message(error: BaseException) -> str:
    module = _missing_module(error) or ""
    if module.partition(".")[0] in ("matplotlib", "PIL"):
        return f"ImportError: {_NO_PLOTS}"
    if module.partition(".")[0] == "micrograd":
        return "ModuleNotFoundError: No module named 'micrograd'. Write micrograd_plus in its place."
    if module:
        return (
            f"ModuleNotFoundError: No module named {module!r}. "
            "The playground has micrograd_plus and most of the standard library, and cannot install more."
        )
    if isinstance(error, NameError) and error.name in micrograd_plus.__all__:
        return f"NameError: {error}. Did you forget: from micrograd_plus import {error.name}"
    # This is Python's own last line, with its "Did you mean".
    message = "".join(traceback.TracebackException.from_exception(error).format_exception_only()).strip()
    return f"{message}\n{_NO_FILES}" if isinstance(error, FileNotFoundError) else message


def _missing_module(error: BaseException) -> str | None:
    """The usual advice for a missing module is to install it, which cannot be done here."""
    for candidate in (error, error.__cause__):
        if isinstance(candidate, ModuleNotFoundError):
            return candidate.name
    return None
