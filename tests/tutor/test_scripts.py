import functools
import math
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from micrograd_plus import MLP, Value, dot, grad, losses, maximum, ops, primitive, to_source
from micrograd_plus.ops import Op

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


# Ops as a contributor would declare them in ops.py, with no `code`. Each doubles its operand.

TWO = 2.0


def doubling(value):
    return Op("double", value, lambda out, x: (2.0,))


def marked(function):
    return function


def scaled_by(factor):
    def scaled(x):
        return factor * x

    return scaled


def twice(x):
    return sum(added(x) for _ in range(2))


@marked
def added(x):
    return math.fsum([x])


def with_a_constant(x):
    return TWO * x


def with_a_constant_further_in(x):
    return sum(with_a_constant(x) for _ in "x")


def with_a_default(x, factor=TWO):
    return factor * x


def with_a_module(x):
    return 2.0 * statistics.fmean([x])


def with_an_import(x):
    from .. import helpers

    return helpers.values(2.0)[0].data * x


other_name = twice


def with_an_alias(x):
    return other_name(x)


def with_the_same_name():
    def twice(x):
        return x + x

    return twice


exec("def with_no_file(x): return 2.0 * x", NO_FILE := {})
UNCOPYABLE = {
    "lambda": lambda x: 2.0 * x,
    "partial": functools.partial(ops.MUL.value, 2.0),
    "method": TWO.__mul__,
    "cached": functools.cache(twice),
    "closure": scaled_by(2.0),
    "no file": NO_FILE["with_no_file"],
    **{f.__name__: f for f in (with_a_constant, with_a_constant_further_in, with_a_default)},
    **{f.__name__: f for f in (with_a_module, with_an_import, with_an_alias)},
}


@pytest.mark.parametrize("value", UNCOPYABLE.values(), ids=UNCOPYABLE)
def test_a_new_op_that_cannot_be_copied_is_imported_or_else_refused(value, monkeypatch):
    op = doubling(value)
    with pytest.raises(ValueError, match=r"'double' cannot be printed.*Give it a `code`"):
        to_source(op(Value(1)))
    monkeypatch.setattr(ops, "DOUBLE", op, raising=False)
    script = check(lambda x: op(x) * x, [3])
    assert "from micrograd_plus.ops import DOUBLE" in script and "def " not in script
    assert ran(op(Value(3, label="DOUBLE")) ** 2)["grad_DOUBLE"] == 24


ERF = Op("erf", math.erf, lambda out, x: (2 / math.sqrt(math.pi) * ops.EXP(-x * x),))


def test_a_new_op_may_be_a_function_of_math_or_of_python():
    assert f"from {__name__} import ERF" in check(lambda x: ERF(x) * x, [0.5])
    assert "abs(x0)" in check(Op("size", abs, ops.ABS.slopes), [-2])


@pytest.mark.parametrize("as_function", [False, True])
@pytest.mark.parametrize("label", ["x", "twice", "added", "range", "round", "sum", "math"])
def test_a_new_ops_functions_are_copied_and_no_variable_hides_them(label, as_function):
    rounded = Op("round", lambda x: round(x, 3), ops.IDENTITY.slopes, "round({0}, 3)")
    root = rounded(doubling(twice)(Value(3, label=label))) ** 2
    script = to_source(root, as_function=as_function)
    assert script.count("import") == 1 and "@" not in script
    exec(script, variables := {})
    assert as_function or (variables["root"] == 36 and 24 in variables.values())


def test_two_functions_of_one_name_are_kept_apart(monkeypatch):
    second = doubling(with_the_same_name())
    monkeypatch.setattr(ops, "DOUBLE", second, raising=False)
    script = check(lambda x: second(doubling(twice)(x)) * x, [3])
    assert script.count("def twice") == 1 and "import DOUBLE" in script


def test_a_slope_that_cannot_be_printed_is_asked_of_its_op(monkeypatch):
    hidden = doubling(lambda x: 2.0 * x)
    square = Op("square", lambda x: x * x, lambda out, x: (hidden(x),), "{0} * {0}")
    monkeypatch.setattr(ops, "SQUARE", square, raising=False)
    assert "SQUARE.slopes(" in check(square, [3])
