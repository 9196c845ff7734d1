"""Pairs each row with its target, and checks that the model, the loss and the data fit together."""

import math
from copy import replace
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .. import ops
from ..autodiff.pytree import tree_leaves
from ..compiler.model_tracer import declared_state
from ..data.columns import column_names
from ..data.tables import items, rereadable
from ..engine import Value
from ..graph import is_softmax
from ..nn.activations import ACTIVATIONS, BY_OP
from ..nn.classification import Decision, last_activation, last_op
from ..nn.contents import contents, notes_of
from ..nn.data_spec import DataSpec, Label, spec_of
from ..nn.list_rows import as_a_list
from ..nn.modes import evaluating
from ..nn.module import Model, learned_columns, read_inputs
from .losses import Loss, LossFunction, class_index, declaration_of
from .targets import read_targets

type Example = list[float]  # a row, with its targets on the end


# A last activation is far from reaching the targets if the least loss that it leaves is this share of their variance.
_OUT_OF_REACH = 0.1


@dataclass
class Data:
    """Checked rows, each with its targets on the end, after so many `inputs`."""

    examples: list[Example]
    inputs: int
    outputs: int  # of the model
    labels: list[Label] | None  # as the user gave them, if each row has one
    spec: DataSpec
    trial: list[object]  # what the model gave for the first row

    @cached_property
    def targets(self) -> list[Any]:
        """One per row, or a list per row."""
        return [row[-1] if len(row) == self.inputs + 1 else row[self.inputs :] for row in self.examples]


def read_data(model: Model, loss: LossFunction | None, X: object, y: object, like: Data | None = None) -> Data:
    """With `like`, this is validation data, and it must have the same columns and classes."""
    prefix, declared = "validation " if like else "", declaration_of(loss) if loss else None
    X, y = rereadable(X), rereadable(y)
    known = like.spec if like else replace(spec_of(model), columns=learned_columns(model, X))
    rows = read_inputs(model, X, f"{prefix}X", known.columns)
    if len(rows) != (count := len(items(y, f"{prefix}y"))):
        raise ValueError(f"{prefix}X has {len(rows)} rows, but {prefix}y has {count}. Give one target per row.")
    if not rows:
        raise ValueError(f"{prefix}X has no rows.")
    outputs = _trial_outputs(model, rows[0], X)
    if loss and declared:
        _check_outputs(outputs, declared, loss.__name__)
    targets = read_targets(y, f"{prefix}y", declared, len(outputs), known, is_validation=like is not None)
    if declared:
        _check_targets(targets.rows, declared, len(outputs), f"{prefix}y")
    if declared and declared.takes == "estimates" and not like:
        _refuse_out_of_reach(outputs, targets.rows)
    activation = "" if targets.spec.threshold is None else last_op(outputs[0])
    spec = replace(targets.spec, columns=known.columns or column_names(X), activation=activation)
    examples = [row + target for row, target in zip(rows, targets.rows, strict=True)]
    return Data(examples, len(rows[0]), len(outputs), targets.labels, spec, outputs)


def _trial_outputs(model: Model, row: list[float], X: object) -> list[object]:
    with evaluating():
        with as_a_list(model, row, X) as given:
            outputs = model(given)
        if declared_state(model) is None and any(_has_new_attributes(part) for _, part in contents(model)):
            outputs = model(list(row))  # what the first call made counts as weights once a second has kept it
    return tree_leaves(outputs)


def _has_new_attributes(part: object) -> bool:
    notes = notes_of(part)
    return notes is not None and False in notes.assigned.values()


def read_validation(model: Model, loss: LossFunction, validation: object, like: Data) -> Data | None:
    if validation is None:
        return None
    if not isinstance(validation, (tuple, list)) or len(validation) != 2:
        raise TypeError(f"validation must be a pair (X, y), but it is {validation!r:.60}.")
    data = read_data(model, loss, validation[0], validation[1], like=like)
    given, wanted = ((part.inputs, len(part.examples[0]) - part.inputs) for part in (data, like))
    if given != wanted:
        raise ValueError(
            f"validation has rows of {given[0]} inputs and {given[1]} targets, "
            f"but X and y have {wanted[0]} and {wanted[1]}."
        )
    return data


def _refuse_out_of_reach(outputs: list[object], targets: list[list[float]]) -> None:
    for output, column in zip(outputs, zip(*targets)):
        activation = ACTIVATIONS[last_activation(output) or "linear"]
        low, high = activation.range
        if min(column) >= low and max(column) <= high:
            continue
        gaps = [max(low - target, target - high, 0.0) for target in column]
        mean = math.fsum(column) / len(column)
        if math.sumprod(gaps, gaps) > _OUT_OF_REACH * math.dist(column, [mean] * len(column)) ** 2:
            reach = f"is never below {low:g}" if high == math.inf else f"stays between {low:g} and {high:g}"
            raise ValueError(
                f"The model ends with a {activation.name}, which {reach}, but y runs from {min(column):.4g} to "
                f'{max(column):.4g}. Give the last layer activation="linear" (in an MLP, output_activation="linear"), '
                "or scale y into that range."
            )


def _check_outputs(outputs: list[object], loss: Loss, name: str) -> None:
    last = outputs[0] if outputs and isinstance(outputs[0], Value) else Value(0.0)
    activation = BY_OP.get(last.rule)
    is_probability = is_softmax(last) or (activation and activation.range == (0, 1))
    if loss.takes == "logits" and is_probability:
        squashing = activation.name if activation else "softmax"
        other = ", or the loss binary_cross_entropy" if loss.decision == Decision((0, 1), 0.0) else ""
        raise ValueError(
            f"{name} works on raw scores (logits), but the model ends with a {squashing}. "
            f'Use a linear output (output_activation="linear"){other}.'
        )
    if loss.takes == "probabilities" and not is_probability and (activation or last.rule is ops.DOT):
        raise ValueError(
            f"{name} needs a probability, but the model's output can leave the range 0 to 1. "
            'Use output_activation="sigmoid", or the loss binary_cross_entropy_with_logits.'
        )
    if loss.takes == "logits" and loss.decision and activation and activation.range[0] > -1:
        raise ValueError(
            f"{name} needs a raw score that can be negative, but the model ends with a {activation.name}. "
            'Give the last layer activation="linear" (in an MLP, output_activation="linear").'
        )
    if loss.per_class and len(outputs) < 2:
        raise ValueError(
            f"{name} needs one output per class, but the model has only one. "
            "Widen the last layer, or for two classes use the loss binary_cross_entropy_with_logits."
        )


def _check_targets(targets: list[list[float]], loss: Loss, outputs: int, name: str) -> None:
    width = len(targets[0])
    by_index = loss.per_class and width == 1
    if width != outputs and not by_index:
        hint = ' If the targets are class numbers, use loss="cross_entropy".' if width == 1 else ""
        raise ValueError(f"The model has {outputs} outputs, but {name}[0] has {width} numbers.{hint}")
    check = (lambda target: class_index(target, outputs)) if by_index else loss.check_target
    if check is None:
        return
    for i, row in enumerate(targets):
        for j, target in enumerate(row):
            try:
                check(target)
            except ValueError as error:
                raise ValueError(f"{name}[{i}]{f'[{j}]' if width > 1 else ''}: {error}") from None
