"""Reads `y` as the loss needs it, and works out which classes it stands for."""

from collections.abc import Sequence
from copy import replace
from typing import NamedTuple

from ..data.columns import NamedRow, Names, column_names, is_series
from ..data.labels import read_labels
from ..data.tables import read_rows
from ..nn.data_spec import DataSpec, Label
from .losses import Loss

type Rows = list[list[float]]


class Targets(NamedTuple):
    rows: Rows  # as the loss is given them
    labels: list[Label] | None  # as the user gave them, if each row has one
    spec: DataSpec


def read_targets(
    y: object, name: str, loss: Loss | None, outputs: int, known: DataSpec, is_validation: bool
) -> Targets:
    """`loss` is None for the user's own. `known` is from an earlier `fit`, or for validation from the training data."""
    labels = read_labels(y, name)
    names = _target_names(y, known)
    if not is_validation and isinstance(y, list) and y and isinstance(y[0], NamedRow):
        _refuse_other_order(column_names(y), names, name)
    if labels and loss and (codes := _codes(loss, outputs)):
        if not known.classes and set(labels) <= set(known.target_names):  # it has learned them from one-hot columns
            known = replace(known, classes=known.target_names)
        classes = _classes(set(labels), codes, known, name, is_validation)
        code_of = {label: float(code) for label, code in zip(classes, codes)}
        if code_of.keys() >= set(labels):
            threshold = loss.decision.threshold if loss.decision else None
            return Targets([[code_of[label]] for label in labels], labels, DataSpec((), names, classes, threshold))
    if labels and isinstance(labels[0], str):
        raise TypeError(
            f'{name}[0] is the text {labels[0]!r:.40}. For classes use loss="cross_entropy", with one output for each, '
            'or for two classes and one output "binary_cross_entropy_with_logits". Else convert it to numbers.'
        )
    # The user's own loss may well use a whole-number target as an index.
    rows = read_rows(y, name, keep=None if loss else "ints", columns=names if len(names) > 1 else ())
    if is_validation and labels and {frozenset(labels), frozenset(known.classes)} == _TWO_CONVENTIONS:
        raise other_labels(name, set(labels), known.classes)
    return Targets(rows, labels, replace(_implied(rows, labels, loss, outputs, known), target_names=names))


_TWO_CONVENTIONS = {frozenset({0, 1}), frozenset({-1, 1})}


def _target_names(y: object, known: DataSpec) -> Names:
    """Several targets keep the order in which they were first learned."""
    own = getattr(y, "name", None) if is_series(y) or hasattr(type(y), "to_frame") else None
    given = (own,) if isinstance(own, str) and own else column_names(y)
    return known.target_names if len(known.target_names) > 1 and len(given) != 1 else given


def _refuse_other_order(scaled: Names, learned: Names, name: str) -> None:
    """Predictions have no names, so the scaler that made these rows would later take their columns for its own."""
    if scaled != learned and sorted(scaled) == sorted(learned):
        raise ValueError(
            f"{name} was scaled with the columns {list(scaled)!s:.200}, but the model's outputs stand for "
            f"{list(learned)!s:.200}. Put the columns in that order before you scale them."
        )


def _codes(loss: Loss, outputs: int) -> Sequence[int]:
    """The targets that a classifying loss takes for its classes."""
    if loss.per_class:
        return range(outputs)
    return list(map(int, loss.decision.classes)) if loss.decision and outputs == 1 else []


def _classes(
    labels: set[Label], codes: Sequence[int], known: DataSpec, name: str, is_validation: bool
) -> tuple[Label, ...]:
    if len(known.classes) == len(codes) and labels <= set(known.classes):  # perhaps a batch that lacks some classes
        return known.classes
    if is_validation and known.classes:
        raise other_labels(name, labels, known.classes)
    if len(labels) == len(codes):
        _refuse_shift(known.classes, classes := tuple(sorted(labels)), name)
        return classes
    if any(isinstance(label, str) for label in labels):
        raise ValueError(
            f"{name} has {len(labels)} classes, {sorted(labels)!s:.200}, but with this loss the model tells "
            f'{len(codes)} apart. Look for a misspelt label, or use loss="cross_entropy" with one output per class.'
        )
    return tuple(codes)  # a number that is not among these will be named by the loss's own check


def _refuse_shift(before: tuple[Label, ...], now: tuple[Label, ...], name: str) -> None:
    if len(before) == len(now) and any(old != new and new in before for old, new in zip(before, now)):
        raise ValueError(
            f"{name} has the labels {list(now)!s:.200}, but the model's outputs stand for {list(before)!s:.200}, so a "
            f"class would change its place. Use a new model, and before its first fit write model.data_spec = "
            f"DataSpec(classes={now!r:.200})."
        )


def other_labels(name: str, labels: set[Label], classes: Sequence[Label]) -> ValueError:
    return ValueError(
        f"{name} has the labels {sorted(labels)!s:.200}, but the model's classes are {list(classes)!s:.200}. "
        "Give both the same labels."
    )


def _implied(rows: Rows, labels: list[Label] | None, loss: Loss | None, outputs: int, known: DataSpec) -> DataSpec:
    """The classes of targets that the loss is given as they are."""
    if loss and loss.decision:
        classes = known.classes if outputs == 1 and len(known.classes) == 2 else loss.decision.classes
        return DataSpec((), (), classes, loss.decision.threshold, multi_label=outputs > 1)
    if outputs > 1 and labels:
        return (
            DataSpec(classes=tuple(sorted(set(labels))))
            if len(set(labels)) == outputs
            else _known_classes(known, labels)
        )
    cells = {cell for row in rows for cell in row}
    is_one_hot = outputs > 1 and not known.multi_label and all(row.count(1) == 1 for row in rows)
    if is_one_hot or (loss and loss.per_class):
        return DataSpec(classes=known.classes if len(known.classes) == outputs and not known.multi_label else ())
    if any(cell % 1 for cell in cells):
        return DataSpec()
    pair = known.classes if len(known.classes) == 2 and cells <= set(known.classes) else tuple(sorted(map(int, cells)))
    if len(pair) != 2:
        return DataSpec()
    return DataSpec((), (), pair, sum(map(float, pair)) / 2 if loss else None, multi_label=outputs > 1)


def _known_classes(known: DataSpec, labels: list[Label]) -> DataSpec:
    return DataSpec(classes=known.classes if set(labels) <= set(known.classes) else ())
