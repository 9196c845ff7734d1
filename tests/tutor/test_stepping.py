import pytest
from hypothesis import given
from pytest import approx

from micrograd_plus import Value, jit, primitive, steps

from .. import programs
from ..helpers import AWKWARD, grads, values
from ..test_micrograd_habits import cube


@given(programs.programs, programs.points)
def test_run_to_the_end_it_is_backward_to_the_bit(program, point):
    stepped, direct = values(*point), values(*point)
    programs.run(program, direct).backward()
    for step in steps(programs.run(program, stepped)):
        for edge in step.edges:
            assert (edge.contribution, edge.after) == (step.node.grad * edge.slope, edge.before + edge.contribution)
        assert "+=" in str(step) or not step.edges
    assert grads(stepped) == grads(direct)


def test_it_goes_one_node_at_a_time_and_shows_where_paths_meet():
    x, w = values(2, -3)
    h = x * w
    y = h**2 + x
    walk = steps(y)
    assert next(walk).node is y and (x.grad, w.grad) == (1, 0)
    assert "h.grad += v1.grad * (2 * h) = 1 * (-12) = -12" in str(next(walk))
    assert str(next(walk)).splitlines()[2:4] == [
        "  x.grad += h.grad * w = -12 * (-3) = 36",
        "      it already held 1, so now 1 + 36 = 37",
    ]
    assert next(walk, None) is None


@pytest.mark.parametrize("op", [cube, jit(lambda x: x**3), primitive("cube", lambda x: x**3, lambda out, x: 3 * x * x)])
def test_custom_ops(op):
    x = Value(2)
    *_, last = steps(op(x) * 5)
    assert (last.edges[0].slope, last.edges[0].contribution, x.grad) == (12, 60, 60) and "5 * 12 = 60" in str(last)


def test_a_wrong_closure_is_not_dressed_up_as_the_chain_rule():
    x = Value(2)
    out = Value(4, (x,), "bad")
    out._backward = lambda: setattr(x, "grad", 7.0)
    *_, last = steps(out * 3)
    assert "went from 0 to 7" in str(last) and "+=" not in str(last)


def test_a_changed_leaf_is_pointed_out_and_the_sums_still_add_up():
    x = Value(2)
    y = x * x
    x.data = 5.0
    text = str(next(steps(y)))
    assert "1 * 2 = 2" in text and "x (then 2, now 5) has changed" in text and x.grad == approx(4)


@pytest.mark.parametrize("label", AWKWARD)
def test_labels_appear_as_typed(label):
    assert label in str(next(steps(Value(1, label=label) * 2)))


def test_a_label_that_is_a_formula_gets_brackets():
    a, b = values(1, 2)
    inner = a + b
    inner.label = "a + b"
    o = inner * b
    text = str(next(steps(o)))
    assert "o = (a + b) * b = 6" in text and "(a + b).grad +=" in text and "o.grad * (a + b) =" in text


def test_a_gradient_from_an_earlier_pass_is_called_so():
    y = Value(2) * 3
    y.backward()
    assert "already held 3 (not zeroed since an earlier pass)" in str(next(steps(y)))


def test_showing_the_steps_changes_no_gradient():
    x = Value(3)
    y = (x * x).sin()
    walk = steps(y)
    assert "x.grad +=" in repr(walk) and grads([x, y]) == [0, 0]
    assert repr(walk) == "\n\n".join(map(str, list(walk)))
