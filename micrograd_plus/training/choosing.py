"""Chooses between training on the engine and in compiled code."""

from .._core import hooks
from ..compiler.model_tracer import ModelTracer, declared_state, pays_off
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


def fastest(eager: Trainer, examples: list[Example], batch_size: int, config: Config, own: str) -> tuple[Trainer, str]:
    """A compiled trainer if that is asked for, or is sure to be right and quicker. Else why not, if that would help."""
    jit = config.jit
    if (jit is not None and not jit) or not config.max_epochs or is_tracing():
        return eager, ""
    if jit is None:
        if own:
            return eager, f"{own} is your own code. With jit=True it compiles if it can, and often runs 5 times as fast"
        # A user who holds the optimizer can stop and go on, which must give the same bits as one long run. Compiled
        # code rounds otherwise than the engine, so in that case the number of epochs has no say.
        may_resume = config.optimizer is not None and batch_size == len(examples)
        if not (may_resume or pays_off(eager.model, len(examples) * config.max_epochs)):
            return eager, ""
    try:
        return _compiled(eager, examples, batch_size, config), ""
    except (Untraceable, TooLargeToCompile) as problem:
        if jit:
            warn("fit", problem)
        return eager, "" if jit else str(problem)
    except ValueError, ArithmeticError:
        return eager, ""  # the engine will meet this error again, at the right moment


def own_code(eager: Trainer) -> str:
    """Which part of the run the user has written, or ""."""
    if declared_state(eager.model) is None:
        return "part of the model"
    if eager.loss not in losses.BY_NAME.values():
        return "the loss"
    return "" if steps_by_its_rule(eager.optimizer) else "the optimizer's step"


def _compiled(eager: Trainer, examples: list[Example], batch_size: int, config: Config) -> Trainer:
    tracer, has_callback = ModelTracer(eager.model, eager.loss), config.callback is not None
    traced = tracer.trace(lambda cells: [eager.row_loss(cells)], examples[0])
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
            # Stepping straight into the weights keeps no gradients, and rounds otherwise.
            keeps_gradients = has_callback or batch_size == len(examples)
            return FusedTrainer(eager, traced, read, tracer, batch_size, keeps_gradients)
    return CompiledTrainer(eager, traced, read, tracer)
