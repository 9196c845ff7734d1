"""Stored slopes, with names for the ops, and slopes that are read by position."""

import math


class Scalar:
    __slots__ = ("_children", "_local_grads", "_op", "data", "grad")

    def __init__(self, data, children=(), slopes=(), op=""):
        self.data, self._children, self._local_grads, self._op = data, children, slopes, op
        self.grad = 0

    def __add__(self, other):
        other = lift(other)
        return Scalar(self.data + other.data, (self, other), (1, 1), "+")

    def __mul__(self, other):
        other = lift(other)
        return Scalar(self.data * other.data, (self, other), (other.data, self.data), "*")

    def __pow__(self, k):
        return Scalar(self.data**k, (self,), (k * self.data ** (k - 1),), f"^{k}")

    def log(self):
        return Scalar(math.log(self.data), (self,), (1 / self.data,), "log")

    def tanh(self):
        t = math.tanh(self.data)
        return Scalar(t, (self,), (1 - t * t,), "tanh")

    def relu(self):
        return Scalar(max(self.data, 0), (self,), (float(self.data > 0),), "relu")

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
            for i, source in enumerate(node._children):
                source.grad += node._local_grads[i] * node.grad


def lift(x):
    return x if isinstance(x, Scalar) else Scalar(x)


Value = Scalar
