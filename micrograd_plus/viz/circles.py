"""The classic picture of a network: circles for neurons, and lines for weights."""

import math
from collections.abc import Iterator, Sequence

from .._core.fields import Table, Weights, fields_like
from ..engine import Value
from ..nn import LAYERS, Layer, Maxout, Neuron, Perceptron
from ..nn.exact import written
from ..nn.mlp import activation_name
from ..nn.module import Model
from ..nn.sequential import layers_in_order
from ..tutor.notation import counted
from . import colours
from .colours import FAINT, PAPER
from .own_models import Unit, own_layers
from .rendering import Picture, literal, new_graph

_MOST_CIRCLES, _MOST_COLUMNS, _MOST_LABELS, _MOST_ROWS = 16, 12, 12, 30
type Circle = Sequence[Unit]  # one circle: a neuron, or the pieces of a maxout unit


def network(model: Model) -> Picture:
    layers = layers_in_order(model)
    others = [layer for layer in layers if not (_circles(layer) or type(layer) in LAYERS.values())]
    if not any(layer is model or hasattr(layer, "parameters") for layer in others):
        units, titles = list(filter(None, map(_circles, layers))), _titles(model, layers)
    elif own := own_layers(model):
        units = [[[neuron] for neuron in layer.neurons] for layer in own]
        titles = ["", *[f"{len(layer.neurons)} × {layer.activation}" for layer in own]]
    else:
        raise TypeError(
            "Circles and lines are for the built-in layers, and for classes like the lecture's Neuron, Layer and MLP. "
            "Draw the output instead: draw(model(x))."
        )
    if not units:
        return _table(model, layers)
    sizes = [len(units[0][0][0].w), *map(len, units)]
    titles[0] = counted(sizes[0], "input") + titles[0]
    drawing = _Drawing(sizes[:_MOST_COLUMNS], isinstance(model, Perceptron))
    for column, title in enumerate(titles[:_MOST_COLUMNS]):
        drawing.circles(column, title, units[column - 1] if column else None)
    drawing.lines(units[: _MOST_COLUMNS - 1])
    route = " -> ".join(titles).replace("\n", " ")
    count = (
        len(list(model.parameters()))
        if hasattr(model, "parameters")
        else math.sumprod([n + 1 for n in sizes[:-1]], sizes[1:])
    )
    return Picture(drawing.dot.source, f"{route.replace('×', 'x')}; {counted(int(count), 'parameter')}")


def _titles(model: Model, layers: list[object]) -> list[str]:
    """One for each column. A layer that has no circles is named over those whose numbers it works on."""
    titles = [""]
    for layer in layers:
        if circles := _circles(layer):
            is_step = layer is model and isinstance(model, Perceptron)
            titles.append("fires or not" if is_step else f"{len(circles)} × {activation_name(layer)}")
        else:
            word = "from" if any(fields_like(layer, Table)) else "then"
            titles[-1] += f"\n{word} {getattr(layer, '__name__', layer)}"
    return titles


def _circles(layer: object) -> list[Circle]:
    if isinstance(layer, Maxout):
        return [list(rivals) for rivals in zip(*[piece.neurons for piece in layer.pieces])]
    if isinstance(layer, Layer):
        return [[neuron] for neuron in layer.neurons]
    return [[layer]] if isinstance(layer, Neuron) else []


def _table(model: Model, layers: list[object]) -> Picture:
    """A model with no neurons is drawn as the rows of weights that its layers declare."""
    rows = [row for layer in layers for row in _weight_rows(layer)]
    shown = [(name, [weight.data for weight in row[:_MOST_LABELS]]) for name, row in rows[:_MOST_ROWS]]
    largest = colours.largest_finite([number for _, row in shown for number in row])
    lines = ""
    for name, numbers in shown or [("no weights", [])]:
        cells = "".join(f'<TD BGCOLOR="{colours.tint(number, largest)}">{number:.2f}</TD>' for number in numbers)
        lines += f"<TR><TD>{literal(name)}</TD>{cells}</TR>"
    is_truncated = len(rows) > _MOST_ROWS or any(len(row) > _MOST_LABELS for _, row in rows)
    dot = new_graph([f"{model}." + (" Only its top left corner is shown." if is_truncated else "")])
    dot.node("table", f'<<TABLE BORDER="0" CELLSPACING="1">{lines}</TABLE>>', shape="plain")
    return Picture(dot.source, repr(model))


def _weight_rows(layer: object) -> Iterator[tuple[str, list[Value]]]:
    for name, field in fields_like(layer, Weights):
        weights = getattr(layer, name)
        if isinstance(field, Table):
            yield from ((f"{name}[{i}]", row) for i, row in enumerate(weights))
        else:
            yield name, weights if field.axes else [weights]


class _Drawing:
    def __init__(self, sizes: list[int], is_perceptron: bool) -> None:
        self.sizes, self.is_perceptron = sizes, is_perceptron
        self.shown = [min(size, _MOST_CIRCLES) for size in sizes]
        self.roomy = max(self.shown) <= 8
        self.across, self.down = min(2.4, 9.0 / len(sizes)), 1.0 if self.roomy else 0.36
        inside = [f"In each circle: the {'threshold' if is_perceptron else 'bias'}."] if self.roomy else []
        truncated = [f"Only the first {_MOST_COLUMNS - 1} layers are shown."] if len(sizes) == _MOST_COLUMNS else []
        caption = ["Weights: blue is positive, orange is negative, wider is larger.", *inside, *truncated]
        self.dot = new_graph(caption, layout="neato", splines="false", outputorder="edgesfirst")

    def circles(self, column: int, title: str, units: list[Circle] | None) -> None:
        self._words(
            f"title{column}",
            title,
            column,
            (max(self.shown) - 1) / 2 * self.down + 0.45 + 0.1 * len(title.splitlines()),
        )
        for i in range(self.shown[column]):
            bias = units[i][0].b.data if units else 0.0
            text = f"> {written(0.0 - bias)}" if self.is_perceptron else f"{bias:.2g}"
            text = f"x[{i}]" if units is None else "max" if len(units[i]) > 1 else text
            self.dot.node(
                f"unit{column}_{i}", f"<{literal(text if self.roomy else '')}>", shape="circle", style="filled",
                fillcolor=PAPER if units else colours.HEADS["input"], color=colours.INK, fixedsize="shape",
                fontsize="10", width="0.62" if self.roomy else "0.26",
                pos=f"{column * self.across},{self._height(column, i)}!",
            )  # fmt: skip
        if more := self.sizes[column] - self.shown[column]:
            self._words(f"more{column}", f"and {more:,} more", column, self._height(column, self.shown[column]))

    def lines(self, layers: list[list[Circle]]) -> None:
        weights = [
            (column, i, j, weight.data)
            for column, units in enumerate(layers)
            for j, unit in enumerate(units[:_MOST_CIRCLES])
            for neuron in unit
            if len(neuron.w) == self.sizes[column]  # not so after a layer that changes the width
            for i, weight in enumerate(neuron.w[:_MOST_CIRCLES])
        ]
        largest = colours.largest_finite([weight for *_, weight in weights])
        labelled = len(weights) <= _MOST_LABELS and all(len(unit) == 1 for units in layers for unit in units)
        for column, i, j, weight in sorted(weights, key=lambda line: abs(line[-1])):
            share = abs(weight) / largest
            colour = colours.blend(colours.signed(weight), 0.3 + 0.7 * share) if share <= 1.0 else colours.ALARM
            width = 0.4 + min(1.0, share) * (4.0 if self.roomy else 1.6)
            self.dot.edge(
                f"unit{column}_{i}", f"unit{column + 1}_{j}", color=colour, penwidth=f"{width:.2f}", dir="none"
            )
            if labelled:  # nearer to the side with more circles, where the lines are further apart
                along = 0.72 if self.shown[column + 1] > self.shown[column] else 0.3
                height = (1 - along) * self._height(column, i) + along * self._height(column + 1, j)
                text = f"{'+' * (weight >= 0)}{written(weight)}" if self.is_perceptron else f"{weight:+.3g}"
                self._words(f"weight{column}_{i}_{j}", f" {text} ", column + along, height, colours.INK)

    def _height(self, column: int, i: int) -> float:
        return ((self.shown[column] - 1) / 2 - i) * self.down

    def _words(self, name: str, text: str, column: float, height: float, colour: str = FAINT) -> None:
        look = {"shape": "plain", "style": "filled", "fillcolor": PAPER, "fontname": "Helvetica", "fontcolor": colour}
        self.dot.node(name, f"<{literal(text)}>", pos=f"{column * self.across:.3f},{height:.3f}!", **look)
