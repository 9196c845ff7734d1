"""Turns terms into Python statements, and those into a function."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from .. import ops
from .._core.spelling import ATOM, Code, as_python, identifier, literal
from ..ops import Op
from .ir import Block, Operand, Term

_DEEPEST = 90  # of the operators nested in one statement


def may_raise(terms: Iterable[Term]) -> list[Term]:
    """The terms that must be worked out even if nothing uses them, to fail where eager code fails."""
    return [term for term in terms if term.op and (term.op.needs or term.op.kind == "primitive")]


@cache
def _repeats(code: str) -> list[int]:
    """The positions of the arguments that an op's code mentions twice, and so should be variables."""
    return [i for i in range(2) if code.count(f"{{{i}}}") > 1]


class CodeWriter:
    """Writes the terms that `results` need. A term gets a variable only if it must, as those cost time."""

    def __init__(self, terms: Sequence[Term], results: Iterable[Operand], variables: Iterable[Operand] = ()) -> None:
        self.namespace: dict[str, object] = dict(vars(math))
        self._helpers: dict[Op, str] = {}
        self._code: dict[Term, Code] = {}
        self._depth: dict[Operand, int] = {}
        self.variables: list[str] = []
        self._uses = uses = Counter([*results, *variables, *variables])
        for term in reversed(terms):
            if type(term) is Block:
                # Its other factors are worked out before it. Its own value may be worked out inside.
                others = [other for _, other, _ in term.updates if type(other) is Term and other.op]
                flags = dict.fromkeys([also for _, _, also in term.updates if also])
                uses.update([term, *term.args, *others, *others, *flags, *flags])
                uses.update([value for value in term.args[1:] if type(value) is Term and not value.varies])
            elif term in uses:
                uses.update(term.args)
                for i in _repeats(term.op.code):
                    uses[term.args[i]] += 1
                if term.varies:  # what does not vary is worked out once, before the loop
                    uses.update([arg for arg in term.args if type(arg) is Term and not arg.varies and arg.op])

    def statements(self, terms: Iterable[Term], prefix: str = "t") -> list[str]:
        lines = []
        for term in terms:
            if term not in self._uses:
                continue
            if type(term) is Block:
                lines += self._block(term)
                continue
            code = as_python(term.op, [self.code(arg) for arg in term.args], self._helper)
            depth = len(term.args) + max([self._depth.get(arg, 0) for arg in term.args], default=0)
            if self._uses[term] == 1 and depth < _DEEPEST:
                self._code[term], self._depth[term] = code, depth
            else:
                variable = f"{prefix}{len(self.variables)}"
                self.variables.append(variable)
                self._code[term] = variable, ATOM
                lines.append(f"{variable} = {code[0]}")
        return lines

    def _block(self, block: Block) -> list[str]:
        flag, value = map(self.text, block.args)
        body = [] if value.isidentifier() else [f"factor = {value}"]
        factor, under = (value if value.isidentifier() else "factor", ATOM), dict[Term | None, list[str]]()
        for target, other, also in block.updates:
            under.setdefault(also, []).append(f"{target} += {_product(factor, other, self)}")
        for also, lines in under.items():
            body += [f"if {self.text(also)}: {'; '.join(lines)}"] if also else lines
        return [f"if {flag}:", *indented(body)]

    def code(self, operand: Operand) -> Code:
        if isinstance(operand, Term):
            return self._code[operand] if operand.op else (operand.name, ATOM)
        return literal(operand)

    def text(self, operand: Operand) -> str:
        return self.code(operand)[0]

    def _helper(self, op: Op) -> str:
        if op not in self._helpers:
            self._helpers[op] = name = identifier(f"op_{op.name}", set(self.namespace))
            self.namespace[name] = op.value
        return self._helpers[op]


class Additions:
    """Adds each gradient to its target. Those that share a factor are skipped together where it is 0."""

    def __init__(self, targets: Iterable[str], gradients: Sequence[Operand]) -> None:
        # A gradient is that of a later node times a slope. A bias's slope is 1, so it is such a factor itself.
        pairs = [term.args if type(term) is Term and term.op is ops.MUL else (term, 1.0) for term in gradients]
        factors = {first for first, _ in pairs}
        self.parts: list[tuple[str, Operand, Operand]] = []  # each target, with the shared factor and its own
        for target, gradient, pair in zip(targets, gradients, pairs):
            shared, own = (gradient, 1.0) if gradient in factors else pair
            if shared != 0.0:
                self.parts.append((target, shared, own))

    @property
    def shared(self) -> list[Operand]:
        return list(dict.fromkeys([shared for _, shared, _ in self.parts]))

    @property
    def others(self) -> list[Operand]:
        return [own for _, _, own in self.parts]

    @property
    def factors(self) -> list[Operand]:
        return list(dict.fromkeys([*self.shared, *self.others]))

    def statements(self, writer: CodeWriter) -> list[str]:
        blocks: dict[Operand, list[str]] = {}
        for target, shared, own in self.parts:
            blocks.setdefault(shared, []).append(f"{target} += {_product(writer.code(shared), own, writer)}")
        lines = []
        for shared, block in blocks.items():
            lines += [f"if {writer.text(shared)}:", *indented(block)] if len(block) > 4 else block
        return lines


def _product(factor: Code, other: Operand, writer: CodeWriter) -> str:
    if other == 1.0:
        return factor[0]
    code = writer.code(other)
    return f"{factor[0]} * {code[0]}" if factor[1] == code[1] == ATOM else as_python(ops.MUL, [factor, code])[0]


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{i}" for i in range(count)]


def unpacked(names: Sequence[str], source: str) -> list[str]:
    return [f"{', '.join(names)}, = {source}"] if names else []


def named_first(busy: Sequence[str], others: Sequence[str]) -> list[str]:
    """The first 256 variables of a function are quicker to reach, so these lines name the busy ones and do nothing."""
    return ["if False:", f"    {' = '.join(busy[:256])} = 0.0"] if busy and len(busy) + 2 * len(others) > 256 else []


def indented(lines: Iterable[str]) -> list[str]:
    return ["    " + line for line in lines]


def define(signature: str, body: Iterable[str], namespace: dict[str, object]) -> tuple[Callable[..., Any], str]:
    """Compile a function, and give it with its source."""
    source = "\n".join([f"def {signature}:", *indented(body), ""])
    source = source.replace("math.", "")  # a global is quicker to reach than an attribute of one
    made: dict[str, Callable[..., Any]] = {}
    exec(compile(source, "<compiled by micrograd_plus>", "exec"), namespace, made)
    return made.popitem()[1], source
