"""The true gradients of a graph, and the nodes at which other gradients depart from them."""

import math
from collections.abc import Mapping
from functools import cached_property

from ..adapter.native import Adapter
from ..adapter.proxy import MISMATCHED, UNKNOWN
from ..adapter.tolerance import MAY_HAVE_KINKS, agree, is_at_a_kink, slack_of
from ..engine import Value
from ..graph import follows_its_rule


class Audit:
    """At a node in `unchecked`, it takes the learner's slopes as they are."""

    def __init__(self, adapter: Adapter) -> None:
        self._root, self._nodes, self._is_frozen = adapter.root, adapter.nodes, adapter.is_frozen
        self.results = results = adapter.results[::-1]  # from the root down
        doubtful = [node for node in results if node.rule in MAY_HAVE_KINKS or not node.rule.has_formula]
        doubtful = [node for node in doubtful if node.rule not in MAY_HAVE_KINKS or is_at_a_kink(node)]
        self.mismatched = [node for node in doubtful if node.rule is MISMATCHED]
        if self.mismatched:
            doubtful = list(dict.fromkeys([*doubtful, *adapter.outdated()]))
        adapter.measure_slopes([node for node in doubtful if node.rule is not MISMATCHED])
        self.unchecked = [node for node in doubtful if node.rule is UNKNOWN or not follows_its_rule(node)]
        self.slopes = dict(zip(results, map(adapter.slopes, results)))

    def departures(self, grads: Mapping[Value, float]) -> dict[Value, float]:
        """Each node whose gradient is not what its users' gradients call for, with what they do call for.

        A mistake also spoils all the gradients behind it, but only the node where it enters departs in this sense.
        Those nearest the root come first.
        """
        due = self._passed_back(grads)
        off = {node: x for node, x in due.items() if x != grads[node]}
        off = {node: x for node, x in off.items() if not agree(x, grads[node], abs(x)) and math.isfinite(x)}
        sizes: dict[Value | None, float] = dict.fromkeys(off, 0.0)
        is_untouched = sizes.keys().isdisjoint
        for node, slopes in self.slopes.items() if off else ():
            if not is_untouched(node.operands) and grads[node]:
                for source, slope in zip(node.operands, slopes):
                    if source in sizes:
                        sizes[source] += abs(grads[node]) * (abs(slope) + slack_of(node))
        wrong = [node for node, x in off.items() if not agree(x, grads[node], sizes[node])]
        wrong = [node for node in wrong if grads[node] or not self._is_frozen(node)]
        return {node: off[node] for node in sorted(wrong, key=lambda node: self.depths[node])}

    @cached_property
    def gradients(self) -> dict[Value, float]:
        return self._passed_back(None)

    def _passed_back(self, grads: Mapping[Value, float] | None) -> dict[Value, float]:
        """What each node gains by the chain rule, if its users have these gradients, or else what they gained."""
        gained = dict.fromkeys(self._nodes, 0.0)
        gained[self._root] = 1.0
        passed = gained if grads is None else grads
        for node, slopes in self.slopes.items():
            if gradient := passed[node]:
                for source, slope in zip(node.operands, slopes):
                    if slope and source is not None:
                        gained[source] += gradient * slope
        return gained

    @cached_property
    def unsure(self) -> set[Value]:
        """The nodes whose gradient comes through an unchecked one."""
        unsure, unchecked = set[Value](), set(self.unchecked)
        for node in self.results if unchecked else ():
            if node in unsure or node in unchecked:
                unsure.update(node.inputs)
        return unsure

    @cached_property
    def depths(self) -> dict[Value, int]:
        """How far each node is from the root, by the longest way. So a node is further than all its users."""
        depths = dict.fromkeys(self._nodes, 0)
        for node in self.results:
            further = depths[node] + 1
            for source in node.inputs:
                if depths[source] < further:
                    depths[source] = further
        return depths
