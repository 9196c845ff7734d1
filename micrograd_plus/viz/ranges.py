"""The stretch of an axis that a picture shows."""

import math
import sys
from collections.abc import Sequence

LARGEST = sys.float_info.max


def padded(numbers: Sequence[float], share: float = 0.2) -> tuple[float, float]:
    low, high = min(numbers), max(numbers)
    # The ends are scaled one by one, since their difference may be too large for a float.
    margin = share * high - share * low if high > low else max(1.0, 1e-6 * abs(low))
    return max(low - margin, -LARGEST), min(high + margin, LARGEST)


def spaced(low: float, high: float, n: int) -> list[float]:
    if math.isinf((high - low) * n):
        return [low * (1 - i / (n - 1)) + high * (i / (n - 1)) for i in range(n)]
    return [low + (high - low) * i / (n - 1) for i in range(n)]
