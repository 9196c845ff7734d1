"""Why a node's gradient is wrong, from the visits of one backward pass and from trying out the learner's rules."""

import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from .._core.checks import as_float
from .._core.handwritten import is_idle
from ..adapter.attributes import listed_inputs, stored_slopes
from ..adapter.foreign import ForeignAdapter, failure
from ..adapter.native import Visit
from ..adapter.proxy import original_of
from ..adapter.recording import Recording
from ..adapter.tolerance import agree, slack_of
from ..engine import Value
from ..tutor.names import Names
from ..tutor.notation import counted, factor, formula, show
from .audit import Audit
from .quotes import failing_line, lines_that_write

_MOST_LOOKED_AT, _MOST_EXAMINED = 500, 12
_IN_THE_LOOP = ("overwrites", "ignores-incoming", "chain-rule")  # in microgpt's style, backward() does these steps
_RIGHT_ORDER = "List the nodes with each after its inputs, and visit each once, from the last to the first."


class Cause(NamedTuple):
    kind: str
    why: str
    user: Value | None = None  # the result whose rule, or whose turn, is at fault
    lines: tuple[str, ...] = ()

    def mistake(self) -> object:
        """What two causes have in common if one change to the code would cure both."""
        if self.kind in ("order", "stray-write") or self.user is None:
            return self.kind
        if self.kind in _IN_THE_LOOP and stored_slopes(original_of(self.user)):
            return self.kind
        return self.kind, re.sub(r"[-\d.]+$", "", self.user.op) or _code(self.user)  # "**2" and "**3" are one op


class Causes:
    def __init__(self, adapter: ForeignAdapter, audit: Audit, names: Names) -> None:
        self.adapter, self._audit, self._names = adapter, audit, names
        self._users: dict[Value, list[Value]] = {}
        self._visits: dict[Value, list[Visit]] = {}

    @property
    def _recording(self) -> Recording:
        return self.adapter.recording

    def look_into(self, wrong: Sequence[Value]) -> None:
        """Pick a few of these nodes, the first ones first, and run `backward()` with their users watched."""
        users: dict[Value | None, list[Value]] = {node: [] for node in wrong[:_MOST_LOOKED_AT]}
        for result in self._audit.results:
            for source in result.operands:
                if source in users and result not in users[source][-1:]:
                    users[source].append(result)
        examples: dict[object, Value] = {}  # nodes that the same ops use in the same places go wrong alike
        for node in wrong[:_MOST_LOOKED_AT]:
            examples.setdefault(frozenset((user.op, user.inputs[0] is node) for user in users[node][:9]), node)
        self._users = {node: users[node] for node in list(examples.values())[:_MOST_EXAMINED]}
        self._watch({self.adapter.root, *chain(*self._users.values())})

    def of_nodes(self) -> Iterable[tuple[Value, Cause]]:
        """Each mistake once, with the first of the picked nodes at which it shows."""
        distinct: dict[object, tuple[Value, Cause]] = {}
        for node, users in self._users.items():
            cause = self._of(node, users)
            distinct.setdefault(cause.mistake(), (node, cause))
        quoted = [(node, self._with_lines(cause, node)) for node, cause in distinct.values()]
        by_line = {(cause.kind, cause.lines or node): (node, cause) for node, cause in reversed(quoted)}
        return by_line.values()  # several ops may share a helper

    def _watch(self, results: Iterable[Value]) -> None:
        self.adapter.watch(results)
        self._visits = {}
        for visit in self._recording.visits:
            self._visits.setdefault(visit.node, []).append(visit)

    def of_the_pass(self) -> Iterator[Cause]:
        """What spoils the pass as a whole."""
        recording = self._recording
        if user := next(filter(None, map(self.adapter.node_for, self.adapter.walk.misplaced)), None):
            why = f"The rule for {self._made(user)} was attached to one of its inputs. It belongs on the result: "
            yield Cause("misplaced-backward", why + "out._backward = _backward.", user)
            return
        if miscounted := next(filter(_is_miscounted, self.adapter.results), None):
            slopes, inputs = stored_slopes(original := original_of(miscounted)), len(listed_inputs(original))
            why = f"{self._made(miscounted)} has {counted(inputs, 'input')}, but its slopes are {slopes!r:.40}."
            yield Cause(
                "slope-count", f"{why} Give one for each, in a tuple. A tuple of one needs a comma.", miscounted
            )
        elif recording.error:
            yield from self._error(recording.error)
        elif recording.moved:
            node = recording.moved[0]
            user = next((user for user in self._audit.results if node in user.inputs), node)
            why = f"The backward pass changes {self._names[node]}.data. It must write only to .grad."
            yield self._with_lines(Cause("changes-input", why, user), node)

    def overflow(self) -> Iterator[Cause]:
        if self._recording.overflowed:
            depth = max(self._audit.depths.values())
            fix = "Walk it with a loop and a list of waiting nodes, or raise sys.setrecursionlimit()."
            if depth < sys.getrecursionlimit() / 5:
                fix = "That is not much, so a function calls itself without end."
            yield Cause(
                "recursion", f"backward() raises RecursionError. The graph is {counted(depth, 'op')} deep. {fix}"
            )

    def _of(self, node: Value, users: list[Value]) -> Cause:
        if self.adapter.is_spent:
            return Cause("wrong-gradient", "Your backward() runs only once. To learn why, call check_graph before it.")
        checks = chain(
            self._start(node),
            *map(self._unattached, users),
            *[self._wrong_slope(user, node) for user in {user.op: user for user in users}.values()],
            *map(self._unvisited, users),
            *map(self._visited_again, users),
            *map(self._too_early, users),
            self._rules(users, node),
        )
        why = "Each of its users passes back what it should, so another line writes to it. A rule may add only to the "
        return next(checks, Cause("stray-write", why + "gradients of its own inputs."))

    def _error(self, error: BaseException) -> Iterator[Cause]:
        unset = [node for node in self._audit.results if getattr(original_of(node), "_backward", 0) is None]
        if unset and isinstance(error, TypeError):
            yield from self._unattached(unset[0])
            return
        self._watch(self.adapter.results)
        visit = self._recording.failed_in
        where = f" That is at {self._made(visit.node)}." if visit else ""
        yield Cause("raises", failure(error) + where, visit.node if visit else None, tuple(failing_line(error)))

    def _start(self, node: Value) -> Iterator[Cause]:
        if node is not self.adapter.root:
            return
        yield from self._unattached(node)
        seed = self.adapter.gradients[node] if self._recording.seed is None else self._recording.seed
        if seed != 1.0:
            why = "It changes just as fast as itself, so backward() must set self.grad = 1 before the first step."
            yield Cause("no-gradient", why)
        elif self.adapter.closure_of(node):
            why = f"The rule of {self._made(node)} writes to the result's own gradient. It must add to its inputs'."
            yield Cause("stray-write", why, node)

    def _unattached(self, user: Value) -> Iterator[Cause]:
        original = original_of(user)
        closure = getattr(original, "_backward", None)
        if user.is_leaf or stored_slopes(original) or (callable(closure) and not is_idle(closure)):
            return
        fix = "End the op with out._backward = _backward."
        if not hasattr(original, "_backward"):
            fix = "Give the result its _local_grads, one for each input."
        elif "backward" in getattr(original, "__dict__", ()):
            fix = "It is stored as .backward. Write out._backward = _backward, with the underscore."
        elif closure is None:
            fix = "Its _backward is None. Write out._backward = _backward, with no parentheses."
        yield Cause("unattached", f"No rule was attached to {self._made(user)}. {fix}", user)

    def _wrong_slope(self, user: Value, node: Value) -> Iterator[Cause]:
        """A wrong slope is wrong in any order. An input that is used twice, or an `=`, needs the closer look below."""
        if user.rule.has_formula and user.inputs.count(node) == 1 and user in self._visits:
            true = self._audit.slopes[user][user.operands.index(node)]
            self.adapter.measure_slopes([user])
            own = user.edges()[user.inputs.index(node)][1]
            if math.isfinite(own) and not agree(own, true, abs(true) + slack_of(user)):
                yield self._slope_cause(user, node, true, own)

    def _slope_cause(self, user: Value, node: Value, true: float, own: float) -> Cause:
        why = (
            f"In {self._made(user)}, the slope for {self._names[node]} is {show(true)}, but your rule has {show(own)}."
        )
        return Cause("wrong-slope", why, user)

    def _unvisited(self, user: Value) -> Iterator[Cause]:
        if user in self._visits:
            return
        if user is self.adapter.root:
            why = "backward() does not run even the last result's rule. Call each: node._backward(), with parentheses."
            yield Cause("no-gradient", why, user)
        for node in self._audit.results if self.adapter.walk.unlisted else ():
            if any(other is original_of(user) for other in self.adapter.walk.unlisted.get(id(original_of(node)), ())):
                why = f"{self._made(node)} does not list {self._names[user]} among its inputs, so backward() stops"
                yield Cause("loses-input", f"{why} there. List every input when you make the result.", node)
        yield Cause("order", f"backward() never visits {self._made(user)}. {_RIGHT_ORDER}", user)

    def _visited_again(self, user: Value) -> Iterator[Cause]:
        if (times := len(self._visits[user])) > 1:
            yield Cause("order", f"backward() visits {self._made(user)} {times} times. {_RIGHT_ORDER}", user)

    def _too_early(self, user: Value) -> Iterator[Cause]:
        then, final = self._visits[user][0].gradient, self.adapter.gradients[user]
        if user is self.adapter.root and not then:
            yield Cause("no-gradient", "backward() must set self.grad = 1 before the first step, not after it.", user)
        if not agree(then, final, abs(final)):
            why = f"backward() visits {self._made(user)} too early, while its gradient is {show(then)}"
            yield Cause("order", f"{why} and not yet {show(final)}. {_RIGHT_ORDER}", user)

    def _rules(self, users: list[Value], node: Value) -> Iterator[Cause]:
        """The first of the users whose visit adds something else to the node than its gradient times its slope."""
        for user in users:
            (visit,), position = self._visits[user], user.inputs.index(node)
            before, after = visit.before[position], visit.after[len(user.inputs) - 1 - user.inputs[::-1].index(node)]
            slope = sum(slope for source, slope in zip(user.operands, self._audit.slopes[user]) if source is node)
            due = before + visit.gradient * slope
            if not agree(after, due, abs(before) + abs(visit.gradient) * (abs(slope) + slack_of(user))):
                yield self._rule(user, node, visit.gradient, slope, before, after)

    def _rule(self, user: Value, node: Value, gradient: float, slope: float, before: float, after: float) -> Cause:
        name, made = self._names[node], self._made(user)
        held = self._recording.grads[node.born]
        if math.isnan(after) and held is not None and as_float(held) is None:
            why = f"The rule of {made} leaves a {type(held).__name__} there. It needs a .data somewhere."
            return Cause("not-a-number", why, user)
        self.adapter.measure_slopes([user])
        slopes = [slope for source, slope in user.edges() if source is node]
        is_right = agree(sum(slopes), slope, abs(slope) + slack_of(user))
        if (is_right or len(slopes) > 1) and self._overwrites(user, gradient * slopes[-1], after):
            lost = f"the {show(before)} that it held" if len(slopes) == 1 else "what its first use gave it"
            why = f"{name} is used more than once, and the step for {made} replaces {lost}. Add with +=, not =."
            return Cause("overwrites", why, user)
        if not is_right:
            return self._slope_cause(user, node, slope, sum(slopes))
        due = f"{self._names[user]}.grad times the slope, {show(gradient)} * {factor(slope)} = {show(gradient * slope)}"
        why = f"The step for {made} takes it from {show(before)} to {show(after)}. It must add {due}."
        kind = "ignores-incoming" if agree(after - before, slope, abs(before) + abs(slope)) else "chain-rule"
        return Cause(kind, why, user)

    def _overwrites(self, user: Value, last_share: float, after: float) -> bool:
        if closure := self.adapter.closure_of(user):
            with closure.alone():
                return closure.overwrites()
        return agree(after, last_share, abs(last_share))

    def _with_lines(self, cause: Cause, node: Value) -> Cause:
        user, kinds = cause.user, (*_IN_THE_LOOP, "not-a-number", "stray-write", "changes-input")
        if user and (cause.kind in kinds or (cause.kind == "wrong-slope" and self.adapter.closure_of(user))):
            return cause._replace(lines=tuple(lines_that_write(self.adapter, user, node, cause.kind == "overwrites")))
        return cause

    def _made(self, node: Value) -> str:
        return f"{self._names[node]} = {formula(node, self._names.__getitem__)}"


def _is_miscounted(node: Value) -> bool:
    slopes = stored_slopes(original := original_of(node))
    return bool(slopes) and (not isinstance(slopes, (tuple, list)) or len(slopes) != len(listed_inputs(original)))


def _code(node: Value) -> object:
    return getattr(getattr(original_of(node), "_backward", None), "__code__", None)
