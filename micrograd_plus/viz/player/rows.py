"""The player's own folding. In a loss of several rows, one is shown in full and the others get one box each."""

from ...engine import Value
from ...graph import ancestors, is_weighted_sum
from ...tutor.graphs import Graph
from ...tutor.notation import counted
from ..folding import Folding, Group, by_neuron, sums_in

_SMALL = 30  # a graph of so few nodes is never folded
_MOST_PARAMETER_BOXES = 20


def folded_for_playing(graph: Graph) -> tuple[Folding, list[Value], list[Value]]:
    """The folding, and the order of the results going forward and going back."""
    if len(graph.nodes) <= _SMALL:
        return Folding(), graph.results, graph.results[::-1]
    sums = sums_in(graph, fewest=2)
    summed, rows = None, []
    for node in reversed(sums):  # the outermost sum comes first
        if rows := _rows(graph, sums[node].terms):
            summed = node
            break
    folding = Folding()
    if len(graph.names.parameters) > _MOST_PARAMETER_BOXES:
        folding = by_neuron(graph)
        kept_open = {group for node, group in folding.groups.items() if is_weighted_sum(node)}
        folding.groups = {node: group for node, group in folding.groups.items() if group not in kept_open}
        folding.hidden = set(graph.names.parameters)
        folding.note = f"The {len(folding.hidden):,} parameters have no boxes. They are listed when they change."
    for node, total in sums.items():
        is_penalty = len(total.terms) > 8 and total.is_shallow()
        if node is summed and len(total.chain) > 1:
            folding.groups |= dict.fromkeys(total.chain, total.group(graph))
        elif is_penalty and not any(node in row for row in rows):
            results = [term for term in total.terms if term.inputs]
            folding.groups |= dict.fromkeys(total.chain + results, total.group(graph))
    played = max(rows, key=lambda row: _learning(graph, row), default=[])
    for i, row in enumerate(rows):
        if row is played:
            others = counted(len(rows) - 1, "more row")
            folding.note = f"Row {i} is played in full, and {others} in one step each. {folding.note}"
        else:
            folding.groups |= dict.fromkeys(row, Group(graph.names[row[-1]], f"all of row {i}", row[-1:], is_row=True))
    return folding, *_orders(graph, sorted(rows, key=lambda row: row is not played))


def _learning(graph: Graph, row: list[Value]) -> int:
    """How many steps of this row pass something back. A row of zeros would show nothing."""
    return sum(bool(graph.gradients[node] and slope) for node in row for _, slope in node.edges())


def _rows(graph: Graph, terms: list[Value]) -> list[list[Value]]:
    """The nodes that only each term uses, oldest first, if the terms look like rows that go through one model."""
    owner: dict[Value, Value | str | None] = {term: term for term in terms}  # a term, "shared", or None for no term
    for node in reversed(graph.nodes):
        for source in node.inputs:
            user = owner.get(node)
            is_term = owner.get(source) is source
            if is_term and user is not None:
                return []  # one term feeds another, as in a loop
            if not is_term and owner.setdefault(source, user) is not user:
                owner[source] = "shared"
    rows: dict[Value, list[Value]] = {term: [] for term in terms}
    for node in graph.nodes:
        if isinstance(term := owner.get(node), Value) and node not in graph.names.parameters:
            rows[term].append(node)
    sizes = {sum(not node.is_leaf for node in row) for row in rows.values()}
    are_alike = len(rows) == len(terms) and len(sizes) == 1 and min(sizes) >= 3
    # Rows read the same weights. The branches of one row through several outputs each have their own.
    shared = [{v for node in row for v in node.inputs if v.is_leaf and owner[v] == "shared"} for row in rows.values()]
    is_one_row = graph.network is not None and len(graph.network.rows) == 1
    return list(rows.values()) if are_alike and set.intersection(*shared) and not is_one_row else []


def _orders(graph: Graph, rows: list[list[Value]]) -> tuple[list[Value], list[Value]]:
    """The forward and the backward order. Each row's steps stay together, and the rows keep their order both ways."""
    in_rows = [[node for node in row if not node.is_leaf] for row in rows]
    own, behind = {node for row in rows for node in row}, set(ancestors([row[-1] for row in rows]))
    before = [node for node in graph.results if node in behind and node not in own]
    after = [node for node in graph.results if node not in behind]
    forward = [*before, *[node for row in in_rows for node in row], *after]
    return forward, [*after[::-1], *[node for row in in_rows for node in row[::-1]], *before[::-1]]
