import math

import numpy as np
import pytest
from pytest import approx

import micrograd_plus as mg
from micrograd_plus import SGD, Adam, AdamW, Optimizer, RMSprop, Value
from micrograd_plus._core.fields import fields_of

from ..helpers import data, values

SETTINGS = [
    ("SGD", {"lr": 0.01}),
    ("SGD", {"lr": 0.01, "momentum": 0.9, "weight_decay": 0.1}),
    ("RMSprop", {}),
    ("RMSprop", {"lr": 0.003, "alpha": 0.9, "momentum": 0.5, "weight_decay": 0.1}),
    ("Adam", {}),
    ("Adam", {"lr": 0.1, "betas": (0.8, 0.9), "eps": 1e-3, "weight_decay": 0.1}),
    ("AdamW", {}),
    ("AdamW", {"lr": 0.1, "weight_decay": 0.3}),
]


def bowl(a, b, c):
    return (a - 1) ** 2 + 3 * (b * a).sin() + (c * b) ** 2


@pytest.mark.parametrize(("name", "options"), SETTINGS)
def test_fifty_steps_agree_with_pytorch(torch, name, options):
    start = [0.5, -1.5, 2.0]
    params, tensors = values(*start), [torch.tensor(x, requires_grad=True) for x in start]
    ours, theirs = getattr(mg, name)(params, **options), getattr(torch.optim, name)(tensors, **options)
    for step in range(50):
        if step == 25:
            ours.lr = theirs.param_groups[0]["lr"] = ours.lr / 2
        for optimizer, inputs in ((ours, params), (theirs, tensors)):
            optimizer.zero_grad()
            bowl(*inputs).backward()
            optimizer.step()
    assert data(params) == approx([t.item() for t in tensors], rel=1e-9)


@pytest.mark.parametrize("kind", [SGD, RMSprop, Adam, AdamW])
@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_a_non_finite_gradient_changes_nothing(kind, bad):
    params, untouched = values(1, 2), values(1, 2)
    optimizer = kind(params, lr=0.1)
    params[0].grad, params[1].grad = 1.0, bad
    with pytest.raises(FloatingPointError, match="gradient of parameter 1"):
        optimizer.step()
    assert data(params) == [1, 2]
    for each in (*params, *untouched):
        each.grad = 1.0
    optimizer.step()
    kind(untouched, lr=0.1).step()
    assert data(params) == data(untouched)


def test_a_step_that_would_overflow_is_refused():
    w = Value(1, label="w")
    w.grad = 1e308
    with pytest.raises(FloatingPointError, match="update of parameter 'w'"):
        SGD([w], lr=100).step()
    assert w.data == 1


def test_a_parameter_listed_twice_moves_once():
    w = Value(1)
    w.grad = 1.0
    SGD([w, w], lr=0.25).step()
    assert w.data == 0.75


@pytest.mark.parametrize(
    ("params", "lr", "words"),
    [(mg.MLP(1, [1]), 1, "parameters"), ([1.0], 1, "Value"), ([Value(1) * 2], 1, "leaf"), ([Value(1)], -1, "lr")],
)
def test_bad_arguments(params, lr, words):
    with pytest.raises((TypeError, ValueError), match=words):
        SGD(params, lr=lr)


class Adagrad(Optimizer):
    memory_count = 1

    def __init__(self, params, lr=0.01, eps=1e-10):
        super().__init__(params, lr)
        self.eps = eps

    def update(self, weights, grads, memories, step):
        squares = [s + g * g for s, g in zip(memories[0], grads)]
        return [w - self.lr * g / (s**0.5 + self.eps) for w, g, s in zip(weights, grads, squares)], [squares]


class Normalised(Optimizer):
    """Each weight's step depends on the others, and on the Values, so this rule must never be traced."""

    def update(self, weights, grads, memories, step):
        size = math.hypot(*[p.grad for p in self.params])
        return [w - self.lr * g / size for w, g in zip(weights, grads)], []


def test_every_optimizer_has_its_settings_here():
    public = [getattr(mg, name) for name in mg.__all__]
    kinds = {kind.__name__ for kind in public if isinstance(kind, type) and issubclass(kind, Optimizer)}
    assert kinds - {"Optimizer"} == {name for name, _ in SETTINGS}


@pytest.mark.parametrize(("name", "options"), SETTINGS)
def test_every_setting_is_declared_and_comes_back_from_a_file(name, options, tmp_path):
    first, second = getattr(mg, name)(values(1, 2), **options), getattr(mg, name)(values(1, 2), lr=9)
    first.params[0].grad = 1.0
    first.step()
    mg.save(first.state_dict(), tmp_path / "state.json")
    second.load_state_dict(mg.load(tmp_path / "state.json"))
    assert vars(second) | {"params": None} == vars(first) | {"params": None}
    assert set(vars(first)) == {"params", "_steps_taken", "_remembered", *fields_of(type(first))}


@pytest.mark.parametrize("batch_size", [None, 1])
def test_an_optimizer_of_ones_own_is_compiled_and_agrees_with_pytorch(torch, batch_size):
    X, y = mg.datasets.moons(30)
    model = mg.MLP(2, [3, 1], activation="tanh")
    module, size = mg.to_torch(model), batch_size or 30
    theirs = torch.optim.Adagrad(module.parameters(), lr=0.1, eps=0.5)
    for start in list(range(0, 30, size)) * 40:
        theirs.zero_grad()
        rows, targets = (torch.tensor(side[start : start + size]).double() for side in (X, y))
        ((module(rows)[:, 0] - targets) ** 2).mean().backward()
        theirs.step()
    optimizer = Adagrad(model.parameters(), lr=0.1, eps=0.5)
    assert mg.fit(model, X, y, optimizer=optimizer, epochs=40, batch_size=batch_size, shuffle=False).compiled
    assert data(model.parameters()) == approx(data(mg.from_torch(module).parameters()), rel=1e-9)


def test_a_rule_that_reads_the_values_sees_them_up_to_date():
    def run(choice):
        model = mg.MLP(2, [3, 1], rng=0)
        optimizer = Normalised(model.parameters(), 0.01)
        return mg.fit(model, *mg.datasets.moons(30), optimizer=optimizer, epochs=40, batch_size=1, seed=0, jit=choice)

    assert run(None).compiled and run(None).loss == approx(run(False).loss)


@pytest.mark.parametrize("base", [Optimizer, SGD, AdamW])
def test_a_subclasses_own_settings_go_through_state_dict(base):
    class Own(base):
        def __init__(self, params, eps=1e-3):
            super().__init__(params, 0.1)
            self.eps, self.steps, self.log, self.report = eps, eps, [eps], print

    restored = Own(values(1))
    restored.load_state_dict(Own(values(1), eps=0.5).state_dict())
    assert (restored.eps, restored.steps, restored.log, restored.state_dict()["steps"]) == (0.5, 0.5, [0.5], 0)


@pytest.mark.parametrize(
    "result",
    [None, [1.0, 2.0], ([1.0, 2.0], None), ([1.0, 2.0], [0.0, 0.0]), ([1.0], []), ([1.0, 2.0], [[0.0, 0.0]])],
    ids=repr,
)
def test_a_rule_that_gives_the_wrong_shape_changes_nothing(result):
    optimizer = type("Wrong", (Optimizer,), {"update": lambda *_: result})(values(5, 6), 0.1)
    with pytest.raises(TypeError, match="update must give a pair"):
        optimizer.step()
    assert data(optimizer.params) == [5, 6]


class Scheduled(SGD):
    """Its rate is worked out on each read, which a rule that is written into compiled code would not see."""

    lr = property(lambda self: 0.1 / (1 + self.current_memory()[0]), lambda self, rate: None)


class Fading(AdamW):
    def _decayed(self, weights, grads):
        self.calls = getattr(self, "calls", 0) + 1
        return [w * (1 - 0.1 / self.calls) for w in weights], grads


@pytest.mark.parametrize("kind", [Scheduled, Fading])
def test_a_subclass_is_not_trusted_for_the_rule_that_it_inherits(kind):
    def run(choice):
        model = mg.MLP(2, [3, 1], rng=0)
        options = {"optimizer": kind(model.parameters()), "epochs": 40, "batch_size": 1, "seed": 0, "jit": choice}
        return mg.fit(model, *mg.datasets.moons(30), **options)

    assert run(None).compiled and run(None).loss == approx(run(False).loss)


def test_memories_in_arrays_and_settings_made_on_the_way_go_through_a_file(tmp_path):
    class Own(Optimizer):
        memory_count = 1

        def update(self, weights, grads, memories, step):
            self.largest = max(weights)
            return weights, [np.array(memories[0]) + 2]

    first, second = Own(values(3), 0.1), Own(values(3), 0.1)
    first.step()
    mg.save(first.state_dict(), tmp_path / "state.json")
    second.load_state_dict(mg.load(tmp_path / "state.json"))
    assert (second.largest, second.current_memory()) == (3, (1, [[2]]))


def test_forgetting_the_base_class_is_named():
    with pytest.raises(TypeError, match=r"Own.__init__ must call super"):
        type("Own", (Optimizer,), {"__init__": lambda self: None})().step()
