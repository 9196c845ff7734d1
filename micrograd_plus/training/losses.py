"""Losses, with PyTorch's meanings. Each takes `(prediction, target)` and gives one Value.

Either side may be a number, a Value, or a list or array of them, and lists may be nested.
"""

import math
from collections.abc import Callable, Sized
from dataclasses import dataclass
from typing import Any, Literal

from .. import ops
from .._core.checks import as_items, check_real, is_list
from .._core.trust import traceable
from ..engine import Value, apply
from ..functions import logsumexp, mean, total
from ..nn.classification import Decision
from ..ops import Number, Op

type LossFunction = Callable[[Any, Any], Value]


@dataclass(frozen=True)
class Loss:
    """Declares the function under it as a loss: `fit` then knows it by name, checks the data, and compiles it."""

    takes: Literal["estimates", "logits", "probabilities"]  # what the model's outputs must be. Estimates aim at targets
    check_target: Callable[[float], float] | None = None  # raises a ValueError for a target that it cannot take
    decision: Decision | None = None  # where one output that is trained on this loss changes class
    per_class: bool = False  # whether it needs one output per class, so that a single target is a class's number

    def __call__[F: LossFunction](self, function: F) -> F:
        BY_NAME[function.__name__], DECLARED[function] = function, self
        return traceable(function)


BY_NAME: dict[str, LossFunction] = {}
DECLARED: dict[LossFunction, Loss] = {}


def declaration_of(loss: object) -> Loss | None:
    """None for a loss of the user's own."""
    return next((declaration for function, declaration in DECLARED.items() if function is loss), None)


def sign_label(target: float) -> float:
    if target not in (-1.0, 1.0):
        raise ValueError(f"hinge needs targets of -1 and 1, not {target:g}. Turn 0/1 labels into these with 2 * y - 1.")
    return target


def probability(target: float) -> float:
    if not 0.0 <= target <= 1.0:
        raise ValueError(f"This loss needs targets from 0 to 1, not {target:g}. For -1/1 labels, use (y + 1) / 2.")
    return target


def class_index(target: float, classes: int) -> int:
    if not 0 <= target < classes or target % 1:
        raise ValueError(f"With {classes} outputs, a class is a whole number from 0 to {classes - 1}, not {target:g}.")
    return int(target)


@Loss(takes="estimates")
def mse(prediction: object, target: object) -> Value:
    """The mean of the squared errors.

    >>> mse([1, 2], [0, 0]).data
    2.5
    """
    return _reduce(mean, [(p - t) ** 2 for p, t in _pairs(prediction, target)])


@Loss(takes="estimates")
def sse(prediction: object, target: object) -> Value:
    """The sum of the squared errors.

    >>> sse([1, 2], [0, 0]).data
    5.0
    """
    return _reduce(total, [(p - t) ** 2 for p, t in _pairs(prediction, target)])


@Loss(takes="estimates")
def mae(prediction: object, target: object) -> Value:
    """The mean of the absolute errors.

    >>> mae([1, -2], [0, 0]).data
    1.5
    """
    return _reduce(mean, [abs(p - t) for p, t in _pairs(prediction, target)])


@Loss(takes="logits", check_target=sign_label, decision=Decision((-1, 1), 0.0))
def hinge(prediction: object, target: object) -> Value:
    """The mean of `max(0, 1 - target * prediction)`, for targets of -1 and 1.

    >>> hinge([0.5, -3], [1, -1]).data
    0.25
    """
    return _reduce(mean, [(1.0 - SIGN_LABEL(t) * p).relu() for p, t in _pairs(prediction, target)])


@Loss(takes="probabilities", check_target=probability, decision=Decision((0, 1), 0.5))
def binary_cross_entropy(prediction: object, target: object) -> Value:
    """The mean surprise at a target of 0 or 1, given the predicted probability of 1. At most 100.

    >>> round(binary_cross_entropy(0.5, 1).data, 4)
    0.6931
    """
    return _reduce(mean, [BINARY_CROSS_ENTROPY(p, PROBABILITY(t)) for p, t in _pairs(prediction, target)])


@Loss(takes="logits", check_target=probability, decision=Decision((0, 1), 0.0))
def binary_cross_entropy_with_logits(prediction: object, target: object) -> Value:
    """`binary_cross_entropy` of `prediction.sigmoid()`, but exact however sure the model is.

    >>> binary_cross_entropy_with_logits(-1000, 1).data
    1000.0
    """
    return _reduce(mean, [z.softplus() - PROBABILITY(t) * z for z, t in _pairs(prediction, target)])


@Loss(takes="logits", check_target=probability, per_class=True)
def cross_entropy(logits: object, target: object) -> Value:
    """The surprise at the right class, given one raw score per class.

    `target` is the class's index, or a probability per class. Rows of logits give the mean.

    >>> cross_entropy([1000, -1000], 1).data
    2000.0
    """
    scores, targets = as_items(logits), as_items(target)
    if scores and _is_nested(scores[0]):
        scores = list(map(as_items, scores))
        if any(map(_is_nested, scores[0])):
            raise ValueError("cross_entropy takes one score per class, or rows of those, but these have three axes.")
        _same_length(scores, targets)
        return mean([cross_entropy(row, label) for row, label in zip(scores, targets, strict=True)])
    normaliser = logsumexp(scores)
    if len(targets) != 1:
        _same_length(scores, targets)
        # A class with a target of 0 adds nothing, even where its score is -inf.
        return total([ops.SAFE_MUL(PROBABILITY(_operand(t)), normaliser - score) for t, score in zip(targets, scores)])
    index = _operand(targets[0])
    if isinstance(index, Value):
        return normaliser - apply(PICK, (index, *scores))
    score: Number = scores[class_index(index, len(scores))]
    return normaliser - score


__all__ = sorted(BY_NAME)


def _pairs(prediction: object, target: object) -> list[tuple[Value, Number]]:
    predictions, targets = as_items(prediction), as_items(target)
    _same_length(predictions, targets)
    pairs = []
    for p, t in zip(predictions, targets, strict=True):
        if _is_nested(p) or _is_nested(t):
            pairs += _pairs(p, t)
        else:
            pairs.append(
                (p if isinstance(p, Value) else apply(ops.IDENTITY, (check_real(p, "A prediction"),)), _operand(t))
            )
    return pairs


def _is_nested(side: object) -> bool:
    return not isinstance(side, (Value, float, int)) and is_list(side)  # the first test is much quicker


def _operand(target: object) -> Number:
    return target if isinstance(target, Value) or type(target) is float else check_real(target, "A target")


def _same_length(predictions: Sized, targets: Sized) -> None:
    if len(predictions) != len(targets) or not len(targets):
        raise ValueError(f"A loss needs one target per prediction, but got {len(targets)} for {len(predictions)}.")


def _reduce(combine: Callable[[list[Value]], Value], terms: list[Value]) -> Value:
    return terms[0] if len(terms) == 1 else combine(terms)


# The checks on targets are ops that hand their input on. On a plain number they make no node, and
# in compiled code, where the target is a variable, they still run.


def _pick(index: float, *scores: float) -> float:
    return scores[class_index(index, len(scores))]


def _floored_log(p: float) -> float:
    return max(math.log(p), -100.0) if p else -100.0


def _surprise(p: float, t: float) -> float:
    return 0.0 - t * _floored_log(p) - (1.0 - t) * _floored_log(1.0 - p)


def _surprise_slopes(out: Number, p: Number, t: Number) -> tuple[Number, Number]:
    return (p - t) / ops.MAXIMUM(p * (1.0 - p), 1e-12), ops.SAFE_LOG(1.0 - p) - ops.SAFE_LOG(p)


def _pick_slopes(out: Number, index: Number, *scores: Number) -> tuple[Number, ...]:
    return 0.0, *[ops.SAME(index, float(k)) for k in range(len(scores))]


SIGN_LABEL = Op("label", sign_label, ops.IDENTITY.slopes, needs="-1 or 1", like=ops.IDENTITY)
PROBABILITY = Op("probability", probability, ops.IDENTITY.slopes, needs="a number from 0 to 1", like=ops.IDENTITY)
PICK = Op("pick", _pick, _pick_slopes, needs="the number of a class")
BINARY_CROSS_ENTROPY = Op(
    "binary_cross_entropy", _surprise, _surprise_slopes,
    needs="a prediction from 0 to 1; end the model with a sigmoid, or use binary_cross_entropy_with_logits",
)  # fmt: skip
