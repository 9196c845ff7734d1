"""Compiled training skips the units that are off, and must still agree with the engine."""

import copy
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from micrograd_plus import MLP, SGD, Adam, DivergenceError, Layer, Module, Sequential, Value, datasets, dot, fit
from micrograd_plus.training import choosing

from ..helpers import data

X, Y = datasets.moons(12)
OPTIMIZERS = [lambda weights: SGD(weights, lr=0.02), lambda weights: Adam(weights, lr=0.001, eps=1e-3)]


def assert_trains_alike(model, optimizer, batch_size, is_fused):
    twin, runs = copy.deepcopy(model), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(choosing, "FEWEST_STEPS", 0 if is_fused else math.inf)
        patch.setattr("micrograd_plus.training.fit.refuse_if_stuck", lambda *details: None)  # dead ones count too
        for trained, jit in ((model, True), (twin, False)):
            options = {"optimizer": optimizer(trained.parameters()), "batch_size": batch_size, "shuffle": False}
            runs.append(fit(trained, X, Y, epochs=1, jit=jit, **options))
    assert runs[0].compiled and runs[0].loss == approx(runs[1].loss, rel=1e-9)
    assert data(model.parameters()) == approx(data(twin.parameters()), rel=1e-9, abs=1e-12)


ways = st.tuples(st.sampled_from(OPTIMIZERS), st.sampled_from([1, 5, 12]), st.booleans())
layers = st.tuples(st.sampled_from([1, 2, 3, 7, 25, 70]), st.sampled_from(["relu", "relu", "tanh", "linear"]))


@settings(max_examples=40)
@given(st.lists(layers, min_size=1, max_size=3), ways, st.integers(0, 99))
def test_any_stack_of_layers(hidden, way, seed):
    sizes = [2, *[size for size, _ in hidden]]
    stack = [Layer(nin, nout, activation=kind, init="xavier", rng=seed) for nin, (nout, kind) in zip(sizes, hidden)]
    assert_trains_alike(Sequential(*stack, Layer(sizes[-1], 1, activation="linear", init="xavier", rng=seed)), *way)


class Tangle(Module):
    """Each unit reads any earlier ones with any of a few weights, so weights are shared and layers are skipped."""

    def __init__(self, wiring):
        self.wiring, self.w = wiring, [Value(math.sin(3 * k + 1)) for k in range(9)]

    def __call__(self, x):
        units = list(x)
        for links, is_relu in self.wiring:
            z = dot([self.w[k] for k, _ in links], [units[-1 - i % len(units)] for _, i in links]) + 0.1
            units.append(z.relu() if is_relu else z.tanh())
        return dot(self.w[:3], units[-3:]) + self.w[8]


links = st.lists(st.tuples(st.integers(0, 8), st.integers(0, 5)), min_size=1, max_size=4)


@settings(max_examples=120)
@given(st.lists(st.tuples(links, st.sampled_from([True, True, False])), min_size=1, max_size=7), ways)
def test_any_wiring_with_shared_weights(wiring, way):
    assert_trains_alike(Tangle(wiring), *way)


@given(
    st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11), st.integers(0, 3), st.integers(0, 3)), max_size=4), ways
)
def test_built_in_layers_that_share_some_weights(ties, way):
    model = MLP(2, [4, 4, 4, 4, 1], init="xavier", rng=0)
    neurons = [neuron for layer in model.layers[1:4] for neuron in layer.neurons]
    for a, b, i, j in ties:
        neurons[a].w[i] = neurons[b].w[j]
    assert_trains_alike(model, *way)


def test_an_infinite_weight_behind_a_unit_that_is_off_still_gives_nan():
    model = MLP(2, [3, 1], rng=0)
    model.layers[0].neurons[0].b.data = -100.0
    weight = model.layers[1].neurons[0].w[0]
    weight.data, weight.requires_grad = math.inf, False
    assert all(map(math.isnan, model.predict(X * 20)))
    with pytest.raises(DivergenceError):
        fit(model, X, Y, jit=True)
