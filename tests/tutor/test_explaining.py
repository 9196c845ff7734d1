import math

import pytest
from hypothesis import given
from pytest import approx

from micrograd_plus import MLP, Value, datasets, draw, explain, fit, gradcheck, losses, maximum, play
from micrograd_plus.tutor import latex

from .. import programs
from ..helpers import AWKWARD, grads, values


@given(programs.programs, programs.points)
def test_the_paths_add_up_to_the_gradient(program, point):
    xs = values(*point)
    out = programs.run(program, xs)
    found = explain(out, xs[0])
    assert not any(grads([*xs, out]))
    out.backward()
    assert found.total == xs[0].grad == approx(sum(path.product for path in found.paths) + found.remainder, abs=1e-9)
    for path in found.paths:
        assert (path.nodes[0], path.nodes[-1], math.prod(path.slopes)) == (xs[0], out, approx(path.product))
        assert all(a in b._prev for a, b in zip(path.nodes, path.nodes[1:]))


@pytest.mark.parametrize(("depth", "count"), [(100, "1.27e+30"), (20_000, "e+6020")])
def test_too_many_paths_are_counted(depth, count):
    y = x = Value(1)
    for _ in range(depth):
        y = (y + y) / 2
    found = explain(y, x)
    assert (found.path_count, found.total, len(found.paths)) == (2**depth, 1, 6)
    assert count in str(found) and "smaller paths add 1" in str(found) and len(str(found)) < 2000


def test_the_largest_paths_are_the_ones_shown():
    x = Value(1)
    found = explain(sum(x * k for k in (1, -9, 3, 7)), x, max_paths=2)
    assert ([path.product for path in found.paths], found.remainder) == ([-9, 7], 4)


@pytest.mark.parametrize(
    ("f", "words"),
    [
        (lambda x: Value(x.data) * 2, "no path"),
        (lambda x: (x - 5).relu() * 2, "dead ReLU: its input, -3,"),
        (lambda x: (x * 100).tanh(), "It is 0 because v2 is saturated"),
        (lambda x: (x * 10).sigmoid(), "nearly 0 because v2 is saturated"),
        (lambda x: x * 3 - (x + x + x), "cancel"),
        (lambda x: x * 0, "multiplies it by 0"),
        (lambda x: maximum(x, 9), "chose another"),
    ],
)
def test_why_a_gradient_is_zero(f, words):
    x = Value(2)
    reason = explain(f(x), x).reason
    assert words in reason


def test_a_value_by_itself_and_notes():
    x = Value(2)
    assert explain(x, x).total == 1 and not explain(x, x).reason
    y = x * x
    y.backward(), y.backward()
    x.data = 3.0
    assert "x.grad holds 8" in str(explain(y, x)) and "now 3" in str(explain(y, x))


@pytest.mark.parametrize("label", AWKWARD)
def test_labels_stay_text(label):
    x = Value(1, label=label)
    found = explain(x * 2, x)
    assert label in str(found) and latex.text(label) in found._repr_latex_()


def test_latex_escapes():
    assert latex.text("a_1 $<{\\") == r"\text{a}\_\text{1 }\${<}\{\backslash "
    assert latex.number("1e-06") == r"1{\times}10^{-6}"


def test_a_long_path_shows_the_factors_that_matter():
    x = Value(1)
    y = sum([0.5] * 20, (sum([0.5] * 20, x) * 7).relu() * 0)
    assert str(explain(y, x)).splitlines()[2].strip() == "1 * [1] * 7 * 1 * 0 * [1] * 1 = 0"


def test_the_formula_never_calls_a_local_slope_the_derivative():
    x = Value(3)
    y = x * x
    formula = explain(y, x).latex
    assert formula.count(r"\dfrac") == 1 and formula.count(r"\underbrace{3}_{\text{x} \to \text{y}}") == 2


@pytest.mark.parametrize("seed", range(4))
def test_a_trained_network_is_not_blamed_on_one_flat_unit(seed):
    X, y = datasets.logic_gate("xor")
    model = MLP(2, [3, 1], activation="sigmoid", output_activation="sigmoid", rng=seed)
    fit(model, X, y, lr=0.1, epochs=3000)
    loss = losses.mse([model(row) for row in X], y)
    assert [found.reason for p in model.parameters() if "saturated" in (found := explain(loss, p)).reason] == []


def test_what_is_left_beside_huge_paths_is_not_called_zero():
    w = Value(1)
    found = explain(w * 1e15 - w * 1e15 + w, w)
    assert found.total == 1 and "add up to 0" not in str(found) and "rounding" in found.reason


def test_no_tool_lets_a_closure_change_a_stranger():
    x, stranger = Value(2), Value(5, label="k")

    def scaled(x):
        def backward():
            x.grad += stranger.data * out.grad
            stranger.grad += x.data * out.grad

        out = Value(x.data * stranger.data, (x,), "scaled")
        out._backward = backward
        return out

    y = scaled(x)
    assert explain(y, x).total == 5 and draw(y).source and play(y).frames
    (finding,) = gradcheck(scaled, 2).findings
    assert finding.kind == "missing-input" and " k," in finding.message and stranger.grad == 0
