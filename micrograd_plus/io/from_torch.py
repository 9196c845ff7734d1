"""From PyTorch: `to_torch` in reverse. Whatever the copy would lose is refused by name."""

from collections.abc import Iterator

from .._core.fields import Generator, Setting, Table, Weights, fields_like
from ..nn import LAYERS, MLP, Dropout, Layer, Module, Sequential
from ..nn.activations import ACTIVATIONS, Activation
from .to_torch import TorchModule, activation_counterpart, declared_counterpart, imported_torch
from .weights import weights_from

_NO_EFFECT = ("inplace", "sparse")  # settings of PyTorch's that change no number


def from_torch(module: TorchModule) -> MLP | Sequential:
    """A copy of a `torch.nn.Sequential`: an `MLP` if it has only Linears and their activations, else a `Sequential`.

    >>> import torch
    >>> from_torch(torch.nn.Sequential(torch.nn.Linear(2, 1), torch.nn.Tanh()))
    MLP of [Layer of [TanhNeuron(2)]]
    """
    layers: list[Module] = []
    seen: set[int] = set()
    for theirs in _in_order(module):
        if not seen.isdisjoint(map(id, theirs.parameters())):
            raise ValueError(f"{theirs} shares its weights with another layer, which a copy would not do.")
        seen.update(map(id, theirs.parameters()))
        _add(theirs, layers)
    if not any(layer.parameters() for layer in layers):
        raise ValueError("This module has no layer with weights.")
    if any(type(layer) is not Layer for layer in layers):
        return Sequential(*layers)
    model = MLP(1, [1], rng=0)
    model.layers = layers
    return model


def _in_order(module: TorchModule) -> Iterator[TorchModule]:
    if _is(module, "Sequential"):
        for inner in module:
            yield from _in_order(inner)
    elif not _is(module, "Identity"):
        yield module


def _add(theirs: TorchModule, layers: list[Module]) -> None:
    """Add the counterpart of one of PyTorch's modules to the layers so far."""
    kind = next((kind for kind in LAYERS.values() if _is(theirs, kind.torch_name)), None)
    if kind or _is(theirs, "Linear"):
        layer = _declared_layer(kind, theirs) if kind else _layer(theirs)
        width = Sequential(*layers).known_sizes().outputs if layers else None
        if width and layer.known_sizes().inputs not in (None, width):
            raise ValueError(f"{theirs} follows a layer with {width} outputs.")
        layers.append(layer)
    elif not (_is(theirs, "Flatten") and _ends_with_table(layers)):  # we put a table's rows end to end already
        activation, last = _activation(theirs), layers[-1] if layers else None
        if type(last) is not Layer or last.neurons[0].nonlin:
            raise ValueError(f"{theirs} has no counterpart here: an activation must come right after a Linear.")
        for neuron in last.neurons:
            neuron.activation = activation.name


def _ends_with_table(layers: list[Module]) -> bool:
    last = next((layer for layer in reversed(layers) if type(layer) is not Dropout), None)
    return any(fields_like(last, Table))


def _layer(linear: TorchModule) -> Layer:
    layer = Layer(linear.in_features, linear.out_features, activation="linear", rng=0)
    layer.weights = linear.weight.tolist()
    if linear.bias is not None:
        layer.biases = linear.bias.tolist()
    for neuron in layer.neurons:
        neuron.learn_bias = linear.bias is not None
    return layer


def _declared_layer(kind: type[Module], theirs: TorchModule) -> Module:
    layer: Module = object.__new__(kind)
    for name, field in kind.fields.items():
        value, path = getattr(theirs, field.torch or name, None), f"{theirs}.{field.torch or name}"
        if isinstance(field, Weights):
            if value is None or value.ndim != field.axes:
                raise ValueError(
                    f"{theirs} has no counterpart: {kind.__name__} needs its {name}, with {field.axes} axes."
                )
            value = weights_from(value.tolist(), field.axes, path)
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
    raise ValueError(f"{type(theirs).__name__} has no counterpart. These do: Linear, {', '.join(filter(None, known))}.")


def _refuse_other_settings(theirs: TorchModule, *acceptable: TorchModule) -> None:
    """A setting that we do not have would be lost, so each must be as in a module that we would make."""
    for name in getattr(theirs, "__constants__", ()):
        if name not in _NO_EFFECT and all(getattr(theirs, name) != getattr(ours, name) for ours in acceptable):
            raise ValueError(f"{theirs} has no counterpart: only the default setting of {name} has one.")


def _is(module: TorchModule, class_name: str) -> bool:
    return type(module) is getattr(imported_torch().nn, class_name, None)
