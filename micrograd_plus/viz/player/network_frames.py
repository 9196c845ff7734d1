"""Writes the player's frames for a network: neuron by neuron going forward, and again going back."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from ...engine import Value
from ...tutor.narration import shortened
from ...tutor.network import Unit
from ...tutor.notation import counted, factor, show
from ...tutor.quiz import Question, as_shown, question
from ...tutor.textbook import Textbook
from ...tutor.to_source import Script
from ..colours import largest_finite
from ..network_scene import NetworkScene, brief, id_of
from .frames import Change, Chip, Frame, closing_words, script_lines, tint_of


class NetworkFrameBuilder:
    def __init__(self, scene: NetworkScene, script: Script | None, quiz: bool) -> None:
        self.scene, self.graph, self.script, self.quiz = scene, scene.graph, script, quiz
        self._gradients, self._book = self.graph.gradients, Textbook(self.graph, scene.name)
        self._root, self._others = scene.name(self.graph.root), len(scene.network.rows) - 1
        self._weights = {key: node for key, node in scene.numbers.items() if key[0] in "wb" and isinstance(node, Value)}
        self._shares = {key: share for unit in scene.units() for key, share in self._shares_of(unit).items()}
        sizes = [*self._shares.values(), *[self._gradients[node] for node in self._weights.values()]]
        self._largest = largest_finite(sizes)

    def frames(self) -> list[Frame]:
        frames = [self._opening(), *map(self._forward, self.scene.units())]
        frames += [self._loss()] if self.scene.has_loss else []
        frames.append(self._turning())
        for layer in reversed(self.scene.layers):
            frames += [frame for unit in layer for frame in (self._delta(unit), self._weight_gradients(unit))]
        rest = [key for key, share in self._shares.items() if not math.isclose(share, self._total(key), abs_tol=1e-300)]
        return [*frames, *([self._other_rows(rest)] if rest or self._others else []), self._ending()]

    def _opening(self) -> Frame:
        say = "Each circle is a neuron, and each line a weight: blue is positive, orange is negative, wider is larger."
        if self._others:
            say += f" We follow row {self.scene.row} of the {self._others + 1} rows."
        say = " ".join(filter(None, [say, self.graph.change_note(), self.graph.adapter.warning()]))
        known = [f"x{i}" for i in range(len(self.scene.inputs))] + list(self._weights)
        return _frame("The inputs", say, ["Choose a neuron to open its boxes."], self._data(known))

    def _forward(self, unit: Unit) -> Frame:
        products = [self.graph.number(w) * x for w, x in zip(unit.weights, self._book.inputs(unit))]
        changes = [Change(id_of("p", unit, i), "data", brief(x), 0.0) for i, x in enumerate(products)]
        changes += self._data([id_of("z", unit), id_of("a", unit)])
        frame = _frame(f"Forward: {self.scene.title(unit)}", *self._book.forward(unit), changes)
        return (
            frame | self._lit(unit, _lines_into(unit)) | {"script": script_lines(self.script, [unit.z, unit.a], True)}
        )

    def _loss(self) -> Frame:
        say, lines = (
            "The outputs give the loss. The formulas call it L.",
            self._book.row_loss(self.scene.layers[-1]),
        )
        if self._others:
            say += f" It also has {counted(self._others, 'other row')} in it, through the same weights."
        say += " It has a penalty on the weights in it, too." * self._has_penalty
        lines = [f"this row: {line}" for line in lines] if self._others or self._has_penalty else lines
        lines.append(f"L = {show(self.graph.number(self.graph.root))}")
        return _frame("Forward: the loss", say, lines, self._data(["loss"])) | {"box": "loss"}

    def _turning(self) -> Frame:
        outputs = self.scene.layers[-1]
        say, lines = self._book.from_the_loss(outputs)
        if not self.scene.has_loss:
            say, lines = (
                f"The formulas call the output, {self._root}, L. It moves just as fast as itself.",
                ["∂L/∂L = 1"],
            )
        changes = [self._grad(id_of("a", unit), self._gradients[unit.a]) for unit in outputs if unit.activation]
        frame = _frame(
            "Backward: the start", f"Now we go back, to find how fast each number moves L. {say}", lines, changes
        )
        return frame | {"turns": True, "box": "loss" if self.scene.has_loss else None}

    def _delta(self, unit: Unit) -> Frame:
        following = self.scene.layers[unit.layer] if unit.layer < len(self.scene.layers) else []
        links = [(reader, i) for reader in following for i, x in enumerate(reader.inputs) if x is unit.a]
        readers = [(reader.weights[i], reader) for reader, i in links]
        changes = [
            self._grad(id_of(letter, unit), self._gradients[node]) for letter, node in (("a", unit.a), ("z", unit.z))
        ]
        frame = _frame(f"Backward: {self.scene.title(unit)}", *self._book.delta(unit, readers), changes)
        frame |= self._lit(unit, [id_of("w", reader, i) for reader, i in links])
        frame["script"] = script_lines(self.script, [unit.a], False)
        return frame | (self._ask_for_delta(unit, readers) if self.quiz and (readers or unit.activation) else {})

    def _weight_gradients(self, unit: Unit) -> Frame:
        shares, delta = self._shares_of(unit), self._gradients[unit.z]
        changes = [self._grad(key, share) for key, share in shares.items()]
        changes += [self._grad(id_of("p", unit, i), delta) for i in range(len(unit.weights))]
        say, lines = self._book.weights(unit)
        say += " That is this row's share." if self._others else ""
        frame = _frame(f"Backward: the weights of {self.scene.title(unit)}", say, lines, changes)
        frame |= self._lit(unit, _lines_into(unit)) | {"script": script_lines(self.script, [unit.z], False)}
        return frame | {"chips": self._chips(shares)} | (self._ask_for_weights(unit) if self.quiz else {})

    def _other_rows(self, keys: Sequence[str]) -> Frame:
        title = "Backward: the other rows" if self._others else "Backward: the rest of the loss"
        say = ["The other rows go back in the same way, and add their shares."] if self._others else []
        say += ["The loss also reads the weights themselves, as a penalty does. That adds too."] * self._has_penalty
        if self.graph.adapter.is_wrong:
            say = ["These are the gradients that your engine ends with."]
        lines = []
        for key in keys:
            share, total, weight = self._shares[key], self._total(key), self._weights[key]
            rest = [total - share]
            if self._others and self._has_penalty:
                rest = [self._from_other_rows[weight], total - share - self._from_other_rows[weight]]
            lines.append(f"{self.scene.name(weight)}: {' + '.join([show(share), *map(factor, rest)])} = {show(total)}")
        parts = ["this row", *["other rows"] * bool(self._others), *["penalty"] * self._has_penalty]
        changes = [self._grad(key, self._total(key)) for key in self._weights]
        return _frame(title, " ".join(say), [f"{' + '.join(parts)} = ∂L/∂w", *shortened(lines, 4)], changes)

    @cached_property
    def _from_other_rows(self) -> dict[Value | None, float]:
        totals = defaultdict[Value | None, float](float)
        for unit in (unit for unit in self.scene.network.units if unit.row != self.scene.row):
            for weight, share in zip((*unit.weights, unit.bias), (*self._book.shares(unit), self._gradients[unit.z])):
                totals[weight] += share
        return totals

    @cached_property
    def _has_penalty(self) -> bool:
        """Whether anything but the neurons reads a weight."""
        network, weights = self.scene.network, set(self._weights.values())
        sums = network.inner_nodes | {unit.z for unit in network.units}
        return any(node not in sums and not weights.isdisjoint(node.inputs) for node in self.graph.results)

    def _ending(self) -> Frame:
        totals = {key: self._total(key) for key in self._weights}
        say = closing_words(self.graph, self.scene.name, list(self._weights.values()))
        return _frame("Done", f"{say} The lines now show the gradients.", [], []) | {"chips": self._chips(totals)}

    def _ask_for_delta(self, unit: Unit, readers: Sequence[tuple[Value, Unit]]) -> Frame:
        arrived, slope, number = self._gradients[unit.a], unit.slope(), self.graph.number
        pairs = [(number(w), self._gradients[reader.z]) for w, reader in readers]
        given = (
            [f"the slope of {unit.activation} at z = {show(number(unit.z))} is {show(slope)}"]
            if unit.activation
            else []
        )
        if 0 < len(pairs) <= 4:
            given += [f"a line with w = {show(w)} leads to δ = {show(later)}" for w, later in pairs]
            by_hand = sum(as_shown(w) * as_shown(later) for w, later in pairs)
        else:
            given.append(f"the gradient of its output is {show(arrived)}")
            by_hand = as_shown(arrived)
        slips = [(arrived, "That is the gradient of its output. Multiply it by the slope of the activation.")]
        slips.append((slope, "That is the slope of the activation alone. Multiply it by the gradient of the output."))
        hint = "Add up weight times δ over its outgoing lines, and multiply by the slope of its activation."
        hint = hint if 0 < len(pairs) <= 4 else "Multiply the gradient of its output by the slope of its activation."
        asked = question(
            "What is this neuron's δ?",
            self._gradients[unit.z],
            [by_hand * as_shown(slope)],
            slips if unit.activation else [],
            hint,
        )
        return _asking(given, [asked] if math.isfinite(self._gradients[unit.z]) else [])

    def _ask_for_weights(self, unit: Unit) -> Frame:
        delta, inputs, shares = self._gradients[unit.z], self._book.inputs(unit), self._book.shares(unit)
        i = max(
            range(len(inputs)), key=lambda i: (inputs[i] not in (0.0, 1.0), inputs[i] != 0.0)
        )  # 0 and 1 teach little
        name, weight = self.scene.name(unit.weights[i]), self.graph.number(unit.weights[i])
        given = [
            f"δ = {show(delta)}",
            f"{name} = {show(weight)}",
            f"its input, {self.scene.input_name(unit, i)} = {show(inputs[i])}",
        ]
        slips = [
            (delta * weight, "That is δ times the weight itself. A weight's slope is its input."),
            (delta, "That is δ alone. Multiply it by the weight's input."),
            (inputs[i], "That is the input alone. Multiply it by δ."),
        ]
        ask = (
            f"What does this row add to the gradient of {name}?"
            if self._others
            else f"What is the gradient of {name} from δ?"
        )
        asked = question(
            ask, shares[i], [as_shown(delta) * as_shown(inputs[i])], slips, "Multiply δ by the weight's input."
        )
        return _asking(given, [asked] if math.isfinite(shares[i]) else [])

    def _shares_of(self, unit: Unit) -> dict[str, float]:
        shares = dict(zip(_lines_into(unit), self._book.shares(unit)))
        return shares | ({id_of("b", unit): self._gradients[unit.z]} if unit.bias else {})

    def _total(self, key: str) -> float:
        return self._gradients[self._weights[key]]

    def _lit(self, unit: Unit, lines: list[str]) -> Frame:
        return {"box": id_of("z", unit), "arrows": lines}

    def _data(self, keys: Iterable[str]) -> list[Change]:
        return [Change(key, "data", brief(self.scene.data(key)), 0.0) for key in keys]

    def _grad(self, key: str, gradient: float) -> Change:
        return Change(key, "grad", brief(gradient), tint_of(gradient, self._largest))

    def _chips(self, gradients: dict[str, float]) -> list[Chip]:
        nodes = {key: self._weights[key] for key in gradients}
        return [
            Chip(
                self.scene.name(nodes[key]),
                show(x),
                tint_of(x, self._largest),
                self.graph.names.long(nodes[key]),
                key,
                "grad",
            )
            for key, x in gradients.items()
        ]


def _frame(title: str, say: str, lines: list[str], changes: list[Change]) -> Frame:
    return Frame(title=title, say=say, text="\n".join(lines), changes=changes, box=None, arrows=[], chips=[])


def _lines_into(unit: Unit) -> list[str]:
    return [id_of("w", unit, i) for i in range(len(unit.weights))]


def _asking(given: list[str], questions: list[Question]) -> Frame:
    return {"given": "\n".join(given), "questions": questions}
