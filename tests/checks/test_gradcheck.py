import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from micrograd_plus import MLP, Value, gradcheck, maximum, primitive

from .. import programs
from ..helpers import grads

bad_cube = primitive("cube", lambda x: x**3, lambda out, x: (2 * x * x,))
good_cube = primitive("good", lambda x: x**3, lambda out, x: (3 * x * x,))


def square(update):
    def op(x):
        out = Value(x.data**2, (x,), "square")
        out._backward = lambda: setattr(x, "grad", update(x, out))
        return out

    return op


@given(programs.programs, programs.points)
def test_right_programs_pass(program, point):
    program = [step for step in program if step[0] != "detach"]
    assert gradcheck(lambda xs: programs.run(program, xs), point)


@pytest.mark.parametrize(
    ("f", "point"),
    [
        (Value.relu, [0]),
        (Value.relu, [1e-9]),
        (abs, [0]),
        (lambda x: x.relu() - (-x).relu(), [0]),
        (lambda x: good_cube(x.relu() - (-x).relu() + 1), [0]),
        (maximum, [1, 1]),
        (lambda x: x if x > 0 else x * x * 3, [0]),
        (Value.sqrt, [0]),
        (Value.log, [1e-200]),
        (Value.exp, [700]),
        (Value.sin, [1e9]),
        (Value.tanh, [15]),
        (lambda x: (x * 1e8).sin(), [0]),
        (lambda x: x**3, [0]),
        (lambda x: (x + 1e12) - 1e12, [0.3]),
        (lambda x, y: x * x + y * y, [1e9, 1e-9]),
        (lambda x: 1 / x, [1e-8]),
    ],
)
def test_no_false_alarm_at_a_kink_or_a_bad_scale(f, point):
    assert gradcheck(f, *point).ok


def test_the_first_wrong_op_is_named_with_both_numbers():
    later = primitive("later", math.sin, lambda out, x: (1.0,))
    (finding,) = gradcheck(lambda x, y: later(bad_cube(x * y).log()), 4, 0.5).findings
    assert finding.kind == "wrong-slope"
    assert "'cube' is wrong: at 2 its slope comes out as 8, but finite differences give 12." in finding.message


@given(st.floats(-30, 30), st.sampled_from([1.01, 0, -1, math.nan]))
def test_a_wrong_slope_is_caught_at_any_scale(exponent, factor):
    wrong = primitive("wrong", lambda x: x**3, lambda out, x: (factor * 3 * x * x,))
    assert "'wrong'" in gradcheck(wrong, 10**exponent).findings[0].message


@pytest.mark.parametrize(
    ("update", "kind"),
    [
        (lambda x, out: x.grad + x.data * out.grad, "wrong-slope"),
        (lambda x, out: 2 * x.data * out.grad, "overwrites"),
        (lambda x, out: x.grad + 2 * x.data, "ignores-incoming"),
    ],
)
def test_mistakes_in_a_closure(update, kind):
    (finding,) = gradcheck(lambda x: square(update)(x) * x, 3).findings
    assert finding.kind == kind and "'square'" in finding.message


def test_a_cut_graph():
    for f in (lambda x: x * Value(x.data), lambda x: x * x.data):
        assert gradcheck(f, 3).findings[0].kind == "cut-graph"


def test_no_grad_is_touched():
    model, x = MLP(2, [3, 1], activation="tanh"), Value(1)
    assert gradcheck(model, [x, 2]) and not any(grads([x, *model.parameters()]))


@pytest.mark.parametrize(
    ("value", "slope", "points"),
    [
        (lambda x: (math.exp(2 * x) - 1) / (math.exp(2 * x) + 1), lambda out, x: 1 - out * out, [0, 1e-4]),
        (lambda x: math.exp(x) - 1, lambda out, x: out + 1, [0, 1e-9]),
        (lambda x: 1 - math.cos(x), lambda out, x: math.sin(x), [1e-3, 0]),
        (lambda x: math.log(1 + math.exp(x)), lambda out, x: 1 / (1 + math.exp(-x)), [-13, -20, -30]),
    ],
)
def test_rounding_inside_a_users_op_is_no_alarm(value, slope, points):
    assert all(gradcheck(primitive("op", value, slope), x) for x in points)


def test_parameters_that_the_function_reaches_through_its_model():
    model = MLP(2, [3, 1], activation=bad_cube)
    before = [p.data for p in model.parameters()]
    assert "'cube'" in gradcheck(lambda ps: model([1, 2]), model.parameters()).findings[0].message
    assert [p.data for p in model.parameters()] == before


def test_what_could_not_be_checked_is_not_counted():
    assert "1 of 2" in gradcheck(lambda x, y: x.sqrt() + y, 0, 1).summary


def test_a_random_function_is_called_so():
    assert gradcheck(lambda x: bad_cube(x) + random.gauss(0, 0.1), 2).findings[0].kind == "random"
