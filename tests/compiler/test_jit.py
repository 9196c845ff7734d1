import copy
import gc
import math
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from micrograd_plus import (
    MLP,
    Module,
    NotCompiledWarning,
    Value,
    dot,
    fit,
    grad,
    jit,
    losses,
    primitive,
    total,
    track_source,
)
from micrograd_plus.compiler import trace
from micrograd_plus.compiler.jit import policy

from .. import programs
from ..catalogue import CATALOGUE, IDS, free
from ..helpers import data, grads, values

pytestmark = pytest.mark.filterwarnings("error::micrograd_plus.NotCompiledWarning")


def outcome(f, *numbers, live=()):
    inputs = values(*numbers)
    for each in live:
        each.grad = 0.0
    out = f(*inputs)
    (out * 2).backward()
    return [out.data, *grads([*inputs, *live])]


@given(programs.programs, programs.points, st.lists(programs.points, min_size=2, max_size=2))
def test_traced_at_one_point_and_right_at_others(program, first, others):
    w = Value(first[2])

    def f(a, b):
        return programs.run(program, [a, b, w])

    compiled = jit(f)
    compiled(*values(*first[:2]))
    for a, b, w.data in others:
        assert outcome(compiled, a, b, live=[w]) == approx(outcome(f, a, b, live=[w]), abs=1e-9)
    assert compiled(*values(1, 2))._op == "f"


@given(programs.programs, programs.points, programs.points)
def test_jit_and_grad_nest_either_way(program, first, point):
    def f(xs):
        return programs.run(program, xs)

    def steepness(f):
        return lambda *xs: dot(grad(f)(xs), [1, 2, 3])

    outside, inside = jit(steepness(f)), steepness(jit(f))
    outcome(outside, *first), outcome(inside, *first)
    expected = approx(outcome(steepness(f), *point), abs=1e-8)
    assert outcome(outside, *point) == expected and outcome(inside, *point) == expected


@pytest.mark.parametrize("entry", CATALOGUE, ids=IDS)
@given(data=st.data())
def test_every_op_compiles(entry, data):
    f, _, point = free(entry, data.draw(entry.inputs))
    compiled = jit(lambda *xs: f(*xs) + 0)
    assert outcome(compiled, *point) == approx(outcome(f, *point), abs=1e-12) and compiled.source


def test_a_call_is_one_node_and_parameters_stay_live():
    model = MLP(2, [30, 30, 1])

    def loss(x, y):
        return losses.mse(model(x), y)

    compiled, parameters = jit(loss), model.parameters()
    assert set(compiled([1.0, 2.0], 3.0)._prev) == set(parameters)
    source = compiled.source
    for p in parameters:
        p.data *= 0.5
    expected = outcome(lambda: loss([0.5, -1.0], 1.0), live=parameters)
    assert outcome(lambda: compiled([0.5, -1.0], 1.0), live=parameters) == approx(expected)
    assert compiled.source is source


def test_backward_twice_with_the_numbers_of_the_forward_pass():
    x = Value(3)
    y = jit(lambda x: x * x * x)(x)
    x.data = 100.0
    y.backward()
    y.backward()
    assert x.grad == 54 and type(x.grad) is float


def test_an_earlier_result_and_an_argument_that_is_also_a_parameter():
    w = Value(3)
    square = w * w
    jit(lambda x: x * square + w)(w).backward()
    assert w.grad == 28


@pytest.mark.parametrize(
    ("f", "args"),
    [
        (lambda xs: sum(map(Value, xs)) * 2, ([1.0, 2.0],)),
        (lambda xs: total(xs * 2 + 1), (np.array([1.0, 2.0]),)),
        (lambda row: Value(1) * row["a"] - row["b"], ({"a": 1.0, "b": 2},)),
        (lambda x, how, flag: log_or_exp(x, how) if flag else x, (Value(2), "log", True)),
        (lambda model, x: model(x), (MLP(1, [2, 1]), [1.0])),
        (lambda x: total([x * k for k in range(6000)]), (Value(1),)),
        (lambda x: sum(x * k for k in range(6000)), (Value(1),)),
        (lambda x: (-2.0) ** x * -x - -3 + (x * math.inf).tanh(), (Value(2),)),
        (lambda x: x * x, (3.0,)),
    ],
)
def test_kinds_of_arguments_and_code(f, args):
    compiled = jit(f)
    results = [each(*args) for each in (compiled, compiled, f)]
    numbers = [getattr(each, "data", each) for each in results]
    assert numbers == approx(numbers[-1:] * 3, rel=1e-14) and len(set(map(type, results))) == 1 and compiled.source


def log_or_exp(x, how):
    return x.log() if how == "log" else x.exp()


def test_several_outputs_keywords_and_methods():
    class Pair:
        w = Value(2)

        @jit
        def __call__(self, x, *, shift):
            return [self.w * x, self.w**3 + shift]

    pair, x = Pair(), Value(5)
    pair(Value(0), shift=0.0)
    first, second = pair(x, shift=1.0)
    (first + 10 * second).backward()
    assert data([first, second]) == [10, 9] and grads([x, Pair.w]) == [2, 125]


def test_a_new_shape_is_traced_anew_and_the_cache_is_bounded():
    compiled = jit(total)
    with pytest.warns(NotCompiledWarning, match="new trace"):
        assert [compiled([1.0] * n).data for n in range(1, 100)] == list(range(1, 100))
    assert len(compiled._specializations) <= policy.MAX_SPECIALIZATIONS


@pytest.mark.parametrize(
    ("f", "bad"),
    [
        (lambda x: x.log(), 0),
        (lambda x: 1 / x, 0),
        (lambda x: x**0.5, -1),
        (lambda x: (x**2).tanh(), 1e200),
        (lambda x: x.exp(), 1000),
        (lambda x: (x.sqrt(), x * 2)[1], -1),
        (lambda x: (1 - x).relu() * x.log(), -1),
        (lambda x: losses.hinge(2, x), 0),
    ],
)
def test_errors_are_those_of_eager_code(f, bad):
    compiled, errors = jit(f), []
    compiled(Value(1))
    for each in (f, compiled, jit(f)):
        with pytest.raises((ValueError, ArithmeticError)) as caught:
            each(Value(bad, label="x"))
        errors.append(repr(caught.value))
    assert len(set(errors)) == 1


@pytest.mark.parametrize("f", [lambda x, y: x.sqrt() * y, lambda x, y: (x * y).sqrt(), lambda x, y: x**0.5 + y])
def test_a_switched_off_path_stays_off_beside_an_infinite_slope(f):
    compiled = jit(f)
    compiled(*values(1, 1))
    assert outcome(compiled, 0, 0) == outcome(f, 0, 0)


def test_nan_times_zero_is_not_folded_away():
    compiled = jit(lambda x: x * 0)
    compiled(Value(1))
    assert math.isnan(compiled(Value(math.nan)).data)


def test_the_code_is_simplified():
    compiled = jit(lambda x: x.tanh() * x.tanh() * (Value(2) * 3) + (x.sigmoid(), 0)[1])
    compiled(Value(1))
    assert compiled.source.count("tanh") == 1 and "6.0" in compiled.source and "sigmoid" not in compiled.source


def test_names_never_become_code():
    name = "x); raise SystemExit #\nmath."
    compiled = jit(primitive(name, lambda x: 2 * x, lambda out, x: (2,)))
    assert outcome(compiled, 4) == [8, 4] and "raise SystemExit" not in compiled.source


def test_a_graph_past_the_limit_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(trace, "MAX_SIZE", 1000)
    with pytest.raises(ValueError, match="too many to compile"):
        jit(lambda x: sum(x * k for k in range(10**12)))(Value(1))


def test_a_call_can_be_pickled_and_leaves_no_cycle():
    compiled, x = jit(lambda x: x * x), Value(3)
    twin, y = pickle.loads(pickle.dumps((x, compiled(x))))
    y.backward()
    assert (twin.grad, x.grad) == (6, 0)
    gc.collect()
    compiled(x).backward()
    assert gc.collect() == 0


def test_a_result_that_is_not_numbers_comes_back_as_it_is():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotCompiledWarning)
        assert jit(lambda x: (x * 2, "text"))(Value(1))[1] == "text"


def test_a_copy_traces_for_itself():
    compiled = jit(MLP(1, [1]))
    compiled([1.0])
    twin = copy.deepcopy(compiled)
    assert set(twin([1.0])._prev) == set(twin.__wrapped__.parameters()) != set(compiled([1.0])._prev)


def test_a_numpy_number_assigned_to_a_parameter():
    w = Value(1)
    compiled = jit(lambda x: w * w * x)
    compiled(1.0)
    w.data = np.float64(3)
    compiled(2.0).backward()
    assert w.grad == 12 and type(w.grad) is float


def test_inside_track_source_and_beside_another_thread():
    def elsewhere():
        x = Value(3)
        (x * x.detach()).backward()
        return x.grad if x > 0 and not hasattr(x, "made_at") else None

    with ThreadPoolExecutor(1) as pool, track_source():
        found = trace.trace(lambda xs: [xs[0] * pool.submit(elsewhere).result()], [1.0])
        compiled = jit(lambda x: x * x)
        assert outcome(compiled, 4) == [16, 16] and compiled.source
    assert [node.numbers for node in found.nodes] == [(1, 3)]


def halve_first(z):
    z[0] = z[0] / 2
    return z


def halve_slice(z):
    z[:1] = z[:1] / 2
    return z


@pytest.mark.parametrize("halve", [halve_first, halve_slice])
@pytest.mark.parametrize(
    ("pack", "unpack"),
    [
        (np.array, lambda r: r.copy()),
        (np.array, lambda r: r * 1),
        (list, np.array),
        (lambda r: r[0], lambda k: np.array([k, 5])),
    ],
)
def test_an_array_of_ints_rounds_what_is_assigned_to_it(halve, pack, unpack):
    warnings.simplefilter("ignore", NotCompiledWarning)
    w = Value(2.0)
    f = jit(lambda r: w * halve(unpack(r)).sum())
    assert [f(pack([k, 5])).data for k in (2, 2, 3, 5)] == [12, 12, 12, 14]
    assert [f(pack([k, 5.0])).data for k in (2.0, 3.0)] == [12, 13] and f(pack([5.0, 5.0])).op == "lambda"


def test_ints_still_compile_where_no_array_is_assigned_to():
    w = Value(2.0)
    in_a_list, in_an_array = jit(lambda r: w * sum(halve_first([*r]))), jit(lambda r: w * (r / 2).sum())
    assert [in_a_list([k, 5]).data for k in (2, 3)] == [12, 13] and in_a_list([7, 5]).op == "lambda"
    assert [in_an_array(np.array([k, 5])).data for k in (2, 3)] == [7, 8] and in_an_array.source


def test_fit_does_not_compile_an_assignment_into_a_row_of_ints():
    class Halving(Module):
        def __init__(self):
            self.w = Value(1.0)

        def __call__(self, x):
            return self.w * halve_first(np.array(x)).sum()

    with pytest.warns(NotCompiledWarning, match="array of ints"):
        assert fit(Halving(), [[2, 5], [3, 5]], [0, 0], epochs=1, jit=True).loss == [36]


@pytest.mark.parametrize("length", [1, 24, 64, 65, 79, 80, 81, 300])
@pytest.mark.parametrize("add_up", [dot, lambda ws, xs: total([w * x for w, x in zip(ws, xs)])])
def test_a_sum_of_products_is_right_however_it_is_written_out(length, add_up):
    ws, xs = [Value(k) for k in range(length)], [Value(2) for _ in range(length)]
    compiled = jit(lambda xs: add_up(ws, xs))
    result = compiled(xs)
    result.backward()
    assert ("sumprod" in compiled.source) == (length >= 80)
    assert result.data == length * (length - 1)
    assert grads(ws) == [2] * length and grads(xs) == list(range(length))
