"""What the checks of all the exercises share."""

import math
import textwrap
from collections.abc import Iterable, Mapping

from .._core.checks import as_items, check_real
from ..graph import bare
from ..tutor.notation import counted, show


class Blank(Exception):
    """The answer still has the `...` that the notebook came with."""


class Unreadable(Exception):
    """The answer is not the kind of thing that was asked for. The arguments are those of `wrong`."""


def right(why: str) -> str:
    return textwrap.fill(f"Right! {why}", 100)


def wrong(what_it_does: str, hint: str) -> str:
    return textwrap.fill(f"Not yet. {what_it_does}", 100) + "\n" + textwrap.fill(f"Hint: {hint}", 100)


def raised(error: Exception) -> str:
    return f"Trying your answer raised {type(error).__name__}: {error}"


def given[T](answer: T) -> T:
    """The answer, or what the learner's function gave back, unless there is none."""
    if answer is ...:
        raise Blank
    if answer is None:
        raise Unreadable("It gives None.", "A function gives None unless it ends with return, and so does print().")
    return answer


def number(answer: object) -> float:
    answer = bare(given(answer))
    try:
        return check_real(answer, "The answer")
    except TypeError:
        what = f"It gives a {type(answer).__name__} where one number belongs."
        raise Unreadable(what, "Print your answer, and see what it holds.") from None


def numbers(answer: object, count: int) -> list[float]:
    items = [given(item) for item in as_items(given(answer))]
    if len(items) != count:
        what = f"It gives {counted(len(items), 'item')}."
        raise Unreadable(what, f"It should be a list of {counted(count, 'number')}.")
    return [number(item) for item in items]


def listed(found: Iterable[float]) -> str:
    return ", ".join(map(show, found))


def alike(found: Iterable[float], wanted: Iterable[float], within: float = 1e-6) -> bool:
    return all(abs(a - b) <= within for a, b in zip(found, wanted, strict=True))


def hint_for[T: float](answer: float, slips: Mapping[T, str], otherwise: str, within: float = 0.0) -> str:
    """The hint for the slip that leads to this answer. `within` allows for a person's rounding."""
    nearest = min(slips, key=lambda slip: abs(answer - slip))
    return slips[nearest] if math.isclose(answer, nearest, rel_tol=1e-3, abs_tol=within) else otherwise
