"""`practice`: small problems to work out by hand."""

import operator
import random
from collections.abc import Callable, Sequence

from .. import ops
from .._core.checks import check_int
from ..engine import Value
from ..graph import ancestors, trial_gradients

_ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.mul]  # half of the steps are products
_BENDS: list[Callable[[Value], Value]] = [lambda p: p**2, lambda p: p.relu(), lambda p: p * p]
# For each level: how many leaves, how many steps use a node again, and how many bend.
_LEVELS = {1: (3, 0, 0), 2: (3, 1, 1), 3: (4, 2, 2)}
_LARGEST = 100


def practice(seed: int, level: int = 1) -> Value:
    """The root, `L`, of a problem with small whole numbers and no gradient of 0. One seed always gives one problem.

    Level 1 has `+`, `-` and `*`, and one path from each input. Level 2 uses a Value twice, and has a square or a ReLU.
    Level 3 has two of each.

    >>> practice(0).label
    'L'
    """
    if check_int(level, "level") not in _LEVELS:
        raise ValueError(f"level must be 1, 2 or 3, but it is {level}.")
    rng = random.Random(f"{check_int(seed, 'seed', 0)} {level}")
    while not _is_easy(root := _problem(rng, *_LEVELS[level])):
        pass
    for node, letter in zip(ancestors([root]), "abcdefghijkmn"):
        node.label = letter
    root.label = "L"
    return root


def _pick[T](rng: random.Random, options: Sequence[T]) -> T:
    """Python promises that `random()` stays the same from version to version, but not `choice()`."""
    return options[int(rng.random() * len(options))]


def _problem(rng: random.Random, leaves: int, reuses: int, bends: int) -> Value:
    unused = [Value(_pick(rng, [-4, -3, -2, -1, 2, 3, 4, 5])) for _ in range(leaves)]
    used: list[Value] = []
    steps = ["join"] * (leaves - 2) + ["reuse"] * reuses + ["bend"] * bends
    for step in ["join", *sorted(steps, key=lambda _: rng.random())]:  # a join comes first, to give a node to reuse
        taken = [unused.pop()]
        if step == "join":
            taken.append(unused.pop(_pick(rng, range(len(unused)))))
        if step == "bend":
            unused.append(_pick(rng, _BENDS)(*taken))
        else:
            pair = taken if step == "join" else [*taken, _pick(rng, used)]
            unused.append(_pick(rng, _ARITHMETIC)(*_pick(rng, [pair, pair[::-1]])))
        used += taken
    return unused[0]


def _is_easy(root: Value) -> bool:
    nodes = ancestors([root])
    numbers = [*[node.data for node in nodes], *trial_gradients(root, nodes).values()]
    has_a_product = any(node.rule is ops.MUL for node in nodes)
    return has_a_product and all(0 < abs(number) <= _LARGEST for number in numbers)
