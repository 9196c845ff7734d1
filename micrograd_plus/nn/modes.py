"""Which models are being evaluated rather than trained. It is kept per thread, so no flag is left switched."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cached_property
from itertools import chain
from typing import Any

from .._core.fields import Table, Weights, fields_of
from .._core.walk import Parts, references, walk
from ..engine import Value
from .contents import NOTES


def _parts(model: object) -> list[Any]:
    """All that a model leads to. No module is among its weights or the notes on its calls, so we skip those."""

    def searched(holder: object) -> Parts:
        if _is_table(holder):
            return ()
        weights = [name for name, field in fields_of(type(holder)).items() if isinstance(field, (Table, Weights))]
        own = getattr(holder, "__dict__", {})
        skipped = {id(own[name]) for name in (*weights, NOTES) if name in own}
        return [("", part) for part in references(holder, None) if id(part) not in skipped]

    return [part for _, part in walk(model, searched)]


def _is_table(holder: object) -> bool:
    """Whether it is a list of rows of Values or numbers, as a user's own module may hold."""
    if not (type(holder) is list and set(map(type, holder)) == {list}):
        return False
    return set(map(type, chain.from_iterable(holder))) <= {Value, float, int}


class _Block:
    def __init__(self, model: object, is_default: bool = False) -> None:
        self.model, self.is_default = model, is_default

    @cached_property
    def inside(self) -> set[int]:
        return set(map(id, _parts(self.model)))


_blocks: ContextVar[tuple[_Block, ...]] = ContextVar("evaluating", default=())


@contextmanager
def _entered(block: _Block) -> Iterator[None]:
    before = _blocks.get()
    try:
        _blocks.set((*before, block))
        yield
    finally:
        _blocks.set(before)


def evaluating(model: object = None) -> AbstractContextManager[None]:
    """In this block the model and all its parts are not training. Without a model, nothing is."""
    return _entered(_Block(model))


def as_default(model: object) -> AbstractContextManager[None]:
    """For a call of a model that is not training: a module that was never told its mode takes this model's."""
    return _entered(_Block(model, is_default=True))


def being_evaluated() -> list[object]:
    return [block.model for block in _blocks.get()]


class Training:
    """A module's `.training`. Assigning True or False to it, as some do in PyTorch, reaches its parts too."""

    def __get__(self, module: object, owner: type | None = None) -> Any:
        if module is None:
            return self
        assigned = vars(module).get("training", True)
        for block in _blocks.get() if assigned is True else ():
            if block.is_default:
                if "training" not in vars(module):
                    return False
            elif block.model is None or id(module) in block.inside:
                return False
        return assigned

    def __set__(self, module: object, assigned: object) -> None:
        for part in _parts(module) if isinstance(assigned, bool) else [module]:
            if getattr(type(part), "training", None) is self:
                vars(part)["training"] = assigned
