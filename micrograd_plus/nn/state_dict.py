"""A model's state as plain data, for `state_dict` and `load_state_dict`."""

import random
from collections.abc import Iterable, Mapping
from copy import replace
from typing import TYPE_CHECKING, Any

from .._core.checks import check_float
from .._core.fields import Generator, fields_like
from ..data.tables import items
from ..engine import Value
from .contents import contents

if TYPE_CHECKING:
    from .module import Module

type Contents = list[tuple[str, object]]  # what a model holds, each with its path

_COLUMNS = "(columns)"  # no attribute can be called so


def state_of(model: Module) -> dict[str, Any]:
    state: dict[str, object] = {path: float(weight.data) for path, weight in _weights(model, contents(model)).items()}
    state |= {path: generator_state(getattr(*owner)) for path, owner in _generators(model, contents(model)).items()}
    return state | ({_COLUMNS: list(model.data_spec.columns)} if model.data_spec.columns else {})


def restore(model: Module, state: Mapping[str, object]) -> None:
    weights, owners = _weights(model, contents(model)), _generators(model, contents(model))
    check_keys(state, [*weights, *owners], [_COLUMNS], "this model")
    columns = tuple(map(str, items(state.get(_COLUMNS, model.data_spec.columns), f"state[{_COLUMNS!r}]")))
    numbers = [check_float(state[path], f"state[{path!r}]") for path in weights]
    made: Generators = {}
    generators = [generator_from(state[path], f"state[{path!r}]", made, id(getattr(*owners[path]))) for path in owners]
    model.data_spec = replace(model.data_spec, columns=columns)
    for weight, number in zip(weights.values(), numbers):
        weight.data = number
    for (layer, name), generator in zip(owners.values(), generators):
        setattr(layer, name, generator)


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


def _weights(model: Module, contents: Contents) -> dict[str, Value]:
    """The parameters, and any other leaf, such as a fixed threshold."""
    by_path = {path: part for path, part in contents if isinstance(part, Value) and part.is_leaf}
    held = set(by_path.values())
    return by_path | {f"parameters()[{i}]": p for i, p in enumerate(model.parameters()) if p not in held}


def _generators(model: Module, contents: Contents) -> dict[str, tuple[object, str]]:
    """By its path, the layer and the attribute that hold each generator."""
    layers = [(path, part) for path, part in contents if not isinstance(part, Value)]
    return {
        f"{path}.{name}".lstrip("."): (part, name) for path, part in layers for name, _ in fields_like(part, Generator)
    }
