"""The network view of `play` and `draw`. Its numbers are compared with the same network, worked out in PyTorch."""

import random
import re

import micrograd.nn
import pytest
from PIL import Image
from pytest import approx

from micrograd_plus import MLP, Dropout, Layer, Sequential, Value, dot, draw, explain, losses, play, softmax

from ..checks.graph_mutants import SOURCES, build
from ..checks.test_check_graph import engine
from ..engines import networks
from ..helpers import AWKWARD
from .screens import SCREENS, problems_in_every_frame

X, Y = [[2.0, 3.0, -1.0], [3.0, -1.0, 0.5], [0.5, 1.0, 1.0], [1.0, 1.0, -1.0]], [1.0, -1.0, -1.0, 1.0]
MODELS = {
    "ours": lambda: MLP(3, [4, 4, 1], activation="tanh", output_activation="tanh"),
    "the lecture's, on our Values": lambda: networks.MLP(Value, [3, 4, 4, 1]),
    "the lecture's": lambda: networks.MLP(engine("lecture"), [3, 4, 4, 1]),
    "on ops with no names": lambda: networks.MLP(engine("nameless"), [3, 4, 4, 1]),
}


def by_torch(torch, model, row):
    """For each id of that row, its data and its gradient in that row. And each weight's gradient over all the rows."""
    rows, numbers, leaves = torch.tensor(X), {f"x{i}": (x, None) for i, x in enumerate(X[row])}, []
    layers, x = [], rows
    for layer in model.layers:
        w = torch.tensor([[w.data for w in neuron.w] for neuron in layer.neurons], requires_grad=True)
        b = torch.tensor([neuron.b.data for neuron in layer.neurons], requires_grad=True)
        layers.append((x, w, b, z := x @ w.T + b, x := z.tanh()))
        z.retain_grad(), x.retain_grad()
    (loss := ((x[:, 0] - torch.tensor(Y)) ** 2).sum()).backward()
    for k, (x, w, b, z, a) in enumerate(layers, 1):
        for j in range(len(b)):
            numbers |= {f"z{k}_{j}": (z[row, j], z.grad[row, j]), f"a{k}_{j}": (a[row, j], a.grad[row, j])}
            numbers[f"b{k}_{j}"] = b[j], z.grad[row, j]
            for i in range(w.shape[1]):
                numbers[f"w{k}_{j}_{i}"] = w[j, i], z.grad[row, j] * x[row, i]
                numbers[f"p{k}_{j}_{i}"] = w[j, i] * x[row, i], z.grad[row, j]
                leaves.append((f"w{k}_{j}_{i}", w.grad[j, i].item()))
            leaves.append((f"b{k}_{j}", b.grad[j].item()))
    numbers["loss"] = loss, None
    return {key: [x.item() if hasattr(x, "item") else x for x in pair] for key, pair in numbers.items()}, dict(leaves)


def value_of(text):
    return eval(re.sub(r"\b(\d)\b(?!\.)", r"\1", text.replace("×", "*").replace("−", "-")))


@pytest.mark.parametrize("name", MODELS)
def test_every_number_is_pytorchs(name, torch, visit):
    model = MODELS[name]()
    player = play(networks.squared_error(model, X, Y))
    numbers, totals = by_torch(torch, model, int(re.search(r"follow row (\d)", player.frames[0]["say"])[1]))
    *row_frames, others, last = player.frames
    changes = [change for frame in row_frames for change in frame["changes"]]
    assert {change.box for change in changes} == numbers.keys()
    for change in changes:
        assert float(change.text) == approx(numbers[change.box][change.line == "grad"], rel=6e-3), change
    assert {change.box: float(change.text) for change in others["changes"]} == approx(totals, rel=6e-3)
    assert {chip.box: float(chip.number) for chip in last["chips"]} == approx(totals, rel=6e-4)
    assert len(player.html) < 500_000

    page, seen = visit(player.html, SCREENS[0]), set()
    read = "texts => texts.map((text) => [text.dataset.of, text.classList.contains('gradient'), text.textContent])"
    for i in range(len(row_frames)):
        page.fill("#slider", str(i))
        for key, is_gradient, text in page.locator("svg [data-of]:not([data-of=''])").evaluate_all(read):
            if not text.endswith("?"):
                assert float(text.split()[-1]) == approx(numbers[key][is_gradient], rel=6e-3), (i, key)
                seen.add((key, is_gradient))
    assert {(key, True) for key in numbers if key[0] in "wz"} <= seen


@pytest.mark.parametrize("name", MODELS)
def test_the_arithmetic_of_every_step_adds_up(name):
    checked = 0
    for frame in play(networks.squared_error(MODELS[name](), X, Y)).frames:
        for statement in re.split(r"\n(?! )", frame["text"].replace(": ", " = ")):
            sides = [side.strip() for side in statement.split("=")]
            values = [value_of(side) for side in sides if re.fullmatch(r"[-−+×()\d.e ]+", side)]
            assert values[1:] == approx(values[:-1], rel=2e-3, abs=2e-3), statement
            checked += len(values) > 1
    assert checked > 55


def softmax_classifier(**options):
    model = MLP(2, [3, 3], rng=1)
    return play(losses.cross_entropy([model([1, 2]), model([2, -1])], [0, 2]), **options)


def xor(**options):
    model = MLP(2, [2, 1], activation="sigmoid", rng=0)
    return play(losses.mse([model(row) for row in ([0, 0], [0, 1], [1, 0], [1, 1])], [0, 1, 1, 0]), **options)


PLAYERS = {
    "xor": xor,
    "quiz": lambda: xor(quiz=True),
    "softmax": softmax_classifier,
    "lecture": lambda: play(networks.squared_error(MODELS["the lecture's"](), X, Y)),
    "lecture quiz": lambda: play(networks.squared_error(MODELS["the lecture's"](), X, Y), quiz=True),
    "wide": lambda: play(MLP(2, [16, 16, 1], rng=0)([1, 2]) ** 2),
    "deep": lambda: play(MLP(2, [2] * 7 + [1], activation="tanh", rng=0)([1, 2])),
}


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("name", PLAYERS)
def test_every_frame_can_be_read(visit, name, screen):
    assert problems_in_every_frame(visit(PLAYERS[name]().html, screen), screen, "#stage text") == []


def test_the_textbooks_formula_for_the_loss_is_given_where_it_holds():
    def start(player):
        return next(frame for frame in player.frames if frame.get("turns"))

    assert "2 × (output − y)" in start(xor())["say"] and "= 0.25 × 2 × (" in start(xor())["text"]
    assert "p − y" in start(softmax_classifier())["say"]
    assert "p − y" in start(play(-softmax(MLP(2, [2, 3])([1, 2]))[1].log()))["say"]
    assert "p − y" in start(play(losses.binary_cross_entropy_with_logits(MLP(2, [2, 1])([1, 2]), 1)))["say"]
    assert "chain rule" in start(play(abs(MLP(2, [2, 1])([1, 2]) - 1)))["say"]


def test_choosing_a_neuron_opens_its_boxes(visit):
    model = MLP(2, [2, 1], activation="relu")
    model.layers[0].weights, model.layers[1].weights = [[1, 2], [3, 4]], [[5, 6]]
    page = visit(play(model([10, 20])).html)
    page.keyboard.press("End")
    page.click("#z1_1")
    assert page.locator("#unit .box").all_text_contents()[:3] == [
        "w1[1,0]data 3grad 60",
        "x[0]data 10",
        "productdata 30grad 6",
    ]
    page.keyboard.press("Escape")
    assert not page.is_visible("#unit")


def test_the_quiz_and_a_nudge_and_the_gif(visit, tmp_path):
    model = MLP(1, [2, 1], activation="relu")
    model.layers[0].weights, model.layers[1].weights = [[1], [3]], [[5, 7]]
    player = play(model([11]), quiz=True)
    page = visit(player.html)
    page.fill(
        "#slider", str([frame["title"] for frame in player.frames].index("Backward: the weights of layer 1, neuron 1"))
    )
    assert "77" not in page.inner_text("main") + page.text_content("svg")
    for typed, words in {"21": "weight itself", "7": "δ alone", "-77": "sign"}.items():
        page.fill("#answer", typed)
        page.click("#check")
        assert words in page.inner_text("#verdict")
    page.fill("#answer", "77")
    page.click("#check")
    assert page.inner_text("#say").startswith("Right.") and "77" in page.text_content("svg")
    page.fill("#slider", str(len(player.frames) - 1))
    page.click("#show-nudge")
    page.select_option("#leaf", "b1[1]")
    page.fill("#amount", "20")
    assert page.locator(".moved [data-of]").all_text_contents() == ["z 34", "a 34", "z 293"]
    player.save(tmp_path / "quiz.gif")
    with Image.open(tmp_path / "quiz.gif") as gif:
        assert gif.n_frames == len(player.frames) + sum(bool(frame.get("questions")) for frame in player.frames)


def by_hand(combine):
    """A 2-2-1 network from lists, with no model to ask."""
    hidden = [([Value(0.5), Value(-1.0)], Value(0.25)), ([Value(2.0), Value(0.75)], Value(-0.5))]
    x = [Value(1.5), Value(2.0)]
    return combine([Value(3.0), Value(-2.0)], [combine(w, x, b).tanh() for w, b in hidden], Value(0.125))


@pytest.mark.parametrize(
    "combine",
    [
        lambda w, x, b: dot(w, x) + b,
        lambda w, x, b: sum(wi * xi for wi, xi in zip(w, x)) + b,
        lambda w, x, b: b + x[0] * w[0] + x[1] * w[1],
        lambda w, x, b: b + dot(w, x),
    ],
)
def test_neurons_are_found_however_they_are_written(combine):
    out = by_hand(combine)
    out.backward()
    text = str(draw((out - 1) ** 2, view="network"))
    assert "layer 1, neuron 1 | z 4 | a 0.999" in text and "w1[1,0] | data 2" in text and "layer 2, neuron 0" in text


def test_dropout_and_a_penalty_and_micrograds_own_network():
    model = Sequential(Layer(2, 4, activation="tanh"), Dropout(0.01, rng=0), Layer(4, 1, activation="linear"))
    loss = model([1, 2]) ** 2 + 0.1 * sum(p * p for p in model.parameters())
    frames = play(loss).frames
    loss.backward()
    assert frames[-2]["title"] == "Backward: the rest of the loss"
    assert [float(chip.number) for chip in frames[-1]["chips"]] == approx([p.grad for p in model.parameters()], 1e-3)
    model = micrograd.nn.MLP(2, [3, 1])
    hinge = sum((1 + -label * model([label, 0.5])).relu() for label in (1.0, -1.0))
    assert "layer 2: linear" in draw(hinge, view="network").source


def recurrent():
    layer, h = Layer(2, 2, activation="tanh"), [1.0, 2.0]
    return layer(layer(h))[0]


def residual():
    model = MLP(2, [2, 1], activation="tanh")
    hidden = model.layers[0]([1, 2])
    return model.layers[1](hidden) + hidden[0]


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: Value(2) * Value(3), "no weighted sum"),
        (recurrent, "as a loop does"),
        (residual, "somewhere else"),
        (lambda: MLP(2, [17, 1])([1, 2]), "room for 8 layers of 16"),
    ],
)
def test_any_other_graph_is_refused_and_gets_boxes_by_default(make, why):
    for tool in (play, draw):
        with pytest.raises(ValueError, match=why):
            tool(make(), view="network")
    assert "spots" in play(make())._content()


def test_a_wrong_engines_numbers_are_shown_as_its_own():
    model = networks.MLP(engine("lecture", "reversed(finished)", "finished"), [3, 2, 1])
    frames = play(networks.squared_error(model, X, Y), view="network").frames
    assert "check_graph" in frames[0]["say"] and {chip.number for chip in frames[-1]["chips"]} == {"0"}


def test_labels_stay_text(visit):
    x = [Value(random.random(), label=label) for label in AWKWARD]
    loss = MLP(len(x), [2, 1])(x)
    page = visit(play(loss).html)
    page.click("#z1_0")
    assert page.locator("#unit bdi *, svg b").count() == 0 and draw(loss, view="network").svg


def test_several_outputs_and_a_direction():
    model = MLP(2, [2, 2], rng=0)
    outputs = model([1, 2])
    assert all(f"w2[{j},1]" in str(draw(outputs)) for j in (0, 1))
    assert (
        "rankdir=TB" in draw(outputs, direction="down").source
        and "rankdir=LR" in draw(outputs, direction="right").source
    )
    assert str(draw(losses.cross_entropy(outputs, 0))).count("(parameter)") == 12


def test_explain_groups_its_paths_by_row():
    model = MODELS["the lecture's"]()
    weight, loss = model.parameters()[0], networks.squared_error(model, X, Y)
    found = explain(loss, weight)
    for k, (row, target) in enumerate(zip(X, Y)):
        assert found.row_totals[k] == approx(explain((model(row) - target) ** 2, weight).total)
    assert re.search(r"row \d adds .*:\n    weight -> z1\[0\] -> a1\[0\] -> z2\[\d\]", str(found))


def test_a_set_of_inputs_keeps_its_order_whatever_self_is_called():
    model = networks.MLP(build(SOURCES["lecture"].replace("self", "me").replace("other", "you")), [3, 2, 1])
    text = str(draw(networks.squared_error(model, X, Y), view="network"))
    assert text.startswith("x[0] | 2\nx[1] | 3\nx[2] | -1") and "row 0 of 4" in text


def test_a_penalty_is_told_from_the_other_rows():
    model = MLP(2, [2, 1], activation="tanh", rng=0)
    loss = losses.mse([model([1, 2]), model([0, 1])], [1, 0]) + 0.1 * sum(p * p for p in model.parameters())
    head, first, *_ = play(loss).frames[-2]["text"].splitlines()
    assert (
        head.startswith("this row + other rows + penalty") and f"+ 0 + {0.2 * model.parameters()[0].data:.4g}" in first
    )


def test_an_activation_of_several_steps_is_found_on_the_output_too():
    def squash(z):
        return 1 / (1 + (-z).exp())

    model = MLP(2, [2, 1], activation=squash, output_activation=squash)
    assert "layer 2: f" in draw((model([1, 2]) - 1) ** 2, view="network").source
