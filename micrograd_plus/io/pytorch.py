"""To PyTorch and back, for when scalars have become too slow."""

from collections.abc import Iterator
from typing import Any

from ..engine import Value
from ..nn import MLP, Dropout, Embedding, Layer, Neuron, Sequential
from ..nn.layers import layers_in_order
from ..nn.mlp import activation_name

# Ours by name: PyTorch's class, and its settings. Past its threshold, Softplus gives x itself.
_ACTIVATIONS: dict[str, tuple[str, dict[str, float]]] = {
    "relu": ("ReLU", {}),
    "leaky_relu": ("LeakyReLU", {"negative_slope": 0.01}),
    "tanh": ("Tanh", {}),
    "sigmoid": ("Sigmoid", {}),
    "softplus": ("Softplus", {"beta": 1.0, "threshold": 40.0}),
}


def to_torch(model: Any) -> Any:
    """A float64 `torch.nn.Sequential` with a copy of the weights of a built-in model.

    >>> to_torch(MLP(2, [3, 1]))[1]
    ReLU()
    """
    torch = _torch()
    modules = [module for layer in layers_in_order(model) for module in _counterparts(layer, torch)]
    weights = [weight for layer in layers_in_order(model) for weight in layer.parameters()]
    if len(set(weights)) < len(weights):
        raise ValueError("This model uses one Value as two parameters, which has no counterpart in a Sequential.")
    return torch.nn.Sequential(*modules)


def _counterparts(layer: Any, torch: Any) -> list[Any]:
    if type(layer) is Dropout:
        return [torch.nn.Dropout(layer.p)]
    if type(layer) is Embedding:
        table = torch.tensor([[value.data for value in row] for row in layer.rows], dtype=torch.float64)
        return [torch.nn.Embedding.from_pretrained(table, freeze=False), torch.nn.Flatten(-2)]
    neurons = layer.neurons if type(layer) is Layer else [layer]
    if strangers := [each for each in neurons if type(each) is not Neuron]:
        raise ValueError(f"{type(strangers[0]).__name__} has no counterpart in a torch.nn.Sequential.")
    kind, has_bias = neurons[0].activation, any(each.learn_bias or each.b.data for each in neurons)
    if any(each.activation != kind for each in neurons) or kind not in (*_ACTIVATIONS, "linear"):
        raise ValueError(f"The activation {activation_name(layer)!r} has no counterpart in PyTorch.")
    linear = torch.nn.utils.skip_init(torch.nn.Linear, len(neurons[0].w), len(neurons), has_bias, dtype=torch.float64)
    linear.weight.data = torch.tensor([[w.data for w in each.w] for each in neurons], dtype=torch.float64)
    if has_bias:
        linear.bias.data = torch.tensor([each.b.data for each in neurons], dtype=torch.float64)
        linear.bias.requires_grad = any(each.learn_bias for each in neurons)
    if kind == "linear":
        return [linear]
    name, settings = _ACTIVATIONS[kind]
    return [linear, getattr(torch.nn, name)(**settings)]


def from_torch(module: Any) -> MLP | Sequential:
    """A copy of a `torch.nn.Sequential`: an `MLP`, or a `Sequential` if it has an `Embedding` or a `Dropout`.

    >>> import torch
    >>> from_torch(torch.nn.Sequential(torch.nn.Linear(2, 1), torch.nn.Tanh()))
    MLP of [Layer of [TanhNeuron(2)]]
    """
    nn = _torch().nn
    layers: list[Any] = []
    seen: set[int] = set()
    for each in _in_order(module, nn):
        if not seen.isdisjoint(map(id, each.parameters())):
            raise ValueError(f"{each} shares its weights with another layer, which a copy would not do.")
        seen.update(map(id, each.parameters()))
        last = layers[-1] if layers else None
        if type(each) is nn.Linear:
            width = Sequential(*layers).known_sizes().outputs if layers else None
            if width not in (None, each.in_features):
                raise ValueError(f"{each} follows a layer with {width} outputs.")
            layers.append(_layer_from(each))
        elif type(each) is nn.Embedding:
            layers.append(_embedding_from(each))
        elif type(each) is nn.Dropout:
            layers.append(Dropout(each.p))
        elif not (type(each) is nn.Flatten and _ends_with_embedding(layers)):  # ours puts the rows end to end already
            kind = _our_name(each, nn)
            if type(last) is not Layer or last.neurons[0].nonlin:
                raise ValueError(f"{each} has no counterpart here: an activation must come right after a Linear.")
            for neuron in last.neurons:
                neuron.activation = kind
    if not any(layer.parameters() for layer in layers):
        raise ValueError("This module has no Linear layer.")
    if any(type(layer) is not Layer for layer in layers):
        return Sequential(*layers)
    model = MLP(1, [1], rng=0)
    model.layers = layers
    return model


def _ends_with_embedding(layers: list[Any]) -> bool:
    return [type(layer) for layer in layers if type(layer) is not Dropout][-1:] == [Embedding]


def _layer_from(linear: Any) -> Layer:
    layer = Layer(linear.in_features, linear.out_features, activation="linear", rng=0)
    layer.weights = linear.weight.tolist()
    if linear.bias is not None:
        layer.biases = linear.bias.tolist()
    for neuron in layer.neurons:
        neuron.learn_bias = linear.bias is not None
    return layer


def _embedding_from(theirs: Any) -> Embedding:
    if theirs.padding_idx is not None or theirs.max_norm is not None or theirs.scale_grad_by_freq:
        raise ValueError(f"{theirs} has no counterpart: only the default settings of Embedding have one.")
    table = Embedding(1, 1, rng=0)
    table.rows = [list(map(Value, row)) for row in theirs.weight.tolist()]
    return table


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
    raise ValueError(f"{type(module).__name__} has no counterpart. These do: Linear, Embedding, Dropout, {known}.")


def _torch() -> Any:
    try:
        import torch
    except ImportError as error:
        raise ImportError("This needs PyTorch, which is in the torch extra: pip install torch") from error
    return torch
