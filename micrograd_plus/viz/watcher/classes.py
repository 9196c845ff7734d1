"""Whether the targets are classes, and if so what they are called, how they look, and which the model picks."""

import math
from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass

from ...nn.classification import Decision, decision_of
from ...nn.module import Model
from ...training.examples import Data
from .. import colours
from .content import Look
from .rows import Target


@dataclass
class Classes:
    """On the page a class goes by its position among the `names`."""

    names: list[str]
    decision: Decision  # gives a position
    codes: Sequence[float]  # the target that stands for each class

    @property
    def is_logit(self) -> bool:
        """Whether the one output is a raw score for the classes 0 and 1."""
        return self.decision.threshold == 0.0 and self.codes[0] == 0

    def position_of(self, target: Target) -> int:
        return target.index(1) if isinstance(target, list) else self.codes.index(target)

    def picked(self, outputs: Sequence[Sequence[float]]) -> list[int | None]:
        """`outputs` has each output's number at each row. A row that gives nan gets no class."""
        return [None if any(map(math.isnan, row)) else self.decision(row) for row in zip(*outputs)]


def classes_of(model: Model, data: Data, held_out: Data | None) -> Classes | None:
    targets = [*data.targets, *(held_out.targets if held_out else [])]
    if data.outputs == 1:
        return None if isinstance(targets[0], list) else _two_classes(model, data, set(targets))
    positions, spec = tuple(range(data.outputs)), data.spec
    names = next(names for names in (spec.classes, spec.target_names, positions) if len(names) == data.outputs)
    classes = Classes(list(map(str, names)), Decision(positions), positions)
    if isinstance(targets[0], list):
        return classes if not spec.multi_label and all(_is_one_hot(row, data.outputs) for row in targets) else None
    if set(targets) <= set(positions):
        return classes
    codes = [label for label in names if not isinstance(label, str)]  # the user's own loss gets the labels as they are
    return replace(classes, codes=codes) if set(targets) <= set(codes) else None


def class_look(position: int, classes: int) -> Look:
    if classes == 2:
        return Look(colours.POSITIVE, 3) if position else Look(colours.NEGATIVE, 0)
    return Look(colours.CLASSES[position % len(colours.CLASSES)], (0, 3, 4, 5)[position % 4])


def _two_classes(model: Model, data: Data, labels: set[float]) -> Classes | None:
    if labels not in ({0, 1}, {-1, 1}):
        return None
    try:
        decision = decision_of(model, data.examples[0][: data.inputs], spec=data.spec)
    except ValueError:  # with no known threshold, it is shown as a regression
        return None
    codes = sorted(map(int, labels))
    names = data.spec.classes if len(data.spec.classes) == 2 else codes
    return Classes(list(map(str, names)), replace(decision, classes=(0, 1)), codes)


def _is_one_hot(row: list[float], outputs: int) -> bool:
    """The other classes may be marked with -1, as suits a tanh."""
    return len(row) == outputs and row.count(1) == 1 and set(row) in ({0, 1}, {-1, 1})
