"""Chooses between training on the engine and in compiled code."""

from .._core import hooks
from ..compiler.model_tracer import ModelTracer, declared_state
from ..compiler.trace import TooLargeToCompile, Untraceable, is_tracing, warn
from ..nn.module import all_weights
from . import losses
from .compiled import CompiledTrainer, FusedTrainer, is_built_in
from .config import Config
from .eager import Trainer
from .examples import Example
from .optim import steps_by_its_rule

# Writing out the optimizer's step for each parameter pays for itself within these bounds.
SMALL_BATCH, FEWEST_STEPS, MOST_FUSED = 8, 1000, 3000


def fastest(
    eager: Trainer, examples: list[Example], batch_size: int, config: Config, own: str, epochs: int
) -> tuple[Trainer, str]:
    """A compiled trainer if that is asked for, or is sure to be right and is quicker over so many `epochs`.

    Otherwise it gives the engine's, and why, if knowing that would help.
    """
    jit = config.jit
    if (jit is not None and not jit) or not config.max_epochs or is_tracing():
        return eager, ""
    if jit is None and own:
        return eager, f"{own} is your own code. With jit=True it compiles if it can, and often runs 5 times as fast"
    try:
        tracer = ModelTracer(eager.model, eager.loss)
        if jit is None and not _pays_off(tracer, len(examples) * epochs):
            return eager, ""
        return _compiled(eager, tracer, examples, batch_size, config), ""
    except (Untraceable, TooLargeToCompile) as problem:
        if jit:
            warn("fit", problem)
        return eager, "" if jit else str(problem)
    except ValueError, ArithmeticError:
        return eager, ""  # the engine will meet this error again, at the right moment


def _pays_off(tracer: ModelTracer, rows: int) -> bool:
    """A loop of short calls may go on for long, so it is compiled once it has had twice the rows that would pay."""
    compiled = tracer.compiled
    if "trace" in compiled or tracer.is_worth_it(max(rows, compiled.rows_on_the_engine // 2)):
        return True
    compiled.rows_on_the_engine += rows
    return False


def own_code(eager: Trainer) -> str:
    """Which part of the run the user has written, or ""."""
    if declared_state(eager.model) is None:
        return "part of the model"
    if eager.loss not in losses.BY_NAME.values():
        return "the loss"
    return "" if steps_by_its_rule(eager.optimizer) else "the optimizer's step"


def _compiled(eager: Trainer, tracer: ModelTracer, examples: list[Example], batch_size: int, config: Config) -> Trainer:
    has_callback, shape = config.callback is not None, (eager.inputs, len(examples[0]))
    traced = tracer.compiled.get("trace", shape, lambda: tracer.trace(lambda row: [eager.row_loss(row)], examples[0]))
    read = [*traced.captured, *(all_weights(eager.model) if traced.looks_up else ())]
    if any(not node.is_leaf or hooks.of(node) for node in read):
        raise Untraceable("a weight has a hook, or is the result of an earlier calculation")
    if is_built_in(eager.optimizer):
        if has_callback and not set(eager.optimizer.params).issuperset(read):
            raise Untraceable("the callback might read the gradients of weights that are not being trained")
        has_many_small_steps = (
            batch_size < SMALL_BATCH and len(examples) * config.max_epochs >= FEWEST_STEPS * batch_size
        )
        if has_many_small_steps and len(traced.captured) <= MOST_FUSED and not traced.looks_up and eager.clip is None:
            # Stepping straight into the weights keeps no gradients. It also rounds otherwise than a short run does,
            # and with `jit=True` stopping and going on must give the same bits.
            keeps_gradients = has_callback or (batch_size == len(examples) and bool(config.jit))
            return FusedTrainer(eager, traced, read, tracer, batch_size, keeps_gradients)
    return CompiledTrainer(eager, traced, read, tracer, batch_size)
