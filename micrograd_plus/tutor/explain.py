"""`explain`: a gradient as a sum over paths of products of slopes."""

import heapq
import math
import textwrap
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import groupby
from typing import Any, NamedTuple

from .. import ops
from .._core.checks import check_int
from .._core.floats import safe_mul
from .._core.foreign import ForeignValue, is_foreign
from ..adapter.proxy import original_of
from ..adapter.tolerance import agree
from ..engine import Value
from ..graph import is_hinge
from . import latex
from .graphs import Graph, graph_of
from .notation import cut_to_fit, factor, in_ascii, show
from .nudges import downstream
from .track_source import made_at

_SHOWN_WHOLE, _MOST_FACTORS = 12, 6


@dataclass(frozen=True)
class Path:
    """One route from the input to the result. `slopes[i]` is that of `nodes[i + 1]` by `nodes[i]`."""

    stops: list[Value]
    slopes: list[float]
    product: float
    row: int | None = None  # in the loss of a network on several rows

    @property
    def nodes(self) -> list[Any]:
        """The stops, as Values of the user's own class."""
        return list(map(original_of, self.stops))


@dataclass(repr=False)
class Explanation:
    """`total` is the sum over `path_count` paths. `paths` are the largest, and the others add `remainder`."""

    total: float
    path_count: int
    paths: list[Path]
    remainder: float
    source: Value
    graph: Graph
    reason: str = ""  # why the total is zero or nearly so, if it is
    notes: list[str] = field(default_factory=list)
    row_totals: dict[int | None, float] = field(default_factory=dict)  # over all of a row's paths, listed or not

    @property
    def wrt(self) -> Any:
        return original_of(self.source)

    def __repr__(self) -> str:
        names, row = self.graph.names, None
        lines = [f"d({names[self.graph.root]})/d({names[self.source]}) = {show(self.total)}{self._headline()}"]
        for path in self.paths:
            if path.row != row:
                lines.append(f"  row {(row := path.row)} adds {show(self.row_totals[path.row])} in all:")
            route, factors = self._spelled(path)
            indent = "  " if row is None else "    "
            lines += [indent + " -> ".join(route), f"{indent}    {' * '.join(factors) or 1} = {show(path.product)}"]
        if self.path_count > len(self.paths):
            lines.append(f"  {self._others()} add {show(self.remainder)}")
        return in_ascii("\n".join(lines + self._remarks(100)))

    @property
    def latex(self) -> str:
        """The explanation in LaTeX, to go between \\[ and \\]. Under each product of slopes is its path."""
        names, rows = self.graph.names, list[str]()
        for path in self.paths:
            route, factors = self._spelled(path)
            product = r" \times ".join(map(latex.number, factors)) or "1"
            stops = r" \to ".join([r"\cdots" if name == "…" else latex.text(cut_to_fit(name)) for name in route])
            stops += "" if path.row is None else latex.text(f", row {path.row}")
            result = f"(= {latex.number(factor(path.product))})" if self.path_count > 1 else ""
            rows.append(rf"&{'+' if rows else '='} \underbrace{{{product}}}_{{{stops}}} && {result}")
        if self.path_count > len(self.paths):
            rows.append(f"&+ {latex.text(self._others())} && (= {latex.number(factor(self.remainder))})")
        rows.append(rf"&= \mathbf{{{latex.number(show(self.total))}}}")
        top, bottom = (latex.text(cut_to_fit(names[node])) for node in (self.graph.root, self.source))
        sums = rf"\dfrac{{\mathrm{{d}}\,{top}}}{{\mathrm{{d}}\,{bottom}}} " + r" \\[4pt] ".join(rows)
        return latex.lines([rf"\begin{{aligned}} {sums} \end{{aligned}}", *map(latex.text, self._remarks(72))])

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex}$"

    def _spelled(self, path: Path) -> tuple[list[str], list[str]]:
        """The names along a path, and the slope of each step. A run that is left out has "…", and its product."""
        path = _neuron_by_neuron(self.graph, path)
        route, factors, shown = [self.graph.names[self.source]], [], _steps_to_show(path.slopes)
        for is_shown, group in groupby(range(len(path.slopes)), key=shown.__contains__):
            if len(run := list(group)) == 1 or is_shown:
                route += [self.graph.names[path.stops[i + 1]].removesuffix(f"@row{path.row}") for i in run]
                factors += [factor(path.slopes[i]) for i in run]
            else:
                route.append("…")
                factors.append(f"[{show(reduce(safe_mul, [path.slopes[i] for i in run]))}]")
        return route, factors

    def _headline(self) -> str:
        if self.graph.adapter.is_wrong:
            return " in your engine. Its paths, with the product of its slopes along each:"
        if self.path_count < 2:
            return ", the product of the slopes along one path:" if self.paths else ""
        return f", the sum over {_large(self.path_count)} paths of the product of the slopes along each:"

    def _others(self) -> str:
        return f"{_large(self.path_count - len(self.paths))} smaller paths"

    def _remarks(self, width: int) -> list[str]:
        remarks = [remark for remark in (self.reason, *self.notes) if remark]
        return [line for remark in remarks for line in textwrap.wrap(remark, width, break_long_words=False)]


def explain(root: ForeignValue, wrt: ForeignValue, *, max_paths: int = 6) -> Explanation:
    """Why the gradient of `root` with respect to `wrt` is what it is. It needs no `backward()`.

    Returns:
        An explanation to print or show. Its `.total` is the sum over `.path_count` paths. `.paths` are the largest
        `max_paths` of them, each with `.nodes`, `.slopes`, `.product` and `.row`, and the others add `.remainder`.
        `.row_totals` has each row's share, `.reason` says why a gradient is zero, and `.latex` is the whole in LaTeX.

    >>> x = Value(2.0)
    >>> h = x * 3
    >>> y = h * x
    >>> explain(y, x)
    d(y)/d(x) = 12, the sum over 2 paths of the product of the slopes along each:
      x -> y
          6 = 6
      x -> h -> y
          3 * 2 = 6
    """
    graph = graph_of(root, "explain")
    if (source := graph.adapter.node_for(wrt)) is None:
        why = "A plain number has no gradient."
        if isinstance(wrt, Value) or is_foreign(wrt):
            why = "There are two Value classes here, and it is not of the root's."
        raise TypeError(f"explain(root, wrt) needs a Value as wrt, but got {wrt!r:.60}. {why}")
    bundle = _paths_from(graph, source, check_int(max_paths, "max_paths"))
    paths, total = [_as_path(trail) for trail in bundle.largest], graph.gradients.get(source, 0.0)
    if bundle.count > len(paths):  # paths that add nothing are not worth the room
        paths = [path for path in paths if path.product != 0.0] or paths
    unlisted = total - sum(path.product for path in paths)
    remainder, notes = unlisted if bundle.count > len(paths) else 0.0, [graph.change_note()]
    if bundle.count == len(paths) and not agree(unlisted, 0.0, bundle.size):
        notes.append(f"The paths add up to {show(total - unlisted)}: this backward pass is not the chain rule.")
    if paths and source.grad != 0.0 and math.isfinite(total) and not math.isclose(source.grad, total, abs_tol=1e-12):
        name = graph.names[source]
        notes.append(f"{name}.grad holds {show(source.grad)}: another backward() has added to it, or it was assigned.")
    reason = "" if graph.adapter.is_wrong else _reason(graph, source, total, bundle.size, paths)
    notes = list(filter(None, [*notes, graph.adapter.warning()]))
    if any(len(_neuron_by_neuron(graph, path).slopes) > _SHOWN_WHOLE for path in paths):
        notes.append("A number in [ ] is the product of the slopes that are left out there.")
    paths, row_totals = _by_row(graph, source, paths)
    return Explanation(total, bundle.count, paths, remainder, source, graph, reason, notes, row_totals)


def _by_row(graph: Graph, weight: Value, paths: list[Path]) -> tuple[list[Path], dict[int | None, float]]:
    """In a loss of several rows, a weight's paths each go through one row. Those of a row are put together."""
    units = graph.network.units if graph.network and len(graph.network.rows) > 1 else []
    row_of = {
        node: unit.row for unit in units if weight in (*unit.weights, unit.bias) for node in (*unit.inside, unit.z)
    }
    if not all(path.stops[1:] and path.stops[1] in row_of for path in paths):
        return paths, {}
    totals = defaultdict[int | None, float](float)
    for node, row in row_of.items():
        totals[row] += sum(safe_mul(graph.gradients[node], slope) for source, slope in node.edges() if source is weight)
    order = list(dict.fromkeys(row_of[path.stops[1]] for path in paths))
    in_rows = [replace(path, row=row_of[path.stops[1]]) for path in paths]
    return sorted(in_rows, key=lambda path: order.index(path.row or 0)), dict(totals)


class _Trail(NamedTuple):
    """A path from `node` to the root as a linked list, so that making it one step longer copies nothing."""

    product: float
    node: Value
    slope: float  # of the next node by this one
    rest: _Trail | None


@dataclass
class _Bundle:
    """All the paths from one node to the root. There may be billions, so only the largest are kept."""

    count: int = 0
    size: float = 0.0  # the sum of their products, without the signs
    largest: list[_Trail] = field(default_factory=list)


def _paths_from(graph: Graph, wrt: Value, keep: int) -> _Bundle:
    """Go back from the root as `backward()` does, but hand each input a bundle of paths instead of a gradient."""
    results = downstream(graph, wrt)
    on_a_path = {wrt, *results}
    bundles = defaultdict(_Bundle, {graph.root: _Bundle(1, 1.0, [_Trail(1.0, graph.root, 1.0, None)])})
    for node in reversed(results):
        onward = bundles.pop(node, _Bundle())
        for source, slope in node.edges():
            if source in on_a_path:
                longer = [_Trail(safe_mul(trail.product, slope), source, slope, trail) for trail in onward.largest]
                bundle = bundles[source]
                bundle.count += onward.count
                bundle.size += safe_mul(onward.size, abs(slope))
                bundle.largest = heapq.nlargest(keep, bundle.largest + longer, key=_magnitude)
    return bundles[wrt]


def _magnitude(trail: _Trail) -> float:
    return math.inf if math.isnan(trail.product) else abs(trail.product)


def _as_path(trail: _Trail) -> Path:
    path = Path([trail.node], [], trail.product)
    while trail.rest:
        path.slopes.append(trail.slope)
        trail = trail.rest
        path.stops.append(trail.node)
    return path


def _reason(graph: Graph, wrt: Value, total: float, size: float, paths: list[Path]) -> str:
    """Why the gradient is 0 or nearly so, or "" if it is not."""
    if not paths and wrt.born > graph.root.born:
        return "There is no path: the second argument was made after the first. The result comes first: explain(y, x)."
    if not paths:
        return (
            f"There is no path: {graph.names[graph.root]} was not made from {graph.names[wrt]}. "
            "If it should have been, .data or .detach() has cut the graph."
        )
    if 0.0 < size < math.inf and abs(total) <= 1e-13 * size:
        if total == 0.0 == math.fsum(path.product for path in paths):
            return "The paths cancel: their products add up to 0."
        return "The largest paths cancel. What is left is so much smaller that rounding may have changed it."
    if not size < 1e-4:
        return ""
    # A cause is named only if it accounts for the paths that make up nearly all of the gradient.
    main = [path for path in paths if abs(path.product) >= 0.05 * size] or paths
    causes = [_weakest_link(graph, path) for path in main]
    words = "; ".join(list(dict.fromkeys(filter(None, causes)))[:3])
    if size == 0.0:
        return f"It is 0 because {words or 'the product of so many small slopes is too small for a float'}."
    is_most = sum(abs(path.product) for path in main) >= 0.8 * size
    return f"It is nearly 0 because {words}." if is_most and all(causes) else ""


def _weakest_link(graph: Graph, path: Path) -> str:
    slope, node = min(zip(map(abs, path.slopes), path.stops[1:]), key=lambda link: link[0])
    name, x = graph.names[node] + made_at(node), show(node.numbers[0])
    is_to_blame = slope < 1e-3 and (slope == 0.0 or abs(path.product) / slope > 0.01)  # the others are not tiny
    if node.rule.is_activation and node.rule not in (ops.RELU, ops.LEAKY_RELU) and is_to_blame:
        return f"{name} is saturated: {node.op} is flat at {x}"
    if slope != 0.0:
        return ""
    if node.rule is ops.RELU and is_hinge(node):
        return f"{name} is a hinge that is already satisfied"
    if node.rule is ops.RELU:
        return f"{name} is a dead ReLU: its input, {x}, is not above 0"
    if node.rule in (ops.MUL, ops.DOT):
        return f"{name} multiplies it by 0"
    return f"{name} chose another input" if node.rule in (ops.MAXIMUM, ops.MINIMUM) else f"{name} has a slope of 0"


def _neuron_by_neuron(graph: Graph, path: Path) -> Path:
    """A long path takes the way through a neuron's products and partial sums as one step, as it does with `dot`."""
    if len(path.slopes) <= _SHOWN_WHOLE or graph.network is None:
        return path
    stops, slopes, so_far = path.stops[:1], [], 1.0
    for node, slope in zip(path.stops[1:], path.slopes):
        so_far = safe_mul(so_far, slope)
        if node not in graph.network.inner_nodes:
            stops.append(node)
            slopes.append(so_far)
            so_far = 1.0
    return replace(path, stops=stops, slopes=slopes)


def _steps_to_show(slopes: list[float]) -> set[int]:
    """The positions of the steps to print. A long path keeps its two ends, and the slopes that are furthest from 1."""

    def interest(i: int) -> float:
        if i in (0, len(slopes) - 1) or not abs(slopes[i]) > 0.0:
            return math.inf
        return abs(math.log(abs(slopes[i]))) + (1.0 if slopes[i] < 0 else 0.0)

    if len(slopes) <= _SHOWN_WHOLE:
        return set(range(len(slopes)))
    return set(filter(interest, heapq.nlargest(_MOST_FACTORS, range(len(slopes)), key=interest)))


def _large(number: int) -> str:
    if number < 10**9:
        return f"{number:,}"
    digits = math.log10(number)  # the number itself may be past the range of floats
    return f"about {10 ** (digits % 1):.3g}e+{int(digits)}"
