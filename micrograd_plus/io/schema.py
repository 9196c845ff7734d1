"""Models, scalers and plain data as JSON data, and back. `docs/saving.md` describes the records.

Nothing here knows any one layer: a layer's record has the fields that its class declares.
"""

import math
from collections.abc import Callable
from dataclasses import asdict
from random import Random
from types import FunctionType
from typing import Any

from .._core.checks import DICTS, as_float, check_names
from .._core.fields import Field, Generator, Parts, Setting, Weights, saved_fields
from ..data.scalers import SCALERS, Scaler
from ..engine import AS_DEFINED, Value
from ..functions import logsumexp, maximum, mean, minimum, softmax, total
from ..nn import LAYERS, DataSpec, Module
from ..nn.attributes import attributes_state, decoded_attributes, set_attributes
from ..nn.data_spec import spec_from
from ..nn.sequential import is_value_method
from ..nn.state_dict import Generators, generator_from, generator_state
from ..training.history import History
from .weights import added_attributes, is_finite, numbers_of, own_weights, weights_from

FORMAT, VERSION = "micrograd_plus", 3
MAX_BYTES = 64 * 2**20  # some three million weights
MAX_DEPTH = 20

type Record = dict[str, object]

_DECLARED = {kind.__name__: kind for kind in (*LAYERS.values(), *SCALERS.values())}
_FUNCTIONS: dict[str, object] = {f.__name__: f for f in (softmax, total, mean, logsumexp, maximum, minimum)}
_FUNCTIONS |= {f"Value.{name}": f for name, f in AS_DEFINED.items() if is_value_method(f) and name[0] != "_"}
_TYPES = [*_DECLARED, "History", "dict", "tuple", "float", "function"]


class Writer:
    """Makes the record of an object, or raises a ValueError that gives the path to what cannot be saved."""

    def __init__(self) -> None:
        self._paths: dict[Value, str] = {}  # where each weight was met
        self._generators: dict[tuple[int, ...], list[Random | None]] = {}  # by their state

    def write(self, content: Any, path: str, depth: int = 0) -> object:
        _check_depth(path, depth)
        if getattr(content, "ndim", None) == 0 and as_float(content) is not None:
            content = content.item()  # a NumPy number
        kind = type(content)
        if kind in (str, int, bool, type(None)) or (kind is float and math.isfinite(content)):
            return content
        if isinstance(content, list):
            return [self.write(item, f"{path}[{i}]", depth + 1) for i, item in enumerate(content)]
        if kind is float:  # JSON has no inf or nan
            return {"type": "float", "text": repr(content)}
        if kind is tuple:
            return {"type": "tuple", "items": self.write(list(content), path, depth)}
        if kind in DICTS and not all(type(key) is str for key in content):  # JSON's keys can only be strings
            return {"type": "dict", "pairs": self.write([list(pair) for pair in content.items()], path, depth)}
        if kind in DICTS:
            return {"type": "dict", "items": self._items(content, path, depth)}
        if kind is History:
            return {"type": "History", "items": self._items(asdict(content), path, depth)}
        if kind in _DECLARED.values():
            return {"type": kind.__name__, **self._declared(content, path, depth)}
        if isinstance(content, FunctionType) and _FUNCTIONS.get(content.__qualname__) is content:
            return {"type": "function", "name": content.__qualname__}
        advice = "Save its state_dict()" if hasattr(content, "state_dict") else "Use pickle"
        what = f"the function {content.__name__!r}" if hasattr(content, "__code__") else f"a {kind.__name__}"
        raise ValueError(f"{path} is {what}, not plain data or one of our models or scalers. {advice}.")

    def _items(self, items: dict[str, object], path: str, depth: int) -> Record:
        return {key: self.write(item, f"{path}[{key!r}]", depth + 1) for key, item in items.items()}

    def _declared(self, owner: Module | Scaler, path: str, depth: int) -> Record:
        record = self._labels(own_weights(owner), path)
        for name, field in saved_fields(type(owner)).items():
            key, value = field.saved_as or name, getattr(owner, name)
            match field:
                case Weights():
                    record[key] = numbers_of(value, field.axes)
                case Parts():
                    record[key] = self.write(list(value), f"{path}.{name}", depth)
                case Generator():
                    record |= self._generator(key, value)
                case Setting() if not (field.optional and value == getattr(type(owner), name)):
                    setting = _checked(field.check, value, f"{path}.{name}")
                    record[key] = list(setting) if isinstance(setting, tuple) else setting
        _check_fields(owner, path)
        return record | (self._extras(owner, path, depth) if isinstance(owner, Module) else {})

    def _extras(self, layer: Module, path: str, depth: int) -> Record:
        """What any layer may have besides its fields."""
        added_attributes(layer, path)
        attributes = attributes_state(layer)
        extras = {
            "data": layer.data_spec.as_plain_data(),
            "frozen": [i for i, weight in enumerate(own_weights(layer)) if not weight.requires_grad],
            "attributes": attributes and self.write(attributes, path, depth),
        }
        return {key: content for key, content in extras.items() if content}

    def _generator(self, key: str, generator: Random | None) -> Record:
        """Two generators from one seed are in the same state, so `twin` tells them apart."""
        state = generator_state(generator)
        twins = self._generators.setdefault(tuple(state), [])
        if generator not in twins:
            twins.append(generator)
        return {key: state, "twin": twin} if (twin := twins.index(generator)) else {key: state}

    def _labels(self, weights: list[Value], path: str) -> Record:
        """Check the weights, and give their labels if they have any."""
        for weight in weights:
            if not (isinstance(weight, Value) and weight.is_leaf):
                raise ValueError(f"{path} has a weight that is not a leaf Value.")
            if other := self._paths.get(weight):
                raise ValueError(f"{path} shares a weight with {other}, and a file would untie them. Save just one.")
            self._paths[weight] = path
        labels = [str(weight.label) for weight in weights]
        return {"labels": labels} if any(labels) else {}


class _Unread:
    """The fields of one record that have not been read yet."""

    def __init__(self, record: Record, path: str) -> None:
        self.fields, self.path = dict(record), path

    def take(self, key: str, wanted: str = "", is_right: Callable[[Any], object] = lambda value: True) -> Any:
        if key not in self.fields:
            raise ValueError(f"{self.path} has no {key!r}.")
        if not is_right(value := self.fields.pop(key)):
            raise ValueError(f"{self.path}.{key} must be {wanted}, but it is {value!r:.40}.")
        return value

    def names(self, key: str) -> tuple[str, ...]:
        return _checked(check_names, self.fields.pop(key, ()), f"{self.path}.{key}")


class Reader:
    """Builds what a record describes, checking all of it. No constructor runs, so no random number is drawn."""

    def __init__(self) -> None:
        self._generators: Generators = {}

    def read(self, record: object, path: str, depth: int = 0) -> Any:
        _check_depth(path, depth)
        if type(record) is list:
            return [self.read(item, f"{path}[{i}]", depth + 1) for i, item in enumerate(record)]
        if type(record) is not dict:
            return record
        unread = _Unread(record, path)
        name = unread.take("type", f"one of {', '.join(_TYPES)}", lambda name: name in _TYPES)
        content = (
            self._declared(_DECLARED[name], unread, depth) if name in _DECLARED else self._data(name, unread, depth)
        )
        if unread.fields:
            raise ValueError(f"{path} has a field that a {name} does not: {next(iter(unread.fields))!r:.40}.")
        return content

    def _data(self, name: str, unread: _Unread, depth: int) -> object:
        if name == "float":
            return float(unread.take("text", "inf, -inf or nan", lambda text: text in ("inf", "-inf", "nan")))
        if name == "function":
            known = list(_FUNCTIONS)
            return _FUNCTIONS[unread.take("name", f"one of {', '.join(known)}", lambda name: name in known)]
        if name == "dict" and "pairs" in unread.fields:
            pairs = self.read(unread.take("pairs", "a list", _is_list), unread.path, depth)
            return _checked(lambda pairs, path: dict(pairs), pairs, unread.path)
        if name == "tuple":
            return tuple(self.read(unread.take("items", "a list", _is_list), unread.path, depth))
        records = unread.take("items", "an object", lambda items: type(items) is dict)
        items = {key: self.read(record, f"{unread.path}[{key!r}]", depth + 1) for key, record in records.items()}
        if name == "History" and items.keys() | {"warning"} != asdict(History()).keys():  # version 2 had no warning
            raise ValueError(f"{unread.path} must have the items {', '.join(asdict(History()))}.")
        return items if name == "dict" else History(**items)

    def _declared(self, kind: type, unread: _Unread, depth: int) -> object:
        owner: Module | Scaler = object.__new__(kind)
        for name, field in saved_fields(kind).items():
            key = field.saved_as or name
            if key in unread.fields or not (isinstance(field, Setting) and field.optional):
                setattr(owner, name, self._field(field, key, unread, depth))
        weights, labels = own_weights(owner), unread.names("labels")
        if labels and len(labels) != len(weights):
            raise ValueError(f"{unread.path}.labels must be {len(weights)} strings, but it has {len(labels)}.")
        for weight, label in zip(weights, labels):
            weight.label = label
        if isinstance(owner, Module):
            self._extras(owner, weights, unread, depth)
        _check_fields(owner, unread.path)
        return owner

    def _extras(self, layer: Module, weights: list[Value], unread: _Unread, depth: int) -> None:
        if (spec := _spec_from(unread)) != DataSpec():
            layer.data_spec = spec
        if "frozen" in unread.fields:
            for i in unread.take("frozen", "positions of weights", lambda given: _are_positions(given, len(weights))):
                weights[int(i)].requires_grad = False
        if "attributes" in unread.fields:
            path = f"{unread.path}.attributes"
            set_attributes(
                layer, decoded_attributes(layer, self.read(unread.take("attributes"), path, depth), path), layer
            )

    def _field(self, field: Field, key: str, unread: _Unread, depth: int) -> object:
        path = f"{unread.path}.{key}"
        match field:
            case Weights():
                return weights_from(unread.take(key), field.axes, path)
            case Setting():
                return _checked(field.check, unread.take(key), path)
            case Generator():
                twin = unread.take("twin", "a number", is_finite) if "twin" in unread.fields else 0
                return generator_from(unread.take(key, "a list", _is_list), path, self._generators, twin)
        parts = self.read(
            unread.take(key, "a list that is not empty", lambda parts: _is_list(parts) and parts), path, depth
        )
        for i, part in enumerate(parts):
            if not callable(part):
                raise ValueError(f"{path}[{i}] cannot be a {type(part).__name__}.")
        return parts


def _spec_from(unread: _Unread) -> DataSpec:
    data: Any = unread.fields.pop("data", None)
    if data is None:  # version 2 had these two fields in its place
        data = {"columns": unread.names("columns")}
        if "cut" in unread.fields:
            data["threshold"], *data["classes"] = unread.take(
                "cut", "a threshold or null, and two classes", _is_decision
            )
    return _checked(spec_from, data, f"{unread.path}.data")


def _checked[T](check: Callable[[Any, str], T], value: object, path: str) -> T:
    try:
        return check(value, path)
    except TypeError as error:
        raise ValueError(error if path in str(error) else f"{path}: {error}") from None
    except OverflowError:
        raise ValueError(f"{path} is too large for a float.") from None


def _check_fields(owner: Module | Scaler, path: str) -> None:
    try:
        owner.check_fields()
    except ValueError as error:
        raise ValueError(f"{path}.{error}") from None


def _check_depth(path: str, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"{path[:60]} is nested more than {MAX_DEPTH} deep.")


def _is_list(value: object) -> bool:
    return type(value) is list


def _are_positions(given: object, count: int) -> bool:
    return type(given) is list and all(i in range(count) for i in given)


def _is_decision(cut: object) -> bool:
    return type(cut) is list and len(cut) == 3 and all(map(is_finite, cut[1:] if cut[0] is None else cut))
