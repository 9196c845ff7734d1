"""The attributes of a model that are not weights, such as a running mean or a scaler, as plain data and back.

Numbers, text and lists stand for themselves. Anything else is a dict with one key, which says what it is.
"""

import copy
import hashlib
import importlib
import random
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from .._core.checks import DICTS, as_items
from .._core.fields import Setting, fields_like, fields_of, saved_fields
from .._core.walk import attributes
from ..data.scalers import SCALERS, Scaler
from ..engine import Value
from .calls import start_notes, values_in
from .contents import NOTES, is_owner, notes_of


class _NotData(Exception):
    """It is code, or it holds weights, which are carried in their own way."""


def attributes_state(owner: object) -> dict[str, object]:
    """Those of an object's attributes that are data. What a built-in layer declares is its build, and not its state."""
    notes, state = notes_of(owner), {}
    for name, value in attributes(owner).items():
        if name in fields_of(type(owner)) or name in (NOTES, "data_spec") or (name == "training" and value is True):
            continue
        with suppress(_NotData, RecursionError):
            state[name] = _encoded(value, with_values=notes is not None and name in notes.assigned)
    return state


def _encoded(value: Any, with_values: bool = False) -> object:
    def each_of(items: Any) -> list[object]:
        return [_encoded(item, with_values) for item in items]

    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, Value) and with_values:
        return {"Value": float(value.data)}
    if isinstance(value, Scaler) and type(value) in SCALERS.values():
        return {type(value).__name__: {name: list(getattr(value, name)) for name in saved_fields(type(value))}}
    if isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
        return {"Random": _encoded(value.getstate())}
    if isinstance(value, list):
        return each_of(value)
    if isinstance(value, DICTS):
        return {"dict": [each_of(pair) for pair in value.items()]}
    if isinstance(value, deque):
        return {"deque": [each_of(value), value.maxlen]}
    if isinstance(value, tuple):
        return {"tuple": each_of(value)}
    if isinstance(value, (set, frozenset)):
        return {"set": sorted(each_of(value), key=repr)}
    if isinstance(value, (Value, type)) or is_owner(value):
        raise _NotData
    return _from_a_library(value, with_values)


def _from_a_library(value: Any, with_values: bool) -> object:
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        items = _encoded(value.tolist(), with_values)
        return (
            {"array": [items, value.dtype.str]}
            if isinstance(value, importlib.import_module("numpy").ndarray)
            else items
        )
    if hasattr(type(value), "shape"):  # a frame, a series or a tensor
        return _digest(as_items(value))
    if hasattr(type(value), "transform"):  # another library's scaler
        return _digest(attributes_state(value))
    raise _NotData


def _digest(content: object) -> object:
    """For what we cannot build again. It lets `decoded_attributes` refuse a model that holds something else."""
    return {"digest": hashlib.sha256(repr(content).encode(errors="replace")).hexdigest()}


def decoded_attributes(owner: object, state: object, path: str) -> dict[str, object]:
    """The attributes that must be set to give the owner this state. Nothing is changed yet."""
    if not isinstance(state, Mapping):
        raise ValueError(f"{path} must be a dict, but it is {state!r:.40}.")
    now, changes = attributes_state(owner), {}
    for name, encoded in state.items():
        if name in now and now[name] == encoded and not holds_values(encoded):
            continue  # so that what is shared with other objects stays shared
        if name in fields_of(type(owner)) or name.startswith("__") or callable(getattr(owner, name, None)):
            raise ValueError(f"{path} has {name!r}, which is not data in this model.")
        try:
            changes[name] = _like(attributes(owner).get(name), _decoded(encoded))
        except _NotData:
            raise ValueError(
                f"{path} was made with another {name!r} than this model has, and a state cannot carry that kind of "
                "object. Give the model the same one before loading, or keep it as a list or as one of our scalers."
            ) from None
        except (TypeError, ValueError, KeyError) as error:
            raise ValueError(f"{path}[{name!r}] is damaged: {error}") from None
    return changes


def set_attributes(owner: Any, changes: dict[str, object]) -> None:
    for name, value in changes.items():
        if name == "training":
            vars(owner)[name] = value  # each part has an entry of its own
        else:
            object.__setattr__(owner, name, value)
        if any(values_in(value)):
            start_notes(owner).assigned[name] = True


def holds_values(encoded: object) -> bool:
    if isinstance(encoded, Mapping):
        return "Value" in encoded or any(map(holds_values, encoded.values()))
    return isinstance(encoded, list) and any(map(holds_values, encoded))


def _decoded(encoded: Any) -> Any:
    if isinstance(encoded, list):
        return list(map(_decoded, encoded))
    if not isinstance(encoded, Mapping):
        return encoded
    ((kind, content),) = encoded.items()
    if kind in SCALERS:
        return _scaler(SCALERS[kind], content)
    if kind == "digest":
        raise _NotData
    return _MAKERS[kind](_decoded(content))


def _scaler(kind: type[Scaler], content: Mapping[str, object]) -> Scaler:
    scaler = object.__new__(kind)
    for name, field in fields_like(scaler, Setting):
        setattr(scaler, name, field.check(content[name], name))
    scaler.check_fields()
    return scaler


def _generator(state: tuple[Any, ...]) -> random.Random:
    generator = random.Random(0)
    generator.setstate(state)
    return generator


_MAKERS: dict[str, Callable[[Any], object]] = {
    "Value": Value,
    "Random": _generator,
    "dict": dict,
    "tuple": tuple,
    "set": set,
    "deque": lambda content: deque(*content),
    "array": lambda content: importlib.import_module("numpy").array(*content),
}


def _like(old: Any, new: Any) -> object:
    """A defaultdict or a named tuple stays one."""
    if isinstance(old, dict) and type(new) is dict and type(old) is not dict:
        twin = copy.copy(old)
        twin.clear()
        for key, item in new.items():  # a Counter's `update` would add
            twin[key] = item
        return twin
    return old._make(new) if hasattr(old, "_make") and isinstance(new, (list, tuple)) else new
