"""Code written for micrograd runs here after a change of import."""

import math
import random

import micrograd.engine
import micrograd.nn
import pytest
from pytest import approx

import micrograd_plus.engine
import micrograd_plus.nn
from micrograd_plus import Value, datasets

from .helpers import data


def cube(x):
    out = Value(x.data**3, (x,), "cube")

    def _backward():
        x.grad += 3 * x.data**2 * out.grad

    out._backward = _backward
    return out


def train(nn):
    random.seed(1337)
    model, (X, y), seen = nn.MLP(2, [16, 16, 1]), datasets.moons(20), []
    for step in range(8):
        margins = [(1 + -(2 * label - 1) * model(row)).relu() for row, label in zip(X, y)]
        loss = sum(margins) * (1.0 / len(margins)) + 1e-4 * sum(p * p for p in model.parameters())
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= (0.5 - 0.05 * step) * p.grad
        seen.append(loss.data)
    return seen


def test_a_training_loop_prints_the_same_losses():
    assert train(micrograd_plus.nn) == approx(train(micrograd.nn), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("make", [lambda nn: nn.MLP(3, [4, 2]), lambda nn: nn.Layer(2, 3, nonlin=False)])
def test_the_same_seed_gives_the_same_model(make):
    random.seed(5)
    theirs = make(micrograd.nn)
    random.seed(5)
    ours = make(micrograd_plus.nn)
    assert data(ours.parameters()) == data(theirs.parameters()) and repr(ours) == repr(theirs)


def test_a_closure_op_mixes_with_built_in_ones():
    x = Value(2)
    h = cube(x * 1)
    (h * h + cube(x)).backward()
    assert (h._op, x.grad) == ("cube", 6 * 2**5 + 12)


def test_backward_by_hand_one_node_at_a_time():
    x, w = Value(2), Value(-3)
    product = x * w
    out = product.tanh()
    out.grad = 1.0
    out._backward()
    assert (product.grad, x.grad) == (approx(1 - math.tanh(-6) ** 2), 0)
    product._backward()
    x._backward()
    assert x.grad == -3 * product.grad


def test_a_closure_may_wrap_the_built_in_rule():
    x, calls = Value(2), []
    y = x * x
    inner = y._backward
    y._backward = lambda: (calls.append(y.grad), inner())
    (3 * y).backward()
    assert (calls, x.grad, y._op) == ([3], 12, "*")


def test_extra_attributes_and_monkeypatching(monkeypatch):
    monkeypatch.setattr(Value, "cube", cube, raising=False)
    x = Value(2)
    x.m, x.label = 0, "x"
    x.cube().backward()
    assert (x.m, x.label, x.grad) == (0, "x", 12)


def test_a_subclass():
    class Named(Value):
        def __init__(self, data, name):
            super().__init__(data)
            self.name = name

    a, b = Named(2, "a"), Named(5, "b")
    (a * b + (1 - a)).backward()
    assert (a.grad, b.grad) == (4, 2)


def test_an_int_assigned_to_data_still_gives_floats():
    x = Value(0)
    x.data = 3
    results = [x * x, x + x, x.relu(), -x, x**2]
    assert data(results) == [9, 6, 3, -3, 9] and {type(each.data) for each in results} == {float}


def test_attributes_called_op_and_inputs_are_the_users_to_take():
    x = Value(2)
    y = x * x
    y.op, y.inputs = "mine", [1, 2]
    y.backward()
    assert (y.op, y.inputs, y._op, x.grad) == ("mine", [1, 2], "*", 4)


def test_a_closure_too_gets_the_numbers_of_the_forward_pass():
    x = Value(2)
    y = cube(x)
    x.data = 5.0
    y.backward()
    assert (x.grad, x.data, micrograd_plus.explain(y, x).total) == (12, 5, 12)


@pytest.mark.parametrize(
    "make",
    [
        lambda y, inputs, slopes: Value(y, inputs, slopes),
        lambda y, inputs, slopes: Value(y, list(inputs), list(slopes)),
        lambda y, inputs, slopes: Value(y, children=inputs, local_grads=slopes),
    ],
)
def test_an_op_written_microgpts_way(make):
    x, w = Value(2), Value(5)
    log = make(math.log(x.data), (x,), (1 / x.data,))
    out = make(log.data * w.data, (log, w), (w.data, log.data))
    (out * 2).backward()
    assert (x.grad, w.grad) == (5, 2 * math.log(2)) and (log._children, log._local_grads) == ((x,), (0.5,))
    with pytest.raises(NotImplementedError, match="first derivatives only"):
        micrograd_plus.grad(micrograd_plus.grad(lambda v: make(v.data**2, (v,), (2 * v.data,))))(1.0)


@pytest.mark.parametrize(
    ("third", "error"),
    [(0.5, TypeError), (None, TypeError), (abs, TypeError), (("1",), TypeError), ((1, 2), ValueError)],
)
def test_any_other_third_argument_is_refused(third, error):
    with pytest.raises(error, match="slope"):
        Value(1.0, (Value(2),), third)


@pytest.mark.parametrize(
    "names", [("_children", "_local_grads"), ("_local_grads", "_children"), ("_local_grads", "_prev")]
)
@pytest.mark.parametrize("start", [lambda x: Value(6.0), lambda x: Value(6.0, (x,), (9.0,)), lambda x: x * 3])
def test_microgpts_attributes_can_be_assigned_in_any_order(start, names):
    x, w = Value(2), Value(3)
    out = start(x)
    root = out * 10
    for name in names:
        setattr(out, name, (3.0, 2) if name == "_local_grads" else (x, w))
    root.backward()
    assert (x.grad, w.grad, out._children, out._local_grads) == (30, 20, (x, w), (3, 2))


def test_assigning_only_the_slopes_or_only_the_children():
    x, other = Value(2), Value(5)
    square, product, cut = Value(4.0, (x,), "square"), other * 7, x * 100
    square._local_grads, product._children, cut._children = (4.0,), (x,), ()
    (square + product + cut).backward()
    assert (x.grad, other.grad, square.op, product.op, cut.is_leaf) == (11, 0, "square", "*", True)


def test_a_subclass_with_microgpts_own_constructor():
    class Theirs(Value):
        def __init__(self, data, children=(), local_grads=()):
            self.data, self.grad = data, 0
            self._children = children
            self._local_grads = local_grads

    x = Theirs(2.0)
    (Theirs(4.0, (x,), (4.0,)) * 3).backward()
    assert x.is_leaf and x.grad == 12


@pytest.mark.parametrize(("slopes", "error"), [((1.0, 2.0), ValueError), ((), ValueError), (4.0, TypeError)])
def test_assigned_slopes_that_do_not_fit_are_refused(slopes, error):
    out = Value(4.0, (Value(2),))
    with pytest.raises(error, match="one slope per input"):
        out._local_grads = slopes
        out.backward()
