"""Every code block in the manual runs. The shell commands of the README are run by .ci/run."""

import doctest
import re
import warnings

import pytest
from matplotlib import pyplot

import micrograd_plus
from benchmarks import compare, text

from .helpers import ROOT, run_python

API = ROOT / "docs" / "api.md"
PAGES = [
    *[ROOT / name for name in ("README.md", "CONTRIBUTING.md", "CHANGELOG.md")],
    *sorted((ROOT / "docs").glob("*.md")),
]
# Only these may have blocks that are not run here. site/tests/test_lessons.py checks the one in your-own-data.md.
WITH_OTHER_BLOCKS = [*ROOT.glob("*.md"), ROOT / "docs" / "index.md", ROOT / "docs" / "your-own-data.md"]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def replay_in_pdb(block):
    program, _, transcript = block.partition("\n-> ")
    typed = re.findall(r"^\(Pdb\) (.*\n)", transcript, re.MULTILINE)
    first, *replies = run_python(program, stdin="".join(typed)).stdout.split("(Pdb) ")
    seen = first + "".join(f"(Pdb) {command}{reply}" for command, reply in zip(typed, replies, strict=True))
    assert re.sub(r"^(> .*|--Call--|--Return--)\n", "", seen, flags=re.MULTILINE) == f"-> {transcript}"


@every_page
def test_the_code_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warnings.simplefilter("error", micrograd_plus.NotCompiledWarning)
    warnings.simplefilter("error", micrograd_plus.ConvergenceWarning)
    variables = {}
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        assert language in ("python", "pycon", "pdb") or (language in ("sh", "text") and page in WITH_OTHER_BLOCKS)
        if "import torch" in block:
            pytest.importorskip("torch")
        if language == "python":
            exec(block, variables)
        elif language == "pycon":
            assert not doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(block, {}, "", None, 0)).failed
        elif language == "pdb":
            replay_in_pdb(block)
    pyplot.close("all")


def anchors(page):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page, text):
    for file, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)"#]*)#?([^)"]*)', text):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{file}#{anchor}"


@every_page
def test_the_links_lead_somewhere(page):
    assert list(broken_links(page, page.read_text("utf-8"))) == []


def test_a_broken_link_or_anchor_is_found():
    text = "[a](saving.md#checkpoints) [b](saving.md#gone) [c](#size-limits) [d](#gone) [e](gone.md)"
    assert list(broken_links(API, text)) == ["saving.md#gone", "#gone", "gone.md#"]


def test_the_api_page_lists_every_public_name_once():
    table = API.read_text("utf-8").partition("<!-- reference -->")[2].partition("\n\n")[0]
    assert sorted(re.findall(r"`(.+?)`", table)) == sorted([*micrograd_plus.__all__, "math", "course.check"])


def test_the_first_page_lists_every_page_and_notebook():
    index = ROOT / "docs" / "index.md"
    links = re.findall(r"^- \[.*?\]\((.*?)\)", index.read_text("utf-8"), re.MULTILINE)
    pages = {*PAGES, *(ROOT / "notebooks").glob("*.ipynb")} - {index, ROOT / "README.md"}
    assert sorted((index.parent / link).resolve() for link in links) == sorted(page.resolve() for page in pages)


@pytest.mark.parametrize("interface", ["operators", "MLP, own loop", "jit, own loop", "fit"])
def test_the_benchmarks_contenders_do_the_same_work(interface):
    work = compare.Work(interface, [2, 3, 3, 1], rows=4, batch=2, epochs=3, peers="")
    ours, *peers = (compare.contender(who, work, 0)() for who in ("micrograd_plus", "micrograd", "lean", "floats"))
    assert peers == [pytest.approx(ours)] * 3


@pytest.mark.parametrize("build", [text.recurrent, text.transformer, text.plain_table])
def test_the_text_benchmarks_contenders_do_the_same_work(build, recwarn):
    ours, lean = (text.train(build, kit, 10)[1] for kit in (text.Kit(micrograd_plus.jit), text.LeanKit(lambda f: f)))
    assert ours == pytest.approx(lean)
