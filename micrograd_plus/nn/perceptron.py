"""Rosenblatt's perceptron: a neuron that either fires or does not."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import override

from .. import ops
from .._core.checks import Seed, check_flag, check_float, check_int
from .._core.fields import Setting, Weight, Weights
from ..data.columns import column_names, in_order
from ..data.tables import read_numbers
from ..engine import Value, unary
from .exact import decimal, decimal_dot, is_near_tie, nearest_float, unrounded, written
from .mlp import Neuron
from .module import read_inputs

# A step is flat, so its true slope would teach nothing. Taking the slope as 1 turns gradient
# descent on error**2 / 2 into the classic perceptron rule.
FIRE = replace(ops.STEP, name="fire", slopes=ops.IDENTITY.slopes, is_activation=True)
_SHORT_SUM = 21  # numbers: ten weights, ten inputs and the bias
_NO_LINE = "no straight line separates the two classes"
# With something fixed a circle proves less, as the steps may be jumping over a line that would do.
_NO_LINE_FOUND = f"with its fixed threshold or weights {_NO_LINE}, or lr is too large to find it"


class Firing(Value):
    """A perceptron's output, which is false when it is 0. Any other Value is always true, as in micrograd.

    Pickles name this class and this file, so both must keep their names.
    """

    __slots__ = ()

    def __bool__(self) -> bool:
        return self.data != 0.0


def fire(z: Value) -> Value:
    """1 if `z` is above 0, and else 0. It is not `@traceable`, as compiled code would add up in floats."""
    # Rounding could tip the step, so the sum is worked out again as on paper. For a long one that is slow, and
    # nobody checks its last digit by hand, so there it is done only near a tie.
    if z.rule is ops.DOT and (len(z.numbers) <= _SHORT_SUM or is_near_tie(z.numbers, z.data)):
        total = decimal_dot(z.numbers)
        if total.is_nan():
            raise ValueError("This perceptron's sum is nan. Look for a nan or an inf among its inputs and weights.")
        z.data = z.computed = nearest_float(total)
    output = unary(FIRE, z)
    output.__class__ = Firing  # the engine makes only plain Values
    return output


@dataclass(frozen=True)
class Outcome:
    """How `Perceptron.train` ended: whether every row is right, after how many epochs, and why."""

    converged: bool
    epochs: int
    reason: str


@dataclass(frozen=True)
class Update:
    """A row that `Perceptron.train` got wrong, and the weights and then the bias `after` learning from it."""

    epoch: int
    row: int
    error: float
    lr: float
    after: list[float]


class Perceptron(Neuron):
    """A neuron that gives 1 when its weighted sum is strictly above `threshold`, and else 0.

    Without `weights` they are drawn at random, to four decimals. Without `threshold` it starts at 0,
    or is 1 if it is not to be learned. It adds up and learns in exact decimals, so 0.1 + 0.2 is not above 0.3.

    >>> storm = Perceptron(2, weights=[0.6, 0.8], threshold=1)
    >>> storm.predict([[1, 1], [1, 0], [0, 1], [0, 0]])
    [1.0, 0.0, 0.0, 0.0]
    """

    fields = {
        "learn_bias": Setting(check_flag, saved_as="learn_threshold"),
        "w": Weights(saved_as="weights"),
        "b": Weight(saved_as="bias"),
    }
    activation = staticmethod(fire)

    def __init__(
        self,
        nin: int,
        *,
        weights: object = None,
        threshold: float | None = None,
        learn_threshold: bool = True,
        rng: Seed = None,
    ) -> None:
        # Given weights replace the drawn ones, so the draws must not use up the caller's random numbers.
        super().__init__(nin, rng=rng if weights is None else 0)
        del self.activation  # so that it is the class's
        if weights is None:  # with all of a float's 17 digits, nobody could follow it by hand
            weights = [round(weight.data, 4) for weight in self.w]
        self.w = [Value(number) for number in read_numbers(weights, "weights", nin)]
        self.learn_threshold = learn_threshold
        if threshold is None:
            threshold = 0.0 if learn_threshold else 1.0
        self.threshold = threshold

    @property
    def threshold(self) -> float:
        """The bias with its sign turned, since `w·x > threshold` is `w·x + b > 0`."""
        return 0.0 - self.b.data

    @threshold.setter
    def threshold(self, number: float) -> None:
        self.b.data = 0.0 - check_float(number, "threshold")

    @property
    def learn_threshold(self) -> bool:
        """Whether learning moves the threshold as well as the weights."""
        return self.learn_bias

    @learn_threshold.setter
    def learn_threshold(self, wanted: bool) -> None:
        self.learn_bias = bool(wanted)

    def learn(self, x: object, y: float, lr: float = 0.01) -> float:
        """Learn from one row, and return the error that it made: prediction - target.

        >>> unit = Perceptron(1, weights=[0], threshold=0)
        >>> unit.learn([1], 1, lr=0.5), unit.w[0].data, unit.threshold
        (-1.0, 0.5, -0.5)
        """
        lr = check_float(lr, "lr", 0)
        error = self(read_numbers(in_order(x, self.data_spec.columns, "x"), "x", len(self.w))) - _label(
            check_float(y, "y"), "y"
        )
        self.zero_grad()
        (error**2 / 2).backward()
        with unrounded():
            for parameter in self.parameters():
                if parameter.grad:
                    parameter.data = float(decimal(parameter.data) - decimal(lr) * decimal(parameter.grad))
        return error.data

    def train(
        self,
        X: object,
        y: object,
        lr: float = 0.01,
        max_epochs: int = 1000,
        *,
        on_update: Callable[[Update], object] | None = None,
    ) -> Outcome:
        """Learn row by row until every row is right, or until it is clear that this will not happen.

        The result says whether it `converged`, after how many `epochs`, and the `reason` why it stopped. `on_update` is
        called after each wrong row, with its `epoch`, `row`, `error` and `lr`, and the weights and the bias `after` it.

        >>> Perceptron(1, weights=[0], threshold=0).train([0, 1], [0, 1], lr=1).converged
        True
        """
        rows = read_inputs(self, X)
        if not rows:
            raise ValueError("X has no rows.")
        targets = [_label(target, f"y[{i}]") for i, target in enumerate(read_numbers(y, "y", len(rows)))]
        if check_float(lr, "lr", 0) == 0:
            raise ValueError("lr must be above 0, or nothing is learned.")
        self.data_spec = replace(self.data_spec, columns=self.data_spec.columns or column_names(X))
        max_epochs, visited, epoch = check_int(max_epochs, "max_epochs", 0), set(), 0
        # The weights are back where they were when the gradients since then cancel. Comparing the weights themselves
        # would be fooled by one with too many digits, which rounding can hold still or make drift.
        totals = (Decimal(0),) * len(self.parameters())
        while (predictions := self.predict(rows)) != targets:
            reason = self._stuck_row(rows, predictions, targets)
            if not reason and totals in visited:
                all_learn = len(totals) == len(self.w) + 1
                reason = f"The weights go round in circles: {_NO_LINE if all_learn else _NO_LINE_FOUND}."
            if not reason and epoch == max_epochs:
                reason = f"Still wrong after {epoch} epochs. Raise max_epochs or lr, unless no line separates the rows."
            if reason:
                return Outcome(False, epoch, reason)
            visited.add(totals)
            for i, (row, target) in enumerate(zip(rows, targets, strict=True)):
                error = self.learn(row, target, lr)
                if error:
                    totals = self._plus_gradients(totals)
                if error and on_update:
                    on_update(Update(epoch, i, error, lr, [weight.data for weight in (*self.w, self.b)]))
            epoch += 1
        return Outcome(True, epoch, "Every row is right.")

    @override
    def check_fields(self) -> None:
        if self.activation is not fire:
            raise ValueError("activation must be a perceptron's step. For any other, use a Neuron.")

    def _plus_gradients(self, totals: tuple[Decimal, ...]) -> tuple[Decimal, ...]:
        with unrounded():
            return tuple(total + decimal(parameter.grad) for total, parameter in zip(totals, self.parameters()))

    def _stuck_row(self, rows: list[list[float]], predictions: list[float], targets: list[float]) -> str:
        for i, (row, prediction, target) in enumerate(zip(rows, predictions, targets, strict=True)):
            if not self.learn_threshold and not any(row) and prediction != target:
                return (
                    f"X[{i}] is all zeros, so it {'never' if target else 'always'} fires "
                    f"with the threshold fixed at {written(self.threshold)}. Use learn_threshold=True."
                )
        return ""

    def __repr__(self) -> str:
        return f"Perceptron({len(self.w)}, weights={[weight.data for weight in self.w]}, threshold={self.threshold})"


def _label(target: float, name: str) -> float:
    if target not in (0.0, 1.0):
        raise ValueError(f"{name} is {target:g}, but a perceptron's targets are 0 or 1.")
    return target
