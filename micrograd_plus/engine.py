"""The engine: a `Value` remembers how it was made, and `backward()` retraces the steps.

Going forward, `a * b` works out the number and records how, in a new Value: a *node* of the graph. Going back,
`backward()` visits those nodes and applies the chain rule to each. What each op computes is in `ops.py`.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any

from . import ops
from ._core import clock, errors, hooks
from ._core.checks import as_float, check_real, leaf_number
from ._core.comparing import ComparesAndPrints
from ._core.handwritten import MicrogradAttributes, members_of
from ._core.observers import observers, tell_made
from ._core.trust import traceable
from .ops import Number, Op

type Operands = tuple[Value | None, ...]  # None stands for a plain number, like the 2 in `x * 2`
# An op's operands, their numbers, and the operands to search for older results (a neuron's weights need no search).
type Many = tuple[Operands, tuple[float, ...], Operands]


class Value(MicrogradAttributes, ComparesAndPrints):  # those add `_prev` and its kin, `<` and `repr`, but no calculus
    """One real number, `data`, and the gradient of some result with respect to it, `grad`.

    `+ - * / **`, `-v` and `abs(v)` each make one node, with a Value or a plain number on either side. `_children` and
    `_op` are for an op that you write by hand, as in micrograd or microgpt.

    Attributes:
        data: The number, as a float.
        grad: The sum of its gradients over all backward passes since you last set it to 0.
        label: Its name in pictures and formulas. Without one, your variable's name is used.
        op: The name of the op that made it, or "" for a leaf.
        inputs: The Values that it was made from.
        requires_grad: Set it to False on a weight, and training leaves that weight alone. It still gets a `grad`.

    >>> x = Value(3.0)  # a *leaf*: no op made it
    >>> y = x * x + 2 * x  # a *result*
    >>> y.backward()
    >>> y.data, x.grad
    (15.0, 8.0)
    """

    data: float
    grad: float
    label: str = ""
    requires_grad: bool = True
    born: int  # nodes are numbered as they are made, so a result has a higher number than its operands
    rule: Op | Any  # the Op that made it, or None for a leaf, which has none of the rest
    computed: float  # what the op gave. `data` starts out the same, but anyone may assign to that
    _left: Value | None  # the operands of an op that has one or two
    _right: Value | None
    _x: float  # the number that `_left` held in the forward pass
    _y: float | None  # the same for `_right`, or None if the op has only one operand
    _many: Many | None  # in place of those four, for an op such as `dot`

    # Listing the attributes makes a node smaller and quicker. `__dict__` leaves room for any of your own.
    __slots__ = ("__dict__", "_left", "_many", "_right", "_x", "_y", "born", "computed", "data", "grad", "rule")

    # `node` is the usual `self`. For each `self.name = ...`, Python would set room aside in every node a second time.
    def __init__(
        node, data: float, _children: Iterable[Value] = (), _op: Any = "", label: str = "", **more: Any
    ) -> None:
        node.data = data if type(data) is float else leaf_number(data)
        node.grad = 0.0
        node.born = next(clock.ticks)
        node.rule = None
        if label:
            node.label = label
        if _children or _op != "" or more:  # an op of your own, with a closure or its slopes: see _core/handwritten.py
            node._made_by_hand(_children, _op, more)
        if observers():  # tools such as `jit` listen in; usually nobody does
            tell_made(node, data)

    def __add__(self, other: Number) -> Value:
        if isinstance(other, Value):
            return result(ops.ADD, self.data + other.data, self, other)
        return binary(ops.ADD, self, other)  # with a plain number, as in `x + 2`

    def __mul__(self, other: Number) -> Value:
        if isinstance(other, Value):
            return result(ops.MUL, self.data * other.data, self, other)
        return binary(ops.MUL, self, other)

    def __pow__(self, other: Number) -> Value:
        return binary(ops.POW if isinstance(other, Value) else ops.FIXED_POW, self, other)

    def __sub__(self, other: Number) -> Value:
        return binary(ops.SUB, self, other)

    def __truediv__(self, other: Number) -> Value:
        return binary(ops.DIV, self, other)

    def backward(self) -> None:
        """Add to the `grad` of every Value that this one was made from: how fast this one changes with it."""
        nodes = reverse_topological_order([self])  # so a node has heard from all its users before its turn
        earlier = start_pass(self, nodes)
        try:
            for node in nodes:
                if hooks.registered:
                    hooks.fire(node)
                node.pass_back()
        finally:
            for node, grad in earlier:  # give back what `start_pass` set aside
                node.grad += grad
        if hooks.registered:
            hooks.fire_leaves(self, nodes)

    def pass_back(self) -> None:
        """The chain rule, and the lecture's `_backward`: each operand gains this result's gradient times a slope.

        It is `+=` because a Value that is used twice collects from both uses. A gradient or slope of 0 is skipped,
        so that a path which is switched off stays off: 0 * inf would be nan.
        """
        if self._many is not None:
            return self._pass_back_to_many(self._many)
        if self.grad == 0.0:
            return
        if self._y is None:
            slopes = self.rule.slopes(self.computed, self._x)
        else:
            slopes = self.rule.slopes(self.computed, self._x, self._y)
        if self._left is not None and slopes[0] != 0.0:
            self._left.grad += self.grad * slopes[0]
        if self._right is not None and slopes[1] != 0.0:
            self._right.grad += self.grad * slopes[1]

    def _pass_back_to_many(self, many: Many) -> None:
        grad, (operands, numbers, _) = self.grad, many
        if self.rule.backward is not None:  # a hand-written closure or compiled code does the loop below for itself
            self.rule.backward(self)
        elif grad != 0.0:
            for operand, slope in zip(operands, self.rule.slopes(self.computed, *numbers)):
                if slope != 0.0 and operand is not None:
                    operand.grad += grad * slope

    def relu(self) -> Value:
        """This number if it is positive, else 0."""
        return unary(ops.RELU, self)

    def tanh(self) -> Value:
        """Squash into (-1, 1)."""
        return unary(ops.TANH, self)

    def sigmoid(self) -> Value:
        """Squash into (0, 1)."""
        return unary(ops.SIGMOID, self)

    def leaky_relu(self, slope: Number = 0.01) -> Value:
        """This number if it is positive, else `slope` times it."""
        return apply(ops.LEAKY_RELU, (self, slope))

    def softplus(self) -> Value:
        """A smooth ReLU: log(1 + exp(x))."""
        return unary(ops.SOFTPLUS, self)

    def gelu(self) -> Value:
        """Another smooth ReLU: x times the chance that a standard normal number is below x."""
        return unary(ops.GELU, self)

    def clip(self, low: Number | None = None, high: Number | None = None) -> Value:
        """This number, but no less than `low` and no more than `high`."""
        return apply(ops.CLIP, (self, -math.inf if low is None else low, math.inf if high is None else high))

    def exp(self) -> Value:
        """e to the power of this number."""
        return unary(ops.EXP, self)

    def log(self) -> Value:
        """The natural logarithm."""
        return unary(ops.LOG, self)

    def sqrt(self) -> Value:
        """The square root."""
        return unary(ops.SQRT, self)

    def sin(self) -> Value:
        """The sine of this angle, in radians."""
        return unary(ops.SIN, self)

    def cos(self) -> Value:
        """The cosine of this angle, in radians."""
        return unary(ops.COS, self)

    def __abs__(self) -> Value:
        return unary(ops.ABS, self)

    def __neg__(self) -> Value:
        return unary(ops.NEG, self)

    # Python calls these when the Value is on the right, as in `2 * x`.

    def __radd__(self, other: float) -> Value:
        return binary(ops.ADD, other, self)

    def __rmul__(self, other: float) -> Value:
        return binary(ops.MUL, other, self)

    def __rpow__(self, other: float) -> Value:
        return binary(ops.POW, other, self)

    def __rsub__(self, other: float) -> Value:
        return binary(ops.SUB, other, self)

    def __rtruediv__(self, other: float) -> Value:
        return binary(ops.DIV, other, self)

    def detach(self) -> Value:
        """The same number as a new leaf: no gradient flows back through it."""
        leaf = Value(self.data)
        tell_made(leaf, self)
        return leaf

    def register_hook(self, fn: Callable[[Value], object], when: Callable[[Value], object] | None = None) -> hooks.Hook:
        """Call `fn(self)` in each backward pass, once this gradient is final; with `when`, only if `when(self)`."""
        return hooks.Hook(self, fn, when)

    # What tools such as `draw` ask a node, besides `rule`, `born` and `computed`.

    @property
    def is_leaf(self) -> bool:
        """Whether no op made it."""
        return self.rule is None

    @property
    def operands(self) -> Operands:
        """What its op was given, with None in the place of a plain number."""
        if self.rule is None:
            return ()
        if self._many is not None:
            return self.rule.own(self._many[0])
        return (self._left,) if self._y is None else (self._left, self._right)

    @property
    def numbers(self) -> tuple[float, ...]:
        """What each operand held in the forward pass."""
        if self.rule is None:
            return ()
        if self._many is not None:
            return self.rule.own(self._many[1])
        return (self._x,) if self._y is None else (self._x, self._y)

    def edges(self) -> list[tuple[Value, float]]:
        """Each operand that is a Value, with this node's slope for it."""
        slopes = () if self.rule is None else self.rule.slopes(self.computed, *self.numbers)
        return [(operand, slope) for operand, slope in zip(self.operands, slopes) if operand is not None]

    def _apply(self, rule: Op, operands: Sequence[Number]) -> Value:
        """How `ops.py` makes a node. It cannot import this file, as this file imports it."""
        if rule.kind != "built-in" or len(operands) > 2:
            return apply(rule, operands)
        return unary(rule, self) if len(operands) == 1 else binary(rule, *operands)


# The forward pass: work out an op, and record it.


def result(rule: Op, out: float, left: Value, right: Value) -> Value:
    """Record that `rule` gave `out` for two Values. Most nodes are made here, so it does `record`'s work by itself."""
    if type(out) is not float or observers():  # someone has put another kind of number in a `.data`, or is listening
        return binary(rule, left, right)
    node = object.__new__(Value)
    node.data = node.computed = out
    node.grad = 0.0
    node.born = next(clock.ticks)
    node.rule = rule
    node._left, node._right = left, right
    node._x, node._y = left.data, right.data
    node._many = None
    return node


def binary(rule: Op, a: Number, b: Number) -> Value:
    """Any op of two operands, of which one may be a plain number."""
    left = a if isinstance(a, Value) else None
    right = b if isinstance(b, Value) else None
    x: Any = a if left is None else left.data
    y: Any = b if right is None else right.data
    if type(x) is not float or type(y) is not float:
        x, y = as_float(x), as_float(y)
        if x is None or y is None:  # not a number: Python then asks the other operand, or raises a TypeError
            return errors.declined(rule, a if x is None else b)  # type: ignore[no-any-return]
    try:
        out = rule.value(x, y)
    except (ValueError, ArithmeticError) as error:
        raise errors.explained(error, rule, (left, right), (x, y)) from None
    return record(rule, out, None, left, right, x, y)


def unary(rule: Op, a: Value) -> Value:
    x = a.data if type(a.data) is float else check_real(a.data, "The data of a Value")
    try:
        out = rule.value(x)
    except (ValueError, ArithmeticError) as error:
        raise errors.explained(error, rule, (a,), (x,)) from None
    return record(rule, out, None, a, None, x, None)


def apply(rule: Op, items: Sequence[Number]) -> Value:
    """Like `binary`, for any number of Values and plain numbers."""
    operands, numbers = split(items, rule.name)
    try:
        out = rule.value(*numbers)
    except (ValueError, ArithmeticError) as error:
        raise errors.explained(error, rule, operands, numbers) from None
    return record(rule, out, (operands, numbers, operands))


def split(items: Sequence[Number], op_name: str) -> tuple[Operands, tuple[float, ...]]:
    operands = [item if isinstance(item, Value) else None for item in items]
    numbers = [item.data if isinstance(item, Value) else item for item in items]
    if set(map(type, numbers)) != {float}:
        numbers = [check_real(number, f"Each input of {op_name}") for number in numbers]
    return tuple(operands), tuple(numbers)


def record(
    rule: Op, out: float, many: Many | None, left: Any = None, right: Any = None, x: float = 0.0, y: Any = None
) -> Value:
    node = object.__new__(Value)  # a blank Value. Going through `__init__` would take twice as long
    node.data = node.computed = out
    node.grad = 0.0
    node.born = next(clock.ticks)
    node.rule = rule
    node._left, node._right = left, right
    node._x, node._y = x, y
    node._many = many
    if observers():
        tell_made(node)
    return node


# The backward pass: find the nodes, and get them ready.

by_birth = attrgetter("born")


def reverse_topological_order(roots: Iterable[Value], since: int = 0) -> list[Value]:
    """The results among `roots` and all that they were made from, newest first. Tools skip those older than `since`.

    Read backwards, that is the lecture's topological order. A loop, unlike recursion, copes with any depth.
    """
    results, seen = [], set()
    waiting: list[Value | None] = list(roots)
    while waiting:
        node = waiting.pop()
        if node is not None and node.rule is not None and node not in seen and node.born >= since:
            results.append(node)
            seen.add(node)
            if node._many is None:
                waiting.append(node._left)
                waiting.append(node._right)
            elif not seen.issuperset(node._many[2]):  # a saving, as a layer's neurons share their inputs
                waiting += node._many[2]
    results.sort(key=by_birth, reverse=True)
    return results


def start_pass(root: Value, nodes: list[Value]) -> list[tuple[Value, float]]:
    """Give the root its gradient of 1. Set aside what earlier passes left in `nodes`, so it is not passed on again."""
    if nodes and nodes[-1]._many is not None:  # if the oldest is like mean([1.0, 2.0]), there may be no leaf
        errors.refuse_if_no_leaf(nodes)
    earlier = []
    for node in nodes:
        if node.grad != 0.0 and node is not root:
            earlier.append((node, node.grad))
            node.grad = 0.0
    if root.rule is None:
        root.grad += 1.0  # a leaf's gradient adds up over passes, even when it is the root
    else:
        root.grad = 1.0  # the root changes exactly as fast as itself
    return earlier


# The rest is only for the compiler: which functions it can trust, and how to notice that a user has changed the class.

_READING_DATA: list[Callable[..., object]] = [Value.__init__, Value.__add__, Value.__mul__, Value.__pow__, Value.detach]
for function in (*_READING_DATA, result, binary, unary, apply, split):
    traceable(function)
AS_DEFINED = members_of(Value)
