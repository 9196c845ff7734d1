"""A square of numbers as bytes, and the colour of each byte."""

import base64
import math
from collections.abc import Iterable, Sequence

from ..colours import CLASSES, NEGATIVE, POSITIVE
from ..ranges import spaced
from .content import Palette

_HALF_LEAD = 2.5  # a class whose score leads by so much gets half of its deepest colour


def grid(across: tuple[float, float], up: tuple[float, float], side: int) -> list[list[float]]:
    """The points of a square, from the top row down."""
    return [[a, b] for b in spaced(*up, side)[::-1] for a in spaced(*across, side)]


def as_bytes(numbers: Iterable[float], middle: float, reach: float) -> bytes:
    """`middle` falls between 127 and 128, and a number that is `reach` away from it gives 0 or 255."""
    levels = [128.0 + (x - middle) / reach * 127.99 for x in numbers]
    return bytes([int(level) if 0.0 <= level < 256.0 else _beyond(level) for level in levels])


def _beyond(level: float) -> int:
    return 128 if math.isnan(level) else 255 if level > 0 else 0


def lead(gaps: Iterable[float]) -> bytes:
    """How far one score is ahead of another. This flattens out slowly, which keeps a steep border smooth."""
    return as_bytes([gap / (abs(gap) + _HALF_LEAD) for gap in gaps], 0.0, 1.0)


def leads(scores: Sequence[Sequence[float]]) -> list[bytes]:
    """For each colour, how far its classes are ahead of the rest at each point.

    Stretching these gives smooth borders, where stretching the winners would give blocks.
    """
    if len(scores) > len(CLASSES):
        scores = [list(map(max, zip(*scores[k :: len(CLASSES)]))) for k in range(len(CLASSES))]
    fields = []
    for k, own in enumerate(scores):
        fields.append(lead([a - b for a, b in zip(own, map(max, *scores[:k], *scores[k + 1 :]))]))
    return fields


def encoded(levels: bytes) -> str:
    return base64.b64encode(levels).decode()


def two_sided(weakest: float, strongest: float) -> Palette:
    """From orange through nothing to blue. With `weakest` above 0, there is an edge in the middle."""
    sizes = [round(weakest + (strongest - weakest) * abs(level - 127.5) / 127.5, 2) for level in range(256)]
    return [(POSITIVE if level > 127 else NEGATIVE, size) for level, size in enumerate(sizes)]


def by_class(classes: int) -> list[Palette]:
    """One for each of the `leads`."""
    strengths = [round(0.12 + 0.4 * max(0, level - 128) / 127, 2) for level in range(256)]
    return [[(colour, strength) for strength in strengths] for colour in CLASSES[:classes]]
