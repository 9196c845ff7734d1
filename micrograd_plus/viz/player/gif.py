"""The player's frames as pictures, with the whole graph standing still and the words below it."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from .. import colours
from ..colours import FAINT, HEADS, INK, PAPER
from ..pages.canvas import Canvas, GifFrame, Point
from .frames import Change, Frame
from .stage import LETTER, LINE, PAD, Layout, Route, Spot, Stage

_MOST_SPOTS, _MOST_PIXELS, _MARGIN = 70, 1800, 16
type Caption = list[tuple[str, str]]  # the lines under the graph, each with its typeface


class Moment(NamedTuple):
    frame: Frame
    shown: defaultdict[str, dict[str, Change]]  # each box's data and grad so far
    is_backward: bool
    is_asking: bool

    @property
    def accent(self) -> str:
        return colours.BACKWARD if self.is_backward else colours.FORWARD


class Painter(Protocol):
    size: Point

    def paint(self, canvas: Canvas, shift: Point, moment: Moment) -> None: ...


def pictures(painter: Painter, frames: Sequence[Frame]) -> Iterator[GifFrame]:
    lines = max(len(_caption(painter, moment)) for moment in _moments(frames))
    for moment in _moments(frames):
        yield (
            _picture(painter, moment, lines).image(),
            7000 if moment.is_asking else 4500 if moment.is_backward else 2200,
        )


def last_picture(painter: Painter, frames: Sequence[Frame]) -> bytes:
    *_, last = _moments(frames)
    last = last._replace(frame=last.frame | {"chips": []})
    return _picture(painter, last, len(_caption(painter, last))).png()


def _moments(frames: Sequence[Frame]) -> Iterator[Moment]:
    """A quiz's questions get a picture of their own, before the one with the answers."""
    shown, is_backward = defaultdict[str, dict[str, Change]](dict), False
    for frame in frames:
        is_backward = is_backward or bool(frame.get("turns"))
        if frame.get("questions"):
            yield Moment(frame, shown, is_backward, True)
        for change in frame["changes"]:
            shown[change.box][change.line] = change
        yield Moment(frame, shown, is_backward, False)


def _picture(painter: Painter, moment: Moment, lines: int) -> Canvas:
    width, top = _width(painter), painter.size[1] + 2 * _MARGIN
    height = top + (lines + 2) * LINE
    canvas = Canvas(width, height, min(1.0, _MOST_PIXELS / max(width, height)))
    painter.paint(canvas, ((width - painter.size[0]) / 2, _MARGIN), moment)
    canvas.box((0, top), (width, height - top), colours.PANEL)
    canvas.text((_MARGIN, top + LINE), moment.frame["title"], 17, moment.accent, face="Sans-Bold")
    for i, (line, face) in enumerate(_caption(painter, moment), 2):
        canvas.text((_MARGIN, top + i * LINE + 4), line, 16, face=face)
    return canvas


def _width(painter: Painter) -> float:
    return max(painter.size[0], 720) + 2 * _MARGIN


def _caption(painter: Painter, moment: Moment) -> Caption:
    frame, letters = moment.frame, int((_width(painter) - 2 * _MARGIN) / LETTER)
    say, text = frame["say"], frame["text"]
    if moment.is_asking:
        say, text = " ".join(question["ask"] for question in frame["questions"]), frame["given"]
    elif not frame["box"] and not all(chip.box for chip in frame["chips"]):  # some have no box to be read from
        listed = ", ".join(f"{chip.name}\u00a0{chip.number}" for chip in frame["chips"])
        text = "\n".join(textwrap.wrap(listed, letters, max_lines=8, placeholder=" …"))
    arithmetic = [(part, "SansMono") for line in text.splitlines() for part in textwrap.wrap(line, letters)]
    return [(line, "Sans") for line in textwrap.wrap(say, int(letters * 1.1))] + arithmetic


class BoxPainter:
    def __init__(self, stage: Stage, layouts: list[Layout], quiz: bool) -> None:
        if len(stage.spots) > _MOST_SPOTS:
            raise ValueError(
                f"A GIF can show {_MOST_SPOTS} boxes, not {len(stage.spots)}. Use fold=, or save it as .html."
            )
        self._stage, self._all_slopes = stage, stage.has_room_for_labels and not quiz
        self._layout = min(
            layouts, key=lambda layout: max(layout["size"][0] / 16, layout["size"][1] / 7)
        )  # slides are wide
        self.size = self._layout["size"]

    def paint(self, canvas: Canvas, shift: Point, moment: Moment) -> None:
        for arrow in self._stage.arrows:
            is_lit = arrow["id"] in moment.frame["arrows"]
            has_label = moment.is_backward and (self._all_slopes or (is_lit and not moment.is_asking))
            route = self._layout["arrows"][arrow["id"]]
            _arrow(canvas, route, shift, moment.accent if is_lit else "", arrow["label"] if has_label else "")
        for spot in self._stage.spots:
            middle, is_lit = _moved(self._layout["spots"][spot["id"]], shift), spot["id"] == moment.frame["box"]
            _spot(canvas, spot, middle, moment.shown[spot["box"]], moment.accent if is_lit else "")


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
