"""Compares the parameters that a model lists with the weights that its graph really uses."""

import inspect
from functools import cached_property, partial
from types import FunctionType, MethodType

from .._core import clock
from .._core.checks import is_object_array
from .._core.locations import is_library, is_users_class
from .._core.walk import Parts, attributes_of, walk
from ..engine import Value, reverse_topological_order
from ..graph import ancestors
from ..nn.calls import values_in
from ..nn.contents import contents, notes_of, parts_of
from ..nn.module import Model, has_own_parameters


class WeightCheck:
    """Make it before the model is first called. Only a Value that is older than that can be a forgotten weight."""

    def __init__(self, model: Model, loss: object) -> None:
        self._model, self._loss, self._start = model, loss, clock.now()
        self.trained: set[Value] = set()

    def __call__(self, loss: Value, start: int) -> None:
        """Raise an error if this row's loss, which was begun at `start`, reads a weight that would never change."""
        if has_own_parameters(self._model):  # then the user has said which they are
            return
        read = [source for node in reverse_topological_order([loss], start) for source in node.operands]
        older = [node for node in dict.fromkeys(read) if node is not None and node.born < self._start]
        for node in [node for node in older if node not in self.trained and not node.is_leaf]:
            if node not in self._state and any(leaf.is_leaf and leaf.requires_grad for leaf in ancestors([node])):
                raise ValueError(
                    f"{self._name(node)} is the result of {node.op!r}, worked out once, so training would never change "
                    "it. For a weight, do the arithmetic inside: Value(0.5 * 0.1). For a constant, use a plain number. "
                    "If it follows from other weights, work it out in __call__."
                )
        unlisted = [node for node in older if node.is_leaf and node.requires_grad and node not in self.trained]
        if missed := [node for node in unlisted if node not in self._held]:
            others = f" and {len(missed) - 1:,} more weights" if missed[1:] else ""
            raise ValueError(
                f"The loss depends on {self._name(missed[0])}{others}, which model.parameters() does not list, so fit "
                "would leave them untrained. To train them, keep them in an attribute of the model: model.extra = ... "
                "To leave them as they are, freeze them: layer.requires_grad_(False), or value.requires_grad = False."
            )

    @cached_property
    def _held(self) -> set[Value]:
        """What the model holds but does not list, or the optimizer does not take, was left out on purpose."""
        return {part for _, part in contents(self._model) if isinstance(part, Value)}.union(self._model.parameters())

    @cached_property
    def _state(self) -> set[Value]:
        """What calls have assigned, such as the last few hidden states."""
        owners = [(owner, notes) for _, owner in contents(self._model) if (notes := notes_of(owner))]
        return set(values_in([vars(owner).get(name) for owner, notes in owners for name in notes.assigned]))

    def _name(self, node: Value) -> str:
        """The shortest way to it that the user could type."""
        roots = [(" model", self._model), (" loss", self._loss)]
        paths = (
            path
            for path, part in walk(roots, lambda holder: roots if holder is roots else _all_parts(holder))
            if part is node
        )
        return next(paths, "").rpartition(" ")[2] or str(node.label) or f"a Value that holds {node.data:.4g}"


def refuse_weights_in(table: object, name: str, trained: set[Value]) -> None:
    may_hold_values = isinstance(table, (list, tuple)) or is_object_array(table)
    values = list(values_in(table)) if may_hold_values else []
    if values and not trained.isdisjoint(ancestors(values)):
        raise ValueError(
            f"{name} holds Values that are being trained, but fit reads only their numbers, once. "
            "Move them into the model, as with an Embedding, and put their indices in X."
        )


def _all_parts(holder: object) -> Parts:
    """Also where `parameters()` does not look. A variable's step starts with a space, as a path can start there."""
    if isinstance(holder, FunctionType):
        variables = inspect.getclosurevars(holder)
        named = [*variables.nonlocals.items(), *(() if is_library(holder.__code__) else variables.globals.items())]
        return [*[(f" {name}", part) for name, part in named], (".__defaults__", holder.__defaults__)]
    if isinstance(holder, MethodType):
        return [(".__self__", holder.__self__), ("", holder.__func__)]
    if isinstance(holder, partial):
        return [("", holder.func), (".args", holder.args), (".keywords", holder.keywords)]
    classes = [] if isinstance(holder, type) else filter(is_users_class, type(holder).__mro__)
    return [*parts_of(holder), *[part for kind in classes for part in attributes_of(kind)]]
