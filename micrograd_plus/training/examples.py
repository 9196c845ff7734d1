"""Pairs each row with its target, and checks that the model, the loss and the data fit together."""

from collections.abc import Callable
from typing import Any

from .. import ops
from ..engine import Value
from ..nn.module import input_count
from ..support.checks import as_items
from ..support.tables import read_rows
from . import losses

Loss = Callable[[Any, Any], Value]
Example = list[float]

_ON_SCORES = (losses.cross_entropy, losses.binary_cross_entropy_with_logits, losses.hinge)
_TARGET_CHECKS: dict[Loss, Callable[[float], float]] = {
    losses.hinge: losses.sign_label,
    losses.binary_cross_entropy: losses.probability,
    losses.binary_cross_entropy_with_logits: losses.probability,
    losses.cross_entropy: losses.probability,
}


def read_examples(model: Any, loss: Loss, X: Any, y: Any, prefix: str = "") -> tuple[list[Example], int]:
    """The checked rows, each with its targets on the end, and how many inputs come before those."""
    built_in = loss in losses.BY_NAME.values()
    rows = read_rows(X, f"{prefix}X", input_count(model))
    # The user's own loss may well use a whole-number target as an index.
    targets = read_rows(y, f"{prefix}y", keep_ints=not built_in)
    if len(rows) != len(targets):
        raise ValueError(f"{prefix}X has {len(rows)} rows, but {prefix}y has {len(targets)}. Give one target per row.")
    if not rows:
        raise ValueError(f"{prefix}X has no rows.")
    if built_in:
        outputs = as_items(model(list(rows[0])))
        _check_outputs(outputs, loss)
        _check_targets(targets, loss, len(outputs), f"{prefix}y")
    return [row + target for row, target in zip(rows, targets, strict=True)], len(rows[0])


def _check_outputs(outputs: list[Any], loss: Loss) -> None:
    last = outputs[0] if outputs and isinstance(outputs[0], Value) else Value(0.0)
    if last.rule is ops.DIV and [source.rule for source in last.inputs] == [ops.EXP, ops.TOTAL]:
        squashed = "softmax"
    else:
        squashed = "sigmoid" if last.rule is ops.SIGMOID else ""
    if squashed and loss in _ON_SCORES:
        other = ", or the loss binary_cross_entropy" if loss is losses.binary_cross_entropy_with_logits else ""
        raise ValueError(
            f"{loss.__name__} works on raw scores (logits), but the model ends with a {squashed}. "
            f'Use a linear output (output_activation="linear"){other}.'
        )
    if loss is losses.binary_cross_entropy and last.rule in (ops.DOT, ops.TANH, ops.RELU, ops.LEAKY_RELU):
        raise ValueError(
            "binary_cross_entropy needs a probability, but the model's output can leave the range 0 to 1. "
            'Use output_activation="sigmoid", or the loss binary_cross_entropy_with_logits.'
        )
    if loss is losses.cross_entropy and len(outputs) < 2:
        raise ValueError(
            "cross_entropy needs one output per class, but the model has only one. "
            "Widen the last layer, or for two classes use the loss binary_cross_entropy_with_logits."
        )


def _check_targets(targets: list[list[float]], loss: Loss, outputs: int, name: str) -> None:
    width = len(targets[0])
    by_index = loss is losses.cross_entropy and width == 1
    if width != outputs and not by_index:
        hint = ' If the targets are class numbers, use loss="cross_entropy".' if width == 1 else ""
        raise ValueError(f"The model has {outputs} outputs, but {name}[0] has {width} numbers.{hint}")
    check = (lambda target: losses.class_index(target, outputs)) if by_index else _TARGET_CHECKS.get(loss)
    if check is None:
        return
    for i, row in enumerate(targets):
        for j, target in enumerate(row):
            try:
                check(target)
            except ValueError as error:
                raise ValueError(f"{name}[{i}]{f'[{j}]' if width > 1 else ''}: {error}") from None
