"""Checks the exercises of the notebooks. The solutions are in here too, so read on only if you want them.

May import: the engine, autodiff, data, nn, training, tutor, checks.
"""

import re
from collections.abc import Callable

from .._core.checks import check_choice
from . import basics, classes, further, networks
from .verdicts import Blank, Unreadable, given, raised, wrong

_CHECKS = basics.CHECKS | networks.CHECKS | classes.CHECKS | further.CHECKS
_BLANK = "There is still a blank. Put your answer in place of each ... above, and run both cells again."
_ON_A_LIST = re.compile(r"operand type.*'list'|can't multiply sequence|'list' object has no attribute '(log|exp|data)'")


def check(exercise: str, *answers: object) -> None:
    """Say whether the answer is right. If it is not, say what it does, and give a hint.

    >>> check("1.1", ...)
    There is still a blank. Put your answer in place of each ... above, and run both cells again.
    """
    print(_verdict(check_choice(_CHECKS, exercise, "exercise"), answers))


def _verdict(judge: Callable[..., str], answers: tuple[object, ...]) -> str:
    # An attempt may give just what the untouched cell gives, so no verdict says that the learner has not started.
    try:
        return judge(*map(given, answers))
    except Blank:
        return _BLANK
    except Unreadable as problem:
        return wrong(*problem.args)
    except Exception as error:  # the learner's own function may raise anything
        if isinstance(error, TypeError) and "'ellipsis'" in str(error):  # it did arithmetic with a blank
            return _BLANK
        hint = "Use your answer yourself in a new cell, and Python will show the line that fails."
        if _ON_A_LIST.search(str(error)):
            hint = "Python does no arithmetic on a whole list. Work on each item, as in [item / 2 for item in items], "
            hint += "or pick one, as in items[0]."
        return wrong(raised(error), hint)
