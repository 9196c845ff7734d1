"""Neurons, layers and networks, all made of Values."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, override

from .._core.checks import Seed, check_flag, check_int, random_source
from .._core.fields import Parts, Setting, Weight, Weights, fields_like
from .._core.text import Text
from .._core.trust import traceable
from ..data.columns import in_order
from ..data.tables import read_numbers, read_rows
from ..engine import Value
from .activations import ActivationLike, activate, check_activation, check_activation_name
from .init import Init, starting_weights
from .module import Module, Sizes, check_inputs, one_or_all, sizes_of
from .sequential import Sequential
from .weighted_sum import Row, weighted_sum
from .weights import Numbers


class Neuron(Module):
    """A weighted sum of its inputs plus a bias, passed through an activation.

    Args:
        nin: The number of inputs.
        nonlin: micrograd's switch. False means no activation.
        activation: "relu", "leaky_relu", "tanh", "sigmoid", "softplus", "gelu", "linear", or a function of one Value.
        init: How the weights start: "uniform" (from -1 to 1), "xavier", "he", "normal" (with a spread of 1), "small"
            (0.01), "zeros", or a function of `(rng, nin, nout)` that gives one weight. The bias starts at 0.
        rng: A seed or a `random.Random`. Without it, the weights follow `random.seed`.

    Attributes:
        w: The weights, a list of Values.
        b: The bias, a Value.

    >>> neuron = Neuron(2, activation="tanh")
    >>> neuron([0, 0]).data
    0.0
    """

    activation: ActivationLike = "relu"
    learn_bias = True
    fields = {
        "activation": Setting(check_activation_name),
        "learn_bias": Setting(check_flag, optional=True),
        "w": Weights(saved_as="weights"),
        "b": Weight(saved_as="bias"),
    }

    def __init__(
        self,
        nin: int,
        nonlin: bool = True,
        *,
        activation: ActivationLike = "relu",
        init: str | Init = "uniform",
        rng: Seed = None,
        _layer_size: int = 1,
    ) -> None:
        if isinstance(nonlin, str) or callable(nonlin):
            raise TypeError(f"Pass the activation by name: Neuron({nin}, activation={nonlin!r}).")
        activation, nin = check_activation(activation), check_int(nin, "The number of inputs")
        self.w = starting_weights(init, random_source(rng), nin, _layer_size)
        self.b = Value(0.0)
        self.activation = activation if nonlin else "linear"

    @traceable
    def __call__(self, x: object) -> Value:
        if self.data_spec.columns:  # it has learned from a data frame
            x = in_order(x, self.data_spec.columns)
        z = weighted_sum(self.w, x, self.b)  # w[0] * x[0] + w[1] * x[1] + ... + b, as one node
        return activate(self.activation, z)

    @override
    def searched_parts(self) -> Iterable[tuple[str, object]]:
        return [(step, part) for step, part in super().searched_parts() if self.learn_bias or step != ".b"]

    @property
    def nonlin(self) -> bool:
        """micrograd's switch between ReLU and no activation."""
        return self.activation != "linear"

    @nonlin.setter
    def nonlin(self, on: bool) -> None:
        if bool(on) != self.nonlin:
            self.activation = "relu" if on else "linear"

    @override
    def known_sizes(self) -> Sizes:
        return Sizes(len(self.w), 1)

    @traceable
    def __repr__(self) -> str:
        kind = activation_name(self).title().replace("_", "").replace("Relu", "ReLU")
        return f"{kind}Neuron({len(self.w)})"


class Layer(Module):
    """`nout` neurons side by side, in `neurons`, all reading the same `nin` inputs. Takes the options of `Neuron`.

    >>> layer = Layer(3, 2, activation="linear")
    >>> layer.weights, layer.biases = [[1, 0, 0], [1, 1, 1]], [0, 10]
    >>> [out.data for out in layer([1, 2, 3])]
    [1.0, 16.0]
    """

    fields = {"neurons": Parts()}

    def __init__(self, nin: int, nout: int, *, rng: Seed = None, **options: Any) -> None:
        nout, rng = check_int(nout, "The number of neurons"), random_source(rng)
        self.neurons = [Neuron(nin, rng=rng, _layer_size=nout, **options) for _ in range(nout)]

    @traceable
    def __call__(self, x: object) -> Any:
        row = Row(in_order(x, self.data_spec.columns))  # read once, for all the neurons
        return one_or_all([neuron(row) for neuron in self.neurons])

    @override
    def searched_parts(self) -> Iterable[tuple[str, object]]:
        """Plain neurons give their weights in one list, which makes `zero_grad` several times quicker."""
        if not all(map(_is_plain, self.neurons)):
            return super().searched_parts()
        weights = [weight for neuron in self.neurons for weight in (*neuron.w, neuron.b)]
        return [(step, weights if step == ".neurons" else part) for step, part in super().searched_parts()]

    @property
    def weights(self) -> list[list[float]]:
        """The weights as they are now, one row per neuron. Assign to it, or to an item, to change them."""
        return Numbers([neuron.w for neuron in self.neurons])

    @weights.setter
    def weights(self, matrix: object) -> None:
        rows = read_rows(matrix, "weights", self.known_sizes().inputs)
        if len(rows) != len(self.neurons):
            raise ValueError(f"weights needs one row per neuron, so {len(self.neurons)}, but it has {len(rows)}.")
        self.weights[:] = rows

    @property
    def biases(self) -> list[float]:
        """The biases as they are now, one per neuron. Assign to it, or to an item, to change them."""
        return Numbers([neuron.b for neuron in self.neurons])

    @biases.setter
    def biases(self, vector: object) -> None:
        self.biases[:] = read_numbers(vector, "biases", len(self.neurons))

    @property
    def weight_grads(self) -> list[list[float]]:
        """The gradients of `weights`, in the same shape."""
        return [[weight.grad for weight in neuron.w] for neuron in self.neurons]

    @property
    def bias_grads(self) -> list[float]:
        """The gradients of `biases`."""
        return [neuron.b.grad for neuron in self.neurons]

    @override
    def known_sizes(self) -> Sizes:
        return Sizes(sizes_of(self.neurons[0]).inputs, len(self.neurons))

    @override
    def check_fields(self) -> None:
        if not all(isinstance(neuron, Neuron) for neuron in self.neurons):
            raise ValueError("neurons must all be neurons.")
        check_inputs("neurons", self.neurons, lambda before: before.inputs)

    @traceable
    def __repr__(self) -> str:
        return f"Layer of [{', '.join(map(str, self.neurons))}]"


def _is_plain(neuron: Neuron) -> bool:
    return type(neuron) is Neuron and type(neuron.activation) is str and vars(neuron).keys() <= _PLAIN_ATTRIBUTES


_PLAIN_ATTRIBUTES = {"w", "b", "activation", "training"}


class MLP(Sequential):
    """Layers in a row. One output comes back as a Value, several as a list.

    The hidden layers use `activation`, by default ReLU, and the last one `output_activation`, by default none.
    It is a `Sequential` whose `layers` have the sizes in `nouts`. `init` and `rng` are those of `Neuron`.

    >>> model = MLP(3, [4, 1], activation="tanh")
    >>> len(model.parameters())
    21
    """

    fields = {"layers": Parts()}

    def __init__(
        self,
        nin: int,
        nouts: Iterable[int],
        *,
        activation: ActivationLike | None = None,
        output_activation: ActivationLike | None = None,
        init: str | Init = "uniform",
        rng: Seed = None,
    ) -> None:
        if not isinstance(nouts, Iterable):
            raise TypeError(f"nouts is a list of layer sizes, such as [4, 4, 1], not {nouts!r}.")
        shapes = list(pairwise([nin, *nouts]))
        if not shapes:
            raise ValueError("nouts is empty, but a network needs at least one layer. Try [1].")
        if activation is not None:
            check_activation(activation)
            if len(shapes) == 1 and output_activation is None and activation != "linear":
                raise ValueError("activation is for hidden layers, and this network has none. Set output_activation.")
        activation, output_activation = activation or "relu", output_activation or "linear"
        rng, (*hidden, last) = random_source(rng), shapes
        self.layers = [Layer(*shape, activation=activation, init=init, rng=rng) for shape in hidden]
        self.layers.append(Layer(*last, activation=output_activation, init=init, rng=rng))

    def summary(self) -> str:
        """A table of the layers: the shape of the weights, the activation and the parameter count.

        >>> print(MLP(3, [4, 1]).summary())
        layer  weights     activation  parameters
        1      (4, 3)      relu        16
        2      (1, 4)      linear      5
        total                          21
        """
        rows: list[tuple[object, ...]] = [("layer", "weights", "activation", "parameters")]
        for i, layer in enumerate(self.layers, 1):
            sizes, is_dense = sizes_of(layer), isinstance(layer, Module) and not any(fields_like(layer, Weights))
            shape = f"({sizes.outputs}, {sizes.inputs})" if sizes.inputs and (is_dense or sizes.outputs == 1) else "-"
            rows.append((i, shape, activation_name(layer), len(list(layer.parameters()))))
        rows.append(("total", "", "", len(list(self.parameters()))))
        return Text("\n".join("{:<6} {:<11} {:<11} {}".format(*row) for row in rows))

    @traceable
    def __repr__(self) -> str:
        return f"MLP of [{', '.join(map(str, self.layers))}]"


def activation_name(layer: object) -> str:
    """What to call the activation of a neuron or a layer. Any other layer goes by its class."""
    if isinstance(layer, Layer):
        return "/".join(dict.fromkeys(map(activation_name, layer.neurons)))
    if not isinstance(layer, Neuron):
        return type(layer).__name__.lower()
    if isinstance(layer.activation, str):
        return layer.activation
    return getattr(layer.activation, "__name__", getattr(layer.activation, "name", "custom")).strip("<>")
