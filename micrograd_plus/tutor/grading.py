"""`check_engine`: grades a learner's own Value class, by running the same lines on it and on ours."""

import itertools
import math
import re
from dataclasses import dataclass
from typing import Any

from ..engine import Value
from .notation import show
from .reports import Finding, Report

_POSITIVE, _BOTH_SIGNS = [(1.7, 0.6), (0.4, 2.3)], [(1.7, 0.6), (-0.8, -2.3)]

# Each op as a learner would type it. Most classes build the second group out of the first.
_BASIC = {"a + b": "+", "a * b": "*", "a ** 3": "**", "a ** -1": "**", "a ** 0.5": "**", "a.exp()": "exp"}
_DERIVED = {
    "-a": "unary -", "a - b": "-", "a / b": "/", "a + 2": "+ number", "2 + a": "number +", "a * 3": "* number",
    "3 * a": "number *", "a - 2": "- number", "2 - a": "number -", "a / 3": "/ number", "3 / a": "number /",
}  # fmt: skip
_OTHERS = {"a ** b": "** Value", "2 ** a": "number **", "abs(a)": "abs"} | {
    f"a.{name}()": name for name in ("log", "sqrt", "sin", "cos", "tanh", "sigmoid", "relu", "softplus")
}
_POSITIVE_ONLY = ("a ** b", "a ** 0.5", "a.log()", "a.sqrt()")
_TURNED_ROUND = {"2 - a": "a - 2", "3 / a": "a / 3", "2 ** a": "a ** 2"}
# Ways to use `h` twice, by routes of unlike length. Each is tried often, as a set of inputs has no fixed order.
_SHARED = ["h ? (h ? b)", "h ? b ? h", "h ? b ? b ? (h ? b)", "h ? (b ? (b ? (b ? h)))"] * 5


def check_engine(cls: Any) -> Report:
    """Test the ops that your own Value class has, and name each mistake with a few lines that show it.

    It uses only the constructor, the operators and methods, `.data`, `.grad` and `.backward()`.

    >>> check_engine(Value).ok
    True
    """
    if not isinstance(cls, type):
        raise TypeError(f"check_engine takes the class itself, as in check_engine(Value), not {cls!r:.60}.")
    return _Grader(cls).report()


@dataclass
class _Trial:
    """One line of code, run on the learner's class and on ours. Each result is (out.data, a.grad, b.grad)."""

    code: str
    point: tuple[float, float]
    got: tuple[float, ...] | Exception
    expected: tuple[float, ...]

    def wrong(self) -> list[int]:
        got = (math.nan,) * 3 if isinstance(self.got, Exception) else self.got
        return [i for i in range(3) if not math.isclose(got[i], self.expected[i], rel_tol=1e-6, abs_tol=1e-9)]

    def finding(self, kind: str, mistake: str) -> Finding:
        if isinstance(self.got, Exception):
            kind, mistake = "raises", f"{mistake.split(':')[0]}: it raises {type(self.got).__name__}: {self.got}"
            outcome = ""
        else:
            i = self.wrong()[0]
            seen = ("out.data", "a.grad", "b.grad")[i]
            outcome = f"\n    {seen}  # is {show(self.got[i])}, should be {show(self.expected[i])}"
        setup = f"a, b = Value({self.point[0]}), Value({self.point[1]})"
        return Finding(kind, "\n    ".join([mistake, setup, *_lines(self.code)]) + outcome)


def _lines(code: str) -> list[str]:
    *before, last = code.split("; ")
    return [*before, f"out = {last}", "out.backward()"]


def _run(cls: Any, code: str, point: tuple[float, float]) -> tuple[float, ...]:
    a, b = cls(point[0]), cls(point[1])
    variables = {"a": a, "b": b, "Value": cls}
    exec("\n".join(_lines(code)), variables)  # only the lines in this file
    out = variables["out"]
    return float(out.data), float(a.grad or 0.0), float(b.grad or 0.0)


class _Grader:
    def __init__(self, cls: Any) -> None:
        self.cls, self.ops = cls, _BASIC | _DERIVED | _OTHERS
        self.lacking = [code for code in self.ops if self._lacks(code)]
        self.present = [code for code in self.ops if code not in self.lacking]
        self.alone = {code: self._alone(code) for code in self.present}
        # To test how an op behaves inside a graph we need another on top, which need only be right on top.
        self.joins = [sign for sign in "+*" if self.alone.get(f"a {sign} b", "lacking") is None]

    def report(self) -> Report:
        if not self.present:
            return Report([Finding("no-ops", "The class has none of the ops. Start with __add__ and __mul__.")])
        findings: dict[str, Finding] = {}
        below = [sign for sign in self.joins if not self._inside_a_graph(f"a {sign} b")]
        for code in self.present:
            finding = self.alone[code] or self._inside_a_graph(code) or self._on_results(code, below)
            inherited = code in _DERIVED and not findings.keys().isdisjoint(["+", "*", "**"])
            if finding and not (inherited and finding.kind not in ("reflected", "wrong-value")):
                findings.setdefault(self.ops[code], finding)
        whole = self._whole_pass(sound=[sign for sign in self.joins if sign not in findings])
        listed = [whole] if whole and whole.kind != "order" else [*findings.values(), *filter(None, [whole])]
        tested, lacking = ", ".join(self.present), ", ".join(self.lacking)
        return Report(listed, f"Tested: {tested}." + (f" Not there, which is fine: {lacking}." if lacking else ""))

    def _trial(self, code: str, point: tuple[float, float]) -> _Trial:
        try:
            got: Any = _run(self.cls, code, point)
        except Exception as error:
            got = error
        return _Trial(code, point, got, _run(Value, code, point))

    def _lacks(self, code: str) -> bool:
        if code.startswith("a."):
            return not hasattr(self.cls, code[2:-2])
        try:
            a, b = self.cls(1.5), self.cls(0.5)
        except Exception:
            return False
        try:
            eval(code, {"a": a, "b": b})
        except Exception as error:
            if code == "a ** b":  # micrograd allows only numbers up there, and learners follow it
                return True
            on_a_number = isinstance(error, AttributeError) and isinstance(error.obj, (int, float))
            no_operator = isinstance(error, TypeError) and "operand type" in str(error)
            if code in ("a + b", "a * b"):
                return no_operator and not hasattr(self.cls, "__add__" if "+" in code else "__mul__")
            return no_operator or (on_a_number and code in _DERIVED)
        return False

    def _alone(self, code: str) -> Finding | None:
        op = f"The op {self.ops[code]!r} ({code})"
        for point in _POSITIVE if code in _POSITIVE_ONLY else _BOTH_SIGNS:
            trial = self._trial(code, point)
            if 0 in trial.wrong():
                turned = _run(Value, _TURNED_ROUND.get(code, code), point)[0]
                if not isinstance(trial.got, Exception) and math.isclose(trial.got[0], turned):
                    return trial.finding(
                        "reflected", f"{op}: it is backwards. In a reflected method, self is on the right."
                    )
                return trial.finding("wrong-value", f"{op}: the forward pass gives the wrong number.")
            if trial.wrong():
                return trial.finding("wrong-slope", f"{op}: the slope is wrong.")
        return None

    def _inside_a_graph(self, code: str) -> Finding | None:
        op, point = f"The op {self.ops[code]!r} ({code})", _POSITIVE[0]
        for factor in ("5.0", "-2.0") if "*" in self.joins else ():
            if (trial := self._trial(f"({code}) * Value({factor})", point)).wrong():
                return trial.finding(
                    "ignores-incoming", f"{op}: it must multiply its slope by out.grad, whatever that is."
                )
        twice = [f"({code}) {sign} {again}" for sign in self.joins[:1] for again in "ab"]
        for reused in [*twice, re.sub(r"\bb\b", "a", code)]:
            if (trial := self._trial(reused, point)).wrong():
                return trial.finding(
                    "overwrites", f"{op}: an input that is used twice must gain from both uses. Use +=."
                )
        return None

    def _on_results(self, code: str, sound: list[str]) -> Finding | None:
        for sign, letter in itertools.product(sound[:1], "ab"):
            on_h = re.sub(rf"\b{letter}\b", "h", code)
            if (trial := self._trial(f"h = {letter} {sign} Value(0.5); {on_h}", _POSITIVE[0])).wrong():
                advice = "backward() does not get past it. List every input among the children of its result."
                return trial.finding("loses-input", f"The op {self.ops[code]!r} ({code}): {advice}")
        return None

    def _whole_pass(self, sound: list[str]) -> Finding | None:
        """Mistakes in the constructor or in `backward()`. All but the last would make every op look wrong."""
        trials = [self._trial(code, _POSITIVE[0]) for code in self.present]
        if all(isinstance(trial.got, Exception) for trial in trials):
            return trials[0].finding("raises", "Every test fails")
        if all(isinstance(trial.got, Exception) or trial.got[1] == 0.0 for trial in trials):
            return trials[0].finding("no-gradient", "backward(): no gradient arrives. Start it with self.grad = 1.")
        chains = [self._trial(f"(a {sign} b) {sign} Value(5.0)", _POSITIVE[0]) for sign in self.joins]
        if chains and all(not isinstance(trial.got, Exception) and trial.got[1] == 0.0 for trial in chains):
            stops = "backward(): the gradient stops after one op. Visit every node, the last one made first."
            return chains[0].finding("stops-early", stops)
        for code in [f"h = a ? b; {shape}".replace("?", sign) for sign in sound for shape in _SHARED]:
            if (trial := self._trial(code, _POSITIVE[0])).wrong():
                return trial.finding(
                    "order",
                    "backward(): a node that is used twice passes its gradient on too early, or more than once. "
                    "Put the nodes in topological order, and visit each once, in reverse.",
                )
        for sign in sound[:1]:
            again = self._trial(f"(a {sign} b).backward(); a.grad = b.grad = 0.0; a {sign} b", _POSITIVE[0])
            if again.wrong():
                return again.finding(
                    "remembers", "backward(): it goes through an earlier graph again. Start with new lists."
                )
        return None
