"""What a picture of a graph holds: boxes and arrows, with their words and numbers but no layout."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from .. import ops
from .._core.checks import check_choice
from ..engine import Value
from ..graph import bare, dot_parts, is_weighted_sum, row_of
from ..tutor.graphs import Graph, differ
from ..tutor.notation import factor, formula, show
from .folding import FOLDINGS, Folding, Group, around

MAX_BOXES, MAX_ARROWS = 400, 800
_READABLE_BOXES, _READABLE_WIDTH = 40, 900  # in points; at 900 pixels, the text is then 11 pixels high
_LONGEST_FORMULA = 22


class TooManyBoxes(ValueError):
    def __init__(self) -> None:
        super().__init__(
            f"This picture would have over {MAX_BOXES} boxes or {MAX_ARROWS} arrows. "
            'Use fold="layer", fold="row" or focus=some_node, or leave out fold= to have it chosen for you.'
        )


@dataclass(eq=False)
class Box:
    """`kind` is input, parameter, constant, result or group. A box for several nodes has several numbers."""

    id: str
    kind: str
    title: str
    about: str = ""
    data: list[float] = field(default_factory=list)
    grads: list[float] = field(default_factory=list)
    now: float | None = None  # its `.data`, if that has changed since the forward pass
    path: str = ""  # where it sits in a model, such as layers[0].neurons[1].b

    def width(self) -> float:
        lines = [*self.title.split("\n"), self.about, "grad -0.0001234" if self.data else ""]
        return 6.6 * max(map(len, lines)) + 12


@dataclass(eq=False)
class Arrow:
    id: str
    tail: Box
    head: Box
    slope: float | None = None


class Scene:
    def __init__(self, graph: Graph, folding: Folding, open_sums: bool = False, most: int = MAX_BOXES) -> None:
        self.graph, self.folding, self._most = graph, folding, most
        self.boxes: list[Box] = []
        self.arrows: list[Arrow] = []
        self.box_of: dict[Value, Box] = {}
        self.arrows_of: dict[Value, list[Arrow]] = {}  # those that lead into each node
        self.products: dict[Any, list[Box]] = {}  # the extra boxes of each opened sum
        self._shared: dict[Any, Any] = {}
        for node in graph.nodes:
            if node in folding.groups:
                self._add_to_group(node, folding.groups[node])
            elif node not in folding.hidden:
                self._add_node(node, open_sums and node.rule is ops.DOT)

    def direction(self) -> str:
        """Left to right, unless top to bottom is what fits on a page."""
        across, down = self._widths()
        return "LR" if across <= max(_READABLE_WIDTH, down) else "TB"

    def is_readable(self) -> bool:
        return min(self._widths()) <= _READABLE_WIDTH and len(self.arrows) <= 2 * _READABLE_BOXES

    def ranks(self) -> dict[Box, int]:
        """How many columns each box is from the end. It sits just before its first user."""
        rank = dict.fromkeys(self.boxes, 0)
        for arrow in reversed(self.arrows):
            rank[arrow.tail] = max(rank[arrow.tail], rank[arrow.head] + 1)
        return rank

    def _widths(self) -> tuple[float, float]:
        """Roughly how wide Graphviz will make it in each direction."""
        rank = self.ranks()
        columns: dict[int, float] = {}
        rows = Counter[int]()
        for box in self.boxes:
            columns[rank[box]] = max(columns.get(rank[box], 0.0), box.width())
            rows[rank[box]] += int(box.width()) + 14
        return sum(columns.values()) + 55 * (len(columns) - 1), max(rows.values())

    def _box(self, *fields: Any) -> Box:
        if len(self.boxes) >= self._most:
            raise TooManyBoxes
        self.boxes.append(Box(f"box{len(self.boxes)}", *fields))
        return self.boxes[-1]

    def _arrow(self, tail: Box, head: Box, slope: float | None = None) -> Arrow:
        if len(self.arrows) >= max(MAX_ARROWS, 2 * self._most):
            raise TooManyBoxes
        self.arrows.append(Arrow(f"arrow{len(self.arrows)}", tail, head, slope))
        return self.arrows[-1]

    def _add_node(self, node: Value, opened: bool) -> None:
        graph, number = self.graph, self.graph.number(node)
        if node.is_leaf:
            kind = about = "parameter" if node in graph.names.parameters else "input"
        else:
            kind, about = "result", self._formula(node)
        now = node.data if differ(number, node.data) else None
        box = self.box_of[node] = self._box(
            kind, graph.names[node], about, [number], [node.grad], now, graph.names.long(node)
        )
        if node.is_leaf:
            return
        tails = [self._tail(node, i, source, x) for i, (source, x) in enumerate(zip(node.operands, node.numbers))]
        if opened:
            self._open(node, tails)
            return
        slopes = [
            None if source is None else s
            for source, s in zip(node.operands, node.rule.slopes(node.computed, *node.numbers))
        ]
        several = dict.fromkeys(tail for tail in tails if tail and tail.kind != "constant" and len(tail.data) != 1)
        single = [(tail, slope) for tail, slope in zip(tails, slopes) if tail and tail not in several]
        self.arrows_of[node] = [self._arrow(tail, box, slope) for tail, slope in [*single, *several.items()]]
        if self.folding.is_partial and (left_out := len(self.folding.hidden.intersection(node.inputs))):
            self._arrow(self._box("constant", f"{left_out:,} hidden"), box)

    def _formula(self, node: Value) -> str:
        """With the names that are on the boxes, if that is short enough. Numbers would give answers away."""

        def name_of(source: Value) -> str:
            group = self.folding.groups.get(source)
            return group.title if group and group.outputs == [source] else self.graph.names[source]

        if len(text := formula(node, name_of)) <= _LONGEST_FORMULA:
            return f"= {text}"
        return (
            "weighted sum"
            if node.rule is ops.DOT
            else f"op: {(node.rule.like and node.rule.like.name) or node.op or 'custom'}"
        )

    def _tail(self, node: Value, i: int, source: Value | None, number: float) -> Box | None:
        if source is not None:
            return self.box_of.get(source)
        if i == 1 and node.rule in (ops.FIXED_POW, ops.LEAKY_RELU):  # a setting of the op, and in its formula
            return None
        key = (row_of(node) if is_weighted_sum(node) else node, i)  # the neurons of a layer read the same numbers
        if key not in self._shared:
            self._shared[key] = self._box("constant", show(number))
        return self._shared[key]  # type: ignore[no-any-return]

    def _open(self, node: Value, tails: list[Box | None]) -> None:
        """Show a weighted sum as the products and the sum that it stands for."""
        box, operands, numbers = self.box_of[node], node.operands, node.numbers
        box.about, arrows = "= sum", []
        weights, inputs, bias = dot_parts(range(len(operands)))  # as positions among the operands
        for pair in zip(weights, inputs):
            x, y = (numbers[i] for i in pair)
            names = [self.graph.names[source] if (source := operands[i]) else factor(numbers[i]) for i in pair]
            product = self._box("result", " * ".join(names), "product", [x * y], [node.grad])
            self.products.setdefault(node, []).append(product)
            for i, slope in zip(pair, ops.MUL.slopes(x * y, x, y)):
                if tail := tails[i]:
                    arrows.append(self._arrow(tail, product, None if operands[i] is None else slope))
            arrows.append(self._arrow(product, box, 1.0))  # a sum's slope is 1 for every term
        arrows += [self._arrow(tail, box, 1.0) for i in bias if (tail := tails[i])]
        self.arrows_of[node] = arrows

    def _row(self, z: Value) -> Box:
        """The plain numbers that a first layer reads, in one box."""
        row = row_of(z)
        if row not in self._shared:
            numbers = [show(bare(x)) for x in row]
            self._shared[row] = self._box("constant", f"[{', '.join(numbers[:3] + ['…'] * (len(numbers) > 3))}]")
        return self._shared[row]  # type: ignore[no-any-return]

    def _add_to_group(self, node: Value, group: Group) -> None:
        if group not in self._shared:
            data, grads = (
                [self.graph.number(output) for output in group.outputs],
                [output.grad for output in group.outputs],
            )
            self._shared[group] = self._box(group.kind, group.title, group.about, data, grads)
        box = self.box_of[node] = self._shared[group]
        self.arrows_of[node] = []
        reads_numbers = is_weighted_sum(node) and not any(isinstance(x, Value) for x in row_of(node))
        row = [self._row(node)] if group.shows_row and reads_numbers else []
        for tail in dict.fromkeys([*row, *map(self.box_of.get, node.inputs)]):
            if tail and tail is not box:
                if (tail, box) not in self._shared:
                    self._shared[tail, box] = self._arrow(tail, box)
                self.arrows_of[node].append(self._shared[tail, box])


def scene_of(graph: Graph, fold: str | None, focus: Value | None, open_sums: bool) -> Scene:
    """The scene that was asked for, or else the least folded one that can be read."""
    if focus is not None:
        if not isinstance(focus, Value) or focus not in set(graph.nodes):
            raise ValueError("focus must be one of the Values that the result was made from.")
        return Scene(graph, around(graph, focus, 12), open_sums)
    if fold is not None:
        return Scene(graph, check_choice(FOLDINGS, fold, "fold")(graph), open_sums)
    for folding in FOLDINGS.values():
        try:
            scene = Scene(graph, folding(graph), open_sums, MAX_BOXES if open_sums else _READABLE_BOXES)
        except TooManyBoxes:
            continue
        if open_sums or scene.is_readable() or len(scene.boxes) <= 16:
            return scene
    return Scene(graph, around(graph, graph.root, 12))
