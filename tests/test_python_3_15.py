"""Users' code may use all of Python 3.15."""

import builtins
import sys

import pytest

import micrograd_plus as mg
from micrograd_plus import MLP, Layer, Module, Value, jit

from .helpers import data, run_python

pytestmark = [
    pytest.mark.skipif(sys.version_info < (3, 15), reason="needs Python 3.15"),
    pytest.mark.filterwarnings("error::micrograd_plus.NotCompiledWarning"),
]


class Named(Module):
    def __init__(self):
        self.parts = builtins.frozendict(hidden=Layer(2, 2, activation="tanh"), out=Layer(2, 1, activation="linear"))

    def __call__(self, x):
        return self.parts["out"](self.parts["hidden"](x))


@pytest.mark.parametrize("compiled", [False, True])
def test_a_frozendict_of_layers_is_trained(compiled):
    model = Named()
    before = data(model.parameters())
    assert mg.fit(model, *mg.datasets.moons(20), epochs=3, jit=compiled).compiled == compiled
    assert len(before) == 9 and all(old != new for old, new in zip(before, data(model.parameters())))


def test_a_frozendict_goes_into_jit_and_grad_and_comes_out():
    f = jit(lambda p: builtins.frozendict(product=p["a"] * p["b"]))
    results = [f(builtins.frozendict(a=Value(2), b=b)) for b in (3.0, 4.0)]
    assert [(type(result), result["product"].data) for result in results] == [(builtins.frozendict, x) for x in (6, 8)]
    assert mg.grad(lambda p: p["a"] ** 2)(builtins.frozendict(a=3.0))["a"].data == 6


def test_a_frozendict_is_saved_and_loaded_as_a_dict(tmp_path):
    model, twin, optimizer = MLP(2, [1]), MLP(2, [1]), mg.Adam([Value(1)])
    mg.save(builtins.frozendict(model.state_dict()), tmp_path / "state.json")
    twin.load_state_dict(builtins.frozendict(mg.load(tmp_path / "state.json")))
    optimizer.load_state_dict(builtins.frozendict(optimizer.state_dict(), lr=0.5))
    assert (twin.state_dict(), optimizer.lr) == (model.state_dict(), 0.5)


def test_a_sentinel_compiles():
    missing, w = builtins.sentinel("MISSING"), Value(3.0)
    f = jit(lambda x, scale=missing: w * x if scale is missing else w * x * scale)
    assert data([f(1.0), f(2.0), f(2.0, 5.0), f(2.0, missing)]) == [3, 6, 30, 6] and f(1.0).op == "lambda"


def test_lazily_imported_names_compile():
    code = """
        import warnings
        import micrograd_plus
        lazy import math
        lazy import no_such_module
        lazy from micrograd_plus import total
        from micrograd_plus import Value, jit

        warnings.simplefilter("error")
        print(jit(lambda x: total([x * math.pi, micrograd_plus.mean([x])]))(Value(1.0)).op)
        warnings.simplefilter("ignore")
        print(jit(lambda x, rare=False: no_such_module.f(x) if rare else x * 2)(Value(1.0)).data)
    """
    assert run_python(code).stdout.split() == ["lambda", "2.0"]


def test_asking_for_value_imports_only_the_engine():
    code = "import sys; from micrograd_plus import Value; print(*sys.modules)"
    parts = {name.split(".")[1] for name in run_python(code).stdout.split() if name.startswith("micrograd_plus.")}
    assert parts == {"_core", "ops", "engine"}


def test_the_documented_modules_are_attributes_of_the_package():
    code = (
        "import micrograd_plus as mg; print(mg.nn.MLP.__name__, mg.engine.Value.__name__, mg.ops.ADD, 'fit' in dir(mg))"
    )
    assert run_python(code).stdout.split() == ["MLP", "Value", "Op('+')", "True"]
