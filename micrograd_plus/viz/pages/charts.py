"""Axes for the pages. Python gives each point a position from 0 to 1000, which the scripts only stretch."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self, TypedDict

from ..ranges import padded

FULL = 1000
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
        return {"name": self.name, "ticks": [(self._scaled(tick), _tick_text(tick)) for tick in self._ticks()]}

    def _scaled(self, number: float) -> int:
        if self.is_log:
            share = math.log(max(number, self.low) / self.low) / math.log(self.high / self.low)
        else:
            share = (number - self.low) / (self.high - self.low)
        return round(FULL * max(-20.0, min(20.0, share)))  # a far-off point comes nearer, but stays out of sight

    def _ticks(self) -> list[float]:
        if self.is_log:
            powers = range(math.ceil(math.log10(self.low)), math.floor(math.log10(self.high)) + 1)
            return [10.0**power for power in powers[:: 1 + len(powers) // 5]]
        step = max(round_up((self.high - self.low) / 5), 1.0 if self.is_whole else 0.0)
        return [k * step for k in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def round_up(size: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(size))
    return next(k * power for k in (1, 2, 5, 10) if k * power >= size * 0.999)


def _tick_text(tick: float) -> str:
    return f"{tick / 1000:g}k" if 1e4 <= abs(tick) < 1e6 else f"{tick + 0.0:.6g}"
