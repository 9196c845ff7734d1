"""The compiler trusts what is declared, and nothing else."""

import functools
import shutil

import pytest

from micrograd_plus import MLP, Layer, Module, NotCompiledWarning, Sequential, Value, datasets, fit, functions, jit
from micrograd_plus._core.trust import is_traceable, traceable

from ..helpers import ROOT, run_python

UNDECLARED = """
class Scale(Module):
    def __init__(self):
        self.factor = 2.0

    def __call__(self, x):
        return x * self.factor


def peek(x):
    return x * x.data
"""


@pytest.fixture
def inside_the_package():
    """A layer and a function that declare nothing, as if they stood in one of our own files."""
    namespace = {"__name__": functions.__name__, "Module": Module}
    exec(compile(UNDECLARED, functions.__file__, "exec"), namespace)
    return namespace


def test_a_layer_that_declares_nothing_is_never_stale(inside_the_package):
    layer = inside_the_package["Scale"]()
    compiled, seen = jit(layer), []
    for layer.factor in (2.0, 2.0, 2.0, 5.0):
        seen.append(compiled(Value(3.0)).data)
    assert seen == [6, 6, 6, 15] and compiled.source


def test_fit_does_not_compile_such_a_layer_unasked(inside_the_package):
    model = Sequential(Layer(2, 1), inside_the_package["Scale"]())
    assert not fit(model, *datasets.moons(50), epochs=5).compiled


def test_a_function_is_not_trusted_for_where_it_stands(inside_the_package):
    compiled = jit(inside_the_package["peek"])
    with pytest.warns(NotCompiledWarning, match="peek"):
        assert [compiled(Value(x)).data for x in (2, 2, 2, 3)] == [4, 4, 4, 9]


def test_a_wrapper_does_not_inherit_the_trust():
    assert is_traceable(functions.dot) and not is_traceable(functools.wraps(functions.dot)(lambda a, b: a))


def test_a_traceable_layer_must_declare_its_fields():
    with pytest.raises(TypeError, match="must declare its `fields`"):
        type("Forgetful", (Module,), {"__call__": traceable(lambda self, x: x * self.factor)})


def test_a_users_own_attribute_called_fields_means_nothing():
    model = type("Survey", (MLP,), {"fields": ["age", "pay"]})(2, [1])
    compiled = jit(model)
    compiled([1.0, 2.0])
    model.layers[0].neurons[0].activation = "sigmoid"
    assert compiled([1.0, 2.0]).data == pytest.approx(model([1.0, 2.0]).data)


def test_an_attribute_that_every_value_has_from_its_class(monkeypatch):
    monkeypatch.setattr(Value, "frozen", False, raising=False)
    w, seen = Value(3.0), []
    compiled = jit(lambda x: x * (1.0 if w.frozen else w))
    seen += [compiled(Value(2.0)).data for _ in range(3)]
    w.frozen = True
    assert [*seen, compiled(Value(2.0)).data] == [6, 6, 6, 2]


def test_no_files_name_carries_behaviour(tmp_path):
    package = shutil.copytree(ROOT / "micrograd_plus", tmp_path / "micrograd_plus")
    (package / "autodiff" / "transforms.py").rename(package / "autodiff" / "renamed.py")
    for path in package.rglob("*.py"):
        path.write_text(path.read_text("utf-8").replace("autodiff.transforms", "autodiff.renamed"), "utf-8")
    code = """
        from micrograd_plus import grad, jit
        f = jit(grad(lambda x: x**3))
        print(f(2.0).data, bool(f.source), grad.__module__)
    """
    assert run_python(code, cwd=tmp_path).stdout.split() == ["12.0", "True", "micrograd_plus.autodiff.renamed"]


def test_a_patch_is_noticed_even_if_it_comes_before_the_compiler_is_imported():
    code = """
        from micrograd_plus import Value
        Value.relu = lambda x: x if x > 0 else x * 0.5
        from micrograd_plus import MLP, datasets, fit
        print(fit(MLP(2, [3, 1]), *datasets.moons(50), epochs=5).compiled)
    """
    assert run_python(code).stdout == "False\n"
