"""Layer normalisation."""

from typing import Any, override

from .._core.checks import as_items, check_int, check_positive, is_list
from .._core.fields import Setting, Weights
from .._core.trust import traceable
from ..data.columns import in_order
from ..engine import Value
from ..functions import dot, mean
from .module import Module, Sizes, one_or_all


class LayerNorm(Module):
    """Shifts and scales one row to a mean of 0 and a variance of 1. Then each number gets a learned gain and bias.

    It is PyTorch's LayerNorm, with those parameters in `gain` and `bias`.

    >>> [round(output.data, 3) for output in LayerNorm(2)([10, 30])]
    [-1.0, 1.0]
    """

    fields = {"gain": Weights(torch="weight"), "bias": Weights(), "eps": Setting(check_positive)}
    torch_name = "LayerNorm"

    def __init__(self, size: int, eps: float = 1e-5) -> None:
        self.gain = [Value(1.0) for _ in range(check_int(size, "The size"))]
        self.bias = [Value(0.0) for _ in self.gain]
        self.eps = check_positive(eps, "eps")  # it keeps a row of equal numbers from being divided by 0

    @traceable
    def __call__(self, x: object) -> Any:
        row, size = as_items(in_order(x, self.data_spec.columns)), len(self.gain)
        if row and not isinstance(row[0], (Value, float)) and is_list(row[0]):
            raise TypeError("LayerNorm takes one row at a time. For several, write [norm(row) for row in rows].")
        if len(row) != size:
            raise ValueError(f"This LayerNorm takes one row of {size} numbers, not {len(row)}.")
        centre = mean(row)
        deviations = [number - centre for number in row]
        spread = (dot(deviations, deviations) / size + self.eps).sqrt()
        scaled = [deviation / spread for deviation in deviations]
        return one_or_all([z * gain + bias for z, gain, bias in zip(scaled, self.gain, self.bias, strict=True)])

    @override
    def known_sizes(self) -> Sizes:
        return Sizes(len(self.gain), len(self.gain))

    @override
    def check_fields(self) -> None:
        if len(self.bias) != len(self.gain):
            raise ValueError("bias must be as long as gain.")

    @traceable
    def __repr__(self) -> str:
        setting = "" if self.eps == 1e-5 else f", eps={self.eps:g}"
        return f"LayerNorm({len(self.gain)}{setting})"
