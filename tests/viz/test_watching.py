import base64
import copy
import math
import random
import re
from fractions import Fraction

import pandas as pd
import pytest
from micrograd import nn as lecture
from PIL import Image, ImageColor
from pytest import approx

import micrograd_plus as mg
from micrograd_plus import MLP, SGD, Dropout, Layer, Perceptron, Sequential, datasets, fit, watch
from micrograd_plus.viz import colours

from ..helpers import AWKWARD, HandBuilt, data
from .screens import SCREENS, problems_in_every_frame

XOR, MOONS, XS = datasets.logic_gate("xor"), datasets.moons(30), [k / 5 for k in range(-15, 16)]


def storm(targets=(1, 0, 0, 0), **options):
    return watch(Perceptron(2, weights=[0.3131, 0.1245], **options), XOR[0], targets)


def cars():
    X, y = datasets.car_prices(60)
    X, y = mg.StandardScaler().fit_transform(X), mg.MinMaxScaler().fit_transform(y)
    return watch(MLP(3, [3, 1], activation="tanh"), X[:40], y[:40], validation=(X[40:], y[40:]), patience=3, lr=0.1)


RECORDINGS = {
    "storm": lambda: storm(learn_threshold=False),
    "never": lambda: storm([1, 1, 1, 1], learn_threshold=False),
    "three signs": lambda: watch(Perceptron(3), [[*row, 1] for row in XOR[0]], XOR[1], lr=0.5),
    "long digits": lambda: watch(Perceptron(2, weights=[1 / 3, -2 / 3]), *MOONS, lr=1 / 7, max_epochs=2),
    "xor": lambda: watch(MLP(2, [3, 1], activation="tanh"), *XOR, lr=0.1, metrics=["accuracy"]),
    "spirals": lambda: watch(MLP(2, [20, 8, 3]), *datasets.spirals(60, classes=3), loss="cross_entropy", epochs=9),
    "sine": lambda: watch(MLP(1, [4, 1], activation="tanh"), XS, list(map(math.sin, XS))),
    "cars": cars,
    "letters": lambda: watch(
        Sequential(mg.Embedding(3, 2), MLP(4, [3])), [[0, 1], [2, 2]], [0, 2], loss="cross_entropy"
    ),
    "own model": lambda: watch(HandBuilt([2, 3, 1], random.random), *XOR, epochs=5),
}


@pytest.mark.parametrize("name", RECORDINGS)
def test_every_frame_can_be_read(visit, name, tmp_path):
    recording = RECORDINGS[name]()
    for screen in SCREENS:
        assert problems_in_every_frame(visit(recording.html, screen), screen, "#network text") == []
    assert len(recording.html) < 2_000_000 and "http" not in recording.html.replace("http://www.w3.org/", "")
    assert base64.b64decode(recording._repr_mimebundle_()["image/png"]).startswith(b"\x89PNG")


@pytest.mark.parametrize("options", [{}, {"batch_size": 1}, {"batch_size": 4, "seed": 1}, {"jit": False, "epochs": 9}])
@pytest.mark.parametrize("p", [0, 0.2])
def test_it_trains_to_the_same_bits_as_fit(options, p):
    runs = []
    for train in (fit, lambda *args, **options: watch(*args, **options).history):
        random.seed(0)
        model = Sequential(Layer(2, 4), Dropout(p), Layer(4, 1, nonlin=False))
        history = train(model, *MOONS, optimizer=SGD(model.parameters(), lr=0.02), **{"epochs": 150, **options})
        runs.append((history, data(model.parameters()), random.random()))
    assert runs[0] == runs[1]


def test_a_frame_shows_the_model_as_it_was_then():
    model = MLP(2, [3, 1], activation="tanh")
    twin, recording = copy.deepcopy(model), watch(model, *MOONS, lr=0.05, epochs=2000)
    epochs = [frame["epoch"] for frame in recording.frames]
    assert (epochs[0], epochs[-1]) == (0, 2000) and epochs[len(epochs) // 2] < 700
    frame = recording.frames[8]
    history = fit(twin, *MOONS, lr=0.05, epochs=frame["epoch"], jit=True)
    right = sum(a == b for a, b in zip(twin.classify(MOONS[0]), MOONS[1]))
    assert frame["say"] == f"loss in that epoch {history.loss[-1]:.4g}, {right} of 30 rows right"
    (left, far_right), (bottom, top) = [
        (min(c) - 0.15 * (max(c) - min(c)), max(c) + 0.15 * (max(c) - min(c))) for c in zip(*MOONS[0])
    ]
    corners = [[left, top], [far_right, bottom]]
    field, units = base64.b64decode(frame["fields"][0]), base64.b64decode(frame["units"])
    assert [int(level > 127) for level in (field[0], field[-1])] == twin.classify(corners)
    size = len(units) // 6
    first_hidden = [(level - 127.5) / 128 for level in (units[2 * size], units[3 * size - 1])]
    assert first_hidden == approx([row[0] for row in twin.layers[0].predict(corners)], abs=0.01)
    weights = [w for layer in twin.layers for row in layer.weights for w in row]
    scale = max(map(abs, frame["weights"])) / max(map(abs, weights))
    assert frame["weights"] == approx([w * scale for w in weights], abs=1.5)


def test_the_pieces_add_up_to_the_curve():
    frame = RECORDINGS["sine"]().frames[-1]
    gaps = [height - sum(pieces) for height, *pieces in zip(frame["curve"], *frame["pieces"])]
    assert len(frame["pieces"]) == 4 and max(gaps) - min(gaps) <= 5  # the bias, and rounding


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_pieces_take_their_colours_from_the_palette(visit, theme):
    page = visit(watch(MLP(1, [6, 1]), XS, XS, epochs=1).html, color_scheme=theme)
    strokes = page.locator(".piece").evaluate_all("pieces => pieces.map((piece) => getComputedStyle(piece).stroke)")
    assert strokes == [f"rgb{ImageColor.getrgb(colour)}" for colour in [*colours.PIECES, colours.PIECES[0]]]


def test_a_perceptron_update_by_update():
    recording = storm(learn_threshold=False)
    assert (recording.history.epochs, len(recording.frames), recording.frames[-1]["title"]) == (29, 31, "Settled")
    first = recording.frames[1]
    assert "Its sum, 0.4376, is not above the threshold, 1," in first["say"] and first["rings"] == [0]
    assert "w[0] = 0.3131 - 0.01 × (-1) × 1 = 0.3231" in first["text"] and len(first["edge"]) == 2
    stuck = RECORDINGS["never"]().frames[-1]
    assert "all zeros" in stuck["say"] and 3 in stuck["rings"]


def on_paper(text, row=()):
    """Work out a printed formula in fractions."""
    formula = re.sub(r"(?<![\[\d])\d[\d.]*(e[-+]\d+)?", r"Fraction('\g<0>')", text.replace("×", "*"))
    return eval(formula, {"Fraction": Fraction, "x": list(map(Fraction, row))})


def rows_wrong(recording):
    """The heights of that curve, as shares of its highest."""
    ((_, _, heights),) = recording._content()["loss"]["lines"]
    return [height / max(heights) for height in heights]


@pytest.mark.parametrize(
    ("weights", "targets"), [([0.6, 0.8], [1, 0, 0, 0]), ([0, 0], [0, 1, 1, 1]), ([0.1000001, 1.23456], [0, 0, 1, 1])]
)
def test_what_a_perceptrons_page_prints_is_true(weights, targets):
    recording = watch(Perceptron(2, weights=weights), XOR[0], targets, lr=0.1)
    _, *updates, last = recording.frames
    for frame in updates:
        weighted, how, threshold = re.search(r"sum, (.*), is (.*) the threshold, (.*), so", frame["say"]).groups()
        assert (Fraction(weighted) > Fraction(threshold)) == (how == "above")
        for line in frame["text"].splitlines():
            _, formula, result = line.split(" = ")
            assert on_paper(formula) == on_paper(result)
    assert [on_paper(last["text"].removeprefix("It fires where "), row) for row in XOR[0]] == targets
    assert last["rings"] == [] and rows_wrong(recording)[-1] == 0


def test_a_row_on_the_line_is_not_ringed():
    last = watch(Perceptron(2, weights=[0.1, 0.2], threshold=0.3), XOR[0], [0, 0, 0, 0]).frames[-1]
    assert (last["title"], last["rings"]) == ("Settled", [])


def test_long_numbers_are_marked_as_cut_or_rounded():
    frame = watch(Perceptron(1, weights=[0.1 + 0.2], threshold=0.3), [1], [0], lr=1).frames[1]
    assert "Its sum, 0.30000000000000004, is above the threshold, 0.3," in frame["say"]
    assert "w[0] = 0.300000… - 1 × 1 × 1 ≈ -0.7\nthreshold = 0.3 + 1 × 1 = 1.3" in frame["text"]


def test_rows_with_no_dot_count_as_wrong_too():
    recording = watch(Perceptron(1, weights=[0], threshold=0), [-1, 1] * 200, [0, 1] * 200, lr=1)
    assert rows_wrong(recording)[:2] == [1, 0]


def test_pointing_at_a_unit_enlarges_it(visit):
    page = visit(RECORDINGS["xor"]().html)
    page.locator("#network canvas").nth(3).hover()
    assert page.inner_text("#lens").startswith("layer 1, neuron 1: from")
    page.mouse.move(0, 0)
    assert not page.is_visible("#lens")


def test_the_learners_own_mlp_class_gets_its_network(monkeypatch):
    monkeypatch.setattr(lecture, "Value", mg.Value)
    frame = watch(lecture.MLP(2, [3, 1]), *XOR, epochs=3).frames[-1]
    assert (len(frame["ranges"]), len(frame["weights"])) == (6, 9)


def test_names_stay_text(visit):
    frame = pd.DataFrame(XOR[0], columns=[AWKWARD[6], AWKWARD[10]])
    page = visit(watch(MLP(2, [2, 1], activation="tanh"), frame, XOR[1], epochs=2).html)
    assert all(name in page.text_content("#main") for name in frame.columns) and page.locator("b").count() == 0


def test_a_model_that_is_too_large_is_refused_untrained():
    model = MLP(2, [200, 200, 1])
    before = data(model.parameters())
    with pytest.raises(ValueError, match="up to 30,000"):
        watch(model, *XOR)
    assert data(model.parameters()) == before


@pytest.mark.parametrize("name", ["storm", "sine", "letters"])
def test_a_gif(name, tmp_path):
    RECORDINGS[name]().save(tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames > 5


@pytest.mark.parametrize(("sizes", "loss"), [([4, 2], "cross_entropy"), ([1], "binary_cross_entropy_with_logits")])
def test_a_classifier_of_one_input_is_drawn_on_the_scale_of_its_classes(sizes, loss):
    recording = watch(MLP(1, sizes, rng=0), XS, [int(x > 0) for x in XS], loss=loss, lr=0.1, epochs=200)
    dots, curve = recording._shown["main"]["dots"], recording.frames[-1]["curve"]
    gap = abs(dots[-1][1] - dots[0][1])
    assert [curve[0], curve[-1]] == approx([dots[0][1], dots[-1][1]], abs=0.02 * gap)


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_page_that_starts_with_no_size_does_not_hang(visit, name):
    page = visit(f"<div hidden>{RECORDINGS[name]()._repr_mimebundle_()['text/html']}</div>")
    page.locator("body > div").evaluate("holder => holder.hidden = false")
    assert page.frame_locator("iframe").locator("#title").inner_text()
