"""Questions that the tools ask about a graph: a node's ancestors, a dot product's parts, and the neurons in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from . import ops
from ._core.floats import dot_parts as dot_parts
from ._core.handwritten import grads_kept
from .engine import Value, by_birth, reverse_topological_order
from .ops import Number


def ancestors(roots: Iterable[Value], since: int = 0) -> list[Value]:
    """The roots and all that they were made from, leaves too, oldest first, from the one born at `since` on."""
    roots = list(roots)
    nodes: set[Value | None] = set(roots)
    for result in reverse_topological_order(roots, since):
        nodes.update(result.operands)
    return sorted([node for node in nodes if node is not None and node.born >= since], key=by_birth)


def trial_gradients(root: Value, nodes: Sequence[Value]) -> dict[Value, float]:
    """What one `backward()` would give `nodes`, the root's ancestors. No `.grad` changes, and no hook is called."""
    results = reverse_topological_order([root])
    with grads_kept(nodes):
        for node in (*nodes, *results):
            node.grad = 0.0
        root.grad = 1.0
        for node in results:
            node.pass_back()
        return {node: float(node.grad) for node in nodes}


def arguments(node: Value) -> list[Number]:
    """What the node's op was applied to: Values, and plain numbers."""
    return [number if source is None else source for source, number in zip(node.operands, node.numbers)]


def slopes_of(node: Value) -> list[float]:
    """The node's slope for each operand, plain numbers too."""
    used = iter(node.edges())
    by_rule = node.rule.slopes(node.computed, *node.numbers) if None in node.operands else node.numbers
    return [slope if source is None else next(used)[1] for source, slope in zip(node.operands, by_rule)]


def follows_its_rule(node: Value) -> bool:
    """Whether its op is known, and it has that op's slopes. A learner's own node may have others."""
    return node.rule.has_formula and repr(slopes_of(node)) == repr([*node.rule.slopes(node.computed, *node.numbers)])


def bare[T](number: Value | T) -> float | T:
    """A Value's number. Anything else stays as it is."""
    return number.data if isinstance(number, Value) else number


def is_softmax(node: Value | None) -> bool:
    """Whether this is an exp divided by a sum, from `softmax` or written by hand."""
    if node is None or node.rule is not ops.DIV or None in node.operands:
        return False
    part, whole = node.inputs
    return part.rule is ops.EXP and whole.rule in (ops.TOTAL, ops.ADD)


def is_weighted_sum(node: Value | None) -> bool:
    """Whether this is a neuron's `w·x + b`. Its last operand is the bias."""
    return node is not None and node.rule is ops.DOT and len(node.operands) % 2 == 1


def row_of(z: Value) -> tuple[Number, ...]:
    """What a weighted sum read: Values, and plain numbers. The neurons of a layer have it in common."""
    _, inputs, _ = dot_parts(arguments(z))
    return tuple(inputs)


def is_activation(node: Value) -> bool:
    return not node.is_leaf and node.rule.is_activation and node.operands[0] is not None


def is_hinge(relu: Value) -> bool:
    """Whether this is `relu(1 - margin)` or `relu(-margin)`, which is off because the row is right."""
    inside = relu.inputs[0]
    return inside.rule is ops.NEG or any(
        source is None and x == 1.0 for source, x in zip(inside.operands, inside.numbers)
    )


@dataclass
class NeuronUses:
    """One neuron, over all the rows that went through it."""

    bias: Value
    sums: list[Value] = field(default_factory=list)
    outputs: list[Value] = field(default_factory=list)  # empty if it has no activation


def layers_of(nodes: Sequence[Value]) -> list[list[NeuronUses]]:
    """The neurons among `nodes`, by how many neurons come before them. Also those built from `+` and `*`."""
    depths: dict[Value | None, int] = {None: 0}
    biases: dict[Value, Value] = {}  # for a sum, the leaf that was added into it
    units: dict[Value, NeuronUses] = {}
    layers: dict[int, list[NeuronUses]] = {}

    def add(z: Value, depth: int) -> None:
        if biases[z] not in units:
            units[biases[z]] = NeuronUses(biases[z])
            layers.setdefault(depth, []).append(units[biases[z]])
        units[biases[z]].sums.append(z)

    for node in nodes:
        inputs = node.operands
        depths[node] = max(map(depths.__getitem__, inputs), default=0)
        if is_weighted_sum(node) and node.operands[-1] is not None:
            biases[node] = node.operands[-1]
            depths[node] += 1
            add(node, depths[node])
        elif node.rule is ops.ADD:
            # The leaf that is added last wins, since `sum(products) + b` may start from a leaf that holds 0.
            leaves = [term for term in node.inputs if term.is_leaf] + list(map(biases.get, node.inputs))
            if bias := next(filter(None, leaves), None):
                biases[node] = bias
        elif is_activation(node) and (z := node.inputs[0]) in biases:
            if not is_weighted_sum(z):
                depths[node] += 1
                add(z, depths[node])
            units[biases[z]].outputs.append(node)
    return [layers[depth] for depth in sorted(layers)]
