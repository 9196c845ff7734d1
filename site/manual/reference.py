"""Make a page of docstrings for each row of the table in `docs/api.md`."""

import inspect
import pkgutil
import re
from pathlib import Path
from types import ModuleType

from sphinx.application import Sphinx
from sphinx.config import Config

import micrograd_plus

from . import ROOT

PACKAGE = micrograd_plus.__name__
TABLE = re.compile(r"<!-- reference -->\n.*\n.*\n(?P<rows>(?:\|.*\n)+)")
# These have no underscore because other parts of the package call them. CONTRIBUTING.md has those that a layer defines.
INTERNAL = {
    "advance", "become", "check_fields", "check_row", "conjugate", "current_memory", "known_spec", "learn_spec",
    "searched_parts",
}  # fmt: skip
# These have methods from a base that is not public, and so has no entry of its own.
WITH_INHERITED_MEMBERS = {"StandardScaler", "MinMaxScaler"}
# Users are given these, and never make them.
WITHOUT_SIGNATURE = {"History", "DataSpec", "Report", "Finding"}


def parts() -> dict[str, list[str]]:
    """The title and the names of each row."""
    table = TABLE.search((ROOT / "docs" / "api.md").read_text("utf-8"))
    if table is None:
        raise ValueError("docs/api.md needs a table of names under <!-- reference -->.")
    cells = [row.split("|") for row in table["rows"].splitlines()]
    return {title.strip(): re.findall(r"`(.+?)`", names) for _, title, names, _ in cells}


def look_up(name: str) -> object:
    return pkgutil.resolve_name(f"{PACKAGE}.{name}")


def functions_of(name: str, module: ModuleType) -> list[str]:
    """Its public functions, in the file's order. What `math` only passes on from the standard library is left out."""
    members = vars(module).items()
    return [f"{name}.{key}" for key, member in members if key in module.__all__ and inspect.isfunction(member)]


def entry(name: str) -> str:
    """The reStructuredText for one name, which is what autodoc reads docstrings as."""
    documented = look_up(name)
    if isinstance(documented, ModuleType):
        return "\n".join([f"{inspect.getdoc(documented)}\n", *map(entry, functions_of(name, documented))])
    if not isinstance(documented, type):
        return f".. autofunction:: {PACKAGE}::{name}\n"
    directive = "autoexception" if issubclass(documented, BaseException) else "autoclass"
    lines = [f".. {directive}:: {PACKAGE}::{name}", "   :members:", f"   :exclude-members: {', '.join(INTERNAL)}"]
    if name in WITH_INHERITED_MEMBERS:
        lines.append("   :inherited-members:")
    base = documented.__bases__[0].__name__
    if base in micrograd_plus.__all__:
        lines += ["", f"   It also has the methods and attributes of :py:class:`~{PACKAGE}.{base}`."]
    return "\n".join(lines) + "\n"


def page_of(title: str) -> str:
    return f"api/{title.lower()}"


def write_pages(app: Sphinx, config: Config) -> None:
    for title, names in parts().items():
        page = Path(app.srcdir) / f"{page_of(title)}.rst"
        page.parent.mkdir(exist_ok=True)
        page.write_text("\n".join([title, "=" * len(title), "", *map(entry, names)]), encoding="utf-8")


def links_to(name: str) -> list[str]:
    documented = look_up(name)
    names = functions_of(name, documented) if isinstance(documented, ModuleType) else [name]
    return [f"{{py:obj}}`{listed} <{PACKAGE}.{listed}>`" for listed in names]


def linked_table() -> str:
    rows, pages = ["| Part | Names |", "|---|---|"], []
    for title, names in parts().items():
        links = [link for name in names for link in links_to(name)]
        rows.append(f"| [{title}]({page_of(title)}.rst) | {', '.join(links)} |")
        pages.append(page_of(title))
    return "\n".join([*rows, "", "```{toctree}", ":hidden:", "", *pages, "```", ""])


def link_the_table(app: Sphinx, docname: str, source: list[str]) -> None:
    if docname == "api":
        source[0] = TABLE.sub(linked_table(), source[0])


def tidy_signature(
    app: Sphinx, kind: str, name: str, documented: object, options: object, signature: str | None, returns: str | None
) -> tuple[str, str | None] | None:
    """Leave out what is not for users to give: a result's fields, and the size that a Layer tells its neurons."""
    if signature is None:
        return None
    if name.removeprefix(f"{PACKAGE}.") in WITHOUT_SIGNATURE:
        return "", None
    return signature.replace(", _layer_size=1", ""), returns


def setup(app: Sphinx) -> None:
    app.connect("config-inited", write_pages)
    app.connect("source-read", link_the_table)
    app.connect("autodoc-process-signature", tidy_signature)
