"""A recording's frame as a picture, laid out like its page."""

import base64
import textwrap
from collections.abc import Iterable

from .. import colours
from ..colours import FAINT, INK, LINE, PAPER
from ..pages.canvas import Canvas, Point
from ..pages.charts import FULL, Axes, Position
from .content import Content, Frame, LossChart, Main, Network, Palette

_WIDTH, _HEIGHT, _PLOT = 860, 410, 340


def picture(content: Content, frame: Frame) -> Canvas:
    lines = max(len(_words(other)) for other in content["frames"])
    top = 40 + 20 * lines
    canvas = Canvas(_WIDTH, top + _HEIGHT - 20)
    canvas.text((14, 20), frame["title"], 18, colours.FORWARD, face="Sans-Bold")
    for i, (line, face) in enumerate(_words(frame)):
        canvas.text((14, 44 + 20 * i), line, 15, face=face)
    _with_axes(canvas, _main(content["main"], frame), (66, top), (_PLOT, _PLOT), content["main"]["axes"])
    height = 105 if content["network"] else _PLOT
    size = (_WIDTH - 505, height)
    _with_axes(canvas, _loss(content["loss"], frame, size), (485, top + _PLOT - height), size, content["loss"]["axes"])
    if content["network"]:
        _network(canvas, content["network"], frame, (440, top), (_WIDTH - 440, _PLOT - height - 12))
    return canvas


def _words(frame: Frame) -> list[tuple[str, str]]:
    said = [(line, "Sans") for line in textwrap.wrap(frame["say"], 100)]
    return said + [(line, "SansMono") for line in frame["text"].splitlines()]


def _pixels(points: Iterable[tuple[Position, Position]], size: Point = (_PLOT, _PLOT)) -> list[Point]:
    width, height = size
    return [(x * width / FULL, height - y * height / FULL) for x, y in points if x is not None and y is not None]


def _with_axes(canvas: Canvas, inside: Canvas, corner: Point, size: Point, axes: Axes) -> None:
    (left, top), (width, height) = corner, size
    canvas.paste(inside, corner)
    canvas.box(corner, size, None, LINE)
    for position, text in axes["x"]["ticks"]:
        canvas.text((left + position * width / FULL, top + height + 12), text, 13, FAINT, "mm")
    for position, text in axes["y"]["ticks"]:
        canvas.text((left - 5, top + height - position * height / FULL), text, 13, FAINT, "rm")
    canvas.text((left + width / 2, top + height + 32), axes["x"]["name"], 14, FAINT, "mm")
    canvas.text((left + width - 5, top + 11), axes["y"]["name"], 14, FAINT, "rm")


def _main(main: Main, frame: Frame) -> Canvas:
    canvas = Canvas(_PLOT, _PLOT)
    if "field" in frame:
        levels = base64.b64decode(frame["field"])
        canvas.field((0, 0), (_PLOT, _PLOT), levels, _on_white(main["palette"]), main["smooth"])
    canvas.polygon(_pixels(frame.get("area", ())), colours.blend(colours.POSITIVE, 0.22))
    canvas.line(_pixels(frame.get("before", ())), LINE)
    canvas.line(_pixels(frame.get("edge", ())), INK, 2.5)
    if main.get("diagonal"):
        canvas.line([(0, _PLOT), (_PLOT, 0)], LINE)
    for i, piece in enumerate(frame.get("pieces", ())):
        canvas.line(_pixels(zip(main["xs"], piece)), colours.blend(colours.CYCLE[1 + i % 5], 0.7), 1.2)
    radius = 8 if len(main["dots"]) < 20 else 4
    for i, (x, y, colour, sides) in enumerate(main["dots"]):
        for at in _pixels([(x, frame["heights"][i] if "heights" in frame else y)]):
            canvas.dot(at, radius * (1.3 if sides else 1), colour, PAPER, 1, sides or 16)
            if i in frame.get("rings", ()):
                canvas.dot(at, radius * 2.2, None, colours.ALARM, 2.5)
    canvas.line(_pixels(zip(main.get("xs", ()), frame.get("curve", ()))), INK, 2.5)
    return canvas


def _loss(loss: LossChart, frame: Frame, size: Point) -> Canvas:
    canvas = Canvas(*size)
    for (name, xs, ys), colour in zip(loss["lines"], (INK, colours.NEGATIVE)):
        canvas.line(_pixels(zip(xs, ys), size), colour, 2)
        if colour != INK:
            canvas.text((size[0] - 5, 28), name, 14, colour, "rm")
    canvas.line(_pixels([(frame["cursor"], 0), (frame["cursor"], FULL)], size), colours.FORWARD, 2.5)
    return canvas


def _network(canvas: Canvas, network: Network, frame: Frame, corner: Point, size: Point) -> None:
    counts = [len(column["units"]) for column in network["columns"]]
    across, down = size[0] / len(counts), size[1] - 20
    side = min(52, across * 0.55, 0.88 * down / max(counts))

    def middle(depth: int, i: int) -> Point:
        return corner[0] + across * (depth + 0.5), corner[1] + 20 + down * (i + 0.5) / counts[depth]

    for (depth, i, j), weight in sorted(zip(network["links"], frame["weights"]), key=lambda link: abs(link[1])):
        (x0, y0), (x1, y1), share = middle(depth, i), middle(depth + 1, j), abs(weight) / 100
        colour = colours.blend(colours.signed(weight), 0.25 + 0.75 * share)
        canvas.line([(x0 + side / 2, y0), (x1 - side / 2, y1)], colour, 0.4 + share * min(6, side / 6))
    levels, palette = base64.b64decode(frame.get("units", "")), _on_white(network["palette"])
    units = [middle(depth, i) for depth, count in enumerate(counts) for i in range(count)]
    per_unit = len(levels) // len(units)
    for k, (x, y) in enumerate(units):
        own, at = levels[k * per_unit : (k + 1) * per_unit], (x - side / 2, y - side / 2)
        canvas.box(at, (side, side), PAPER)
        if "field" in frame:
            canvas.field(at, (side, side), own, palette)
        elif own:
            curve = [(at[0] + side * n / (per_unit - 1), at[1] + side * (1 - v / 255)) for n, v in enumerate(own)]
            canvas.line(curve, INK)
        canvas.box(at, (side, side), None, LINE)
    for depth, column in enumerate(network["columns"]):
        canvas.text((middle(depth, 0)[0], corner[1] + 8), column["title"], 13, FAINT, "mm")


def _on_white(palette: Palette) -> list[str]:
    return [colours.blend(colour, strength) for colour, strength in palette]
