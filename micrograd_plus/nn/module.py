"""`Module`: what all models share."""

from typing import Any

from ..compiler.rows import compiled_outputs
from ..engine import Value
from ..support.checks import real
from ..support.places import is_our_function
from ..support.tables import read_rows
from .structure import pays_off


class Module:
    """Anything with parameters. A subclass defines `__call__` and `parameters`.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope = Value(2.0)
    ...     def __call__(self, x):
    ...         return self.slope * x[0]
    ...     def parameters(self):
    ...         return [self.slope]
    >>> Line().predict([[1], [3]])
    [2.0, 6.0]
    """

    _made_of: tuple[str, ...] = ()  # on a built-in model, the attributes that decide what it computes

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a __call__(self, x) method.")

    def parameters(self) -> list[Value]:
        """The Values that training adjusts."""
        return []

    def zero_grad(self) -> None:
        """Forget the gradients so far. Call it before each `backward()`."""
        for parameter in self.parameters():
            parameter.grad = 0.0

    def predict(self, X: Any) -> list[Any]:
        """The outputs for the rows of `X` as plain floats: one per row, or a list per row."""
        rows = read_rows(X, "X", input_count(self))
        compiled = compiled_outputs(self, rows) if pays_off(self, len(rows)) else None
        return compiled or [_plain(self(row)) for row in rows]

    def _sizes(self) -> tuple[int | None, int | None]:
        """How many inputs and outputs it has, as far as that is known."""
        return None, None

    def _activation_name(self) -> str:
        return type(self).__name__.lower()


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


def _plain(output: Any) -> Any:
    if isinstance(output, (list, tuple)):
        return [_plain(each) for each in output]
    return real(output.data if isinstance(output, Value) else output, "The output of a model")


def children(model: Any) -> list[Any]:
    """The modules that a built-in model is directly made of."""
    fields = [getattr(model, name, None) for name in getattr(model, "_made_of", ())]
    return [part for field in fields if type(field) is list for part in field if not isinstance(part, (Value, float))]
