"""A copy of what a model holds besides its weights, so that `patience` can put that back too."""

import pickle
from contextlib import suppress
from types import SimpleNamespace

from .._core.walk import attributes, is_bulk_data
from ..engine import Value
from .attributes import FOLLOWS_SEED, attributes_state, decoded_attributes, set_attributes
from .contents import contents, held_weights


class Buffers:
    """What a model holds now besides its weights, such as a running mean."""

    def __init__(self, model: object) -> None:
        self._model, weights = model, set(held_weights(model))
        self._states = []
        for owner in [part for _, part in contents(model) if not isinstance(part, Value)]:
            # A log may be long, and a pickle is by far its quickest copy.
            bulk = {name: part for name, part in attributes(owner).items() if is_bulk_data(part)}
            if (state := attributes_state(owner, weights, skip=bulk)) or bulk:
                self._states.append((owner, state, pickle.dumps(bulk)))

    def put_back(self) -> None:
        """A container that has grown since is a log, and stays whole."""
        weights = set(held_weights(self._model))
        for owner, rest, bulk in self._states:
            state = rest | attributes_state(SimpleNamespace(pickle.loads(bulk)))
            now = attributes_state(owner, weights)
            for name in (state.keys() & now.keys()) - {"training", FOLLOWS_SEED}:
                if _size(state[name]) == _size(now[name]):
                    with suppress(ValueError):  # we keep only a digest of another library's object
                        set_attributes(owner, decoded_attributes(owner, {name: state[name]}, "", weights), self._model)


def _size(encoded: object) -> int:
    parts = encoded.values() if isinstance(encoded, dict) else encoded if isinstance(encoded, list) else None
    return 1 if parts is None else sum(map(_size, parts))
