import copy
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import micrograd_plus as mg
from micrograd_plus import MLP, Dropout, Embedding, Layer, Module, Sequential, fit, jit, losses

from .helpers import data, grads, values

pytestmark = pytest.mark.filterwarnings("error::micrograd_plus.NotCompiledWarning")
X, Y = [[i % 7, i * i % 7] for i in range(30)], [i % 3 for i in range(30)]


def speller(p=0.3, rng=None):
    return Sequential(Embedding(7, 2), Dropout(p, rng=rng), MLP(4, [5, 3], activation="tanh"))


class Tied(Module):
    """Its table is looked up, and also read directly."""

    def __init__(self):
        self.table, self.drop = Embedding(7, 2), Dropout(0.3)

    def __call__(self, x):
        h = self.drop([a + b for a, b in zip(self.table(x[0]), self.table(x[1]))])
        return [mg.dot(row, h) * (2 if self.training else 1) for row in self.table.rows[:3]]


def test_a_module_finds_its_parameters_each_once_in_order():
    model, inner, (a, b, c) = Module(), Layer(1, 1), values(1, 2, 3)
    model.first, model.result, model.nest = a, a * 2, {"k": [(b, inner), a, "text", 1.0]}
    model.child, model.quick = Module(), jit(mg.Perceptron(1, learn_threshold=False))
    model.child.parent, model.child.c = model, c
    assert model.parameters() == [a, b, *inner.parameters(), c, *model.quick.__wrapped__.w]


def test_an_embedding_gives_rows_end_to_end():
    table = Embedding(3, 2)
    assert table([2, 0.0]) == table.rows[2] + table.rows[0] and table.parameters() == table([0, 1, 2])


@pytest.mark.parametrize("index", [-1, 7, 1.5])
def test_a_bad_index_is_named_and_nothing_changes(index):
    model = speller()
    compiled, before = jit(model), model.state_dict()
    with model.evaluating():
        compiled([0, 1])
        for call in (model, compiled):
            with pytest.raises(ValueError, match=f"{index}.*from 0 to 6"):
                call([0, index])
    for call in (model.predict, lambda rows: fit(model, rows, [*Y, 0], batch_size=1)):
        with pytest.raises(ValueError, match=rf"X\[30\]\[1\] is {index}"):
            call([*X, [0, index]])
    assert model.state_dict() == before


@pytest.mark.parametrize("p", [-0.1, 1.1, float("nan")])
def test_a_bad_share_to_drop(p):
    with pytest.raises(ValueError, match="from 0 to 1"):
        Dropout(p)


def test_dropout_keeps_the_mean_and_gates_the_gradient():
    xs = values(*[1] * 4000)
    out = mg.mean(Dropout(0.25)(xs))
    out.backward()
    assert out.data == approx(1, abs=0.03) and sorted(set(grads(xs))) == approx([0, 1 / 3000])
    assert Dropout(1)([5]) == [0]


def test_there_is_no_mode_to_forget():
    hidden, other = Dropout(1), Dropout(1)
    model = Sequential(lambda x: hidden(x))
    with pytest.raises(KeyError), model.evaluating(), ThreadPoolExecutor(1) as pool:
        assert (model.training, model([2]), other.training, pool.submit(model, [2]).result()) == (False, [2], True, [0])
        raise KeyError
    assert model.training and model.predict([[2, 3]]) == [[2, 3]] and model([2]) == [0]


@pytest.mark.parametrize(("make", "choice"), [(speller, None), (speller, True), (Tied, True)])
@pytest.mark.parametrize("options", [{}, {"batch_size": 4}, {"clip": 0.1, "metrics": ["accuracy"], "patience": 2}])
def test_fit_gives_one_result_compiled_or_not(make, choice, options):
    results = []
    for each in (choice, False):
        random.seed(1)
        model = make()
        history = fit(
            model, X, Y, loss="cross_entropy", lr=0.1, epochs=8, validation=(X[:9], Y[:9]), jit=each, **options
        )
        assert history.compiled == (each is not False)
        curves = [history.loss, history.val_loss, *history.metrics.values(), data(model.parameters())]
        results.append([number for curve in curves for number in curve] + [random.random()])
    assert results[0] == approx(results[1], rel=1e-8)


def test_dropout_in_many_small_steps():
    def run(choice):
        model = Sequential(Layer(2, 3, rng=0), Dropout(0.2, rng=0), Layer(3, 1, nonlin=False, rng=0))
        return fit(model, X, Y, batch_size=1, epochs=35, seed=0, jit=choice).loss

    assert run(None) == approx(run(False), rel=1e-6)


@pytest.mark.parametrize("make", [lambda: speller(rng=5), speller, Tied])
def test_jit_compiles_once_for_all_indices_and_draws_as_the_engine_does(make):
    def run(wrap):
        random.seed(1)
        model, seen = make(), []
        loss = wrap(lambda row, y: losses.cross_entropy(model(row), y))
        for row, y in zip(X, Y):
            (out := loss(row, y)).backward()
            with model.evaluating():
                seen += [out.data, loss(row, y).data]
        return seen + grads(model.parameters()), loss

    ours, compiled = run(jit)
    assert (
        ours == approx(run(lambda f: f)[0])
        and len(compiled._specializations) == 2
        and compiled([0, 1], 2).op == "lambda"
    )


def test_a_jitted_call_does_not_grow_with_the_table():
    table = Embedding(5000, 2)
    f = jit(lambda i: mg.total(table(i)))
    assert f(4999).inputs == tuple(table.rows[4999]) and len(next(iter(f._specializations.values())).guards) < 200
    table.rows[7] = values(1, 2)
    assert f(7).data == 3


def test_predict_on_many_rows_and_whole_numbers_in_a_frame():
    model = speller()
    assert model.predict(X * 10)[:30] == [approx(row) for row in model.predict(X)]

    class Own(Module):
        def __init__(self):
            self.table = values(0, 0, 0)

        def __call__(self, x):
            return self.table[x[0]] * x[1]

    frame = pd.DataFrame({"kind": [0, 2], "amount": [0.5, 2.0]})
    fit(own := Own(), frame, [1, 1], lr=0.1, epochs=300)
    assert own.predict(frame) == approx([1, 1], abs=1e-3)


def test_state_dict_moves_weights_and_dice():
    model, twin = speller(rng=1), speller(rng=2)
    twin.load_state_dict(copy.deepcopy(model.state_dict()))
    assert data(twin([1, 2])) == data(model([1, 2])) and "layers[0].rows[6][1]" in model.state_dict()


@pytest.mark.parametrize(
    ("state", "words"),
    [
        (MLP(2, [2, 1]).state_dict(), r"has no 'layers\[0\].neurons\[2\].w\[0\]'"),
        (MLP(2, [4, 1]).state_dict(), r"has no 'layers\[0\].neurons\[3\]"),
        (MLP(2, [3, 1]).state_dict() | {"layers[1].neurons[0].b": "x"}, r"neurons\[0\].b"),
    ],
)
def test_a_state_that_does_not_fit_changes_nothing(state, words):
    model = MLP(2, [3, 1])
    before = model.state_dict()
    with pytest.raises((ValueError, TypeError), match=words):
        model.load_state_dict(state)
    assert model.state_dict() == before


def test_draw_knows_the_new_layers():
    assert str(mg.draw(speller())).startswith("4 inputs from Embedding(7, 2) then Dropout(0.3) -> 5 x tanh")
    assert "<svg" in mg.draw(Embedding(50, 3)).svg


def test_a_jitted_layer_can_stand_in_a_sequential():
    first, last = Layer(2, 2, activation="tanh", rng=0), Layer(2, 1, activation="linear", rng=0)
    model = Sequential(jit(first), last)
    before = first.weights[0][0]
    fit(model, X, Y, epochs=5)
    assert first.weights[0][0] != before and model.predict(X * 5) == approx(Sequential(first, last).predict(X * 5))


class OnArrays(Module):
    def __init__(self):
        self.w = np.array([[mg.Value(0.0), mg.Value(0.0)]])

    def __call__(self, x):
        return (self.w @ x)[0]


@pytest.mark.parametrize("compiled", [False, True])
def test_weights_in_an_array_are_trained_and_saved(compiled):
    model = OnArrays()
    fit(model, [[1.0, 0.0], [0.0, 1.0]], [2, 2.5], lr=0.1, epochs=400, jit=compiled)
    assert model.state_dict() == approx({"w.flat[0]": 2, "w.flat[1]": 2.5}, abs=1e-4)


def test_a_weight_that_is_no_leaf_is_refused_but_a_carried_state_is_not():
    class Running(Module):
        def __init__(self, w):
            self.w, self.state = w, mg.Value(0.0) * 1

        def __call__(self, x):
            self.state = self.w * x[0] + 0.1 * self.state
            return self.state

    with pytest.raises(ValueError, match=r"model.w is the result of '\*'"):
        model = Running(mg.Value(0.5) * 0.1)
        model.b = mg.Value(0.0)
        fit(model, [1], [1])
    assert len(fit(Running(mg.Value(0.05)), [1], [1], epochs=2).loss) == 2


def test_assigning_to_training_reaches_the_parts():
    model = Sequential(Dropout(1.0), mg.total)
    compiled, x = jit(model), values(1, 2)
    for flag, expected in [(True, 0), (False, 3), (True, 0)]:
        model.training = flag
        assert (model.training, model(x).data, compiled(x).data) == (flag, expected, expected)
    assert model.predict([[1, 2]]) == [3]


def test_a_layer_that_is_used_twice_is_listed_once():
    model = MLP(2, [2, 2])
    model.layers[1] = model.layers[0]
    assert len(model.parameters()) == 6


@pytest.mark.parametrize("seeds", [lambda: [0, 0], lambda: [random.Random(0)] * 2])
def test_dropouts_share_a_generator_afterwards_only_if_they_did_before(seeds, tmp_path):
    model, restored = (Sequential(*[Dropout(0.5, rng=seed) for seed in seeds()]) for _ in range(2))
    restored.load_state_dict(model.state_dict())
    mg.save(model, tmp_path / "model.json")
    assert model([1] * 50) == restored([1] * 50) == mg.load(tmp_path / "model.json")([1] * 50)


def test_column_names_go_with_a_state_dict_and_with_single_rows():
    frame, model, restored = pd.DataFrame(X, columns=["a", "b"]), MLP(2, [1]), MLP(2, [1])
    fit(model, frame, Y, epochs=1)
    restored.load_state_dict(model.state_dict())
    turned = frame[["b", "a"]]
    assert restored.predict(turned) == model.predict(X) == model.predict([row for _, row in turned.iterrows()])


@pytest.mark.parametrize(
    "make",
    [
        lambda: MLP(2, [1], rng=0),
        lambda: mg.Neuron(2, nonlin=False, rng=0),
        lambda: Layer(2, 1, activation="linear", rng=0),
        lambda: mg.Maxout(2, 1, rng=0),
        lambda: Sequential(MLP(2, [1], rng=0)),
    ],
)
def test_a_model_called_on_a_row_of_pandas_goes_by_its_names(make):
    model = make()
    fit(model, pd.DataFrame(X, columns=["a", "b"]), Y, epochs=1)
    assert model(pd.Series({"b": 2.0, "a": 1.0})).data == model([1.0, 2.0]).data != model([2.0, 1.0]).data
    with pytest.raises(ValueError, match="learned from"):
        model(pd.Series({"a": 1.0, "c": 2.0}))
