"""Ways to make a large graph small enough to read. Each says which nodes share a box, and which are left out."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from .. import ops
from ..engine import Value
from ..graph import is_activation, is_weighted_sum, layers_of, row_of
from ..tutor.graphs import Graph
from ..tutor.notation import counted

_TERMS_SHOWN, _NODES_AROUND = 4, 12


@dataclass(eq=False)
class Group:
    """Nodes that share a box. `outputs` are the ones whose numbers it shows."""

    title: str
    about: str = ""
    outputs: list[Value] = field(default_factory=list)
    kind: str = "group"
    shows_row: bool = False  # whether the plain numbers that it reads get a box
    is_row: bool = False  # whether it is one row's whole way through a model


@dataclass
class Folding:
    groups: dict[Value, Group] = field(default_factory=dict)
    hidden: set[Value] = field(default_factory=set)
    note: str = ""
    is_partial: bool = False  # whether `hidden` are left out, rather than inside other boxes


class Sum(NamedTuple):
    terms: list[Value]
    chain: list[Value]  # the `+` nodes that Python's `sum` made, or one total or mean. The last holds the result

    def group(self, graph: Graph) -> Group:
        node = self.chain[-1]
        return Group(graph.names[node], f"{'mean' if node.rule is ops.MEAN else 'sum'} of {len(self.terms):,}", [node])

    def is_shallow(self) -> bool:
        """Whether the terms are made straight from leaves, as in `sum(p * p for p in parameters)`."""
        return all(source.is_leaf for term in self.terms for source in term.inputs)


def by_neuron(graph: Graph, whole_layers: bool = False) -> Folding:
    """Each neuron, or each layer, becomes one box for every row that went through it. So does each long sum."""
    uses, folding = _uses(graph), Folding()
    for total in sums_in(graph).values():
        folding.groups |= dict.fromkeys(total.chain, total.group(graph))
    members: dict[Hashable, list[tuple[Value, Value]]] = {}  # for each box, its neurons' weighted sums and biases
    for depth, layer in enumerate(layers_of(graph.nodes)):
        for unit in layer:
            for row, z in enumerate(unit.sums):
                in_layer = depth, row, row_of(z) if is_weighted_sum(z) else None
                members.setdefault(in_layer if whole_layers else z, []).append((z, unit.bias))
    activations = {node.inputs[0]: node for node in graph.nodes if is_activation(node) and uses[node.inputs[0]] == 1}
    neurons: dict[Value, Group] = {}
    for pairs in members.values():
        zs, biases = zip(*pairs)
        outputs, path = [activations.get(z, z) for z in zs], graph.names.neuron(biases[0])
        kind = outputs[0].op if zs[0] in activations else "linear"
        if whole_layers:
            place = graph.names.place(biases[0])
            title, about = f"layer {place[0]}" if place else "layer", f"{len(zs)} × {kind}"
        else:
            title, about = (graph.names[outputs[0]], f"{kind} neuron") if path else ("neuron", kind)
        inside = [node for z in zs for node in _inside_sum(z, uses)]
        inside += [v for node in inside for v in node.inputs if uses[v] == 1 and graph.names.is_constant(v)]
        neurons |= dict.fromkeys(inside + outputs, Group(title, about, outputs, shows_row=True))
    if neurons:
        folding.groups |= neurons
        used_elsewhere = {source for node in graph.nodes if node not in neurons for source in node.inputs}
        folding.hidden = graph.names.parameters - used_elsewhere
        word, parameters = "layer" if whole_layers else "neuron", counted(len(folding.hidden), "parameter")
        folding.note = f"Folded: each grey box is a {word}. They hold {parameters}."
    elif folding.groups:
        folding.note = "Folded: each grey box is a chain of additions."
    return folding


def _inside_sum(z: Value, uses: Counter[Value | None]) -> list[Value]:
    """A weighted sum, with its products and partial sums if it was built from operators."""
    parts = [z]
    for node in parts:
        if node.rule is ops.ADD:
            parts += [term for term in node.inputs if term.rule in (ops.ADD, ops.MUL) and uses[term] == 1]
    return parts


def by_row(graph: Graph) -> Folding:
    """Each term of the outermost sums becomes a box, with all that only it uses. What they share becomes another."""
    sums, folding = sums_in(graph), Folding()
    leaves, inner = Group("", kind="parameter"), Group("shared nodes")
    claims: dict[Value, Group | None] = dict.fromkeys(graph.adapter.roots)  # a node with None keeps its own box
    folded: list[tuple[int, list[Group]]] = []  # for each sum, how many terms it has and their boxes

    def claim(node: Value, group: Group | None) -> None:
        if claims.setdefault(node, group) is not group:
            claims[node] = leaves if node.is_leaf else inner

    for node in reversed(graph.nodes):
        if node in folding.groups:  # part of a sum that is folded already
            continue
        if claims[node] is None and (total := sums.get(node)):
            folding.groups |= dict.fromkeys(total.chain, total.group(graph))
            alone = total.terms if len(total.terms) == _TERMS_SHOWN else total.terms[: _TERMS_SHOWN - 1]
            first, rest = [] if total.is_shallow() else [Group("", outputs=[term]) for term in alone], Group("")
            folded.append((len(total.terms), [*first, rest]))
            for i, term in enumerate(total.terms):
                claim(term, first[i] if i < len(first) else rest)
        else:
            for source in node.inputs:
                claim(source, claims[node])
            if group := claims[node]:
                folding.groups[node] = group
    sizes, word = Counter(folding.groups.values()), "term"
    for term_count, (*first, rest) in folded:
        # Terms are called rows if they have one size and share a model's parameters.
        size, others = sizes[first[0]] if first else 0, term_count - len(first)
        are_rows = size and sizes[leaves] and graph.names.parameters and all(sizes[group] == size for group in first)
        are_rows = are_rows and not any(folding.groups.get(weight) in first for weight in graph.names.parameters)
        for i, group in enumerate(first):
            group.title, group.about = f"{'row' if are_rows else 'term'} {i}", counted(sizes[group], "node")
        plural = "rows" if are_rows and sizes[rest] == others * size else "terms"
        rest.title, rest.about = f"{others:,} {'more ' if first else ''}{plural}", counted(sizes[rest], "node")
        word = "row" if are_rows else word
    inner.about = counted(sizes[inner], "node")
    leaves.outputs = [node for node, group in folding.groups.items() if group is leaves]
    leaves.title = counted(sizes[leaves], "parameter" if graph.names.parameters else "shared input")
    if folded:
        folding.note = f"Folded: each grey box holds all that only its {word}s use. To see inside, draw one {word}."
    return folding


def around(graph: Graph, focus: Value) -> Folding:
    """Only the nodes that are nearest to `focus`, upstream and down."""
    users: dict[Value, list[Value]] = {}
    for node in graph.nodes if focus is not graph.root else ():
        for source in node.inputs:
            users.setdefault(source, []).append(node)
    near, waiting = {focus}, [focus]
    for node in waiting:
        for neighbour in (*users.get(node, ())[: _NODES_AROUND // 3], *node.inputs):
            if neighbour not in near and len(near) < _NODES_AROUND:
                near.add(neighbour)
                waiting.append(neighbour)
    hidden = set(graph.nodes) - near
    note = f"The surroundings of {graph.names[focus]}. Hidden: {len(hidden):,} of {len(graph.nodes):,} nodes."
    return Folding(hidden=hidden, note=note if hidden else "", is_partial=True)


def _uses(graph: Graph) -> Counter[Value | None]:
    return Counter(source for node in graph.nodes for source in node.operands)


def sums_in(graph: Graph, fewest: int = _TERMS_SHOWN) -> dict[Value, Sum]:
    """The sums of at least `fewest` Values, each under the node that holds its result."""
    sums, uses = dict[Value, Sum](), _uses(graph)
    for node in graph.nodes:
        left = node.operands[0] if node.rule is ops.ADD else None
        if left is not None and left.rule is ops.ADD and uses[left] == 1:  # the chain goes on
            sums[node] = sums.pop(left)
            sums[node].terms.extend(node.inputs[1:])
            sums[node].chain.append(node)
        elif node.rule in (ops.ADD, ops.TOTAL, ops.MEAN):
            # In a learner's engine, the 0 that Python's `sum` starts from is a leaf. It is no term.
            zero = [v for v in node.inputs if v.data == 0.0 and uses[v] == 1 and graph.names.is_constant(v)][:1]
            zero = zero if node.rule is ops.ADD else []
            sums[node] = Sum([term for term in node.inputs if term not in zero], [*zero, node])
    return {node: total for node, total in sums.items() if len(total.terms) >= fewest}


FOLDINGS: dict[str, Callable[[Graph], Folding]] = {
    "none": lambda graph: Folding(),
    "neuron": by_neuron,
    "layer": lambda graph: by_neuron(graph, whole_layers=True),
    "row": by_row,
}
