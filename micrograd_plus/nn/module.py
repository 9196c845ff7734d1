"""`Module`: what all models share."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from .._core.locations import is_our_function
from ..data.tables import read_rows
from ..engine import Value
from . import modes, state_dict
from .classification import Decision, classes_of, decision_of
from .contents import contents
from .outputs import outputs_of


class Module:
    """Anything with parameters. A subclass defines `__call__`, and keeps its Values and layers in attributes.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope = Value(2.0)
    ...     def __call__(self, x):
    ...         return self.slope * x[0]
    >>> Line().predict([[1], [3]]), Line().parameters()
    ([2.0, 6.0], [Value(data=2.0, grad=0.0)])
    """

    training = modes.Training()  # True, except while it is being evaluated

    # A built-in model lists the attributes that decide what it computes, and those that it reads through `fetch`.
    _made_of: tuple[str, ...] = ()
    _fetches: tuple[str, ...] = ()
    # What `fit` has noted: the names of the columns, and where one output changes class.
    _columns: tuple[str, ...] = ()
    _cut: Decision | None = None

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a __call__(self, x) method.")

    def parameters(self) -> list[Value]:
        """The Values that training adjusts: the leaves and other models' parameters in its attributes."""
        found = []
        for _, part in contents(self, into=lambda module: type(module).parameters is Module.parameters):
            if isinstance(part, Value):
                found += [part] if part.is_leaf else []
            elif type(part).parameters is not Module.parameters:
                found += part.parameters()
        return list(dict.fromkeys(found))

    def zero_grad(self) -> None:
        """Forget the gradients so far. Call it before each `backward()`."""
        for parameter in self.parameters():
            parameter.grad = 0.0

    def evaluating(self) -> AbstractContextManager[None]:
        """In `with model.evaluating():`, `training` is False for the model and its parts, so nothing is dropped."""
        return modes.evaluating(self)

    def predict(self, X: Any) -> list[Any]:
        """The outputs for the rows of `X` as plain floats: one per row, or a list per row."""
        return outputs_of(self, read_inputs(self, X))

    def classify(self, X: Any, *, threshold: float | None = None) -> list[int]:
        """The class of each row: that of the largest output, or for one output by which side of `threshold` it is."""
        rows = read_inputs(self, X)
        outputs = outputs_of(self, rows)
        if outputs and isinstance(outputs[0], list):
            if len(outputs[0]) == 1:
                outputs = [output for (output,) in outputs]
            elif threshold is not None:
                raise ValueError("threshold is for a model with one output. With several, the largest wins.")
            else:
                return classes_of(outputs, None)
        return classes_of(outputs, decision_of(self, rows[0], threshold)) if rows else []

    def state_dict(self) -> dict[str, Any]:
        """Each parameter's number by its place, such as "layers[0].neurons[1].b"."""
        return state_dict.state_of(self)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Take over what `state_dict` gave. If it does not fit, nothing is changed."""
        state_dict.restore(self, state)

    def _check_row(self, row: Sequence[float], place: str) -> None:
        """Raise an error if the model cannot take these numbers."""

    def _sizes(self) -> tuple[int | None, int | None]:
        """How many inputs and outputs it has, as far as that is known."""
        return None, None

    def _activation_name(self) -> str:
        return type(self).__name__.lower()


def read_inputs(model: Any, X: Any, name: str = "X", columns: Sequence[str] = ()) -> list[list[float]]:
    """The rows of `X`, checked, with the columns in the order that the model has learned."""
    width = input_count(model)
    # Where we cannot tell what the model does with its inputs, it may use whole numbers as indices.
    rows = read_rows(X, name, width, keep=None if width else "ints", columns=getattr(model, "_columns", ()) or columns)
    for i, row in enumerate(rows if width is None else ()):
        check_row(model, row, f"{name}[{i}]")
    return rows


def check_row(model: Any, row: Sequence[float], place: str) -> None:
    if isinstance(model, Module) and is_our_function(type(model).__call__):
        model._check_row(row, place)


def input_count(model: Any) -> int | None:
    """How many inputs a model takes. None if only its own `__call__` can know."""
    return model._sizes()[0] if isinstance(model, Module) and is_our_function(type(model).__call__) else None


def output_count(model: Any) -> int | None:
    return model._sizes()[1] if isinstance(model, Module) else None


def activation_name(model: Any) -> str:
    """What to call the activation of a neuron or a layer."""
    return model._activation_name() if isinstance(model, Module) else type(model).__name__.lower()


def one_or_all(outputs: list[Value]) -> Any:
    """As in micrograd, a single output comes back as a Value, and several as a list."""
    return outputs[0] if len(outputs) == 1 else outputs


def children(model: Any) -> list[Any]:
    """The modules that a built-in model is directly made of."""
    fields = [getattr(model, name, None) for name in getattr(model, "_made_of", ())]
    return [part for field in fields if type(field) is list for part in field if not isinstance(part, (Value, float))]
