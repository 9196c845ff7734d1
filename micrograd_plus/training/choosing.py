"""Chooses between training on the engine and in compiled code."""

from dataclasses import dataclass

from .._core import hooks
from ..compiler.model_tracer import ModelTracer, declared_state, pays_off
from ..compiler.trace import TooLargeToCompile, Untraceable, is_tracing, warn
from . import losses
from .compiled import CompiledTrainer, FusedTrainer, is_built_in
from .eager import Trainer
from .examples import Example
from .optim import steps_by_its_rule

# Writing out the optimizer's step for each parameter pays for itself within these bounds.
SMALL_BATCH, FEWEST_STEPS, MOST_FUSED = 8, 1000, 3000


@dataclass
class Job:
    example: Example
    batch_size: int
    rows: int
    epochs: int
    watched: bool  # whether a callback may look at the gradients
    resumable: bool  # whether the user holds the optimizer, and so can stop and go on


def fastest(eager: Trainer, job: Job, jit: bool | None) -> tuple[Trainer, str]:
    """A compiled trainer if that is asked for, or is sure to be right and quicker. Else why not, if that would help."""
    if (jit is not None and not jit) or is_tracing():
        return eager, ""
    if jit is None:
        if own := _own_code(eager):
            return eager, f"{own} is your own code. With jit=True it compiles if it can, and often runs 5 times as fast"
        # Compiled code rounds otherwise than the engine. So that going on from a checkpoint repeats a longer run to the
        # bit, the number of epochs has no say in that case.
        if not ((job.resumable and job.batch_size == job.rows) or pays_off(eager.model, job.rows * job.epochs)):
            return eager, ""
    try:
        return _compiled(eager, job, ModelTracer(eager.model, eager.loss)), ""
    except (Untraceable, TooLargeToCompile) as problem:
        if jit:
            warn("fit", problem)
        return eager, "" if jit else str(problem)
    except ValueError, ArithmeticError:
        return eager, ""  # the engine will meet this error again, at the right moment


def _own_code(eager: Trainer) -> str:
    if declared_state(eager.model) is None:
        return "part of the model"
    if eager.loss not in losses.BY_NAME.values():
        return "the loss"
    return "" if steps_by_its_rule(eager.optimizer) else "the optimizer's step"


def _compiled(eager: Trainer, job: Job, tracer: ModelTracer) -> Trainer:
    found, built_in = tracer.trace(lambda cells: [eager.row_loss(cells)], job.example), is_built_in(eager.optimizer)
    read = [*found.captured, *(eager.model.parameters() if found.looks_up else ())]
    if any(not node.is_leaf or hooks.of(node) for node in read):
        raise Untraceable("a weight has a hook, or is the result of an earlier calculation")
    if job.watched and built_in and not set(eager.optimizer.params).issuperset(read):
        raise Untraceable("the callback might read the gradients of weights that are not being trained")
    many_small_steps = job.batch_size < SMALL_BATCH and job.rows * job.epochs >= FEWEST_STEPS * job.batch_size
    if (
        built_in
        and many_small_steps
        and len(found.captured) <= MOST_FUSED
        and not found.looks_up
        and eager.clip is None
    ):
        # Stepping straight into the weights keeps no gradients, and rounds otherwise.
        keeps_gradients = job.watched or job.batch_size == job.rows
        return FusedTrainer(eager, found, read, tracer, job.batch_size, keeps_gradients)
    return CompiledTrainer(eager, found, read, tracer)
