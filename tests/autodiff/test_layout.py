"""Where each entry of a Jacobian or a Hessian stands. Without lists and labels, that is where JAX puts it."""

import collections

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from micrograd_plus import hessian, jacobian, jit, to_floats

Pair = collections.namedtuple("Pair", "first second")
W = np.array([1.0, 2.0])


def same(ours, expected):
    """Their texts show each container's type, and each array's shape."""
    return repr(to_floats(ours)) == repr(expected)


def array(cells):
    return np.array(cells, float)


def test_a_hessian_of_a_dict_has_a_block_for_each_pair_of_keys():
    blocks = hessian(lambda p: p["w"][0] ** 2 * p["w"][1] * p["b"])({"w": W, "b": 3.0})
    expected = {"w": {"w": array([[12, 6], [6, 0]]), "b": array([4, 1])}, "b": {"w": array([4, 1]), "b": 0.0}}
    assert same(blocks, expected)


def three(v):
    return np.array([v[0] * v[1], v[0], 5 * v[1]])


@pytest.mark.parametrize(
    ("point", "expected"),
    [
        ((3, 4), (array([4, 1, 0]), array([3, 0, 5]))),
        (Pair(3, 4), Pair(array([4, 1, 0]), array([3, 0, 5]))),
        ({0: 3, 1: 4}, {0: array([4, 1, 0]), 1: array([3, 0, 5])}),
        (array([3, 4]), array([[4, 3], [1, 0], [0, 5]])),
        ([3, 4], array([[4, 3], [1, 0], [0, 5]])),  # a row per output, where JAX would give a list of columns
    ],
)
def test_an_array_of_results(point, expected):
    assert same(jacobian(three)(point), expected)


def test_a_list_is_an_array_only_if_numpy_would_read_it_as_one():
    def f(v):
        return np.array([v[0][0] * v[1][0]])

    assert same(jacobian(f)([[3], [4]]), array([[[4], [3]]]))
    assert same(jacobian(f)([[3], [4, 0]]), [array([[4]]), array([[3, 0]])])
    assert same(jacobian(f)([array([3]), array([4])]), [array([[4]]), array([[3]])])


def test_the_results_containers_then_the_arguments_then_the_axes():
    def f(w, p):
        return Pair({"scaled": w * p["k"]}, [w[0] * p["k"]])

    expected = Pair(
        {"scaled": (array([[3, 0], [0, 3]]), {"k": array([1, 2])})},
        ([array([3, 0])], [{"k": 1.0}]),  # a list of results comes after the arguments
    )
    assert same(jacobian(f, (0, 1))(W, {"k": 3}), expected)


def test_blocks_of_many_axes_agree_with_pytorch(torch):
    def f(m, v):
        return ((m @ v) ** 3).sum()

    point = np.arange(6.0).reshape(3, 2), W
    theirs = torch.autograd.functional.hessian(f, tuple(map(torch.tensor, point)))
    expected = tuple(tuple(block.numpy() for block in row) for row in theirs)
    assert same(hessian(f, (0, 1))(*point), expected) and same(hessian(lambda p: f(*p))(point), expected)


POINT = pd.Series([3.0, 4.0], pd.Index(["x", "y"], name="input"))


def test_a_hessian_of_a_series_is_a_frame():
    ours = to_floats(hessian(lambda s: s["x"] ** 2 * s["y"])(POINT))
    assert_frame_equal(ours, pd.DataFrame(array([[8, 6], [6, 0]]), POINT.index, POINT.index))


def test_a_jacobian_has_the_labels_of_whichever_side_has_them():
    def labelled(v):
        return pd.Series(three(list(v)), list("abc"), name="out")

    cells = array([[4, 3], [1, 0], [0, 5]])
    assert_frame_equal(to_floats(jacobian(labelled)(POINT)), pd.DataFrame(cells, list("abc"), POINT.index))
    assert_frame_equal(to_floats(jacobian(labelled)([3, 4])), pd.DataFrame(cells, list("abc")))
    assert_frame_equal(to_floats(jacobian(lambda s: three(list(s)))(POINT)), pd.DataFrame(cells, None, POINT.index))
    assert_series_equal(to_floats(jacobian(labelled)((3, 4)))[1], pd.Series(cells[:, 1], list("abc"), name="out"))


def test_a_hessian_of_a_frame_has_a_row_and_a_column_for_each_cell():
    rows = pd.MultiIndex.from_tuples([("a", 1), ("a", 2)], names=["letter", "digit"])
    frame = pd.DataFrame([[1, 2], [3, 4]], rows, pd.Index(["dtype", "shape"], name="column"))
    ours = to_floats(hessian(lambda t: t["shape"]["a", 1] ** 2 * t["dtype"]["a", 2])(frame))
    assert ours.index.names == ours.columns.names == ["letter", "digit", "column"]
    assert ours.loc[("a", 1, "shape"), ("a", 2, "dtype")] == 4
    assert ours.to_numpy().tolist() == [[0, 0, 0, 0], [0, 6, 4, 0], [0, 4, 0, 0], [0, 0, 0, 0]]


def test_a_layout_inside_jit():
    f = jit(lambda w: hessian(lambda p: p["w"][0] ** 2 * p["w"][1])({"w": w})["w"]["w"][0, 1])
    assert [f(array([x, 1])).data for x in (1, 5)] == [2, 10] and f.source
