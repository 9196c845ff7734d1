"""Colour the manual's `pdb` blocks, which hold a program and then a session in the debugger."""

from pygments.lexers.python import PythonLexer
from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    app.add_lexer("pdb", PythonLexer)
