"""Measures `check_engine` on every one-token mistake in three engines: `python -m tests.checks.mutants`."""

import io
import itertools
import math
import random
import sys
import tokenize
from collections import Counter
from pathlib import Path

from micrograd_plus import check_engine

ENGINES = {path.stem: path.read_text("utf-8") for path in sorted(Path(__file__).with_name("engines").glob("*.py"))}
SLIPS = {
    "+": "- *", "-": "+ *", "*": "+ / **", "/": "* //", "**": "* ^", "+=": "= -= *=", ">": "<", "not": " ",
    "0": "1", "0.0": "1.0", "1": "0 2", "1.0": "0.0 2.0", "2": "1 3", "True": "False", "False": "True",
    "self": "rhs result", "rhs": "self", "lhs": "self", "result": "self", "data": "grad", "grad": "data",
    "x": "y", "y": "x", "k": "2", "source": "number", "number": "source self", "reversed": "list", "max": "min",
    "exp": "log", "log": "log10", "tanh": "tan", "sin": "cos", "cos": "sin", "append": "remove", "on": "1",
    "Plus": "Minus", "Minus": "Plus", "Times": "Over", "Over": "Times", "share": "1", "height": "1", "slope": "1",
}  # fmt: skip


def build(source):
    exec(compile(source, "<engine>", "exec"), variables := {})
    return variables["Number"]


def mutants(source):
    lines = source.splitlines(keepends=True)
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        (row, start), (_, end), line = token.start, token.end, token.line
        if token.string in SLIPS and not line.strip().startswith(("def ", "class ")):
            for slip in SLIPS[token.string].split() or [""]:
                changed = line[:start] + slip + line[end:]
                try:
                    yield changed.strip(), build("".join([*lines[: row - 1], changed, *lines[row:]]))
                except SyntaxError:
                    continue


def programs(cls):
    """Random programs in the ops that the engine has. They share nothing with those of `check_engine`."""
    steps = ["p + q", "p * q", "p - q", "p / (q * q + 0.7)", "1.5 + p", "2 * p", "0.3 - p", "2 / (p * p + 1)", "-p"]
    steps += ["p**2", "(p * p + 1) ** -1.5", "p.relu()", "p.tanh()", "p.exp()", "(p * p + 0.2).log()", "p.sin()"]
    steps += ["p.sigmoid()", "abs(p)"]
    usable = [step for step in steps if outcome(cls, ([0.3, 0.4], [(step, 0, 1)])) != "error"]
    rng = random.Random(0)
    for length in [1, 2, 3, 5] * 60:
        chosen = [(rng.choice(usable), rng.randrange(3), rng.randrange(3)) for _ in range(length)]
        yield [rng.uniform(-2, 2) for _ in range(3)], chosen


def outcome(cls, program):
    lines, before = itertools.count(), sys.gettrace()

    def limit(frame, event, argument):
        if next(lines) > 20_000:
            raise TimeoutError
        return limit

    try:
        sys.settrace(limit)
        results = list(inputs := [cls(x) for x in program[0]])
        for step, i, j in program[1]:
            results.append(eval(step, {"p": results[-1 - i], "q": results[-1 - j]}))
        results[-1].backward()
        return [float(results[-1].data), *[float(x.grad) for x in inputs]]
    except Exception:
        return "error"
    finally:
        sys.settrace(before)


def differ(a, b):
    return "error" in (a, b) or not all(math.isclose(x, y, rel_tol=1e-7, abs_tol=1e-9) for x, y in zip(a, b))


def measure(name, every=1):
    """For each mutant: its line, whether it changes a result, and the findings."""
    right = build(ENGINES[name])
    cases = [(program, outcome(right, program)) for program in programs(right)]
    cases = [case for case in cases if case[1] != "error" and max(map(abs, case[1])) < 1e6]
    for line, cls in list(mutants(ENGINES[name]))[::every]:
        yield line, any(differ(outcome(cls, case), wanted) for case, wanted in cases), check_engine(cls).findings


if __name__ == "__main__":
    for name in ENGINES:
        tally = Counter()
        for line, matters, findings in measure(name):
            verdict = ["missed", "one finding", "several findings"][min(len(findings), 2)]
            if not matters:
                verdict = "false alarm" if findings else "harmless"
            tally[verdict] += 1
            if verdict not in ("one finding", "harmless"):
                print(f"  {verdict}: {line}", [finding.message[:40] for finding in findings])
        print(name, dict(tally))
