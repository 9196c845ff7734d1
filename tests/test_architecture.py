"""The rules that keep the source changeable."""

import ast
import graphlib
import itertools
import sys

import pytest

from micrograd_plus import MLP, Value, datasets, fit, jit, track_source
from micrograd_plus._core.observers import observers

from .helpers import ROOT

PACKAGE = ROOT / "micrograd_plus"
SOURCES = {path.relative_to(PACKAGE): ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}
CORE = ["_core", "ops", "engine", "functions", "graph"]
# A part may import only from those before it. The core's parts also need each other.
ORDER = [*CORE, *"autodiff data compiler nn training io tutor checks viz course __init__ __main__".split()]


def imported_by(path):
    """The modules of the package that a file imports, also inside functions."""
    for node in ast.walk(SOURCES[path]):
        if isinstance(node, ast.ImportFrom):
            assert not (node.module or "").startswith("micrograd_plus"), f"{path} must use relative imports"
            if node.level:
                folder = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                for alias in node.names:
                    options = [folder / f"{alias.name}.py", folder.parent / f"{folder.name}.py", folder / "__init__.py"]
                    yield next(option for option in options if option in SOURCES)


def part(path):
    return path.parts[0].removesuffix(".py")


def test_imports_point_one_way():
    imports = {path: set(imported_by(path)) for path in SOURCES}
    for path, others in imports.items():
        others = {other for other in others if other.name != "modes.py"}  # `nn` and the compiler need each other
        last = max(ORDER.index(part(path)), ORDER.index("ops"))
        assert [other for other in others if ORDER.index(part(other)) > last] == [], path
    graphlib.TopologicalSorter(imports).prepare()  # raises at a cycle


def test_no_private_slot_is_read_outside_the_core():
    private = {name for name in dir(Value) if name[0] == "_" and name[1] != "_"} - {"_name", "_compare"}
    assert {"_left", "_many", "_prev"} < private
    for path, tree in SOURCES.items():
        named = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        assert part(path) in CORE or not named & private, path


def definitions():
    """Every function, class and class attribute of the package."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("micrograd_plus")]
    classes = [thing for module in modules for thing in vars(module).values() if isinstance(thing, type)]
    owners = [*modules, *[kind for kind in classes if kind.__module__.startswith("micrograd_plus")]]
    return {(id(owner), name): id(thing) for owner in owners for name, thing in vars(owner).items()}


def tracked():
    with track_source():
        MLP(2, [1])([1, 2]).backward()


def traced():
    model = MLP(2, [1])
    jit(lambda x: model(x).detach() * model(x))([1.0, 2.0]).backward()


RUNS = [
    tracked,
    traced,
    lambda: fit(MLP(2, [1]), *datasets.moons(50), epochs=3),
    lambda: MLP(1, [1]).predict([1] * 150),
]


def during(run, every, act):
    """Call `act` at every so many function calls inside `run`."""
    calls, before = itertools.count(1), sys.getprofile()
    sys.setprofile(lambda frame, event, argument: event == "call" and next(calls) % every == 0 and act())
    try:
        run()
    finally:
        sys.setprofile(before)


@pytest.mark.parametrize("run", RUNS)
def test_nothing_is_patched_while_it_runs(run):
    run()
    before, seen = definitions(), []
    during(run, 17, lambda: seen.append(definitions() == before))
    assert len(seen) > 2 and all(seen)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_at_any_moment_of_a_trace_leaves_nothing_behind():
    def interrupt():
        raise KeyboardInterrupt

    interrupted = 0
    for moment in range(1, 2500, 7):
        try:
            during(traced, moment, interrupt)
        except KeyboardInterrupt:
            interrupted += 1
        assert observers() == () and (Value(2) * 3).data == 6
    assert interrupted > 100
