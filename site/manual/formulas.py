"""Turn each formula into MathML as the site is built, so that a page needs no script to show it."""

import json
import shutil
import subprocess
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.writers.html5 import HTML5Translator

from . import SITE

LOGGER = logging.getLogger(__name__)
# Browsers set MathML well only with a font made for it, and many systems have none.
FILES = {
    "temml/dist/Temml-Local.css": "temml.css",
    "temml/dist/Temml.woff2": "Temml.woff2",
    "@fontsource/stix-two-math/files/stix-two-math-latin-400-normal.woff2": "stix-two-math.woff2",
    "@fontsource/stix-two-math/LICENSE": "stix-two-math-license.txt",
}

type Formula = nodes.math | nodes.math_block


def to_mathml(formulas: list[Formula]) -> list[dict[str, str]]:
    """For each formula, its "mathml" or an "error"."""
    jobs = [{"latex": formula.astext(), "isBlock": isinstance(formula, nodes.math_block)} for formula in formulas]
    command = ["node", str(Path(__file__).with_name("to-mathml.js"))]
    done = subprocess.run(command, input=json.dumps(jobs), stdout=subprocess.PIPE, encoding="utf-8", check=True)
    results: list[dict[str, str]] = json.loads(done.stdout)
    return results


def convert_formulas(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Those of a page go to Node.js together, since starting it takes longer than converting them."""
    formulas: list[Formula] = [*doctree.findall(nodes.math), *doctree.findall(nodes.math_block)]
    if not formulas:
        return
    for formula, result in zip(formulas, to_mathml(formulas)):
        if "error" in result:
            LOGGER.warning("This formula cannot be shown: %s", result["error"], location=formula)
        formula["mathml"] = result.get("mathml", "")


def write_inline(writer: HTML5Translator, formula: nodes.math) -> None:
    writer.body.append(formula["mathml"])
    raise nodes.SkipNode


def write_block(writer: HTML5Translator, formula: nodes.math_block) -> None:
    writer.body.append(f'<div class="formula">{formula["mathml"]}</div>\n')
    raise nodes.SkipNode


def copy_fonts(app: Sphinx) -> None:
    folder = Path(app.outdir) / "_static" / "math"
    folder.mkdir(parents=True, exist_ok=True)
    for source, name in FILES.items():
        shutil.copyfile(SITE / "node_modules" / source, folder / name)


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (write_inline, None), (write_block, None))
    app.add_css_file("math/temml.css")
    app.connect("builder-inited", copy_fonts)
    app.connect("doctree-resolved", convert_formulas)
