"""What happens around the `__call__` of a user's Module.

A named row is put in the order that the model has learned. And as a call may leave Values in the module that are not
weights, such as its input or a hidden state, we note what it was given and what it assigned.
"""

from collections import deque
from collections.abc import Callable, Iterator
from functools import wraps
from itertools import islice
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from .._core.checks import DICTS, is_object_array
from .._core.node import StandIn
from .._core.trust import traceable
from ..data.columns import in_order
from ..engine import Value
from ..graph import ancestors
from .contents import NOTES, Notes, held_weights, notes_of
from .modes import as_default

if TYPE_CHECKING:
    from .module import Module


def start_notes(module: Module) -> Notes:
    notes = vars(module).get(NOTES, ((), (), {}))
    if not isinstance(notes, Notes):  # a copy has them as plain sets, since a WeakSet cannot be pickled
        notes = vars(module)[NOTES] = Notes(WeakSet(notes[0]), WeakSet(notes[1]), notes[2])
    return notes


def with_notes(call: Callable[..., object]) -> Callable[..., object]:
    @traceable  # it adds nothing to the graph, and the compiler reads `call` itself
    @wraps(call)
    def noted_call(module: Module, /, *args: object, **kwargs: object) -> object:
        if args and module.data_spec.columns:
            args = (in_order(args[0], module.data_spec.columns), *args[1:])
        if given := [value for value in values_in((args, kwargs)) if value.is_leaf]:
            notes = start_notes(module)
            if not notes.weights:
                notes.weights.update(held_weights(module))
            notes.data.update(value for value in given if value not in notes.weights)
        before = {name: (part, _length(part)) for name, part in vars(module).items()}
        if module.training:
            output = call(module, *args, **kwargs)
        else:
            with as_default(module):  # for a Dropout that the call itself makes
                output = call(module, *args, **kwargs)
        _note_changes(module, before, output)
        return output

    return noted_call


def _note_changes(module: Module, before: dict[str, tuple[object, int]], output: object) -> None:
    notes = notes_of(module)
    for name, part in list(vars(module).items()):
        old, length = before.get(name, (None, 0))
        if part is not old and name != NOTES:
            if any(values_in((part, old))):
                assigned = start_notes(module).assigned
                assigned[name] = name in assigned or any(values_in(old))
        elif notes and notes.assigned.get(name) is False:
            del notes.assigned[name]  # it was made once and then kept, so it holds weights
        elif _length(part) > length:
            added = part.values() if isinstance(part, dict) else part
            tail = list(islice(reversed(added), len(added) - length))
            if logged := {value for value in values_in(tail) if value.is_leaf}:
                # A leaf that the output depends on is a weight that was made on demand, as for a new word.
                start_notes(module).data.update(logged.difference(ancestors(values_in(output))))


def _length(part: object) -> int:
    return len(part) if isinstance(part, (list, dict, deque)) else 0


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
