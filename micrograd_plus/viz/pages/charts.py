"""Axes for the pages. Python gives each point a position from 0 to 1000, which the scripts only stretch."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Self, TypedDict

from ..ranges import LARGEST, padded

FULL = 1000
_LONG_TICK = 8  # letters. Texts that are longer would run into each other
type Position = int | None  # None leaves a gap
type Axes = dict[str, Ticks]  # for "x" and "y"


class Ticks(TypedDict):
    name: str
    ticks: list[tuple[int, str]]


@dataclass
class Axis:
    name: str
    low: float
    high: float
    is_log: bool = False
    is_whole: bool = False  # whether only whole numbers make sense as ticks

    @classmethod
    def around(cls, name: str, numbers: Iterable[float], margin: float = 0.08, is_whole: bool = False) -> Self:
        return cls(name, *padded(list(filter(math.isfinite, numbers)) or [0.0], margin), is_whole=is_whole)

    def position(self, number: float) -> Position:
        return self._scaled(number) if math.isfinite(number) else None

    def positions(self, numbers: Iterable[float]) -> list[Position]:
        return list(map(self.position, numbers))

    def shown(self) -> Ticks:
        ticks = self._ticks()
        shown = list(zip(map(self._scaled, ticks), _tick_texts(ticks)))
        if len(shown) > 2 and any(len(text) > _LONG_TICK for _, text in shown):
            shown = shown[::2]
        return {"name": self.name, "ticks": shown}

    def _scaled(self, number: float) -> int:
        low, high = self.low, self.high
        if self.is_log:
            number, low, high = math.log(max(number, low)), math.log(low), math.log(high)
        elif math.isinf(high - low):
            number, low, high = number / 2, low / 2, high / 2
        share = (number - low) / (high - low)
        return round(FULL * max(-20.0, min(20.0, share)))  # a far-off point comes nearer, but stays out of sight

    def _ticks(self) -> list[float]:
        if self.is_log:
            powers = range(math.ceil(math.log10(self.low)), math.floor(math.log10(self.high)) + 1)
            return [float(f"1e{power}") for power in powers[:: 1 + len(powers) // 5]]
        # Fractions neither overflow nor round, so each tick is the float that is nearest to a round number.
        low, high = Fraction(str(self.low)), Fraction(str(self.high))
        least = 1.0 if self.is_whole else math.ulp(0.0)
        step = Fraction(str(round_up(max(float((high - low) / 5), least))))
        return sorted({float(k * step) for k in range(math.ceil(low / step), math.floor(high / step) + 1)})


def round_up(size: float) -> float:
    """To 1, 2 or 5 times a power of ten, or to the largest float if that is less."""
    power = math.floor(math.log10(size))
    candidates = [float(f"{k}e{power}") for k in (1, 2, 5, 10)]
    return min(next(number for number in candidates if number >= size * 0.999), LARGEST)


def _tick_texts(ticks: list[float]) -> list[str]:
    """Six digits if they say all, and else as many as it takes."""
    in_full = [repr(tick).removesuffix(".0") for tick in ticks]
    if any(float(f"{tick:.6g}") != tick for tick in ticks):
        return in_full
    short = [f"{tick / 1000:g}k" if 1e4 <= abs(tick) < 1e6 else f"{tick:.6g}" for tick in ticks]
    return [min(texts, key=len) for texts in zip(short, in_full)]  # six digits of 1e-320 are 9.99989e-321
