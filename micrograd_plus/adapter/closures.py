"""Tries out a foreign result's `_backward` closure, to see what it does."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from .._core.foreign import ForeignValue
from .attributes import closure_of, held_by, number, stored_slopes
from .borrowing import borrowed


class ForeignClosure:
    """Its methods change the learner's numbers, so call them inside `alone` or `laboratory`."""

    def __init__(self, node: ForeignValue, inputs: Sequence[ForeignValue]) -> None:
        self.node, self.inputs, self.function = node, inputs, closure_of(node) or _nothing
        self.others = others_held(node, inputs)

    def reach(self) -> list[ForeignValue]:
        return [*self.inputs, *self.others, self.node]

    @contextmanager
    def alone(self) -> Iterator[None]:
        """A `laboratory` for just this closure, which takes no time in a large graph."""
        with laboratory(self.reach()):
            for other in self.reach()[:-1]:
                cut_off(other)
            yield

    def probe(self, incoming: float, existing: float) -> list[float]:
        """What the closure leaves in inputs whose gradient was `existing`."""
        nodes = self.reach()
        data = [node.data for node in nodes]
        for other in self.others:
            other.grad = 0.0
        for source in self.inputs:
            source.grad = existing
        self.node.grad = incoming
        try:
            self.function()
        finally:
            for node, before in zip(nodes, data):  # a slip may write to `.data`, which would spoil the next probe
                if node.data is not before:
                    node.data = before
        return [number(source.grad) for source in self.inputs]

    def overwrites(self) -> bool:
        """Whether it loses what an input held before."""
        with suppress(Exception):
            return any(abs(a - b) < 1e-6 for a, b in zip(self.probe(1.0, 0.0), self.probe(1.0, 1.0)))
        return False

    def strays(self) -> list[ForeignValue]:
        """The others whose `.grad` it adds to, so which should have been among its inputs."""
        with suppress(Exception):  # the backward pass will raise it again, and there it is reported
            self.probe(1.0, 0.0)
            return [other for other in self.others if number(other.grad) != 0.0]
        return []


def others_held(node: ForeignValue, inputs: Sequence[ForeignValue]) -> list[Any]:
    """The Values that the node's closure holds, besides the node and its inputs."""
    own = {id(node), *map(id, inputs)}
    return [variable for variable in held_by(node) if type(variable) is type(node) and id(variable) not in own]


@contextmanager
def laboratory(nodes: Sequence[Any]) -> Iterator[None]:
    """Like `borrowed`. A closure that calls those of its inputs finds them idle, so that each is tried alone."""
    with borrowed(nodes):
        for node in nodes:
            replace_closure(node, _nothing)
        yield


def cut_off(node: Any) -> None:
    """Make it a leaf, so that no walk gets past it. Use it inside `borrowed`."""
    with suppress(AttributeError):
        setattr(node, "_prev" if hasattr(node, "_prev") else "_children", ())
        if stored_slopes(node):
            node._local_grads = ()


def replace_closure(node: Any, closure: Callable[..., object]) -> bool:
    """Whether it could be done. A class with `__slots__` may have `_backward` as a method."""
    with suppress(AttributeError):
        if closure_of(node):
            node._backward = closure
            return True
    return False


def _nothing() -> None:
    pass
