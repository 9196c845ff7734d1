"""The part of `diagnose` that finds models which cannot learn, however healthy their gradients look."""

import math
import re
from collections.abc import Iterator, Sequence
from statistics import fmean, pstdev

from .. import ops
from ..engine import Value
from ..graph import NeuronUses, ancestors, dot_parts, is_hinge, is_softmax, is_weighted_sum, row_of
from ..nn.activations import BY_OP, SATURATING
from ..tutor.graphs import Graph
from ..tutor.notation import show
from ..tutor.track_source import made_at
from .reports import Finding

type Layers = list[list[NeuronUses]]
_CUT = "Look for predict(), .data or .detach() between the model and the loss. Call model(row), and keep the Values."
_MOST_ROWS = 300  # finding neighbours compares every pair of rows


def unused(graph: Graph, listed: Sequence[Value]) -> Iterator[Finding]:
    """Parameters that the loss reaches through a penalty on their size, or not at all."""
    terms = [term for term in _terms(graph.root) if not _is_penalty(term)]
    used = {node for node in ancestors(terms) if node.is_leaf}
    known = set(listed) or graph.names.parameters
    if (known and used.isdisjoint(known)) or (terms and not used):
        yield Finding("unused-parameter", f"The fit to the data depends on none of the parameters. {_CUT}")
    # A batch seldom looks up every row of an embedding, so one used row counts for its whole table.
    table_of = {node: re.sub(r"(\[[^][]*\])+$", "", path) for node, path in graph.names.paths.items()}
    tables_in_use = {table_of[node] for node in used if node in table_of}
    if missing := [node for node in listed if node not in used and table_of.get(node) not in tables_in_use]:
        share, example = f"{len(missing)} of the {len(listed)} parameters", graph.names.with_path(missing[0])
        yield Finding("unused-parameter", f"The fit to the data does not depend on {share}, such as {example}. {_CUT}")


def _terms(root: Value) -> list[Value]:
    """The terms that are scaled and added up to make the root."""
    terms, waiting, seen = [], [root], {root}
    for node in waiting:  # the list grows as we go
        is_scaled = node.rule in (ops.MUL, ops.DIV, ops.SQRT) and len(node.inputs) == 1
        if node.inputs and (is_scaled or node.rule in (ops.ADD, ops.TOTAL, ops.MEAN)):
            waiting += [source for source in node.inputs if source not in seen]
            seen.update(node.inputs)
        else:
            terms.append(node)
    return terms


def _is_penalty(term: Value) -> bool:
    """Whether this is `p ** 2`, `abs(p)`, `p * p` or `dot(ps, ps)`."""
    inputs, (left, right, bias) = term.inputs, dot_parts(term.operands)
    is_square = term.rule in (ops.MUL, ops.DOT) and left == right and not bias
    return bool(inputs) and all(p.is_leaf for p in inputs) and (is_square or term.rule in (ops.FIXED_POW, ops.ABS))


def squashed_twice(graph: Graph) -> Iterator[Finding]:
    for node in graph.results:
        if node.rule is ops.LOGSUMEXP and len(node.operands) > 1 and all(map(is_softmax, node.operands)):
            what = f"Softmax is applied twice{made_at(node)}, so the model can never be sure."
            yield Finding("softmax-twice", f"{what} cross_entropy has a softmax inside it: give it the raw scores.")
        if node.rule in (ops.SIGMOID, ops.SOFTPLUS) and all(source.rule is ops.SIGMOID for source in node.inputs):
            what = f"A sigmoid is applied twice{made_at(node)}, so the result stays between 0.5 and 0.73."
            fix = "binary_cross_entropy_with_logits has one inside it: give it the raw score."
            yield Finding("sigmoid-twice", f"{what} {fix}")


def out_of_reach(graph: Graph, layers: Layers) -> Iterator[Finding]:
    """Outputs that the loss calls for, and that the last activation can never give."""
    outputs = {node for unit in (layers[-1] if layers else ()) for node in unit.outputs if node.rule in BY_OP}
    for node in graph.results if outputs else ():
        for output, target in _targets(node, outputs):
            low, high = BY_OP[output.rule].range
            if not low <= target <= high:
                what = f"A target is {show(target)}, but the model ends with a {output.op}"
                reach = f"is never below {low}" if high == math.inf else f"stays between {low} and {high}"
                fix = 'Use output_activation="linear", or scale the targets into that range.'
                yield Finding("out-of-range", f"{what}, which {reach}. {fix}")
        if (scores := _logits(node)) and all(score in outputs and score.rule is ops.RELU for score in scores):
            what = "The loss takes raw scores (logits), but the model ends with a ReLU, so no score can go below 0"
            yield Finding("out-of-range", f'{what}, and one at 0 learns nothing. Use output_activation="linear".')


def _logits(node: Value) -> tuple[Value, ...]:
    """The raw scores that this node takes, if it is part of a cross-entropy or of a hinge."""
    if node.rule in (ops.SOFTPLUS, ops.SIGMOID) or (node.rule is ops.LOGSUMEXP and len(node.inputs) > 1):
        return node.inputs
    if node.rule is ops.RELU and is_hinge(node) and (margin := node.inputs[0].inputs[-1]).rule is ops.MUL:
        return margin.inputs
    return ()


def _targets(size: Value, outputs: set[Value]) -> Iterator[tuple[Value, float]]:
    """For `(output - target) ** 2` or its `abs`. A learner's engine may subtract by adding a negative number."""
    error = size.operands[0]
    if size.rule in (ops.FIXED_POW, ops.ABS) and error is not None and error.rule in (ops.SUB, ops.ADD):
        for output, other, number in zip(error.operands, error.operands[::-1], error.numbers[::-1]):
            if output is not None and output in outputs and (other is None or other.is_leaf):
                yield output, number if error.rule is ops.SUB else -number


def overconfident(graph: Graph) -> Iterator[Finding]:
    """A softmax classifier whose surprise at the right classes is far above that of an even guess."""
    by_row: dict[object, list[tuple[float, int]]] = {}
    for node in graph.results:
        if surprise := _surprise(node):
            by_row.setdefault(node.inputs[0] if node.rule is ops.SUB else node.inputs[0].inputs[1], []).append(surprise)
    surprises = [row[0] for row in by_row.values() if len(row) == 1]  # with soft targets, every class has a term
    if len(surprises) < 4:
        return
    mean, classes = fmean(surprise for surprise, _ in surprises), max(count for _, count in surprises)
    if classes > 1 and mean > 3 * math.log(classes) + 3:
        what = (
            f"The model is confidently wrong: its loss is {mean:.3g} a row, and an even guess among {classes} classes"
        )
        fix = 'Start with a last layer of small weights (init="xavier"). If it has been trained, lower the rate.'
        yield Finding("overconfident", f"{what} would give ln {classes} = {math.log(classes):.2f}. {fix}")


def _surprise(node: Value) -> tuple[float, int] | None:
    """One row's cross-entropy and its number of classes, if this node is `logsumexp - score` or `log(softmax)`."""
    first = node.operands[0]
    if node.rule is ops.SUB and first is not None and first.rule is ops.LOGSUMEXP and node.inputs[-1] in first.inputs:
        is_picked = len(node.inputs) == 2
        return (node.computed, len(first.operands)) if is_picked else None
    if node.rule is ops.LOG and first is not None and is_softmax(first):
        whole = first.inputs[1]
        return -node.computed, len(whole.operands) if whole.rule is ops.TOTAL else len(_terms(whole))
    return None


def blocked(graph: Graph, layers: Layers) -> Iterator[Finding]:
    """A narrow layer of ReLUs that is stuck: the model fits badly, and no small step would help."""
    if len(layers) < 2 or graph.root.data < 0.01 or len(layers[-1][0].sums) < 4:
        return
    pulls = [math.hypot(*[graph.gradients[z] for z in row]) for row in zip(*[unit.sums for unit in layers[-1]])]
    weights = [graph.gradients[node] for node in graph.names.parameters]
    if not weights or math.hypot(*weights) >= 0.01 * math.hypot(*pulls):
        return
    for i, layer in enumerate(layers[:-1], 1):
        is_on = [[node.computed > 0.0 for node in unit.outputs] for unit in relus_of(layer)]
        if is_on and (how := _how_blocked(is_on, pulls)):
            what = f"Training has come to rest at a loss of {show(graph.root.data)}, and in layer {i} {how}."
            fix = 'If that loss is too high, start again with more neurons, another seed, or activation="tanh".'
            yield Finding("dead-relu", f"{what} {fix}")


def relus_of(layer: list[NeuronUses]) -> list[NeuronUses]:
    return [unit for unit in layer if unit.outputs and unit.outputs[0].rule is ops.RELU]


def _how_blocked(is_on: list[list[bool]], pulls: list[float]) -> str:
    """`is_on[neuron][row]` says if a ReLU is on. A row's *pull*, its gradient at the output, says how wrong it is."""
    if sum(map(any, is_on)) == 1 < len(is_on):
        return "only one ReLU is ever on"
    unseen = [pull for pull, row in zip(pulls, zip(*is_on)) if not any(row)]
    if math.hypot(*unseen) > 0.8 * math.hypot(*pulls):
        return "every ReLU is off for the rows that are most wrong, so it cannot tell them apart"
    return ""


def cannot_bend(graph: Graph, layers: Layers) -> Iterator[Finding]:
    """A model that fits badly because it is a straight line, or its weights are so tiny that it acts as one."""
    sums = [z for layer in layers for unit in layer for z in unit.sums]
    if not sums or not all(map(is_weighted_sum, sums)) or graph.root.data <= 0.0:
        return
    first, output = layers[0][0].sums, layers[-1][0].sums
    rows = [inputs for _, inputs, _ in (dot_parts(z.numbers) for z in first)]
    pulls, error = [graph.gradients[z] for z in output], math.sqrt(graph.root.data)
    spread = pstdev([z.computed for z in output])
    reads_data = not any(x in graph.names.parameters for x in row_of(first[0]))
    if not reads_data or len(first) != len(output) or len(set(rows)) < 4 or error < max(0.15 * spread, 0.01):
        return
    is_flat = spread < 0.1 * error
    hidden = {z for layer in layers[:-1] for unit in layer for z in unit.sums}
    later = [x for layer in layers[1:] for z in layer[0].sums for x in row_of(z)]
    if hidden and hidden.issuperset(later):
        if min(map(len, layers[:-1])) < min(len(rows[0]), len(layers[-1])):
            return  # a narrow linear layer does limit the model, as an autoencoder's is meant to
        what = "The hidden layers have no activation, so together they are one straight line, however many there are."
        yield Finding("linear-model", f'{what} Give them one, such as activation="tanh".')
    elif hidden and is_flat:
        yield from _too_small(layers[0], rows, _has_settled(pulls, [[1.0]] * len(pulls)))
    elif not hidden and _has_settled(pulls, [(*row, 1.0) for row in rows]):
        few_rows = len(set(rows)) < 20
        if is_flat if few_rows else _neighbours_agree(pulls, rows):
            evidence = "gives every row about the same output" if few_rows else "is wrong for whole regions of the data"
            what = f"With no hidden layer the model is a straight line. This is about the best one, and it {evidence}."
            fix = f'Add a hidden layer, as in MLP({len(rows[0])}, [8, {len(layers[0])}], activation="tanh").'
            yield Finding("linear-model", f"{what} {fix}")


def _too_small(layer: list[NeuronUses], rows: Sequence[Sequence[float]], has_settled: bool) -> Iterator[Finding]:
    sums = [[z.computed for z in unit.sums] for unit in layer]
    reach = max(max(numbers) - min(numbers) for numbers in sums)
    is_straight = reach < 1.0 and all(unit.outputs and unit.outputs[0].rule in SATURATING for unit in layer)
    if (is_straight and has_settled) or 0.0 < reach < 0.01:
        fix = "The weights began too small, or too strong a weight_decay holds them down. Lower that, if you use it. "
        fix += 'Else start again with init="xavier" or "uniform", and a higher learning rate.'
        if max(max(column) - min(column) for column in zip(*rows)) < 0.3:
            fix = "The inputs hardly vary: scale them with StandardScaler."
        what = f"The first layer's weighted sums differ by at most {show(reach)} between rows."
        yield Finding("small-start", f"{what} So every row gets about the same output. {fix}")


def _has_settled(pulls: Sequence[float], rows: Sequence[Sequence[float]]) -> bool:
    """Whether the rows' pulls on each weight nearly cancel, as they do at the best fit."""
    shares = [[pull * x for pull, x in zip(pulls, column)] for column in zip(*rows)]
    return any(pulls) and all(abs(sum(column)) <= 0.1 * sum(map(abs, column)) for column in shares)


def _neighbours_agree(pulls: Sequence[float], rows: Sequence[Sequence[float]]) -> bool:
    """Whether nearby rows are wrong in the same way. With mere noise around a line, they are not."""
    scales = [pstdev(column) or 1.0 for column in zip(*rows)]
    by_point = {tuple(x / scale for x, scale in zip(row, scales)): pull for row, pull in zip(rows, pulls)}
    points = list(by_point)[:: 1 + len(by_point) // _MOST_ROWS]
    nearest = [min((math.dist(a, b), b) for b in points if b is not a)[1] for a in points]
    together = sum(by_point[a] * by_point[b] for a, b in zip(points, nearest))
    return together > (0.35 + 2 / math.sqrt(len(points))) * sum(by_point[a] ** 2 for a in points)
