"""Which inputs of a trace each output depends on, so that a compiled call has only the paths that the engine has."""

from collections.abc import Callable, Sequence
from operator import itemgetter

from ... import ops
from ...engine import Operands, Value
from ..trace import Trace

type Pick = Callable[[Operands], Operands]  # from `(hub, *sources)`, the hub and some of the sources


class Dependencies:
    """`given` are the arguments that are Values. The inputs are those, and then the captured Values."""

    def __init__(self, trace: Trace, given: Sequence[Value]) -> None:
        users, known = _users(trace), {*trace.arguments, *trace.captured}
        self._users = [users.get(node, 0) for node in (*given, *trace.captured)]
        self._positions: dict[int, list[int]] = {}
        self._on_inner_leaves = {
            users[node] for node in users.keys() - known if node and node.rule in (None, ops.DETACH)
        }
        # The sources are the inputs that may have more graph behind them.
        self.captured_results = tuple([node for node in trace.captured if not node.is_leaf])
        sources = [users.get(node, 0) for node in (*given, *self.captured_results)]
        grouped: dict[tuple[int, ...], list[int]] = {}
        for output in range(len(trace.outputs)):
            grouped.setdefault(tuple([i for i, bits in enumerate(sources, 1) if bits >> output & 1]), []).append(output)
        # An itemgetter gives a tuple only for two or more items, so it may have to pick the hub twice.
        picks: list[Pick] = [itemgetter(0, *(own or [0])) for own in grouped]
        self.groups = list(zip(grouped.values(), picks))  # the outputs that have the same sources, and those sources

    def positions(self, output: int) -> list[int]:
        """Of all the inputs that this output depends on. Only tools ask, so it is worked out when they do."""
        if output not in self._positions:
            self._positions[output] = [i for i, bits in enumerate(self._users) if bits >> output & 1]
        return self._positions[output]

    def has_inner_leaf(self, output: int) -> bool:
        """Whether it depends on a leaf that the function made, as `detach()` does."""
        return any(bits >> output & 1 for bits in self._on_inner_leaves)


def _users(trace: Trace) -> dict[Value | None, int]:
    """For each node, the outputs that depend on it, as the bits of an int."""
    users: dict[Value | None, int] = {output: 1 << i for i, output in enumerate(trace.outputs)}
    for node in reversed(trace.nodes):
        if node in users and node.rule is not ops.DETACH:
            bits = users[node]
            for source in node.operands:
                users[source] = users.get(source, 0) | bits
    return users
