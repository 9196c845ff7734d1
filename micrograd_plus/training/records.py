"""Models and scalers as plain JSON data, and back. `docs/saving.md` describes the records."""

import sys
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from ..engine import Value
from ..nn import MLP, Layer, Maxout, Module, Neuron
from ..nn.choices import ACTIVATIONS
from ..nn.module import activation_name, input_count, output_count
from ..nn.perceptron import Perceptron, fire
from .scalers import MinMaxScaler, Scaler, StandardScaler

MAX_DEPTH = 20
_PARTS: dict[type, tuple[str, tuple[type, ...]]] = {
    MLP: ("layers", (Layer, Maxout, Neuron, Perceptron)),
    Layer: ("neurons", (Neuron, Perceptron)),
    Maxout: ("pieces", (Layer,)),
}
_KINDS = {kind.__name__: kind for kind in (MLP, Layer, Maxout, Neuron, Perceptron, StandardScaler, MinMaxScaler, dict)}


class BadRecord(ValueError):
    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place} {problem}.")


def to_record(thing: Any, place: str, depth: int = 0) -> dict[str, Any]:
    kind = type(thing)
    if depth > MAX_DEPTH:
        raise BadRecord(place[:60], f"is nested more than {MAX_DEPTH} deep")
    if kind not in _KINDS.values():
        raise BadRecord(
            place,
            f"is a {kind.__module__}.{kind.__name__}, not one of our models or scalers. Use pickle",
        )
    record: dict[str, Any] = {"type": kind.__name__}
    if kind is dict:
        if not all(type(key) is str for key in thing):
            raise BadRecord(place, "has a key that is not a string")
        return record | {"items": {key: to_record(each, f"{place}[{key!r}]", depth + 1) for key, each in thing.items()}}
    if isinstance(thing, Scaler):
        extra = {"feature_range": list(thing.feature_range)} if isinstance(thing, MinMaxScaler) else {}
        return record | extra | {"centres": thing._centres, "spreads": thing._spreads}
    if kind in _PARTS:
        name = _PARTS[kind][0]
        record[name] = [
            to_record(part, f"{place}.{name}[{i}]", depth + 1) for i, part in enumerate(getattr(thing, name))
        ]
    else:
        record |= _neuron_record(thing, place)
    if len(set(thing.parameters())) < len(thing.parameters()):
        raise BadRecord(place, "uses one Value as two parameters, which a file would split apart. Use pickle")
    return record


def _neuron_record(neuron: Neuron, place: str) -> dict[str, Any]:
    nodes = [*neuron.w, neuron.b]
    if not all(isinstance(node, Value) and node.is_leaf for node in nodes):
        raise BadRecord(place, "has a weight that is not a leaf Value")
    if isinstance(neuron, Perceptron) and neuron.activation is fire:
        record: dict[str, Any] = {"learn_threshold": bool(neuron.learn_threshold)}
    elif isinstance(neuron.activation, str):
        record = {"activation": neuron.activation}
    else:
        name = activation_name(neuron)
        raise BadRecord(
            place,
            f"has the function {name!r} as its activation, and a file holds no code. Use a named activation, or pickle",
        )
    record |= {"weights": [float(weight.data) for weight in neuron.w], "bias": float(neuron.b.data)}
    return record | ({"labels": [str(node.label) for node in nodes]} if any(node.label for node in nodes) else {})


def from_record(record: Any, place: str, depth: int = 0) -> Any:
    """Build what a record describes, checking all of it. No constructor runs, so no random number is drawn."""
    if depth > MAX_DEPTH:
        raise BadRecord(place[:60], f"is nested more than {MAX_DEPTH} deep")
    fields = _Fields(record, place)
    kind = _KINDS[fields.take("type", f"one of {', '.join(_KINDS)}", lambda name: name in list(_KINDS))]
    if kind is dict:
        items = fields.take("items", "an object", lambda each: type(each) is dict)
        thing: Any = {key: from_record(each, f"{place}[{key!r}]", depth + 1) for key, each in items.items()}
    elif kind in _PARTS:
        name, allowed = _PARTS[kind]
        records = fields.take(name, "a list that is not empty", lambda each: type(each) is list and each)
        parts = [from_record(each, f"{place}.{name}[{i}]", depth + 1) for i, each in enumerate(records)]
        _check_parts(kind, parts, allowed, f"{place}.{name}")
        thing = object.__new__(kind)
        setattr(thing, name, parts)
    else:
        thing = (_scaler if issubclass(kind, Scaler) else _neuron)(object.__new__(kind), fields)
    if fields.left:
        raise BadRecord(place, f"has a field that a {kind.__name__} does not: {next(iter(fields.left))!r:.40}")
    return thing


class _Fields:
    """The fields of one record that have not been read yet."""

    def __init__(self, record: Any, place: str) -> None:
        if type(record) is not dict:
            raise BadRecord(place, f"must be an object, but it is {_glimpse(record)}")
        self.left, self.place = dict(record), place

    def take(self, name: str, wanted: str, is_right: Callable[[Any], object]) -> Any:
        if name not in self.left:
            raise BadRecord(self.place, f"has no {name!r}")
        if not is_right(found := self.left.pop(name)):
            raise BadRecord(f"{self.place}.{name}", f"must be {wanted}, but it is {_glimpse(found)}")
        return found

    def numbers(self, name: str) -> list[float]:
        found = self.take(name, "a list", lambda each: type(each) is list)
        for i, number in enumerate(found):
            if not _is_finite(number):
                raise BadRecord(f"{self.place}.{name}[{i}]", f"must be a finite number, but it is {_glimpse(number)}")
        return list(map(float, found))


def _neuron(neuron: Any, fields: _Fields) -> Module:
    if type(neuron) is Perceptron:
        neuron.activation = fire
        neuron.learn_threshold = fields.take("learn_threshold", "true or false", lambda each: type(each) is bool)
    else:
        known = list(ACTIVATIONS)
        neuron.activation = fields.take("activation", f"one of {', '.join(known)}", lambda name: name in known)
    numbers = [*fields.numbers("weights"), fields.take("bias", "a finite number", _is_finite)]
    if len(numbers) == 1:
        raise BadRecord(fields.place, "has no weights")
    labels = [""] * len(numbers)
    if "labels" in fields.left:
        shape = [str] * len(numbers)
        labels = fields.take(
            "labels", f"{len(numbers)} strings", lambda x: type(x) is list and list(map(type, x)) == shape
        )
    *neuron.w, neuron.b = [Value(number, label=label) for number, label in zip(numbers, labels)]
    return neuron  # type: ignore[no-any-return]


def _scaler(scaler: Any, fields: _Fields) -> Scaler:
    if type(scaler) is MinMaxScaler:
        ends = fields.numbers("feature_range")
        if len(ends) != 2 or ends[0] >= ends[1]:
            raise BadRecord(f"{fields.place}.feature_range", "must be a low and a high number")
        scaler.feature_range = ends[0], ends[1]
    scaler._centres, scaler._spreads = fields.numbers("centres"), fields.numbers("spreads")
    if len(scaler._centres) != len(scaler._spreads) or not all(spread > 0 for spread in scaler._spreads):
        raise BadRecord(fields.place, "needs one spread above 0 for each centre")
    return scaler  # type: ignore[no-any-return]


def _check_parts(kind: type, parts: list[Any], allowed: tuple[type, ...], place: str) -> None:
    for i, part in enumerate(parts):
        if type(part) not in allowed:
            raise BadRecord(f"{place}[{i}]", f"cannot be a {type(part).__name__}")
    for i, (before, part) in enumerate(pairwise(parts), 1):
        needed = output_count(before) if kind is MLP else input_count(before)
        if input_count(part) != needed:
            raise BadRecord(
                f"{place}[{i}]", f"takes {input_count(part)} inputs, but the one before it calls for {needed}"
            )
        if kind is Maxout and output_count(part) != output_count(before):
            raise BadRecord(f"{place}[{i}]", "has another number of neurons than the one before it")


def _is_finite(number: Any) -> bool:
    return type(number) in (int, float) and abs(number) <= sys.float_info.max


def _glimpse(thing: Any) -> str:
    return f"a {type(thing).__name__}" if type(thing) in (list, dict) and thing else f"{thing!r:.40}"
