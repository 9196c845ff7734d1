"""What happens around the `__call__` of a user's Module.

A named row is put in the order that the model has learned. And as a call may leave Values in the module that are not
weights, such as its input or a hidden state, we note what it was given, what it assigned, and when it ran.
"""

from collections.abc import Callable, Iterator
from functools import wraps
from itertools import islice
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from .._core import clock
from .._core.checks import DICTS, is_object_array
from .._core.node import StandIn
from .._core.trust import traceable
from .._core.walk import walk
from ..data.columns import in_order
from ..engine import Value
from ..graph import ancestors
from .contents import NOTES, Calls, Notes, held_weights, parts_of
from .modes import as_default

if TYPE_CHECKING:
    from .module import Module


def start_notes(module: object) -> Notes:
    notes = vars(module).get(NOTES, ((), (), {}, [], set()))
    if not isinstance(notes, Notes):  # a copy has them as plain sets, since a WeakSet cannot be pickled
        notes = vars(module)[NOTES] = Notes(WeakSet(notes[0]), WeakSet(notes[1]), notes[2], Calls(), notes[4])
    return notes


def with_notes(call: Callable[..., object]) -> Callable[..., object]:
    @traceable  # it adds nothing to the graph, and the compiler reads `call` itself
    @wraps(call)
    def noted_call(module: Module, /, *args: object, **kwargs: object) -> object:
        if args and module.data_spec.columns:
            args = (in_order(args[0], module.data_spec.columns), *args[1:])
        notes = start_notes(module)
        if given := [value for value in values_in((args, kwargs)) if value.is_leaf]:
            weights = _known_weights(module, notes)
            notes.data.update(value for value in given if value not in weights)
        before, start = {name: (part, _length(part)) for name, part in vars(module).items()}, clock.now()
        if module.training:
            output = call(module, *args, **kwargs)
        else:
            with as_default(module):  # for a Dropout that the call itself makes
                output = call(module, *args, **kwargs)
        _note_changes(module, notes, before, output)
        notes.calls.append((start, clock.now()))
        if len(notes.calls) > notes.calls.most:
            _catch_up(module, notes)
        return output

    return noted_call


def _catch_up(module: Module, notes: Notes) -> None:
    """The search goes through all that the module holds, so one that holds a log or its data waits longer."""
    held_weights(module)
    notes.calls.most = max(Calls.most, sum(1 for _ in walk(module, parts_of)))


def each_once(parameters: Callable[..., Any]) -> Callable[..., Any]:
    """For a layer's subclass that gives `super().parameters() + [self.k]`: the search has found `k` already."""

    @traceable
    @wraps(parameters)
    def listed_once(module: Module, /, *args: object, **kwargs: object) -> object:
        return list(dict.fromkeys(parameters(module, *args, **kwargs)))

    return listed_once


def _known_weights(module: Module, notes: Notes) -> WeakSet[Value]:
    if not notes.weights:
        notes.weights.update(held_weights(module))
    return notes.weights


def _note_changes(module: Module, notes: Notes, before: dict[str, tuple[object, int]], output: object) -> None:
    for name, part in list(vars(module).items()):
        old, length = before.get(name, (None, 0))
        if part is not old:
            notes.rebound.add(name)
            if any(True for _ in values_in((part, old))):
                notes.assigned[name] = name in notes.assigned or any(True for _ in values_in(old))
        elif notes.assigned.get(name) is False:  # it was made once and then kept, so it holds weights
            _known_weights(module, notes).update(values_in(part))
            del notes.assigned[name]
        elif isinstance(part, dict) and len(part) > length:
            # A new entry that the output depends on is a weight that was made on demand, as for a new word.
            added = set(values_in(list(islice(reversed(part.values()), len(part) - length))))
            if used := added and added.intersection(ancestors(values_in(output))):
                _known_weights(module, notes).update(used)


def _length(part: object) -> int:
    return len(part) if isinstance(part, dict) else 0


def values_in(nested: Any) -> Iterator[Value]:
    """This runs on every call, so it makes no paths as `walk` does. It passes over the compiler's tracers."""
    if isinstance(nested, DICTS):
        nested = nested.values()
    elif not isinstance(nested, (list, tuple)):
        nested = nested.flat if is_object_array(nested) else [nested] if isinstance(nested, Value) else ()
    for item in nested:
        if not isinstance(item, (float, Value)):
            yield from values_in(item)
        elif not isinstance(item, (float, StandIn)):
            yield item
