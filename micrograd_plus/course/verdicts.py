"""What the checks of all the exercises share."""

import math
import textwrap
from collections.abc import Mapping

from .._core.checks import check_real
from ..graph import bare


class NotStarted(Exception):
    """The answer is still the one that the notebook came with."""


def right(why: str) -> str:
    return textwrap.fill(f"Right! {why}", 100)


def wrong(what_it_does: str, hint: str) -> str:
    return textwrap.fill(f"Not yet. {what_it_does}", 100) + "\n" + textwrap.fill(f"Hint: {hint}", 100)


def number(answer: object) -> float:
    if answer is ...:
        raise NotStarted
    return check_real(bare(answer), "The answer")


def hint_for[T: float](answer: float, slips: Mapping[T, str], otherwise: str) -> str:
    """The hint for the slip that leads to this answer."""
    return next((hint for slip, hint in slips.items() if math.isclose(answer, slip, rel_tol=1e-3)), otherwise)
