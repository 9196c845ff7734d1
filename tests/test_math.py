"""`micrograd_plus.math`. Its ops are in the catalogue too, which covers their compiled code and their scripts."""

import copy
import math as standard
import pickle

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import micrograd_plus
from micrograd_plus import MLP, Value, datasets, fit, grad, gradients, jit, math, steps, to_source
from micrograd_plus._core.errors import MATH_FUNCTIONS

from .catalogue import derivative, inside_one, nonzero, number, positive
from .helpers import data, grads, run_python, values

pytestmark = pytest.mark.filterwarnings("error::micrograd_plus.NotCompiledWarning")

INF, BELOW_ONE = standard.inf, 1 - 2**-53
SMOOTH = [
    *[(name, number) for name in "exp sin cos atan sinh cosh tanh erf".split()],
    *[(name, inside_one) for name in "tan asin acos log1p".split()],
    ("log", positive),
    ("sqrt", positive),
    ("log", positive, st.floats(1.5, 9)),
    ("atan2", nonzero, number),
    ("hypot", nonzero, number),
    ("hypot", number, nonzero, number),
]


def exact(name):
    return (lambda *xs: mp.sqrt(mp.fsum(x * x for x in xs))) if name == "hypot" else getattr(mp, name)


def test_it_has_every_standard_name_and_changes_only_those_that_it_lists():
    names = {name for name in dir(standard) if name[0] != "_"}
    assert set(math.__all__) == names
    assert {name for name in names if getattr(math, name) is not getattr(standard, name)} == set(MATH_FUNCTIONS)
    assert {name for name, *_ in SMOOTH} == set(MATH_FUNCTIONS)
    assert all(">>>" in getattr(math, name).__doc__ for name in MATH_FUNCTIONS)


def test_a_star_import_leaves_the_standard_math_alone():
    assert run_python("import math; from micrograd_plus import *; print(math.__name__)").stdout == "math\n"


def outcome(f, *args):
    try:
        return repr(f(*args))
    except Exception as error:
        return repr(error)


@pytest.mark.parametrize("case", SMOOTH, ids=lambda case: case[0])
@given(data=st.data())
def test_plain_numbers_give_the_standard_result_or_error(case, data):
    name, *inputs = case
    anything = st.floats() | st.integers() | st.sampled_from([10**400, True, np.float32(0.5), "1"])
    args = [data.draw(anything) for _ in inputs]
    assert outcome(getattr(math, name), *args) == outcome(getattr(standard, name), *args)


@pytest.mark.parametrize("case", SMOOTH, ids=lambda case: case[0])
@given(data=st.data())
def test_three_derivatives_match_mpmath(case, data):
    name, *inputs = case
    point = [data.draw(numbers) for numbers in inputs]
    leaves, wrt = values(*point), []
    result = getattr(math, name)(*leaves)
    assert result.inputs == tuple(leaves) and result.data == getattr(standard, name)(*point)
    for _ in range(3):
        wrt.append(data.draw(st.integers(0, len(point) - 1)))
        result = gradients(result, leaves[wrt[-1]])
        assert result.data == approx(derivative(exact(name), point, *wrt), rel=1e-9, abs=1e-11)


@pytest.mark.parametrize(
    ("name", "x"),
    [
        *[(name, x) for name in "exp sin cos tan asin acos atan sinh cosh log1p".split() for x in (1e-300, -1e-9)],
        *[(name, x) for name in ("asin", "acos") for x in (BELOW_ONE, -BELOW_ONE, 1 - 7e-9)],
        *[(name, x) for name in ("log", "sqrt") for x in (1e-90, 1e90)],
        *[(name, x) for name in ("exp", "sinh", "cosh") for x in (709.0, -700.0)],
        *[(name, 1e22) for name in ("sin", "cos", "tan", "atan", "log1p")],
        ("log1p", -BELOW_ONE),
        ("tan", standard.pi / 2),
        ("erf", 1e-300),
        ("erf", -20.0),
        ("tanh", 1e-300),
    ],
)
def test_three_derivatives_keep_their_digits_far_out(name, x):
    f = getattr(math, name)
    for order in (1, 2, 3):
        f = grad(f)
        with mp.workdps(1000):
            expected = float(mp.diff(exact(name), mp.mpf(x), order))
        assert f(x).data == approx(expected, rel=1e-12, abs=0), order


@pytest.mark.parametrize("name", ["atan", "erf", "tanh", "log", "log1p"])
@pytest.mark.parametrize("x", [1e200, INF])
def test_a_function_that_levels_off_has_no_nan_in_its_derivatives(name, x):
    f = getattr(math, name)
    assert data([grad(f)(x), grad(grad(f))(x), grad(grad(grad(f)))(x)]) == approx([0, 0, 0], abs=2e-200)


EDGES = [
    (math.asin, [1], [INF]),
    (math.acos, [-1], [-INF]),
    (math.sqrt, [0], [INF]),
    (math.hypot, [0, 0], [0, 0]),
    (math.hypot, [-2], [-1]),
    (math.hypot, [3e300, -4e300], [0.6, -0.8]),
    (math.hypot, [3 * 2.0**-1070, 4 * 2.0**-1070], [0.6, 0.8]),
    (math.hypot, [INF, 1], [1, 0]),
    (math.atan2, [0, 0], [0, 0]),
    (math.atan2, [0, -2], [-0.5, 0]),
    (math.atan2, [1, INF], [0, 0]),
    (math.atan2, [3e200, 4e200], [0.16e-200, -0.12e-200]),
    (math.atan2, [3e-200, 4e-200], [0.16e200, -0.12e200]),
    (math.log, [2.0**-1000, 2.0**1000], [2.0**1000 / (1000 * standard.log(2)), 2.0**-1000 / (1000 * standard.log(2))]),
]


@pytest.mark.parametrize(("f", "point", "slopes"), EDGES)
def test_slopes_at_the_edges_by_every_route(f, point, slopes):
    compiled, expected = jit(f), approx(slopes, rel=1e-14, abs=0)
    compiled(*values(*[0.5] * len(point)))
    for function in (f, compiled):
        leaves = [Value(x, label=f"x{i}") for i, x in enumerate(point)]
        function(*leaves).backward()
        assert grads(leaves) == expected
    assert data(grad(lambda xs: f(*xs))(point)) == expected
    script = {}
    exec(to_source(f(*leaves)), script)
    assert [script[f"grad_x{i}"] for i in range(len(point))] == expected


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: math.asin(Value(1.5, label="x")), ValueError, r"asin\(1.5\) is undefined.*-1 to 1.*'x'"),
        (lambda: math.log1p(Value(-1)), ValueError, "above -1"),
        (lambda: math.log(Value(2), 1), ZeroDivisionError, "base other than 1"),
        (lambda: math.log(2, Value(-2)), ValueError, "above 0"),
        (lambda: math.tan(Value(INF)), ValueError, "finite"),
        (lambda: math.cosh(Value(711)), OverflowError, "too large"),
        (lambda: math.atan2(Value(1), "2"), TypeError, "one real number"),
        (lambda: math.hypot(Value(1), [2]), TypeError, "one real number"),
        (lambda: standard.exp(Value(1)), TypeError, "from micrograd_plus import math"),
        (lambda: math.log10(Value(1)), TypeError, "exp, log, log1p"),
        (lambda: grad(lambda S, T: S * T.sqrt())(100.0, 4.0), AttributeError, r"math.sqrt\(x\).*micrograd_plus.math"),
        (lambda: grad(grad(lambda x: x.tan()))(1.0), AttributeError, r"^[^`]*math.tan\(x\)[^`]*`[^`]*`.$"),
        (lambda: grad(lambda x: x * "text".sqrt())(1.0), AttributeError, "no attribute 'sqrt'$"),
    ],
)
def test_errors_say_what_to_do(call, error, words):
    with pytest.raises(error, match=words):
        call()


def call_price(spot, years, strike=100.0, rate=0.05, volatility=0.2):
    def normal(x):
        return (1 + math.erf(x / math.sqrt(2))) / 2

    spread = volatility * math.sqrt(years)
    upper = (math.log(spot / strike) + rate * years) / spread + spread / 2
    return spot * normal(upper) - strike * math.exp(-rate * years) * normal(upper - spread)


def test_one_formula_serves_floats_values_and_compiled_code():
    assert type(call_price(100.0, 1.0)) is float and call_price(100.0, 1.0) == approx(10.450583572)
    price, delta = jit(call_price), jit(grad(call_price))
    for years in (1.0, 4.0, 0.25):
        assert price(100.0, years) == approx(call_price(100.0, years)) and type(price(100.0, years)) is float
        assert delta(100.0, years).data == approx(float(mp.ncdf(0.35 * years**0.5)))
    assert "erf(" in price.source and delta.source


def test_its_constants_and_other_functions_compile():
    w = Value(2.0)
    f = jit(lambda x: w * math.atan2(x, math.pi) * math.factorial(3) + math.log(x, 10) + math.log10(1000))
    for x in (1, 10, 100):
        assert f(x).data == approx(12 * standard.atan2(x, standard.pi) + standard.log10(x) + 3)
    assert f(7).op == "lambda"
    assert outcome(f, -1.0) == outcome(standard.log, -1.0, 10)


@pytest.mark.parametrize(
    ("choice", "loss"), [(None, "mse"), (True, lambda p, t: math.log(math.cosh(p - math.sin(t * math.pi / 2))))]
)
def test_fit_compiles_it(choice, loss):
    def run(choice):
        return fit(MLP(2, [3, 1], activation=math.atan, rng=0), *datasets.moons(40), loss=loss, epochs=9, jit=choice)

    assert run(choice).compiled and run(choice).loss == approx(run(False).loss)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_has_the_same_ops(clone):
    x = Value(0.5)
    twin, angle = clone((x, math.atan(x)))
    assert angle.rule is math.ATAN and gradients(gradients(angle, twin), twin).data == approx(-0.64)


def test_the_tools_write_its_formulas():
    x, y = Value(3.0, label="x"), Value(4.0, label="y")
    radius = math.hypot(x, y)
    assert "radius.grad * (x / radius) = 1 * 0.6" in str(next(steps(radius)))
    assert "hypot" in str(micrograd_plus.draw(radius))
