"""What a run shows, how it ends, and what it leaves behind."""

import time
from typing import TYPE_CHECKING

import pytest
from playwright.sync_api import expect

if TYPE_CHECKING:
    from conftest import Playground

GRAPH = "from micrograd_plus import *\nx = Value(2.0)\ny = (x * 3).tanh()\ny.backward()\n"
NETWORK = "from micrograd_plus import *\nmodel = MLP(2, [2, 1], rng=0)\nX, y = datasets.logic_gate('xor')\n"


@pytest.fixture
def tab(shared_playground: Playground) -> Playground:
    return shared_playground


def test_values_and_printed_lines_show_in_order(tab: Playground) -> None:
    tab.open_code('"""Title"""\nprint("a", end="")\n1 + 1\nNone\nprint("b")\nfor i in [7]: i\n"text"\nprint(__name__)')
    assert tab.output.locator("> *").all_text_contents() == ["a", "2", "b\n", "'text'", "__main__\n"]


def test_a_picture_and_a_formula_show(tab: Playground) -> None:
    tab.open_code(GRAPH + "draw(y)\nexplain(y, x)")
    assert tab.output.locator("img").evaluate("image => image.naturalWidth") > 100
    expect(tab.output.locator("math")).to_contain_text("→")
    expect(tab.output.locator("pre")).to_have_count(0)


@pytest.mark.parametrize(
    "code", [GRAPH + "play(y)", NETWORK + "play(model(X[1]), view='network')"], ids=["boxes", "circles"]
)
def test_the_player_steps(tab: Playground, code: str) -> None:
    tab.open_code(code)
    player = tab.output.frame_locator("iframe")
    player.get_by_role("button", name="Next").click()
    expect(player.locator("#counter")).to_contain_text("2 /")


def test_a_recording_opens_on_the_trained_model(tab: Playground) -> None:
    tab.open_code(NETWORK + "watch(model, X, y, epochs=10)")
    recording = tab.output.frame_locator("iframe")
    expect(recording.locator("h1")).to_contain_text("10")
    recording.get_by_role("slider").press("Home")
    expect(recording.locator("h1")).to_have_text("Before training")


def test_a_long_fit_shows_its_progress_and_leaves_no_bar_behind(tab: Playground) -> None:
    tab.open_code("pass")
    tab.type(NETWORK + "fit(model, X, y, epochs=10**7)")
    tab.page.keyboard.press("Control+Enter")
    expect(tab.page.locator("#detail")).to_contain_text("of 10000000, loss=")
    assert tab.page.locator("#progress").get_attribute("value") is not None
    tab.open_code(
        NETWORK + "import time\n_ = watch(model, X, y, step=lambda: time.sleep(0.2) or 1.0, epochs=5)\nprint(1)"
    )
    assert tab.output.locator("> *").all_text_contents() == ["1\n"]


def test_a_rewritten_line_keeps_its_last_form(tab: Playground) -> None:
    tab.open_code('for i in range(3): print(i, end="\\r")\nprint()\nprint("a\\rb\\r\\nc")')
    assert tab.printed == "2\nb\nc\n"


@pytest.mark.parametrize("loop", ["while True: pass", "sum(range(10**15))"])
def test_stop_ends_an_endless_loop_and_keeps_what_it_printed(tab: Playground, loop: str) -> None:
    tab.open_code("pass")
    tab.type(f"print('before')\n{loop}")
    with tab.page.expect_worker(lambda _: True):
        tab.page.keyboard.press("Control+Enter")
        expect(tab.page.locator("#detail")).to_have_text("before")
        workers = set(tab.page.workers)
        tab.page.get_by_role("button", name="Stop").click()
    assert tab.state == "stopped"
    expect(tab.output).to_have_text("before")
    deadline = time.monotonic() + 30
    while workers <= set(tab.page.workers):
        assert time.monotonic() < deadline, "the worker is still there"
        tab.page.wait_for_timeout(100)
    tab.run("print('after')")
    assert tab.printed == "after\n"


def test_a_run_leaves_nothing_for_the_next(tab: Playground) -> None:
    look = """\
import builtins, js, os, random, micrograd_plus as m
print(m.Value(2.0) * 3, hasattr(builtins, "mark"), hasattr(js, "mark"), os.listdir(), len(open(m.__file__).read()))
print(random.random())
"""
    spoil = """\
m.Value.__mul__ = lambda a, b: 0
builtins.mark = js.mark = 1
open("left.txt", "w").close(), open(m.__file__, "w").close(), random.seed(0)
js.URL.revokeObjectURL(js.location.href)
"""
    tab.open_code(look + spoil)
    assert tab.state == "done"
    first = tab.printed.splitlines()
    for _ in range(3):  # enough to use up the workers that had started before
        tab.run()
        again = tab.printed.splitlines()
        assert again[0] == first[0] and again[1] != first[1]


def test_an_error_shows_the_learners_lines_and_none_of_ours(tab: Playground) -> None:
    tab.open_code("from micrograd_plus import MLP\nprint('so far')\ndef build():\n    return MLP(2, [1])([1])\nbuild()")
    error = tab.output.locator(".error")
    assert (tab.state, tab.printed) == ("failed", "so far\n")
    expect(error.get_by_role("button")).to_have_text(["Line 5", "Line 4, in build"])
    expect(error.locator("code")).to_have_text(["build()", "return MLP(2, [1])([1])"])
    assert "ValueError" in error.inner_text() and ".py" not in error.inner_text()
    expect(tab.page.locator(".cm-error-line")).to_contain_text("return MLP")
    error.get_by_role("button", name="Line 4").click()
    tab.page.keyboard.type(" # here")
    assert "([1]) # here\n" in tab.code


@pytest.mark.parametrize(
    ("code", "line", "words"),
    [
        ("a = 1\nb = (2", 2, "SyntaxError: '(' was never closed"),
        ("if True:\nprint(1)", 2, "IndentationError"),
        ("a = 1\nreturn a", 2, "'return' outside function"),
        ("weight = 1\nweigth", 2, "Did you mean: 'weight'?"),
        ("def f():\n    f()\nf()", 2, "RecursionError"),
        ("input()", 1, "cannot ask for input"),
        ("Value(2)", 1, "from micrograd_plus import Value"),
        ("from micrograd.engine import Value", 1, "Write micrograd_plus in its place"),
        ("open('marks.csv')", 1, "is called data.csv"),
        ("import numpy", 1, "cannot install more"),
        ("from micrograd_plus import plot\nplot.loss([1.0])", 2, "has no matplotlib"),
        (GRAPH + "play(y).save('a.gif')", 5, "has no matplotlib"),
        (GRAPH + "draw(y).save('a.png')", 5, "makes no PNG"),
    ],
)
def test_an_error_names_its_cause_and_its_line(tab: Playground, code: str, line: int, words: str) -> None:
    tab.open_code(code)
    expect(tab.page.locator("#status")).to_have_text(f"Error on line {line}")
    expect(tab.output.locator(".error pre")).to_contain_text(words)
    assert "pip install" not in tab.output.inner_text()


def test_a_crash_of_the_interpreter_is_reported_and_the_next_run_works(tab: Playground) -> None:
    tab.open_code("import os\nos.abort()")
    expect(tab.output).to_contain_text("Python stopped")
    tab.open_code("print('well')\nraise SystemExit")
    assert (tab.state, tab.printed) == ("done", "well\n")


@pytest.mark.parametrize(
    ("code", "limit"),
    [
        ("while True: print(1)", "10,000 lines"),
        ("print('x' * 10**7)", "500,000 characters"),
        ("while True: print('x', end='')", "500,000 characters"),
        (GRAPH + "draw(y)\n" * 31, "30 pictures"),
        ("class Big:\n    def _repr_html_(self): return 'x' * 21_000_000\nBig()", "20 MB"),
    ],
    ids=["lines", "one line", "no line ends", "pictures", "markup"],
)
def test_too_much_output_ends_the_run(tab: Playground, code: str, limit: str) -> None:
    tab.open_code(code)
    expect(tab.output.locator(".error")).to_contain_text(f"went over {limit}")


def test_stopping_on_purpose_gives_the_reason_and_blames_no_line(tab: Playground) -> None:
    tab.open_code("import sys\nsys.exit('Too few rows.')")
    expect(tab.page.locator("#status")).to_have_text("It ended early")
    expect(tab.output.locator(".error")).to_have_text("Too few rows.")
