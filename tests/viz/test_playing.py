"""The player, in a real browser."""

import math
import os
import re

import nbformat
import pytest
from nbconvert import HTMLExporter
from nbconvert.preprocessors import ExecutePreprocessor
from PIL import Image
from pytest import approx

from micrograd_plus import MLP, Value, draw, play, steps
from micrograd_plus.tutor.quiz import questions

from ..helpers import AWKWARD, ROOT, grads
from .screens import SCREENS, problems_in_every_frame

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


def state(player):
    boxes = {}
    for box in player.locator(".node").all():
        boxes[box.locator(".name").text_content()] = "".join(box.locator(".data, .grad").all_text_contents())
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
    assert state(page) == WALK[5] and "x.grad += h.grad × w\n  = 1 × (-3) = -3, now -2" in page.inner_text("#text")
    assert "chain rule" in page.inner_text("#say") and "the other factor" in page.inner_text("#say")
    assert page.locator("#script .current").all_inner_texts()[1] == "grad_x += grad_h * w"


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


def neuron():
    x, w, b = Value(2), Value(-0.5), Value(1.5)
    return play((w * x + b).tanh())


def lecture(rows=4, **options):
    model = MLP(3, [4, 4, 1], activation="tanh", rng=0)
    loss = sum((model([k, 1, -1]) - k % 2) ** 2 for k in range(rows))
    return play(loss, view="graph", **options), loss, model


def xor(**options):
    model = MLP(2, [3, 1], activation="sigmoid", output_activation="sigmoid", rng=0)
    return play((model([1, 1]) - 0) ** 2, view="graph", **options)


def loop(length=25):
    w, b, h = Value(0.9), Value(0.1), Value(1)
    for _ in range(length):
        h = (w * h + b).tanh() * 1.1
    return play(h)


PLAYERS = {"one neuron": neuron, "xor": xor, "lecture": lambda: lecture()[0], "loop": loop}
PLAYERS |= {"open sums": lambda: xor(open_sums=True), "quiz": lambda: xor(quiz=True)}
PLAYERS |= {fold: lambda fold=fold: lecture(2, fold=fold)[0] for fold in ("neuron", "layer", "row")}


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("name", PLAYERS)
def test_every_frame_can_be_read(visit, name, screen):
    page = visit(PLAYERS[name]().html, screen)
    assert problems_in_every_frame(page, screen, ".node.current text, .node.changed text, .chip") == []
    assert "data ?" not in page.text_content("svg")


def test_each_changed_gradient_is_on_a_box_in_view_or_in_the_list(visit):
    player = lecture()[0]
    page = visit(player.html, SCREENS[1])
    for i, frame in enumerate(player.frames):
        page.fill("#slider", str(i))
        shown = " ".join(page.locator(".node.changed, .chip").all_text_contents())
        assert [name for name, number, *_ in frame["chips"] if name not in shown or number not in shown] == []


def test_a_loss_of_several_rows_ends_with_the_engines_gradients():
    player, loss, model = lecture()
    assert [frame["title"] for frame in player.frames[-4:-1]] == [f"Backward: row {k}" for k in (0, 2, 3)]
    assert not any(grads(model.parameters()))
    loss.backward()
    chips = player.frames[-1]["chips"]
    assert [float(chip.number) for chip in chips] == approx(grads(model.parameters()), rel=1e-3)
    assert (chips[5].name, chips[5].path) == ("w1[1,1]", "layers[0].neurons[1].w[1]")


def test_up_to_the_limit_no_step_is_off_the_picture():
    player = loop(370)
    assert all(frame["box"] for frame in player.frames[1:-1]) and len(player.frames) == 2963 and player.html
    with pytest.raises(ValueError, match="up to 1,500"):
        loop(400)


def test_a_folded_box_shows_no_number_before_it_is_worked_out():
    x = Value(1)
    frames = play(sum(x * k for k in range(6)), fold="neuron").frames
    (shown_at,) = [i for i, frame in enumerate(frames) for change in frame["changes"] if change.text == "data 15"]
    assert frames[shown_at + 1]["title"] == "Backward: the start"


@pytest.mark.parametrize("screen", SCREENS)
def test_a_nudge_flows_through_and_is_compared_with_the_gradient(visit, screen):
    page = visit(neuron().html, screen)
    page.click("#show-nudge")
    page.select_option("#leaf", "w")
    page.fill("#amount", "14")
    move, rise, predicted = map(float, re.findall(r"(?:by|=) (-?[\d.]*\d)", page.inner_text("#outcome")))
    assert (move, rise, predicted) == approx((0.1, math.tanh(0.7) - math.tanh(0.5), 0.2 / math.cosh(0.5) ** 2), 1e-3)
    assert page.locator(".moved .data").all_text_contents() == ["data -0.4", "data -0.8", "data 0.7", "data 0.6044"]
    assert page.locator("#plot .curve").count() == 2


def test_the_quiz_names_the_slip_and_shows_nothing_early(visit):
    x, w = Value(2), Value(5)
    h = x * w
    page = visit(play(h * 3 + x, quiz=True).html)
    page.fill("#slider", str(7))
    assert page.inner_text("#ask") == "What is x.grad after this step?" and "16" not in page.inner_text("body")
    slips = {"15": "share", "6": "slope alone", "7": "own number", "-14": "signs", "99": "Not quite", "x": "Type a"}
    for typed, words in slips.items():
        page.fill("#answer", typed)
        page.keyboard.press("Enter")
        assert words in page.inner_text("#verdict")
    for typed in ("32/2", "6,0"):
        page.fill("#answer", typed)
        page.click("#check")
    assert page.inner_text("#say").startswith("Right.") and "grad 16" in page.text_content("svg")


def test_keys_and_buttons(visit):
    page = visit(example().html)
    page.fill("#slider", "5")
    page.click("#autoplay")
    assert page.inner_text("#autoplay") == "Play" and page.is_disabled("#next")
    page.click("#zoom-in")
    page.keyboard.press(" ")
    assert page.inner_text("#autoplay") == "Pause"
    go_back = {"key": "ArrowLeft", "altKey": True, "bubbles": True, "cancelable": True}
    assert page.evaluate("keys => document.body.dispatchEvent(new KeyboardEvent('keydown', keys))", go_back)


def test_a_pinch_zooms_and_the_next_step_is_followed_again(visit):
    page = visit(loop().html, SCREENS[1], has_touch=True)
    page.fill("#slider", "9")
    before, touch = page.locator(".node.current").bounding_box()["width"], page.context.new_cdp_session(page)
    for kind, gap in (("touchStart", 100), ("touchMove", 60), ("touchMove", 20)):
        points = [{"x": 200 + side * gap, "y": 300} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function(f"document.querySelector('.node.current').getBoundingClientRect().width < {before / 2}")
    assert problems_in_every_frame(page, SCREENS[1], ".node.current text") == []


def test_the_dark_theme(visit):
    page = visit(example().html, color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(13, 17, 23)"


def test_right_to_left_labels_keep_their_order(visit):
    page = visit(play(Value(5, label="אב") - Value(2, label="גד")).html)
    page.click("#next")
    where = """word => { const text = byId("text").firstChild, range = new Range(), at = text.data.indexOf(word);
        range.setStart(text, at); range.setEnd(text, at + 2); return range.getBoundingClientRect().x }"""
    assert page.evaluate(where, "אב") < page.evaluate(where, "גד")


def test_a_gif_has_a_picture_for_each_step(tmp_path):
    example().save(tmp_path / "walk.gif")
    with Image.open(tmp_path / "walk.gif") as gif:
        assert gif.n_frames == len(WALK)
    with pytest.raises(ValueError, match=r"\.html or \.gif"):
        example().save(tmp_path / "walk.png")


def test_labels_stay_text(visit):
    page = visit(play(sum(Value(1, label=label) for label in AWKWARD)).html)
    seen = ""
    for _ in AWKWARD:
        page.click("#next")
        seen += page.text_content("#text")
    assert all(label in seen for label in AWKWARD) and page.locator("#words b, svg b, #leaf b").count() == 0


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


@pytest.mark.parametrize(
    ("number", "f", "words"),
    [
        (2.0, lambda w: w * w, "by 0.001, and loss rises by about 0.004."),
        (2.9999, lambda w: (w - 3) ** 2, "by 1e-05, and loss falls by about 2e-09."),
        (0.0001, lambda w: -w.log(), "by 1e-05, and loss falls by about 0.1."),
        (0.0, lambda w: w.relu() + w * 2, "when that number is nudged."),
    ],
)
def test_the_last_sentence_takes_a_nudge_for_which_it_is_true(number, f, words):
    w = Value(number)
    loss = f(w)
    assert play(loss).frames[-1]["say"].endswith(words)


def test_the_quiz_takes_an_answer_worked_from_the_rounded_numbers():
    (question,) = questions(next(iter(steps(Value(4.0).tanh()))), lambda node: "x")
    low, high = question["right"][0]
    assert 0.0013 < low < math.cosh(4) ** -2 < 1 - 0.9993**2 < high < 0.0015


def verdicts(step, *typed):
    (question, *_) = questions(step, lambda node: node.label)
    return [any(low <= x <= high for low, high in question["right"]) for x in typed]


def test_the_quiz_takes_an_answer_as_a_person_would_round_it_and_no_other():
    a, b = Value(2, label="a"), Value(3, label="b")
    first, second = steps((a * b).log())
    assert verdicts(first, 1 / 6, 0.1667, 0.167, 0.17, 0.2, 0.16) == [True] * 4 + [False] * 2
    assert verdicts(second, 0.5, 0.1667 * 3, 0.52) == [True, True, False]
    assert verdicts(next(steps(Value(1) * 1e-12)), 1e-12, 0) == [True, False]


def test_a_quiz_gives_nothing_away_by_a_nudge_or_in_its_gif(visit, tmp_path):
    x = Value(2)
    player = play(x * 5, quiz=True)
    page = visit(player.html)
    assert page.is_disabled("#show-nudge")
    page.keyboard.press("End")
    assert page.is_enabled("#show-nudge")
    player.save(tmp_path / "quiz.gif")
    with Image.open(tmp_path / "quiz.gif") as gif:
        assert gif.n_frames == len(player.frames) + 1


def test_resizing_keeps_a_typed_answer(visit):
    page = visit(play(Value(2) * 5, quiz=True).html)
    page.fill("#slider", "3")
    page.fill("#answer", "12")
    page.set_viewport_size({"width": 500, "height": 600})
    page.wait_for_timeout(200)
    assert page.input_value("#answer") == "12"


def test_the_row_that_is_played_has_a_gradient():
    model = MLP(2, [2, 1], activation="tanh", rng=0)
    loss = sum((model(row) - target) ** 2 for row, target in [([0, 0], 0), ([0, 1], 1), ([1, 1], 0), ([1, 0], 1)])
    assert "Row 2 is played in full" in play(loss, view="graph").frames[0]["say"]
    assert "We follow row 2" in play(loss).frames[0]["say"]


def test_the_outputs_of_one_row_are_not_rows():
    model = MLP(2, [3, 3], activation="tanh", rng=0)
    loss = sum((output - 1) ** 2 for output in model([1, 2]))
    assert "Row" not in play(loss, view="graph").frames[0]["say"] and "row" not in str(draw(loss, fold="row"))


@pytest.mark.parametrize("screen", SCREENS)
def test_the_first_and_last_step_and_fit_have_text(visit, screen):
    page = visit(neuron().html, screen)
    in_view = """() => { const stage = byId("stage").getBoundingClientRect();
      return [...document.querySelectorAll("#stage text")].filter((text) => text.getClientRects().length
        && overlap(text.getBoundingClientRect(), stage)).length }"""
    for act in (lambda: None, lambda: page.keyboard.press("End"), lambda: page.click("#fit")):
        act()
        assert page.evaluate(in_view) >= 4


def test_a_nudge_is_in_proportion():
    w = Value(0.001)
    says = play((w * 2500).tanh())._content()["nudges"][0]["says"]
    assert says[0].startswith("w moves by -0.002,") and says[9].startswith("w moves by -2e-05,")


def test_long_and_wide_names_fit_their_boxes_and_stay_apart(visit, tmp_path):
    labels = ["weight_of_the_first_layer_input_one", "weight_of_the_first_layer_input_two", "第一層の重み係数です"]
    player = play(sum(Value(1, label=label) for label in labels))
    page = visit(player.html)
    fits = "node => node.querySelector('.name').getBBox().width < node.querySelector('.frame').getBBox().width"
    assert all(node.evaluate(fits) for node in page.locator(".node").all())
    assert len(set(page.locator(".input .name").all_text_contents())) == 3
    with pytest.warns(UserWarning, match="squares"):
        player.save(tmp_path / "walk.gif")


def test_a_page_has_no_blank_line_for_markdown_to_end_it_at():
    assert "\n" not in example()._repr_mimebundle_()["text/html"]


def test_a_page_follows_a_dark_notebook(visit):
    page = visit(f"<body data-jp-theme-light=false>{example()._repr_mimebundle_()['text/html']}", color_scheme="null")
    body = page.frame_locator("iframe").locator("body")
    assert body.evaluate("body => getComputedStyle(body).backgroundColor") == "rgb(13, 17, 23)"
