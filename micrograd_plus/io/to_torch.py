"""To PyTorch, for when scalars have become too slow.

A `Layer` is a Linear and its activation. Any other layer names its counterpart in `torch_name`. That class is given
the shape of the layer's first weights and then its settings by name, and each field goes to the attribute of its name.
"""

from typing import TYPE_CHECKING, Any

from .._core.fields import Setting, Table, Weights, fields_like
from ..nn import LAYERS, Layer, Module, Neuron
from ..nn.activations import ACTIVATIONS, Activation
from ..nn.mlp import activation_name
from ..nn.sequential import layers_in_order
from .weights import numbers_of

if TYPE_CHECKING:
    from torch import nn

type TorchModule = nn.Module  # an alias is evaluated only if asked, so `help` works where PyTorch is not imported


def to_torch(model: Module) -> TorchModule:
    """A float64 `torch.nn.Sequential` with a copy of the weights of a built-in model.

    >>> from micrograd_plus import MLP
    >>> to_torch(MLP(2, [3, 1]))[1]
    ReLU()
    """
    modules = [module for layer in layers_in_order(model) for module in _counterparts(layer)]
    weights = [weight for layer in layers_in_order(model) for weight in layer.parameters()]
    if len(set(weights)) < len(weights):
        raise ValueError("This model uses one Value as two parameters, which has no counterpart in a Sequential.")
    return imported_torch().nn.Sequential(*modules)


def _counterparts(layer: Module) -> list[TorchModule]:
    if type(layer) in LAYERS.values() and layer.torch_name:
        # We give a table's rows end to end, and PyTorch gives them as a matrix.
        return [declared_counterpart(layer), *[imported_torch().nn.Flatten(-2) for _ in fields_like(layer, Table)]]
    parts = layer.neurons if type(layer) is Layer else [layer]
    neurons = [part for part in parts if type(part) is Neuron]
    if strangers := [part for part in parts if type(part) is not Neuron]:
        raise ValueError(f"{type(strangers[0]).__name__} has no counterpart in a torch.nn.Sequential.")
    activation = ACTIVATIONS.get(activation_name(layer))
    if (
        not activation
        or any(callable(neuron.activation) for neuron in neurons)
        or (activation.op and not activation.torch)
    ):
        raise ValueError(f"The activation {activation_name(layer)!r} has no counterpart in PyTorch.")
    return [_linear(neurons), *([activation_counterpart(activation)] if activation.op else [])]


def declared_counterpart(layer: Module) -> TorchModule:
    settings = {field.torch or name: getattr(layer, name) for name, field in fields_like(layer, Setting)}
    weights = {
        field.torch or name: _parameter(numbers_of(getattr(layer, name), field.axes))
        for name, field in fields_like(layer, Weights)
    }
    shape = next((parameter.shape for parameter in weights.values()), ())
    with imported_torch().device("meta"):  # where a new layer draws no random numbers
        module = getattr(imported_torch().nn, layer.torch_name)(*shape, **settings)
    for name, parameter in weights.items():
        setattr(module, name, parameter)
    return module


def _linear(neurons: list[Neuron]) -> TorchModule:
    has_bias = any(neuron.learn_bias or neuron.b.data for neuron in neurons)
    linear = imported_torch().nn.Linear(len(neurons[0].w), len(neurons), has_bias, device="meta")
    linear.weight = _parameter(numbers_of([neuron.w for neuron in neurons], 2))
    if has_bias:
        linear.bias = _parameter([neuron.b.data for neuron in neurons])
        linear.bias.requires_grad = any(neuron.learn_bias for neuron in neurons)
    return linear


def activation_counterpart(activation: Activation) -> TorchModule:
    return getattr(imported_torch().nn, activation.torch)(**activation.torch_settings)


def _parameter(numbers: object) -> nn.Parameter:
    return imported_torch().nn.Parameter(imported_torch().tensor(numbers, dtype=imported_torch().float64))


def imported_torch() -> Any:
    try:
        import torch
    except ImportError as error:
        raise ImportError("This needs PyTorch, which is in the torch extra: pip install torch") from error
    return torch
