"""microgpt's style: slots, stored slopes, and no names for the ops."""

import math


class Value:
    __slots__ = ("_children", "_local_grads", "data", "grad")

    def __init__(self, data, children=(), slopes=()):
        self.data, self._children, self._local_grads = data, children, slopes
        self.grad = 0

    def __add__(self, other):
        other = lift(other)
        return Value(self.data + other.data, (self, other), (1, 1))

    def __mul__(self, other):
        other = lift(other)
        return Value(self.data * other.data, (self, other), (other.data, self.data))

    def __pow__(self, k):
        return Value(self.data**k, (self,), (k * self.data ** (k - 1),))

    def log(self):
        return Value(math.log(self.data), (self,), (1 / self.data,))

    def tanh(self):
        t = math.tanh(self.data)
        return Value(t, (self,), (1 - t * t,))

    def relu(self):
        return Value(max(self.data, 0), (self,), (float(self.data > 0),))

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    __radd__, __rmul__ = __add__, __mul__

    def backward(self):
        finished, met = [], set()

        def collect(node):
            if node not in met:
                met.add(node)
                for source in node._children:
                    collect(source)
                finished.append(node)

        collect(self)
        self.grad = 1
        for node in reversed(finished):
            for source, slope in zip(node._children, node._local_grads):
                source.grad += slope * node.grad


def lift(x):
    return x if isinstance(x, Value) else Value(x)
