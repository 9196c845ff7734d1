"""What a model has learned about its data, besides its weights."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from .._core.checks import check_flag, check_float, check_names
from .._core.pickling import PicklesByPublicName

type Label = int | str


@dataclass(frozen=True)
class DataSpec(PicklesByPublicName):
    """What `fit` learned about the data. It is in `model.data_spec`, and goes wherever the weights go.

    Attributes:
        columns: The names of the inputs, in the model's order.
        target_names: The names of the targets.
        classes: One for each output, or the two that an output chooses between.
        threshold: Above it, an output means the second class.
        multi_label: Whether each of several outputs makes that choice for itself.
        activation: The activation, or other op, that the model ended with when `threshold` was noted.

    >>> DataSpec(columns=("age", "pay")).as_plain_data()
    {'columns': ['age', 'pay']}
    """

    columns: tuple[str, ...] = ()
    target_names: tuple[str, ...] = ()
    classes: tuple[Label, ...] = ()
    threshold: float | None = None
    multi_label: bool = False
    activation: str = ""

    def as_plain_data(self) -> dict[str, object]:
        """The fields that are set, as a file holds them."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        known = {name: value for name, value in values.items() if value != getattr(DataSpec, name)}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in known.items()}


def spec_from(data: object, path: str) -> DataSpec:
    """Undo `as_plain_data`, checking all of it."""
    if not isinstance(data, Mapping) or not data.keys() <= _CHECKS.keys():
        raise ValueError(f"{path} must be a dict with some of the keys {', '.join(_CHECKS)}, but it is {data!r:.60}.")
    return DataSpec(**{name: _CHECKS[name](value, f"{path}.{name}") for name, value in data.items()})


def _check_classes(classes: object, what: str) -> tuple[Label, ...]:
    if isinstance(classes, (list, tuple)) and all(type(label) is str for label in classes):
        return tuple(classes)
    if not isinstance(classes, (list, tuple)) or any(check_float(label, what) % 1 for label in classes):
        raise ValueError(f"{what} must be a list of whole numbers or of strings, but it is {classes!r:.40}.")
    return tuple(map(int, classes))


_CHECKS: dict[str, Callable[[object, str], Any]] = {
    "columns": check_names,
    "target_names": check_names,
    "classes": _check_classes,
    "threshold": lambda number, what: None if number is None else check_float(number, what),
    "multi_label": check_flag,
    "activation": lambda name, what: check_names([name], what)[0],
}


def spec_of(model: object) -> DataSpec:
    """What a model knows, by itself or through its parts. One that is not a Module knows nothing."""
    known_spec = getattr(type(model), "known_spec", None)
    return known_spec(model) if known_spec else DataSpec()
