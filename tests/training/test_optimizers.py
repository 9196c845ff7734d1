import math

import pytest
from pytest import approx

import micrograd_plus as mg
from micrograd_plus import SGD, Adam, AdamW, RMSprop, Value

from ..helpers import data, values

SETTINGS = [
    ("SGD", {"lr": 0.01}),
    ("SGD", {"lr": 0.01, "momentum": 0.9, "weight_decay": 0.1}),
    ("RMSprop", {}),
    ("RMSprop", {"lr": 0.003, "alpha": 0.9, "momentum": 0.5, "weight_decay": 0.1}),
    ("Adam", {}),
    ("Adam", {"lr": 0.1, "betas": (0.8, 0.9), "eps": 1e-3, "weight_decay": 0.1}),
    ("AdamW", {}),
    ("AdamW", {"lr": 0.1, "weight_decay": 0.3}),
]


def bowl(a, b, c):
    return (a - 1) ** 2 + 3 * (b * a).sin() + (c * b) ** 2


@pytest.mark.parametrize(("name", "options"), SETTINGS)
def test_fifty_steps_agree_with_pytorch(torch, name, options):
    start = [0.5, -1.5, 2.0]
    params, tensors = values(*start), [torch.tensor(x, requires_grad=True) for x in start]
    ours, theirs = getattr(mg, name)(params, **options), getattr(torch.optim, name)(tensors, **options)
    for step in range(50):
        if step == 25:
            ours.lr = theirs.param_groups[0]["lr"] = ours.lr / 2
        for optimizer, inputs in ((ours, params), (theirs, tensors)):
            optimizer.zero_grad()
            bowl(*inputs).backward()
            optimizer.step()
    assert data(params) == approx([t.item() for t in tensors], rel=1e-9)


@pytest.mark.parametrize("kind", [SGD, RMSprop, Adam, AdamW])
@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_a_non_finite_gradient_changes_nothing(kind, bad):
    params, untouched = values(1, 2), values(1, 2)
    optimizer = kind(params, lr=0.1)
    params[0].grad, params[1].grad = 1.0, bad
    with pytest.raises(FloatingPointError, match="gradient of parameter 1"):
        optimizer.step()
    assert data(params) == [1, 2]
    for each in (*params, *untouched):
        each.grad = 1.0
    optimizer.step()
    kind(untouched, lr=0.1).step()
    assert data(params) == data(untouched)


def test_a_step_that_would_overflow_is_refused():
    w = Value(1, label="w")
    w.grad = 1e308
    with pytest.raises(FloatingPointError, match="update of parameter 'w'"):
        SGD([w], lr=100).step()
    assert w.data == 1


def test_a_parameter_listed_twice_moves_once():
    w = Value(1)
    w.grad = 1.0
    SGD([w, w], lr=0.25).step()
    assert w.data == 0.75


@pytest.mark.parametrize(
    ("params", "lr", "words"),
    [(mg.MLP(1, [1]), 1, "parameters"), ([1.0], 1, "Value"), ([Value(1) * 2], 1, "leaf"), ([Value(1)], -1, "lr")],
)
def test_bad_arguments(params, lr, words):
    with pytest.raises((TypeError, ValueError), match=words):
        SGD(params, lr=lr)
