"""A trace as compiled code, and a call of that code as one node of the graph."""

import weakref
from collections.abc import Callable, Generator, Sequence
from typing import Any

from ..calculus.sweeps import Sweep
from ..engine import Value, apply, read, record
from ..functions import Number
from ..ops import IDENTITY
from .emitting import Additions, Emitter, define, indented, may_raise, numbered, unpacked
from .terms import Program
from .tracing import Trace

Run = Generator[Any, Any, None]


class Compiled:
    """A trace as Python. `is_value` tells which arguments are Values; the others get no gradient."""

    def __init__(self, name: str, trace: Trace, is_value: Sequence[bool]) -> None:
        self.name, self.trace, self.is_value = name, trace, list(is_value)
        self._live = tuple(trace.live)
        self._inner = tuple([node for node in trace.live if node._rule is not None])
        self._backward_of: dict[int, Callable[..., Run]] = {}
        self._first, self.source = self._generate(0)

    def __call__(self, leaves: list[Any]) -> list[Value]:
        """One node per output."""
        given = tuple([leaf for leaf, is_value in zip(leaves, self.is_value) if is_value])
        plain = [leaf for leaf, is_value in zip(leaves, self.is_value) if not is_value]
        inputs = given + self._live
        numbers = tuple([node.data for node in inputs])
        if type(sum(numbers, 0.0)) is not float:  # someone has assigned a NumPy number
            numbers = read(inputs, self.name)[1]
        run = self._first(plain, numbers, inputs)
        nodes = []
        for i, out in enumerate(next(run)):
            call: Any = Call(self, i, plain, None if i else run)
            node = record(call, float(out), inputs, numbers, given + self._inner)
            call.node = weakref.ref(node)  # weak, or each call would leave a cycle for the collector
            if label := self.trace.outputs[i].label:
                node.label = label
            nodes.append(node)
        return nodes

    def start(self, output: int, plain: list[float], node: Value) -> Run:
        """A run that is ready to go back from a later output. Few callers ask, so it is compiled only now."""
        if output not in self._backward_of:
            self._backward_of[output] = self._generate(output)[0]
        run = self._backward_of[output](plain, node._x, node._a)
        next(run)
        return run

    def _generate(self, output: int) -> tuple[Callable[..., Run], str]:
        """A generator, since its variables then wait from the forward pass to the backward pass at no cost."""
        trace, program, seed = self.trace, Program(), Value(1.0)
        plain = [node for node, is_value in zip(trace.arguments, self.is_value) if not is_value]
        wrt = [node for node, is_value in zip(trace.arguments, self.is_value) if is_value] + trace.live
        cells, weights, nodes = numbered("x", len(plain)), numbered("w", len(wrt)), numbered("p", len(wrt))
        program.inputs([*plain, *wrt, seed], [*cells, *weights, "grad"])
        wanted = trace.outputs if output == 0 else [trace.outputs[output]]
        outputs = program.add([*trace.nodes, *wanted], trace.start)[len(trace.nodes) :]
        forward = list(program.terms)
        gradients = program.add(trace.gradients(trace.outputs[output], wrt, seed), seed._stamp, exact=False)
        additions = Additions([f"{node}.grad" for node in nodes], gradients)

        emitter = Emitter(program.terms, outputs, [*may_raise(forward), *additions.factors])
        body = unpacked(cells, "plain") + unpacked(weights, "numbers") + emitter.statements(forward)
        body.append(f"grad = yield [{', '.join(map(emitter.text, outputs))}]")
        backward = emitter.statements(program.terms[len(forward) :], "d")
        checked = ", ".join([emitter.text(factor) for factor in additions.factors if factor != 1.0])
        backward += [f"if not math.isfinite(sum([{checked}])):", "    return"]
        backward += [*additions.statements(emitter), "grad = yield"]
        body += [*unpacked(nodes, "nodes"), "while True:", *indented(backward)]
        return define("forward_then_backward(plain, numbers, nodes)", body, emitter.namespace)


class Call:
    """The `_backward` of one output of one call."""

    __slots__ = ("_compiled", "_output", "_plain", "_run", "node")
    node: Callable[[], Value]

    def __init__(self, compiled: Compiled, output: int, plain: list[float], run: Run | None) -> None:
        self._compiled, self._output, self._plain, self._run = compiled, output, plain, run

    @property
    def name(self) -> str:
        return self._compiled.name

    def __call__(self) -> None:
        node = self.node()
        if node.grad == 0.0:
            return
        self._run = self._run or self._compiled.start(self._output, self._plain, node)
        try:
            self._run.send(float(node.grad))
        except StopIteration:  # it met an inf or a nan, where only the engine knows which paths are switched off
            inputs = [Value(number) for number in node._x]
            (node.grad * self._expanded(inputs)).backward()
            for source, twin in zip(node._a, inputs):
                source.grad += twin.grad

    def slopes(self, inputs: Sequence[Value]) -> list[Number]:
        """The slopes as graph, for higher derivatives."""
        fresh = [apply(IDENTITY, (node,)) for node in inputs]
        output = self._expanded(fresh)
        return Sweep(fresh, [output]).backward(output)

    def _expanded(self, inputs: Sequence[Value]) -> Value:
        values, plain = iter(inputs), iter(self._plain)
        arguments: list[Number] = [next(values) if is_value else next(plain) for is_value in self._compiled.is_value]
        return apply(IDENTITY, (self._compiled.trace.replay([*arguments, *values])[self._output],))
