"""Ten times the work must not cost far more than ten times as much. These count steps, as a clock is too noisy."""

import copy
import cProfile
import pstats

import pytest
from pytest import approx

import micrograd_plus as mg
from micrograd_plus import MLP, Dropout, Embedding, Layer, Module, Sequential, Value, jit
from micrograd_plus.nn.contents import Calls

from .helpers import data, values


def calls_in(work):
    """How many functions `work` calls, Python's own included."""
    profile = cProfile.Profile()
    profile.runcall(work)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("tool", [mg.gradients, mg.explain, lambda root, x: copy.deepcopy(root)])
def test_a_tool_is_linear_in_the_outputs_of_a_jitted_call(tool):
    def cost(outputs):
        xs = values(1, 2, 3)
        root = mg.total(jit(Layer(3, outputs, activation="tanh", rng=0))(xs))
        assert root.operands[0].rule.kind == "compiled"
        return calls_in(lambda: tool(root, xs[0]))

    assert cost(100) < 12 * cost(10)


def test_gradients_goes_once_through_what_the_outputs_of_a_jitted_call_share():
    def slopes_and_nodes(wrap):
        model, xs = MLP(3, [20, 20], activation="tanh", rng=0), values(1, 2, 3)
        root = mg.logsumexp(wrap(model)(xs)[1:])
        start = Value(0).born
        first = mg.gradients(root, [*xs, *model.parameters()])
        nodes = Value(0).born - start
        return data([*first, *mg.gradients(first[0], [*xs, *model.parameters()])]), nodes

    (slopes, nodes), (expected, on_the_engine) = slopes_and_nodes(jit), slopes_and_nodes(lambda f: f)
    assert slopes == approx(expected) and nodes < 3 * on_the_engine


def test_what_a_jitted_call_detaches_keeps_the_number_that_it_had():
    def slopes(wrap):
        x, y, scale = values(2, 3, 5)
        first, second, _ = wrap(lambda x, y, k: (x * y * scale.detach(), k * x * x, y.exp()))(x, y, 7.0)
        scale.data = 0.0
        return [*data(mg.gradients(first * second, [x, y, scale])), mg.explain(first, x).total]

    assert slopes(jit) == slopes(lambda f: f) == [1260, 280, 0, 15]


def test_a_jacobian_is_linear_in_its_longer_side():
    def path(start, steps):
        x, speed = start
        return [x := x + speed * x.sin() for _ in range(steps)]

    def tall(steps):
        return calls_in(lambda: mg.jacobian(path)([1.0, 0.01], steps))

    def wide(inputs):
        return calls_in(lambda: mg.jacobian(lambda v: [sum(v), sum(v).sin()])([1.0] * inputs))

    assert tall(200) < 12 * tall(20) and wide(200) < 12 * wide(20)


def test_a_jacobian_by_columns_equals_one_by_rows_and_can_be_differentiated():
    def f(v):
        return [v[0] * v[1], v[0].sqrt(), 3.0, v[1], v[1].relu() * v[0].sqrt()]

    for point in ([4.0, 3.0], [0.0, -1.0]):
        by_rows = [data(mg.grad(lambda v, i=i: f(v)[i])(point)) for i in range(5)]
        assert list(map(data, mg.jacobian(f)(point))) == by_rows
    assert data(mg.grad(lambda v: mg.jacobian(f)(v)[0][0])([4.0, 3.0])) == [0, 1]


def test_evaluating_does_not_look_at_the_weights():
    def cost(rows):
        model = Sequential(Embedding(rows, 4), Dropout(0.5))
        model.table = [values(1, 2) for _ in range(rows)]

        def evaluate():
            with model.evaluating():
                assert not model.layers[1].training

        return calls_in(evaluate)

    assert cost(10) >= cost(1000)


def test_fit_is_linear_for_a_module_that_holds_its_data_and_logs_its_outputs(monkeypatch):
    class Hoarder(Module):
        def __init__(self, X):
            self.layer, self.X, self.log = Layer(2, 1, activation="linear", rng=0), X, []

        def __call__(self, x):
            self.log.append({"output": self.layer(x)})
            return self.log[-1]["output"]

    def cost(rows):
        X, y = mg.datasets.moons(rows)
        return calls_in(lambda: mg.fit(Hoarder(X), X, y, epochs=3, progress=False))

    monkeypatch.setattr(Calls, "most", 10)
    assert cost(300) < 12 * cost(30)


class Logger(Module):
    """It logs its outputs, and counts its calls in a table of a fixed size."""

    def __init__(self):
        self.layer, self.log, self.counts = Layer(2, 1, activation="linear", rng=0), [], [[0] for _ in range(30)]

    def __call__(self, x):
        output = self.layer(x)
        self.log.append({"outputs": [output.data]})
        self.counts[0][0] += 1
        return output


@pytest.mark.parametrize("option", ["callback", "patience"])
def test_a_log_is_not_walked_after_each_epoch(option):
    X, y = mg.datasets.moons(20)
    options = {"callback": lambda *_: None} if option == "callback" else {"patience": 999, "validation": (X, y)}

    def cost(epochs):
        return calls_in(lambda: mg.fit(Logger(), X, y, epochs=epochs, progress=False, **options))

    assert cost(50) < 11 * cost(5)


def test_patience_puts_a_long_table_back_and_keeps_a_log():
    def fitted(epochs):  # the validation targets are the opposite, so the first epoch is the best
        model, X = Logger(), [[1.0, 1.0]] * 20
        mg.fit(model, X, [9.0] * 20, epochs=epochs, patience=9, validation=(X, [-9.0] * 20), progress=False)
        return model

    once, longer = fitted(1), fitted(4)
    assert longer.counts == once.counts
    assert len(longer.log) >= len(once.log) + 3 * 40


def test_a_weight_in_a_long_table_is_found():
    model = Module()
    model.table = [{"row": [1.0, 2.0]} for _ in range(50)]
    assert model.parameters() == []
    weight = model.table[30]["row"][1] = mg.Value(2.0)
    assert model.parameters() == [weight]
