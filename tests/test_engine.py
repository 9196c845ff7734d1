import gc
import math
import tracemalloc
import weakref
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from pytest import approx

from micrograd_plus import MLP, Neuron, Value, dot, fit, jit, logsumexp, losses, maximum, mean, minimum, softmax, total
from micrograd_plus import Value as V

from . import programs
from .helpers import data, grads, values

inf, nan = math.inf, math.nan


def test_a_second_pass_hands_on_only_its_own_gradient():
    x = V(2)
    y = x * 5 * x
    y.backward()
    y.backward()
    assert (x.grad, y.grad) == (40, 1)
    x.grad = 0
    y.backward()
    assert x.grad == 20 and type(x.grad) is float


def test_leaves_accumulate_across_graphs():
    x = V(2)
    (x * 3).backward()
    (x * 4).backward()
    assert x.grad == 7


def test_graphs_that_share_an_inner_node():
    x = V(2)
    h = x * x
    (h * 3).backward()
    (h * 4).backward()
    assert (h.grad, x.grad) == (7, 28)


def test_a_shared_node_waits_for_all_its_users():
    x = V(2)
    h = x * x
    (h * h + h).backward()
    assert x.grad == 36


@pytest.mark.parametrize("f", [lambda x: x * x, lambda x: x**2, lambda x: dot([x], [x]), lambda x: (2 * x.log()).exp()])
def test_backward_uses_the_numbers_of_the_forward_pass(f):
    x = V(2)
    y = f(x)
    x.data, y.data = 5, 7
    y.backward()
    assert x.grad == approx(4)


def test_a_long_sum_does_not_recurse():
    x = V(1)
    sum(x * k for k in range(2000)).backward()
    assert x.grad == 1_999_000


def test_a_million_nodes_are_built_differentiated_and_freed():
    y = x = V(1)
    first = weakref.ref(y := y + x)
    for _ in range(999_999):
        y = y + x
    y.backward()
    del y
    assert x.grad == 1_000_001 and first() is None


def test_powers():
    base, exponent = V(3), V(2)
    y = base**exponent
    y.backward()
    assert (y.data, base.grad, exponent.grad) == approx((9, 6, 9.887510598))
    exponent = V(2)
    (3**exponent).backward()
    assert exponent.grad == approx(9.887510598)


@pytest.mark.parametrize("two", [2, 2.0, np.int64(2), V(2)], ids=repr)
def test_a_negative_base_with_a_whole_exponent(two):
    base = V(-3)
    y = base**two
    y.backward()
    assert (y.data, base.grad) == (9, -6)
    assert not isinstance(two, Value) or math.isnan(two.grad)


@pytest.mark.parametrize(
    ("f", "number", "error", "words"),
    [
        (lambda x: x**0.5, -4, ValueError, r"\(-4.0\) \*\* 0.5"),
        (lambda x: x ** V(0.5), -4, ValueError, "whole exponent"),
        (lambda x: (-4) ** x, 0.5, ValueError, "whole exponent"),
        (V.log, 0, ValueError, r"log\(0.0\).*above 0"),
        (V.sqrt, -1, ValueError, r"sqrt\(-1.0\)"),
        (V.sin, inf, ValueError, r"sin\(inf\)"),
        (lambda x: V(1) / x, 0, ZeroDivisionError, "1.0 / 0.0"),
        (lambda x: 1 / x, 0, ZeroDivisionError, "1.0 / 0.0"),
        (lambda x: x**-1, 0, ZeroDivisionError, r"0.0 \*\* \(-1.0\)"),
        (V.exp, 1000, OverflowError, r"exp\(1000.0\)"),
        (lambda x: x**2, 1e200, OverflowError, "too large"),
    ],
)
def test_errors_name_the_op_the_number_and_its_label(f, number, error, words):
    with pytest.raises(error, match=f"{words}.*'depth'"):
        f(V(number, label="depth"))


@pytest.mark.parametrize(
    ("f", "number", "value", "gradient"),
    [
        (lambda x: x**0, 0, 1, 0),
        (lambda x: x**0.5, 0, 0, inf),
        (lambda x: x**1, 0, 0, 1),
        (lambda x: 0**x, 2, 0, 0),
        (V.sqrt, 0, 0, inf),
        (lambda x: x.relu().sqrt(), -1, 0, 0),
        (lambda x: x.sqrt() * 0, 0, 0, 0),
        (V.tanh, 400, 1, 0),
        (V.sigmoid, -1000, 0, 0),
        (V.sigmoid, 1000, 1, 0),
        (V.softplus, 1000, 1000, 1),
        (V.softplus, -1000, 0, 0),
        (V.relu, 0, 0, 0),
        (abs, 0, 0, 0),
        (lambda x: mean([x, x]), 1e308, 1e308, 1),
        (lambda x: logsumexp([x, -inf]), 1e300, 1e300, 1),
        (lambda x: softmax([x, -x])[0], 1000, 1, 0),
    ],
)
def test_edges(f, number, value, gradient):
    x = V(number)
    y = f(x)
    y.backward()
    assert (y.data, x.grad) == (value, gradient)


@pytest.mark.parametrize(
    "f",
    [V.relu, V.leaky_relu, V.softplus, V.sigmoid, abs, lambda x: maximum(1, x), lambda x: minimum(x, 1)],
)
def test_nan_stays_nan(f):
    assert math.isnan(f(V(nan)).data)


def test_ties_share_the_gradient():
    xs = values(3, 1, 3)
    maximum(*xs, 3).backward()
    assert grads(xs) == approx([1 / 3, 0, 1 / 3])


def test_each_op_is_one_node():
    a, b = V(5), V(2)
    assert ((a - b)._prev, (a - b)._op, (a / b)._op, (-a)._prev, a._op) == ((a, b), "-", "/", (a,), "")
    assert (a * a)._prev == (a, a)
    assert (a**2)._op == "**2"


@pytest.mark.parametrize(
    "number", [3, 3.0, np.float32(3), np.float64(3), np.int8(3), Fraction(3), Decimal(3)], ids=repr
)
def test_any_real_number_becomes_a_plain_float(number):
    results = [V(number), V(1) * number, number * V(1), V(6) - number, total([number])]
    assert data(results) == [3] * 5 and {type(each.data) for each in results} == {float}


@pytest.mark.parametrize(
    ("thing", "advice"),
    [("3", r"float\(\)"), (V(3), r"\.data"), (np.array([1.0, 2.0]), "one at a time"), (None, "None"), (1j, "real")],
)
def test_what_is_not_a_number_is_refused(thing, advice):
    with pytest.raises(TypeError, match=advice):
        V(thing)


def test_text_is_no_operand():
    with pytest.raises(TypeError):
        V(2) * "3"
    with pytest.raises(TypeError, match="text"):
        total([V(1), "3"])


def test_a_name_in_the_place_of_the_children_is_explained():
    with pytest.raises(TypeError, match="label="):
        V(2, "x")


@pytest.mark.parametrize("convert", [float, math.exp, math.tanh])
def test_no_silent_conversion(convert):
    with pytest.raises(TypeError, match=r"v\.data.*v\.exp\(\)"):
        convert(V(1))


def test_comparing_and_formatting():
    a, b = V(1), V(1)
    assert a <= b and a >= b and a < 2 and not a > 1
    assert a == 1 and a != b and len({a, b}) == 2
    assert f"{a:.3f} {a}" == "1.000 Value(data=1.0, grad=0.0)"


@pytest.mark.parametrize("f", [mean, logsumexp, softmax, maximum, minimum])
def test_an_empty_list_is_refused(f):
    with pytest.raises(ValueError, match="at least one"):
        f([])


def test_dot_needs_equal_lengths():
    with pytest.raises(ValueError, match="2 and 1"):
        dot([1, 2], [3])


@given(programs.programs, programs.points)
def test_random_graphs_agree_with_pytorch(torch, program, point):
    xs, tensors = values(*point), [torch.tensor(x, requires_grad=True) for x in point]
    ours, theirs = programs.run(program, xs), programs.run(program, tensors, programs.in_torch(torch))
    ours.backward()
    theirs.backward()
    assert [ours.data, *grads(xs)] == approx([theirs.item(), *[t.grad.item() for t in tensors]], rel=1e-9, abs=1e-9)


@given(programs.programs, programs.points)
def test_runs_repeat_to_the_last_bit(program, point):
    first, second = values(*point), values(*point)
    programs.run(program, first).backward()
    programs.run(program, second).backward()
    assert grads(first) == grads(second)


def test_a_binary_node_takes_about_250_bytes():
    a, b, nodes = V(2), V(3), [None] * 10_000
    tracemalloc.start()
    for i in range(len(nodes)):
        nodes[i] = a * b
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert size / len(nodes) <= 290


def test_training_leaves_no_cyclic_garbage():
    model = MLP(2, [4, 1])
    while gc.collect():  # what earlier tests left may take several rounds
        pass
    gc.disable()
    try:
        for _ in range(20):
            ((model([1, 2]) - 1) ** 2).backward()
        fit(model, [[1, 2], [3, 4]], [0, 1], epochs=3)
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_an_inner_node_sums_over_passes_like_a_leaf():
    leaf = V(1)
    w = leaf * 0.5
    for x, t in [(1, 2), (2, 4), (3, 0)]:
        ((w * x - t) ** 2).backward()
    assert (w.grad, leaf.grad) == (-6, -3)


@given(programs.programs, programs.points)
def test_inner_gradients_agree_with_pytorchs_retain_grad(torch, program, point):
    xs, tensors = [V(x) * 1 for x in point], [torch.tensor(x, requires_grad=True) * 1 for x in point]
    for tensor in tensors:
        tensor.retain_grad()
    for scale in (1, -3):
        (programs.run(program, xs) * scale).backward()
        (programs.run(program, tensors, programs.in_torch(torch)) * scale).backward(retain_graph=True)
    assert grads(xs) == approx([tensor.grad.item() for tensor in tensors], rel=1e-9, abs=1e-9)


def test_an_error_in_a_pass_loses_no_earlier_gradient():
    h = V(2) * 3
    (h * 5).backward()
    root = h * 7
    root.register_hook(lambda v: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        root.backward()
    assert h.grad == 5


@pytest.mark.parametrize("name", losses.__all__)
def test_a_loss_of_plain_numbers_has_no_backward_pass(name):
    function = getattr(losses, name)
    loss = function([0.25, 0.5], [1, 1])
    for root in (loss, 2 * loss + 1, jit(lambda p: function(p, [1, 1]) + 0)([0.25, 0.5])):
        with pytest.raises(ValueError, match=r"plain numbers only.*model\(row\)"):
            root.backward()


@pytest.mark.parametrize("f", [mean, total, maximum, logsumexp, lambda xs: dot(xs, xs), Neuron(2)])
def test_labels_are_never_taken_for_numbers(f):
    for table in (pd.DataFrame([[10.0, 1.0], [20.0, 2.0]]), {0: 10.0, 1: 20.0}):
        with pytest.raises(TypeError):
            f(table)
    assert f(pd.Series([10.0, 20.0])).data == f([10, 20]).data


@pytest.mark.parametrize("wrap", [lambda f: f, jit])
@pytest.mark.parametrize(
    ("f", "numbers", "value", "gradients"),
    [
        (logsumexp, [1, inf], inf, [0, 1]),
        (logsumexp, [-inf, -inf], -inf, [0.5, 0.5]),
        (lambda xs: softmax(xs)[1], [-inf, 0], 1, [0, 0]),
        (lambda xs: losses.cross_entropy(xs, [0, 1, 0]), [-inf, 0, 0], math.log(2), [0, -0.5, 0.5]),
        (lambda xs: losses.cross_entropy(xs, 1), [-inf, 0, 0], math.log(2), [0, -0.5, 0.5]),
    ],
)
def test_infinite_scores(wrap, f, numbers, value, gradients):
    xs = values(*numbers)
    out = wrap(f)(xs)
    out.backward()
    assert [out.data, *grads(xs)] == approx([value, *gradients])


def test_what_tools_ask_a_node():
    x = V(3)
    y = 2 / x
    x.data = 100.0
    assert (x.is_leaf, x.edges(), x.operands, x.numbers) == (True, [], (), ())
    assert (y.is_leaf, y.edges(), y.operands, y.numbers) == (False, [(x, approx(-2 / 9))], (None, x), (2, 3))
