"""Ways to make a large graph small enough to read. Each says which nodes share a box, and which are left out."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from .. import ops
from ..engine import Value
from ..graph import NeuronUses, is_activation, is_weighted_sum, layers_of, row_of
from ..tutor.graphs import Graph
from ..tutor.notation import counted

_TERMS_SHOWN = 4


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


def unfolded(graph: Graph) -> Folding:
    return Folding()


def by_neuron(graph: Graph) -> Folding:
    return _by_network(graph, whole_layers=False)


def by_layer(graph: Graph) -> Folding:
    return _by_network(graph, whole_layers=True)


def _by_network(graph: Graph, whole_layers: bool) -> Folding:
    uses, folding = _uses(graph), Folding()
    members: dict[Any, list[tuple[NeuronUses, Value]]] = {}
    for depth, layer in enumerate(layers_of(graph.nodes)):
        for unit in layer:
            for row, z in enumerate(unit.sums):
                in_layer = depth, row, row_of(z) if is_weighted_sum(z) else None
                members.setdefault(in_layer if whole_layers else z, []).append((unit, z))
    output = {node.inputs[0]: node for node in graph.nodes if is_activation(node) and uses[node.inputs[0]] == 1}
    for terms, chain in sums_in(graph).values():
        folding.groups.update(dict.fromkeys(chain, sum_box(graph, chain[-1], terms)))
    neurons: dict[Value, Group] = {}
    for pairs in members.values():
        outputs, path = [output.get(z, z) for _, z in pairs], graph.names.neuron(pairs[0][0].bias)
        kind = "linear" if outputs[0] is pairs[0][1] else outputs[0].op
        if whole_layers:
            group = Group(path.rpartition(".")[0] or "layer", f"{len(pairs)} × {kind}", outputs, shows_row=True)
        else:
            group = Group(
                graph.names[outputs[0]] if path else "neuron",
                f"{kind} neuron" if path else kind,
                outputs,
                shows_row=True,
            )
        neurons.update(dict.fromkeys([*[node for _, z in pairs for node in _inside_sum(z, uses)], *outputs], group))
    folding.groups |= neurons
    used_elsewhere = {source for node in graph.nodes if node not in neurons for source in node.inputs}
    folding.hidden = graph.names.parameters - used_elsewhere if members else set()
    if members:
        inside = f"each grey box is a {'layer' if whole_layers else 'neuron'}"
        folding.note = f"Folded: {inside}. {counted(len(folding.hidden), 'parameter')} are inside them."
    elif folding.groups:
        folding.note = "Folded: each grey box is a chain of additions."
    return folding


def _inside_sum(z: Value, uses: Counter[Any]) -> list[Value]:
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
    claims: dict[Value, Any] = {graph.root: None}  # None: shown as itself
    parts: list[tuple[int, list[Group]]] = []  # for each sum, how many terms it has and their boxes

    def claim(node: Value, group: Group | None) -> None:
        if claims.setdefault(node, group) is not group:
            claims[node] = leaves if node.is_leaf else inner

    for node in reversed(graph.nodes):
        if node in folding.groups:  # part of a sum that is folded already
            continue
        if claims[node] is None and node in sums:
            terms, chain = sums[node]
            folding.groups.update(dict.fromkeys(chain, sum_box(graph, node, terms)))
            simple = all(source.is_leaf for term in terms for source in term.inputs)  # as in sum(p * p ...)
            alone = [] if simple else terms if len(terms) == _TERMS_SHOWN else terms[: _TERMS_SHOWN - 1]
            parts.append((len(terms), [*[Group("", outputs=[term]) for term in alone], Group("")]))
            for i, term in enumerate(terms):
                claim(term, parts[-1][1][min(i, len(alone))])
        else:
            for source in node.inputs:
                claim(source, claims[node])
            if claims[node] is not None:
                folding.groups[node] = claims[node]
    sizes, word = Counter(folding.groups.values()), "term"
    for terms_in_all, (*first, rest) in parts:
        # Rows are terms of one size that share the parameters.
        size, others = sizes[first[0]] if first else 0, terms_in_all - len(first)
        alike = bool(size and sizes[leaves] and graph.names.parameters) and {sizes[group] for group in first} == {size}
        for i, group in enumerate(first):
            group.title = f"{'row' if alike else 'term'} {i}"
        rest.title = (
            f"{others:,}{' more' * bool(first)} {'rows' if alike and sizes[rest] == others * size else 'terms'}"
        )
        word = "row" if alike else word
    for group in [inner, *[group for _, groups in parts for group in groups]]:
        group.about = counted(sizes[group], "node")
    leaves.outputs = [node for node, group in folding.groups.items() if group is leaves]
    leaves.title = counted(sizes[leaves], "parameter" if graph.names.parameters else "shared input")
    if parts:
        folding.note = f"Folded: each grey box holds all that only its {word}s use. To see inside, draw one {word}."
    return folding


def around(graph: Graph, focus: Value, most: int) -> Folding:
    """Only the nodes that are nearest to `focus`, upstream and down."""
    users: dict[Value, list[Value]] = {}
    for node in graph.nodes if focus is not graph.root else ():
        for source in node.inputs:
            users.setdefault(source, []).append(node)
    near, waiting = {focus}, [focus]
    for node in waiting:
        for neighbour in (*users.get(node, ())[: most // 3], *node.inputs):
            if neighbour not in near and len(near) < most:
                near.add(neighbour)
                waiting.append(neighbour)
    hidden = set(graph.nodes) - near
    note = f"The surroundings of {graph.names[focus]}. Hidden: {len(hidden):,} of {len(graph.nodes):,} nodes."
    return Folding(hidden=hidden, note=note if hidden else "", is_partial=True)


def _uses(graph: Graph) -> Counter[Any]:
    return Counter(source for node in graph.nodes for source in node.operands)


def sums_in(graph: Graph, fewest: int = _TERMS_SHOWN) -> dict[Value, tuple[list[Value], list[Value]]]:
    """Each sum of so many Values or more: its terms, and the chain of `+` that Python's `sum` made for it."""
    sums: dict[Value, tuple[list[Value], list[Value]]] = {}
    uses = _uses(graph)
    for node in graph.nodes:
        if node.rule in (ops.ADD, ops.TOTAL, ops.MEAN):
            first = node.operands[0] if node.rule is ops.ADD else None
            continues = first is not None and first.rule is ops.ADD and uses[first] == 1
            terms, chain = sums.pop(first) if continues and first else ([], [])
            terms += node.inputs[1:] if continues else node.inputs
            chain.append(node)
            sums[node] = terms, chain
    return {node: parts for node, parts in sums.items() if len(parts[0]) >= fewest}


def sum_box(graph: Graph, node: Value, terms: list[Value]) -> Group:
    return Group(graph.names[node], f"{'mean' if node.rule is ops.MEAN else 'sum'} of {len(terms):,}", [node])


FOLDINGS = {"none": unfolded, "neuron": by_neuron, "layer": by_layer, "row": by_row}
