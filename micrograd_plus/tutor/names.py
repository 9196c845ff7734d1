"""What to call each node: its label, else the user's variable, else its place in a model, else v1, v2..."""

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any

from .._core.locations import is_ours
from ..engine import Value
from ..graph import is_activation, is_weighted_sum
from ..nn import Module

_DEEPEST = 8  # lists in lists, and modules in modules
_LOOP_NAMES = ("p", "w", "wi", "param", "parameter", "weight")
_IN_A_NETWORK = re.compile(r"(?:layers\[(\d+)\]\.)?neurons\[(\d+)\]\.(w|b|z|out)(?:\[(\d+)\])?$")


def short(place: str) -> str:
    """As in a textbook: layers[0].neurons[2].w[1] is w1[2,1], and its b, z and out are b1[2], z1[2] and a1[2]."""

    def shortened(found: re.Match[str]) -> str:
        layer, neuron, part, weight = found.groups()
        letter, number = "a" if part == "out" else part, "" if layer is None else int(layer) + 1
        return f"{letter}{number}[{neuron},{weight}]" if weight else f"{letter}{number}[{neuron}]"

    return _IN_A_NETWORK.sub(shortened, place)


class Names:
    """The names of `nodes`, as the variables of the code that is calling us stand now."""

    def __init__(self, nodes: Sequence[Value], model: Any = None) -> None:
        variables = _variables(sys._getframe())
        wanted = set(nodes)
        self.places = _places_in_models(variables if model is None else {"model": model}, wanted)
        self.parameters = wanted & self.places.keys()
        for node in filter(is_weighted_sum, nodes):
            weights = node.operands[: len(node.operands) // 2]
            self.parameters.update(p for p in (*weights, node.operands[-1]) if p is not None and p.is_leaf)

        direct = {thing: name for name, thing in reversed(variables.items()) if isinstance(thing, Value)}
        direct = {node: name for node, name in direct.items() if not self._is_left_over(node, name)}
        listed = {node: path for name, thing in reversed(variables.items()) for path, node in _inside(thing, name)}
        labelled = {str(node.label): node for node in reversed(nodes) if node.label}  # a repeat gets a number below
        self._names = {node: label for label, node in labelled.items()}
        self._long: dict[Value, str] = {}
        taken, repeats = set(labelled), Counter[str]()
        for node in nodes:  # variables get first pick, so that they keep their exact names
            if node in direct and not node.label and direct[node] not in taken:
                self._names[node] = direct[node]
        taken.update(self._names.values())
        for node in nodes:
            if node in self._names:
                continue
            tracked = getattr(getattr(node, "made_at", None), "variable", "")
            stem = direct.get(node) or self.places.get(node) or listed.get(node) or tracked or self._in_neuron(node)
            if not node.label and short(stem) != stem:
                self._long[node] = stem
            name = stem = str(node.label or short(stem))
            while not name or name in taken:
                repeats[stem] += 1
                name = f"{stem}#{repeats[stem] + 1}" if stem else f"v{repeats[stem]}"
            self._names[node] = name
            taken.add(name)

    def __getitem__(self, node: Value) -> str:
        name = self._names.get(node) or str(node.label) or self.places.get(node, "that Value")
        if not name.isascii() and any(unicodedata.bidirectional(sign) in ("R", "AL") for sign in name):
            return f"\u2068{name}\u2069"  # kept apart, or two right-to-left names would swap places in a formula
        return name

    def long(self, node: Value) -> str:
        """Its whole place in a model, as one would type it, where its name is short for that."""
        return self._long.get(node) or self[node]

    def neuron(self, bias: Any) -> str:
        """The place of the neuron that has this bias, such as layers[0].neurons[1]. "" if that is not known."""
        return self.places.get(bias, "").rpartition(".")[0]

    def _is_left_over(self, node: Value, name: str) -> bool:
        """After `for p in model.parameters()`, the last one is still called `p`. Nobody meant that as its name."""
        if name not in _LOOP_NAMES or node not in self.places:
            return False
        following = re.sub(r"(\d+)\]$", lambda index: f"{int(index[1]) + 1}]", self.places[node])
        return following == self.places[node] or following not in self.places.values()

    def _in_neuron(self, node: Value) -> str:
        z, part = (node.inputs[0], "out") if is_activation(node) else (node, "z")
        if not is_weighted_sum(z) or z.operands[-1] not in self.places:
            return ""
        return f"{self.neuron(z.operands[-1])}.{part}".lstrip(".")


def _variables(frame: FrameType | None) -> dict[str, Any]:
    """The callers' variables, the nearest first. Those that a notebook adds by itself are left out."""
    scopes, shared = [], []
    while frame:
        if not is_ours(frame.f_code):
            scopes.append(frame.f_locals)
            shared.append(frame.f_globals)
        frame = frame.f_back
    found: dict[str, Any] = {}
    for scope in scopes + shared[:1]:
        for name, thing in list(scope.items()):
            if isinstance(name, str) and name.isidentifier() and name[0] != "_" and name != "Out":
                found.setdefault(name, thing)
    return found


def _places_in_models(variables: dict[str, Any], wanted: set[Value]) -> dict[Value, str]:
    """Where each parameter sits. The model's own name is needed only if there are several."""
    models = {name: _parameters(thing) for name, thing in variables.items() if _is_model(thing)}
    used: dict[str, dict[Value, str]] = {}
    covered: set[Value] = set()
    for name, places in sorted(models.items(), key=lambda model: -len(model[1])):  # a network before its layers
        if covered.isdisjoint(places) and (len(variables) == 1 or not wanted.isdisjoint(places)):
            used[name] = places
            covered.update(places)
    return {p: name + path if len(used) > 1 else path[1:] for name in used for p, path in used[name].items()}


def _parameters(model: Any) -> dict[Value, str]:
    return {node: path for path, node in reversed(list(_inside(model, "", into_models=True))) if node.is_leaf}


def _is_model(thing: Any) -> bool:
    """Learners write Neuron and MLP classes of their own, so anything with `parameters` counts."""
    return isinstance(thing, Module) or (
        callable(getattr(type(thing), "parameters", None)) and hasattr(thing, "__dict__")
    )


def _is_part(thing: Any) -> bool:
    """Inside a model, a learner's own neuron need have no `parameters`."""
    return _is_model(thing) or (callable(thing) and hasattr(thing, "__dict__") and not isinstance(thing, type))


def _inside(thing: Any, path: str, into_models: bool = False, depth: int = 0) -> Iterator[tuple[str, Value]]:
    """The Values in a container, each with the expression that reaches it."""
    parts: Any = ()
    if isinstance(thing, Value):
        yield path, thing
    elif into_models and _is_part(thing):
        parts = [(f".{name}", part) for name, part in vars(thing).items()]
    elif type(thing) in (list, tuple) and _leads_to_values(thing, into_models):
        parts = [(f"[{i}]", part) for i, part in enumerate(thing)]
    elif type(thing) is dict and _leads_to_values(list(thing.values())[:1], into_models):
        parts = [(f"[{key!r}]", part) for key, part in thing.items()]
    if depth < _DEEPEST:
        for step, part in parts:
            yield from _inside(part, path + step, into_models, depth + 1)


def _leads_to_values(thing: Any, or_models: bool) -> bool:
    """Judged by first items alone, so that a large data set costs nothing."""
    for _ in range(_DEEPEST):
        if type(thing) in (list, tuple) and thing:
            thing = thing[0]
    return isinstance(thing, Value) or (or_models and _is_part(thing))
