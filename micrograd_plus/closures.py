"""Ops written micrograd's way: `out = Value(y, (x,), "name")`, with a closure in `out._backward`.

The engine imports this file, so nodes are typed loosely here.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .ops import Op


class Alias:
    """Another name for reading an attribute. Unlike a property, it gives way if the user assigns their own."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, node: Any, owner: Any = None) -> Any:
        return self if node is None else getattr(node, self._name)


def nothing() -> None:
    pass


def of(node: Any) -> Callable[[], object]:
    """The node's closure. A subclass with its own `__init__` may not have set anything yet."""
    rule = getattr(node, "_rule", None)
    return nothing if rule is None or type(rule) is Op else rule


def inputs_of(node: Any) -> tuple[Any, ...]:
    return node._prev if hasattr(node, "_rule") else ()


def checked(children: Iterable[Any]) -> tuple[Any, ...]:
    if not isinstance(children, Iterable) or isinstance(children, str):
        raise TypeError(
            f"The second argument of Value is a tuple of its inputs, such as (x,), not {children!r}. "
            'To name a Value, write label="...".'
        )
    inputs = tuple(children)
    for child in inputs:
        if not hasattr(child, "_apply"):
            raise TypeError(f"The inputs of a Value must be Values, not {child!r}. Leave plain numbers out.")
    # A set has no order of its own, and runs must repeat to the last bit.
    return tuple(sorted(inputs, key=lambda child: child._stamp)) if isinstance(children, set) else inputs


def attach(node: Any, inputs: tuple[Any, ...], closure: Callable[[], object]) -> None:
    """Make `closure` the rule that passes `node`'s gradient back to `inputs`."""
    if not callable(closure):
        raise TypeError(f"_backward must be a function, not {closure!r}. Assign it without calling it: no ().")
    if type(getattr(node, "_rule", None)) is Op:
        node._name = node._op
    # With no inputs and `lambda: None`, as in micrograd's own `__init__`, the node is still a leaf.
    code = getattr(closure, "__code__", None)
    idle = code is not None and code.co_code == nothing.__code__.co_code
    node._rule = None if idle and not inputs else closure
    node._a = node._b = inputs
    node._x, node._y = tuple([source.data for source in inputs]), None
    node._out = getattr(node, "data", 0.0)


def run(node: Any) -> None:
    """Call the node's closure. It reads its inputs' `.data`, so that is set back to the forward pass meanwhile."""
    inputs = () if hasattr(node._rule, "slopes") else node._a  # a compiled call keeps its own numbers
    changed = [(source, source.data, then) for source, then in zip(inputs, node._x) if source.data is not then]
    try:
        for source, _, then in changed:
            source.data = then
        node._rule()
    finally:
        for source, now, _ in changed:
            source.data = now


def slopes(node: Any) -> Sequence[float]:
    """The node's slope for each of its operands. A closure has to be tried out."""
    inputs, numbers = node._operands()
    if type(node._rule) is Op:
        return node._rule.slopes(node._out, *numbers)
    uses = Counter(inputs)
    return [gradient / uses[source] for source, gradient in zip(inputs, probe(node, 1.0, 0.0))]


def probe(node: Any, incoming: float, existing: float) -> list[float]:
    """What `node._backward()` leaves in inputs whose gradient was `existing`. Every `.grad` is put back."""
    with grads_kept([node, *node._prev]):
        for source in node._prev:
            source.grad = existing
        node.grad = incoming
        run(node)
        return [float(source.grad) for source in node._prev]


@contextmanager
def grads_kept(nodes: Sequence[Any]) -> Iterator[None]:
    saved = [node.grad for node in nodes]
    try:
        yield
    finally:
        for node, grad in zip(nodes, saved):
            node.grad = grad
