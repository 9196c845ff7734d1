"""The palette of every picture, plot and page.

Blue is positive and orange is negative, as people with any common colour blindness can tell those two apart.
"""

import math
from collections.abc import Iterable

POSITIVE, NEGATIVE = "#0072b2", "#e66100"
INK, FAINT, LINE, PAPER, ALARM = "#1f2328", "#59636e", "#818b98", "#ffffff", "#b0006d"
PANEL, FORWARD, BACKWARD = "#f6f8fa", "#1a7f37", "#8250df"
HEADS = {"input": "#dcf5e3", "parameter": "#fff3b8", "result": PAPER, "constant": PAPER, "group": "#e4e7eb"}
CYCLE = [POSITIVE, NEGATIVE, "#009e73", "#cc79a7", "#56b4e9", "#f0c000", "#000000", "#999999"]
CLASSES = ["#8c564b" if colour == "#000000" else colour for colour in CYCLE]  # black is lost on a dark theme
PIECES = [*CYCLE[1:5], "#c9a200"]  # for a page's thin lines, one per hidden unit, so the yellow is darker
THEMES = {  # the pages' CSS variables, each with its colour in the light theme and in the dark one
    "paper": (PAPER, "#0d1117"),
    "panel": (PANEL, "#161b22"),
    "ink": (INK, "#e6edf3"),
    "faint": (FAINT, "#a5afba"),
    "line": (LINE, "#7d8590"),
    "rule": ("#d1d9e0", "#30363d"),
    "positive": (POSITIVE, "#3d9fe0"),
    "negative": (NEGATIVE, "#f58231"),
    "alarm": (ALARM, "#ff7bc4"),
    "forward": (FORWARD, "#56d364"),
    "backward": (BACKWARD, "#c297ff"),
    "input": (HEADS["input"], "#16402a"),
    "parameter": (HEADS["parameter"], "#4a3f0b"),
    "group": (HEADS["group"], "#2d333b"),
    **{f"piece{i}": (colour, colour) for i, colour in enumerate(PIECES)},
}


def signed(number: float) -> str:
    return POSITIVE if number >= 0 else NEGATIVE


def tint(gradient: float, largest: float) -> str:
    """A background for dark text. A larger gradient gets a deeper colour."""
    if not math.isfinite(gradient):
        return blend(ALARM, 0.3)
    if gradient == 0.0:
        return PAPER
    return blend(signed(gradient), 0.1 + 0.42 * math.sqrt(min(1.0, abs(gradient) / largest)))


def blend(colour: str, strength: float) -> str:
    """`colour` thinned with white."""
    return "#" + bytes(round(255 - (255 - part) * strength) for part in bytes.fromhex(colour[1:])).hex()


def largest_finite(numbers: Iterable[float]) -> float:
    return max([abs(number) for number in numbers if math.isfinite(number)], default=0.0) or 1.0
