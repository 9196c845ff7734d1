"""Each notebook runs from top to bottom, and each exercise's check tells the starting point from the solution."""

import os
import re

import nbformat
import pytest
from nbconvert.preprocessors import ExecutePreprocessor

from .helpers import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def with_solutions(cells):
    for i, cell in enumerate(cells):
        yield cell
        if solution := re.search(r"<details>.*```python\n(.*)```", cell.source, re.DOTALL):
            yield from map(nbformat.v4.new_code_cell, [solution[1], cells[i - 1].source])


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_its_exercises_check_themselves(path, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.fspath(ROOT))
    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(path, as_version=4)
    assert path.stat().st_size < 500_000 and all(cell.get("execution_count", 1) for cell in notebook.cells)
    notebook.cells = list(with_solutions(notebook.cells))
    ExecutePreprocessor(timeout=300).preprocess(notebook, {"metadata": {"path": tmp_path}})
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    verdicts = re.findall(r"Right!|Not yet\.", "".join(output.get("text", "") for output in outputs))
    assert verdicts in (["Not yet.", "Right!"] * 2, ["Not yet.", "Right!"] * 3)
    assert not [output for output in outputs if "Warning" in output.get("text", "")]
