"""Sphinx's settings. `site/build.py` runs it."""

import sys
from pathlib import Path

# The extensions are in this folder, and the docstrings must be those of this clone, whatever is installed.
_SITE = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(_SITE.parent), str(_SITE)]

from micrograd_plus import __version__  # noqa: E402

project = "micrograd_plus"
release = __version__
extensions = [
    "myst_nb",
    "sphinx_copybutton",
    "manual.sources",
    "manual.contents",
    "manual.lexers",
]
exclude_patterns = ["originals"]

myst_enable_extensions = ["attrs_block", "dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"  # the notebooks are stored with their outputs
nb_merge_streams = True

html_theme = "furo"
html_title = project
html_copy_source = False
html_show_copyright = False
html_show_sphinx = False

copybutton_exclude = ".linenos, .gp, .go"  # prompts and outputs
