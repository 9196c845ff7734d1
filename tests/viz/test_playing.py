"""The player, in a real browser."""

import os

import nbformat
import pytest
from nbconvert import HTMLExporter
from nbconvert.preprocessors import ExecutePreprocessor

from micrograd_plus import MLP, Value, play

from ..helpers import AWKWARD, ROOT

# For x = 2, w = -3, h = x * w and y = h + x: the title, the lit box, lit arrows, and the lines of x, w, h and y.
WALK = [
    ("The inputs", None, 0, ["data 2", "data -3", "data ?", "data ?"]),
    ("Forward: h", "h", 2, ["data 2", "data -3", "data -6", "data ?"]),
    ("Forward: y", "y", 2, ["data 2", "data -3", "data -6", "data -4"]),
    ("Backward: the start", "y", 0, ["data 2grad 0", "data -3grad 0", "data -6grad 0", "data -4grad 1"]),
    ("Backward: y", "y", 2, ["data 2grad 1", "data -3grad 0", "data -6grad 1", "data -4grad 1"]),
    ("Backward: h", "h", 2, ["data 2grad -2", "data -3grad 2", "data -6grad 1", "data -4grad 1"]),
    ("Done", None, 0, ["data 2grad -2", "data -3grad 2", "data -6grad 1", "data -4grad 1"]),
]


def example():
    x, w = Value(2), Value(-3)
    h = x * w
    y = h + x
    return play(y)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens some HTML with the network cut off, and checks afterwards that no script failed."""
    page, errors = browser.new_page(viewport={"width": 900, "height": 700}), []
    page.on("pageerror", errors.append)
    page.route("http*://**", lambda route: route.abort())

    def show(html):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield show
    page.close()
    assert not errors


def state(player):
    boxes = {}
    for box in player.locator(".node").all():
        name, _, *lines = box.locator("text").all_text_contents()
        boxes[name] = "".join(lines)
    lit = player.locator(".node.current text").all_text_contents()
    title, arrows = player.locator("#title").inner_text(), player.locator(".edge.current").count()
    return title, lit[0] if lit else None, arrows, [boxes[name] for name in "xwhy"]


def test_a_saved_page_shows_each_step_both_ways(visit, tmp_path):
    example().save(tmp_path / "walk.html")
    page = visit((tmp_path / "walk.html").read_text(encoding="utf-8"))
    for expected in WALK[:-1]:
        assert state(page) == expected
        page.click("#next")
    assert page.is_disabled("#next")
    for expected in WALK[::-1]:
        assert state(page) == expected
        page.keyboard.press("ArrowLeft")
    page.fill("#slider", "5")
    assert state(page) == WALK[5] and "x.grad += h.grad × w = 1 × (-3) = -3" in page.inner_text("#text")


def test_the_page_needs_no_network():
    assert "http" not in example().html.replace("http://www.w3.org/", "")


def test_autoplay_runs_to_the_end(visit):
    page = visit(example().html)
    page.clock.install()
    page.click("#autoplay")
    assert (page.inner_text("#autoplay"), state(page)) == ("Pause", WALK[1])
    page.clock.run_for(20_000)
    assert (page.inner_text("#autoplay"), state(page)) == ("Play", WALK[-1])


def test_zoom_pan_and_fit(visit):
    page = visit(example().html)
    box = page.locator("#box2")
    start = box.bounding_box()
    page.click("#zoom-in")
    zoomed = box.bounding_box()
    page.mouse.move(400, 300), page.mouse.down(), page.mouse.move(450, 300), page.mouse.up()
    assert zoomed["width"] == pytest.approx(1.3 * start["width"], rel=0.01)
    assert box.bounding_box()["x"] == pytest.approx(zoomed["x"] + 50, abs=1)
    page.click("#fit")
    assert box.bounding_box() == pytest.approx(start)


@pytest.mark.parametrize("options", [{}, {"open_sums": True}, {"fold": "neuron"}, {"fold": "layer"}, {"fold": "row"}])
def test_in_a_network_the_current_node_stays_in_view(visit, options):
    model = MLP(2, [2, 1], activation="tanh")
    player = play(sum((model([k, 1]) - 1) ** 2 for k in range(4)), **options)
    page = visit(player.html)
    for frame in player.frames[1:-1:7]:
        page.fill("#slider", str(player.frames.index(frame)))
        box, stage = page.locator(".node.current").bounding_box(), page.locator("#stage").bounding_box()
        assert 0 <= box["x"] <= 900 - box["width"] and 0 <= box["y"] - stage["y"] <= stage["height"] - box["height"]
    page.keyboard.press("End")
    assert "data ?" not in page.text_content("svg")


def test_labels_stay_text(visit):
    page = visit(play(sum(Value(1, label=label) for label in AWKWARD)).html)
    seen = ""
    for _ in AWKWARD:
        page.click("#next")
        seen += page.text_content("#text")
    assert all(label in seen for label in AWKWARD) and page.locator("b").count() == 0


def test_two_players_in_an_exported_notebook_do_not_interfere(visit, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.fspath(ROOT))
    setup = "from micrograd_plus import *\nx, w = Value(2), Value(-3)\nh = x * w\ny = h + x\n"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(setup + "play(y)") for _ in range(2)])
    ExecutePreprocessor().preprocess(notebook)
    page = visit(HTMLExporter().from_notebook_node(notebook)[0])
    first, second = (page.frame_locator("iframe").nth(i) for i in range(2))
    for expected in WALK[:-1]:
        assert (state(first), state(second)) == (expected, WALK[0])
        first.locator("#next").click()
    second.locator("#stage").click()
    page.keyboard.press("ArrowRight")
    assert (state(first), state(second)) == (WALK[-1], WALK[1])
    assert page.locator("img").count() == 2 and not page.locator("img").first.is_visible()


def test_a_folded_layer_is_one_step():
    titles = [frame["title"] for frame in play(MLP(2, [16, 16, 1])([1, 2]), fold="layer").frames]
    assert titles[1:3] == ["Forward: layer", "Forward: layer"] and len(titles) == 9
