"""`steps`: the backward pass, one node at a time, with its arithmetic spelled out."""

import math
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import override

from .._core import floats, hooks
from .._core.handwritten import grads_kept, pass_back_alone
from .._core.spelling import PRODUCT, bracketed
from ..engine import Value, start_pass
from . import latex
from .graphs import Graph, differ
from .notation import NameOf, factor, formula, operand, show, slope_formulas
from .track_source import made_at

_MOST_EDGES, _LONGEST_FORMULA, _MOST_SHOWN = 12, 48, 40


@dataclass(frozen=True)
class Edge:
    """What one input received: the incoming gradient times `slope` is `contribution`, and is added to its `.grad`."""

    input: Value
    slope: float
    contribution: float
    before: float
    after: float


@dataclass(repr=False)
class Step:
    """One node passing its `gradient` back along its `edges`. Print it to see the arithmetic."""

    node: Value
    gradient: float
    edges: list[Edge]
    graph: Graph
    left_over: Container[Value] = ()  # the leaves that had a gradient before this pass

    @property
    def formula(self) -> str:
        """How the node was made, such as "e = a * b"."""
        return f"{self.graph.names[self.node]} = {formula(self.node, self.graph.names.__getitem__)}"

    @property
    def latex(self) -> str:
        """The step in LaTeX, to go between \\[ and \\]."""
        rows = [f"{latex.text(self.formula)} = {latex.number(show(self.graph.number(self.node)))}"]
        for edge in self.edges:
            gains = rf"\quad {latex.text(self._name(edge.input) + '.grad')} \mathrel{{+}}= "
            numbers = (show(self.gradient), factor(edge.slope), show(edge.contribution))
            gradient, slope, share = map(latex.number, numbers)
            incoming = latex.text(self._name(self.node) + ".grad")
            product = rf"\underbrace{{{gradient}}}_{{{incoming}}} \times \underbrace{{{slope}}}_{{\text{{slope}}}} = "
            now = rf"\text{{, so now }}{latex.number(_addition(edge))}" if edge.before != 0.0 else ""
            rows.append(gains + (product if self.is_chain_rule(edge) else "") + share + now)
        return latex.lines(rows)

    def __repr__(self) -> str:
        return self._text

    def is_chain_rule(self, edge: Edge) -> bool:
        product = floats.safe_mul(self.gradient, edge.slope)
        return not differ(product, edge.contribution) or math.isclose(product, edge.contribution, abs_tol=1e-12)

    def _name(self, node: Value) -> str:
        return operand(self.graph.names[node])

    @cached_property
    def _text(self) -> str:
        lines = [f"{self.formula} = {show(self.graph.number(self.node))}{made_at(self.node)}"]
        lines.append(f"  incoming gradient: {self._name(self.node)}.grad = {show(self.gradient)}")
        for edge, slope in list(zip(self.edges, self.slope_formulas(self.graph.names.__getitem__)))[:_MOST_EDGES]:
            lines.append(f"  {self._name(edge.input)}.grad {self._arithmetic(edge, slope)}")
            if edge.before != 0.0:
                why = " (not zeroed since an earlier pass)" if edge.input in self.left_over else ""
                lines.append(f"      it already held {show(edge.before)}{why}, so now {_addition(edge)}")
        if len(self.edges) > _MOST_EDGES:
            lines.append(f"  … and {len(self.edges) - _MOST_EDGES} more inputs")
        if note := self.graph.change_note(self.node):
            lines.append(f"  note: {note}")
        return "\n".join(lines)

    def slope_formulas(self, name_of: NameOf) -> list[str]:
        formulas = slope_formulas(self.node, lambda node: operand(name_of(node)))
        codes = [code for code, source in zip(formulas, self.node.operands) if source is not None]
        return [bracketed(code, PRODUCT + 1) if code and len(code[0]) <= _LONGEST_FORMULA else "" for code in codes]

    def _arithmetic(self, edge: Edge, slope: str) -> str:
        if not self.is_chain_rule(edge):
            return f"went from {show(edge.before)} to {show(edge.after)}, by a _backward that is not the chain rule"
        in_names = f"{self._name(self.node)}.grad × {slope} = " if slope and slope != show(edge.slope) else ""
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
        shown = list(map(str, dry_run_steps(self._graph, self._graph.results[::-1][:_MOST_SHOWN])))
        if more := len(self._graph.results) - len(shown):
            shown.append(f"… and {more:,} more steps")
        return "\n\n".join(shown) or "This Value is a leaf, so there are no steps."


def dry_run_steps(graph: Graph, order: Iterable[Value]) -> list[Step]:
    """The steps of one pass from gradients of 0, with no hook called and every `.grad` put back."""
    with grads_kept(graph.nodes):
        for node in graph.nodes:
            node.grad = 0.0
        graph.root.grad = 1.0
        return [take_step(graph, node) for node in order]


def steps(root: Value) -> Steps:
    """Do `root.backward()` one node at a time. Run to the end, it leaves the very same gradients.

    >>> x = Value(3.0)
    >>> y = x * x
    >>> print(next(steps(y)))
    y = x * x = 9
      incoming gradient: y.grad = 1
      x.grad += y.grad × x = 1 × 3 = 3
      x.grad += y.grad × x = 1 × 3 = 3
          it already held 3, so now 3 + 3 = 6
    """
    return Steps(Graph(root, "steps"))


def _steps(graph: Graph) -> Iterator[Step]:
    left_over = {node for node in graph.nodes if node.is_leaf and node.grad != 0.0}
    nodes = graph.results[::-1]
    earlier = start_pass(graph.root, nodes)
    try:
        for node in nodes:
            hooks.fire(node)
            yield replace(take_step(graph, node), left_over=left_over)
    finally:
        for node, grad in earlier:
            node.grad += grad
    hooks.fire_leaves(graph.root, nodes)


def take_step(graph: Graph, node: Value) -> Step:
    """Let the engine pass the node's gradient back, and record what each input gained."""
    gradient, slopes = node.grad, node.edges()
    held = {source: float(source.grad) for source, _ in slopes}
    pass_back_alone(node)
    last = {source: i for i, (source, _) in enumerate(slopes)}  # an input that is used twice has two edges
    edges = []
    for i, (source, slope) in enumerate(slopes):
        before, contribution = held[source], floats.safe_mul(gradient, slope)
        after = held[source] = float(source.grad) if i == last[source] else before + contribution
        if not node.rule.has_formula and not math.isclose(before + contribution, after):
            contribution = after - before  # a closure may not follow the chain rule
        edges.append(Edge(source, slope, contribution, before, after))
    return Step(node, gradient, edges, graph)


def _addition(edge: Edge) -> str:
    return f"{show(edge.before)} + {factor(edge.contribution)} = {show(edge.after)}"
