"""`watch`: trains a model, and gives a page that shows it learning."""

from collections.abc import Callable, Iterator
from copy import replace
from typing import Any, override

from ...data.tables import read_numbers, rereadable
from ...nn import Perceptron
from ...nn.module import Model, read_inputs
from ...nn.perceptron import Outcome, Update
from ...training.config import Config, check_model
from ...training.fit import Run, fit
from ...training.history import History
from ...training.stopping import StuckError
from ...tutor.notation import counted
from ..pages.canvas import GifFrame
from ..pages.page import Page
from . import gif
from .content import Content
from .epochs import content_of
from .own_loop import OwnLoop
from .recorder import Failure, Recorder
from .updates import PerceptronFrameBuilder

MAX_PARAMETERS = 30_000
_MOST_GIF_FRAMES = 150


def watch(model: Model, X: object, y: object, *, step: Callable[[], object] | None = None, **options: Any) -> Recording:
    """Train `model` just as `fit` would with these options, or a `Perceptron` as its `train` would, and record that.

    To film a loop of your own, on any Value class, give `step`: a function that trains once and gives the loss. It is
    called `epochs` times.

    The recording shows itself in a notebook, and has `.history` and `.save("x.html")` or `.save("x.gif")`. A run
    that diverges or gets stuck is recorded up to there, and `.error` holds the error that `fit` raises for it.

    >>> from micrograd_plus import MLP, datasets
    >>> recording = watch(MLP(2, [3, 1], activation="tanh"), *datasets.logic_gate("xor"), lr=0.1, epochs=20)
    >>> len(recording.history.loss), recording.frames[0]["title"]
    (20, 'Before training')
    """
    if (size := len(list(check_model(model).parameters()))) > MAX_PARAMETERS:
        raise ValueError(f"watch takes up to {MAX_PARAMETERS:,} parameters, and this model has {size:,}. Use fit.")
    if isinstance(model, Perceptron) and step is None:
        return _watch_perceptron(model, X, y, options)
    recorder = _record_fit(model, X, y, options) if step is None else Recorder(_own_loop(model, X, y, step, options))
    return Recording(content_of(recorder), recorder.history, recorder.error)


def _record_fit(model: Model, X: object, y: object, options: dict[str, Any]) -> Recorder:
    X, y, config = rereadable(X), rereadable(y), _config(options)
    try:
        run = Run(model, X, y, config)
    except StuckError as error:  # a run of no epochs is never refused, and shows the model as it is
        return Recorder(Run(model, X, y, replace(config, epochs=0)), error)
    try:
        return Recorder(run)
    except KeyboardInterrupt:
        raise run.interruption() from None


def _config(options: dict[str, Any]) -> Config:
    defaults = fit.__kwdefaults__ or {}
    if unknown := options.keys() - defaults:
        raise TypeError(f"watch has no option {min(unknown)!r}. It takes those of fit: {', '.join(defaults)}.")
    if isinstance(pair := options.get("validation"), (tuple, list)) and len(pair) == 2:
        options = options | {"validation": tuple(map(rereadable, pair))}  # it may be read twice
    return Config(**defaults | options)


def _own_loop(model: Model, X: object, y: object, step: Callable[[], object], options: dict[str, Any]) -> OwnLoop:
    if unknown := options.keys() - {"epochs"}:
        raise TypeError(
            f"With step=, your function does the training, so {min(unknown)}= has no use. Give only epochs=."
        )
    return OwnLoop(model, X, y, step, options.get("epochs"))


def _watch_perceptron(unit: Perceptron, X: object, y: object, options: dict[str, Any]) -> Recording:
    if unknown := options.keys() - {"lr", "max_epochs"}:
        raise TypeError(
            f"A perceptron trains until every row is right, and has no option {min(unknown)!r}. "
            "It takes lr, and max_epochs to stop sooner."
        )
    X, y = rereadable(X), rereadable(y)
    start, updates = [weight.data for weight in (*unit.w, unit.b)], list[Update]()
    outcome = unit.train(X, y, on_update=updates.append, **options)
    rows = read_inputs(unit, X)
    builder = PerceptronFrameBuilder(unit, rows, read_numbers(y, "y", len(rows)), list(unit.data_spec.columns))
    return Recording(builder.content(start, updates, outcome), outcome)


class Recording(Page):
    """`history` is what `fit`, or a perceptron's `train`, gave back. `error` is what ended a run that failed."""

    _name, _title, _height = "watcher", "A model as it learns", 600

    def __init__(self, content: Content, history: History | Outcome, error: Failure | None = None) -> None:
        self._shown, self.frames, self.history, self.error = content, content["frames"], history, error

    def __repr__(self) -> str:
        size, how = counted(len(self.frames), "frame"), "Show it in a notebook, or .save('run.html') and open that."
        if self.error:
            return f"A recording of {size}, of a run that failed. {how}\n{self.error}"
        return f"A recording of {size}. {how}"

    @override
    def _content(self) -> Content:
        return self._shown

    @override
    def _pictures(self) -> Iterator[GifFrame]:
        *frames, last = self.frames
        for frame in frames[:: 1 + len(frames) // _MOST_GIF_FRAMES]:
            yield gif.picture(self._shown, frame).image(), self._shown.get("milliseconds", 160)
        yield gif.picture(self._shown, last).image(), 3000

    @override
    def _still(self) -> bytes:
        return gif.picture(self._shown, self.frames[-1]).png()
