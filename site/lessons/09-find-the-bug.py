"""Find the bug in your own engine

This Value class is a whole autograd engine, of the kind that
you might write yourself. It runs without an error, but two of
its lines are wrong. check_graph works out the true gradients,
and shows where yours first go astray. Tick grade_it to try
each operation in many ways with check_engine.

This is the last lesson. The course, under Manual, goes on.

Try it: mend the first bug, so that every gradient is right.
Then tick square_it, which uses one Value twice. Why did the
second bug hide?
"""

import math

from micrograd_plus import check_engine, check_graph

square_it = False  # @param {type: "boolean"}
grade_it = False  # @param {type: "boolean"}


class Value:
    def __init__(self, data, inputs=(), op=""):
        self.data, self.grad = data, 0.0
        self._prev, self._op = inputs, op
        self._backward = lambda: None

    def __add__(self, other):
        if not isinstance(other, Value):
            other = Value(other)
        out = Value(
            self.data + other.data, (self, other), "+"
        )

        def _backward():
            self.grad += out.grad
            other.grad += out.grad

        out._backward = _backward
        return out

    def __mul__(self, other):
        if not isinstance(other, Value):
            other = Value(other)
        out = Value(
            self.data * other.data, (self, other), "*"
        )

        def _backward():
            self.grad += other.data * out.grad
            other.grad = self.data * out.grad

        out._backward = _backward
        return out

    def tanh(self):
        out = Value(math.tanh(self.data), (self,), "tanh")

        def _backward():
            self.grad += (1 - out.data) * out.grad

        out._backward = _backward
        return out

    def backward(self):
        in_order = []  # each Value comes after its inputs

        def visit(node):
            if node not in in_order:
                for source in node._prev:
                    visit(source)
                in_order.append(node)

        visit(self)
        self.grad = 1.0
        for node in reversed(in_order):
            node._backward()


w, x, b = Value(0.5), Value(2.0), Value(-0.25)
wx = w * x
z = wx + b
out = z.tanh()
if square_it:
    a = out
    out = a * a
out.backward()

grades = check_engine(Value) if grade_it else None
grades

report = check_graph(out)
print(f"Your gradient of w: {w.grad:.4f}")
print(f"The true one:       {report.true_grad(w):.4f}")
report
