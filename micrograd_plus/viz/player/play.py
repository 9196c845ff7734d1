"""`play`: the forward and backward pass as a page to step through."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import override

from ..._core.checks import check_choice
from ..._core.foreign import ForeignValue
from ..._core.handwritten import grads_kept
from ...tutor.graphs import Graph, graph_of
from ...tutor.to_source import Script
from ..boxes import Scene, scene_of
from ..dot_source import diagram
from ..folding import FOLDINGS
from ..pages.canvas import GifFrame
from ..pages.page import Page
from ..rendering import NoLayoutEngine, lay_out
from . import gif
from .frames import FrameBuilder
from .nudging import nudges_of
from .rows import folded_for_playing
from .stage import Layout, Stage

MAX_NODES, MAX_OPERANDS = 1500, 20_000


def play(root: ForeignValue, *, quiz: bool = False, fold: str | None = None, open_sums: bool = False) -> Player:
    """Walk through the forward pass and then the backward pass, in a notebook or a saved page.

    It starts from gradients of 0, and leaves yours as they are. With `quiz`, the learner types each gradient before it
    is shown. The other options are those of `draw`.

    >>> from micrograd_plus import Value
    >>> x = Value(3.0)
    >>> y = x * x
    >>> [frame["title"] for frame in play(y).frames]
    ['The inputs', 'Forward: y', 'Backward: the start', 'Backward: y', 'Done']
    """
    graph = graph_of(root, "play")
    operands = sum(len(node.operands) for node in graph.results)
    if len(graph.nodes) > MAX_NODES or operands > MAX_OPERANDS:
        raise ValueError(
            f"This graph has {len(graph.nodes):,} nodes and {operands:,} operands, and play takes up to {MAX_NODES:,} "
            f"and {MAX_OPERANDS:,}. Play the loss of fewer rows, or use draw(), which folds any graph."
        )
    if quiz and graph.adapter.is_wrong:
        raise ValueError("A quiz would teach wrong answers, as your engine goes wrong here. check_graph() says where.")
    return Player(graph, quiz, fold, open_sums)


class Player(Page):
    _name, _title, _height = "player", "Backpropagation, step by step", 640

    def __init__(self, graph: Graph, quiz: bool, fold: str | None, open_sums: bool) -> None:
        if fold is None:
            folding, forward, backward = folded_for_playing(graph)
        else:
            folding, forward, backward = check_choice(FOLDINGS, fold, "fold")(graph), graph.results, graph.results[::-1]
        scene = Scene(graph, folding, open_sums, most=2 * MAX_NODES)
        self._script: Script | None = None
        with suppress(ValueError):  # a hand-written op cannot be printed
            self._script = None if graph.adapter.is_wrong else Script(graph)
        self.frames = FrameBuilder(scene, self._script, quiz).frames(forward, backward)
        self._stage, self._nudges = Stage(scene, self.frames), nudges_of(scene)
        with grads_kept(graph.nodes):  # the still picture shows the end of the pass
            for node in graph.nodes:
                node.grad = graph.gradients[node]
            self._end = diagram(scene_of(graph, None, None, False), True, ("grad", "slopes") if quiz else ())
        self._quiz = quiz

    def __repr__(self) -> str:
        return f"A player with {len(self.frames)} steps. Show it in a notebook, or .save('walk.html') and open that."

    @override
    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        try:
            return super()._repr_mimebundle_()
        except NoLayoutEngine as problem:
            return {"text/plain": f"{self._end}\n{problem}"}

    @cached_property
    def _layouts(self) -> list[Layout]:
        """Left to right, and top to bottom. The page takes whichever suits the screen."""
        return [self._stage.layout("LR"), self._stage.layout("TB")]

    @override
    def _content(self) -> dict[str, object]:
        stage = self._stage
        return {
            "frames": self.frames,
            "spots": stage.spots,
            "arrows": stage.arrows,
            "layouts": self._layouts,
            "allSlopes": stage.has_room_for_labels and not self._quiz,
            "script": self._script.text.splitlines() if self._script else [],
            "nudges": self._nudges,
        }

    @override
    def _pictures(self) -> Iterator[GifFrame]:
        return gif.pictures(self._stage, self._layouts, self.frames)

    @override
    def _still(self) -> bytes:
        return lay_out(self._end.source, "png", dpi=80)
