"""Finds the Values that a model holds: in attributes and containers, and in the user's own objects at any depth."""

from bisect import bisect
from collections.abc import Callable, Container
from itertools import accumulate
from types import SimpleNamespace
from typing import Any, NamedTuple
from weakref import WeakSet

from .._core.fields import own_fields
from .._core.locations import is_users_class
from .._core.walk import Parts, attributes_of, items_of, walk
from ..engine import Value

NOTES = "_call_notes"


class Calls(list[tuple[int, int]]):
    """When each call began and ended."""

    most = 10_000  # that are remembered, before we look for what they have made


class Notes(NamedTuple):
    """What `calls.py` has seen the calls of one module do."""

    data: WeakSet[Value]  # leaves that calls were given, or have made
    weights: WeakSet[Value]  # leaves that never count as data: those held before any was given, or made on demand
    assigned: dict[str, bool]  # attributes that calls have assigned, and whether that has replaced Values
    calls: Calls  # those whose leaves have not yet been added to `data`
    rebound: set[str]  # every attribute that any call has assigned, whatever it holds


def notes_of(module: object) -> Notes | None:
    notes = getattr(module, "__dict__", {}).get(NOTES)
    return notes and Notes(*notes)


class Holder:
    """The part of `Module` that this file needs."""

    def searched_parts(self) -> Parts:
        """Where the automatic `parameters()` looks."""
        return attributes_of(self)


def is_owner(part: object) -> bool:
    """Whether we look into this object's attributes. Another library's objects hold no weights, and may be huge."""
    return isinstance(part, (Holder, SimpleNamespace)) or is_users_class(type(part))


def parts_of(holder: Any) -> Parts:
    if callable(holder) and not isinstance(holder, Holder) and hasattr(holder, "__wrapped__"):  # as from `jit`
        return [("", holder.__wrapped__)]
    return [*items_of(holder), *attributes_of(holder)] if is_owner(holder) else items_of(holder)


def contents(model: object) -> list[tuple[str, object]]:
    """All the Values and the owners in a model, itself first, each once and with its path."""
    parts = walk(model, parts_of)
    return [(path.lstrip("."), part) for path, part in parts if isinstance(part, Value) or is_owner(part)]


def lasting_paths(model: object) -> dict[Value, str]:
    """Each Value's path through no attribute that a call has assigned, so one that a fresh model has too."""

    def searched(holder: object) -> Parts:
        notes = notes_of(holder)
        return [(step, part) for step, part in parts_of(holder) if not (notes and step[1:] in notes.rebound)]

    return {part: path.lstrip(".") for path, part in walk(model, searched) if isinstance(part, Value)}


def weights_of(model: object, is_closed: Callable[[object], bool] | None, outer: tuple[int, ...] = ()) -> list[Value]:
    """The leaves that a model holds, frozen ones too, but not those that its calls have left there.

    A part for which `is_closed` is true is asked for its `parameters()`, and is not searched. With None, even what a
    built-in layer leaves out is found, such as a fixed threshold.
    """
    notes, weights = notes_of(model), []

    def searched(holder: object) -> Parts:
        is_handled_below = (
            _is_row(holder) or (is_closed and is_closed(holder)) or notes_of(holder) or id(holder) in outer
        )
        if is_handled_below and holder is not model:
            return ()
        parts = holder.searched_parts() if is_closed and isinstance(holder, Holder) else parts_of(holder)
        return _without_assigned(parts, notes.assigned) if notes and holder is model else parts

    for _, part in walk(model, searched):
        if isinstance(part, Value):
            weights.append(part)
        elif _is_row(part):
            weights += part
        elif part is model or id(part) in outer:
            continue
        elif is_closed and is_closed(part):
            weights += [weight for weight in part.parameters() or () if isinstance(weight, Value)]
        elif notes_of(part):  # what is data to that part may be a weight elsewhere, so it is searched on its own
            weights += weights_of(part, is_closed, (*outer, id(model)))
    leaves = [weight for weight in dict.fromkeys(weights) if weight.rule is None]
    if notes is None:
        return leaves
    if notes.calls and max([leaf.born for leaf in leaves], default=0) > min(notes.calls)[0]:
        notes.data.update(leaf for leaf in _made_in_calls(model, notes) if leaf not in notes.weights)
    notes.calls.clear()
    return [leaf for leaf in leaves if leaf not in notes.data] if notes.data else leaves


def _made_in_calls(model: object, notes: Notes) -> list[Value]:
    """The leaves that calls have made and left in a model, such as a hidden state. A whole new layer's do not count."""
    starts, ends = zip(*sorted(notes.calls))
    latest_ends = list(accumulate(ends, max))

    def is_new(leaf: Value) -> bool:
        return bool(starts[0] < leaf.born < latest_ends[bisect(starts, leaf.born) - 1])

    def searched(holder: object) -> Parts:
        if holder is model:
            return [(step, part) for step, part in parts_of(holder) if step[1:] not in notes.assigned]
        if not (callable(holder) and is_owner(holder)):
            return parts_of(holder)
        minds_itself = own_fields(type(holder)) is not None or hasattr(type(holder).__call__, "__wrapped__")
        inside = (part for _, part in contents(holder) if isinstance(part, Value))
        return () if minds_itself or all(map(is_new, inside)) else parts_of(holder)

    return [part for _, part in walk(model, searched) if isinstance(part, Value) and is_new(part)]


def held_weights(model: object) -> list[Value]:
    """All the weights that a model holds, whether or not they are trained."""
    return weights_of(model, None)


def _without_assigned(parts: Parts, assigned: Container[str]) -> Parts:
    """Of what a call has assigned, only the layers count."""
    for step, part in parts:
        if step[1:] in assigned:
            yield from ((path, layer) for path, layer in walk(part, items_of) if isinstance(layer, Holder))
        else:
            yield step, part


def _is_row(part: object) -> bool:
    """Most weights stand in such lists, and taking them whole is many times quicker."""
    return type(part) is list and set(map(type, part)) == {Value}
