"""The engine: a `Value` remembers how it was made, and `backward()` retraces the steps.

Read `Value` first, then `_start_pass` and `_pass_back`, which are all of backpropagation.
The slope of each operation is in `ops.py`.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NoReturn

from . import closures, copying, hooks, ops
from .inputs import as_float, failure, real
from .ops import Op

Nodes = tuple["Value | None", ...]

# Making nodes. `apply` is the general way. These two are short cuts for one and two inputs: they
# keep the inputs in slots of their own, since tuples would double the cost of a node.


def _unary(op: Op, doc: str = "") -> Callable[[Value], Value]:
    value = op.value

    def method(a: Value) -> Value:
        x = a.data
        try:
            out = value(x) if type(x) is float else None
        except (ValueError, ArithmeticError):
            out = None
        if out is None:
            return apply(op, (a,))  # which converts the number, or words the error
        node = next(_blanks)
        node.data = node._out = out
        node.grad = 0.0
        node._rule = op
        node._a = a
        node._x = x
        node._b = node._y = None
        node._stamp = next(_clock)
        return node

    method.__doc__, method.__name__ = doc, op.name.lower()
    method.__qualname__ = f"Value.{method.__name__}"  # by which pickle finds an activation such as Value.tanh
    return method


def _binary(op: Op, reflected: bool = False) -> Callable[[Value, Value | float], Value]:
    value = op.value

    def method(a: Any, b: Any) -> Any:
        x = a.data
        if type(b) is Value:
            y = b.data
        elif type(b) is float:
            y, b = b, None
        elif type(b) is int:
            y, b = float(b), None
        elif isinstance(b, Value) or as_float(b) is not None:  # a subclass, or a NumPy number
            return apply(op, (b, a) if reflected else (a, b))
        else:
            return NotImplemented
        if reflected:
            a, b = b, a
            x, y = y, x
        try:
            out = value(x, y)
        except (ValueError, ArithmeticError, TypeError):
            out = None
        if type(out) is not float:
            return apply(op, (x if a is None else a, y if b is None else b))
        node = next(_blanks)
        node.data = node._out = out
        node.grad = 0.0
        node._rule = op
        node._a = a
        node._b = b
        node._x = x
        node._y = y
        node._stamp = next(_clock)
        return node

    return method


def _comparison(compare: Callable[[float, float], bool]) -> Callable[[Value, object], bool]:
    def method(a: Value, b: object) -> Any:
        number = b.data if isinstance(b, Value) else as_float(b)
        return NotImplemented if number is None else compare(a.data, number)

    return method


class Value:
    """One real number, `data`, and the gradient of some result with respect to it, `grad`.

    >>> x = Value(3.0)
    >>> y = x * x + 2 * x
    >>> y.backward()
    >>> y.data, x.grad
    (15.0, 8.0)
    """

    __slots__ = ("__dict__", "__weakref__", "_a", "_b", "_out", "_rule", "_stamp", "_x", "_y", "data", "grad")

    data: float
    grad: float
    label: str = ""
    _rule: Any  # the Op that made this node, or a hand-written `_backward`; None on a leaf
    _a: Any  # the first input, or a tuple of all inputs; None stands for a plain number
    _b: Any  # the second input; beside a tuple, those of the inputs that may be inner nodes
    _x: Any  # the number that `_a` held in the forward pass, or a tuple of them all
    _y: Any  # the same for `_b`; None if there is no second input
    _out: float  # the result of the forward pass, kept apart since anyone may assign to `data`
    _stamp: float  # when the node was made: always later than its inputs
    _name: str = ""  # what the user called a hand-written op
    _hooks: tuple[hooks.Hook, ...] = ()

    def __init__(self, data: float, _children: Iterable[Value] = (), _op: str = "", label: str = "") -> None:
        self.data = data if type(data) is float else real(data, "The data of a Value")
        self.grad = 0.0
        self._rule = None
        self._stamp = next(_clock)
        if label:
            self.label = label
        if _children or _op:
            self._prev, self._op = _children, _op

    def backward(self) -> None:
        """Add this Value's gradient to the `grad` of every leaf that it was made from.

        >>> x = Value(2.0)
        >>> (x * x * x).backward()
        >>> x.grad
        12.0
        """
        nodes = _start_pass(self)
        if hooks.registered:
            _pass_back_with_hooks(self, nodes)
        else:
            _pass_back(nodes)

    def register_hook(self, fn: Callable[[Value], object], when: Callable[[Value], object] | None = None) -> hooks.Hook:
        """Call `fn(self)` in each backward pass, once this gradient is final; with `when`, only if `when(self)`.

        >>> x = Value(2.0)
        >>> hook = x.register_hook(lambda v: print(v.grad))
        >>> (x * x).backward()
        4.0
        >>> hook.remove()
        """
        return hooks.Hook(self, fn, when)

    __add__, __radd__ = _binary(ops.ADD), _binary(ops.ADD, reflected=True)
    __sub__, __rsub__ = _binary(ops.SUB), _binary(ops.SUB, reflected=True)
    __mul__, __rmul__ = _binary(ops.MUL), _binary(ops.MUL, reflected=True)
    __truediv__, __rtruediv__ = _binary(ops.DIV), _binary(ops.DIV, reflected=True)
    __rpow__ = _binary(ops.POW, reflected=True)
    __neg__, __abs__ = _unary(ops.NEG), _unary(ops.ABS)

    def __pow__(self, other: Value | float) -> Value:
        return _fixed_power(self, other) if type(other) is int or type(other) is float else _power(self, other)

    def __pos__(self) -> Value:
        return self

    exp = _unary(ops.EXP, "e to this power.\n\n>>> Value(0).exp().data\n1.0")
    log = _unary(ops.LOG, "The natural logarithm.\n\n>>> Value(1).log().data\n0.0")
    sqrt = _unary(ops.SQRT, "The square root.\n\n>>> Value(9).sqrt().data\n3.0")
    sin = _unary(ops.SIN, "The sine, in radians.\n\n>>> Value(0).sin().data\n0.0")
    cos = _unary(ops.COS, "The cosine, in radians.\n\n>>> Value(0).cos().data\n1.0")
    tanh = _unary(ops.TANH, "Squash into (-1, 1).\n\n>>> Value(400).tanh().data\n1.0")
    sigmoid = _unary(ops.SIGMOID, "Squash into (0, 1).\n\n>>> Value(0).sigmoid().data\n0.5")
    relu = _unary(ops.RELU, "This number if it is positive, else 0.\n\n>>> Value(-2).relu().data\n0.0")
    softplus = _unary(ops.SOFTPLUS, "A smooth ReLU: log(1 + exp(x)).\n\n>>> Value(1000).softplus().data\n1000.0")

    def leaky_relu(self, slope: Value | float = 0.01) -> Value:
        """This number if it is positive, else `slope` times it.

        >>> Value(-2).leaky_relu().data
        -0.02
        """
        return _leaky_relu(self, slope if isinstance(slope, Value) else real(slope, "The slope of leaky_relu"))

    def detach(self) -> Value:
        """The same number as a new leaf: no gradient flows back through it.

        >>> x = Value(3.0)
        >>> (x * x.detach()).backward()
        >>> x.grad
        3.0
        """
        return Value(self.data)

    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        # Two Values that hold the same number are still two nodes, so `in` and `index` find the right one.
        return self is other if isinstance(other, Value) else _equals(self, other)

    def __float__(self, *digits: int) -> NoReturn:
        raise TypeError(
            "Turning a Value into a float would drop its gradient. "
            "Use v.data for the bare number, or a method such as v.exp() in place of math.exp(v)."
        )

    __int__ = __round__ = __float__

    def __repr__(self) -> str:
        return f"Value(data={self.data}, grad={self.grad})"

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return copying.reduce(self)

    def __setstate__(self, state: Any) -> None:
        global _clock  # a copy may come from another process, whose clock was ahead of ours
        copying.restore(self, state)
        _clock = itertools.count(max(next(_clock), self._stamp + 1.0))

    # micrograd's three private attributes can be read and assigned, as they are there.

    @property
    def _prev(self) -> tuple[Value, ...]:
        return tuple([source for source in self._operands()[0] if source is not None])

    @_prev.setter
    def _prev(self, children: Iterable[Value]) -> None:
        closures.attach(self, closures.checked(children), closures.of(self))
        self._stamp = next(_clock)

    @property
    def _op(self) -> str:
        if self._name or type(self._rule) is not Op:
            return self._name or getattr(self._rule, "name", "")
        return f"**{self._operands()[1][1]:g}" if self._rule is ops.FIXED_POW else self._rule.name

    @_op.setter
    def _op(self, name: str) -> None:
        self._name = name

    @property
    def _backward(self) -> Callable[[], object]:
        if type(self._rule) is not Op:
            return self._rule or closures.nothing
        # A twin keeps the op, so a closure that replaces this one can still call it.
        twin = record(self._rule, self._out, *self._operands())

        def backward() -> None:
            twin.grad = self.grad
            _pass_back([twin])

        return backward

    @_backward.setter
    def _backward(self, closure: Callable[[], object]) -> None:
        closures.attach(self, closures.inputs_of(self), closure)

    # The same under public names, which a debugger's variables pane does not hide.
    op, inputs = closures.Alias("_op"), closures.Alias("_prev")

    def _operands(self) -> tuple[Nodes, tuple[float, ...]]:
        """The inputs (None for a plain number), and the number that each held in the forward pass."""
        if self._rule is None:
            return (), ()
        if type(self._a) is tuple:
            return self._a, self._x
        return ((self._a,), (self._x,)) if self._y is None else ((self._a, self._b), (self._x, self._y))

    def _apply(self, op: Op, operands: Sequence[Value | float]) -> Value:
        """How an `Op` that is handed a Value makes a node, without `ops.py` importing this file."""
        return apply(op, operands)


# Sorting by stamp puts a graph in topological order. Stamps are floats only because those are
# smaller than ints. Blank nodes skip `__init__`, and a tool can swap in a supply that it watches.
_clock: Iterator[float] = itertools.count(0.0)
_blanks: Iterator[Value] = itertools.starmap(object.__new__, itertools.repeat((Value,)))
_by_stamp = operator.attrgetter("_stamp")

_power, _fixed_power, _leaky_relu = _binary(ops.POW), _binary(ops.FIXED_POW), _binary(ops.LEAKY_RELU)
_equals = _comparison(operator.eq)


def apply(op: Op, operands: Sequence[Value | float]) -> Value:
    """Work out `op` on any number of Values and plain numbers, and record that in a new node."""
    inputs, numbers = read(operands, op.name)
    try:
        out = op.value(*numbers)
        if type(out) is complex:
            raise ValueError("the result is a complex number")
    except (ValueError, ArithmeticError) as error:
        raise failure(error, op, inputs, numbers) from None
    return record(op, out, inputs, numbers)


def read(operands: Iterable[Any], user: str) -> tuple[Nodes, tuple[float, ...]]:
    """Split operands into their nodes (None for a plain number) and their numbers."""
    inputs: list[Value | None] = []
    numbers = []
    for operand in operands:
        if isinstance(operand, Value):
            inputs.append(operand)
            operand = operand.data
        else:
            inputs.append(None)
        numbers.append(operand if type(operand) is float else real(operand, f"Each input of {user}"))
    return tuple(inputs), tuple(numbers)


def record(op: Op, out: float, inputs: Nodes, numbers: tuple[float, ...], inner: Nodes | None = None) -> Value:
    """Make the node for a result that has been worked out. Inputs that are not in `inner` are leaves."""
    node = next(_blanks)
    node.data = node._out = out
    node.grad = 0.0
    node._rule = op
    node._a = inputs
    node._b = inputs if inner is None else inner
    node._x = numbers
    node._y = None
    node._stamp = next(_clock)
    return node


# Backpropagation


def _start_pass(root: Value) -> list[Value]:
    """Clear the inner nodes behind `root`, seed `root` with 1, and list those nodes newest first.

    Newest first means that a node has heard from all its users before it passes anything on.
    """
    if root._rule is None:
        root.grad += 1.0
        return []
    zero = root._stamp * 0.0  # a new object, so `grad is zero` tells that this pass has been there
    nodes, waiting, searched = [], [root], None
    for node in waiting:  # the list grows as we go: no recursion, so no limit on depth
        while node is not None and node._rule is not None and node.grad is not zero:
            node.grad = zero
            nodes.append(node)
            b = node._b
            if b is not None:
                if type(b) is tuple:
                    if b is not searched:  # the neurons of a layer all share one tuple
                        waiting += b
                        searched = b
                    break
                if b._rule is not None:
                    waiting.append(b)
            node = node._a  # follow the first input now, and leave the others waiting
    nodes.sort(key=_by_stamp, reverse=True)
    root.grad = 1.0
    return nodes


def _pass_back(nodes: Iterable[Value]) -> None:
    """The chain rule: each input gains the node's gradient times the node's slope for that input.

    It is `+=` because a Value that is used twice collects from both uses. A zero gradient or slope
    passes nothing on, so a path that is switched off stays off even where it meets an infinity.
    """
    for node in nodes:
        grad = node.grad
        if grad == 0.0 and type(node._rule) is Op:
            continue
        a = node._a
        if node._y is not None:  # two inputs
            slopes = node._rule.slopes
            slope_a, slope_b = slopes(node._out, node._x, node._y)
            if a is not None and slope_a != 0.0:
                a.grad += grad * slope_a
            if node._b is not None and slope_b != 0.0:
                node._b.grad += grad * slope_b
        elif node._b is None:  # one input
            slopes = node._rule.slopes
            (slope,) = slopes(node._out, node._x)
            if slope != 0.0:
                a.grad += grad * slope
        elif type(node._rule) is Op:  # any number of inputs
            for source, slope in zip(a, node._rule.slopes(node._out, *node._x)):
                if slope != 0.0 and source is not None:
                    source.grad += grad * slope
        else:  # a hand-written `_backward`
            closures.run(node)


def _pass_back_with_hooks(root: Value, nodes: list[Value]) -> None:
    for node in nodes:
        hooks.fire(node)
        _pass_back([node])
    hooks.fire_leaves(root, nodes)
