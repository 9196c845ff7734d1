"""The true gradients of a graph, and the nodes at which other gradients depart from them."""

import math
from collections.abc import Mapping
from functools import cached_property

from ..adapter.native import Adapter
from ..adapter.proxy import MISMATCHED
from ..adapter.tolerance import agree, is_at_a_kink, slack_of
from ..engine import Value
from ..graph import follows_its_rule


class Audit:
    """At a node in `unchecked`, it takes the learner's slopes as they are."""

    def __init__(self, adapter: Adapter) -> None:
        self._root, self._nodes = adapter.root, adapter.nodes
        results = adapter.results[::-1]
        doubtful = [node for node in results if not node.rule.has_formula or is_at_a_kink(node)]
        self.mismatched = [node for node in doubtful if node.rule is MISMATCHED]
        adapter.measure_slopes(node for node in doubtful if node.rule is not MISMATCHED)
        self.unchecked = [node for node in doubtful if not follows_its_rule(node)]
        self.edges = {node: node.edges() for node in results}  # from the root down

    def departures(self, grads: Mapping[Value, float]) -> dict[Value, float]:
        """Each node whose gradient is not what its users' gradients call for, with what they do call for.

        A mistake also spoils all the gradients behind it, but only the node where it enters departs in this sense.
        """
        due, sizes = dict.fromkeys(self._nodes, 0.0), dict.fromkeys(self._nodes, 0.0)
        due[self._root] = 1.0
        for node, edges in self.edges.items():
            if gradient := grads[node]:
                slack = abs(gradient) * slack_of(node)
                for source, slope in edges:
                    due[source] += (share := gradient * slope)
                    sizes[source] += abs(share) + slack
        off = [(node, x) for node, x in due.items() if x != grads[node] and math.isfinite(x)]
        return {node: x for node, x in off if not agree(x, grads[node], sizes[node])}

    @cached_property
    def gradients(self) -> dict[Value, float]:
        gradients = dict.fromkeys(self._nodes, 0.0)
        gradients[self._root] = 1.0
        for node, edges in self.edges.items():
            for source, slope in edges if gradients[node] else ():
                if slope:
                    gradients[source] += gradients[node] * slope
        return gradients

    @cached_property
    def unsure(self) -> set[Value]:
        """The nodes whose gradient comes through an unchecked one."""
        unsure, unchecked = set[Value](), set(self.unchecked)
        for node in self.edges if unchecked else ():
            if node in unsure or node in unchecked:
                unsure.update(node.inputs)
        return unsure

    @cached_property
    def depths(self) -> dict[Value, int]:
        """How far each node is from the root, by the longest way. So a node is further than all its users."""
        depths = dict.fromkeys(self._nodes, 0)
        for node, edges in self.edges.items():
            for source, _ in edges:
                if depths[source] <= depths[node]:
                    depths[source] = depths[node] + 1
        return depths
