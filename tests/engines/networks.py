"""The lecture's kind of network, for any Value class."""

import random


class Neuron:
    def __init__(self, cls, nin, activation="tanh"):
        self.w, self.b = [cls(random.uniform(-1, 1)) for _ in range(nin)], cls(random.uniform(-1, 1))
        self.kind = activation

    def __call__(self, x):
        z = sum((w * xi for w, xi in zip(self.w, x)), self.b)
        return getattr(z, self.kind)() if self.kind else z

    def parameters(self):
        return [*self.w, self.b]


class Layer:
    def __init__(self, cls, nin, nout, activation="tanh"):
        self.neurons = [Neuron(cls, nin, activation) for _ in range(nout)]

    def __call__(self, x):
        outputs = [neuron(x) for neuron in self.neurons]
        return outputs[0] if len(outputs) == 1 else outputs

    def parameters(self):
        return [p for neuron in self.neurons for p in neuron.parameters()]


class MLP:
    def __init__(self, cls, sizes, activation="tanh", last="tanh"):
        kinds = [activation] * (len(sizes) - 2) + [last]
        self.layers = [Layer(cls, nin, nout, kind) for nin, nout, kind in zip(sizes, sizes[1:], kinds)]

    def __call__(self, x):
        for layer in self.layers:
            x = layer(x)
        return x

    def parameters(self):
        return [p for layer in self.layers for p in layer.parameters()]


def squared_error(model, X, y):
    return sum((model(row) - target) ** 2 for row, target in zip(X, y))
