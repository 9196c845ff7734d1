"""Closures and a set, with `-` and `/` as ops of their own, words for names, and a walk that is a loop."""

import math


class Node:
    def __init__(self, data, inputs=(), op=None):
        self.data, self._prev, self._op = data, set(inputs), op
        self.grad = 0.0
        self._backward = None

    def __add__(self, other):
        other = lift(other)
        out = Node(self.data + other.data, [self, other], "add")

        def rule():
            self.grad += out.grad
            other.grad += out.grad

        out._backward = rule
        return out

    def __sub__(self, other):
        other = lift(other)
        out = Node(self.data - other.data, [self, other], "sub")

        def rule():
            self.grad += out.grad
            other.grad += -out.grad

        out._backward = rule
        return out

    def __mul__(self, other):
        other = lift(other)
        out = Node(self.data * other.data, [self, other], "mul")

        def rule():
            self.grad += other.data * out.grad
            other.grad += self.data * out.grad

        out._backward = rule
        return out

    def __truediv__(self, other):
        other = lift(other)
        out = Node(self.data / other.data, [self, other], "div")

        def rule():
            self.grad += out.grad / other.data
            other.grad += -out.grad * self.data / other.data**2

        out._backward = rule
        return out

    def sigmoid(self):
        out = Node(1 / (1 + math.exp(-self.data)), [self], "sigmoid")

        def rule():
            self.grad += out.data * (1 - out.data) * out.grad

        out._backward = rule
        return out

    def sin(self):
        out = Node(math.sin(self.data), [self], "sin")

        def rule():
            self.grad += math.cos(self.data) * out.grad

        out._backward = rule
        return out

    def __rsub__(self, other):
        return lift(other) - self

    __radd__, __rmul__ = __add__, __mul__

    def backward(self):
        finished, met, stack = [], set(), [(self, False)]
        while stack:
            node, is_done = stack.pop()
            if is_done:
                finished.append(node)
            elif node not in met:
                met.add(node)
                stack.append((node, True))
                stack.extend((source, False) for source in node._prev)
        self.grad = 1.0
        for node in reversed(finished):
            if node._backward:
                node._backward()


def lift(x):
    return x if isinstance(x, Node) else Node(x)


Value = Node
