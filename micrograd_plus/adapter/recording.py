"""Runs a learner's own `backward()`, and notes each visit that it makes. Then every number is put back."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any, cast

from .._core.foreign import ForeignValue
from ..engine import Value
from .attributes import closure_of, listed_inputs, number, stored_slopes
from .borrowing import SharedState, borrowed
from .closures import replace_closure
from .native import Visit
from .proxy import Proxy
from .walk import Walk


class TooManyVisits(BaseException):
    """Not an Exception, so that the learner's own `except` lets it through."""


class Recording:
    """`grads` is what the nodes held at the end, `moved` are those whose `.data` changed, and `error` ended the pass.

    `visits` has those to the `watched` results. Where the learner's `backward()` is missing, overflows the stack or
    cannot be watched, `is_theirs` is False, and a plain loop over their rules stands in for it.
    """

    def __init__(self, walk: Walk, watched: Collection[Value], *, from_zero: bool = True) -> None:
        self._nodes, self._watched = list(walk.proxies.values()), watched
        self._root, self._most = self._nodes[-1].original, 1000 + 20 * len(self._nodes)
        self._shared = SharedState(type(self._root))
        self._touched = [*self._shared.nodes(), *walk.touched]
        self.overflowed, self.is_theirs = False, hasattr(self._root, "backward")
        if self.is_theirs:
            self._record(from_zero)
        if not self.is_theirs:
            self._record(from_zero)

    def _record(self, from_zero: bool) -> None:
        self.visits: list[Visit] = []
        self.error: BaseException | None = None
        self.failed_in: Visit | None = None
        self.seed: float | None = None  # what the root held at the first visit
        self._open: Visit | None = None
        self._first_input = 0
        with self._shared.kept(), borrowed(self._touched):
            for node in self._touched:
                node.grad = 0.0 if from_zero else number(node.grad)
            try:
                self._backward()
            except (Exception, TooManyVisits) as error:
                self.error, self.failed_in = error, self._open
            self._switch(None)
            self.grads = [node.original.grad for node in self._nodes]
            self.moved = [node for node in self._nodes if node.original.data != node.data == node.data]
        if self.is_theirs and isinstance(self.error, RecursionError):
            self.overflowed, self.is_theirs = True, False

    def _backward(self) -> None:
        rules = {node: self._listen_to(cast(Proxy, node)) for node in self._watched}
        if self.is_theirs:
            self._root.backward()  # type: ignore[attr-defined]
            return
        self._root.grad = 1.0
        for node in reversed(self._nodes):
            if node.inputs:
                (rules.get(node) or closure_of(node.original) or partial(_chain_rule, node.original))()

    def _listen_to(self, node: Proxy) -> Callable[[], object]:
        """Give the node's rule, as a function that notes the visit. The learner's `backward()` gets it too."""
        original: Any = node.original
        if closure := closure_of(original):
            watched = partial(self._call, node, closure)
            self.is_theirs &= replace_closure(original, watched)
            return watched
        if isinstance(slopes := stored_slopes(original), (tuple, list)) and slopes:
            original._local_grads = watched_slopes = _WatchedSlopes(slopes)
            watched_slopes.recording, watched_slopes.node = self, node
        return partial(_chain_rule, original)

    def _call(self, node: Proxy, closure: Callable[..., object], *args: object) -> object:
        self.begin(node)
        result = closure(*args)
        self._switch(None)
        return result

    def begin(self, node: Proxy) -> Visit:
        if len(self.visits) > self._most:
            raise TooManyVisits
        if self.seed is None:
            self.seed = number(self._root.grad)
        self._switch(None)
        held = _grads_of(node)
        self._open, self._first_input = Visit(node, number(node.original.grad), held, held.copy()), 0
        self.visits.append(self._open)
        return self._open

    def go_on(self, visit: Visit, position: int) -> None:
        """A `backward()` that recurses leaves a node after each input, and comes back to it for the next."""
        if visit is not self._open:
            self._switch(visit)
            self._first_input = position
            visit.before[position:] = _grads_of(visit.node)[position:]

    def _switch(self, visit: Visit | None) -> None:
        if (last := self._open) is not None:
            last.after[self._first_input :] = _grads_of(last.node)[self._first_input :]
        self._open = visit


class _WatchedSlopes(tuple[Any, ...]):
    """In microgpt's style, `backward()` visits a node by reading its slopes."""

    recording: Recording
    node: Proxy
    _visit: Visit | None = None

    def __iter__(self) -> Iterator[Any]:
        visit = self.recording.begin(self.node)
        for position, slope in enumerate(super().__iter__()):
            self.recording.go_on(visit, position)
            yield slope

    def __getitem__(self, position: Any) -> Any:
        if self._visit is None or (position == 0 and self._visit is not self.recording.visits[-1]):
            self._visit = self.recording.begin(self.node)
        elif type(position) is int:
            self.recording.go_on(self._visit, position)
        return super().__getitem__(position)


def _grads_of(node: Any) -> list[float]:
    return [number(source.original.grad) for source in node.inputs]


def _chain_rule(node: ForeignValue) -> None:
    for source, slope in zip(listed_inputs(node), stored_slopes(node) or ()):
        source.grad += slope * node.grad
