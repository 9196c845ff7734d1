"""The activations that have names. Each is declared once, here, and every tool reads that declaration."""

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from operator import methodcaller

from .. import ops
from .._core.checks import check_choice
from ..engine import AS_DEFINED, Value, unary
from ..ops import Op

type ActivationLike = str | Callable[[Value], Value]


@dataclass(frozen=True)
class Activation:
    name: str
    op: Op | None  # None leaves the weighted sum as it is
    _: KW_ONLY
    torch: str = ""  # the class in torch.nn, if there is one
    torch_settings: Mapping[str, float] = field(default_factory=dict)  # where its defaults will not do
    range: tuple[float, float] = (-math.inf, math.inf)  # the outputs stay inside it
    saturates: bool = False  # whether it is flat far out on both sides


ACTIVATIONS = {
    activation.name: activation
    for activation in (
        Activation("relu", ops.RELU, torch="ReLU", range=(0, math.inf)),
        Activation("leaky_relu", ops.LEAKY_RELU, torch="LeakyReLU"),
        Activation("tanh", ops.TANH, torch="Tanh", range=(-1, 1), saturates=True),
        Activation("sigmoid", ops.SIGMOID, torch="Sigmoid", range=(0, 1), saturates=True),
        # Past its threshold PyTorch's Softplus gives x itself, which from 40 on is right to the last digit.
        Activation("softplus", ops.SOFTPLUS, torch="Softplus", torch_settings={"threshold": 40}, range=(0, math.inf)),
        Activation("gelu", ops.GELU, torch="GELU", range=(-0.17, math.inf)),
        Activation("linear", None),
    )
}
BY_OP = {activation.op: activation for activation in ACTIVATIONS.values() if activation.op}
_METHODS: dict[str, Callable[[Value], Value]] = {name: methodcaller(name) for name in ACTIVATIONS if name in AS_DEFINED}
SATURATING = {op for op, activation in BY_OP.items() if activation.saturates}


def activate(activation: ActivationLike, z: Value) -> Value:
    if callable(activation):
        return activation(z)
    if activation in _METHODS:  # Value has a method for it, which a user may have replaced, as in micrograd
        return _METHODS[activation](z)
    op = check_choice(ACTIVATIONS, activation, "activation").op
    return z if op is None else unary(op, z)


def check_activation(activation: ActivationLike) -> ActivationLike:
    """An error for an unknown name. `Value.tanh` becomes "tanh", which can be saved and compiled."""
    if not callable(activation):
        return check_choice(ACTIVATIONS, activation, "activation").name
    named = named_activation(activation)
    return named.name if named else activation


def named_activation(function: object) -> Activation | None:
    """The one that a method such as `Value.tanh` stands for."""
    methods = [(getattr(Value, name), ACTIVATIONS[name]) for name in ACTIVATIONS if hasattr(Value, name)]
    return next((activation for method, activation in methods if method is function), None)


def check_activation_name(activation: object, what: str) -> str:
    """For a file, which holds no code."""
    if callable(activation):
        name = getattr(activation, "__name__", "custom").strip("<>")
        raise ValueError(f"{what} is the function {name!r}, and a file holds no code. Use a named one, or pickle.")
    if not isinstance(activation, str) or activation not in ACTIVATIONS:
        raise ValueError(f"{what} must be one of {', '.join(ACTIVATIONS)}, but it is {activation!r:.40}.")
    return activation
