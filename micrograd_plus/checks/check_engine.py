"""`check_engine`: grades a learner's own Value class, by running the same lines on it and on ours."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import CodeType

from .._core.checks import check_choice
from .forms import FORMS, POSITIVE, Form
from .reports import Finding, Report
from .trials import UNATTACHED, Endless, Point, Trial, expected_of

# Ways to use `h` twice, by routes of unlike length. Each is tried often, as a set of inputs has no fixed order.
_SHARED = ["h ? (h ? b)", "h ? b ? h", "h ? b ? b ? (h ? b)", "h ? (b ? (b ? (b ? h)))"] * 5
_IN_THE_FORWARD_PASS = ("wrong-value", "reflected", "changes-input")
_SHARED_CAUSE = "Op after op goes wrong, so look in what they share, such as backward()"
_MISTAKES = {
    "wrong-value": "the forward pass gives the wrong number.",
    "changes-input": "it changes the .data of an input. Put the result in a new Value.",
    "reflected": "it is backwards. In a reflected method, self is on the right.",
    "misplaced-backward": "it gives its _backward to an input. That belongs on the result: out._backward = _backward.",
    "unattached": "its rule was never attached. End it with out._backward = _backward, with the underscore.",
    "called-backward": "its result's _backward is None. Write out._backward = _backward, and remove the parentheses.",
    "chain-rule": "every op comes out wrong through one line. It must add the slope times the result's gradient.",
    "wrong-slope": "the slope is wrong.",
    "ignores-incoming": "the slope must be multiplied by the result's own gradient, whatever that is.",
    "overwrites": "an input that is used twice must gain from both uses. Add to its .grad with +=, and never reset it.",
    "same-input": "with one Value on both sides, only one share arrives. A set or dict keyed by input drops the other.",
    "loses-input": "backward() does not get past it. List every input among the children of its result.",
    "no-gradient": "no gradient arrives. Start with self.grad = 1, and then visit every node.",
    "stops-early": "the gradient stops after one op. Visit every node, the last one made first.",
    "order": "a node that is used twice passes its gradient on too early, or more than once. "
    "Put the nodes in topological order, and visit each once, in reverse.",
    "visits-twice": "it visits a node more than once. List each node once, after the loop over its inputs.",
    "same-number": "it takes two nodes that hold the same number for one. Remember the nodes, not their .data.",
    "remembers": "it goes through an earlier graph again. Start with new lists.",
}


def check_engine(cls: type, *, require: Iterable[str] = ()) -> Report:
    """Test the ops that your own Value class has, and name each mistake with a few lines that show it.

    It needs only the constructor, the operators and methods, `.data`, `.grad` and `.backward()`. The report's `ops`
    says of each op whether it "passed", "failed" or is "missing". A missing op is a finding only if you `require` it.

    >>> from micrograd_plus import Value
    >>> report = check_engine(Value, require=["+", "tanh"])
    >>> report.ok, report.ops["tanh"]
    (True, 'passed')
    """
    if not isinstance(cls, type):
        raise TypeError(f"check_engine takes the class itself, as in check_engine(Value), not {cls!r:.60}.")
    known = {form.op: form.op for form in FORMS}
    required = [check_choice(known, op, "op") for op in ([require] if isinstance(require, str) else require)]
    report = _Grader(cls).report()
    missing = [op for op in dict.fromkeys(required) if report.ops[op] == "missing"]
    report.findings += [Finding("missing", f"The op {op!r} is required, but the class lacks it.") for op in missing]
    if "+" in required and "+" not in missing and not hasattr(cls, "__radd__"):
        what = "The op '+' is required, but the class has no __radd__. So 3 + a fails, and so does sum(...)"
        report.findings.append(Finding("missing", f"{what}, which starts from 0."))
    return report


@dataclass
class _Failure:
    kind: str
    trial: Trial

    def finding(self, subject: Form | str) -> Finding:
        return self.trial.finding(self.kind, str(subject), _MISTAKES[self.kind])

    def blame_backward(self) -> Finding:
        if not self.trial.error and "out.data" in self.trial.wrong():  # it went wrong before backward() began
            return _Failure("wrong-value", self.trial).finding("A longer calculation")
        return self.finding("backward()")

    @property
    def symptom(self) -> str:
        return "raises" if self.trial.error and self.kind not in UNATTACHED else self.kind


class _Grader:
    def __init__(self, cls: type) -> None:
        self.cls, self._sound_lines = cls, set[tuple[CodeType, int]]()
        methods = {name for base in cls.__mro__ for name in vars(base)}
        self.first = {form: self._trial(form.code, form.points[0]) for form in FORMS if form.method in methods}
        self.present = [form for form, trial in self.first.items() if not _is_declined(form, trial)]
        self.failures: dict[Form, _Failure] = {}  # the first for each form

    def report(self) -> Report:
        findings, failed = self._findings()
        ops = {form.op: "missing" for form in FORMS}
        ops |= {form.op: "passed" for form in self.present} | {form.op: "failed" for form in failed}
        tested = ", ".join(dict.fromkeys(form.name for form in self.present))
        # An op that is missing altogether is named once, and not in each of its forms.
        absent = [form.op if ops[form.op] == "missing" else form.name for form in FORMS if form not in self.present]
        lacking = ", ".join(dict.fromkeys(absent))
        return Report(findings, f"Tested: {tested or 'nothing'}." + (f" Not there: {lacking}." if lacking else ""), ops)

    def _findings(self) -> tuple[list[Finding], list[Form]]:
        """One finding for each mistake, and all the forms that go wrong."""
        if not self.present:
            return [Finding("no-ops", "The class has none of the ops. Start with __add__ and __mul__.")], []
        if basic := self._constructor():
            return [basic], self.present
        self._test_the_rest(self._alone)
        if basic := self._first_step():
            return self._with_the_independent(basic), self.present
        # An op inside a graph is tested with + or * after it. As the last op, that need only be right alone.
        joins = self._sound_signs()
        self._test_the_rest(lambda form: self._under(form, joins))
        sound = self._sound_signs()
        if whole := next(self._stops(joins), None):
            return self._with_the_independent(whole.blame_backward()), self.present
        self._test_the_rest(lambda form: self._above(form, sound))
        failed = [form for form in self.present if form in self.failures]
        if whole := next(self._order(self._sound_signs()), None):
            # A wrong order spoils the gradients of ops that are built on other ops, so those are not blamed.
            at_fault = [form for form in failed if form in self._wrong_going_forward() or self._is_basic(form)]
            own = self._one_per_mistake(at_fault)
            is_said = any(_SHARED_CAUSE in finding.message for finding in own)
            return own if is_said else [whole.blame_backward(), *own], self.present
        return self._one_per_mistake(failed), failed

    def _test_the_rest(self, test: Callable[[Form], Iterator[_Failure]]) -> None:
        for form in self.present:
            if form not in self.failures and (failure := next(test(form), None)):
                self.failures[form] = failure

    def _sound_signs(self) -> list[str]:
        """Which of + and * have passed so far. Longer calculations are built from those."""
        return [form.op for form in self.present if form.name in ("+", "*") and form not in self.failures]

    def _trial(self, code: str, point: Point) -> Trial:
        trial = Trial(self.cls, code, point).run()
        if not trial.wrong():
            self._sound_lines |= trial.lines
        return trial

    def _with_the_independent(self, finding: Finding) -> list[Finding]:
        forms = [form for form in self._wrong_going_forward() if self.failures[form].kind != "changes-input"]
        return [finding, *self._one_per_mistake([] if finding.kind == "wrong-value" else forms)]

    def _wrong_going_forward(self) -> list[Form]:
        """No mistake in `backward()` can account for these."""
        wrong = {form: failure.trial for form, failure in self.failures.items() if failure.kind in _IN_THE_FORWARD_PASS}
        return [form for form, trial in wrong.items() if not (trial.error and trial.went_back)]

    def _constructor(self) -> Finding | None:
        made = Trial(self.cls, "a", (1.5, 0.5)).run()
        if made.error and not made.went_back:
            return made.finding("raises", "The constructor", "")
        node = self.cls(1.5)
        if callable(getattr(node, "grad", None)):
            return Finding("bad-start", "grad is a method, but it must be a number. Set self.grad = 0.0 in __init__.")
        if node.data != 1.5 or getattr(node, "grad", "") not in (0, None):
            return Finding("bad-start", f"A new {self.cls.__name__}(1.5) must have a .data of 1.5 and a .grad of 0.")
        return None

    def _first_step(self) -> Finding | None:
        """Mistakes that `backward()` makes even on a single op, which would make every op look wrong."""
        if not hasattr(self.cls, "backward"):
            return Finding("missing", "The class has no backward(). It sets self.grad = 1, and then visits every node.")
        trials = [self.first[form] for form in self.present if self.first[form].went_back]
        if not trials or any(trial.unattached for trial in trials):
            return None
        first, *others = trials
        if others and all(trial.error and trial.went_back for trial in trials):
            return first.finding("raises", "backward()", "")
        if others and not first.error and all(trial.error or trial.got["a.grad"] == 0.0 for trial in trials):
            return _Failure("no-gradient", first).blame_backward()
        basic = {form.op: self.first[form] for form in reversed(self.present) if self._is_basic(form)}
        wrong = [trial for trial in reversed(basic.values()) if trial.writes and not trial.error and trial.wrong()]
        if repeating := [trial for trial in wrong if len(set(trial.writes)) < len(trial.writes)]:
            return _Failure("visits-twice", repeating[0]).blame_backward()
        is_shared = len(wrong) > 1 and all(trial.writers == wrong[0].writers for trial in wrong)
        if is_shared and len(wrong) == len(basic) and not self._wrong_going_forward():
            return _Failure("chain-rule", wrong[0]).blame_backward()
        return None

    def _failing(self, kind: str, codes: Iterable[str], points: list[Point]) -> Iterator[_Failure]:
        trials = (self._trial(code, point) for code in codes for point in points)
        return (_Failure(kind, trial) for trial in trials if trial.wrong())

    def _alone(self, form: Form) -> Iterator[_Failure]:
        trials = [self.first[form]]
        if not isinstance(trials[0].error, Endless):
            trials += [self._trial(form.code, point) for point in form.points[1:]]
        for trial in trials:
            if trial.touched:
                yield _Failure("misplaced-backward", trial)
            if trial.unattached and trial.wrong():
                yield _Failure(trial.unattached, trial)
            if {"a.data", "b.data"} & set(trial.wrong()):
                yield _Failure("changes-input", trial)
            if "out.data" in trial.wrong():
                turned = " ".join(form.code.split()[::-1]) if form.name.startswith("number") else form.code
                is_turned = abs(trial.got["out.data"] - expected_of(turned, trial.point)["out.data"]) < 1e-9
                yield _Failure("reflected" if is_turned else "wrong-value", trial)
        yield from (_Failure("wrong-slope", trial) for trial in trials if trial.wrong())

    def _under(self, form: Form, joins: list[str]) -> Iterator[_Failure]:
        """Test the op with another op applied to its result."""
        letters = re.findall(r"\b[ab]\b", form.code)
        if "*" in joins:
            yield from self._failing("ignores-incoming", [f"({form.code}) * Value(-2.5)"], form.points)
            others = [f"({form.code}) * Value({factor})" for factor in (5.0, 0.3)]
            yield from self._failing("ignores-incoming", others, form.points[:1])
        twice = [f"({form.code}) {sign} {letter}" for sign in joins[:1] for letter in letters]
        yield from self._failing("overwrites", twice, form.points)
        if "b" in letters:
            yield from self._failing("same-input", [form.code.replace("b", "a")], POSITIVE[:2])

    def _above(self, form: Form, sound: list[str]) -> Iterator[_Failure]:
        """Test the op on the result of another op."""
        for sign in sound[:1]:
            for letter in re.findall(r"\b[ab]\b", form.code):
                on_h = re.sub(rf"\b{letter}\b", "h", form.code)
                yield from self._failing("loses-input", [f"h = {letter} {sign} Value(0.5); {on_h}"], POSITIVE[:1])

    def _stops(self, joins: list[str]) -> Iterator[_Failure]:
        chains = [self._trial(f"(a {sign} b) {sign} Value(5.0)", POSITIVE[0]) for sign in joins]
        if chains and all(trial.got["a.grad"] == 0.0 for trial in chains):
            yield _Failure("stops-early", chains[0])
        for code in [f"(a {sign} Value(0.5)) {sign} (b {sign} Value(0.5))" for sign in joins[:1]]:
            if not self._trial(code, POSITIVE[0]).wrong():
                yield from self._failing("same-number", [code], [(1.5, 1.5)])
        again = [f"(a {sign} b).backward(); a.grad = b.grad = 0.0; a {sign} b" for sign in joins[:1]]
        yield from self._failing("remembers", again, POSITIVE[:1])

    def _order(self, sound: list[str]) -> Iterator[_Failure]:
        shared = [f"h = a ? b; {shape}".replace("?", sign) for sign in sound for shape in _SHARED]
        yield from self._failing("order", shared, POSITIVE[:1])

    # One mistake can make many forms fail. The learner's functions that ran show which op is built on which.

    def _entry(self, form: Form) -> CodeType | None:
        """The learner's method for this form, which is the first function that it calls."""
        return next(iter(self.first[form].functions), None)

    def _is_basic(self, form: Form) -> bool:
        """Whether the form calls no other op's method."""
        others = {self._entry(other) for other in self.present} - {self._entry(form)}
        return others.isdisjoint(self.first[form].functions)

    def _one_per_mistake(self, failed: list[Form]) -> list[Finding]:
        blamed: dict[Form, _Failure] = {}
        for form in sorted(failed, key=self._complexity):
            if not any(self._follows_from(form, earlier) for earlier in blamed):
                blamed[form] = self.failures[form]
        symptoms = Counter(failure.symptom for failure in blamed.values())
        times = max(symptoms.values(), default=0)
        spared = {form.op for form in self.present if self._is_basic(form)} - {form.op for form in failed}
        # The slopes of + and - are fixed, so they can come out right even where backward() leaves the slopes out.
        if (times > 1 and not spared) or (times > 2 and spared <= {"+", "-"}):
            first = next(failure for failure in blamed.values() if symptoms[failure.symptom] == times)
            is_in_each_op = self._each_has_its_own([form for form in blamed if blamed[form].symptom == first.symptom])
            speaks_for_itself = first.kind in UNATTACHED or (first.trial.error and not first.trial.went_back)
            if not is_in_each_op and not speaks_for_itself:
                return [first.finding(_SHARED_CAUSE)]
        return [failure.finding(form) for form, failure in blamed.items()]

    def _each_has_its_own(self, forms: list[Form]) -> bool:
        """Whether these ops slip in the chain rule each in lines of its own, as when every closure has `=`."""
        lines = [self.first[form].writers for form in forms]
        have_run = all(own & self.failures[form].trial.writers for form, own in zip(forms, lines))
        is_a_slip = self.failures[forms[0]].symptom in ("overwrites", "ignores-incoming")
        return is_a_slip and have_run and not set.intersection(*lines)

    def _complexity(self, form: Form) -> int:
        return 0 if self._is_basic(form) else len(self.first[form].functions)

    def _follows_from(self, form: Form, earlier: Form) -> bool:
        """Whether the mistake that makes `earlier` fail accounts for `form` too."""
        called = self.first[form].functions.keys()
        if self._entry(earlier) in called or form.name == earlier.name:
            return True
        if form.op == earlier.op:  # as where `a - b` and `3 - a` both use a class Minus
            by_other_ops = [self.first[other].functions for other in self.present if other.op != form.op]
            if (called & self.first[earlier].functions).difference(*by_other_ops):
                return True
        failure, cause = self.failures[form], self.failures[earlier]
        if failure.symptom != cause.symptom or failure.kind in UNATTACHED:
            return False
        error = failure.trial.error
        if isinstance(error, (TypeError, AttributeError)) and str(error) == str(cause.trial.error):
            # As where both need a __neg__ that is missing, or both take a plain number for a Value.
            is_one_cure = "operand" in str(error) or isinstance(getattr(error, "obj", None), (int, float))
            return is_one_cure or failure.trial.raised_at() == cause.trial.raised_at()
        return failure.kind == "same-input" or bool((failure.trial.lines & cause.trial.lines) - self._sound_lines)


def _is_declined(form: Form, trial: Trial) -> bool:
    """Whether the class turns this form down on purpose. micrograd allows only numbers as exponents."""
    if trial.error is None or trial.went_back:
        return False
    if form.code == "a ** b":
        return isinstance(trial.error, (AssertionError, TypeError, NotImplementedError, ValueError))
    return "number" in form.name and isinstance(trial.error, TypeError) and trial.was_raised_by_python()
