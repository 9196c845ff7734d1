"""What goes into the transforms comes out in the same containers, and `to_floats` takes the Values out of them."""

import collections

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pytest import approx
from scipy.optimize import minimize

from micrograd_plus import NotCompiledWarning, Value, grad, gradcheck, hessian, jit, jvp, to_floats, value_and_grad

Point = collections.namedtuple("Point", "x y")
NESTED = pd.MultiIndex.from_tuples([("a", 1), ("a", 2)], names=["letter", "digit"])


class Row(list):
    _fields = ("age", "pay")

    @classmethod
    def _make(cls, items):
        return cls(items)


def squares(table):
    return (table**2).to_numpy().sum()


@pytest.mark.parametrize(
    "index",
    [NESTED, pd.Index(["columns", "dtype"], name="n"), pd.Index([0, 0]), pd.date_range("2020", periods=2, tz="UTC")],
)
def test_a_series_keeps_its_labels(index):
    point = pd.Series([1.0, 2.0], index, name="point")
    pd.testing.assert_series_equal(to_floats(grad(squares)(point)), 2 * point)
    assert jvp(squares, [point], [point * [1, 10]])[1].data == 82 and gradcheck(squares, point)


@pytest.mark.parametrize("columns", [NESTED, ["dtype", "shape"], ["axes", "name"], ["ndim", "to_numpy"], ["x", "x"]])
def test_a_frame_keeps_its_labels(columns):
    point = pd.DataFrame([[1, 2.5], [3, 4.5]], NESTED, columns)
    pd.testing.assert_frame_equal(to_floats(grad(squares)(point)), 2.0 * point)


def test_a_multiindex_can_be_used_inside():
    assert to_floats(grad(lambda s: s["a"][1] * s["a", 2])(pd.Series([3, 4], NESTED))).tolist() == [4, 3]


def test_tangents_with_a_repeated_label_are_not_guessed_at():
    with pytest.raises(ValueError, match="used twice"):
        jvp(squares, [pd.Series(1.0, list("aab"))], [pd.Series(1.0, list("aba"))])


def test_a_frame_of_text_under_jit():
    with pytest.warns(NotCompiledWarning):
        assert jit(lambda frame: Value(len(frame)))(pd.DataFrame({"dtype": ["a", "b"]})).data == 2


def test_a_list_that_says_how_to_make_one_is_rebuilt():
    def pay(row):
        return Value(3) * row[row._fields.index("pay")]

    slopes, compiled = grad(pay)(Row([1.0, 2.0])), jit(pay)
    assert type(slopes) is Row and slopes == [0, 3]
    assert [compiled(Row([1.0, x])).data for x in (2.0, 5.0)] == [6, 15] and compiled.source


def test_to_floats_keeps_the_containers_and_what_is_no_value():
    plain = to_floats({"a": [Value(1), (Value(2), 3)], "b": Point(Value(4), "text"), "c": None, "d": Row([Value(5)])})
    assert repr(plain) == "{'a': [1.0, (2.0, 3)], 'b': Point(x=4.0, y='text'), 'c': None, 'd': [5.0]}"
    assert type(plain["d"]) is Row and type(to_floats(Value(1))) is type(to_floats(np.array(Value(1)))) is float


@pytest.mark.parametrize("array", [np.array([[Value(1), 2]]), np.array([1, 2]), np.empty((0, 3), object)])
def test_to_floats_gives_an_array_a_float_dtype(array):
    plain = to_floats(array)
    assert (plain.dtype, plain.shape, plain.ravel().tolist()) == (float, array.shape, [1, 2][: array.size])


def test_to_floats_of_a_frame_with_text():
    plain = to_floats(pd.DataFrame({"name": ["w"], "slope": [Value(2)]}))
    assert plain["slope"].dtype == float and plain.to_numpy().tolist() == [["w", 2]]


@pytest.mark.parametrize("holder", [{Value(1)}, iter([Value(1)]), {"a": Value(1)}.values()])
def test_to_floats_refuses_what_it_cannot_look_into(holder):
    with pytest.raises(TypeError, match="cannot look inside"):
        to_floats([holder])


def valley(v):
    return (1 - v[0]) ** 2 + 100 * (v[1] - v[0] ** 2) ** 2


def test_scipy_minimizes_with_it():
    def both(v):
        return to_floats(value_and_grad(valley)(v))

    best = minimize(both, [-1.2, 1.0], jac=True, hess=lambda v: to_floats(hessian(valley)(v)), method="Newton-CG")
    assert best.success and best.x == approx([1, 1], abs=1e-3)


def test_matplotlib_plots_it():
    xs = np.array([0.0, 1.0, 2.0])
    (line,) = Figure().subplots().plot(xs, to_floats(grad(lambda v: (v**3).sum())(xs)))
    assert line.get_xydata().tolist() == [[0, 0], [1, 3], [2, 12]]
