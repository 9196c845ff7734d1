"""The names of inputs, targets and classes: whole where there is room, and else short but told apart."""

from collections.abc import Sequence

from ..pages.charts import Axis
from .content import Main, Spellings

_LENGTHS = (60, 40, 30, 24, 18, 14, 11, 8, 6)


def input_name(names: Sequence[str], i: int) -> str:
    return names[i] if i < len(names) else f"x[{i}]"


def axes_of(x: Axis, y: Axis) -> Main:
    return {"axes": {"x": x.shown(), "y": y.shown()}, "axis_names": spellings([x.name, y.name])}


def spellings(names: Sequence[str]) -> Spellings:
    distinct = dict.fromkeys(tuple(told_apart(names, length)) for length in _LENGTHS)
    return list(map(list, distinct))


def told_apart(names: Sequence[str], length: int) -> list[str]:
    """The names in at most `length` letters. The gap goes where they stay different, or else they get numbers."""
    for head in reversed(range(length)):
        short = [_with_gap(name, head, length - 1 - head) for name in names]
        if len(set(short)) == len(set(names)):
            return short
    return [name if len(name) <= length else f"{name[: length - 2 - len(str(i))]}…#{i}" for i, name in enumerate(names)]


def _with_gap(name: str, head: int, tail: int) -> str:
    return name if len(name) <= head + 1 + tail else f"{name[:head]}…{name[len(name) - tail :]}"
