"""Which models are being evaluated rather than trained. It is kept per thread, so no flag is left switched."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

from .._core.walk import reachable


class _Block:
    def __init__(self, model: object) -> None:
        self.model = model

    @cached_property
    def inside(self) -> set[int]:
        return set(map(id, reachable(self.model)))


_blocks: ContextVar[tuple[_Block, ...]] = ContextVar("evaluating", default=())


@contextmanager
def evaluating(model: object = None) -> Iterator[None]:
    """In this block the model and all its parts are not training. Without a model, nothing is."""
    before = _blocks.get()
    try:
        _blocks.set((*before, _Block(model)))
        yield
    finally:
        _blocks.set(before)


def is_training(module: object) -> bool:
    return not any(block.model is None or id(module) in block.inside for block in _blocks.get())


def being_evaluated() -> list[object]:
    return [block.model for block in _blocks.get()]


class Training:
    """A module's `.training`. Assigning True or False to it, as some do in PyTorch, reaches its parts too."""

    def __get__(self, module: object, owner: type | None = None) -> Any:
        if module is None:
            return self
        assigned = vars(module).get("training", True)
        return is_training(module) if assigned is True else assigned

    def __set__(self, module: object, assigned: object) -> None:
        for part in list(reachable(module)) if isinstance(assigned, bool) else [module]:
            if getattr(type(part), "training", None) is self:
                vars(part)["training"] = assigned
