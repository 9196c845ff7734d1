"""The player's two views of a graph: boxes, and a network's circles and lines."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial

from ..._core.checks import check_choice
from ..._core.handwritten import grads_kept
from ...engine import Value
from ...tutor.graphs import Graph
from ...tutor.network import Unit
from ...tutor.to_source import Script
from ..boxes import Scene, scene_of
from ..dot_source import diagram
from ..folding import FOLDINGS
from ..network_scene import NetworkScene, id_of
from ..pages.canvas import GifFrame
from ..rendering import lay_out
from . import gif, network_gif
from .frames import FrameBuilder
from .network_frames import NetworkFrameBuilder
from .nudging import box_texts, circle_texts, nudges_of
from .rows import folded_for_playing
from .stage import Layout, Stage

MAX_NODES, MAX_OPERANDS = 1500, 20_000
MAX_NETWORK_OPERANDS = 200_000


def fits_in_boxes(graph: Graph) -> bool:
    return len(graph.nodes) <= MAX_NODES and operands_in(graph) <= MAX_OPERANDS


def operands_in(graph: Graph) -> int:
    return sum(len(node.operands) for node in graph.results)


class BoxView:
    script_file = "boxes.js"

    def __init__(self, graph: Graph, quiz: bool, fold: str | None, open_sums: bool) -> None:
        if fold is None:
            folding, forward, backward = folded_for_playing(graph)
        else:
            folding, forward, backward = check_choice(FOLDINGS, fold, "fold")(graph), graph.results, graph.results[::-1]
        scene = Scene(graph, folding, open_sums, most=2 * MAX_NODES)
        self.script, self._quiz = _script_of(graph), quiz
        self.frames = FrameBuilder(scene, self.script, quiz).frames(forward, backward)
        self._stage = Stage(scene, self.frames)
        self.nudges = nudges_of(graph, [node for node in graph.nodes if node.is_leaf], partial(box_texts, scene))
        with grads_kept(graph.nodes):  # the still picture shows the end of the pass
            for node in graph.nodes:
                node.grad = graph.gradients[node]
            self.as_text = diagram(scene_of(graph, None, None, False), True, ("grad", "slopes") if quiz else ())

    @cached_property
    def _layouts(self) -> list[Layout]:
        """Left to right, and top to bottom. The page takes whichever suits the screen."""
        return [self._stage.layout("LR"), self._stage.layout("TB")]

    def content(self) -> dict[str, object]:
        stage, all_slopes = self._stage, self._stage.has_room_for_labels and not self._quiz
        return {"spots": stage.spots, "arrows": stage.arrows, "layouts": self._layouts, "allSlopes": all_slopes}

    def pictures(self) -> Iterator[GifFrame]:
        return gif.pictures(gif.BoxPainter(self._stage, self._layouts, self._quiz), self.frames)

    def still(self) -> bytes:
        return lay_out(self.as_text.source, "png", dpi=80)


class NetworkView:
    script_file, as_text = "circles.js", ""

    def __init__(self, graph: Graph, quiz: bool) -> None:
        self._scene = scene = NetworkScene(graph, graph.gradients)
        self.script, self._quiz = _script_of(graph) if fits_in_boxes(graph) else None, quiz
        self.frames = NetworkFrameBuilder(scene, self.script, quiz).frames()
        leaves = [node for key, node in scene.numbers.items() if isinstance(node, Value) and key[0] in "wb"]
        self.nudges = nudges_of(graph, leaves, partial(circle_texts, scene))

    def content(self) -> dict[str, object]:
        scene = self._scene
        loss = scene.name(scene.graph.root) if scene.has_loss else None
        return {"columns": scene.columns, "loss": loss, "units": {id_of("z", u): self._boxes(u) for u in scene.units()}}

    def pictures(self) -> Iterator[GifFrame]:
        return gif.pictures(network_gif.NetworkPainter(self._scene), self.frames)

    def still(self) -> bytes:
        turn = next(i for i, frame in enumerate(self.frames) if frame.get("turns"))
        return gif.last_picture(network_gif.NetworkPainter(self._scene), self.frames[: turn if self._quiz else None])

    def _boxes(self, unit: Unit) -> dict[str, object]:
        """What opens when a neuron is chosen. Each box has a name, and the id of its numbers."""
        scene = self._scene
        terms = [
            [
                (scene.name(w), id_of("w", unit, i)),
                (scene.input_name(unit, i), scene.source_id(unit, i)),
                ("product", id_of("p", unit, i)),
            ]
            for i, w in enumerate(unit.weights)
        ]
        bias = unit.bias and (scene.name(unit.bias), id_of("b", unit))
        output = unit.activation and (f"a = {unit.activation}(z)", id_of("a", unit))
        return {"terms": terms, "bias": bias, "sum": ("z = sum", id_of("z", unit)), "output": output}


def _script_of(graph: Graph) -> Script | None:
    with suppress(ValueError):  # a hand-written op cannot be printed
        return None if graph.adapter.is_wrong else Script(graph)
    return None
