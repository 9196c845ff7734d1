"""Blue is positive and orange is negative, everywhere. People with any common colour blindness can tell them apart."""

import math

POSITIVE, NEGATIVE = "#0072b2", "#e66100"
INK, FAINT, LINE, PAPER, ALARM = "#1f2328", "#59636e", "#818b98", "#ffffff", "#b0006d"
PANEL, FORWARD, BACKWARD = "#f6f8fa", "#1a7f37", "#8250df"
HEADS = {"input": "#dcf5e3", "parameter": "#fff3b8", "result": PAPER, "constant": PAPER, "group": "#e4e7eb"}
CYCLE = [POSITIVE, NEGATIVE, "#009e73", "#cc79a7", "#56b4e9", "#f0c000", "#000000", "#999999"]


def signed(number: float) -> str:
    return POSITIVE if number >= 0 else NEGATIVE


def tint(gradient: float, largest: float) -> str:
    """A background for dark text: the deeper, the nearer the gradient is to the largest."""
    if not math.isfinite(gradient):
        return blend(ALARM, 0.3)
    if gradient == 0.0:
        return PAPER
    return blend(signed(gradient), 0.1 + 0.42 * math.sqrt(min(1.0, abs(gradient) / largest)))


def blend(colour: str, strength: float) -> str:
    """`colour` thinned with white."""
    return "#" + bytes(round(255 - (255 - part) * strength) for part in bytes.fromhex(colour[1:])).hex()


def largest_finite(numbers: list[float]) -> float:
    return max([abs(number) for number in numbers if math.isfinite(number)], default=0.0) or 1.0
