"""Checks the exercises of the notebooks. The solutions are in here too, so read on only if you want them.

May import: the engine, autodiff, data, nn, training, tutor, checks.
"""

from .._core.checks import check_choice
from . import basics, further, networks
from .verdicts import NotStarted


def check(exercise: str, *answers: object) -> None:
    """Say whether the answer is right. If it is not, say what it does, and give a hint.

    >>> check("1.1", ...)
    Not started. Change the cell above, run it, and then run this one again.
    """
    judge = check_choice(basics.CHECKS | networks.CHECKS | further.CHECKS, exercise, "exercise")
    try:
        if any(answer is ... for answer in answers):
            raise NotStarted
        print(judge(*answers))
    except NotStarted:
        print("Not started. Change the cell above, run it, and then run this one again.")
    except Exception as error:  # the learner's own function may raise anything
        print(f"Not yet. Trying your answer raised {type(error).__name__}: {error}")
