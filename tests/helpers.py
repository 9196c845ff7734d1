import os
import subprocess
import sys
import textwrap
from pathlib import Path

from micrograd_plus import Value

ROOT = Path(__file__).parent.parent
AWKWARD = [
    "x<y",
    "w{1}",
    "a|b",
    'say "hi" & go',
    "back\\N\\",
    "$a_1$ 5%",
    "</script><b>",
    "α😀",
    "two\nlines",
    "]]>",
    "{{js}}",
]


def values(*numbers):
    return [Value(number) for number in numbers]


def data(nodes):
    return [node.data for node in nodes]


def grads(nodes):
    return [node.grad for node in nodes]


def run_python(code, *, stdin="", cwd=None, **env):
    """What `code` prints in a fresh interpreter."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        input=stdin,
        capture_output=True,
        text=True,
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": str(ROOT), **env},
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done
