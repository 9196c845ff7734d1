import gc
import math

import micrograd.engine
import numpy as np
import pytest

from micrograd_plus import Value, check_engine

from . import graph_mutants, mutants


def engine(mistake="", where=""):
    """A small engine, with one mistake in the op `where`."""

    earlier = []

    class Number:
        def __init__(self, data, name="", edges=()):
            self.data, self.grad, self.name, self.edges = data, 0.0, name, edges

        def __add__(self, other):
            other = wrap(other)
            return Number(self.data + other.data, "+", [(self, 1), (other, 1)])

        def __mul__(self, other):
            other = wrap(other)
            return Number(self.data * other.data, "*", [(self, other.data), (other, self.data)])

        def __pow__(self, k):
            return Number(self.data**k, "**", [(self, k * self.data ** (k - 1))])

        def __sub__(self, other):
            return self + other * -1

        def __rsub__(self, other):
            return self - other if (mistake, where) == ("reflected", "number -") else wrap(other) - self

        def __rtruediv__(self, other):
            return self * other**-1 if (mistake, where) == ("reflected", "number /") else self**-1 * other

        def tanh(self):
            if (mistake, where) == ("raises", "tanh"):
                raise KeyError("oops")
            return Number(math.tanh(self.data), "tanh", [(self, math.cosh(self.data) ** -2)])

        def push(self):
            slip = mistake if self.name == where else ""
            if slip == "negative" and self.grad < 0:
                return
            for source, slope in dict(self.edges).items() if slip == "set" else self.edges:
                part = slope * (2 if slip == "wrong-slope" else 1) * (1 if slip == "ignores-incoming" else self.grad)
                source.grad = part if slip == "overwrites" else source.grad + part

        def backward(self):
            self.grad = float(mistake != "no-gradient")
            finished = behind(self, earlier if mistake == "remembers" else [], where * (mistake == "loses-input"))
            orders = {"recursion": down(self), "first visit": list(dict.fromkeys(down(self))), "forwards": finished}
            for node in orders.get(where, finished[::-1]):
                node.push()

    def wrap(x):
        return x if isinstance(x, Number) else Number(x)

    return Number


def behind(node, finished, childless):
    if node not in finished:
        for source, _ in () if node.name == childless else node.edges:
            behind(source, finished, childless)
        finished.append(node)
    return finished


def down(node):
    return [node, *[each for source, _ in node.edges for each in down(source)]]


@pytest.mark.parametrize("cls", [Value, micrograd.engine.Value, engine()])
def test_right_engines_pass(cls):
    assert check_engine(cls).ok


def test_missing_ops_are_listed():
    assert "sigmoid" in check_engine(micrograd.engine.Value).summary.split("Not there")[1]


@pytest.mark.parametrize(
    ("mistake", "op"),
    [
        *[(kind, op) for kind in ("overwrites", "wrong-slope", "ignores-incoming") for op in ("+", "*", "**", "tanh")],
        ("reflected", "number -"),
        ("reflected", "number /"),
        ("raises", "tanh"),
        ("loses-input", "tanh"),
        ("loses-input", "**"),
    ],
)
def test_a_mistake_in_an_op_is_caught_by_name(mistake, op):
    (finding,) = check_engine(engine(mistake, op)).findings
    assert finding.kind == mistake and f"The op {op!r}" in finding.message


@pytest.mark.parametrize(
    ("kind", "where"),
    [
        ("order", "recursion"),
        ("order", "first visit"),
        ("stops-early", "forwards"),
        ("no-gradient", ""),
        ("remembers", ""),
    ],
)
def test_a_mistake_in_backward_is_caught_by_name(kind, where):
    assert [finding.kind for finding in check_engine(engine(kind, where)).findings] == [kind]


def test_the_reproducer_reproduces():
    cls = engine("overwrites", "+")
    *setup, last = [line.strip() for line in check_engine(cls).findings[0].message.splitlines()[1:]]
    variables = {"Number": cls}
    exec("\n".join(setup), variables)
    assert last == "a.grad  # is 1, should be 2" and variables["a"].grad == 1


@pytest.mark.parametrize("cls", [type("Empty", (), {}), type("Half", (), {"__init__": lambda self, x: None}), float])
def test_a_class_that_does_not_work_at_all_is_a_finding(cls):
    assert len(check_engine(cls).findings) == 1


@pytest.mark.parametrize(
    ("mistake", "op", "kind"),
    [("set", "+", "same-input"), ("set", "*", "same-input"), ("negative", "tanh", "ignores-incoming")],
)
def test_mistakes_that_show_only_on_some_graphs(mistake, op, kind):
    (finding,) = check_engine(engine(mistake, op)).findings
    assert finding.kind == kind and f"The op {op!r}" in finding.message


@pytest.mark.parametrize("name", mutants.ENGINES)
def test_a_sample_of_one_token_mistakes(name):
    assert check_engine(mutants.build(mutants.ENGINES[name])).ok
    assert [line for line, matters, findings in mutants.measure(name, every=7) if matters != bool(findings)] == []


@pytest.mark.parametrize(
    ("name", "right", "wrong", "kind", "words"),
    [
        ("closures", "self.data**k", "self.data ^ k", "raises", "'**'"),
        ("closures", "def __neg__", "def neg", "raises", "'-'"),
        ("closures", "rhs = lift(rhs)", "pass", "raises", "'+ number'"),
        ("closures", "if self.data > 0:", "self.grad *= (k := self.data > 0)\n            if k:", "overwrites", "relu"),
        ("closures", "k * self.data **", "k * abs(self.data) **", "wrong-slope", "'**'"),
        ("closures", "result._backward =", "self._backward =", "misplaced-backward", "out._backward"),
        ("slopes", "self.links = links", "self.links = dict(links).items()", "same-input", "dict"),
        ("slopes", "source.grad +=", "source.grad =", "overwrites", "backward()"),
        ("slopes", "finished = []", "__import__('sys').exit()", "raises", "sys.exit"),
        ("slopes", "stack.pop()", "stack[0]", "endless", "backward"),
        ("slopes", "self.grad = 0.0", "self.grad = lambda: 0", "bad-start", "method"),
    ],
)  # fmt: skip
def test_one_mistake_gets_one_finding_that_names_it(name, right, wrong, kind, words):
    (finding,) = check_engine(mutants.build(mutants.ENGINES[name].replace(right, wrong, 1))).findings
    assert finding.kind == kind and words in finding.message


def test_two_mistakes_get_two_findings_and_ops_gives_partial_credit():
    source = mutants.ENGINES["closures"].replace("(k - 1)", "k").replace("1 - result", "1 + result")
    report = check_engine(mutants.build(source), require=["+", "log"])
    assert [finding.kind for finding in report.findings] == ["wrong-slope", "wrong-slope", "missing"]
    verdicts = [report.ops[op] for op in ("+", "-", "*", "/", "**", "tanh", "log")]
    assert verdicts == ["passed", "passed", "passed", "failed", "failed", "failed", "missing"]
    with pytest.raises(ValueError, match="Unknown op 'plus'"):
        check_engine(Value, require=["plus"])


class Recursive:
    """It goes back by recursion, and neither op wraps a plain number."""

    def __init__(self, data, arrows=()):
        self.data, self.grad, self.arrows = data, 0.0, arrows

    def __add__(self, other):
        return Recursive(self.data + other.data, [(self, 1.0), (other, 1.0)])

    def __mul__(self, other):
        return Recursive(self.data * other.data, [(self, other.data), (other, self.data)])

    def backward(self, first=True):
        if first:
            self.grad = 1.0
        for source, slope in self.arrows:
            source.grad += slope * self.grad
            source.backward(False)


def test_a_crash_on_plain_numbers_does_not_hide_a_wrong_order():
    order, crash, _ = check_engine(Recursive).findings
    assert order.kind == "order"
    assert "a + 3" in crash.message and "asks a plain number for its .data" in crash.message


def test_nodes_that_are_told_apart_by_their_numbers_are_one_mistake():
    cls = engine()
    cls.__eq__ = lambda self, other: self.data == other.data
    assert [finding.kind for finding in check_engine(cls).findings] == ["same-number"]


def test_an_engine_on_32_bit_floats_is_right():
    cls = engine()
    start = cls.__init__
    cls.__init__ = lambda self, data, *rest: start(self, np.float32(data), *rest)
    assert check_engine(cls).ok


def test_an_endless_op_is_blamed_and_not_one_that_is_built_on_it():
    cls = engine()
    cls.__neg__, cls.__rsub__ = (lambda self: 0 - self), (lambda self, other: -self + other)
    cls.sigmoid = lambda self: 0.5 - (-self * 0.5).tanh() * 0.5
    (finding,) = check_engine(cls).findings
    assert "sigmoid" not in finding.message and "RecursionError" in finding.message


def test_the_garbage_collector_has_no_say_in_who_is_blamed():
    before = gc.get_threshold()
    gc.callbacks.append(lambda *details: None)
    try:
        for threshold in range(3, 120):
            gc.set_threshold(threshold)
            assert "The op '+' " in check_engine(engine("overwrites", "+")).findings[0].message
    finally:
        gc.callbacks.pop()
        gc.set_threshold(*before)
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("name", "changes", "kinds", "words"),
    [
        ("lecture", {"        finished.append": "            finished.append"}, ["visits-twice"], "backward()"),
        ("nameless", {"slope * node.grad": "slope + node.grad"}, ["chain-rule"], "backward()"),
        ("lecture", {"def backward": "def back"}, ["missing"], "no backward()"),
        ("lecture", {"out._backward = spread": "out.backward = spread"}, ["unattached"], "never attached"),
        ("direct", {"out._backward = rule": "out._backward = rule()"}, ["called-backward"], "parentheses"),
        ("direct", {"met.add(node)": "pass", "lift(other) - self": "self - other"}, ["order", "reflected"], "Node("),
        ("direct", {"exp(-self.data)": "exp(-self.dta)", "sin(self.data)": "sin(self.dta)"}, ["raises"] * 2, "'sin'"),
    ],
)
def test_the_blame_goes_where_the_mistake_is(name, changes, kinds, words):
    source = graph_mutants.SOURCES[name]
    for right, wrong in changes.items():
        source = source.replace(right, wrong, 1)
    report = check_engine(graph_mutants.build(source))
    assert [finding.kind for finding in report.findings] == kinds and words in report.findings[0].message
    assert str(report).splitlines()[1].startswith(f"[{kinds[0]}]")


def test_a_required_plus_must_let_sum_work():
    cls = graph_mutants.build(graph_mutants.SOURCES["lecture"].replace("__radd__, __rmul__ = __add__, __mul__", ""))
    assert check_engine(cls).ok and "sum(...)" in check_engine(cls, require=["+"]).findings[0].message
