"""The attributes of a model that are not weights, such as a running mean or a scaler, as plain data and back.

Numbers, text and lists stand for themselves. Anything else is a dict with one key, which says what it is.
"""

import copy
import hashlib
import importlib
import random
from collections import deque
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from typing import Any

from .._core.checks import DICTS, as_items, is_list
from .._core.fields import Generator, Setting, fields_like, fields_of, saved_fields
from .._core.walk import attributes
from ..data.scalers import SCALERS, Scaler
from ..engine import Value
from .calls import start_notes, values_in
from .contents import NOTES, Holder, is_owner

# A layer that draws from `random` itself is loaded with a generator of its own, so that it goes on where it was. This
# attribute says that `fit(seed=)` may take that generator away again.
FOLLOWS_SEED = "follows_seed"


class _NotData(Exception):
    """It is code, or a weight, or holds nothing else. Weights are carried in their own way."""


_KEPT = {"kept": None}  # stands for such a thing in a container that also holds data


def attributes_state(owner: object, weights: Container[Value] = (), skip: Container[str] = ()) -> dict[str, object]:
    """Those of an object's attributes that are data. What a built-in layer declares is its build, and not its state."""
    state: dict[str, object] = {}
    for name, value in attributes(owner).items():
        if name in skip:
            continue
        if name in fields_of(type(owner)) or name in (NOTES, "data_spec") or (name == "training" and value is True):
            continue
        with suppress(_NotData, RecursionError):
            state[name] = _encoded(value, weights)
    if any(getattr(owner, name) is None for name, _ in fields_like(owner, Generator)):
        state[FOLLOWS_SEED] = True
    return state


def _encoded(value: Any, weights: Container[Value]) -> object:
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, Value) and value not in weights:
        return {"Value": float(value.data)}
    if isinstance(value, Scaler) and type(value) in SCALERS.values():
        return {type(value).__name__: {name: list(getattr(value, name)) for name in saved_fields(type(value))}}
    if isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
        return {"Random": _encoded(value.getstate(), ())}
    if isinstance(value, list):
        return _each_of(value, weights)
    if isinstance(value, DICTS):
        items = _each_of(value.values(), weights)
        return {"dict": [[_encoded(key, weights), item] for key, item in zip(value, items)]}
    if isinstance(value, deque):
        return {"deque": [_each_of(value, weights), value.maxlen]}
    if isinstance(value, tuple):
        return {"tuple": _each_of(value, weights)}
    if isinstance(value, (set, frozenset)):
        return {"set": sorted([_encoded(item, weights) for item in value], key=repr)}
    if isinstance(value, (Value, type)) or is_owner(value):
        raise _NotData
    return _from_a_library(value, weights)


def _each_of(items: Iterable[object], weights: Container[Value]) -> list[object]:
    encoded = []
    for item in items:
        try:
            encoded.append(_encoded(item, weights))
        except _NotData:
            encoded.append(dict(_KEPT))
    if encoded and all(item == _KEPT for item in encoded):
        raise _NotData
    return encoded


def _from_a_library(value: Any, weights: Container[Value]) -> object:
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        items = _encoded(value.tolist(), weights)
        return {"array": [items, value.dtype.str]} if isinstance(value, _numpy().ndarray) else items
    if type(getattr(value, "bit_generator", None)).__name__ == "PCG64":  # what NumPy's default_rng gives
        return {"default_rng": _encoded(value.bit_generator.state, ())}
    if hasattr(type(value), "shape"):  # a frame, a series or a tensor
        return _digest(as_items(value))
    if hasattr(type(value), "transform") or hasattr(type(value), "predict"):  # another library's scaler or model
        return _digest(attributes_state(value))
    raise _NotData


def _numpy() -> Any:
    return importlib.import_module("numpy")


def _digest(content: object) -> object:
    """For what we cannot build again. It lets `decoded_attributes` refuse a model that holds something else."""
    return {"digest": hashlib.sha256(repr(content).encode(errors="replace")).hexdigest()}


def decoded_attributes(owner: object, state: object, path: str, weights: Container[Value] = ()) -> dict[str, object]:
    """The attributes that must be set to give the owner this state. Nothing is changed yet."""
    if not isinstance(state, Mapping):
        raise ValueError(f"{path} must be a dict, but it is {state!r:.40}.")
    now, changes = attributes_state(owner, weights), {}
    for name, encoded in state.items():
        if name in now and now[name] == encoded and name != FOLLOWS_SEED:
            continue  # so that what is shared with other objects stays shared
        if name in fields_of(type(owner)) or name.startswith("__") or callable(getattr(owner, name, None)):
            raise ValueError(f"{path} has {name!r}, which is not data in this model.")
        try:
            changes[name] = _decoded(encoded, attributes(owner).get(name))
        except _NotData:
            raise ValueError(
                f"{path} was made with another {name!r} than this model has, and a state cannot carry that kind of "
                "object. Give the model the same one before loading, or keep it as a list or as one of our scalers."
            ) from None
        except (TypeError, ValueError, KeyError) as error:
            raise ValueError(f"{path}[{name!r}] is damaged, or does not fit this model: {error}") from None
    return changes


def set_attributes(owner: Any, changes: dict[str, object], model: object) -> None:
    for name, value in changes.items():
        made = set(values_in(value)).difference(values_in(attributes(owner).get(name)))
        if name == "training":
            vars(owner)[name] = value  # each part has an entry of its own
        else:
            object.__setattr__(owner, name, value)
        for module in (model, owner) if made else ():
            if isinstance(module, Holder):
                start_notes(module).data.update(made)


def _decoded(encoded: Any, old: Any = None) -> Any:
    """`old` is what stands in its place now."""
    if isinstance(encoded, list):
        olds = as_items(old) if is_list(old) and not isinstance(old, Mapping) else []
        return _like(old, [_decoded(item, olds[i] if i < len(olds) else None) for i, item in enumerate(encoded)])
    if not isinstance(encoded, Mapping):
        return encoded
    ((kind, content),) = encoded.items()
    if kind == "kept":
        if old is None:
            raise ValueError("it lacks a weight or a part")
        return old
    if kind == "digest":
        raise _NotData
    if kind in SCALERS:
        return _scaler(SCALERS[kind], content)
    if kind == "dict":
        pairs, known = [(_decoded(key), item) for key, item in content], old if isinstance(old, Mapping) else {}
        return _like(old, {key: _decoded(item, known.get(key)) for key, item in pairs})
    if kind in ("deque", "array"):  # the items, and then a setting
        old = [old]
    return _like(old, _MAKERS[kind](_decoded(content, old)))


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


def _numpy_generator(state: object) -> object:
    generator = _numpy().random.default_rng(0)
    generator.bit_generator.state = state
    return generator


_MAKERS: dict[str, Callable[[Any], object]] = {
    "Value": Value,
    "Random": _generator,
    "tuple": tuple,
    "set": set,
    "deque": lambda content: deque(*content),
    "array": lambda content: _numpy().array(*content),
    "default_rng": _numpy_generator,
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
