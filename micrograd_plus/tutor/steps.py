"""`steps`: the backward pass, one node at a time, with its arithmetic spelled out."""

import math
import textwrap
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, override

from .._core import floats
from .._core.foreign import ForeignValue
from .._core.spelling import PRODUCT, bracketed
from ..adapter.native import Visit
from ..adapter.proxy import original_of
from ..adapter.tolerance import agree, is_at_a_kink, slack_of
from ..engine import Value
from ..graph import follows_its_rule, slopes_of
from . import latex
from .graphs import Graph, differ, graph_of
from .notation import NameOf, factor, formula, in_ascii, operand, show, slope_formulas
from .track_source import made_at

_MOST_EDGES, _LONGEST_FORMULA, _MOST_SHOWN = 12, 48, 40


@dataclass(frozen=True)
class Edge:
    """What one input received: the incoming gradient times `slope` is `contribution`, and is added to its `.grad`."""

    source: Value
    slope: float
    contribution: float
    before: float
    after: float

    @property
    def input(self) -> Any:
        """The input, as a Value of the user's own class."""
        return original_of(self.source)


@dataclass(repr=False)
class Step:
    """One node passing its `gradient` back along its `edges`. Print it to see the arithmetic."""

    result: Value
    gradient: float
    edges: list[Edge]
    graph: Graph
    left_over: Container[Value] = ()  # the leaves that had a gradient before this pass

    @property
    def node(self) -> Any:
        """The result, as a Value of the user's own class."""
        return original_of(self.result)

    @property
    def formula(self) -> str:
        """How the node was made, such as "e = a * b"."""
        return f"{self.graph.names[self.result]} = {formula(self.result, self.graph.names.__getitem__)}"

    @property
    def latex(self) -> str:
        """The step in LaTeX, to go between \\[ and \\]."""
        rows = [f"{latex.text(self.formula)} = {latex.number(show(self.graph.number(self.result)))}"]
        for edge in self.edges:
            gains = rf"\quad {latex.text(self._name(edge.source) + '.grad')} \mathrel{{+}}= "
            numbers = (show(self.gradient), factor(edge.slope), show(edge.contribution))
            gradient, slope, share = map(latex.number, numbers)
            incoming = latex.text(self._name(self.result) + ".grad")
            product = rf"\underbrace{{{gradient}}}_{{{incoming}}} \times \underbrace{{{slope}}}_{{\text{{slope}}}} = "
            now = rf"\text{{, so now }}{latex.number(_addition(edge))}" if edge.before != 0.0 else ""
            rows.append(gains + (product if self.is_chain_rule(edge) else "") + share + now)
        return latex.lines(rows)

    def __repr__(self) -> str:
        return in_ascii(self._text)

    def is_chain_rule(self, edge: Edge) -> bool:
        product = floats.safe_mul(self.gradient, edge.slope)
        return not differ(product, edge.contribution) or math.isclose(product, edge.contribution, abs_tol=1e-12)

    def departure(self, edge: Edge) -> str:
        """What happened to a `.grad`, where that is not the chain rule."""
        due = f"{show(self.gradient)} × {factor(edge.slope)} = {show(floats.safe_mul(self.gradient, edge.slope))}"
        return f"went from {show(edge.before)} to {show(edge.after)}, which is not the chain rule: that adds {due}"

    def wrong_slopes(self, name_of: NameOf) -> str:
        """A note on any slope that is not that of the node's op, as in a learner's own engine."""
        node = self.result
        if not node.rule.has_formula or follows_its_rule(node) or is_at_a_kink(node):
            return ""
        pairs = zip(node.operands, slopes_of(node), node.rule.slopes(node.computed, *node.numbers))
        wrong = [(source, used, true) for source, used, true in pairs if source and show(used) != show(true)]
        notes = [f"The slope for {name_of(v)} should be {show(true)}, not {show(used)}." for v, used, true in wrong]
        return " ".join(notes[:2])

    def _name(self, node: Value) -> str:
        return operand(self.graph.names[node])

    @cached_property
    def _text(self) -> str:
        lines = [f"{self.formula} = {show(self.graph.number(self.result))}{made_at(self.result)}"]
        lines.append(f"  incoming gradient: {self._name(self.result)}.grad = {show(self.gradient)}")
        for edge, slope in list(zip(self.edges, self.slope_formulas(self.graph.names.__getitem__)))[:_MOST_EDGES]:
            lines.append(f"  {self._name(edge.source)}.grad {self._arithmetic(edge, slope)}")
            if edge.before != 0.0 and self.is_chain_rule(edge):
                why = " (not zeroed since an earlier pass)" if edge.source in self.left_over else ""
                lines.append(f"      it already held {show(edge.before)}{why}, so now {_addition(edge)}")
        if len(self.edges) > _MOST_EDGES:
            lines.append(f"  … and {len(self.edges) - _MOST_EDGES} more inputs")
        notes = [self.graph.change_note(self.result), self.wrong_slopes(self.graph.names.__getitem__)]
        lines += [f"  note: {note}" for note in notes if note]
        return "\n".join(lines)

    def slope_formulas(self, name_of: NameOf) -> list[str]:
        formulas = slope_formulas(self.result, lambda node: operand(name_of(node)))
        codes = [code for code, source in zip(formulas, self.result.operands) if source is not None]
        return [bracketed(code, PRODUCT + 1) if code and len(code[0]) <= _LONGEST_FORMULA else "" for code in codes]

    def _arithmetic(self, edge: Edge, slope: str) -> str:
        if not self.is_chain_rule(edge):
            return self.departure(edge)
        in_names = f"{self._name(self.result)}.grad × {slope} = " if slope and slope != show(edge.slope) else ""
        is_off = 0.0 in (self.gradient, edge.slope) and math.isnan(self.gradient * edge.slope)  # as in 0 * inf
        off = "  (a zero passes nothing on)" if is_off else ""
        return f"+= {in_names}{show(self.gradient)} × {factor(edge.slope)} = {show(edge.contribution)}{off}"


class Steps(Iterator[Step]):
    """The steps of a backward pass. Taking one changes gradients; printing them all does not."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._steps = graph, _steps(graph)

    @override
    def __next__(self) -> Step:
        return next(self._steps)

    def __repr__(self) -> str:
        adapter = self._graph.adapter
        visits = adapter.dry_run()
        shown = [str(step_of(self._graph, visit)) for visit in visits[:_MOST_SHOWN]]
        if more := len(visits) - len(shown):
            shown.append(f"… and {more:,} more steps")
        if warning := adapter.warning():
            shown.append(textwrap.fill(warning, 100))
        return in_ascii("\n\n".join(shown)) or "This Value is a leaf, so there are no steps."


def steps(root: ForeignValue) -> Steps:
    """Do `root.backward()` one node at a time. Run to the end, it leaves the very same gradients.

    A step has its `.node`, its `.latex` and its `.edges`. An edge has the `.input`, the `.slope` for it, the
    `.contribution` that it gets, and its gradient `.before` and `.after`.

    >>> x = Value(3.0)
    >>> y = x * x
    >>> print(next(steps(y)))
    y = x * x = 9
      incoming gradient: y.grad = 1
      x.grad += y.grad * x = 1 * 3 = 3
      x.grad += y.grad * x = 1 * 3 = 3
          it already held 3, so now 3 + 3 = 6
    """
    return Steps(graph_of(root, "steps"))


def _steps(graph: Graph) -> Iterator[Step]:
    left_over = {node for node in graph.nodes if node.is_leaf and node.grad != 0.0}
    for visit in graph.adapter.run():
        yield replace(step_of(graph, visit), left_over=left_over)


def step_of(graph: Graph, visit: Visit) -> Step:
    """Account for what each input gained in a visit."""
    node, slopes = visit.node, visit.node.edges()
    held = dict(reversed([*zip((source for source, _ in slopes), visit.before)]))
    last = {source: i for i, (source, _) in enumerate(slopes)}  # an input that is used twice has two edges
    edges = []
    for i, (source, slope) in enumerate(slopes):
        before, contribution = held[source], floats.safe_mul(visit.gradient, slope)
        after = held[source] = visit.after[i] if i == last[source] else before + contribution
        size = abs(before) + abs(contribution) + abs(visit.gradient) * slack_of(node)
        if not agree(before + contribution, after, size):
            contribution = after - before  # a closure may not follow the chain rule
        edges.append(Edge(source, slope, contribution, before, after))
    return Step(node, visit.gradient, edges, graph)


def _addition(edge: Edge) -> str:
    return f"{show(edge.before)} + {factor(edge.contribution)} = {show(edge.after)}"
