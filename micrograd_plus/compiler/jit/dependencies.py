"""Which inputs of a trace each output depends on, so that a compiled call has only the paths that the engine has."""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter

from ... import ops
from ...engine import Operands, Value, by_birth
from ..trace import Trace

type Pick = Callable[[Operands], Operands]  # from `(hub, *sources)`, the hub and some of the sources


class Dependencies:
    """`given` are the arguments that are Values. The inputs are those, and then the captured Values."""

    def __init__(self, trace: Trace, given: Sequence[Value]) -> None:
        users, known = _users(trace), {*trace.arguments, *trace.captured}
        self._trace = trace
        self.position_of = {node: i for i, node in enumerate([*given, *trace.captured])}
        plain = [node for node in trace.arguments if node not in self.position_of]
        self.plain = {node: i for i, node in enumerate(plain)}  # the other arguments, with their own positions
        self._positions: dict[int, list[int]] = {}
        self._on_inner_leaves = {
            users[node] for node in users.keys() - known if node and node.rule in (None, ops.DETACH)
        }
        # The sources are the inputs that may have more graph behind them.
        self.captured_results = tuple([node for node in trace.captured if not node.is_leaf])
        sources = [users.get(node, 0) for node in (*given, *self.captured_results)]
        grouped: dict[tuple[int, ...], list[int]] = {}
        for output, own in enumerate(_sources_by_output(sources, len(trace.outputs))):
            grouped.setdefault(tuple(own), []).append(output)
        # An itemgetter gives a tuple only for two or more items, so it may have to pick the hub twice.
        picks: list[Pick] = [itemgetter(0, *(own or [0])) for own in grouped]
        self.groups = list(zip(grouped.values(), picks))  # the outputs that have the same sources, and those sources

    def positions(self, output: int) -> list[int]:
        """Of all the inputs that this output depends on. Only tools ask, so it is worked out when they do."""
        if output not in self._positions:
            self._positions[output] = self.all_positions([output])
        return self._positions[output]

    def all_positions(self, outputs: Iterable[int]) -> list[int]:
        read = self.part_for(outputs, stop_at=ops.DETACH).arguments
        return sorted([self.position_of[node] for node in read if node in self.position_of])

    def part_for(self, outputs: Iterable[int], stop_at: ops.Op | None = None) -> Trace:
        """As much of the trace as these outputs need. All that it reads from outside counts as an argument."""
        part = Trace([], [], [], [self._trace.outputs[i] for i in outputs])
        waiting, seen = list(part.outputs), set[Value | None](part.outputs)
        for node in waiting:
            if node in self.position_of or node in self.plain:
                part.arguments.append(node)
            elif not node.is_leaf and node.rule is not stop_at:
                part.nodes.append(node)
                waiting += [
                    source for source in dict.fromkeys(node.operands) if source is not None and source not in seen
                ]
                seen.update(node.operands)
        part.nodes.sort(key=by_birth)
        return part

    def has_inner_leaf(self, output: int) -> bool:
        """Whether it depends on a leaf that the function made, as `detach()` does."""
        return any(bits >> output & 1 for bits in self._on_inner_leaves)


def _sources_by_output(users: list[int], outputs: int) -> list[list[int]]:
    """The numbers of each output's sources, counted from 1. Only the bits that are set cost time."""
    sources: list[list[int]] = [[] for _ in range(outputs)]
    for i, bits in enumerate(users, 1):
        while bits:
            output = bits.bit_length() - 1
            sources[output].append(i)
            bits ^= 1 << output
    return sources


def _users(trace: Trace) -> dict[Value | None, int]:
    """For each node, the outputs that depend on it, as the bits of an int."""
    users: dict[Value | None, int] = {output: 1 << i for i, output in enumerate(trace.outputs)}
    for node in reversed(trace.nodes):
        if node in users and node.rule is not ops.DETACH:
            bits = users[node]
            for source in node.operands:
                users[source] = users.get(source, 0) | bits
    return users
