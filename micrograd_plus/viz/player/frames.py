"""Writes the player's frames. Each says what to light up, what to say, and which numbers change."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple, TypedDict

from ...engine import Value, by_birth
from ...tutor import narration
from ...tutor.graphs import Graph
from ...tutor.notation import NameOf, counted, cut_to_fit, operand, show
from ...tutor.nudges import small_enough
from ...tutor.quiz import Question, questions
from ...tutor.steps import Step, step_of
from ...tutor.to_source import Script
from ...tutor.track_source import made_at
from ..boxes import Box, Scene
from ..colours import largest_finite
from ..dot_source import numbers_line

_KEY_TO_NAMES = "w1[2,0] is layer 1's weight for neuron 2 and input 0; b is for biases, z for sums, a for outputs."


class Change(NamedTuple):
    box: str
    line: str  # "data" or "grad"
    text: str
    tint: float  # from -1 to 1


class Chip(NamedTuple):
    """One number in the list under the picture."""

    name: str
    number: str
    tint: float
    path: str
    box: str | None  # the box that shows just this number, if there is one
    line: str


class Frame(TypedDict, total=False):
    title: str
    say: str
    text: str  # the arithmetic
    changes: list[Change]
    box: str | None  # the box and the arrows to light up
    arrows: list[str]
    chips: list[Chip]
    script: list[int] | None  # the first line to light up, and the one past the last
    turns: bool  # whether the backward pass starts here
    questions: Sequence[Question]
    given: str  # what the quiz shows in place of `text`


def script_lines(script: Script | None, nodes: Sequence[Value], is_forward: bool) -> list[int] | None:
    if script is None:
        return None
    lines = script.forward_lines if is_forward else script.backward_lines
    return [min(lines[node].start for node in nodes), max(lines[node].stop for node in nodes)]


def tint_of(gradient: float, largest: float) -> float:
    if not math.isfinite(gradient) or not gradient:
        return 0.0
    return round(math.copysign(0.2 + 0.8 * math.sqrt(min(1.0, abs(gradient) / largest)), gradient), 2)


def closing_words(graph: Graph, name_of: NameOf, leaves: Sequence[Value]) -> str:
    if graph.adapter.is_wrong:
        return graph.adapter.warning()
    root = name_of(graph.root)
    say = f"Each grad says how fast {root} moves when that number is nudged."
    leaf = max(leaves, key=lambda leaf: abs(graph.gradients[leaf]), default=None)
    if leaf is None or (move := small_enough(graph, leaf)) is None:
        return say
    way = f"{'rises' if graph.gradients[leaf] > 0 else 'falls'} by about {show(abs(graph.gradients[leaf]) * move)}"
    return f"{say} Raise {name_of(leaf)} by {show(move)}, and {root} {way}."


class FrameBuilder:
    def __init__(self, scene: Scene, script: Script | None, quiz: bool) -> None:
        self.scene, self.graph, self.script, self.quiz = scene, scene.graph, script, quiz
        self._groups, self._root = scene.folding.groups, self.name(scene.graph.root)
        self._grads = dict.fromkeys(self.graph.nodes, 0.0)
        self._largest = largest_finite(self.graph.gradients.values())
        self._from_constants = {arrow.id for arrow in scene.arrows if arrow.tail.kind == "constant"}
        self._to_come = Counter(self._groups.values())  # how many of each folded box's nodes are still unknown

    def name(self, node: Value) -> str:
        return self.graph.names.fitted(node)

    def frames(self, forward: list[Value], backward: list[Value]) -> list[Frame]:
        leaves = [node for node in self.graph.nodes if node.is_leaf]
        frames = [self._opening(leaves)]
        frames += [self._forward(list(run)) for _, run in groupby(forward, key=self._box_key)]
        steps = [step_of(self.graph, visit) for visit in self.graph.adapter.dry_run(backward)]
        frames.append(self._turning(steps[0].gradient if steps and steps[0].result is self.graph.root else 1.0))
        frames += [self._back(list(run)) for _, run in groupby(steps, key=lambda step: self._box_key(step.result))]
        return [*frames, self._ending(leaves)]

    def _box_key(self, node: Value) -> Hashable:
        """The nodes in one folded box share a frame, as one by one they would show nothing."""
        return self._groups.get(node) or object()

    def _opening(self, leaves: list[Value]) -> Frame:
        say = f"We go forward to {self._root}, and then back, to find how much each of these numbers moves it."
        notes = [self.scene.folding.note, self.graph.change_note(), self.graph.adapter.warning()]
        names = self.graph.names
        if any("#" in names[node] and not node.label for node in self.scene.box_of if node not in self._groups):
            notes.append("A name with #2 is the second of that name.")
        if any(names.long(node) != names[node] for node in leaves):
            notes.append(_KEY_TO_NAMES)
        frame = self._frame("The inputs", " ".join([say, *filter(None, notes)]), [], [], self._data_changes(leaves))
        return frame | {"chips": self._chips(leaves, "data")}

    def _forward(self, run: list[Value]) -> Frame:
        node, changes = run[-1], self._data_changes(run)
        if len(run) == 1:
            say, lines = narration.forward(node, self.name)
            say = f"{say[:-1]}{made_at(node)}." if made_at(node) else say
        else:
            group = self._groups[node]
            what = "The next row goes through the same model" if group.is_row else "This box is worked out"
            say = f"{what}, in {counted(len(run), 'op')}."
            done = [output for output in group.outputs if output in run] or [node]
            lines = narration.shortened([f"{self.name(output)} = {show(output.computed)}" for output in done], 6)
        frame = self._frame(f"Forward: {self._title(run)}", say, lines, run, changes)
        return frame | {"chips": self._chips([node], "data"), "script": script_lines(self.script, run, is_forward=True)}

    def _turning(self, start: float) -> Frame:
        root = self._root
        self._grads[self.graph.root] = start
        say = (
            f"Now we go back. A node's grad says how fast {root} moves when that node is nudged. "
            f"{root} moves just as fast as itself, so its grad is 1. The others start at 0."
        )
        if start != 1.0:
            say += f" But your backward() starts {root} at {show(start)}."
        products = [self._grad(box, [0.0]) for box in self.scene.products_of(self.graph.nodes)]
        changes = self._grad_changes(self.graph.nodes) + products
        frame = self._frame(
            "Backward: the start", say, [f"{operand(root)}.grad = {show(start)}"], [self.graph.root], changes
        )
        seed = [self.script.seed_line, self.script.seed_line + 1] if self.script else None
        return frame | {"arrows": [], "chips": self._chips([self.graph.root], "grad"), "script": seed, "turns": True}

    def _back(self, steps: list[Step]) -> Frame:
        run, gained = [step.result for step in steps], narration.shares(steps)
        self._grads |= {edge.source: edge.after for step in steps for edge in step.edges}
        if len(steps) == 1:
            say, lines = narration.backward(steps[0], self.name)
        else:
            gained = {node: gained[node] for node in sorted(gained, key=by_birth)}
            say = f"The chain rule runs back through this box's {counted(len(run), 'op')}, slope by slope."
            if self._groups[run[0]].is_row:
                say = "The chain rule runs back through this row as it did through that one."
            say += " Each number that it used gains its share, on top of what it holds."
            lines = narration.shortened([narration.share_line(edge, self.name) for edge in gained.values()], 5)
        changes = self._grad_changes(gained)
        changes += [self._grad(box, [step.gradient]) for step in steps for box in self.scene.products_of([step.result])]
        frame = self._frame(f"Backward: {self._title(run)}", say, lines, run, changes)
        frame["arrows"] = [arrow for arrow in frame["arrows"] if arrow not in self._from_constants]
        frame |= {"chips": self._chips(gained, "grad"), "script": script_lines(self.script, run, is_forward=False)}
        if self.quiz and len(steps) == 1:
            facts = narration.forward(run[0], self.name)[1]  # the formula, then with numbers, then the result
            given = [
                facts[0],
                facts[1] + facts[2][1:],
                f"{operand(self.name(run[0]))}.grad = {show(steps[0].gradient)}",
            ]
            frame |= {"questions": questions(steps[0], self.name), "given": "\n".join(given)}
        return frame

    def _ending(self, leaves: list[Value]) -> Frame:
        if self.graph.adapter.is_wrong:
            self._grads |= self.graph.gradients
        say = closing_words(self.graph, self.name, leaves)
        return self._frame("Done", say, [], [], []) | {"chips": self._chips(leaves, "grad")}

    def _frame(self, title: str, say: str, lines: list[str], run: list[Value], changes: list[Change]) -> Frame:
        box = self.scene.box_of[run[0]].id if run else None
        arrows = list(dict.fromkeys(arrow.id for node in run for arrow in self.scene.arrows_of.get(node, ())))
        return Frame(title=title, say=say, text="\n".join(lines), changes=changes, box=box, arrows=arrows)

    def _title(self, run: list[Value]) -> str:
        if len(run) == 1:
            return self.name(run[0])
        group = self._groups[run[0]]
        return group.about.removeprefix("all of ") if group.is_row else cut_to_fit(group.title)

    def _chips(self, nodes: Iterable[Value], line: str) -> list[Chip]:
        chips = []
        for node in nodes:
            number = self.graph.number(node) if line == "data" else self._grads[node]
            tint = self._tint([number]) if line == "grad" else 0.0
            box = self.scene.box_of.get(node)
            own_box = box.id if box and box.nodes == [node] else None
            chips.append(Chip(self.name(node), show(number), tint, self.graph.names.long(node), own_box, line))
        return chips

    def _data_changes(self, nodes: list[Value]) -> list[Change]:
        """A folded box shows its data only once all of its nodes are worked out."""
        self._to_come.subtract([self._groups[node] for node in nodes if node in self._groups])
        known = [node for node in nodes if node not in self._groups or not self._to_come[self._groups[node]]]
        boxes = self.scene.boxes_of(known) + self.scene.products_of(nodes)
        return [Change(box.id, "data", numbers_line("data", box.data), 0.0) for box in boxes]

    def _grad_changes(self, nodes: Iterable[Value]) -> list[Change]:
        return [self._grad(box, [self._grads[node] for node in box.nodes]) for box in self.scene.boxes_of(nodes)]

    def _grad(self, box: Box, grads: list[float]) -> Change:
        return Change(box.id, "grad", numbers_line("grad", grads), self._tint(grads))

    def _tint(self, grads: list[float]) -> float:
        """Several gradients have no one sign, so they get no colour."""
        return tint_of(grads[0], self._largest) if len(grads) == 1 else 0.0
