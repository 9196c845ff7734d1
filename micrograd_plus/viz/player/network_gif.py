"""Paints a network's circles and lines for a GIF, as `circles.js` does for the page."""

from .. import colours
from ..colours import FAINT, HEADS, INK, PAPER
from ..network_scene import Circle, Column, NetworkScene
from ..pages.canvas import Canvas, Point
from .gif import Moment

_RADIUS, _ACROSS, _TITLE, _LINE, _LABEL = 46, 270, 26, 18, 15  # in pixels


class NetworkPainter:
    def __init__(self, scene: NetworkScene) -> None:
        self._scene, most = scene, max(len(column.circles) for column in scene.columns)
        self._height = max(220, most * (2 * _RADIUS + 8))
        width = _ACROSS * (len(scene.columns) - 1) + 2 * _RADIUS + (3 * _RADIUS if scene.has_loss else 0)
        self.size: Point = width, self._height + _TITLE

    def paint(self, canvas: Canvas, shift: Point, moment: Moment) -> None:
        self._shift, columns = shift, self._scene.columns
        for depth, column in enumerate(columns):
            self._lines(canvas, depth, column, moment)
        if self._scene.has_loss:
            end = shift[0] + self.size[0] - _RADIUS, self._at(0, 0.5)[1]
            for circle in columns[-1].circles:
                canvas.line([self._at(len(columns) - 1, circle.y), end], colours.LINE)
            _circle(canvas, end, Circle("loss", "L", 0.5, {"": "loss"}), moment)
        for depth, column in enumerate(columns):
            canvas.text((self._at(depth, 0)[0], shift[1] + 6), column.title, 14, FAINT, "mm")
            for circle in column.circles:
                _circle(canvas, self._at(depth, circle.y), circle, moment)

    def _at(self, depth: int, y: float, side: int = 0) -> Point:
        return self._shift[0] + _RADIUS * (1 + side) + _ACROSS * depth, self._shift[1] + _TITLE + y * self._height

    def _lines(self, canvas: Canvas, depth: int, column: Column, moment: Moment) -> None:
        labels, has_room = [], column.gap * self._height >= _LABEL
        for line in column.lines:
            tail = self._at(depth - 1, self._scene.columns[depth - 1].circles[line.tail].y, 1)
            head = self._at(depth, column.circles[line.head].y, -1)
            shown, is_lit = moment.shown[line.id], line.id in moment.frame["arrows"]
            share = shown["grad"].tint if "grad" in shown else line.share
            is_faded = moment.is_backward and "grad" not in shown
            colour = colours.blend(colours.signed(share), 0.15 if is_faded else 0.25 + 0.75 * abs(share))
            canvas.line([tail, head], moment.accent if is_lit else colour, 3 if is_lit else 0.6 + 3.5 * abs(share))
            is_outgoing = is_lit and column.circles[line.head].id != moment.frame["box"]
            has_grad = "grad" in shown and not is_outgoing
            if is_lit or (has_room and has_grad and not moment.frame["arrows"]):
                along = column.along if not is_lit else 0.7 if is_outgoing else 0.3
                at = tail[0] + along * (head[0] - tail[0]), tail[1] + along * (head[1] - tail[1])
                labels.append((at, shown["grad"].text if has_grad else f"w {shown['data'].text}", has_grad))
        for (x, y), text, is_grad in labels:
            canvas.box((x - 4.2 * len(text), y - _LABEL / 2), (8.4 * len(text), _LABEL), PAPER)
            canvas.text((x, y), text, 13, colours.BACKWARD if is_grad else INK, "mm")


def _circle(canvas: Canvas, middle: Point, circle: Circle, moment: Moment) -> None:
    is_lit, is_neuron, delta = (
        circle.id == moment.frame["box"],
        "z" in circle.cells,
        moment.shown[circle.id].get("grad"),
    )
    fill = PAPER if is_neuron or circle.id == "loss" else HEADS["input"]
    canvas.dot(middle, _RADIUS, fill, moment.accent if is_lit else colours.LINE, 4 if is_lit else 1.2, 48)
    lines = [] if is_neuron else [(circle.name[:10], FAINT)]
    for letter, key in circle.cells.items():
        data = moment.shown[key].get("data")
        lines.append((f"{letter} {data.text if data else '?'}".strip(), INK if data else colours.LINE))
    lines += [(f"δ {delta.text}", colours.BACKWARD)] if delta and is_neuron else []
    for i, (text, colour) in enumerate(lines):
        canvas.text((middle[0], middle[1] + (i + 0.5 - len(lines) / 2) * _LINE), text, 14, colour, "mm")
