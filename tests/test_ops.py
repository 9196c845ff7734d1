import importlib
import math
import pkgutil

import mpmath as mp
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import micrograd_plus
from micrograd_plus import Value, ops
from micrograd_plus._core.spelling import as_python, literal
from micrograd_plus.ops import Op

from .catalogue import CATALOGUE, IDS, derivative, free
from .helpers import grads, numbers_read, values

every_op = pytest.mark.parametrize("entry", CATALOGUE, ids=IDS)


def test_every_op_is_in_the_catalogue():
    names = [module.name for module in pkgutil.walk_packages(micrograd_plus.__path__, "micrograd_plus.")]
    declared = {op for name in names for op in vars(importlib.import_module(name)).values() if isinstance(op, Op)}
    assert {op for op in declared if op.has_formula} == {entry.op for entry in CATALOGUE}


@every_op
@given(data=st.data())
def test_value_and_slopes_match_mpmath(entry, data):
    whole = data.draw(entry.inputs)
    ours, exact, point = free(entry, whole)
    inputs = values(*point)
    out = ours(*inputs)
    out.backward()
    assert out.rule is entry.op
    assert type(out.data) is float and {type(x.grad) for x in inputs} == {float}
    assert out.data == approx(float(entry.exact(*map(mp.mpf, whole))), rel=1e-12, abs=1e-12)
    assert grads(inputs) == approx([derivative(exact, point, i) for i in range(len(point))], rel=1e-9, abs=1e-12)


@every_op
@given(data=st.data())
def test_a_rule_given_values_yields_the_same_slopes_as_graph(entry, data):
    numbers = [float(x) for x in data.draw(entry.inputs)]
    out = entry.op.value(*numbers)
    as_graph = entry.op.slopes(Value(out), *values(*numbers))
    assert [getattr(slope, "data", slope) for slope in as_graph] == list(entry.op.slopes(out, *numbers))
    assert not numbers_read(entry.op.slopes, Value(out), *values(*numbers)), "In place of an if, use STEP."


def test_a_branch_on_a_number_is_seen():
    assert numbers_read(lambda x: 1 if x > 0 else 0, Value(1)) and numbers_read(lambda x: x.data, Value(1))


@every_op
@given(data=st.data())
def test_an_op_written_as_python_matches_mpmath(entry, data):
    numbers = [float(x) for x in data.draw(entry.inputs)]
    code, _ = as_python(entry.op, [literal(x) for x in numbers], lambda op: "value")
    exact = float(entry.exact(*map(mp.mpf, numbers)))
    assert eval(code, {"math": math, "value": entry.op.value}) == approx(exact, rel=1e-12, abs=1e-12)


@every_op
@given(data=st.data())
def test_an_op_that_needs_nothing_never_raises(entry, data):
    count = len(data.draw(entry.inputs))
    numbers = data.draw(st.lists(st.floats(), min_size=count, max_size=count))
    assert entry.op.needs or type(entry.op.value(*numbers)) is float


def test_a_slope_is_more_graph():
    x = Value(0.3)
    (slope,) = ops.TANH.slopes(x.tanh(), x)
    slope.backward()
    assert x.grad == approx(float(mp.diff(mp.tanh, 0.3, 2)))


@pytest.mark.parametrize("x", [-2.0, -1.0, 0.3, 1.0, 5.0, math.inf])
@pytest.mark.parametrize("bounds", [(-1.0, 1.0), (None, 1.0), (-1.0, None), (1.0, -1.0)])
def test_clip_is_pytorchs_also_at_its_bounds(torch, x, bounds):
    ours, theirs = Value(x), torch.tensor(x, requires_grad=True)
    outputs = ours.clip(*bounds), theirs.clip(*bounds)
    for output in outputs:
        output.backward()
    assert outputs[0].data == outputs[1].item() and (ours.grad == theirs.grad.item() or math.isinf(outputs[0].data))


@pytest.mark.parametrize(("x", "value", "slope"), [(-1e300, 0, 0), (1e300, 1e300, 1), (-math.inf, 0, 0), (0.0, 0, 0.5)])
def test_gelu_far_out(x, value, slope):
    (output := (leaf := Value(x)).gelu()).backward()
    assert (output.data, leaf.grad) == (value, slope)
