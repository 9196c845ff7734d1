"""What a picture of a network's graph holds: a column of circles for each layer, and a line for each weight.

Places run from 0 to 1, so that `draw`, the page and the GIF can each stretch them. One row is shown.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from .._core.checks import check_choice
from ..engine import Value
from ..graph import bare
from ..ops import Number
from ..tutor.graphs import Graph
from ..tutor.network import Network, Unit

MOST_UNITS, MOST_LAYERS = 16, 8


class Circle(NamedTuple):
    id: str
    name: str
    y: float
    cells: dict[str, str]  # for each letter that it shows, the id of that number


class Line(NamedTuple):
    id: str  # also that of its weight's number
    tail: int  # its circle in the column before
    head: int
    name: str
    share: float  # of the largest weight, with its sign


class Column(NamedTuple):
    title: str
    circles: list[Circle]
    lines: list[Line]  # those that lead into it
    along: float = 0.5  # how far along them their labels stand, where they are furthest apart
    gap: float = 1.0  # the least distance between two of those labels


class NetworkScene:
    """`numbers` has the node, or the plain number, behind each id."""

    def __init__(self, graph: Graph, gradients: dict[Value, float]) -> None:
        self.graph, self.network = graph, graph.network or Network(graph.results, graph.names)
        if problem := too_large(self.network):
            raise ValueError(f'{problem} Use view="graph", or draw(model).')
        self.row = self.network.row_with_gradients(gradients)
        self.layers = self.network.rows[self.row]
        self.inputs = self.layers[0][0].inputs
        self.has_loss = not set(graph.adapter.roots) <= {unit.a for unit in self.layers[-1]}
        self.numbers: dict[str, Number] = {f"x{i}": x for i, x in enumerate(self.inputs)}
        self._largest = max(abs(graph.number(w)) for unit in self.units() for w in unit.weights) or 1.0
        self.columns = [self._first_column(), *map(self._column, self.layers)]
        self.numbers |= {"loss": graph.root} if self.has_loss else {}

    def units(self) -> list[Unit]:
        return [unit for layer in self.layers for unit in layer]

    def name(self, node: Value) -> str:
        """Only one row is in view, so its nodes need not say which."""
        return re.sub(r"@row\d+$", "", self.graph.names.fitted(node))

    def input_name(self, unit: Unit, i: int) -> str:
        x = unit.inputs[i]
        return self.name(x) if isinstance(x, Value) and not self.graph.names.is_constant(x) else f"x[{i}]"

    def title(self, unit: Unit) -> str:
        layer, index = self.graph.names.place(unit.weights[0]) or (unit.layer, unit.index)
        return f"layer {layer}, neuron {index}"

    def source_id(self, unit: Unit, i: int) -> str:
        """The id of the number that the unit's weight `i` multiplies."""
        return f"x{i}" if unit.layer == 1 else id_of("a", self._source(unit, i))

    def _source(self, unit: Unit, i: int) -> Unit:
        return next(source for source in self.layers[unit.layer - 2] if source.a is unit.inputs[i])

    def _first_column(self) -> Column:
        first, count = self.layers[0][0], len(self.inputs)
        circles = [Circle(f"x{i}", self.input_name(first, i), (i + 0.5) / count, {"": f"x{i}"}) for i in range(count)]
        return Column("inputs" if len(self.network.rows) == 1 else f"row {self.row}", circles, [])

    def _column(self, layer: list[Unit]) -> Column:
        circles, lines = [], []
        for unit in layer:
            cells = {"z": id_of("z", unit)} | ({"a": id_of("a", unit)} if unit.activation else {})
            circles.append(Circle(id_of("z", unit), self.title(unit), (unit.index + 0.5) / len(layer), cells))
            self.numbers |= {id_of("z", unit): unit.z, id_of("a", unit): unit.a}
            for i, weight in enumerate(unit.weights):
                tail = i if unit.layer == 1 else self._source(unit, i).index
                share = self.graph.number(weight) / self._largest
                lines.append(Line(id_of("w", unit, i), tail, unit.index, self.name(weight), _in_range(share)))
                self.numbers[id_of("w", unit, i)] = weight
            self.numbers |= {id_of("b", unit): unit.bias} if unit.bias else {}
        before = len(self.inputs) if layer[0].layer == 1 else len(self.layers[layer[0].layer - 2])
        ends = [((line.tail + 0.5) / before, circles[line.head].y) for line in lines]
        gap, along = max((_least_gap(ends, k / 40), k / 40) for k in range(32, 7, -1))
        kinds = "/".join(dict.fromkeys(unit.activation or "linear" for unit in layer))
        return Column(f"{self.title(layer[0]).partition(',')[0]}: {kinds}", circles, lines, along, gap)

    def data(self, key: str) -> float:
        x = self.numbers[key]
        return self.graph.number(x) if isinstance(x, Value) else float(bare(x))


def id_of(letter: str, unit: Unit, i: int | None = None) -> str:
    letter = "z" if letter == "a" and unit.a is unit.z else letter
    return f"{letter}{unit.layer}_{unit.index}" + ("" if i is None else f"_{i}")


def brief(number: float) -> str:
    """Three digits, which is what a circle has room for."""
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{number + 0.0:.0f}" if 1e3 <= abs(number) < 1e6 else f"{number + 0.0:.3g}")


def too_large(network: Network) -> str:
    widest = max(len(network.rows[0][0][0].inputs), *[len(layer) for layers in network.rows for layer in layers])
    if widest <= MOST_UNITS and len(network.rows[0]) <= MOST_LAYERS:
        return ""
    return (
        f"The network view has room for {MOST_LAYERS} layers of {MOST_UNITS} neurons or inputs, "
        f"and this network has {len(network.rows[0])} of up to {widest}."
    )


def checked_view(view: str | None, **for_boxes: object) -> str | None:
    """An option that only boxes have asks for boxes."""
    given = [name for name, option in for_boxes.items() if option]
    if view is not None:
        check_choice({"graph": None, "network": None}, view, "view")
    if view == "network" and given:
        raise ValueError(f'{given[0]}= is for view="graph". The network view shows every neuron.')
    return "graph" if given else view


def _least_gap(ends: list[tuple[float, float]], along: float) -> float:
    heights = sorted(tail + along * (head - tail) for tail, head in ends)
    return round(min([low - high for high, low in pairwise(heights)], default=1.0), 4)


def _in_range(share: float) -> float:
    return round(share, 2) if -1.0 <= share <= 1.0 else 0.0
