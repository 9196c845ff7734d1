"""The kinds of field that a layer, a scaler or an optimizer can declare.

    fields = {"gain": Weights(torch="weight"), "bias": Weights(), "eps": Setting(check_positive)}

That one line tells the compiler what to watch, `save` and `load` what to write and check, and `to_torch` what to copy.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar
from weakref import WeakKeyDictionary


@dataclass(frozen=True, kw_only=True)
class Field:
    saved_as: str = ""  # its key in a file, if that is not the attribute's name
    torch: str = ""  # the attribute of PyTorch's layer, if that has another name


class Weights(Field):
    """A list of Values."""

    axes: ClassVar[int] = 1


class Weight(Weights):
    """One Value."""

    axes = 0


class Table(Weights):
    """Rows of Values. The layer reads them through `fetch`, so that a compiled call costs only the rows it uses."""

    axes = 2


class Parts(Field):
    """A list of layers."""


class Generator(Field):
    """A `random.Random`, or None for `random` itself. The layer draws from it through `fetch`."""


@dataclass(frozen=True)
class Setting(Field):
    """Plain data. `check(value, what to call it)` gives the value in its proper type, or raises an error."""

    check: Callable[[Any, str], object]
    optional: bool = False  # whether a file leaves it out while it equals the class's own attribute


_FIELDS = WeakKeyDictionary[type, dict[str, Field]]()


def own_fields(kind: type) -> dict[str, Field] | None:
    """What this very class declares, or None. A user's class may use the name `fields` for something else."""
    fields = vars(kind).get("fields")
    if isinstance(fields, dict) and all(isinstance(field, Field) for field in fields.values()):
        return fields
    return None


def fields_of(kind: type) -> dict[str, Field]:
    """What the class and its bases declare."""
    if kind not in _FIELDS:
        _FIELDS[kind] = {name: field for base in kind.__mro__[::-1] for name, field in (own_fields(base) or {}).items()}
    return _FIELDS[kind]


def saved_fields(kind: type) -> dict[str, Field]:
    """What a file holds of this class: the declaration that is nearest to it."""
    return next(fields for base in kind.__mro__ if (fields := own_fields(base)) is not None)


def fields_like[F: Field](owner: object, wanted: type[F]) -> Iterator[tuple[str, F]]:
    """The names and fields of one kind that an object has."""
    return ((name, field) for name, field in fields_of(type(owner)).items() if isinstance(field, wanted))
