"""`debug`: runs a graph's script under whichever debugger the user has."""

import ast
import itertools
import linecache
import os
import sys
from collections.abc import Callable

from .._core.foreign import refuse_foreign
from ..engine import Value
from .graphs import graph_of
from .to_source import Script

_FOR_THE_PANEL = """\
The notebook's debugger panel is on, and it can only show code that is in a cell. Either:
- turn the panel off and run this cell again, to get a prompt here; or
- run to_source(loss, as_function=True), paste what it shows into a new cell, and set a breakpoint there."""
_file_names = (f"backward_pass_{n}.py" for n in itertools.count(1))


def debug(root: Value) -> None:
    """Stop in `to_source(root)` at the first line of the chain rule, in the debugger that `breakpoint()` opens.

    The script has variables of its own, so no `.grad` changes.

    >>> from unittest.mock import patch
    >>> with patch("sys.breakpointhook", lambda: print("The debugger opens here.")):
    ...     debug(Value(2.0) * 3)
    The debugger opens here.
    """
    refuse_foreign(root, "root")
    script = Script(graph_of(root, "debug"))
    has_editor = "debugpy" in sys.modules and sys.modules["debugpy"].is_client_connected()
    if has_editor and "ipykernel" in sys.modules:
        print(_FOR_THE_PANEL)
        return
    # No file is written, as debuggers read linecache. Angle brackets tell tools such as coverage not to look for one,
    # but VS Code stops only in code whose file seems to be in the user's folder.
    name = next(name for name in _file_names if not os.path.exists(name))
    path = os.path.abspath(name) if has_editor else f"<{name}>"
    linecache.cache[path] = (len(script.text), None, script.text.splitlines(keepends=True), path)
    tree = ast.parse(script.text)
    earlier = [statement for statement in tree.body if statement.lineno < script.first_step]
    tree.body.insert(len(earlier), _stop_at(script.first_step))
    exec(compile(tree, path, "exec"), {"__name__": "backward_pass", "breakpoint": _breakpoint(has_editor)})


def _breakpoint(has_editor: bool) -> Callable[[], object]:
    """A Jupyter kernel hands `breakpoint()` to debugpy, where it does nothing unless an editor is attached."""
    taken_over = getattr(sys.breakpointhook, "__module__", "").startswith("debugpy")
    return sys.__breakpointhook__ if taken_over and not has_editor else breakpoint


def _stop_at(line: int) -> ast.stmt:
    """`_ = breakpoint()`, with the call on the line before and the assignment on the line itself.

    Some debuggers stop at the next line and others at the next instruction. This way both stop on `line`.
    """
    (stop,) = ast.parse("\n" * (line - 1) + "_ = breakpoint()").body
    assert isinstance(stop, ast.Assign)
    ast.increment_lineno(stop.value, -1)
    return stop
