"""Compiles whole epochs of small batches, with the optimizer's steps written into the loop."""

from collections.abc import Callable, Sequence

from .. import ops
from ..engine import Value
from .codegen import Additions, CodeWriter, define, indented, numbered, unpacked
from .ir import Program, Term
from .row_kernel import Loop
from .trace import Trace

type EpochKernel = Callable[..., tuple[list[float], list[float], list[float], list[float]]]


def compile_epochs(
    trace: Trace, values: Sequence[Value], count: int, rule: Trace, batch_size: int, keeps_gradients: bool
) -> EpochKernel:
    """A function of (numbers, memories, each epoch's batches, lr, steps so far) that trains the first `count` values.

    It gives each epoch's summed loss, the new numbers, the new memories and the last gradients, or zeros for those.
    """
    loop, update, sums = Loop(trace, values, exact=not trace.built_in), _Update(rule), numbered("g", count)
    if update.is_plain_descent and not keeps_gradients:
        (writer, step), sums = _plain_descent(loop, count, batch_size), ["0.0"] * count
    else:
        writer = loop.write_sums(Additions(sums, loop.gradients(count)))
        writer.namespace["zeros"] = (0.0,) * count
        step = ["scale = 1.0 / len(rows)", *unpacked(sums, "zeros"), *loop.lines]
        step += ["step += 1", *update.once, *_for_each(update.lines, count)]
    epoch = ["total = 0.0", "for rows in batches:", *indented(step), "totals.append(total)"]
    memories = [name for memory in update.memories for name in _for_each([memory], count)]
    body = [*loop.start, *unpacked(memories, "memories"), "totals = []", "for batches in schedule:", *indented(epoch)]
    body.append("return totals, " + ", ".join([f"[{', '.join(names)}]" for names in (loop.weights, memories, sums)]))
    return define("epochs(numbers, memories, schedule, lr, step)", body, writer.namespace)[0]


def _plain_descent(loop: Loop, count: int, batch_size: int) -> tuple[CodeWriter, list[str]]:
    """The step is the gradient times a number. With that number in the scale, it is added straight to the weights."""
    gradients, scale = loop.gradients(count), "scale = -lr / len(rows)"
    direct = Additions(loop.weights, gradients)
    reads_weights = any(type(term) is Term and term.op is None and not term.varies for term in direct.factors)
    if batch_size == 1 and not reads_weights:
        return loop.write_sums(direct, in_place=True), [scale, *loop.lines]
    # The rest of the batch still needs the old weights, so the new ones grow beside them.
    writer = loop.write_sums(Additions(numbered("new", count), gradients))
    loop.start += _for_each(["new# = w#"], count)
    return writer, [scale, *loop.lines, *_for_each(["w# = new#"], count)]


class _Update:
    """An optimizer's step as Python: what is worked out `once`, and the `lines` for weight number #.

    `rule` takes the rate, the step's number, and one gradient, weight and its memories to the new weight and memories.
    """

    def __init__(self, rule: Trace) -> None:
        self.memories = [f"m{k}_#" for k in range(len(rule.outputs) - 1)]
        program, kept = Program(), ["w#", *self.memories]
        lr, _ = program.inputs(rule.arguments[:2], ["lr", "step"])
        grad, weight, *_ = program.inputs(rule.arguments[2:], ["g#", *kept], varies=True)
        program.add(rule.nodes)
        moved = program.operands(rule.outputs)
        # Equal terms are made only once, so this finds the rule's own term if it is the same.
        self.is_plain_descent = moved == [program.make(ops.SUB, weight, program.make(ops.MUL, lr, grad))]
        writer = CodeWriter(program.terms, moved[:1], moved[1:])
        self.once = writer.statements([term for term in program.terms if not term.varies], "u")
        self.lines = writer.statements([term for term in program.terms if term.varies], "u")
        self.lines += [f"{name} = {writer.text(new)}" for name, new in zip(kept, moved)]


def _for_each(lines: Sequence[str], count: int) -> list[str]:
    return [line.replace("#", str(i)) for i in range(count) for line in lines]
