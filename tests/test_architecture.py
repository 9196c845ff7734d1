"""The rules that keep the source changeable."""

import ast
import graphlib
import itertools
import re
import sys
from pathlib import Path

import pytest

from micrograd_plus import MLP, Value, datasets, fit, jit, track_source
from micrograd_plus._core.observers import observers

from .helpers import ROOT

PACKAGE = ROOT / "micrograd_plus"
SOURCES = {path.relative_to(PACKAGE): ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}
ENGINE = ["_core", "ops", "engine", "functions", "math", "graph"]  # each may import only those before it
FOLDERS = sorted(path.parent for path in SOURCES if path.name == "__init__.py" and path.parent.name)


def run_time_nodes(tree):
    """All of a file but what is there only for the type checker."""
    for node in ast.iter_child_nodes(tree):
        if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            yield node
            yield from run_time_nodes(node)


def imported_by(path):
    """The modules of the package that a file imports, also inside functions."""
    for node in run_time_nodes(SOURCES[path]):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            assert "micrograd_plus" not in ast.unparse(node), f"{path} must use relative imports"
        if isinstance(node, ast.ImportFrom) and node.level:
            folder = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                options = [folder / f"{alias.name}.py", folder.parent / f"{folder.name}.py", folder / "__init__.py"]
                yield next(option for option in options if option in SOURCES)


def part(path):
    return path.parts[0].removesuffix(".py")


def may_import(folder):
    """What the last line of the folder's docstring allows."""
    line = ast.get_docstring(SOURCES[folder / "__init__.py"]).splitlines()[-1]
    return set(re.fullmatch(r"May import: (.*)\.", line)[1].replace("the engine", ", ".join(ENGINE)).split(", "))


@pytest.mark.parametrize("folder", FOLDERS, ids=str)
def test_a_folder_imports_only_what_it_says(folder):
    used = {part(other) for path in SOURCES if path.parent == folder for other in imported_by(path)}
    assert used - {part(folder)} <= may_import(folder)


def test_imports_point_one_way():
    for i, name in enumerate(ENGINE[1:], 1):
        assert {part(other) for other in imported_by(Path(f"{name}.py"))} <= set(ENGINE[:i]), name
    graphlib.TopologicalSorter({path: set(imported_by(path)) for path in SOURCES}).prepare()  # raises at a cycle


def private_slots_named(tree):
    """As attributes, or as text for `getattr` and its kin."""
    private = {name for name in dir(Value) if name[0] == "_" and name[1] != "_"} - {"_name"}
    attributes = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    texts = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    return (attributes | (texts - {"_backward"})) & private  # a learner's own engine has a `_backward` too


def test_no_private_slot_is_read_outside_the_engine_and_the_adapter():
    assert private_slots_named(ast.parse("node._many, getattr(node, '_left')")) == {"_many", "_left"}
    for path, tree in SOURCES.items():
        assert part(path) in [*ENGINE, "adapter"] or not private_slots_named(tree), path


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
