"""Closures with slots and a tuple. A plain number gets no node, and nodes are ordered by counting their users."""

import math


class Var:
    __slots__ = ("_backward", "_children", "_op", "data", "grad")

    def __init__(self, data, children=(), op=""):
        self.data, self._children, self._op = data, children, op
        self.grad = 0.0
        self._backward = lambda: None

    def __add__(self, other):
        is_var = isinstance(other, Var)
        out = Var(self.data + (other.data if is_var else other), (self, other) if is_var else (self,), "+")

        def back():
            self.grad += out.grad
            if isinstance(other, Var):
                other.grad += out.grad

        out._backward = back
        return out

    def __mul__(self, other):
        is_var = isinstance(other, Var)
        out = Var(self.data * (other.data if is_var else other), (self, other) if is_var else (self,), "*")

        def back():
            if isinstance(other, Var):
                self.grad += other.data * out.grad
                other.grad += self.data * out.grad
            else:
                self.grad += other * out.grad

        out._backward = back
        return out

    def __pow__(self, k):
        out = Var(self.data**k, (self,), "pow")

        def back():
            self.grad += k * self.data ** (k - 1) * out.grad

        out._backward = back
        return out

    def log(self):
        out = Var(math.log(self.data), (self,), "ln")

        def back():
            self.grad += out.grad / self.data

        out._backward = back
        return out

    __radd__, __rmul__ = __add__, __mul__

    def backward(self):
        users, found = {self: 0}, [self]
        for node in found:
            for source in node._children:
                if source not in users:
                    found.append(source)
                users[source] = users.get(source, 0) + 1
        self.grad = 1.0
        ready = [self]
        for node in ready:
            node._backward()
            for source in node._children:
                users[source] -= 1
                if not users[source]:
                    ready.append(source)


Value = Var
