"""Lead from the manual into the playground: by a button, to each lesson, and from each example that can run there."""

import ast
import base64
import doctest
import html
import re
import zlib

from sphinx.application import Sphinx

import micrograd_plus

from . import SITE

EXAMPLE = re.compile(
    r"^<!-- playground(?P<continued>: continued)? -->\n```(?P<language>python|pycon)\n(?P<code>.*?)^```\n",
    re.MULTILINE | re.DOTALL,
)
BUTTON = re.compile(r"^<!-- button -->\n\[(?P<text>.+)\]\(playground\.md\)$", re.MULTILINE)
# Each docstring's example gets a link, but for these and their members.
NOT_IN_THE_PLAYGROUND = {
    "plot",  # it has no matplotlib,
    "to_torch",  # no PyTorch
    "from_torch",
    "debug",  # and no debugger
    "set_layout_engine",  # the example would take away the playground's own
    "load",  # the example is an error
    "NotCompiledWarning",  # the example shows nothing
}


def fragment_for(code: str) -> str:
    """As the playground writes a link: raw deflate, and then base64url with no padding."""
    packed = zlib.compress(code.encode(), level=9, wbits=-zlib.MAX_WBITS)
    return "#code=" + base64.urlsafe_b64encode(packed).decode().rstrip("=")


def link_to(code: str, docname: str) -> str:
    top = "../" * docname.count("/")
    return f'<p class="run-example"><a href="{top}playground/{fragment_for(code)}">Open in the playground</a></p>'


def typed_in(session: str) -> str:
    """The code of a session at Python's prompt. The playground shows each expression's value, as the prompt does."""
    return "".join(example.source for example in doctest.DocTestParser().get_examples(session))


def link_examples(markdown: str, docname: str) -> str:
    code = ""

    def with_link(example: re.Match[str]) -> str:
        nonlocal code
        block = typed_in(example["code"]) if example["language"] == "pycon" else example["code"]
        code = f"{code}\n{block}" if example["continued"] else block
        return f"```{example['language']}\n{example['code']}```\n\n{link_to(code, docname)}\n"

    return EXAMPLE.sub(with_link, markdown)


def list_of_lessons() -> str:
    items = []
    for file in sorted((SITE / "lessons").glob("[0-9]*.py")):
        title = (ast.get_docstring(ast.parse(file.read_text("utf-8"))) or "").partition("\n")[0]
        name = file.stem.partition("-")[2]
        items.append(f'<li><a href="playground/#lesson={name}">{html.escape(title)}</a></li>')
    return f'## Start with a lesson\n\n<ol class="lessons">{"".join(items)}</ol>\n'


def link_page(app: Sphinx, docname: str, source: list[str]) -> None:
    source[0] = link_examples(source[0], docname)
    if docname == app.config.root_doc:
        source[0] = BUTTON.sub(r'<p><a class="button" href="playground/">\g<text></a></p>', source[0])
        source[0] = source[0].replace("<!-- lessons -->", list_of_lessons())


def with_imports(code: str, name: str) -> str:
    """A docstring's example uses the names of its own file without importing them."""
    tree = ast.parse(code)
    imported = {node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - imported
    owner, _, function = name.partition(".")
    ours = used & {*micrograd_plus.__all__, "math"}
    lines = []
    if function in used:
        # `losses.mse` is `mse` in its own file.
        ours = (ours - {function}) | {owner}
        lines.append(f"{function} = {name}\n")
    if ours:
        lines.insert(0, f"from micrograd_plus import {', '.join(sorted(ours))}\n")
    return "".join([*lines, code])


def link_docstring(app: Sphinx, kind: str, name: str, documented: object, options: object, lines: list[str]) -> None:
    name = name.removeprefix("micrograd_plus.")
    code = typed_in("\n".join(lines))
    if code and name.partition(".")[0] not in NOT_IN_THE_PLAYGROUND:
        lines += ["", ".. raw:: html", "", f"   {link_to(with_imports(code, name), app.env.docname)}", ""]


def setup(app: Sphinx) -> None:
    app.connect("source-read", link_page)
    app.connect("autodoc-process-docstring", link_docstring)
