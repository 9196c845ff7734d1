"""The player's frames as pictures, with the whole graph standing still and the words below it."""

import math
import textwrap
from collections.abc import Iterator

from .. import colours
from ..colours import FAINT, HEADS, INK, PAPER
from ..pages.canvas import Canvas, GifFrame, Point
from .frames import Change, Frame
from .stage import LETTER, LINE, PAD, Layout, Route, Spot, Stage

_MOST_SPOTS, _MOST_PIXELS, _MARGIN = 70, 1800, 16


def pictures(stage: Stage, layouts: list[Layout], frames: list[Frame]) -> Iterator[GifFrame]:
    if len(stage.spots) > _MOST_SPOTS:
        raise ValueError(f"A GIF can show {_MOST_SPOTS} boxes, not {len(stage.spots)}. Use fold=, or save it as .html.")
    layout = min(layouts, key=lambda layout: max(layout["size"][0] / 16, layout["size"][1] / 7))  # slides are wide
    width = max(layout["size"][0], 720) + 2 * _MARGIN
    top = layout["size"][1] + 2 * _MARGIN
    captions = [_caption(frame, int((width - 2 * _MARGIN) / LETTER)) for frame in frames]
    height = top + (max(map(len, captions)) + 2) * LINE
    shift, accent = ((width - layout["size"][0]) / 2, _MARGIN), colours.FORWARD
    shown: dict[str, dict[str, Change]] = {spot["box"]: {} for spot in stage.spots}  # each box's data and grad so far
    for frame, caption in zip(frames, captions):
        for change in frame["changes"]:
            shown[change.box][change.line] = change
        accent = colours.BACKWARD if frame.get("turns") else accent
        canvas = Canvas(width, height, min(1.0, _MOST_PIXELS / max(width, height)))
        for arrow in stage.arrows:
            is_lit = arrow["id"] in frame["arrows"]
            label = arrow["label"] if accent == colours.BACKWARD and (is_lit or stage.has_room_for_labels) else ""
            _arrow(canvas, layout["arrows"][arrow["id"]], shift, accent if is_lit else "", label)
        for spot in stage.spots:
            middle = _moved(layout["spots"][spot["id"]], shift)
            _spot(canvas, spot, middle, shown[spot["box"]], accent if spot["id"] == frame["box"] else "")
        canvas.box((0, top), (width, height - top), colours.PANEL)
        canvas.text((_MARGIN, top + LINE), frame["title"], 17, accent, face="Sans-Bold")
        for i, (line, face) in enumerate(caption, 2):
            canvas.text((_MARGIN, top + i * LINE + 4), line, 16, face=face)
        yield canvas.image(), 4500 if accent == colours.BACKWARD else 2200


def _caption(frame: Frame, letters: int) -> list[tuple[str, str]]:
    """The lines under the graph, each with its typeface."""
    arithmetic = [part for line in frame["text"].splitlines() for part in textwrap.wrap(line, letters)]
    if not frame["box"] and not all(chip.box for chip in frame["chips"]):  # some have no box to be read from
        listed = ", ".join(f"{chip.name}\u00a0{chip.number}" for chip in frame["chips"])
        arithmetic = textwrap.wrap(listed, letters, max_lines=8, placeholder=" …")
    say = textwrap.wrap(frame["say"], int(letters * 1.1))
    return [(line, "Sans") for line in say] + [(line, "SansMono") for line in arithmetic]


def _spot(canvas: Canvas, spot: Spot, middle: Point, shown: dict[str, Change], accent: str) -> None:
    (width, height), words = spot["size"], spot["words"]
    left, top = middle[0] - width / 2, middle[1] - height / 2
    data, grad, has_numbers = shown.get("data"), shown.get("grad"), height >= 3 * LINE
    canvas.box((left, top), (width, height), PAPER)
    canvas.box((left, top), (width, len(words) * LINE + 2), HEADS[spot["kind"]])
    if grad and grad.tint:
        colour = colours.blend(colours.signed(grad.tint), abs(grad.tint) / 2)
        canvas.box((left, top + height - LINE - 2), (width, LINE + 2), colour)
    numbers = [data.text if data else "data ?", grad.text if grad else ""] if has_numbers else []
    for i, line in enumerate(words + numbers):
        face, ink = "SansMono" if i else "SansMono-Bold", colours.LINE if has_numbers and not data else INK
        canvas.text((left + PAD, top + 2 + (i + 0.5) * LINE), line, 16, ink, face=face)
    canvas.box((left, top), (width, height), None, accent or colours.LINE, 3.5 if accent else 1)


def _arrow(canvas: Canvas, route: Route, shift: Point, accent: str, label: str) -> None:
    curve, tip = [_moved(point, shift) for point in route["curve"]], _moved(route["tip"], shift)
    points = [_along(curve[i : i + 4], k / 12) for i in range(0, len(curve) - 1, 3) for k in range(13)]
    canvas.line(points, accent or colours.LINE, 2.5 if accent else 1)
    (x, y), angle = curve[-1], math.atan2(tip[1] - curve[-1][1], tip[0] - curve[-1][0])
    wings = [(x + side * math.sin(angle), y - side * math.cos(angle)) for side in (-4, 4)]
    canvas.polygon([tip, *wings], accent or colours.LINE)
    canvas.text(_moved(route["label"], shift), label, 16, accent or FAINT, "mm", "SansMono")


def _along(controls: list[Point], t: float) -> Point:
    """A point on a Bézier curve."""
    weights = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3]
    x, y = (sum(w * number for w, number in zip(weights, side)) for side in zip(*controls))
    return x, y


def _moved(point: Point, shift: Point) -> Point:
    return point[0] + shift[0], point[1] + shift[1]
