"""Gradient clipping: a bound on the size of one step."""

import math
from collections.abc import Iterable

from .._core.checks import check_real
from ..engine import Value
from .optim import Numbers, checked_values


def clip_grad_norm(params: Iterable[Value], max_norm: float) -> float:
    """Scale the gradients down, all by one factor, if their joint norm is above `max_norm`. Give the norm before.

    >>> a, b = Value(3.0), Value(4.0)
    >>> (a * b).backward()
    >>> clip_grad_norm([a, b], 1.0), round(a.grad, 4), round(b.grad, 4)
    (5.0, 0.8, 0.6)
    """
    params = checked_values(params)
    grads, norm = clipped([parameter.grad for parameter in params], checked_max_norm(max_norm, "max_norm"))
    for parameter, gradient in zip(params, grads):
        parameter.grad = gradient
    return norm


def clipped(grads: Numbers, max_norm: float) -> tuple[Numbers, float]:
    """Gradients that are not finite stay as they are, for the optimizer to refuse."""
    norm = math.hypot(*grads)
    scale = max_norm / (norm + 1e-6)
    return [gradient * scale for gradient in grads] if scale < 1.0 and math.isfinite(norm) else grads, norm


def checked_max_norm(number: float, name: str) -> float:
    if not check_real(number, name) > 0.0:
        raise ValueError(f"{name} must be above 0, but it is {number}.")
    return float(number)
