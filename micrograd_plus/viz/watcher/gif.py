"""A recording's frame as a picture, laid out like its page."""

import base64
import math
import textwrap
from collections.abc import Iterable
from functools import reduce

from .. import colours
from ..colours import ALARM, FAINT, INK, LINE, PAPER
from ..pages.canvas import Canvas, Point
from ..pages.charts import FULL, Axes, Position
from .content import Arrow, Cell, Content, Frame, Look, LossChart, Main, Network, Palette, Spellings

_WIDTH, _PLOT, _RIGHT = 860, 340, 440  # the last is where the right half begins
_LETTER, _LINE = 7.5, 17  # about how wide a small letter is, and how high a line of them
_CAPTION_LETTERS = 58


def picture(content: Content, frame: Frame) -> Canvas:
    main = content["main"]
    top = 58 + 20 * max(len(_words(other)) for other in content["frames"])
    bottom = top + _PLOT + 48 + _LINE * max(4, _key_lines(main) + len(_wrapped(main["say"])))
    canvas = Canvas(_WIDTH, bottom)
    canvas.text((14, 20), frame["title"], 18, ALARM if "reason" in frame else colours.FORWARD, face="Sans-Bold")
    for i, (line, colour, face) in enumerate(_words(frame)):
        canvas.text((14, 44 + 20 * i), line, 15, colour, face=face)
    _left_half(canvas, main, frame, top)
    _right_half(canvas, content, frame, top, bottom)
    return canvas


def _left_half(canvas: Canvas, main: Main, frame: Frame, top: float) -> None:
    if "cells" in frame:
        _matrices(canvas, main, frame, top)
    else:
        names = _fitting(main["axis_names"], _PLOT)
        _with_axes(canvas, _main(main, frame), (66, top), (_PLOT, _PLOT), main["axes"], names)
    below = top + _PLOT + 52
    for (name, look), (x, line) in zip(main["key"], _key_places(main)):
        _dot(canvas, (x + 6, below + _LINE * line), 5, look)
        canvas.text((x + 16, below + _LINE * line), name, 13)
    _caption(canvas, main["say"], (14, below + _LINE * _key_lines(main)))


def _right_half(canvas: Canvas, content: Content, frame: Frame, top: float, bottom: float) -> None:
    loss = content["loss"]
    if network := content["network"]:
        height = 185 if len(loss["lines"]) > 1 else 230  # two curves need more room, to show their gap
        _network(canvas, network, frame, (_RIGHT, top - 18), (_WIDTH - _RIGHT, height))
        _caption(canvas, network["say"], (_RIGHT + 10, top + height - 6))
        top += height + _LINE * len(_wrapped(network["say"])) + 12
    size, names = (_WIDTH - 515, bottom - 45 - top), [loss["axes"][side]["name"] for side in "xy"]
    _with_axes(canvas, _loss(loss, frame, size), (495, top), size, loss["axes"], names)


def _words(frame: Frame) -> list[tuple[str, str, str]]:
    """Each line, with its colour and its typeface."""
    lines = [(line, INK, "Sans") for line in textwrap.wrap(frame["say"], 100)]
    lines += [(line, ALARM, "Sans") for line in textwrap.wrap(frame.get("reason", ""), 100)]
    return lines + [(line, INK, "SansMono") for line in frame["text"].splitlines()]


def _wrapped(caption: str) -> list[str]:
    return textwrap.wrap(caption, _CAPTION_LETTERS)


def _caption(canvas: Canvas, caption: str, corner: Point) -> None:
    for i, line in enumerate(_wrapped(caption)):
        canvas.text((corner[0], corner[1] + _LINE * i), line, 13, FAINT)


def _key_places(main: Main) -> list[tuple[float, int]]:
    """For each entry of the key, where it starts and on which line."""
    places, x, line = [], 14.0, 0
    for name, _ in main["key"]:
        width = 30 + _LETTER * len(name)
        if x + width > _RIGHT:
            x, line = 14.0, line + 1
        places.append((x, line))
        x += width
    return places


def _key_lines(main: Main) -> int:
    return len({line for _, line in _key_places(main)})


def _width(names: list[str]) -> float:
    return _LETTER * max(map(len, names))


def _fitting(spellings: Spellings, room: float) -> list[str]:
    return next((names for names in spellings if _width(names) <= room), spellings[-1])


def _pixels(points: Iterable[tuple[Position, Position]], size: Point = (_PLOT, _PLOT)) -> list[Point]:
    width, height = size
    return [(x * width / FULL, height - y * height / FULL) for x, y in points if x is not None and y is not None]


def _with_axes(canvas: Canvas, inside: Canvas, corner: Point, size: Point, axes: Axes, names: list[str]) -> None:
    (left, top), (width, height) = corner, size
    canvas.paste(inside, corner)
    canvas.box(corner, size, None, LINE)
    for position, text in axes["x"]["ticks"]:
        canvas.text((left + position * width / FULL, top + height + 12), text, 13, FAINT, "mm")
    for position, text in axes["y"]["ticks"]:
        canvas.text((left - 5, top + height - position * height / FULL), text, 13, FAINT, "rm")
    canvas.text((left + width / 2, top + height + 30), names[0], 14, FAINT, "mm")
    canvas.text((left, top - 11), f"↑ {names[1]}", 14, FAINT)


def _main(main: Main, frame: Frame) -> Canvas:
    canvas = Canvas(_PLOT, _PLOT)
    if "fields" in frame:
        _shade(canvas, list(map(base64.b64decode, frame["fields"])), list(map(_on_white, main["palettes"])))
    canvas.polygon(_pixels(frame.get("area", ())), colours.blend(colours.POSITIVE, 0.22))
    canvas.line(_pixels(frame.get("edge", ())), INK, 2.5)
    _dashed(canvas, _pixels(frame.get("after", ())), INK)
    if main.get("diagonal"):
        _dashed(canvas, [(0, _PLOT), (_PLOT, 0)], LINE)
    for i, piece in enumerate(frame.get("pieces", ())):
        canvas.line(_pixels(zip(main["xs"], piece)), colours.PIECES[i % len(colours.PIECES)], 1.2)
    radius = 8 if len(main["dots"]) < 20 else 4
    for i, (x, y, look) in enumerate(main["dots"]):
        for at in _pixels([(x, frame["heights"][i] if "heights" in frame else y)]):
            _dot(canvas, at, radius, look)
            if i in frame.get("rings", ()):
                canvas.dot(at, radius * 2.2, None, ALARM, 2)
    canvas.line(_pixels(zip(main.get("xs", ()), frame.get("curve", ()))), INK, 2.5)
    _arrows(canvas, frame.get("arrows", []), (_PLOT, _PLOT))
    return canvas


def _shade(canvas: Canvas, fields: list[bytes], palettes: list[list[str]]) -> None:
    """Of several fields, the one that is above its middle shows."""
    if len(fields) == 1:
        canvas.field((0, 0), (_PLOT, _PLOT), fields[0], palettes[0])
        return
    from PIL import Image, ImageChops

    # A canvas takes one byte for each point, so the low three bits say which field, and the rest how high it is.
    side, layers = math.isqrt(len(fields[0])), []
    for k, levels in enumerate(fields):
        square = Image.frombytes("L", (side, side), levels)
        square = square.resize((2 * _PLOT, 2 * _PLOT), Image.Resampling.BILINEAR, (0.5, 0.5, side - 0.5, side - 0.5))
        layers.append(square.point([(level - 128) // 4 * 8 + k if level >= 128 else 0 for level in range(256)]))
    palette = [palettes[code % 8 % len(fields)][128 + code // 8 * 4] for code in range(256)]
    canvas.field((0, 0), (_PLOT, _PLOT), reduce(ImageChops.lighter, layers).tobytes(), palette, smooth=False)


def _dot(canvas: Canvas, at: Point, radius: float, look: Look) -> None:
    fill, edge, width = (PAPER, look.colour, 1.8) if look.is_hollow else (look.colour, PAPER, 1.0)
    canvas.dot(at, radius * (1.3 if look.sides else 1), fill, edge, width, look.sides or 16)


def _dashed(canvas: Canvas, ends: list[Point], colour: str) -> None:
    if len(ends) == 2:
        (x0, y0), (x1, y1) = ends
        count = 2 * int(math.dist(*ends) / 12) + 1
        points = [(x0 + (x1 - x0) * k / count, y0 + (y1 - y0) * k / count) for k in range(count + 1)]
        for k in range(0, count, 2):
            canvas.line(points[k : k + 2], colour, 1.5)


def _arrows(canvas: Canvas, arrows: list[Arrow], size: Point) -> None:
    for arrow in arrows:
        inwards, colour = (1 if arrow.is_up else -1), (LINE if arrow.is_faint else ALARM)
        for x, edge in _pixels([(arrow.x, FULL if arrow.is_up else 0)], size):
            tip, barb, tail = (edge + inwards * depth for depth in (2, 8, 16))
            canvas.line([(x - 4, barb), (x, tip), (x + 4, barb)], colour, 2)
            canvas.line([(x, tip), (x, tail)], colour, 2)


def _matrices(canvas: Canvas, main: Main, frame: Frame, top: float) -> None:
    """One above the other if they fit so, and else side by side."""
    count, classes = len(main["matrices"]), len(main["classes"][0])
    is_stacked = count * (classes + 2.5) * _LINE <= _PLOT + 45
    names = _fitting(main["classes"], 110)
    width = (_RIGHT - 40 - _width(names)) / (1 if is_stacked else count)
    height = (_PLOT + 50) / (count if is_stacked else 1)
    heads = _fitting(main["classes"], (width - 8) / classes)
    if _width(heads) > (width - 8) / classes:  # the columns get numbers, which the rows' names explain
        heads = list(map(str, range(classes)))
        names = [name if name == head else f"{name} {head}" for name, head in zip(names, heads)]
    left = max(_width(names), 30) + 14
    width = (_RIGHT - 10 - left) / (1 if is_stacked else count)
    for k, (title, cells) in enumerate(zip(main["matrices"], frame["cells"])):
        x, y = (left, top + 22 + k * height) if is_stacked else (left + k * width, top + 22)
        size = (width - 8, height - 48)
        canvas.text((x + size[0] / 2, y - 28), title, 13, FAINT, "mm")
        _matrix(canvas, cells, (x, y), size, heads)
        if is_stacked or k == 0:
            canvas.text((x - 5, y - 10), "true", 13, FAINT, "rm")
            for i in range(0, classes, math.ceil(14 * classes / size[1])):
                canvas.text((x - 5, y + size[1] * (i + 0.5) / classes), names[i], 13, INK, "rm")


def _matrix(canvas: Canvas, cells: list[Cell], corner: Point, size: Point, heads: list[str]) -> None:
    (left, top), width, height = corner, size[0] / len(heads), size[1] / len(heads)
    for j in range(0, len(heads), math.ceil(_width(heads) / width)):
        canvas.text((left + width * (j + 0.5), top - 10), heads[j], 13, INK, "mm")
    for true, picked, rows, strength in cells:
        x, y, colour = (
            left + width * picked,
            top + height * true,
            colours.POSITIVE if true == picked else colours.NEGATIVE,
        )
        canvas.box((x, y), (width, height), colours.blend(colour, strength), PAPER if width > 6 else None)
        if height >= 12 and _width([str(rows)]) <= width:
            canvas.text((x + width / 2, y + height / 2), str(rows), 13, INK, "mm")
    canvas.box(corner, size, None, LINE)


def _loss(loss: LossChart, frame: Frame, size: Point) -> Canvas:
    canvas = Canvas(*size)
    for i, ((name, xs, ys), colour) in enumerate(zip(loss["lines"], (INK, colours.NEGATIVE))):
        canvas.line(_pixels(zip(xs, ys), size), colour, 2)
        if len(loss["lines"]) > 1:
            canvas.text((size[0] / 2 + (8 if i else -8), 11), name, 14, colour, "lm" if i else "rm")
    for at in _pixels(loss["lowest"], size):
        canvas.dot(at, 5, None, colours.NEGATIVE, 2)
    _arrows(canvas, loss["arrows"], size)
    canvas.line(_pixels([(frame["cursor"], 0), (frame["cursor"], FULL)], size), colours.FORWARD, 2.5)
    return canvas


def _network(canvas: Canvas, network: Network, frame: Frame, corner: Point, size: Point) -> None:
    counts, down = [len(column["units"]) for column in network["columns"]], size[1] - 20
    names = _fitting(network["inputs"], 0.33 * size[0]) if down / counts[0] >= 13 else [""]
    across = (size[0] - _width(names)) / (len(counts) - 0.15)
    side = min(52, across * 0.55, 0.88 * down / max(counts))

    def middle(depth: int, i: int) -> Point:
        return corner[0] + _width(names) + across * (depth + 0.35), corner[1] + 20 + down * (i + 0.5) / counts[depth]

    for (depth, i, j), weight in sorted(zip(network["links"], frame["weights"]), key=lambda link: abs(link[1])):
        (x0, y0), (x1, y1), share = middle(depth, i), middle(depth + 1, j), abs(weight) / 100
        colour = colours.blend(colours.signed(weight), 0.25 + 0.75 * share)
        canvas.line([(x0 + side / 2, y0), (x1 - side / 2, y1)], colour, 0.4 + share * min(6, side / 6))
    _units(canvas, network, frame, [middle(depth, i) for depth, count in enumerate(counts) for i in range(count)], side)
    for i, name in enumerate(names):
        canvas.text((middle(0, i)[0] - side / 2 - 4, middle(0, i)[1]), name, 13, FAINT, "rm")
    for depth, column in enumerate(network["columns"]):
        title = column["title"] if _width([column["title"]]) < across else column["title"].rpartition(" ")[0]
        canvas.text((middle(depth, 0)[0], corner[1] + 8), title, 13, FAINT, "mm")


def _units(canvas: Canvas, network: Network, frame: Frame, middles: list[Point], side: float) -> None:
    levels, palette = base64.b64decode(frame.get("units", "")), _on_white(network["palette"])
    per_unit = len(levels) // len(middles)
    for k, (x, y) in enumerate(middles):
        own, at = levels[k * per_unit : (k + 1) * per_unit], (x - side / 2, y - side / 2)
        if not own:
            canvas.dot((x, y), side / 2, PAPER, LINE)
        elif "fields" in frame:
            canvas.field(at, (side, side), own, palette)
            canvas.box(at, (side, side), None, LINE)
        else:
            canvas.box(at, (side, side), PAPER, LINE)
            canvas.line(
                [(at[0] + side * n / (per_unit - 1), at[1] + side * (1 - v / 255)) for n, v in enumerate(own)], INK
            )
        if k in frame["dead"]:
            for slope in (1, -1):
                canvas.line([(x - side / 2, y - slope * side / 2), (x + side / 2, y + slope * side / 2)], ALARM, 2)


def _on_white(palette: Palette) -> list[str]:
    return [colours.blend(colour, strength) for colour, strength in palette]
