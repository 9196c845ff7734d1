"""Numbers the nodes in the order in which they are made."""

import itertools

ticks = itertools.count()


def now() -> int:
    """A time after every node so far, and before all that follow."""
    return next(ticks)


def move_past(time: int) -> None:
    """A copied node may come from another process, whose clock was ahead of ours."""
    global ticks
    if time >= now():
        ticks = itertools.count(time + 1)
