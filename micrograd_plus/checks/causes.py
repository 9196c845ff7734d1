"""Why a node's gradient is wrong, from the visits of one backward pass and from trying out the learner's rules."""

import math
import sys
from collections.abc import Container, Iterator
from itertools import chain
from typing import NamedTuple

from .._core.checks import as_float
from .._core.handwritten import is_idle
from ..adapter.attributes import stored_slopes
from ..adapter.closures import laboratory
from ..adapter.foreign import ForeignAdapter, failure
from ..adapter.native import Visit
from ..adapter.proxy import original_of
from ..adapter.tolerance import agree, slack_of
from ..engine import Value
from ..tutor.names import Names
from ..tutor.notation import counted, factor, formula, show
from .audit import Audit
from .quotes import failing_line, lines_that_write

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
        return self.kind, self.lines or _code(self.user) or self.user.op.partition("**")[0]


class Causes:
    """It explains the nodes in `wrong`. One mistake often spoils many, so ask for a `signature` first."""

    def __init__(self, adapter: ForeignAdapter, audit: Audit, names: Names, wrong: Container[Value]) -> None:
        self.adapter, self._audit, self._names, self._recording = adapter, audit, names, adapter.recording
        self._users: dict[Value, dict[Value, None]] = {}
        for node, edges in audit.edges.items():
            for source, _ in edges:
                if source in wrong:
                    self._users.setdefault(source, {})[node] = None
        self._visits: dict[Value, list[Visit]] = {}
        for visit in self._recording.visits:
            self._visits.setdefault(visit.node, []).append(visit)

    def signature(self, node: Value) -> object:
        """Nodes that are used by the same ops in the same places go wrong for the same reason."""
        return frozenset((user.op, _code(user), user.inputs[0] is node) for user in self._users.get(node, ()))

    def of_the_pass(self) -> Iterator[Cause]:
        """What spoils the pass as a whole."""
        recording = self._recording
        if user := next(filter(None, map(self.adapter.node_for, self.adapter.walk.misplaced)), None):
            why = f"The rule for {self._made(user)} was attached to one of its inputs. It belongs on the result: "
            yield Cause("misplaced-backward", why + "out._backward = _backward.", user)
            return
        if recording.error:
            yield from self._error(recording.error)
        elif recording.moved:
            node = recording.moved[0]
            user = next((user for user in self._audit.edges if node in user.inputs), node)
            why = f"The backward pass changes {self._names[node]}.data. It must write only to .grad."
            yield Cause("changes-input", why, user, self._lines(user, node))

    def overflow(self) -> Iterator[Cause]:
        if self._recording.overflowed:
            depth = max(self._audit.depths.values())
            fix = "Walk it with a loop and a list of waiting nodes, or raise sys.setrecursionlimit()."
            if depth < sys.getrecursionlimit() / 5:
                fix = "That is not much, so a function calls itself without end."
            yield Cause(
                "recursion", f"backward() raises RecursionError. The graph is {counted(depth, 'op')} deep. {fix}"
            )

    def of(self, node: Value) -> Cause:
        users = list(self._users.get(node, ()))
        checks = chain(
            self._start(node),
            *map(self._unattached, users),
            *map(self._unvisited, users),
            *map(self._visited_again, users),
            *map(self._too_early, users),
            self._rules(users, node),
        )
        why = "Each of its users passes back what it should, so another line writes to it. A rule may add only to the "
        return next(checks, Cause("stray-write", why + "gradients of its own inputs."))

    def _error(self, error: BaseException) -> Iterator[Cause]:
        unset = [node for node in self._audit.edges if getattr(original_of(node), "_backward", 0) is None]
        if unset and isinstance(error, TypeError):
            yield from self._unattached(unset[0])
            return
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
            yield Cause("stray-write", why, node, self._lines(node, node))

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

    def _unvisited(self, user: Value) -> Iterator[Cause]:
        if user in self._visits:
            return
        for node in self._audit.edges:
            if any(other is original_of(user) for other in self.adapter.walk.unlisted.get(id(original_of(node)), ())):
                why = f"{self._made(node)} does not list {self._names[user]} among its inputs, so backward() stops"
                yield Cause("loses-input", f"{why} there. List every input when you make the result.", node)
        yield Cause("order", f"backward() never visits {self._made(user)}. {_RIGHT_ORDER}", user)

    def _visited_again(self, user: Value) -> Iterator[Cause]:
        if (times := len(self._visits[user])) > 1:
            yield Cause("order", f"backward() visits {self._made(user)} {times} times. {_RIGHT_ORDER}", user)

    def _too_early(self, user: Value) -> Iterator[Cause]:
        then, final = self._visits[user][0].gradient, self.adapter.gradients[user]
        if not agree(then, final, abs(final)):
            why = f"backward() visits {self._made(user)} too early, while its gradient is {show(then)}"
            yield Cause("order", f"{why} and not yet {show(final)}. {_RIGHT_ORDER}", user)

    def _rules(self, users: list[Value], node: Value) -> Iterator[Cause]:
        """The first of the users whose visit adds something else to the node than its gradient times its slope."""
        for user in users:
            (visit,), position = self._visits[user], user.inputs.index(node)
            before, after = visit.before[position], visit.after[len(user.inputs) - 1 - user.inputs[::-1].index(node)]
            slope = sum(slope for source, slope in self._audit.edges[user] if source is node)
            due = before + visit.gradient * slope
            if not agree(after, due, abs(before) + abs(visit.gradient) * (abs(slope) + slack_of(user))):
                yield self._rule(user, node, visit.gradient, slope, before, after)

    def _rule(self, user: Value, node: Value, gradient: float, slope: float, before: float, after: float) -> Cause:
        name, made = self._names[node], self._made(user)
        held = self._recording.grads[node.born]
        if math.isnan(after) and held is not None and as_float(held) is None:
            why = f"The rule of {made} leaves a {type(held).__name__} there, not a number. It needs a .data somewhere."
            return Cause("not-a-number", why, user, self._lines(user, node))
        self.adapter.measure_slopes([user])
        slopes = [slope for source, slope in user.edges() if source is node]
        is_right = agree(sum(slopes), slope, abs(slope) + slack_of(user))
        if (is_right or len(slopes) > 1) and self._overwrites(user, gradient * slopes[-1], after):
            lost = f"the {show(before)} that it held" if len(slopes) == 1 else "what its first use gave it"
            why = f"{name} is used more than once, and the step for {made} replaces {lost}. Add with +=, not =."
            return Cause("overwrites", why, user, self._lines(user, node, overwriting=True))
        if not is_right:
            why = f"In {made}, the slope for {name} is {show(slope)}, but your rule has {show(sum(slopes))}."
            return Cause("wrong-slope", why, user, self._lines(user, node) if self.adapter.closure_of(user) else ())
        due = f"{self._names[user]}.grad times the slope, {show(gradient)} × {factor(slope)} = {show(gradient * slope)}"
        why = f"The step for {made} takes it from {show(before)} to {show(after)}. It must add {due}."
        kind = "ignores-incoming" if agree(after - before, slope, abs(before) + abs(slope)) else "chain-rule"
        return Cause(kind, why, user, self._lines(user, node))

    def _overwrites(self, user: Value, last_share: float, after: float) -> bool:
        if closure := self.adapter.closure_of(user):
            with laboratory(self.adapter.walk.touched):
                return closure.overwrites()
        return agree(after, last_share, abs(last_share))

    def _lines(self, user: Value, node: Value, overwriting: bool = False) -> tuple[str, ...]:
        return tuple(lines_that_write(self.adapter, user, node, overwriting=overwriting))

    def _made(self, node: Value) -> str:
        return f"{self._names[node]} = {formula(node, self._names.__getitem__)}"


def _code(node: Value) -> object:
    return getattr(getattr(original_of(node), "_backward", None), "__code__", None)
