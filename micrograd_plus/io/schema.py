"""Models, scalers and plain data as JSON data, and back. `docs/saving.md` describes the records."""

import math
import sys
from collections.abc import Callable
from dataclasses import asdict
from itertools import pairwise
from typing import Any

from .._core.checks import as_float
from ..data.scalers import MinMaxScaler, Scaler, StandardScaler
from ..engine import Value
from ..nn import MLP, Dropout, Embedding, Layer, Maxout, Module, Neuron, Sequential
from ..nn.activations import ACTIVATIONS
from ..nn.classification import Decision
from ..nn.mlp import activation_name
from ..nn.module import sizes_of
from ..nn.perceptron import Perceptron, fire
from ..nn.state_dict import generator_from, generator_state
from ..training.history import History

FORMAT, VERSION = "micrograd_plus", 2
MAX_BYTES = 64 * 2**20  # some three million weights
MAX_DEPTH = 20
_LAYERS = (Layer, Maxout, Neuron, Perceptron, Embedding, Dropout, Sequential, MLP)
_PARTS: dict[type, tuple[str, tuple[type, ...]]] = {
    MLP: ("layers", _LAYERS),
    Sequential: ("layers", _LAYERS),
    Layer: ("neurons", (Neuron, Perceptron)),
    Maxout: ("pieces", (Layer,)),
}
_KINDS = {kind.__name__: kind for kind in (*_LAYERS[::-1], StandardScaler, MinMaxScaler, History, dict, tuple, float)}
_AS_THEY_ARE = (str, int, bool, type(None))


class BadRecord(ValueError):
    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place} {problem}.")


class Writer:
    def __init__(self) -> None:
        self._places: dict[Value, str] = {}  # where each weight was met
        self._generators: dict[tuple[int, ...], list[Any]] = {}  # by their state

    def record(self, thing: Any, place: str, depth: int = 0) -> Any:
        if depth > MAX_DEPTH:
            raise BadRecord(place[:60], f"is nested more than {MAX_DEPTH} deep")
        if not isinstance(thing, (Value, list)) and getattr(thing, "ndim", None) == 0 and as_float(thing) is not None:
            thing = thing.item()  # a NumPy number
        kind = type(thing)
        if kind in _AS_THEY_ARE or (kind is float and math.isfinite(thing)):
            return thing
        if isinstance(thing, list):
            return [self.record(each, f"{place}[{i}]", depth + 1) for i, each in enumerate(thing)]
        if kind not in _KINDS.values():
            advice = "Save its state_dict()" if hasattr(thing, "state_dict") else "Use pickle"
            what = f"the function {thing.__name__!r}" if hasattr(thing, "__code__") else f"a {kind.__name__}"
            raise BadRecord(place, f"is {what}, not plain data or one of our models or scalers. {advice}")
        record = {"type": kind.__name__, **self._fields(thing, place, depth)}
        if getattr(thing, "_columns", ()):
            record["columns"] = list(thing._columns)
        if getattr(thing, "_cut", None):
            record["cut"] = list(thing._cut)
        return record

    def _fields(self, thing: Any, place: str, depth: int) -> dict[str, Any]:
        kind = type(thing)
        if kind is float:  # JSON has no inf or nan
            return {"text": repr(thing)}
        if kind is tuple:
            return {"items": self.record(list(thing), place, depth)}
        if kind is dict or kind is History:
            items = thing if kind is dict else asdict(thing)
            if not all(type(key) is str for key in items):
                raise BadRecord(place, "has a key that is not a string")
            return {"items": {key: self.record(each, f"{place}[{key!r}]", depth + 1) for key, each in items.items()}}
        if isinstance(thing, Scaler):
            extra = {"feature_range": list(thing.feature_range)} if isinstance(thing, MinMaxScaler) else {}
            return extra | {"centres": thing._centres, "spreads": thing._spreads}
        if kind is Dropout:
            return {"p": thing.p, **self._generator(thing)}
        if kind in _PARTS:
            name = _PARTS[kind][0]
            return {name: self.record(list(getattr(thing, name)), f"{place}.{name}", depth)}
        if kind is Embedding:
            values = [value for row in thing.rows for value in row]
            return self._labels(values, place) | {"rows": [[float(each.data) for each in row] for row in thing.rows]}
        labels = self._labels([*thing.w, thing.b], place)
        return _neuron_record(thing, place) | labels

    def _generator(self, dropout: Dropout) -> dict[str, Any]:
        """Two generators from one seed are in the same state, so `twin` tells them apart."""
        state = generator_state(dropout.rng)
        twins = self._generators.setdefault(tuple(state), [])
        if dropout.rng not in twins:
            twins.append(dropout.rng)
        return {"generator": state} | ({"twin": twin} if (twin := twins.index(dropout.rng)) else {})

    def _labels(self, weights: list[Value], place: str) -> dict[str, Any]:
        """Check the weights, and give their labels if they have any."""
        for weight in weights:
            if not (isinstance(weight, Value) and weight.is_leaf):
                raise BadRecord(place, "has a weight that is not a leaf Value")
            if weight in self._places:
                other = self._places[weight]
                raise BadRecord(place, f"shares a weight with {other}, and a file would untie them. Save just one")
            self._places[weight] = place
        return {"labels": [str(weight.label) for weight in weights]} if any(each.label for each in weights) else {}


def _neuron_record(neuron: Neuron, place: str) -> dict[str, Any]:
    if isinstance(neuron, Perceptron) and neuron.activation is fire:
        record: dict[str, Any] = {"learn_threshold": bool(neuron.learn_threshold)}
    elif isinstance(neuron.activation, str):
        record = {"activation": neuron.activation} | ({} if neuron.learn_bias else {"learn_bias": False})
    else:
        name = activation_name(neuron)
        raise BadRecord(
            place,
            f"has the function {name!r} as its activation, and a file holds no code. Use a named activation, or pickle",
        )
    return record | {"weights": [float(weight.data) for weight in neuron.w], "bias": float(neuron.b.data)}


class Reader:
    """Builds what a record describes, checking all of it. No constructor runs, so no random number is drawn."""

    def __init__(self) -> None:
        self._generators: dict[Any, Any] = {}

    def thing(self, record: Any, place: str, depth: int = 0) -> Any:
        if depth > MAX_DEPTH:
            raise BadRecord(place[:60], f"is nested more than {MAX_DEPTH} deep")
        if type(record) is list:
            return [self.thing(each, f"{place}[{i}]", depth + 1) for i, each in enumerate(record)]
        if type(record) is not dict:
            return record
        fields = _Fields(record, place)
        kind = _KINDS[fields.take("type", f"one of {', '.join(_KINDS)}", lambda name: name in list(_KINDS))]
        thing = (
            self._data(kind, fields, depth)
            if kind in (dict, tuple, float, History)
            else self._ours(kind, fields, depth)
        )
        if fields.left:
            raise BadRecord(place, f"has a field that a {kind.__name__} does not: {next(iter(fields.left))!r:.40}")
        return thing

    def _data(self, kind: type, fields: _Fields, depth: int) -> Any:
        place = fields.place
        if kind is float:
            return float(fields.take("text", "inf, -inf or nan", lambda text: text in ("inf", "-inf", "nan")))
        if kind is tuple:
            return tuple(self.thing(fields.take("items", "a list", lambda each: type(each) is list), place, depth))
        records = fields.take("items", "an object", lambda each: type(each) is dict)
        items = {key: self.thing(each, f"{place}[{key!r}]", depth + 1) for key, each in records.items()}
        if kind is History and items.keys() != asdict(History()).keys():
            raise BadRecord(place, f"must have the items {', '.join(asdict(History()))}")
        return items if kind is dict else History(**items)

    def _ours(self, kind: Any, fields: _Fields, depth: int) -> Any:
        thing = object.__new__(kind)
        if kind in _PARTS:
            name, allowed = _PARTS[kind]
            records = fields.take(name, "a list that is not empty", lambda each: type(each) is list and each)
            setattr(thing, name, self.thing(records, f"{fields.place}.{name}", depth))
            _check_parts(kind, getattr(thing, name), allowed, f"{fields.place}.{name}")
        elif kind is Dropout:
            thing.p = float(fields.take("p", "a number from 0 to 1", lambda p: _is_finite(p) and 0 <= p <= 1))
            state = fields.take("generator", "a list", lambda each: type(each) is list)
            twin = fields.take("twin", "a number", _is_finite) if "twin" in fields.left else 0
            thing.rng = generator_from(state, f"{fields.place}.generator", self._generators, twin)
        elif kind is Embedding:
            _embedding(thing, fields)
        elif issubclass(kind, Scaler):
            _scaler(thing, fields)
        else:
            _neuron(thing, fields)
        if "columns" in fields.left:
            thing._columns = tuple(fields.take("columns", "a list of strings", _is_strings))
        if "cut" in fields.left and issubclass(kind, Module):
            thing._cut = Decision(*fields.take("cut", "a threshold or null, and two classes", _is_cut))
        return thing


class _Fields:
    """The fields of one record that have not been read yet."""

    def __init__(self, record: Any, place: str) -> None:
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


def _neuron(neuron: Any, fields: _Fields) -> None:
    if type(neuron) is Perceptron:
        neuron.learn_threshold = fields.take("learn_threshold", "true or false", lambda each: type(each) is bool)
    else:
        known = list(ACTIVATIONS)
        neuron.activation = fields.take("activation", f"one of {', '.join(known)}", lambda name: name in known)
        if "learn_bias" in fields.left:
            neuron.learn_bias = fields.take("learn_bias", "true or false", lambda each: type(each) is bool)
    numbers = [*fields.numbers("weights"), fields.take("bias", "a finite number", _is_finite)]
    if len(numbers) == 1:
        raise BadRecord(fields.place, "has no weights")
    *neuron.w, neuron.b = _values(numbers, fields)


def _embedding(table: Any, fields: _Fields) -> None:
    rows = fields.take("rows", "rows of one length, of finite numbers", _is_table)
    values, size = _values([number for row in rows for number in row], fields), len(rows[0])
    table.rows = [values[start : start + size] for start in range(0, len(values), size)]


def _values(numbers: list[float], fields: _Fields) -> list[Value]:
    labels = [""] * len(numbers)
    if "labels" in fields.left:
        labels = fields.take("labels", f"{len(numbers)} strings", lambda x: _is_strings(x) and len(x) == len(numbers))
    return [Value(number, label=label) for number, label in zip(numbers, labels)]


def _scaler(scaler: Any, fields: _Fields) -> None:
    if type(scaler) is MinMaxScaler:
        ends = fields.numbers("feature_range")
        if len(ends) != 2 or ends[0] >= ends[1]:
            raise BadRecord(f"{fields.place}.feature_range", "must be a low and a high number")
        scaler.feature_range = ends[0], ends[1]
    scaler._centres, scaler._spreads = fields.numbers("centres"), fields.numbers("spreads")
    if len(scaler._centres) != len(scaler._spreads) or not all(spread > 0 for spread in scaler._spreads):
        raise BadRecord(fields.place, "needs one spread above 0 for each centre")


def _check_parts(kind: type, parts: list[Any], allowed: tuple[type, ...], place: str) -> None:
    for i, part in enumerate(parts):
        if type(part) not in allowed:
            raise BadRecord(f"{place}[{i}]", f"cannot be a {type(part).__name__}")
    for i, (before, part) in enumerate(pairwise(parts), 1):
        needed = sizes_of(before).outputs if kind in (MLP, Sequential) else sizes_of(before).inputs
        if None not in (needed, sizes_of(part).inputs) and sizes_of(part).inputs != needed:
            raise BadRecord(
                f"{place}[{i}]", f"takes {sizes_of(part).inputs} inputs, but the one before it calls for {needed}"
            )
        if kind is Maxout and sizes_of(part).outputs != sizes_of(before).outputs:
            raise BadRecord(f"{place}[{i}]", "has another number of neurons than the one before it")


def _is_finite(number: Any) -> bool:
    return type(number) in (int, float) and abs(number) <= sys.float_info.max


def _is_strings(thing: Any) -> bool:
    return type(thing) is list and all(type(each) is str for each in thing)


def _is_table(rows: Any) -> bool:
    is_rows = type(rows) is list and rows and all(type(row) is list and len(row) == len(rows[0]) > 0 for row in rows)
    return bool(is_rows) and all(_is_finite(number) for row in rows for number in row)


def _is_cut(cut: Any) -> bool:
    return (
        type(cut) is list and len(cut) == 3 and (cut[0] is None or _is_finite(cut[0])) and all(map(_is_finite, cut[1:]))
    )


def _glimpse(thing: Any) -> str:
    return f"a {type(thing).__name__}" if type(thing) in (list, dict) and thing else f"{thing!r:.40}"
