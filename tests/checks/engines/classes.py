"""A correct engine with a class for each op."""

import math


class Plus:
    def there(self, x, y):
        return x + y

    def back(self, grad, x, y):
        return grad, grad


class Minus:
    def there(self, x, y):
        return x - y

    def back(self, grad, x, y):
        return grad, -grad


class Times:
    def there(self, x, y):
        return x * y

    def back(self, grad, x, y):
        return grad * y, grad * x


class Over:
    def there(self, x, y):
        return x / y

    def back(self, grad, x, y):
        return grad / y, -grad * x / y**2


class Sine:
    def there(self, x):
        return math.sin(x)

    def back(self, grad, x):
        return (grad * math.cos(x),)


class Size:
    def there(self, x):
        return x if x > 0 else -x

    def back(self, grad, x):
        return (grad if x > 0 else -grad,)


class Number:
    def __init__(self, data, op=None, sources=()):
        self.data = data
        self.grad = 0.0
        self.op = op
        self.sources = sources
        self.depth = 1 + max([source.depth for source in sources], default=0)

    def __add__(self, rhs):
        return run(Plus(), self, rhs)

    def __sub__(self, rhs):
        return run(Minus(), self, rhs)

    def __mul__(self, rhs):
        return run(Times(), self, rhs)

    def __truediv__(self, rhs):
        return run(Over(), self, rhs)

    def __rsub__(self, lhs):
        return run(Minus(), lhs, self)

    def __rtruediv__(self, lhs):
        return run(Over(), lhs, self)

    def sin(self):
        return run(Sine(), self)

    def __abs__(self):
        return run(Size(), self)

    def backward(self):
        self.grad = 1.0
        waiting = [self]
        while waiting:
            number = max(waiting, key=lambda each: each.depth)
            waiting.remove(number)
            if number.op:
                shares = number.op.back(number.grad, *[source.data for source in number.sources])
                for source, share in zip(number.sources, shares):
                    source.grad += share
                    if source not in waiting:
                        waiting.append(source)


def run(op, *things):
    sources = [thing if isinstance(thing, Number) else Number(thing) for thing in things]
    return Number(op.there(*[source.data for source in sources]), op, sources)
