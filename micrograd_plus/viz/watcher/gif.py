"""A recording's frame as a picture, laid out like its page."""

import base64
import textwrap
from typing import Any

from .. import colours
from ..colours import FAINT, INK, LINE, PAPER
from ..pages.canvas import Canvas, Point
from ..pages.page import Frame

_WIDTH, _HEIGHT, _PLOT = 860, 410, 340


def picture(content: dict[str, Any], frame: Frame) -> Canvas:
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


def _at(xs: Any, ys: Any, size: Point) -> list[Point]:
    return [(x * size[0] / 1000, size[1] - y * size[1] / 1000) for x, y in zip(xs, ys) if y is not None]


def _with_axes(canvas: Canvas, inside: Canvas, corner: Point, size: Point, axes: dict[str, Any]) -> None:
    (left, top), (width, height) = corner, size
    canvas.paste(inside, corner)
    canvas.box(corner, size, None, LINE)
    for position, text in axes["x"]["ticks"]:
        canvas.text((left + position * width / 1000, top + height + 12), text, 13, FAINT, "mm")
    for position, text in axes["y"]["ticks"]:
        canvas.text((left - 5, top + height - position * height / 1000), text, 13, FAINT, "rm")
    canvas.text((left + width / 2, top + height + 32), axes["x"]["name"], 14, FAINT, "mm")
    canvas.text((left + width - 5, top + 11), axes["y"]["name"], 14, FAINT, "rm")


def _main(main: dict[str, Any], frame: Frame) -> Canvas:
    canvas, size = Canvas(_PLOT, _PLOT), (_PLOT, _PLOT)
    if "field" in frame:
        canvas.field((0, 0), size, base64.b64decode(frame["field"]), _on_white(main["palette"]), main["smooth"])
    if frame.get("area"):
        canvas.polygon(_at(*zip(*frame["area"]), size), colours.blend(colours.POSITIVE, 0.22))  # type: ignore[call-arg]
    for key, colour, width in (("before", LINE, 1), ("edge", INK, 2.5)):
        canvas.line(_at([x for x, _ in frame.get(key, ())], [y for _, y in frame.get(key, ())], size), colour, width)
    if main.get("diagonal"):
        canvas.line([(0, _PLOT), (_PLOT, 0)], LINE)
    for i, piece in enumerate(frame.get("pieces", ())):
        canvas.line(_at(main["xs"], piece, size), colours.blend(colours.CYCLE[1 + i % 5], 0.7), 1.2)
    radius = 8 if len(main["dots"]) < 20 else 4
    for i, (x, y, colour, sides) in enumerate(main["dots"]):
        for at in _at([x], [frame["heights"][i] if "heights" in frame else y], size):
            canvas.dot(at, radius * (1.3 if sides else 1), colour, PAPER, 1, sides or 16)
            if i in frame.get("rings", ()):
                canvas.dot(at, radius * 2.2, None, colours.ALARM, 2.5)
    canvas.line(_at(main.get("xs", ()), frame.get("curve", ()), size), INK, 2.5)
    return canvas


def _loss(loss: dict[str, Any], frame: Frame, size: Point) -> Canvas:
    canvas = Canvas(*size)
    for (name, xs, ys), colour in zip(loss["lines"], (INK, colours.NEGATIVE)):
        canvas.line(_at(xs, ys, size), colour, 2)
        if colour != INK:
            canvas.text((size[0] - 5, 28), name, 14, colour, "rm")
    canvas.line(_at([frame["cursor"]] * 2, [0, 1000], size), colours.FORWARD, 2.5)
    return canvas


def _network(canvas: Canvas, network: dict[str, Any], frame: Frame, corner: Point, size: Point) -> None:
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
    for k, (x, y) in enumerate(units):
        own, at = (
            levels[k * len(levels) // len(units) : (k + 1) * len(levels) // len(units)],
            (x - side / 2, y - side / 2),
        )
        canvas.box(at, (side, side), PAPER)
        if "field" in frame:
            canvas.field(at, (side, side), own, palette)
        elif own:
            canvas.line(
                [(at[0] + side * n / (len(own) - 1), at[1] + side * (1 - v / 255)) for n, v in enumerate(own)], INK
            )
        canvas.box(at, (side, side), None, LINE)
    for depth, column in enumerate(network["columns"]):
        canvas.text((middle(depth, 0)[0], corner[1] + 8), column["title"], 13, FAINT, "mm")


def _on_white(palette: list[tuple[str, float]]) -> list[str]:
    return [colours.blend(colour, strength) for colour, strength in palette]
