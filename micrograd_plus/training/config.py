"""The options of one call of `fit`."""

from collections.abc import Callable
from dataclasses import dataclass

from .._core.checks import Seed, check_choice, check_int
from ..nn.module import Model
from . import losses
from .clip_grad_norm import checked_max_norm
from .eager import Stepper
from .history import History
from .metrics import prediction_first
from .optim import Adam

type Callback = Callable[[int, History], object]


DEFAULT_EPOCHS = 100


@dataclass(kw_only=True)
class Config:
    """`fit` has the defaults, and says what each option means. They are checked here."""

    loss: str | losses.LossFunction
    optimizer: Stepper | None
    lr: float | None
    epochs: int | None
    batch_size: int | None
    shuffle: bool
    seed: Seed
    validation: tuple[object, object] | None
    metrics: object
    patience: int | None
    clip: float | None
    callback: Callback | None
    progress: bool
    jit: bool | None

    def __post_init__(self) -> None:
        loss = self.loss
        self.loss_function = prediction_first(loss) if callable(loss) else check_choice(losses.BY_NAME, loss, "loss")
        self.max_epochs = DEFAULT_EPOCHS if self.epochs is None else check_int(self.epochs, "epochs", 0)
        self.batch_size = None if self.batch_size is None else check_int(self.batch_size, "batch_size")
        self.patience = None if self.patience is None else check_int(self.patience, "patience")
        self.clip = None if self.clip is None else checked_max_norm(self.clip, "clip")
        if self.callback is not None and not callable(self.callback):
            raise TypeError(f"callback must be a function of (epoch, history), not {self.callback!r:.60}.")
        if self.patience and self.validation is None:
            raise ValueError("patience watches the validation loss, so it needs validation=(X, y).")
        if self.optimizer is not None and self.lr is not None:
            raise ValueError("lr is for the default optimizer. With your own, give it the rate: SGD(params, lr=0.1).")

    def optimizer_for(self, model: Model) -> Stepper:
        optimizer = self.optimizer
        if optimizer is None:
            optimizer = Adam(model.parameters(), lr=0.01 if self.lr is None else self.lr)
        if isinstance(optimizer, type) or not (hasattr(optimizer, "step") and hasattr(optimizer, "zero_grad")):
            raise TypeError(f"optimizer must be one such as SGD(model.parameters(), lr=0.1), not {optimizer!r:.60}.")
        if hasattr(optimizer, "params") and set(optimizer.params).isdisjoint(model.parameters()):
            raise ValueError("The optimizer holds none of this model's parameters. Make a new one for each new model.")
        if getattr(optimizer, "lr", None) == 0 and self.callback is None:  # a callback may raise it
            raise ValueError("Training cannot move this model: the learning rate is 0. Try 0.01.")
        return optimizer


def check_model(model: Model) -> Model:
    if isinstance(model, type) or not (callable(model) and hasattr(model, "parameters")):
        raise TypeError(f"Training needs a model such as MLP(2, [4, 1]), with parameters(), but got {model!r:.60}.")
    return model
