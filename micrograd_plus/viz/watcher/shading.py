"""A square of numbers as bytes, and the colour of each byte."""

import base64
import math
from collections.abc import Iterable

from ..colours import CLASSES, NEGATIVE, POSITIVE
from ..ranges import spaced
from .content import Palette

LEVELS_PER_CLASS = 32


def grid(across: tuple[float, float], up: tuple[float, float], side: int) -> list[list[float]]:
    """The points of a square, from the top row down."""
    return [[a, b] for b in spaced(*up, side)[::-1] for a in spaced(*across, side)]


def as_bytes(numbers: Iterable[float], middle: float, reach: float) -> bytes:
    """`middle` falls between 127 and 128, and a number that is `reach` away from it gives 0 or 255."""
    scale, numbers = 127.99 / reach, list(numbers)
    if not math.isfinite(sum(numbers)):
        numbers = [x if math.isfinite(x) else middle for x in numbers]
    levels = [int(128.0 + (x - middle) * scale) for x in numbers]
    return bytes(levels if min(levels) >= 0 and max(levels) <= 255 else [max(0, min(255, k)) for k in levels])


def encoded(levels: bytes) -> str:
    return base64.b64encode(levels).decode()


def two_sided(weakest: float, strongest: float) -> Palette:
    """From orange through nothing to blue. With `weakest` above 0, there is an edge in the middle."""
    sizes = [round(weakest + (strongest - weakest) * abs(level - 127.5) / 127.5, 2) for level in range(256)]
    return [(POSITIVE if level > 127 else NEGATIVE, size) for level, size in enumerate(sizes)]


def by_class() -> Palette:
    strengths = [round(0.08 + 0.4 * k / LEVELS_PER_CLASS, 2) for k in range(LEVELS_PER_CLASS)]
    return [(colour, strength) for colour in CLASSES for strength in strengths]
