"""What the tools ask about a backward pass, answered by running the learner's own code."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import cast, override

from .._core.floats import safe_mul
from .._core.foreign import ForeignValue
from ..engine import Value
from ..graph import slopes_of, trial_gradients
from .attributes import closure_of, flags_of, listed_inputs, number, stored_slopes
from .closures import ForeignClosure, laboratory
from .native import Adapter, Visit
from .proxy import MISMATCHED, UNKNOWN, Proxy, original_of
from .recording import Recording, TooManyVisits
from .tolerance import agree, is_at_a_kink, slack_of
from .walk import Walk

_PLAIN = {float, int}


class ForeignAdapter(Adapter):
    """Its nodes are proxies. Only `run` changes a number of the learner's."""

    def __init__(self, root: ForeignValue, others: Sequence[ForeignValue] = ()) -> None:
        self.walk = Walk([*others, root])
        self.proxies = list(self.walk.proxies.values())
        self.roots = [self.walk.proxies[id(output)] for output in (*others, root)]
        self.root, self.nodes = self.roots[-1], cast(list[Value], self.proxies)
        self.results = [node for node in self.nodes if node.rule is not None]
        self._outside: dict[int, Proxy] = {}

    @override
    def node_for(self, given: object) -> Value | None:
        if type(given) not in self.walk.classes:
            return None
        if node := self.walk.proxies.get(id(given)) or self._outside.get(id(given)):
            return node
        node = self._outside[id(given)] = Proxy(cast(ForeignValue, given), (), -1)
        if listed_inputs(given):
            node.rule = UNKNOWN
        return node

    @override
    def measure_slopes(self, nodes: Iterable[Value]) -> None:
        closures = {}
        for node in cast(Iterable[Proxy], nodes):
            if not stored_slopes(node.original) and self.is_spent:
                continue
            if not stored_slopes(node.original) and (closure := self.closure_of(node)):
                closures[node] = closure
            else:
                self._set_slopes(node, _stored(node))
        if closures:
            with next(iter(closures.values())).alone() if len(closures) == 1 else laboratory(self.walk.touched):
                for node, closure in closures.items():
                    self._set_slopes(node, _probed(node, closure))

    def _set_slopes(self, node: Proxy, slopes: Sequence[float]) -> None:
        node.own_slopes = None
        if node.rule.has_formula and 0.0 in slopes:
            pairs = zip(node.edges(), slopes)
            slopes = [true if not own and self.is_frozen(source) else own for (source, true), own in pairs]
        if not (node.rule.has_formula and _are_the_rules(node, slopes)):
            node.own_slopes = slopes

    @override
    def is_frozen(self, node: Value) -> bool:
        """Some engines skip constants. Such a node has a flag, like `requires_grad`, that is not as on the root."""
        return not node.grad and flags_of(original_of(node)) != flags_of(original_of(self.root))

    @cached_property
    def is_spent(self) -> bool:
        """Whether their `backward()` has run, and does nothing a second time, as when it frees each closure."""
        has_run = self.root.grad != 0.0 and any(node.grad for node in self.nodes[:-1])
        return has_run and not self.recording.overflowed and not any(map(number, self.recording.grads[:-1]))

    @override
    def slopes(self, node: Value) -> Sequence[float]:
        own = cast(Proxy, node).own_slopes
        if own is None:
            return node.rule.slopes(node.computed, *node.numbers)
        return own if node.inputs is node.operands else slopes_of(node)

    @override
    def outdated(self) -> list[Value]:
        """Once any `.data` has changed, every leaf's may have. `w * 0` does not show it, but has stored the old `w`."""
        if not any(node.rule is MISMATCHED for node in self.results):
            return []
        reading = [node for node in self.results if any(source.is_leaf for source in node.inputs)]
        return [node for node in reading if node.rule.has_formula and stored_slopes(original_of(node))]

    def closure_of(self, node: Value) -> ForeignClosure | None:
        original = original_of(node)
        if closure_of(original) is None:
            return None
        return ForeignClosure(original, [original_of(source) for source in node.inputs])

    @cached_property
    def recording(self) -> Recording:
        """Of one `backward()` from gradients of 0. Watching the visits would take several times as long."""
        return Recording(self.walk, watched=())

    def watch(self, results: Iterable[Value]) -> None:
        """Let `recording` have the visits to these results."""
        self.recording = Recording(self.walk, [node for node in results if not node.is_leaf])

    @cached_property
    @override
    def gradients(self) -> dict[Value, float]:
        if self.is_spent:
            return {node: node.grad for node in self.nodes}
        return {node: x if type(x) is float else number(x) for node, x in zip(self.nodes, self.recording.grads)}

    @cached_property
    @override
    def may_reorder(self) -> bool:
        """It may if their `backward()` gives what the chain rule gives with their slopes."""
        by_chain_rule = trial_gradients(self.root, self.nodes)
        sizes = dict.fromkeys(self.nodes, 0.0)
        for node in self.results:
            for source, slope in node.edges():
                sizes[source] += abs(safe_mul(by_chain_rule[node], slope)) + abs(by_chain_rule[node]) * slack_of(node)
        off = (node for node in self.nodes if not agree(self.gradients[node], by_chain_rule[node], sizes[node]))
        is_alike = all(self.is_frozen(node) or math.isnan(by_chain_rule[node]) for node in off)
        return is_alike and (self.is_spent or self.recording.error is None)

    @property
    @override
    def is_wrong(self) -> bool:
        own = {node for node in self.nodes if cast(Proxy, node).own_slopes is not None}.difference(self.outdated())
        return any(node.rule.has_formula and not is_at_a_kink(node) for node in own) or not self.may_reorder

    @override
    def warning(self) -> str:
        if len(self.roots) > 1:  # then there is no one backward pass
            return ""
        recording = self.recording
        if recording.error and not self.is_spent:
            return f"{failure(recording.error)} This shows the pass up to there. check_graph() says more."
        if recording.overflowed:
            return "Your backward() overflows the stack on this graph, so this shows your rules in a right order."
        if self.is_wrong:
            return "This is what your engine does, and it is not right. check_graph() says where it goes wrong."
        if any(node.rule is MISMATCHED for node in self.results):
            return (
                "Some results are not what their op gives for their inputs, so their formulas are left out. "
                "Either a .data has changed since the forward pass, or the op is wrong."
            )
        return ""

    @override
    def dry_run(self, order: Sequence[Value] | None = None) -> list[Visit]:
        if self.is_spent or (order is not None and self.may_reorder):
            return super().dry_run(order)
        return Recording(self.walk, self.results).visits

    @override
    def run(self) -> Iterator[Visit]:
        """Their `backward()` cannot be paused, so it is recorded first, and each visit's numbers are then put in."""
        recording = Recording(self.walk, self.results, from_zero=False)
        if recording.seed is not None:
            self._set(self.root, recording.seed)
        for visit in recording.visits:
            for source, grad in zip(visit.node.inputs, visit.after):
                self._set(source, grad)
            yield visit
        for node, final in zip(self.proxies, recording.grads):
            node.original.grad = final
        if recording.error:
            raise RuntimeError(failure(recording.error)) from recording.error

    def _set(self, node: Value, grad: float) -> None:
        node.grad = original_of(node).grad = grad


def failure(error: BaseException) -> str:
    if isinstance(error, TooManyVisits):
        return "Your backward() visits the same nodes over and over, and was stopped."
    return f"Your backward pass raises {type(error).__name__}: {str(error)[:200].rstrip('.')}."


def _stored(node: Proxy) -> Sequence[float]:
    """The node's `_local_grads`, in the order of its proxy's inputs. An input that has none gains nothing."""
    slopes, listed = stored_slopes(node.original) or (), listed_inputs(node.original)
    if not isinstance(slopes, (tuple, list)):
        return [math.nan] * len(node.inputs)
    if node.rule is UNKNOWN and len(slopes) == len(listed) == len(node.inputs):  # its inputs are as they were listed
        return slopes if _PLAIN.issuperset(map(type, slopes)) else tuple(map(number, slopes))
    by_input: dict[int, list[float]] = {}
    for source, slope in zip(listed, slopes):
        by_input.setdefault(id(source), []).append(number(slope))
    return [(by_input.get(id(source.original)) or [0.0]).pop(0) for source in node.inputs]


def _probed(node: Proxy, closure: ForeignClosure) -> Sequence[float]:
    """What each input gains from a gradient of 1. Of one that is used twice, only the total can be seen."""
    try:
        gains = closure.probe(1.0, 0.0)
    except Exception:
        return [math.nan] * len(node.inputs)
    if len(set(node.inputs)) == len(gains):
        return tuple(gains)
    uses = Counter(node.inputs)
    if node.rule.has_formula and len(uses) == 1 < len(gains) == 2:  # at most one of the two lines is taken to be wrong
        first = node.rule.slopes(node.computed, *node.numbers)[0]
        return [first, gains[0] - first]
    return [gain / uses[source] for source, gain in zip(node.inputs, gains)]


def _are_the_rules(node: Proxy, slopes: Sequence[float]) -> bool:
    gaps, sizes = dict.fromkeys(node.inputs, 0.0), dict.fromkeys(node.inputs, slack_of(node))
    try:
        for source, (_, true), slope in zip(node.inputs, node.edges(), slopes):
            gaps[source] += 0.0 if slope == true else slope - true
            sizes[source] += abs(true)
    except ArithmeticError:
        return False
    return all(agree(gaps[source], 0.0, sizes[source]) for source in gaps)
