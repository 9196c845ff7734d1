import math
import random

import pytest

from micrograd_plus import MLP, Adam, Value, datasets, diagnose, fit, losses, mean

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
