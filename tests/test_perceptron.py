"""The perceptron gives what a student gets on paper. The paper here is `fractions.Fraction`."""

import copy
import decimal
import itertools
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import micrograd_plus as mg
from micrograd_plus import Layer, Perceptron, Sequential, Value
from micrograd_plus.course.basics import all_but_both, one_update
from micrograd_plus.graph import is_weighted_sum

from .helpers import data

SKY = [(1, 1), (1, 0), (0, 1), (0, 0)]
AND, NAND, XOR = [1, 0, 0, 0], [0, 1, 1, 1], [0, 1, 1, 0]


def fires(weights, threshold, row):
    return int(sum(w * x for w, x in zip(weights, row, strict=True)) > threshold)


def on_paper(weights, threshold, rows, targets, rate, learned=True, max_epochs=1000):
    """How the classic rule ends, after how many epochs, and each update as (epoch, row, weights, threshold)."""
    updates, visited = [], []
    for epoch in itertools.count():
        wrong = [row for row, target in zip(rows, targets) if fires(weights, threshold, row) != target]
        endings = {
            "Every row is right": not wrong,
            "all zeros": not learned and not all(map(any, wrong)),
            "in circles": (weights, threshold) in visited,
            "Still wrong": epoch == max_epochs,
        }
        if any(endings.values()):
            return next(filter(endings.get, endings)), epoch, updates
        visited.append((weights, threshold))
        for i, (row, target) in enumerate(zip(rows, targets)):
            if error := fires(weights, threshold, row) - target:
                weights = [w - rate * error * x for w, x in zip(weights, row)]
                threshold += rate * error * learned
                updates.append((epoch, i, weights, threshold))


def read(number):
    return Fraction(repr(number))


def assert_as_on_paper(weights, threshold, rows, targets, rate, learned=True, max_epochs=1000):
    ending, epochs, expected = on_paper(weights, threshold, rows, targets, rate, learned, max_epochs)
    unit, updates = Perceptron(len(weights), weights=weights, threshold=threshold, learn_threshold=learned), []
    outcome = unit.train(rows, targets, rate, max_epochs, on_update=updates.append)
    assert ending in outcome.reason and outcome.epochs == epochs
    assert [(u.epoch, u.row, list(map(read, u.after[:-1])), -read(u.after[-1])) for u in updates] == expected
    weights, threshold = expected[-1][2:] if expected else (weights, threshold)
    assert unit.predict(rows) == unit.classify(rows) == [fires(weights, threshold, row) for row in rows]


tenths = st.integers(-6, 6).map(lambda k: Fraction(k, 10))  # few enough to tie often
cells = st.sampled_from([Fraction(0), Fraction(1), Fraction(-1)]) | tenths


@settings(max_examples=300)
@given(st.data(), st.sampled_from([1, 2, 3, 12]), st.sampled_from(["0.1", "0.01", "0.3", "0.05", "1"]), st.booleans())
def test_training_is_as_in_fractions(source, width, rate, learned):
    rows = source.draw(st.lists(st.tuples(*[cells] * width), min_size=1, max_size=5))
    targets = [source.draw(st.integers(0, 1)) for _ in rows]
    scale = Fraction(10) ** source.draw(st.sampled_from([0, 0, -200, -9, 150]))
    *weights, threshold = [source.draw(tenths) * scale for _ in range(width + 1)]
    assert_as_on_paper(weights, threshold, rows, targets, Fraction(rate) * scale, learned, 30)


any_float = st.floats(allow_nan=False, allow_infinity=False) | st.floats(-1, 1)


@settings(max_examples=300)
@given(st.lists(st.tuples(any_float, any_float), min_size=1, max_size=3), st.sampled_from([0, 20]))
def test_any_floats_fire_as_in_fractions_at_and_beside_a_tie(pairs, padding):
    weights, row = zip(*pairs, *[(0.0, 0.0)] * padding)
    total = sum(read(w) * read(x) for w, x in pairs)
    tie = float(total) if abs(total) < 1e308 else 0.0
    for threshold in (math.nextafter(tie, -math.inf), tie, math.nextafter(tie, math.inf)):
        assert Perceptron(len(row), weights=weights, threshold=threshold)(row).data == (total > read(threshold))


@pytest.mark.parametrize("learned", [True, False])
@pytest.mark.parametrize("weights", [(0.6, 0.8), (0, 0), (0.3131, 0.1245)])
def test_every_truth_table_is_learned_as_on_paper(weights, learned):
    for targets in itertools.product([0, 1], repeat=4):
        assert_as_on_paper(list(map(read, weights)), Fraction(not learned), SKY, targets, read(0.1), learned)


@pytest.mark.parametrize(
    ("weights", "targets", "printed"),
    [([0.6, 0.8], AND, "weights=[0.4, 0.5], threshold=0.5"), ([0, 0], NAND, "weights=[-0.1, -0.2], threshold=-0.3")],
)
def test_the_printed_rule_is_true(weights, targets, printed):
    unit = Perceptron(2, weights=weights)
    assert unit.train(SKY, targets, lr=0.1).converged and repr(unit) == f"Perceptron(2, {printed})"


def on_a_tie(kind=float):
    return Perceptron(2, weights=[kind("0.1"), kind("0.2")], threshold=kind("0.3"))


@pytest.mark.parametrize("kind", [float, Fraction, decimal.Decimal, np.float64])
def test_any_kind_of_decimal_ties_and_learns(kind):
    unit, row = on_a_tie(kind), [kind("1"), kind("1")]
    assert unit.learn(row, 1, lr=kind("0.1")) == -1
    assert repr(unit) == "Perceptron(2, weights=[0.2, 0.3], threshold=0.2)"


@pytest.mark.parametrize(
    ("x", "threshold", "output"),
    [(0.1 + 0.2, 0.3, 1), (1 / 3, 1 / 3, 0), (np.float32(0.1), 0.1, 1), (math.inf, 1e308, 1), (-math.inf, -1e308, 0)],
)
def test_a_number_counts_as_the_float_that_it_is(x, threshold, output):
    assert Perceptron(1, weights=[1], threshold=threshold)([x]).data == output


@pytest.mark.parametrize("width", [2, 30])
@pytest.mark.parametrize("x", [math.nan, math.inf])
def test_a_sum_of_nan_is_refused(x, width):
    with pytest.raises(ValueError, match="sum is nan"):
        Perceptron(width, weights=[0] * width)([x] * width)


def test_the_users_decimal_context_does_not_matter():
    with decimal.localcontext(prec=2, traps=[decimal.Inexact, decimal.FloatOperation]):
        unit = Perceptron(2, weights=[0.3131, 0.1245], learn_threshold=False)
        assert unit.train(SKY, AND).epochs == 29 and data(unit.w) == [0.6031, 0.4145]


@pytest.mark.parametrize("seed", range(10))
def test_long_weights_circle_when_they_do_on_paper(seed):
    weights = data(mg.Neuron(2, rng=seed).w)
    ending, epochs, _ = on_paper(list(map(read, weights)), 0, SKY, XOR, read(0.1))
    outcome = Perceptron(2, weights=weights).train(SKY, XOR, lr=0.1)
    assert ending == "in circles" and ending in outcome.reason and outcome.epochs == epochs


@pytest.mark.parametrize("seed", range(10))
def test_random_weights_are_short_enough_to_stay_exact(seed):
    weights = list(map(read, data(Perceptron(2, rng=seed).w)))
    assert all((10_000 * weight).is_integer() for weight in weights)
    assert_as_on_paper(weights, 0, SKY, NAND, read(0.1))


def test_weights_too_large_to_move_are_not_taken_for_a_circle():
    outcome = Perceptron(1, weights=[1e20], threshold=1e20).train([2], [0], max_epochs=5)
    assert "Raise max_epochs or lr" in outcome.reason


def test_a_circle_with_a_frozen_weight_does_not_rule_out_a_line():
    class Frozen(Perceptron):
        def parameters(self):
            return [self.w[0], self.b]

    assert "fixed threshold or weights" in Frozen(2, weights=[0, 0]).train(SKY, AND).reason


def test_a_tie_holds_inside_other_models_and_through_a_file(tmp_path):
    layer = Layer(2, 2)
    layer.neurons = [on_a_tie(), on_a_tie()]
    for model in (on_a_tie(), Sequential(on_a_tie()), Sequential(layer, Perceptron(2, weights=[1, 1]))):
        mg.save(model, tmp_path / "model.json")
        assert model.predict([[1, 1]] * 1000) == mg.load(tmp_path / "model.json").predict([[1, 1]] * 1000) == [0] * 1000


@pytest.mark.parametrize("wrap", [lambda unit: unit, Sequential, lambda unit: lambda row: unit(row) * 1])
def test_a_tie_holds_under_jit(wrap):
    quick = mg.jit(wrap(on_a_tie()))
    with pytest.warns(mg.NotCompiledWarning):
        assert [quick(row).data for row in [[2.0, 2.0], [1.0, 1.0]] * 5] == [1, 0] * 5


def test_the_tools_see_one_dot_node_with_the_exact_sum():
    unit = on_a_tie()
    (z,) = (output := unit([1, 1])).inputs
    assert is_weighted_sum(z) and (z.data, z.computed) == (0, 0) and unit([0, 1]).inputs[0].data == -0.1
    assert "e-17" not in f"{mg.draw(output)}{mg.draw(output).source}{mg.explain(output**2, unit.b)}"
    assert mg.grad(lambda x: unit([x, 1]) ** 2)(1.0) == 0


@pytest.mark.parametrize(
    "clone", [lambda output: output, copy.copy, copy.deepcopy, lambda output: pickle.loads(pickle.dumps(output))]
)
def test_an_output_is_true_only_if_it_fired(clone):
    off, on = clone(on_a_tie()([0, 0])), clone(Sequential(on_a_tie())([2, 2]))
    assert not off and on and repr(off) == "Value(data=0.0, grad=0.0)"
    off.backward()
    assert off.inputs[0].inputs[-1].grad == 1


def test_other_values_are_always_true():
    assert Value(0) and mg.Neuron(2)([0, 0]) and on_a_tie()([0, 0]) * 1


def test_jit_follows_an_if_on_an_output():
    unit, rows = on_a_tie(), [[2.0, 2.0], [1.0, 1.0]] * 5
    calls = mg.jit(lambda row: Value(1) * (5 if unit(row) else 7))
    is_given = mg.jit(lambda output: output + (4 if output else 7))
    with pytest.warns(mg.NotCompiledWarning):
        assert [calls(row).data for row in rows] == [is_given(unit(row)).data for row in rows] == [5, 7] * 5


@pytest.mark.parametrize(
    ("weights", "threshold", "words"),
    [
        ([-0.1, -0.7], -0.8, "Right!"),
        ([0.1, 0.2], 0.3, "the sum, 0.1, is not above the threshold, 0.3."),
        ([-0.5, -0.5], -1.000001, "the sum, -1, is above the threshold, -1.000001."),
    ],
)
def test_the_course_judges_a_tie_as_on_paper(weights, threshold, words):
    assert words in all_but_both(Perceptron(2, weights=weights, threshold=threshold))


def test_the_course_does_not_round_a_wrong_answer_to_the_right_one():
    assert "is 0.60001, against" in one_update(0.60001, 0.9) and "Right!" in one_update(0.2 + 0.4, 0.9)
