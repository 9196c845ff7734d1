"""Arithmetic on plain floats, with care at the edges: huge numbers, 0, inf and nan.

Nothing here knows about gradients: `ops.py` pairs these functions with their slopes.
"""

import math
from collections.abc import Sequence


def power(x: float, y: float) -> float:
    result: float = x**y
    if type(result) is not float:
        raise ValueError("the result is a complex number")
    return result


def sigmoid(x: float) -> float:
    if x >= 0.0:
        return 1.0 / (1.0 + math.exp(-x))
    small = math.exp(x)
    return small / (1.0 + small)


def softplus(x: float) -> float:
    return max(x, 0.0) + math.log1p(math.exp(-abs(x)))


def normal_cdf(x: float) -> float:
    return 0.5 * math.erfc(-x / math.sqrt(2.0))


def gelu(x: float) -> float:
    return safe_mul(x, normal_cdf(x))


def clip(x: float, low: float, high: float) -> float:
    return minimum(maximum(x, low), high)


def dot_parts[T](operands: Sequence[T]) -> tuple[Sequence[T], Sequence[T], Sequence[T]]:
    """A dot product's operands are n weights, then n inputs, then one bias or none. Give these three parts."""
    n = len(operands) // 2
    return operands[:n], operands[n : 2 * n], operands[2 * n :]


def dot(*numbers: float) -> float:
    weights, inputs, bias = dot_parts(numbers)
    products = math.sumprod(weights, inputs)
    return products + bias[0] if bias else float(products)


def mean(*numbers: float) -> float:
    n = len(numbers)
    result = sum(numbers) / n
    return result if math.isfinite(result) else sum(x / n for x in numbers)


def maximum(*numbers: float) -> float:
    # Python's max() keeps or drops a nan depending on where it stands.
    return math.nan if any(map(math.isnan, numbers)) else max(numbers)


def minimum(*numbers: float) -> float:
    return math.nan if any(map(math.isnan, numbers)) else min(numbers)


def logsumexp(*numbers: float) -> float:
    peak = maximum(*numbers)
    if not math.isfinite(peak):
        return peak
    return peak + math.log(sum([math.exp(x - peak) for x in numbers]))


def one_minus_square(x: float) -> float:
    return (1.0 - x) * (1.0 + x)


def sign(x: float) -> float:
    return float((x > 0.0) - (x < 0.0))


def same(x: float, y: float) -> float:
    return 0.0 if x < y or x > y else 1.0


def safe_sub(x: float, y: float) -> float:
    return 0.0 if x == y else x - y


def safe_mul(x: float, y: float) -> float:
    return x * y if x and y else 0.0


def safe_div(x: float, y: float) -> float:
    """For a `y` that is not negative. Here 0 / 0 is 0, inf / inf is 1 and 1 / 0 is inf."""
    if abs(x) == y:
        return sign(x)
    return x / y if y else x * math.inf


def safe_pow(x: float, y: float) -> float:
    try:
        return math.pow(x, y)
    except OverflowError:
        return -math.inf if x < 0.0 and y % 2.0 else math.inf
    except ValueError:
        return math.nan if x else math.inf


def safe_log(x: float) -> float:
    if x > 0.0:
        return math.log(x)
    return math.nan if x else -math.inf
