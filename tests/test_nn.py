import math
import random
import statistics

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from micrograd_plus import MLP, Layer, Maxout, Neuron, Perceptron, Value

from .helpers import data, grads


@pytest.mark.parametrize("model", [Neuron(2), Layer(2, 2), MLP(2, [2, 1]), Maxout(2, 2), Perceptron(2)], ids=type)
@pytest.mark.parametrize("row", [[1], [1, 2, 3]])
def test_a_row_of_the_wrong_length_is_refused(model, row):
    with pytest.raises(ValueError, match=f"2 inputs, not {len(row)}"):
        model(row)


def test_a_narrow_hidden_layer_and_sizes_in_a_tuple():
    assert len(MLP(2, [1, 2])([1, 2])) == 2
    assert isinstance(MLP(2, (3, 1))([1, 2]), Value)


@pytest.mark.parametrize(
    "row", [(1, 2), np.array([1, 2]), pd.Series([1, 2], index=[9, 0]), [Value(1), 2], range(1, 3)], ids=type
)
def test_any_kind_of_row(row):
    model = MLP(2, [3, 1], activation="tanh")
    assert model(row).data == model([1.0, 2.0]).data


@pytest.mark.parametrize(
    ("activation", "expected"),
    [
        ("relu", 0),
        ("leaky_relu", -0.02),
        ("tanh", math.tanh(-2)),
        ("sigmoid", 1 / (1 + math.exp(2))),
        ("softplus", math.log(1 + math.exp(-2))),
        ("linear", -2),
        (lambda z: z * z, 4),
    ],
)
def test_activations(activation, expected):
    layer = Layer(1, 1, activation=activation)
    layer.weights, layer.biases = [[3]], [1]
    assert layer.predict([-1]) == approx([expected])


@pytest.mark.parametrize(
    ("init", "deviation"), [("uniform", 3**-0.5), ("xavier", (2 / 150) ** 0.5), ("he", 0.02**0.5), ("small", 0.01)]
)
def test_inits(init, deviation):
    weights = [w for row in Layer(100, 50, init=init).weights for w in row]
    assert statistics.pstdev(weights) == approx(deviation, rel=0.05)


def test_a_seed_leaves_the_global_generator_alone():
    state = random.getstate()
    assert MLP(2, [2], rng=3).layers[0].weights == MLP(2, [2], rng=random.Random(3)).layers[0].weights
    assert random.getstate() == state


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: Neuron(2, activation="tanhh"), ValueError, "relu, leaky_relu, tanh"),
        (lambda: MLP(2, [1], activation="softmax"), ValueError, "known ones"),
        (lambda: Neuron(2, init="ones"), ValueError, "uniform, xavier"),
        (lambda: Neuron(2, "tanh"), TypeError, "activation='tanh'"),
        (lambda: MLP(2, [1], activation="sigmoid"), ValueError, "output_activation"),
        (lambda: MLP(2, 3), TypeError, "list of layer sizes"),
        (lambda: MLP(2, []), ValueError, "at least one layer"),
        (lambda: MLP(2, [0, 1]), ValueError, "at least 1"),
        (lambda: Neuron(2.5), TypeError, "whole number"),
        (lambda: Neuron(2)([1, "2"]), TypeError, "text"),
        (lambda: MLP(2, [1]).predict([1, 2]), ValueError, r"\[row\]"),
    ],
)
def test_bad_arguments(make, error, words):
    with pytest.raises(error, match=words):
        make()


@pytest.mark.parametrize("matrix", [[[1, 2]], [[1, 2], [3]], [[1, 2], [3, None]], [[1, 2, 3], [4, 5, 6]]])
def test_a_bad_matrix_changes_no_weight(matrix):
    layer = Layer(2, 2)
    before = layer.weights
    with pytest.raises(ValueError, match="weights"):
        layer.weights = matrix
    assert layer.weights == before


def test_a_weight_may_be_a_result():
    neuron, source = Neuron(1, nonlin=False), Value(3)
    neuron.w[0] = source * source
    neuron([5]).backward()
    assert source.grad == 30


def test_maxout_trains_the_winning_piece_only():
    unit = Maxout(1, 1)
    unit.pieces[0].weights, unit.pieces[1].weights = [[1]], [[-1]]
    unit([-3]).backward()
    assert grads(unit.parameters()) == [0, 0, -3, 1]


def test_predict_gives_plain_floats():
    model, rows = MLP(2, [3, 2], activation="tanh"), [[1, 2], [3, 4]]
    assert model.predict(rows) == [data(model(row)) for row in rows]
    assert model.predict([]) == []


@pytest.mark.parametrize(
    ("X", "y", "words"), [([[0], [1]], [-1, 1], r"y\[0\]"), ([[0], [1]], [1], "2 numbers"), ([], [], "no rows")]
)
def test_a_perceptron_checks_its_data(X, y, words):
    with pytest.raises(ValueError, match=words):
        Perceptron(1).train(X, y)


@pytest.mark.parametrize("rows", [[[5, 6], [7, 8]], pd.DataFrame([[5.0, 6.0]]), np.ones((2, 2))], ids=type)
def test_a_table_is_not_a_row(rows):
    with pytest.raises(TypeError, match="one row"):
        MLP(2, [1])(rows)


def test_writing_to_one_weight_takes_effect():
    layer = Layer(2, 2, nonlin=False)
    layer.weights = [[0, 0], [0, 0]]
    before = layer.weights
    layer.weights[0][0], layer.weights[1], layer.biases[-1] = 5, [1, 2], 3
    assert layer.predict([[1, 1]]) == [[5, 6]] and before == [[0, 0], [0, 0]]
    for write in (lambda: layer.weights[0].append(1), lambda: layer.weights.__setitem__(0, [7, None])):
        with pytest.raises((TypeError, ValueError)):
            write()
    assert layer.weights == [[5, 0], [1, 2]]


def test_a_circle_with_a_fixed_threshold_may_be_down_to_the_rate():
    def train(lr):
        unit = Perceptron(2, weights=[0, 0], threshold=0.5, learn_threshold=False)
        return unit.train([[0, 1], [1, 0], [1, 1]], [0, 0, 1], lr=lr)

    assert train(0.1).converged and "lr is too large" in train(1).reason


def test_zeros_normal_and_an_init_of_ones_own():
    assert MLP(2, [2, 1], init="zeros").layers[0].weights == [[0, 0], [0, 0]]
    dice = random.Random(4)
    assert Layer(3, 1, init="normal", rng=4).weights == [[dice.gauss(0, 1) for _ in range(3)]]
    model = MLP(2, [3, 1], init=lambda rng, nin, nout: 10 * nin + nout)
    assert [layer.weights for layer in model.layers] == [[[23, 23]] * 3, [[31, 31, 31]]]


@pytest.mark.parametrize("weight", [None, [1.0, 2.0], float("nan")])
def test_an_init_must_give_one_finite_number(weight):
    with pytest.raises((TypeError, ValueError), match="What init gives"):
        Neuron(2, init=lambda rng, nin, nout: weight)
