"""Every op, beside an independent statement of it in mpmath and the inputs on which it is smooth."""

from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp
from hypothesis import strategies as st

import micrograd_plus as mg
from micrograd_plus import math, ops
from micrograd_plus.nn import perceptron
from micrograd_plus.training import losses

mp.mp.dps = 60

positive = st.floats(0.05, 8)
nonzero = positive | positive.map(lambda x: -x)
number = nonzero | st.just(0.0)
inside_one = st.floats(0.02, 0.98) | st.floats(-0.98, -0.02) | st.just(0.0)
unit = st.floats(0.02, 0.98)


def some(low=1):
    return st.lists(number, min_size=low, max_size=7)


sevenths = st.integers(-50, 50).map(lambda k: k / 7)
distinct = st.lists(sevenths, min_size=1, max_size=6, unique=True)
three_distinct = st.lists(sevenths, min_size=3, max_size=3, unique=True)


@dataclass
class Entry:
    op: ops.Op
    ours: Callable
    exact: Callable
    inputs: st.SearchStrategy
    slopes_of: Callable | None = None  # where the slopes are on purpose those of another function
    fixed: tuple = ()  # the inputs that are plain numbers


def entry(op, ours, exact, *inputs, **options):
    return Entry(op, ours, exact, st.tuples(*inputs), **options)


def exact_dot(*xs):
    n = len(xs) // 2
    return mp.fdot(xs[:n], xs[n : 2 * n]) + (xs[-1] if len(xs) % 2 else 0)


CATALOGUE = [
    entry(ops.ADD, lambda x, y: x + y, lambda x, y: x + y, number, number),
    entry(ops.SUB, lambda x, y: x - y, lambda x, y: x - y, number, number),
    entry(ops.MUL, lambda x, y: x * y, lambda x, y: x * y, number, number),
    entry(ops.DIV, lambda x, y: x / y, lambda x, y: x / y, number, nonzero),
    entry(ops.NEG, lambda x: -x, lambda x: -x, number),
    entry(ops.ABS, abs, mp.fabs, nonzero),
    entry(ops.POW, lambda x, y: x**y, mp.power, positive, number),
    entry(ops.FIXED_POW, lambda x, k: x**k, mp.power, nonzero, st.integers(-3, 4), fixed=(1,)),
    entry(ops.EXP, lambda x: x.exp(), mp.exp, number),
    entry(ops.LOG, lambda x: x.log(), mp.log, positive),
    entry(ops.SQRT, lambda x: x.sqrt(), mp.sqrt, positive),
    entry(ops.SIN, lambda x: x.sin(), mp.sin, number),
    entry(ops.COS, lambda x: x.cos(), mp.cos, number),
    entry(ops.TANH, lambda x: x.tanh(), mp.tanh, number),
    entry(ops.SIGMOID, lambda x: x.sigmoid(), lambda x: 1 / (1 + mp.exp(-x)), number),
    entry(ops.SOFTPLUS, lambda x: x.softplus(), lambda x: mp.log(1 + mp.exp(x)), number),
    entry(ops.RELU, lambda x: x.relu(), lambda x: max(x, 0), nonzero),
    entry(ops.LEAKY_RELU, lambda x, k: x.leaky_relu(k), lambda x, k: x if x > 0 else k * x, nonzero, unit),
    entry(ops.GELU, lambda x: x.gelu(), lambda x: x * mp.ncdf(x), number),
    entry(ops.NORMAL_CDF, ops.NORMAL_CDF, mp.ncdf, number),
    Entry(ops.CLIP, ops.CLIP, lambda x, low, high: min(max(x, low), high), three_distinct),
    Entry(ops.DOT, ops.DOT, exact_dot, some(2)),
    Entry(ops.TOTAL, lambda *xs: mg.total(xs), lambda *xs: mp.fsum(xs), some()),
    Entry(ops.MEAN, lambda *xs: mg.mean(xs), lambda *xs: mp.fsum(xs) / len(xs), some()),
    Entry(ops.LOGSUMEXP, lambda *xs: mg.logsumexp(xs), lambda *xs: mp.log(mp.fsum(map(mp.exp, xs))), some()),
    Entry(ops.MAXIMUM, mg.maximum, lambda *xs: max(xs), distinct),
    Entry(ops.MINIMUM, mg.minimum, lambda *xs: min(xs), distinct),
    entry(ops.STEP, ops.STEP, lambda x: mp.mpf(x > 0), nonzero),
    entry(ops.SIGN, ops.SIGN, mp.sign, nonzero),
    entry(ops.SAME, ops.SAME, lambda x, y: mp.mpf(x == y), st.floats(1, 2), st.floats(3, 4)),
    entry(ops.SAFE_MUL, ops.SAFE_MUL, lambda x, y: x * y, number, number),
    entry(ops.SAFE_SUB, ops.SAFE_SUB, lambda x, y: x - y, number, number),
    entry(ops.SAFE_POW, ops.SAFE_POW, mp.power, positive, number),
    entry(ops.SAFE_LOG, ops.SAFE_LOG, mp.log, positive),
    entry(ops.IDENTITY, ops.IDENTITY, lambda x: x, number),
    entry(ops.DETACH, ops.DETACH, lambda x: x, number, slopes_of=lambda x: mp.mpf(0)),
    entry(math.LOG_BASE, math.log, mp.log, positive, st.floats(1.2, 8) | st.floats(0.1, 0.8)),
    entry(math.LOG1P, math.log1p, mp.log1p, positive | inside_one),
    entry(math.TAN, math.tan, mp.tan, inside_one | st.floats(2, 4)),
    entry(math.ASIN, math.asin, mp.asin, inside_one),
    entry(math.ACOS, math.acos, mp.acos, inside_one),
    entry(math.ATAN, math.atan, mp.atan, number),
    entry(math.ATAN2, math.atan2, mp.atan2, nonzero, number),
    entry(math.SINH, math.sinh, mp.sinh, number),
    entry(math.COSH, math.cosh, mp.cosh, number),
    entry(math.ERF, math.erf, mp.erf, number),
    Entry(math.HYPOT, math.hypot, lambda *xs: mp.norm(xs), st.lists(nonzero, min_size=1, max_size=4)),
    entry(math.ONE_MINUS_SQUARE, math.ONE_MINUS_SQUARE, lambda x: 1 - x * x, number),
    entry(math.SAFE_DIV, math.SAFE_DIV, lambda x, y: x / y, number, positive),
    entry(perceptron.FIRE, perceptron.FIRE, lambda x: mp.mpf(x > 0), nonzero, slopes_of=lambda x: x),
    entry(losses.SIGN_LABEL, losses.SIGN_LABEL, lambda t: t, st.sampled_from([-1.0, 1.0])),
    entry(losses.PROBABILITY, losses.PROBABILITY, lambda t: t, unit),
    entry(losses.PICK, losses.PICK, lambda k, *xs: xs[int(k)], st.integers(0, 1), number, number, fixed=(0,)),
    entry(
        losses.BINARY_CROSS_ENTROPY,
        losses.BINARY_CROSS_ENTROPY,
        lambda p, t: -t * mp.log(p) - (1 - t) * mp.log(1 - p),
        unit,
        unit,
    ),
]
IDS = [f"{i}-{each.op.name}" for i, each in enumerate(CATALOGUE)]


def free(each, point):
    """Our function and the exact one as functions of the inputs that are not fixed, and those inputs."""
    places = [i for i in range(len(point)) if i not in each.fixed]

    def bind(function):
        def bound(*xs):
            given = dict(zip(places, xs, strict=True))
            return function(*[given.get(i, fixed) for i, fixed in enumerate(point)])

        return bound

    return bind(each.ours), bind(each.slopes_of or each.exact), [point[i] for i in places]


def derivative(exact, point, *wrt):
    """The partial derivative of `exact` by the inputs numbered `wrt`."""
    orders = tuple(wrt.count(i) for i in range(len(point)))
    return float(mp.diff(exact, tuple(map(mp.mpf, point)), orders))
