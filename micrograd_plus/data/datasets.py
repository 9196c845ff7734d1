"""Small data sets for the lessons. Each is a pair `(X, y)` of plain lists."""

import math

from .._core.checks import Seed, check_choice, check_float, check_int, random_source

__all__ = ["blobs", "car_prices", "circles", "exam_scores", "logic_gate", "moons", "quadrants", "spirals"]

type Rows = list[list[float]]

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))  # turning by it again and again spreads points evenly
_GATES = {"and": "1000", "or": "1110", "xor": "0110", "nand": "0111", "nor": "0001", "xnor": "1001"}


def logic_gate(name: str) -> tuple[Rows, list[int]]:
    """The truth table of and, or, xor, nand, nor or xnor.

    >>> logic_gate("xor")
    ([[1.0, 1.0], [1.0, 0.0], [0.0, 1.0], [0.0, 0.0]], [0, 1, 1, 0])
    """
    outputs = check_choice(_GATES, str(name).lower(), "gate")
    return [[1.0, 1.0], [1.0, 0.0], [0.0, 1.0], [0.0, 0.0]], [int(bit) for bit in outputs]


def exam_scores() -> tuple[Rows, list[float]]:
    """Five students: hours of study and of sleep, each divided by 10, and the score divided by 100.

    >>> X, y = exam_scores()
    >>> X[0], y[0]
    ([0.5, 0.2], 0.65)
    """
    return [[0.5, 0.2], [1.0, 0.4], [1.5, 0.5], [2.0, 0.6], [3.0, 1.0]], [0.65, 0.75, 0.85, 0.90, 0.96]


def car_prices(n: int = 200, seed: Seed = 0) -> tuple[Rows, list[float]]:
    """Synthetic used cars: age in years, distance in km and fuel (diesel -1, petrol 1), and the price.

    A car loses a share of its value with each year and each kilometre, so no straight line fits well.

    >>> X, y = car_prices(50)
    >>> len(X), len(X[0]), 500 <= min(y) <= max(y) <= 40_000
    (50, 3, True)
    """
    rng, X, y = random_source(seed), [], []
    for _ in range(check_int(n, "n")):
        age, fuel = rng.triangular(0, 40, 0), rng.choice([-1.0, 1.0])
        distance = min(350_000.0, (age + 0.5) * rng.uniform(4_000, 16_000))
        price = 900 + (34_000 - 2_500 * fuel) * math.exp(-age / 11 - distance / 400_000)
        X.append([round(age, 1), round(distance, -2), fuel])
        y.append(round(min(40_000.0, max(500.0, price * rng.gauss(1, 0.05))), -1))
    return X, y


def moons(n: int = 100, noise: float = 0.1, seed: Seed = 0) -> tuple[Rows, list[int]]:
    """Two interleaved half circles, labelled 0 and 1, in random order.

    >>> X, y = moons(10)
    >>> len(X), sum(y)
    (10, 5)
    """
    points = []
    for label, along in _classes(n, 2):
        x, y = math.cos(math.pi * along), math.sin(math.pi * along)
        points.append((1 - x, 0.5 - y, 1) if label else (x, y, 0))
    return _scatter(points, noise, seed)


def circles(n: int = 100, noise: float = 0.05, seed: Seed = 0) -> tuple[Rows, list[int]]:
    """A ring of radius 1, labelled 0, around a disc of radius 0.5, labelled 1, in random order.

    >>> X, y = circles(10, noise=0)
    >>> [math.hypot(*row) < 0.75 for row in X] == y
    True
    """
    points = []
    for i, (label, along) in enumerate(_classes(n, 2)):
        radius = 0.5 * math.sqrt(along) if label else 1.0
        points.append((radius * math.cos(i * _GOLDEN_ANGLE), radius * math.sin(i * _GOLDEN_ANGLE), label))
    return _scatter(points, noise, seed)


def quadrants(n: int = 100, noise: float = 0.03, seed: Seed = 0) -> tuple[Rows, list[int]]:
    """XOR on the plane: points from -1 to 1, labelled 1 where just one of the two numbers is positive.

    >>> X, y = quadrants(10, noise=0)
    >>> [a * b < 0 for a, b in X] == y
    True
    """
    rng, points = random_source(seed), []
    for i in range(check_int(n, "n")):
        across, up = ((1, 1), (-1, 1), (-1, -1), (1, -1))[i % 4]
        points.append((across * rng.uniform(0.1, 1), up * rng.uniform(0.1, 1), i % 2))
    return _scatter(points, noise, rng)


def blobs(n: int = 100, noise: float = 0.3, seed: Seed = 0, classes: int = 2) -> tuple[Rows, list[int]]:
    """A round cluster for each class, with their centres evenly spaced on a circle of radius 1, in random order.

    >>> X, y = blobs(2, noise=0)
    >>> sorted((label, round(across)) for (across, _), label in zip(X, y))
    [(0, 1), (1, -1)]
    """
    labels = [label for label, _ in _classes(n, check_int(classes, "classes", 2))]
    points = [(math.cos(math.tau * k / classes), math.sin(math.tau * k / classes), k) for k in labels]
    return _scatter(points, noise, seed)


def spirals(
    n: int = 200, noise: float = 0.03, seed: Seed = 0, *, classes: int = 2, turns: float = 1.0
) -> tuple[Rows, list[int]]:
    """Spiral arms around the origin, one per class, in random order.

    >>> sorted(set(spirals(30, classes=3)[1]))
    [0, 1, 2]
    """
    points = []
    for label, along in _classes(n, check_int(classes, "classes", 2)):
        radius, angle = 0.1 + 0.9 * along, math.tau * (check_float(turns, "turns") * along + label / classes)
        points.append((radius * math.cos(angle), radius * math.sin(angle), label))
    return _scatter(points, noise, seed)


def _classes(n: int, classes: int) -> list[tuple[int, float]]:
    """Share out `n` points: the class of each, and how far along that class's curve it lies, from 0 to 1."""
    sizes = [len(range(label, check_int(n, "n"), classes)) for label in range(classes)]
    return [(label, i / max(size - 1, 1)) for label, size in enumerate(sizes) for i in range(size)]


def _scatter(points: list[tuple[float, float, int]], noise: float, seed: Seed) -> tuple[Rows, list[int]]:
    rng, noise = random_source(seed), check_float(noise, "noise", 0)
    rng.shuffle(points)
    return [[rng.gauss(x, noise), rng.gauss(y, noise)] for x, y, _ in points], [label for _, _, label in points]
