"""Make the sidebar from the table of contents on the first page, so that the pages are listed once."""

import re

from sphinx.application import Sphinx

MARK = "<!-- contents -->"
# A page's link opens an item of a list.
ENTRY = re.compile(r"^- \[(?P<title>[^]]+)\]\((?P<page>[^)]+)\.(?:md|ipynb)\)", re.MULTILINE)


def toctree(section: str) -> str:
    """The sidebar's part for one section of the contents, whose first line is its heading."""
    caption = section.partition("\n")[0]
    entries = [f"{entry['title']} <{entry['page']}>" for entry in ENTRY.finditer(section)]
    return "\n".join(["```{toctree}", ":hidden:", f":caption: {caption}", "", *entries, "```", ""])


def add_sidebar(app: Sphinx, docname: str, source: list[str]) -> None:
    if docname == app.config.root_doc:
        sections = source[0].partition(MARK)[2].split("\n## ")[1:]
        source[0] += "\n" + "\n".join(toctree(section) for section in sections)


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_sidebar)
