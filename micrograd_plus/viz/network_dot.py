"""Writes a network's scene in DOT, with the numbers of its forward and backward pass."""

from collections.abc import Container
from typing import TYPE_CHECKING

from ..engine import Value
from . import colours
from .network_scene import Circle, Column, NetworkScene, brief
from .rendering import Picture, literal, new_graph

if TYPE_CHECKING:
    from graphviz import Digraph

_CIRCLE, _LABEL, _TALLEST = 1.15, 0.19, 9.0  # in inches


class NetworkDrawing:
    def __init__(self, scene: NetworkScene, hide: Container[str], is_downwards: bool) -> None:
        self.scene, self.hide, self.is_downwards = scene, hide, is_downwards
        self.with_gradients = scene.graph.has_gradients() or "grad" in hide
        label = 0.62 if is_downwards else _LABEL  # across a picture, labels need more room than down it
        self.labelled = [column for column in scene.columns if column.gap * _TALLEST * 1.5**is_downwards >= label]
        needs = [1.1 * _CIRCLE * len(column.circles) for column in scene.columns]
        self.breadth = max(*needs, *[label / column.gap for column in self.labelled])
        self.step = 2.5 if is_downwards else 3.2

    def picture(self) -> Picture:
        scene, notes = self.scene, self._notes()
        dot = new_graph(notes, layout="neato", splines="false", outputorder="edgesfirst")
        texts = []
        for depth, column in enumerate(scene.columns):
            self._words(
                dot, f"title{depth}", column.title, depth, -(0.75 if self.is_downwards else 0.15) / self.breadth
            )
            texts += [self._circle(dot, depth, circle) for circle in column.circles]
            texts += self._lines(dot, depth, column) if depth else []
        if scene.has_loss:
            name = scene.name(scene.graph.root)
            texts.append(self._circle(dot, len(scene.columns) - 0.42, Circle("loss", name, 0.5, {"": "loss"})))
            for circle in scene.columns[-1].circles:
                dot.edge(circle.id, "loss", style="dashed")
        return Picture(dot.source, "\n".join([*texts, *notes]).replace("δ", "grad"))

    def _notes(self) -> list[str]:
        scene, graph = self.scene, self.scene.graph
        notes = ["In each neuron: its weighted sum z and its output a."]
        if self.with_gradients:
            notes = [f"{notes[0][:-1]}, and the gradient of z, δ. On each line: its weight's gradient."]
        else:
            notes.append("On each line: its weight.")
        notes.append("Blue is positive, orange is negative, wider is larger.")
        if len(self.labelled) < len(scene.columns):
            notes.append("Where the lines are too many, they have no numbers.")
        if (rows := len(scene.network.rows)) > 1:
            notes.append(f"The neurons show row {scene.row} of {rows} rows. A weight's gradient is the sum over all.")
        remarks = [graph.change_note(), graph.adapter.warning() or graph.sum_note() if graph.has_gradients() else ""]
        return [" ".join(notes), *filter(None, remarks)]

    def _circle(self, dot: Digraph, depth: float, circle: Circle) -> str:
        is_neuron, fill = "z" in circle.cells, colours.PAPER if depth else colours.HEADS["input"]
        lines = [] if is_neuron else [circle.name]
        for letter, key in circle.cells.items():
            lines.append(f"{letter} {'____' if 'data' in self.hide and depth else brief(self.scene.data(key))}".strip())
        if is_neuron and self.with_gradients:
            lines.append(f"δ {self._grad(circle.id)}")
        look = {"shape": "circle" if circle.id != "loss" else "box", "style": "filled", "fixedsize": "shape"}
        dot.node(
            circle.id, f"<{literal(chr(10).join(lines))}>", pos=self._place(depth, circle.y), fillcolor=fill,
            color=colours.INK, width=str(_CIRCLE), height=str(_CIRCLE), fontname="Helvetica", **look,
        )  # fmt: skip
        return " | ".join([circle.name, *lines] if is_neuron else lines)

    def _lines(self, dot: Digraph, depth: int, column: Column) -> list[str]:
        texts, shows_gradients = [], self.with_gradients and "grad" not in self.hide
        weights = [self.scene.numbers[line.id] for part in self.scene.columns for line in part.lines]
        largest = colours.largest_finite(weight.grad for weight in weights if isinstance(weight, Value))
        ports = {"tailport": "s", "headport": "n"} if self.is_downwards else {"tailport": "e", "headport": "w"}
        radius = _CIRCLE / 2 / self.step
        for line in column.lines:
            tail, head = self.scene.columns[depth - 1].circles[line.tail], column.circles[line.head]
            share = self._node(line.id).grad / largest if shows_gradients else line.share
            colour = colours.blend(colours.signed(share), 0.3 + 0.7 * abs(share)) if abs(share) <= 1 else colours.ALARM
            dot.edge(
                tail.id, head.id, color=colour, penwidth=f"{0.5 + 3.5 * min(1.0, abs(share)):.2f}", dir="none", **ports
            )
            number = self._grad(line.id) if self.with_gradients else brief(self.scene.data(line.id))
            if any(column is labelled for labelled in self.labelled):
                place = depth - 1 + radius + column.along * (1 - 2 * radius), tail.y + column.along * (head.y - tail.y)
                self._words(dot, f"label{line.id}", number, *place, colours.INK)
            grad = f" | grad {number}" if self.with_gradients else ""
            texts.append(f"  {line.name} | data {brief(self.scene.data(line.id))}{grad}")
        return texts

    def _node(self, key: str) -> Value:
        node = self.scene.numbers[key]
        assert isinstance(node, Value)  # only an input can be a plain number
        return node

    def _grad(self, key: str) -> str:
        return "____" if "grad" in self.hide else brief(self._node(key).grad)

    def _place(self, depth: float, y: float) -> str:
        along, across = depth * self.step, y * self.breadth
        return f"{across:.3f},{-along:.3f}!" if self.is_downwards else f"{along:.3f},{-across:.3f}!"

    def _words(self, dot: Digraph, name: str, text: str, depth: float, y: float, colour: str = colours.FAINT) -> None:
        look = {"shape": "plain", "style": "filled", "fillcolor": colours.PAPER, "fontname": "Helvetica"}
        dot.node(name, f"<{literal(text)}>", pos=self._place(depth, y), fontcolor=colour, **look)
