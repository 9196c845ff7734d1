"""Finds the weighted sums in a graph, whether `dot` made them or a chain of `*` and `+`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .. import ops
from ..engine import Value
from ..graph import arguments, dot_parts
from ..ops import Number, Op

type IsWeight = Callable[[Value], bool]


@dataclass
class WeightedSum:
    """Each pair has a leaf that may be its weight. `inside` are the products and partial sums on the way."""

    pairs: list[Sequence[Number]] = field(default_factory=list)
    biases: list[Value] = field(default_factory=list)
    inside: list[Value] = field(default_factory=list)


def weighted_sums(
    results: Sequence[Value], uses: Counter[Value | None], is_weight: IsWeight
) -> dict[Value, WeightedSum]:
    """Each under the node that holds its total. A sum ends before a term that is no product and no first bias."""
    sums: dict[Value, WeightedSum] = {}
    products: dict[Value, WeightedSum] = {}
    for node in results:
        rule = _rule_of(node)
        if rule is ops.MUL and _has_a_weight(pair := arguments(node), is_weight):
            products[node] = WeightedSum([pair])
        elif rule is ops.DOT:
            left, right, last = dot_parts(arguments(node))
            pairs: list[Sequence[Number]] = list(zip(left, right))
            biases = [bias for bias in last if isinstance(bias, Value) and bias.is_leaf]
            if pairs and len(biases) == len(last) and all(_has_a_weight(pair, is_weight) for pair in pairs):
                sums[node] = WeightedSum(pairs, biases)
        elif rule is ops.ADD or rule is ops.TOTAL:
            parts = {term: sums.get(term) or products.get(term) for term in node.inputs if uses[term] == 1}
            if total := _added(node, {term: part for term, part in parts.items() if part}, is_weight):
                for term in parts:
                    sums.pop(term, None)
                sums[node] = total
    return sums


def _added(node: Value, parts: dict[Value, WeightedSum], is_weight: IsWeight) -> WeightedSum | None:
    leaves = [term for term in node.inputs if term.is_leaf]
    if not parts or len(parts) + len(leaves) != len(node.inputs):
        return None
    total, *others = parts.values()
    is_first_step = not others and not total.inside and not total.biases
    plain = [x for source, x in zip(node.operands, node.numbers) if source is None]
    if any(plain) or (plain and not is_first_step):  # Python's `sum` starts from 0, but any other number is no term
        return None
    leaves = [leaf for leaf in leaves if is_weight(leaf) or leaf.data or not is_first_step]  # nor is a leaf of that 0
    biases = [*[bias for part in parts.values() for bias in part.biases], *leaves]
    if len(biases) > 1 or not all(map(is_weight, leaves)):
        return None
    # The first part grows in place, since copying it at each `+` would take quadratic time.
    total.pairs += [pair for part in others for pair in part.pairs]
    total.inside += [*[inner for part in others for inner in part.inside], *parts]
    total.biases = biases
    return total


def _has_a_weight(pair: Sequence[Number], is_weight: IsWeight) -> bool:
    return pair[0] is not pair[1] and any(isinstance(x, Value) and x.is_leaf and is_weight(x) for x in pair)


def _rule_of(node: Value) -> Op | None:
    """An op with no name counts as `+` or `*` if it has both the value and the slopes of that."""
    if node.rule.has_formula or node.op or len(node.inputs) != 2:
        return node.rule
    slopes, numbers = tuple([slope for _, slope in node.edges()]), node.numbers
    fitting = (op for op in (ops.ADD, ops.MUL) if op.value(*numbers) == node.computed)
    return next((op for op in fitting if tuple(op.slopes(node.computed, *numbers)) == slopes), None)
