"""A layer whose activation is learned."""

from typing import Any

from .._core.checks import as_items, check_int, random_source
from ..data.tables import in_order
from ..engine import Value
from ..functions import maximum
from .mlp import Layer
from .module import Module, input_count, one_or_all, output_count
from .weighted_sum import Row


class Maxout(Module):
    """A layer whose units each take the largest of several weighted sums.

    `pieces` holds one linear `Layer` per sum.

    >>> unit = Maxout(1, 1)
    >>> unit.pieces[0].weights, unit.pieces[1].weights = [[1]], [[-1]]
    >>> unit.predict([-3, 2])
    [3.0, 2.0]
    """

    _made_of = ("pieces",)

    def __init__(self, nin: int, nout: int, pieces: int = 2, *, init: str = "uniform", rng: Any = None) -> None:
        rng = random_source(rng)
        self.pieces = [Layer(nin, nout, nonlin=False, init=init, rng=rng) for _ in range(check_int(pieces, "pieces"))]

    def __call__(self, x: Any) -> Any:
        x = Row(in_order(x, self._columns))
        sums = [as_items(piece(x)) for piece in self.pieces]
        return one_or_all([maximum(rivals) for rivals in zip(*sums, strict=True)])

    def parameters(self) -> list[Value]:
        return [parameter for piece in self.pieces for parameter in piece.parameters()]

    def _sizes(self) -> tuple[int | None, int | None]:
        return self.pieces[0]._sizes()

    def __repr__(self) -> str:
        return f"Maxout({input_count(self)}, {output_count(self)}, pieces={len(self.pieces)})"
