"""Optimizers, with PyTorch's update rules and defaults."""

import inspect
import math
from collections.abc import Callable, Iterable
from typing import Any

from .._core.checks import check_float, check_int
from .._core.trust import traceable
from ..data.tables import read_numbers
from ..engine import Value
from ..nn.state_dict import check_keys

Numbers = list[Any]
State = tuple[Numbers, ...]
Rates = tuple[Any, ...]
Sqrt = Callable[[Any], Any]


class Optimizer:
    """Moves parameters against their gradients. A subclass supplies the rule, `_update`."""

    _memories: tuple[int, ...] = (0, 1)  # how many numbers the rule keeps per parameter: at first, and at most

    def __init__(self, params: Iterable[Value], lr: float, weight_decay: float) -> None:
        params = checked_values(params)
        for i, parameter in enumerate(params):
            if not parameter.is_leaf:
                raise ValueError(f"params[{i}] is the result of {parameter.op!r}. Only a leaf can be trained.")
        if not params:
            raise ValueError("There are no parameters to optimize.")
        self.params = params
        self.lr = lr
        self.weight_decay = check_float(weight_decay, "weight_decay", 0)
        self._state: State = ([0.0] * len(self.params),) * self._memories[0]
        self._steps = 0

    @property
    def lr(self) -> float:
        """The learning rate. Assign to it between steps for a schedule."""
        return self._lr

    @lr.setter
    def lr(self, rate: float) -> None:
        self._lr = check_float(rate, "lr", 0)

    @traceable
    def zero_grad(self) -> None:
        """Forget the gradients so far. Call it before each `backward()`."""
        for parameter in self.params:
            parameter.grad = 0.0

    @traceable
    def step(self) -> None:
        """Update every parameter. If anything would be inf or nan, raise FloatingPointError and update none."""
        data = self._advance([float(p.data) for p in self.params], [float(p.grad) for p in self.params])
        for parameter, number in zip(self.params, data, strict=True):
            parameter.data = number

    def state_dict(self) -> dict[str, Any]:
        """Its settings, and what it remembers of the steps so far, as plain data."""
        settings = {name: getattr(self, name) for name in self._setting_names()}
        return {
            "type": type(self).__name__,
            "parameters": len(self.params),
            **{name: list(value) if isinstance(value, tuple) else value for name, value in settings.items()},
            "steps": self._steps,
            "memories": [list(memory) for memory in self._state],
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Take over what `state_dict` gave, settings too. If it does not fit, nothing is changed."""
        own = self.state_dict()
        for key in ("type", "parameters") if isinstance(state, dict) else ():
            if state.get(key, own[key]) != own[key]:
                raise ValueError(f"This state has {key} {state[key]!r}, but the optimizer has {own[key]!r}.")
        check_keys(state, list(own), [], "this optimizer")
        settings = {name: state[name] for name in self._setting_names()}
        checked = self._built_in_class()(self.params, **settings)
        steps = check_int(state["steps"], "state['steps']", 0)
        memories = [read_numbers(each, "Each of state['memories']", len(self.params)) for each in state["memories"]]
        if len(memories) not in self._memories:
            raise ValueError(f"state['memories'] has {len(memories)} lists, but it needs {self._memories[-1]}.")
        for name in settings:
            setattr(self, name, getattr(checked, name))
        self._steps, self._state = steps, tuple(memories)

    def _built_in_class(self) -> Any:
        return next(kind for kind in type(self).__mro__ if kind.__module__ == __name__)

    def _setting_names(self) -> list[str]:
        return list(inspect.signature(self._built_in_class()).parameters)[1:]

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

    @traceable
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
        self.momentum = check_float(momentum, "momentum", 0)

    @traceable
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

    _memories = (2,)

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
        self.alpha, self.eps = check_float(alpha, "alpha", 0, 1), _epsilon(eps)
        self.momentum = check_float(momentum, "momentum", 0)

    @traceable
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

    _memories = (2,)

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
        self.betas, self.eps = (
            (check_float(first, "betas[0]", 0, 1), check_float(second, "betas[1]", 0, 1)),
            _epsilon(eps),
        )

    @traceable
    def _update(self, data: Numbers, grads: Numbers, state: State, rates: Rates, sqrt: Sqrt) -> tuple[Numbers, State]:
        beta1, beta2 = self.betas
        lr, eps = rates[:2]
        means, squares = state
        grads, fresh = self._decayed(data, grads), 1.0 - beta1
        means = [beta1 * m + fresh * g for m, g in zip(means, grads)]
        squares = _running_squares(squares, grads, beta2)
        return [p - lr * m / (sqrt(s) + eps) for p, m, s in zip(data, means, squares)], (means, squares)

    def _rates(self, step: int) -> Rates:
        # Both averages start at 0, so early on they are too small by these factors. The textbook's step is
        # lr * (m / short1) / (sqrt(s) / short2 + eps). Moving the factors into lr and eps gives the same for less work.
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

    @traceable
    def _update(self, data: Numbers, grads: Numbers, state: State, rates: Rates, sqrt: Sqrt) -> tuple[Numbers, State]:
        shrink = rates[-1]
        return super()._update([p * shrink for p in data], grads, state, rates, sqrt)

    def _rates(self, step: int) -> Rates:
        return *super()._rates(step), 1.0 - self._lr * self.weight_decay

    def _decayed(self, data: Numbers, grads: Numbers) -> Numbers:
        return grads


def checked_values(params: Iterable[Value]) -> list[Value]:
    if not isinstance(params, Iterable):
        raise TypeError(f"params must be a list of Values, such as model.parameters(), not {params!r:.60}.")
    params = list(params)
    for i, parameter in enumerate(params):
        if not isinstance(parameter, Value):
            raise TypeError(f"params[{i}] must be a Value, but it is {parameter!r:.60}.")
    return list(dict.fromkeys(params))  # a shared weight counts once


def _running_squares(squares: Numbers, grads: Numbers, keep: float) -> Numbers:
    fresh = 1.0 - keep
    return [keep * s + fresh * g * g for s, g in zip(squares, grads)]


def _epsilon(eps: float) -> float:
    if check_float(eps, "eps", 0) == 0:
        raise ValueError("eps must be above 0: it keeps a zero gradient from being divided by zero.")
    return float(eps)
