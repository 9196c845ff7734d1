"""Blue is positive and orange is negative, everywhere. People with any common colour blindness can tell them apart."""

import math

POSITIVE, NEGATIVE = "#0072b2", "#e66100"
INK, FAINT, LINE, PAPER, ALARM = "#1f2328", "#59636e", "#818b98", "#ffffff", "#b0006d"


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
