"""What to call each node: its label, else the user's variable, else its path in a model, else v1, v2..."""

import itertools
import re
import sys
import traceback
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import filterfalse, islice
from typing import Protocol

from .. import ops
from .._core.locations import is_ours
from .._core.walk import Parts, attributes_of, items_of, walk
from ..engine import Value
from ..graph import dot_parts, is_activation, is_weighted_sum
from .notation import cut_to_fit

_DEEPEST = 8  # the most steps in a path
_LOOP_NAMES = ("p", "w", "wi", "param", "parameter", "weight")
_IN_A_NETWORK = re.compile(r"(?:layers\[(\d+)\]\.)?neurons\[(\d+)\]\.(w|b|z|out)(?:\[(\d+)\])?$")

type NodeFor = Callable[[object], Value | None]  # the node that stands for a Value of the user's


class Model(Protocol):
    """A Module, or a learner's own network."""

    def parameters(self) -> Iterable[Value]: ...


def short(path: str) -> str:
    """As in a textbook: layers[0].neurons[2].w[1] is w1[2,1], and its b, z and out are b1[2], z1[2] and a1[2]."""
    if not (match := _IN_A_NETWORK.search(path)):
        return path
    layer, neuron, part, weight = match.groups()
    letter = "a" if part == "out" else part
    number = "" if layer is None else int(layer) + 1
    indices = f"{neuron},{weight}" if weight else neuron
    return f"{path[: match.start()]}{letter}{number}[{indices}]"


class Names:
    """A different name for each of `nodes`. The caller's variables are read once, when this is made."""

    def __init__(self, nodes: Sequence[Value], node_for: NodeFor, model: Model | None = None) -> None:
        variables, wanted = _variables(), set(nodes)
        self.paths = _paths_in_models(variables if model is None else {"model": model}, wanted, node_for)
        self.parameters = wanted & self.paths.keys()
        for node in filter(is_weighted_sum, nodes):
            weights, _, bias = dot_parts(node.operands)
            self.parameters.update(p for p in (*weights, *bias) if p is not None and p.is_leaf)

        direct = {value: name for name, held in reversed(variables.items()) if (value := node_for(held))}
        direct = {node: name for node, name in direct.items() if not self._is_left_over(node, name)}
        listed: dict[Value, str] = {}
        for name, held in reversed(variables.items()):
            listed |= {node: name + path for path, node in _values_in(held, node_for)}
        labelled = {str(node.label): node for node in reversed(nodes) if node.label}  # the oldest keeps a label
        self._names = {node: label for label, node in labelled.items()}
        self._long: dict[Value, str] = {}
        self._cut: dict[str, dict[Value, int]] = {}  # the nodes whose names have been cut to the same text
        taken, repeats = set(labelled), dict[str, int]()
        for node in nodes:  # variables get first pick, so that they keep their exact names
            if node in direct and not node.label and direct[node] not in taken:
                self._names[node] = direct[node]
        taken.update(self._names.values())
        stems = listed | self.paths | direct
        self._derived: set[Value] = set()  # those that are named for their part in a neuron
        for node in nodes:
            if node not in self._names and (stem := stems.get(node) or self._by_origin(node) or node.label):
                if not node.label and short(stem) != stem:
                    self._long[node] = stem
                name = stem = str(node.label or short(stem))
                while name in taken:
                    repeats[stem] = count = repeats.get(stem, 1) + 1
                    name = f"{stem}#{count}"
                self._names[node] = name
                taken.add(name)
        used = {int(name[1:]) for name in taken if re.fullmatch(r"v[1-9][0-9]{0,9}", name)}
        free = filterfalse(used.__contains__, itertools.count(1))
        self._numbers = dict(zip(filterfalse(self._names.__contains__, nodes), free))  # for v1, v2...

    def __getitem__(self, node: Value) -> str:
        if node in self._numbers:
            return f"v{self._numbers[node]}"
        name = self._names.get(node) or str(node.label) or self.paths.get(node, "that Value")
        if not name.isascii() and any(unicodedata.bidirectional(sign) in ("R", "AL") for sign in name):
            return f"\u2068{name}\u2069"  # these marks stop two right-to-left names from swapping in a formula
        return name

    def is_constant(self, node: Value) -> bool:
        """Whether it is a leaf that has no name, as where a learner's engine has wrapped a plain number."""
        return node.is_leaf and node in self._numbers and node not in self.parameters

    def fitted(self, node: Value) -> str:
        """The name, short enough for a page, and still unlike all the others there."""
        name = self[node]
        if (cut := cut_to_fit(name)) == name:
            return name
        twins = self._cut.setdefault(cut, {})
        number = twins.setdefault(node, len(twins) + 1)
        return cut if number == 1 else f"{cut}#{number}"

    def long(self, node: Value) -> str:
        """The node's name without the shortening: layers[0].neurons[2].b for b1[2]."""
        return self._long.get(node) or self[node]

    def with_path(self, node: Value) -> str:
        """The name that every tool uses, and for a weight its path in the model: b1[2] (layers[0].neurons[2].b)."""
        return f"{self[node]} ({self._long[node]})" if node in self._long and node.is_leaf else self[node]

    def place(self, weight: Value) -> tuple[int, int] | None:
        """The layer, counted from 1, and the neuron that a model has this weight in."""
        match = _IN_A_NETWORK.search(self.paths.get(weight, ""))
        return (int(match[1] or 0) + 1, int(match[2])) if match else None

    def suggest(self, names: Mapping[Value, str]) -> None:
        """Names for those of these nodes that the user has not named."""
        taken = {name for node, name in self._names.items() if node not in self._derived}
        for node, name in names.items():
            if (node in self._numbers or node in self._derived) and name not in taken:
                self._numbers.pop(node, None)
                self._names[node] = name
                taken.add(name)

    def neuron(self, bias: Value) -> str:
        """The path of the neuron that has this bias, such as layers[0].neurons[1]. "" if that is not known."""
        return self.paths.get(bias, "").rpartition(".")[0]

    def _is_left_over(self, node: Value, name: str) -> bool:
        """After `for p in model.parameters()`, the last parameter is still in `p`, which is not its name."""
        if name not in _LOOP_NAMES or node not in self.paths:
            return False
        following = re.sub(r"(\d+)\]$", lambda index: f"{int(index[1]) + 1}]", self.paths[node])
        return following == self.paths[node] or following not in self.paths.values()

    def _by_origin(self, node: Value) -> str:
        """The variable that `track_source` saw it in, or else its part in a neuron."""
        if (source := getattr(node, "made_at", None)) and source.variable:
            return str(source.variable)
        if node.rule is None or not (node.rule is ops.DOT or node.rule.is_activation):
            return ""
        z, part = (node.inputs[0], "out") if is_activation(node) else (node, "z")
        bias = z.operands[-1] if is_weighted_sum(z) else None
        if bias not in self.paths:
            return ""
        self._derived.add(node)
        return f"{self.neuron(bias)}.{part}".lstrip(".")


def _variables() -> dict[str, object]:
    """The callers' variables, the nearest first. Those that a notebook adds by itself are left out."""
    callers = [caller for caller, _ in traceback.walk_stack(sys._getframe()) if not is_ours(caller.f_code)]
    scopes = [caller.f_locals for caller in callers] + [caller.f_globals for caller in callers[:1]]
    variables: dict[str, object] = {}
    for scope in scopes:
        for name, held in list(scope.items()):
            if isinstance(name, str) and name.isidentifier() and name[0] != "_" and name != "Out":
                variables.setdefault(name, held)
    return variables


def _paths_in_models(variables: dict[str, object], wanted: set[Value], node_for: NodeFor) -> dict[Value, str]:
    """Each parameter's path. It starts with the model's variable only if the graph uses several models."""
    models = {name: _parameters(model, node_for) for name, model in variables.items() if _is_model(model)}
    used: dict[str, dict[Value, str]] = {}
    covered: set[Value] = set()
    for name, paths in sorted(models.items(), key=lambda model: -len(model[1])):  # a network before its layers
        if covered.isdisjoint(paths) and (len(variables) == 1 or not wanted.isdisjoint(paths)):
            used[name] = paths
            covered.update(paths)
    return {p: name + path if len(used) > 1 else path[1:] for name in used for p, path in used[name].items()}


def _parameters(model: object, node_for: NodeFor) -> dict[Value, str]:
    return {node: path for path, node in reversed(_values_in(model, node_for, into_models=True)) if node.is_leaf}


def _is_model(candidate: object) -> bool:
    """Learners write Neuron and MLP classes of their own, so anything with `parameters` counts."""
    return callable(getattr(type(candidate), "parameters", None)) and hasattr(candidate, "__dict__")


def _is_layer(candidate: object) -> bool:
    """Inside a model any callable object counts, as a learner's own neuron may have no `parameters`."""
    is_callable_object = callable(candidate) and not isinstance(candidate, type)
    return _is_model(candidate) or (is_callable_object and hasattr(candidate, "__dict__"))


def _values_in(root: object, node_for: NodeFor, into_models: bool = False) -> list[tuple[str, Value]]:
    """The Values in a container, each with every path that reaches it."""

    def parts_of(level: tuple[int, object]) -> Parts:  # the walk is over pairs, so that a part knows its depth
        depth, holder = level
        parts = _parts(holder, node_for, into_models) if depth < _DEEPEST else ()
        return [(step, (depth + 1, part)) for step, part in parts]

    return [(path, node) for path, (_, part) in walk((0, root), parts_of) if (node := node_for(part))]


def _parts(holder: object, node_for: NodeFor, into_models: bool) -> Parts:
    """What is worth looking at in `holder`. Only first items are tested, so that a large data set costs nothing."""
    if into_models and _is_layer(holder):
        return attributes_of(holder)
    if type(holder) not in (list, tuple, dict):
        return ()
    first = list(islice(holder.values(), 1)) if type(holder) is dict else holder
    for _ in range(_DEEPEST):
        if (type(first) is list or type(first) is tuple) and first:
            first = first[0]
    return items_of(holder) if node_for(first) or (into_models and _is_layer(first)) else ()
