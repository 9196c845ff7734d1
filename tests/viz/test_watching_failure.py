"""What `watch` shows of a run that goes wrong, and of classes."""

import base64
import math
import random
import time
from collections import Counter
from itertools import pairwise

import pandas as pd
import pytest
from micrograd import nn as lecture
from PIL import Image

from micrograd_plus import (
    MLP,
    SGD,
    DivergenceError,
    Dropout,
    Layer,
    Neuron,
    Perceptron,
    Sequential,
    datasets,
    fit,
    watch,
)
from micrograd_plus.viz.pages.canvas import Canvas
from micrograd_plus.viz.watcher import gif
from micrograd_plus.viz.watcher.names import told_apart

from ..helpers import AWKWARD, data
from .screens import SCREENS, problems_in_every_frame

XS, MOONS = [k / 5 for k in range(-15, 16)], datasets.moons(30)
SINES = list(map(math.sin, XS))
MEASURES = ["sepal length (cm)", "sepal width (cm)", "petal length (cm)", "petal width (cm)"]
SPECIES = ["setosa", "versicolor", "virginica"]


def with_sgd(model, X, y, lr, train=watch, **options):
    return train(model, X, y, optimizer=SGD(model.parameters(), lr=lr), **options)


def flowers(n=45, seed=0, names=SPECIES):
    rng, kinds = random.Random(seed), [i % len(names) for i in range(n)]
    rows = [[rng.gauss(kind * (j % 2), 0.6) for j in range(4)] for kind in kinds]
    return pd.DataFrame(rows, columns=MEASURES), [names[kind] for kind in kinds]


def classified(names=SPECIES, **options):
    model = MLP(4, [6, len(names)], rng=0)
    held_out = flowers(30, 1, names)
    return model, watch(model, *flowers(names=names), loss="cross_entropy", validation=held_out, epochs=8, **options)


def overfitted():
    model, held_out = MLP(2, [16, 16, 1], rng=0), datasets.moons(40, noise=0.35, seed=1)
    options = {"loss": "binary_cross_entropy_with_logits", "epochs": 300, "lr": 0.02}
    return model, held_out, watch(model, *datasets.moons(30, noise=0.35), validation=held_out, **options)


def dead_output(inputs=2):
    model = MLP(inputs, [3, 1], output_activation="relu", rng=0)
    model.layers[1].neurons[0].b.data = -100.0
    return model


def own_loop(is_foreign, lr):
    """Gradient descent on a line, which diverges at these rates."""
    unit = lecture.Neuron(1, nonlin=False) if is_foreign else Neuron(1, nonlin=False, rng=0)

    def step():
        loss = sum((unit([x]) - y) * (unit([x]) - y) for x, y in zip(XS, SINES))
        unit.zero_grad()
        loss.backward()
        for weight in unit.parameters():
            weight.data -= lr * weight.grad
        return loss

    return unit, watch(unit, XS, SINES, step=step, epochs=50)


def long_names():
    X, y = datasets.car_prices(20)
    table = pd.DataFrame(X, columns=[f"the reading of the instrument on the dashboard, number {i}" for i in range(3)])
    return with_sgd(MLP(3, [1], rng=0), table, pd.Series(y, name="price " * 12), 0.01, validation=(table, y))


FAILURES = {
    "curve": lambda: with_sgd(MLP(1, [4, 1], activation="tanh", rng=0), XS, SINES, 0.9),
    "plane": lambda: with_sgd(MLP(2, [8, 1], activation="leaky_relu", rng=0), *MOONS, 5, validation=MOONS),
    "cars": lambda: with_sgd(MLP(3, [1], rng=0), *datasets.car_prices(60), 0.01),
    "first epoch": lambda: with_sgd(MLP(3, [1], rng=0), *datasets.car_prices(60), 0.01, batch_size=1, seed=0),
    "overflow": lambda: with_sgd(MLP(2, [3, 3, 3], activation="linear", rng=0), MOONS[0], [[1, 0, 0]] * 30, 1e150),
    "patience": lambda: with_sgd(MLP(1, [1], rng=0), XS, SINES, 9, validation=(XS, SINES), patience=50),
    "dead": lambda: watch(dead_output(), *MOONS),
    "own loop": lambda: own_loop(False, 0.1)[1],
    "long names": long_names,
}
OTHERS = {
    "overfitted": lambda: overfitted()[2],
    "flowers": lambda: classified(metrics=["accuracy"])[1],
    "letters": lambda: classified([f"the letter {letter}" for letter in "abcdefghijklmnopqrstuvwxyz"])[1],
    "ten blobs": lambda: watch(MLP(2, [10], rng=0), *datasets.blobs(classes=10), loss="cross_entropy", epochs=3),
}


@pytest.mark.parametrize("name", FAILURES | OTHERS)
def test_every_frame_can_be_read(visit, name):
    recording = (FAILURES | OTHERS)[name]()
    for screen in SCREENS:
        assert problems_in_every_frame(visit(recording.html, screen), screen, "#network text") == []
    assert len(recording.html) < 2_000_000


@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_is_told_everywhere(name, tmp_path):
    recording = FAILURES[name]()
    assert [frame.get("reason") for frame in recording.frames[-2:]] == [None, str(recording.error)]
    assert str(recording.error) in repr(recording) and recording.error.history == recording.history
    recording.save(tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as saved:
        assert saved.n_frames >= 2


def test_a_failed_run_ends_as_that_of_fit_does():
    model, twin = (MLP(1, [4, 1], activation="tanh", rng=0) for _ in range(2))
    recording = with_sgd(model, XS, SINES, 0.9, metrics=["mae"])  # with a metric, both look after every epoch
    with pytest.raises(DivergenceError) as caught:
        with_sgd(twin, XS, SINES, 0.9, metrics=["mae"], train=fit)
    assert (type(recording.error), str(recording.error)) == (DivergenceError, str(caught.value))
    assert data(model.parameters()) == data(twin.parameters())


def test_the_frames_show_it_going_wrong():
    recording = FAILURES["cars"]()
    first, last = recording.frames[0], recording.frames[-1]
    assert [frame["epoch"] for frame in recording.frames] == [0, 1, 2, 3, 4]
    assert len(last["arrows"]) == 60 and "Off the picture: 60 rows" in last["say"]
    ((_, _, heights),) = recording._content()["loss"]["lines"]
    assert heights == sorted(heights) and 0 < heights[0] < heights[1] < heights[-1] < 1000
    assert any(first["weights"])  # the huge weights at the end do not shrink these to nothing
    assert "line is off the picture" in FAILURES["curve"]().frames[-1]["say"]


def test_the_page_opens_on_the_reason(visit):
    page = visit(FAILURES["dead"]().html)
    assert "a ReLU is off" in page.inner_text("#reason") and page.locator(".cross path").count() >= 1
    page.keyboard.press("Home")
    assert not page.is_visible("#reason")


def test_a_model_that_is_dead_at_the_start_may_get_its_rows_from_generators():
    X, y = MOONS
    recording = watch(dead_output(), iter(X), iter(y), validation=(iter(X), iter(y)))
    assert isinstance(recording.error, ValueError) and recording.history.loss == []


def test_a_model_that_dies_on_the_way():
    unit = Neuron(1)
    unit.w[0].data = 1.0
    recording = with_sgd(unit, [1, 2], [0.1, 0.2], 1)
    assert "cannot move this model since epoch" in str(recording.error)
    assert (recording.frames[0]["dead"], recording.frames[-1]["dead"]) == ([], [1])


@pytest.mark.parametrize("is_foreign", [False, True])
@pytest.mark.parametrize("lr", [0.1, 1e100, 1e308])
def test_a_loop_of_ones_own_that_diverges_keeps_finite_parameters(is_foreign, lr):
    unit, recording = own_loop(is_foreign, lr)
    assert isinstance(recording.error, DivergenceError) and recording.html
    assert all(math.isfinite(weight.data) for weight in unit.parameters())


def test_other_errors_still_raise():
    def callback(epoch, history):
        raise ValueError("Training cannot move this model, says the user")

    assert watch(MLP(2, [1]), *MOONS, epochs=2).error is None
    for options, text in [({"lr": 0}, "rate"), ({"loss": "mes"}, "mes"), ({"callback": callback}, "the user")]:
        with pytest.raises(ValueError, match=text):
            watch(MLP(2, [1]), *MOONS, **options)
    with pytest.raises(TypeError, match="max_epochs"):
        watch(Perceptron(2), *MOONS, epochs=5)


def test_overfitting_is_plain():
    model, (X, y), recording = overfitted()
    wrong = [30 + i for i, (guess, label) in enumerate(zip(model.classify(X), y)) if guess != label]
    last, content, losses = recording.frames[-1], recording._content(), recording.history.val_loss
    assert f"30 of 30 training rows right, {40 - len(wrong)} of 40 validation rows right" in last["say"]
    assert f"lowest in epoch {losses.index(min(losses)) + 1}," in last["say"] and last["rings"] == wrong
    assert [dot.look.is_hollow for dot in content["main"]["dots"]] == [False] * 30 + [True] * 40
    _, (_, _, heights) = content["loss"]["lines"]
    assert heights[-1] - min(heights) > 400


@pytest.mark.parametrize("inputs", [1, 2, 3, 20])
def test_dead_neurons_are_marked_and_counted(inputs):
    model = Sequential(Dropout(0.1), Layer(inputs, 40), Layer(40, 1, nonlin=False))
    for j, neuron in enumerate(model.layers[1].neurons):
        neuron.b.data = -100.0 if j in (2, 35) else 100.0
    frame = watch(model, [[x] * inputs for x in XS], SINES, epochs=1).frames[-1]
    assert "Dead neurons: 2 of 40 in layer 2." in frame["say"] and frame["dead"] == [min(inputs, 16) + 2]


def test_a_tanh_that_gives_0_is_not_dead():
    model = MLP(2, [2, 1], activation="tanh")
    for weight in model.parameters():
        weight.data = 0.0
    assert watch(model, *MOONS, epochs=1).frames[0]["dead"] == []


def counts(cells, names):
    return {(names[cell.true], names[cell.picked]): cell.rows for cell in cells}


def test_the_confusion_matrices_count_what_classify_gives(visit):
    model, recording = classified()
    for cells, (X, y) in zip(recording.frames[-1]["cells"], [flowers(), flowers(30, 1)], strict=True):
        assert counts(cells, SPECIES) == Counter(zip(y, model.classify(X)))
    page = visit(recording.html, SCREENS[0])
    assert all(name in page.locator("#main text").all_text_contents() for name in SPECIES)
    assert sum(map(int, page.locator(".cell text").all_text_contents())) == 75
    assert page.locator("#network .input").all_text_contents() == MEASURES


@pytest.mark.parametrize("off", [0, -1])
def test_one_hot_rows_with_mse_are_classes(off):
    X, y = flowers()
    model = MLP(4, [3], rng=0)
    recording = watch(model, X, pd.get_dummies(pd.Series(y)).astype(int).replace(0, off), epochs=20)
    picked = [SPECIES[row.index(max(row))] for row in map(list, model.predict(X))]
    assert recording._content()["main"]["classes"][0] == SPECIES
    assert counts(recording.frames[-1]["cells"][0], SPECIES) == Counter(zip(y, picked))


def test_two_classes_with_one_output_get_a_matrix_too():
    model, (X, y) = MLP(4, [1], rng=0), flowers(names=["no", "yes"])
    recording = watch(model, X, y, loss="binary_cross_entropy_with_logits", epochs=5)
    assert counts(recording.frames[-1]["cells"][0], ["no", "yes"]) == Counter(zip(y, model.classify(X)))


@pytest.mark.parametrize("inputs", [2, 4])
def test_the_names_of_classes_stay_text(visit, inputs):
    X, y = flowers(names=["<b>x</b>", "</script>", AWKWARD[10]])
    page = visit(watch(MLP(inputs, [3]), X[MEASURES[:inputs]], y, loss="cross_entropy", epochs=1).html)
    assert "<b>x</b>" in page.text_content("#first") and page.locator("b").count() == 0


def test_short_names_are_told_apart():
    assert told_apart(MEASURES, 8) == ["sepal l…", "sepal w…", "petal l…", "petal w…"]
    assert told_apart(["temperature 1", "temperature 2", "age"], 6) == ["temp…1", "temp…2", "age"]
    assert told_apart(["aaaaaa1aaaaaa", "aaaaaa2aaaaaa"], 6) == ["aaa…#0", "aaa…#1"]


def test_the_target_has_its_name():
    X, y = datasets.car_prices(20)
    axes = watch(MLP(3, [1]), X, pd.Series(y, name="price"), epochs=1)._content()["main"]["axes"]
    assert (axes["x"]["name"], axes["y"]["name"]) == ("true price", "predicted price")


def test_a_large_model_ends_in_full_and_never_reads_the_clock(monkeypatch):
    def record():
        return watch(MLP(2, [32, 32, 32, 2], rng=0), *datasets.spirals(200), loss="cross_entropy", epochs=10)

    recording = record()
    sizes = [len(base64.b64decode(frame["fields"][0])) for frame in recording.frames]
    assert sizes[0] < sizes[-1] == 41 * 41 and len(recording._content()["main"]["dots"]) == 200
    for clock in ("process_time", "perf_counter"):
        monkeypatch.setattr(time, clock, iter(range(0, 10**9, 100)).__next__)
    assert record().html == recording.html


def test_a_perceptrons_ring_is_on_a_row_that_is_drawn_as_wrong():
    X, y = datasets.logic_gate("and")
    recording = watch(Perceptron(2, weights=[0.23, -0.41], threshold=0.07), X, y, lr=0.1)
    dots, frames = recording._content()["main"]["dots"], recording.frames
    for frame, following in pairwise(frames[1:]):
        (row,), area = frame["rings"], frame["area"]
        x, up = dots[row][:2]
        sides = [(x1 - x0) * (up - y0) - (y1 - y0) * (x - x0) for (x0, y0), (x1, y1) in zip(area, area[1:] + area[:1])]
        is_shaded = bool(area) and min(sides) >= 0
        assert is_shaded != y[row] and frame["after"] == following["edge"]


def test_the_enlarged_neuron_leaves_the_picture_in_view_and_obeys_escape(visit):
    html = watch(MLP(2, [3, 1]), *MOONS, epochs=1).html
    for screen in SCREENS:
        page = visit(html, screen)
        page.locator("#network canvas").nth(3).click()
        lens, main = (page.locator(part).bounding_box() for part in ("#lens", "#main"))
        assert lens["x"] >= main["x"] + main["width"] or lens["y"] >= main["y"] + main["height"]
        page.keyboard.press("Escape")
        assert not page.is_visible("#lens")


@pytest.mark.parametrize("name", ["dead", "flowers", "curve"])
def test_a_gif_has_the_words_of_its_page(visit, monkeypatch, name):
    recording, written = (FAILURES | OTHERS)[name](), []
    monkeypatch.setattr(Canvas, "text", lambda self, at, text, *args, **options: written.append(text))
    gif.picture(recording._content(), recording.frames[-1])
    page = visit(recording.html)
    page.keyboard.press("End")
    for part in ("#title", "#say", "#reason", "#about", "#about-network"):
        assert page.text_content(part).removesuffix(" Point at it.") in " ".join(written)
