import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from micrograd_plus import MLP, Value, dot, grad, losses, maximum, primitive, to_source

from .. import programs
from ..catalogue import CATALOGUE, IDS, free
from ..helpers import AWKWARD, grads, values
from ..test_micrograd_habits import cube

erf = primitive("erf", lambda x: math.erf(x), lambda out, x: 2 / math.sqrt(math.pi) * math.exp(-x * x))


def ran(root):
    variables = {}
    exec(to_source(root), variables)
    return variables


def check(f, point, **tolerance):
    inputs = [Value(x, label=f"x{i}") for i, x in enumerate(point)]
    root = f(*inputs)
    variables = ran(root)
    assert not any(grads(inputs))
    root.backward()
    found = [variables.get(f"grad_x{i}", 0.0) for i in range(len(point))]
    assert found == approx(grads(inputs), nan_ok=True, abs=1e-9)
    return to_source(root)


@given(programs.programs, programs.points)
def test_running_it_gives_the_gradients_of_backward(program, point):
    source = check(lambda *xs: programs.run(program, xs), point)
    assert [line for line in source.splitlines() if "import" in line] == ["import math"]


@pytest.mark.parametrize("entry", CATALOGUE, ids=IDS)
@given(data=st.data())
def test_every_op_prints(entry, data):
    f, _, point = free(entry, data.draw(entry.inputs))
    check(f, point)


@pytest.mark.parametrize(
    ("f", "point"),
    [
        (lambda x: x.sqrt() * 0 + x**0.5 + x**0, [0]),
        (lambda x, y: x**y, [-3, 2]),
        (lambda x, y: (x * y).tanh(), [math.inf, -1]),
        (lambda x: dot([x] * 3000, range(3000)), [1]),
        (lambda x: grad(Value.tanh)(x * x), [0.5]),
        (lambda x, y: losses.cross_entropy(MLP(2, [3, 3])([x, y]), 1), [1, 2]),
        (lambda x: x, [1]),
    ],
)
def test_edges(f, point):
    check(f, point)


def test_it_reads_like_a_teachers_script():
    w, x = values(2, 3)
    z = w * x
    lines = to_source(z).splitlines()
    assert "z = w * x  # 6" in lines and lines[-2:] == ["grad_w += grad_z * x", "grad_x += grad_z * w"]


def test_no_label_changes_what_the_script_does():
    labels = [*AWKWARD, "x", "x", "grad_x", "x_2", "lambda", "math", "max", "sigmoid", "1st", "", "ﬁ", "fi", "None"]
    labels += ["__builtins__", "a\nraise SystemExit", "_", "__debug__"]
    inputs = [Value(0.0, label=label) for label in labels]
    variables = ran(dot([x.sigmoid() + x.softplus() for x in inputs], range(1, len(inputs) + 1)))
    found = [number for name, number in variables.items() if name.startswith("grad_")]
    assert {0.75 * k for k in range(1, len(inputs) + 1)} <= set(found) and variables["grad_x"] == 0.75 * (
        len(AWKWARD) + 1
    )


def test_a_leaf_that_has_changed_is_given_as_it_was():
    x = Value(2)
    y = x * x
    x.data = 5.0
    assert ran(y + x * x * x)["grad_x"] == 4 + 75


def test_a_primitive_is_written_out_or_imported():
    square = primitive("sq\nuare", lambda x: x * x, lambda out, x: (2 * x,))
    assert "grad_x0 += grad_root * (2.0 * x0)" in check(square, [3])
    assert f"from {__name__} import erf" in check(erf, [0.5])


@pytest.mark.parametrize("op", [cube, primitive("cube", math.cbrt, lambda out, x: 1 / (3 * out * out))])
def test_an_op_that_cannot_be_printed(op):
    with pytest.raises(ValueError, match="'cube' cannot be printed"):
        to_source(op(Value(1)))


xlogx = primitive("xlogx", lambda x: x * math.log(x) if x else 0.0, lambda out, x: x.log() + 1 if x else 0.0)
picky = primitive("picky", lambda x: x * x, lambda out, x: 1.0 if out == x else 7.0)


def test_a_rule_that_takes_another_branch_on_values():
    check(xlogx, [0])
    check(picky, [1])


def test_a_script_grows_no_faster_than_its_graph_and_is_ascii():
    xs = [Value(k % 300) for k in range(600)]
    script, variables = to_source(maximum(xs)), {}
    exec(script, variables)
    assert len(script) < 150_000 and script.isascii() and repr(script) == script
    assert variables["grad_xs_299"] == 0.5


def test_as_a_function_it_leaves_the_readers_variables_alone():
    w = Value(2)
    exec(to_source(w.sigmoid(), as_function=True), variables := {"w": w})
    assert variables["w"] is w and "grad_w" not in variables
