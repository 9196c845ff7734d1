"""Gather the pages in the one folder that Sphinx reads, with their links still leading to the same files."""

import json
import posixpath
import re
import shutil
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config

from . import ROOT

PAGES = ("docs/*.md", "notebooks/*.ipynb", "CONTRIBUTING.md", "CHANGELOG.md")
# Code comes first, so that `layers[0](x)` in it is passed over and not taken for a link.
CODE_OR_LINK = re.compile(r"(?s:^```.*?^```)|`[^`\n]+`|\]\((?P<path>(?!\w+:)[^)#\s]+)", re.MULTILINE)


def place_in_site(file: Path) -> str:
    """The pages of `docs/` move to the top, so that its index is the site's first page."""
    return file.resolve().relative_to(ROOT).as_posix().removeprefix("docs/")


def is_page(file: Path) -> bool:
    return any(file.relative_to(ROOT).full_match(pattern) for pattern in PAGES)


def copy_file(file: Path, folder: Path) -> None:
    copy = folder / place_in_site(file)
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, copy)


def relink(markdown: str, page: Path, folder: Path) -> str:
    """Point each link at its file's new place. A picture or another file that is no page is copied there."""

    def moved(match: re.Match[str]) -> str:
        if match["path"] is None:
            return match[0]
        target = (page.parent / match["path"]).resolve()
        if target.is_file() and not is_page(target):
            copy_file(target, folder)
        return "](" + posixpath.relpath(place_in_site(target), posixpath.dirname(place_in_site(page)) or ".")

    return CODE_OR_LINK.sub(moved, markdown)


def offer_download(page: Path, folder: Path) -> str:
    """A line with a link to the notebook as it is in the repository, since its cells cannot be run on the site."""
    original = folder / "originals" / page.name
    original.parent.mkdir(exist_ok=True)
    shutil.copyfile(page, original)
    return (
        "{.download-notebook}\n"
        "This page shows the notebook as it was last run. To run its cells and do the exercises, "
        f"{{download}}`download it </originals/{page.name}>` and [open it in JupyterLab](../index.md#install)."
    )


def notebook_for_site(page: Path, folder: Path) -> str:
    notebook = json.loads(page.read_text("utf-8"))
    prose = [cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"]
    for cell in prose:
        cell["source"] = relink("".join(cell["source"]), page, folder)
    title, _, introduction = prose[0]["source"].partition("\n")
    prose[0]["source"] = "\n\n".join([title, offer_download(page, folder), introduction])
    return json.dumps(notebook)


def gather(app: Sphinx, config: Config) -> None:
    folder = Path(app.srcdir)
    for pattern in PAGES:
        for page in ROOT.glob(pattern):
            if page.suffix == ".ipynb":
                text = notebook_for_site(page, folder)
            else:
                text = relink(page.read_text("utf-8"), page, folder)
            copy = folder / place_in_site(page)
            copy.parent.mkdir(exist_ok=True)
            copy.write_text(text, encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.connect("config-inited", gather)
