import math

import micrograd.engine
import pytest

from micrograd_plus import Value, check_engine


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
    variables = {"Value": cls}
    exec("\n".join(setup), variables)
    assert last == "a.grad  # is 1, should be 2" and variables["a"].grad == 1


@pytest.mark.parametrize("cls", [type("Empty", (), {}), type("Half", (), {"__init__": lambda self, x: None}), float])
def test_a_class_that_does_not_work_at_all_is_a_finding(cls):
    assert len(check_engine(cls).findings) == 1


@pytest.mark.parametrize(
    ("mistake", "op", "kind"),
    [("set", "+", "overwrites"), ("set", "*", "overwrites"), ("negative", "tanh", "ignores-incoming")],
)
def test_mistakes_that_show_only_on_some_graphs(mistake, op, kind):
    (finding,) = check_engine(engine(mistake, op)).findings
    assert finding.kind == kind and f"The op {op!r}" in finding.message
