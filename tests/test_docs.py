"""Every code block in the manual runs. The shell commands of the README are run by .ci/run."""

import doctest
import re
import warnings

import pytest
from matplotlib import pyplot

import micrograd_plus
from benchmarks import compare, text

from .helpers import ROOT, run_python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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
    variables = {}
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
        assert language in ("python", "pycon", "pdb") or (language, page.name) == ("sh", "README.md")
        if "import torch" in block:
            pytest.importorskip("torch")
        if language == "python":
            exec(block, variables)
        elif language == "pycon":
            assert not doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(block, {}, "", None, 0)).failed
        elif language == "pdb":
            replay_in_pdb(block)
    pyplot.close("all")


@every_page
def test_the_links_lead_somewhere(page):
    targets = re.findall(r'(?:\]\(|src=")(?!http)([^)"#]+)', page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_page_has_every_public_name():
    words = set(re.findall(r"\w+", (ROOT / "docs" / "api.md").read_text("utf-8")))
    modules = (micrograd_plus, micrograd_plus.plot, micrograd_plus.losses, micrograd_plus.datasets)
    assert {name for module in modules for name in module.__all__} <= words


@pytest.mark.parametrize("interface", ["operators", "MLP, own loop", "jit, own loop", "fit"])
def test_the_benchmarks_contenders_do_the_same_work(interface):
    work = compare.Work(interface, [2, 3, 3, 1], rows=4, batch=2, epochs=3, peers="")
    ours, *peers = (compare.contender(who, work, 0)() for who in ("micrograd_plus", "micrograd", "lean", "floats"))
    assert peers == [pytest.approx(ours)] * 3


@pytest.mark.parametrize("build", [text.recurrent, text.transformer, text.plain_table])
def test_the_text_benchmarks_contenders_do_the_same_work(build, recwarn):
    ours, lean = (text.train(build, kit, 10)[1] for kit in (text.Kit(micrograd_plus.jit), text.LeanKit(lambda f: f)))
    assert ours == pytest.approx(lean)
