"""Models, and the layers that they are made of. Start at `mlp.py`.

May import: the engine, adapter, data.
"""

from .._core.fields import own_fields
from .data_spec import DataSpec
from .layer_norm import LayerNorm
from .layers import Dropout, Embedding
from .maxout import Maxout
from .mlp import MLP, Layer, Neuron
from .module import Module
from .perceptron import Perceptron
from .sequential import Sequential

__all__ = [
    "MLP",
    "DataSpec",
    "Dropout",
    "Embedding",
    "Layer",
    "LayerNorm",
    "Maxout",
    "Module",
    "Neuron",
    "Perceptron",
    "Sequential",
]

# The layers that files and PyTorch know: all that are exported here and declare their fields.
LAYERS: dict[str, type[Module]] = {name: globals()[name] for name in __all__ if own_fields(globals()[name]) is not None}
