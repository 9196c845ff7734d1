"""A trace never gives a stale answer."""

import collections
import enum
import itertools
import linecache
import math
import random
import time
import types
import warnings
from dataclasses import dataclass

import numpy as np
import pytest

from micrograd_plus import MLP, Embedding, Module, Neuron, NotCompiledWarning, Value, dot, gradients, jit, losses

from ..helpers import HandBuilt, values
from ..test_micrograd_habits import cube

W = Value(1.0)
SCALE = 2.0


def catches(x):
    try:
        return W * x.log()
    except ValueError:
        return W * 7


def run_both(f, calls, reset=lambda: None):
    """Results and W's gradients, eager and jitted, and the warnings."""
    seen = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for each in (f, jit(f)):
            random.seed(1), np.random.seed(1), reset()
            seen.append([])
            for W.data, x in calls:
                W.grad = 0.0
                out = each(x)
                out.backward()
                seen[-1] += [out.data, W.grad]
    assert seen[1] == pytest.approx(seen[0])
    return [warning for warning in caught if warning.category is NotCompiledWarning]


@pytest.mark.parametrize(
    ("f", "wrap"),
    [
        (lambda x: W * x if x > 0 else W * 5, Value),
        (lambda x: W * x if x > 0 else W * 5, float),
        (lambda x: W * x if W > 0 else W * 5, float),
        (lambda x: W * 3 if x else W * 5, float),
        (lambda x: W * 3 if x == 0 else W * 5, Value),
        (lambda x: W * (x in {0.0, 9.0}), float),
        (lambda x: W * x.data, Value),
        (lambda x: x * W.data, Value),
        (lambda x: x + W.grad, Value),
        (lambda x: max(x, W) * 2, Value),
        (lambda x: sorted([x, W])[0] * 2, Value),
        (lambda x: W * math.sin(x), float),
        (lambda x: W * float(f"{x:.1f}"), Value),
        (lambda x: W * x * random.random(), float),
        (lambda x: W * x * np.random.rand(), float),
        (lambda x: W * x * (time.time() > 0), float),
        (lambda x: cube(W * x), float),
    ],
)
def test_what_a_graph_cannot_show_runs_eagerly_and_names_the_line(f, wrap):
    calls = [(1.0, wrap(2)), (1.0, wrap(-3)), (-2.0, wrap(0)), (4.0, wrap(1))]
    (warning,) = run_both(f, calls)
    line = linecache.getline(warning.filename, warning.lineno)
    assert "(lambda x:" in line or "x.data**3" in line


@pytest.mark.parametrize("first", [-1, 1])
def test_a_caught_error(first):
    run_both(catches, [(1.0, Value(x)) for x in (first, 2, -2, 3)])


def test_randomness_that_is_hidden_in_a_constructor_or_an_object():
    rng = random.Random()
    run_both(lambda x: W * Neuron(1, nonlin=False)(x), [(1.0, 1.0)] * 3)
    run_both(lambda x: W * rng.random(), [(1.0, 1.0)] * 3, lambda: rng.seed(0))


def test_side_effects_happen_once_per_call():
    log, box, counter = [], types.SimpleNamespace(), itertools.count(1)

    def keeps(x):
        box.last = W * x
        return box.last

    run_both(lambda x: (log.append(1), W * len(log))[1], [(1.0, 1.0)] * 3, log.clear)
    run_both(keeps, [(1.0, 1.0), (1.0, 5.0)])
    assert (len(log), box.last.data) == (3, 5)
    with pytest.warns(NotCompiledWarning):
        ticking = jit(lambda x: x * next(counter))
        assert [ticking(Value(1)).data for _ in range(3)] == [1, 2, 3]


def test_a_function_that_changes_its_argument():
    f, rows = jit(lambda row: W * row.pop()), [[1.0, 2.0], [3.0, 4.0]]
    with pytest.warns(NotCompiledWarning, match="changes its arguments"):
        f(rows[0]), f(rows[1])
    assert rows == [[1], [3]]


@pytest.mark.parametrize(
    "f",
    [
        lambda i: W * [10.0, 20.0, 30.0][i],
        lambda i: W * {0: 1.0, 1: 5.0}.get(i, 9.0),
        lambda i: W**i + sum(W for _ in range(i)),
        lambda i: W * 2 if i == 1 else W * (i // 2),
        lambda i: losses.cross_entropy([W, W * 2, W * 3], i),
    ],
)
def test_an_int_as_an_index_or_a_class_compiles(f):
    assert not run_both(f, [(2.0, i) for i in (0, 1, 2, 1, np.int64(0), 2)])


def helper(x):
    return x * SCALE


def test_a_rebound_global_also_inside_a_helper(monkeypatch):
    f = jit(lambda x: helper(x) + 1)
    assert f(Value(1)).data == 3
    monkeypatch.setitem(globals(), "SCALE", 5.0)
    assert f(Value(1)).data == 6
    monkeypatch.setitem(globals(), "SCALE", Value(5.0))
    f(Value(1)).backward()
    assert SCALE.grad == 1
    monkeypatch.setitem(globals(), "helper", abs)
    assert f(Value(1)).data == 2


@dataclass(slots=True)
class Settings:
    gain: float


class Doubling(MLP):
    extra = 2.0

    def __init__(self):
        super().__init__(1, [2, 1], activation="tanh")
        self.noise = random.random()

    def __call__(self, x):
        return super().__call__(x) * self.extra


@pytest.mark.filterwarnings("error::micrograd_plus.NotCompiledWarning")
def test_every_kind_of_change_is_noticed(monkeypatch):
    model, k, table, settings, (w, _) = Doubling(), 1.0, {"a": [1.0]}, Settings(1.0), values(1, 2)
    w.mask = 1.0

    def f(x):
        return model(x) * k * sum(table["a"]) * settings.gain * w.mask * w

    def rebind():
        nonlocal model, k
        model, k = Doubling(), 3.0

    compiled = jit(f)
    for change in [
        lambda: None,
        rebind,
        lambda: table["a"].append(2.0),
        lambda: table["a"].__setitem__(0, 7.0),
        lambda: table.update(a=[4.0]),
        lambda: setattr(settings, "gain", 9.0),
        lambda: setattr(w, "mask", 0.5),
        lambda: monkeypatch.setattr(Doubling, "extra", 3.0),
        lambda: setattr(model, "extra", 5.0),
        lambda: setattr(model.layers[0].neurons[1], "activation", "sigmoid"),
        lambda: model.layers[0].neurons[0].w.__setitem__(0, Value(8)),
        lambda: monkeypatch.setattr(Value, "tanh", lambda x: x * x),
        lambda: model.layers.append(Neuron(1, activation="softplus")),
    ]:
        change()
        assert compiled(0.5).data == pytest.approx(f(0.5).data) and compiled(0.5)._op == "f"


def test_a_subclass_whose_call_draws_or_branches():
    class Dropout(Module):
        def __call__(self, x):
            return W * x * (random.random() > 0.5)

    class Clipped(Neuron):
        def __call__(self, x):
            return min(super().__call__(x) * 0 + W * x, W * 2)

    for model in (Dropout(), Clipped(1)):
        assert run_both(model, [(1.0, float(x)) for x in range(6)])


@pytest.mark.parametrize(
    ("f", "calls"),
    [
        (lambda x: W * (x / 255 if isinstance(x, int) else x), [0, 255]),
        (lambda x: W * (x if isinstance(x, Value) else max(x, 0.0)), [1.0, -2.0]),
        (lambda x: W * 1 + (x * x if x.label != "b" else 0), [Value(0, label="b"), Value(3, label="b"), Value(2)]),
        (lambda x: W * 1 + (x * x if x is not W else 0), [Value(0), W]),
    ],
)
def test_code_that_could_tell_an_argument_from_its_stand_in(f, calls):
    run_both(f, [(2.0, x) for x in calls])


def test_a_leaf_that_is_given_back_keeps_its_gradient():
    with pytest.warns(NotCompiledWarning, match="leaf"):
        out, x = jit(lambda number: ((x := Value(number)) * 3, x))(1.0)
    out.backward()
    assert x.grad == 3


def test_a_function_that_always_needs_a_new_trace_says_so():
    rows = [float(i) for i in range(100)]
    (warning,) = run_both(lambda i: W * rows[i], [(1.0, i) for i in range(100)])
    assert "new trace" in str(warning.message)


class Mode(enum.Enum):
    ON = 1


@dataclass(frozen=True)
class Frozen:
    gain: float = 2.0


Pair = collections.namedtuple("Pair", "w b")
MODEL, HAND_BUILT = Doubling(), HandBuilt([1, 2, 1], random.random)
CONFIGS = Frozen(), Pair(2.0, 3.0), types.SimpleNamespace(gain=2.0), Mode.ON, np.array([1.0, 2.0])


@pytest.mark.parametrize(
    ("f", "arguments"),
    [
        (lambda x: W * x * CONFIGS[0].gain * CONFIGS[1].b * CONFIGS[2].gain * (CONFIGS[3] == Mode.ON), [1.0, 2.0]),
        (lambda x: W * np.dot(CONFIGS[4], x), [np.array([1.0, 2.0]), np.array([3.0, 5.0])]),
        (lambda p: W * p.w + p.b, [Pair(1.0, 2.0), Pair(3.0, 4.0)]),
        (lambda x: MODEL(x) + W * dot(MODEL.parameters(), MODEL.parameters()), [1.0, 2.0]),
        (lambda x: HAND_BUILT([x]) * W, [1.0, 2.0]),
        (lambda flag: W * 2 if flag else W * 3, [np.True_, np.False_]),
    ],
)
def test_ordinary_code_compiles(f, arguments):
    assert not run_both(f, [(2.0, each) for each in arguments])


def test_only_the_int_that_is_an_index_is_frozen():
    f = jit(lambda row, y: [W * row[0], W * row[1]][y])
    assert {f([i, i + 1], i % 2)._op for i in range(100)} == {"lambda"}


def test_changes_to_classes_code_and_arrays(monkeypatch):
    class Base:
        gain = 1.0

    class Child(Base):
        def __call__(self, x, shift=0.0):
            return W * x * self.gain + shift

    model, table, options = Child(), np.ones(2), {}

    def f(x):
        return helper(model(x, **options)) * table[1]

    compiled = jit(f)
    for change in [
        lambda: None,
        lambda: setattr(Child, "gain", 5.0),
        lambda: options.update(shift=2.0),
        lambda: table.fill(3.0),
        lambda: monkeypatch.setattr(helper, "__code__", (lambda x: x * x).__code__),
    ]:
        change()
        assert compiled(0.5).data == pytest.approx(f(0.5).data) and compiled(0.5)._op == "f"


@pytest.mark.parametrize("whole", [2, np.int64(2), [[2]]], ids=repr)
def test_an_int_beside_an_argument_that_cannot_be_traced(whole):
    f = jit(lambda x, n: W * 0 + math.sin(x))
    with pytest.warns(NotCompiledWarning, match="plain number"):
        assert [f(x, whole).data for x in (1.0, 2.0)] == [math.sin(1), math.sin(2)]


def test_a_weight_that_is_replaced_by_its_own_number():
    weights = values(*range(9))
    f, last = jit(lambda x: dot(weights, [x] * 9)), weights[-1]
    for _ in range(2):
        f(1.0)
    weights[-1] = last.data
    f(1.0).backward()
    assert (weights[0].grad, last.grad) == (1, 0)


def test_gradients_by_an_argument_that_another_may_be_made_from():
    slope, x = jit(lambda x, y: gradients(x * y, x)), Value(2.0)
    with pytest.warns(NotCompiledWarning, match="gradients"):
        assert [slope(x, y).data for y in (Value(4.0), Value(4.0), x * x)] == [4, 4, 12]


def test_gradients_by_a_row_that_may_be_looked_up_twice():
    table = Embedding(2, 1)
    table.rows = [[Value(3.0)], [Value(5.0)]]
    slope = jit(lambda i, j: gradients(dot(row := table(i), table(j)), row[0]))
    with pytest.warns(NotCompiledWarning, match="gradients"):
        assert [slope(0, j).data for j in (1, 1, 0)] == [5, 5, 6]


def test_gradients_by_a_value_of_its_own_compiles():
    slope = jit(lambda t: gradients(W * (x := Value(t)) ** 2, x))
    assert [slope(t).data for t in (1.0, 2.0, 3.0)] == [2 * W.data * t for t in (1, 2, 3)] and slope.source


def test_arrays_whose_arithmetic_is_not_that_of_numbers():
    w = Value(0.0)
    masked, gap = jit(lambda pad: (w * ~pad).sum()), jit(lambda a, b: (w + 1) * (a - b).sum())
    assert gap(np.array([5]), np.array([1])).data == 4 and gap.source
    with pytest.warns(NotCompiledWarning, match="astype"):
        masked(np.array([True, False])).backward()
        assert gap(np.uint8([1]), np.uint8([5])).data == 252
    assert w.grad == 1


def test_an_unsigned_scalar_wraps_around_as_on_the_engine():
    w = Value(1.0)
    gap = jit(lambda a, b: w * (a - b))
    with np.errstate(over="ignore"):
        assert [gap(np.uint8(a), np.uint8(b)).data for a, b in [(5, 1), (5, 1), (1, 5)]] == [4, 4, 252]
