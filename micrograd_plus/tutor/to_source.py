"""`to_source`: a graph's forward and backward pass as a plain Python script."""

import builtins
import inspect
import math
import re
import sys
import textwrap
from collections.abc import Sequence

from .. import ops
from .._core import floats
from .._core.foreign import refuse_foreign
from .._core.spelling import ATOM, Code, as_python, bracketed, dot_terms, identifier, literal
from .._core.text import Text
from ..compiler.ir import LONGEST_SUM
from ..engine import Value
from ..ops import Op
from .copied_code import add_global, source_of
from .graphs import Graph, differ, graph_of
from .notation import Printer, in_words, show, slope_formulas

MAX_EDGES = 200_000
_LONGEST_PART = 90
_RESERVED = {"math", "sum", "breakpoint"}  # names that a script may use whatever its ops are


def to_source(root: Value, *, as_function: bool = False) -> str:
    """The forward and backward pass as a script that needs only `math`. The gradient of `x` is `grad_x`.

    `as_function` puts it all in a function, so that pasting it into a notebook overwrites none of your variables.
    An op whose function cannot be copied into the script, such as a lambda, is imported instead.

    >>> x = Value(3.0)
    >>> y = x.tanh()
    >>> print(to_source(y).splitlines()[-1])
    grad_x += grad_y * (1.0 - y * y)
    """
    refuse_foreign(root, "root")
    text = Script(graph_of(root, "to_source")).text
    if as_function:
        text = f"def backward_pass():\n{textwrap.indent(text, '    ')}\n\nbackward_pass()\n"
    return Text(text)


class Script:
    """`text` is the script. The chain rule starts on line `first_step`, counted from 1. Other lines count from 0."""

    def __init__(self, graph: Graph) -> None:
        if sum(len(node.operands) for node in graph.nodes) > MAX_EDGES:
            raise ValueError(f"This script would have over {MAX_EDGES:,} steps. Take the loss of one row instead.")
        self._graph, self._gradients = graph, graph.gradients
        self._globals: dict[str, object] = {"math": math}  # with the functions copied so far, and what they use
        self._words: set[str] = set()  # those in the `code` of the ops written so far
        self._write(_RESERVED)
        # Only now is it known which names the ops need. If a variable has taken one, write the script again.
        needed = self._globals.keys() | (self._words & vars(builtins).keys())
        if not self._taken.isdisjoint(needed - _RESERVED):
            self._write(needed | _RESERVED)

    def _write(self, reserved: set[str]) -> None:
        graph, self._taken = self._graph, set(reserved)
        self._imports = {"import math": None}
        self._aliases: dict[Op, str] = {}
        self._names = self._variables()
        forward = {node: self._forward(node) for node in graph.results}
        backward = {node: self._chain_rule(node) for node in reversed(graph.results)}
        copied = [member for name, member in self._globals.items() if not hasattr(builtins, name)]
        helpers = [f"\n\n{source_of(member)}" for member in copied if inspect.isfunction(member)]
        lines = "\n".join([*self._imports, *helpers, "", "# The inputs"]).split("\n")
        lines += ["# Some of these have changed since. They are given as they were."] if graph.change_note() else []
        lines += [*[self._leaf(node) for node in graph.nodes if node.is_leaf], "", "# The forward pass"]
        self.forward_lines = _appended(lines, forward)
        lines += ["", "# No gradient has arrived yet"]
        lines += [f"grad_{self._names[node]} = 0.0" for node in graph.nodes if node is not graph.root]
        lines += ["", "# The backward pass: each input gains the gradient of the result times the local slope"]
        self.seed_line = len(lines)
        lines.append(f"grad_{self._names[graph.root]} = 1.0")
        self.backward_lines = _appended(lines, backward)
        self.text = "\n".join([*lines, ""])
        self.first_step = self.seed_line + (4 if backward else 1)  # past a blank line and a comment

    def _variables(self) -> dict[Value, str]:
        """Names that are fine as they are get first pick, so that no other name can displace them."""
        wanted, names = self._graph.names, {}
        for node in sorted(self._graph.nodes, key=lambda node: not wanted[node].isidentifier()):
            name = identifier(wanted[node], self._taken)
            while f"grad_{name}" in self._taken:
                name = identifier(name, self._taken)
            self._taken.add(f"grad_{name}")
            names[node] = name
        return names

    def _leaf(self, node: Value) -> str:
        return f"{self._names[node]} = {literal(self._graph.number(node))[0]}"

    def _forward(self, node: Value) -> list[str]:
        op, name, inputs, numbers = node.rule, self._names[node], node.operands, node.numbers
        if not op.has_formula:
            raise ValueError(
                f"The op {node.op!r} cannot be printed: it was written by hand, or is a jitted call. "
                "Define it with primitive(), or call the function without jit."
            )
        lines = [  # a leaf that was assigned between two uses
            f"# {self._names[source]} held {x!r} at this point"
            for source, x in zip(inputs, numbers)
            if source is not None and differ(x, self._graph.number(source))
        ]
        args = self._arguments(node)
        if op in (ops.DOT, ops.TOTAL) and len(args) > LONGEST_SUM:
            terms = dot_terms(args, _product) if op is ops.DOT else args
            return [*lines, f"{name} = 0.0", *[f"{name} += {text}" for text, _ in terms]]
        code = self._users_op(node, args) if op.kind == "primitive" else self._spell(op, args, numbers)
        return [*lines, f"{name} = {code[0]}  # {show(node.computed)}"]

    def _arguments(self, node: Value) -> list[Code]:
        return [
            literal(x) if source is None or differ(x, self._graph.number(source)) else (self._names[source], ATOM)
            for source, x in zip(node.operands, node.numbers)
        ]

    def _chain_rule(self, node: Value) -> list[str]:
        name, inputs, args = self._names[node], node.operands, self._arguments(node)
        spelled = {**dict(zip(inputs, [bracketed(arg, ATOM) for arg in args])), node: name}
        header = f"{identifier(node.op, set())}(...)" if node.rule.kind == "primitive" else in_words(node.rule, args)[0]
        lines = ["", f"# {name} = {header}"]

        def named_if_long(code: Code) -> Code:
            """Every slope of a maximum has the same long sum in it, so that is written just once."""
            if len(code[0]) <= _LONGEST_PART:
                return code
            lines.append(f"{(variable := identifier(f'part_of_{name}', self._taken))} = {code[0]}")
            return variable, ATOM

        formulas = slope_formulas(node, spelled.__getitem__, lambda *call: named_if_long(self._spell(*call)), literal)
        if None in formulas:
            call = f"{self._imported(node.rule)}.slopes({name}, {', '.join(text for text, _ in args)})"
            slopes = named_if_long((call, ATOM))[0]
            formulas = [code or (f"{slopes}[{i}]", ATOM) for i, code in enumerate(formulas)]
        for source, code, slope in zip(inputs, formulas, node.rule.slopes(node.computed, *node.numbers)):
            if source is None or code is None:
                continue
            target, gradient = f"grad_{self._names[source]}", (f"grad_{name}", ATOM)
            if differ(floats.safe_mul(self._gradients[node], slope), self._gradients[node] * slope):
                lines.append(f"{target} += 0.0  # a zero passes nothing on, even against inf or nan")
            else:
                lines.append(f"{target} += {_product(gradient, code)[0]}")
        return lines

    def _spell(self, op: Op, args: Sequence[Code], numbers: Sequence[float]) -> Code:
        """The compiler's code for `op`, or plainer code where that gives the same number here."""
        if op is ops.DOT:
            return self._spell(ops.TOTAL, dot_terms(args, _product), ())
        if op is ops.TOTAL and not 0 < len(args) <= LONGEST_SUM:
            return f"sum([{', '.join(text for text, _ in args)}], 0.0)", ATOM
        if op.like and _is_ordinary(op.like, numbers):
            op = op.like
        self._words.update(re.findall(r"\w+", op.code))
        return as_python(op, args, self._function_name)

    def _function_name(self, op: Op) -> str:
        """What to call for an op with no `code`: a copy of its function if that can run in a script, else the op."""
        name, extended = getattr(op.value, "__name__", ""), dict(self._globals)
        if op in self._aliases or not add_global(extended, name, op.value):
            return self._imported(op)
        self._globals = extended
        return name

    def _users_op(self, node: Value, args: list[Code]) -> Code:
        """Print a primitive's value by running it on Values. If it needs floats, import it."""
        placeholders = [Value(x) for x in node.numbers]
        try:
            result = inspect.unwrap(node.rule.value)(*placeholders)
            code = Printer(dict(zip(placeholders, args)), self._spell, literal).attempt(result)
            if code and isinstance(result, Value) and not result.is_leaf:
                return code
        except TypeError, AttributeError:
            pass
        return f"{self._imported(node.rule)}({', '.join(text for text, _ in args)})", ATOM

    def _imported(self, op: Op) -> str:
        if op not in self._aliases:
            module, name = _home_of(op)
            self._aliases[op] = alias = identifier(name, self._taken)
            self._imports[f"from {module} import {name}" + (f" as {alias}" if alias != name else "")] = None
        return self._aliases[op]


def _is_ordinary(op: Op, numbers: Sequence[float]) -> bool:
    """Whether the op takes these numbers with no inf, no nan and no error."""
    try:
        return all(map(math.isfinite, [*numbers, op.value(*numbers)]))
    except ValueError, ArithmeticError:
        return False


def _home_of(op: Op) -> tuple[str, str]:
    """The module and the variable that hold the op. The modules of its own functions are tried first."""
    likely = [getattr(inspect.unwrap(function), "__module__", "") for function in (op.slopes, op.value)]
    for module in (*likely, "__main__", *sys.modules):
        for name, member in getattr(sys.modules.get(module), "__dict__", {}).items():
            if member is op and all(map(str.isidentifier, [*module.split("."), name])):
                return module, name
    in_operators = "Write its value and slopes with operators and Value's methods"
    fix = in_operators if op.kind == "primitive" else "Give it a `code`"
    raise ValueError(
        f"The op {op.name!r} cannot be printed, and the script cannot import it. {fix}, "
        "or assign it to a variable at the top of a module."
    )


def _appended(lines: list[str], blocks: dict[Value, list[str]]) -> dict[Value, range]:
    """Add each node's block to `lines`, and give the indices of its lines, without the blank one before it."""
    spans = {}
    for node, block in blocks.items():
        spans[node] = range(len(lines) + block.count(""), len(lines) + len(block))
        lines += block
    return spans


def _product(a: Code, b: Code) -> Code:
    return as_python(ops.MUL, [a, b])
