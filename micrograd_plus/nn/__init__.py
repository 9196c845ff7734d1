"""Models. Start at `networks.py`."""

from .layers import Dropout, Embedding, Sequential
from .maxout import Maxout
from .module import Module
from .networks import MLP, Layer, Neuron
from .perceptron import Perceptron

__all__ = ["MLP", "Dropout", "Embedding", "Layer", "Maxout", "Module", "Neuron", "Perceptron", "Sequential"]
