"""A transform notices when a bare number cuts its graph, and otherwise keeps out of the function's way."""

import contextlib
import contextvars
import copy
import math
import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pytest import approx

from micrograd_plus import (
    MLP,
    Dropout,
    NotCompiledWarning,
    Value,
    dot,
    grad,
    hessian,
    jacobian,
    jit,
    jvp,
    losses,
    primitive,
    to_floats,
    total,
)
from micrograd_plus._core.observers import observers
from micrograd_plus.graph import ancestors

from ..helpers import data, grads, values
from ..test_architecture import during
from ..test_micrograd_habits import cube

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::micrograd_plus.NotCompiledWarning")

CUT = "no graph joins them"
MODEL = MLP(1, [4, 1], activation="tanh", rng=0)
TRANSFORMS = [grad, jacobian, hessian, lambda f: lambda x: jvp(f, [x], [1])[1], lambda f: grad(grad(grad(f)))]
product = jit(lambda a, b: a * b)


class Spring:
    def energy(self, x):
        return math.sin(x.data)


def by_backward(x):
    (x**3).backward()
    return x.grad


def assigned_to_a_result(x):
    y = x * 1
    y.data = y.data**2
    return y + x


def in_a_thread(f):
    def threaded(x):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(f, x).result()

    return threaded


CUTS = {
    "direct": lambda x: x * x.data,
    "new leaf": lambda x: x + Value(x.data) ** 2,
    "method": lambda x: x + Spring().energy(x * 2),
    "other module": lambda x: x + data([x])[0] ** 2,
    "getattr": lambda x: x * getattr(x, "da" + "ta"),
    "beside a detach": lambda x: x.data**2 + (0 * x).detach(),
    "to_floats": lambda x: x * to_floats(x),
    "predict": lambda x: x + MODEL.predict([[x]])[0],
    "predict, compiled": lambda x: x + MODEL.predict([[x]] * 200)[0],
    "small term": lambda x: (x - 5) ** 2 + 1e-9 * x.data**2,
    "beside a large term": lambda x: 1e12 + x + math.sin(x.data),
    "tiny units": lambda x: 1e-40 * x / x.data**2,
    "beside a kink": lambda x: 100 * (x - 1).relu() + x.data,
    "exponent": lambda x: (x + 1) ** x.data,
    "backward": by_backward,
    "copy": lambda x: x * copy.deepcopy(x),
    "jit": lambda x: product(x, x.data),
    "hand-written": lambda x: x + cube(Value(x.data)).data,
    "assigned": assigned_to_a_result,
    "inner function": lambda x: grad(lambda y: y * y * x.data)(1.0),
    "inner argument": lambda x: grad(lambda y: y * y)(x.data),
    "inner tangent": lambda x: jvp(lambda y: y * y, [x], [x.data])[1],
    "thread": in_a_thread(lambda x: (x * 2).data * x),
    "dropout": lambda x: total(Dropout(0.5)([x * x.data] * 20)),
    "end of a domain": lambda x: x + math.asin(x.data),
}


@pytest.mark.parametrize("name", CUTS)
@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("kind", [float, Value])
def test_a_cut_is_an_error(name, transform, kind):
    with pytest.raises(ValueError, match=CUT):
        transform(CUTS[name])(kind(1.0))


def test_a_cut_that_shows_only_in_the_second_derivative():
    with pytest.raises(ValueError, match=CUT):
        hessian(lambda x: Value(x.data) ** 2)(0.0)


def test_a_cut_deep_inside_a_network():
    layers = MLP(12, [12] * 25 + [1], activation="tanh", init="xavier", rng=0)
    with pytest.raises(ValueError, match=CUT):
        grad(lambda xs: layers([x * x.data for x in xs]))([0.1] * 12)


def shifted_softmax(x):
    scores = [x * 700, x * 700 + 1]
    peak = max(data(scores))
    parts = [(score - peak).exp() for score in scores]
    return x * parts[1] / total(parts)


rounded = primitive("rounded", round, lambda out, x: 1.0)
halved = jit(lambda x: x * x.detach())


@pytest.mark.parametrize(
    ("f", "slope"),
    [
        (lambda x: x * x * 2 if x.data > 0 else x, 4),
        (lambda x: x * 2 if x.data <= 1 else x * x * 5, 2),
        (lambda x: x * 3 if x.data == 1 else x * x, 3),
        (lambda x: x + math.floor(x.data) + float(x.data > 1), 1),
        (lambda x: ((x - x.data).exp() + (0 - Value(x.data)).exp()).log() + x.data, math.e / (1 + math.e)),
        (shifted_softmax, math.e / (1 + math.e)),
        (lambda x: x * x.detach(), 1),
        (lambda x: x * x.detach().data, 1),
        (lambda x: x * x.detach() * 2 if x.data else x, 2),
        (lambda x: halved(x) * 2 if x.data else x, 2),
        (lambda x: x + (round(x.data) - x).detach(), 1),
        (lambda x: rounded(x) + shifted_softmax(x), 1 + math.e / (1 + math.e)),
        (lambda x: (2 - x - x).relu() + (1 - x).sqrt().detach() + x * (x.data > 0), 1),
        (lambda x: cube(x) * 2, 6),
        (in_a_thread(lambda x: x * x * 3), 6),
    ],
)
def test_harmless_uses_of_data(f, slope):
    assert grad(f)(1.0).data == approx(slope)


@pytest.mark.parametrize(("transform", "expected"), list(zip(TRANSFORMS, [12, 12, 12, 12, 6])))
@pytest.mark.parametrize("wrap", [lambda f: f, jit])
def test_a_function_that_logs_its_result_is_called_once(transform, expected, wrap):
    log, batches, power = [], iter(range(10)), wrap(lambda x, k: x**3 + k)

    def loss(x):
        out = power(x, float(next(batches)))
        log.append(out.data)
        return out

    assert data([transform(loss)(2.0) for _ in range(10)]) == [expected] * 10 and log == list(range(8, 18))


@pytest.mark.parametrize(
    "look",
    [
        lambda x: (x > 0, x == 2, f"{x:.2f}", repr(x)),
        lambda x: x.detach().data,
        lambda x: (MODEL.parameters()[0].data, MODEL.layers[0].weights, (MODEL([1.0]) * 2).data),
        lambda x: MODEL.predict([[1.0]]),
        lambda x: (MODEL([x]), losses.cross_entropy([x, x], 0), grad(lambda y: x * y)(x)),
        lambda x: jit(lambda v: v[0] * v[0])([x]),
    ],
)
def test_what_takes_no_number_from_the_arguments_is_not_suspect(look):
    calls = []
    assert grad(lambda x: (calls.append(look(x)), x * 3)[1])(2.0).data == 3 and len(calls) == 1


def test_a_suspect_function_that_cannot_be_repeated_gets_a_warning():
    batches = iter(range(1, 10))
    with pytest.warns(RuntimeWarning, match=r"next batch.*x.detach\(\).data") as caught:
        assert grad(lambda x: x * next(batches) if x.data > 0 else x)(1.0).data == 1
    assert caught[0].filename == __file__
    last = iter([5])
    with pytest.warns(RuntimeWarning, match="StopIteration"):
        assert grad(lambda x: x * next(last) if x.data > 0 else x)(1.0).data == 5


@pytest.mark.parametrize("use", [lambda m: m([2.0]), lambda m: m.predict([[2.0]])[0], lambda m: m.parameters()[0]])
def test_loading_the_arguments_into_a_model_is_an_error_that_nudges_nothing(use):
    model = MLP(1, [1])

    def loss(numbers):
        for parameter, number in zip(model.parameters(), numbers):
            parameter.data = number.data
        return use(model)

    with pytest.raises(ValueError, match=CUT):
        grad(loss)([3.0, 4.0])
    assert data(model.parameters()) == [3, 4]


@pytest.mark.parametrize("rows", [1, 200])
@pytest.mark.parametrize("read", [lambda m, X: m.predict(X)[0], lambda m, X: m.layers[0].weights[0][0]])
def test_numbers_that_come_from_the_arguments_by_way_of_their_model(read, rows):
    model = MLP(1, [1])
    before = data(model.parameters())
    with pytest.raises(ValueError, match=r"gradients\(loss, model.parameters"):
        grad(lambda ps: dot(ps, ps) + read(model, [[2.0]] * rows))(model.parameters())
    slopes = grad(lambda ps: (read(model, [[2.0]] * rows), dot(ps, [5, 6]))[1])(model.parameters())
    assert data(slopes) == [5, 6] and data(model.parameters()) == before


def test_the_check_leaves_what_one_call_leaves():
    def state_after(wrap):
        random.seed(0), np.random.seed(0)
        drop, dice, (w, count) = Dropout(0.5, rng=0), np.random.default_rng(0), values(2, 0)

        def f(x):
            (w * w).backward()
            count.data += 1
            noise = random.random() + np.random.rand() + dice.random()
            return total(drop([x * w] * 9)) * noise if x.data > 0 else x

        wrap(f)(Value(1.0))
        return w.data, w.grad, count.data, random.random(), np.random.rand(), dice.random(), drop.rng.random()

    assert state_after(grad) == state_after(lambda f: f)


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_number_that_is_assigned_after_its_use_is_an_error(transform):
    state = Value(3.0)

    def step(x):
        out = x * state
        state.data = 5.0
        return out

    with pytest.raises(ValueError, match="changed from 3 to 5"):
        transform(step)(2.0)


def test_afterwards_every_node_is_an_ordinary_value():
    kept, w = [], Value(3.0)

    def f(x):
        kept.extend([x, x * 2, type(x)(1.0), copy.copy(x), copy.deepcopy(x), pickle.loads(pickle.dumps(x * x))])
        with pytest.raises(TypeError, match="'Value' and 'int'"):
            x // 2
        return x**3

    kept.append(grad(grad(f))(w))
    with pytest.raises(ZeroDivisionError):
        grad(lambda x: kept.append(x + 1) or x / 0)(w)
    contexts = []
    grad(lambda x: contexts.append(contextvars.copy_context()) or x)(1.0)
    kept.append(contexts[0].run(Value, 1.0))
    assert {type(node) for node in ancestors(kept)} == {Value}


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_at_any_moment_leaves_nothing_behind():
    def interrupt():
        if not interrupted:
            interrupted.append(True)
            raise KeyboardInterrupt

    w, moment, interrupted = Value(3.0), 0, [True]
    while interrupted:
        moment, interrupted, kept = moment + 1, [], [w]

        def f(x, kept=kept):
            kept.append(x * 2)
            return x * x.detach() * 2 if w.data > 0 else x

        with contextlib.suppress(KeyboardInterrupt):
            during(lambda f=f: grad(f)(w), moment, interrupt)
        assert observers() == () and w.data == 3 and {type(node) for node in ancestors(kept)} == {Value}
    assert moment > 500


def test_another_threads_reads_are_its_own():
    w, calls, barrier = Value(3.0), [], threading.Barrier(2, timeout=30)

    def f(x):
        calls.append(barrier.wait())
        barrier.wait()
        return x * 2

    def other():
        barrier.wait()
        seen = (w * 2).data, grad(lambda y: y * y)(w).data
        barrier.wait()
        return seen

    with ThreadPoolExecutor(1) as pool:
        elsewhere = pool.submit(other)
        assert grad(f)(w).data == 2 and elsewhere.result() == (6, 6)
    assert len(calls) == 1 and type(w) is Value


def test_jit_inside_grad_compiles_once_for_watched_and_ordinary_values():
    w = Value(2.0)
    f = jit(lambda x, xs: [x * xs[0] * w])
    assert grad(lambda x: f(x, [x])[0])(3.0).data == 12
    source, x = f.source, Value(1.0)
    f(x, [x * 1])[0].backward()
    assert f.source is source and grads([x, w]) == [4, 1]


def test_jit_around_grad_does_not_hide_a_cut():
    with pytest.warns(NotCompiledWarning), pytest.raises(ValueError, match=CUT):
        jit(grad(lambda x: x + Spring().energy(x)))(1.0)
