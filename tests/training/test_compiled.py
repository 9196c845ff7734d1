import functools
import itertools
import random
import sys

import pytest
from pytest import approx

import micrograd_plus as mg
from micrograd_plus import MLP, SGD, Adam, DivergenceError, Maxout, Neuron, NotCompiledWarning, Value, datasets, fit
from micrograd_plus.compiler import epoch_kernel, row_kernel, trace
from micrograd_plus.training import choosing

from ..helpers import data, grads
from .test_optimizers import SETTINGS

X, Y = datasets.moons(21)
pytestmark = pytest.mark.filterwarnings("error::micrograd_plus.NotCompiledWarning")


@pytest.fixture
def sources(monkeypatch):
    """The names of the functions that get compiled."""
    seen, define = [], row_kernel.define
    for module in (row_kernel, epoch_kernel):
        monkeypatch.setattr(
            module, "define", lambda name, *rest: seen.append(name.split("(")[0]) or define(name, *rest)
        )
    return seen


def small(**options):
    return MLP(2, [4, 1], **options)


def agree(make=small, y=Y, optimizer=lambda model: None, callback=lambda model, optimizer: None, jit=None, **options):
    results = []
    for choice in (jit, False):
        random.seed(0)
        model = make()
        stepper = optimizer(model)
        history = fit(
            model, X, y, optimizer=stepper, callback=callback(model, stepper), jit=choice, validation=(X[:5], y[:5]),
            **{"epochs": 7, "batch_size": 4, **options},
        )  # fmt: skip
        results.append(history.loss + history.val_loss + data(model.parameters()))
    assert results[0] == approx(results[1], rel=1e-7, abs=1e-10)


@pytest.fixture(params=["gradients", "epochs"])
def kernel(request, monkeypatch):
    monkeypatch.setattr(choosing, "FEWEST_STEPS", 0 if request.param == "epochs" else 10**9)
    return request.param


@pytest.mark.parametrize(("name", "options"), SETTINGS)
def test_every_optimizer(name, options, kernel, sources):
    agree(optimizer=lambda model: getattr(mg, name)(model.parameters(), **options))
    assert sources == [kernel, "outputs"]


@pytest.mark.parametrize(
    ("loss", "sizes", "last", "y"),
    [
        ("mse", 2, "linear", X),
        ("sse", 2, "tanh", [[a / 3, b / 3] for a, b in X]),
        ("mae", 1, "linear", Y),
        ("hinge", 1, "linear", [2 * y - 1 for y in Y]),
        ("binary_cross_entropy", 1, "sigmoid", Y),
        ("binary_cross_entropy_with_logits", 1, "linear", Y),
        ("cross_entropy", 3, "linear", [i % 3 for i in range(21)]),
        ("cross_entropy", 2, "linear", [[y, 1 - y] for y in Y]),
    ],
)
def test_every_loss(loss, sizes, last, y, sources):
    agree(lambda: MLP(2, [4, sizes], output_activation=last), y, loss=loss)
    assert sources


@pytest.mark.parametrize(
    "make",
    [
        *[lambda kind=kind: small(activation=kind) for kind in mg.nn.activations.ACTIVATIONS],
        lambda: Maxout(2, 1, 3),
        lambda: MLP(2, [150, 1], init="xavier"),
    ],
)
def test_every_model(make, sources):
    agree(make)
    assert sources


def frozen(number):
    weight = Value(number)
    weight.requires_grad = False
    return weight


def test_frozen_and_unused_parameters(kernel, sources):
    def optimizer(model):
        model.unused = Value(1)
        return Adam([model.unused, *model.layers[1].parameters()], lr=0.1)

    agree(optimizer=optimizer)
    assert kernel in sources


@pytest.mark.parametrize(
    "change",
    [
        lambda model, optimizer: setattr(optimizer, "lr", optimizer.lr / 2),
        lambda model, optimizer: setattr(optimizer, "momentum", 0.5),
        lambda model, optimizer: setattr(model.layers[0], "biases", [0.1] * 4),
        lambda model, optimizer: setattr(model.layers[0].neurons[0], "activation", "tanh"),
        lambda model, optimizer: setattr(model.layers[1].neurons[0], "b", frozen(sum(grads(model.parameters())))),
        lambda model, optimizer: optimizer.step(),
    ],
)
@pytest.mark.filterwarnings("ignore::micrograd_plus.ConvergenceWarning")
def test_a_callback_may_change_anything(change, kernel, sources):
    agree(
        optimizer=lambda model: SGD(model.parameters(), lr=0.1, momentum=0.9),
        callback=lambda model, optimizer: lambda epoch, history: change(model, optimizer),
    )
    assert kernel in sources


def test_the_optimizer_carries_on_after_fit(kernel, sources):
    once, twice = small(rng=0), small(rng=0)
    fit(once, X, Y, epochs=12, batch_size=4, shuffle=False, jit=False)
    optimizer = Adam(twice.parameters(), lr=0.01)
    for _ in range(2):
        fit(twice, X, Y, optimizer=optimizer, epochs=6, batch_size=4, shuffle=False)
    assert data(twice.parameters()) == approx(data(once.parameters())) and sources == [kernel]


class Scaled(MLP):
    def __call__(self, x):
        return super().__call__(x) * 2


class Clipping(SGD):
    def step(self):
        for parameter in self.params:
            parameter.grad = max(-0.1, min(0.1, parameter.grad))
        super().step()


@pytest.mark.parametrize("jit", [None, True])
@pytest.mark.parametrize(
    "options",
    [
        {"make": lambda: Scaled(2, [3, 1])},
        {"make": lambda: small(activation=lambda z: z * z.sigmoid())},
        {"loss": lambda p, t: (p - t) ** 4},
        {"optimizer": lambda model: Clipping(model.parameters(), lr=0.1)},
    ],
)
def test_the_users_own_code_is_compiled_only_if_asked(options, jit, sources):
    agree(jit=jit, **options)
    assert bool(sources) == bool(jit)


def test_a_monkeypatch_is_the_users_own_code(monkeypatch, sources):
    monkeypatch.setattr(Value, "relu", lambda x: x if x > 0 else x * 0.5)
    agree()
    assert not sources
    with pytest.warns(NotCompiledWarning, match="compares"):
        agree(jit=True)


def test_a_short_fit_and_a_huge_graph_run_eagerly(monkeypatch, sources):
    agree(epochs=1)
    monkeypatch.setattr(trace, "MAX_SIZE", 10)
    agree()
    assert not sources


def test_divergence_is_reported_alike(kernel, sources):
    reports = []
    for jit in (None, False):
        model = Neuron(2, nonlin=False, rng=0)
        with pytest.raises(DivergenceError) as caught:
            fit(model, X, Y, optimizer=SGD(model.parameters(), lr=30), batch_size=4, shuffle=False, jit=jit)
        reports.append((str(caught.value), approx(data(model.parameters()))))
    assert reports[0][0] == reports[1][0] and data(model.parameters()) == reports[0][1] and kernel in sources


@pytest.mark.parametrize("sizes", [[3, 1], [30, 2]])
def test_predict_on_many_rows(sizes, sources):
    model = MLP(2, sizes, activation="tanh")
    for many, one in zip(model.predict(X * 10), model.predict(X) * 10, strict=True):
        assert many == approx(one) and type(many) is type(one)
    assert sources == ["outputs"]


def test_predict_gives_the_same_answer_for_few_rows_and_many():
    clipped = Neuron(1, activation=functools.partial(max, Value(0)))
    clipped.w[0].data = 1.0
    assert clipped.predict([1, -3] * 500)[:2] == [1, 0]
    on_the_edge = mg.Perceptron(3, weights=[0.1, 0.2, 0.3], threshold=0.6)
    assert on_the_edge.predict([[1, 1, 1]] * 1000)[:1] == on_the_edge.predict([[1, 1, 1]])


def test_a_callback_sees_the_gradients_of_frozen_weights():
    seen = []
    agree(
        optimizer=lambda model: Adam(model.layers[1].parameters()),
        callback=lambda model, optimizer: lambda epoch, history: seen.append(grads(model.parameters())),
    )
    assert seen[6] == approx(seen[13])


class Product(mg.Module):
    """Here one weight is a factor in the other's gradient, so neither may move before both are known."""

    def __init__(self):
        self.a, self.b = Value(0.5), Value(-0.7)

    def __call__(self, x):
        return self.a * self.b + self.a * x[0] + (self.b * x[1]).tanh()

    def parameters(self):
        return [self.a, self.b]


@pytest.mark.parametrize("make", [lambda: MLP(2, [6, 6, 1]), lambda: small(activation="tanh"), Product])
@pytest.mark.parametrize(("decay", "size"), [(0, 1), (0, 4), (0.1, 1)])
def test_plain_descent(make, decay, size, kernel, sources):
    agree(make, optimizer=lambda model: SGD(model.parameters(), 0.02, weight_decay=decay), batch_size=size, jit=True)
    assert kernel in sources


def test_ctrl_c_in_the_middle_of_compiled_code_keeps_the_progress(kernel):
    model = small(activation="tanh")
    before = mg.losses.mse(model.predict(X), Y)

    def interrupt(frame, event, argument):
        if frame.f_code.co_name == kernel and next(calls) == 30:
            raise KeyboardInterrupt

    calls, tracer = itertools.count(), sys.gettrace()
    sys.settrace(interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            fit(model, X, Y, epochs=10_000, batch_size=4)
    finally:
        sys.settrace(tracer)
    assert mg.losses.mse(model.predict(X), Y) < before and not any(grads(model.parameters()))


def test_a_loss_that_indexes_by_its_target_stays_on_the_engine():
    def weighted(p, t, weights=(1, 3)):
        return weights[t] * (p - t) ** 2

    model = small()
    by_hand = sum((1 + 2 * t) * (p - t) ** 2 for p, t in zip(model.predict(X), Y)) / len(Y)
    with pytest.warns(NotCompiledWarning, match="plain number"):
        history = fit(model, X, Y, loss=weighted, epochs=7, jit=True)
    assert not history.compiled and history.loss[0] == approx(by_hand)


def test_parameters_may_be_a_generator():
    class Lazy(Product):
        def parameters(self):
            yield from (self.a, self.b)

    assert Lazy().predict(X * 10)[:21] == Lazy().predict(X)
    agree(Lazy, jit=True)
