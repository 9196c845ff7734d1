"""Finds all that a foreign Value was made from, and makes a proxy for each. A loop copes with any depth."""

from collections.abc import Sequence
from functools import lru_cache
from numbers import Real
from types import CodeType
from typing import Any

from .._core.foreign import ForeignValue, missing_attribute
from .._core.handwritten import is_idle, members_of
from ..engine import Value
from .attributes import closure_of, held_by, listed_inputs
from .closures import ForeignClosure, laboratory, others_held
from .proxy import Proxy


class Cycle(ValueError):
    def __init__(self, node: ForeignValue) -> None:
        label, op = getattr(node, "label", ""), getattr(node, "_op", "")
        name = f"{label}" if label else f"a result of {op!r}" if op else "a Value"
        super().__init__(
            f"The graph has a cycle: {name}, which holds {node.data!s:.20}, is among its own inputs or theirs. "
            "An op must put its result in a new Value, and leave its inputs as they are."
        )


class Walk:
    """`proxies` has one for each node by its `id`, each after its inputs. `touched` is all that their code can reach.

    A Value that a closure adds to is an input, even if `_prev` leaves it out. `unlisted` has those, by the user's `id`.
    `misplaced` has the results that have no closure, while one of their inputs has a closure that is about them.
    """

    def __init__(self, roots: Sequence[ForeignValue]) -> None:
        self.classes: set[type] = set(map(type, roots))
        self._is_open = False  # whether a closure holds other Values than its node and the listed inputs
        self.unlisted: dict[int, list[ForeignValue]] = {}
        self.misplaced: list[ForeignValue] = []
        self.proxies = self._proxies(roots)
        self.touched = [proxy.original for proxy in self.proxies.values()]
        if self._is_open:
            self.touched = self._reach(self.touched)
            self.unlisted = self._strays()
            self.proxies = self._proxies(roots)

    def _proxies(self, roots: Sequence[ForeignValue]) -> dict[int, Proxy]:
        done: dict[int, Proxy] = {}
        begun: dict[int, Sequence[ForeignValue]] = {}  # the inputs of each node on the way down from the root
        waiting: list[Any] = list(roots[::-1])
        while waiting:
            if (node := waiting.pop()) is None:  # this mark says that the inputs of the node under it are done
                key = id(node := waiting.pop())
                done[key] = Proxy(node, tuple([done[id(source)] for source in begun.pop(key)]), len(done))
            elif (key := id(node)) in done:
                continue
            elif key in begun:
                raise Cycle(node)
            elif inputs := self._inputs(node):
                begun[key] = inputs
                waiting += node, None
                waiting += inputs[::-1]
            else:
                done[key] = Proxy(node, (), len(done))
        return done

    def _inputs(self, node: ForeignValue) -> Sequence[ForeignValue]:
        listed, held, classes = listed_inputs(node), held_by(node), self.classes
        if not listed and not held:
            return ()
        if type(listed) in classes:
            raise TypeError("The inputs of a Value are a bare Value. A tuple of one needs a comma: (self,).")
        inputs = [source for source in listed if type(source) in classes or self._is_a_value(source)]
        if not held:
            return inputs
        if self.unlisted and id(node) in self.unlisted:
            return _as_written(node, list({id(v): v for v in (*inputs, *self.unlisted[id(node)])}.values()), held)
        first, last = (inputs[0], inputs[-1]) if inputs else (None, None)
        for variable in held:
            if type(variable) in classes and variable is not node and variable is not first and variable is not last:
                self._is_open |= id(variable) not in map(id, inputs)
        return inputs if first is last or isinstance(listed, (tuple, list)) else _as_written(node, inputs, held)

    def _is_a_value(self, source: object) -> bool:
        if isinstance(source, Real):
            return False
        if isinstance(source, Value):
            raise TypeError(
                "There are two Value classes here: a micrograd_plus.Value is among the inputs of one of yours. "
                "Build the whole graph from one of them."
            )
        if missing := missing_attribute(source):
            raise TypeError(f"Each input of a Value must be a Value, but {source!r:.60} has no {missing}.")
        self.classes.add(type(source))
        return True

    def _reach(self, nodes: Sequence[ForeignValue]) -> list[ForeignValue]:
        reached, seen = list(nodes), set(map(id, nodes))
        for node in reached:  # the list grows as we go
            for other in (*self._inputs(node), *others_held(node, ())):
                if id(other) not in seen:
                    seen.add(id(other))
                    reached.append(other)
        return reached

    def _strays(self) -> dict[int, list[ForeignValue]]:
        closures = [ForeignClosure(node, self._inputs(node)) for node in self.touched]
        for closure in closures:
            if users := [other for other in closure.others if id(closure.node) in map(id, listed_inputs(other))]:
                self.misplaced += [user for user in users if not closure_of(user) or is_idle(closure_of(user))]
                closure.others = []
        with laboratory(self.touched):
            return {id(closure.node): strays for closure in closures if closure.others and (strays := closure.strays())}


def _as_written(node: Any, inputs: list[Any], held: Sequence[object]) -> list[Any]:
    """A set's order changes from run to run. This one does not, and it has `self` first, as `self * other` does."""
    position = _position_of_self(node.__class__, node._backward.__code__)
    if len(inputs) == 2 and position is not None:
        return inputs[::-1] if inputs[1] is held[position] else inputs
    positions, op = {id(variable): i for i, variable in enumerate(held)}, getattr(node, "_op", "")
    # In a chain of additions, the sum so far comes first.
    return sorted(inputs, key=lambda source: (getattr(source, "_op", "") != op, positions.get(id(source), len(held))))


@lru_cache(256)
def _position_of_self(kind: type, closure: CodeType) -> int | None:
    """Where among its variables a closure has the `self` of the method that made it, whatever that is called."""
    for method in members_of(kind).values():
        code = getattr(method, "__code__", None)
        if code and any(inner is closure for inner in code.co_consts) and code.co_varnames[0] in closure.co_freevars:
            return closure.co_freevars.index(code.co_varnames[0])
    return None
