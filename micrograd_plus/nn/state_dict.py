"""A model's state as plain data, for `state_dict` and `load_state_dict`."""

import random
from typing import Any

from .._core.checks import check_float
from ..data.tables import items
from ..engine import Value
from .contents import contents

_COLUMNS = "(columns)"  # no attribute can be called so


def state_of(model: Any) -> dict[str, Any]:
    state: dict[str, Any] = {name: float(parameter.data) for name, parameter in _named_parameters(model).items()}
    state |= {name: generator_state(layer) for name, layer in _random_layers(model).items()}
    return state | ({_COLUMNS: list(model._columns)} if model._columns else {})


def restore(model: Any, state: Any) -> None:
    parameters, layers = _named_parameters(model), _random_layers(model)
    has_columns = isinstance(state, dict) and _COLUMNS in state
    check_keys(state, [*parameters, *layers, *([_COLUMNS] if has_columns else [])], "this model")
    columns = tuple(map(str, items(state[_COLUMNS], f"state[{_COLUMNS!r}]"))) if has_columns else model._columns
    numbers = [check_float(state[name], f"state[{name!r}]") for name in parameters]
    shared: dict[Any, random.Random] = {}
    generators = [generator_from(state[name], f"state[{name!r}]", shared, id(layers[name].rng)) for name in layers]
    model._columns = columns
    for parameter, number in zip(parameters.values(), numbers):
        parameter.data = number
    for layer, generator in zip(layers.values(), generators):
        layer.rng = generator


def check_keys(state: Any, wanted: list[str], owner: str) -> None:
    if not isinstance(state, dict):
        raise TypeError(f"load_state_dict takes the dict that state_dict() gave, not {state!r:.60}.")
    known = set(wanted)
    if missing := [name for name in wanted if name not in state]:
        raise ValueError(f"This state does not fit {owner}: it has no {missing[0]!r}. Nothing was changed.")
    if extra := [name for name in state if name not in known]:
        raise ValueError(f"This state does not fit {owner}, which has no {extra[0]!r}. Nothing was changed.")


def generator_state(dropout: Any) -> list[int]:
    """Where a Dropout is in its random numbers."""
    return list((dropout.rng or random).getstate()[1])


def generator_from(state: Any, place: str, shared: dict[Any, random.Random], owner: int) -> random.Random:
    """Layers with equal states and one `owner` shared a generator, so they get one again."""
    try:
        numbers = tuple([int(x) if isinstance(x, float) and x.is_integer() else x for x in state])
        generator = random.Random(0)
        generator.setstate((random.Random.VERSION, numbers, None))
    except TypeError, ValueError, OverflowError:
        raise ValueError(f"{place} is not the state of a random generator.") from None
    return shared.setdefault((numbers, owner), generator)


def _named_parameters(model: Any) -> dict[str, Value]:
    """Also a leaf that is not being trained, such as a fixed threshold."""
    named = {name: part for name, part in contents(model) if isinstance(part, Value) and part.is_leaf}
    found = set(named.values())
    return named | {f"parameters()[{i}]": each for i, each in enumerate(model.parameters()) if each not in found}


def _random_layers(model: Any) -> dict[str, Any]:
    parts = [("", model), *contents(model)]
    return {f"{name}.rng".lstrip("."): part for name, part in parts if hasattr(type(part), "_mask")}
