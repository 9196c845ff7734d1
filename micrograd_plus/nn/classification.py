"""From a model's outputs to classes. `classify`, accuracy and the pictures all go by this one rule."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .. import ops
from .._core.checks import check_float
from .modes import evaluating


class Decision(NamedTuple):
    """One output means the class `high` if it is above `threshold`, and else `low`."""

    threshold: float | None = None
    low: int = 0
    high: int = 1


def decision_of(
    model: Any,
    row: Sequence[float],
    threshold: float | None,
    labels: Iterable[float] = (),
    noted: Decision | None = None,
) -> Decision:
    """The cut of a model with one output: the one that is given, or that `fit` noted, or that cannot be otherwise."""
    cut: Decision = noted or getattr(model, "_cut", None) or Decision()
    pair = sorted(set(labels))
    if cut.threshold is None and len(pair) == 2 and pair != [0, 1]:  # only with 0 and 1 could it be a logit
        cut = Decision(sum(pair) / 2, *map(int, pair))
    if threshold is not None:
        return cut._replace(threshold=check_float(threshold, "threshold"))
    if cut.threshold is not None:
        return cut
    with evaluating():
        rule = getattr(model(list(row)), "rule", None)
    if rule is ops.SIGMOID or (rule is not None and rule.value is ops.STEP.value):
        return Decision(0.5)
    raise ValueError(
        "Nothing tells where this model's output changes class. Give threshold=0 if it is a raw score (a logit), "
        "or threshold=0.5 if it was trained to equal labels of 0 and 1."
    )


def classes_of(outputs: Sequence[Any], cut: Decision | None) -> list[int]:
    """With several outputs there is no cut, and the largest wins."""
    if cut is None:
        return [scores.index(max(scores)) for scores in outputs]
    return [cut.high if output > cut.threshold else cut.low for output in outputs]
