"""The classic lessons, figure by figure. The figures are published ones, or from exact fractions or PyTorch."""

import itertools

import numpy as np
import pytest
from pytest import approx

from micrograd_plus import (
    MLP,
    SGD,
    Adam,
    Layer,
    MinMaxScaler,
    Neuron,
    Perceptron,
    StandardScaler,
    Value,
    datasets,
    dot,
    fit,
    losses,
)

from .helpers import data, grads

SKY = [(1, 1), (1, 0), (0, 1), (0, 0)]
START = [0.3131, 0.1245]


def sigmoid_neuron(weights, bias):
    layer = Layer(len(weights), 1, activation="sigmoid")
    layer.weights, layer.biases = [weights], [bias]
    return layer.neurons[0]


@pytest.mark.parametrize(
    ("weights", "outputs"), [((2, 0.5), [1, 1, 0, 0]), ((3, 3), [1, 1, 1, 0]), ((0.6, 0.8), [1, 0, 0, 0])]
)
def test_storm_weights(weights, outputs):
    assert Perceptron(2, weights=weights, threshold=1).predict(SKY) == outputs


def test_firing_is_strictly_above_the_threshold():
    assert Perceptron(2, weights=[1, 1], threshold=1).predict(SKY) == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("targets", "learned", "threshold", "epochs", "final"),
    [
        ([1, 0, 0, 0], False, 1, 29, [0.6031, 0.4145, 1]),
        ([1, 1, 0, 0], False, 1, 50, [1.0031, 0.3145, 1]),
        ([0, 1, 0, 0], False, 1, 82, [1.0031, -0.0055, 1]),
        ([1, 1, 1, 1], True, 0.8512, 52, [0.4831, 0.3545, -0.0088]),
    ],
)
def test_perceptron_learning(targets, learned, threshold, epochs, final):
    unit = Perceptron(2, weights=START, threshold=threshold, learn_threshold=learned)
    outcome = unit.train(SKY, targets)
    assert (outcome.converged, outcome.epochs) == (True, epochs)
    assert [*data(unit.w), unit.threshold] == approx(final, abs=1e-12)
    assert unit.b.data == -unit.threshold


def test_a_perceptron_that_cannot_learn_says_why():
    fixed = Perceptron(2, weights=START, threshold=1, learn_threshold=False).train(SKY, [1, 1, 1, 1])
    xor = Perceptron(2, weights=START, threshold=0.8512).train(SKY, [0, 1, 1, 0])
    assert not fixed.converged and "never fires" in fixed.reason
    assert not xor.converged and "no straight line" in xor.reason


@pytest.mark.parametrize(("learned", "learnable"), [(False, 7), (True, 14)])
def test_how_many_truth_tables_are_learnable(learned, learnable):
    tables = itertools.product([0, 1], repeat=4)
    outcomes = [Perceptron(2, weights=START, threshold=1, learn_threshold=learned).train(SKY, y) for y in tables]
    assert sum(outcome.converged for outcome in outcomes) == learnable


def test_one_neuron_cannot_solve_xor():
    neuron = Neuron(2, activation="sigmoid")
    history = fit(neuron, *datasets.logic_gate("xor"), optimizer=Adam(neuron.parameters(), lr=0.1), epochs=500)
    assert history.loss[-1] > 0.16


@pytest.mark.parametrize(("nin", "hidden", "bias"), [(2, 3, 0), (3, 3, 0), (3, 4, 0), (3, 4, 1)])
def test_a_hidden_layer_solves_xor(nin, hidden, bias):
    X, y = datasets.logic_gate("xor")
    X = [[*row, 1][:nin] for row in X]
    model = MLP(nin, [hidden, 1], activation="sigmoid", output_activation="sigmoid", rng=0)
    for layer in model.layers:
        layer.biases = [bias] * len(layer.neurons)
    fit(model, X, y, optimizer=SGD(model.parameters(), lr=5), epochs=2500)
    assert model.predict(X) == approx(y, abs=0.1)


def test_one_neuron_by_hand():
    neuron = sigmoid_neuron([0.01789, 0.00437, 0.00096], 0)
    out = neuron([5, 6, 6])
    out.backward()
    assert (out._prev[0].data, out.data) == approx((0.12143, 0.530320253), abs=1e-9)
    assert grads(neuron.parameters()) == approx([1.2454034114, 1.4944840937, 1.4944840937, 0.2490806823], abs=1e-10)


def test_a_layer_is_a_matrix():
    model = MLP(3, [4, 1], activation="linear")
    first = model.layers[0]
    first.biases = [1, 2, 3, 4]
    assert [np.shape(layer.weights) for layer in model.layers] == [(4, 3), (1, 4)] and len(model.parameters()) == 21
    X = np.arange(15.0).reshape(3, 5)
    assert approx(first.weights @ X + np.c_[first.biases]) == np.array(first.predict(X.T)).T


@pytest.mark.parametrize(
    ("weights", "bias", "result"), [((7, 3), 0, 44), ((10, 10), 0, 80), ((9, 10), 0, 75), ((8, 10), 5, 75)]
)
def test_guessing_weights(weights, bias, result):
    assert dot(weights, [5, 3]) + bias == result


def test_descent_finds_the_slope():
    w, pairs = Value(3), [(2, 8), (5, 20), (8, 32)]
    errors = [losses.mae(w * x, y) for x, y in pairs]
    assert data(errors) == [2, 5, 8] and sum(errors) == 15
    optimizer = SGD([w], lr=0.005)
    for _ in range(30):
        optimizer.zero_grad()
        losses.sse([w * x for x, _ in pairs], [y for _, y in pairs]).backward()
        optimizer.step()
    assert w.data == approx(4)


def test_descent_on_the_prediction_itself():
    prediction, path = Value(0.2506244358881565), {}
    assert losses.mse(prediction, 0.75).data == approx(0.2493759540320219, rel=1e-15)
    optimizer = SGD([prediction], lr=0.1)
    for step in range(1, 21):
        optimizer.zero_grad()
        losses.mse(prediction, 0.75).backward()
        optimizer.step()
        path[step] = prediction.data
    published = [0.35049954871052524, 0.4303996389684202, 0.696379957092952, 0.7442425917326029]
    assert [path[step] for step in (1, 2, 10, 20)] == approx(published, rel=1e-15)


def test_exam_scores():
    X, y = datasets.exam_scores()
    assert losses.sse([0.614, 0.769, 0.858, 0.917, 0.980], y).data == approx(0.00241, abs=5e-6)
    printed, best = sigmoid_neuron([1.106947, 0.747265], -0.231039), sigmoid_neuron([1.311177, -0.843381], 0.134626)
    assert printed.predict(X) == approx([0.6158, 0.7640, 0.8585, 0.9192, 0.9789], abs=5e-5)
    assert losses.sse(best.predict(X), y).data == approx(8.00993e-05, rel=1e-5)
    neuron = Neuron(2, activation="sigmoid")
    fit(neuron, X, y, optimizer=Adam(neuron.parameters(), lr=0.05), epochs=3000)
    assert losses.sse(neuron.predict(X), y).data < 1.2e-4


def test_car_prices_beat_a_straight_line():
    X, y = datasets.car_prices(200, seed=1)
    assert all(0 <= age <= 40 and 0 <= km <= 350_000 and fuel in (-1, 1) for age, km, fuel in X)
    inputs, prices = StandardScaler().fit(X[:150]), MinMaxScaler().fit(y[:150])
    model = MLP(3, [3, 1], activation="tanh")
    fit(model, inputs.transform(X[:150]), prices.transform(y[:150]), batch_size=15)
    ours = prices.inverse_transform(model.predict(inputs.transform(X[150:])))
    design = np.c_[X, np.ones(200)]
    line = design[150:] @ np.linalg.lstsq(design[:150], y[:150], rcond=None)[0]
    assert losses.mse(ours, y[150:]) < losses.mse(line, y[150:]) / 4
