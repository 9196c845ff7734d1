import base64
import math
import random
import re
import sys
from xml.etree import ElementTree

import pytest

from micrograd_plus import MLP, Maxout, Neuron, Perceptron, Value, datasets, draw, explain, jit, losses, play, primitive
from micrograd_plus.viz import colours

from ..helpers import AWKWARD, HandBuilt, grads, values
from ..test_micrograd_habits import cube

SVG = "{http://www.w3.org/2000/svg}"


def texts(picture, kind):
    """The lines of text in each box ("node") or on each arrow ("edge")."""
    groups = [g for g in ElementTree.fromstring(picture.svg).iter(f"{SVG}g") if g.get("class") == kind]
    return [[text.text.replace("\xa0", " ").strip() for text in group.iter(f"{SVG}text")] for group in groups]


def width(picture):
    return float(ElementTree.fromstring(picture.svg).get("width").removesuffix("pt"))


def loss_of(model, rows):
    loss = sum((model(row) - 1) ** 2 for row in rows)
    loss.backward()
    return loss


def test_a_difference_is_three_boxes_with_slopes_on_the_arrows():
    a, b = values(5, 2)
    gap = a - b
    assert sorted(texts(draw(gap), "node")) == [
        ["a", "input", "data 5"],
        ["b", "input", "data 2"],
        ["gap", "= a - b", "data 3"],
    ]
    assert sorted(texts(draw(gap), "edge")) == [["×(-1)"], ["×1"]]
    gap.backward()
    assert ["b", "input", "data 2", "grad -1"] in texts(draw(gap), "node")


def test_a_tiny_gradient_is_not_shown_as_zero_and_an_old_one_not_at_all():
    x = Value(1)
    y = x * 1e-6
    y.backward()
    assert "grad 1e-06" in draw(y).source and "grad" not in draw(x * 2).source


def test_inputs_parameters_and_constants_are_told_apart():
    neuron, x = Neuron(2, rng=1), Value(3)
    boxes = {box[0]: box[1:2] for box in texts(draw(neuron([x, 7])), "node")}
    assert (boxes["x"], boxes["w[0]"], boxes["7"]) == (["input"], ["parameter"], [])


def test_an_opened_sum_shows_its_products():
    neuron, x = Neuron(1, nonlin=False), Value(3)
    neuron.w[0].data = 2.0
    out = neuron([x]) * 5
    out.backward()
    assert ["w[0] * x", "product", "data 6", "grad 5"] in texts(draw(out, open_sums=True), "node")


def test_colour_goes_by_sign_and_size():
    red, _, blue = bytes.fromhex(colours.tint(1, 1)[1:])
    assert blue > red and colours.tint(-1, 1) > colours.tint(1, 1) < colours.tint(0.01, 1) < colours.tint(0, 1)


@pytest.mark.parametrize("label", AWKWARD)
def test_labels_appear_as_typed(label, capfd):
    x = Value(1, label=label)
    y = x * 2
    x.data = 4.0
    picture = draw(y)
    assert label.split("\n") in [box[: label.count("\n") + 1] for box in texts(picture, "node")]
    assert label in str(picture) and capfd.readouterr() == ("", "")


def test_what_is_not_finite_is_marked():
    x = Value(0)
    y = x.sqrt() + Value(math.nan)
    y.backward()
    assert "grad inf (!)" in str(draw(y)) and "data nan (!)" in str(draw(y))


def test_a_changed_leaf_keeps_the_number_that_was_used():
    w = Value(2)
    y = w * 3
    w.data = 9.0
    assert ["w", "input", "now 9", "data 2"] in texts(draw(y), "node") and "has changed" in draw(y).source


@pytest.mark.parametrize("op", [cube, jit(lambda x: x**3), primitive("cube", lambda x: x**3, lambda out, x: 3 * x * x)])
def test_custom_ops_draw_and_looking_changes_nothing(op):
    x = Value(2)
    y = op(x)
    x.grad = 7.0
    assert texts(draw(y), "edge") == [["×12"]]
    play(y), explain(y, x)
    assert grads([x, y]) == [7, 0]


@pytest.mark.parametrize(
    ("sizes", "rows", "note"),
    [
        ([3, 4, 1], 1, "is a neuron"),
        ([3, 4, 4, 1], 4, "is a layer. They hold 41 parameters"),
        ([2, 16, 16, 1], 100, "97 more rows"),
    ],
)
def test_a_network_is_folded_to_read_at_notebook_width(sizes, rows, note):
    picture = draw(loss_of(MLP(sizes[0], sizes[1:], activation="tanh"), [[0.5] * sizes[0]] * rows))
    assert note in str(picture) and width(picture) <= 900


@pytest.mark.parametrize("grow", [lambda y, x: (y * x).sin(), lambda y, x: y + x * 2])
def test_100_000_nodes_are_folded_or_refused(grow):
    y = x = Value(0.5)
    for _ in range(50_000):
        y = grow(y, x)
    assert len(texts(draw(y), "node")) < 20 and re.search("Hidden: 99,9|50,001 terms", str(draw(y)))
    for too_much in (lambda: draw(y, fold="none"), lambda: play(y)):
        with pytest.raises(ValueError, match="fold"):
            too_much()


def test_focus():
    chain = [Value(1)]
    for _ in range(60):
        chain.append(chain[-1].sin())
    names = {box[0] for box in texts(draw(chain[-1], focus=chain[30]), "node")}
    assert {"chain[29]", "chain[30]", "chain[31]", "1 hidden"} < names and "chain[60]" not in names


@pytest.mark.parametrize(
    ("model", "lines"),
    [(MLP(2, [3, 1]), 9), (Perceptron(2), 2), (Maxout(2, 2), 8), (MLP(784, [32, 10]), 16 * 26)],
    ids=type,
)
def test_a_model_is_circles_and_lines(model, lines):
    assert len(texts(draw(model), "edge")) == lines and width(draw(model)) <= 900


def test_a_weight_sets_colour_and_width():
    source = draw(Perceptron(2, weights=[2, -0.5])).source
    assert f'color="{colours.POSITIVE}" dir=none penwidth=4.40' in source and "penwidth=1.40" in source


@pytest.mark.parametrize(
    ("kind", "start"), [("svg", b"<?xml"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph")]
)
def test_saving(kind, start, tmp_path):
    draw(Value(1) * 2).save(tmp_path / f"graph.{kind}")
    assert (tmp_path / f"graph.{kind}").read_bytes().startswith(start)


def test_a_notebook_gets_an_image_that_needs_no_trust():
    page = draw(Value(1) * 2)._repr_mimebundle_()["text/html"]
    assert b"<svg" in base64.b64decode(re.fullmatch(r'<img src="data:image/svg\+xml;base64,([^"]*)"[^<]*>', page)[1])


def test_with_no_layout_engine_a_notebook_shows_text(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", "")
    x = Value(1)
    assert "<svg" in draw(x * 2).svg
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    for picture in (draw(x * 2), play(x * 2)):
        ((kind, text),) = picture._repr_mimebundle_().items()
        assert kind == "text/plain" and "x (input) | data 1" in text and "pip install" in text.splitlines()[-1]
    with pytest.raises(RuntimeError, match="pip install"):
        draw(x).save(tmp_path / "x.svg")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: draw(3.0), "needs a Value"),
        (lambda: play(MLP(2, [2])(datasets.moons(2)[0][0])), "Pick one"),
        (lambda: draw(Value(1), fold="rows"), "neuron, layer, row"),
        (lambda: draw(Value(1), focus=Value(2)), "focus"),
        (lambda: draw(Value(1)).save("x.jpg"), ".svg, .png"),
        (lambda: play(Value(1)).save("x.png"), ".html"),
    ],
)
def test_bad_arguments(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call()


def test_an_opened_sum_keeps_decimals_and_labels_whole():
    titles = {box[0] for box in texts(draw(Neuron(2)([-1.5, Value(1, label="x0.5")]), open_sums=True), "node")}
    assert {"v1 * (-1.5)", "v2 * x0.5"} < titles


def test_hand_built_neurons_fold_too_and_one_prediction_has_no_rows():
    model = HandBuilt([3, 4, 4, 1], random.random)
    one, many = draw(model([1, 2, 3])), draw(loss_of(model, [[1, 2, 3]] * 50))
    assert "is a neuron" in str(one) and "row" not in str(one) and "47 more rows" in str(many) and width(one) <= 900


def test_a_layer_has_one_arrow_however_many_outputs():
    assert len(texts(draw(losses.cross_entropy(MLP(64, [32, 10])([0.5] * 64), 3)), "edge")) == 5


def test_gradients_from_another_result_are_not_shown():
    h = Value(2) * 2
    (h * 3).backward()
    assert "grad" not in str(draw(h + 1))


def test_a_repeated_label_and_a_constant_near_one():
    first, second = Value(1, label="w"), Value(2, label="w")
    assert "= w * w#2" in str(draw(first * second)) and "= w * 1.0001" in str(draw(first * 1.0001))
