import copy
import io
import pickle

import pandas as pd
import pytest
from pytest import approx

import micrograd_plus as mg
from micrograd_plus import MLP, Adam, Maxout, Perceptron, Value, primitive

from .helpers import data, grads, run_python
from .test_micrograd_habits import cube

copiers = pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])


def half(x):
    return x / 2


def half_slopes(out, x):
    return (0.5,)


def chain(depth):
    y = x = Value(1.0, label="x")
    for _ in range(depth):
        y = y + x
    return x, y


@copiers
@pytest.mark.parametrize(
    "make",
    [
        lambda: MLP(2, [2, 1]),
        lambda: Maxout(2, 1),
        lambda: Perceptron(2),
        lambda: MLP(2, [2, 1], activation=Value.tanh),
        lambda: MLP(2, [2, 1], activation=primitive("half", half, half_slopes)),
    ],
)
def test_models(clone, make):
    model = make()
    twin = clone(model)
    twin([1, 2]).backward()
    assert data(twin.parameters()) == data(model.parameters()) and not any(grads(model.parameters()))
    model([1, 2]).backward()
    assert grads(twin.parameters()) == grads(model.parameters())


@copiers
def test_a_model_keeps_its_optimizer(clone):
    model = MLP(1, [1])
    twin, optimizer = clone((model, Adam(model.parameters())))
    assert optimizer.params == twin.parameters()


@copiers
def test_a_graph_100_000_deep(clone):
    y, x = clone(chain(100_000)[::-1])
    (y * 2).backward()
    assert (x.label, x.grad) == ("x", 200_002)


@copiers
def test_a_closure_op_feeds_the_copy_not_the_original(clone):
    x = Value(2)
    twin_x, twin_y = clone((x, cube(x) * 2))
    twin_y.backward()
    assert (twin_x.grad, x.grad) == (approx(24), 0)


def test_new_ops_in_another_process(tmp_path):
    x, y = chain(5000)
    (tmp_path / "graph").write_bytes(pickle.dumps((x, y * y)))
    code = """
        import pickle
        x, square = pickle.load(open("graph", "rb"))
        (square * 3 + square * x).backward()
        print(x.grad)
    """
    assert float(run_python(code, cwd=tmp_path).stdout) == 9 * 5001**2


def fitted():
    model = mg.Sequential(
        mg.Embedding(3, 2), mg.LayerNorm(2), mg.Dropout(0.1, rng=0), Maxout(2, 2), mg.softmax, MLP(2, [1])
    )
    optimizer = Adam(model.parameters())
    return model, optimizer, mg.fit(model, pd.DataFrame({"letter": [0, 1]}), [0, 1], optimizer=optimizer, epochs=2)


@pytest.mark.parametrize(
    "make",
    [
        fitted,
        lambda: Perceptron(2),
        lambda: mg.jit(MLP(2, [1])),
        lambda: MLP(2, [2, 1], activation=primitive("half", half, half_slopes)),
        lambda: mg.MinMaxScaler().fit([1, 2]),
        lambda: MLP(2, [2, 1])([1, 2]).gelu(),
        lambda: mg.math.hypot(mg.math.asin(Value(0.5)), 2),
        lambda: MLP(2, [2, 1], activation=mg.math.atan),
    ],
)
def test_a_pickle_names_only_public_modules(make):
    named = set()

    class Listener(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(module)
            return super().find_class(module, name)

    original = make()
    assert type(Listener(io.BytesIO(pickle.dumps(original))).load()) is type(original)
    public = {f"micrograd_plus.{name}" for name in ("engine", "ops", "functions", "math")}
    assert {module for module in named if module.startswith("micrograd_plus")} <= public


def test_a_shallow_copy_shares_its_weights():
    model = MLP(2, [1])
    assert type(twin := copy.copy(model)) is MLP and twin is not model and twin.layers is model.layers
