"""A trace as compiled code, and a call of that code as nodes of the graph: one for each output."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence, Set
from itertools import compress
from operator import attrgetter
from typing import Any, cast, override

from ..._core import clock
from ..._core.trust import traceable
from ...autodiff.chain_rule import Joint, Shares, Sweep
from ...engine import Many, Value, apply, record, split
from ...functions import dot
from ...graph import bare
from ...ops import IDENTITY, Number, Op
from ..codegen import Additions, CodeWriter, define, indented, may_raise, named_first, numbered, unpacked
from ..ir import Program
from ..trace import Trace
from .dependencies import Dependencies

type Run = Generator[list[float], list[float]]  # gives the outputs, and is then sent their gradients

_rule_of = attrgetter("rule")


class Compiled:
    """A trace as Python. `is_value` tells which arguments are Values; the others get no gradient."""

    def __init__(self, name: str, trace: Trace, is_value: Sequence[bool]) -> None:
        self.name, self.trace, self.is_value = name, trace, list(is_value)
        self._is_plain = [not flag for flag in is_value]
        self._captured = tuple(trace.captured)
        self.dependencies = Dependencies(trace, list(compress(trace.arguments, is_value)))
        self._start, self.source = self._generate()

    @traceable
    def __call__(self, leaves: list[Any]) -> list[Value]:
        given, plain = tuple(compress(leaves, self.is_value)), list(compress(leaves, self._is_plain))
        inputs = given + self._captured
        numbers = tuple([node.data for node in inputs])
        if type(sum(numbers, 0.0)) is not float:  # someone has assigned a NumPy number
            numbers = split(inputs, self.name)[1]
        run = self._start(plain, numbers, given)
        results = next(run)
        return self._nodes(Call(self, plain, inputs, numbers, run), given, results)

    def _nodes(self, call: Call, given: tuple[Value, ...], results: list[float]) -> list[Value]:
        """Each node holds all the call's inputs, as that costs nothing, and its rule picks out its own when asked."""
        # A hidden node, older than all the outputs, goes back once they all have their gradients.
        hub = record(call, 0.0, ((), (), ())) if len(results) > 1 else None
        inputs, numbers, sources = call.inputs, call.numbers, given + self.dependencies.captured_results
        if not any(map(_rule_of, sources)):  # they are all leaves, so there is no more graph to find
            many: Many = inputs, numbers, (hub,)
            return [record(Output(call, i, hub), float(out), many) for i, out in enumerate(results)]
        nodes: list[Any] = list(results)
        candidates = (hub, *sources)
        for outputs, pick in self.dependencies.groups:
            behind = pick(candidates)
            if len(outputs) > 1:  # another hidden node saves `backward()` from searching these once for each output
                behind = (record(call, 0.0, ((), (), behind)),)
            many = inputs, numbers, behind
            for i in outputs:
                nodes[i] = record(Output(call, i, hub), float(results[i]), many)
        return nodes

    def _generate(self) -> tuple[Callable[..., Run], str]:
        """A generator, since its variables then wait from the forward pass to the backward pass at no cost."""
        trace, program = self.trace, Program()
        seeds = [Value(1.0) for _ in trace.outputs]
        plain = [node for node, is_value in zip(trace.arguments, self.is_value) if not is_value]
        wrt = [node for node, is_value in zip(trace.arguments, self.is_value) if is_value] + trace.captured
        cells, weights, nodes = numbered("x", len(plain)), numbered("w", len(wrt)), numbered("p", len(wrt))
        grads = numbered("grad", len(seeds))
        program.inputs([*plain, *wrt, *seeds], [*cells, *weights, *grads])
        program.add(trace.nodes)
        outputs, forward = program.operands(trace.outputs), list(program.terms)
        start = clock.now()
        gradients = program.add_gradients(trace.gradients(wrt, seeds), start)
        additions = Additions([f"{node}.grad" for node in nodes], gradients)

        writer = CodeWriter(program.terms, outputs, [*may_raise(forward), *additions.factors])
        body = unpacked(cells, "plain") + unpacked(weights, "numbers") + writer.statements(forward)
        body.append(f"seeds = yield [{', '.join(map(writer.text, outputs))}]")
        backward = unpacked(grads, "seeds") + writer.statements(program.terms[len(forward) :], "d")
        checked = ", ".join([writer.text(factor) for factor in additions.factors if factor != 1.0])
        backward += [f"if not math.isfinite(sum([{checked}])):", "    return"]
        backward += [*additions.statements(writer), "seeds = yield"]
        given = len(wrt) - len(trace.captured)
        writer.namespace.update(zip(nodes[given:], trace.captured))  # the same on every call, so they can be globals
        body += [*unpacked(nodes[:given], "nodes"), "while True:", *indented(backward)]
        body = named_first([*writer.variables, *weights[:given], *cells, *grads], weights) + body
        return define("forward_then_backward(plain, numbers, nodes)", body, writer.namespace)


class Call(Op):
    """One call, waiting for its backward pass. With several outputs, it is the rule of their hidden nodes."""

    kind = "compiled"

    def __init__(
        self, code: Compiled, plain: list[float], inputs: tuple[Value, ...], numbers: tuple[float, ...], run: Run
    ) -> None:
        self.name, self.compiled, self._plain = code.name, code, plain
        self.inputs, self.numbers, self._run = inputs, numbers, run
        self.seeds: list[float] = []  # the gradient of each output

    def clear_seeds(self) -> None:
        self.seeds = [0.0] * len(self.compiled.trace.outputs)

    def backward(self, hub: Value) -> None:
        if hub.grad != 0.0:
            self.pass_back(self.seeds)

    def pass_back(self, seeds: list[float]) -> None:
        try:
            self._run.send(seeds)
        except StopIteration:  # it met an inf or a nan, where only the engine knows which paths are switched off
            for source, gradient in zip(self.inputs, self.on_the_engine(seeds)):
                source.grad += gradient

    def on_the_engine(self, seeds: list[float]) -> list[float]:
        twins = [Value(number) for number in self.numbers]
        outputs = self.expanded(range(len(seeds)), dict(enumerate(twins)))
        dot([Value(seed) for seed in seeds], outputs).backward()
        return [twin.grad for twin in twins]

    def expanded(self, outputs: Iterable[int], inputs: Mapping[int, Value]) -> list[Value]:
        """These outputs as ordinary graph, on `inputs` by their positions. Any other input is a constant."""
        dependencies = self.compiled.dependencies

        def stand_in(node: Value) -> Number:
            if (i := dependencies.position_of.get(node)) is None:
                return self._plain[dependencies.plain[node]]
            return inputs.get(i, self.numbers[i])

        part = dependencies.part_for(outputs)
        return [apply(IDENTITY, (output,)) for output in part.replay(list(map(stand_in, part.arguments)))]


class Output(Joint):
    """The rule of one output of a call."""

    maker: Call
    kind = "compiled"

    def __init__(self, call: Call, index: int, hub: Value | None) -> None:
        self.name, self.maker, self._index, self._hub = call.name, call, index, hub

    @override
    def own[T](self, shared: tuple[T, ...]) -> tuple[T, ...]:
        return tuple([shared[i] for i in self.maker.compiled.dependencies.positions(self._index)])

    @override
    def hides_a_leaf(self) -> bool:
        return self.maker.compiled.dependencies.has_inner_leaf(self._index)

    def backward(self, node: Value) -> None:
        if node.grad == 0.0:
            return
        if self._hub is None:
            return self.maker.pass_back([float(node.grad)])
        if self._hub.grad == 0.0:  # each pass starts with that at 0, so this is the first output to report
            self._hub.grad = 1.0
            self.maker.clear_seeds()
        self.maker.seeds[self._index] = float(node.grad)

    def slopes(self, out: Number, *inputs: Number) -> Sequence[Number]:
        """For tools and higher derivatives. `backward()` needs none of this."""
        fresh = [apply(IDENTITY, (x,)) if isinstance(out, Value) else Value(bare(x)) for x in inputs]
        positions = self.maker.compiled.dependencies.positions(self._index)
        (output,) = self.maker.expanded([self._index], dict(zip(positions, fresh)))
        if isinstance(out, Value):
            return Sweep.between(fresh, [output]).vjp({output: 1.0})
        (output + Value(0.0)).backward()
        return [leaf.grad for leaf in fresh]

    @override
    def vjp(self, seeds: Mapping[Value, Number], moving: Set[Value]) -> Shares:
        call, indices = self.maker, [cast(Output, node.rule)._index for node in seeds]
        fresh = {i: apply(IDENTITY, (call.inputs[i],)) for i in call.compiled.dependencies.all_positions(indices)}
        outputs, wanted = call.expanded(indices, fresh), [i for i in fresh if call.inputs[i] in moving]
        shares = Sweep.between([fresh[i] for i in wanted], outputs).vjp(dict(zip(outputs, seeds.values())))
        return [(call.inputs[i], share) for i, share in zip(wanted, shares) if isinstance(share, Value) or share]
