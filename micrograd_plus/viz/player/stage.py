"""Where the player's boxes and arrows stand. Graphviz lays them out, and the page and the GIF each draw them."""

import json
from typing import TypedDict

from ...tutor.notation import cut_to_fit, factor, width_of
from ..boxes import Box, Scene
from ..pages.canvas import Point
from ..rendering import lay_out
from .frames import Frame

LETTER, LINE, PAD = 9.7, 21, 6  # in pixels, for text of 16
_LONGEST_ARROW = 6  # in ranks. Past that, the box at its tail is drawn again nearby
_MOST_LABELLED = 24


class Spot(TypedDict):
    """One drawing of a box. A box that is used far away gets a second spot there."""

    id: str
    box: str
    kind: str
    words: list[str]
    long: str  # the tooltip
    size: Point


class Route(TypedDict):
    """Where an arrow runs."""

    curve: list[Point]  # the control points of Bézier curves, end to end
    tip: Point
    label: Point


class Layout(TypedDict):
    size: Point
    spots: dict[str, Point]  # their middles
    arrows: dict[str, Route]


class Stage:
    def __init__(self, scene: Scene, frames: list[Frame]) -> None:
        letters = {box.id: max(10 if box.data else 1, *map(width_of, _words(scene, box))) for box in scene.boxes}
        for frame in frames:  # a box must be wide enough for all that it will ever show
            for change in frame["changes"]:
                letters[change.box] = max(letters[change.box], len(change.text) + 1)
        self.spots = [_spot(box, _words(scene, box), letters[box.id]) for box in scene.boxes]
        self.arrows: list[dict[str, str]] = []
        ranks, spot_of = scene.ranks(), dict(zip(scene.boxes, self.spots))
        for arrow in scene.arrows:
            tail = arrow.tail.id
            if ranks[arrow.tail] - ranks[arrow.head] > _LONGEST_ARROW:
                tail = f"again{len(self.spots)}"
                self.spots.append(spot_of[arrow.tail] | {"id": tail})
            label = "" if arrow.slope is None else f"×{factor(arrow.slope)}"
            self.arrows.append({"id": arrow.id, "tail": tail, "head": arrow.head.id, "label": label})
        self.has_room_for_labels = len(self.arrows) <= _MOST_LABELLED

    def layout(self, direction: str) -> Layout:
        laid_out = json.loads(lay_out(self._dot(direction), "json0"))
        _, _, width, height = map(float, laid_out["bb"].split(","))

        def point(text: str) -> Point:
            x, y = map(float, text.split(",")[-2:])
            return round(x), round(height - y)

        arrows = {}
        for edge in laid_out.get("edges", ()):
            tip, *curve = map(point, edge["pos"].split())
            (x0, y0), (x1, y1) = curve[len(curve) // 2 - 1], curve[len(curve) // 2]
            label = point(edge["lp"]) if edge.get("lp") else ((x0 + x1) // 2, (y0 + y1) // 2)
            arrows[edge["id"]] = Route(curve=curve, tip=tip, label=label)
        spots = {node["name"]: point(node["pos"]) for node in laid_out["objects"]}
        return Layout(size=(width, height), spots=spots, arrows=arrows)

    def _dot(self, direction: str) -> str:
        """Graphviz gets only sizes and ids, so nothing here needs escaping."""
        gap = 0.25 if self.has_room_for_labels else 1.5 if direction == "LR" else 0.8
        lines = [f"rankdir={direction}; nodesep=0.18; ranksep={gap}; nslimit=4"]
        lines.append('node [shape=box fixedsize=true label=""]; edge [fontname=Courier fontsize=16]')
        lines += [f"{spot['id']} [width={spot['size'][0] / 72} height={spot['size'][1] / 72}]" for spot in self.spots]
        for arrow in self.arrows:
            label = f' label="{"0" * (len(arrow["label"]) + 1)}"' if self.has_room_for_labels else ""
            lines.append(f"{arrow['tail']} -> {arrow['head']} [id={arrow['id']}{label}]")
        return "digraph {\n" + "\n".join(lines) + "\n}"


def _words(scene: Scene, box: Box) -> list[str]:
    is_one_node = len(box.nodes) == 1 and box.title == scene.graph.names[box.nodes[0]]
    title = scene.graph.names.fitted(box.nodes[0]) if is_one_node else cut_to_fit(box.title)
    return [title, *([box.about] if box.about and box.about != box.kind else [])]


def _spot(box: Box, words: list[str], letters: int) -> Spot:
    size = round(letters * LETTER + 2 * PAD), (len(words) + (2 if box.data else 0)) * LINE + 4
    return Spot(id=box.id, box=box.id, kind=box.kind, words=words, long=box.path or box.title, size=size)
