"""A model's whole state as plain data, for `state_dict` and `load_state_dict`.

Each weight's number stands under its path. A key with brackets, which no attribute can have, holds something else.
"""

import random
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .._core.checks import check_float, check_names
from .._core.fields import Generator, fields_like
from ..engine import Value
from .attributes import attributes_state, decoded_attributes, set_attributes
from .calls import values_in
from .contents import Holder, contents, held_weights, lasting_paths
from .data_spec import DataSpec, spec_from

if TYPE_CHECKING:
    from .module import Module

_DATA, _ATTRIBUTES, _FROZEN = "(data)", "(attributes)", "(frozen)"
_COLUMNS = "(columns)"  # what release 0.2 wrote in place of (data)


type Changes = list[tuple[object, dict[str, object]]]  # owners, each with the attributes to set


class _Layout:
    """Where each part of the state is in one model, by its key."""

    def __init__(self, model: Module) -> None:
        parts = contents(model)
        self.owners = {path: part for path, part in parts if not isinstance(part, Value)}
        self.modules = {_key(path, _DATA): part for path, part in self.owners.items() if isinstance(part, Holder)}
        self.generators = {
            _key(path, name): (part, name)
            for path, part in self.owners.items()
            for name, _ in fields_like(part, Generator)
        }
        lasting = lasting_paths(model)
        self.values = {lasting.get(part, path): part for path, part in parts if isinstance(part, Value)}
        self.held = set(held_weights(model)).union(model.parameters())
        self.weights = {path: part for path, part in self.values.items() if part in self.held}
        self.listed = {f"parameters()[{i}]": parameter for i, parameter in enumerate(model.parameters())}
        held = set(self.weights.values())
        self.weights |= {key: parameter for key, parameter in self.listed.items() if parameter not in held}


def _key(path: str, name: str) -> str:
    return f"{path}.{name}".lstrip(".")


def state_of(model: Module) -> dict[str, Any]:
    layout = _Layout(model)
    state: dict[str, object] = {key: float(weight.data) for key, weight in layout.weights.items()}
    state |= {key: generator_state(getattr(*owner)) for key, owner in layout.generators.items()}
    others: dict[str, object] = {
        key: vars(module).get("data_spec", DataSpec()).as_plain_data() for key, module in layout.modules.items()
    }
    others |= {_key(path, _ATTRIBUTES): attributes_state(owner, layout.held) for path, owner in layout.owners.items()}
    others[_FROZEN] = [key for key, weight in layout.weights.items() if not weight.requires_grad]
    return state | {key: content for key, content in others.items() if content}


def restore(model: Module, state: Mapping[str, Any]) -> None:
    """Everything is checked before anything is changed."""
    layout, made = _Layout(model), dict[tuple[object, float], random.Random]()
    owners = {_key(path, _ATTRIBUTES): owner for path, owner in layout.owners.items()}
    check_keys(state, [], state, "this model")
    changes: Changes = [
        (owner, decoded_attributes(owner, state[key], f"state[{key!r}]", layout.held))
        for key, owner in owners.items()
        if key in state
    ]
    weights = _weights_to_load(layout, changes, state)
    check_keys(state, [*weights, *layout.generators], [*owners, *layout.modules, _FROZEN, _COLUMNS], "this model")
    numbers = [check_float(state[key], f"state[{key!r}]") for key in weights]
    frozen = set(check_names(state.get(_FROZEN, ()), f"state[{_FROZEN!r}]"))
    specs = ({_DATA: {"columns": state[_COLUMNS]}} if _COLUMNS in state else {}) | dict(state)
    has_specs = not specs.keys().isdisjoint(layout.modules)  # weights alone, as after averaging, leave them as they are
    for key, module in layout.modules.items():
        if key in specs or (has_specs and "data_spec" in vars(module)):
            changes.append((module, {"data_spec": spec_from(specs.get(key, {}), f"state[{key!r}]")}))
    for key, (layer, name) in layout.generators.items():
        changes.append((layer, {name: generator_from(state[key], f"state[{key!r}]", made, id(getattr(layer, name)))}))

    for owner, attributes in changes:
        set_attributes(owner, attributes, model)
    for (key, weight), number in zip(weights.items(), numbers):
        weight.data = number
        if frozen and weight.requires_grad == (key in frozen):
            weight.requires_grad = key not in frozen


def _weights_to_load(layout: _Layout, changes: Changes, state: Mapping[str, Any]) -> dict[str, Value]:
    """A model that has not been called yet takes its first hidden state for weights, and so does its state."""
    replaced: set[Value] = set()
    for owner, attributes in changes:
        for name, new in attributes.items():
            replaced |= set(values_in(getattr(owner, name, None))).difference(values_in(new))
    by_position = {parameter: key for key, parameter in layout.listed.items() if key in state}  # as in release 0.2
    weights = {by_position.get(weight, key): weight for key, weight in layout.weights.items() if weight not in replaced}
    return weights | {key: value for key, value in layout.values.items() if key in state and value not in by_position}


def check_keys(state: object, required: Iterable[str], optional: Iterable[str], owner: str) -> None:
    if not isinstance(state, Mapping):
        raise TypeError(f"load_state_dict takes the dict that state_dict() gave, not {state!r:.60}.")
    known = {*required, *optional}
    if missing := [name for name in required if name not in state]:
        raise ValueError(f"This state does not fit {owner}: it has no {missing[0]!r}. Nothing was changed.")
    if extra := [name for name in state if name not in known]:
        raise ValueError(f"This state does not fit {owner}, which has no {extra[0]!r}. Nothing was changed.")


type Generators = dict[tuple[object, float], random.Random]  # by their state, and a number that tells twins apart


def generator_state(generator: random.Random | None) -> list[int]:
    """Where a generator is in its random numbers."""
    return list((generator or random).getstate()[1])


def generator_from(state: Any, path: str, made: Generators, twin: float) -> random.Random:
    """Layers with equal states and an equal `twin` shared a generator, so they get one again."""
    try:
        numbers = tuple([int(x) if isinstance(x, float) and x.is_integer() else x for x in state])
        generator = random.Random(0)
        generator.setstate((random.Random.VERSION, numbers, None))
    except TypeError, ValueError, OverflowError:
        raise ValueError(f"{path} is not the state of a random generator.") from None
    return made.setdefault((numbers, twin), generator)
