"""A correct engine in which each result stores its slopes, and one loop does the chain rule."""

import math


class Number:
    def __init__(self, data, links=()):
        self.data = data
        self.grad = 0.0
        self.links = links

    def __add__(self, rhs):
        if not isinstance(rhs, Number):
            rhs = Number(rhs)
        return Number(self.data + rhs.data, [(self, 1), (rhs, 1)])

    def __mul__(self, rhs):
        if not isinstance(rhs, Number):
            rhs = Number(rhs)
        return Number(self.data * rhs.data, [(self, rhs.data), (rhs, self.data)])

    def __pow__(self, k):
        return Number(self.data**k, [(self, k * self.data ** (k - 1))])

    def log(self):
        return Number(math.log(self.data), [(self, 1 / self.data)])

    def exp(self):
        height = math.exp(self.data)
        return Number(height, [(self, height)])

    def relu(self):
        on = 1.0 if self.data > 0 else 0.0
        return Number(self.data * on, [(self, on)])

    def sigmoid(self):
        share = 1 / (1 + math.exp(-self.data))
        return Number(share, [(self, share * (1 - share))])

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
        return lhs + -self

    def backward(self):
        finished = []
        met = set()
        stack = [(self, False)]
        while stack:
            number, is_done = stack.pop()
            if is_done:
                finished.append(number)
            elif number not in met:
                met.add(number)
                stack.append((number, True))
                for source, _ in number.links:
                    stack.append((source, False))
        self.grad = 1.0
        for number in reversed(finished):
            for source, slope in number.links:
                source.grad += slope * number.grad
