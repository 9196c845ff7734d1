"""Layers in a row."""

from collections.abc import Callable, Sequence, Set
from contextlib import nullcontext
from copy import replace
from types import FunctionType
from typing import Any, override

from .._core.checks import as_items
from .._core.fields import Parts
from .._core.trust import traceable
from ..data.columns import in_order, row_names
from ..engine import AS_DEFINED, Value
from ..functions import softmax
from .activations import named_activation
from .data_spec import DataSpec, spec_of
from .modes import as_default
from .module import Module, Sizes, check_inputs, has_declared_call, one_or_all, sizes_of


class Sequential(Module):
    """Calls its `layers` in turn. A plain function can stand among them, and gets all of the outputs before it.

    A method of Value, such as `Value.tanh`, is applied to each of those outputs.

    >>> from micrograd_plus import Embedding, Layer, total
    >>> model = Sequential(Embedding(5, 2), Layer(4, 3), total)
    >>> len(model.parameters()), type(model([0, 4]))
    (25, <class 'micrograd_plus.engine.Value'>)
    """

    fields = {"layers": Parts()}

    def __init__(self, *modules: Callable[[Any], Any]) -> None:
        if not modules:
            raise ValueError("Sequential needs at least one layer.")
        for i, module in enumerate(modules):
            if isinstance(module, type):
                raise TypeError(f"Layer {i} is the class {module.__name__}. Make one: {module.__name__}(...).")
            if not callable(module):
                raise TypeError(f"Layer {i} is {module!r:.40}. Give layers one by one: Sequential(Layer(2, 3), ...).")
        self.layers: list[Any] = list(modules)

    @traceable
    def __call__(self, x: Any) -> Any:
        if type(x) is not list and row_names(x):
            x = in_order(x, self.known_spec().columns)
        for layer in self.layers:
            x = layer(x) if isinstance(layer, Module) else self._call_function(layer, x)
        return x

    def _call_function(self, function: Callable[[Any], Any], x: Any) -> Any:
        if is_value_method(function):
            return one_or_all([function(z if isinstance(z, Value) else Value(z)) for z in as_items(x)])
        try:
            with nullcontext() if self.training else as_default(self):  # for a Dropout that the function makes
                return function(x)
        except AttributeError as error:
            if error.obj is x and hasattr(Value, error.name or ""):
                error.add_note(
                    "A function in a Sequential gets the whole list of outputs. To apply f to each of them, write "
                    "lambda outputs: [f(z) for z in outputs], or give it to the Layer as its activation."
                )
            raise

    @override
    def known_spec(self) -> DataSpec:
        """Until it is fitted itself, it knows what its first layer knows of the inputs, and its last of the outputs."""
        shaping = self._shaping_layers() or [None]
        columns = self.data_spec.columns or spec_of(shaping[0]).columns
        is_fitted = replace(self.data_spec, columns=()) != DataSpec()
        return replace(self.data_spec if is_fitted else spec_of(shaping[-1]), columns=columns)

    @override
    def learn_spec(self, spec: DataSpec, trained: Set[Value] = frozenset()) -> None:
        """Its first and last layers learn their parts of it, since they may be taken out and used in another model.

        A last layer that is not trained, such as a frozen critic, still means by its outputs what it did.
        """
        super().learn_spec(spec)
        layers = self._shaping_layers() if has_declared_call(self) else []
        if layers and isinstance(first := layers[0], Module):
            first.learn_spec(replace(spec_of(first), columns=spec.columns), trained)
        if layers and isinstance(last := layers[-1], Module) and not trained.isdisjoint(last.parameters()):
            last.learn_spec(replace(spec, columns=spec_of(last).columns), trained)

    @override
    def known_sizes(self) -> Sizes:
        shaping = list(map(sizes_of, self._shaping_layers()))
        return Sizes(shaping[0].inputs, shaping[-1].outputs) if shaping else Sizes(keeps_width=True)

    def _shaping_layers(self) -> list[Any]:
        return [layer for layer in self.layers if not (sizes_of(layer).keeps_width or _keeps_order(layer))]

    @override
    def check_fields(self) -> None:
        check_inputs("layers", self.layers, lambda before: before.outputs)

    @override
    def check_row(self, row: Sequence[float], name: str) -> None:
        if has_declared_call(self.layers[0]):
            self.layers[0].check_row(row, name)

    @traceable
    def __repr__(self) -> str:
        return f"Sequential({', '.join(getattr(layer, '__name__', None) or repr(layer) for layer in self.layers)})"


def is_value_method(function: object) -> bool:
    return isinstance(function, FunctionType) and AS_DEFINED.get(function.__name__) is function


def _keeps_order(layer: object) -> bool:
    """Whether each of its outputs still stands for the same column or class as its input."""
    return layer is softmax or named_activation(layer) is not None


def layers_in_order(model: object) -> list[Any]:
    """The layers that a row goes through, with each `MLP` and `Sequential` opened up."""
    if not has_declared_call(model) or not isinstance(model, Sequential):
        return [model]
    return [inner for layer in model.layers for inner in layers_in_order(layer)]
