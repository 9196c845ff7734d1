"""`play`: the forward and backward pass as a page to step through. The page only shows what Python worked out."""

import html
import json
import os
import re
import secrets
from collections.abc import Sequence
from functools import cached_property
from importlib import resources
from itertools import groupby
from pathlib import Path
from typing import Any

from ..engine import Value
from ..handwritten import grads_kept
from ..tutor.graphs import Graph
from ..tutor.notation import formula, show
from ..tutor.sources import made_at
from ..tutor.stepping import take_step
from . import colours
from .boxes import Box, Scene, scene_of
from .dot_source import diagram, gradient_tint, numbers_line
from .rendering import Picture

MAX_NODES = 1500
_MOST_UNFOLDED = 100  # more than `draw` takes, since the player follows the current node

Frame = dict[str, Any]
Change = tuple[str, str, str, str]  # a box, its line "data" or "grad", the new text, and the new background


def play(root: Value, *, fold: str | None = None, open_sums: bool = False) -> "Player":
    """Walk through the forward pass and then the backward pass, in a notebook or a saved page.

    It starts from gradients of 0, and leaves yours as they are. The options are those of `draw`.

    >>> x = Value(3.0)
    >>> y = x * x
    >>> [frame["title"] for frame in play(y).frames]
    ['The inputs', 'Forward: y', 'Backward: the start', 'Backward: y', 'Done']
    """
    graph = Graph(root, "play")
    if len(graph.nodes) > MAX_NODES:
        raise ValueError(
            f"This graph has {len(graph.nodes):,} nodes, and play takes up to {MAX_NODES:,}. "
            "Play the loss of one row, or use draw(), which folds any graph."
        )
    with grads_kept(graph.nodes):
        for node in graph.nodes:
            node.grad = 0.0
        scene = scene_of(graph, fold or ("none" if len(graph.nodes) <= _MOST_UNFOLDED else None), None, open_sums)
        frames = _Director(scene).frames()
        still = diagram(scene_of(graph, fold, None, open_sums), with_gradients=True)  # the end of the pass
    return Player(frames, diagram(scene, with_gradients=True, for_player=True), still)


class _Director:
    """Writes the frames. Each lists what to light up, what to say, and the lines of boxes that change."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.graph, self.names = scene, scene.graph, scene.graph.names
        self.largest = colours.largest_finite(list(self.graph.gradients.values()))

    def frames(self) -> list[Frame]:
        graph, root = self.graph, self.names[self.graph.root]
        leaves = [node for node in graph.nodes if node.is_leaf]
        given = _listed([f"{self.names[node]} = {show(graph.number(node))}" for node in leaves])
        intro = "\n".join(filter(None, [given, self.scene.folding.note, graph.change_note()]))
        frames = [self._frame("The inputs", intro, None, self._data(leaves))]
        frames += self._merged([self._forward(node) for node in graph.nodes if not node.is_leaf], "Forward")

        order, graph.root.grad = graph.results[::-1], 1.0
        start = f"{root}.grad = 1: a nudge to it changes it by just as much.\nEvery other grad starts at 0."
        products = [self._grad(box, [0.0]) for boxes in self.scene.products.values() for box in boxes]
        frames.append(self._frame("Backward: the start", start, graph.root, self._grads(graph.nodes) + products))
        frames[-1]["arrows"] = []
        frames += self._merged(list(map(self._step_back, order)), "Backward")

        results = _listed([f"{self.names[node]}.grad = {show(node.grad)}" for node in leaves])
        ending = f"Each grad says how fast {root} changes when that number is nudged.\n{results}"
        return [*frames, self._frame("Done", ending, None, [])]

    def _forward(self, node: Value) -> Frame:
        name = self.names[node]
        text = f"{name} = {formula(node, self.names.__getitem__)}{made_at(node)}\n  = {formula(node)}"
        return self._frame(f"Forward: {name}", f"{text}\n  = {show(node.computed)}", node, self._data([node]))

    def _step_back(self, node: Value) -> Frame:
        text = str(take_step(self.graph, node))
        products = [self._grad(box, [node.grad]) for box in self.scene.products.get(node, ())]
        return self._frame(f"Backward: {self.names[node]}", text, node, self._grads(node.inputs) + products)

    def _merged(self, frames: list[Frame], way: str) -> list[Frame]:
        """A long run of steps inside one folded box would show nothing new, so it becomes one step."""
        merged, titles = list[Frame](), {box.id: box.title.replace("\n", "") for box in self.scene.boxes}
        for box, group in groupby(frames, key=lambda frame: frame["box"]):
            run = list(group)
            if box is None or len(run) < 3:
                merged += run
                continue
            changes = list({change[:2]: change for frame in run for change in frame["changes"]}.values())
            arrows = list(dict.fromkeys(arrow for frame in run for arrow in frame["arrows"]))
            text = f"{len(run):,} steps inside this box. The last one:\n{run[-1]['text']}"
            merged.append(
                {"title": f"{way}: {titles[box]}", "text": text, "box": box, "arrows": arrows, "changes": changes}
            )
        return merged

    def _frame(self, title: str, text: str, node: Any, changes: list[Change]) -> Frame:
        box, arrows = self.scene.box_of.get(node), [arrow.id for arrow in self.scene.arrows_of.get(node, ())]
        return {"title": title, "text": text, "box": box and box.id, "arrows": arrows, "changes": changes}

    def _data(self, nodes: Sequence[Value]) -> list[Change]:
        boxes = [box for box, shown in self._boxes(nodes) if shown[-1] in nodes]
        boxes += [box for node in nodes for box in self.scene.products.get(node, ())]
        return [(box.id, "data", numbers_line("data", box.data), "") for box in boxes]

    def _grads(self, nodes: Sequence[Value]) -> list[Change]:
        return [self._grad(box, [node.grad for node in shown]) for box, shown in self._boxes(nodes)]

    def _grad(self, box: Box, grads: list[float]) -> Change:
        return box.id, "grad", numbers_line("grad", grads), gradient_tint(grads, self.largest)

    def _boxes(self, nodes: Sequence[Value]) -> list[tuple[Box, list[Value]]]:
        """The boxes of these nodes, each with all the nodes whose numbers it shows."""
        groups, box_of = self.scene.folding.groups, self.scene.box_of
        found = {box_of[node]: groups[node].outputs if node in groups else [node] for node in nodes if node in box_of}
        return [(box, shown) for box, shown in found.items() if shown]


def _listed(items: list[str]) -> str:
    return ", ".join(items[:6] + ["…"] * (len(items) > 6))


class Player:
    """Shows itself in a notebook. `save` writes it as one HTML file that needs nothing else."""

    def __init__(self, frames: list[Frame], stage: Picture, still: Picture) -> None:
        self.frames, self._stage, self._still = frames, stage, still

    def __repr__(self) -> str:
        return f"A player with {len(self.frames)} steps. Show it in a notebook, or .save('walk.html') and open that."

    @cached_property
    def html(self) -> str:
        """The whole page."""
        svg = self._stage.svg
        parts = {name: (resources.files(__package__) / f"player.{name}").read_text("utf-8") for name in ("css", "js")}
        parts["svg"] = re.sub(r"<!--.*?-->\n?|<title>.*?</title>\n?", "", svg[svg.index("<svg") :], flags=re.DOTALL)
        parts["frames"] = json.dumps(self.frames, separators=(",", ":")).replace("<", "\\u003c")
        page = (resources.files(__package__) / "player.html").read_text("utf-8")
        return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], page)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, to open in any browser."""
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"A player is a web page, so end {os.fspath(path)!r} with .html. For a still, use draw().")
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return self._still.bundle(self._embedded)

    def _embedded(self) -> str:
        """An untrusted notebook drops the frame and the style, which leaves the still picture in view."""
        name = f"micrograd-plus-{secrets.token_hex(4)}"
        width, height = map(float, re.findall(r'(?:width|height)="([\d.]+)pt"', self._stage.svg)[:2])
        lines = min(9, max(frame["text"].count("\n") + 1 for frame in self.frames))
        pixels = round(min(440.0, height * min(1.33, 860 / width)) + 120 + 19 * lines)
        frame = (
            f'<iframe sandbox="allow-scripts" title="Backpropagation, step by step" srcdoc="{html.escape(self.html)}" '
            f'style="width:100%;height:{pixels}px;border:0"></iframe>'
        )
        still = self._still.as_image(f'class="{name}" ')
        return f"<div><style>.{name}{{display:none!important}}</style>{frame}{still}</div>"
