"""To PyTorch and back, for when scalars have become too slow."""

from collections.abc import Iterator
from typing import Any

from ..nn import MLP, Layer, Neuron
from ..nn.module import activation_name, children

# Ours by name: PyTorch's class, and its settings. Past its threshold, Softplus gives x itself.
_ACTIVATIONS: dict[str, tuple[str, dict[str, float]]] = {
    "relu": ("ReLU", {}),
    "leaky_relu": ("LeakyReLU", {"negative_slope": 0.01}),
    "tanh": ("Tanh", {}),
    "sigmoid": ("Sigmoid", {}),
    "softplus": ("Softplus", {"beta": 1.0, "threshold": 40.0}),
}


def to_torch(model: Any) -> Any:
    """A float64 `torch.nn.Sequential` with a copy of the weights of an `MLP`, a `Layer` or a `Neuron`.

    >>> to_torch(MLP(2, [3, 1]))[1]
    ReLU()
    """
    torch = _torch()
    modules = []
    for layer in children(model) if type(model) is MLP else [model]:
        neurons = children(layer) if type(layer) is Layer else [layer]
        if strangers := [each for each in neurons if type(each) is not Neuron]:
            raise ValueError(f"{type(strangers[0]).__name__} has no counterpart in a torch.nn.Sequential.")
        kind = neurons[0].activation
        if any(each.activation != kind for each in neurons) or kind not in (*_ACTIVATIONS, "linear"):
            raise ValueError(f"The activation {activation_name(layer)!r} has no counterpart in PyTorch.")
        linear = torch.nn.utils.skip_init(torch.nn.Linear, len(neurons[0].w), len(neurons), dtype=torch.float64)
        linear.weight.data = torch.tensor([[w.data for w in each.w] for each in neurons], dtype=torch.float64)
        linear.bias.data = torch.tensor([each.b.data for each in neurons], dtype=torch.float64)
        modules.append(linear)
        if kind != "linear":
            name, settings = _ACTIVATIONS[kind]
            modules.append(getattr(torch.nn, name)(**settings))
    if len(set(model.parameters())) < len(model.parameters()):
        raise ValueError("This model uses one Value as two parameters, which has no counterpart in a Sequential.")
    return torch.nn.Sequential(*modules)


def from_torch(module: Any) -> MLP:
    """An `MLP` with a copy of the weights of a `Sequential` of `Linear` layers and activations.

    >>> import torch
    >>> from_torch(torch.nn.Sequential(torch.nn.Linear(2, 1), torch.nn.Tanh()))
    MLP of [Layer of [TanhNeuron(2)]]
    """
    torch = _torch()
    layers: list[Layer] = []
    seen: set[int] = set()
    for each in _in_order(module, torch.nn):
        if type(each) is torch.nn.Linear:
            if not seen.isdisjoint(map(id, each.parameters())):
                raise ValueError(f"{each} shares its weights with another layer, which an MLP does not do.")
            if layers and each.in_features != len(layers[-1].neurons):
                raise ValueError(f"{each} follows a layer with {len(layers[-1].neurons)} outputs.")
            seen.update(map(id, each.parameters()))
            layers.append(Layer(each.in_features, each.out_features, activation="linear", rng=0))
            layers[-1].weights = each.weight.tolist()
            if each.bias is not None:
                layers[-1].biases = each.bias.tolist()
        else:
            kind = _our_name(each, torch.nn)
            if not layers or layers[-1].neurons[0].nonlin:
                raise ValueError(f"{each} has no counterpart here: an activation must come right after a Linear.")
            for neuron in layers[-1].neurons:
                neuron.activation = kind
    if not layers:
        raise ValueError("This module has no Linear layer.")
    model = MLP(1, [1], rng=0)
    model.layers = list(layers)
    return model


def _in_order(module: Any, nn: Any) -> Iterator[Any]:
    if type(module) is nn.Sequential:
        for each in module:
            yield from _in_order(each, nn)
    elif type(module) is not nn.Identity:
        yield module


def _our_name(module: Any, nn: Any) -> str:
    for ours, (name, settings) in _ACTIVATIONS.items():
        if type(module) is getattr(nn, name):
            # The default threshold of 20 is off by 2e-9 at most, so that will do.
            same = [
                module.threshold >= 20 if k == "threshold" else getattr(module, k) == v for k, v in settings.items()
            ]
            if all(same):
                return ours
            raise ValueError(f"{module} has no counterpart: only the default settings of {name} have one.")
    known = ", ".join(name for name, _ in _ACTIVATIONS.values())
    raise ValueError(f"{type(module).__name__} has no counterpart in an MLP. These do: Sequential, Linear, {known}.")


def _torch() -> Any:
    try:
        import torch
    except ImportError as error:
        raise ImportError("This needs PyTorch, which is in the torch extra: pip install torch") from error
    return torch
