"""One self-contained web page with frames to step through. It only shows what Python has worked out."""

import base64
import html
import json
import os
import re
import secrets
from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib import resources
from pathlib import Path

from ..colours import THEMES
from ..rendering import NoLayoutEngine
from .canvas import GifFrame, save_gif

# Inside a frame, `prefers-color-scheme` is the frame's own `color-scheme`. JupyterLab and VS Code mark their themes so.
_FOLLOWS_THE_NOTEBOOK = (
    "[data-jp-theme-light=false] .micrograd-plus,.vscode-dark .micrograd-plus{color-scheme:dark}"
    "[data-jp-theme-light=true] .micrograd-plus,.vscode-light .micrograd-plus{color-scheme:light}"
)


class Page:
    """Shows itself in a notebook. `save` writes it as one HTML file that needs nothing else, or as a GIF."""

    _name: str  # of its folder, and of the .html, .css and .js there
    _scripts: tuple[str, ...] = ()  # more files in that folder, which come before its own .js
    _title: str
    _height: int  # in a notebook, in pixels

    def _content(self) -> Mapping[str, object]:
        """What the page's script gets, as JSON."""
        raise NotImplementedError

    def _pictures(self) -> Iterator[GifFrame]:
        """The frames of the GIF."""
        raise NotImplementedError

    def _still(self) -> bytes:
        """A PNG, for where the page cannot run."""
        raise NotImplementedError

    @cached_property
    def html(self) -> str:
        """The whole page."""
        name = self._name
        parts = {
            "title": self._title,
            "css": _colour_variables() + _read("pages/page.css") + _read(f"{name}/{name}.css"),
            "body": _read(f"{name}/{name}.html"),
            "content": json.dumps(self._content(), separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
            "js": _read("pages/page.js") + "".join(_read(f"{name}/{file}") for file in (*self._scripts, f"{name}.js")),
        }
        return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], _read("pages/page.html"))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an .html page to open in any browser, or a .gif for slides."""
        kind = Path(path).suffix.lower()
        if kind == ".gif":
            save_gif(self._pictures(), Path(path))
        elif kind in (".html", ".htm"):
            Path(path).write_text(self.html, encoding="utf-8")
        else:
            raise ValueError(f"Cannot tell how to save {os.fspath(path)!r}. End it with .html or .gif.")

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        # In Markdown, a blank line would end the frame.
        page = self.html.replace("&", "&amp;").replace("'", "&#39;").replace("\n", "&#10;")
        frame = (
            f"<style>{_FOLLOWS_THE_NOTEBOOK}</style>"
            f"<iframe class='micrograd-plus' sandbox='allow-scripts' title='{self._title}' srcdoc='{page}' "
            f"style='width:100%;height:{self._height}px;border:0'></iframe>"
        )
        try:
            png = base64.b64encode(self._still()).decode()
        except ImportError, NoLayoutEngine:
            return {"text/html": frame, "text/plain": repr(self)}
        # An untrusted notebook drops the frame and the style, which leaves the still picture in view.
        name, alt = f"micrograd-plus-{secrets.token_hex(4)}", html.escape(self._title)
        still = f'<img class="{name}" src="data:image/png;base64,{png}" alt="{alt}" style="max-width:100%">'
        both = f"<div><style>.{name}{{display:none!important}}</style>{frame}{still}</div>"
        return {"text/html": both, "image/png": png, "text/plain": repr(self)}


def _colour_variables() -> str:
    light = " ".join(f"--{name}: {colour};" for name, (colour, _) in THEMES.items())
    dark = " ".join(f"--{name}: {colour};" for name, (_, colour) in THEMES.items())
    return f":root {{ {light} }}\n@media (prefers-color-scheme: dark) {{ :root {{ {dark} }} }}\n"


def _read(path: str) -> str:
    return resources.read_text("micrograd_plus.viz", path, encoding="utf-8")
