"""`play`: the forward and backward pass as a page to step through."""

import re
from collections.abc import Iterator
from typing import override

from ..._core.foreign import ForeignValue
from ...tutor.graphs import Graph, graph_of
from ..network_scene import checked_view, too_large
from ..pages.canvas import GifFrame
from ..pages.page import Page
from ..rendering import NoLayoutEngine
from .views import MAX_NETWORK_OPERANDS, MAX_NODES, MAX_OPERANDS, BoxView, NetworkView, fits_in_boxes, operands_in

_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc][\w\u0590-\u08ff]*")


def play(
    root: ForeignValue, *, view: str | None = None, quiz: bool = False, fold: str | None = None, open_sums: bool = False
) -> Player:
    """Walk through the forward pass and then the backward pass, in a notebook or a saved page.

    `view` is "graph", for boxes, or "network", for circles and lines. Several neurons get those by default.
    It starts from gradients of 0, and leaves yours as they are. With `quiz`, the learner types each gradient before it
    is shown. The other options are those of `draw`.

    The page has `.save("x.html")` and `.save("x.gif")`.

    >>> from micrograd_plus import Value
    >>> x = Value(3.0)
    >>> y = x * x
    >>> [frame["title"] for frame in play(y).frames]
    ['The inputs', 'Forward: y', 'Backward: the start', 'Backward: y', 'Done']
    """
    view, graph = checked_view(view, fold=fold, open_sums=open_sums), graph_of(root, "play")
    is_network = view == "network" or (view is None and _is_better_as_a_network(graph))
    if operands_in(graph) > MAX_NETWORK_OPERANDS if is_network else not fits_in_boxes(graph):
        raise ValueError(
            f"This graph has {len(graph.nodes):,} nodes and {operands_in(graph):,} operands, and play takes up to "
            f"{MAX_NODES:,} and {MAX_OPERANDS:,}, or for a network {MAX_NETWORK_OPERANDS:,} operands. "
            "Play the loss of fewer rows, or use draw(), which folds any graph."
        )
    if quiz and graph.adapter.is_wrong:
        raise ValueError("A quiz would teach wrong answers, as your engine goes wrong here. check_graph() says where.")
    return Player(NetworkView(graph, quiz) if is_network else BoxView(graph, quiz, fold, open_sums), quiz)


def _is_better_as_a_network(graph: Graph) -> bool:
    """The boxes of one neuron fit on a screen. Those of a wrong engine show where it goes wrong."""
    network = graph.network
    if network is None or too_large(network) or (graph.adapter.is_wrong and fits_in_boxes(graph)):
        return False
    return sum(map(len, network.rows[0])) > 1 or not fits_in_boxes(graph)


class Player(Page):
    _name, _title, _height = "player", "Backpropagation, step by step", 640

    def __init__(self, view: BoxView | NetworkView, quiz: bool) -> None:
        self._view, self.frames, self._quiz = view, view.frames, quiz
        self._scripts = (view.script_file,)

    def __repr__(self) -> str:
        return f"A player with {len(self.frames)} steps. Show it in a notebook, or .save('walk.html') and open that."

    @override
    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        try:
            return super()._repr_mimebundle_()
        except NoLayoutEngine as problem:
            return {"text/plain": f"{self._view.as_text}\n{problem}"}

    @override
    def _content(self) -> dict[str, object]:
        view = self._view
        # These marks stop a name in Arabic or Hebrew from turning its line around.
        script = _RIGHT_TO_LEFT.sub("\u2068\\g<0>\u2069", view.script.text).splitlines() if view.script else []
        return {"frames": self.frames, "script": script, "nudges": view.nudges, "quiz": self._quiz, **view.content()}

    @override
    def _pictures(self) -> Iterator[GifFrame]:
        return self._view.pictures()

    @override
    def _still(self) -> bytes:
        return self._view.still()
