"""Where students run it."""

import base64
import os
import re
import sys

import pytest
from jupyter_client.manager import run_kernel

from micrograd_plus import Value, draw

from .helpers import ROOT, run_python

EVERYTHING = """
from micrograd_plus import *
X, y = datasets.moons(30)
model = MLP(2, [3, 3, 1])
model.layers[0].biases = [-9] * 3
with track_source():
    loss = losses.mse([model(row) for row in X], y)
loss.backward()
w = model.parameters()[0]
for thing in (explain(loss, w), steps(loss), draw(loss), draw(model), play(model(X[0])), to_source(loss),
              diagnose(loss, model), gradcheck(abs, 1), check_engine(float), model.summary(), fit(model, X, y)):
    print(thing)
"""


def test_all_plain_text_prints_on_windows_code_page():
    code = f"{EVERYTHING}\nimport runpy; runpy.run_module('micrograd_plus', run_name='__main__')"
    code = (
        f"import io, sys; sys.stdout = io.TextIOWrapper(io.BytesIO(), 'cp1252')\n{code}\nprint('done', file=sys.stderr)"
    )
    assert run_python(code).stderr == "done\n"


def in_kernel(code, folder, typed=(), before=lambda kernel: None):
    typed, shown = iter(typed), []
    with run_kernel(cwd=folder, env={**os.environ, "PYTHONPATH": str(ROOT)}) as kernel:
        before(kernel)
        reply = kernel.execute_interactive(
            code,
            timeout=60,
            allow_stdin=True,
            stdin_hook=lambda request: kernel.input(next(typed)),
            output_hook=lambda message: shown.append(message["content"].get("text", "")),
        )
    assert reply["content"]["status"] == "ok", reply["content"]
    return re.sub(r"\x1b\[[\d;]*m", "", "".join(shown))


def test_a_kernel_names_the_line(tmp_path):
    assert re.search(r"made at .*[cC]ell.*, line [67]", in_kernel(EVERYTHING, tmp_path))


def test_a_kernel_stops_in_the_script(tmp_path):
    code = "from micrograd_plus import *\nw, x = Value(2.0), Value(3.0)\nz = w * x\nloss = z * z\ndebug(loss)"
    text = in_kernel(code, tmp_path, ["p grad_z", "n", "p grad_z", "c"])
    assert re.search(r"-> *\d* *grad_z \+= grad_loss \* z\n.*0\.0\n.*6\.0\n", text, re.DOTALL), text


def test_a_kernel_stops_in_a_hook_as_the_manual_advises(tmp_path):
    code = "import pdb\nfrom micrograd_plus import *\nx = Value(2.0)\ndef stop(v):\n    pdb.set_trace()\n"
    assert "21.0" in in_kernel(code + "x.register_hook(stop)\n(x * 21).backward()", tmp_path, ["p v.grad", "c"])


def test_with_the_debugger_panel_on_debug_says_what_to_do(tmp_path):
    def turn_the_panel_on(kernel):
        arguments = {
            "initialize": {"adapterID": "python3", "pathFormat": "path"},
            "attach": {},
            "configurationDone": {},
        }
        for number, (command, each) in enumerate(arguments.items(), 1):
            content = {"type": "request", "seq": number, "command": command, "arguments": each}
            kernel.control_channel.send(kernel.session.msg("debug_request", content))
            kernel.get_control_msg(timeout=60)

    code = "from micrograd_plus import *\ndebug(Value(2.0) * 3)"
    assert "as_function=True" in in_kernel(code, tmp_path, before=turn_the_panel_on)


def test_coverage_still_reports_after_debug(tmp_path):
    (tmp_path / "lesson.py").write_text("from micrograd_plus import *\ndebug(Value(2.0) * 3)")
    code = (
        "import coverage, runpy; c = coverage.Coverage(); c.start(); runpy.run_path('lesson.py'); c.stop(); c.report()"
    )
    assert "lesson.py" in run_python(code, cwd=tmp_path, PYTHONBREAKPOINT="0").stdout


def test_a_picture_survives_where_html_is_dropped():
    assert base64.b64decode(draw(Value(2) * 3)._repr_mimebundle_()["image/png"]).startswith(b"\x89PNG")


@pytest.mark.parametrize("script", ["#!/bin/sh\nexit 1", "not a program"])
def test_a_broken_dot_beside_a_working_pygraphviz(script, tmp_path, monkeypatch):
    (tmp_path / "dot").write_text(script)
    (tmp_path / "dot").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.path.dirname(sys.executable)}")
    assert "<svg" in draw(Value(2) * 3).svg
