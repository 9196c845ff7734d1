import inspect
import math

import numpy as np
import pytest
from matplotlib import pyplot
from pytest import approx

from micrograd_plus import MLP, History, Perceptron, Value, datasets, fit, plot

from ..helpers import AWKWARD, grads


@pytest.fixture
def ax():
    figure, axes = pyplot.subplots()
    yield axes
    figure.canvas.draw()
    pyplot.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_loss_curves(ax):
    assert plot.loss(History([100, 1], [50, 2]), ax=ax) is ax
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[1, 100], [2, 1]], [[1, 50], [2, 2]]]
    assert legend(ax) == ["training", "validation"] and ax.get_yscale() == "log"


def test_a_notebook_can_read_each_signature():
    assert all("ax" in inspect.signature(getattr(plot, name)).parameters for name in plot.__all__)


def test_names_stay_text(ax):
    plot.loss({name: [Value(1), 2] for name in [*AWKWARD[:7], "_hidden", r"$\oops$"]}, ax=ax)
    assert len(legend(ax)) == 9


def test_a_perceptrons_line_is_where_the_sum_meets_the_threshold(ax):
    plot.boundary(Perceptron(2, weights=[0.6, 0.8], threshold=1), *datasets.logic_gate("and"), ax=ax)
    (line,) = ax.lines
    assert [np.dot([0.6, 0.8], point) for point in (line.get_xy1(), line.get_xy2())] == approx([1, 1])


@pytest.mark.parametrize(
    ("weights", "last", "labels", "edge"),
    [([[4, 0]], "sigmoid", [0, 1], 0), ([[1, 0]], "linear", [-1, 1], 0), ([[-1, 0], [1, 0]], "linear", [0, 1], 0)],
)
def test_the_regions_meet_where_the_class_changes(ax, weights, last, labels, edge):
    model = MLP(2, [len(weights)], output_activation=last)
    model.layers[0].weights = weights
    left, right = plot.boundary(model, [[-1, 0], [1, 1]], labels, ax=ax).collections[0].get_paths()
    assert (left.vertices[:, 0].max(), right.vertices[:, 0].min()) == approx((edge, edge), abs=0.02)


def test_a_function_with_derivatives_and_a_tangent(ax):
    f, first, second, tangent, _ = plot.function(Value.sin, derivatives=2, tangent_at=0, ax=ax).lines
    xs = f.get_xdata()
    assert np.array([f.get_ydata(), first.get_ydata(), second.get_ydata()]) == approx(
        np.array([np.sin(xs), np.cos(xs), -np.sin(xs)])
    )
    assert tangent.get_xydata().tolist() == [[-1, -1], [1, 1]]


def test_a_function_has_a_gap_where_it_is_undefined(ax):
    heights = plot.function(Value.log, ax=ax).lines[0].get_ydata()
    assert math.isnan(heights[0]) and heights[-1] == approx(math.log(3))


def test_descent_on_a_curve_and_on_a_surface(ax):
    assert plot.descent(lambda w: w * w, [3, 1], ax=ax).lines[1].get_xydata().tolist() == [[3, 9], [1, 1]]
    surface = plot.descent(lambda w, b: w * w + b * b, {"slow": [(2, 2), (1, 1)], "fast": [(2, 2), (0, 0)]})
    assert (surface.get_xlabel(), surface.get_ylabel(), legend(surface)) == ("w", "b", ["slow", "fast", "start"])


def test_gradient_flow(ax):
    model = MLP(1, [1, 1], activation="linear")
    model.layers[0].weights, model.layers[1].weights = [[2]], [[-3]]
    with pytest.raises(ValueError, match="backward"):
        plot.gradient_flow(model)
    model([5]).backward()
    assert [bar.get_height() for bar in plot.gradient_flow(model, ax=ax).patches] == [9, 5.5]
    assert ax.get_ylim()[1] > 100 * ax.get_ylim()[0]
    assert grads(model.parameters()) == [-15, -3, 10, 1]


def test_a_boundary_needs_two_inputs():
    with pytest.raises(ValueError, match="2 inputs"):
        plot.boundary(MLP(3, [1]), [[1, 2, 3]], [1])


def test_any_function_and_any_two_labels(ax):
    regions, ones, twos, _ = plot.boundary(lambda x: x[0] + 1.5, [[-1, 0], [1, 1]], [1, 2], ax=ax).collections
    assert regions.get_paths()[0].vertices[:, 0].max() == approx(0, abs=0.02)
    assert (ones.get_facecolor() != twos.get_facecolor()).any()


def test_a_function_that_fails_everywhere_says_why(ax):
    with pytest.raises(ValueError, match="needs 2 inputs"):
        plot.function(lambda x: MLP(2, [1])([x]), ax=ax)


def test_three_classes_each_have_their_region_and_colour(ax):
    _, second, _, *points = plot.boundary(
        lambda x: [-x[0], 0.5, x[0]], [[-1, 0], [0, 1], [1, 0]], [0, 1, 2], ax=ax
    ).collections
    middle = second.get_paths()[0].vertices[:, 0]
    assert (middle.min(), middle.max()) == approx((-0.5, 0.5), abs=0.04)
    assert len({tuple(dots.get_facecolor()[0]) for dots in points}) == 3


def test_the_decision_is_never_guessed_from_the_outputs(ax):
    (X, y), model = datasets.moons(100), MLP(2, [1])
    model.layers[0].weights = [[0, 0]]
    with pytest.raises(ValueError, match="threshold=0 "):
        plot.boundary(model, X, y, ax=ax)
    fit(model, X, y, loss="binary_cross_entropy_with_logits", epochs=25)
    assert "output = 0" in legend(plot.boundary(model, X, y, ax=ax))
    assert "output = 0.1" in legend(plot.boundary(model, X, y, threshold=0.1))


def test_a_path_that_diverges_leaves_the_others_readable(ax):
    paths = {"good": [(2 * 0.5**k, 1) for k in range(9)], "wild": [(2 * (-2.5) ** k, 1) for k in range(9)]}
    assert max(map(abs, plot.descent(lambda w, b: w * w + b * b, paths, ax=ax).get_xlim())) < 8


def test_a_class_that_never_wins_has_no_region(ax):
    regions = plot.boundary(lambda x: [-x[0], -100, x[0]], [[-1, 0], [0, 1], [1, 0]], [0, 1, 2], ax=ax).collections
    assert [len(region.get_paths()[0].vertices) > 0 for region in regions[:3]] == [True, False, True]
