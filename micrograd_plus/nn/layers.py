"""Layers that have no neurons: a table of embeddings, and dropout."""

import random
from collections.abc import Sequence
from typing import Any, override

from .._core.checks import (
    Seed,
    as_float,
    as_items,
    check_int,
    check_share,
    is_list,
    random_source,
)
from .._core.fields import Generator, Setting, Table
from .._core.observers import fetch
from .._core.trust import traceable
from ..engine import Value
from ..graph import bare
from .module import Module, Sizes


class Embedding(Module):
    """A table with a row of `size` parameters for each of `count` items, such as letters.

    Given an index, it gives that row. Given several, it gives their rows end to end. The table is in `rows`, and
    starts out drawn from a standard normal distribution.

    >>> table = Embedding(27, 4)
    >>> table(3) == table.rows[3], len(table([3, 1]))
    (True, 8)
    """

    fields = {"rows": Table(torch="weight")}
    torch_name = "Embedding"

    def __init__(self, count: int, size: int, *, rng: Seed = None) -> None:
        count, size = check_int(count, "The number of rows"), check_int(size, "The size of a row")
        source = random_source(rng)
        self.rows = [[Value(source.gauss(0, 1)) for _ in range(size)] for _ in range(count)]

    @traceable
    def __call__(self, indices: object) -> list[Value]:
        # `fetch` calls `_row`. It also tells the compiler to do so afresh each time, rather than keep this row.
        return [value for index in as_items(indices) for value in fetch(self._row, index)]

    def _row(self, index: object, name: str = "The index") -> list[Value]:
        number = as_float(bare(index))
        if number is None or not number.is_integer() or not 0 <= number < len(self.rows):
            raise ValueError(
                f"{name} is {index!r:.40}, but this Embedding has {len(self.rows)} rows, "
                f"so it takes whole numbers from 0 to {len(self.rows) - 1}."
            )
        return self.rows[int(number)]

    @override
    def check_row(self, row: Sequence[float], name: str) -> None:
        for j, index in enumerate(row):
            self._row(index, f"{name}[{j}]")

    @traceable
    def __repr__(self) -> str:
        return f"Embedding({len(self.rows)}, {len(self.rows[0])})"


class Dropout(Module):
    """While training, sets each input to 0 with probability `p`, and scales up the rest to keep the mean.

    The rest are divided by `1 - p`. `rng` is a seed or a `random.Random`; without it, it follows `random.seed`.

    >>> drop = Dropout(0.5, rng=0)
    >>> drop([1, 1, 1, 1]), drop.predict([[1, 1]])
    ([2.0, 2.0, 0.0, 0.0], [[1.0, 1.0]])
    """

    fields = {"p": Setting(check_share), "rng": Generator(saved_as="generator")}
    torch_name = "Dropout"

    def __init__(self, p: float, *, rng: Seed = None) -> None:
        self.p = check_share(p, "p")
        self.rng = None if rng is None else random_source(rng)

    @traceable
    def __call__(self, x: Any) -> Any:
        if not self.training or self.p == 0.0:
            return x
        items = as_items(x)
        if items and is_list(items[0]):
            raise TypeError("Dropout takes one row. For many, write [dropout(row) for row in rows].")
        mask = fetch(self._mask, len(items), undrawn=[1.0] * len(items))
        dropped = [item * keep for item, keep in zip(items, mask)]
        return dropped if is_list(x) else dropped[0]

    @override
    def known_sizes(self) -> Sizes:
        return Sizes(keeps_width=True)

    def _mask(self, size: int) -> list[float]:
        draw, p = (self.rng or random).random, self.p
        return [0.0 if draw() < p else 1.0 / (1.0 - p) for _ in range(size)]

    @traceable
    def __repr__(self) -> str:
        return f"Dropout({self.p})"
