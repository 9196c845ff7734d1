"""From a model's outputs to classes. `classify`, accuracy and the pictures all go by this one rule."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from .. import ops
from .._core.checks import check_float
from .activations import BY_OP
from .data_spec import spec_of
from .modes import evaluating


class Decision(NamedTuple):
    """One output means the class `high` if it is above `threshold`, and else `low`."""

    threshold: float | None = None
    low: int = 0
    high: int = 1


def learned_decision(model: object) -> Decision | None:
    spec = spec_of(model)
    return Decision(spec.threshold, *spec.classes) if spec.classes else None


def decision_of(
    model: Callable[[list[float]], object],
    row: Sequence[float],
    threshold: float | None,
    labels: Iterable[float] = (),
    noted: Decision | None = None,
) -> Decision:
    """Where a model with one output changes class.

    A `threshold` that is given comes first, then what `fit` noted. Failing those, the labels or the last op may tell.
    """
    decision = noted or learned_decision(model) or Decision()
    pair = sorted(set(labels))
    if decision.threshold is None and len(pair) == 2 and pair != [0, 1]:  # only with 0 and 1 could it be a logit
        decision = Decision(sum(pair) / 2, *map(int, pair))
    if threshold is not None:
        return decision._replace(threshold=check_float(threshold, "threshold"))
    if decision.threshold is not None:
        return decision
    with evaluating():
        rule = getattr(model(list(row)), "rule", None)
    if rule and (rule.value is ops.STEP.value or (rule in BY_OP and BY_OP[rule].range == (0, 1))):
        return Decision(0.5)
    raise ValueError(
        "Nothing tells where this model's output changes class. Give threshold=0 if it is a raw score (a logit), "
        "or threshold=0.5 if it was trained to equal labels of 0 and 1."
    )


def classes_of(outputs: Sequence[Any], decision: Decision | None) -> list[int]:
    """With several outputs there is no decision to make: the largest wins."""
    if decision is None:
        return [scores.index(max(scores)) for scores in outputs]
    return [decision.high if output > decision.threshold else decision.low for output in outputs]
