"""How a lower folder uses a higher one that it may not import. The package's `__init__` fills these lists."""

from collections.abc import Callable
from typing import Any

# Each gives a model's outputs for many rows sooner than the engine would, or None if it cannot.
predictors: list[Callable[[Any, list[list[float]]], list[Any] | None]] = []
