"""A declared field's Values as nested lists of floats, and back."""

import sys
from typing import Any

from .._core.fields import Weights, fields_like, fields_of
from ..engine import Value
from ..nn.contents import NOTES, held_weights


def flattened(nested: Any, axes: int) -> list[Any]:
    return [nested] if axes == 0 else [item for part in nested for item in flattened(part, axes - 1)]


def numbers_of(weights: Any, axes: int) -> object:
    return float(weights.data) if axes == 0 else [numbers_of(part, axes - 1) for part in weights]


def weights_from(numbers: Any, axes: int, path: str) -> Any:
    """New leaves for `numbers`, which must be finite, and in lists that are not empty and have one length."""
    if axes == 0:
        if not is_finite(numbers):
            raise ValueError(f"{path} must be a finite number, but it is {numbers!r:.40}.")
        return Value(numbers)
    if type(numbers) is not list or not numbers:
        raise ValueError(f"{path} must be a list that is not empty, but it is {numbers!r:.40}.")
    weights = [weights_from(part, axes - 1, f"{path}[{i}]") for i, part in enumerate(numbers)]
    if axes > 1 and len(set(map(len, weights))) > 1:
        raise ValueError(f"{path} must have rows of one length.")
    return weights


def own_weights(layer: object) -> list[Value]:
    """The Values in a layer's own fields, in the order of their declaration."""
    fields = fields_like(layer, Weights)
    return [weight for name, field in fields for weight in flattened(getattr(layer, name), field.axes)]


def added_attributes(layer: object, path: str) -> dict[str, object]:
    """What the user has put on a built-in layer, such as a scaler. Weights of theirs are refused."""
    ours = (*fields_of(type(layer)), NOTES, "data_spec", "training")
    added = {name: part for name, part in vars(layer).items() if name not in ours}
    for name, part in added.items():
        if held_weights([part]):
            raise ValueError(
                f"{path}.{name} holds weights that are no part of a {type(layer).__name__}. "
                "Only the model's state_dict() can carry them."
            )
    return added


def is_finite(number: object) -> bool:
    return isinstance(number, (int, float)) and type(number) is not bool and abs(number) <= sys.float_info.max
