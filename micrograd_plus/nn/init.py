"""The ways to start a neuron's weights."""

import math
from collections.abc import Callable
from random import Random

type Init = Callable[[Random, int, int], float]  # draws one weight, given the layer's numbers of inputs and outputs

INITS: dict[str, Init] = {
    "uniform": lambda rng, nin, nout: rng.uniform(-1, 1),
    "xavier": lambda rng, nin, nout: rng.uniform(-1, 1) * math.sqrt(6 / (nin + nout)),
    "he": lambda rng, nin, nout: rng.gauss(0, 1) * math.sqrt(2 / nin),
    "small": lambda rng, nin, nout: rng.gauss(0, 1) * 0.01,
}
