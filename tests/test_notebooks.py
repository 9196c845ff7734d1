"""Each notebook in a real kernel, used as a learner would: wrong answers, solutions, and what it says to try."""

import ast
import dis
import os
import re
import time
from types import CodeType

import nbformat
import pytest
from jupyter_client.manager import run_kernel

from .helpers import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
QUICK = 0.25  # seconds; a slower cell is run a second time only if it has a formula
# Two natural wrong answers for each exercise: what stands in its solution, and what to put there instead.
WRONG = {
    "1.1": ("3 * 1 * 8", "8", "16"),
    "1.2": ("2 * 2 * 2", "6", "1"),
    "1.3": ("x * (6 - x)", "(x - 3) ** 2", "(x - 3) * (x - 3)", "x - x"),
    "2.1": ("-1.5", "1", "-0.5"),
    "2.2": ("0.6, 0.9", "0.4, 1.1", "0.6, 1"),
    "3.1": ("1 / 186", "0.005", "0.01"),
    "3.2": ("my_bias.grad = 0.0", "my_bias.data = 0.0", "my_bias = Value(0)\n    my_bias.grad = 1"),
    "4.1": ("[1, -2]", "[1, -1]", "[2, -4]"),
    "4.2": ("(4 + 1) * 5 + (5 + 1) * 3", "35", "37"),
    "4.3": ("[12, 12, 2]", "[2, 2]", "[12, 2]"),
    "5.1": ("prices.inverse_transform(model.predict(my_car))", "model.predict(my_car)", "[15_000]"),
    "5.2": ("patience=20", "patience=5", "callback=lambda epoch, history: epoch == 60"),
    "5b.1": ("0.3 - 1", "0.3", "1 - 0.3"),
    "5b.2": ("-softmax(scores)[label].log()", "softmax(scores)[label].log()", "-softmax(scores)[label]"),
    "5b.3": ("optimizer.zero_grad()", "optimizer.zero_grad", "loss.backward()\n    optimizer.step()"),
    "6.1": ("StandardScaler().fit_transform(large_X)", *[f"[[a/{k}, b/{k}] for a, b in large_X]" for k in (2, 1e6)]),
    "6.2": (".data -= 0.1", ".data += 0.001", ".data -= 0.0001"),
    "7.1": ("out.grad * out.data", "out.data", "out.grad * self.data"),
    "7.2": ("self.wrap(other) - self", "self - other", "other - self"),
    "7.3": ("self * other**-1", "self * other", "Number(self.data / other.data)"),
    "8.1": ("grad(grad(Value.sigmoid))", "grad(Value.sigmoid)", "grad(grad(Value.sigmoid))(0)"),
    "8.2": ("(x * x + 1) ** -0.5", "1 / math.sqrt(x * x + 1)", "1 / (x * x + 1)"),
    "9.1": ("softmax([dot([2, 1], [1, 0]), dot([2, 1], [0, 1])])[0].data", "2 / 3", "2"),
    "9.2": ("softmax([score / temperature for score in scores])", "softmax([s * temperature for s in scores])",
            "[p / temperature for p in softmax(scores)]"),
}  # fmt: skip


def run(kernel, code):
    """What the code prints, and its results as text. A debugger's prompt is answered with `c`."""
    shown = []

    def keep(message):
        content = message["content"]
        shown.append(content.get("text") or content.get("data", {}).get("text/plain", ""))

    reply = kernel.execute_interactive(
        code,
        timeout=300,
        allow_stdin=True,
        stdin_hook=lambda request: kernel.input("c"),
        output_hook=keep,
    )
    assert reply["content"]["status"] == "ok", (code, reply["content"].get("evalue"))
    assert "Warning" not in "".join(shown) and "UsageError" not in "".join(shown)
    return re.sub(r"In\[\d+\]", "In[]", "".join(shown))  # a cell gets a new number each time that it is run


def work_through(kernel, start, check, solution):
    right, *slips = WRONG[re.search(r'"(\db?\.\d)"', check)[1]]
    assert right in solution
    answers = [*[solution.replace(right, slip) for slip in slips], solution, start]
    *wrong, solved, untouched = [(run(kernel, answer), run(kernel, check))[1] for answer in answers]
    assert solved.startswith("Right!"), (check, solved)
    assert untouched.startswith("There is still a blank" if "..." in start else "Not yet."), (check, untouched)
    assert len(set(wrong)) == len(wrong) and all(each.startswith("Not yet.") and "Hint" in each for each in wrong), (
        wrong
    )


def compared(printed):
    """What a cell says that its formulas give. The engine must have given the same."""
    by_formula, by_engine = (re.findall(rf"^{way}: +(.*)", printed, re.MULTILINE) for way in ("formula", "engine"))
    assert by_formula == by_engine
    return by_formula


def assigned(sources):
    """The variables that these cells set."""
    statements = [each for source in sources for each in ast.parse(source).body]
    names = [
        node for each in statements if not isinstance(each, (ast.FunctionDef, ast.ClassDef)) for node in ast.walk(each)
    ]
    defined = {each.name for each in statements if isinstance(each, (ast.FunctionDef, ast.ClassDef))}
    return defined | {node.id for node in names if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)} - {
        "_"
    }


def globals_read(code):
    names = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return names.union(*[globals_read(inner) for inner in code.co_consts if isinstance(inner, CodeType)])


def sets_and_needs(source):
    """The variables that a cell sets, and those that it, or a later call of its functions, needs to find unchanged."""
    sets, needs = set(), set()
    for step in dis.get_instructions(compile(source, "cell", "exec")):
        if step.opname == "STORE_NAME":
            sets.add(step.argval)
        elif step.opname == "LOAD_NAME":
            needs |= {step.argval} - sets
        elif isinstance(step.argval, CodeType):
            used_at_once = step.argval.co_name in ("<lambda>", "<genexpr>")
            needs |= globals_read(step.argval) - (sets if used_at_once else set())
    return sets, needs


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_variable_that_passes_between_cells_is_set_in_only_one(path):
    cells = nbformat.read(path, as_version=4).cells
    sources = [cell.source for cell in cells if cell.cell_type == "code"]
    sources += [call for cell in cells for call in re.findall(r"[Tt]ry\s+`(.*?)`", cell.source)]
    sets, needs = zip(*map(sets_and_needs, sources))
    assert {name for name in set().union(*needs) if sum(name in each for each in sets) > 1} == set()


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_its_exercises_answer_back(path, tmp_path):
    cells, exercises, lesson, formulas = nbformat.read(path, as_version=4).cells, [], [], []
    to_repeat = []
    assert path.stat().st_size < 1_000_000 and all(cell.get("execution_count", 1) for cell in cells)
    environment = {name: text for name, text in os.environ.items() if name != "MPLBACKEND"}
    with run_kernel(cwd=tmp_path, env=environment | {"PYTHONPATH": str(ROOT)}) as kernel:
        for i, cell in enumerate(cells):
            if cell.cell_type == "code":
                began = time.monotonic()
                printed = run(kernel, cell.source)
                if "my_" not in cell.source and (time.monotonic() - began < QUICK or compared(printed)):
                    to_repeat.append((cell.source, printed))
                formulas += compared(printed)
                lesson += [] if "my_" in cell.source else [cell.source]
            elif solution := re.search(r"<details>.*```python\n(.*)```", cell.source, re.DOTALL):
                exercises.append((cells[i - 2].source, cells[i - 1].source, solution[1]))
                work_through(kernel, *exercises[-1])  # with only the cells above it run
            for call in re.findall(r"[Tt]ry\s+`(.*?)`", cell.source):
                run(kernel, call)
        for source, printed in reversed(to_repeat):  # last first, so that no cell above has put things right
            assert run(kernel, source) == printed, source
        for exercise in reversed(exercises):  # and after Run All
            work_through(kernel, *exercise)
    assert len(formulas) >= 3 or "check_graph" in "".join(lesson)  # a learner's own engine is checked by that
    own = [assigned([start, solution]) for start, _, solution in exercises]
    assert len(own) >= 2 and sum(map(len, own)) == len(set().union(*own) - assigned(lesson))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_links_only_to_files_that_exist(path):
    prose = "\n".join(cell.source for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "markdown")
    for link in re.findall(r"\]\((?!https:)([^)]*\.(?:md|ipynb))\)", prose):
        assert (path.parent / link).is_file()
