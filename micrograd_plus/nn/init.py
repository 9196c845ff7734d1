"""The ways to start a neuron's weights."""

import math
from collections.abc import Callable
from random import Random

from .._core.checks import check_choice, check_float
from ..engine import Value

type Init = Callable[[Random, int, int], float]  # draws one weight, given the layer's numbers of inputs and outputs

INITS: dict[str, Init] = {
    "uniform": lambda rng, nin, nout: rng.uniform(-1, 1),
    "xavier": lambda rng, nin, nout: rng.uniform(-1, 1) * math.sqrt(6 / (nin + nout)),
    "he": lambda rng, nin, nout: rng.gauss(0, 1) * math.sqrt(2 / nin),
    "small": lambda rng, nin, nout: rng.gauss(0, 1) * 0.01,
    "normal": lambda rng, nin, nout: rng.gauss(0, 1),
    "zeros": lambda rng, nin, nout: 0.0,
}


def starting_weights(init: str | Init, rng: Random, nin: int, nout: int) -> list[Value]:
    """The weights of one neuron, in a layer of `nout`."""
    try:
        draw = init if callable(init) else check_choice(INITS, init, "init")
        return [Value(check_float(draw(rng, nin, nout), "What init gives")) for _ in range(nin)]
    except (TypeError, ValueError) as error:
        error.add_note("init is a name, or a function such as lambda rng, nin, nout: rng.gauss(0, 1) / nin.")
        raise
