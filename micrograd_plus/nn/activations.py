"""The activations and the ways to start the weights, by name."""

import math
from collections.abc import Callable
from typing import Any

from .._core.checks import check_choice
from ..engine import Value

Activation = str | Callable[[Value], Value]

ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "relu": lambda z: z.relu(),
    "leaky_relu": lambda z: z.leaky_relu(),
    "tanh": lambda z: z.tanh(),
    "sigmoid": lambda z: z.sigmoid(),
    "softplus": lambda z: z.softplus(),
    "linear": lambda z: z,
}

# Each draws one weight, given the random source and the layer's numbers of inputs and outputs.
INITS: dict[str, Callable[[Any, int, int], float]] = {
    "uniform": lambda rng, nin, nout: rng.uniform(-1, 1),
    "xavier": lambda rng, nin, nout: rng.uniform(-1, 1) * math.sqrt(6 / (nin + nout)),
    "he": lambda rng, nin, nout: rng.gauss(0, 1) * math.sqrt(2 / nin),
    "small": lambda rng, nin, nout: rng.gauss(0, 1) * 0.01,
}


def checked_activation(activation: Activation) -> Activation:
    """An error for an unknown name. `Value.tanh` becomes "tanh", which can be saved and compiled."""
    if not callable(activation):
        check_choice(ACTIVATIONS, activation, "activation")
    name = getattr(activation, "__name__", "")
    return name if name in ACTIVATIONS and activation is getattr(Value, name, None) else activation


def check_activation_name(activation: object, what: str) -> str:
    """For a file, which holds no code."""
    if callable(activation):
        name = getattr(activation, "__name__", "custom").strip("<>")
        raise ValueError(
            f"{what} is the function {name!r}, and a file holds no code. Use a named activation, or pickle."
        )
    if not isinstance(activation, str) or activation not in ACTIVATIONS:
        raise ValueError(f"{what} must be one of {', '.join(ACTIVATIONS)}, but it is {activation!r:.40}.")
    return activation


def activate(activation: Activation, z: Value) -> Value:
    return activation(z) if callable(activation) else check_choice(ACTIVATIONS, activation, "activation")(z)
