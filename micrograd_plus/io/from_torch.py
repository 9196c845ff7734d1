"""From PyTorch: `to_torch` in reverse. Whatever the copy would lose is refused by name."""

import copy
from collections.abc import Iterator
from typing import Any

from .._core.fields import Generator, Setting, Table, Weights, fields_like
from ..engine import Value
from ..functions import softmax
from ..nn import LAYERS, MLP, Dropout, Layer, Module, Sequential
from ..nn.activations import ACTIVATIONS, Activation, named_activation
from ..nn.contents import held_weights
from ..nn.data_spec import spec_from
from .to_torch import TorchModule, activation_counterpart, declared_counterpart, imported_torch
from .weights import flattened, weights_from

_NO_EFFECT = ("inplace", "sparse")  # settings of PyTorch's that change no number
_HOOKS = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")  # no public way lists them


def from_torch(module: TorchModule) -> MLP | Sequential:
    """A copy of a `torch.nn.Sequential`: an `MLP` if it has only Linears and their activations, else a `Sequential`.

    >>> import torch
    >>> from_torch(torch.nn.Sequential(torch.nn.Linear(2, 1), torch.nn.Tanh()))
    MLP of [Layer of [TanhNeuron(2)]]
    """
    layers: list[Any] = []
    seen: set[int] = set()
    for theirs in _in_order(module):
        if not seen.isdisjoint(map(id, theirs.parameters())):
            raise ValueError(f"{theirs} shares its weights with another layer, which a copy would not do.")
        seen.update(map(id, theirs.parameters()))
        twin = _add(theirs, layers)
        _carry_attributes(theirs, twin, layers[-1])
    if not held_weights(layers):
        raise ValueError("This module has no layer with weights.")
    model = Sequential(*layers)
    if all(type(layer) is Layer for layer in layers):
        model = MLP(1, [1], rng=0)
        model.layers = layers
    vars(model)["training"] = module.training  # assigning it would reach the layers, which have their own
    if _is(module, "Sequential"):
        _carry_attributes(module, imported_torch().nn.Sequential(), model)
    return model


def _in_order(module: TorchModule, is_inner: bool = False) -> Iterator[TorchModule]:
    if any(getattr(part, name, None) for part in (module, *module.parameters(recurse=False)) for name in _HOOKS):
        raise ValueError(f"{_name(module)} has hooks, as from spectral_norm or pruning, and a copy would not run them.")
    if not (_is(module, "Sequential") or _is(module, "Identity")):
        yield module
        return
    if is_inner:
        _carry_attributes(module, type(module)(), None)
    for inner in module if _is(module, "Sequential") else ():
        yield from _in_order(inner, is_inner=True)


def _add(theirs: TorchModule, layers: list[Any]) -> TorchModule:
    """Add the counterpart of one of PyTorch's modules to the layers so far. Give a plain module of the same kind."""
    kind = next((kind for kind in LAYERS.values() if _is(theirs, kind.torch_name)), None)
    if kind or _is(theirs, "Linear"):
        layer = _declared_layer(kind, theirs) if kind else _layer(theirs)
        width = Sequential(*layers).known_sizes().outputs if layers else None
        if width and layer.known_sizes().inputs not in (None, width):
            raise ValueError(f"{theirs} follows a layer with {width} outputs.")
        layer.training = theirs.training
        layers.append(layer)
        return declared_counterpart(layer) if kind else imported_torch().nn.Linear(1, 1, device="meta")
    if _is(theirs, "Softmax") and theirs.dim in (-1, 1) and not _ends_with_table(layers):
        layers.append(softmax)
    elif not (_is(theirs, "Flatten") and _ends_with_table(layers)):  # we put a table's rows end to end already
        _add_activation(_activation(theirs), layers)
    return type(theirs)()


def _add_activation(activation: Activation, layers: list[Any]) -> None:
    if layers and type(layers[-1]) is Layer and not layers[-1].neurons[0].nonlin:
        for neuron in layers[-1].neurons:
            neuron.activation = activation.name
    elif hasattr(Value, activation.name):
        layers.append(getattr(Value, activation.name))
    else:
        raise ValueError(f"{activation.torch} has no counterpart here: it must come right after a Linear.")


def _ends_with_table(layers: list[Any]) -> bool:
    shaping = (layer for layer in reversed(layers) if type(layer) is not Dropout and not named_activation(layer))
    return any(fields_like(next(shaping, None), Table))


def _carry_attributes(theirs: TorchModule, plain: TorchModule, ours: object) -> None:
    """Copy the attributes that a `plain` module of its kind does not have."""
    tensors = [*theirs.named_parameters(recurse=False), *theirs.named_buffers(recurse=False)]
    parts = [*tensors, *(() if _is(theirs, "Sequential") else theirs.named_children())]
    if lost := [name for name, _ in parts if not hasattr(plain, name)]:
        raise ValueError(f"{_name(theirs)}.{lost[0]} has no counterpart, so a copy would lose it.")
    for name, value in vars(theirs).items():
        if name == "data_spec" and isinstance(ours, Module):
            ours.data_spec = spec_from(value, "data_spec")
        elif name == "data_spec" and any(hasattr(layer, name) for layer in theirs.children()):
            continue  # its layers know the same
        elif name not in vars(plain) and not name.startswith("_"):
            if not isinstance(ours, Module) or hasattr(ours, name) or hasattr(plain, name):
                raise ValueError(f"{_name(theirs)}.{name} has no counterpart, so a copy would lose it.")
            setattr(ours, name, copy.deepcopy(value))


def _layer(linear: TorchModule) -> Layer:
    layer = Layer(linear.in_features, linear.out_features, activation="linear", rng=0)
    layer.weights = linear.weight.tolist()
    _freeze_like(linear.weight, [weight for neuron in layer.neurons for weight in neuron.w])
    if linear.bias is not None:
        layer.biases = linear.bias.tolist()
        _freeze_like(linear.bias, [neuron.b for neuron in layer.neurons])
    for neuron in layer.neurons:
        neuron.learn_bias = linear.bias is not None
    return layer


def _freeze_like(parameter: Any, weights: list[Value]) -> None:
    for weight in [] if parameter.requires_grad else weights:
        weight.requires_grad = False


def _declared_layer(kind: type[Module], theirs: TorchModule) -> Module:
    layer: Module = object.__new__(kind)
    for name, field in kind.fields.items():
        value, path = getattr(theirs, field.torch or name, None), f"{theirs}.{field.torch or name}"
        if isinstance(field, Weights):
            if value is None or value.ndim != field.axes:
                raise ValueError(
                    f"{theirs} has no counterpart: {kind.__name__} needs its {name}, with ndim {field.axes}."
                )
            parameter, value = value, weights_from(value.tolist(), field.axes, path)
            _freeze_like(parameter, flattened(value, field.axes))
        elif isinstance(field, Setting):
            value = field.check(value, path)
        setattr(layer, name, None if isinstance(field, Generator) else value)
    _refuse_other_settings(theirs, declared_counterpart(layer))
    return layer


def _activation(theirs: TorchModule) -> Activation:
    for activation in ACTIVATIONS.values():
        if _is(theirs, activation.torch):
            _refuse_other_settings(theirs, activation_counterpart(activation), type(theirs)())
            return activation
    known = [*[kind.torch_name for kind in LAYERS.values()], *[activation.torch for activation in ACTIVATIONS.values()]]
    names = ", ".join(filter(None, ["Linear", *known, "Softmax(dim=-1)"]))
    raise ValueError(f"{_name(theirs)} has no counterpart. These do: {names}.")


def _refuse_other_settings(theirs: TorchModule, *acceptable: TorchModule) -> None:
    """A setting that we do not have would be lost, so each must be as in a module that we would make."""
    for name in getattr(theirs, "__constants__", ()):
        if name not in _NO_EFFECT and all(getattr(theirs, name) != getattr(ours, name) for ours in acceptable):
            raise ValueError(f"{theirs} has no counterpart: only the default setting of {name} has one.")


def _name(module: TorchModule) -> str:
    return type(module).__name__


def _is(module: TorchModule, class_name: str) -> bool:
    return type(module) is getattr(imported_torch().nn, class_name, None)
