"""Pairs each row with its target, and checks that the model, the loss and the data fit together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .. import ops
from .._core.checks import as_items, is_object_array
from ..autodiff.pytree import tree_leaves
from ..data.columns import column_names
from ..data.tables import read_rows, rereadable
from ..engine import Value
from ..graph import ancestors, is_softmax
from ..nn.activations import BY_OP
from ..nn.classification import Decision, learned_decision
from ..nn.modes import evaluating
from ..nn.module import Model, read_inputs
from .losses import Loss, LossFunction, class_index, declaration_of

type Example = list[float]  # a row, with its targets on the end


@dataclass
class Data:
    """Checked rows, each with its targets on the end, after so many `inputs`."""

    examples: list[Example]
    inputs: int
    columns: tuple[str, ...]
    target_columns: tuple[str, ...]
    decision: Decision | None  # where one output that is trained on this changes class

    @cached_property
    def targets(self) -> list[Any]:
        """One per row, or a list per row."""
        return [row[-1] if len(row) == self.inputs + 1 else row[self.inputs :] for row in self.examples]

    def output_count(self, model: Model) -> int:
        with evaluating():
            return len(as_items(model(self.examples[0][: self.inputs])))


def read_data(
    model: Model, loss: LossFunction, X: object, y: object, trained: Sequence[Value] = (), like: Data | None = None
) -> Data:
    """With `like`, this is validation data, and its columns are put in the same order."""
    prefix, declared = "validation " if like else "", declaration_of(loss)
    X, y = rereadable(X), rereadable(y)
    rows = read_inputs(model, X, f"{prefix}X", like.columns if like else ())
    # The user's own loss may well use a whole-number target as an index.
    targets = read_rows(y, f"{prefix}y", keep=None if declared else "ints", columns=like.target_columns if like else ())
    if len(rows) != len(targets):
        raise ValueError(f"{prefix}X has {len(rows)} rows, but {prefix}y has {len(targets)}. Give one target per row.")
    if not rows:
        raise ValueError(f"{prefix}X has no rows.")
    for name, side in (("X", X), ("y", y)):
        _refuse_parameters(side, name, trained)
    if declared:
        with evaluating():
            outputs = as_items(model(list(rows[0])))
        _check_outputs(outputs, declared, loss.__name__)
        _check_targets(targets, declared, len(outputs), f"{prefix}y")
    examples = [row + target for row, target in zip(rows, targets, strict=True)]
    return Data(examples, len(rows[0]), column_names(X), column_names(y), _decision(model, declared, targets))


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


def _refuse_parameters(table: object, name: str, trained: Sequence[Value]) -> None:
    may_hold_values = isinstance(table, (list, tuple)) or is_object_array(table)
    values = [cell for cell in tree_leaves(table) if isinstance(cell, Value)] if trained and may_hold_values else []
    if values and not set(trained).isdisjoint(ancestors(values)):
        raise ValueError(
            f"{name} holds Values that are being trained, but fit reads only their numbers, once. "
            "Move them into the model, as with an Embedding, and put their indices in X."
        )


def _decision(model: object, loss: Loss | None, targets: list[list[float]]) -> Decision | None:
    if loss and loss.decision:
        return loss.decision
    labels = {target for row in targets for target in row}
    before = learned_decision(model)
    if before and labels < {before.low, before.high}:  # a further batch, which happens to hold one class
        return before
    for low in (0, -1):
        if labels == {low, 1} and len(targets[0]) == 1:
            aims_at_the_label = (loss and loss.takes == "estimates") or low == -1
            return Decision((low + 1) / 2 if aims_at_the_label else None, low, 1)
    return None


def _check_outputs(outputs: list[object], loss: Loss, name: str) -> None:
    last = outputs[0] if outputs and isinstance(outputs[0], Value) else Value(0.0)
    activation = BY_OP.get(last.rule)
    is_probability = is_softmax(last) or (activation and activation.range == (0, 1))
    if loss.takes == "logits" and is_probability:
        squashing = activation.name if activation else "softmax"
        other = ", or the loss binary_cross_entropy" if loss.decision == Decision(0.0) else ""
        raise ValueError(
            f"{name} works on raw scores (logits), but the model ends with a {squashing}. "
            f'Use a linear output (output_activation="linear"){other}.'
        )
    if loss.takes == "probabilities" and not is_probability and (activation or last.rule is ops.DOT):
        raise ValueError(
            f"{name} needs a probability, but the model's output can leave the range 0 to 1. "
            'Use output_activation="sigmoid", or the loss binary_cross_entropy_with_logits.'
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
