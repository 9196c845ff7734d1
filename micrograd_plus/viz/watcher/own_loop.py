"""A training loop of the user's own, as something that `watch` can film like a run of `fit`."""

import math
from collections.abc import Callable, Collection, Iterator

from ..._core.checks import as_float, check_int
from ..._core.foreign import is_foreign
from ...engine import Value
from ...nn.module import Model
from ...nn.outputs import plain
from ...training.config import DEFAULT_EPOCHS
from ...training.examples import read_data
from ...training.history import History
from ...training.progress import progress_bar
from ...training.stopping import divergence, has_blown_up
from .probe import set_numbers


class OwnLoop:
    """`step()` does one step of training, and gives its loss. Each call counts as an epoch."""

    def __init__(self, model: Model, X: object, y: object, step: Callable[[], object], epochs: int | None) -> None:
        if not callable(step):
            raise TypeError(f"step must be a function that trains once, not {step!r:.60}. Pass it with no parentheses.")
        self.model, self._step, self.history = model, step, History()
        self.max_epochs = DEFAULT_EPOCHS if epochs is None else check_int(epochs, "epochs", 0)
        self.data = read_data(model, None, X, y)

    def epochs(self, pause_at: Collection[int] = ()) -> Iterator[int]:
        losses = self.history.loss
        with progress_bar(self.max_epochs, True) as show:
            for epoch in range(1, self.max_epochs + 1):
                losses.append(self._loss())
                self.history.best_epoch = epoch
                if has_blown_up(losses):
                    raise divergence(self.history, self.data.examples, None, is_finite=True)
                show(losses)
                if epoch in pause_at or epoch == self.max_epochs:
                    yield epoch

    def _loss(self) -> float:
        weights = list(self.model.parameters())
        before = [weight.data for weight in weights]
        try:
            given = self._step()
        except OverflowError as error:
            raise divergence(self.history, self.data.examples, None, is_finite=False) from error
        if not (isinstance(given, Value) or is_foreign(given) or as_float(given) is not None):
            raise TypeError(f"step() must give its loss, but it gave {given!r:.60}. End it with: return loss")
        loss: float = plain(given)
        if not math.isfinite(loss) or not all(math.isfinite(weight.data) for weight in weights):
            set_numbers(weights, before)  # as in fit, the model keeps its last finite parameters
            raise divergence(self.history, self.data.examples, None, is_finite=False)
        return loss
