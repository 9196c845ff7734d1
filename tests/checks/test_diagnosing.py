import math
import random

import pytest

import micrograd_plus as mg
from micrograd_plus import MLP, SGD, Adam, Embedding, Layer, Sequential, Value, datasets, diagnose, fit, losses, mean

from ..helpers import HandBuilt, grads

X, Y = datasets.moons(24)


def kinds(model, X=X, y=Y, loss=losses.mse, passes=1):
    root = mean([loss(model(row), target) for row, target in zip(X, y)])
    for _ in range(passes):
        root.backward()
    before = grads(model.parameters())
    report = diagnose(root, model)
    assert repr(grads(model.parameters())) == repr(before) and bool(report) == (not report.findings)
    return [finding.kind for finding in report.findings]


def changed(model, weights=lambda w: w, bias=0.0, layers=slice(None)):
    for layer in model.layers[layers]:
        layer.weights = [[weights(w) for w in row] for row in layer.weights]
        layer.biases = [bias] * len(layer.neurons)
    return model


def one_dead():
    model = MLP(2, [8, 1])
    model.layers[0].neurons[3].b.data = -100.0
    return model


@pytest.mark.parametrize(
    ("kind", "broken"),
    [
        ("non-finite", lambda: kinds(MLP(2, [3, 1]), X=[[1, 2], [math.nan, 0]])),
        ("non-finite", lambda: kinds(MLP(2, [3, 1]), loss=lambda p, t: (p - p.data).sqrt())),
        ("stale-gradient", lambda: kinds(MLP(2, [8, 1]), passes=2)),
        ("dead-relu", lambda: kinds(changed(MLP(2, [4, 1]), bias=-5, layers=slice(1)))),
        ("dead-relu", lambda: kinds(one_dead())),
        ("no-gradient", lambda: kinds(MLP(2, [3, 1]), loss=lambda p, t: (p.clip(50, 60) - t) ** 2)),
        ("no-gradient", lambda: kinds(changed(MLP(2, [1], output_activation="gelu"), bias=-50))),
        ("saturated", lambda: kinds(MLP(2, [8, 1], activation="tanh"), X=[[a * 100, b * 100] for a, b in X])),
        ("vanishing", lambda: kinds(MLP(2, [4] * 8 + [1], activation="sigmoid"))),
        ("exploding", lambda: kinds(changed(MLP(2, [8] * 4 + [1]), lambda w: w * 10))),
        ("unused-parameter", lambda: kinds(MLP(2, [3, 1], activation=lambda z: Value(math.tanh(z.data))))),
        ("symmetric", lambda: kinds(changed(MLP(2, [4, 1], activation="tanh"), lambda w: 0.5))),
    ],
)
def test_each_broken_model_gets_its_finding_and_no_other(kind, broken):
    assert broken() == [kind]


@pytest.mark.parametrize("seed", range(50))
def test_healthy_models_get_no_finding(seed):
    random.seed(seed)
    signs = [2 * label - 1 for label in Y]
    assert kinds(MLP(2, [16, 16, 1])) == []
    assert kinds(MLP(2, [8, 2], init="he"), loss=losses.cross_entropy) == []
    assert kinds(MLP(2, [4, 4, 1], activation="sigmoid", output_activation="sigmoid")) == []
    for activation, loss, y in (("relu", "hinge", signs), ("tanh", "binary_cross_entropy_with_logits", Y)):
        model = MLP(2, [8, 1], activation=activation)
        fit(model, X, y, loss=loss, optimizer=Adam(model.parameters(), lr=0.03), epochs=200)
        assert kinds(model, y=y, loss=losses.BY_NAME[loss]) == []


def test_the_first_node_that_is_not_finite_is_named():
    x = Value(1e200)
    huge = x * x
    loss = (huge - huge) * 2
    assert diagnose(loss).findings[0].message.startswith("huge = 1e+200 * 1e+200 is inf")


def test_neurons_built_from_operators():
    units = [(Value(random.random()), Value(-9)) for _ in range(3)]
    loss = sum((sum((w * x + b).relu() for w, b in units) - 1) ** 2 for x in (1, 2))
    assert "3 of the 3 neurons" in diagnose(loss).findings[0].message


def test_gradients_that_are_still_to_be_zeroed_are_not_stale():
    w = Value(2)
    (w * w).backward()
    assert diagnose(w * w)


def test_a_long_chain():
    y = Value(1)
    for _ in range(30_000):
        y = (y + 0.1).relu()
    assert diagnose(y)


@pytest.mark.parametrize("seed", range(10))
def test_a_confident_classifier_and_a_single_row_are_healthy(seed):
    X, y = datasets.logic_gate("and")
    model = MLP(2, [4, 1], activation="tanh", output_activation="sigmoid", rng=seed)
    fit(model, X, y, loss="binary_cross_entropy", optimizer=Adam(model.parameters(), lr=0.1), epochs=1000)
    assert kinds(model, X, y, losses.binary_cross_entropy) == [] == kinds(MLP(2, [4, 4, 1], rng=seed), X[:1], [5])


def test_a_minimum_is_not_a_vanishing_gradient():
    y = w = Value(3 + 1e-10)
    assert diagnose((w - 3) ** 2 + 1)
    for _ in range(12):
        y = y * 0.1
    assert diagnose(y + 1).findings[0].kind == "vanishing"


def test_faults_that_hide():
    assert kinds(HandBuilt([2, 4, 1], lambda: 0.5)) == ["symmetric"]
    model = MLP(2, [16, 1])
    model.layers[0].biases = [-5] * 11 + [0] * 5
    assert kinds(model) == ["dead-relu"]
    loss = Value(1.0) + 1e-4 * sum(p * p for p in model.parameters())
    assert [finding.kind for finding in diagnose(loss, model).findings] == ["unused-parameter"]
    model.parameters()[3].data = math.nan
    assert diagnose(loss, model).findings[0].kind == "non-finite"


XOR = datasets.logic_gate("xor")


def trained(model, X, y, **options):
    fit(model, X, y, **{"lr": 0.05, "epochs": 300, **options})
    return model


@pytest.mark.parametrize("seed", range(5))
def test_xor_stuck_at_a_half(seed):
    random.seed(seed)
    assert kinds(trained(MLP(2, [1]), *XOR), *XOR) == ["linear-model"]
    assert kinds(trained(MLP(2, [1], output_activation="sigmoid"), *XOR), *XOR) == ["linear-model"]
    assert kinds(trained(MLP(2, [4, 1], activation="linear"), *XOR), *XOR) == ["linear-model"]
    small = MLP(2, [3, 1], activation="sigmoid", output_activation="sigmoid", init="small")
    trained(small, *XOR, lr=None, optimizer=mg.SGD(small.parameters(), 0.5), epochs=2000)
    assert kinds(small, *XOR) == ["small-start"]


def test_a_line_through_curved_data():
    xs = [[random.uniform(-2, 2)] for _ in range(60)]
    ys = [x + x * x + random.gauss(0, 0.2) for (x,) in xs]
    assert kinds(trained(MLP(1, [1]), xs, ys), xs, ys) == ["linear-model"]


@pytest.mark.parametrize("seed", range(20))
def test_linear_models_on_linear_data_are_healthy(seed):
    random.seed(seed)
    rows, noise = random.choice([5, 12, 30, 100]), random.choice([0, 0.1, 1])
    xs = [[random.gauss(0, 1), random.gauss(0, 1)] for _ in range(rows)]
    ys = [2 * a - b + random.gauss(0, noise) for a, b in xs]
    assert kinds(MLP(2, [1]), xs, ys) == [] == kinds(trained(MLP(2, [1]), xs, ys), xs, ys)
    labels, loss = [int(y > 0) for y in ys], losses.binary_cross_entropy_with_logits
    assert kinds(trained(MLP(2, [1]), xs, labels, loss=loss), xs, labels, loss) == []


def test_squashing_twice():
    assert kinds(MLP(2, [8, 2]), loss=lambda s, t: losses.cross_entropy(mg.softmax(s), t)) == ["softmax-twice"]
    sure = MLP(2, [8, 1], output_activation="sigmoid")
    assert kinds(sure, loss=losses.binary_cross_entropy_with_logits) == ["sigmoid-twice"]


def test_a_loss_that_is_cut_off_beside_a_penalty():
    model = MLP(2, [3, 1])
    loss = losses.mse(model.predict(X), Y) + 1e-4 * mg.dot(model.parameters(), model.parameters())
    for report in (diagnose(loss), diagnose(loss, model)):
        assert [(finding.kind, "predict()" in finding.message) for finding in report.findings] == [
            ("unused-parameter", True)
        ]


def test_a_square_inside_the_fit_is_no_penalty():
    model = mg.Module()
    g, b = model.g, model.b = Value(1), Value(2)
    report = diagnose((g**2 * 3.0 + b - 1) ** 2, model)
    assert report.ok and "learning rate" in report.summary


@pytest.mark.parametrize("by_norm", [True, False])
def test_clipped_gradients_are_not_stale(by_norm):
    model = MLP(2, [8, 1])
    loss = losses.mse([model(row) for row in X], Y)
    loss.backward()
    assert mg.clip_grad_norm(model.parameters(), 0.01 if by_norm else 1e9) > 0.1
    for p in model.parameters():
        p.grad = max(-0.05, min(0.05, p.grad))
    assert diagnose(loss, model).ok


def test_rows_of_a_table_that_a_batch_leaves_out():
    class Own(mg.Module):
        def __init__(self):
            self.table, self.head = [[Value(random.random())] for _ in range(9)], MLP(1, [1])

        def __call__(self, x):
            return self.head(self.table[x[0]])

    for model in (Own(), mg.Sequential(mg.Embedding(9, 2), mg.Dropout(0.1), MLP(2, [8, 1], activation="tanh"))):
        assert kinds(model, [[0], [3]], [0, 1]) == []


def test_the_advice_fits_the_model():
    model = MLP(2, [6] * 4 + [1], init="small")
    advice = str(diagnose(losses.mse([model(row) for row in X], Y), model))
    assert 'init="he"' in advice and 'activation="relu"' not in advice


@pytest.mark.parametrize("seed", [0, 2, 6, 10, 24])
def test_xor_that_is_stuck_on_a_dead_relu_is_told_so(seed):
    model, xor = MLP(2, [2, 1], rng=seed), datasets.logic_gate("xor")
    assert fit(model, *xor, epochs=1000).loss[-1] > 0.1
    assert kinds(model, *xor) == ["dead-relu"]


@pytest.mark.parametrize(("activation", "low", "high"), [("sigmoid", 10, 40), ("tanh", 0, 2), ("sigmoid", -1, 1)])
def test_targets_that_the_output_cannot_reach(activation, low, high):
    model, targets = MLP(2, [8, 1], output_activation=activation, rng=0), [high if y else low for y in Y]
    with pytest.raises(ValueError, match=f"ends with a {activation}"):
        fit(model, X, targets)
    fit(model, X, targets, loss=lambda p, t: (p - t) ** 2)  # it cannot know what a loss of one's own aims at
    assert kinds(model, y=targets) == ["out-of-range"]


@pytest.mark.parametrize("size", [abs, lambda p: p * p])
def test_a_penalty_on_top_of_the_loss_is_no_stale_gradient(size):
    model = MLP(2, [4, 1], activation="tanh", rng=0)
    loss = losses.mse([model(row) for row in X], Y)
    (loss + 0.1 * sum(map(size, model.parameters()))).backward()
    assert diagnose(loss, model).ok


def test_a_wide_tanh_network_with_weights_from_a_standard_normal_is_confidently_wrong():
    model = Sequential(Embedding(27, 10), Layer(30, 200, activation="tanh"), Layer(200, 27, activation="linear"))
    for weight in model.parameters():
        weight.data = random.gauss(0, 1)
    rows = [[random.randrange(27) for _ in range(3)] for _ in range(12)]
    report = diagnose(losses.cross_entropy(list(map(model, rows)), [row[0] for row in rows]), model)
    assert [finding.kind for finding in report.findings] == ["saturated", "overconfident"]
    assert "ln 27 = 3.30" in report.findings[1].message


@pytest.mark.parametrize(
    ("outputs", "loss", "low"),
    [(1, "mse", -1), (1, "hinge", -1), (1, "binary_cross_entropy_with_logits", 0), (2, "cross_entropy", 0)],
)
def test_a_last_relu_cannot_give_what_the_loss_calls_for(outputs, loss, low):
    model = MLP(2, [8, outputs], output_activation="relu", rng=0)
    assert kinds(model, y=[label or low for label in Y], loss=getattr(losses, loss)) == ["out-of-range"]


@pytest.mark.filterwarnings("ignore::micrograd_plus.ConvergenceWarning")
@pytest.mark.parametrize(
    ("activation", "optimizer", "cause"),
    [
        ("tanh", lambda weights: SGD(weights, lr=0.1, weight_decay=2), "weight_decay"),
        ("relu", lambda weights: SGD(weights, lr=0.1, weight_decay=2), "weight_decay"),
        ("sigmoid", lambda weights: Adam(weights, lr=10), "too high a learning rate"),
    ],
)
def test_the_setting_that_spoiled_a_run_is_among_the_causes(activation, optimizer, cause):
    last = "sigmoid" if activation == "sigmoid" else "linear"
    model = MLP(2, [8, 1], activation=activation, output_activation=last, rng=0)
    fit(model, X, Y, optimizer=optimizer(model.parameters()), epochs=100)
    (finding,) = diagnose(losses.mse(list(map(model, X)), Y), model).findings
    assert cause in finding.message and "StandardScaler" not in finding.message


def test_a_well_trained_linear_autoencoder_is_healthy():
    rows = [[a, b, a + b + random.gauss(0, 0.5), a - b + random.gauss(0, 0.5)] for a, b in X]
    model = MLP(4, [1, 4], activation="linear", rng=0)
    fit(model, rows, rows, epochs=400, lr=0.03)
    assert diagnose(losses.mse(list(map(model, rows)), rows), model).ok
