"""What a picture of a graph holds: boxes and arrows, with their words and numbers but no layout."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from .. import ops
from .._core.checks import check_choice
from ..engine import Value
from ..graph import bare, dot_parts, is_weighted_sum, row_of, slopes_of
from ..tutor.graphs import Graph, differ
from ..tutor.notation import factor, formula, show, width_of
from .folding import FOLDINGS, Folding, Group, around

MAX_BOXES, MAX_ARROWS = 400, 800
_READABLE_BOXES, _READABLE_WIDTH = 40, 900  # in points; at 900 pixels, the text is then 11 pixels high
_ALWAYS_SHOWN = 28  # so many boxes are not folded, though the picture may be wide
_LONGEST_FORMULA = 22


class TooManyBoxes(ValueError):
    def __init__(self) -> None:
        super().__init__(
            f"This picture would have over {MAX_BOXES} boxes or {MAX_ARROWS} arrows. "
            'Use fold="layer", fold="row" or focus=some_node, or leave out fold= to have it chosen for you.'
        )


@dataclass(eq=False)
class Box:
    kind: str  # input, parameter, constant, result or group
    title: str
    about: str = ""
    nodes: list[Value] = field(default_factory=list)  # those whose numbers it shows
    data: list[float] = field(default_factory=list)
    grads: list[float] = field(default_factory=list)
    now: float | None = None  # its `.data`, if that has changed since the forward pass
    path: str = ""  # where it sits in a model, such as layers[0].neurons[1].b
    id: str = ""  # given by the scene
    is_marked: bool = False

    def width(self) -> float:
        lines = [*self.title.split("\n"), self.about, "grad -0.0001234" if self.data else ""]
        return 6.6 * max(map(width_of, lines)) + 12


@dataclass(eq=False)
class Arrow:
    id: str
    tail: Box
    head: Box
    slope: float | None = None
    is_marked: bool = False


class Scene:
    def __init__(self, graph: Graph, folding: Folding, open_sums: bool = False, most: int = MAX_BOXES) -> None:
        self.graph, self.folding, self._most = graph, folding, most
        self.rankdir: str | None = None  # the direction, if the user has chosen one
        self.boxes: list[Box] = []
        self.arrows: list[Arrow] = []
        self.box_of: dict[Value, Box] = {}
        self.arrows_of: dict[Value, list[Arrow]] = {}  # those that lead into each node
        self.products: dict[Value, list[Box]] = {}  # the extra boxes of each opened sum
        self._constants: dict[Hashable, Box] = {}
        self._group_boxes: dict[Group, Box] = {}
        self._group_arrows: dict[tuple[Box, Box], Arrow] = {}
        for node in graph.nodes:
            if node in folding.groups:
                self._add_to_group(node, folding.groups[node])
            elif node not in folding.hidden:
                self._add_node(node, open_sums and node.rule is ops.DOT)

    def boxes_of(self, nodes: Iterable[Value]) -> list[Box]:
        """The boxes that hold these nodes and show numbers, each once."""
        return list(dict.fromkeys(box for node in nodes if (box := self.box_of.get(node)) and box.nodes))

    def products_of(self, nodes: Iterable[Value]) -> list[Box]:
        return [box for node in nodes for box in self.products.get(node, ())]

    def direction(self) -> str:
        """Left to right, unless top to bottom is what fits on a page."""
        across, down = self._widths()
        return self.rankdir or ("LR" if across <= max(_READABLE_WIDTH, down) else "TB")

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
        columns, rows = dict[int, float](), Counter[int]()
        for box, rank in self.ranks().items():
            columns[rank] = max(columns.get(rank, 0.0), box.width())
            rows[rank] += int(box.width()) + 14
        return sum(columns.values()) + 55 * (len(columns) - 1), max(rows.values())

    def _add(self, box: Box) -> Box:
        if len(self.boxes) >= self._most:
            raise TooManyBoxes
        box.id = f"box{len(self.boxes)}"
        self.boxes.append(box)
        return box

    def _box_for(self, nodes: list[Value], kind: str, title: str, about: str) -> Box:
        data, grads = [self.graph.number(node) for node in nodes], [node.grad for node in nodes]
        return self._add(Box(kind, title, about, nodes, data, grads))

    def _constant(self, key: Hashable, text: str) -> Box:
        """A box for plain numbers, shared by all that ask with the same key."""
        if key not in self._constants:
            self._constants[key] = self._add(Box("constant", text))
        return self._constants[key]

    def _arrow(self, tail: Box, head: Box, slope: float | None = None) -> Arrow:
        if len(self.arrows) >= max(MAX_ARROWS, 2 * self._most):
            raise TooManyBoxes
        self.arrows.append(Arrow(f"arrow{len(self.arrows)}", tail, head, slope))
        return self.arrows[-1]

    def _add_node(self, node: Value, opened: bool) -> None:
        names = self.graph.names
        if node.is_leaf:
            kind = about = "parameter" if node in names.parameters else "input"
        else:
            kind, about = "result", self._formula(node)
        box = self.box_of[node] = self._box_for([node], kind, names[node], about)
        box.path, box.now = names.long(node), node.data if differ(box.data[0], node.data) else None
        if node.is_leaf:
            return
        tails = [self._tail(node, i) for i in range(len(node.operands))]
        if opened:
            self._open(node, tails)
            return
        # A box of several nodes gets one arrow and no slope, however many of its nodes are operands.
        several = dict.fromkeys(tail for tail in tails if tail and tail.kind != "constant" and len(tail.nodes) != 1)
        self.arrows_of[node] = [
            self._arrow(tail, box, None if tail.kind == "constant" else slope)
            for tail, slope in zip(tails, slopes_of(node))
            if tail and tail not in several
        ]
        self.arrows_of[node] += [self._arrow(tail, box) for tail in several]
        if self.folding.is_partial and (left_out := len(self.folding.hidden.intersection(node.inputs))):
            self._arrow(self._add(Box("constant", f"{left_out:,} hidden")), box)

    def _formula(self, node: Value) -> str:
        """The node's formula, or its op if that is too long. It has names, as numbers would give answers away."""

        def name_of(source: Value) -> str:
            group = self.folding.groups.get(source)
            return group.title if group and group.outputs == [source] else self.graph.names[source]

        if len(text := formula(node, name_of)) <= _LONGEST_FORMULA:
            return f"= {text}"
        if node.rule is ops.DOT:
            return "weighted sum"
        name = node.rule.like.name if node.rule.like else node.op
        return f"op: {name}" if name else "an op with no name"

    def _tail(self, node: Value, i: int) -> Box | None:
        """The box of the node's operand `i`, if it has one."""
        if (source := node.operands[i]) is not None:
            return self.box_of.get(source)
        if i == 1 and node.rule in (ops.FIXED_POW, ops.LEAKY_RELU):  # the formula shows the exponent or the leak
            return None
        reader = row_of(node) if is_weighted_sum(node) else node  # the neurons of a layer read the same numbers
        return self._constant((reader, i), show(node.numbers[i]))

    def _open(self, node: Value, tails: list[Box | None]) -> None:
        """Show a weighted sum as the products and the sum that it stands for."""
        box, operands, numbers = self.box_of[node], node.operands, node.numbers
        box.about, arrows = "= sum", []
        weights, inputs, bias = dot_parts(range(len(operands)))  # as positions among the operands
        for pair in zip(weights, inputs):
            x, y = (numbers[i] for i in pair)
            names = [self.graph.names[source] if (source := operands[i]) else factor(numbers[i]) for i in pair]
            product = self._add(Box("result", " * ".join(names), "product", data=[x * y], grads=[node.grad]))
            self.products.setdefault(node, []).append(product)
            for i, slope in zip(pair, ops.MUL.slopes(x * y, x, y)):
                if tail := tails[i]:
                    arrows.append(self._arrow(tail, product, None if operands[i] is None else slope))
            arrows.append(self._arrow(product, box, 1.0))  # a sum's slope is 1 for every term
        arrows += [self._arrow(tail, box, 1.0) for i in bias if (tail := tails[i])]
        self.arrows_of[node] = arrows

    def _add_to_group(self, node: Value, group: Group) -> None:
        if group not in self._group_boxes:
            self._group_boxes[group] = self._box_for(group.outputs, group.kind, group.title, group.about)
        box = self.box_of[node] = self._group_boxes[group]
        tails = [self.box_of.get(source) for source in node.inputs]
        row = row_of(node) if group.shows_row and is_weighted_sum(node) else None
        if row is not None and not any(isinstance(x, Value) for x in row):  # a first layer's plain numbers share a box
            numbers = ", ".join(show(bare(x)) for x in row[:3])
            tails.insert(0, self._constant(row, f"[{numbers}, …]" if len(row) > 3 else f"[{numbers}]"))
        self.arrows_of[node] = []
        for tail in dict.fromkeys(tails):
            if tail and tail is not box:
                if (tail, box) not in self._group_arrows:
                    self._group_arrows[tail, box] = self._arrow(tail, box)
                self.arrows_of[node].append(self._group_arrows[tail, box])


def scene_of(graph: Graph, fold: str | None, focus: object, open_sums: bool) -> Scene:
    """The scene that was asked for, or else the least folded one that can be read."""
    if focus is not None:
        if (node := graph.adapter.node_for(focus)) is None or node not in set(graph.nodes):
            raise ValueError("focus must be one of the Values that the result was made from.")
        return Scene(graph, around(graph, node), open_sums)
    if fold is not None:
        return Scene(graph, check_choice(FOLDINGS, fold, "fold")(graph), open_sums)
    for folding in FOLDINGS.values():
        try:
            scene = Scene(graph, folding(graph), open_sums, MAX_BOXES if open_sums else _READABLE_BOXES)
        except TooManyBoxes:
            continue
        if open_sums or scene.is_readable() or len(scene.boxes) <= _ALWAYS_SHOWN:
            return scene
    return Scene(graph, around(graph, graph.root))
