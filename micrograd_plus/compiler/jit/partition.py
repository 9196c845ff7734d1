"""Splits a trace into stages wherever one output feeds another, so that the first is a real input of the second.

That is how `prediction.grad` comes out right for a function that gives `loss, prediction`.
"""

from collections.abc import MutableMapping

from ...autodiff.pytree import Tree
from ...engine import Value
from ..trace import Trace
from .call_node import Compiled

type SharedStages = MutableMapping[object, Compiled]


class Partition:
    """A whole trace as compiled code. `shared` has the stages of the function's other traces, as some are the same."""

    def __init__(self, name: str, trace: Trace, shared: SharedStages) -> None:
        captured = set(trace.captured)
        self._passed_through = [output for output in trace.outputs if output in captured]
        positions = {node: i for i, node in enumerate(self._passed_through)}
        count = len(self._passed_through)
        self._steps = []
        for stage in [Trace([], [], [], trace.arguments), *_stages(trace)]:
            if stage.nodes:
                is_value = tuple([node not in trace.plain for node in stage.arguments])
                key = is_value, tuple(stage.signature()), tuple([node.rule for node in stage.nodes])
                code = shared[key] = shared.get(key) or Compiled(name, stage, is_value)
                self._steps.append((code, [positions[node] for node in stage.arguments]))
            positions |= {node: count + i for i, node in enumerate(stage.outputs)}
            count += len(stage.outputs)
        self._outputs = [positions[output] for output in trace.outputs]
        self.source = "\n".join([code.source for code, _ in self._steps])

    def __call__(self, leaves: list[Tree]) -> list[Tree]:
        known = self._passed_through + leaves
        for code, positions in self._steps:
            known += code(list(map(known.__getitem__, positions)))
        return [known[i] for i in self._outputs]


def _stages(trace: Trace) -> list[Trace]:
    stage_of = _stage_numbers(trace)
    stages = [Trace([], [], [], []) for _ in range(max(stage_of.values(), default=-1) + 1)]
    for node in trace.nodes:
        stages[stage_of[node]].nodes.append(node)
    captured, needed = set(trace.captured), set(trace.outputs)
    given = {*trace.arguments, *trace.nodes}
    for stage in reversed(stages):
        inside = set(stage.nodes)
        read = dict.fromkeys(
            [source for node in stage.nodes for source in node.operands if source is not None and source not in inside]
        )
        stage.arguments = [source for source in read if source in given]
        stage.captured = [source for source in read if source in captured]
        stage.outputs = [node for node in stage.nodes if node in needed]
        needed.update(stage.arguments)
    return stages


def _stage_numbers(trace: Trace) -> dict[Value, int]:
    """An output comes as early as it can, and every other node as late as it can, so that few cross between stages."""
    outputs = set(trace.outputs)
    earliest: dict[Value, int] = {}
    ready: dict[Value | None, int] = {}  # the first stage that may read each node, where that is not 0
    for node in trace.nodes:
        earliest[node] = max([ready[source] for source in node.operands if source in ready], default=0)
        if after := earliest[node] + (node in outputs):
            ready[node] = after
    stage_of, latest = {}, dict[Value | None, int]()
    for node in reversed(trace.nodes):
        stage = stage_of[node] = earliest[node] if node in outputs else latest.get(node, earliest[node])
        for source in node.operands:
            if source in earliest:
                latest[source] = min(stage, latest.get(source, stage))
    return stage_of
