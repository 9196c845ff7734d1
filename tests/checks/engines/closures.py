"""A correct engine in which each result carries a closure."""

import math


class Number:
    def __init__(self, data, sources=()):
        self.data = data
        self.grad = 0.0
        self.sources = sources
        self._backward = lambda: None

    def __add__(self, rhs):
        rhs = lift(rhs)
        result = Number(self.data + rhs.data, (self, rhs))

        def spread():
            self.grad += result.grad
            rhs.grad += result.grad

        result._backward = spread
        return result

    def __mul__(self, rhs):
        rhs = lift(rhs)
        result = Number(self.data * rhs.data, (self, rhs))

        def spread():
            self.grad += result.grad * rhs.data
            rhs.grad += result.grad * self.data

        result._backward = spread
        return result

    def __pow__(self, k):
        result = Number(self.data**k, (self,))

        def spread():
            self.grad += result.grad * k * self.data ** (k - 1)

        result._backward = spread
        return result

    def relu(self):
        result = Number(max(self.data, 0.0), (self,))

        def spread():
            if self.data > 0:
                self.grad += result.grad

        result._backward = spread
        return result

    def tanh(self):
        result = Number(math.tanh(self.data), (self,))

        def spread():
            self.grad += result.grad * (1 - result.data**2)

        result._backward = spread
        return result

    def exp(self):
        result = Number(math.exp(self.data), (self,))

        def spread():
            self.grad += result.grad * result.data

        result._backward = spread
        return result

    def __neg__(self):
        return self * -1

    def __sub__(self, rhs):
        return self + -rhs

    def __truediv__(self, rhs):
        return self * rhs**-1

    def __radd__(self, lhs):
        return self + lhs

    def __rmul__(self, lhs):
        return self * lhs

    def __rsub__(self, lhs):
        return -self + lhs

    def __rtruediv__(self, lhs):
        return self**-1 * lhs

    def backward(self):
        finished = []
        collect(self, finished, set())
        self.grad = 1.0
        for number in reversed(finished):
            number._backward()


def lift(thing):
    return thing if isinstance(thing, Number) else Number(thing)


def collect(number, finished, met):
    if number not in met:
        met.add(number)
        for source in number.sources:
            collect(source, finished, met)
        finished.append(number)
