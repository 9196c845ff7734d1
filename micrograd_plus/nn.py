"""Neurons, layers and networks, all made of Values."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterable
from itertools import pairwise
from numbers import Integral
from typing import Any

from .compiler.rows import quick_outputs
from .engine import Value
from .functions import Inputs, as_items, maximum, weighted_sum
from .inputs import choose, count, real
from .tables import read_numbers, read_rows

Activation = str | Callable[[Value], Value]

ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "relu": lambda z: z.relu(),
    "leaky_relu": lambda z: z.leaky_relu(),
    "tanh": lambda z: z.tanh(),
    "sigmoid": lambda z: z.sigmoid(),
    "softplus": lambda z: z.softplus(),
    "linear": lambda z: z,
}

# Each draws one weight, given the random source and the layer's numbers of inputs and outputs.
INITS: dict[str, Callable[[Any, int, int], float]] = {
    "uniform": lambda rng, nin, nout: rng.uniform(-1, 1),
    "xavier": lambda rng, nin, nout: rng.uniform(-1, 1) * math.sqrt(6 / (nin + nout)),
    "he": lambda rng, nin, nout: rng.gauss(0, 1) * math.sqrt(2 / nin),
    "small": lambda rng, nin, nout: rng.gauss(0, 1) * 0.01,
}


class Module:
    """Anything with parameters. A subclass defines `__call__` and `parameters`.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope = Value(2.0)
    ...     def __call__(self, x):
    ...         return self.slope * x[0]
    ...     def parameters(self):
    ...         return [self.slope]
    >>> Line().predict([[1], [3]])
    [2.0, 6.0]
    """

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a __call__(self, x) method.")

    def parameters(self) -> list[Value]:
        """The Values that training adjusts."""
        return []

    def zero_grad(self) -> None:
        """Forget the gradients so far. Call it before each `backward()`."""
        for parameter in self.parameters():
            parameter.grad = 0.0

    def predict(self, X: Any) -> list[Any]:
        """The outputs for the rows of `X` as plain floats: one per row, or a list per row."""
        rows = read_rows(X, "X", input_count(self))
        return quick_outputs(self, rows) or [_plain(self(row)) for row in rows]


class Neuron(Module):
    """A weighted sum of its inputs plus a bias, passed through an activation.

    >>> neuron = Neuron(2, activation="tanh")
    >>> neuron([0, 0]).data
    0.0
    """

    activation: Activation = "relu"

    def __init__(
        self,
        nin: int,
        nonlin: bool = True,
        *,
        activation: Activation = "relu",
        init: str = "uniform",
        rng: Any = None,
        _layer_size: int = 1,
    ) -> None:
        if isinstance(nonlin, str) or callable(nonlin):
            raise TypeError(f"Pass the activation by name: Neuron({nin}, activation={nonlin!r}).")
        _function(activation)
        nin = count(nin, "The number of inputs")
        draw, rng = choose(INITS, init, "init"), random_source(rng)
        self.w = [Value(draw(rng, nin, _layer_size)) for _ in range(nin)]
        self.b = Value(0.0)
        name = getattr(activation, "__name__", "")  # Value.tanh is "tanh", which can be saved
        activation = name if name in ACTIVATIONS and activation is getattr(Value, name, None) else activation
        self.activation = activation if nonlin else "linear"

    def __call__(self, x: Any) -> Value:
        if type(x) is not Inputs:
            x = Inputs(x)
        if len(x) != len(self.w):
            raise ValueError(f"This neuron has {len(self.w)} weights, so it needs {len(self.w)} inputs, not {len(x)}.")
        kind = self.activation
        activate = (type(kind) is str and ACTIVATIONS.get(kind)) or _function(kind)
        return activate(weighted_sum(self.w, x, self.b))

    def parameters(self) -> list[Value]:
        return [*self.w, self.b]

    @property
    def nonlin(self) -> bool:
        """micrograd's switch between ReLU and no activation."""
        return self.activation != "linear"

    @nonlin.setter
    def nonlin(self, on: bool) -> None:
        if bool(on) != self.nonlin:
            self.activation = "relu" if on else "linear"

    def __repr__(self) -> str:
        kind = activation_name(self).title().replace("_", "").replace("Relu", "ReLU")
        return f"{kind}Neuron({len(self.w)})"


class Layer(Module):
    """Neurons side by side, all reading the same inputs. Takes the options of `Neuron`.

    >>> layer = Layer(3, 2, activation="linear")
    >>> layer.weights, layer.biases = [[1, 0, 0], [1, 1, 1]], [0, 10]
    >>> [out.data for out in layer([1, 2, 3])]
    [1.0, 16.0]
    """

    def __init__(self, nin: int, nout: int, *, rng: Any = None, **options: Any) -> None:
        nout, rng = count(nout, "The number of neurons"), random_source(rng)
        self.neurons = [Neuron(nin, rng=rng, _layer_size=nout, **options) for _ in range(nout)]

    def __call__(self, x: Any) -> Any:
        x = Inputs(x)
        return _one_or_all([neuron.__call__(x) for neuron in self.neurons])  # quicker than neuron(x)

    def parameters(self) -> list[Value]:
        return [parameter for neuron in self.neurons for parameter in neuron.parameters()]

    @property
    def weights(self) -> list[list[float]]:
        """A copy of the weights, one row per neuron. Assign a whole matrix to change them."""
        return [[weight.data for weight in neuron.w] for neuron in self.neurons]

    @weights.setter
    def weights(self, matrix: Any) -> None:
        rows = read_rows(matrix, "weights", input_count(self))
        if len(rows) != len(self.neurons):
            raise ValueError(f"weights needs one row per neuron, so {len(self.neurons)}, but it has {len(rows)}.")
        for neuron, row in zip(self.neurons, rows, strict=True):
            for weight, number in zip(neuron.w, row, strict=True):
                weight.data = number

    @property
    def biases(self) -> list[float]:
        """A copy of the biases, one per neuron. Assign a whole list to change them."""
        return [neuron.b.data for neuron in self.neurons]

    @biases.setter
    def biases(self, vector: Any) -> None:
        for neuron, number in zip(self.neurons, read_numbers(vector, "biases", len(self.neurons)), strict=True):
            neuron.b.data = number

    def __repr__(self) -> str:
        return f"Layer of [{', '.join(map(str, self.neurons))}]"


class Maxout(Module):
    """A layer whose units each take the largest of several weighted sums.

    `pieces` holds one linear `Layer` per sum.

    >>> unit = Maxout(1, 1)
    >>> unit.pieces[0].weights, unit.pieces[1].weights = [[1]], [[-1]]
    >>> unit.predict([-3, 2])
    [3.0, 2.0]
    """

    def __init__(self, nin: int, nout: int, pieces: int = 2, *, init: str = "uniform", rng: Any = None) -> None:
        rng = random_source(rng)
        self.pieces = [Layer(nin, nout, nonlin=False, init=init, rng=rng) for _ in range(count(pieces, "pieces"))]

    def __call__(self, x: Any) -> Any:
        x = Inputs(x)
        sums = [as_items(piece(x)) for piece in self.pieces]
        return _one_or_all([maximum(rivals) for rivals in zip(*sums, strict=True)])

    def parameters(self) -> list[Value]:
        return [parameter for piece in self.pieces for parameter in piece.parameters()]

    def __repr__(self) -> str:
        return f"Maxout({input_count(self)}, {output_count(self)}, pieces={len(self.pieces)})"


class MLP(Module):
    """Layers in a row. One output comes back as a Value, several as a list.

    >>> model = MLP(3, [4, 1], activation="tanh")
    >>> len(model.parameters())
    21
    """

    def __init__(
        self,
        nin: int,
        nouts: Iterable[int],
        *,
        activation: Activation = "relu",
        output_activation: Activation = "linear",
        init: str = "uniform",
        rng: Any = None,
    ) -> None:
        if not isinstance(nouts, Iterable):
            raise TypeError(f"nouts is a list of layer sizes, such as [4, 4, 1], not {nouts!r}.")
        shapes = list(pairwise([nin, *nouts]))
        if not shapes:
            raise ValueError("nouts is empty, but a network needs at least one layer. Try [1].")
        _function(activation)  # a mistyped name is an error even where there is no hidden layer to use it
        activations, rng = [activation] * (len(shapes) - 1) + [output_activation], random_source(rng)
        self.layers: list[Any] = [
            Layer(*shape, activation=kind, init=init, rng=rng) for shape, kind in zip(shapes, activations, strict=True)
        ]

    def __call__(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x

    def parameters(self) -> list[Value]:
        return [parameter for layer in self.layers for parameter in layer.parameters()]

    def summary(self) -> str:
        """A table of the layers: the shape of the weights, the activation and the parameter count.

        >>> print(MLP(3, [4, 1]).summary())
        layer  weights     activation  parameters
        0      (4, 3)      relu        16
        1      (1, 4)      linear      5
        total                          21
        """
        rows: list[tuple[Any, ...]] = [("layer", "weights", "activation", "parameters")]
        for i, layer in enumerate(self.layers):
            shape = f"({output_count(layer)}, {input_count(layer)})"
            rows.append((i, shape, activation_name(layer), len(layer.parameters())))
        rows.append(("total", "", "", len(self.parameters())))
        return Text("\n".join("{:<6} {:<11} {:<11} {}".format(*row) for row in rows))

    def __repr__(self) -> str:
        return f"MLP of [{', '.join(map(str, self.layers))}]"


class Text(str):
    """A string that a notebook or a prompt shows as it would be printed."""

    def __repr__(self) -> str:
        return str(self)


def parts(model: Any) -> list[Any]:
    """The modules that a built-in model is directly made of."""
    for kind, name in ((MLP, "layers"), (Layer, "neurons"), (Maxout, "pieces")):
        if isinstance(model, kind):
            return list(getattr(model, name, ()))
    return []


def input_count(model: Any) -> int | None:
    """How many inputs a model takes. None if only its own `__call__` can know."""
    if type(model).__call__ is Neuron.__call__:
        return len(model.w)
    built_in = type(model).__call__ in (Layer.__call__, Maxout.__call__, MLP.__call__)
    return input_count(parts(model)[0]) if built_in else None


def output_count(layer: Any) -> int:
    """How many units a `Layer` or `Maxout` has. A lone neuron is a layer of one."""
    return len(parts(layer.pieces[0] if isinstance(layer, Maxout) else layer)) or 1


def activation_name(module: Any) -> str:
    """What to call the activation of a neuron or a layer."""
    if isinstance(module, Layer):
        return "/".join(dict.fromkeys(map(activation_name, module.neurons)))
    if not isinstance(module, Neuron):
        return type(module).__name__.lower()
    kind = module.activation
    return kind if isinstance(kind, str) else getattr(kind, "__name__", getattr(kind, "name", "custom")).strip("<>")


def random_source(rng: Any) -> Any:
    """Where to draw from: `random` itself for None, a new generator for a seed, or the `random.Random` given."""
    if rng is None:
        return random
    if isinstance(rng, Integral):
        return random.Random(int(rng))
    if not hasattr(rng, "gauss"):
        raise TypeError(f"Expected a whole number as the seed, or a random.Random, but got {rng!r:.60}.")
    return rng


def _function(activation: Activation) -> Callable[[Value], Value]:
    return activation if callable(activation) else choose(ACTIVATIONS, activation, "activation")


def _one_or_all(outputs: list[Value]) -> Any:
    return outputs[0] if len(outputs) == 1 else outputs


def _plain(output: Any) -> Any:
    if isinstance(output, (list, tuple)):
        return [_plain(each) for each in output]
    return real(output.data if isinstance(output, Value) else output, "The output of a model")
