"""`diagnose`: why does it not learn?"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import median

from .. import ops
from .._core.foreign import ForeignValue
from ..adapter.adapt import adapt
from ..adapter.foreign import ForeignAdapter
from ..adapter.proxy import MISMATCHED
from ..adapter.walk import Cycle
from ..engine import Value
from ..graph import NeuronUses, dot_parts, is_hinge, layers_of
from ..nn.activations import SATURATING
from ..tutor.graphs import Graph
from ..tutor.names import Model
from ..tutor.notation import counted, formula, show
from ..tutor.track_source import made_at
from .check_graph import engine_mistakes
from .dead_ends import blocked, cannot_bend, out_of_reach, overconfident, relus_of, squashed_twice, unused
from .reports import Finding, Report

_SCOPE = (
    " for inf and nan, old gradients, a loss cut off from the model, softmax applied twice, dead, flat or identical "
    "neurons, gradients that vanish or explode, and a model that cannot bend. One loss cannot show whether the "
    "learning rate suits, whether training ran long enough, or whether the data is right: plot.loss(history) may."
)


def diagnose(root: ForeignValue, model: Model | None = None) -> Report:
    """Look through the graph of a loss for the usual reasons why a model does not learn.

    Call it after `backward()`, on the loss of many rows. With `model` it can also find unused parameters.

    >>> w = Value(2.0)
    >>> for _ in range(2):
    ...     loss = w * w
    ...     loss.backward()
    >>> diagnose(loss).findings[0].kind
    'stale-gradient'
    """
    if model is not None and not hasattr(model, "parameters"):
        raise TypeError(f"model must have a parameters() method, but it is {model!r:.60}.")
    try:
        graph = Graph(adapt(root, "diagnose"), model)
    except Cycle as cycle:
        return Report([Finding("cycle", str(cycle))])
    if mistakes := engine_mistakes(graph):
        return Report(mistakes, "Your engine's gradients are wrong, so put that right first.")
    graph.adapter.measure_slopes(graph.results)
    graph.name_the_neurons()
    exam = _Examination(graph, model)
    findings = _first_of_each(exam.non_finite()) or exam.findings()  # an inf or a nan spoils every other measurement
    blind_spot = _blind_spot(graph, exam.has_changed)
    summary = f"Looked at {counted(len(graph.nodes), 'node')}" + (
        f". {blind_spot}".rstrip() if findings or blind_spot else _SCOPE
    )
    if isinstance(graph.adapter, ForeignAdapter) and any("=" in finding.message for finding in findings):
        summary += ' Options such as init="he" are those of our MLP. Do the like in your own classes.'
    if exam.layers and graph.root.data > 1000:
        summary += f" A loss of {show(graph.root.data)} is large: scale the targets, or the weights have far to go."
    return Report(findings, summary, is_partial=bool(blind_spot))


def _blind_spot(graph: Graph, has_changed: bool) -> str:
    if has_changed:
        return "Some .data has changed since the forward pass, so it could see little. Call it before the weights move."
    if any(node.rule.kind == "compiled" for node in graph.results):
        return "It cannot look inside a jitted call, so try it without jit."
    if isinstance(graph.adapter, ForeignAdapter) and not all(node.op for node in graph.results):
        return "Where results have no _op, it can neither check their slopes nor find the neurons."
    return ""


def _parameter(graph: Graph, given: object) -> Value:
    if (node := graph.adapter.node_for(given)) is None:
        raise TypeError(
            f"The model's parameters must be Values of the same class as the loss, but one is {given!r:.60}."
        )
    return node


def _first_of_each(*checks: Iterator[Finding]) -> list[Finding]:
    """One example of a mistake is enough, so each check is run only as far as its first finding."""
    return [finding for check in checks for finding in islice(check, 1)]


class _Examination:
    def __init__(self, graph: Graph, model: Model | None) -> None:
        self.graph, self.gradients, self.layers = graph, graph.gradients, layers_of(graph.nodes)
        self.listed = [] if model is None else [_parameter(graph, given) for given in model.parameters()]
        self.has_changed = any(
            node.rule is MISMATCHED for node in graph.results
        )  # a foreign graph keeps no old numbers
        trained = set(self.listed) or graph.names.parameters
        self.parameters = [node for node in graph.nodes if node.is_leaf and (node in trained or not trained)]
        self.overconfidence = _first_of_each(overconfident(graph))
        # For each layer, how much gradient arrives at its weighted sums.
        self.sizes = [math.hypot(*[self.gradients[z] for unit in layer for z in unit.sums]) for layer in self.layers]

    def findings(self) -> list[Finding]:
        graph, layers = self.graph, self.layers
        flat = _first_of_each(out_of_reach(graph, layers)) or _first_of_each(self.dead_relus(), self.saturated())
        flat = [*(flat or _first_of_each(self.no_gradient())), *self.overconfidence]
        mistakes = _first_of_each(self.stale(), unused(graph, self.listed), squashed_twice(graph), self.symmetric())
        stuck = [] if mistakes or flat else _first_of_each(chain(cannot_bend(graph, layers), blocked(graph, layers)))
        vanishing = [] if flat or stuck else self.vanishing()  # either of those explains a small gradient already
        return [*mistakes, *flat, *stuck, *self.exploding(), *vanishing]

    def non_finite(self) -> Iterator[Finding]:
        for node in self.graph.nodes:
            if not math.isfinite(number := self.graph.number(node)):
                how = "" if node.is_leaf else f" = {formula(node)}"
                fed = node.is_leaf or not all(map(math.isfinite, node.numbers))
                fix = "Look for missing values in the data, or" if fed else "Scale the data, or"
                what = f"{self._name(node)}{how} is {number}, and is the first node that is not finite"
                yield Finding("non-finite", f"{what}. {fix} start again with a lower learning rate.")
        for node in [*self.parameters, *self.listed]:
            if not math.isfinite(node.data):
                fix = "Start again with a new model and a lower learning rate."
                yield Finding("non-finite", f"{self._name(node)} has become {node.data} since the forward pass. {fix}")
        broken = {node for node in self.parameters if not math.isfinite(self.gradients[node])}
        for node in self.graph.nodes:
            if not broken.isdisjoint(node.inputs) and not math.isfinite(self.gradients[node]):
                broken.add(node)
        for node in reversed(self.graph.nodes):
            if node not in broken and self.gradients[node] and not broken.isdisjoint(node.inputs):
                edges = [(source, slope) for source, slope in node.edges() if source in broken]
                source, slope = max(edges, key=lambda edge: abs(edge[1]))
                what = f"The gradient of {self.graph.names.with_path(source)} is {self.gradients[source]}."
                why = f"It starts at {self._name(node)} = {formula(node)}, whose slope is {show(slope)}."
                fix = "Keep that input away from the edge, as in (x + 1e-12).sqrt()."
                yield Finding("non-finite", f"{what} {why} {fix}")

    def stale(self) -> Iterator[Finding]:
        if self.graph.root.grad == 0.0 or self.has_changed:  # before backward(), zero_grad() may still come
            return
        slack = 1e-9 * max([abs(self.gradients[node]) for node in self.parameters], default=0.0)
        wrong = [p for p in self.parameters if p.grad != 0.0 and not abs(p.grad - self.gradients[p]) <= slack]
        moved = [p for p in self.parameters if abs(self.gradients[p]) > 1e6 * slack]
        if wrong and not self._is_from_a_penalty(wrong) and not self._is_clipped(wrong, set(moved) <= set(wrong)):
            name, held, true = self.graph.names.with_path(wrong[0]), wrong[0].grad, self.gradients[wrong[0]]
            what = f"{name}.grad is {show(held)}, but this loss gives it {show(true)}."
            why = f"The rest is left from an earlier backward(), in {counted(len(wrong), 'parameter')}."
            yield Finding("stale-gradient", f"{what} {why} Call zero_grad() before each backward().")

    def symmetric(self) -> Iterator[Finding]:
        for layer in self.layers:
            if layer is self.layers[-1] and layer[0].sums[0].rule is ops.DOT:
                continue  # equal outputs are pulled apart by their own targets
            kinds: dict[tuple[float, ...], list[NeuronUses]] = {}
            for unit in layer:
                weights = unit.sums[0].numbers if unit.sums[0].rule is ops.DOT else None
                kinds.setdefault(weights or tuple(z.computed for z in unit.sums), []).append(unit)
            twins = max(kinds.values(), key=len)
            if len(twins) > 1 and (twins[0].sums[0].rule is ops.DOT or len(twins[0].sums) > 1):
                what = f"{self._units(twins, layer)} have the same weights, so they do the work of one."
                yield Finding("symmetric", f"{what} Start the weights at random, not all at one number.")

    def dead_relus(self) -> Iterator[Finding]:
        for layer in self.layers:
            fix = 'Start again with init="he" and a lower learning rate, or use activation="leaky_relu".'
            if layer is self.layers[-1] and layer[0].sums[0].rule is ops.DOT:
                fix = 'An output seldom needs a ReLU: use activation="linear" there.'
            if dead := _dead(layer):
                what = f"{self._units(dead, layer)}: the ReLU is off for all {counted(len(layer[0].sums), 'row')} here"
                yield Finding("dead-relu", f"{what}, and passes no gradient back. {fix}")
        if not any(self.gradients[parameter] for parameter in self.parameters):
            for node in reversed(self.graph.nodes):
                if node.rule is ops.RELU and node.computed == 0.0 and self.gradients[node] and not is_hinge(node):
                    what = f"{self._name(node)} = {formula(node)} is off, and no gradient gets past it"
                    yield Finding("dead-relu", f"{what}. Start where its input is above 0, or use leaky_relu.")

    def saturated(self) -> Iterator[Finding]:
        groups = [[node for unit in layer for node in unit.outputs] for layer in self.layers] or [self.graph.nodes]
        for group in groups:
            squashing = [node for node in group if node.rule in SATURATING]
            # A well trained network saturates too, but it is not worse than chance, and there the gradient does not
            # pull outputs off the flat part.
            slope, share = (0.02, 0.5) if self.overconfidence else (1e-3, 0.7)
            flat = [node for node in squashing if node.edges()[0][1] < slope]
            if len(flat) >= share * len(squashing) and sum(map(self._pull_inwards, flat)) > 0.05:
                what = f"{len(flat)} of {len(squashing)} {flat[0].op} outputs are where the curve is flat"
                example = f"{self._name(flat[0])} = {formula(flat[0])}"
                fix = self._why_so_large()
                yield Finding("saturated", f"{what}, such as {example}, so almost no gradient gets through. {fix}")

    def no_gradient(self) -> Iterator[Finding]:
        if abs(self.graph.root.data) < 1e-6 or any(abs(self.gradients[node]) > 1e-30 for node in self.parameters):
            return
        for node in reversed(self.graph.results):
            has_flat_parts = node.rule.is_activation or node.rule in (ops.CLIP, ops.MAXIMUM, ops.MINIMUM)
            is_flat = has_flat_parts and all(abs(slope) < 1e-12 for _, slope in node.edges()) and not is_hinge(node)
            if is_flat and abs(self.gradients[node]) > 1e-6:
                what = f"No parameter has a gradient: it stops at {self._name(node)} = {formula(node)}, which is flat"
                yield Finding("no-gradient", f"{what} there. Scale the data, or start with smaller weights.")

    def exploding(self) -> Iterator[Finding]:
        largest = max(self.parameters, key=lambda node: abs(self.gradients[node]), default=None)
        sizes, init = self.sizes, "he" if self._has_relus() else "xavier"
        if largest and (abs(self.gradients[largest]) > 1e5 or (sizes and sizes[0] > 1e3 * sizes[-1] > 0.0)):
            what = f"The gradient of {self._name(largest)} is {show(self.gradients[largest])}"
            fix = f'Scale the inputs and targets, start with smaller weights (init="{init}")'
            yield Finding("exploding", f"{what}, so one step will overshoot by far. {fix}, or lower the learning rate.")

    def vanishing(self) -> Iterator[Finding]:
        fix = 'Use fewer layers, or activation="relu" with init="he".'
        if self._has_relus():
            fix = 'The weights are too small for so many layers: start again with init="he".'
        sizes = self.sizes
        fewest = 3 if self._has_relus() else 2  # one layer of ReLUs blocks some rows, but shrinks nothing
        bends = any(unit.outputs for layer in self.layers for unit in layer)  # at its best, a linear layer gets none
        if bends and len(sizes) >= fewest and 0.0 < sizes[0] < 1e-3 * sizes[-1]:
            shrinks = f"from {show(sizes[-1])} at the last of {len(sizes)} layers to {show(sizes[0])} at the first"
            what = f"The gradient at the weighted sums shrinks {shrinks}, which will hardly learn."
            yield Finding("vanishing", f"{what} {fix}")
        elif not sizes:  # the gradient is tiny at a minimum too, but from one small slope, not from many
            edges = [(node, source, slope) for node in self.graph.nodes for source, slope in node.edges()]
            small = sum(0.0 < abs(slope) < 0.5 for _, _, slope in edges)
            parts = [abs(self.gradients[node] * slope) for node, source, slope in edges if source.is_leaf]
            if small >= 5 and 0.0 < (size := max(parts, default=0.0)) < min(1e-8, 1e3 * abs(self.graph.root.data)):
                yield Finding("vanishing", f"At most {show(size)} of gradient reaches any leaf. Shorten the chain.")

    def _why_so_large(self) -> str:
        smaller = 'with smaller weights (init="xavier")'
        sums = [z for unit in self.layers[0] for z in unit.sums[:200]] if self.layers else []
        inputs = [abs(x) for z in sums if z.rule is ops.DOT for x in dot_parts(z.numbers)[1]]
        if not inputs:
            return f"Scale the inputs, and start again {smaller}. A learning rate that is too high does this too."
        if max(inputs) > 10:
            return f"The inputs reach {show(max(inputs))}: scale them with StandardScaler, and start again {smaller}."
        why = "The inputs are small, so the weights are too large: from the start, or from too high a learning rate."
        return f"{why} Start again {smaller}, or a lower rate."

    def _is_from_a_penalty(self, wrong: list[Value]) -> bool:
        """Whether the extra gradients are what an L2 or L1 term on top of the loss would add."""
        extras, weights = [p.grad - self.gradients[p] for p in wrong], list(map(self.graph.number, wrong))
        if len(wrong) < 3 or not all(extra * w > 0.0 for extra, w in zip(extras, weights)):
            return False
        return _all_close([extra / w for extra, w in zip(extras, weights)]) or _all_close(list(map(abs, extras)))

    def _is_clipped(self, wrong: list[Value], everywhere: bool) -> bool:
        """Whether the gradients were all scaled down by one factor, or clipped to one size."""
        shares = [p.grad / self.gradients[p] if self.gradients[p] else math.inf for p in wrong]
        is_scaled, is_one_size = everywhere and _all_close(shares), len({abs(p.grad) for p in wrong}) == 1
        return all(0.0 < share < 1.0 for share in shares) and (is_scaled or is_one_size)

    def _has_relus(self) -> bool:
        outputs = [unit.outputs[0] for layer in self.layers for unit in layer if unit.outputs]
        return any(node.rule in (ops.RELU, ops.LEAKY_RELU) for node in outputs)

    def _pull_inwards(self, node: Value) -> float:
        return max(0.0, self.gradients[node] * math.copysign(1.0, node.numbers[0]))

    def _name(self, node: Value) -> str:
        return self.graph.names.with_path(node) + made_at(node)

    def _units(self, units: Sequence[NeuronUses], layer: list[NeuronUses]) -> str:
        first = units[0]
        place = self.graph.names.place(first.bias) or (self.layers.index(layer) + 1, layer.index(first))
        path = self.graph.names.neuron(first.bias)
        name = f"neuron {place[1]}{f' ({path})' if path else ''}{made_at(first.sums[0])}"
        if len(layer) == 1:
            return f"Layer {place[0]}'s only {name}"
        where = f"layer {place[0]}, such as {name}"
        return f"{len(units)} of the {counted(len(layer), 'neuron')} in {where}"


def _dead(layer: list[NeuronUses]) -> list[NeuronUses]:
    """The ReLUs that are off for every row. A healthy layer has a few by chance, with sums only just below 0."""
    relus = relus_of(layer)
    peaks, rows = [max(z.computed for z in unit.sums) for unit in relus], len(layer[0].sums)
    off, on = [-peak for peak in peaks if peak <= 0.0], [peak for peak in peaks if peak > 0.0]
    if not on:
        beyond_chance = rows >= 4 or min(off, default=0.0) > 3.0
    else:
        mostly = len(off) >= 3 * len(on) or (len(off) > len(on) and median(off) > median(on))
        beyond_chance = mostly and min(rows, len(layer)) >= 10
    limit = 0.0 if beyond_chance else -5 * max([1.0, *on])
    return [unit for unit, peak in zip(relus, peaks) if peak <= limit]


def _all_close(numbers: list[float]) -> bool:
    return math.isclose(min(numbers), max(numbers), rel_tol=1e-6)
