"""Ops that you write by hand, in either of two styles. Both have first derivatives only.

out = Value(y, (x,), "name"); out._backward = closure     # micrograd's
out = Value(y, (a, b), (slope_a, slope_b))                # microgpt's
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .. import ops
from ..ops import Op
from . import clock, pickling
from .checks import check_real
from .node import Node
from .walk import reachable

if TYPE_CHECKING:
    from .. import engine

type Value = engine.Value  # an alias is evaluated only if asked, so `help` can read the signatures below


def _nothing() -> None:
    pass


def is_idle(function: object) -> bool:
    """Whether this is `lambda: None`, or the like."""
    return hasattr(function, "__code__") and function.__code__.co_code == _nothing.__code__.co_code


class Overridable[T]:
    """Like a read-only property, but it gives way if the user assigns an attribute of that name."""

    def __init__(self, get: Callable[[Value], T]) -> None:
        self._get = get

    def __get__(self, node: Any, owner: type | None = None) -> T:
        return self if node is None else self._get(node)  # type: ignore[return-value]


class MicrogradAttributes(Node):
    """The attributes of micrograd's Value and of microgpt's, which can be read and assigned as they are there."""

    __slots__ = ()
    _name = ""  # what the user called the op
    _left: Value | None
    _right: Value | None
    _many: engine.Many | None

    def _made_by_hand(self: Value, given: object, third: object, more: dict[str, object]) -> None:
        if more:
            given, third = _by_microgpts_names(given, third, **more)
        inputs = _checked(given)
        if isinstance(third, str):
            if inputs:
                self.become(Closure(self, _nothing, inputs, third), inputs)
            else:
                self._name = third
        elif not isinstance(third, (tuple, list)):
            raise TypeError(f"The third argument of Value is the op's name or a tuple of slopes, not {third!r:.60}.")
        elif len(third) != len(inputs) or isinstance(given, set):
            raise ValueError(f"Give one slope per input, both in tuples, not {len(third)} for {len(inputs)}.")
        elif inputs:
            self.become(KnownSlopes(third), inputs)

    def become(self: Value, rule: Op | None, inputs: tuple[Value, ...]) -> None:
        """Turn this node into the result of `rule` on `inputs`, as they stand now."""
        self.rule, self.computed = rule, getattr(self, "data", 0.0)
        self._left = self._right = None
        self._many = inputs, tuple([source.data for source in inputs]), inputs

    def _use_closure(self: Value, function: Callable[[], object], inputs: tuple[Value, ...]) -> None:
        if getattr(self, "rule", None) is not None:  # a subclass with its own `__init__` may have set nothing yet
            self._name = self._op
        # With no inputs and `lambda: None`, as in micrograd's own `__init__`, the node is still a leaf.
        self.become(None if is_idle(function) and not inputs else Closure(self, function, inputs), inputs)

    @property
    def _prev(self: Value) -> tuple[Value, ...]:
        return tuple([source for source in self.operands if source is not None])

    @_prev.setter
    def _prev(self: Value, children: Iterable[Value]) -> None:
        rule, inputs = getattr(self, "rule", None), _checked(children)
        if isinstance(rule, KnownSlopes) and inputs:
            self.become(rule, inputs)
        else:
            self._use_closure(rule.function if isinstance(rule, Closure) else _nothing, inputs)
        # A result must be younger than its inputs. Otherwise it keeps its age, so that it stays older than its users.
        if not hasattr(self, "born") or any(source.born > self.born for source in inputs):
            self.born = next(clock.ticks)

    @property
    def _children(self: Value) -> tuple[Value, ...]:
        return self._prev

    @_children.setter
    def _children(self: Value, children: Iterable[Value]) -> None:
        rule = getattr(self, "rule", None)
        if rule is not None and not isinstance(rule, (Closure, KnownSlopes)):  # in microgpt, the slopes would stay
            self._local_grads = self._local_grads
        self._prev = children

    @property
    def _local_grads(self: Value) -> tuple[float, ...]:
        return tuple([slope for _, slope in self.edges()])

    @_local_grads.setter
    def _local_grads(self: Value, slopes: Sequence[float]) -> None:
        if not isinstance(slopes, (tuple, list)):
            raise TypeError(f"_local_grads is a tuple of one slope per input, such as (2.0,), not {slopes!r:.60}.")
        inputs = self._prev if hasattr(self, "rule") else ()
        if inputs:
            self._name = self._op
        self.become(KnownSlopes(slopes) if inputs or slopes else None, inputs)

    @property
    def _op(self: Value) -> str:
        if self._name or self.rule is None:
            return str(self._name)
        return f"**{self.numbers[1]:g}" if self.rule is ops.FIXED_POW else str(self.rule.name)

    @_op.setter
    def _op(self: Value, name: str) -> None:
        self._name = name

    @property
    def _backward(self: Value) -> Callable[[], object]:
        if self.rule is None or isinstance(self.rule, Closure):
            return _nothing if self.rule is None else self.rule.function
        # A twin keeps the slopes, so a closure that replaces this one can still call it.
        twin = self._apply(KnownSlopes(self._local_grads), self._prev)

        def backward() -> None:
            twin.grad = self.grad
            twin.pass_back()

        return backward

    @_backward.setter
    def _backward(self: Value, closure: Callable[[], object]) -> None:
        if not callable(closure):
            raise TypeError(f"_backward must be a function, not {closure!r}. Assign it without calling it: no ().")
        rule = getattr(self, "rule", None)
        if type(rule) is Closure and rule.function is _nothing:  # as just after Value(y, (x,), "name")
            rule.function, self.computed = closure, self.data
        else:
            self._use_closure(closure, self._prev if hasattr(self, "rule") else ())

    def __reduce__(self: Value) -> tuple[object, ...]:
        if self.rule is None or self.rule in ops.NAMES:
            return pickling.reduce(self, {})
        # A closure would go on feeding the original graph, and a lambda cannot be pickled. So a copy keeps the slopes.
        slopes = self.rule.slopes(self.computed, *self.numbers)
        many = self.operands, self.numbers, self.operands
        return pickling.reduce(self, {"rule": KnownSlopes(slopes), "_name": self._op, "_many": many})

    __setstate__ = pickling.restore

    # Public names, which a debugger's variables pane does not hide.
    op: Overridable[str] = Overridable(_op.fget)  # type: ignore[attr-defined]
    inputs: Overridable[tuple[Value, ...]] = Overridable(_prev.fget)  # type: ignore[attr-defined]


class Closure(Op):
    """The rule of a node that has a `_backward` closure. Each such node has its own, so it is quick to make."""

    __slots__ = ("function", "inputs", "name", "node")
    kind = "hand-written"

    def __init__(self, node: Value, function: Callable[[], object], inputs: tuple[Value, ...], name: str = "") -> None:
        self.node, self.function, self.inputs, self.name = node, function, inputs, name

    def value(self, *numbers: float) -> float:
        return 0.0

    def slopes(self, out: float, *numbers: float) -> list[float]:
        uses = Counter(self.inputs)
        return [gradient / uses[source] for source, gradient in zip(self.inputs, self.probe(1.0, 0.0))]

    def backward(self, node: Value) -> None:
        _, numbers, _ = node._many or ((), (), ())
        for source, then in zip(self.inputs, numbers):
            if source.data != then:
                return self._run_as_then(node)
        if node.data != node.computed:
            return self._run_as_then(node)
        self.function()

    @property
    def others(self) -> list[Value]:
        """The Values that the closure can get at, besides the node and its inputs."""
        if getattr(self, "_searched", None) is not self.function:
            own, self._searched = {self.node, *self.inputs}, self.function
            nodes: list[Any] = [part for part in reachable(self.function) if isinstance(part, Node)]
            self._others: list[Value] = [node for node in nodes if node not in own]
        return self._others

    def strays(self) -> list[Value]:
        """The others whose `.grad` it changes, so which should have been among its inputs."""
        with grads_kept([self.node, *self.inputs]):
            before, self.node.grad = [repr(other.grad) for other in self.others], 1.0
            self.backward(self.node)
            return [other for other, grad in zip(self.others, before) if repr(other.grad) != grad]

    def probe(self, incoming: float, existing: float) -> list[float]:
        """What the closure leaves in inputs whose gradient was `existing`. Every `.grad` is put back."""
        with grads_kept([self.node, *self.inputs]):
            for source in self.inputs:
                source.grad = existing
            self.node.grad = incoming
            self.backward(self.node)
            return [float(source.grad) for source in self.inputs]

    def _run_as_then(self, node: Value) -> None:
        """The closure reads `.data`, so that is set back to the forward pass meanwhile."""
        forward = [*zip(self.inputs, node.numbers), (node, node.computed)]
        changed = [(source, source.data, then) for source, then in forward if source.data != then]
        try:
            for source, _, then in changed:
                source.data = then
            self.function()
        finally:
            for source, now, _ in changed:
                source.data = now


class KnownSlopes(Op):
    """The rule of one node whose slopes are known only as numbers."""

    name, kind = "", "hand-written"

    def __init__(self, slopes: Sequence[float]) -> None:
        self._slopes = tuple([x if type(x) is float else check_real(x, "Each slope") for x in slopes])

    def value(self, *numbers: float) -> float:
        return 0.0

    def slopes(self, out: float, *numbers: float) -> tuple[float, ...]:
        """The inputs and the slopes may be assigned one after the other, so they are counted only when used."""
        if len(self._slopes) != len(numbers):
            raise ValueError(
                f"A Value has {len(numbers)} _children but {len(self._slopes)} _local_grads. Give one slope per input."
            )
        return self._slopes

    def __reduce__(self) -> tuple[object, ...]:
        return KnownSlopes, (self._slopes,)


def members_of(kind: type) -> dict[str, object]:
    """The methods and other attributes of a class and its bases."""
    return {name: member for base in reversed(kind.__mro__[:-1]) for name, member in vars(base).items()}


def pass_back_alone(node: Value) -> None:
    """Like `node.pass_back()`, but at once: an output of compiled code would wait for the other outputs."""
    if node.rule.kind == "compiled":
        node._backward()
    else:
        node.pass_back()


@contextmanager
def grads_kept(nodes: Sequence[Value]) -> Iterator[None]:
    """Whatever happens in this block, the nodes get their gradients back. So do all that their closures can reach."""
    nodes = [*nodes, *[other for node in nodes if isinstance(node.rule, Closure) for other in node.rule.others]]
    saved = [node.grad for node in nodes]
    try:
        yield
    finally:
        for node, grad in zip(nodes, saved):
            node.grad = grad


def _by_microgpts_names(
    given: object, third: object, *, children: object = (), local_grads: object = None
) -> tuple[object, object]:
    return given or children, third if local_grads is None else local_grads


def _checked(children: Any) -> tuple[Value, ...]:
    if type(children) is not tuple and (not isinstance(children, Iterable) or isinstance(children, str)):
        raise TypeError(
            f"The second argument of Value is a tuple of its inputs, such as (x,), not {children!r}. "
            'To name a Value, write label="...".'
        )
    inputs = tuple(children)
    for child in inputs:
        if not isinstance(child, Node):
            raise TypeError(f"The inputs of a Value must be Values, not {child!r}. Leave plain numbers out.")
    # A set has no order of its own, and runs must repeat to the last bit.
    return tuple(sorted(inputs, key=lambda child: child.born)) if isinstance(children, set) else inputs
