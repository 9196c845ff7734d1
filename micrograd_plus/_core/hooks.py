"""Hooks: the user's own functions, called during `backward()` when a node's gradient is final."""

import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..engine import Value

# The nodes that have a hook. While this is empty, `backward()` takes no notice of hooks at all.
registered: dict[int, weakref.ref[Value]] = {}


class Hook:
    """The handle that `register_hook` gives."""

    def __init__(self, node: Value, call: Callable[[Value], object], when: Callable[[Value], object] | None) -> None:
        if not callable(call) or not (when is None or callable(when)):
            raise TypeError("A hook and its condition are functions of the node, as in lambda v: print(v.grad).")
        self.call, self.when, key = call, when, id(node)
        self._node = registered[key] = weakref.ref(node, lambda _: registered.pop(key, None))
        vars(node)["backward_hooks"] = (*of(node), self)

    def remove(self) -> None:
        """Stop calling this hook."""
        node = self._node()
        if node is not None:
            vars(node)["backward_hooks"] = tuple(hook for hook in of(node) if hook is not self)
            if not of(node):
                registered.pop(id(node), None)


def of(node: Value) -> tuple[Hook, ...]:
    return getattr(node, "backward_hooks", ())


def fire(node: Value) -> None:
    for hook in of(node):
        if hook.when is None or hook.when(node):
            hook.call(node)


def fire_leaves(root: Value, results: Sequence[Value]) -> None:
    """A leaf's gradient is final when the pass is over."""
    if registered:
        reached = [root, *[source for node in results for source in node.operands if id(source) in registered]]
        for node in dict.fromkeys(reached):
            if node is not None and node.is_leaf:
                fire(node)


def raised(error: BaseException) -> bool:
    """Whether this error came out of a hook."""
    step = error.__traceback__
    while step and step.tb_frame.f_code is not fire.__code__:
        step = step.tb_next
    return step is not None
