"""A network's two passes in a textbook's formulas, each beside the arithmetic of one neuron."""

import math
from collections.abc import Sequence

from .. import ops
from .._core.spelling import ATOM
from ..adapter.tolerance import agree
from ..engine import Value
from ..graph import bare, follows_its_rule
from .graphs import Graph
from .narration import shortened
from .network import Unit
from .notation import NameOf, Printer, factor, in_words, show, shown

_MOST_TERMS, _LONGEST_FORMULA = 4, 60
_SQUARED = "The slope of a squared error, (output − y)², is 2 × (output − y)."
_SOFTMAX = "The slope of cross-entropy is p − y: the chance that softmax gives a class, less 1 for the right one."
_SIGMOID = "The slope of binary cross-entropy is p − y, where p is the sigmoid of the output."
_SLOPES = {"tanh": "1 − a²", "sigmoid": "a × (1 − a)", "relu": "1 if z > 0, else 0"}


class Textbook:
    """Each method gives a sentence and its lines. L is the root, and δ is the gradient of a weighted sum."""

    def __init__(self, graph: Graph, name_of: NameOf) -> None:
        self._graph, self._name, self._gradients = graph, name_of, graph.gradients
        self._users: dict[Value, list[Value]] = {}
        for node in graph.results:
            for source in node.inputs:
                self._users.setdefault(source, []).append(node)

    def forward(self, unit: Unit) -> tuple[str, list[str]]:
        number, f = self._graph.number, unit.activation
        terms = [f"{factor(number(w))} × {factor(x)}" for w, x in zip(unit.weights, self.inputs(unit))]
        total = _sum_of(terms) + (f" + {factor(number(unit.bias))}" if unit.bias else "")
        lines = [f"z = Σ w × input{' + b' if unit.bias else ''}", f"  = {total}", f"  = {show(number(unit.z))}"]
        say = "Each input is multiplied by the weight on its line. Their sum, with the bias, is z."
        say = say if unit.bias else say.replace(", with the bias,", "")
        if not f:
            return f"{say} It is passed on as it is.", lines
        lines.append(f"a = {f}(z) = {f}({show(number(unit.z))}) = {show(number(unit.a))}")
        return f"{say} The activation turns z into the output, a.", lines

    def row_loss(self, outputs: Sequence[Unit]) -> list[str]:
        """What the row adds to the loss, as a formula if it has a short one."""
        known = {unit.a: (self._name(unit.a), ATOM) for unit in outputs}
        own, node = set(known), None
        for result in self._graph.results:
            inner = [source for source in result.inputs if not self._is_constant(source)]
            if inner and own.issuperset(inner):
                own.add(node := result)
        code = node and Printer(dict(known), in_words, shown).attempt(node)
        if not node or not code or len(code[0]) > _LONGEST_FORMULA:
            return []
        return [f"{code[0]} = {show(node.computed)}"]

    def from_the_loss(self, outputs: Sequence[Unit]) -> tuple[str, list[str]]:
        """The gradient of each output."""
        for say, line_of in (_SQUARED, self._squared_error), (_SOFTMAX, self._softmax), (_SIGMOID, self._sigmoid):
            if all(lines := [line_of(unit, outputs) for unit in outputs]):
                is_scaled = not lines[0].partition(" = ")[2].startswith(("2 × (", "("))
                return (
                    say + " The first factor is this error's weight in the loss, as in a mean." * is_scaled,
                    shortened(lines, 4),
                )
        lines = [f"{self._by(unit.a)} = {show(self._gradients[unit.a])}" for unit in outputs]
        return "The chain rule runs back through the loss, and gives each output its gradient.", shortened(lines, 4)

    def delta(self, unit: Unit, readers: Sequence[tuple[Value, Unit]]) -> tuple[str, list[str]]:
        """`readers` are the weights on its outgoing lines, each with the neuron at the other end."""
        arrived, delta, f = self._gradients[unit.a], self._gradients[unit.z], unit.activation
        by_output, lines = "∂L/∂a" if f else "δ = ∂L/∂z", []
        say = "The loss has given this output its gradient."
        if readers:
            pairs = [(self._graph.number(w), self._gradients[reader.z]) for w, reader in readers]
            terms = _sum_of([f"{factor(w)} × {factor(later)}" for w, later in pairs])
            lines = [f"{by_output} = Σ w × δ of the next layer", f"  = {terms}", f"  {self._equals(pairs, arrived)}"]
            say = "Each δ of the next layer flows back along its line, times the weight there. They add up."
        if not f:
            return f"{say} As z is passed on as it is, that is its δ.", lines or [f"{by_output} = {show(delta)}"]
        rule = f"({_SLOPES[f]})" if f in _SLOPES and unit.a.rule.has_formula else f"{f}′(z)"
        rule = "your engine's slope" if unit.a.rule.has_formula and not follows_its_rule(unit.a) else rule
        product = f"{show(arrived)} × {factor(slope := unit.slope())} {self._equals([(arrived, slope)], delta)}"
        say += f" Times the slope of {'the activation' if f == 'f' else f}, that is this neuron's δ = ∂L/∂z."
        return say, [*lines, f"δ = ∂L/∂a × {rule}", f"  = {product}"]

    def weights(self, unit: Unit) -> tuple[str, list[str]]:
        delta = self._gradients[unit.z]
        pairs = zip(unit.weights, self.inputs(unit), self.shares(unit))
        lines = [f"{self._name(w)}: {show(delta)} × {factor(x)} = {show(share)}" for w, x, share in pairs]
        lines = ["∂L/∂w = δ × input", *shortened(lines, _MOST_TERMS)]
        say = "A weight's slope is the input on its line, so its gradient is δ times that input."
        if not unit.bias:
            return say, lines
        return f"{say} The bias gets δ itself.", [*lines, f"{self._name(unit.bias)}: δ = {show(delta)}"]

    def shares(self, unit: Unit) -> list[float]:
        """What this row adds to the gradient of each of the unit's weights."""
        return [self._gradients[unit.z] * x if self._gradients[unit.z] and x else 0.0 for x in self.inputs(unit)]

    def inputs(self, unit: Unit) -> list[float]:
        return [self._graph.number(x) if isinstance(x, Value) else float(bare(x)) for x in unit.inputs]

    def _squared_error(self, unit: Unit, outputs: Sequence[Unit]) -> str:
        error = self._only_user(unit.a)
        square = error and self._only_user(error)
        if (
            not error
            or not square
            or error.rule not in (ops.SUB, ops.ADD)
            or len(set(error.inputs)) != len(error.inputs)
        ):
            return ""
        is_square = (square.rule, square.numbers[1:]) == (ops.FIXED_POW, (2.0,)) or (
            square.rule is ops.MUL and square.inputs == (error, error)
        )
        other = error.numbers[1 if error.operands[0] is unit.a else 0]
        output, target = self._graph.number(unit.a), other if error.rule is ops.SUB else -other
        arithmetic = f"2 × ({show(output)} − {factor(target)})"
        return self._scaled(unit, self._gradients[square], 2 * (output - target), arithmetic) if is_square else ""

    def _softmax(self, unit: Unit, outputs: Sequence[Unit]) -> str:
        """However the loss was written, it is a cross-entropy if every output has the gradient of one."""
        scores = [self._graph.number(output.a) for output in outputs]
        chance = ops.LOGSUMEXP.slopes(ops.LOGSUMEXP.value(*scores), *scores)[outputs.index(unit)]
        is_right = unit is min(outputs, key=lambda output: self._gradients[output.a])
        arithmetic = f"({show(chance)} − {int(is_right)})"
        return self._in_a_sum_or_mean(unit, chance - is_right, arithmetic) if len(outputs) > 1 else ""

    def _sigmoid(self, unit: Unit, outputs: Sequence[Unit]) -> str:
        chance, target = ops.SIGMOID.value(self._graph.number(unit.a)), int(self._gradients[unit.a] < 0.0)
        return self._in_a_sum_or_mean(unit, chance - target, f"({show(chance)} − {target})")

    def _in_a_sum_or_mean(self, unit: Unit, slope: float, arithmetic: str) -> str:
        rows = len(self._graph.network.rows) if self._graph.network else 1
        return (
            (self._scaled(unit, 1.0, slope, arithmetic) or self._scaled(unit, 1 / rows, slope, arithmetic))
            if slope
            else ""
        )

    def _scaled(self, unit: Unit, scale: float, slope: float, arithmetic: str) -> str:
        """A mean scales each row's slope down. The line is given only if it does come to the output's gradient."""
        if not math.isclose(scale * slope, self._gradients[unit.a], rel_tol=1e-6, abs_tol=1e-15):
            return ""
        scaled = arithmetic if scale == 1.0 else f"{show(scale)} × {arithmetic}"
        return f"{self._by(unit.a)} = {scaled} = {show(self._gradients[unit.a])}"

    def _equals(self, pairs: Sequence[tuple[float, float]], held: float) -> str:
        """The end of an equation. A learner's own engine may not have come to the same number."""
        products = [a * b if a and b else 0.0 for a, b in pairs]
        if agree(sum(products), held, sum(map(abs, products))):
            return f"= {show(held)}"
        return f"= {show(sum(products))}, but your engine has {show(held)}"

    def _only_user(self, node: Value) -> Value | None:
        users = set(self._users.get(node, ()))
        return users.pop() if len(users) == 1 else None

    def _is_constant(self, node: Value) -> bool:
        """A leaf, or what a learner's engine has made of leaves to subtract one, as in `y * -1`."""
        return node.is_leaf or all(
            source.is_leaf and source not in self._graph.names.parameters for source in node.inputs
        )

    def _by(self, node: Value) -> str:
        return f"∂L/∂{self._name(node)}"


def _sum_of(terms: list[str]) -> str:
    return " + ".join(terms if len(terms) <= _MOST_TERMS else [*terms[: _MOST_TERMS - 2], "…", terms[-1]])
