"""Real debuggers, driven as a user would drive them."""

import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path

import pytest

from micrograd_plus import Value

from ..helpers import ROOT, run_python

PROGRAM = """\
from micrograd_plus import Value, debug
w, x = Value(2.0), Value(3.0)
z = w * x
loss = z * z
debug(loss)
print("grad left at", w.grad)
"""


@pytest.mark.parametrize("hook", ["", "pdb.set_trace"])
def test_pdb_stops_at_the_first_backward_line(hook, tmp_path):
    typed = ["p grad_z", "n", "p grad_z", "l", "b 24", "c", "p grad_w", "n", "p grad_w", "c"]
    replies = run_python(PROGRAM, stdin="\n".join(typed), cwd=tmp_path, PYTHONBREAKPOINT=hook).stdout.split("(Pdb) ")
    assert replies[0].endswith("-> grad_z += grad_loss * z\n")
    assert [replies[i].strip() for i in (1, 3, 7, 9)] == ["0.0", "6.0", "0.0", "36.0"]
    assert "# loss = z * z" in replies[4] and "-> grad_w += grad_z * x" in replies[6]
    assert "grad left at 0.0" in replies[-1] and not list(tmp_path.iterdir())


def test_pythonbreakpoint_is_obeyed():
    assert run_python(PROGRAM, PYTHONBREAKPOINT="0").stdout == "grad left at 0.0\n"


@pytest.mark.parametrize(
    ("line", "commands", "arithmetic"),
    [
        ("a * b", "snn", "self.data * other.data"),
        ("loss.backward()", "ss" + "n" * 5 + "s" + "n" * 6, "+="),
    ],
)
def test_stepping_in_reaches_the_arithmetic_and_every_local_prints(line, commands, arithmetic):
    code = f"from micrograd_plus import Value\na, b = Value(2.0), Value(3.0)\nloss = a * b\nbreakpoint(); 0\n{line}"
    typed = "n\n" + "".join(f"{step}\np locals()\n" for step in commands)
    output = run_python(code, stdin=typed + "c\n").stdout
    assert "***" not in output and arithmetic in output.rpartition("-> ")[2]


def test_a_variables_pane_shows_the_parts():
    x = Value(2, label="x")
    y = x.tanh()
    assert {"data", "grad", "label", "op", "inputs"} < set(dir(y)) and (y.op, y.inputs, x.inputs) == ("tanh", (x,), ())


class Editor:
    """The editor's side of the Debug Adapter Protocol."""

    def __init__(self, connection):
        self.stream, self.count, self.backlog = connection.makefile("rwb"), 0, []

    def send(self, command, **arguments):
        self.count += 1
        body = json.dumps({"seq": self.count, "type": "request", "command": command, "arguments": arguments}).encode()
        self.stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.stream.flush()

    def ask(self, command, **arguments):
        self.send(command, **arguments)
        return self.wait("request_seq", self.count)

    def wait(self, key, wanted):
        while not (found := [message for message in self.backlog if message.get(key) == wanted]):
            length = int(self.stream.readline().split()[1])
            self.stream.readline()
            self.backlog.append(json.loads(self.stream.read(length)))
        self.backlog.remove(found[0])
        return found[0].get("body")

    def stop(self):
        """Wait for the program to stop, and give its thread and its top frame."""
        thread = self.wait("event", "stopped")["threadId"]
        return thread, self.ask("stackTrace", threadId=thread)["stackFrames"][0]


def installed_python(home):
    """An environment that has the package in its site-packages, where justMyCode takes it for a library."""
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    shutil.copytree(ROOT / "micrograd_plus", Path(paths["purelib"], "micrograd_plus"))
    return shutil.which("python", path=paths["scripts"])


def test_vs_code_with_default_settings(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "lesson.py").write_text(PROGRAM)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "debugpy.adapter", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, env={**os.environ, "PYTHONPATH": ""}) as adapter:
        try:
            with connect(port, adapter) as connection:
                step_through(Editor(connection), tmp_path)
        finally:
            adapter.kill()


def connect(port, adapter):
    while adapter.poll() is None:
        try:
            return socket.create_connection(("127.0.0.1", port), timeout=60)
        except ConnectionRefusedError:
            time.sleep(0.05)
    raise RuntimeError("The debug adapter did not start.")


def step_through(editor, folder):
    editor.ask("initialize", adapterID="debugpy", pathFormat="path", linesStartAt1=True, columnsStartAt1=True)
    options = {"justMyCode": True, "console": "internalConsole", "cwd": str(folder / "work")}
    editor.send(
        "launch", program=str(folder / "work" / "lesson.py"), python=installed_python(folder / "env"), **options
    )
    editor.wait("event", "initialized")
    editor.ask("configurationDone")
    thread, frame = editor.stop()
    script = editor.ask("source", sourceReference=frame["source"]["sourceReference"], source=frame["source"])["content"]
    assert script.splitlines()[frame["line"] - 1] == "grad_z += grad_loss * z"
    assert editor.ask("evaluate", expression="grad_z", frameId=frame["id"])["result"] == "0.0"
    editor.ask("next", threadId=thread)
    thread, frame = editor.stop()
    assert editor.ask("evaluate", expression="grad_z", frameId=frame["id"])["result"] == "6.0"
    editor.ask("continue", threadId=thread)
    assert editor.wait("event", "exited")["exitCode"] == 0
