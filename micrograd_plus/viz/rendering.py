"""A picture is DOT source for Graphviz to lay out, and plain text to show where there is no Graphviz."""

import base64
import html
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .._core.checks import check_float
from ..tutor.notation import in_ascii
from .colours import FAINT, INK, LINE, PAPER

if TYPE_CHECKING:
    from graphviz import Digraph

type LayoutEngine = Callable[[str, str], str]

FORMATS = ("svg", "png", "pdf", "dot")
_TEXT_FORMATS = ("svg", "json0")
_SECONDS = 60
_INSTALL = 'To see pictures, install Graphviz or the viz extra: pip install "pygraphviz>=2.0.4"'
# Graphviz's library writes warnings straight to the terminal and cannot be interrupted, so it gets a process too.
_PYGRAPHVIZ = (
    "import sys, pygraphviz; graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode());"
    "sys.stdout.buffer.write(graph.draw(format=sys.argv[1][2:], prog=graph.graph_attr.get('layout') or 'dot'))"
)
_supplied_engine: LayoutEngine | None = None


class NoLayoutEngine(RuntimeError):
    """No Graphviz that works here can make the format that was asked for."""


def set_layout_engine(engine: LayoutEngine | None) -> None:
    """Supply Graphviz where it cannot be started as a program, as in a browser. `None` goes back to the installed one.

    `engine(source, format)` is given DOT source, and gives Graphviz's output as text. The format is "svg" or "json0".
    Pictures then show as SVG alone, and cannot be saved as PNG or PDF.

    >>> from micrograd_plus import Value, draw
    >>> set_layout_engine(lambda source, format: "<svg/>")
    >>> draw(Value(2.0) * 3).svg
    '<svg/>'
    >>> set_layout_engine(None)
    """
    global _supplied_engine
    if engine is not None and not callable(engine):
        raise TypeError(f"A layout engine is a function of (source, format), or None. Got {engine!r}.")
    _supplied_engine = engine


class Picture:
    """Shows itself in a notebook. `source` is its DOT, and `str()` gives it as text."""

    def __init__(self, source: str, text: str) -> None:
        self.source, self._text = source, in_ascii(text)

    def __repr__(self) -> str:
        return self._text

    def save(self, path: str | os.PathLike[str], dpi: float = 144) -> None:
        """Write the picture as svg, png, pdf or dot, by the file's extension. `dpi` is for png."""
        kind = Path(path).suffix[1:].lower()
        if kind not in FORMATS:
            raise ValueError(f"Cannot tell how to save {os.fspath(path)!r}. End it with .{', .'.join(FORMATS)}.")
        dpi = check_float(dpi, "dpi", 10, 1201)
        Path(path).write_bytes(self.source.encode() if kind == "dot" else lay_out(self.source, kind, dpi))

    @cached_property
    def svg(self) -> str:
        return lay_out(self.source, "svg").decode()

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        """An untrusted notebook strips <svg> but keeps <img>. The PNG is for exports that drop HTML, such as PDF."""
        try:
            svg = base64.b64encode(lay_out(self.source, "svg")).decode()
        except NoLayoutEngine as problem:
            return {"text/plain": f"{self._text}\n{problem}"}
        alt = html.escape(self._text.split("\n")[0])
        image = f'<img src="data:image/svg+xml;base64,{svg}" alt="{alt}" style="max-width:100%">'
        bundle = {"text/html": image, "text/plain": self._text}
        with suppress(NoLayoutEngine):  # a supplied engine makes no PNG
            bundle["image/png"] = base64.b64encode(lay_out(self.source, "png", dpi=80)).decode()
        return bundle


def lay_out(source: str, kind: str, dpi: float = 144) -> bytes:
    """Run Graphviz: the one given to `set_layout_engine`, or else the installed one."""
    if _supplied_engine is None:
        return _run_installed(source, kind, dpi)
    if kind not in _TEXT_FORMATS:
        raise NoLayoutEngine(f"The layout engine in use here makes no {kind.upper()}. Save the picture as .svg.")
    return _supplied_engine(source, kind).encode()


def _run_installed(source: str, kind: str, dpi: float) -> bytes:
    """The `dot` program if that works, and else pygraphviz."""
    commands = [[program]] if (program := shutil.which("dot")) else []
    if importlib.util.find_spec("pygraphviz"):
        commands.append([sys.executable, "-P", "-c", _PYGRAPHVIZ])
    if kind == "png":
        source = source.replace("{", f"{{ dpi={dpi:g};", 1)
    problem = _INSTALL
    for command in commands:
        try:
            done = subprocess.run([*command, f"-T{kind}"], input=source.encode(), capture_output=True, timeout=_SECONDS)
        except subprocess.TimeoutExpired:
            raise ValueError(f"Graphviz found no layout in {_SECONDS} seconds. Fold it, or use focus=.") from None
        except OSError as error:
            done = subprocess.CompletedProcess(command, 1, b"", str(error).encode())
        if done.stdout and not done.returncode:
            return done.stdout
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        problem = f"Graphviz does not work here ({cause}). Install it with your system's package manager."
    raise NoLayoutEngine(problem)


def new_graph(caption: list[str], **attributes: str) -> Digraph:
    """An empty graph. It has a background of its own, so it reads the same on a dark theme."""
    from graphviz import Digraph

    lines = [line for note in caption for line in textwrap.wrap(note, 88, break_long_words=False)]
    label = {"label": f"<<BR/>{'<BR/>'.join(map(literal, lines))}>"} if lines else {}
    words = {"fontname": "Helvetica", "fontsize": "11"}
    return Digraph(
        graph_attr={"bgcolor": PAPER, "pad": "0.15", "fontcolor": FAINT, **words, **label, **attributes},
        node_attr={"fontname": "Courier", "fontsize": "11", "fontcolor": INK, "color": LINE},
        edge_attr={"fontname": "Courier", "fontsize": "10", "fontcolor": FAINT, "color": LINE, "arrowsize": "0.6"},
    )


def literal(text: str) -> str:
    """Escape text for an HTML-like label of DOT, so that it appears as typed. Every label's text goes through here."""
    truncated = text if len(text) <= 200 else f"{text[:200]}…"
    printable = re.sub(r"[\x00-\x09\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]", " ", truncated)
    return html.escape(printable).replace("\\", "\\\\").replace("]", "&#93;").replace("\n", "<BR/>") or " "
