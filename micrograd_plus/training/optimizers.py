"""Optimizers, with PyTorch's update rules and defaults."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from ..engine import Value
from ..support.checks import within

Numbers = list[Any]
State = tuple[Numbers, ...]
Rates = tuple[Any, ...]
Sqrt = Callable[[Any], Any]


class Optimizer:
    """Moves parameters against their gradients. A subclass supplies the rule, `_update`."""

    _memories = 0  # how many numbers the rule keeps per parameter

    def __init__(self, params: Iterable[Value], lr: float, weight_decay: float) -> None:
        if not isinstance(params, Iterable):
            raise TypeError(f"An optimizer takes a list of Values, such as model.parameters(), not {params!r:.60}.")
        params = list(params)
        for i, parameter in enumerate(params):
            if not isinstance(parameter, Value):
                raise TypeError(f"params[{i}] must be a Value, but it is {parameter!r:.60}.")
            if not parameter.is_leaf:
                raise ValueError(f"params[{i}] is the result of {parameter.op!r}. Only a leaf can be trained.")
        if not params:
            raise ValueError("There are no parameters to optimize.")
        self.params = list(dict.fromkeys(params))  # a shared weight moves once
        self.lr = lr
        self.weight_decay = within(weight_decay, "weight_decay", 0)
        self._state: State = ([0.0] * len(self.params),) * self._memories
        self._steps = 0

    @property
    def lr(self) -> float:
        """The learning rate. Assign to it between steps for a schedule."""
        return self._lr

    @lr.setter
    def lr(self, rate: float) -> None:
        self._lr = within(rate, "lr", 0)

    def zero_grad(self) -> None:
        """Forget the gradients so far. Call it before each `backward()`."""
        for parameter in self.params:
            parameter.grad = 0.0

    def step(self) -> None:
        """Update every parameter. If anything would be inf or nan, raise FloatingPointError and update none."""
        data = self._advance([float(p.data) for p in self.params], [float(p.grad) for p in self.params])
        for parameter, number in zip(self.params, data, strict=True):
            parameter.data = number

    def _advance(self, data: Numbers, grads: Numbers) -> Numbers:
        """One step on bare numbers."""
        moved, state = self._update(data, grads, self._state, self._rates(self._steps + 1), math.sqrt)
        # A sum is finite only if its terms are, and an inf or nan gradient always reaches one of these.
        if not math.isfinite(sum(map(sum, state), sum(moved))):
            self._refuse({"gradient": [grads], "update": [moved, *state]})
        self._state = state
        self._steps += 1
        return moved

    def _refuse(self, suspects: dict[str, list[Numbers]]) -> None:
        for what, lists in suspects.items():
            for numbers in lists:
                for i, number in enumerate(numbers):
                    if not math.isfinite(number):
                        raise FloatingPointError(
                            f"The {what} of parameter {self.params[i].label or i!r} is {number}, so no parameter "
                            "was changed. Lower the learning rate, or scale the data."
                        )

    def _decayed(self, data: Numbers, grads: Numbers) -> Numbers:
        """The gradients with that of the L2 penalty added."""
        decay = self.weight_decay
        return [g + decay * p for p, g in zip(data, grads)] if decay else grads

    def _rates(self, step: int) -> Rates:
        """The numbers in the rule that may change from step to step."""
        return (self._lr,)

    def _update(self, data: Numbers, grads: Numbers, state: State, rates: Rates, sqrt: Sqrt) -> tuple[Numbers, State]:
        """The new parameters and the new state. It changes nothing, so that a bad step can be refused.

        It is ordinary arithmetic, so `fit` can run it on Values to compile it.
        """
        raise NotImplementedError


class SGD(Optimizer):
    """Gradient descent, with momentum if asked.

    >>> w = Value(3.0)
    >>> optimizer = SGD([w], lr=0.25)
    >>> (w * w).backward()
    >>> optimizer.step()
    >>> w.data
    1.5
    """

    def __init__(self, params: Iterable[Value], lr: float = 1e-3, momentum: float = 0, weight_decay: float = 0) -> None:
        super().__init__(params, lr, weight_decay)
        self.momentum = within(momentum, "momentum", 0)

    def _update(self, data: Numbers, grads: Numbers, state: State, rates: Rates, sqrt: Sqrt) -> tuple[Numbers, State]:
        (lr,), momentum = rates, self.momentum
        direction = self._decayed(data, grads)
        if momentum:
            (velocity,) = state or ([0.0] * len(data),)
            direction = [momentum * v + g for v, g in zip(velocity, direction)]
            state = (direction,)
        return [p - lr * d for p, d in zip(data, direction)], state


class RMSprop(Optimizer):
    """Divides each step by the recent size of that parameter's gradient.

    >>> w = Value(3.0)
    >>> (w * w).backward()
    >>> RMSprop([w]).step()
    >>> round(w.data, 6)
    2.9
    """

    _memories = 2

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        self.alpha, self.eps = within(alpha, "alpha", 0, 1), _epsilon(eps)
        self.momentum = within(momentum, "momentum", 0)

    def _update(self, data: Numbers, grads: Numbers, state: State, rates: Rates, sqrt: Sqrt) -> tuple[Numbers, State]:
        (lr,), eps, momentum = rates, self.eps, self.momentum
        grads = self._decayed(data, grads)
        squares, velocity = state
        squares = _running_squares(squares, grads, self.alpha)
        velocity = [momentum * v + g / (sqrt(s) + eps) for v, g, s in zip(velocity, grads, squares)]
        return [p - lr * v for p, v in zip(data, velocity)], (squares, velocity)


class Adam(Optimizer):
    """RMSprop's scaling on top of an averaged gradient. A good first choice.

    >>> w = Value(3.0)
    >>> (w * w).backward()
    >>> Adam([w], lr=0.1).step()
    >>> round(w.data, 6)
    2.9
    """

    _memories = 2

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        first, second = betas
        self.betas, self.eps = (within(first, "betas[0]", 0, 1), within(second, "betas[1]", 0, 1)), _epsilon(eps)

    def _update(self, data: Numbers, grads: Numbers, state: State, rates: Rates, sqrt: Sqrt) -> tuple[Numbers, State]:
        (beta1, beta2), (lr, eps, *_), (means, squares) = self.betas, rates, state
        grads, fresh = self._decayed(data, grads), 1.0 - beta1
        means = [beta1 * m + fresh * g for m, g in zip(means, grads)]
        squares = _running_squares(squares, grads, beta2)
        return [p - lr * m / (sqrt(s) + eps) for p, m, s in zip(data, means, squares)], (means, squares)

    def _rates(self, step: int) -> Rates:
        # Both averages start at 0, so early on they are too small by these factors.
        short1, short2 = 1.0 - self.betas[0] ** step, math.sqrt(1.0 - self.betas[1] ** step)
        return self._lr * short2 / short1, self.eps * short2


class AdamW(Adam):
    """Adam, but weight decay shrinks the parameters directly and bypasses the scaling.

    >>> w = Value(3.0)
    >>> AdamW([w], lr=0.1, weight_decay=1).step()
    >>> round(w.data, 6)
    2.7
    """

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay)

    def _update(self, data: Numbers, grads: Numbers, state: State, rates: Rates, sqrt: Sqrt) -> tuple[Numbers, State]:
        shrink = rates[-1]
        return super()._update([p * shrink for p in data], grads, state, rates, sqrt)

    def _rates(self, step: int) -> Rates:
        return *super()._rates(step), 1.0 - self._lr * self.weight_decay

    def _decayed(self, data: Numbers, grads: Numbers) -> Numbers:
        return grads


def _running_squares(squares: Numbers, grads: Numbers, keep: float) -> Numbers:
    fresh = 1.0 - keep
    return [keep * s + fresh * g * g for s, g in zip(squares, grads)]


def _epsilon(eps: float) -> float:
    if within(eps, "eps", 0) == 0:
        raise ValueError("eps must be above 0: it keeps a zero gradient from being divided by zero.")
    return float(eps)
