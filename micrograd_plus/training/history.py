"""What `fit` gives back."""

import textwrap
from dataclasses import dataclass, field

from .._core.pickling import PicklesByPublicName


@dataclass(repr=False)
class History(PicklesByPublicName):
    """The mean loss of each epoch: `loss` as each batch was met, `val_loss` and the `metrics` after the epoch.

    `compiled` tells whether compiled code ran, and `best_epoch` is the epoch whose weights the model kept. `warning`
    is the text of the `ConvergenceWarning`, if there was one.

    >>> History(loss=[0.5, 0.25])
    History(2 epochs, loss 0.5 -> 0.25)
    """

    loss: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)
    metrics: dict[str, list[float]] = field(default_factory=dict)
    compiled: bool = False
    best_epoch: int | None = None
    warning: str = ""

    def __repr__(self) -> str:
        curves = {"loss": self.loss, "val_loss": self.val_loss, **self.metrics}
        parts = [f"{name} {curve[0]:.4g} -> {curve[-1]:.4g}" for name, curve in curves.items() if curve]
        if self.best_epoch not in (None, len(self.loss)):
            parts.append(f"weights kept from epoch {self.best_epoch}")
        summary = f"History({', '.join([f'{len(self.loss)} epochs', *parts])})"
        return f"{summary}\n{textwrap.fill(self.warning, 100)}".rstrip()
