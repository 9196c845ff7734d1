"""Writes the player's frames. Each says what to light up, what to say, and which numbers change."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from ...engine import Value, by_birth
from ...tutor import narration
from ...tutor.notation import counted, show
from ...tutor.nudges import small_enough
from ...tutor.quiz import questions
from ...tutor.steps import Step, rehearsed_steps
from ...tutor.to_source import Script
from ...tutor.track_source import made_at
from ..boxes import Box, Scene
from ..colours import largest_finite
from ..dot_source import numbers_line
from ..pages.page import Frame

Change = tuple[str, str, str, float]  # a box, its line "data" or "grad", the new text, and its tint from -1 to 1
LONGEST_NAME = 22


def truncated(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"


class FrameBuilder:
    def __init__(self, scene: Scene, script: Script | None, quiz: bool) -> None:
        self.scene, self.graph, self.script, self.quiz = scene, scene.graph, script, quiz
        self._groups, self._root = scene.folding.groups, self.name(scene.graph.root)
        self._grads = dict.fromkeys(self.graph.nodes, 0.0)
        self._largest = largest_finite(list(self.graph.gradients.values()))
        self._from_constants = {arrow.id for arrow in scene.arrows if arrow.tail.kind == "constant"}
        self._to_come = Counter(self._groups.values())  # how many of each folded box's nodes are still unknown

    def name(self, node: Value) -> str:
        return truncated(self.graph.names[node])

    def frames(self, forward: list[Value], backward: list[Value]) -> list[Frame]:
        leaves = [node for node in self.graph.nodes if node.is_leaf]
        frames = [self._opening(leaves)]
        frames += [self._forward(run) for run in self._runs(forward)]
        frames.append(self._turning())
        steps = {step.node: step for step in rehearsed_steps(self.graph, backward)}
        frames += [self._back([steps[node] for node in run]) for run in self._runs(backward)]
        return [*frames, self._ending(leaves)]

    def _runs(self, nodes: list[Value]) -> Iterator[list[Value]]:
        """The steps inside one folded box would show nothing new, so they become one."""
        for _, run in groupby(nodes, key=lambda node: self._groups.get(node, node)):
            yield list(run)

    def _opening(self, leaves: list[Value]) -> Frame:
        say = f"We will work out {self._root}, and then go back to find how much each of these numbers moves it."
        notes = [self.scene.folding.note, self.graph.change_note()]
        if any(
            "#" in self.graph.names[node] and not node.label for node in self.scene.box_of if node not in self._groups
        ):
            notes.append("A name with #2 is the second of that name.")
        if any(self.graph.names.long(node) != self.graph.names[node] for node in leaves):
            notes.append(
                "w1[2,0] is layer 1's weight for neuron 2 and input 0; b is for biases, z for sums, a for outputs."
            )
        frame = self._frame("The inputs", " ".join([say, *filter(None, notes)]), [], [], self._data(leaves))
        return frame | {"chips": [self._chip(node, "data") for node in leaves]}

    def _forward(self, run: list[Value]) -> Frame:
        node, changes = run[-1], self._data(run)
        if len(run) == 1:
            say, lines = narration.forward(node, self.name)
            say = say if not made_at(node) else f"{say[:-1]}{made_at(node)}."
        else:
            group = self._groups[node]
            what = "The next row goes through the same model" if group.is_row else "This box is worked out"
            say = f"{what}, in {counted(len(run), 'op')}."
            done = [output for output in group.outputs if output in run] or [node]
            lines = narration.cut_short([f"{self.name(output)} = {show(output.computed)}" for output in done], 6)
        frame = self._frame(f"Forward: {self._title(run)}", say, lines, run, changes)
        return frame | {"chips": [self._chip(node, "data")], "script": self._lines(run, "forward")}

    def _turning(self) -> Frame:
        root, self._grads[self.graph.root] = self._root, 1.0
        say = (
            f"Now we go back. A node's grad says how fast {root} moves when that node is nudged. "
            f"{root} moves just as fast as itself, so its grad is 1. The others start at 0."
        )
        products = [self._grad(box, [0.0]) for boxes in self.scene.products.values() for box in boxes]
        changes = self._grad_changes(self.graph.nodes) + products
        frame = self._frame("Backward: the start", say, [f"{root}.grad = 1"], [self.graph.root], changes)
        seed = self.script and [self.script.seed_line, self.script.seed_line + 1]
        return frame | {"arrows": [], "chips": [self._chip(self.graph.root, "grad")], "script": seed, "turns": True}

    def _back(self, steps: list[Step]) -> Frame:
        run, gained = [step.node for step in steps], narration.shares(steps)
        if len(steps) > 1:
            gained = {node: gained[node] for node in sorted(gained, key=by_birth)}
        self._grads |= {edge.input: edge.after for step in steps for edge in step.edges}
        if len(steps) == 1:
            say, lines = narration.backward(steps[0], self.name)
        else:
            say = f"The chain rule runs back through this box's {counted(len(run), 'op')}, slope by slope."
            if self._groups[run[0]].is_row:
                say = "The chain rule runs back through this row as it did through the first."
            say += " Each number that it used gains its share, on top of what it holds."
            lines = narration.cut_short([narration.share_line(edge, self.name) for edge in gained.values()], 5)
        changes = self._grad_changes(gained)
        changes += [
            self._grad(box, [step.gradient]) for step in steps for box in self.scene.products.get(step.node, ())
        ]
        frame = self._frame(f"Backward: {self._title(run)}", say, lines, run, changes)
        frame["arrows"] = [arrow for arrow in frame["arrows"] if arrow not in self._from_constants]
        frame |= {"chips": [self._chip(node, "grad") for node in gained], "script": self._lines(run, "backward")}
        if self.quiz and len(steps) == 1:
            facts = narration.forward(run[0], self.name)[1]
            given = [facts[0], facts[1] + facts[2][1:], f"{self.name(run[0])}.grad = {show(steps[0].gradient)}"]
            frame |= {"questions": questions(steps[0], self.name), "given": "\n".join(given)}
        return frame

    def _ending(self, leaves: list[Value]) -> Frame:
        say = f"Each grad says how fast {self._root} moves when that number is nudged."
        if leaves:
            say += self._example(max(leaves, key=lambda leaf: abs(self._grads[leaf])))
        frame = self._frame("Done", say, [], [], [])
        return frame | {"chips": [self._chip(node, "grad") for node in leaves]}

    def _example(self, leaf: Value) -> str:
        move, gradient = small_enough(self.graph, leaf), self._grads[leaf]
        if move is None:
            return ""
        way = f"{'rises' if gradient > 0 else 'falls'} by about {show(abs(gradient) * move)}"
        return f" Raise {self.name(leaf)} by {show(move)}, and {self._root} {way}."

    def _frame(self, title: str, say: str, lines: list[str], run: list[Value], changes: list[Change]) -> Frame:
        arrows = dict.fromkeys(arrow.id for node in run for arrow in self.scene.arrows_of.get(node, ()))
        lit = {"box": self.scene.box_of[run[0]].id if run else None, "arrows": list(arrows)}
        return {"title": title, "say": say, "text": "\n".join(lines), "changes": changes, **lit}

    def _title(self, run: list[Value]) -> str:
        if len(run) == 1:
            return self.name(run[0])
        group = self._groups[run[0]]
        return group.about.removeprefix("all of ") if group.is_row else truncated(group.title)

    def _lines(self, run: list[Value], way: str) -> list[int] | None:
        """The first line of the script to light, and the one past the last."""
        spans = [getattr(self.script, f"{way}_lines")[node] for node in run] if self.script else []
        return [min(span.start for span in spans), max(span.stop for span in spans)] if spans else None

    def _chip(self, node: Value, which: str) -> list[Any]:
        """One number for the list under the picture, and the box that shows just this number, if one does."""
        number = self.graph.number(node) if which == "data" else self._grads[node]
        is_shown = node in self.scene.box_of and self._shown_by(node) == [node]
        tint = self._tint([number]) if which == "grad" else 0.0
        box = self.scene.box_of[node].id if is_shown else None
        return [self.name(node), show(number), tint, self.graph.names.long(node), box, which]

    def _shown_by(self, node: Value) -> list[Value]:
        return self._groups[node].outputs if node in self._groups else [node]

    def _data(self, nodes: list[Value]) -> list[Change]:
        self._to_come.subtract([self._groups[node] for node in nodes if node in self._groups])
        known = [node for node in nodes if node not in self._groups or not self._to_come[self._groups[node]]]
        boxes = [*self._boxes(known), *[box for node in nodes for box in self.scene.products.get(node, ())]]
        return [(box.id, "data", numbers_line("data", box.data), 0.0) for box in boxes]

    def _grad_changes(self, nodes: Iterable[Value]) -> list[Change]:
        return [self._grad(box, [self._grads[node] for node in shown]) for box, shown in self._boxes(nodes).items()]

    def _boxes(self, nodes: Iterable[Value]) -> dict[Box, list[Value]]:
        """The boxes of these nodes that show numbers, each with the nodes whose numbers those are."""
        box_of = self.scene.box_of
        return {box_of[node]: self._shown_by(node) for node in nodes if node in box_of and self._shown_by(node)}

    def _grad(self, box: Box, grads: list[float]) -> Change:
        return box.id, "grad", numbers_line("grad", grads), self._tint(grads)

    def _tint(self, grads: list[float]) -> float:
        """Several gradients have no one sign, so they get no colour."""
        if len(grads) > 1 or not math.isfinite(grads[0]) or not grads[0]:
            return 0.0
        return round(math.copysign(0.2 + 0.8 * math.sqrt(min(1.0, abs(grads[0]) / self._largest)), grads[0]), 2)
