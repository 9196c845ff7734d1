"""One helper makes every closure, nodes compare by their numbers, and `backward()` goes by the order of birth."""

import itertools
import math

births = itertools.count()


class Number:
    def __init__(self, data, inputs=(), op=""):
        self.data, self._prev, self._op, self.birth = data, list(inputs), op, next(births)
        self.grad = 0.0
        self._backward = lambda: None

    def __eq__(self, other):
        return self.data == lift(other).data

    def __add__(self, other):
        other = lift(other)
        return made("+", self.data + other.data, [self, other], [1.0, 1.0])

    def __sub__(self, other):
        other = lift(other)
        return made("-", self.data - other.data, [self, other], [1.0, -1.0])

    def __mul__(self, other):
        other = lift(other)
        return made("*", self.data * other.data, [self, other], [other.data, self.data])

    def __neg__(self):
        return made("neg", -self.data, [self], [-1.0])

    def exp(self):
        return made("exp", math.exp(self.data), [self], [math.exp(self.data)])

    def tanh(self):
        return made("tanh", math.tanh(self.data), [self], [1 / math.cosh(self.data) ** 2])

    __radd__, __rmul__ = __add__, __mul__

    def backward(self):
        found, waiting = {}, [self]
        while waiting:
            node = waiting.pop()
            if node.birth not in found:
                found[node.birth] = node
                waiting.extend(node._prev)
        self.grad = 1.0
        for birth in sorted(found, reverse=True):
            found[birth]._backward()


def lift(x):
    return x if isinstance(x, Number) else Number(x)


def made(op, data, inputs, slopes):
    out = Number(data, inputs, op)

    def back():
        for source, slope in zip(inputs, slopes):
            source.grad += slope * out.grad

    out._backward = back
    return out


Value = Number
