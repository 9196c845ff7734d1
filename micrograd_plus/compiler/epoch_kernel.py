"""Compiles whole epochs of small batches, with the optimizer's steps written into the loop."""

from collections.abc import Callable, Sequence
from typing import Any

from ..engine import Value
from .codegen import Additions, CodeWriter, define, indented, numbered, unpacked
from .ir import Program, Term
from .row_kernel import Loop
from .trace import Trace


def compile_epochs(
    found: Trace, captured: Sequence[Value], count: int, rule: Trace, batch_size: int, plain_descent: bool
) -> Callable[..., Any]:
    """Like `Kernel.gradients`, but the function takes (numbers, memories, plans, rates, step).

    It gives each epoch's summed loss, the new numbers, the new memories and the last gradients. With
    `plain_descent`, the step must be `w - rate * gradient`, and the gradients are not kept.
    """
    loop, update, sums = Loop(found, captured, exact=not found.built_in), _Update(rule), numbered("g", count)
    if plain_descent:
        (writer, step), sums = _plain_descent(loop, count, batch_size), ["0.0"] * count
    else:
        writer = loop.write_sums(Additions(sums, loop.gradients(count)))
        writer.namespace["zeros"] = (0.0,) * count
        step = ["scale = 1.0 / len(rows)", *unpacked(sums, "zeros"), *loop.lines, *_for_each(update.lines, count)]
    step = ["step += 1", *unpacked(update.rates, "rates(step)"), *step]
    epoch = ["total = 0.0", "for rows in plan:", *indented(step), "totals.append(total)"]
    memories = [name for memory in update.memories for name in _for_each([memory], count)]
    body = [*loop.start, *unpacked(memories, "memories"), "totals = []", "for plan in plans:", *indented(epoch)]
    body.append("return totals, " + ", ".join([f"[{', '.join(names)}]" for names in (loop.weights, memories, sums)]))
    return define("epochs(numbers, memories, plans, rates, step)", body, writer.namespace)[0]


def _plain_descent(loop: Loop, count: int, batch_size: int) -> tuple[CodeWriter, list[str]]:
    """The step is the gradient times a number. With that number in the scale, it is added straight to the weights."""
    gradients, scale = loop.gradients(count), "scale = -rate0 / len(rows)"
    direct = Additions(loop.weights, gradients)
    reads_weights = any(type(each) is Term and each.op is None and not each.varies for each in direct.factors)
    if batch_size == 1 and not reads_weights:
        return loop.write_sums(direct, direct.others), [scale, *loop.lines]
    # The rest of the batch still needs the old weights, so the new ones grow beside them.
    writer = loop.write_sums(Additions(numbered("new", count), gradients))
    loop.start += _for_each(["new# = w#"], count)
    return writer, [scale, *loop.lines, *_for_each(["w# = new#"], count)]


class _Update:
    """An optimizer's step for parameter number #.

    `rule` takes one parameter, its memories, its gradient and the step's rates to the new parameter and memories.
    """

    def __init__(self, rule: Trace) -> None:
        self.memories = [f"m{k}_#" for k in range(len(rule.outputs) - 1)]
        self.rates = numbered("rate", len(rule.arguments) - len(rule.outputs) - 1)
        program, kept = Program(), ["w#", *self.memories]
        program.inputs(rule.arguments, [*kept, "g#", *self.rates])
        program.add(rule.nodes)
        moved = program.operands(rule.outputs)
        writer = CodeWriter(program.terms, moved[:1], moved[1:])
        self.lines = writer.statements(program.terms, "u")
        self.lines += [f"{name} = {writer.text(new)}" for name, new in zip(kept, moved)]


def _for_each(lines: Sequence[str], count: int) -> list[str]:
    return [line.replace("#", str(i)) for i in range(count) for line in lines]
