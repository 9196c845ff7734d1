"""How many frames a recording gets, and how fine they are.

It goes by sizes and never by the clock, so the same call gives the same page on any machine.
"""

from typing import NamedTuple

from ...compiler.model_tracer import declared_state
from .probe import Probe
from .recorder import Recorder

_MOST_FRAMES, _FEWEST_FRAMES = 48, 10
_FREE_MICROSECONDS = 600_000  # that any recording may take, however short its training was
_RUNS_PER_TRAINED_ROW = 1.0  # training on a row takes about twice as long as running the model on it

# Roughly what one run of a model takes, in microseconds: for each parameter, and for turning its results into colours.
_COMPILED, _ON_THE_ENGINE, _OWN_CODE, _COLOURING = 0.05, 0.25, 4.0, 3.0


class Budget(NamedTuple):
    frames: int
    detail: float  # the share of a full frame's points that the frames before the last one get


def budget_for(recorder: Recorder, probe: Probe, rows: int, points: int) -> Budget:
    """Each frame runs the model on so many `rows`, and at full detail on so many `points` besides."""
    runs = _FREE_MICROSECONDS / _microseconds(recorder, probe) + _RUNS_PER_TRAINED_ROW * recorder.rows_trained
    runs -= rows + points  # the last frame is always in full
    frames = max(_FEWEST_FRAMES, min(_MOST_FRAMES, int(runs / (rows + points / 3))))
    per_frame = runs / min(frames, len(recorder.weights))
    return Budget(frames, min(1.0, max(0.0, per_frame - rows) / points))


def _microseconds(recorder: Recorder, probe: Probe) -> float:
    uncompiled = _OWN_CODE if declared_state(recorder.model) is None else _ON_THE_ENGINE
    return _COLOURING + len(recorder.parameters) * (_COMPILED if probe.is_compiled else uncompiled)
