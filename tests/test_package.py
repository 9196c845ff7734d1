import ast
import sys

import micrograd_plus

from .helpers import ROOT, run_python

# A module may import only from its own line and the lines above it.
LAYERS = [
    "floats places hooks",
    "ops",
    "inputs closures",
    "copying",
    "engine",
    "functions",
    "tables",
    "calculus",
    "compiler",
    "nn",
    "perceptron",
    "training",
    "tutor",
    "viz",
    "__init__",
    "__main__",
]


def imported_by(path):
    """The top-level parts of the package that a file imports, also inside functions."""
    depth = len(path.relative_to(ROOT / "micrograd_plus").parts)
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not (node.module or "").startswith("micrograd_plus"), f"{path} must use relative imports"
            if node.level == depth:
                yield from [node.module.split(".")[0]] if node.module else [alias.name for alias in node.names]


def test_imports_point_one_way():
    rank = {name: i for i, line in enumerate(LAYERS) for name in line.split()}
    for path in (ROOT / "micrograd_plus").rglob("*.py"):
        part = path.relative_to(ROOT / "micrograd_plus").parts[0].removesuffix(".py")
        for name in imported_by(path):
            assert rank.get(name, rank["__init__"]) < rank[part], f"{path} imports {name}"


def test_importing_loads_only_the_standard_library():
    code = "import sys; before = set(sys.modules); import micrograd_plus; print(*set(sys.modules) - before)"
    loaded = {name.split(".")[0] for name in run_python(code).stdout.split()}
    assert loaded - sys.stdlib_module_names == {"micrograd_plus"}


def test_every_public_name_has_a_docstring_with_an_example():
    for name in micrograd_plus.__all__:
        thing = getattr(micrograd_plus, name)
        members = [getattr(thing, inner) for inner in thing.__all__] if type(thing) is type(sys) else [thing]
        for member in members:
            assert ">>>" in (member.__doc__ or ""), f"{name}: {member}"


def test_the_tour_fits_one_screen(tmp_path):
    done = run_python(
        "import runpy; runpy.run_module('micrograd_plus', run_name='__main__')", cwd=tmp_path, TMPDIR=str(tmp_path)
    )
    lines = done.stdout.splitlines()
    assert len(lines) <= 30 and not done.stderr
    assert "1 0 0 0 after 29 epochs" in done.stdout and "after 52 epochs" in done.stdout
    (xor,) = [line for line in lines if "2-3-1" in line]
    assert [round(float(x)) for x in xor.split("->")[1].split()] == [0, 1, 1, 0]
    (page,) = tmp_path.glob("*/xor.html")
    assert str(page) in done.stdout and "Backward: loss" in page.read_text(encoding="utf-8")
