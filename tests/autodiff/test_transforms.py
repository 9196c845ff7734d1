import collections
import math
import types

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from micrograd_plus import (
    MLP,
    Adam,
    NotCompiledWarning,
    StandardScaler,
    Value,
    dot,
    grad,
    gradcheck,
    gradients,
    hessian,
    jacobian,
    jit,
    jvp,
    losses,
    mean,
    primitive,
    to_floats,
    value_and_grad,
)
from micrograd_plus.graph import ancestors

from .. import programs
from ..catalogue import CATALOGUE, IDS, derivative, free
from ..helpers import data, grads, values
from ..test_micrograd_habits import cube as closure_cube


def numbers(nest):
    nest = nest.tolist() if isinstance(nest, np.ndarray) else nest
    return nest.data if isinstance(nest, Value) else type(nest)(map(numbers, nest))


@pytest.mark.parametrize("entry", CATALOGUE, ids=IDS)
@given(data=st.data())
def test_second_derivatives_of_every_op_match_mpmath(entry, data):
    ours, exact, point = free(entry, data.draw(entry.inputs))
    i, j = (data.draw(st.integers(0, len(point) - 1)) for _ in range(2))
    assert grad(grad(ours, i), j)(*values(*point)).data == approx(derivative(exact, point, i, j), rel=1e-8, abs=1e-10)


@given(programs.programs, programs.points, programs.points)
def test_backward_grad_and_jvp_agree(program, point, tangent):
    def f(xs):
        return programs.run(program, xs)

    xs = values(*point)
    f(xs).backward()
    assert data(grad(f)(point)) == approx(grads(xs), abs=1e-9)
    assert jvp(f, (point,), (tangent,))[1].data == approx(np.dot(grads(xs), tangent), abs=1e-9)


@given(programs.programs, programs.points)
def test_hessians_agree_with_pytorch(torch, program, point):
    steps = programs.in_torch(torch)
    theirs = torch.autograd.functional.hessian(lambda xs: programs.run(program, xs, steps), torch.tensor(point))
    ours = hessian(lambda xs: programs.run(program, xs))(point)
    assert np.array(numbers(ours)) == approx(theirs.numpy(), abs=1e-8)


def test_the_sixth_derivative_of_tanh():
    f = Value.tanh
    for _ in range(6):
        f = grad(f)
    assert f(0.3).data == approx(float(mp.diff(mp.tanh, 0.3, 6)), rel=1e-11)
    assert len(ancestors([f(0.3)])) < 500


def test_nested_derivatives_keep_their_variables_apart():
    assert grad(lambda x: x * grad(lambda y: x + y)(x))(3).data == 1
    x = Value(3)
    assert grad(lambda y: x * y)(x * 1).data == 3
    assert numbers(grad(lambda a, b: a * b * b, (0, 1))(x, x)) == (9, 18)


def test_a_value_that_holds_zero_is_not_a_known_zero():
    assert grad(grad(lambda x: x * x * x + x * x))(0).data == 2
    assert grad(grad(lambda x: x**2))(0).data == 2


def test_shapes_follow_jax():
    def f(v, k):
        return [v[0] * k, v[0] * v[1]]

    assert numbers(jacobian(f, (0, 1))([2, 3], 5)) == ([[5, 0], [3, 2]], [2, 0])
    assert numbers(hessian(lambda x, y: x * x * y, (0, 1))(2, 3)) == ((6, 4), (4, 0))
    assert numbers(value_and_grad(lambda v, k=1: v[0] * k)(np.array([2, 3]), k=4)) == (8, [4, 0])
    assert numbers(jvp(f, ([2, 3], 5), ([1, 0], 1))) == ([10, 6], [7, 3])
    assert grad(lambda x: 7)(1).data == 0


def test_no_grad_is_touched():
    w, x = values(2, 3)
    hessian(lambda v: v[0] ** 3 * w)([x])
    grad(lambda v: closure_cube(v) * w)(x)
    assert grads([w, x]) == [0, 0]


def test_training_through_a_derivative_solves_a_differential_equation():
    model = MLP(1, [6, 1], activation="tanh")
    optimizer, slope = Adam(model.parameters(), lr=0.02), grad(model)
    loss = jit(lambda: (model(0.0) - 1) ** 2 + mean([(slope(k / 5) + model(k / 5)) ** 2 for k in range(6)]))
    for _ in range(500):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
    assert model(1).data == approx(math.exp(-1), abs=0.01)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: grad(Value(1)), "takes a function"),
        (lambda: grad(lambda x: [x, x])(1), "jacobian"),
        (lambda: grad(lambda x: x, 1)(1), "argnums"),
        (lambda: grad(lambda x: x)("1"), "text"),
        (lambda: grad(lambda x: None)(1), "result"),
        (lambda: jvp(abs, 1, 1), "tuples"),
        (lambda: jvp(sum, ([1, 2],), ([1],)), "sizes"),
        (lambda: primitive("two", max, lambda out, x, y: (1,))(Value(1), 2).backward(), "one slope per input"),
    ],
)
def test_bad_arguments(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call()


@pytest.mark.parametrize("rule", [lambda out, x: (x.cos(),), lambda out, x: (x + math.pi / 2).sin()])
def test_a_primitive_gets_everything_from_one_rule(rule):
    wave, x = primitive("wave", math.sin, rule), Value(0.5)
    compiled = jit(lambda x: 2 * wave(x))
    compiled(Value(3))
    (wave(x) + compiled(x)).backward()
    assert x.grad == approx(3 * math.cos(0.5)) and compiled.source
    assert grad(grad(grad(wave)))(0.5).data == approx(-math.cos(0.5))


def test_a_primitive_whose_rule_branches_compiles_rightly():
    huber = primitive("huber", lambda x: min(x * x / 2, 1), lambda out, x: (x if x * x < 2 else 0,))
    compiled, x = jit(huber), Value(5)
    compiled(Value(0.5))
    (compiled(x) + x).backward()
    assert x.grad == 1 and compiled.source


@pytest.mark.parametrize(
    ("op", "advice"),
    [
        (closure_cube, "primitive"),
        (primitive("cube", lambda x: x**3, lambda out, x: (3 * math.pow(x, 2),)), "math.cos"),
    ],
)
def test_an_op_with_first_derivatives_only_says_so(op, advice):
    assert grad(op)(2).data == 12
    with pytest.raises(NotImplementedError, match=f"'cube'.*first derivatives only.*{advice}"):
        grad(grad(op))(2)
    with pytest.raises(NotImplementedError):
        grad(op)(Value(2)).backward()


def test_an_array_stays_an_array_and_containers_may_nest():
    assert numbers(value_and_grad(lambda v: ((2 * v) ** 2).sum())(np.array([1.0, 2.0]))) == (20, [8, 16])
    found = grad(lambda p: p["w"][0][1] * p["b"])({"w": [[1, 2]], "b": 3})
    assert (numbers(found["w"]), found["b"].data) == ([[0, 3]], 2)


@pytest.mark.parametrize("transform", [grad, value_and_grad, jacobian, hessian, lambda f: lambda x: jvp(f, [x], [x])])
@pytest.mark.parametrize("own_share", [lambda ps: 0, lambda ps: dot(ps, ps)])
def test_parameters_that_are_reached_through_a_model(transform, own_share):
    model = MLP(1, [1])
    earlier = model([2.0])
    for f in (lambda ps: (model([2.0]) - 1) ** 2 + own_share(ps), lambda ps: earlier**2 + own_share(ps)):
        with pytest.raises(ValueError, match=r"gradients\(loss, model.parameters"):
            transform(f)(model.parameters())


def test_gradients_by_parameters_can_be_differentiated_again():
    model = MLP(1, [1])
    model.layers[0].weights = [[3]]
    w, b = model.parameters()
    h = model([2])
    by_h, by_w, by_b, by_stranger = gradients((h - 1) ** 2, iter([h, w, b, Value(1)]))
    assert data([by_h, by_w, by_b, by_stranger]) == [10, 20, 10, 0]
    assert numbers(gradients(by_w, (w, b))) == (8, 4) and grads([h, w, b]) == [0, 0, 0]
    with pytest.raises(TypeError, match="must be Values"):
        gradients(h, [1.0])


def test_gradients_of_a_loss_of_plain_numbers_is_the_error_of_backward():
    model = MLP(1, [1])
    loss = losses.mse(model.predict([[1], [2]]), [0, 1]) * 2
    for differentiate in (loss.backward, lambda: gradients(loss, model.parameters())):
        with pytest.raises(ValueError, match=r"plain numbers only.*call model\(row\)"):
            differentiate()
    assert data(gradients(Value(2) * 3, model.parameters())) == [0, 0]


class Reader:
    def cosine(self, x):
        return math.cos(x.data)


@pytest.mark.parametrize(
    "rule",
    [
        lambda out, x: (math.cos(x.data),),
        lambda out, x: Reader().cosine(x * 1),
        lambda out, x: math.cos(to_floats(x)) + 0 * x.data,
    ],
)
@pytest.mark.parametrize("kind", [Value, type("Named", (Value,), {})])
def test_a_rule_that_reads_data_has_first_derivatives_only(rule, kind):
    sine, x = primitive("s", math.sin, rule), kind(1.0)
    slope = gradients(sine(x), x)
    assert slope.data == approx(math.cos(1))
    with pytest.raises(NotImplementedError, match="first derivatives only"):
        gradients(slope, x)
    with pytest.warns(NotCompiledWarning):
        assert jit(grad(sine))(1.0).data == approx(math.cos(1))


def test_a_rule_that_only_mentions_data_has_all_its_derivatives():
    settings = types.SimpleNamespace(data=3)
    cube = primitive("cube", lambda x: x**3, lambda out, x: settings.data * x * x if x != 0 else 0 * x)
    assert grad(grad(cube))(2).data == 12


def test_jit_of_the_derivative_of_a_rule_for_floats():
    slope = jit(grad(primitive("s", math.sin, lambda out, x: math.cos(x))))
    with pytest.warns(NotCompiledWarning, match="first derivatives only"):
        assert slope(Value(1.0)).data == approx(math.cos(1))


def test_tangents_are_matched_by_key():
    def f(p):
        return 10 * p["a"] + p["b"]

    assert jvp(f, ({"a": 1, "b": 1},), ({"b": 0, "a": 1},))[1].data == 10
    assert jvp(f, (pd.Series({"a": 1, "b": 1}),), (pd.Series({"b": 0, "a": 1}),))[1].data == 10
    with pytest.raises(ValueError, match=r"keys.*\['b'\]"):
        jvp(f, ({"a": 1, "b": 1},), ({"a": 1, "c": 1},))


def test_each_kind_of_container_goes_in_and_comes_out(torch):
    def f(v):
        return mean(2 * v)

    for point, kind in [(np.ones(2), np.ndarray), (pd.Series([1.0, 2.0]), pd.Series), (torch.ones(2), np.ndarray)]:
        found = 2 * grad(f)(point)
        assert type(found) is kind and data(found) == [2, 2] and gradcheck(f, point)
    point = collections.namedtuple("Point", "w b")(2, 3)
    assert grad(lambda p: p.w * p.b)(point).w.data == 3 and gradcheck(lambda p: p.w * p.b, point)
    assert grad(lambda t: t["x"]["r"] ** 2)(pd.DataFrame({"x": [3.0]}, index=["r"]))["x"]["r"].data == 6
    assert jacobian(lambda m: m @ m[0])(np.ones((2, 2))).shape == (2, 2, 2)


def test_a_dict_of_results_comes_before_the_arguments():
    found = jacobian(lambda x, y: {"sum": x + y, "product": x * y}, (0, 1))(2, 3)
    assert {key: numbers(each) for key, each in found.items()} == {"sum": (1, 1), "product": (3, 2)}


def test_a_scaler_passes_the_gradient_on():
    scaler = StandardScaler().fit([1, 4])  # a spread of 1.5
    assert grad(lambda x: scaler.transform([[x]])[0][0])(2.0).data == approx(1 / 1.5)
    assert grad(lambda x: scaler.inverse_transform([x])[0])(2.0).data == approx(1.5)


def test_gradients_refuses_a_graph_whose_numbers_have_moved():
    w = Value(3.0)
    loss = w * w.tanh()
    w.data = 1.0
    with pytest.raises(ValueError, match="changed from 3 to 1 since the forward pass"):
        gradients(loss, w)


def test_a_rule_that_asks_whether_two_numbers_are_equal():
    larger = primitive("larger", max, lambda out, a, b: (1.0, 0.0) if out == a else (0.0, 1.0))
    assert data(grad(larger, (0, 1))(3.0, 1.0)) == [1, 0]
    assert data(grad(larger, (0, 1))(1.0, 3.0)) == [0, 1]
    slope = jit(lambda a: grad(larger)(a, 2.0) * a)
    with pytest.warns(NotCompiledWarning):
        assert data([slope(Value(1.0)), slope(Value(3.0))]) == [0, 3]
