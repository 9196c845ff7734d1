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
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "manual.sources",
    "manual.contents",
    "manual.reference",
    "manual.playground_links",
    "manual.formulas",
    "manual.lexers",
]
exclude_patterns = ["originals"]

myst_enable_extensions = ["attrs_block", "dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"  # the notebooks are stored with their outputs
nb_merge_streams = True

default_role = "literal"  # in a docstring, backticks mark code, as they do in Markdown
add_module_names = False
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False  # else each optimizer repeats what Optimizer says of `update`
autodoc_typehints = "none"  # most are `object` or an alias of ours, which tell a reader less than the words do
napoleon_custom_sections = [("Attributes", "params_style")]  # one short list, with no types
toc_object_entries_show_parents = "hide"
nitpicky = True
smartquotes_action = "D"  # dashes only, since a reader may copy "accuracy" from the text into their code

html_math_renderer = "mathml"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_favicon = "static/icon.svg"
html_theme = "furo"
html_title = project
html_copy_source = False
html_show_copyright = False
html_show_sphinx = False
pygments_style, pygments_dark_style = "a11y-light", "a11y-dark"

copybutton_exclude = ".linenos, .gp, .go"  # prompts and outputs
