"""Measures `check_graph` on every one-token mistake in six engines: `python -m tests.checks.graph_mutants`.

A mistake counts where a program's forward pass is right and a gradient is not. The true gradients are PyTorch's.
"""

import io
import itertools
import linecache
import math
import random
import sys
import tokenize
from collections import Counter
from pathlib import Path

from micrograd_plus import check_graph

NAMES = ["lecture", "direct", "bare_numbers", "helper", "stored", "nameless"]
SOURCES = {name: (Path(__file__).parents[1] / "engines" / f"{name}.py").read_text("utf-8") for name in NAMES}
SLIPS = {
    "+": "- *", "-": "+ *", "*": "+ / **", "/": "* //", "**": "*", "+=": "= -= *=", "-=": "+=", ">": "<", "not": " ",
    "0": "1", "0.0": "1.0", "1": "0 2", "1.0": "0.0 2.0", "2": "1 3", "True": "False", "False": "True", "k": "2",
    "self": "other out", "other": "self", "out": "self", "data": "grad", "grad": "data", "t": "1", "i": "0",
    "source": "node", "node": "source self", "reversed": "list", "cos": "sin", "cosh": "cos", "exp": "log",
    "slope": "1", "_backward": "backward", "spread": "spread()", "rule": "rule()", "back": "back()",
}  # fmt: skip
STEPS = ["p + q", "p * q", "p - q", "p / (q * q + 0.7)", "1.5 + p", "2 * p", "0.3 - p", "-p", "p**2", "p**3"]
STEPS += ["p.relu()", "p.tanh()", "p.exp()", "(p * p + 0.2).log()", "p.sin()", "p.sigmoid()", "p * q", "p + q"]
FAULTS = ["wrong true_grad", "wrong node", "missed"]
VERDICTS = ["forward", *FAULTS, "found", "said to be unchecked", "harmless", "endless"]
files = (f"<engine {i}>" for i in itertools.count())


def build(source):
    file = next(files)
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    exec(compile(source, file, "exec"), variables := {})
    return variables["Value"]


def mutants(source):
    lines = source.splitlines(keepends=True)
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        (row, start), (_, end), line = token.start, token.end, token.line
        if token.string in SLIPS and not line.strip().startswith(("def ", "class ")):
            for slip in SLIPS[token.string].split() or [""]:
                changed = line[:start] + slip + line[end:]
                try:
                    yield changed.strip(), build("".join([*lines[: row - 1], changed, *lines[row:]]))
                except SyntaxError, NameError:
                    continue


def forward(make, program):
    results = [make(x) for x in program[0]]
    for step, i, j in program[1]:
        results.append(eval(step, {"p": results[-1 - i], "q": results[-1 - j]}))
    return results


def by_torch(program):
    import torch

    results = forward(lambda x: torch.tensor(x, dtype=torch.float64, requires_grad=True), program)
    grads = torch.autograd.grad(results[-1], results, allow_unused=True)
    return [result.item() for result in results], [0.0 if grad is None else grad.item() for grad in grads]


def cases(cls, count=24):
    """Random programs in the ops that the engine has, each with its numbers and its true gradients."""
    usable = [step for step in STEPS if limited(forward, cls, ([0.3, 0.4], [(step, 0, 1)]))]
    rng, found = random.Random(0), []
    while len(found) < count:
        steps = [(rng.choice(usable), rng.randrange(2), rng.randrange(3)) for _ in range(rng.choice([2, 3, 5, 7]))]
        data, grads = by_torch(program := ([rng.uniform(-1.5, 1.5) for _ in range(3)], steps))
        if max(map(abs, data + grads)) < 1e4:
            found.append((program, data, grads))
    return found


def limited(function, *args):
    """What the function gives, or None if it raises an error or does not end."""
    lines, before = itertools.count(), sys.gettrace()

    def limit(frame, event, argument):
        if next(lines) > 20_000:
            raise TimeoutError
        return limit

    try:
        sys.settrace(limit)
        return function(*args) or True
    except TimeoutError:
        return 0
    except Exception:
        return None
    finally:
        sys.settrace(before)


def close(a, b, tolerance=1e-4):
    return isinstance(a, (int, float)) and math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance / 100)


def behind(root):
    nodes = {id(root): root}
    for source in getattr(root, "_prev", None) or getattr(root, "_children", ()):
        nodes |= behind(source) if hasattr(source, "grad") else {}
    return nodes


def verdict(cls, program, data, grads):
    """How `check_graph` does on one program, and its report."""
    results = limited(forward, cls, program)
    if not results or not all(close(getattr(node, "data", None), x) for node, x in zip(results, data)):
        return "forward", None
    finished = limited(lambda: results[-1].backward())
    if finished == 0 and finished is not None:
        return "endless", None
    held = [(node.data, node.grad) for node in results]
    report = check_graph(results[-1])
    assert all(node.data is data and node.grad is grad for node, (data, grad) in zip(results, held))
    inside = behind(results[-1]) if report.check else {}
    for node, true in zip(results, grads):
        if id(node) in inside and (claimed := report.true_grad(node)) is not None and not close(claimed, true):
            return "wrong true_grad", report
    wrong = [i for i, node in enumerate(results) if not close(node.grad, grads[i])]
    if finished and not wrong:
        return "harmless", report
    if report.ok:
        return "said to be unchecked" if report.unchecked else "missed", report
    # Results are listed after their inputs, so none that the blamed node feeds may be wrong.
    blamed = report.node
    fed = [
        i for i in wrong if results[i] is not blamed and id(blamed) in behind(results[i]) and id(results[i]) in inside
    ]
    if report.findings[0].kind in (
        "raises",
        "cycle",
        "recursion",
        "changes-input",
        "unattached",
        "misplaced-backward",
        "loses-input",
    ):
        return "found", report
    is_right = any(node is blamed and close(node.grad, true, 1e-6) for node, true in zip(results, grads))
    return "wrong node" if fed or is_right else "found", report


def measure(name, every=1):
    """For each mutant: its line, its worst verdict, and a report that earned it."""
    programs = cases(build(SOURCES[name]))
    for line, cls in list(mutants(SOURCES[name]))[::every]:
        outcomes = [verdict(cls, *case) for case in programs]
        word = next(word for word in VERDICTS if word in dict(outcomes))
        yield line, word, dict(outcomes)[word]


if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        tally = Counter()
        for line, word, report in measure(name):
            tally[word] += 1
            if word in FAULTS or (word == "said to be unchecked" and name != "nameless"):
                print(f"  {word}: {line}", report)
        print(name, dict(tally))
