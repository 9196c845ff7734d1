"""Traces functions of one row that goes through a model: for `fit`, `predict` and `watch`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import replace
from types import FunctionType
from typing import Any

from .._core.checks import as_items
from .._core.fields import Generator, Table, fields_of, own_fields
from .._core.handwritten import members_of
from .._core.trust import is_traceable
from ..engine import AS_DEFINED, Value
from ..nn.module import Model, all_weights, has_declared_call
from ..nn.sequential import is_value_method
from ..ops import Number
from .jit.allowlist import may_round_ints
from .jit.guards import Guards
from .reuse import Compiled, compiled_for, is_same
from .row_kernel import ENGINE_ERRORS, Kernel
from .trace import DryRun, Trace, Untraceable, checked_trace, is_tracing, trace

type RowFunction = Callable[[list[Any]], Sequence[Number]]

_DATA = {Value, float, int, bool, str, type(None)}
_FEWEST_ROWS, _ENOUGH_ROWS, _WEIGHTS_PER_ROW = 120, 300, 40  # from where compiling saves more than it costs


def declared_state(*roots: object) -> list[object] | None:
    """Every object that decides what the roots compute. None unless all their code is traceable and declared."""
    members = members_of(Value)
    if any(members.get(name) is not member for name, member in AS_DEFINED.items()):
        return None
    state, watched = list(roots), dict[type, list[str]]()
    for part in state:  # the list grows as we go
        if type(part) in _DATA:
            continue
        if isinstance(part, (list, tuple)) and type(part) in (list, tuple):
            state += part
        elif names := watched.get(type(part)) or watched.setdefault(type(part), _watched_names(part)):
            state += [getattr(part, name) for name in names]
        elif not (
            is_value_method(part) or (isinstance(part, FunctionType) and is_traceable(part) and not part.__closure__)
        ):
            return None
    return state


def _watched_names(part: object) -> list[str]:
    """None at all, unless it is a declared layer."""
    if not has_declared_call(part) or own_fields(type(part)) is None:
        return []
    return [*[name for name, field in fields_of(type(part)).items() if not isinstance(field, Generator)], "training"]


class ModelTracer:
    """Guards a model and the `others` that its rows go through, such as a loss. It may raise `Untraceable`."""

    def __init__(self, model: Model, *others: object) -> None:
        self._model, self._others = model, others
        self._declared = declared_state(model, *others)
        if self._declared is None:  # some of it is the user's own code, so the rules of `jit` apply
            self._guards = Guards(model, *others)
            self._weights = all_weights(model)  # the guards leave tables out
        # Compiled code holds on to a layer that it fetches from, so what is kept for such a layer would never go.
        if self._declared is None or any(isinstance(f, (Table, Generator)) for f in fields_of(type(model)).values()):
            self.compiled = Compiled([])
        else:
            self.compiled = compiled_for(model, "fit" if others else "predict", self._declared[1:])

    def check(self) -> bool:
        """Whether its traces are still right."""
        if self._declared is None:
            return self._guards.check() and all_weights(self._model) == self._weights
        return is_same(self._declared, declared_state(self._model, *self._others) or [])

    def is_worth_it(self, rows: int) -> bool:
        """Whether compiling saves more than it costs on so many rows. A wide model needs more for that."""
        weights = list(map(type, self._declared or ())).count(Value)
        return rows >= min(_ENOUGH_ROWS, _FEWEST_ROWS + weights / _WEIGHTS_PER_ROW)

    def trace(self, f: RowFunction, row: list[float]) -> Trace:
        if self._declared is None:
            if may_round_ints(self._guards.reached.values()):  # any row may hold ints, even if this one does not
                raise Untraceable("it assigns to an item of what may be an array of ints, which would round")
            return checked_trace(f, row, DryRun().run(lambda: f(row)), self.check)
        return replace(trace(f, row), built_in=True)

    def kernel(self, f: RowFunction, row: list[float], values: Sequence[Value] = ()) -> Kernel | None:
        """`f` for many rows, and for any numbers in `values`. None if only the engine can run it."""
        with suppress(Untraceable, *ENGINE_ERRORS):
            traced = self.trace(f, row)
            return Kernel(traced, values, [*traced.captured, *(all_weights(self._model) if traced.looks_up else ())])
        return None


def predict(model: Model, rows: list[list[float]]) -> list[Any] | None:
    """What `model.predict` gives, from compiled code. None where that would not pay, or might be wrong."""
    if len(rows) < _FEWEST_ROWS or is_tracing() or declared_state(model) is None:
        return None
    tracer = ModelTracer(model)
    if not tracer.is_worth_it(len(rows)):
        return None
    kernel = tracer.compiled.get(
        "kernel", len(rows[0]), lambda: tracer.kernel(lambda row: as_items(model(row)), rows[0])
    )
    outputs = kernel.outputs([], rows) if kernel else None
    return outputs if outputs is None or isinstance(model(rows[0]), list) else [output for (output,) in outputs]
