"""Each weight that the loss depends on moves, is frozen, or is named in an error."""

import copy
import pickle
from collections import deque, namedtuple
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import micrograd_plus as mg
from micrograd_plus import MLP, SGD, Dropout, Layer, Module, Neuron, Sequential, Value, fit

from ..helpers import data, values

X, Y = mg.datasets.moons(12)
Pair = namedtuple("Pair", "first second")


class Plain:
    def __init__(self, inner):
        self.inner = inner


class Slotted:
    __slots__ = ("inner",)
    __init__ = Plain.__init__


class Part(Module):
    __init__ = Plain.__init__


def in_an_array(inner):
    array = np.empty(1, object)
    array[0] = inner
    return array


def on_a_layer(inner):
    layer = Neuron(1).requires_grad_(False)
    layer.inner = inner
    return layer


def inner_of(holder):
    return holder.inner


# Ways to hold something and to get it back. The search for parameters sees into the first kind.
OPEN = {
    "list": (lambda inner: [0, inner], lambda holder: holder[1]),
    "tuple": (lambda inner: (inner,), lambda holder: holder[0]),
    "named tuple": (lambda inner: Pair(1, inner), lambda holder: holder.second),
    "dict": (lambda inner: {3: inner}, lambda holder: holder[3]),
    "deque": (lambda inner: deque([inner]), lambda holder: holder[0]),
    "array": (in_an_array, lambda holder: holder[0]),
    "namespace": (lambda inner: SimpleNamespace(inner=inner), inner_of),
    "plain class": (Plain, inner_of),
    "slots": (Slotted, inner_of),
    "module": (Part, inner_of),
    "built-in layer": (on_a_layer, inner_of),
}
HIDDEN = {
    "closure": (lambda inner: lambda: inner, lambda holder: holder()),
    "default": (lambda inner: lambda kept=inner: kept, lambda holder: holder()),
    "partial": (lambda inner: partial(lambda kept: kept, inner), lambda holder: holder()),
    "class attribute": (lambda inner: type("Shared", (), {"inner": inner})(), inner_of),
}
WAYS = OPEN | HIDDEN
places = st.tuples(
    st.lists(st.sampled_from([*OPEN, *OPEN, *WAYS]), max_size=3), st.booleans(), st.sampled_from([False, False, True])
)


def random_model(base, plan):
    """The model, and for each place in the plan its weights."""

    class Model(base):
        def __call__(self, x):
            total = super().__call__(x) if base is MLP else self.bias
            for i, (ways, is_neuron, _) in enumerate(plan):
                part = getattr(self, f"part{i}")
                for way in reversed(ways):
                    part = WAYS[way][1](part)
                total = total + (part(x) if is_neuron else part * x[0])
            self.last = total
            return total

    model, groups = Model(2, [1]) if base is MLP else Model(), []
    if base is not MLP:
        model.bias = Value(0.0)
    for i, (ways, is_neuron, is_frozen) in enumerate(plan):
        part = Neuron(2, activation="tanh") if is_neuron else Value(0.5)
        groups.append(part.parameters() if is_neuron else [part])
        for weight in groups[-1]:
            weight.requires_grad = not is_frozen
        for way in ways:
            part = WAYS[way][0](part)
        setattr(model, f"part{i}", part)
    return model, groups


@settings(max_examples=200)
@given(st.sampled_from([Module, MLP]), st.lists(places, min_size=1, max_size=4))
def test_each_weight_moves_is_frozen_or_is_named(base, plan):
    model, groups = random_model(base, plan)
    before = list(map(data, groups))
    lost = sum(len(group) for group, (ways, _, frozen) in zip(groups, plan) if HIDDEN.keys() & ways and not frozen)
    if lost:
        more = f" and {lost - 1} more weights" if lost > 1 else ""
        with pytest.raises(ValueError, match=rf"depends on \S+{more}, which model.parameters\(\) does not list"):
            fit(model, X, Y, epochs=2)
        assert list(map(data, groups)) == before
        return
    fit(model, X, Y, epochs=2, lr=1e-3)
    for group, old, (_, _, is_frozen) in zip(groups, before, plan):
        assert [now == then for now, then in zip(data(group), old)] == [is_frozen] * len(group)
    twin, _ = random_model(base, plan)
    twin.load_state_dict(model.state_dict())
    assert any(HIDDEN.keys() & ways for ways, _, _ in plan) or twin.predict(X) == model.predict(X)


def test_a_layer_in_a_lambda_is_named_until_it_is_listed_or_frozen():
    inner = Layer(4, 4)
    model = Sequential(Layer(2, 4), lambda x: [a + b for a, b in zip(x, inner(x))], Layer(4, 1, activation="linear"))
    with pytest.raises(ValueError, match=r"inner\.neurons\[\d\]\.\S+ and 19 more weights"):
        fit(model, X, Y)
    before = data(inner.parameters())
    inner.requires_grad_(False)
    fit(model, X, Y, epochs=3)
    assert data(inner.requires_grad_().parameters()) == before
    model.inner = inner
    fit(model, X, Y, epochs=3)
    assert len(model.parameters()) == 37 and data(inner.parameters()) != before


def test_a_slope_in_an_activations_closure_or_a_weight_in_the_loss_is_named():
    slope = Value(0.1)
    with pytest.raises(ValueError, match="depends on slope,"):
        fit(MLP(2, [3, 1], activation=lambda z: z.leaky_relu(slope)), X, Y)
    with pytest.raises(ValueError, match="depends on slope,"):
        fit(MLP(2, [1]), X, Y, loss=lambda p, t: (slope * p - t) ** 2)


def test_a_weight_that_only_a_later_row_uses_is_named():
    rare, line = Value(1.0), MLP(1, [1])
    with pytest.raises(ValueError, match="depends on rare,"):
        fit(Sequential(lambda x: [x[0] * rare if x[0] > 2 else x[0]], line), [1, 2, 3], [1, 2, 4])


def test_a_plain_class_with_its_own_parameters_is_listed_trained_and_saved():
    class Scale:
        def __init__(self):
            self.factor, self.constant = values(1, 2)

        def __call__(self, x):
            return [self.factor * self.constant * number for number in x]

        def parameters(self):
            return [self.factor]

    model, twin = (Sequential(Scale(), MLP(2, [1])) for _ in range(2))
    fit(model, X, Y, epochs=3)
    twin.load_state_dict(model.state_dict())
    assert twin.layers[0].factor.data != 1 and twin.layers[0].constant.data == 2 and twin.predict(X) == model.predict(X)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("when", ["before the optimizer", "after it"])
def test_a_frozen_weight_stays_even_under_weight_decay(compiled, when):
    model = MLP(2, [3, 1], activation="tanh")
    (frozen, free, *_), before = model.parameters(), data(model.parameters())
    frozen.requires_grad = when == "after it"
    optimizer = SGD(model.parameters(), lr=0.01, momentum=0.9, weight_decay=0.1)
    frozen.requires_grad = False
    fit(model, X, Y, optimizer=optimizer, epochs=100, batch_size=1, jit=compiled)
    assert frozen.data == before[0] and free.data != before[1]


class Remembering(Module):
    def __init__(self):
        self.cell, self.h, self.seen = Neuron(3, activation="tanh"), 0.0, []

    def __call__(self, x):
        self.last = x
        self.seen.append(x[0])
        output = self.cell([*x, self.h])
        self.h = output.detach()
        return output


@pytest.mark.parametrize("clone", [lambda model: model, copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_what_a_call_leaves_behind_is_no_parameter(clone):
    model = Remembering()
    for row in X[:3]:
        model(values(*row))
    model, twin = clone(model), Remembering()
    assert model.parameters() == model.cell.parameters()
    twin.load_state_dict(model.state_dict())
    assert twin.parameters() == twin.cell.parameters() and twin(X[4]).data == model(X[4]).data


def test_a_dropout_that_the_call_makes_follows_the_models_mode():
    class Inline(Module):
        def __call__(self, x):
            return Dropout(0.5)(x)

    model, row = Inline(), values(*[1] * 40)
    assert set(data(model(row))) == {0, 2}
    model.training = False
    assert set(data(model(row))) == {1}


def test_a_method_of_value_in_a_sequential_is_applied_to_each_output():
    first, last = Layer(2, 3, activation="linear"), Layer(3, 1, activation="linear")
    expected = last([z.tanh() for z in first(X[0])]).data
    assert Sequential(first, Value.tanh, last).predict(X[:1]) == [expected]
    with pytest.raises(AttributeError, match="whole list of outputs"):
        Sequential(first, lambda z: z.tanh())(X[0])
    with pytest.raises(TypeError, match="one row"):
        Dropout(0.5)([[1.0, 2.0], [3.0, 4.0]])


def test_a_layers_gradients_come_shaped_as_its_weights():
    layer = Layer(3, 2, activation="linear")
    first, second = layer([1, 2, 3])
    (first + 10 * second).backward()
    assert (layer.weight_grads, layer.bias_grads) == ([approx([1, 2, 3]), approx([10, 20, 30])], [1, 10])


def test_what_grad_hands_a_model_is_no_parameter_either():
    model = Remembering()
    mg.grad(lambda x: model(x) + model([Value(1.0), Value(2.0)]))([0.5, 1.5])
    assert model.parameters() == model.cell.parameters()


def test_grad_through_a_scaler_calls_once_and_goes_through_a_perceptron():
    scaler, unit, calls = mg.StandardScaler().fit([0, 4]), mg.Perceptron(1, weights=[0.3]), []
    assert mg.grad(lambda x: calls.append(0) or 3 * scaler.transform([x])[0])(1.0).data == 1.5 and calls == [0]
    assert mg.grad(lambda x: unit([x]))(0.1).data == 0.3


class Bag(Module):
    def __init__(self):
        self.weights = {}

    def __call__(self, x):
        return self.weights.setdefault(x[0], Value(0.0))


def test_weights_that_are_made_on_demand_are_trained_or_named():
    fit(model := Bag(), [[0], [1], [2]], [1, 2, 3], epochs=300, lr=0.1)
    assert model.predict([[0], [1], [2]]) == approx([1, 2, 3], abs=1e-4)
    with pytest.raises(ValueError, match=r"model.weights\[3\] has been made or thawed"):
        fit(model, [[0], [3]], [5, 4], optimizer=SGD(model.parameters(), lr=0.1))


def test_a_weight_that_a_call_appends_to_a_list_is_named():
    class Growing(Module):
        def __init__(self):
            self.bias, self.weights = Value(0.0), []

        def __call__(self, x):
            self.weights += [Value(0.0) for _ in x[len(self.weights) :]]
            return mg.dot(self.weights, x) + self.bias

    with pytest.raises(ValueError, match=r"model.weights\[0\] was made in a call"):
        fit(Growing(), X, Y)


@pytest.mark.parametrize("compiled", [False, True])
def test_what_a_callback_thaws_or_adds_is_trained(compiled):
    model, extra = MLP(2, [3, 1], activation="tanh"), Layer(3, 3, activation="tanh")
    before = model.layers[0].weights[0][0], extra.weights[0][0]
    model.layers[0].requires_grad_(compiled)  # with a callback and frozen weights, fit does not compile
    changes = {2: model.requires_grad_, 4: lambda: model.layers.insert(1, extra)}
    fit(model, X, Y, epochs=6, jit=compiled, callback=lambda epoch, _: changes.get(epoch, list)())
    assert model.layers[0].weights[0][0] != before[0] and extra.weights[0][0] != before[1]


def test_an_optimizer_from_before_a_layer_was_replaced_is_refused():
    model = MLP(2, [3, 1])
    optimizer = SGD(model.parameters(), lr=0.1)
    model.layers[1] = Layer(3, 1, activation="linear")
    with pytest.raises(ValueError, match="no longer has"):
        fit(model, X, Y, optimizer=optimizer)


class Cell:
    def __init__(self):
        self.unit, self.h = Neuron(3, activation="tanh"), Value(0.0)

    def step(self, x):
        output = self.unit([*x, self.h])
        self.h = output.detach()
        return output


class Stacked(Module):
    def __init__(self):
        self.cell, self.unit, self.h, self.inputs = Cell(), Neuron(2, activation="tanh"), [[Value(0.0)]], []
        self.norm = {"gain": Value(1.0), "mean": 0.0}

    def __call__(self, x):
        x = [Value(number) for number in x]
        self.inputs.append(x)
        output = self.unit([self.cell.step(x), *self.h[0]])
        self.h[0] = [output.detach()]
        self.norm["mean"] = 0.5 * self.norm["mean"] + output.data
        return self.norm["gain"] * output - self.norm["mean"]


def test_logs_and_hidden_states_at_any_depth_are_state_and_no_parameters():
    model, twin = Stacked(), Stacked()
    start, first = model.state_dict(), copy.deepcopy(model)(X[0]).data
    fit(model, X, Y, epochs=3)
    assert model.parameters() == [*model.cell.unit.parameters(), *model.unit.parameters(), model.norm["gain"]]
    twin.load_state_dict(model.state_dict())
    assert len(twin.parameters()) == 8 and twin(X[1]).data == model(X[1]).data
    model.load_state_dict(start)
    assert model(X[0]).data == first


def test_patience_puts_back_a_running_mean_but_keeps_a_log():
    class Centred(Module):
        def __init__(self):
            self.unit, self.mean, self.log = Neuron(2, nonlin=False, rng=0), 0.0, []

        def __call__(self, x):
            z = self.unit(x)
            if self.training:
                self.mean = 0.9 * self.mean + 0.1 * z.data
                self.log.append(self.mean)
            return z - self.mean

    history = fit(model := Centred(), X, Y, validation=(X, [0.2] * 12), patience=5, lr=0.1, epochs=200)
    assert history.best_epoch < len(history.loss) == len(model.log) / 12
    assert mg.losses.mse(model.predict(X), [0.2] * 12).data == approx(min(history.val_loss))


def test_a_subclass_that_adds_its_weight_to_supers_list_has_it_once():
    class Scaled(MLP):
        def parameters(self):
            return [*super().parameters(), self.k]

    model = Scaled(2, [1])
    model.k = Value(1.0)
    assert len(model.parameters()) == 4


def test_a_model_that_was_written_for_arrays_is_not_run_on_lists_in_silence():
    def made(call):
        return type("Own", (Part,), {"__call__": call})(Layer(2, 2, activation="linear"))

    residual, rows = made(lambda self, x: (x + self.inner(x))[0]), np.array(X)
    for use in (residual.predict, lambda rows: fit(residual, rows, Y)):
        with pytest.raises(ValueError, match=r"np\.array\(x\)"):
            use(rows)
    joining = made(lambda self, x: mg.dot([1, 2, 3, 4], x + self.inner(x)))
    assert joining.predict(rows) == joining.predict(X)
    with pytest.raises(TypeError, match=r"plain list, of these columns: \['a'\]"):
        made(lambda self, x: x["a"]).predict([{"a": 1}])
