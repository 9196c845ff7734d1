"""One run of a program. The interpreter is thrown away afterwards, so nothing here is put back."""

import ast
import builtins
import importlib
import json
import os
import random
import sys
from collections.abc import Callable
from pathlib import Path
from types import CodeType, ModuleType

from .display import representation
from .errors import failure
from .events import Event, Send
from .streams import NoInput, Output

FILE = "main.py"
_SHOW = "__show__"
# The package, and what it or a lesson would import later. Pyodide compiles each module from source.
_USUAL_IMPORTS = ("micrograd_plus", "graphviz", "csv", "importlib.readers", "multiprocessing", "statistics")


def prepare() -> None:
    """Do the slow imports. This happens once, and every run starts from a copy of the memory as it is then."""
    # tqdm reads its defaults when it is imported. The page draws the bar, from the percentage at the start.
    os.environ["TQDM_BAR_FORMAT"] = "{percentage:.0f}%, {unit} {n} of {total}{postfix}"
    for name in _USUAL_IMPORTS:
        importlib.import_module(name)
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Pyodide has no threads


def run(source: str, csv: str, lay_out: Callable[[str, str], str], post: Callable[[str], None]) -> None:
    """Run `source` as the main program, with `csv`, if there is any, as data.csv. `post` gets each event as JSON."""
    from micrograd_plus import set_layout_engine

    def send(event: Event) -> None:
        post(json.dumps(event))

    set_layout_engine(lay_out)
    random.seed()  # each copy of the memory would otherwise draw the same numbers
    if csv:
        Path("data.csv").write_text(csv, encoding="utf-8", newline="")
    _execute(source, send)


def _execute(source: str, send: Send) -> None:
    stdout, stderr = Output("stdout", send), Output("stderr", send)
    sys.stdin, sys.stdout, sys.stderr = NoInput(), stdout, stderr

    def flush() -> None:
        stdout.send_unfinished_line()
        stderr.send_unfinished_line()

    def show(value: object) -> None:
        if value is not None:
            flush()
            send(representation(value))

    setattr(builtins, _SHOW, show)
    error = _error_from(source)
    flush()
    if error is not None:
        send(failure(error, FILE))


def _error_from(source: str) -> BaseException | None:
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = FILE
    sys.argv = [FILE]
    try:
        # Tracebacks and the checks quote the learner's lines from this file.
        Path(FILE).write_text(source, encoding="utf-8")
        exec(_compile(source), vars(main))
    except SystemExit as stop:
        return stop if stop.code else None
    except BaseException as error:
        return error
    return None


def _compile(source: str) -> CodeType:
    """Compile the program so that the value of each expression at its top level is shown."""
    module = ast.parse(source, FILE)
    has_docstring = ast.get_docstring(module) is not None
    for statement in module.body[1:] if has_docstring else module.body:
        if isinstance(statement, ast.Expr):
            call = ast.Call(ast.Name(_SHOW, ast.Load()), [statement.value], [])
            statement.value = ast.copy_location(call, statement)
    return compile(ast.fix_missing_locations(module), FILE, "exec", dont_inherit=True)
