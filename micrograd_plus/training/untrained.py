"""Compares the parameters that a model lists with the weights that its graph really uses."""

import inspect
from functools import cached_property, partial
from types import FunctionType, MethodType
from typing import NoReturn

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
        self._known: set[Value] = set()  # the parameters when training began
        self._begun = self._start
        self._left_by_trial: set[Value] = set()

    def begin(self, trained: list[Value]) -> None:
        """Call it with what the optimizer holds."""
        self.trained, self._known, self._begun = set(trained), set(self._model.parameters()), clock.now()

    def __call__(self, loss: Value, start: int) -> None:
        """Raise an error if this row's loss, which was begun at `start`, reads a weight that would never change."""
        nodes = reverse_topological_order([loss], start)
        read = dict.fromkeys(source for node in nodes for source in node.operands if source is not None)
        untrained = [node for node in read if node.born < self._begun and node not in self.trained]
        if self._known.intersection(untrained) and self.trained.difference(self._held, read):
            raise ValueError(
                "The optimizer holds weights that the model no longer has, and lacks some that it has now. "
                "Make the optimizer after your last change to the model."
            )
        if not has_own_parameters(self._model):  # else the user has said which they are
            self._refuse_results([node for node in untrained if not node.is_leaf and node.born < self._start])
            self._refuse_leaves([node for node in untrained if node.is_leaf and node.requires_grad])

    def _refuse_results(self, results: list[Value]) -> None:
        for node in results:
            if node not in self._state and any(leaf.is_leaf and leaf.requires_grad for leaf in ancestors([node])):
                raise ValueError(
                    f"{self._name(node)} is the result of {node.op!r}, worked out once, so training would never change "
                    "it. For a weight, do the arithmetic inside: Value(0.5 * 0.1). For a constant, use a plain number. "
                    "If it follows from other weights, work it out in __call__."
                )

    def _refuse_leaves(self, leaves: list[Value]) -> None:
        if missed := [leaf for leaf in leaves if leaf.born < self._start and leaf not in self._held]:
            others = f" and {len(missed) - 1:,} more weights" if missed[1:] else ""
            raise ValueError(
                f"The loss depends on {self._name(missed[0])}{others}, which model.parameters() does not list, so fit "
                "would leave them untrained. To train them, keep them in an attribute of the model: model.extra = ... "
                "To leave them as they are, freeze them: layer.requires_grad_(False), or value.requires_grad = False."
            )
        if kept := [leaf for leaf in leaves if leaf in self._left_by_trial]:
            raise ValueError(
                f"{self._name(kept[0])} was made in a call, so it is no parameter, but the loss still depends on it an "
                "epoch later. Make a weight in __init__. For a constant, use a plain number."
            )

    def needs_a_second_epoch(self) -> bool:
        """Call it after the first. What the trial row left behind is no log or hidden state, if it is read even now."""
        held, listed = [part for _, part in contents(self._model) if isinstance(part, Value)], self._model.parameters()
        self._left_by_trial = {value for value in held if self._start < value.born < self._begun}.difference(listed)
        return bool(self._left_by_trial)

    def new_weights(self, trained: list[Value]) -> list[Value]:
        """The parameters that have been made or thawed since `begin`, and that the optimizer does not hold."""
        known = self._known.union(trained)
        return [parameter for parameter in self._model.parameters() if parameter not in known]

    def refuse_new(self, weight: Value) -> NoReturn:
        raise ValueError(
            f"{self._name(weight)} has been made or thawed during training, so the optimizer does not hold it. Make "
            "all weights before the optimizer, and freeze them after it. Or leave out optimizer=, and give lr=."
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
