"""What a model has learned about its data, besides its weights."""

from dataclasses import dataclass

from .._core.pickling import PicklesByPublicName


@dataclass(frozen=True)
class DataSpec(PicklesByPublicName):
    """`fit` leaves one in `model.data_spec`.

    >>> DataSpec(columns=("age", "pay")).columns
    ('age', 'pay')
    """

    columns: tuple[str, ...] = ()  # the names of the inputs, in the model's order
    classes: tuple[int, ...] = ()  # for one output: the class at or below `threshold`, and the class above it
    threshold: float | None = None


def spec_of(model: object) -> DataSpec:
    """A model that is not a Module has an empty one."""
    return getattr(model, "data_spec", DataSpec())
