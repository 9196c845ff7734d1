import os
import subprocess
import sys
import textwrap
from itertools import pairwise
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


def numbers_read(function, *arguments):
    """How a function looks at Values' numbers: by naming `.data` itself, or by a comparison in anything it calls."""
    seen = []

    def listen(frame, event, _):
        code = frame.f_code
        if code.co_qualname.startswith(function.__qualname__) and "data" in code.co_names:
            seen.append(".data")
        elif code.co_name in ("__lt__", "__le__", "__gt__", "__ge__", "__eq__") and "comparing" in code.co_filename:
            seen.append(code.co_name)

    before = sys.getprofile()
    sys.setprofile(listen)
    try:
        function(*arguments)
    finally:
        sys.setprofile(before)
    return seen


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


class HandBuilt:
    """A tanh network from operators alone, as learners write it."""

    def __init__(self, sizes, draw):
        self.layers = [[values(*[draw() for _ in range(m + 1)]) for _ in range(n)] for m, n in pairwise(sizes)]

    def __call__(self, x):
        for layer in self.layers:
            x = [sum((w * h for w, h in zip(row, x)), row[-1]) for row in layer]
            x = x if layer is self.layers[-1] else [z.tanh() for z in x]
        return x[0]

    def parameters(self):
        return [p for layer in self.layers for row in layer for p in row]
