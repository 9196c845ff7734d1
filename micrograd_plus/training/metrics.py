"""The scores that `fit` can note after each epoch, besides the loss."""

import operator
from collections.abc import Callable
from typing import Any

from .._core.checks import as_items, check_choice, check_real
from ..graph import bare
from ..nn.classification import classes_of, decision_of
from ..nn.module import Model
from .examples import Data

type Rows = list[Any]  # a number for each row, or a list of numbers
type Metric = Callable[[Rows, Rows], object]  # of the predictions and the targets


def chosen_metrics(wanted: object, model: Model, data: list[Data]) -> dict[str, Metric]:
    """By name. `data` is all that they will be asked about, so that a metric that cannot work fails now."""
    metrics: dict[str, Metric] = {}
    for choice in [] if wanted is None else as_items(wanted):
        name = getattr(choice, "__name__", "metric").strip("<>") if callable(choice) else choice
        metric = choice if callable(choice) else check_choice(_BY_NAME, choice, "metric")(model, data)
        if name in metrics or name == "loss":
            raise ValueError(f"Two curves would be called {name!r}. Define each metric with def, under its own name.")
        metrics[name] = metric
    return metrics


def score(metric: Metric, predictions: Rows, targets: Rows) -> float:
    result = metric(predictions, targets)
    return check_real(bare(result), "What a metric gives")


def _accuracy(model: Model, data: list[Data]) -> Metric:
    outputs, row = data[0].output_count(model), data[0].examples[0][: data[0].inputs]
    targets = [target for part in data for target in part.targets]
    if isinstance(targets[0], list):
        is_classes = len(targets[0]) == outputs and all(min(t) >= 0 and abs(sum(t) - 1) < 1e-6 for t in targets)
    else:
        labels = set(targets)
        is_classes = labels <= set(range(outputs)) if outputs > 1 else labels <= {0, 1} or labels <= {-1, 1}
    if not is_classes:
        raise ValueError(
            "accuracy is for classes, but y looks like a regression's. Classes are 0 and 1, or -1 and 1, for one "
            'output, and else the number of an output. For a regression, use metrics=["mae"].'
        )
    try:
        decision = None if outputs > 1 else decision_of(model, row, None, targets, data[0].decision)
    except ValueError:
        raise ValueError(
            "With this loss, nothing tells accuracy where the output changes class. Use a built-in loss, end the "
            "model with a sigmoid, or put a function of your own, of (predictions, y), in metrics."
        ) from None

    def accuracy(predictions: Rows, targets: Rows) -> float:
        wanted = classes_of(targets, None) if isinstance(targets[0], list) else targets
        return float(sum(map(operator.eq, classes_of(predictions, decision), wanted)) / len(wanted))

    return accuracy


def _mae(model: Model, data: list[Data]) -> Metric:
    if data[0].output_count(model) != len(as_items(data[0].targets[0])):
        raise ValueError('mae needs one target per output. For classes, use metrics=["accuracy"].')

    def mae(predictions: Rows, targets: Rows) -> float:
        if isinstance(targets[0], list):
            predictions, targets = ([x for row in side for x in row] for side in (predictions, targets))
        return float(sum(map(abs, map(operator.sub, predictions, targets))) / len(targets))

    return mae


_BY_NAME = {"accuracy": _accuracy, "mae": _mae}
