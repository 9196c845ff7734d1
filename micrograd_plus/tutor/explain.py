"""`explain`: a gradient as a sum over paths of products of slopes."""

import heapq
import math
import textwrap
from dataclasses import dataclass, field
from typing import Any

from .. import ops
from .._core import floats
from .._core.checks import check_int
from ..engine import Value
from ..graph import is_hinge
from . import latex
from .graphs import Graph
from .notation import factor, show
from .track_source import made_at

_MOST_FACTORS, _LONGEST_NAME = 6, 24

Trail = tuple[float, Value, float, Any]  # the product so far, a node, the slope into the next one, and the rest


@dataclass(frozen=True)
class Path:
    """One route from the input to the result. `slopes[i]` is that of `nodes[i + 1]` by `nodes[i]`."""

    nodes: list[Value]
    slopes: list[float]
    product: float


@dataclass(repr=False)
class Explanation:
    """`total` is the sum over `path_count` paths. `paths` are the largest, and `remainder` is from the rest."""

    total: float
    path_count: int
    paths: list[Path]
    remainder: float
    wrt: Value
    graph: Graph
    reason: str = ""  # why the total is zero or nearly so, if it is
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        names = self.graph.names
        lines = [f"d({names[self.graph.root]})/d({names[self.wrt]}) = {show(self.total)}{self._headline()}"]
        for path in self.paths:
            route, factors = self._spelled(path)
            lines += ["  " + " -> ".join(route), f"      {' × '.join(factors) or 1} = {show(path.product)}"]
        if self.path_count > len(self.paths):
            lines.append(f"  {self._others()} add {show(self.remainder)}")
        return "\n".join(lines + self._remarks(100))

    @property
    def latex(self) -> str:
        """The same as a formula, to stand between \\[ and \\]. Under each product of local slopes is its path."""
        names, rows = self.graph.names, list[str]()
        for path in self.paths:
            route, factors = self._spelled(path)
            product = r" \times ".join([r"\cdots" if slope == "…" else latex.number(slope) for slope in factors]) or "1"
            stops = r" \to ".join([r"\cdots" if name == "…" else latex.text(_clipped(name)) for name in route])
            result = f"(= {latex.number(factor(path.product))})" if self.path_count > 1 else ""
            rows.append(rf"&{'+' if rows else '='} \underbrace{{{product}}}_{{{stops}}} && {result}")
        if self.path_count > len(self.paths):
            rows.append(f"&+ {latex.text(self._others())} && (= {latex.number(factor(self.remainder))})")
        rows.append(rf"&= \mathbf{{{latex.number(show(self.total))}}}")
        top, bottom = (latex.text(_clipped(names[node])) for node in (self.graph.root, self.wrt))
        sums = rf"\dfrac{{\mathrm{{d}}\,{top}}}{{\mathrm{{d}}\,{bottom}}} " + r" \\[4pt] ".join(rows)
        return latex.lines([rf"\begin{{aligned}} {sums} \end{{aligned}}", *map(latex.text, self._remarks(72))])

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex}$"

    def _spelled(self, path: Path) -> tuple[list[str], list[str]]:
        """The names along a path, and the slope of each step."""
        links, names = _links(path), self.graph.names
        route = [names[self.wrt], *[names[link[1]] if link else "…" for link in links]]
        return route, [factor(link[2]) if link else "…" for link in links]

    def _headline(self) -> str:
        if self.path_count < 2:
            return ", the product of the slopes along one path:" if self.paths else ""
        return f", the sum over {_large(self.path_count)} paths of the product of the slopes along each:"

    def _others(self) -> str:
        return f"{_large(self.path_count - len(self.paths))} smaller paths"

    def _remarks(self, width: int) -> list[str]:
        remarks = [remark for remark in (self.reason, *self.notes) if remark]
        return [line for remark in remarks for line in textwrap.wrap(remark, width, break_long_words=False)]


def explain(root: Value, wrt: Value, *, max_paths: int = 6) -> Explanation:
    """Why the gradient of `root` with respect to `wrt` is what it is. It needs no `backward()`.

    >>> x = Value(2.0)
    >>> h = x * 3
    >>> y = h * x
    >>> explain(y, x)
    d(y)/d(x) = 12, the sum over 2 paths of the product of the slopes along each:
      x -> y
          6 = 6
      x -> h -> y
          3 × 2 = 6
    """
    graph = Graph(root, "explain")
    if not isinstance(wrt, Value):
        raise TypeError(
            f"explain(root, wrt) needs a Value as wrt, but got {wrt!r:.60}. A plain number has no gradient."
        )
    size, path_count, trails = _follow(graph, wrt, check_int(max_paths, "max_paths"))
    if path_count > len(trails):  # paths that add nothing are not worth the room
        trails = [trail for trail in trails if trail[0] != 0.0] or trails
    paths, total = [_as_path(trail) for trail in trails], graph.gradients.get(wrt, 0.0)
    remainder = total - sum(path.product for path in paths) if path_count > len(paths) else 0.0
    explanation = Explanation(total, path_count, paths, remainder, wrt, graph, _reason(graph, wrt, total, size, paths))
    if note := graph.change_note():
        explanation.notes.append(note)
    if path_count == len(paths) and abs(sum(path.product for path in paths) - total) > 1e-9 * size:
        explanation.notes.append(
            "The paths do not add up to this, as a _backward closure does not follow the chain rule."
        )
    if path_count and wrt.grad != 0.0 and math.isfinite(total) and not math.isclose(wrt.grad, total, abs_tol=1e-12):
        name = graph.names[wrt]
        explanation.notes.append(
            f"{name}.grad holds {show(wrt.grad)}: another backward() has added to it, or it was assigned."
        )
    return explanation


def _follow(graph: Graph, wrt: Value, keep: int) -> tuple[float, int, list[Trail]]:
    """Go back from the root, keeping for each node: its paths' summed sizes, their number, and the largest."""
    downstream = {wrt}
    for node in graph.nodes:
        if not downstream.isdisjoint(node.operands):
            downstream.add(node)
    reached: dict[Value, Any] = {graph.root: (1.0, 1, [(1.0, graph.root, 1.0, None)])}
    for node in reversed(graph.nodes):
        if node in reached and node is not wrt:
            size, paths, trails = reached.pop(node)
            for source, slope in node.edges():
                if source in downstream:
                    had = reached.get(source, (0.0, 0, []))
                    longer = [(floats.safe_mul(trail[0], slope), source, slope, trail) for trail in trails]
                    largest = heapq.nlargest(keep, had[2] + longer, key=_magnitude)
                    reached[source] = had[0] + floats.safe_mul(size, abs(slope)), had[1] + paths, largest
    return reached.get(wrt, (0.0, 0, []))  # type: ignore[no-any-return]


def _magnitude(trail: Trail) -> float:
    return math.inf if math.isnan(trail[0]) else abs(trail[0])


def _as_path(trail: Any) -> Path:
    product, nodes, slopes = trail[0], [], []
    while trail:
        _, node, slope, trail = trail
        nodes.append(node)
        slopes.append(slope)
    return Path(nodes, slopes[:-1], product)


def _reason(graph: Graph, wrt: Value, total: float, size: float, paths: list[Path]) -> str:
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
    slope, node = min(zip(map(abs, path.slopes), path.nodes[1:]), key=lambda link: link[0])
    name, x = graph.names[node] + made_at(node), show(node.numbers[0])
    is_to_blame = slope < 1e-3 and (slope == 0.0 or abs(path.product) / slope > 0.01)  # the rest is not tiny too
    if node.rule in (ops.TANH, ops.SIGMOID, ops.SOFTPLUS) and is_to_blame:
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


def _links(path: Path) -> list[tuple[Value, Value, float] | None]:
    """Each step as (from, to, slope). In a long path, None stands for steps whose slopes are nearest to 1."""

    def weight(i: int) -> float:
        slope = path.slopes[i]
        if i in (0, len(path.slopes) - 1) or not abs(slope) > 0.0:
            return math.inf
        return abs(math.log(abs(slope))) + (1.0 if slope < 0 else 0.0)

    kept = set(heapq.nlargest(_MOST_FACTORS, range(len(path.slopes)), key=weight))
    if len(path.slopes) > _MOST_FACTORS:
        kept = {i for i in kept if weight(i)}
    links = zip(path.nodes, path.nodes[1:], path.slopes)
    return [link if i in kept else None for i, link in enumerate(links) if i in kept or i - 1 in kept]


def _clipped(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"...{name[3 - _LONGEST_NAME :]}"


def _large(number: int) -> str:
    if number < 10**9:
        return f"{number:,}"
    digits = math.log10(number)  # the number itself may be past the range of floats
    return f"about {10 ** (digits % 1):.3g}e+{int(digits)}"
