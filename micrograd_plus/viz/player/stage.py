"""Where the player's boxes and arrows stand. Graphviz lays them out, and the page and the GIF each draw them."""

import json
from typing import Any

from ...tutor.notation import factor
from ..boxes import Box, Scene
from ..pages.page import Frame
from ..rendering import lay_out
from .frames import truncated

LETTER, LINE, PAD = 9.7, 21, 6  # in pixels, for text of 16
_LONGEST_ARROW = 6  # in ranks. Past that, the box at its tail is drawn again nearby
_MOST_LABELLED = 24


class Stage:
    """A *spot* is one drawing of a box. A box that is used far away gets a second spot there."""

    def __init__(self, scene: Scene, frames: list[Frame]) -> None:
        letters = {box.id: max(10 if box.data else 1, *map(len, _words(box))) for box in scene.boxes}
        for box_id, _, text, _ in [change for frame in frames for change in frame["changes"]]:
            letters[box_id] = max(letters[box_id], len(text) + 1)
        self.spots = [_spot(box, letters[box.id]) for box in scene.boxes]
        self.arrows: list[dict[str, Any]] = []
        ranks, spot_of = scene.ranks(), dict(zip(scene.boxes, self.spots))
        for arrow in scene.arrows:
            tail = arrow.tail.id
            if ranks[arrow.tail] - ranks[arrow.head] > _LONGEST_ARROW:
                tail = f"again{len(self.spots)}"
                self.spots.append(spot_of[arrow.tail] | {"id": tail})
            label = "" if arrow.slope is None else f"×{factor(arrow.slope)}"
            self.arrows.append({"id": arrow.id, "tail": tail, "head": arrow.head.id, "label": label})
        self.has_room_for_labels = len(self.arrows) <= _MOST_LABELLED

    def layout(self, direction: str) -> dict[str, Any]:
        """The size of it all, the middle of each spot, and each arrow's curve, tip and label."""
        laid_out = json.loads(lay_out(self._dot(direction), "json0"))
        _, _, width, height = map(float, laid_out["bb"].split(","))

        def point(text: str) -> list[int]:
            x, y = map(float, text.split(",")[-2:])
            return [round(x), round(height - y)]

        arrows = {}
        for edge in laid_out.get("edges", ()):
            tip, *curve = map(point, edge["pos"].split())
            halfway = [(a + b) // 2 for a, b in zip(curve[len(curve) // 2 - 1], curve[len(curve) // 2])]
            arrows[edge["id"]] = {"curve": curve, "tip": tip, "label": point(edge["lp"]) if edge.get("lp") else halfway}
        return {
            "size": [width, height],
            "spots": {n["name"]: point(n["pos"]) for n in laid_out["objects"]},
            "arrows": arrows,
        }

    def _dot(self, direction: str) -> str:
        """No text of the user's goes in: only sizes."""
        gap = 0.25 if self.has_room_for_labels else 1.5 if direction == "LR" else 0.8
        lines = [f"rankdir={direction}; nodesep=0.18; ranksep={gap}; nslimit=4"]
        lines.append('node [shape=box fixedsize=true label=""]; edge [fontname=Courier fontsize=16]')
        lines += [f"{spot['id']} [width={spot['size'][0] / 72} height={spot['size'][1] / 72}]" for spot in self.spots]
        for arrow in self.arrows:
            label = f' label="{"0" * (len(arrow["label"]) + 1)}"' if self.has_room_for_labels else ""
            lines.append(f"{arrow['tail']} -> {arrow['head']} [id={arrow['id']}{label}]")
        return "digraph {\n" + "\n".join(lines) + "\n}"


def _words(box: Box) -> list[str]:
    return [truncated(box.title), *([box.about] if box.about and box.about != box.kind else [])]


def _spot(box: Box, letters: int) -> dict[str, Any]:
    words, lines = _words(box), len(_words(box)) + (2 if box.data else 0)
    size = [round(letters * LETTER + 2 * PAD), lines * LINE + 4]
    return {"id": box.id, "box": box.id, "kind": box.kind, "words": words, "long": box.path or box.title, "size": size}
