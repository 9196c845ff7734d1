"""A loop around `fit` reuses what it has compiled."""

import gc
import weakref

import pytest
from pytest import approx

from micrograd_plus import MLP, SGD, Dropout, Embedding, Layer, Sequential, Value, datasets, fit
from micrograd_plus.training import choosing

from ..helpers import data


def test_it_compiles_once_the_loop_has_gone_on_and_then_follows_every_change():
    (X, y), model, twin = datasets.moons(12), MLP(2, [3, 1], rng=0), MLP(2, [3, 1], rng=0)
    compiled = []
    for call in range(60):
        for trained, jit in ((twin, False), (model, None)):
            trained.layers[0].neurons[0].activation = "relu" if call < 30 else "tanh"
            trained.layers[0].neurons[1].b.requires_grad = call % 2 == 0
            history = fit(trained, X, y, optimizer=SGD(trained.parameters(), lr=0.01), epochs=1, jit=jit)
        compiled.append(history.compiled)
    assert compiled == ([False] * 21 + [True] * 9) * 2
    assert data(model.parameters()) == approx(data(twin.parameters()), rel=1e-9)


@pytest.mark.parametrize("make", [lambda: MLP(1, [3, 1]), lambda: Embedding(2, 1), lambda: Sequential(Embedding(2, 1))])
def test_what_is_kept_does_not_keep_the_model_alive(make):
    model = make()
    assert fit(model, [[0], [1]], [0, 1], epochs=200).compiled
    model = weakref.ref(model)
    gc.collect()
    assert model() is None


def test_a_seeded_loop_drops_the_same_units_whether_or_not_it_is_compiled():
    def losses(jit):
        model = Sequential(Layer(2, 8, rng=0), Dropout(0.2), Layer(8, 1, activation="linear", rng=1))
        return [fit(model, *datasets.moons(40), epochs=5, seed=1, jit=jit).loss[-1] for _ in range(4)]

    assert losses(True) == approx(losses(False), rel=1e-9)


def test_a_model_that_grows_in_every_epoch_is_not_compiled_in_every_epoch(monkeypatch):
    model, compilations, compile_it = MLP(2, [3, 1], rng=0), [], choosing._compiled
    monkeypatch.setattr(choosing, "_compiled", lambda *details: compilations.append(1) or compile_it(*details))

    def renew_a_bias(epoch, history):
        model.layers[0].neurons[0].b = Value(0.0)

    fit(model, *datasets.moons(8), epochs=100, callback=renew_a_bias)
    assert len(compilations) == 2
