"""The stretch of an axis that a picture shows."""

from collections.abc import Sequence


def padded(numbers: Sequence[float], share: float = 0.2) -> tuple[float, float]:
    margin = share * (max(numbers) - min(numbers)) or 1.0
    return min(numbers) - margin, max(numbers) + margin


def spaced(low: float, high: float, n: int) -> list[float]:
    return [low + (high - low) * i / (n - 1) for i in range(n)]
