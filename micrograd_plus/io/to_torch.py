"""To PyTorch, for when scalars have become too slow.

A `Layer` is a Linear and its activation. Any other layer names its counterpart in `torch_name`. That class is given
the shape of the layer's first weights and then its settings by name, and each field goes to the attribute of its name.
"""

import copy
from typing import TYPE_CHECKING, Any

from .._core import hooks
from .._core.fields import Setting, Table, Weights, fields_like
from ..engine import Value
from ..functions import softmax
from ..nn import LAYERS, Layer, Module, Neuron
from ..nn.activations import ACTIVATIONS, Activation, named_activation
from ..nn.contents import contents
from ..nn.data_spec import spec_of
from ..nn.mlp import activation_name
from ..nn.sequential import layers_in_order
from .weights import added_attributes, flattened, numbers_of, own_weights

if TYPE_CHECKING:
    from torch import nn

type TorchModule = nn.Module  # an alias is evaluated only if asked, so `help` works where PyTorch is not imported


def to_torch(model: Module) -> TorchModule:
    """A float64 `torch.nn.Sequential` with a copy of the weights of a built-in model.

    >>> from micrograd_plus import MLP
    >>> to_torch(MLP(2, [3, 1]))[1]
    ReLU()
    """
    layers = layers_in_order(model)
    groups = list(map(_counterparts, layers))
    module = imported_torch().nn.Sequential(*[module for group in groups for module in group])
    _carry_attributes(model, {id(layer): group[0] for layer, group in zip(layers, groups)} | {id(model): module})
    weights = [weight for layer in layers for _, part in contents(layer) for weight in own_weights(part)]
    if len(set(weights)) < len(weights):
        raise ValueError("This model uses one Value as two parameters, which has no counterpart in a Sequential.")
    module.train(bool(model.training))
    for layer, group in zip(layers, groups):
        for counterpart in group:
            counterpart.train(bool(getattr(layer, "training", model.training)))
    for ours, theirs in [*zip(layers, [group[0] for group in groups]), (model, module)]:
        if spec := spec_of(ours).as_plain_data():
            theirs.data_spec = spec
    return module


def _carry_attributes(model: Module, counterparts: dict[int, TorchModule]) -> None:
    for path, part in contents(model):
        where = f"model.{path}".rstrip(".")
        for name, value in added_attributes(part, where).items() if isinstance(part, Module) else ():
            if id(part) not in counterparts or hasattr(counterparts[id(part)], name):
                raise ValueError(f"{where}.{name} has no place in PyTorch. Keep it on the model, under another name.")
            setattr(counterparts[id(part)], name, copy.deepcopy(value))


def _counterparts(layer: Module) -> list[TorchModule]:
    if type(layer) in LAYERS.values() and layer.torch_name:
        # We give a table's rows end to end, and PyTorch gives them as a matrix.
        return [declared_counterpart(layer), *[imported_torch().nn.Flatten(-2) for _ in fields_like(layer, Table)]]
    if layer is softmax:
        return [imported_torch().nn.Softmax(dim=-1)]
    if (alone := named_activation(layer)) and alone.torch:
        return [activation_counterpart(alone)]
    parts = layer.neurons if type(layer) is Layer else [layer]
    neurons = [part for part in parts if type(part) is Neuron]
    if strangers := [part for part in parts if type(part) is not Neuron]:
        name = getattr(strangers[0], "__name__", type(strangers[0]).__name__)
        raise ValueError(f"{name} has no counterpart in a torch.nn.Sequential.")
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
        field.torch or name: _parameter(getattr(layer, name), field.axes, f"{type(layer).__name__}.{name}")
        for name, field in fields_like(layer, Weights)
    }
    shape = next((parameter.shape for parameter in weights.values()), ())
    with imported_torch().device("meta"):  # where a new layer draws no random numbers
        module = getattr(imported_torch().nn, layer.torch_name)(*shape, **settings)
    for name, parameter in weights.items():
        if not hasattr(module, name):
            raise TypeError(f"torch.nn.{layer.torch_name} has no {name!r}. Declare its name: Weights(torch=...).")
        setattr(module, name, parameter)
    return module


def _linear(neurons: list[Neuron]) -> TorchModule:
    has_bias = any(neuron.learn_bias or neuron.b.data for neuron in neurons)
    linear = imported_torch().nn.Linear(len(neurons[0].w), len(neurons), has_bias, device="meta")
    linear.weight = _parameter([neuron.w for neuron in neurons], 2, "a layer's weights")
    if has_bias:
        biases = [neuron.b if neuron.learn_bias else _frozen_copy(neuron.b) for neuron in neurons]
        linear.bias = _parameter(biases, 1, "a layer's biases")
    return linear


def _frozen_copy(weight: Value) -> Value:
    twin = Value(weight.data)
    twin.requires_grad = False
    return twin


def activation_counterpart(activation: Activation) -> TorchModule:
    return getattr(imported_torch().nn, activation.torch)(**activation.torch_settings)


def _parameter(nested: object, axes: int, name: str) -> nn.Parameter:
    weights, torch = flattened(nested, axes), imported_torch()
    if len({bool(weight.requires_grad) for weight in weights}) > 1:
        raise ValueError(f"Only some of {name} are frozen, but PyTorch freezes all or none. Use requires_grad_().")
    if any(map(hooks.of, weights)):
        raise ValueError(f"One of {name} has a hook, which would be lost. Remove it first.")
    return torch.nn.Parameter(
        torch.tensor(numbers_of(nested, axes), dtype=torch.float64), bool(weights[0].requires_grad)
    )


def imported_torch() -> Any:
    try:
        import torch
    except ImportError as error:
        raise ImportError("This needs PyTorch, which is in the torch extra: pip install torch") from error
    return torch
