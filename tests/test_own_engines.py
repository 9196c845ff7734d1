"""The tools on a learner's own Values: they show what that code does, and leave its numbers as they were."""

import random
from functools import partial
from types import SimpleNamespace

import micrograd.engine
import micrograd.nn
import pytest

from micrograd_plus import (
    SGD,
    Value,
    check_graph,
    datasets,
    diagnose,
    draw,
    explain,
    fit,
    play,
    plot,
    steps,
    to_source,
    watch,
)

from .checks.graph_mutants import NAMES, SOURCES, build
from .checks.test_check_graph import diamond, engine
from .engines import networks

TOOLS = [draw, play, steps, diagnose, check_graph, lambda root: explain(root, root)]
RECURSIVE = """
    def backward(self, is_root=True):
        self.grad = 1 if is_root else self.grad
        for source, slope in zip(self._children, self._local_grads):
            source.grad += slope * self.grad
            source.backward(False)

    def unused(self):"""
ENGINES = [
    *map(engine, NAMES),
    micrograd.engine.Value,
    engine("lecture", "reversed(finished)", "finished"),
    engine("lecture", "self.grad += out.grad * o", "self.grad = out.grad * o"),
    engine("nameless", "\n    def backward(self):", RECURSIVE),
]


def state(nodes):
    names = ("data", "grad", "_prev", "_children", "_backward", "_local_grads")
    return [id(getattr(node, name, None)) for node in nodes for name in names]


@pytest.mark.parametrize("cls", ENGINES)
@pytest.mark.parametrize("has_run", [False, True])
def test_looking_changes_nothing(cls, has_run):
    nodes = diamond(cls)
    if has_run:
        nodes[-1].backward()
    before = state(nodes)
    assert all(str(tool(nodes[-1])) for tool in TOOLS) and state(nodes) == before


@pytest.mark.parametrize("cls", ENGINES)
def test_steps_and_explain_give_what_their_backward_gives(cls):
    a, b, h, out = diamond(cls)
    out.backward()
    wanted, total = [node.grad for node in (a, b, h, out)], explain(out, a).total
    for node in explain(out, out).graph.nodes:
        node.original.grad = 0.0
    taken = list(steps(out))
    assert [node.grad for node in (a, b, h, out)] == wanted and total == wanted[0]
    assert any(step.node is h and step.edges[0].input is a for step in taken)
    assert explain(out, b).paths[0].nodes[0] is b


def test_names_and_formulas_are_the_learners():
    a, b, h, out = diamond(engine("lecture"))
    b.label = "bee"
    out.backward()
    assert "h = a * bee | data -6 | grad 3" in str(draw(out)) and "a.grad += h.grad * bee" in str(steps(out))
    assert "h = a * bee" in str(draw(out, focus=h)) and a.grad == -15


def test_with_no_name_for_the_op_there_is_no_formula():
    a, b, h, out = diamond(engine("nameless"))
    assert (
        "h = op(a, b)" in str(draw(out)) and "a * b" not in str(steps(out)) and (a.data, b.data, h.data) == (2, -3, -6)
    )


def test_a_wrong_slope_is_shown_as_it_is_and_pointed_out():
    x = engine("lecture", "out.grad * out.data", "out.grad * 5")(0.0)
    y = x.exp()
    assert "x.grad += 1 * 5 = 5" in str(steps(y)) and "should be 1, not 5" in str(steps(y))
    assert "check_graph" in play(y).frames[-1]["say"] and "not right" in str(explain(y, x))
    with pytest.raises(ValueError, match="wrong answers"):
        play(y, quiz=True)


def test_the_player_follows_a_wrong_order():
    x = engine("lecture", "reversed(finished)", "finished")(0.5)
    h = x.exp()
    y = h.tanh()
    assert [frame["title"] for frame in play(y).frames][-3:-1] == ["Backward: h", "Backward: y"]


@pytest.mark.parametrize("tool", TOOLS)
def test_an_error_names_the_missing_attribute(tool):
    with pytest.raises(TypeError, match=r"no \._backward or \._local_grads"):
        tool(SimpleNamespace(data=1.0, grad=0.0, _prev=()))


def test_mixing_the_two_classes_says_so():
    model = networks.MLP(engine("lecture"), [1, 1])
    theirs = model([1.0])
    mixes = [lambda: SGD(model.parameters(), lr=1), lambda: fit(model, [1], [1]), lambda: to_source(theirs)]
    for mix in [*mixes, lambda: Value(3) * theirs, lambda: Value(theirs), lambda: draw(theirs * Value(3))]:
        with pytest.raises(TypeError, match="two Value classes"):
            mix()


@pytest.mark.parametrize("cls", [engine("lecture"), Value])
def test_the_lectures_network_is_drawn_and_plotted(cls):
    model, (X, y) = networks.MLP(cls, [2, 4, 1], last=None), datasets.moons(12)
    assert str(draw(model)) == "2 inputs -> 4 x tanh -> 1 x linear; 17 parameters"
    assert plot.boundary(model, X, [2 * label - 1 for label in y]).get_xlabel() == "x[0]"
    assert plot.weights(model).images[3].get_array().tolist() == [[w.data for w in model.layers[0].neurons[3].w]]
    for neuron in model.layers[0].neurons[:2]:
        neuron.b.data = 50.0
    assert plot.activations(model, X).get_yticklabels()[0].get_text() == "layer 1, tanh\n50% saturated"


def test_micrograds_own_network_is_drawn():
    assert str(draw(micrograd.nn.MLP(3, [4, 1]))) == "3 inputs -> 4 x relu -> 1 x linear; 21 parameters"


def test_a_network_that_does_more_than_its_layers_is_not_drawn_as_them():
    class Doubled(networks.MLP):
        def __call__(self, x):
            return super().__call__(x) * 2

    with pytest.raises(TypeError, match="Draw the output"):
        draw(Doubled(engine("lecture"), [2, 2, 1]))


@pytest.mark.parametrize("cls", [engine("lecture"), engine("nameless"), Value])
def test_watch_films_a_loop_of_ones_own_and_trains_as_that_does(cls):
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [-1, 1, 1, -1]

    def start():
        random.seed(3)
        model = networks.MLP(cls, [2, 3, 1])

        def step():
            loss = networks.squared_error(model, X, y)
            loss.backward()
            for weight in model.parameters():
                weight.data, weight.grad = weight.data - 0.1 * weight.grad, 0.0
            return loss

        return model, step

    (model, step), (twin, twins_step) = start(), start()
    recording = watch(model, X, y, step=step, epochs=60)
    assert recording.history.loss == pytest.approx([twins_step().data for _ in range(60)])
    assert [w.data for w in model.parameters()] == pytest.approx([w.data for w in twin.parameters()])
    assert "4 of 4 rows right" in recording.frames[-1]["say"]
    with pytest.raises(TypeError, match="return loss"):
        watch(model, X, y, step=lambda: None)
    with pytest.raises(TypeError, match="lr= has no use"):
        watch(model, X, y, step=step, lr=0.1)


FLAGS = ("if node not in met:\n        met.add(node)", "if not hasattr(node, 'seen'):\n        node.seen = True")
DEFAULT = ("def backward(self):\n        finished = []\n        collect(self, finished, set())",
           "def backward(self, met=set()):\n        finished = []\n        collect(self, finished, met)")  # fmt: skip
FREES = ("            node._backward()\n", "            node._backward()\n            node._backward = lambda: None\n")
TAPE = SOURCES["lecture"].replace("        self.grad = 0.0\n", "        self.grad = 0.0\n        tape.append(self)\n")
TAPE = TAPE.replace("in reversed(finished):", "in [tape.pop() for _ in list(tape)]:") + "tape = []\n"


@pytest.mark.parametrize(
    "make", [*[partial(engine, "lecture", *change) for change in (FLAGS, DEFAULT, FREES)], partial(build, TAPE)]
)
def test_a_backward_that_runs_only_once_still_does_after_the_tools_and_is_not_blamed(make):
    a, b, _, out = diamond(make())
    for has_run in (False, True):
        assert check_graph(out).ok and not any("not right" in str(tool(out)) for tool in TOOLS)
        if not has_run:
            out.backward()
        assert (a.grad, b.grad) == (-15, 6)


def test_an_engine_may_give_its_constants_no_gradient():
    source = SOURCES["lecture"].replace("        self.grad = 0.0\n", "        self.grad, self.fixed = 0.0, False\n")
    source = source.replace("other.grad += out.grad * self", "other.grad += (not other.fixed) * out.grad * self")
    cls = build(source)
    x, three = cls(2.0), cls(3.0)
    three.fixed = True
    (out := x * three).backward()
    assert check_graph(out).ok and "not right" not in str(draw(out))


@pytest.mark.parametrize(
    ("right", "wrong", "kind"),
    [
        ("return self * -1", "return Value(-self.data)", "loses-input"),
        ("self + -other", "other + -self", "wrong-value"),
        ("self * other**-1", "self * other.data**-1", "loses-input"),
        ("self.grad = 0.0", "self.grad = 1.0", "bad-start"),
    ],
)
def test_an_op_that_builds_the_wrong_graph_is_found_though_that_graph_is_consistent(right, wrong, kind):
    a, b, *_ = diamond(engine("lecture", right, wrong))
    assert [finding.kind for finding in check_graph((a - b) / b).findings] == [kind]
