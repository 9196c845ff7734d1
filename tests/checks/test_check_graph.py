import math
import sys

import micrograd.engine
import numpy as np
import pytest

from micrograd_plus import Value, check_graph, diagnose, gradcheck

from ..engines import networks
from . import graph_mutants
from .graph_mutants import NAMES, SOURCES, build


def engine(name, right="", wrong=""):
    assert right in SOURCES[name]
    return build(SOURCES[name].replace(right, wrong, 1))


def diamond(cls):
    """With a = 2 and b = -3: h = -6, out = h * a + h = -18. By hand: h.grad = 3, a.grad = -15 and b.grad = 6."""
    a, b = cls(2.0), cls(-3.0)
    h = a * b
    out = h * a + h
    return a, b, h, out


@pytest.mark.parametrize("name", NAMES)
def test_a_right_engine_gets_no_finding_and_pytorchs_gradients(name, torch):
    cls = engine(name)
    for program, _, grads in graph_mutants.cases(cls, 60):
        results = graph_mutants.forward(cls, program)
        results[-1].backward()
        report = check_graph(results[-1])
        assert report.ok and report.node is None, report
        if name != "nameless" and not report.unchecked:
            assert list(map(report.true_grad, results)) == pytest.approx(grads, abs=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_every_one_token_mistake_is_blamed_on_the_right_node(name, torch):
    verdicts = list(graph_mutants.measure(name))
    allowed = {"forward", "found", "harmless", "endless", *["said to be unchecked"] * (name == "nameless")}
    assert [(line, word) for line, word, _ in verdicts if word not in allowed] == []
    assert sum(word == "found" for _, word, _ in verdicts) > 30


@pytest.mark.parametrize(
    ("name", "right", "wrong", "kind", "words"),
    [
        ("lecture", "* other.data\n", "* self.data\n", "wrong-slope", "self.grad += out.grad * self.data  #"),
        ("lecture", "self.grad += out.grad * o", "self.grad = out.grad * o", "overwrites", "self.grad = out.grad *"),
        ("lecture", "+= out.grad * self.data", "+= self.data", "ignores-incoming", "other.grad += self.data"),
        ("lecture", "out.grad * other.data", "out.grad * other", "not-a-number", "out.grad * other  #"),
        ("lecture", "reversed(finished)", "finished", "order", "too early"),
        ("lecture", "met.add(node)", "pass", "order", "2 times"),
        ("lecture", "self.grad = 1.0", "pass", "no-gradient", "self.grad = 1"),
        ("lecture", "out._backward = spread", "out._backward = spread()", "unattached", "no parentheses"),
        ("lecture", "out._backward = spread", "out.backward = spread", "unattached", "underscore"),
        ("lecture", "out._backward = spread", "self._backward = spread", "misplaced-backward", "on the result"),
        ("lecture", '(self, other), "+"', '(other,), "+"', "loses-input", "does not list"),
        ("lecture", "self.grad += out.grad\n", "self.grad += oops\n", "raises", "NameError"),
        ("lecture", "self.grad += out.grad\n", "self.data += out.grad\n", "changes-input", "only to .grad"),
        ("lecture", "self.data + other.data", "self.data - other.data", "wrong-value", "not 5.5"),
        ("nameless", "source.grad +=", "source.grad =", "overwrites", "source.grad = slope * node.grad"),
        ("nameless", "slope * node.grad", "slope + node.grad", "chain-rule", "slope + node.grad"),
        ("stored", "(other.data, self.data)", "(self.data, other.data)", "wrong-slope", "your rule has"),
    ],
)  # fmt: skip
def test_a_mistake_is_named_and_its_line_is_quoted(name, right, wrong, kind, words):
    *_, out = diamond(engine(name, right, wrong))
    graph_mutants.limited(lambda: out.backward())
    first = check_graph(out).findings[0]
    assert first.kind == kind and words in first.message, first


def test_the_report_has_the_learners_names_and_both_gradients():
    a, b, h, out = diamond(engine("lecture", "out.grad * self.data", "out.grad * self.data * 2"))
    out.backward()
    report = check_graph(out)
    assert report.node is a and [report.true_grad(node) for node in (a, b, h)] == [-15, 6, 3]
    assert "a.grad is -21, but should be -15" in report.findings[0].message
    picture = report._repr_mimebundle_()["text/html"]
    assert "wrong-slope" in picture and "<img" in picture


@pytest.mark.parametrize("cls", [*map(engine, NAMES), micrograd.engine.Value, Value])
def test_a_gradient_from_an_earlier_pass_is_not_the_engines_fault(cls):
    a, b, _, out = diamond(cls)
    a.grad = 7.0
    out.backward()
    report = check_graph(out)
    assert [finding.kind for finding in report.findings] == ["stale-gradient"] and report.node is a
    assert (a.grad, b.grad) == (-8, 6)


def test_before_backward_it_checks_what_that_would_give():
    a, *_, out = diamond(engine("lecture", "reversed(finished)", "finished"))
    assert check_graph(out).findings[0].kind == "order" and (a.grad, out.grad) == (0, 0)
    assert "would give" in check_graph(diamond(engine("lecture"))[-1]).summary


@pytest.mark.parametrize("name", ["lecture", "stored"])
def test_after_a_step_of_training_it_says_less_and_blames_nothing(name):
    model = networks.MLP(engine(name), [2, 3, 1])
    loss = networks.squared_error(model, [[1, 0], [0, 1]], [1, -1])
    loss.backward()
    for weight in model.parameters():
        weight.data -= 0.1 * weight.grad
    report = check_graph(loss)
    assert report.ok and "has changed" in report.summary and report.true_grad(model.parameters()[0]) is None
    assert diagnose(loss, model).ok


def test_an_op_that_is_not_what_its_name_says_is_not_checked():
    cls = engine("lecture", '"tanh")', '"sigmoid")')
    x = cls(0.5)
    y = x.tanh()
    out = y * 3
    out.backward()
    report = check_graph(out)
    assert report.ok and report.unchecked == [y] and (report.true_grad(y), report.true_grad(x)) == (3, None)


def test_where_a_set_hides_which_side_is_which_it_does_not_guess():
    cls = engine("direct")
    a, b = cls(2.0), cls(2.0)
    (out := a - b).backward()
    assert check_graph(out).ok and check_graph(out).unchecked == [out]


def test_either_slope_is_fair_at_a_kink():
    x = engine("lecture", "self.data > 0", "self.data >= 0")(0.0)
    (out := x.relu()).backward()
    assert check_graph(out).ok and "kink" in check_graph(out).summary


def test_an_engine_on_32_bit_floats_is_right():
    model = networks.MLP(engine("lecture", "= data, label", "= __import__('numpy').float32(data), label"), [2, 4, 4, 1])
    loss = networks.squared_error(model, np.random.default_rng(0).normal(size=(30, 2)).tolist(), [1, -1] * 15)
    loss.backward()
    report = check_graph(loss)
    assert report.ok and not report.unchecked, report


def test_a_cycle_is_a_finding():
    a, _, h, out = diamond(engine("lecture"))
    a._prev = {h}
    for report in (check_graph(out), diagnose(out)):
        assert [finding.kind for finding in report.findings] == ["cycle"]


@pytest.mark.parametrize("name", ["lecture", "nameless"])
def test_a_stack_that_overflows_is_a_finding(name):
    out = x = engine(name)(1.0)
    for _ in range(sys.getrecursionlimit()):
        out = out + x
    report = check_graph(out)
    assert [finding.kind for finding in report.findings] == ["recursion"] and x.grad == 0
    assert report.true_grad(x) == (None if name == "nameless" else sys.getrecursionlimit() + 1)


def test_two_mistakes_are_two_findings():
    source = SOURCES["lecture"].replace("1 - t**2", "1 + t**2").replace("out.grad * out.data", "out.grad")
    x = build(source)(0.5)
    (out := x.exp().tanh()).backward()
    report = check_graph(out)
    assert [finding.kind for finding in report.findings] == ["wrong-slope"] * 2
    assert report.true_grad(x) == pytest.approx(math.exp(0.5) / math.cosh(math.exp(0.5)) ** 2)


@pytest.mark.parametrize("name", NAMES)
def test_gradcheck_passes_a_right_engine(name):
    cls = engine(name)
    assert gradcheck(lambda a, b: a * b * a + b * 3, cls(0.5), 2.0).ok


def test_gradcheck_finds_a_wrong_slope_where_ops_have_no_names():
    x = engine("nameless", "1 - t * t", "1 + t * t")(0.5)
    assert gradcheck(lambda x: (x * 2).tanh(), x).findings[0].kind == "wrong-slope" and (x.data, x.grad) == (0.5, 0)


def test_diagnose_finds_dead_neurons_and_wrong_engines():
    model = networks.MLP(engine("lecture"), [2, 4, 1], "relu", None)
    for neuron in model.layers[0].neurons:
        neuron.b.data = -9.0
    X = [[0.1 * i, 1.0] for i in range(8)]
    assert [f.kind for f in diagnose(networks.squared_error(model, X, [1] * 8), model).findings] == ["dead-relu"]
    model = networks.MLP(engine("lecture", "1 - t**2", "1 + t**2"), [2, 4, 1])
    assert [f.kind for f in diagnose(networks.squared_error(model, X, [1] * 8), model).findings] == ["wrong-slope"]
