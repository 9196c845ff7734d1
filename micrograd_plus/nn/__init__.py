"""Models, and the layers that they are made of. Start at `mlp.py`.

May import: the engine, data.
"""

from .layers import Dropout, Embedding, Sequential
from .maxout import Maxout
from .mlp import MLP, Layer, Neuron
from .module import Module
from .perceptron import Perceptron

__all__ = ["MLP", "Dropout", "Embedding", "Layer", "Maxout", "Module", "Neuron", "Perceptron", "Sequential"]
