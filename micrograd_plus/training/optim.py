"""Optimizers, with PyTorch's update rules and defaults."""

import copy
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar, TypeGuard, override

from .. import ops
from .._core.checks import DICTS, as_float, as_items, check_float, check_int, check_numbers, check_positive
from .._core.fields import Field, Setting, fields_of, own_fields
from .._core.foreign import refuse_foreign
from .._core.pickling import PicklesByPublicName
from .._core.trust import traceable
from .._core.walk import items_of
from ..data.tables import items, read_numbers
from ..engine import Value
from ..nn.state_dict import check_keys

type Numbers = list[float]  # one for each parameter
type Update = tuple[Numbers, list[Numbers]]  # the new weights, and the new memories


def _check_size(given: object, what: str) -> float:
    return check_float(given, what, 0)


def _check_decay(given: object, what: str) -> float:
    return check_float(given, what, 0, 1)


def _check_betas(given: object, what: str) -> tuple[float, ...]:
    if len(betas := check_numbers(given, what)) != 2:
        raise ValueError(f"{what} must be two numbers, such as (0.9, 0.999).")
    return tuple(_check_decay(beta, f"{what}[{i}]") for i, beta in enumerate(betas))


class Optimizer(PicklesByPublicName):
    """Moves parameters against their gradients. A subclass keeps its settings in attributes, and defines `update`.

    Attributes:
        lr: The learning rate. For a schedule, assign to it between steps.

    >>> class Adagrad(Optimizer):
    ...     memory_count = 1
    ...     def __init__(self, params, lr=0.01, eps=1e-10):
    ...         super().__init__(params, lr)
    ...         self.eps = eps
    ...     def update(self, weights, grads, memories, step):
    ...         squares = [s + g * g for s, g in zip(memories[0], grads)]
    ...         return [w - self.lr * g / (s**0.5 + self.eps) for w, g, s in zip(weights, grads, squares)], [squares]
    >>> Adagrad([Value(3.0)], eps=0.5).state_dict()["eps"]
    0.5
    """

    fields: ClassVar[dict[str, Field]] = {"lr": Setting(_check_size)}  # settings that are checked when assigned

    def __init__(self, params: Iterable[Value], lr: float) -> None:
        self.params = checked_values(params)
        for i, parameter in enumerate(self.params):
            if not parameter.is_leaf:
                raise ValueError(f"params[{i}] is the result of {parameter.op!r}. Only a leaf can be trained.")
        if not self.params:
            raise ValueError(
                "There are no parameters to optimize. Frozen weights do not count, nor do those that a model holds "
                "only in a closure or a method. Keep those in an attribute."
            )
        self.lr = lr
        self.restore_memory(0, [])

    def __setattr__(self, name: str, value: object) -> None:
        field = fields_of(type(self)).get(name)
        super().__setattr__(name, field.check(value, name) if isinstance(field, Setting) else value)

    @cached_property
    def params(self) -> list[Value]:
        """The Values that it trains."""
        # `__init__` assigns it, so we only get here if that never ran.
        raise TypeError(f"{type(self).__name__}.__init__ must call super().__init__(params, lr).")

    @property
    def memory_count(self) -> int:
        """How many numbers the rule remembers for each parameter. They start at 0."""
        return 0

    def update(self, weights: Numbers, grads: Numbers, memories: list[Numbers], step: int) -> Update:
        """The rule: give the new weights and memories, and change nothing. Steps are counted from 1.

        `fit` writes a `@traceable` rule into its compiled loop, so such a rule must treat each weight alike and alone.
        """
        raise NotImplementedError(f"{type(self).__name__} needs an update(self, weights, grads, memories, step).")

    def zero_grad(self) -> None:
        """Forget the gradients so far. Call it before each `backward()`."""
        for parameter in self.params:
            parameter.grad = 0.0

    def step(self) -> None:
        """Update each parameter that is not frozen. For an inf or a nan, raise FloatingPointError and update none."""
        grads = [float(p.grad) if p.requires_grad else 0.0 for p in self.params]
        for parameter, weight in zip(self.params, self.advance([float(p.data) for p in self.params], grads)):
            if parameter.requires_grad:
                parameter.data = weight

    def advance(self, weights: Numbers, grads: Numbers) -> Numbers:
        """One step on bare numbers."""
        steps, memories = self.current_memory()
        moved, memories = self._checked(self.update(weights, grads, memories, steps + 1), len(weights))
        if not math.isfinite(sum(map(sum, (grads, moved, *memories)))):  # a sum is finite only if its terms are
            self._refuse("gradient", [grads])
            self._refuse("update", [moved, *memories])
        self.restore_memory(steps + 1, memories)
        return moved

    def _checked(self, result: Any, count: int) -> Update:
        with suppress(TypeError, ValueError):
            moved, memories = result
            if list(map(len, (moved, *memories))) == [count] * (1 + self.memory_count):
                return moved, memories
        raise TypeError(
            f"update must give a pair: a list of the new weights, and a list of memory_count = {self.memory_count} "
            "lists. Each needs one number per parameter, as in: return moved, [squares]"
        )

    def current_memory(self) -> tuple[int, list[Numbers]]:
        """How many steps it has taken, and what the rule remembers of them."""
        return self._steps_taken, self._remembered or [[0.0] * len(self.params) for _ in range(self.memory_count)]

    def restore_memory(self, steps: int, memories: list[Numbers]) -> None:
        self._steps_taken, self._remembered = steps, memories

    def _refuse(self, what: str, lists: list[Numbers]) -> None:
        for i, number in [pair for numbers in lists for pair in enumerate(numbers)]:
            if not math.isfinite(number):
                raise FloatingPointError(
                    f"The {what} of parameter {self.params[i].label or i!r} is {number}, so no parameter was changed. "
                    "Lower the learning rate, or scale the data."
                )

    def state_dict(self) -> dict[str, Any]:
        """What it remembers of the steps so far, and its settings: each public attribute that holds plain data."""
        count, (steps, memories) = len(self.params), self.current_memory()
        about = dict(zip(_BOOKKEEPING, (type(self).__name__, count, steps, list(map(as_items, memories)))))
        settings = {key: getattr(self, name) for key, name in self._setting_names().items()}
        return copy.deepcopy(about | settings)

    def load_state_dict(self, state: Mapping[str, object]) -> None:
        """Take over what `state_dict` gave, settings too. If it does not fit, nothing is changed."""
        own, names = self.state_dict(), self._setting_names()
        for key in ("type", "parameters") if isinstance(state, Mapping) else ():
            if state.get(key, own[key]) != own[key]:
                raise ValueError(f"This state has {key} {state[key]!r}, but the optimizer has {own[key]!r}.")
        if isinstance(state, Mapping) and own_fields(type(self)) is None:  # the user's rule may set more as it goes
            names = {key: key.removeprefix("self.") for key in state if self._may_be_a_setting(key)} | names
        check_keys(state, [*_BOOKKEEPING, *fields_of(type(self))], names, "this optimizer")
        draft = copy.copy(self)
        for key in names.keys() & state.keys():
            setattr(draft, names[key], copy.deepcopy(state[key]))
        lists = items(state["memories"], "state['memories']")
        lists = [read_numbers(numbers, "Each of state['memories']", len(self.params)) for numbers in lists]
        draft.restore_memory(check_int(state["steps"], "state['steps']", 0), lists)
        if len(lists) != draft.memory_count and (lists or draft.memory_count > 1):  # SGD had none before its first step
            raise ValueError(f"state['memories'] has {len(lists)} lists, but it needs {draft.memory_count}.")
        vars(self).update(vars(draft))

    def _may_be_a_setting(self, key: object) -> bool:
        is_public = isinstance(key, str) and key not in _BOOKKEEPING and not key.removeprefix("self.").startswith("_")
        return is_public and not callable(getattr(self, str(key), None)) and not hasattr(type(self), str(key))

    def _setting_names(self) -> dict[str, str]:
        """Each setting's attribute, by its key in a state."""
        names = [name for name, value in vars(self).items() if name[0] != "_" and _is_plain_data(value)]
        return {f"self.{name}" if name in _BOOKKEEPING else name: name for name in names}


_BOOKKEEPING = ("type", "parameters", "steps", "memories")
_STEPPING = {name: getattr(Optimizer, name) for name in ("step", "zero_grad", "advance")}


def steps_by_its_rule(optimizer: object) -> TypeGuard[Optimizer]:
    """Whether a step does nothing but apply `update`."""
    methods = {name: getattr(getattr(optimizer, name, None), "__func__", None) for name in _STEPPING}
    return methods == _STEPPING


class SGD(Optimizer):
    """Gradient descent, with momentum if asked.

    >>> w = Value(3.0)
    >>> optimizer = SGD([w], lr=0.25)
    >>> (w * w).backward()
    >>> optimizer.step()
    >>> w.data
    1.5
    """

    fields = {"momentum": Setting(_check_size), "weight_decay": Setting(_check_size)}

    def __init__(self, params: Iterable[Value], lr: float = 1e-3, momentum: float = 0, weight_decay: float = 0) -> None:
        super().__init__(params, lr)
        self.momentum, self.weight_decay = momentum, weight_decay

    @property
    @override
    def memory_count(self) -> int:
        return 1 if self.momentum or self._remembered else 0

    @traceable
    @override
    def update(self, weights: Numbers, grads: Numbers, memories: list[Numbers], step: int) -> Update:
        lr, momentum = self.lr, self.momentum
        direction = _with_penalty(grads, weights, self.weight_decay)
        if momentum:
            direction = [momentum * velocity + g for velocity, g in zip(memories[0], direction)]
            memories = [direction]
        return [w - lr * d for w, d in zip(weights, direction)], memories


class RMSprop(Optimizer):
    """Divides each step by the recent size of that parameter's gradient.

    >>> w = Value(3.0)
    >>> (w * w).backward()
    >>> RMSprop([w]).step()
    >>> round(w.data, 6)
    2.9
    """

    fields = {"alpha": Setting(_check_decay), "eps": Setting(check_positive), **SGD.fields}
    memory_count = 2

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
    ) -> None:
        super().__init__(params, lr)
        self.alpha, self.eps, self.weight_decay, self.momentum = alpha, eps, weight_decay, momentum

    @traceable
    @override
    def update(self, weights: Numbers, grads: Numbers, memories: list[Numbers], step: int) -> Update:
        (squares, velocity), lr, eps, momentum = memories, self.lr, self.eps, self.momentum
        grads = _with_penalty(grads, weights, self.weight_decay)
        squares = _running_squares(squares, grads, self.alpha)
        velocity = [momentum * v + g / (size + eps) for v, g, size in zip(velocity, grads, _roots(squares))]
        return [w - lr * v for w, v in zip(weights, velocity)], [squares, velocity]


class Adam(Optimizer):
    """RMSprop's scaling on top of an averaged gradient. A good first choice.

    >>> w = Value(3.0)
    >>> (w * w).backward()
    >>> Adam([w], lr=0.1).step()
    >>> round(w.data, 6)
    2.9
    """

    fields = {"betas": Setting(_check_betas), "eps": Setting(check_positive), "weight_decay": Setting(_check_size)}
    memory_count = 2

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
    ) -> None:
        super().__init__(params, lr)
        self.betas, self.eps, self.weight_decay = betas, eps, weight_decay

    @traceable
    @override
    def update(self, weights: Numbers, grads: Numbers, memories: list[Numbers], step: int) -> Update:
        (means, squares), (beta1, beta2) = memories, self.betas
        weights, grads = self._decayed(weights, grads)
        fresh = 1.0 - beta1
        means = [beta1 * m + fresh * g for m, g in zip(means, grads)]
        squares = _running_squares(squares, grads, beta2)
        # Both averages start at 0, so early on they are too small by these factors. The textbook's step is
        # lr * (m / short1) / (size / short2 + eps). Moving the factors into lr and eps gives the same for less work.
        short1, (short2,) = 1.0 - beta1**step, _roots([1.0 - beta2**step])
        lr, eps = self.lr * short2 / short1, self.eps * short2
        return [w - lr * m / (size + eps) for w, m, size in zip(weights, means, _roots(squares))], [means, squares]

    def _decayed(self, weights: Numbers, grads: Numbers) -> tuple[Numbers, Numbers]:
        return weights, _with_penalty(grads, weights, self.weight_decay)


class AdamW(Adam):
    """Adam, but weight decay shrinks the parameters directly and bypasses the scaling.

    >>> w = Value(3.0)
    >>> AdamW([w], lr=0.1, weight_decay=1).step()
    >>> round(w.data, 6)
    2.7
    """

    fields = {}  # none besides Adam's

    def __init__(
        self,
        params: Iterable[Value],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay)

    @override
    def _decayed(self, weights: Numbers, grads: Numbers) -> tuple[Numbers, Numbers]:
        shrink = 1.0 - self.lr * self.weight_decay
        return [w * shrink for w in weights], grads


def checked_values(params: Iterable[Value]) -> list[Value]:
    if not isinstance(params, Iterable):
        raise TypeError(f"params must be a list of Values, such as model.parameters(), not {params!r:.60}.")
    params = list(params)
    for i, parameter in enumerate(params):
        if not isinstance(parameter, Value):
            refuse_foreign(parameter, f"params[{i}]")
            raise TypeError(f"params[{i}] must be a Value, but it is {parameter!r:.60}.")
    return list(dict.fromkeys(params))  # a shared weight counts once


def _with_penalty(grads: Numbers, weights: Numbers, decay: float) -> Numbers:
    """The gradients with that of the L2 penalty added."""
    return [g + decay * w for w, g in zip(weights, grads)] if decay else grads


def _running_squares(squares: Numbers, grads: Numbers, keep: float) -> Numbers:
    fresh = 1.0 - keep
    return [keep * s + fresh * g * g for s, g in zip(squares, grads)]


def _roots(squares: Numbers) -> Iterable[float]:
    """While a rule is traced, its numbers are Values."""
    return map(ops.SQRT if isinstance(squares[0], Value) else math.sqrt, squares)


def _is_plain_data(value: object) -> bool:
    if type(value) in (list, tuple, *DICTS):
        return all(_is_plain_data(part) for _, part in items_of(value))
    return isinstance(value, (str, type(None))) or as_float(value) is not None
