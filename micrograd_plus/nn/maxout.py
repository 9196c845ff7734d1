"""A layer whose activation is learned."""

from typing import Any, override

from .._core.checks import Seed, as_items, check_int, random_source
from .._core.fields import Parts
from .._core.trust import traceable
from ..data.columns import in_order
from ..functions import maximum
from .init import Init
from .mlp import Layer
from .module import Module, Sizes, one_or_all
from .weighted_sum import Row


class Maxout(Module):
    """A layer whose units each take the largest of several weighted sums.

    `pieces` holds one linear `Layer` per sum. A Maxout can stand among an MLP's `layers`.

    >>> unit = Maxout(1, 1)
    >>> unit.pieces[0].weights, unit.pieces[1].weights = [[1]], [[-1]]
    >>> unit.predict([-3, 2])
    [3.0, 2.0]
    """

    fields = {"pieces": Parts()}

    def __init__(self, nin: int, nout: int, pieces: int = 2, *, init: str | Init = "uniform", rng: Seed = None) -> None:
        rng = random_source(rng)
        self.pieces = [Layer(nin, nout, nonlin=False, init=init, rng=rng) for _ in range(check_int(pieces, "pieces"))]

    @traceable
    def __call__(self, x: object) -> Any:
        x = Row(in_order(x, self.data_spec.columns))
        sums = [as_items(piece(x)) for piece in self.pieces]
        return one_or_all([maximum(rivals) for rivals in zip(*sums, strict=True)])

    @override
    def known_sizes(self) -> Sizes:
        return self.pieces[0].known_sizes()

    @override
    def check_fields(self) -> None:
        if any(type(piece) is not Layer or piece.known_sizes() != self.known_sizes() for piece in self.pieces):
            raise ValueError("pieces must all be Layers of one shape.")

    @traceable
    def __repr__(self) -> str:
        sizes = self.known_sizes()
        return f"Maxout({sizes.inputs}, {sizes.outputs}, pieces={len(self.pieces)})"
