"""Makes all that a run draws from `random` follow from its seed, such as a Dropout that has no generator of its own."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

from .._core.checks import Seed, random_source
from .._core.fields import Generator, fields_like
from ..nn.attributes import FOLLOWS_SEED
from ..nn.contents import contents
from ..nn.module import Model


@contextmanager
def seeded(seed: Seed, model: Model) -> Iterator[None]:
    """Afterwards `random` is where it was before, so the rest of the program does not start to repeat itself."""
    if seed is None or not isinstance(source := random_source(seed), random.Random):
        yield
        return
    for _, part in contents(model):
        if getattr(part, FOLLOWS_SEED, None) is True:
            vars(part).update({name: None for name, _ in fields_like(part, Generator)})
            vars(part).pop(FOLLOWS_SEED)
    before = random.getstate()
    # The weights count too, or a loop of fit(epochs=1, seed=0) would drop the very same units in every epoch.
    # They are rounded, as their last digits depend on whether earlier runs were compiled.
    weights = [round(parameter.data, 6) for parameter in model.parameters()]
    random.seed(hash((source.getstate()[1], *weights)))
    try:
        yield
    finally:
        random.setstate(before)
