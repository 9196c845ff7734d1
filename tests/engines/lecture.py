"""micrograd's style: closures, a set of inputs, labels, and a recursive walk."""

import math


class Value:
    def __init__(self, data, _children=(), _op="", label=""):
        self.data, self.label = data, label
        self.grad = 0.0
        self._prev, self._op = set(_children), _op
        self._backward = lambda: None

    def __add__(self, other):
        other = lift(other)
        out = Value(self.data + other.data, (self, other), "+")

        def spread():
            self.grad += out.grad
            other.grad += out.grad

        out._backward = spread
        return out

    def __mul__(self, other):
        other = lift(other)
        out = Value(self.data * other.data, (self, other), "*")

        def spread():
            self.grad += out.grad * other.data
            other.grad += out.grad * self.data

        out._backward = spread
        return out

    def __pow__(self, k):
        out = Value(self.data**k, (self,), f"**{k}")

        def spread():
            self.grad += out.grad * k * self.data ** (k - 1)

        out._backward = spread
        return out

    def tanh(self):
        t = math.tanh(self.data)
        out = Value(t, (self,), "tanh")

        def spread():
            self.grad += out.grad * (1 - t**2)

        out._backward = spread
        return out

    def relu(self):
        out = Value(max(self.data, 0.0), (self,), "ReLU")

        def spread():
            self.grad += out.grad * (self.data > 0)

        out._backward = spread
        return out

    def exp(self):
        out = Value(math.exp(self.data), (self,), "exp")

        def spread():
            self.grad += out.grad * out.data

        out._backward = spread
        return out

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    def __truediv__(self, other):
        return self * other**-1

    __radd__, __rmul__ = __add__, __mul__

    def backward(self):
        finished = []
        collect(self, finished, set())
        self.grad = 1.0
        for node in reversed(finished):
            node._backward()


def lift(x):
    return x if isinstance(x, Value) else Value(x)


def collect(node, finished, met):
    if node not in met:
        met.add(node)
        for source in node._prev:
            collect(source, finished, met)
        finished.append(node)
