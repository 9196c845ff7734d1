"""Models. Start at `networks.py`."""

from .maxout import Maxout
from .module import Module
from .networks import MLP, Layer, Neuron
from .perceptron import Perceptron

__all__ = ["MLP", "Layer", "Maxout", "Module", "Neuron", "Perceptron"]
