"""`check_graph`: puts the true gradient of each node beside a learner's own, and says where they part."""

import html
import math
from collections.abc import Iterator
from itertools import islice
from typing import Any, override

from .. import ops
from .._core.foreign import ForeignValue
from ..adapter.adapt import adapt
from ..adapter.foreign import ForeignAdapter
from ..adapter.proxy import original_of
from ..adapter.tolerance import agree
from ..adapter.walk import Cycle
from ..engine import Value
from ..graph import is_activation
from ..tutor.graphs import Graph
from ..tutor.notation import counted, formula, show
from ..viz.marked import marked_picture
from ..viz.rendering import Picture
from .audit import Audit
from .causes import Cause, Causes
from .operators import misbuilt
from .reports import Finding, Report

_MOST_ROWS = 8
_BY_HAND = Cause("chain-rule", "An op that you wrote by hand does not follow the chain rule. gradcheck names it.")


def check_graph(root: ForeignValue) -> GraphReport:
    """After `root.backward()` in an engine of your own, find the first node whose gradient is wrong, and why.

    The report has `.true_grad(node)`, and in a notebook it is a picture. No number of yours changes.

    >>> x = Value(3.0)
    >>> for _ in range(2):
    ...     y = x * x
    ...     y.backward()
    >>> report = check_graph(y)
    >>> report.findings[0].kind, x.grad, report.true_grad(x)
    ('stale-gradient', 12.0, 6.0)
    """
    try:
        adapter = adapt(root, "check_graph")
    except Cycle as cycle:
        return GraphReport([Finding("cycle", str(cycle))])
    graph = Graph(adapter)
    held = {node: node.grad for node in graph.nodes} if graph.has_gradients() else graph.gradients
    return GraphCheck(graph, held).report()


class GraphReport(Report):
    """`node` is the first whose gradient is wrong, if any is. `unchecked` has those whose slopes are not known."""

    check: GraphCheck | None = None

    @property
    def node(self) -> Any:
        return original_of(self.check.marked[0]) if self.check and self.check.marked else None

    @property
    def unchecked(self) -> list[Any]:
        return list(map(original_of, self.check.audit.unchecked)) if self.check else []

    def true_grad(self, node: ForeignValue) -> float | None:
        """The right gradient of the root by this node. None if that depends on a slope that could not be checked."""
        if self.check is None:
            return None
        if (found := self.check.graph.adapter.node_for(node)) is None:
            raise TypeError(f"true_grad takes a Value of the same class as the root, not {node!r:.60}.")
        return self.check.true_grad(found)

    @override
    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *(self.check.table() if self.check else ())])

    @override
    def _all_clear(self) -> str:
        if self.check and self.check.audit.mismatched:
            return "Could not check it all. If you have changed the weights, check before that step."
        return super()._all_clear()

    @property
    def picture(self) -> Picture:
        """The graph with both gradients, and the first wrong node marked. It has `.save(path)`."""
        if (check := self.check) is None:
            raise ValueError("A graph with a cycle cannot be drawn.")
        return marked_picture(check.graph, check.held, check.true_grad, check.wrong, check.marked)

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        bundle = self.picture._repr_mimebundle_() if self.check else {}
        words = f'<pre style="white-space:pre-wrap">{html.escape(super().__repr__())}</pre>'
        return {"text/plain": repr(self)} | (
            {"text/html": words + bundle["text/html"]} if "text/html" in bundle else {}
        )


class GraphCheck:
    """`held` has the learner's gradients. `marked` has the first wrong node, and then the result to blame, if any."""

    def __init__(self, graph: Graph, held: dict[Value, float]) -> None:
        self.graph, self.audit, self.held, self._has_run = graph, Audit(graph.adapter), held, graph.has_gradients()
        self.marked: list[Value] = []

    def report(self) -> GraphReport:
        report = GraphReport(self.findings(), self._summary(), is_partial=bool(self.audit.unchecked))
        report.check = self
        return report

    def findings(self) -> list[Finding]:
        adapter, departures = self.graph.adapter, self.audit.departures(self.held)
        causes = Causes(adapter, self.audit, self.graph.names) if isinstance(adapter, ForeignAdapter) else None
        if causes and departures:
            causes.look_into(list(departures))
        # What the engine does from gradients of 0 shows its own mistakes. The rest comes from how it was used.
        at_once = departures
        if (departures or self.audit.mismatched) and adapter.gradients != self.held:
            at_once = self.audit.departures(adapter.gradients)
            if causes:
                causes.look_into(list(at_once))
        built = misbuilt(causes.adapter) if causes else None
        if causes and (fatal := self._fatal(causes, built)):
            self.marked = [cause.user for cause in fatal[:1] if cause.user]
            return list(map(_finding, fatal))
        blamed = [*causes.of_nodes()] if causes else [(node, _BY_HAND) for node in list(at_once)[:1]]
        blamed += self._stale([node for node in departures if node not in at_once])
        blamed.sort(key=lambda pair: self.audit.depths[pair[0]])
        self.marked = [node for first, cause in blamed[:1] for node in (first, cause.user) if node]
        overflow = list(causes.overflow()) if causes and (departures or self.held is adapter.gradients) else []
        blamed = [(node, cause) for node, cause in blamed if not (overflow and cause.kind == "stale-gradient")]
        due = departures | at_once
        return [
            *map(_finding, overflow),
            *[_finding(cause, self._head(node, due[node], cause)) for node, cause in blamed],
            *([_finding(built)] if built else []),
        ]

    def true_grad(self, node: Value) -> float | None:
        return None if node in self.audit.unsure else self.audit.gradients.get(node, 0.0)

    def wrong(self, node: Value) -> bool:
        true = self.audit.gradients[node]
        is_off = bool(self.marked) and math.isfinite(true) and not agree(self.held[node], true, abs(true) + 1e-7)
        return is_off and not self.graph.adapter.is_frozen(node)

    def table(self) -> list[str]:
        """The wrong gradients beside the true ones, from the root down."""
        wrong = [node for node in self.graph.nodes if self.wrong(node) and node not in self.audit.unsure]
        if len(wrong) < 2:
            return []
        wrong.sort(key=self.audit.depths.__getitem__)
        rows = [
            (self.graph.names[node], show(self.held[node]), show(self.audit.gradients[node]))
            for node in wrong[:_MOST_ROWS]
        ]
        width = max(len(name) for name, _, _ in rows)
        lines = [f"    {name:{width}}  {yours:>10}  {true:>10}" for name, yours, true in [("", "yours", "true"), *rows]]
        return [f"{len(wrong):,} gradients are wrong{', such as' if wrong[_MOST_ROWS:] else ''}:", *lines]

    def _fatal(self, causes: Causes, built: Cause | None) -> list[Cause]:
        """Mistakes after which there is no whole pass to check."""
        if built and built.user:  # the graph is not the one that the learner meant
            self.audit.unsure.update(self.graph.nodes[:-1])
        if built and (built.user or built.kind == "bad-start"):
            return [built]
        return [] if causes.adapter.is_spent else list(causes.of_the_pass())

    def _stale(self, nodes: list[Value]) -> Iterator[tuple[Value, Cause]]:
        if not nodes or self.audit.mismatched:  # after a step of training, the gradients are for the old weights
            return
        node = nodes[0]
        adapter = self.graph.adapter
        is_theirs = not isinstance(adapter, ForeignAdapter) or adapter.recording.is_theirs
        why = f"From gradients of 0, {'backward() gets' if is_theirs else 'your rules in a right order get'} it right. "
        if not self.held[node]:
            why += "So it has been set to 0 since, or the pass is not over."
        else:
            why += "So it holds a gradient from an earlier pass, unless you set it by hand or changed a .data. "
            why += "Set each .grad to 0 before backward()."
        yield node, Cause("stale-gradient", why)

    def _head(self, node: Value, due: float, cause: Cause) -> str:
        held = self.held[node] if cause.kind == "stale-gradient" else self.graph.gradients[node]
        if cause.kind == "not-a-number":
            return f"{self.graph.names[node]}.grad is not a number. "
        true = self.audit.gradients[node] if math.isfinite(self.audit.gradients[node]) else due
        spelled = show if show(held) != show(true) else "{:.8g}".format
        comes_out = "is" if agree(held, self.held[node], abs(held)) else "comes out, from gradients of 0, as"
        unsure = ", if the slopes that could not be checked are right" if node in self.audit.unsure else ""
        where = self._neuron_of(node)
        return (
            f"{self.graph.names[node]}.grad{where} {comes_out} {spelled(held)}, but should be {spelled(true)}{unsure}. "
        )

    def _neuron_of(self, node: Value) -> str:
        """A name such as v352 says little, so say which neuron a weighted sum or an activation belongs to."""
        nearby = [node.inputs[0] if is_activation(node) else node] if not node.is_leaf else []
        for part in islice(nearby, 8):  # the list grows as we go
            if place := self.graph.names.place(part):
                return f", in layer {place[0]}, neuron {place[1]},"
            nearby += part.inputs if part.rule in (ops.ADD, ops.MUL) else ()
        return ""

    def _summary(self) -> str:
        unchecked, nodes = self.audit.unchecked, self.graph.nodes
        summary = f"Checked the gradients of {counted(len(nodes), 'node')}"
        summary += (
            "." if self._has_run or not self.graph.gradients[self.graph.root] else ", as backward() would give them."
        )
        if not unchecked:
            return summary
        node = (self.audit.mismatched or unchecked)[0]
        listed = ", ".join(self.graph.names[node] for node in unchecked[:5]) + (", ..." if unchecked[5:] else "")
        slopes = f"the slopes of {len(unchecked):,} of the {counted(len(self.graph.results), 'result')} ({listed})"
        if len(unchecked) == len(self.graph.results):
            summary, slopes = "Checked the order, and that gradients add up.", "the slopes"
        return f"{summary} Not checked: {slopes}. {self._why_unchecked(node)}"

    def _why_unchecked(self, node: Value) -> str:
        name = self.graph.names[node]
        if not isinstance(self.graph.adapter, ForeignAdapter):
            return f"{name} has no formula. gradcheck can test it."
        if self.audit.mismatched:
            fix = "Either a .data has changed since the forward pass, as in a step of training, or the op is wrong."
            inputs = " and ".join(map(show, node.numbers[:3]))
            return f"{name} holds {show(node.data)}, which is not what {node.op!r} gives for {inputs}. {fix}"
        if node.rule.has_formula:
            return f"{name} = {formula(node)} is at a kink, where there is no one slope."
        if node.op:
            return f"Nothing tells what {node.op!r} does in {name}. gradcheck can test it, by nudging the inputs."
        engine = type(original_of(node)).__name__
        return f"{name} has no _op to say which op made it. check_engine({engine}) tests the ops themselves."


def engine_mistakes(graph: Graph) -> list[Finding]:
    """What a learner's engine gets wrong in one pass from gradients of 0. Ask before its slopes are measured."""
    return GraphCheck(graph, graph.gradients).findings() if isinstance(graph.adapter, ForeignAdapter) else []


def _finding(cause: Cause, head: str = "") -> Finding:
    return Finding(cause.kind, "\n    ".join([head + cause.why, *cause.lines]))
