"""The scores that `fit` can note after each epoch, besides the loss."""

import inspect
import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from .._core.checks import as_items, check_choice, check_real
from ..autodiff.pytree import tree_leaves
from ..graph import bare
from ..nn.classification import Decision, decision_of
from ..nn.module import Model
from .examples import Data
from .targets import other_labels

type Rows = list[Any]  # a number for each row, or a list of numbers
type Metric = Callable[[Rows, Data], float]  # of the predictions for some data


def chosen_metrics(wanted: object, model: Model, data: list[Data]) -> dict[str, Metric]:
    """By name. `data` is all that they will be asked about, so that a metric that cannot work fails now."""
    if isinstance(wanted, Mapping):
        raise TypeError('metrics is a list of names and functions, as in metrics=["accuracy", my_metric].')
    metrics: dict[str, Metric] = {}
    for choice in [] if wanted is None else as_items(wanted):
        name = getattr(choice, "__name__", "metric").strip("<>") if callable(choice) else choice
        metric = _own(choice) if callable(choice) else check_choice(_BY_NAME, choice, "metric")(model, data)
        if name in metrics or name == "loss":
            raise ValueError(f"Two curves would be called {name!r}. Define each metric with def, under its own name.")
        metrics[name] = metric
    return metrics


def prediction_first[R](function: Callable[[Any, Any], R]) -> Callable[[Any, Any], R]:
    """We give the prediction and then the target. But scikit-learn and Keras take `y_true` first, and say so."""
    names: list[str] = []
    with suppress(ValueError):  # a function that is written in C may have no signature
        names = list(inspect.signature(function).parameters)
    return (lambda prediction, target: function(target, prediction)) if names[:1] == ["y_true"] else function


def _own(function: Callable[..., object]) -> Metric:
    in_our_order = prediction_first(function)

    def metric(predictions: Rows, data: Data) -> float:
        try:
            score = in_our_order(predictions, list(data.labels or data.targets))
        except ValueError as error:
            error.add_note(
                'A metric is given the raw outputs, as from predict, and no classes. See metrics=["accuracy"].'
            )
            raise
        return check_real(bare(score), "What a metric gives")

    return metric


def _accuracy(model: Model, data: list[Data]) -> Metric:
    """The share of rows whose class is right. In a multi-label model, all of a row's labels must be."""
    training = data[0]
    if not training.spec.classes and _classes_given(training, Decision(tuple(range(training.outputs)))) is None:
        raise ValueError('accuracy is for classes, but y looks like a regression\'s. For that, use metrics=["mae"].')
    try:
        decision = decision_of(model, training.examples[0][: training.inputs], spec=training.spec)
    except ValueError:
        raise ValueError(
            "With this loss, nothing tells accuracy where the output changes class. Use a built-in loss, end the "
            "model with a sigmoid, or put a function of your own, of (predictions, y), in metrics."
        ) from None
    wanted = {id(part): _classes_given(part, decision) for part in data}
    for part, name in zip(data, ("y", "validation y")):
        if wanted[id(part)] is None:
            raise other_labels(name, set(part.labels or tree_leaves(part.targets)), decision.classes)

    def accuracy(predictions: Rows, part: Data) -> float:
        return sum(map(operator.eq, map(decision, predictions), wanted[id(part)] or ())) / len(predictions)

    return accuracy


def _classes_given(data: Data, decision: Decision) -> Rows | None:
    """Each row's class, as `decision` would give it. None if the targets are not its classes."""
    if data.labels or decision.threshold is not None:
        cells = data.labels or tree_leaves(data.targets)
        return (data.labels or data.targets) if set(cells) <= set(decision.classes) else None
    is_shares = all(type(row) is list and min(row) >= 0 and abs(sum(row) - 1) < 1e-6 for row in data.targets)
    return list(map(decision, data.targets)) if is_shares and len(data.targets[0]) == data.outputs else None


def _mae(model: Model, data: list[Data]) -> Metric:
    if data[0].outputs != len(as_items(data[0].targets[0])):
        raise ValueError('mae needs one target per output. For classes, use metrics=["accuracy"].')

    def mae(predictions: Rows, part: Data) -> float:
        errors = list(map(operator.sub, tree_leaves(predictions), tree_leaves(part.targets)))
        return float(sum(map(abs, errors)) / len(errors))

    return mae


_BY_NAME = {"accuracy": _accuracy, "mae": _mae}
