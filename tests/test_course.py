"""Answers that a learner would give, and what the checks must say of each. test_notebooks.py runs them in place."""

import math
import random
import warnings

import nbformat
import pytest

import micrograd_plus as mg
from micrograd_plus import MLP, Perceptron, Value, datasets, fit, grad, primitive, softmax
from micrograd_plus.course import check

from .helpers import ROOT

RIGHT, BLANK = "Right!", "There is still a blank."


@pytest.fixture
def says(capsys):
    def assert_verdict(words, exercise, *answers):
        capsys.readouterr()
        check(exercise, *answers)
        verdict = " ".join(capsys.readouterr().out.split())
        assert words in verdict
        if words not in (RIGHT, BLANK):
            assert verdict.startswith("Not yet.") and "Hint: " in verdict

    return assert_verdict


def quiet_fit(*args, **options):
    with warnings.catch_warnings(action="ignore", category=mg.ConvergenceWarning):
        return fit(*args, **options)


def nudged(by):
    return ((3 * (1 + by) + 1) ** 2 - 16) / by


def asinh(slopes):
    return primitive("asinh", math.asinh, slopes)


def shares(weights):
    return [weight / sum(weights) for weight in weights]


LARGE_X = [[100 * a, 100 * b] for a, b in datasets.moons(40)[0]]
DICE = random.Random(0)
ANSWERS = {
    "1.1": [
        (nudged(0.001), RIGHT),
        (nudged(0.01), RIGHT),
        (nudged(0.1), "smaller nudge"),
        (nudged(1), "the curve bends"),
        (nudged(0.001) * 0.001, "divide by the nudge"),
        (18, "all of 3 * x + 1"),
        (11, "multiplied"),
        (48, "too large"),
        ("24", "a str where one number belongs"),
        (None, "It gives None"),
        (..., BLANK),
    ],
    "1.2": [(4, "Four lead to b"), (3, "would make it 3")],
    "1.3": [
        (lambda x: x * x * x - 4.5 * x * x, "keeps its slope at x = 0"),
        (lambda x: x - x, "flat in between"),
        (lambda x: x + 9 / x, "no slope at all"),
        (lambda x: 3 * x.log() - x, "no slope at all"),
        (lambda x: x * x - 3 * x, "not equally hard"),
        (lambda x: x * x, "must be negative"),
        (lambda x: -x * x, "must be positive"),
        (lambda x: x.data * (6 - x.data), "No path"),
        (lambda x: None, "return"),
        (lambda x: x**2 - 6 * x, RIGHT),
        (lambda x: ..., BLANK),
    ],
    "2.1": [
        (Perceptron(2, weights=[0, 0], threshold=0), "It must fire on (0, 0)"),
        (Perceptron(2, weights=[-1, -1], threshold=-1), "For (1, 0) the sum, -1, is not above"),
        (Perceptron(2, weights=[-1, -1], threshold=-2), RIGHT),
    ],
    "3.1": [(-1 / 186, "goes uphill"), (1 / 93, "w = 5, past"), (0.005, "close"), (0, "short of"), (0.0054, RIGHT)],
    "4.1": [([1, ...], BLANK), ([1, -2, 0], "a list of 2 numbers"), ([-2, 1], "only the first unit is on")],
    "4.2": [(25, "a second layer"), (47, "not neurons"), (8, "8 neurons"), (60, "too many")],
    "5b.1": [
        ([-0.2, -0.5, 0.7], "y - p"),
        ([0.2, -0.5, 0.3], "counted from 0"),
        ([0.2, 0.5, 0.3], "subtract y"),
        ([-1.8, -1.5, -1.7], "not the number 2"),
        ([0, 0, -0.7], "wrong scores matter"),
        (-0.7, "a list of 3 numbers"),
    ],
    "5b.2": [
        (lambda s, k: softmax(s)[k].log(), "A sign is missing"),
        (lambda s, k: 1 - softmax(s)[k], "take minus its log"),
        (lambda s, k: -softmax(s)[0].log(), "another class"),
        (lambda s, k: -softmax(s)[k - 1].log(), "another class"),
        (lambda s, k: -s[k].log(), "Turn the scores into chances"),
        (lambda s, k: -math.log(softmax(s)[k].data), "cuts the graph"),
        (lambda s, k: [-p.log() for p in softmax(s)], "a list where one number belongs"),
        (lambda s, k: -softmax(s).log()[k], "no arithmetic on a whole list"),
        (mg.losses.cross_entropy, "it is losses that works them out"),
        (lambda s, k: 1 * mg.losses.cross_entropy([s], [k]), "it is losses that works them out"),
        (lambda s, k: mg.logsumexp(s) - s[k], RIGHT),
        (lambda s, k: sum(z.exp() for z in s).log() - s[k], RIGHT),
    ],
    "5b.3": [
        (lambda o, loss: (o.zero_grad(), o.step()), "needs a gradient"),
        (lambda o, loss: (loss.backward(), o.zero_grad(), o.step()), "clear nothing between"),
        (lambda o, loss: (o.zero_grad(), loss.backward(), o.step), "no step follows"),
        (lambda o, loss: (o.step(), o.zero_grad(), loss.backward()), "no step follows"),
        (lambda o, loss: (o.zero_grad, loss.backward(), o.step()), "The first step is right"),
        (lambda o, loss: (o.zero_grad(), loss.backward(), o.step(), o.step()), "take one step"),
        (lambda o, loss: (loss.backward(), o.step(), o.zero_grad()), RIGHT),
    ],
    "6.1": [
        (LARGE_X, "tanh outputs are flat"),
        ([[a / 10, b / 10] for a, b in LARGE_X], "tanh outputs are flat"),
        ([[a / 100, b] for a, b in LARGE_X], "both columns"),
        ([[DICE.random(), DICE.random()] for _ in LARGE_X], "not that of large_X"),
        (sorted(datasets.moons(40)[0]), "in their order"),
        ([[0, 0]] * 40, "differ by only 0"),
        (datasets.moons(40)[0][:10], "10 rows, for 40 targets"),
        (mg.MinMaxScaler().fit_transform(LARGE_X), RIGHT),
        ([[a / 100, b / 100] for a, b in LARGE_X], RIGHT),
    ],
    "8.1": [
        (0, "not a function"),
        (Value.sigmoid, "twice"),
        (grad(grad(Value.tanh)), "Start from Value.sigmoid"),
        (grad(grad(grad(Value.sigmoid))), "third"),
    ],
    "8.2": [
        (asinh(lambda out, x: (0,)), "gradcheck says"),
        (asinh(lambda out, x: ((out * out + 1) ** -0.5,)), "gradcheck says"),
        (asinh(lambda out, x: (1 / math.cosh(out),)), "cannot be differentiated again"),
        (primitive("asinh", math.sinh, lambda out, x: ((out * out + 1) ** 0.5,)), "not asinh"),
        (asinh(lambda out, x: (1 / (x * x + 1).sqrt(),)), RIGHT),
    ],
    "9.1": [
        (0.67, "Raise e to each plain score"),
        (0.66, "Raise e to each plain score"),
        (0.27, "second key's share"),
        (0.7, "two decimals"),
        (73, "Divide that by 100"),
        (softmax([2, 1]), "a list where one number belongs"),
        (0.73, RIGHT),
    ],
    "9.2": [
        (lambda scores, t: shares([(s / t).exp() for s in scores]), RIGHT),
        (lambda scores, t: shares([math.exp(s.data / t) for s in scores]), RIGHT),
        (lambda scores, t: shares([s.exp() / t for s in scores]), "no difference"),
        (lambda scores, t: softmax([s - t for s in scores]), "no difference"),
        (lambda scores, t: softmax([s * t for s in scores]), "wrong way round"),
        (lambda scores, t: softmax([p / t for p in softmax(scores)]), "not the right amount"),
        (lambda scores, t: [s / t for s in scores], "softmax has to come last"),
        (lambda scores, t: softmax(scores / t), "Work on each item"),
        (lambda scores, t: softmax(scores * (1 / t)), "Work on each item"),
        (lambda scores, t: softmax(scores, t), "Use your answer yourself"),
    ],
}


@pytest.mark.parametrize(("exercise", "answer", "words"), [(k, *row) for k, rows in ANSWERS.items() for row in rows])
def test_the_verdict_fits_the_answer(says, exercise, answer, words):
    says(words, exercise, answer)


@pytest.mark.parametrize(
    ("weight", "threshold", "words"),
    [(0.6, ..., BLANK), (0.9, 0.6, "weight first"), (0.6, -0.9, "is the bias"), (0.6, 1.1, "Which way")],
)
def test_one_update_of_a_perceptron(says, weight, threshold, words):
    says(words, "2.2", weight, threshold)


@pytest.mark.parametrize(
    ("before", "between", "words"),
    [
        ("b.gradient = 0", "", "second backward()"),
        ("", "b.grad = 0", "must still be there"),
        ("b = Value(0)", "", "keep the bias so far"),
        ("b = Value(b.data)", "", RIGHT),
    ],
)
def test_the_missing_line(says, before, between, words):
    names = {"Value": Value, "b": Value(0)}
    lines = [before, "((b.sigmoid() - 0.9) ** 2).backward()", between, "b.data -= 5 * b.grad"]
    exec("\n    ".join(["for _ in range(300):", *lines]), names)
    says(words, "3.2", names["b"])


@pytest.mark.parametrize(
    ("sizes", "activation", "options", "words"),
    [
        ([2, 2], "relu", {}, "change the network"),
        ([2, 2], "tanh", {"epochs": 1000}, "change the network"),
        ([12, 12, 2], "linear", {}, "one straight line"),
        ([2], None, {}, "one straight line"),
        ([12, 12, 2], "tanh", {"epochs": 20}, "This network can do it"),
        ([12, 12, 2], "tanh", {"lr": 3}, "smaller lr"),
        ([20, 20, 2], "sigmoid", {"epochs": 20}, "Fewer parameters"),
        ([2, 1], "tanh", {"loss": "mse"}, "change the network"),
        ([1], None, {"loss": "mse"}, "one straight line"),
        ([12, 12, 1], "tanh", {"loss": "mse", "lr": 0.03, "epochs": 400}, RIGHT),
    ],
)
def test_spirals(says, sizes, activation, options, words):
    model = MLP(2, sizes, activation=activation, rng=0) if activation else MLP(2, sizes, rng=0)
    run = quiet_fit(model, *datasets.spirals(), **{"loss": "cross_entropy", "epochs": 100} | options)
    weights = [p.data for p in model.parameters()]
    says(words, "4.3", model, run)
    assert [p.data for p in model.parameters()] == weights


def test_a_low_loss_on_the_spirals_is_not_enough(says):
    _, y = datasets.spirals()
    model = MLP(2, [2, 2], rng=0)
    model.classify = lambda rows: [1 - k for k in y[:12]] + list(y[12:])
    says("more than 190 right", "4.3", model, mg.History(loss=[0.3, 0.04]))


def test_easier_data_are_not_the_spirals(says):
    model = MLP(2, [8, 2], activation="tanh", rng=0)
    says("Keep the data", "4.3", model, fit(model, *datasets.moons(), loss="cross_entropy", lr=0.05, epochs=300))


@pytest.fixture
def cars():
    """The scalers and the scaled rows of notebook 5."""
    X, y = datasets.car_prices(200, seed=0)
    inputs, prices = mg.StandardScaler().fit(X[:150]), mg.MinMaxScaler().fit(y[:150])
    return inputs, prices, inputs.transform(X), prices.transform(y)


def test_a_car_price(says, cars):
    inputs, prices, X, y = cars
    model, car = MLP(3, [3, 1], activation="tanh", rng=0), [[5, 60_000, 1]]
    fit(model, X, y, epochs=300)

    def price(rows):
        return prices.inverse_transform(model.predict(rows))

    for answer, words in [
        (round(price(inputs.transform(car))[0]), RIGHT),
        (model.predict(car), "raw row"),
        (price(car), "never seen"),
        (price(inputs.transform([[5, 60_000, -1]])), "diesel"),
        (price(inputs.transform([[5, 60, 1]])), "60 km"),
        (prices.transform(model.predict(inputs.transform(car))), "inverse_transform"),
    ]:
        says(words, "5.1", answer, model, inputs, prices)
    says("fitted again", "5.1", price(inputs.fit_transform(car)), model, inputs, prices)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"epochs": 300, "callback": lambda epoch, history: False}, "must go back"),
        ({"epochs": 101}, "must go back"),
        ({"patience": 20}, "epochs=300"),
        ({"epochs": 300, "patience": 5}, "wait for 20"),
        ({"epochs": 300, "patience": 300}, "should give up after 20"),
        ({"epochs": 300, "validation": None}, "no held-out loss"),
        ({"epochs": 300, "patience": 20}, RIGHT),
    ],
)
def test_stopping_early(says, cars, options, words):
    *_, X, y = cars
    model = MLP(3, [16, 16, 1], activation="tanh", rng=0)
    says(words, "5.2", quiet_fit(model, X[:10], y[:10], **{"validation": (X[150:], y[150:])} | options))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("w = w - 0.1 * w.grad", "those that it started with"),
        ("w.grad -= 0.1 * w.grad", "those that it started with"),
        ("w.data = -0.1 * w.grad", "from what the weight was"),
        ("w.data -= 0.1", "times a fresh gradient"),
    ],
)
def test_moving_the_weights(says, line, words):
    model, (X, y) = MLP(2, [4, 1], activation="tanh", rng=0), datasets.moons(40)
    for _ in range(50):
        model.zero_grad()
        mg.losses.mse([model(row) for row in X], y).backward()
        exec(f"for w in model.parameters(): {line}", {"model": model})
    says(words, "6.2", model)


@pytest.fixture(scope="module")
def own_engine():
    """The names that notebook 7 has defined once it has its `Number`."""
    names = {}
    for cell in nbformat.read(ROOT / "notebooks" / "7-write-your-own-engine.ipynb", as_version=4).cells:
        if "class Draft:" in cell.source or "class Number(" in cell.source:
            exec(cell.source, names)
    return names


EXP = """
def method(self):
    out = Number(math.exp(self.data), (self,), "exp")
    def _backward():
        {}
    out._backward = _backward
    return out
"""
OPERATOR = "def method(self, other): return {}"


@pytest.mark.parametrize(
    ("exercise", "source", "words"),
    [
        ("7.1", EXP.format("self.grad += out.data"), "multiplies the slope by out.grad"),
        ("7.1", EXP.format("self.grad = out.grad * out.data"), "Keep the +="),
        ("7.1", EXP.format("self.grad += out.grad"), "The slope of exp(x)"),
        ("7.1", EXP.format("self.grad += out.grad * math.exp(self.data)"), RIGHT),
        ("7.1", EXP.format("self.grad += self.grad * out.data"), "The gradient that comes in is out.grad"),
        ("7.1", EXP.format("self.grad *= out.data"), "The gradient that comes in is out.grad"),
        ("7.1", EXP.format("out.grad += self.grad * out.data"), "flows the other way"),
        ("7.1", EXP.format("pass"), "a rule that adds to it"),
        ("7.1", EXP.format("self.grad += ..."), BLANK),
        ("7.2", OPERATOR.format("self - other"), "self is x"),
        ("7.2", OPERATOR.format("self + other"), "a, b = Number("),
        ("7.2", OPERATOR.format("other - self.data"), "remembers no inputs"),
        ("7.2", OPERATOR.format("Number(other - self.data)"), "self.grad is still 0"),
        ("7.2", OPERATOR.format("-self + other"), "Number has no unary minus"),
        ("7.2", OPERATOR.format("-(self - other)"), "Number has no unary minus"),
        ("7.2", OPERATOR.format("other - self"), "__rsub__, the very method that you are writing"),
        ("7.2", OPERATOR.format("method(self, other)"), "__rsub__, the very method that you are writing"),
        ("7.2", OPERATOR.format("... - self"), BLANK),
        ("7.2", OPERATOR.format("Number(other) - self"), RIGHT),
        ("7.2", OPERATOR.format("self * -1 + other"), RIGHT),
        ("7.3", OPERATOR.format("other * self**-1"), "self is a"),
        ("7.3", OPERATOR.format("self / other"), "__truediv__, the very method that you are writing"),
        ("7.3", OPERATOR.format("self * (1 / other)"), "__rtruediv__, which Number does not have"),
        ("7.3", OPERATOR.format("self * self.wrap(other) ** -1"), RIGHT),
    ],
)
def test_an_op_of_your_own_engine(says, own_engine, exercise, source, words):
    exec(source, own_engine)
    says(words, exercise, own_engine["method"], own_engine["Number"])
