"""A loop around `fit` reuses what it has compiled."""

import gc
import weakref

import pytest
from pytest import approx

from micrograd_plus import MLP, SGD, Embedding, Sequential, datasets, fit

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
